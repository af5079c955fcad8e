"""Mark a student's table against the steps of a run."""

import math
import os
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .._inputs.options import is_whole
from .._steps.old_steps import State
from .._steps.step import Step
from .._tables.layout import WEIGHTS, Cell, Layout
from .._types import Data
from . import doubts
from .answer_file import AnswerFile, read_file
from .answers import DASHES, START, WORDS, HandedIn, Row, columns_of, is_near, read_number, rows_of
from .doubts import Doubt
from .matching import Reading, matched
from .score import in_words, score_of
from .sheet import Sheet, Slip

_NO_SCORE = "No score yet: your teacher will look at this answer."


@dataclass(frozen=True, repr=False)
class Mark:
    """What `Trace.check` found. It is true if `ok`, and prints as feedback for the student.

    Attributes
    ----------
    ok : bool
        Every answer that the worksheet asks for is there, with no slip and no doubt.
    slips : tuple of Slip
        The cells that are wrong, and do not follow from the student's own earlier cells.
    step, column, expected, got
        Those of the first slip, or None.
    score : float
        From 0 to 1: the share of the table's answers that were given, less 10% for each slip, or
        at most 40% for all those of one usual wrong rule. It is NaN if there is a doubt.
    doubt : str or None
        For the teacher: why the answer needs a look, and what to do.
    """

    ok: bool
    step: int | None = None
    column: str | None = None
    expected: Cell = None
    got: Cell = None
    slips: tuple[Slip, ...] = ()
    score: float = field(default=math.nan, compare=False)  # release 0.2.0 gave none
    _sentence: str = ""  # which has the score in words
    doubt: str | None = None

    def __setstate__(self, state: State) -> None:
        vars(self).update(state)
        if "slips" not in state:  # release 0.2.0 kept only the first
            first = Slip(
                step=state["step"],
                column=state["column"],
                expected=state["expected"],
                got=state["got"],
            )
            vars(self).update(slips=() if first.column is None else (first,))

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self._sentence


def mark(steps: Sequence[Step], layout: Layout, table: Data, places: int) -> Mark:
    if not (is_whole(places, 0) and places <= 15):
        raise ValueError(f"places must be a whole number from 0 to 15; got {places!r}.")
    if not steps:
        raise ValueError("This trace has no steps to mark against. Use one that has some.")
    is_file = isinstance(table, str | os.PathLike)
    answer = read_file(table, layout, len(steps)) if is_file else AnswerFile(columns_of(table))
    columns = answer.columns
    sheet = _best_reading(steps, layout, columns, int(places))
    if not sheet.n_answers:
        if sheet.handed_in & layout.answers.keys():
            raise ValueError("The table has nothing to mark, as none of its answers is filled in.")
        got = reprlib.repr(list(dict(columns)))
        wanted = reprlib.repr(list(layout.answers.values()))
        raise ValueError(f"The table has nothing to mark under {got}. Fill in some of {wanted}.")
    first = sheet.slips[0]._asdict() if sheet.slips else {}
    found = Mark(False, **first, slips=tuple(sheet.slips))
    if doubt := _doubt_of_reading(sheet, answer):  # under which the slips would mislead
        return replace(
            found, doubt=doubt.for_teacher, _sentence=f"{doubt.for_student}\n{_NO_SCORE}"
        )
    score = score_of(sheet)
    doubt = (
        doubts.of_unreadable_cells(sheet)
        or doubts.of_hidden_weights(sheet)
        or doubts.of_low_score(sheet, score)
    )
    if doubt:
        feedback = f"{sheet.report()}\n{doubt.for_student}\n{_NO_SCORE}"
        return replace(found, doubt=doubt.for_teacher, _sentence=feedback)
    return replace(
        found,
        ok=not sheet.slips and sheet.n_answers == sheet.n_cells,
        score=score.value,
        _sentence=f"{sheet.report()}\n{in_words(score, sheet)}",
    )


def _doubt_of_reading(sheet: Sheet, answer: AnswerFile) -> Doubt | None:
    """Notice a table that may be meant otherwise than the worksheet reads it."""
    _, rows = rows_of(answer.columns, sheet.layout)
    if answer.has_second_sheet or doubts.has_two_attempts(sheet, rows, answer.repeats_header):
        return doubts.TWO_ATTEMPTS
    if not (sheet.slips or sheet.n_missing):
        return None
    return (
        doubts.of_other_outputs(sheet)
        or _other_weights(sheet, answer.columns)
        or _fewer_places(sheet, answer.columns)
        or doubts.of_derivative(sheet)
    )


def _best_reading(steps: Sequence[Step], layout: Layout, columns: HandedIn, places: int) -> Sheet:
    """Take the rows in order or by their numbers, whichever fits the run better.

    In order, an empty row is either a step left out or only a gap.
    """
    handed_in, rows = rows_of(columns, layout)
    filled = [line for line, row in enumerate(rows) if row]
    if not filled:
        return Sheet(steps, layout, handed_in, [], places, n_extra=0, start={})

    best = []  # with and without a start row
    for is_start in _may_be_start(rows[filled[0]], steps, layout, places):
        begin = filled[0] + 1 if is_start else 0
        start = _miscopied_start(rows[filled[0]], steps[0], layout, places) if is_start else {}
        body = {line: rows[line] for line in filled if line >= begin}
        with_empty_rows = tuple(range(begin, filled[-1] + 1))[: len(steps)]
        without = tuple(body)[: len(steps)]
        readings: list[Reading] = [with_empty_rows, without, *matched(body, steps, layout)]
        sheets = []
        for lines in dict.fromkeys(readings):
            in_turn = [{} if line is None else rows[line] for line in lines]
            n_extra = len(body.keys() - set(lines))
            sheets.append(Sheet(steps, layout, handed_in, in_turn, places, n_extra, start))
        best.append(min(sheets, key=_misfit))
    if len(best) == 1:
        return best[0]
    # Under a wrong rule both have many slips, and only the score tells which is meant.
    return min(best, key=lambda sheet: (-score_of(sheet).value, _misfit(sheet)))


