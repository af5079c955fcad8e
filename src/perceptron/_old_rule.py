"""The learning rule. Every engine runs these very functions, and Numba compiles them.

    z = w·x + b
    error = target - activation(z)
    w += rate * error * x
    b += rate * error

Below, y is a record's label as +1 or -1, and n is a neuron's row in its layer.
"""

import math
from typing import Any, NamedTuple

from ._exact.grids import snap_number
from ._exact.ties import settle
from ._layer import (
    BIAS,
    BIAS_LAG,
    GRADIENTS,
    GRID,
    HIGH_WEIGHT,
    LOSS,
    LOW_WEIGHT,
    MARGIN,
    MASS,
    MISTAKES,
    SCALE,
    SMALLEST_AVERAGED_SCALE,
    SMALLEST_SCALE,
    START,
    TIME,
    UPDATES,
    Z_GRID,
    Layer,
)
from ._types import Floats, Record
from ._vectors import add, mix


def delta(rate: float, target: float, output: float) -> float:
    """The textbook's rule. Give the step, with which w += step * x and b += step.

    >>> delta(0.1, target=1, output=0), delta(0.1, target=1, output=1)
    (0.1, 0.0)
    """
    error = target - output
    return rate * error


def learn(
    rule: "Rule", layer: Layer, n: int, visit: "Visit", y: float, z: float, rival: int | None
) -> "Outcome":
    """Teach neuron n one record, for which its net input is z.

    Where classes compete, n is the true class, z its lead over the rival, and y is +1.
    """
    neuron = layer.neurons[n]
    target = 1.0 if y > 0 else rule.low
    output = activate(rule, y, z, neuron[MARGIN], wins_ties(rule, n, rival))
    error = target - output

    shortfall = max(neuron[MARGIN] - y * z, 0.0)
    weight = visit.weight * neuron[HIGH_WEIGHT if y > 0 else LOW_WEIGHT]
    rate = rate_now(rule, neuron, visit, weight, error)
    step = weight * rule.step(rate, target, output, y, shortfall, visit.q)

    if rule.learns:
        update(rule, layer, n, visit, rate, step, rival)  # w += step * x, and b += step
    keep_score(rule, layer.neurons[0 if layer.multiclass else n], y, z, error, shortfall, weight)
    return z, output, error, rate, weight, step


def activate(rule: "Rule", y: float, z: float, margin: float, zero_is_high: bool) -> float:
    if rule.linear:
        return z
    if rule.sigmoid:
        small = math.exp(-abs(z))  # 1 / (1 + exp(-z)) would overflow
        return (1.0 if z >= 0 else small) / (1.0 + small)
    # To be right by less than the margin is as bad as to be wrong.
    is_too_close = y * z < margin or (y * z == margin and rule.zero_is_mistake)
    answer = -y if is_too_close or is_high(z, zero_is_high) != (y > 0) else y
    return 1.0 if answer > 0 else rule.low


def is_high(z: Any, zero_is_high: bool) -> Any:
    """Tell whether a net input, or each of many, means the high class."""
    return z >= 0 if zero_is_high else z > 0


def wins_ties(rule: "Rule", n: int, rival: int | None) -> bool:
    if rival is None:
        return rule.zero_is_high
    return n < rival  # the class that sorts first


class Constants(NamedTuple):
    rate: float
    tunes: bool  # it sets its own rate
    decay: float
    l2: float
    sigmoid: bool
    linear: bool
    squared: bool  # its loss is half the squared error
    low: float  # the target of the low class; that of the high class is 1
    zero_is_high: bool
    zero_is_mistake: bool
    fit_bias: bool
    online: bool  # it updates at each visit, and not once in an epoch
    learns: bool = True  # False only counts the mistakes


