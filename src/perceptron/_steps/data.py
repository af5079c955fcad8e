"""The numbers of one visit to one record."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Context, Decimal
from typing import Any, Self, TypeAlias

from .._exact.ties import as_written
from .._scaling.snapshot import Scaling
from .._text import rounded
from .._types import Label
from .context import Numbers, StepContext
from .old_steps import State, with_damping

# A public value that is one neuron's, or in a `MultiClass` a tuple with one for each class.
# Users know which they have, and a union would fail their type checks.
PerNeuron: TypeAlias = Any

_PAPER = Context(prec=60, traps=[])  # a student's numbers may overflow, which is no error


# Pickles hold the fields of these classes by name. A new field needs a default for older ones.
@dataclass(frozen=True, kw_only=True)
class StepWorking:
    """The numbers on the way from a step's z to its weights."""

    multiple: float  # of x, as added to the weights
    rate: float  # without the record's weight
    weight: float = 1.0  # the record's, times that of its class, times `damping`
    damping: float = 1.0  # the share of its weight that a stream leaves to a wild record
    margin: float = 0.0
    q: float = 0.0
    clock: float = 0.0  # what the rate came from: t of a decay, or the earlier G of self-tuning
    distance: float = 2.0  # D of self-tuning
    hidden_squares: float = 0.0  # in D: of the weights of key=0 that have a strength of 0
    l2: float = 0.0  # if this step shrinks the weights
    batch_start: Numbers | None = None  # what gave z, after the first step of a batch
    rival: int = 0  # the best of the wrong classes
    lead: float = 0.0  # y*z, or the true class's lead over its rival
    class_counts: Numbers = ()  # n_low and n_high before the step, if the bias has the prior
    starts_at_prior: bool = False  # in the first step of such a `fit`
    prior_change: float = 0.0  # what a stream adds to the bias, as the record joins those counts
    n_averaged: int = 0  # in the last step of a `fit` that returns a mean: over how many steps,
    bias_shift: float = 0.0  # and what calibration then added to the bias

    def __setstate__(self, state: State) -> None:
        vars(self).update(with_damping(state))

    @property
    def shortfall(self) -> float:
        return max(self.margin - self.lead, 0.0)


@dataclass(frozen=True)
class StepData:
    """A `Step` as `arithmetic` reads it. `Step` describes the fields."""

    epoch: int
    row: int
    x: Numbers
    target: int
    z: PerNeuron
    output: float
    error: float
    weights: PerNeuron
    bias: PerNeuron
    rate: float = field(repr=False)
    _before: Numbers = field(repr=False)  # the weights, then the bias, of each neuron in turn
    _context: StepContext = field(repr=False)
    _working: StepWorking = field(repr=False)
    _name: str | None = field(default=None, repr=False)  # the row's, in a frame

    @property
    def label(self) -> Label:
        """The record's label as the user gave it."""
        if self._context.multiclass:
            return self._context.classes[self.target]
        low, high = self._context.classes
        return high if self.target == 1 else low

    @property
    def _y(self) -> int:
        return 1 if self.target == 1 or self._context.multiclass else -1

    @property
    def _z(self) -> Numbers:
        return tuple(self.z) if self._context.multiclass else (self.z,)

    @property
    def _after(self) -> Numbers:
        """The weights and biases after the step, in the form of `_before`."""
        if not self._context.multiclass:
            return (*self.weights, self.bias)
        parameters: list[float] = []
        for weights, bias in zip(self.weights, self.bias, strict=True):
            parameters += [*weights, bias]
        return tuple(parameters)

    @property
    def _scaling(self) -> Scaling:
        return self._context.scaling(len(self.x))

    def _by_neuron(self, parameters: Numbers) -> list[Numbers]:
        return by_neuron(parameters, len(self.x))

    def _signs(self, rival: int) -> list[int]:
        """For each neuron, whether an update is added to it, taken from it, or neither."""
        if not self._context.multiclass:
            return [1]
        signs = [0] * len(self.z)
        signs[self.target] += 1
        signs[rival] -= 1
        return signs

    @property
    def _is_exact(self) -> bool:
        """Whether its numbers are the short decimals that paper gives."""
        context = self._context
        if context.smooth or context.standardized or not context.exact:
            return False
        return all(float(f"{v:.13g}") == v for v in (*self._z, *self._after))

    def _shown(self) -> Self:
        """Give the step as it is printed: all in full, or all to six digits."""
        if self._is_exact:
            return self
        # Plain floats leave 1e-17 where paper has 0. How much goes by the largest term of z.
        sizes = [abs(value) for value in (*self.x, 1.0)] * len(self._z)
        noise = 1e-14 * max(abs(w) * size for w, size in zip(self._before, sizes, strict=True))

        def tidy(value: float, size: float = 1.0) -> float:
            is_noise = abs(value) < 1e-14 and abs(value) * max(size, 1.0) < noise
            return 0 if is_noise else rounded(value)

        def tidy_parameters(parameters: Numbers) -> Numbers:
            return tuple(map(tidy, parameters, sizes))

        multiclass = self._context.multiclass
        weights, bias = split(tidy_parameters(self._after), len(self.x), multiclass)
        working = self._working
        if working.batch_start:
            working = replace(working, batch_start=tidy_parameters(working.batch_start))
        return replace(
            self,
            z=tuple(map(tidy, self.z)) if multiclass else tidy(self.z),
            output=tidy(self.output),
            error=tidy(self.error),
            weights=weights,
            bias=bias,
            rate=rounded(self.rate),
            _before=tidy_parameters(self._before),
            _working=working,
        )


def dot(left: Sequence[float], right: Sequence[float]) -> float:
    """Add up products as on paper, where 0.1 + 0.2 - 0.3 is 0."""
    total = Decimal(0)
    for a, b in zip(as_written(list(left)), as_written(list(right)), strict=True):
        total = _PAPER.fma(a, b, total)
    return float(total)


def split(parameters: Numbers, n_features: int, multiclass: bool) -> tuple[PerNeuron, PerNeuron]:
    """Give a step's `weights` and `bias`."""
    rows = by_neuron(parameters, n_features)
    weights = tuple(row[:-1] for row in rows)
    biases = tuple(row[-1] for row in rows)
    return (weights, biases) if multiclass else (weights[0], biases[0])


def by_neuron(parameters: Numbers, n_features: int) -> list[Numbers]:
    """Give each neuron's weights, followed by its bias."""
    width = n_features + 1
    return [parameters[i : i + width] for i in range(0, len(parameters), width)]
