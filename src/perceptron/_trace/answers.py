"""Read a table as a student typed it."""

import math
import re
import reprlib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from .._inputs.named import fields_of_record, is_from, labels_of_table
from .._types import Data

Answers = dict[int, str]  # one row's cells that are not blank, by the place of their column

_DECIMAL = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# A bracket needs a sign, as (1) is -1 to a spreadsheet.
_NUMBER = re.compile(rf"(\((?=[-+]))?([-+]?) ?({_DECIMAL})(?: ?/ ?({_DECIMAL}))?(?(1)\))")
_SIGNS = str.maketrans("\u2212\u2010\u2011\u2013\u2014\uff0d\u2044\uff0e", "------/.")


def read_answers(table: Data, titles: list[str]) -> list[Answers]:
    places: dict[str, int] = {}
    rows = []
    for pairs in _rows_of(table):
        row: Answers = {}
        named: dict[int, str] = {}
        for label, cell in pairs:
            name, text = _text(label), _text(cell)
            if not text and re.fullmatch(r"|Unnamed: \d+", name):  # left by a trailing comma
                continue
            place = places[name] = places[name] if name in places else _place(name, titles)
            if place in named:
                raise ValueError(
                    f"The columns {named[place]!r} and {name!r} are both {titles[place]!r}. "
                    "Keep one of them."
                )
            named[place] = name
            if text:
                row[place] = text
        rows.append(dict(sorted(row.items())))
    return rows


def read_number(text: str) -> float | None:
    """Read 0.5, -1, (-1), 1e-3 or 1/6, with any kind of minus sign."""
    if not (match := _NUMBER.fullmatch(" ".join(text.translate(_SIGNS).split()))):
        return None
    divisor = float(match[4] or 1)
    value = float(match[2] + match[3]) / divisor if divisor else math.nan
    return value if math.isfinite(value) else None


def _rows_of(table: Data) -> Iterable[Iterable[tuple[Any, Any]]]:
    if isinstance(table, Mapping):
        labels, columns = list(table), list(table.values())
    elif is_from("pandas", "DataFrame", table):  # whose names may repeat
        labels, columns = list(table), [column for _, column in table.items()]
    elif hasattr(table, "__getitem__") and (found := labels_of_table(table)) is not None:
        labels, columns = found, [table[label] for label in found]
    else:
        records = list(map(fields_of_record, table)) if isinstance(table, Sequence) else [None]
        if None in records:
            raise ValueError(
                "The table must name its columns. Give a data frame, a list of dicts or a dict of "
                "columns, such as {'z': [0, 8.6]}. Read a file with pandas.read_csv first."
            )
        return [zip(*record, strict=True) for record in records if record]
    rows = zip_longest(*map(_cells, labels, columns))
    return [zip(labels, row, strict=True) for row in rows]


def _cells(label: Any, column: Data) -> list[Any]:
    if isinstance(column, list | tuple | range):
        return list(column)
    if hasattr(column, "__array__") and np.ndim(column) == 1:
        return list(np.asarray(column))  # a float32 then prints as it was typed
    raise ValueError(
        f"The column {_text(label)!r} must be a list with a cell for each step; got a "
        f"{type(column).__name__}. Give one row as [row]."
    )


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    try:
        text = str(cell)
    except ValueError:  # Python will not write an integer of thousands of digits
        return "a huge number"
    return "" if text in ("None", "nan", "NaN", "<NA>", "NaT") else text


def _place(name: str, titles: list[str]) -> int:
    """Find a column by the strictest spelling that finds any, as titles may differ only in case."""
    for spelling in (str, str.casefold, _bare, lambda t: _bare(re.sub(r"^bias\b", "b", t))):
        found = [i for i, title in enumerate(titles) if spelling(title.strip()) == spelling(name)]
        if len(found) == 1:
            return found[0]
        if found:
            break
    brief = reprlib.Repr()
    brief.maxlist, brief.maxstring = 30, 80
    raise ValueError(
        f"Cannot place the column {brief.repr(name)}. Drop it, or name it as one of "
        f"{brief.repr(titles)}. From a file, read the header as the first line, with the right "
        "separator and without an index column."
    )


def _bare(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_*·\xd7\u22c5\[\]()\ufeff]", "", folded)