class Rule(Constants):
    """Each subclass is a rule: it gives the step, and declares where it differs from these."""

    formula: str  # `step` in words, for a trace to fill in
    activations: tuple[str, ...] = ("step", "sign", "sigmoid", "linear")
    default_margin = 0.0
    squares_the_error = False
    reads_only_the_side = True
    rests_when_right = True

    def step(
        self, rate: float, target: float, output: float, y: float, shortfall: float, q: float
    ) -> float:
        """Give the multiple of x to add. `shortfall` is max(0, margin - y*z)."""
        raise NotImplementedError

    # What the shortcuts may assume.

    @property
    def smooth(self) -> bool:
        return self.sigmoid or self.linear

    @property
    def exact(self) -> bool:
        """Only the side of the margin that z is on matters, so settling that makes a run exact."""
        return self.reads_only_the_side and not (self.sigmoid or self.linear or self.l2)

    @property
    def passive(self) -> bool:
        """A record that is right changes nothing, so after a clean pass every pass is clean."""
        return self.rests_when_right and not (self.sigmoid or self.linear or self.l2)

    @property
    def repeats(self) -> bool:
        """An epoch depends only on its weights, so weights seen before prove a cycle."""
        return self.exact and self.passive and not self.decay


class Delta(Rule):
    """Rosenblatt (1958) with a step, Widrow and Hoff (1960) with no activation."""

    formula = "rate*error"

    def step(
        self, rate: float, target: float, output: float, y: float, shortfall: float, q: float
    ) -> float:
        return delta(rate, target, output)


class Hebb(Rule):
    """Hebb (1949): add every record, right or wrong."""

    formula = "rate*y"
    activations = ("step", "sign")
    rests_when_right = False

    def step(
        self, rate: float, target: float, output: float, y: float, shortfall: float, q: float
    ) -> float:
        return rate * y


class Gradient(Rule):
    """The squared error, descended through the sigmoid."""

    formula = "rate*error*output*(1 - output)"
    activations = ("sigmoid",)
    squares_the_error = True

    def step(
        self, rate: float, target: float, output: float, y: float, shortfall: float, q: float
    ) -> float:
        return delta(rate, target, output) * output * (1 - output)


class PassiveAggressive(Rule):
    """PA-I of Crammer and others (2006): the least step that meets the margin, up to the rate."""

    formula = "y*min(rate, shortfall/q)"
    activations = ("step", "sign")
    default_margin = 1.0
    reads_only_the_side = False

    def step(
        self, rate: float, target: float, output: float, y: float, shortfall: float, q: float
    ) -> float:
        return y * min(rate, shortfall / q) if q else 0.0


RULES: dict[str, type[Rule]] = {
    "delta": Delta,
    "hebb": Hebb,
    "gradient": Gradient,
    "passive_aggressive": PassiveAggressive,
}


class Visit(NamedTuple):
    x: Record
    weight: float  # how much the record counts
    elapsed: int  # the visits that the neurons' clocks have yet to count
    q: float = 0.0  # |x|², plus 1 with a bias; twice that with a rival. Exact rules go without


Outcome = tuple[float, float, float, float, float, float]  # as `learn` gives it


def rate_now(rule: Rule, neuron: Floats, visit: Visit, weight: float, error: float) -> float:
    if rule.tunes:  # AdaGrad's falling rate, damped so as not to overshoot
        neuron[GRADIENTS] += (weight * error) * (weight * error) * visit.q
        steepness = 0.25 if rule.sigmoid else 1.0
        slowness = math.sqrt(neuron[GRADIENTS]) / 2 + weight * visit.q * steepness
        return 1 / slowness if slowness > 0 else 0.0
    return decayed_rate(rule, neuron[TIME] + visit.elapsed * rule.online)


def decayed_rate(rule: Rule, time: float) -> float:
    return rule.rate / math.pow(time + 1, rule.decay) if rule.decay else rule.rate


def net_input(layer: Layer, n: int, x: Record, y: float) -> float:
    """Give z = w·x + b for an exact rule: sure to be on the true side of the margin."""
    neuron = layer.neurons[n]
    return settle(x, layer.weights[n], neuron[BIAS], None, 0.0, y * neuron[MARGIN], neuron[Z_GRID])


