"""Find the step that each of a student's rows is about, by the cells that were given."""

from collections import Counter
from collections.abc import Sequence

from .._steps.step import Step
from .._tables.layout import Cell, Column, Layout, RowCells
from .._text import one_line, rounded
from .answers import Row, read_number

Reading = tuple[int | None, ...]  # for each step in turn, its line in the student's table
_Key = tuple[tuple[Column, float | str], ...]  # the cells that say which step a row is

_EPOCH = Column("epoch")
_ROW = Column("row")


def numberings(steps: Sequence[Step]) -> list[list[int]]:
    """Give the ways to number rows: the table's, from 0, from 1, and straight on."""
    firsts = (steps[0]._context.first_row, 0, 1)
    by_record = [[step.row + first for step in steps] for first in firsts]
    return [*by_record, list(range(1, len(steps) + 1))]


def matched(rows: dict[int, Row], steps: Sequence[Step], layout: Layout) -> list[Reading]:
    """Give a reading for each of the numberings that place the most rows."""
    keys = {line: _key(row, _telling_columns(row)) for line, row in rows.items()}
    if not any(keys.values()):
        return []

    cells = [layout.cells(step, to_print=True) for step in steps]
    tables = [cells]  # as printed, which may be with names for numbers
    for numbering in numberings(steps):
        tables.append([each | {_ROW: n} for each, n in zip(cells, numbering, strict=True)])
    readings = [_reading_by(keys, table) for table in tables]
    most = max(map(n_placed, readings))
    return [reading for reading in readings if n_placed(reading) == most]


def n_placed(reading: Reading) -> int:
    return sum(line is not None for line in reading)


def _telling_columns(row: Row) -> tuple[Column, ...]:
    """A row is known by its number, or else by its x, and by its epoch if it has one."""
    record = [_ROW] if _ROW in row else sorted(column for column in row if column.kind == "x")
    return (_EPOCH, *record) if _EPOCH in row else tuple(record)


def _key(cells: RowCells, columns: tuple[Column, ...]) -> _Key:
    return tuple((column, _plain(cells[column])) for column in columns)


def _plain(cell: Cell) -> float | str:
    text = one_line(str(cell)).strip()
    value = read_number(text)
    return text.casefold() if value is None else rounded(value)


def _reading_by(keys: dict[int, _Key], table: list[RowCells]) -> Reading:
    """Give each row the next step with its key. A row that has no key fits every step."""
    steps_with: dict[_Key, list[int]] = {}
    for columns in {tuple(column for column, _ in key) for key in keys.values()}:
        for n, cells in enumerate(table):
            steps_with.setdefault(_key(cells, columns), []).append(n)

    n_rows_with = Counter(keys.values())
    lines: dict[int, int] = {}  # by the step
    last = -1
    for line, key in keys.items():
        free = [n for n in steps_with.get(key, []) if n not in lines]
        later = [n for n in free if n > last]
        if later:
            last = later[0]
        elif free and key and n_rows_with[key] == 1:  # the rows are in another order
            last = free[0]
        else:
            continue
        lines[last] = line
    return tuple(lines.get(n) for n in range(max(lines, default=-1) + 1))
