"""When a run may stop. A plateau in the mistakes is never a reason."""

from collections.abc import Callable

import numpy as np

from .engines import Engine
from .lesson import Lesson, Records
from .rule import Rule
from .state import State


def loss_has_settled(losses: list[float], tol: float) -> bool:
    """Tell whether the mean loss fell by less than `tol`. A rise is not convergence."""
    return len(losses) > 1 and 0 <= losses[-2] - losses[-1] < tol


def loss_has_exploded(losses: list[float]) -> bool:
    """Tell whether the errors are now a million times the targets, and no better than at first."""
    return losses[-1] >= max(losses[0], 1e12)


def makes_no_update(
    engine: Engine, rule: Rule, state: State, records: Records, lesson: Lesson
) -> bool:
    """Try one more pass with the weights that the user sees, at a rate of zero."""
    rule = rule._replace(rate=0.0)
    if state.lag is not None or state.places is None:  # these weights are on no decimal grid
        rule = rule._replace(grid=0.0, tie_width=0.0)
    weights, bias = state.answer()
    trial = State(weights.copy(), bias, None)
    # On noisy data the first few records settle it.
    for rows in (lesson.rows[:64], lesson.rows[64:]):
        for batch in lesson.batches(records, rows, 2**19):
            engine(rule, trial, batch)
            if trial.mistakes:
                return False
    return True


class CycleFinder:
    """Notices when an epoch ends on weights seen before, keeping only a hash for each epoch."""

    def __init__(self, start: State, run_epoch: Callable[[State], None]) -> None:
        self._run_epoch = run_epoch
        self._epoch = 0
        self._last_seen = {fingerprint(start): 0}

    def closes_cycle(self, state: State) -> bool:
        """Call at the end of each epoch."""
        self._epoch += 1
        key = fingerprint(state)
        period = self._epoch - self._last_seen.get(key, self._epoch)
        self._last_seen[key] = self._epoch
        if not period:
            return False
        # Equal hashes prove nothing. If this is a cycle, one more turn comes back here.
        again = state.copy(averaging=False)
        for _ in range(period):
            self._run_epoch(again)
        return again.bias == state.bias and np.array_equal(again.weights, state.weights)


def fingerprint(state: State) -> int:
    # Bytes, since hash(-1.0) == hash(-2.0). Adding zero turns -0.0 into 0.0.
    return hash((np.append(state.weights, state.bias) + 0.0).tobytes())
