"""The formulas of learning. `visit`, in `_core/visit.py`, applies them to one record.

    z = w·x + b
    error = target - activation(z)
    step = rate * error
    w += step * x
    b += step

A rule is a way to find the step. It has a formula, and a row in `RULES`. Every formula is given
the same six numbers, and uses those that it needs:

    rate       the learning rate, never 0
    error      target - output
    output     activation(z)
    y          the record's label, as +1 or -1
    shortfall  max(0, margin - y*z)
    q          the squared length of x, plus 1 for the bias; it can be 0

The step is then multiplied by the record's weight. `MultiClass` passes y = 1, the true class's lead
as z, and twice the q.
"""

import math
import re
from collections.abc import Callable
from typing import Literal, NamedTuple, overload

from ._types import Activation, Array, Bools


def delta(rate: float, error: float, output: float, y: float, shortfall: float, q: float) -> float:
    """The textbook's rule: Rosenblatt (1958), and Widrow and Hoff (1960) with no activation."""
    return rate * error


def hebb(rate: float, error: float, output: float, y: float, shortfall: float, q: float) -> float:
    """Hebb (1949): add every record, right or wrong."""
    return rate * y


def gradient(
    rate: float, error: float, output: float, y: float, shortfall: float, q: float
) -> float:
    """Descend the squared error through a sigmoid (Rumelhart, Hinton and Williams, 1986)."""
    return rate * error * output * (1 - output)


def passive_aggressive(
    rate: float, error: float, output: float, y: float, shortfall: float, q: float
) -> float:
    """PA-I of Crammer and others (2006): the least step that meets the margin, up to the rate."""
    if q == 0:
        return 0.0
    return y * min(rate, shortfall / q)


class Rule(NamedTuple):
    """All that the library knows of a rule."""

    step: Callable[[float, float, float, float, float, float], float]
    formula: str  # the same as text, in the six names. `uses` reads it, and a trace fills it in
    activations: tuple[Activation, ...]  # those that it can go with
    is_proportional: bool  # the step is the rate times a factor, so short decimals stay short
    default_margin: float = 0.0  # what `margin=0` stands for
    always_updates: bool = False  # even where a step neuron is right
    squared_loss: bool = False  # it descends the squared error, whatever the activation
    can_tune: bool = False  # with a smooth activation, it can set its own rate
    in_multiclass: bool = True  # `MultiClass` can run it

    def uses(self, name: str) -> bool:
        """Tell whether one of the six numbers enters the step.

        >>> RULES["hebb"].uses("y"), RULES["hebb"].uses("error")
        (True, False)
        """
        return name in re.findall(r"\w+", self.formula)


RuleName = Literal["delta", "hebb", "gradient", "passive_aggressive"]  # for type checkers

RULES: dict[RuleName, Rule] = {
    "delta": Rule(
        delta,
        "rate*error",
        activations=("step", "sign", "sigmoid", "linear"),
        is_proportional=True,
        can_tune=True,
    ),
    "hebb": Rule(
        hebb,
        "rate*y",
        activations=("step", "sign"),
        is_proportional=True,
        always_updates=True,
        in_multiclass=False,
    ),
    "gradient": Rule(
        gradient,
        "rate*error*output*(1 - output)",
        activations=("sigmoid",),
        is_proportional=True,
        squared_loss=True,
        in_multiclass=False,
    ),
    "passive_aggressive": Rule(
        passive_aggressive,
        "y*min(rate, shortfall/q)",
        activations=("step", "sign"),
        is_proportional=False,
        default_margin=1.0,
    ),
}
STEPS = tuple(rule.step for rule in RULES.values())


def step_size(
    rule: int, rate: float, error: float, output: float, y: float, shortfall: float, q: float
) -> float:
    """Give the step of a rule, by its index in `RULES`.

    >>> step_size(0, rate=0.1, error=-1, output=1, y=-1, shortfall=0, q=1)
    -0.1
    """
    if rate == 0:  # a visit that only tries the weights
        return 0.0
    return apply_formula(rule, rate, error, output, y, shortfall, q)


def apply_formula(
    rule: int, rate: float, error: float, output: float, y: float, shortfall: float, q: float
) -> float:
    """Numba cannot pick a function from a tuple, so it has its own form of this one line."""
    return STEPS[rule](rate, error, output, y, shortfall, q)


@overload
def is_high(z: float, zero_is_high: bool) -> bool: ...
@overload
def is_high(z: Array, zero_is_high: bool) -> Bools: ...
def is_high(z: float | Array, zero_is_high: bool) -> bool | Bools:
    """The step activation: tell whether z means the high class. Books differ about z = 0."""
    return z >= 0 if zero_is_high else z > 0


def is_mistake(y: float, z: float, margin: float, zero_is_high: bool, tie_is_mistake: bool) -> bool:
    """A step neuron errs if z is on the wrong side, or on the right side by less than the margin.

    >>> is_mistake(y=1, z=0.5, margin=1, zero_is_high=False, tie_is_mistake=False)
    True
    """
    if y * z < margin or (y * z == margin and tie_is_mistake):
        return True
    return z == 0 and zero_is_high != (y > 0)  # a tie that goes to the other class


def sigmoid(z: float) -> float:
    """1 / (1 + exp(-z)), written so that it cannot overflow.

    >>> sigmoid(0), sigmoid(-1000)
    (0.5, 0.0)
    """
    small = math.exp(-abs(z))
    return (1.0 if z >= 0 else small) / (1.0 + small)


def decayed_rate(rate: float, t: float, decay: float) -> float:
    """The rate at visit t, counted from 1 (Robbins and Monro, 1951).

    >>> decayed_rate(1, t=4, decay=0.5)
    0.5
    """
    return rate / math.pow(t, decay) if decay else rate


def distance(squared_length: float) -> float:
    """Guess D, the way still to go, from |w|²: the way so far (Ivgi, Hinder and Carmon, 2023).

    >>> distance(1), distance(100)
    (2.0, 5.0)
    """
    length = math.sqrt(max(squared_length, 0.0))  # rounding can take a running figure below 0
    return max(2.0, length / 2)


def tuned_rate(squared_gradients: float, distance: float, q: float, steepness: float) -> float:
    """AdaGrad-Norm (Ward, Wu and Bottou, 2019), damped so that no step overshoots.

    `squared_gradients` is the sum of error² * q so far. `steepness` is the activation's top slope.

    >>> tuned_rate(squared_gradients=4, distance=2, q=4, steepness=0.25)
    0.5
    """
    slowness = math.sqrt(squared_gradients) / distance + q * steepness
    return 1 / slowness if slowness > 0 else 0.0


def prior_change(count: float, weight: float) -> float:
    """A self-tuned sigmoid's bias carries the prior, ln(n_high / n_low). A record adds to one n.

    >>> round(prior_change(count=0.5, weight=1), 4)  # ln(1.5) - ln(0.5)
    1.0986
    """
    return math.log1p(weight / count)
