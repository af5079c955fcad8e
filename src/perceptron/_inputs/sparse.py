"""Sparse rows in CSR form, with no need of SciPy."""

import sys
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._types import Array, Bools, Floats, Indices, Selection


class Sparse(NamedTuple):
    """Row i has the values `data[indptr[i]:indptr[i + 1]]`, in the columns `indices[...]`."""

    data: Floats
    indices: Array
    indptr: Array
    shape: tuple[int, int]

    @classmethod
    def of(cls, block: "Block") -> "Sparse":
        """Give some rows, dense or sparse, as sparse ones."""
        if isinstance(block, Sparse):
            return block
        rows, columns = np.nonzero(block)
        starts = np.searchsorted(rows, np.arange(len(block) + 1))
        return cls(data=block[rows, columns], indices=columns, indptr=starts, shape=block.shape)

    @classmethod
    def stacked(cls, blocks: list["Sparse"], width: int) -> "Sparse":
        """Give some blocks' rows as one table. It empties the list, to free each in turn."""
        n_entries = sum(len(block.data) for block in blocks)
        n_rows = sum(block.shape[0] for block in blocks)
        index_type = np.int32 if max(n_entries, width) < 2**31 else np.int64
        data = np.empty(n_entries)
        indices = np.empty(n_entries, index_type)
        starts = np.zeros(n_rows + 1, index_type)
        last_row = n_rows
        while blocks:
            block = blocks.pop()
            first_entry = n_entries - len(block.data)
            data[first_entry:n_entries] = block.data
            indices[first_entry:n_entries] = block.indices
            starts[last_row - block.shape[0] : last_row + 1] = block.indptr + first_entry
            n_entries = first_entry
            last_row -= block.shape[0]
        return cls(data, indices, starts, (n_rows, width))

    @staticmethod
    def dense(block: "Block") -> Floats:
        """Give some rows, dense or sparse, as dense ones."""
        return block.toarray() if isinstance(block, Sparse) else np.asarray(block)

    @property
    def ndim(self) -> int:
        return 2

    def compact(self) -> "Sparse":
        """Give the same rows in less memory. They must have fewer than 2^31 columns."""
        return self._replace(indices=self.indices.astype(np.int32))

    def row_indices(self) -> Indices:
        """Give the row of each stored value."""
        return np.repeat(np.arange(self.shape[0]), np.diff(self.indptr))

    def take(self, rows: range | Indices) -> "Sparse":
        """Give some rows. Those of a range share this table's memory."""
        entries: Selection
        if isinstance(rows, range):
            old_starts = self.indptr[rows.start : rows.stop + 1]
            starts = old_starts - old_starts[0]
            entries = slice(old_starts[0], old_starts[-1])
        else:
            old_starts = self.indptr[rows]
            lengths = self.indptr[rows + 1] - old_starts
            starts = np.append(0, np.cumsum(lengths))
            shifts = np.repeat(old_starts - starts[:-1], lengths)
            entries = np.arange(starts[-1]) + shifts
        shape = len(starts) - 1, self.shape[1]
        return Sparse(self.data[entries], self.indices[entries], starts, shape)

    def where(self, is_kept: Bools) -> "Sparse":
        """Give the same rows with only some of their stored entries."""
        if is_kept.all():
            return self
        (entries,) = is_kept.nonzero()
        starts = np.searchsorted(entries, self.indptr)
        return Sparse(self.data[entries], self.indices[entries], starts, self.shape)

    def with_columns(self, columns: Indices) -> "Sparse":
        """Give the same rows with some columns stored in every one, zeros too, and first."""
        n_first = len(columns)
        if n_first == 0:
            return self
        n_rows = self.shape[0]
        order = np.argsort(columns)
        positions = order[np.searchsorted(columns, self.indices, sorter=order) % n_first]
        is_other = columns[positions] != self.indices
        others_before = np.append(0, np.cumsum(is_other))  # each stored entry, and the end
        starts = others_before[self.indptr] + n_first * np.arange(n_rows + 1)

        # Begin each row with zeros in those columns.
        data = np.zeros(starts[-1])
        indices = np.empty(starts[-1], self.indices.dtype)
        first_entries = starts[:-1, np.newaxis] + np.arange(n_first)
        indices[first_entries] = columns

        # A stored entry then replaces its zero, or follows them all.
        row_indices = self.row_indices()
        among_first = starts[row_indices] + positions
        among_others = others_before[:-1] + n_first * (row_indices + 1)
        entries = np.where(is_other, among_others, among_first)
        data[entries] = self.data
        indices[entries] = self.indices
        return Sparse(data, indices, starts, self.shape)

    def dot(self, matrix: Floats) -> Floats:
        """Multiply by a dense matrix, adding up each row from the left."""
        if "scipy.sparse" in sys.modules and len(self.data):  # several times as fast
            return np.asarray(self.to_scipy() @ matrix)
        n_rows = self.shape[0]
        row_indices = self.row_indices()
        sums = np.empty((n_rows, matrix.shape[1]))
        for n, column in enumerate(matrix.T):
            products = self.data * column[self.indices]
            sums[:, n] = np.bincount(row_indices, products, n_rows)
        return sums

    def toarray(self) -> Floats:
        dense = np.zeros(self.shape)
        dense[self.row_indices(), self.indices] = self.data
        return dense

    def to_scipy(self) -> Any:
        stored = self.data, self.indices, self.indptr
        return sys.modules["scipy.sparse"].csr_array(stored, shape=self.shape)


# Some rows of a table, dense or sparse.
Block: TypeAlias = Floats | Sparse


def for_scipy(block: Block) -> Any:
    """Give some rows as an array, or as a matrix of SciPy's."""
    return block.to_scipy() if isinstance(block, Sparse) else block
