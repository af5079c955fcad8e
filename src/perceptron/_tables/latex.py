"""Set a table in LaTeX, with no package."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from .sentence import Sentence

Grid = list[list[str]]  # the header, the start and the rows

PAGE_ROWS = 40  # a longer table is cut into pieces, two of which fill a page

# Lengths are in em. The article class has lines of at least this length, at any size of type.
_LINE = 32.5
_SMALL_LINE = _LINE / 0.85  # the same in the em of \footnotesize
_PADDING = 0.3  # on each side of a cell
_BETWEEN_COLUMNS = 2 * _PADDING + 0.05  # with the rule
_HANDWRITING = 2.4  # the least width of a column that is to be filled in
_MOST_EXTRA = 1.5  # that such a column gets where there is room
_WIDEST = 14.0  # a column with longer names is wrapped

# Unlike \par, \endgraf is allowed in any command's argument. The braces keep a list's indent.
_END_PARAGRAPH = r"{\endgraf}"
_STAY_TOGETHER = r"\penalty9999"  # the page breaks here only if it must
_NEXT_PIECE = f"\n{_END_PARAGRAPH}\\medskip\\noindent\n"


class _Column(NamedTuple):
    position: int
    title: str
    width: float
    is_blank: bool  # it is to be filled in


def table(grid: Grid) -> str:
    header, *rows = grid
    is_long = len(rows) > PAGE_ROWS + 1
    pieces = [
        _tabular("r" * len(header), header, piece, line_end=r"\\", bottom=[r"\hline"])
        for piece in (_half_pages(rows) if is_long else [rows])
    ]
    return "\\noindent\n" + _NEXT_PIECE.join(pieces) if is_long else pieces[0]


def worksheet(instructions: Sequence[Sentence], grid: Grid, texts: Grid) -> str:
    """Set the instructions above a grid to write in, which keeps within the margins.

    `grid` is in LaTeX, and `texts` has the same cells as plain text, to measure them by.
    """
    titles, *rows = grid
    columns = []
    for position, cells in enumerate(zip(*texts, strict=True)):
        width = max(map(_width, cells))
        is_blank = cells[-1] == ""
        if is_blank:
            width = max(width, _HANDWRITING)
        columns.append(_Column(position, titles[position], width, is_blank))

    is_small = _total(columns) > _LINE
    line_width = _SMALL_LINE if is_small else _LINE
    panels = _even_panels(columns, line_width)
    parts = _half_pages(rows)
    line_end = r"\\[1.5ex] \hline" if len(parts) == 1 else r"\\ \hline"
    pieces = [_grid(panel, part, line_width, line_end) for part in parts for panel in panels]

    # In an argument, as of \resizebox, it must be one box. Elsewhere it may break across pages.
    lines = [r"\ifinner\vbox\fi{" + _END_PARAGRAPH + r"\raggedright"]
    lines += [sentence.latex() + _END_PARAGRAPH + _STAY_TOGETHER for sentence in instructions]
    size = r"\footnotesize" if is_small else ""
    lines.append(rf"\medskip{size}\setlength{{\tabcolsep}}{{{_PADDING}em}}\noindent")
    lines.append(_NEXT_PIECE.join(pieces) + _END_PARAGRAPH + "}")
    return "\n".join(lines)


def _grid(columns: list[_Column], rows: Grid, line_width: float, line_end: str) -> str:
    """Rule these columns, and share out the spare room among those to write in."""
    n_blank = sum(column.is_blank for column in columns)
    extra = min((line_width - _total(columns)) / max(n_blank, 1), _MOST_EXTRA)
    alignments = "|"
    header = []
    for column in columns:
        is_wrapped = column.width > _WIDEST
        alignments += f"p{{{_WIDEST}em}}|" if is_wrapped else "r|"
        if column.is_blank and not is_wrapped:
            header.append(rf"\makebox[{column.width + extra:.2f}em][r]{{{column.title}}}")
        else:
            header.append(column.title)
    body = [[row[column.position] for column in columns] for row in rows]
    return _tabular(alignments, header, body, line_end, bottom=[])


def _tabular(columns: str, header: list[str], rows: Grid, line_end: str, bottom: list[str]) -> str:
    top = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", " & ".join(header) + r" \\", r"\hline"]
    body = [f"{' & '.join(cells)} {line_end}" for cells in rows]
    return "\n".join([*top, *body, *bottom, r"\end{tabular}"])


def _half_pages(rows: Grid) -> list[Grid]:
    """Cut a table into pieces. The first has the start row too."""
    size = PAGE_ROWS // 2
    cuts = [0, *range(size + 1, len(rows), size), len(rows)]
    return [rows[begin:end] for begin, end in pairwise(cuts)]


def _even_panels(columns: list[_Column], line_width: float) -> list[list[_Column]]:
    """Give the fewest panels, as narrow as they can be, so that no column is left alone."""
    panels = _panels(columns, line_width)
    while len(panels) > 1:
        line_width -= 1
        narrower = _panels(columns, line_width)
        if len(narrower) > len(panels) or line_width < _WIDEST:
            break
        panels = narrower
    return panels


def _panels(columns: list[_Column], line_width: float) -> list[list[_Column]]:
    """Deal the columns out to tables that fit a line. Each repeats those that name the row."""
    leading = [column for column in columns[:2] if not column.is_blank]
    if _total(leading) > line_width / 2:  # they would leave no room for the rest
        leading = leading[:1]
    panels: list[list[_Column]] = [[]]
    for column in columns:
        if _total([*panels[-1], column]) > line_width:
            panels.append(list(leading))
        panels[-1].append(column)
    return panels


def _total(columns: list[_Column]) -> float:
    return sum(min(column.width, _WIDEST) + _BETWEEN_COLUMNS for column in columns)


def _width(text: str) -> float:
    """Estimate how wide a cell is, on the large side."""
    return sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if character in " .,[]()filjrt":
        return 0.4
    if character.isdigit() or (character.islower() and character not in "mw"):
        return 0.56
    return 0.85
