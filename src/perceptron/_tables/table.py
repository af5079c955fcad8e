"""A sequence of rows that shows itself as text, Markdown, LaTeX, HTML, CSV and .xlsx."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from types import EllipsisType
from typing import Self, TypeVar, overload

from .._text import (
    Text,
    as_latex_prints,
    csv_line,
    for_html,
    for_latex,
    for_markdown,
    latex_number,
    number,
    one_line,
)
from . import latex
from .instructions import FRACTIONS
from .layout import Cell
from .sentence import Sentence
from .workbook import write_xlsx

Row = TypeVar("Row")
_Item = TypeVar("_Item")

SCREEN_ROWS = 40
SCREEN_COLUMNS = 24
_NO_MATHS = 'class="tex2jax_ignore mathjax_ignore"'  # or a notebook reads a name such as $x$ so
_BOX = ' style="border: 1px solid #777; padding: 0 0.5em; min-width: 2.5em; height: 2.2em"'


class Table(Sequence[Row]):
    """Rows with a header. The screen elides the middle of a large table; exports are whole."""

    def __init__(self, rows: Sequence[Row], whole: Sequence[Row] | None = None) -> None:
        self._rows = tuple(rows)
        self._whole = whole or self._rows  # the table that these rows were picked from

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Row | Self:
        if isinstance(index, slice):
            return type(self)(self._rows[index], self._whole)
        return self._rows[index]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._rows == other._rows

    def __reduce__(self) -> tuple[type[Self], tuple[Sequence[Row], Sequence[Row]]]:
        return type(self), (self._rows, self._whole)  # without what is cached

    def __repr__(self) -> str:
        return self._as_text(on_screen=True) + self._note("\n{}")

    def _repr_html_(self) -> str:
        return self._as_html(on_screen=True) + self._note("<p>{}</p>")

    def to_text(self) -> str:
        """Give the whole table as aligned text."""
        return Text(self._as_text())

    def to_markdown(self) -> str:
        """Give the whole table in Markdown."""
        header, *body = _padded(self._grid(escape=for_markdown), at_least=3)
        rule = ["-" * (len(title) - 1) + ":" for title in header]
        lines = [f"| {' | '.join(cells)} |" for cells in [header, rule, *body]]
        return Text(
            "\n\n".join(
                [*map(for_markdown, self._instructions()), "\n".join(lines), *self._remarks()]
            )
        )

    def to_latex(self) -> str:
        """Give the whole table as a LaTeX `tabular`, or several if large. It needs no package."""
        grid = self._grid(escape=for_latex, wrap=lambda text: f"${latex_number(text)}$")
        if sentences := self._sentences():
            return Text(latex.worksheet(sentences, grid, self._grid(escape=as_latex_prints)))
        return Text(latex.table(grid))

    def to_html(self) -> str:
        """Give the whole table in HTML."""
        return Text(self._as_html())

    @overload
    def to_csv(self, path: None = None) -> str: ...
    @overload
    def to_csv(self, path: str | os.PathLike[str]) -> None: ...
    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """Write the whole table to a CSV file for a spreadsheet. With no path, give the text."""
        grid = self._grid()
        padding = [""] * (len(grid[0]) - 1)  # pandas wants as many cells in every line
        lines = [[one_line(line), *padding] for line in self._sheet_instructions()] + grid
        text = "".join(csv_line(cells) + "\n" for cells in lines)
        if path is None:
            return Text(text)
        Path(path).write_text(text, encoding="utf-8-sig")  # Excel needs the mark
        return None

    def to_excel(self, path: str | os.PathLike[str]) -> None:
        """Write the whole table to an .xlsx file. Needs the `sheets` extra."""
        write_xlsx(Path(path), self._sheet_instructions(), self._values(), self._grid())

    def to_records(self) -> list[dict[str, Cell]]:
        """Give a dict for each row, keyed by the header, for `pandas.DataFrame`."""
        header = self._header()
        return [
            dict(zip(header, self._cells(row, to_print=False), strict=True)) for row in self._rows
        ]

    def _header(self) -> list[str]:
        raise NotImplementedError

    def _cells(self, row: Row, to_print: bool) -> list[Cell]:
        raise NotImplementedError

    def _start(self) -> list[Cell]:
        """Give the row that is printed above the first, or nothing."""
        raise NotImplementedError

    def _sentences(self) -> list[Sentence]:
        """Give the lines above a table that is to be filled in."""
        return []

    def _remarks(self) -> list[str]:
        """Give the lines below the table, which hold none of a user's text."""
        return []

    def _instructions(self) -> list[str]:
        return [sentence.text() for sentence in self._sentences()]

    def _sheet_instructions(self) -> list[str]:
        instructions = self._instructions()
        return [*instructions, FRACTIONS] if instructions else []

    def _as_text(self, on_screen: bool = False) -> str:
        lines = ["  ".join(cells).rstrip() for cells in _padded(self._grid(on_screen))]
        return "\n".join([*map(one_line, self._instructions()), *lines, *self._remarks()])

    def _as_html(self, on_screen: bool = False) -> str:
        instructions = [f"<p {_NO_MATHS}>{for_html(line)}</p>" for line in self._instructions()]
        box = _BOX if instructions else ""

        def line(cells: list[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}{box}>{cell}</{tag}>" for cell in cells) + "</tr>"

        header, *body = self._grid(on_screen, escape=for_html)
        table = f'<table {_NO_MATHS} style="text-align: right; border-collapse: collapse">'
        top = [*instructions, table, f"<thead>{line(header, 'th')}</thead>", "<tbody>"]
        bottom = ["</tbody>", "</table>", *(f"<p>{remark}</p>" for remark in self._remarks())]
        return "\n".join([*top, *(line(cells, "td") for cells in body), *bottom])

    def _note(self, template: str) -> str:
        if len(self) <= SCREEN_ROWS and len(self._header()) <= SCREEN_COLUMNS:
            return ""
        return template.format(f"{len(self):,} rows; to_text() and the other exports give all.")

    def _grid(
        self,
        on_screen: bool = False,
        escape: Callable[[str], str] = one_line,
        wrap: Callable[[str], str] = str,
    ) -> list[list[str]]:
        """Give `_values` as text. `escape` is for words, and `wrap` for numbers."""

        def write(cell: Cell) -> str:
            if cell is None:
                return ""
            if isinstance(cell, tuple):
                return ", ".join(map(write, _fit(cell, SCREEN_COLUMNS // 2, on_screen)))
            if isinstance(cell, float):
                return wrap(number(cell))
            if type(cell) is int:  # a label of True or False is a word
                return wrap(str(cell))
            return "..." if cell is ... else escape(str(cell))

        return [list(map(write, cells)) for cells in self._values(on_screen)]

    def _values(self, on_screen: bool = False) -> list[list[Cell]]:
        """Give the header, the start and the rows, as they are to be printed."""
        header = self._header()
        rows = [
            [...] * len(header) if row is ... else self._cells(row, to_print=True)
            for row in _fit(self._rows, SCREEN_ROWS, on_screen)
        ]
        start = self._start()
        if start:
            if start[0] is None:
                start[0] = "start"
            rows.insert(0, start)
        return [list(_fit(cells, SCREEN_COLUMNS, on_screen)) for cells in [header, *rows]]


def _fit(items: Sequence[_Item], most: int, on_screen: bool) -> Sequence[_Item | EllipsisType]:
    if not on_screen or len(items) <= most:
        return items
    return [*items[: most // 2], ..., *items[-most // 2 :]]


def _padded(grid: list[list[str]], at_least: int = 0) -> list[list[str]]:
    widths = [max(at_least, *map(len, column)) for column in zip(*grid, strict=True)]
    return [list(map(str.rjust, cells, widths)) for cells in grid]
