"""X, checked: dense or sparse, with its column names, and read a block of rows at a time."""

import math
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from .._decimals import length_bound, places_of
from .._types import Block, Floats, Indices
from .frames import Columns
from .numbers import Locate, in_sparse, require_finite

BLOCK_CELLS = 2**16  # half a megabyte, which stays in the processor's cache between two uses

Rows: TypeAlias = range | Indices
# One record: its values, and which weights they meet (all of them, unless it is sparse).
Record: TypeAlias = tuple[Floats, slice | Indices]
ALL = slice(None)


class Features:
    """A table of numbers. The user's array is neither copied nor changed.

    NaN and infinity are refused by `blocks` and `reach`, while the data is being read anyway.
    """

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
        self.is_sparse = not isinstance(values, np.ndarray)

    @property
    def cells_per_row(self) -> int:
        """How many numbers an average row stores."""
        return max(1, self.values.nnz // max(1, self.shape[0]) if self.is_sparse else self.shape[1])

    @property
    def rows_per_block(self) -> int:
        return max(1, BLOCK_CELLS // self.cells_per_row)

    @property
    def is_native(self) -> bool:
        """Whether compiled code can read the values where they lie."""
        return self.is_sparse or (
            self.transform is None
            and self.values.dtype in (np.float64, np.float32)
            and self.values.flags.c_contiguous
            and self.values.flags.aligned
        )

    def take(self, rows: Rows) -> Block:
        """Give some rows as C-ordered float64, or as CSR."""
        block = self.values[slice(rows.start, rows.stop) if isinstance(rows, range) else rows]
        if self.is_sparse:
            return block
        block = np.ascontiguousarray(block, dtype=np.float64)
        return self.transform(block) if self.transform else block

    def blocks(self) -> Iterator[tuple[int, Block, float]]:
        """Give each block's first row number, its rows, and a bound on their lengths."""
        n_rows = self.shape[0]
        size = max(1, n_rows) if self.is_sparse else self.rows_per_block
        for start in range(0, n_rows, size):
            block = self.values if self.is_sparse else self.take(range(start, start + size))
            yield start, block, self._check(block.data if self.is_sparse else block, start)

    def only_record(self) -> Record:
        """Check and give the record of a table with one row."""
        if self.is_sparse:
            record = record_at(self.values, 0)
            self._check(record[0], 0)
            return record
        block = self.values.astype(np.float64, copy=False)
        self._check(block, 0)
        return block[0], ALL

    def reach(self) -> float:
        """Check every value, and give a bound on the length of any row."""
        return max([length for _, _, length in self.blocks()], default=0.0)

    def places(self) -> int | None:
        """Give the decimal places of the data, or None if it is not all short decimals."""
        if self.is_sparse:
            cells = self.values.data
            return places_of(cells[i : i + BLOCK_CELLS] for i in range(0, len(cells), BLOCK_CELLS))
        size = self.rows_per_block
        return places_of(self.take(range(i, i + size)) for i in range(0, self.shape[0], size))

    def _check(self, cells: Floats, first_row: int) -> float:
        length = length_bound(cells)
        if not math.isfinite(length):
            locate = in_sparse(self.values) if self.is_sparse else self._in_block(first_row)
            require_finite(cells, "X", locate)
        return length

    def _in_block(self, first_row: int) -> Locate:
        columns = self.columns or range(self.shape[1])
        return lambda index: f"row {first_row + index[0]}, column {columns[index[1]]!r}"


def record_at(block: Block, row: int) -> Record:
    """Give one row of a block."""
    if isinstance(block, np.ndarray):
        return block[row], ALL
    stored = slice(block.indptr[row], block.indptr[row + 1])
    return block.data[stored], block.indices[stored]
