"""The formulas of learning. `visit`, in `_train/visit.py`, applies them to one record.

    z = w·x + b
    output = activation(z)
    step = rate * (target - output)
    w += step * x
    b += step

A rule is a way to find the step. Below, y is the record's label as +1 or -1, and q is the squared
length of x, plus 1 for the bias.
"""

import math
from typing import Any


def delta(rate: float, target: float, output: float) -> float:
    """The textbook's rule: Rosenblatt (1958), and Widrow and Hoff (1960) with no activation.

    >>> delta(0.1, target=1, output=0), delta(0.1, target=1, output=1)
    (0.1, 0.0)
    """
    error = target - output
    return rate * error


def hebb(rate: float, y: float) -> float:
    """Hebb (1949): add every record, right or wrong.

    >>> hebb(0.1, y=-1)
    -0.1
    """
    return rate * y


def gradient(rate: float, target: float, output: float) -> float:
    """Descend the squared error through a sigmoid (Rumelhart, Hinton and Williams, 1986).

    >>> gradient(1, target=1, output=0.5)
    0.125
    """
    return delta(rate, target, output) * output * (1 - output)


def passive_aggressive(rate: float, y: float, shortfall: float, q: float) -> float:
    """PA-I of Crammer and others (2006): the least step that meets the margin, up to the rate.

    The shortfall is max(0, margin - y*z).

    >>> passive_aggressive(1, y=-1, shortfall=2, q=8)
    -0.25
    """
    return y * min(rate, shortfall / q) if q else 0.0


DELTA, HEBB, GRADIENT, PASSIVE_AGGRESSIVE = range(4)
# The same in words, for a trace to fill in.
FORMULAS = ("rate*error", "rate*y", "rate*error*output*(1 - output)", "y*min(rate, shortfall/q)")


def step_size(
    rule: int, rate: float, target: float, output: float, y: float, shortfall: float, q: float
) -> float:
    """Give the step of one of the rules above."""
    if rule == DELTA:
        return delta(rate, target, output)
    if rule == HEBB:
        return hebb(rate, y)
    if rule == GRADIENT:
        return gradient(rate, target, output)
    return passive_aggressive(rate, y, shortfall, q)


def is_high(z: Any, zero_is_high: bool) -> Any:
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


def tuned_rate(squared_gradients: float, q: float, steepness: float) -> float:
    """AdaGrad-Norm (Ward, Wu and Bottou, 2019), damped so that no step overshoots.

    `squared_gradients` is the sum of error² * q so far. `steepness` is the activation's top slope.

    >>> tuned_rate(squared_gradients=4, q=4, steepness=0.25)
    0.5
    """
    slowness = math.sqrt(squared_gradients) / 2 + q * steepness
    return 1 / slowness if slowness > 0 else 0.0
