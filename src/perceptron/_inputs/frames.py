"""Read frames and records that carry names, and match their columns by name."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from .._types import Array, Data
from .named import fields_of_record, is_from
from .numbers import FILL_OR_DROP, TAKES_RAW, Locate, has_huge_values, read_numbers, require_finite
from .sparse import Block, Sparse

# All names, or all numbers as in `pandas.DataFrame(array)`.
Columns: TypeAlias = tuple[str, ...] | tuple[int, ...]

_TIME_TYPES = ("date", "time", "duration", "period")
CATEGORY_TYPES = ("categor", "enum", "dictionary")
_POLARS_NUMBER = re.compile(r"U?Int(8|16|32|64)|Float(32|64)")
_NAMES = reprlib.Repr()  # shortens a list of names for a message
_NAMES.maxlist = 12
_NAMES.maxstring = 80


def read_columns(labels: Iterable[Data]) -> Columns:
    """Give the labels as whole numbers if they all are, and otherwise as text."""
    columns = tuple(labels)
    kinds = set(map(type, columns))
    if kinds not in ({str}, {int}):
        if all(issubclass(kind, int | np.integer) for kind in kinds):
            columns = tuple(map(int, columns))
        else:
            columns = tuple(map(str, columns))
    if len(set(columns)) < len(columns):
        repeated = [name for name, count in Counter(columns).items() if count > 1]
        raise ValueError(
            f"Column names are repeated: {reprlib.repr(repeated)}. Give each column its own name."
        )
    return columns


def names_of(columns: Columns | None) -> tuple[str, ...] | None:
    """Give the names to show, which numbered columns do not have."""
    if columns and isinstance(columns[0], str):
        return tuple(map(str, columns))
    return None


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
        faults = []
        if missing:
            faults.append(f"missing {_NAMES.repr(missing)}")
        if extra:
            faults.append(f"unexpected {_NAMES.repr(extra)}")
        raise ValueError(
            f"The columns differ from those of training: {'; '.join(faults)}. "
            f"Pass exactly the columns {_NAMES.repr(list(expected))}, in any order."
        )
    return [position[name] for name in expected]


def read_frame(frame: Data, labels: list[Data], expected: Columns | None) -> tuple[Block, Columns]:
    """Give a frame's numbers, in the order of the expected columns, and the columns' names."""
    # Labels that are just as expected need no second check.
    given = expected if expected and tuple(labels) == expected else read_columns(labels)
    columns = expected or given
    order = None if given == columns else match_columns(given, columns)
    types = _types_in(frame)
    if any(map(omits_zeros, types)):
        return _read_sparse(frame, labels, given, order), columns
    values = _read_at_once(frame, types)
    if values is None:
        values = _read_by_columns(frame, labels, given)
    if order is not None:
        values = values[:, order]
    return values, columns


def read_named_records(records: Sequence[Data], expected: Columns | None) -> tuple[Array, Columns]:
    """Read records, the first of which has names, as the rows of a table."""
    orders: dict[tuple[Data, ...], list[int]] = {}  # so that the same labels are matched once
    rows = []
    for record in records:
        fields = fields_of_record(record)
        if fields is None:
            rows.append(record)
            continue
        labels, cells = fields
        labels = tuple(labels)
        if labels not in orders:
            given = read_columns(_restore_names(labels, expected))
            expected = expected or given
            orders[labels] = match_columns(given, expected)
        rows.append([cells[position] for position in orders[labels]])
    columns = expected or ()

    def locate(index: tuple[int, ...]) -> str:
        position = index[1] if len(index) > 1 else 0
        name = columns[position] if position < len(columns) else position
        if len(rows) > 1:
            return f"row {index[0]}, column {name!r}"
        return f"column {name!r}"

    values = read_numbers(rows, "X", locate)
    if values.ndim != 2:
        raise ValueError("A record holds lists. Give one number for each name, or pass a frame.")
    return values, columns


def _restore_names(labels: tuple[Data, ...], expected: Columns | None) -> list[Data]:
    """A named tuple calls a field `_2` if its name is no identifier. That one goes by position."""
    restored = list(labels)
    if expected is not None:
        for i, (label, name) in enumerate(zip(labels, expected, strict=False)):
            if label == f"_{i}" and label not in expected:
                restored[i] = name
    return restored


def _types_in(frame: Data) -> set[Data]:
    if is_from("pandas", "DataFrame", frame):
        return set(frame.dtypes.tolist())
    if is_from("polars", "DataFrame", frame):
        return set(frame.dtypes)
    return set()


def _read_at_once(frame: Data, types: set[Data]) -> Array | None:
    """Convert in one call, as going by columns is slow, unless some cell needs a closer look."""
    if len(types) == 1 and all(map(_is_numpy_type, types)):
        values: Array = frame.to_numpy()
        if values.dtype.kind != "f" and has_huge_values(values):
            return None
        return values
    if not types or not all(map(_is_real, types)):
        return None
    # Asking for NaN costs a pass, and NumPy's own types have no other missing value.
    if all(map(_is_numpy_type, types)):
        values = frame.to_numpy(np.float64)
    else:
        values = frame.to_numpy(np.float64, na_value=np.nan)
    return None if has_huge_values(values) else values


def _read_by_columns(frame: Data, labels: list[Data], names: Columns) -> Array:
    columns = columns_in(frame, labels)
    if not names:
        return np.empty((len(frame), 0))
    found = []
    faults = {}
    name: Data
    for column, name in zip(columns, names, strict=True):
        try:
            found.append(_read_column(column, name))
        except ValueError as fault:
            faults[name] = fault
    if faults:
        (_, first), *others = faults.items()
        also = f" These columns are unusable too: {[name for name, _ in others]}." if others else ""
        raise type(first)(f"{first}{also}")
    return np.array(found, np.float64).T


def _is_numpy_type(kind: Data) -> bool:
    """Whether a column of this type becomes an array of real numbers as it is."""
    if isinstance(kind, np.dtype):
        return _is_real(kind)
    return bool(_POLARS_NUMBER.fullmatch(repr(kind)))


def _is_real(kind: Data) -> bool:
    return (
        getattr(kind, "kind", "O") in "biuf"
        and getattr(kind, "itemsize", 8) <= 8
        and not _is_sparse(kind)
    )


def _is_sparse(kind: Data) -> bool:
    return is_from("pandas", "SparseDtype", kind)


def omits_zeros(kind: Data) -> bool:
    """Whether this is a sparse type whose gaps are zeros, and not NaN or another value."""
    if not _is_sparse(kind):
        return False
    fill = kind.fill_value
    return isinstance(fill, int | float | np.number | np.bool_) and bool(fill == 0)


def columns_in(frame: Data, labels: list[Data]) -> Iterable[Data]:
    if is_from("pandas", "DataFrame", frame):
        return (column for _, column in frame.items())
    if isinstance(frame, np.ndarray) or not hasattr(frame, "__getitem__"):
        raise ValueError(
            f"X is a {type(frame).__name__}, whose columns cannot be read. "
            "Make it a pandas or polars frame."
        )
    return (frame[label] for label in labels)


def _read_sparse(
    frame: Data, labels: list[Data], names: Columns, order: list[int] | None
) -> Sparse:
    """Read a pandas frame that has sparse columns. `order` rearranges them, if it is given."""
    found = list(map(_non_zeros, columns_in(frame, labels), names))
    if order is not None:
        found = [found[position] for position in order]
    counts = [len(rows) for rows, _ in found]
    columns = np.repeat(np.arange(len(found)), counts)
    row_indices = np.concatenate([rows for rows, _ in found])
    values = np.concatenate([cells for _, cells in found], dtype=np.float64)

    by_row = np.argsort(row_indices, kind="stable")  # which keeps each row's columns rising
    starts = np.searchsorted(row_indices[by_row], np.arange(len(frame) + 1))
    return Sparse(values[by_row], columns[by_row], starts, frame.shape)


def _non_zeros(column: Data, name: str | int) -> tuple[Array, Array]:
    """Give the rows and values of a pandas column's cells that are not zero."""
    if omits_zeros(column.dtype):
        rows = column.array.sp_index.to_int_index().indices
        cells = read_numbers(column.array.sp_values, "X", _in_column(name, rows))
    else:
        rows = np.arange(len(column))
        cells = _read_column(column, name)
    require_finite(cells, "X", _in_column(name, rows))  # later, the name is no longer at hand
    kept = cells != 0
    return rows[kept], cells[kept]


