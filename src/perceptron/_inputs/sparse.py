"""Sparse rows in CSR form, with no need of SciPy."""

import sys
from typing import Any, NamedTuple

import numpy as np

from .._types import Array, Block, Floats, Indices


class Sparse(NamedTuple):
    """Row i has the values `data[indptr[i]:indptr[i + 1]]`, in the columns `indices[...]`."""

    data: Floats
    indices: Array
    indptr: Array
    shape: tuple[int, int]

    @classmethod
    def of(cls, block: Block) -> "Sparse":
        """Give some rows, dense or sparse, as sparse ones."""
        if isinstance(block, Sparse):
            return block
        rows, columns = np.nonzero(block)
        starts = np.searchsorted(rows, np.arange(len(block) + 1))
        return cls(block[rows, columns], columns, starts, block.shape)

    @staticmethod
    def dense(block: Block) -> Floats:
        """Give some rows, dense or sparse, as dense ones."""
        return block.toarray() if isinstance(block, Sparse) else np.asarray(block)

    @property
    def ndim(self) -> int:
        return 2

    def row_indices(self) -> Indices:
        """Give the row of each stored value."""
        return np.repeat(np.arange(self.shape[0]), np.diff(self.indptr))

    def take(self, rows: range | Indices) -> "Sparse":
        cells: slice | Indices
        if isinstance(rows, range):
            starts = self.indptr[rows.start : rows.stop + 1]
            cells, starts = slice(starts[0], starts[-1]), starts - starts[0]
        else:
            lengths = self.indptr[rows + 1] - self.indptr[rows]
            starts = np.append(0, np.cumsum(lengths))
            cells = np.repeat(self.indptr[rows] - starts[:-1], lengths) + np.arange(starts[-1])
        shape = len(starts) - 1, self.shape[1]
        return Sparse(self.data[cells], self.indices[cells], starts, shape)

    def with_columns(self, columns: Indices) -> "Sparse":
        """Give the same rows with some columns stored in every one, zeros too, and first."""
        if not len(columns):
            return self
        n_rows, row_indices = self.shape[0], self.row_indices()
        place = np.full(self.shape[1], -1)
        place[columns] = range(len(columns))
        is_other = place[self.indices] < 0
        others_before = np.append(0, np.cumsum(is_other))
        starts = others_before[self.indptr] + len(columns) * np.arange(n_rows + 1)
        data, indices = np.zeros(starts[-1]), np.empty(starts[-1], self.indices.dtype)
        indices[starts[:-1, np.newaxis] + np.arange(len(columns))] = columns
        after = others_before[:-1] + len(columns) * (row_indices + 1)
        cells = np.where(is_other, after, starts[row_indices] + place[self.indices])
        data[cells], indices[cells] = self.data, self.indices
        return Sparse(data, indices, starts, self.shape)

    def dot(self, matrix: Floats) -> Floats:
        """Multiply by a dense matrix, adding up each row from the left."""
        if "scipy.sparse" in sys.modules and len(self.data):  # several times as fast
            return np.asarray(self.to_scipy() @ matrix)
        row_indices, sums = self.row_indices(), np.empty((self.shape[0], matrix.shape[1]))
        for n, column in enumerate(matrix.T):
            sums[:, n] = np.bincount(row_indices, self.data * column[self.indices], len(sums))
        return sums

    def toarray(self) -> Floats:
        dense = np.zeros(self.shape)
        dense[self.row_indices(), self.indices] = self.data
        return dense

    def to_scipy(self) -> Any:
        stored = self.data, self.indices, self.indptr
        return sys.modules["scipy.sparse"].csr_array(stored, shape=self.shape)
