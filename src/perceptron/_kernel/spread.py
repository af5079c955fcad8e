"""How the training records are spread, which sets a kernel's scale."""

from collections.abc import Iterator

import numpy as np

from .._inputs.features import Features, Rows
from .._inputs.sparse import Sparse
from .._types import Array, Floats


class Spread:
    """Each column's mean and variance, from the non-zeros, so that dense and sparse data agree."""

    def __init__(self, features: Features, rows: Rows) -> None:
        self.width = features.shape[1]
        features, used = features.narrowed()
        counts, totals, squares = np.zeros((3, features.shape[1]))
        for at, values in _cells(features, rows):
            np.add.at(counts, at, 1.0)
            np.add.at(totals, at, values)
        means, shares = totals / len(rows), counts / len(rows)
        for at, values in _cells(features, rows):
            np.add.at(squares, at, (values - means[at]) ** 2)
        (kept,) = np.nonzero(counts)
        self.columns = kept if isinstance(used, slice) else used[kept]
        self.means, self.shares = means[kept], shares[kept]
        self.variances = squares[kept] / len(rows) + (1 - self.shares) * self.means**2

    def total(self) -> float:
        """Give d * X.var(), which also counts how far the columns lie from one another."""
        mean, n_empty = self.means.sum() / self.width, self.width - len(self.means)
        return float(np.sum(self.variances + (self.means - mean) ** 2) + n_empty * mean**2)

    def far_columns(self, gamma: float) -> tuple[int, ...]:
        """Give the columns whose squares would swamp a distance, if they are mostly non-zero."""
        is_far = (gamma * (self.means**2 + self.variances) > 2**20) & (self.shares >= 0.5)
        return tuple(self.columns[is_far].tolist())


def _cells(features: Features, rows: Rows) -> Iterator[tuple[Array, Floats]]:
    for start in range(0, len(rows), 256):
        block = features.take(rows[start : start + 256])
        block = block if isinstance(block, Sparse) else Sparse.from_dense(block)
        yield block.indices[block.data != 0], block.data[block.data != 0]
