"""X, checked: dense or sparse, with its column names, and read a block of rows at a time."""

import functools
import math
import mmap
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from .._types import ALL, Array, Data, Floats, Indices, Row, Selection
from .frames import Columns
from .numbers import Locate, in_sparse, require_finite
from .sparse import Block, Sparse

BLOCK_ENTRIES = 2**16  # half a megabyte, which stays in the processor's cache between two uses

_NATIVE = (np.float64, np.float32, np.uint8, np.int8, np.uint16, np.int16)

Rows: TypeAlias = range | Indices


class Features:
    """A table of numbers. The user's array is neither copied nor changed.

    `blocks` and `check_finite` refuse NaN and infinity, while the data is being read anyway.
    """

    is_reordered = False  # it came as dicts, whose keys were sorted
    row_names: Data = None  # a pandas index, unless it is the default one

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
        if isinstance(values, Sparse):
            entries_per_row = len(values.data) // max(1, self.shape[0])
        else:
            entries_per_row = self.shape[1]
        self.entries_per_row = max(1, entries_per_row)
        self.rows_per_block = max(1, BLOCK_ENTRIES // self.entries_per_row)
        self._max_row_norm: float | None = None

    @property
    def dtype(self) -> np.dtype[np.generic]:
        """The type of the stored values."""
        if isinstance(self.values, Sparse):
            return self.values.data.dtype
        return self.values.dtype

    @property
    def is_native(self) -> bool:
        """Whether compiled code can read the values where they lie."""
        if isinstance(self.values, Sparse):
            return True
        return (
            self.transform is None
            and self.values.dtype in _NATIVE
            and self.values.flags.c_contiguous
            and self.values.flags.aligned
        )

    @functools.cached_property
    def squared_norms(self) -> Floats:
        """A buffer for each row's |x|², which an engine fills in when it first reads the row."""
        return np.zeros(self.shape[0])

    def converted(self) -> "Features":
        """Give a native table, for many passes, unless the values are to stay on disk."""
        if self.is_native or _is_on_disk(self.values):
            return self
        result = Features(self.take(range(self.shape[0])), self.columns)
        result.row_names = self.row_names
        return result

    @property
    def is_hypersparse(self) -> bool:
        """Whether the table is so wide and sparse that any work on all columns would dominate."""
        return isinstance(self.values, Sparse) and 32 * len(self.values.data) < self.shape[1]

    def narrowed(self, also: Indices | None = None) -> tuple["Features", Selection]:
        """Drop the columns that wide sparse rows do not use, and tell which are left."""
        n_rows, n_columns = self.shape
        if not isinstance(self.values, Sparse) or len(self.values.data) >= n_columns:
            return self, ALL
        self.check_finite()  # while a message can still name the user's column
        indices = self.values.indices
        wanted = indices if also is None else np.append(indices, also)
        if self.is_hypersparse:  # sorting the few entries is quicker than a pass over the columns
            used = np.unique(wanted).astype(np.intp)
            positions = np.searchsorted(used, indices)
        else:
            is_used = np.zeros(n_columns, bool)
            is_used[wanted] = True
            used = np.flatnonzero(is_used)
            index_of_column = np.empty(n_columns, indices.dtype)
            index_of_column[used] = np.arange(len(used))
            positions = index_of_column[indices]
        new_indices = positions.astype(indices.dtype)
        narrow = self.values._replace(indices=new_indices, shape=(n_rows, len(used)))
        return Features(narrow), used

    def take(self, rows: Rows) -> Block:
        """Give some rows as C-ordered float64, or as `Sparse`."""
        if isinstance(self.values, Sparse):
            return self.values.take(rows)
        return self._take_dense(self.values, rows)

    def _take_dense(self, values: Array, rows: Rows) -> Floats:
        block = values[as_index(rows)]
        if self.transform is not None:
            return self.transform(block)
        return np.ascontiguousarray(block, np.float64)

    def with_blocks(self, blocks: list[Sparse]) -> "Features":
        """Give a table with the same names, and these rows. It empties the list."""
        result = Features(Sparse.stacked(blocks, self.shape[1]), self.columns)
        result.row_names = self.row_names
        return result

    def sparse_blocks(self) -> Iterator[Sparse]:
        """Give some rows at a time. A block has enough entries to outweigh work on all columns."""
        n_rows, width = self.shape
        size = max(self.rows_per_block, width // self.entries_per_row)
        for start in range(0, n_rows, size):
            yield Sparse.of(self.take(range(start, min(start + size, n_rows))))

    def blocks(self) -> Iterator[tuple[int, Block, float]]:
        """Give each block's first row number, its rows, and a bound on their lengths."""
        n_rows = self.shape[0]
        if isinstance(self.values, Sparse):  # which needs no converting, so is one block
            if n_rows > 0:
                yield 0, self.values, self._check(self.values.data, first_row=0)
            return
        for start in range(0, n_rows, self.rows_per_block):
            block = self._take_dense(self.values, range(start, start + self.rows_per_block))
            yield start, block, self._check(block, first_row=start)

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
        if isinstance(self.values, Sparse) or self.transform is not None:
            return False
        return self.values.dtype.kind in "biu" and self.values.itemsize <= 2

    def _check(self, entries: Floats, first_row: int) -> float:
        """Refuse NaN and infinity, and bound the length of all the entries together."""
        length = norm_bound(entries)
        if not math.isfinite(length):
            locate = in_sparse(self.values) if self.is_sparse else self._in_block(first_row)
            require_finite(entries, "X", locate)
        return length

    def _in_block(self, first_row: int) -> Locate:
        columns = self.columns or range(self.shape[1])

        def locate(index: tuple[int, ...]) -> str:
            row, column = index
            return f"row {first_row + row}, column {columns[column]!r}"

        return locate


def _is_on_disk(values: Block) -> bool:
    """Tell whether an array is a view, however indirect, of a memory-mapped file."""
    owner: object = values
    while isinstance(owner, np.ndarray):
        owner = owner.base
    owner = getattr(owner, "obj", owner)  # a memoryview has an owner in turn
    return isinstance(owner, mmap.mmap)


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
