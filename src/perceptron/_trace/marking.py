"""Mark a student's table against the steps of a run."""

import math
import re
import reprlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._inputs.options import is_whole
from .._text import counted, number, one_line
from .._types import Data
from .answers import Answers, read_answers, read_number
from .arithmetic import place_of
from .layout import Layout
from .misreadings import misreadings
from .step import Step

_START = ("start", "initial", "init")
_DASHES = ("-", "\u2013", "\u2014")
_SYNONYMS = {"y": "yes", "true": "yes", "1": "yes", "n": "no", "false": "no", "0": "no"}


@dataclass(frozen=True, repr=False)
class Mark:
    """What `Trace.check` found. It is true if `ok`."""

    ok: bool
    step: int | None = None
    column: str | None = None
    expected: Any = None
    got: Any = None
    _sentence: str = field(default="", compare=False)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self._sentence


class _Slip(NamedTuple):
    line: int  # in the student's table
    step: int
    column: int


def mark(steps: Sequence[Step], layout: Layout, table: Data, places: int) -> Mark:
    if not (is_whole(places, 0) and places <= 15):
        raise ValueError(f"places must be a whole number from 0 to 15; got {places!r}.")
    if not steps:
        raise ValueError("This trace has no steps to mark against. Use one that has some.")
    marker = _Marker(steps, layout, read_answers(table, layout.titles), int(places))
    readings = [lines for lines in marker.readings() if marker.count(lines)]
    if not readings:
        raise ValueError(
            "The table has nothing to mark. Fill in a step's cells under some of "
            f"{reprlib.repr(layout.titles[layout.n_given :])}."
        )
    misfits = list(map(marker.misfit, readings))
    best = [each for each, misfit in zip(readings, misfits, strict=True) if misfit == min(misfits)]
    if firsts := {slip for each in best for slip in marker.slips(each)[:1]}:
        return marker.report(min(sorted(firsts), key=marker.distance), is_sure=len(firsts) == 1)
    lines = best[0]
    if len(lines) > len(steps):
        raise ValueError(
            f"The table has {counted(len(lines), 'row')} but the trace only "
            f"{counted(len(steps), 'step')}. Those are right: drop the rest, or trace a longer run."
        )
    reach = f"as far as step {len(lines)} of {len(steps)}"
    return Mark(True, _sentence=f"Right: {counted(marker.count(lines), 'answer')}, {reach}.")


