"""X, checked: dense or sparse, with its column names, and read a block of rows at a time."""

import functools
import math
import mmap
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from .._types import ALL, Block, Data, Floats, Indices, Row, Selection
from .frames import Columns
from .numbers import Locate, in_sparse, require_finite
from .sparse import Sparse

BLOCK_CELLS = 2**16  # half a megabyte, which stays in the processor's cache between two uses

_NATIVE = (np.float64, np.float32, np.uint8, np.int8, np.uint16, np.int16)

Rows: TypeAlias = range | Indices


class Features:
    """A table of numbers. The user's array is neither copied nor changed.

    `blocks` and `check_finite` refuse NaN and infinity, while the data is being read anyway.
    """

    is_reordered = False  # it came as dicts, whose keys were sorted
    row_names: Data = None  # a pandas index, unless it is the default one
    # Where a `Vocabulary` gave the columns: the names that it lacked, which have the last ones.
    new_names: list[Any] | None = None

    def __init__(
        self,
        values: Block,
        columns: Columns | None = None,
        transform: Callable[[Floats], Floats] | None = None,
    ) -> None:
        self.values = values
        self.columns = columns
        self.transform = transform
        self.shape: tuple[int, int] = values.shape
        self.is_sparse = isinstance(values, Sparse)
        stored = len(values.data) // max(1, self.shape[0]) if self.is_sparse else self.shape[1]
        self.cells_per_row = max(1, stored)
        self.rows_per_block = max(1, BLOCK_CELLS // self.cells_per_row)
        self._max_row_norm: float | None = None

    @property
    def is_native(self) -> bool:
        """Whether compiled code can read the values where they lie."""
        return self.is_sparse or (
            self.transform is None
            and self.values.dtype in _NATIVE
            and self.values.flags.c_contiguous
            and self.values.flags.aligned
        )

    @functools.cached_property
    def squared_norms(self) -> Floats:
        """Room for each row's |x|², which an engine fills in when it first reads the row."""
        return np.zeros(self.shape[0])

    def converted(self) -> "Features":
        """Give a native table, for many passes, unless the values are to stay on disk."""
        source = self.values
        while isinstance(source, np.ndarray):
            source = source.base
        if self.is_native or isinstance(getattr(source, "obj", source), mmap.mmap):
            return self
        return Features(self.take(range(self.shape[0])), self.columns)

    @property
    def is_hypersparse(self) -> bool:
        """Whether the table is so wide and sparse that any work on all columns would dominate."""
        return self.is_sparse and 32 * len(self.values.data) < self.shape[1]

    def narrowed(self, also: Indices | None = None) -> tuple["Features", Selection]:
        """Drop the columns that wide sparse rows do not use, and tell which are left."""
        if not self.is_sparse or len(self.values.data) >= self.shape[1]:
            return self, ALL
        self.check_finite()  # while a message can still name the user's column
        indices = self.values.indices
        wanted = indices if also is None else np.append(indices, also)
        if self.is_hypersparse:
            used = np.unique(wanted).astype(np.intp)
            places = np.searchsorted(used, indices)
        else:
            is_used, numbers = np.zeros(self.shape[1], bool), np.empty(self.shape[1], indices.dtype)
            is_used[wanted] = True
            used = np.flatnonzero(is_used)
            numbers[used] = np.arange(len(used))
            places = numbers[indices]
        shape = self.shape[0], len(used)
        return Features(
            self.values._replace(indices=places.astype(indices.dtype), shape=shape)
        ), used

    def take(self, rows: Rows) -> Block:
        """Give some rows as C-ordered float64, or as `Sparse`."""
        if self.is_sparse:
            return self.values.take(rows)
        block = self.values[as_index(rows)]
        return self.transform(block) if self.transform else np.ascontiguousarray(block, np.float64)

    def blocks(self) -> Iterator[tuple[int, Block, float]]:
        """Give each block's first row number, its rows, and a bound on their lengths."""
        n_rows = self.shape[0]
        size = max(1, n_rows) if self.is_sparse else self.rows_per_block
        for start in range(0, n_rows, size):
            block = self.values if self.is_sparse else self.take(range(start, start + size))
            yield start, block, self._check(block.data if self.is_sparse else block, start)

    def check_finite(self) -> None:
        """Refuse NaN and infinity."""
        self.max_row_norm()

    def max_row_norm(self) -> float:
        """Check every value, and give a bound on the length of any row."""
        if self.is_small_integers:
            return 2**16 * math.sqrt(self.shape[1])
        if self._max_row_norm is None:
            self._max_row_norm = max([length for _, _, length in self.blocks()], default=0.0)
        return self._max_row_norm

    @property
    def is_small_integers(self) -> bool:
        """Such as pixels, which need no pass to check them."""
        is_plain = not (self.is_sparse or self.transform)
        return is_plain and self.values.dtype.kind in "biu" and self.values.itemsize <= 2

    def _check(self, cells: Floats, first_row: int) -> float:
        length = norm_bound(cells)
        if not math.isfinite(length):
            locate = in_sparse(self.values) if self.is_sparse else self._in_block(first_row)
            require_finite(cells, "X", locate)
        return length

    def _in_block(self, first_row: int) -> Locate:
        columns = self.columns or range(self.shape[1])
        return lambda index: f"row {first_row + index[0]}, column {columns[index[1]]!r}"


def norm_bound(values: Floats) -> float:
    """Bound the Euclidean length of some values. It is not finite if one of them is not."""
    # Unlike dot, vdot does not warn of overflow. The small term covers squares that underflow.
    flat = values if values.ndim == 1 else values.ravel("K")
    return math.sqrt(np.vdot(flat, flat)) + 1e-150


def as_index(rows: Rows) -> Selection:
    return slice(rows.start, rows.stop) if isinstance(rows, range) else rows


def record_at(block: Block, row: int) -> Row:
    """Give one row of a block."""
    if isinstance(block, np.ndarray):
        return block[row], ALL
    stored = slice(block.indptr[row], block.indptr[row + 1])
    return block.data[stored], block.indices[stored]
