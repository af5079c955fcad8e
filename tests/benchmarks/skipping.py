"""What skipping records that are provably still right could save, at the very best.

A record is still right if its last lead exceeds its length times the distance that the weights have
moved since. This run gets that distance for free, and counts the visits that must read the record.
"""

import numba
import numpy as np
from speed import ours, theirs
from timing import gaussian, race, table

EPOCHS = 100


@numba.njit(fastmath=True)
def reads(signed):
    """Give the passes read by a run that stops reading after a clean one, and with skipping."""
    n_rows, n_features = signed.shape
    weights, seen_with = np.zeros(n_features), np.zeros_like(signed)
    room = np.zeros(n_rows)  # how far the weights may move before a record can go wrong
    count = 0
    for epoch in range(1, EPOCHS + 1):
        is_clean = True
        for i in range(n_rows):
            moved = 0.0
            for j in range(n_features):
                moved += (weights[j] - seen_with[i, j]) ** 2
            if room[i] > np.sqrt(moved):
                continue
            count += 1
            seen_with[i], room[i] = weights, signed[i] @ weights / np.linalg.norm(signed[i])
            if room[i] <= 0:
                weights += signed[i]
                is_clean = False
        if is_clean:
            return epoch, count / n_rows
    return EPOCHS, count / n_rows


def long_runs():
    def row(title, **kind):
        X, y = gaussian(100_000, 100, **kind)
        models = {"ours": ours("numba", EPOCHS), "peer": theirs(EPOCHS)}
        times = race({name: lambda m=model: m.fit(X, y) for name, model in models.items()}, 3)
        passes, fewest = reads(np.column_stack([X, np.ones(len(X))]) * (2.0 * y - 1)[:, None])
        return [title, f"{times['peer'] / times['ours']:.1f}x", str(passes), f"{fewest:.0f}"]

    table(
        ["100 epochs, 100,000 x 100", "our speed", "passes read", "with ideal skipping"],
        [row("gap 0.1", gap=0.1), row("gap 0.01", gap=0.01), row("0.1% flipped", flipped=0.001)],
    )
