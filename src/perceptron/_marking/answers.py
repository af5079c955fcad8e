"""Read a table as a student typed it."""

import math
import re
import reprlib
import unicodedata
from collections.abc import Mapping, Sequence
from numbers import Number

import numpy as np

from .._inputs.named import fields_of_record, is_from, labels_of_table
from .._steps.step import Step
from .._tables.layout import WEIGHTS, Cell, Column, Layout, RowCells, changes
from .._text import one_line, unguarded
from .._types import Data

HandedIn = list[tuple[str, list[str]]]  # each with its title, as they were handed in
Row = dict[Column, str]  # the cells that are not blank

UNCHANGED = object()  # a dash under a weight
START = ("start", "initial", "init")
DASHES = ("-", "\u2013", "\u2014", "\u2212")
WORDS = ("label", "winner", "changed", "update")  # the kinds of column that hold no numbers
YES_OR_NO = {
    **dict.fromkeys(("yes", "y", "true", "1"), "yes"),
    **dict.fromkeys(("no", "n", "false", "0", *DASHES), "no"),
}

_DECIMAL = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(
    r"(?P<bracket>\((?=[-+]))?"  # a bracket needs a sign, as (1) is -1 to a spreadsheet
    rf"(?P<sign>[-+]?) ?(?P<digits>{_DECIMAL})"
    rf"(?: ?/ ?(?P<divisor>{_DECIMAL}))?"
    r"(?(bracket)\))"
)
_MONTH = r"[^\W\d_]{3,9}\.?"  # in any language
_DATE = re.compile(
    r"\d{1,4}([-./])\d{1,2}\1\d{0,4}([ T]\d.*)?"  # 01.02.2027, or 2027-01-02 00:00:00
    rf"|\d{{1,2}}([-/]|\. ?){_MONTH}([-/ ]\d{{2,4}})?"  # 2-Jan, or 01. Feb
    rf"|\d{{1,2}} {_MONTH} \d{{4}}"  # 2 Jan 2027
    rf"|{_MONTH}([-/]\d{{1,4}}| \d{{2}}| \d{{1,2}}, \d{{4}})"  # Jan-02, Jan 50, or Jan 2, 2027
)
_BRACKETS = re.compile(r"[\[\](){}]")
_SIGNS = str.maketrans("\u2212\u2010\u2011\u2013\u2014\uff0d\u2044\uff0e", "------/.")
_UNNAMED = (
    "The table must name its columns. Give the path of a file, a data frame, a "
    "list of dicts or a dict of columns, such as {'z': [0, 8.6]}."
)
OWN_TITLES = "If the course has other titles, give them to the trace with styled()."
_TITLES_LISTED = 30


def columns_of(table: Data) -> HandedIn:
    return [(text_of(label), _texts(label, column)) for label, column in _raw_columns(table)]


def _raw_columns(table: Data) -> list[tuple[Data, Data]]:
    if isinstance(table, Mapping) or is_from("pandas", "DataFrame", table):
        return list(table.items())
    labels = labels_of_table(table) if hasattr(table, "__getitem__") else None
    if labels is not None:
        return [(label, table[label]) for label in labels]

    if not isinstance(table, Sequence):
        raise ValueError(_UNNAMED)
    records = []
    for row in table:
        fields = fields_of_record(row)
        if fields is None:
            raise ValueError(_UNNAMED)
        names, values = fields
        records.append(dict(zip(names, values, strict=True)))
    keys = dict.fromkeys(key for record in records for key in record)
    return [(key, [record.get(key) for record in records]) for key in keys]


def rows_of(columns: HandedIn, layout: Layout) -> tuple[set[Column], list[Row]]:
    """Give the columns that were handed in, and the rows. Notes and scratch work are left out."""
    titles = Titles(layout)
    names: dict[Column, str] = {}  # as the student wrote them
    n_rows = max((len(cells) for _, cells in columns), default=0)
    rows: list[Row] = [{} for _ in range(n_rows)]
    # Otherwise an untitled column may be an answer that has lost its title.
    titled = {column for name, _ in columns for column in titles.columns(name)}
    has_every_answer = layout.answers.keys() <= titled
    for name, cells in columns:
        found = titles.columns(name)
        is_scratch = is_untitled(name) and has_every_answer
        if not (found or is_scratch) and _are_mostly_numbers(cells):
            raise ValueError(
                f"Cannot place the column {reprlib.repr(name)}. Name it as one of {titles}, or "
                f"delete it, as you would an index column. {OWN_TITLES}"
            )
        for column in found:
            if column in names:
                raise ValueError(
                    f"The columns {names[column]!r} and {name!r} are both "
                    f"{layout.titles[column]!r}. Keep one of them."
                )
            names[column] = name
        is_listed = titles.is_of_lists(name)
        for row, text in zip(rows, cells, strict=False):
            texts = _shared_out(text, len(found)) if is_listed else [text]
            row.update((column, each) for column, each in zip(found, texts, strict=False) if each)
    for row in rows:  # dashes all along, even for z, stand for a step that was left out
        answers = row.keys() & layout.answers.keys()
        if Column("z") in answers and all(row[column] in DASHES for column in answers):
            for column in answers:
                del row[column]
    return set(names), rows


