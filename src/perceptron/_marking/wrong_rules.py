"""The usual wrong rules. Each is a student who gets one part of every step wrong."""

import math
from collections.abc import Iterable

from .._scaling.snapshot import Scaling
from .._steps.context import Numbers
from .._tables.layout import Cell, Layout
from .._text import number, rounded
from .answers import is_bias
from .student_work import StudentWork, Update


class WrongRule(StudentWork):
    name: str  # in the words of the feedback


class OtherRate(WrongRule):
    """All is worked out with one other rate. `at_rate` gives such a rule."""

    rate: float

    def _cell(self, kind: str, due: Cell, position: int = 0) -> Cell:
        if kind == "rate" and math.isfinite(self.rate):  # which `l2` goes by
            due = self.rate * self._step._working.weight
        return super()._cell(kind, due, position)

    def _multiple(self, rate: float, error: float, output: float, y: float, lead: float) -> float:
        return super()._multiple(self.rate * self._step._working.weight, error, output, y, lead)


def at_rate(rate: float) -> type[WrongRule]:
    name = "the rate left out" if rate in (1, math.inf) else f"a rate of {number(rounded(rate))}"
    return type("OtherRate", (OtherRate,), {"rate": rate, "name": name})


def wrong_rules(layout: Layout, rates: Iterable[float] = ()) -> list[type[WrongRule]]:
    """Give the usual wrong rules, with the rate left out and with each of some other rates."""
    # Where the rate only caps the step, as in min(rate, ...), it may go without becoming 1.
    left_out = [1] if layout.context.rule.is_proportional else [1, math.inf]
    return [*map(at_rate, dict.fromkeys([*left_out, *rates])), *_USUAL]


class WithDerivative(WrongRule):
    """Another book's rule for the sigmoid. It gets a doubt, and so is not among the usual ones."""

    name = "the sigmoid's derivative"

    def _multiple(self, rate: float, error: float, output: float, y: float, lead: float) -> float:
        return super()._multiple(rate, error, output, y, lead) * output * (1 - output)


class XLeftOut(WrongRule):
    name = "x left out of the update"

    def _change(
        self, neurons: list[list[float]], x: list[float], scaling: Scaling, update: Update
    ) -> list[float]:
        return super()._change(neurons, [1.0] * len(x), scaling, update)


class _SignReversed(WrongRule):
    kinds: tuple[str, ...]  # of the cells whose sign is turned

    def __init__(self, layout: Layout, places: int, rounds: Iterable[str] = ()) -> None:
        super().__init__(layout, places, rounds)
        has_error = layout.context.rule.uses("error")
        self.name = "the error's sign reversed" if has_error else "the update's sign reversed"

    def _cell(self, kind: str, due: Cell, position: int = 0) -> Cell:
        return super()._cell(kind, -due if kind in self.kinds else due, position)


class ErrorReversed(_SignReversed):
    kinds = ("error",)


class UpdateReversed(_SignReversed):
    kinds = ("step",)


class ErrorAndUpdateReversed(_SignReversed):
    """The two cancel, so that only the column of errors is wrong."""

    kinds = ("error", "step")


class BiasLeftOutOfZ(WrongRule):
    name = "the bias left out of z"

    def _net_inputs(self, parameters: Numbers, x: Numbers) -> Iterable[float]:
        without = [
            0.0 if is_bias(position, self.layout) else value
            for position, value in enumerate(parameters)
        ]
        return super()._net_inputs(tuple(without), x)


class BiasNotUpdated(WrongRule):
    name = "the bias not updated"

    def _cell(self, kind: str, due: Cell, position: int = 0) -> Cell:
        is_bias_change = kind == "change" and is_bias(position, self.layout)
        return super()._cell(kind, 0.0 if is_bias_change else due, position)


class ThresholdUpdateReversed(WrongRule):
    """Like the two below, it is no different from the right rule where the table has a bias."""

    name = "the threshold's sign reversed"

    def _cell(self, kind: str, due: Cell, position: int = 0) -> Cell:
        if kind == "change" and is_bias(position, self.layout):
            due = self.layout.context.shown_bias(due)
        return super()._cell(kind, due, position)


class ThresholdAdded(WrongRule):
    name = "the threshold added to z"

    def _net_inputs(self, parameters: Numbers, x: Numbers) -> Iterable[float]:
        return super()._net_inputs(self.layout.as_shown("before", parameters), x)


class ThresholdAsBias(ThresholdUpdateReversed, ThresholdAdded):
    """The two cancel, so that only the column of thresholds is wrong."""


class FirstWeights(WrongRule):
    name = "z always from the first weights"
    _first: Numbers = ()

    def _net_inputs(self, parameters: Numbers, x: Numbers) -> Iterable[float]:
        if not self._first:
            self._first = parameters
        return super()._net_inputs(self._first, x)


_USUAL: tuple[type[WrongRule], ...] = (
    XLeftOut,
    ErrorReversed,
    UpdateReversed,
    ErrorAndUpdateReversed,
    BiasLeftOutOfZ,
    BiasNotUpdated,
    ThresholdUpdateReversed,
    ThresholdAdded,
    ThresholdAsBias,
    FirstWeights,
)
