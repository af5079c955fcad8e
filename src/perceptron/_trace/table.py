"""A sequence of rows that shows itself as text, Markdown, LaTeX and HTML."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from types import EllipsisType
from typing import Any, Self, TypeVar, overload

from .._text import Text, for_html, for_latex, for_markdown, latex_number, number, one_line

Row = TypeVar("Row")
_Item = TypeVar("_Item")

SCREEN_ROWS = 40
SCREEN_COLUMNS = 24
PAGE_ROWS = 40  # a longer table for LaTeX is cut into pieces, two of which fill a page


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

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._rows, self._whole)  # without what is cached

    def __repr__(self) -> str:
        return _as_text(self._grid(on_screen=True)) + self._note("\n{}")

    def _repr_html_(self) -> str:
        return _as_html(self._grid(on_screen=True, escape=for_html)) + self._note("<p>{}</p>")

    def to_text(self) -> str:
        """Give the whole table as aligned text."""
        return Text(_as_text(self._grid()))

    def to_markdown(self) -> str:
        """Give the whole table in Markdown."""
        header, *body = _padded(self._grid(escape=for_markdown), at_least=3)
        rule = ["-" * (len(title) - 1) + ":" for title in header]
        return Text("\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *body]))

    def to_latex(self) -> str:
        """Give the whole table as a LaTeX `tabular`, or several if long. It needs no package."""
        grid = self._grid(escape=for_latex, wrap=lambda text: f"${latex_number(text)}$")
        for i, title in enumerate(grid[0]):
            if not grid[-1][i] and len(title) < 3:  # leave room for handwriting
                grid[0][i] = rf"\quad {title}"
        header, *body = (" & ".join(cells) + r" \\" for cells in grid)
        top = [rf"\begin{{tabular}}{{{'r' * len(grid[0])}}}", r"\hline", header, r"\hline"]
        size = PAGE_ROWS + 1 if len(self) <= PAGE_ROWS else PAGE_ROWS // 2
        cuts = [0, *range(size + 1, len(body), size), None]  # the first piece has the start too
        pieces = ([*top, *body[a:b], r"\hline", r"\end{tabular}"] for a, b in pairwise(cuts))
        # Unlike \par or an empty line, \endgraf is allowed in any command's argument.
        text = "\n\\endgraf\\medskip\\noindent\n".join(map("\n".join, pieces))
        return Text(text if len(self) <= PAGE_ROWS else f"\\noindent\n{text}")

    def to_html(self) -> str:
        """Give the whole table in HTML."""
        return Text(_as_html(self._grid(escape=for_html)))

    def to_records(self) -> list[dict[str, Any]]:
        """Give a dict for each row, keyed by the header, for `pandas.DataFrame`."""
        header = self._header()
        return [dict(zip(header, self._cells(row, False), strict=True)) for row in self._rows]

    def _header(self) -> list[str]:
        raise NotImplementedError

    def _cells(self, row: Row, to_print: bool) -> list[Any]:
        raise NotImplementedError

    def _start(self) -> Sequence[float | None]:
        """Give the last cells of a row that is printed above the first, if there is one."""
        raise NotImplementedError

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
        def fit(items: Sequence[_Item], most: int) -> Sequence[_Item | EllipsisType]:
            if not on_screen or len(items) <= most:
                return items
            return [*items[: most // 2], ..., *items[-most // 2 :]]

        def write(cell: Any) -> str:
            if isinstance(cell, tuple):
                return ", ".join(map(write, fit(cell, SCREEN_COLUMNS // 2)))
            if isinstance(cell, float) or type(cell) is int:
                return wrap(number(cell) if isinstance(cell, float) else str(cell))
            return "" if cell is None else "..." if cell is ... else escape(str(cell))

        header = self._header()
        rows = [
            [...] * len(header) if row is ... else self._cells(row, True)
            for row in fit(self._rows, SCREEN_ROWS)
        ]
        if start := self._start():
            rows.insert(0, ["start", *[None] * (len(header) - len(start) - 1), *start])
        return [list(map(write, fit(cells, SCREEN_COLUMNS))) for cells in [header, *rows]]


def _padded(grid: list[list[str]], at_least: int = 0) -> list[list[str]]:
    widths = [max(at_least, *map(len, column)) for column in zip(*grid, strict=True)]
    return [list(map(str.rjust, cells, widths)) for cells in grid]


def _as_text(grid: list[list[str]]) -> str:
    return "\n".join("  ".join(cells).rstrip() for cells in _padded(grid))


def _as_html(grid: list[list[str]]) -> str:
    def line(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"

    return "\n".join(
        [
            # These classes keep a notebook from reading a name such as $x$ as maths.
            '<table class="tex2jax_ignore mathjax_ignore" style="text-align: right">',
            f"<thead>{line(grid[0], 'th')}</thead>",
            "<tbody>",
            *(line(cells, "td") for cells in grid[1:]),
            "</tbody>",
            "</table>",
        ]
    )
