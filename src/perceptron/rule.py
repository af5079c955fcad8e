"""The learning rule. Every engine runs these very functions, and Numba compiles them.

    z = w·x + b
    error = target - activation(z)
    w += rate * error * x
    b += rate * error

Below, y is a record's label as +1 or -1, and n is a neuron's row in its layer.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ._exact.grids import snap, snap_number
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
    MISTAKES,
    START,
    TIME,
    UPDATES,
    Z_GRID,
    Layer,
)
from ._types import ALL, Floats, Record


def learn(rule: "Rule", layer: Layer, n: int, visit: "Visit", y: float, z: float) -> "Outcome":
    """Teach neuron n one record, for which its net input is z."""
    neuron = layer.neurons[n]
    target = 1.0 if y > 0 else rule.low
    output = activate(rule, neuron, y, z)
    error = target - output

    weight = visit.weight * (neuron[HIGH_WEIGHT] if y > 0 else neuron[LOW_WEIGHT])
    rate = tuned_rate(rule, neuron, weight, error, visit.q) if rule.tunes else rule.rate
    step = weight * rule.step(rate, error)
    if step != 0 and rule.learns:
        update(rule, layer, n, visit, step)  # w += step * x, and b += step
    keep_score(rule, neuron, y, z, error, weight)
    return z, output, error, rate, weight, step


def activate(rule: "Rule", neuron: Floats, y: float, z: float) -> float:
    if rule.linear:
        return z
    if rule.sigmoid:
        small = math.exp(-abs(z))  # 1 / (1 + exp(-z)) would overflow
        return (1.0 if z >= 0 else small) / (1.0 + small)
    answer = -y if is_mistake(rule, y, z, neuron[MARGIN]) else y
    return 1.0 if answer > 0 else rule.low


def is_high(z: Any, zero_is_high: bool) -> Any:
    """Tell whether a net input, or each of many, means the high class."""
    return z >= 0 if zero_is_high else z > 0


def is_mistake(rule: "Rule", y: float, z: float, margin: float) -> bool:
    """The tie policy. To be right by less than the margin is as bad as to be wrong."""
    if y * z < margin or (y * z == margin and rule.zero_is_mistake):
        return True
    return bool(is_high(z, rule.zero_is_high) != (y > 0))


def tuned_rate(rule: "Rule", neuron: Floats, weight: float, error: float, q: float) -> float:
    """AdaGrad's falling rate (Duchi, Hazan and Singer, 2011), damped so as not to overshoot."""
    neuron[GRADIENTS] += (weight * error) * (weight * error) * q
    steepness = 0.25 if rule.sigmoid else 1.0
    slowness = math.sqrt(neuron[GRADIENTS]) / 2 + weight * q * steepness
    return 1 / slowness if slowness > 0 else 0.0


class Rule(NamedTuple):
    """The constants of a run. Each subclass is a rule: it gives the step."""

    rate: float
    sigmoid: bool
    linear: bool
    low: float  # the target of the low class; that of the high class is 1
    zero_is_high: bool
    zero_is_mistake: bool
    fit_bias: bool
    tunes: bool  # it sets its own rate
    learns: bool = True  # False only counts the mistakes

    def step(self, rate: float, error: float) -> float:
        raise NotImplementedError

    @property
    def smooth(self) -> bool:
        return self.sigmoid or self.linear

    # What the shortcuts may assume.

    @property
    def exact(self) -> bool:
        """Only the side of the margin that z is on matters, so settling that makes a run exact."""
        return not self.smooth

    @property
    def passive(self) -> bool:
        """A record that is right changes nothing, so after a clean pass every pass is clean."""
        return self.exact


class Delta(Rule):
    """Rosenblatt (1958) with a step, Widrow and Hoff (1960) with no activation."""

    def step(self, rate: float, error: float) -> float:
        return rate * error


class Visit(NamedTuple):
    x: Record
    weight: float  # how much the record counts
    elapsed: int  # the visits that the neurons' clocks have yet to count
    q: float = 0.0  # |x|², plus 1 with a bias. Exact rules go without


Outcome = tuple[float, float, float, float, float, float]  # as `learn` gives it


def net_input(layer: Layer, n: int, x: Record, y: float) -> float:
    """Give z = w·x + b for an exact rule: sure to be on the true side of the margin."""
    neuron = layer.neurons[n]
    threshold = y * neuron[MARGIN]
    return settle(x, layer.weights[n], neuron[BIAS], None, 0.0, threshold, neuron[Z_GRID])


def update(rule: Rule, layer: Layer, n: int, visit: Visit, step: float) -> None:
    """w += step * x and b += step. Short decimals are put back on their grid."""
    neuron = layer.neurons[n]
    grid, bias_step = neuron[GRID], step if rule.fit_bias else 0.0
    add(layer.weights[n], 1.0, step, visit.x, grid)
    neuron[BIAS] = snap_number(neuron[BIAS] + bias_step, grid)
    neuron[UPDATES] += 1

    if len(layer.lag):  # for keep="average": see Layer
        earlier = float(neuron[TIME] + visit.elapsed - neuron[START])
        add(layer.lag[n], earlier, step, visit.x, grid)
        neuron[BIAS_LAG] = snap_number(neuron[BIAS_LAG] + earlier * bias_step, grid)


def add(sums: Floats, times: float, step: float, x: Record, grid: float) -> None:
    """sums += times * step * x."""
    values, columns = x
    change = step * values if times == 1 else times * (step * values)
    if columns is ALL and grid <= 1:
        sums += change
    else:
        sums[columns] = snap(sums[columns] + change, grid)


def dot_from_left(x: Record, weights: Floats) -> float:
    """Give w·x in an order that every engine can follow, on dense and sparse data."""
    return float(np.add.accumulate(x[0] * weights[x[1]])[-1]) if len(x[0]) else 0.0


def keep_score(rule: Rule, neuron: Floats, y: float, z: float, error: float, weight: float) -> None:
    """Count the visit towards `mistakes_` and the loss."""
    if rule.linear:
        loss = 0.5 * error * error
    elif rule.sigmoid:
        loss = max(-y * z, 0.0) + math.log1p(math.exp(-abs(z)))
    else:
        loss = max(neuron[MARGIN] - y * z, 0.0)
    neuron[LOSS] += weight * loss
    if rule.sigmoid or rule.linear:
        neuron[MISTAKES] += is_high(z, rule.zero_is_high) != (y > 0)
    else:
        neuron[MISTAKES] += error != 0
