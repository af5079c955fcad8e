"""The features of one cell. They depend on the cell alone, so the records' order cannot matter."""

import datetime
import math
import re
import reprlib
import unicodedata
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np

from .._inputs.numbers import BadCellError, is_missing, read_cell
from .._types import Data

Values: TypeAlias = dict[str, float]  # of some features, by their names

LONGEST_CATEGORY = 80  # characters
MOST_WORDS = 3  # in a category

# A record's limits, which keep one event from taking a service's time or memory.
MOST_LEVELS = 32
MOST_FEATURES = 100_000
LONGEST_TEXT = 1_000_000  # characters
LONGEST_KEY = 1000  # characters, as each word's name repeats its key

WEEKDAY = ".weekday="  # a date's last feature

LISTS = (list, tuple, set, frozenset, np.ndarray)

_DIGITS = re.compile(r"[-+]?\d{1,15}")
_AMOUNT = re.compile(
    r"""
    (?: [-+]? [$€£¥₹]? | [$€£¥₹] [-+] ) \s?
    (?: \d{1,15} (\.\d*)? | \.\d+ | \d{1,3} (,\d{3})+ \.\d+ | \d{1,3} (,\d{3}){2,}
      | \d \.\d+ [eE] [-+]? \d\d? | \d [eE] [-+] \d\d )
    \s? [%€]?
    | [-+]? [$£] \d{1,3} ,\d{3}  # where these are money, a comma is no decimal mark
    """,
    re.VERBOSE,
)
_AMBIGUOUS_AMOUNT = re.compile(r"[-+]?[$€£¥₹]?\s?(\d+|\d{1,3}([.\s]\d{3})+),\d+\s?[%€]?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WORD = re.compile(r"\w+")
_EPOCH = datetime.datetime(1970, 1, 1)
_INTERVAL = re.compile(r"[(\[]\S+, \S+[)\]]")


def features_of(key: str, cell: Data) -> Values:
    """Give the features of any cell but a dict, or raise a `BadCellError`."""
    if isinstance(cell, str):
        return _of_text(key, cell.strip())
    if is_missing(cell):
        return {}
    if isinstance(cell, datetime.date | np.datetime64):
        return _of_date(key, cell)
    if isinstance(cell, LISTS):
        return _of_items(key, cell)
    if hasattr(cell, "__float__"):
        return _of_number(key, cell)
    raise BadCellError(
        f"a value of type {type(cell).__name__}",
        "Make it a number, text, a date, a dict or a list of text, or leave its key out.",
    )


def is_gap(cell: Data) -> bool:
    return not cell.strip() if isinstance(cell, str) else is_missing(cell)


def category_of(key: str, cell: Data) -> str:
    """Name a frame's category. A gap in its column turns 3 into 3.0, in an interval too."""
    if isinstance(cell, float | np.floating):
        cell = int(cell) if cell.is_integer() else float(cell)
    text = str(cell).strip()
    if _INTERVAL.fullmatch(text):
        text = re.sub(r"\.0\b", "", text)
    return f"{key}={text}"


def words_of(key: str, text: str) -> Values:
    if len(text) > LONGEST_TEXT:
        raise past_limit(f"a text of over {LONGEST_TEXT:,} characters")
    _require_short(key)
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    prefix = f"{key}:"
    return {prefix + word: 1.0 for word in sorted(words)}


def is_date(key: str, features: Values) -> bool:
    """Tell whether these are the features of a date."""
    return key in features and len(features) == 4 and WEEKDAY in next(reversed(features))


def day_as_text(days: float) -> str:
    """Write a date's number of days as that date."""
    return (_EPOCH + datetime.timedelta(days)).date().isoformat()


def flattened(record: Mapping[str, Data]) -> dict[str, Data]:
    """Give a record in which an inner dict's cells stand under keys such as `user.age`."""
    flat: dict[str, Data] = {}
    n_cells = 0
    waiting = [("", record, 1)]
    while waiting:
        prefix, cells, level = waiting.pop()
        n_cells += len(cells)
        require_few(n_cells)
        if level > MOST_LEVELS:
            raise past_limit(f"dicts nested over {MOST_LEVELS} levels deep")
        _require_short(prefix)
        for inner_key, cell in cells.items():
            key = f"{prefix}{inner_key}"
            if isinstance(cell, Mapping):
                waiting.append((f"{key}.", cell, level + 1))
                continue
            if key in flat:
                raise repeated(key)
            if isinstance(cell, list):
                n_cells += len(cell)
            flat[key] = cell
    require_few(n_cells)
    return flat


def require_few(n_features: int) -> None:
    if n_features > MOST_FEATURES:
        raise past_limit(f"over {MOST_FEATURES:,} cells or features")


def past_limit(what: str) -> ValueError:
    return ValueError(f"A record has {what}, which is past the limit. Pass only a part of it.")


def repeated(name: Data) -> ValueError:
    return ValueError(f"The name {name!r} is repeated. Give each key its own name.")


def _of_number(key: str, cell: Data) -> Values:
    value = float(read_cell(cell, "a cell"))
    if math.isinf(value):
        raise BadCellError("infinity", "Replace it with a number, or with None for a gap.")
    return {} if math.isnan(value) else {key: value}


def _of_text(key: str, text: str) -> Values:
    if len(text) > LONGEST_CATEGORY:
        return words_of(key, text)
    if not text:
        return {}
    if not text[0].isalpha() and (features := _of_figures(key, text)):
        return features
    n_words = len(text.split())
    category = {f"{key}={text}": 1.0} if n_words <= MOST_WORDS else {}
    return category | words_of(key, text) if n_words > 1 else category


def _of_figures(key: str, text: str) -> Values | None:
    """Read text that spells a number or a date."""
    if text == "0":  # `k=0` is the name of a zero's own feature
        return {key: 0.0}
    if _DIGITS.fullmatch(text):  # a quantity or a code: the weights will tell
        return {key: float(text), f"{key}={text}": 1.0}
    amount = text.replace("\N{MINUS SIGN}", "-")
    if _AMOUNT.fullmatch(amount):
        return {key: float(re.sub(r"[$€£¥₹%,\s]", "", amount))}
    if _AMBIGUOUS_AMOUNT.fullmatch(amount):
        raise BadCellError(
            f"the text {text!r}, whose comma may be a decimal mark,",
            "Pass it as a number, as read_csv(..., decimal=',') or read_csv(..., thousands=',') "
            "does. If it is a code, use astype('category'), or in a dict put it in a list.",
        )
    if _ISO_DATE.match(text):
        try:
            return _of_date(key, datetime.datetime.fromisoformat(text))
        except ValueError:  # such as 0000-00-00, which is then a category
            return None
    return None


def _of_date(key: str, cell: datetime.date | np.datetime64) -> Values:
    """The clock on the wall counts, so a time zone is dropped."""
    day: Data = cell.astype("datetime64[s]").item() if isinstance(cell, np.datetime64) else cell
    if not isinstance(day, datetime.date):
        raise BadCellError(f"the date {cell}", "Use a year from 1 to 9999.")
    hour, minute, second = (getattr(day, unit, 0) for unit in ("hour", "minute", "second"))
    moment = datetime.datetime(day.year, day.month, day.day, hour, minute, second)
    return {
        key: (moment - _EPOCH) / datetime.timedelta(days=1),
        f"{key}.hour={moment.hour}": 1.0,
        f"{key}.month={moment.month}": 1.0,
        f"{key}{WEEKDAY}{moment.isoweekday()}": 1.0,
    }


def _of_items(key: str, cell: Data) -> Values:
    items: Iterable[Data] = np.atleast_1d(cell).tolist() if isinstance(cell, np.ndarray) else cell
    require_few(len(list(items)))
    _require_short(key)
    texts = set()
    for item in items:
        if isinstance(item, str | int | np.integer):
            texts.add(str(item).strip())
        elif not is_missing(item):
            raise BadCellError(
                f"a {type(cell).__name__} with the item {reprlib.repr(item)}",
                "A list may hold text and whole numbers. Give anything else a key of its own.",
            )
    return {f"{key}={text}": 1.0 for text in sorted(texts) if text}


def _require_short(key: str) -> None:
    if len(key) > LONGEST_KEY:
        raise past_limit(f"a key of over {LONGEST_KEY:,} characters")