def is_untitled(name: str) -> bool:
    """Scratch work may reach into the line of titles, and pandas makes up a title for it."""
    return name.startswith("Unnamed: ") or not any(map(str.isalpha, name))


def _shared_out(text: str, n_columns: int) -> list[str]:
    """Give each column its item of a list. A list of another length is one wrong cell."""
    if text in DASHES:
        return [text] * n_columns
    items = _items(text)
    return items if len(items) == n_columns else [text]


def _items(text: str) -> list[str]:
    """Split a list such as [0.5, 1], (0,5; 1) or [0.5 1]."""
    bare = _BRACKETS.sub(" ", text)
    if ";" in bare:
        return [item.strip().replace(",", ".") for item in bare.split(";")]
    if "," in bare:
        return [item.strip() for item in bare.strip(" ,").split(",")]
    return bare.split()


def is_list_of_numbers(text: str) -> bool:
    items = _items(text)
    if not items or any(read_number(item) is None for item in items):
        return False
    return text.startswith("[") or (text.startswith("(") and len(items) > 1)  # (1) may be a note


def _are_mostly_numbers(cells: list[str]) -> bool:
    filled = [text for text in cells if text]
    numbers = [text for text in filled if read_number(text) is not None or is_list_of_numbers(text)]
    is_note = len(numbers) == 1 and len(cells) > 1  # such as a student's number
    return bool(numbers) and not is_note and len(numbers) >= len(filled) / 2


class Titles:
    """Finds a column by the strictest spelling that fits, as titles may differ only in case."""

    def __init__(self, layout: Layout) -> None:
        self._titles = layout.titles
        # From a level of strictness and a spelling to its column, or None if several share it.
        self._found: dict[tuple[int, str], Column | None] = {}
        for column, title in layout.titles.items():
            for spelling in enumerate(_spellings(one_line(title).strip())):
                self._found[spelling] = None if spelling in self._found else column
        self._lists = _lists(layout)

    def find(self, name: str) -> Column | None:
        """Give the column with this title, or the first of those that its lists fill."""
        return next(iter(self.columns(name)), None)

    def columns(self, name: str) -> list[Column]:
        if column := self._titled(name):
            return [column]
        return self._lists.get(_spellings(name)[-1], [])

    def is_of_lists(self, name: str) -> bool:
        return self._titled(name) is None and bool(self.columns(name))

    def _titled(self, name: str) -> Column | None:
        for spelling in enumerate(_spellings(name)):
            if spelling in self._found:
                return self._found[spelling]
        return None

    def __str__(self) -> str:
        titles = list(self._titles.values())
        if len(titles) > _TITLES_LISTED:
            titles = [*titles[:_TITLES_LISTED], "..."]
        return str(titles)


def _lists(layout: Layout) -> dict[str, list[Column]]:
    """Give the columns that one column of lists can stand for, by its shortest spelling."""
    kind = layout.context.weights[-1]  # the weights after the step, if the table has several views
    parameters = [column for column in layout.titles if column.kind == kind]
    weights = [column for column in parameters if not is_bias(column.position, layout)]
    lists = {"w": weights, "weights": weights}
    if layout.context.multiclass:
        biases = "θ" if layout.context.threshold else "b"
        lists[biases] = [column for column in parameters if is_bias(column.position, layout)]
        lists["z"] = [column for column in layout.titles if column.kind == "z"]
    return lists


def is_bias(position: int, layout: Layout) -> bool:
    """Tell whether a position among the weights and biases is that of a bias."""
    n_features = len(layout.steps[-1].x)
    return position % (n_features + 1) == n_features


def read_row(row: Row, step: Step) -> RowCells:
    """Give the number, label or word that each cell stands for, or None if it is unreadable."""
    cells = {}
    for column, text in row.items():
        value = _read_cell(column.kind, text, step)
        is_blank = value is None and text in DASHES and column.kind not in (*WORDS, "row")
        if not is_blank:
            cells[column] = value
    return cells


def why_unreadable(text: str) -> str:
    """Say what is wrong with a cell that should be a number."""
    if _DATE.fullmatch(text):
        return (
            "That is a date, which a spreadsheet can make of 1/2 or 1.5. Type =1/2, or a decimal "
            "with the spreadsheet's own decimal mark."
        )
    if is_list_of_numbers(text):
        return "A list belongs under w, with one number for each weight and none for the bias."
    return "That is not a number. Write one such as -0.5 or 1/6, with a decimal point."