def contest(
    layer: Layer, n: int, x: Record, z: Any, doubt: float, exact: bool
) -> tuple[int, float]:
    """Give the best rival of class n, and n's lead over it. Each z may be off by `doubt`."""
    top, rival = -math.inf, -1
    for other in range(len(z)):
        if z[other] > top and other != n:
            top = z[other]
    top -= 2 * doubt
    for other in range(len(z)):
        if not z[other] < top and other != n:
            ahead = 1.0 if rival < 0 else lead(layer, other, rival, x, 0.0) if exact else 0.0
            if math.isnan(ahead):  # compiled code cannot settle every tie
                return rival, ahead
            rival = other if ahead > 0 else rival
    ahead, margin = z[n] - z[rival], layer.neurons[n, MARGIN]
    is_open = exact and not abs(ahead - margin) > 3 * doubt
    return rival, lead(layer, n, rival, x, margin) if is_open else ahead


def lead(layer: Layer, n: int, rival: int, x: Record, threshold: float) -> float:
    weights, ours, theirs = layer.weights, layer.neurons[n], layer.neurons[rival]
    return settle(x, weights[n], ours[BIAS], weights[rival], theirs[BIAS], threshold, ours[Z_GRID])


def update(
    rule: Rule, layer: Layer, n: int, visit: Visit, rate: float, step: float, rival: int | None
) -> None:
    if rule.l2 and rule.online:
        for each in range(len(layer.neurons)) if layer.multiclass else range(n, n + 1):
            shrink(layer, each, 1 - rate * rule.l2)
    if step != 0:
        move(rule, layer, n, visit, step)
        if rival is not None:
            move(rule, layer, rival, visit, -step)
        layer.neurons[0 if layer.multiclass else n][UPDATES] += 1


def move(rule: Rule, layer: Layer, n: int, visit: Visit, step: float) -> None:
    """w += step * x and b += step. Short decimals are put back on their grid."""
    neuron = layer.neurons[n]
    grid, bias_step = neuron[GRID], step if rule.fit_bias else 0.0
    stored_step = step / neuron[SCALE] if rule.l2 else step
    add(layer.weights[n], 1.0, stored_step, visit.x, grid)
    neuron[BIAS] = snap_number(neuron[BIAS] + bias_step, grid)

    if len(layer.lag):  # for keep="average": see Layer
        earlier = neuron[TIME] + visit.elapsed * rule.online - neuron[START]
        times = neuron[MASS] - neuron[SCALE] if rule.l2 else earlier
        add(layer.lag[n], times, stored_step, visit.x, grid)
        neuron[BIAS_LAG] = snap_number(neuron[BIAS_LAG] + earlier * bias_step, grid)


def shrink(layer: Layer, n: int, factor: float) -> None:
    """w *= factor. Only a scale changes, until it is so small that it would cost digits."""
    neuron = layer.neurons[n]
    neuron[SCALE] *= factor
    if neuron[SCALE] < (SMALLEST_AVERAGED_SCALE if len(layer.lag) else SMALLEST_SCALE):
        if len(layer.lag):
            mix(layer.lag[n], 1.0, layer.weights[n], -neuron[MASS])
        mix(layer.weights[n], max(neuron[SCALE], 0.0), layer.weights[n], 0.0)
        neuron[SCALE], neuron[MASS] = 1.0, 0.0
    neuron[MASS] += neuron[SCALE]


def keep_score(
    rule: Rule, neuron: Floats, y: float, z: float, error: float, shortfall: float, weight: float
) -> None:
    """Count the visit towards `mistakes_` and `losses_`."""
    if not (rule.sigmoid or rule.linear):
        neuron[MISTAKES] += 1.0 if error != 0 else 0.0
        neuron[LOSS] += weight * shortfall
        return
    neuron[MISTAKES] += 1.0 if is_high(z, rule.zero_is_high) != (y > 0) else 0.0
    loss = 0.5 * error * error if rule.squared else shortfall + math.log1p(math.exp(-abs(z)))
    neuron[LOSS] += weight * loss
