"""Read X, in whatever form it comes, into `Features`."""

import math
from collections.abc import Mapping

import numpy as np

from .._types import ALL, Block, Data, Record
from .features import Features, record_at
from .frames import Columns, match_columns, names_of, read_columns, read_frame, read_named_records
from .matrices import is_matrix, read_matrix
from .named import fields_of_record, labels_of_table, unwrapped
from .numbers import read_numbers

_FLOAT64 = np.dtype(np.float64)
_NAMELESS = {np.ndarray, list, tuple, float, int}  # the usual types, spared the search for names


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
    if isinstance(X, (list, tuple)):
        if X and type(X[0]) not in _NAMELESS and _is_named_row(X[0]):
            return read_named_records(X, expected)
    elif type(X) is not np.ndarray:
        if is_matrix(X):  # the caller refuses the shapes that are not read here
            is_readable = X.ndim == 2 or (X.ndim == 1 and one_record)
            return (read_matrix(X) if is_readable else X), expected
        X = unwrapped(X)
        if (labels := labels_of_table(X)) is not None:
            return read_frame(X, labels, expected)
    return read_numbers(X, "X"), expected


def _is_named_row(row: Data) -> bool:
    return not isinstance(row, Mapping) and fields_of_record(row) is not None


def _read_one(
    x: Data, n_features: int | None, expected: Columns | None
) -> tuple[Block, Columns | None]:
    """`_read_values`, but a record may have names."""
    if type(x) in _NAMELESS or is_matrix(x):  # one sparse format is a dict too
        return _read_values(x, expected, one_record=True)
    x = unwrapped(x)
    if isinstance(x, Mapping):
        return _read_dict(x, n_features, expected)
    if not _is_named_row(x):
        return _read_values(x, expected, one_record=True)
    values, columns = read_named_records([x], expected)
    return values[0], columns


def _read_dict(x: Data, n_features: int | None, expected: Columns | None) -> tuple[Block, Columns]:
    given = read_columns(x.keys())
    if expected is None:  # equal dicts may differ in order
        if not names_of(given):
            expected = tuple(range(n_features)) if n_features else read_columns(sorted(given))
        elif n_features:
            raise ValueError(
                "x is a dict with names, but the weights have none to match them to. "
                "Pass a list, or train on a data frame or on dicts."
            )
    cells = list(x.values())
    columns = expected or given
    ordered = [cells[position] for position in match_columns(given, expected)]
    values = read_numbers(ordered, "X", lambda index: f"column {columns[index[0]]!r}")
    if values.ndim > 1:  # its columns would be taken for rows
        raise ValueError("x is a dict of lists. Make it a table with pandas.DataFrame(x).")
    return values, columns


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
