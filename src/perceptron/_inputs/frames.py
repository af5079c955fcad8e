"""Read frames and records that carry names, and match their columns by name."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._types import Array, Block, Data
from .named import fields_of_record
from .named import is_from as is_from
from .numbers import FILL_OR_DROP, Locate, has_huge_values, read_numbers, require_finite
from .sparse import Sparse

# All names, or all numbers as in `pandas.DataFrame(array)`.
Columns: TypeAlias = tuple[str, ...] | tuple[int, ...]

_REFUSED_TYPES = {
    "dates or times": ("date", "time", "duration", "period"),
    "categories": ("categor", "enum", "dictionary"),
}
_POLARS_NUMBER = re.compile(r"U?Int(8|16|32|64)|Float(32|64)")
_NAMES = reprlib.Repr()  # shortens a list of names for a message
_NAMES.maxlist, _NAMES.maxstring = 12, 80


def read_columns(labels: Iterable[Any]) -> Columns:
    """Give the labels as whole numbers if they all are, and otherwise as text."""
    columns = tuple(labels)
    kinds = set(map(type, columns))
    if kinds not in ({str}, {int}):
        numbered = all(issubclass(kind, int | np.integer) for kind in kinds)
        columns = tuple(map(int if numbered else str, columns))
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
    if names_of(expected):  # a neuron has its numbered keys as text
        given = tuple(map(str, given))
    position: dict[object, int] = {name: i for i, name in enumerate(given)}
    missing = [name for name in expected if name not in position]
    known = set(expected)
    extra = [name for name in given if name not in known]
    if missing or extra:
        faults = [
            f"{word} {_NAMES.repr(names)}"
            for word, names in (("missing", missing), ("unexpected", extra))
            if names
        ]
        raise ValueError(
            f"The columns differ from those of training: {'; '.join(faults)}. "
            f"Pass exactly the columns {_NAMES.repr(list(expected))}, in any order."
        )
    return [position[name] for name in expected]


def read_frame(frame: Data, labels: list[Any], expected: Columns | None) -> tuple[Block, Columns]:
    """Give a frame's numbers, in the order of the expected columns, and the columns' names."""
    given = expected if expected and tuple(labels) == expected else read_columns(labels)
    columns = expected or given
    order = slice(None) if given == columns else match_columns(given, columns)
    types = _types_in(frame)
    if any(map(_omits_zeros, types)):
        return _read_sparse(frame, given, order), columns
    values = _read_at_once(frame, types)
    if values is None:
        found = map(_read_column, _columns_in(frame, labels), given)
        values = np.array(list(found), np.float64).T if given else np.empty((len(frame), 0))
    return values[:, order], columns


def read_named_records(records: Sequence[Data], expected: Columns | None) -> tuple[Array, Columns]:
    """Read records, the first of which has names, as the rows of a table."""
    orders: dict[tuple[Any, ...], list[int]] = {}
    rows = []
    for record in records:
        if fields := fields_of_record(record):
            labels, cells = tuple(fields[0]), fields[1]
            if labels not in orders:
                given = read_columns(_restore_names(labels, expected))
                expected = expected or given
                orders[labels] = match_columns(given, expected)
            record = [cells[position] for position in orders[labels]]
        rows.append(record)
    columns = expected or ()

    def locate(index: tuple[int, ...]) -> str:
        row = f"row {index[0]}, " if len(rows) > 1 else ""
        column = index[1] if len(index) > 1 else 0
        return f"{row}column {columns[column] if column < len(columns) else column!r}"

    values = read_numbers(rows, "X", locate)
    if values.ndim != 2:
        raise ValueError("A record holds lists. Give one number for each name, or pass a frame.")
    return values, columns


def _restore_names(labels: tuple[Any, ...], expected: Columns | None) -> Iterator[Any]:
    """A named tuple calls a field `_2` if its name is no identifier. That one goes by position."""
    for i, label in enumerate(labels):
        is_lost = expected and i < len(expected) and label == f"_{i}" and label not in expected
        yield expected[i] if expected and is_lost else label


def _types_in(frame: Data) -> set[Any]:
    if is_from("pandas", "DataFrame", frame):
        return set(frame.dtypes.tolist())
    return set(frame.dtypes) if is_from("polars", "DataFrame", frame) else set()


def _read_at_once(frame: Data, types: set[Any]) -> Array | None:
    """Convert in one call, as going by columns is slow, unless some cell needs a closer look."""
    if len(types) == 1 and all(map(_is_numpy_type, types)):
        values: Array = frame.to_numpy()
        return None if values.dtype.kind != "f" and has_huge_values(values) else values
    if not types or not all(map(_is_real, types)):
        return None
    # Asking for NaN costs a pass, and NumPy's own types have no other missing value.
    missing = {} if all(map(_is_numpy_type, types)) else {"na_value": np.nan}
    values = frame.to_numpy(np.float64, **missing)
    return None if has_huge_values(values) else values


def _is_numpy_type(kind: Any) -> bool:
    """Whether a column of this type becomes an array of real numbers as it is."""
    if isinstance(kind, np.dtype):
        return _is_real(kind)
    return bool(_POLARS_NUMBER.fullmatch(repr(kind)))


def _is_real(kind: Any) -> bool:
    return (
        getattr(kind, "kind", "O") in "biuf"
        and getattr(kind, "itemsize", 8) <= 8
        and not _is_sparse(kind)
    )


def _is_sparse(kind: Any) -> bool:
    return is_from("pandas", "SparseDtype", kind)


def _omits_zeros(kind: Any) -> bool:
    """Whether this is a sparse type whose gaps are zeros, and not NaN or another value."""
    fill = kind.fill_value if _is_sparse(kind) else None
    return isinstance(fill, int | float | np.number | np.bool_) and not fill


def _columns_in(frame: Data, labels: list[Any]) -> Iterable[Data]:
    if is_from("pandas", "DataFrame", frame):
        return (column for _, column in frame.items())
    if isinstance(frame, np.ndarray) or not hasattr(frame, "__getitem__"):
        raise ValueError(
            f"X is a {type(frame).__name__}, whose columns cannot be read. "
            "Make it a pandas or polars frame."
        )
    return (frame[label] for label in labels)


def _read_sparse(frame: Data, given: Columns, order: slice | list[int]) -> Sparse:
    found = list(map(_non_zeros, _columns_in(frame, []), given))
    rows, cells = zip(*(found[i] for i in np.arange(len(found))[order]), strict=True)
    columns = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    row_indices = np.concatenate(rows)
    by_row = np.argsort(row_indices, kind="stable")  # which keeps each row's columns rising
    starts = np.searchsorted(row_indices[by_row], np.arange(len(frame) + 1))
    values = np.concatenate(cells, dtype=np.float64)
    return Sparse(values[by_row], columns[by_row], starts, frame.shape)


def _non_zeros(column: Data, name: str | int) -> tuple[Array, Array]:
    """Give the rows and values of a pandas column's cells that are not zero."""
    if _omits_zeros(column.dtype):
        rows = column.array.sp_index.to_int_index().indices
        cells = read_numbers(column.array.sp_values, "X", _in_column(name, rows))
    else:
        rows, cells = np.arange(len(column)), _read_column(column, name)
    require_finite(cells, "X", _in_column(name, rows))  # later, the name is no longer at hand
    kept = cells != 0
    return rows[kept], cells[kept]