def _type_of(column: Data) -> str:
    return str(column.dtype if hasattr(column, "dtype") else getattr(column, "type", ""))


def _read_column(column: Data, name: str | int) -> Array:
    kind = _type_of(column)
    remedy = "Turn them into numbers yourself, or drop the column."
    if kind.lower().startswith(_TIME_TYPES):
        raise ValueError(f"Column {name!r} of X holds dates or times ({kind}). {remedy}")
    if kind.lower().startswith(CATEGORY_TYPES):
        raise ValueError(f"Column {name!r} of X holds categories ({kind}). {remedy} {TAKES_RAW}")
    locate = _in_column(name)
    missing_row = _first_missing(column)
    if missing_row is not None:
        remedy = FILL_OR_DROP
        if _is_sparse(getattr(column, "dtype", None)):
            remedy = "If the gaps of this sparse column mean zero, pass X.fillna(0)."
        where = locate((missing_row,))
        raise ValueError(f"X has a missing value (NaN or null) at {where}. {remedy} {TAKES_RAW}")
    # NumPy has no 128-bit integers to receive these.
    cells = column.to_list() if kind.lower().endswith("int128") else column
    values = read_numbers(cells, "X", locate)
    if values.ndim != 1:
        raise ValueError(f"Column {name!r} of X holds lists. Give each number its own column.")
    return values


def _first_missing(column: Data) -> int | None:
    """Give the first row that the column's own library calls missing."""
    find_missing = getattr(column, "isna", None) or getattr(column, "is_null", None)
    if find_missing is None:
        return None
    try:
        missing = np.asarray(find_missing())
    except ArithmeticError:  # a cell that cannot be compared, which is then refused as a number
        return None
    return int(missing.argmax()) if missing.any() else None


def _in_column(name: str | int, rows: Array | None = None) -> Locate:
    """Locate the cells of a column. `rows` has the row of each, if some are left out."""

    def locate(index: tuple[int, ...]) -> str:
        row = index[0] if rows is None else rows[index[0]]
        return f"row {row}, column {name!r}"

    return locate
