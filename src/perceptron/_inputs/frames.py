"""Read pandas and polars frames without importing either, and match columns by name."""

import reprlib
import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from .._types import Array, Data
from .numbers import FILL_OR_DROP, Locate, read_numbers

# All names, or all numbers as in `pandas.DataFrame(array)`.
Columns: TypeAlias = tuple[str, ...] | tuple[int, ...]

_REFUSED_TYPES = {
    "dates or times": ("date", "time", "duration", "period"),
    "categories": ("categor", "enum", "dictionary"),
}


def is_from(library: str, kind: str, data: Data) -> bool:
    return isinstance(data, getattr(sys.modules.get(library), kind, ()))


def is_frame(data: Data) -> bool:
    return is_from("pandas", "DataFrame", data) or is_from("polars", "DataFrame", data)


def read_columns(labels: Iterable[Any]) -> Columns:
    found = list(labels)
    numbered = all(isinstance(label, int | np.integer) for label in found)
    columns = tuple(map(int, found)) if numbered else tuple(map(str, found))
    if len(set(columns)) < len(columns):
        repeated = [name for name, count in Counter(columns).items() if count > 1]
        raise ValueError(
            f"Column names are repeated: {reprlib.repr(repeated)}. Give each column its own name."
        )
    return columns


def names_of(columns: Columns | None) -> tuple[str, ...] | None:
    """Give the names to show, which numbered columns do not have."""
    return tuple(map(str, columns)) if columns and isinstance(columns[0], str) else None


def match_columns(given: Columns, expected: Columns | None) -> list[int]:
    """Give the position of each expected column among those given."""
    if expected is None or given == expected:
        return list(range(len(given)))
    position: dict[object, int] = {name: i for i, name in enumerate(given)}
    missing = [name for name in expected if name not in position]
    known = set(expected)
    extra = [name for name in given if name not in known]
    if missing or extra:
        faults = [
            f"{word} {_LONG.repr(names)}"
            for word, names in (("missing", missing), ("unexpected", extra))
            if names
        ]
        raise ValueError(
            f"The columns differ from those of training: {'; '.join(faults)}. "
            f"Pass exactly the columns {_LONG.repr(list(expected))}, in any order."
        )
    return [position[name] for name in expected]


def read_frame(frame: Data, expected: Columns | None) -> tuple[Array, Columns]:
    """Give a frame's numbers, in the order of the expected columns, and the columns' names."""
    columns = read_columns(frame.columns)
    order = match_columns(columns, expected)
    is_pandas = hasattr(frame, "iloc")
    types = set(frame.dtypes)
    if is_pandas and len(types) == 1 and types <= {np.dtype("f8"), np.dtype("f4")}:
        values = frame.to_numpy()
        return (values, columns) if expected in (None, columns) else (values[:, order], expected)
    values = np.empty(frame.shape, order="F")
    for target, source in enumerate(order):
        series = frame.iloc[:, source] if is_pandas else frame.to_series(source)
        values[:, target] = _read_column(series, columns[source], is_pandas)
    return values, expected or columns


def _read_column(series: Data, name: str | int, is_pandas: bool) -> Array:
    type_name = str(series.dtype).lower()
    for what, beginnings in _REFUSED_TYPES.items():
        if type_name.startswith(beginnings):
            raise ValueError(
                f"Column {name!r} of X holds {what} ({series.dtype}). "
                "Turn them into numbers yourself, or drop the column."
            )
    locate = _in_column(name)
    missing = np.asarray(series.isna() if is_pandas else series.is_null())
    if missing.any():
        where = locate((int(missing.argmax()),))
        raise ValueError(f"X has a missing value (NaN or null) at {where}. {FILL_OR_DROP}")
    # NumPy has no 128-bit integers to receive these.
    cells = series.to_list() if type_name.endswith("int128") else series.to_numpy()
    values = read_numbers(cells, "X", locate)
    if values.ndim != 1:
        raise ValueError(f"Column {name!r} of X holds lists. Give each number its own column.")
    return values


def _in_column(name: str | int) -> Locate:
    return lambda index: f"row {index[0]}, column {name!r}"


_LONG = reprlib.Repr()
_LONG.maxlist, _LONG.maxstring = 12, 80
