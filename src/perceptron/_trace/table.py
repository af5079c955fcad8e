"""A sequence of rows that shows itself as text, Markdown, LaTeX and HTML."""

from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar, overload

from .._text import for_html, for_latex, for_markdown, latex_number, number, one_line
from .step import Text

Row = TypeVar("Row")
_Item = TypeVar("_Item")

SCREEN_ROWS = 40
SCREEN_COLUMNS = 24
_GAP = "..."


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
        return isinstance(other, Table) and self._rows == other._rows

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
        """Give the whole table as a LaTeX `tabular`, which needs no package."""
        grid = self._grid(escape=for_latex, wrap=lambda text: f"${latex_number(text)}$")
        header, *body = (" & ".join(cells) + r" \\" for cells in grid)
        begin = rf"\begin{{tabular}}{{{'r' * len(grid[0])}}}"
        lines = [begin, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]
        return Text("\n".join(lines))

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
        def fit(items: Sequence[_Item], most: int) -> Sequence[_Item | None]:
            if not on_screen or len(items) <= most:
                return items
            return [*items[: most // 2], None, *items[-most // 2 :]]

        def write(cell: Any) -> str:
            if isinstance(cell, tuple):
                return ", ".join(map(write, fit(cell, SCREEN_COLUMNS // 2)))
            if isinstance(cell, float) or type(cell) is int:
                return wrap(number(cell) if isinstance(cell, float) else str(cell))
            return _GAP if cell is None else escape(str(cell))

        header = self._header()
        rows = [
            [None] * len(header) if row is None else self._cells(row, True)
            for row in fit(self._rows, SCREEN_ROWS)
        ]
        return [list(map(write, fit(cells, SCREEN_COLUMNS))) for cells in [header, *rows]]


def _padded(grid: list[list[str]], at_least: int = 0) -> list[list[str]]:
    widths = [max(at_least, *map(len, column)) for column in zip(*grid, strict=True)]
    return [list(map(str.rjust, cells, widths)) for cells in grid]


def _as_text(grid: list[list[str]]) -> str:
    return "\n".join("  ".join(cells) for cells in _padded(grid))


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