def _read_column(column: Data, name: str | int) -> Array:
    kind = column.dtype if hasattr(column, "dtype") else getattr(column, "type", "")
    type_name = str(kind).lower()
    for what, beginnings in _REFUSED_TYPES.items():
        if type_name.startswith(beginnings):
            raise ValueError(
                f"Column {name!r} of X holds {what} ({kind}). "
                "Turn them into numbers yourself, or drop the column."
            )
    locate = _in_column(name)
    find_missing = getattr(column, "isna", None) or getattr(column, "is_null", None)
    if find_missing and (missing := np.asarray(find_missing())).any():
        where = locate((int(missing.argmax()),))
        remedy = FILL_OR_DROP
        if _is_sparse(kind):
            remedy = "If the gaps of this sparse column mean zero, pass X.fillna(0)."
        raise ValueError(f"X has a missing value (NaN or null) at {where}. {remedy}")
    # NumPy has no 128-bit integers to receive these.
    cells = column.to_list() if type_name.endswith("int128") else column
    values = read_numbers(cells, "X", locate)
    if values.ndim != 1:
        raise ValueError(f"Column {name!r} of X holds lists. Give each number its own column.")
    return values


def _in_column(name: str | int, rows: Array | None = None) -> Locate:
    return lambda index: f"row {index[0] if rows is None else rows[index[0]]}, column {name!r}"
