"""Turn users' cells into real numbers, or say which cell is not one."""

import datetime
import math
import reprlib
import sys
from collections.abc import Callable, Iterator, Mapping, Sized
from typing import SupportsInt

import numpy as np

from .._errors import NotANumberError
from .._types import Array, Data, Floats

# Turns an index into words, such as "row 3, column 'age'".
Locate = Callable[[tuple[int, ...]], str]

LARGEST_SAFE_INTEGER = 2**53
_DATES_AND_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
FILL_OR_DROP = "Fill it in or drop the row."
TAKES_RAW = (
    'Perceptron(activation="sigmoid", open_vocabulary=True) takes a data frame or dicts as they '
    "are, with categories and gaps."
)
_CONVERT = "Convert the text to float first, as numpy.array(values, dtype=float) does."
_CLEAN_TABLE = (
    "Every cell must be a number: drop header and title rows, and read decimal commas with "
    "decimal=',', which needs any marks for gaps in na_values=."
)


class BadCellError(Exception):
    """What a cell holds in place of a number. Whoever catches this knows where the cell is."""

    def __init__(self, what: str, remedy: str) -> None:
        self.what = what
        self.remedy = remedy


def by_position(index: tuple[int, ...]) -> str:
    if len(index) == 2:
        return f"row {index[0]}, column {index[1]}"
    if not index:  # a single number
        return "position 0"
    return f"position {', '.join(map(str, index))}"


def in_sparse(matrix: Data) -> Locate:
    """Locate the stored values of a CSR matrix."""

    def locate(index: tuple[int, ...]) -> str:
        cell = index[0]
        row = int(np.searchsorted(matrix.indptr, cell, "right")) - 1
        return by_position((row, matrix.indices[cell]))

    return locate


def read_numbers(data: Data, name: str, locate: Locate = by_position) -> Array:
    """Give an array of any shape whose values float64 can hold. NaN and infinity pass.

    An array of a real type is not copied.
    """
    if type(data) is np.ndarray and data.dtype == np.float64:
        return data
    if isinstance(data, str | bytes):
        raise NotANumberError(
            f"{name} is the text {reprlib.repr(data)}. "
            "Pass the numbers themselves, in a list or an array."
        )
    array = as_array(data, name, locate)
    kind = array.dtype.kind
    if kind in "mM":
        raise ValueError(f"{name} holds dates or times ({array.dtype}). Turn them into numbers.")
    if kind == "V":
        raise ValueError(f"{name} is a structured array. Pass a plain array or a data frame.")
    was_typed = hasattr(data, "__array__")
    if kind in "biuf" and not _may_hold_huge_integers(array, was_typed):
        if array.dtype.itemsize <= 8:
            return array
        with np.errstate(over="ignore"):
            return array.astype(np.float64)
    if not was_typed:
        # NumPy has found a common type for the cells, which hides the one at fault.
        array = np.asarray(data, dtype=object)
    return _read_cells(array, name, locate)


def read_vector(data: Data, name: str) -> Floats:
    """Give a flat list of finite numbers as a new array."""
    vector = np.array(read_numbers(data, name), dtype=np.float64)
    if vector.ndim != 1 or not vector.size:
        raise ValueError(f"{name} must be a flat list of numbers; got shape {vector.shape}.")
    require_finite(vector, name)
    return vector


def require_finite(values: Floats, name: str, locate: Locate = by_position) -> None:
    finite = np.isfinite(values)
    if not finite.all():
        index = _first(~finite)
        if np.isnan(values[index]):
            what, remedy = "a missing value (NaN)", _or_raw(FILL_OR_DROP, name)
        else:
            what, remedy = "infinity", FILL_OR_DROP
        raise ValueError(f"{name} has {what} at {locate(index)}. {remedy}")


def as_array(data: Data, name: str, locate: Locate = by_position) -> Array:
    """`np.asarray`, but with words for ragged rows and without dropping a mask."""
    if "numpy.ma" in sys.modules:
        index = _first_masked_cell(data)
        if index is not None:
            raise ValueError(
                f"{name} has a masked cell at {locate(index)}. {_or_raw(FILL_OR_DROP, name)}"
            )
    kind = type(data).__name__
    if kind == "list" and data and isinstance(data[0], Mapping):
        kind = "list of dicts"
    if isinstance(data, Iterator | Mapping) or kind in ("list of dicts", "LazyFrame"):
        raise ValueError(
            f"{name} is a {kind}, not a list of values, an array or a data frame. "
            "Make it one, with list(...), pandas.DataFrame(...) or .collect()."
        )
    try:
        return np.asarray(data)
    except ValueError as error:
        raise ValueError(
            f"{name} is ragged: {_uneven_rows(data)}. Give every row the same length."
        ) from error


