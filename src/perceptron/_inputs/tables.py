"""Read X, in whatever form it comes, into `Features`."""

import math
import sys
from collections.abc import Mapping

import numpy as np

from .._types import ALL, Block, Data, Record
from .features import Features, record_at
from .frames import Columns, is_frame, is_from, match_columns, names_of, read_columns, read_frame
from .numbers import in_sparse, read_numbers
from .sparse import Sparse

_FLOAT64 = np.dtype(np.float64)


def read_table(
    X: Data, n_features: int | None = None, columns: Columns | None = None, owner: str = ""
) -> Features:
    """Read many records. `n_features` and `columns` say what `owner` expects, if anything."""
    return _as_table(*_read_values(X, columns), n_features, owner)


def _as_table(
    values: Block, columns: Columns | None, n_features: int | None, owner: str
) -> Features:
    if values.shape == (0,):
        values = np.empty((0, n_features or 1))
    if values.ndim != 2:
        raise ValueError(
            f"X must be a table with a row for each record; got shape {values.shape}. "
            "Reshape your data: [[1, 2, 3]] or X.reshape(1, -1) is one record of three features; "
            "[[1], [2], [3]] or X.reshape(-1, 1) is three records of one feature, "
            "as is X.to_frame() for a Series."
        )
    return _checked(values, columns, n_features, owner)


def read_record(
    x: Data, n_features: int | None = None, columns: Columns | None = None, owner: str = ""
) -> Features:
    """Read one record as a table of one row."""
    values, columns = _read_one(x, n_features, columns)
    if values.ndim < 2:
        values = values.reshape(1, -1)
    if values.ndim != 2 or values.shape[0] != 1:
        raise ValueError(
            f"x must be one record, such as [1, 2, 3]; got shape {values.shape}. "
            "For many records, use partial_fit or predict."
        )
    return _checked(values, columns, n_features, owner)


def read_values_of_record(x: Data, n_features: int, columns: Columns | None, owner: str) -> Record:
    """`read_record` without the table, which would cost more than learning the record does."""
    is_ready = type(x) is np.ndarray and x.dtype is _FLOAT64 and x.shape == (n_features,)
    if is_ready and math.isfinite(np.vdot(x, x)):
        return x, ALL
    ((_, block, _),) = read_record(x, n_features, columns, owner).blocks()
    return record_at(block, 0)


def read_one_or_many(
    x: Data, n_features: int, columns: Columns | None, owner: str
) -> tuple[Features, bool]:
    """Read a record or a table, and tell whether it was a record."""
    values, columns = _read_one(x, n_features, columns)
    if values.ndim < 2 and values.shape != (0,):
        remedy = (
            " A flat list is one record: write [[1], [2], [3]] for three records of one feature."
        )
        return _checked(values.reshape(1, -1), columns, n_features, owner, remedy), True
    return _as_table(values, columns, n_features, owner), False


def _read_values(
    X: Data, expected: Columns | None, one_record: bool = False
) -> tuple[Block, Columns | None]:
    if type(X) is not np.ndarray and type(X) is not list:
        if is_frame(X):
            return read_frame(X, expected)
        if _is_sparse(X):
            return _read_sparse(X, one_record), expected
    return read_numbers(X, "X"), expected


def _read_one(
    x: Data, n_features: int | None, expected: Columns | None
) -> tuple[Block, Columns | None]:
    """`_read_values`, but a dict or a Series is a record with names."""
    is_dict = isinstance(x, Mapping) and not _is_sparse(x)  # one sparse format is a dict too
    if not (is_dict or is_from("pandas", "Series", x)):
        return _read_values(x, expected, one_record=True)
    given = read_columns(x.keys())
    if expected is None and is_dict:  # equal dicts may differ in order
        if not names_of(given):
            expected = tuple(range(n_features)) if n_features else read_columns(sorted(given))
        elif n_features:
            raise ValueError(
                "x is a dict with names, but the weights have none to match them to. "
                "Pass a list, or train on a data frame or on dicts."
            )
    cells = [cell for _, cell in x.items()]
    columns = expected or given
    ordered = [cells[position] for position in match_columns(given, expected)]
    return read_numbers(ordered, "X", lambda index: f"column {columns[index[0]]!r}"), columns


def _is_sparse(X: Data) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(X))


def _read_sparse(X: Data, one_record: bool) -> Block:
    if X.ndim != 2 and not one_record:
        return X  # the caller refuses its shape
    matrix = (X if X.ndim == 2 else X.reshape(1, -1)).tocsr()
    # Compiled code trusts the indices, and SciPy does not check those that it is given.
    unsigned = matrix.indices.view(f"u{matrix.indices.itemsize}")  # negative ones become huge
    if matrix.nnz and unsigned.max() >= matrix.shape[1]:
        raise ValueError(f"X stores a column index outside its shape {matrix.shape}. Rebuild it.")
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    cells = read_numbers(matrix.data, "X", in_sparse(matrix)).astype(np.float64, "C", copy=False)
    return Sparse(cells, matrix.indices, matrix.indptr, matrix.shape)


def _checked(
    values: Block, columns: Columns | None, n_features: int | None, owner: str, remedy: str = ""
) -> Features:
    found = values.shape[1]
    if n_features is not None and found != n_features:
        raise ValueError(
            f"X has {found} features, but {owner} is expecting {n_features} features as input: "
            f"X has shape {values.shape} and the weights have shape ({n_features},).{remedy}"
        )
    if not found:
        raise ValueError(
            f"X has 0 feature(s) (shape={values.shape}) while a minimum of 1 is required. "
            "Give each record at least one number."
        )
    return Features(values, columns)
