"""What the encoder asks of a frame of pandas, polars or Arrow, without importing them."""

import functools
import itertools
import re
import sys
from typing import Literal

import numpy as np

from .._inputs.frames import CATEGORY_TYPES, columns_in, omits_zeros
from .._inputs.named import is_from
from .._types import Array, Data, Floats, Indices

ColumnType = Literal["number", "sparse number", "category", "other"]

_NUMBER_TYPE = re.compile(r"(sparse\[)?(u?int(8|16|32|64)|float(16|32|64)?|double|bool(ean)?)\b")
_HASHED_BY_ARROW = re.compile(r"(large_)?string$|date|time|u?int\d|double|bool")


def types_of_columns(frame: Data, labels: list[Data]) -> list[ColumnType]:
    if is_from("pandas", "DataFrame", frame) or is_from("polars", "DataFrame", frame):
        dtypes = list(frame.dtypes)
    else:
        columns = columns_in(frame, labels)
        dtypes = [getattr(each, "type", None) or getattr(each, "dtype", None) for each in columns]
    return list(map(functools.cache(_column_type), dtypes))  # a wide frame has few types


def column_at(frame: Data, position: int, label: Data) -> Data:
    return frame.iloc[:, position] if is_from("pandas", "DataFrame", frame) else frame[label]


def numbers_of(frame: Data, positions: list[int], labels: list[Data]) -> Floats:
    """Give some columns of numbers as one array, with NaN for a gap."""
    if not positions:
        return np.empty((len(frame), 0))
    if is_from("pandas", "DataFrame", frame):
        some = frame.iloc[:, positions] if len(positions) < len(labels) else frame
        has_na = not all(isinstance(each, np.dtype) for each in some.dtypes)
        values = some.to_numpy(np.float64, na_value=np.nan) if has_na else some.to_numpy(np.float64)
    elif is_from("polars", "DataFrame", frame):
        values = frame[:, positions].cast(sys.modules["polars"].Float64).to_numpy()
    else:
        values = np.array([np.asarray(frame[labels[j]]) for j in positions], np.float64).T
    return np.asarray(values)


def non_zeros_of(column: Data) -> tuple[Indices, Floats]:
    """Give the rows and the values that a sparse column of pandas stores."""
    rows = column.array.sp_index.to_int_index().indices
    values = np.asarray(column.array.sp_values, np.float64)
    return rows[values != 0], values[values != 0]


def distinct_cells(column: Data) -> tuple[Array, list[Data]]:
    """Give each row's index into a list of the column's cells, which has few repeats."""
    if is_from("pandas", "Series", column):
        return _of_pandas(column)
    if is_from("polars", "Series", column):
        return _of_polars(column)
    if hasattr(column, "dictionary_encode"):
        return _of_arrow(column)
    return _one_by_one(list(column))


def _column_type(dtype: Data) -> ColumnType:
    name = str(dtype).lower()
    if name.startswith(CATEGORY_TYPES):
        return "category"
    if not _NUMBER_TYPE.match(name):
        return "other"
    return "sparse number" if omits_zeros(dtype) else "number"


def _of_pandas(column: Data) -> tuple[Array, list[Data]]:
    try:
        codes, cells = column.factorize()
    except (TypeError, NotImplementedError):  # it holds lists or dicts
        return _one_by_one(column.tolist())
    cells = cells.tolist()
    if column.dtype == object and set(map(type, cells)) - {str}:
        return _one_by_one(column.tolist())  # as equal cells may differ, such as in their time zone
    return _with_gap(codes, cells)


def _of_polars(column: Data) -> tuple[Array, list[Data]]:
    polars = sys.modules["polars"]
    if _column_type(column.dtype) == "category":
        column = column.cast(polars.String)
    if column.dtype.is_temporal() or _column_type(column.dtype) == "number":
        codes = column.rank("dense").cast(polars.Int64).fill_null(0) - 1
        return _with_gap(codes.to_numpy(), column.drop_nulls().unique().sort().to_list())
    if column.dtype != polars.String:
        return _one_by_one(column.to_list())
    texts = column.drop_nulls().unique(maintain_order=True)
    codes = column.cast(polars.Enum(texts)).to_physical().cast(polars.Int32).fill_null(-1)
    return _with_gap(codes.to_numpy(), texts.to_list())


def _of_arrow(column: Data) -> tuple[Array, list[Data]]:
    if _HASHED_BY_ARROW.match(str(column.type)):
        whole = column.combine_chunks() if hasattr(column, "chunks") else column
        column = whole.dictionary_encode()
    if _column_type(column.type) != "category":
        return _one_by_one(column.to_pylist())
    codes = [np.empty(0, np.intp)]
    cells: list[Data] = []
    for chunk in getattr(column, "chunks", [column]):  # each may have a dictionary of its own
        own_codes = np.asarray(chunk.indices.cast("int64").fill_null(-1)) + 1
        is_used = np.bincount(own_codes) > 0
        dictionary = [None, *chunk.dictionary.to_pylist()]
        codes.append(len(cells) + (np.cumsum(is_used) - 1)[own_codes])
        cells += itertools.compress(dictionary, is_used.tolist())
    return np.concatenate(codes), cells


def _with_gap(codes: Array, cells: list[Data]) -> tuple[Array, list[Data]]:
    """A code of -1 is a gap."""
    if codes.min(initial=0) < 0:
        return codes + 1, [None, *cells]
    return codes, cells


def _one_by_one(cells: list[Data]) -> tuple[Array, list[Data]]:
    return np.arange(len(cells)), cells