class _Misfit(NamedTuple):
    """How badly a reading fits. What counts most comes first."""

    is_empty: bool
    n_lost_or_extra: int  # extra rows count, or a reading could win by leaving out the wrong ones
    n_slips_or_extra: int
    n_extra: int
    n_missing: int
    distance: float


def _misfit(sheet: Sheet) -> _Misfit:
    numbers = [slip for slip in sheet.slips if not isinstance(slip.got, str)]
    return _Misfit(
        is_empty=not sheet.n_answers,
        n_lost_or_extra=sheet.n_lost + sheet.n_extra,
        n_slips_or_extra=len(sheet.slips) + sheet.n_extra,
        n_extra=sheet.n_extra,
        n_missing=sheet.n_missing,
        distance=sum(abs(slip.got - slip.expected) for slip in numbers),
    )


def _may_be_start(row: Row, steps: Sequence[Step], layout: Layout, places: int) -> list[bool]:
    """Tell whether the first row is the start. With nothing but weights, it may be either."""
    start = layout.start(steps[0])
    rest = {column: text for column, text in row.items() if column not in start}
    if _says_start(rest, steps):
        return [True]
    is_readable = all(read_number(row[column]) is not None for column in row if column in start)
    if not is_readable or _miscopied_start(row, steps[0], layout, places):
        return [False]
    if not rest:
        return [False, True]
    # No step has only dashes, or epoch 0.
    is_no_step = all(
        text in DASHES or (column.kind == "epoch" and read_number(text) == 0)
        for column, text in rest.items()
    )
    return [is_no_step]


def _miscopied_start(row: Row, step: Step, layout: Layout, places: int) -> Row:
    """Give the numbers of a start row that are not the weights which the step begins with."""
    printed = layout.start(step, to_print=True)
    miscopied = {}
    for column, true in layout.start(step, to_print=False).items():
        value = read_number(row.get(column, ""))
        if value is None or value == printed[column]:
            continue
        if not is_near(value, [true], step, places):
            miscopied[column] = row[column]
    return miscopied


def _says_start(row: Row, steps: Sequence[Step]) -> bool:
    names = {step._name for step in steps}
    for column, text in row.items():
        # A class or a record may be called "start".
        is_name = column.kind in WORDS or (column.kind == "row" and text in names)
        if text.casefold() in START and not is_name:
            return True
    return False


def _other_weights(sheet: Sheet, columns: HandedIn) -> Doubt | None:
    """Notice a table that is right, or nearly, but for what it shows of the weights."""
    context = sheet.layout.context
    if len(context.weights) > 1:
        return None
    [wanted] = context.weights
    is_habit = len({slip.step for slip in sheet.slips}) > 1
    *earlier, last = sheet.layout.steps  # a layout goes by the last step's context
    for kind in WEIGHTS:
        if kind == wanted:
            continue
        restyled = replace(last, _context=replace(context, weights=(kind,)))
        other = _best_reading(sheet.steps, Layout([*earlier, restyled]), columns, sheet.places)
        if _fits_far_better(other, sheet) and (is_habit or not other.n_missing):
            return doubts.of_other_weights(kind, wanted)
    return None


def _fewer_places(sheet: Sheet, columns: HandedIn) -> Doubt | None:
    """Notice a table that is right, or nearly, but was rounded too much."""
    if len(sheet.slips) < 2 or all(step._is_exact for step in sheet.steps):
        return None
    answers = [row.got.get(column) for row in sheet.rows for column in row.answered]
    numbers = [answer for answer in answers if isinstance(answer, float)]
    places = _places_kept(numbers, sheet.places)
    if 0 < places < sheet.places and _fits_far_better(
        _best_reading(sheet.steps, sheet.layout, columns, places), sheet
    ):
        return doubts.of_rounding(places, sheet.places)
    return None


def _places_kept(numbers: list[float], wanted: int) -> int:
    """Count the decimals that all these numbers keep. Some students keep significant figures."""
    enough = (n for n in range(wanted) if all(round(each, n) == each for each in numbers))
    places = next(enough, wanted)
    if all(float(f"{each:.{wanted}g}") == each for each in numbers):
        largest = max(map(abs, numbers), default=0)
        n_whole_digits = len(str(int(largest))) if largest >= 1 else 0
        places = min(places, wanted - n_whole_digits)
    return places


def _fits_far_better(other: Sheet, sheet: Sheet) -> bool:
    has_few_slips = 3 * len(other.slips) <= len(sheet.slips) and other.n_extra <= sheet.n_extra
    return has_few_slips and score_of(other).value > score_of(sheet).value
