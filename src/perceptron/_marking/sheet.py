"""Judge each of a student's cells against the true run, and against the cells before it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from .._steps.arithmetic import which_step
from .._steps.step import Step
from .._tables.layout import WEIGHTS, Cell, Column, Layout, RowCells
from .._text import counted, number, one_line, rounded
from .answers import (
    UNCHANGED,
    WORDS,
    Row,
    is_bias,
    is_called,
    is_one_of,
    read_number,
    read_row,
    why_unreadable,
)
from .matching import numberings
from .misreadings import ROUNDING, TIE, is_rounding, misreadings
from .student_work import StudentWork, Ways

_VERDICTS = ("error", "update", "changed")
_SLIPS_PRINTED = 10
_CELL_PRINTED = 60  # characters


class Slip(NamedTuple):
    """A wrong cell.

    Attributes
    ----------
    step : int
        The step's index in the trace that was checked.
    column : str
        The column's title.
    expected : float or str
        The right answer. After an earlier slip, it is what the student's own cells give.
    got : float or str
        What the student wrote: as text, if it is no number.
    """

    step: int
    column: str
    expected: Cell
    got: Cell


class MarkedRow(NamedTuple):
    step: Step
    written: RowCells
    got: RowCells  # the same, with the weight that each dash stands for
    answered: set[Column]
    slips: set[Column]  # those that cost marks


class Sheet:
    """A student's rows, one for each step in turn. That of a step left out is empty.

    `start` has the cells of their start row that were miscopied.
    """

    def __init__(
        self,
        steps: Sequence[Step],
        layout: Layout,
        handed_in: set[Column],
        rows: list[Row],
        places: int,
        n_extra: int,
        start: Row,
    ) -> None:
        self.steps = steps
        self.layout = layout
        self.handed_in = handed_in
        self.places = places
        self.n_extra = n_extra  # rows that are no step's
        self.n_cells = len(steps) * len(layout.answers)
        self.slips: list[Slip] = []

        self._lines: list[str] = []  # of the report
        self._ways = Ways(layout, places)
        self._own = self._ways.unrounded
        self._columns = [column for column in layout.titles if column in handed_in]
        self._fixed = _fixed_biases(layout)
        self._answers = [
            each for each in layout.answers if each in handed_in or each in self._fixed
        ]
        self._ever_written = set().union(*rows)
        self._numbers = _row_numbers(steps, rows)
        self._rested = False  # the row above shows no update

        self._start: RowCells = {}  # the miscopied weights, which the first row may go on from
        for column, text in start.items():
            self._add_start_slip(column, text)
        self.typed_rows = rows
        self.rows = [self._mark_row(n, row) for n, row in enumerate(rows)]
        self.n_answers = sum(len(row.answered) for row in self.rows)  # that were given
        self.n_lost = sum(len(row.slips) for row in self.rows)
        self.n_missing = len(steps) * len(self._answers) - self.n_answers  # in its columns

    def report(self) -> str:
        return "\n".join([*self._verdict(), *self._missing_rows(), *self._extra_rows()])

    def has_every_weight_right(self) -> bool:
        """Tell that the whole table's weights are there, and are those of a run that learns."""
        weights = {column for column in self.layout.answers if column.kind in WEIGHTS}
        has_update = any(step._working.multiple for step in self.steps)
        if not (weights and has_update) or len(self.rows) < len(self.steps):
            return False
        for n, (row, typed) in enumerate(zip(self.rows, self.typed_rows, strict=True)):
            if not weights <= row.answered or weights.intersection(self._untrue(n, typed, row.got)):
                return False
        return True

    def _verdict(self) -> list[str]:
        if self.slips:
            more = len(self.slips) - _SLIPS_PRINTED
            rest = [f"And {counted(more, 'more slip')}."] if more > 0 else []
            return self._lines[:_SLIPS_PRINTED] + rest
        left_out = f"{counted(self.n_cells - self.n_answers, 'answer')} left out"
        if self.n_missing:
            return [f"Unfinished: no slip, but {left_out}."]
        if self.n_answers < self.n_cells:
            return [f"Unfinished: these columns are right, but {left_out} in the others."]
        return [f"Right: {self.n_answers:,} of the table's {counted(self.n_cells, 'answer')}."]

    def _missing_rows(self) -> list[str]:
        missing = [row.step for row in self.rows if not row.written]
        if self.handed_in - set(self._answers):  # with no given cell, it is only unfinished
            missing += self.steps[len(self.rows) :]
        if not missing:
            return []
        others = f", and {counted(len(missing) - 1, 'more row')}" if len(missing) > 1 else ""
        return [one_line(f"{which_step(missing[0])} is missing{others}.")]

    def _extra_rows(self) -> list[str]:
        return [f"Not marked: {counted(self.n_extra, 'extra row')}."] if self.n_extra else []

    def _mark_row(self, n: int, row: Row) -> MarkedRow:
        step, given = self.steps[n], self.layout.given
        start = self._start if n == 0 and row else {}
        own_cells = read_row(row, step)
        written = start | own_cells
        self._ways.visit(step, written)
        got = {
            column: self._own.kept[column] if value is UNCHANGED else value
            for column, value in own_cells.items()
        }

        untrue = self._untrue(n, row, got)
        # A given cell that is miscopied costs a mark only if the answers go by it.
        is_carried = any(column.kind not in given for column in untrue)
        costly = set(start) if is_carried else set()
        for column in untrue:
            if column.kind in given or not self._ways.follows(column, got[column]):
                self._add_slip(n, column, row[column], got)
                if is_carried and column.kind not in ("epoch", "row", "label"):
                    costly.add(column)
        return MarkedRow(step, written, got, self._answered(step, row, got), costly)

    def _answered(self, step: Step, row: Row, got: RowCells) -> set[Column]:
        """A blank counts as an answer where nothing changes, and the row shows that."""
        working = [column for column in self._answers if column.kind not in WEIGHTS]
        shown = {column for column in working if column in got}
        has_no_update = not self._own.kept[Column("step")] and not step._working.l2
        # After a right output, some write no error, as they do in their rows with an update.
        for earlier, later in pairwise(working):
            is_verdict = later.kind in _VERDICTS and later in self._ever_written
            if is_verdict and has_no_update and earlier in shown:
                shown.add(later)
        has_weights = any(column.kind in WEIGHTS for column in row)
        rests = has_no_update and (working[-1] in shown if working else has_weights)

        may_be_blank = {"before": self._rested and bool(row), "change": rests, "after": rests}
        self._rested = rests
        answered = shown | {
            each for each in self._answers if each in got or may_be_blank.get(each.kind)
        }
        return answered | self._fixed if answered else answered

    def _untrue(self, n: int, row: Row, got: RowCells) -> list[Column]:
        """Give the columns in which a row differs from the true run."""
        step = self.steps[n]
        true = self.layout.cells(step)
        printed = self.layout.cells(step, to_print=True)

        def is_true(column: Column) -> bool:
            if column.kind == "row":
                is_name = step._name is not None and is_called(row[column], step._name)
                return is_name or got[column] in (self._numbers[n], true[column])
            if is_one_of(column, got[column], [true[column]], step, self.places):
                return True
            return column.kind not in WORDS and got[column] == float(number(printed[column]))

        return [column for column in self._columns if column in got and not is_true(column)]

    def _add_start_slip(self, column: Column, text: str) -> None:
        step, title = self.steps[0], self.layout.titles[column]
        value = read_number(text)
        self._start[Column("before", column.position)] = value

        expected = self.layout.start(step, to_print=False)[column]
        self.slips.append(Slip(step=0, column=title, expected=expected, got=value))
        shown = number(self.layout.start(step, to_print=True)[column])
        self._lines.append(one_line(f"Start row: {title} should be {shown}, not {_quoted(text)}."))

    def _add_slip(self, n: int, column: Column, text: str, got: RowCells) -> None:
        step, title = self.steps[n], self.layout.titles[column]
        is_first = not self.slips
        is_given = column.kind in self.layout.given

        shown = self.layout.cells(step, to_print=True)[column]
        expected = shown if column.kind == "row" else self.layout.cells(step)[column]
        by_own_numbers = not is_first and not is_given and not self._ways.follows(column, expected)
        if by_own_numbers:
            expected = self._own.due[column]
            shown = expected if step._is_exact else rounded(expected)

        value = read_number(text) if got[column] is None else got[column]
        is_text = isinstance(expected, str) or value is None
        self.slips.append(
            Slip(step=n, column=title, expected=expected, got=text if is_text else value)
        )

        shown = number(shown) if isinstance(shown, float) else shown
        whose = "by your own numbers, " if by_own_numbers else ""
        line = one_line(
            f"{which_step(step)}: {whose}{title} should be {shown}, not {_quoted(text)}."
        )
        if value is None and column.kind not in (*WORDS, "row"):
            line += f" {why_unreadable(text)}"
        elif is_first and not is_given:
            line += self._cause(n, got)
        if is_first:
            line += f"\n{step.explain()}"
        self._lines.append(line)

    def _cause(self, n: int, got: RowCells) -> str:
        """Name the misreading that gives the whole row. Of two, to name either would be a guess."""
        step = self.steps[n]
        causes = {
            cause
            for cause, cells in misreadings(step, self.layout, self.places)
            if self._leads_to(step, cells, got)
        }
        if TIE in causes and is_rounding(self.steps[: n + 1], got):
            causes = {ROUNDING}
        if len(causes) != 1:
            return ""
        return f" That is just what you get with {step._context.in_own_words(causes.pop())}."

    def _leads_to(self, step: Step, misread: RowCells, got: RowCells) -> bool:
        """Tell whether some misread cells give the row that the student has."""
        work = StudentWork(self.layout, self.places)
        work.visit(step, misread)
        return all(
            is_one_of(column, got[column], [value], step, self.places)
            for column, value in work.kept.items()
            if column in got
        )


def _fixed_biases(layout: Layout) -> set[Column]:
    """Give the columns of a bias that the rule never changes."""
    if layout.context.fit_bias:
        return set()
    return {
        each for each in layout.answers if each.kind in WEIGHTS and is_bias(each.position, layout)
    }


def _quoted(text: str) -> str:
    return text if len(text) <= _CELL_PRINTED else text[:_CELL_PRINTED] + "…"


def _row_numbers(steps: Sequence[Step], rows: list[Row]) -> list[int]:
    """Give the numbering that a student follows."""
    got = [read_number(row.get(Column("row"), "")) for row in rows]

    def matches(numbering: list[int]) -> int:
        return sum(a == b for a, b in zip(numbering, got, strict=False))

    return max(numberings(steps), key=matches)
