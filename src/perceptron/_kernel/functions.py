"""The kernels, as scikit-learn defines them, and how far their floats can be from the truth."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from .._exact import error_bound, grid_of_number, grid_of_product, grid_of_sum
from .._inputs.features import Features, Rows
from .._inputs.options import is_whole, number, one_of
from .._inputs.sparse import Block, Sparse
from .._types import Array, Data, Floats, Indices

KernelName: TypeAlias = Literal["linear", "poly", "rbf"]
MOST_ENTRIES = 2**20  # in a table of kernel values
_ROWS_AT_ONCE = 256  # when the columns are measured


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
        near, far = _split(block, np.array(self.far_columns, np.intp))
        if squares is None:
            squares = _squares(near)
        return Points(block=near, squares=squares, far=far)

    def __call__(self, some: Points, others: Points) -> Floats:
        """Give a row of values for each of `some`, and a column for each of `others`."""
        values = _dot(some.block, others.block)
        if self.kernel == "rbf":  # turn x·x' into -|x - x'|², in place
            values *= 2
            values -= some.squares[:, np.newaxis] + others.squares
            np.minimum(values, 0, out=values)
            for mine, theirs in zip(some.far, others.far, strict=True):
                values -= np.subtract.outer(mine, theirs) ** 2
            return np.exp(self.gamma * values, out=values)
        values *= self.gamma
        values += self.coef0
        return _power(values, self.degree)

    def error(self, squares: Floats, longest: float, width: int, terms: int = 0) -> Floats:
        """Bound the error of K for records of these squared lengths, with any up to `longest`.

        With `terms`, this also covers a value's share of the error in a sum of that many.
        """
        if self.kernel == "rbf":
            size = 1 + 2 * self.gamma * (squares + longest)
        else:
            largest_dot = np.sqrt(squares) * np.sqrt(longest)
            size = (self.gamma * largest_dot + abs(self.coef0)) ** self.degree
        roundings = terms + self.degree * (width + 4)
        return np.asarray(error_bound(roundings, size))

    def grid(self, *grids: float) -> float:
        """Give the decimal grid of the values, for two records on these grids."""
        if self.kernel == "rbf":
            return 0.0
        base = grid_of_product(grid_of_number(self.gamma), *grids)
        base = grid_of_sum(base, grid_of_number(self.coef0))
        factors = [base] * self.degree
        return grid_of_product(*factors)


class Spread:
    """Each column's mean and variance, from the non-zeros, so that dense and sparse data agree."""

    def __init__(self, features: Features, rows: Rows) -> None:
        self.width = features.shape[1]
        features, used = features.narrowed()
        counts = np.zeros(features.shape[1])
        totals = np.zeros(features.shape[1])
        for columns, values in _non_zeros(features, rows):
            np.add.at(counts, columns, 1.0)
            np.add.at(totals, columns, values)
        means = totals / len(rows)
        squares = np.zeros(features.shape[1])
        for columns, values in _non_zeros(features, rows):
            np.add.at(squares, columns, (values - means[columns]) ** 2)

        # Only the columns that have a non-zero are listed, by the user's numbers for them.
        kept = np.flatnonzero(counts)
        self.columns = kept if isinstance(used, slice) else used[kept]
        self.means = means[kept]
        self.shares = counts[kept] / len(rows)  # of the rows that are not zero
        from_zeros = (1 - self.shares) * self.means**2
        self.variances = squares[kept] / len(rows) + from_zeros

    def total(self) -> float:
        """Give d * X.var(), which also counts how far the columns lie from one another."""
        mean = self.means.sum() / self.width
        from_listed = np.sum(self.variances + (self.means - mean) ** 2)
        n_empty = self.width - len(self.means)
        return float(from_listed + n_empty * mean**2)

    def far_columns(self, gamma: float) -> tuple[int, ...]:
        """Give the columns whose squares would swamp a distance, if they are mostly non-zero."""
        mean_squares = self.means**2 + self.variances
        is_far = (gamma * mean_squares > 2**20) & (self.shares >= 0.5)
        return tuple(self.columns[is_far].tolist())


def _non_zeros(features: Features, rows: Rows) -> Iterator[tuple[Array, Floats]]:
    """Give the columns and values of the entries that are not zero, for a few rows at a time."""
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = Sparse.of(features.take(rows[start : start + _ROWS_AT_ONCE]))
        is_non_zero = block.data != 0
        yield block.indices[is_non_zero], block.data[is_non_zero]


