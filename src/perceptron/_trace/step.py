"""One visit to one record, and its arithmetic in words."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._activations import LOW_TARGET, SMOOTH
from .._text import factor, input_names, number, one_line
from .._types import Activation, AtZero

Numbers = tuple[float, ...]


class Setting(NamedTuple):
    """What the steps of one call have in common."""

    activation: Activation
    at_zero: AtZero
    fit_bias: bool
    classes: tuple[Any, ...]
    names: tuple[str, ...] | None
    standardized: tuple[Numbers, Numbers] | None  # each feature's mean and scale


class Text(str):
    """A string that a notebook or a prompt shows as it prints."""

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True, slots=True)
class Step:
    """One visit to one record.

    Attributes
    ----------
    epoch : int
        Counted from 1.
    row : int
        The record's index in X, or its place in the stream, counted from 0.
    x : tuple of float
        The record.
    target : int
        The output wanted: 0 or 1, or -1 or 1.
    z : float
        The net input before the update.
    output : float
        The activation's output.
    error : float
        What the update is scaled by: `target - output`, except inside a margin.
    weights : tuple of float
        The weights after the step.
    bias : float
        The bias after the step.
    rate : float
        The learning rate, times the record's weight if it has one.
    """

    epoch: int
    row: int
    x: Numbers
    target: int
    z: float
    output: float
    error: float
    weights: Numbers
    bias: float
    rate: float = field(repr=False)
    _before: Numbers = field(repr=False)  # the weights, then the bias
    _setting: Setting = field(repr=False)

    @property
    def label(self) -> Any:
        """The record's label as the user gave it."""
        return self._setting.classes[self.target == 1]

    def explain(self) -> str:
        """Write out this step's arithmetic."""
        inputs = ", ".join(map(number, self.x))
        label = "" if self.label == self.target else f" ({one_line(str(self.label))})"
        heading = f"Epoch {self.epoch}, row {self.row}: x = ({inputs}), target = {self.target}"
        return Text("\n  ".join([heading + label, *self._working()]))

    def _shown(self) -> tuple[float, float, float, Numbers, Numbers]:
        """Give z, output, error and the parameters before and after, ready to print."""
        results, after = (self.z, self.output, self.error), (*self.weights, self.bias)
        if self._setting.activation not in SMOOTH and not self._setting.standardized:
            return *results, self._before, after
        # These runs use plain floats, which leave 1e-17 where paper has 0.
        sizes = [abs(value) for value in (*self.x, 1.0)]
        terms = [abs(w) * size for w, size in zip(self._before, sizes, strict=True)]
        noise = 1e-14 * max(terms)

        def tidy(values: Numbers, scales: list[float]) -> Numbers:
            pairs = zip(values, scales, strict=True)
            return tuple(0.0 if abs(v) < 1e-14 and abs(v) * s < noise else v for v, s in pairs)

        z, output, error = tidy(results, [1.0] * 3)
        sizes = [max(size, 1.0) for size in sizes]
        return z, output, error, tidy(self._before, sizes), tidy(after, sizes)

    def _working(self) -> Iterator[str]:
        z, output, error, before, after = self._shown()
        products = [f"{factor(w)}*{factor(x)}" for w, x in zip(before, self.x, strict=False)]
        yield f"z = {' + '.join([*products, factor(before[-1])])} = {number(z)}"
        yield from self._judgement(z, output, error)
        if self.error:
            yield from self._updates(f"{number(self.rate)}*{factor(error)}", before, after)
        else:
            yield "no update"

    def _judgement(self, z: float, output: float, error: float) -> Iterator[str]:
        setting = self._setting
        is_tie = setting.activation not in SMOOTH and z == 0
        if is_tie and setting.at_zero == "mistake":
            yield f"z = 0 counts as a mistake, so output = {number(output)}"
        else:
            note = f" (z = 0 counts as {setting.at_zero})" if is_tie else ""
            yield f"output = {setting.activation}({number(z)}) = {number(output)}{note}"
        if self.error and self.output == self.target:
            wrong = 1 + LOW_TARGET[setting.activation] - self.target
            yield f"right by less than the margin, which counts as output = {wrong}"
            output = wrong
        yield f"error = {self.target} - {factor(output)} = {number(error)}"

    def _updates(self, step: str, before: Numbers, after: Numbers) -> Iterator[str]:
        setting = self._setting
        inputs, shift = list(map(factor, self.x)), ""
        if setting.standardized:
            # The rule ran on (x - mean) / scale. This is the same update in the user's units.
            means, scales = setting.standardized
            inputs = [
                f"({number(x)} - {factor(mean)})/{number(scale)}^2"
                for x, mean, scale in zip(self.x, means, scales, strict=True)
            ]
            shift = "".join(
                f" - {factor(new - old)}*{factor(mean)}"
                for old, new, mean in zip(before, after, means, strict=False)
            )
        names = weight_names(setting.names, len(self.x))
        for name, old, x, new in zip(names, before, inputs, after, strict=False):
            yield f"{one_line(name)} = {number(old)} + {step}*{x} = {number(new)}"
        if setting.fit_bias:
            yield f"b = {number(before[-1])} + {step}{shift} = {number(after[-1])}"
        else:
            yield f"b stays {number(after[-1])}"


def weight_names(names: tuple[str, ...] | None, count: int) -> list[str]:
    if names:
        return [f"w[{name}]" for name in names]
    return [name.replace("x", "w") for name in input_names(None, count)]