def is_missing(cell: Data) -> bool:
    if cell is None or type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    # Only NaN and NaT differ from themselves.
    return isinstance(cell, float | np.floating | np.datetime64) and bool(cell != cell)


def has_huge_values(array: Array) -> bool:
    """Whether some value is so large that float64 would skip whole numbers there."""
    if array.itemsize < 8 or not array.size:
        return False
    return bool(array.max() >= LARGEST_SAFE_INTEGER or array.min() <= -LARGEST_SAFE_INTEGER)


def _first(found: Array) -> tuple[int, ...]:
    """Give the index of the first true cell."""
    index = np.unravel_index(found.argmax(), found.shape)
    return tuple(map(int, index))


def _first_masked_cell(data: Data) -> tuple[int, ...] | None:
    """Look in a masked array, or in a list of them."""
    if isinstance(data, np.ma.MaskedArray):
        if data.dtype.names is None and np.ma.is_masked(data):
            return _first(np.ma.getmaskarray(data))
    elif isinstance(data, list | tuple):
        is_masked_array = np.ma.MaskedArray.__instancecheck__  # `map` is quick on a long list
        if any(map(is_masked_array, data)):
            for row, item in enumerate(data):
                if np.ma.is_masked(item):
                    return row, *_first(np.ma.getmaskarray(item))
    return None


def _uneven_rows(data: Data) -> str:
    shapes = [(len(row),) if _has_length(row) else () for row in data]
    for row, shape in enumerate(shapes):
        if shape != shapes[0]:
            return f"row 0 has shape {shapes[0]} but row {row} has shape {shape}"
    return "a cell holds a list"


def _has_length(row: Data) -> bool:
    return isinstance(row, Sized) and not isinstance(row, str) and getattr(row, "ndim", 1) > 0


def _may_hold_huge_integers(array: Array, was_typed: bool) -> bool:
    # A list of floats and integers has become floats by now.
    is_exact = was_typed and array.dtype.kind == "f" and array.itemsize <= 8
    return not is_exact and has_huge_values(array)


def _read_cells(cells: Array, name: str, locate: Locate) -> Floats:
    numbers = np.empty(cells.shape)
    number_as_text = None
    for index, cell in np.ndenumerate(cells):
        try:
            numbers[index] = read_cell(cell, name)
        except BadCellError as fault:
            error = NotANumberError(f"{name} has {fault.what} at {locate(index)}. {fault.remedy}")
            # One bad cell turns a whole CSV column into text: look on for that cell.
            if not fault.remedy.startswith(_CONVERT):
                raise error from None
            if number_as_text is None:
                number_as_text = error
    if number_as_text is not None:
        raise number_as_text
    return numbers


def _or_raw(remedy: str, name: str) -> str:
    """To the remedy for a text or a gap among records, add the call that needs none."""
    return f"{remedy} {TAKES_RAW}" if name == "X" else remedy


def _remedy_for_text(text: str | bytes, name: str) -> str:
    if not text.strip():
        return FILL_OR_DROP
    try:
        float(text)
    except ValueError:
        return _CLEAN_TABLE if name == "X" else "Replace it with a number."
    return _CONVERT


def read_cell(cell: Data, name: str) -> float:
    if isinstance(cell, float):
        return cell
    if is_missing(cell):
        raise BadCellError(f"a missing value ({cell})", _or_raw(FILL_OR_DROP, name))
    if isinstance(cell, _DATES_AND_TIMES):
        raise BadCellError(f"the date or time {cell}", "Turn it into a number.")
    if isinstance(cell, complex | np.complexfloating):
        raise BadCellError(
            f"the complex number {cell}",
            "Complex data not supported: pass real and imaginary parts as two columns.",
        )
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, str | bytes):
        remedy = _or_raw(_remedy_for_text(cell, name), name)
        raise BadCellError(f"the text {reprlib.repr(cell)}", remedy)
    try:
        if isinstance(cell, np.ndarray) and cell.ndim:
            raise TypeError("it is an array")
        value = float(cell)
    except (TypeError, ValueError, OverflowError) as error:
        raise BadCellError(
            f"a value of type {type(cell).__name__}", f"Replace it with a number ({error})."
        ) from None
    is_huge = LARGEST_SAFE_INTEGER <= abs(value) < math.inf
    if is_huge and isinstance(cell, SupportsInt):
        whole = int(cell)
        if cell == whole and whole != int(value):
            raise BadCellError(
                f"the integer {whole}, which float64 cannot hold,",
                "Subtract an offset, or convert it to float yourself to accept the rounding. "
                "Pass an id as text.",
            )
    return value
