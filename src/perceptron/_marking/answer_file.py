"""Find a student's table in a file: a workbook, or a CSV file as a spreadsheet saved it."""

import csv
import io
import os
import re
import reprlib
from collections.abc import Iterable, Iterator
from itertools import groupby, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from .._tables.layout import Layout
from .._tables.workbook import TooLargeError, is_workbook, read_sheets
from .answers import (
    DASHES,
    OWN_TITLES,
    START,
    WORDS,
    YES_OR_NO,
    HandedIn,
    Titles,
    is_untitled,
    read_number,
    text_of,
)

Lines = list[list[str]]

_SEPARATORS = ";\t,|"  # with one column, a comma is then a decimal comma
_HEADER_LINES = 100  # the header is among the first so many
_THOUSANDS = re.compile(r"\D?[1-9]\d{0,2}(?P<mark>[.,])\d{3}")  # or three decimal places
_ATTEMPT = re.compile(  # at an answer, even an unreadable one
    r"[-+.(\[]*\d"  # how a number or a list begins
    r"|\?+$"
    r"|#[A-Z/0]+[!?]$|#N/A$"  # a formula's error, such as #REF!
)
_UNDECODED = "\ufffd"  # stands for a byte that is not UTF-8
_SAVE_AGAIN = "Save it as CSV UTF-8, .xlsx or .ods."


class _Found(NamedTuple):
    """A file's lines from the header on, and what its format says of the decimal mark."""

    lines: Lines
    sure_marks: str = ""  # these never mark thousands
    likely_marks: str = "."  # if no number tells
    has_second_sheet: bool = False


class AnswerFile(NamedTuple):
    columns: HandedIn
    has_second_sheet: bool = False  # with a filled table of its own
    repeats_header: bool = False


def read_file(path: str | os.PathLike[str], layout: Layout, n_steps: int) -> AnswerFile:
    path = Path(path)
    titles = Titles(layout)
    n_cells = n_steps * len(layout.titles)
    most_characters = 1_000_000 + 30 * n_cells
    if is_workbook(path):
        found = _read_workbook(
            path, layout, n_steps, most_characters, most_cells=100_000 + 10 * n_cells
        )
    else:
        found = _read_csv(path, titles, most_characters)

    header, *lines = found.lines
    lines = list(_without_long_gaps(lines, n_steps))
    if len(header) * len(lines) > most_characters:  # as short lines are padded below
        raise TooLargeError(f"{most_characters:,} cells")
    kinds = {}  # of the columns that are known, by their positions
    for i, name in enumerate(header):
        if column := titles.find(name):
            kinds[i] = column.kind
    repeats_header = any(all(line[i : i + 1] == [header[i]] for i in kinds) for line in lines)
    _clear_remarks(lines, kinds, layout, n_steps)
    if any(_is_number(cell) for line in lines for cell in line[len(header) :]):
        raise ValueError(
            "A line has more numbers than the header has titles, so its cells are ambiguous. With "
            "decimal commas, save the file with semicolons between the cells."
        )
    padded = [line + [""] * (len(header) - len(line)) for line in lines]
    numeric = [
        i for i, name in enumerate(header) if kinds.get(i) not in WORDS and not is_untitled(name)
    ]
    _use_decimal_points([(line, i) for line in padded for i in numeric], found)
    columns = [(name, [line[i] for line in padded]) for i, name in enumerate(header)]
    _require_decoded(columns, titles)
    index = ("", [str(n) for n in range(len(lines))])  # as pandas writes it
    columns = [column for column in columns if column != index]
    return AnswerFile(columns, found.has_second_sheet, repeats_header)


def _without_long_gaps(lines: Lines, n_steps: int) -> Iterator[list[str]]:
    """An empty line may stand for a step left out, but there are only so many steps."""
    for is_filled, some in groupby(lines, any):
        yield from islice(some, None if is_filled else n_steps)


def _read_workbook(
    path: Path, layout: Layout, n_steps: int, most_characters: int, most_cells: int
) -> _Found:
    grids = read_sheets(path, most_cells)
    texts = (cell for grid in grids for row in grid for cell in row if isinstance(cell, str))
    if sum(map(len, texts)) > most_characters:
        raise TooLargeError(f"{most_characters:,} characters")
    sheets = [[list(map(text_of, row)) for row in grid] for grid in grids]
    titles = Titles(layout)
    n_titles = [_n_titles_if_filled(sheet, titles, layout) for sheet in sheets]
    attempts = [sheet for sheet, n in zip(sheets, n_titles) if n and 2 * n > max(n_titles)]
    has_second_sheet = any(sheet != attempts[0] for sheet in attempts[1:]) or any(
        not n and _n_full_rows(sheet, layout) >= n_steps for sheet, n in zip(sheets, n_titles)
    )
    sheets = attempts or sheets
    best, top = _find_header(sheets, titles)
    header, *lines = sheets[best][top:]
    # Unlike a line of text, a row cannot run over, so the header is as wide as any.
    width = max(map(len, [header, *lines]))
    header += [""] * (width - len(header))
    return _Found([header, *lines], sure_marks=".", has_second_sheet=has_second_sheet)


