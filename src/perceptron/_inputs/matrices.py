"""Read SciPy's sparse matrices. Compiled code trusts their indices, so check those first."""

import sys

import numpy as np

from .._types import Array, Data
from .numbers import in_sparse, read_numbers
from .sparse import Sparse

_UNSIGNED = {np.dtype(np.int32): np.uint32, np.dtype(np.int64): np.uint64}


def is_matrix(X: Data) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(X))


def read_matrix(X: Data) -> Sparse:
    """Read a matrix of any format, or a sparse vector as one row."""
    _check(X)
    matrix = (X if X.ndim == 2 else X.reshape(1, -1)).tocsr()
    if X.format == "lil":  # whose indices are in arrays only now
        _check(matrix)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    stored = slice(matrix.indptr[-1])  # SciPy allows spare room at the end
    cells = read_numbers(matrix.data[stored], "X", in_sparse(matrix))
    cells = cells.astype(np.float64, "C", copy=False)
    return Sparse(cells, matrix.indices[stored], matrix.indptr, matrix.shape)


def _check(X: Data) -> None:
    if X.format in ("csr", "csc", "bsr"):
        _check_compressed(X)
    elif X.format == "coo":
        coordinates = X.coords if hasattr(X, "coords") else (X.row, X.col)
        for indices, limit in zip(coordinates, X.shape, strict=True):
            _require(X, indices.shape == X.data.shape, "it needs one index for each value")
            _check_indices(X, indices, limit)
    elif X.format == "dia":
        is_sound = X.data.ndim == 2 and X.offsets.shape == X.data.shape[:1]
        _require(X, is_sound, "it needs one offset for each row of its data")
    elif X.format == "lil":
        lengths = list(map(len, X.rows))
        is_sound = len(lengths) == X.shape[0] and lengths == list(map(len, X.data))
        _require(X, is_sound, "each row needs one index for each value")


def _check_compressed(X: Data) -> None:
    indptr, indices = X.indptr, X.indices
    n_lines, limit = (1, *X.shape)[-2:]
    block: tuple[int, ...] = X.data.shape[1:] if X.format == "bsr" else ()
    if X.format == "csc":
        n_lines, limit = limit, n_lines
    elif X.format == "bsr":
        tiles = len(block) == 2 and all(block) and not (n_lines % block[0] or limit % block[1])
        _require(X, tiles, "its blocks do not fit its shape")
        n_lines, limit = n_lines // block[0], limit // block[1]
    is_paired = indices.ndim == 1 and X.data.shape == (len(indices), *block)
    _require(X, is_paired, "it needs one index for each value")
    if not (
        indptr.dtype in _UNSIGNED
        and indptr.shape == (n_lines + 1,)
        and indptr[0] == 0 <= indptr[-1] <= len(indices)
        and (n_lines == 1 or (indptr[:-1] <= indptr[1:]).all())
    ):
        rule = f"{n_lines + 1} integers that start at 0, never fall and end by {len(indices)}"
        _require(X, False, f"its indptr must be {rule}")
    _check_indices(X, indices[: indptr[-1]], limit)


def _check_indices(X: Data, indices: Array, limit: int) -> None:
    _require(X, indices.dtype in _UNSIGNED, "its indices must be int32 or int64")
    # Seen as unsigned, negative ones are past the top of their type, so one pass finds both faults.
    limit = min(limit, 2 ** (8 * indices.itemsize - 1))
    is_inside = not indices.size or int(indices.view(_UNSIGNED[indices.dtype]).max()) < limit
    _require(X, is_inside, "it stores an index outside its shape")


def _require(X: Data, is_sound: object, fault: str) -> None:
    if not is_sound:
        raise ValueError(
            f"X is a damaged {X.format.upper()} matrix of shape {X.shape}: {fault}. Rebuild it."
        )
