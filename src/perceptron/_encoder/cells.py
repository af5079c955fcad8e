"""The features of one cell. They depend on the cell alone, so the records' order cannot matter."""

import datetime
import enum
import math
import re
import reprlib
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from .._inputs.numbers import BadCellError, is_missing, read_cell
from .._types import Data
from .amounts import amount_in, measurement_in
from .dates import EPOCH, date_in, is_unsure_date, time_in
from .limits import require_few, require_short_key, require_short_text
from .words import folded, words_in


class Form(enum.IntEnum):
    """What a cell turned out to be. From NUMBER on it is a *figure*, which gives a number."""

    OTHER = enum.auto()  # a gap, a list or a marked category
    TEXT = enum.auto()
    UNSURE_DATE = enum.auto()  # 8/11/2014, which is read as text
    CODE = enum.auto()  # 007
    NUMBER = enum.auto()  # also a boolean, an amount or a time of day
    DIGITS = enum.auto()  # 33027 as text
    WITH_UNIT = enum.auto()
    DATE = enum.auto()


Values: TypeAlias = dict[str, float]  # of some features, by their names
Reading: TypeAlias = tuple[Form, Values]

LONGEST_CATEGORY = 80  # characters
MOST_WORDS = 3  # in a category, counted by its spaces

LISTS = (list, tuple, set, frozenset, np.ndarray)

_BOOLEANS = {"true": 1.0, "false": 0.0}
_DIGITS = re.compile(r"[-+]?\d{1,15}")
_HAS_DIGIT = re.compile(r"\d")
_INTERVAL = re.compile(r"[(\[]\S+, \S+[)\]]")
_SECONDS_IN_DAY = 86_400


def read(key: str, cell: Data) -> Reading:
    """Read any cell but a dict, or raise a `BadCellError`."""
    if isinstance(cell, str):
        text = spelling_of(cell)
        return _of_figure(key, text) or read_text(key, text)
    if is_missing(cell):
        return Form.OTHER, {}
    if isinstance(cell, datetime.date | np.datetime64):
        return Form.DATE, of_date(key, cell)
    if isinstance(cell, datetime.time):
        return Form.NUMBER, _of_time(key, cell)
    if isinstance(cell, LISTS):
        return Form.OTHER, _of_items(key, cell)
    if hasattr(cell, "__float__"):
        return Form.NUMBER, of_number(key, cell)
    raise BadCellError(
        f"a value of type {type(cell).__name__}",
        "Make it a number, text, a date, a dict or a list of text, or leave its key out.",
    )


def read_text(key: str, text: str) -> Reading:
    """Short text is a category, and text of two or more words gives those. `text` is folded."""
    if not text:
        return Form.OTHER, {}
    if len(text) > LONGEST_CATEGORY:
        return Form.TEXT, of_words(key, words_in(text))
    form = Form.UNSURE_DATE if not text.isalpha() and is_unsure_date(text) else Form.TEXT
    words = words_in(text)
    if len(text.split(None, MOST_WORDS)) > MOST_WORDS:
        return form, of_words(key, words)
    category = {category_name(key, text): 1.0}
    return form, category | of_words(key, words) if len(words) > 1 else category


def spelling_of(cell: Data) -> str:
    """Give any single cell as folded text. A gap in its column turns 3 into 3.0, so undo that."""
    if type(cell) is not str:
        if isinstance(cell, enum.Enum):
            cell = cell.value
        if isinstance(cell, float | np.floating):
            cell = int(cell) if cell.is_integer() else float(cell)
        cell = str(cell)
    require_short_text(cell)
    return folded(cell)


def category_name(key: str, text: str) -> str:
    """Digits lose their leading zeros, as they do when a CSV file is read as numbers."""
    if text.isdecimal() and len(text) <= LONGEST_CATEGORY:
        text = str(int(text))
    return f"{key}={text}"


def of_marked_category(key: str, cell: Data) -> Values:
    """A frame's category gives only itself."""
    if is_gap(cell):
        return {}
    text = spelling_of(cell)
    if _INTERVAL.fullmatch(text):  # whose ends also become floats beside a gap
        text = re.sub(r"\.0\b", "", text)
    return {category_name(key, text): 1.0}