def _n_titles_if_filled(sheet: Lines, titles: Titles, layout: Layout) -> int:
    """Count the titles of a sheet's table, or give 0 if it has none or is only the handout."""
    try:
        _, top = _find_header([sheet], titles)
    except ValueError:
        return 0
    header, *lines = sheet[top:]
    columns = [titles.find(name) for name in header]
    for line in lines:
        answers = [text for column, text in zip(columns, line) if column in layout.answers]
        is_start = any(text.casefold() in START for text in line)
        if not is_start and any(_ATTEMPT.match(text) or text in YES_OR_NO for text in answers):
            return len(set(columns) - {None})
    return 0


def _n_full_rows(sheet: Lines, layout: Layout) -> int:
    """Count the lines that could be steps, worked again without the titles."""
    n_numbers = (sum(map(_is_number, filter(None, line))) for line in sheet)
    return sum(n >= len(layout.titles) for n in n_numbers)


def _read_csv(path: Path, titles: Titles, most_characters: int) -> _Found:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(most_characters + 1)
    if len(text) > most_characters:
        raise TooLargeError(f"{most_characters:,} characters")
    if "\0" in text or text.startswith("%PDF"):  # a PDF may have only printable characters
        raise ValueError(
            "Only an .xlsx, .ods or CSV file can be marked, and not a PDF, a picture, an old .xls "
            f"or text in UTF-16. {_SAVE_AGAIN}"
        )
    try:
        tops = [
            list(islice(_lines(text, separator, strict=False), _HEADER_LINES))
            for separator in _SEPARATORS
        ]
        best, top = _find_header(tops, titles)
        separator = _SEPARATORS[best]
        lines = list(islice(_lines(text, separator, strict=True), top, None))
    except csv.Error as error:
        raise ValueError(f"Cannot read the file: {error}. {_SAVE_AGAIN}") from None
    return _Found(lines, likely_marks=".," if separator == ";" else ".")


def _lines(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    return (list(map(text_of, line)) for line in reader)


def _find_header(candidates: list[Lines], titles: Titles) -> tuple[int, int]:
    """Give the first candidate with the most titles in a line, and that line's position in it."""

    def count(cells: Iterable[str]) -> int:
        return len({titles.find(cell) for cell in set(cells)} - {None})

    best = (0, 0)
    most = 0
    most_downwards = 0  # in any of the first columns
    for position, candidate in enumerate(candidates):
        lines = candidate[:_HEADER_LINES]
        for n, found in enumerate(map(count, lines)):
            if found > most:
                most = found
                best = (position, n)
        first_columns = islice(zip_longest(*lines, fillvalue=""), 3)
        most_downwards = max([most_downwards, *map(count, first_columns)])
    if most_downwards > most:
        raise ValueError("The file has its steps as columns. Transpose it, to a row for each step.")
    if not most:
        raise ValueError(
            f"No line of the file has any of the titles {titles}. Put them above the cells. "
            f"{OWN_TITLES}"
        )
    return best


def _require_decoded(columns: HandedIn, titles: Titles) -> None:
    """A letter that was lost does no harm in a note, but in the table it would count as a slip."""
    for name, cells in columns:
        if titles.find(name):
            needed = cells
        elif any(map(_is_number, cells)):
            needed = [name]
        else:
            continue
        for text in needed:
            if _UNDECODED in text:
                raise ValueError(
                    f"Cannot read {reprlib.repr(text)}, as the file is not UTF-8. {_SAVE_AGAIN}"
                )


def _clear_remarks(
    lines: list[list[str]], kinds: dict[int, str], layout: Layout, n_steps: int
) -> None:
    """Empty the lines of words or dashes among the steps, and the footer below them."""
    names = [*layout.context.classes, *(step._name for step in layout.steps)]
    known = {str(word).strip().casefold() for word in (*names, *START, *DASHES, *YES_OR_NO)}

    def fits(kind: str, text: str) -> bool:
        return kind == "changed" or text.casefold() in known or _is_number(text)

    steps_seen = 0
    for line in lines:
        cells = [(kinds[i], text) for i, text in enumerate(line) if text and i in kinds]
        is_words = not any(fits(kind, text) or _ATTEMPT.match(text) for kind, text in cells)
        has_z = any(kind == "z" for kind, _ in cells)
        is_dashes = has_z and all(text in DASHES for _, text in cells)
        if is_words or is_dashes:
            line.clear()
            continue
        first_kind, first_text = cells[0]
        if steps_seen >= n_steps and not fits(first_kind, first_text):  # a footer, such as a total
            line.clear()
        elif first_text.casefold() not in START:
            steps_seen += 1


def _use_decimal_points(cells: list[tuple[list[str], int]], found: _Found) -> None:
    """Rewrite 0,5 as 0.5. What the file's other numbers have tells how to read 1,234 or 1.234."""
    numbers = [(line, i) for line, i in cells if _is_number(line[i])]
    unambiguous = "".join(line[i] for line, i in numbers if not _THOUSANDS.fullmatch(line[i]))
    decimal_marks = set(unambiguous + found.sure_marks) & {".", ","}
    if not decimal_marks:
        decimal_marks = set(found.likely_marks)
    for line, i in numbers:
        match = _THOUSANDS.fullmatch(line[i])
        if match and match["mark"] not in decimal_marks:
            raise ValueError(
                f"The number {line[i]} is ambiguous, as {match['mark']!r} may mark thousands or "
                "decimals here. Write every number with a decimal point, and no other mark."
            )
        line[i] = line[i].replace(",", ".")


def _is_number(text: str) -> bool:
    return read_number(text.replace(",", ".")) is not None
