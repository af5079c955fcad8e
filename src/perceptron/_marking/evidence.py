"""Tell work from a table that only follows from itself, as one of zeros mostly does."""

from collections.abc import Iterator

from .._tables.layout import WEIGHTS, Cell, Column, RowCells
from .answers import is_bias, is_one_of
from .sheet import Sheet
from .wrong_rules import FirstWeights


class Evidence:
    """Counts the answers that show learning: a weight that has changed, or its effect on z.

    The right ones must outnumber the wrong ones, since the answers to another table have a few
    right by chance.
    """

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._idle: list[RowCells] = []  # each step's cells, if z came from the first weights
        work = FirstWeights(sheet.layout, sheet.places)
        for step in sheet.steps:
            work.visit(step, {})
            self._idle.append(dict(work.due))

        true_run = [sheet.layout.cells(step) for step in sheet.steps]
        moving = set().union(*self._moved(true_run)) & sheet.handed_in
        biases = {  # which move alike whatever x is
            each for each in moving if each.kind in WEIGHTS and is_bias(each.position, sheet.layout)
        }
        self._columns = (moving - biases) or moving
        self._shown = list(self._moved([row.got for row in sheet.rows]))

    def is_enough(self, n_for: int, n_against: int, is_all_rows: bool) -> bool:
        if not self._columns:  # as in a run with no update
            return True
        if is_all_rows and n_for == n_against:  # as where a run's only update has a slip
            return n_for > 0
        return n_for > n_against

    def n_for(self, n: int, slips: set[Column]) -> int:
        """Count the answers of a row that show learning, if these are its slips."""
        if self._miscopied(n):  # it is the work for another record
            return 0
        return len((self._shown[n] & self._columns) - slips)

    def n_against(self, n: int, slips: set[Column]) -> int:
        return len(slips & self._columns) + len(self._miscopied(n))

    def _miscopied(self, n: int) -> set[Column]:
        row = self._sheet.rows[n]
        return row.slips - row.answered

    def _moved(self, table: list[RowCells]) -> Iterator[set[Column]]:
        """Give each row's weights and z that are neither 0 nor what no update would give."""
        sheet = self._sheet
        start = self._idle[0]
        latest: RowCells = {}  # the weights as last written

        for step, idle, cells in zip(sheet.steps, self._idle, table, strict=False):
            moved = set()
            for column in cells.keys() & sheet.layout.answers.keys():
                value = cells[column]
                if value is None or column.kind not in ("z", *WEIGHTS):
                    continue
                unchanged: Cell
                if column.kind == "change":
                    unchanged = 0.0
                elif column.kind in WEIGHTS:
                    unchanged = latest.get(column, start[Column("before", column.position)])
                    latest[column] = value
                else:
                    unchanged = idle[column]
                is_unchanged = is_one_of(column, value, [unchanged], step, sheet.places)
                if not is_unchanged and value != 0:
                    moved.add(column)
            yield moved