class _Marker:
    """A reading is a list of the table's lines: one for each step, in order."""

    def __init__(self, steps: Sequence[Step], layout: Layout, rows: list[Answers], places: int):
        self.steps, self.layout, self.rows, self.places = steps, layout, rows, places

    def readings(self) -> Iterator[list[int]]:
        """An empty row is a step left out, or only a gap. The first row may be the start."""
        if not (filled := [line for line, row in enumerate(self.rows) if row]):
            return
        first, row = filled[0], self.rows[filled[0]]
        step, layout = self.steps[0], self.layout
        start, shown, is_near = (
            layout.spread(step, step._before),
            layout.start(step),
            self._near(step),
        )
        offset = len(layout.titles) - len(start)
        is_start = all(
            is_near(read_number(text), start[i - offset], shown[i - offset])
            for i, text in row.items()
            if i >= offset
        )
        rest = [(i, text) for i, text in row.items() if i < offset]
        if self._is_called_start(row):
            if not is_start:
                raise ValueError(
                    f"The start row is not this trace's, which is {', '.join(map(number, shown))} "
                    f"under {reprlib.repr(layout.titles[offset:])}. Mend it, or drop it."
                )
            begins = [first + 1]
        elif is_start and all(t in _DASHES or (i, read_number(t)) == (0, 0) for i, t in rest):
            begins = [first + 1] if rest else [0, first + 1]  # no step has a dash, or epoch 0
        else:
            begins = [0]
        for begin in begins:
            yield list(range(begin, filled[-1] + 1))
            yield [line for line in filled if line >= begin]

    def count(self, lines: list[int]) -> int:
        return sum(i >= self.layout.n_given for line in lines for i in self.rows[line])

    def slips(self, lines: list[int]) -> list[_Slip]:
        return [
            _Slip(line, n, column)
            for n, (line, step) in enumerate(zip(lines, self.steps, strict=False))
            for column in self._wrong(line, step, step)
        ]

    def misfit(self, lines: list[int]) -> tuple[float, ...]:
        """Rank a reading: by given cells and length, then by one slip at most, then a late one."""
        slips, extra = self.slips(lines), max(len(lines) - len(self.steps), 0)
        given = sum(slip.column < self.layout.n_given for slip in slips)
        first, total = slips[0].line if slips else math.inf, len(slips) + 2 * extra
        return given + extra, min(total, 2), -first, total

    def distance(self, slip: _Slip) -> float:
        got = read_number(self.rows[slip.line][slip.column])
        expected = self.layout.cells(self.steps[slip.step], False)[slip.column]
        return abs(got - expected) if got is not None and isinstance(expected, float) else math.inf

    def report(self, slip: _Slip, is_sure: bool) -> Mark:
        step, title = self.steps[slip.step], self.layout.titles[slip.column]
        text, shown = self.rows[slip.line][slip.column], self.layout.cells(step, True)[slip.column]
        expected = self.layout.cells(step, False)[slip.column]
        expected = shown if slip.column == 1 else expected  # a row goes by its name
        value = None if isinstance(expected, str) else read_number(text)
        shown = number(shown) if isinstance(shown, float) else shown
        sentence = f"{place_of(step)}: {title} should be {shown}, not {text}."
        causes = {name for name, s in misreadings(step) if not self._wrong(slip.line, s, step)}
        if len(causes) == 1 and is_sure:  # of two that fit, to name either would be a guess
            sentence += f" That is just what you get with {causes.pop()}."
        if slip.column < self.layout.n_given:
            sentence += " Rows are marked in order, one for each step."
        if not is_sure:
            sentence += " The row may be meant for another step: give its epoch and row to say."
        sentence = f"{one_line(sentence)}\n{step.explain()}"
        return Mark(False, slip.step, title, expected, text if value is None else value, sentence)

    def _is_called_start(self, row: Answers) -> bool:
        names = {step._name for step in self.steps}  # a record may be called so
        texts = [row.get(0, ""), "" if row.get(1) in names else row.get(1, "")]
        return any(text.casefold() in _START for text in texts)

    def _wrong(self, line: int, step: Step, true_step: Step) -> list[int]:
        """Give the columns in which a line differs from a step, or from a misreading of one."""
        layout, is_near, wrong = self.layout, self._near(true_step), []
        values, printed = layout.cells(step, False), layout.cells(step, True)
        for i, text in self.rows[line].items():
            if i == 1:
                is_right = _is_called(text, printed[i]) or read_number(text) == values[i]
            elif i in layout.words:
                is_right = self._says(text, values[i], layout.titles[i])
            elif (got := read_number(text)) is None:
                raise ValueError(
                    f"Row {line + 1} of the table has {reprlib.repr(text)} under "
                    f"{layout.titles[i]!r}, which is not a number. Write one such as -0.5 or 1/6, "
                    "with a decimal point, or leave the cell blank."
                )
            else:
                is_right = is_near(got, values[i], printed[i])
            if not is_right:
                wrong.append(i)
        return wrong

    def _near(self, step: Step) -> Callable[[float | None, float, float], bool]:
        """Give the test of a student's number against one of a step's, and how that is printed."""
        is_exact, size = step._is_exact, max(map(abs, (*step._z, *step._before, *step._after)))

        def is_near(got: float | None, value: float, shown: float) -> bool:
            noise = 1e-14 * max(size, abs(value))  # as a spreadsheet's floats leave
            is_short = is_exact or abs(round(value, self.places) - value) <= noise
            leeway = noise + (0.0 if is_short else 0.5 / 10**self.places)
            return got is not None and (got == float(number(shown)) or abs(got - value) <= leeway)

        return is_near

    def _says(self, text: str, value: Any, title: str) -> bool:
        if title == "update":
            word = text.casefold().removesuffix(".0")
            return bool(_SYNONYMS.get(word, word) == value)
        if title == "changed":
            return _words(text) == _words(value)
        if text in (str(label).strip() for label in self.layout.setting.classes):
            return text == str(value).strip()  # classes may differ only in case
        return _is_called(text, value)


def _is_called(text: str, name: Any) -> bool:
    written = one_line(str(name)).strip()
    value = read_number(text)  # pandas reads the label 1 as 1.0 in a column with blanks
    return one_line(text).casefold() == written.casefold() or (
        value is not None and value == read_number(written)
    )


def _words(text: str) -> list[str]:
    words = re.split(r"[\s,;]+", text.casefold())
    return sorted(word for word in words if word not in ("", "and", "none", *_DASHES))