def read_kernel(params: Mapping[str, Data], data: tuple[Features, Rows] | None = None) -> Kernel:
    """Check a kernel's parameters. The training data gives a named `gamma` its value."""
    name: KernelName = one_of("kernel", params["kernel"], get_args(KernelName))
    degree = params["degree"]
    gamma = params["gamma"]
    coef0 = number("coef0", params["coef0"])
    if not is_whole(degree, 1) or degree > 1000:
        raise ValueError(f"degree must be a whole number from 1 to 1000; got {degree!r}.")
    if not isinstance(gamma, str):
        gamma = number("gamma", gamma, above=0)
    elif gamma not in ("scale", "auto"):
        raise ValueError(f"gamma must be 'scale', 'auto' or a number above 0; got {gamma!r}.")
    if name == "linear":
        return Kernel(name, degree=1, gamma=1.0, coef0=0.0)
    if data is None:
        if isinstance(gamma, str):
            gamma = 1.0  # a stand-in, as only the data can give the value
        return Kernel(name, degree=int(degree), gamma=gamma, coef0=coef0)

    features, rows = data
    spread = Spread(features, rows)
    if gamma == "auto":
        gamma = 1 / spread.width
    elif gamma == "scale":
        gamma = _scale(spread, name)
    far_columns = spread.far_columns(gamma) if name == "rbf" else ()
    return Kernel(name, degree=int(degree), gamma=gamma, coef0=coef0, far_columns=far_columns)


def require_in_range(values: ArrayLike) -> None:
    if not np.isfinite(values).all():
        raise ValueError(
            "The kernel's values are beyond the range of float64. "
            "Scale the features to about 1, or use a smaller degree or gamma."
        )


def _scale(spread: Spread, name: KernelName) -> float:
    """Give the value of gamma="scale"."""
    total = spread.total()
    within = float(spread.variances.sum())
    if name == "rbf" and 0 < 1000 * within < total:  # a column's offset would make every K 1
        total = within
    gamma = 1.0 if total == 0 else 1 / total
    require_in_range([total, gamma])
    return gamma


def _power(values: Floats, degree: int) -> Floats:
    """Raise to a power by squaring, which is many times as fast as `**`."""
    if degree == 1:
        return values
    root = _power(values, degree // 2)
    if degree % 2 == 0:
        return root * root
    return root * root * values


def _split(block: Block, columns: Indices) -> tuple[Block, Floats]:
    """Give the records with some rising columns set to zero, and those columns as dense rows."""
    far = np.zeros((len(columns), block.shape[0]))
    if not len(columns):
        return block, far
    if not isinstance(block, Sparse):
        far[:] = block[:, columns].T
        near = block.copy()
        near[:, columns] = 0
        return near, far
    moved = np.isin(block.indices, columns)
    positions = np.searchsorted(columns, block.indices[moved])
    records = block.row_indices()[moved]
    far[positions, records] = block.data[moved]
    return block._replace(data=np.where(moved, 0, block.data)), far


def _squares(block: Block) -> Floats:
    """Add up from the left, so that dense and sparse records give the same bits."""
    if isinstance(block, Sparse):
        return np.bincount(block.row_indices(), block.data**2, block.shape[0]).astype(float)
    running_totals = np.cumsum(block**2, axis=1)
    return running_totals[:, -1].copy()


def _dot(some: Block, others: Block) -> Floats:
    """Give every x·x'. If `some` is sparse, each sum runs from the left, whatever is beside it."""
    if not isinstance(others, Sparse):
        return np.asarray(some.dot(others.T))
    return _sparse_dot(Sparse.of(some), others)


def _sparse_dot(some: Sparse, others: Sparse) -> Floats:
    used, positions = np.unique(others.indices, return_inverse=True)
    count = others.shape[0]
    if count > 1 and len(used) * count > 4 * MOST_ENTRIES:
        halves = range(count // 2), range(count // 2, count)
        return np.hstack([_sparse_dot(some, others.take(half)) for half in halves])
    # Only the columns in use are made dense. A last row of zeros stands for the rest.
    dense = np.zeros((len(used) + 1, count))
    dense[positions, others.row_indices()] = others.data
    rest = len(used)
    indices = np.searchsorted(used, some.indices)
    column_found = np.concatenate([used, [-1]])[indices]  # -1 for a column past the last in use
    indices[column_found != some.indices] = rest
    narrow = some._replace(indices=indices, shape=(some.shape[0], len(dense)))
    return narrow.dot(dense)
