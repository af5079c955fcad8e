"""The learning rule, one record at a time.

    z = w·x + b
    error = target - activation(z)
    w += rate * error * x
    b += rate * error

With a step it is Rosenblatt's perceptron (1958); with no activation, Widrow and Hoff's delta rule
(1960); with a sigmoid, online logistic regression. Every engine must match this file bit for bit.
"""

import math
from typing import NamedTuple

import numpy as np

from .._activations import is_high
from .._decimals import settled_net_input, snap, snap_number
from .._inputs.features import ALL, Record
from .._types import Activation, AtZero
from .state import State


class Rule(NamedTuple):
    """The constants of a run."""

    activation: Activation
    smooth: bool  # sigmoid or linear
    low: int  # the target of the low class; that of the high class is 1
    at_zero: AtZero
    rate: float
    margin: float
    fit_bias: bool
    grid: float  # with short decimals every weight is a multiple of 1/grid; otherwise 0
    tie_width: float  # with short decimals no z is this close to a tie without being one; else 0


def learn(
    rule: Rule, state: State, record: Record, high: bool, weight: float = 1.0
) -> tuple[float, float, float]:
    """Visit one record, whose class is the high one or not. Give z, the output and the error."""
    target = 1 if high else rule.low
    z = net_input(rule, state, record, high)
    output = activation(rule, z, target)
    error = target - output

    if rule.smooth:
        state.mistakes += is_high(z, rule.at_zero) != high
        state.loss += weight * loss(rule, z, target)
    else:
        if (z if high else -z) < rule.margin:  # right by too little is as bad as wrong
            error = target - opposite(rule, target)
        state.mistakes += error != 0

    if error:
        update(rule, state, record, rule.rate * weight * error)
    state.visits += 1
    return z, output, error


def net_input(rule: Rule, state: State, record: Record, high: bool) -> float:
    x, columns = record
    if rule.smooth:
        # From left to right: an order that every engine can follow, on dense and sparse data.
        products = x * state.weights[columns]
        return (np.add.accumulate(products).item(-1) if len(x) else 0.0) + state.bias
    threshold = rule.margin if high else -rule.margin
    return settled_net_input(x, state.weights[columns], state.bias, threshold, rule.tie_width)


def activation(rule: Rule, z: float, target: int) -> float:
    if rule.activation == "linear":
        return z
    if rule.activation == "sigmoid":
        small = math.exp(-abs(z))
        return (1.0 if z >= 0 else small) / (1.0 + small)
    if z == 0 and rule.at_zero == "mistake":
        return opposite(rule, target)
    return 1 if is_high(z, rule.at_zero) else rule.low


def update(rule: Rule, state: State, record: Record, step: float) -> None:
    """w += step * x and b += step, where step = rate * error."""
    x, columns = record
    change = step * x
    bias_change = step if rule.fit_bias else 0.0
    if columns is ALL and not rule.grid:
        state.weights += change
    else:
        state.weights[columns] = snap(state.weights[columns] + change, rule.grid)
    state.bias = snap_number(state.bias + bias_change, rule.grid)
    state.updates += 1

    if state.lag is not None:  # for keep="average": see State
        state.lag[columns] = snap(state.lag[columns] + state.visits * change, rule.grid)
        state.bias_lag = snap_number(state.bias_lag + state.visits * bias_change, rule.grid)


def opposite(rule: Rule, target: int) -> int:
    return rule.low if target == 1 else 1


def loss(rule: Rule, z: float, target: int) -> float:
    """What a smooth activation's rule descends: half the squared error, or the log loss."""
    if rule.activation == "linear":
        return 0.5 * (target - z) * (target - z)
    return max(-z if target == 1 else z, 0.0) + math.log1p(math.exp(-abs(z)))
