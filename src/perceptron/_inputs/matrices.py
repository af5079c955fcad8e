"""Read SciPy's sparse matrices. Compiled code trusts their indices, so check those first."""

import copy
import sys

import numpy as np

from .._types import Data
from .numbers import in_sparse, read_numbers
from .sparse import Sparse

_INDEX_TYPES = (np.dtype(np.int32), np.dtype(np.int64))


def is_matrix(X: Data) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(X))


def read_matrix(X: Data) -> Sparse:
    """Read a matrix of any format, or a sparse vector as one row."""
    try:
        matrix = X if X.format == "csr" else _to_csr(X)
        _check_csr(matrix)
    except ValueError as error:
        raise ValueError(
            f"X is a damaged {X.format.upper()} matrix of shape {X.shape}: {error}. Rebuild it."
        ) from None
    if matrix.ndim == 1:
        matrix = matrix.reshape(1, -1).tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    stored = slice(matrix.indptr[-1])  # SciPy allows spare room at the end
    cells = read_numbers(matrix.data[stored], "X", in_sparse(matrix))
    cells = cells.astype(np.float64, "C", copy=False)
    return Sparse(cells, matrix.indices[stored], matrix.indptr, matrix.shape)


def _to_csr(X: Data) -> Data:
    """Have SciPy check the matrix, since its conversions are compiled too."""
    if X.format in ("csc", "bsr"):
        _check_indptr(X)  # `check_format` skips this if the last entry is 0 or less
        X = copy.copy(X)  # and it replaces the arrays of the matrix that it checks
        X.check_format(full_check=True)
    elif X.format in ("coo", "dia"):
        X = type(X)(X)  # these are checked as they are built
    elif X.format == "lil" and list(map(len, X.rows)) != list(map(len, X.data)):
        raise ValueError("each row needs one index for each value")
    return (X if X.ndim == 2 else X.reshape(1, -1)).tocsr()


def _check_csr(X: Data) -> None:
    """Do as `check_format` does, which would double the time of a stream of single rows."""
    n_rows, n_columns = X.shape if X.ndim == 2 else (1, *X.shape)
    _check_indptr(X)
    if len(X.indptr) != n_rows + 1 or X.indices.shape != X.data.shape or X.indices.ndim != 1:
        raise ValueError("the sizes of its arrays do not agree")
    indices = X.indices[: X.indptr[-1]]
    if indices.size and (indices.min() < 0 or indices.max() >= n_columns):
        raise ValueError("it stores an index outside its shape")


def _check_indptr(X: Data) -> None:
    indptr = X.indptr
    if indptr.dtype not in _INDEX_TYPES or X.indices.dtype not in _INDEX_TYPES:
        raise ValueError("its indices and indptr must be int32 or int64")
    has_ends = indptr.ndim == 1 and len(indptr) and indptr[0] == 0 <= indptr[-1] <= len(X.indices)
    if not has_ends or (len(indptr) > 2 and (indptr[1:] < indptr[:-1]).any()):
        raise ValueError(f"its indptr must start at 0, never fall and end by {len(X.indices)}")
