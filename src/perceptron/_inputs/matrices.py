"""Read SciPy's sparse matrices. Compiled code trusts their indices, so check those first."""

import copy
import sys

import numpy as np

from .._types import Array, Data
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
    entries = read_numbers(matrix.data[stored], "X", in_sparse(matrix))
    entries = entries.astype(np.float64, "C", copy=False)
    return Sparse(entries, matrix.indices[stored], matrix.indptr, matrix.shape)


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
    if X.ndim != 2:
        X = X.reshape(1, -1)
    return X.tocsr()


def _check_csr(X: Data) -> None:
    """Do as `check_format` does, which would double the time of a stream of single rows."""
    n_rows = X.shape[0] if X.ndim == 2 else 1
    n_columns = X.shape[-1]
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
    if not _rises_from_zero(indptr) or indptr[-1] > len(X.indices):
        raise ValueError(f"its indptr must start at 0, never fall and end by {len(X.indices)}")


def _rises_from_zero(indptr: Array) -> bool:
    if indptr.ndim != 1 or len(indptr) == 0 or indptr[0] != 0:
        return False
    if len(indptr) <= 2:  # spare a stream's single rows the work on arrays
        return bool(indptr[-1] >= 0)
    falls = indptr[1:] < indptr[:-1]
    return not falls.any()