def _read_cell(kind: str, text: str, step: Step) -> Cell:
    classes = step._context.classes
    if kind == "update":
        return YES_OR_NO.get(text.casefold().removesuffix(".0"))
    if kind == "changed":
        return next((each for each in changes(step) if _words(each) == _words(text)), None)
    if kind in WORDS:  # classes may differ only in case, so an exact match goes first
        matches = [each for each in classes if str(each).strip() == text]
        matches += [each for each in classes if is_called(text, each)]
        return matches[0] if matches else None
    if kind in WEIGHTS and text in DASHES:
        return UNCHANGED
    if kind == "output" and not step._context.smooth and text.casefold() in ("true", "false"):
        return (
            1.0 if text.casefold() == "true" else float(step._context.activation_facts.low_target)
        )
    return read_number(text)


def read_number(text: str) -> float | None:
    """Read 0.5, -1, (-1), 1e-3 or 1/6, with any kind of minus sign."""
    # A spreadsheet may correct 1/2 to ½. After a digit it is left alone, as 1½ is not 11/2.
    text = re.sub(r"(?<!\d)[¼½¾]", lambda sign: unicodedata.normalize("NFKC", sign[0]), text)
    plain = " ".join(text.translate(_SIGNS).split())
    match = _NUMBER.fullmatch(plain)
    if not match:
        return None
    divisor = float(match["divisor"] or 1)
    if divisor == 0:
        return None
    value = float(match["sign"] + match["digits"]) / divisor
    return value if math.isfinite(value) else None


def is_near(got: float, values: Sequence[float], step: Step, places: int) -> bool:
    """Tell whether a number is one of these or between them. Short decimals must be exact."""
    largest_weight = max(abs(value) for value in (step.rate, *step._before, *step._after))
    largest_input = max(abs(value) for value in (1, *step.x))
    noise = 1e-14 * max(largest_weight * largest_input, abs(got))  # as a spreadsheet's floats leave
    is_short = step._is_exact or all(abs(round(v, places) - v) <= noise for v in values)
    leeway = noise + (0.0 if is_short else 0.501 / 10**places)  # a calculator rounds too
    return min(values) - leeway <= got <= max(values) + leeway


def is_one_of(column: Column, got: Cell, values: list[Cell], step: Step, places: int) -> bool:
    if column.kind in WORDS:
        return got in values
    return got is not None and is_near(got, values, step, places)


def is_called(text: str, name: Data) -> bool:
    written = one_line(str(name)).strip()
    if one_line(text).casefold() == written.casefold():
        return True
    value = read_number(text)  # pandas reads the label 1 as 1.0 in a column with blanks
    return value is not None and value == read_number(written)


def text_of(cell: Data) -> str:
    if isinstance(cell, str):
        return unguarded(cell.strip()).strip()  # as to_csv guards formulas
    try:
        text = _as_typed(cell)
    except ValueError:  # Python will not write an integer of thousands of digits
        return "a huge number"
    return "" if text in ("None", "nan", "NaN", "<NA>", "NaT") else text


def _as_typed(cell: Data) -> str:
    """Write a cell. A list of numbers gets no `np.float64` or `Fraction` in it."""
    if isinstance(cell, list | tuple) or (isinstance(cell, np.ndarray) and cell.ndim):
        items = np.array(cell, dtype=getattr(cell, "dtype", object)).ravel()
        if all(isinstance(item, Number) for item in items):
            listed = ", ".join(map(str, items))
            return f"({listed})" if isinstance(cell, tuple) else f"[{listed}]"
    return str(cell)


def _texts(label: Data, column: Data) -> list[str]:
    if hasattr(column, "__array__") and np.ndim(column) >= 1:
        column = list(np.asarray(column))  # a float32 then prints as it was typed
    if not isinstance(column, list | tuple | range):
        raise ValueError(
            f"The column {text_of(label)!r} must be a list with a cell for each step; got a "
            f"{type(column).__name__}. Give one row as [row]."
        )
    return list(map(text_of, column))


def _spellings(name: str) -> list[str]:
    """Give a title as it is, then in any case, then without its punctuation, then cut short."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    bare = re.sub(r"[\s_*·\xd7\u22c5\[\]()\ufeff\ufffd]", "", folded)
    short = re.sub("^(\u2206|delta)", "δ", bare).replace("bias", "b")
    short = re.sub("theta|threshold", "θ", short)
    return [name, folded, bare, short]


def _words(text: str) -> list[str]:
    words = re.split(r"[\s,;]+", text.casefold())
    return sorted(word for word in words if word not in ("", "and", "none", *DASHES))
