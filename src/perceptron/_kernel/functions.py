"""The kernels, as scikit-learn defines them, and how far their floats can be from the truth."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from .._exact import error_bound, grid_of_number, grid_of_product, grid_of_sum
from .._inputs.features import Features, Rows
from .._inputs.options import is_whole, number, one_of
from .._inputs.sparse import Sparse
from .._types import Array, Block, Floats, Indices

KernelName: TypeAlias = Literal["linear", "poly", "rbf"]
MOST_CELLS = 2**20  # in a table of kernel values


class Points(NamedTuple):
    """Records without their far columns, their squared lengths, and a row for each far column."""

    block: Block
    squares: Floats
    far: Floats


class Kernel(NamedTuple):
    """exp(-gamma * |x - x'|²), or (gamma * x·x' + coef0) ** degree, of which "linear" is one."""

    kernel: KernelName
    degree: int
    gamma: float
    coef0: float
    # "rbf" subtracts these columns, as |x|² - 2x·x' + |x'|² cancels far from the origin.
    far_columns: tuple[int, ...] = ()

    def points(self, block: Block, squares: Floats | None = None) -> Points:
        block, far = _split(block, np.array(self.far_columns, np.intp))
        return Points(block, _squares(block) if squares is None else squares, far)

    def __call__(self, some: Points, others: Points) -> Floats:
        """Give a row of values for each of `some`, and a column for each of `others`."""
        values = _dot(some.block, others.block)
        if self.kernel == "rbf":
            values *= 2
            values -= some.squares[:, np.newaxis] + others.squares
            np.minimum(values, 0, out=values)
            for mine, theirs in zip(some.far, others.far, strict=True):
                values -= np.subtract.outer(mine, theirs) ** 2
            return np.exp(self.gamma * values, out=values)
        values *= self.gamma
        values += self.coef0
        power = values
        for bit in f"{self.degree:b}"[1:]:  # squaring is many times as fast as **
            power = power * power * values if bit == "1" else power * power
        return power

    def error(self, squares: Floats, longest: float, width: int, terms: int = 0) -> Floats:
        """Bound the error of K for records of these squared lengths, with any up to `longest`.

        With `terms`, this also covers a value's share of the error in a sum of that many.
        """
        if self.kernel == "rbf":
            size = 1 + 2 * self.gamma * (squares + longest)
        else:
            largest_dot = np.sqrt(squares) * np.sqrt(longest)
            size = (self.gamma * largest_dot + abs(self.coef0)) ** self.degree
        return np.asarray(error_bound(terms + self.degree * (width + 4), size))

    def grid(self, *grids: float) -> float:
        """Give the decimal grid of the values, for two records on these grids."""
        base = grid_of_product(grid_of_number(self.gamma), *grids)
        base = grid_of_sum(base, grid_of_number(self.coef0))
        return 0.0 if self.kernel == "rbf" else grid_of_product(*[base] * self.degree)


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
        block = Sparse.of(block)
        yield block.indices[block.data != 0], block.data[block.data != 0]


def read_kernel(params: Mapping[str, Any], data: tuple[Features, Rows] | None = None) -> Kernel:
    """Check a kernel's parameters. The training data gives a named `gamma` its value."""
    name: KernelName = one_of("kernel", params["kernel"], get_args(KernelName))
    degree, gamma, coef0 = params["degree"], params["gamma"], number("coef0", params["coef0"])
    if not is_whole(degree, 1) or degree > 1000:
        raise ValueError(f"degree must be a whole number from 1 to 1000; got {degree!r}.")
    if not isinstance(gamma, str):
        gamma = number("gamma", gamma, above=0)
    elif gamma not in ("scale", "auto"):
        raise ValueError(f"gamma must be 'scale', 'auto' or a number above 0; got {gamma!r}.")
    if name == "linear":
        return Kernel(name, 1, 1.0, 0.0)
    spread = Spread(*data) if data else None
    if isinstance(gamma, str):
        gamma = 1.0 if not spread else 1 / spread.width if gamma == "auto" else _scale(spread, name)
    far = spread.far_columns(gamma) if spread and name == "rbf" else ()
    return Kernel(name, int(degree), gamma, coef0, far)


def require_in_range(values: Any) -> None:
    if not np.isfinite(values).all():
        raise ValueError(
            "The kernel's values are beyond the range of float64. "
            "Scale the features to about 1, or use a smaller degree or gamma."
        )


def _scale(spread: Spread, name: KernelName) -> float:
    total, within = spread.total(), float(spread.variances.sum())
    if name == "rbf" and 0 < 1000 * within < total:  # a column's offset would make every K 1
        total = within
    gamma = 1 / (total or 1)
    require_in_range([total, gamma])
    return gamma


def _split(block: Block, columns: Indices) -> tuple[Block, Floats]:
    """Give the records with some rising columns set to zero, and those columns as dense rows."""
    far = np.zeros((len(columns), block.shape[0]))
    if not len(columns):
        return block, far
    if not isinstance(block, Sparse):
        near = block.copy()
        far[:], near[:, columns] = block[:, columns].T, 0
        return near, far
    moved = np.isin(block.indices, columns)
    far[np.searchsorted(columns, block.indices[moved]), block.row_indices()[moved]] = block.data[
        moved
    ]
    return block._replace(data=np.where(moved, 0, block.data)), far


def _squares(block: Block) -> Floats:
    """Add up from the left, so that dense and sparse records give the same bits."""
    if isinstance(block, Sparse):
        return np.bincount(block.row_indices(), block.data**2, block.shape[0]).astype(float)
    return np.cumsum(block**2, axis=1)[:, -1].copy()


def _dot(some: Block, others: Block) -> Floats:
    """Give every x·x'. If `some` is sparse, each sum runs from the left, whatever is beside it."""
    if not isinstance(others, Sparse):
        return np.asarray(some.dot(others.T))
    used, places = np.unique(others.indices, return_inverse=True)
    count = others.shape[0]
    if count > 1 and len(used) * count > 4 * MOST_CELLS:
        halves = range(count // 2), range(count // 2, count)
        return np.hstack([_dot(some, others.take(half)) for half in halves])
    # Only the columns in use are made dense. A last row of zeros stands for the rest.
    dense = np.zeros((len(used) + 1, count))
    dense[places, others.row_indices()] = others.data
    at = np.searchsorted(used, some.indices)
    at[np.concatenate([used, [-1]])[at] != some.indices] = len(used)
    return Sparse(some.data, at, some.indptr, (some.shape[0], len(dense))).dot(dense)