def of_words(key: str, words: list[str]) -> Values:
    require_short_key(key)
    distinct = set(words)
    require_few(len(distinct))
    prefix = f"{key}:"
    return {prefix + word: 1.0 for word in sorted(distinct)}


def of_number(key: str, cell: Data) -> Values:
    value = float(read_cell(cell, "a cell"))
    if math.isinf(value):
        raise BadCellError("infinity", "Replace it with a number, or with None for a gap.")
    return {} if math.isnan(value) else {key: value}


def of_date(key: str, cell: datetime.date | np.datetime64) -> Values:
    day: Data = cell.astype("datetime64[s]").item() if isinstance(cell, np.datetime64) else cell
    if not isinstance(day, datetime.date):
        raise BadCellError(f"the date {cell}", "Use a year from 1 to 9999.")
    hour = seconds = 0
    if isinstance(day, datetime.datetime):
        hour, seconds = day.hour, _seconds_since_midnight(day)
    seconds += (day.toordinal() - EPOCH.toordinal()) * _SECONDS_IN_DAY
    return {
        key: seconds / _SECONDS_IN_DAY,
        f"{key}.hour={hour}": 1.0,
        f"{key}.month={day.month}": 1.0,
        f"{key}.weekday={day.isoweekday()}": 1.0,
    }


def is_gap(cell: Data) -> bool:
    return not cell.strip() if isinstance(cell, str) else is_missing(cell)


def _of_figure(key: str, text: str) -> Reading | None:
    """Read folded text that spells a boolean, a number, a date or a time."""
    if text in _BOOLEANS:
        return Form.NUMBER, {key: _BOOLEANS[text]}
    if len(text) > LONGEST_CATEGORY or not _HAS_DIGIT.search(text):
        return None
    if _DIGITS.fullmatch(text):
        return _of_digits(key, text)
    if (date := date_in(text)) is not None:
        return Form.DATE, of_date(key, date)
    if text[0].isalpha() and "$" not in text:  # ids such as a17 are spared the other tests
        return None
    if (amount := amount_in(text)) is not None:
        return Form.NUMBER, {key: amount}
    if (time := time_in(text)) is not None:
        return Form.NUMBER, _of_time(key, time)
    if (measurement := measurement_in(text)) is not None:
        value, unit = measurement
        _, features = read_text(key, text)
        return Form.WITH_UNIT, features | {f"{key}[{unit}]": value}
    return None


def _of_digits(key: str, text: str) -> Reading:
    """They may be a quantity or a code, so give both, and the weights will tell."""
    value = int(text)
    if value == 0:  # `k=0` is the name of a zero's own feature
        return Form.NUMBER, {key: 0.0}
    if text[0].isdecimal() and int(text[0]) == 0:
        return Form.CODE, {f"{key}={value}": 1.0}
    return Form.DIGITS, {key: float(value), f"{key}={value}": 1.0}


def _of_time(key: str, time: datetime.time) -> Values:
    return {key: _seconds_since_midnight(time) / 3600, f"{key}.hour={time.hour}": 1.0}


def _seconds_since_midnight(time: datetime.time | datetime.datetime) -> int:
    return 3600 * time.hour + 60 * time.minute + time.second


def _of_items(key: str, cell: Data) -> Values:
    texts = map(spelling_of, items_in(key, cell))
    return dict.fromkeys(sorted(category_name(key, text) for text in texts if text), 1.0)


def items_in(key: str, cell: Data) -> list[Data]:
    """Give a list's items without its gaps, or refuse it."""
    items: Iterable[Data] = np.atleast_1d(cell).tolist() if isinstance(cell, np.ndarray) else cell
    require_few(len(list(items)))
    require_short_key(key)
    found = []
    for item in items:
        if isinstance(item, str | int | np.integer):
            found.append(item)
        elif not is_missing(item):
            raise BadCellError(
                f"a {type(cell).__name__} with the item {reprlib.repr(item)}",
                "A list may hold text and whole numbers. Give anything else a key of its own.",
            )
    return found
