"""What happens to one record. Every engine runs this very code, and Numba compiles it."""

import math
from typing import Any, NamedTuple

from ..rule import decayed_rate, is_high, is_mistake, sigmoid, step_size, tuned_rate
from .layer import MAX_EPOCHS, History, Layer
from .vectors import Record
from .weights import Weights, add, find_z, settle, shrink


def visit(
    rule: "Rule", layer: Layer, scoring_weights: Weights, neurons: Any, x: Record, trace: Any
) -> bool:
    """Show the record x to each of some neurons, and let them learn from it.

    z comes from `scoring_weights`. They are the layer's own, except that a batch keeps those it
    began with. `trace` is None, or a list that gets the working.

    Give False if z is too near a tie for compiled code, which then leaves the visit to Python.
    """
    weights, constants, history = layer.weights, layer.constants, layer.history
    find_z(scoring_weights, neurons, x, rule.exact)  # z = w·x + b
    for n in neurons:
        y = 1.0 if x.label == constants.label[n] else -1.0
        z, margin = scoring_weights.z[n], constants.margin[n]
        if rule.exact:
            z = settle(scoring_weights, n, None, x, z, y * margin)
            if math.isnan(z):
                return False

        target = 1.0 if y > 0 else rule.low_target
        output = activate(rule, y, z, margin)
        error = target - output

        weight = x.weight * (constants.high_weight[n] if y > 0 else constants.low_weight[n])
        shortfall = margin - y * z if y * z < margin else 0.0
        q = x.squared_norm + rule.fit_bias
        rate = current_rate(rule, layer, n, x, (weight * error) * (weight * error) * q, weight * q)
        step = weight * step_size(rule.name, rate, target, output, y, shortfall, q)

        if rule.l2 and rule.online:
            shrink(weights, n, 1 - rate * rule.l2)  # w *= 1 - rate * l2
        if step != 0:
            add(weights, n, step, x, rule.fit_bias)  # w += step * x, and b += step

        is_smooth = rule.sigmoid or rule.linear
        is_wrong = is_high(z, rule.zero_is_high) != (y > 0) if is_smooth else error != 0
        count(history, n, is_wrong, weight * loss(rule, z, error, shortfall), step != 0)
        if trace is not None:
            trace.append((output, error, rate, weight, q, step, 0, y * z))
    return True


def activate(rule: "Rule", y: float, z: float, margin: float) -> float:
    """Give the neuron's output. Inside its margin, a step neuron counts as answering wrongly."""
    if rule.linear:
        return z
    if rule.sigmoid:
        return sigmoid(z)
    answer = -y if is_mistake(y, z, margin, rule.zero_is_high, rule.tie_is_mistake) else y
    return 1.0 if answer > 0 else rule.low_target


def current_rate(
    rule: "Rule", layer: Layer, n: int, x: Record, squared_gradient: float, q: float
) -> float:
    """Give this visit's learning rate. A neuron that tunes itself counts the gradient in."""
    if rule.tunes:
        squared_gradients = layer.history.squared_gradients
        squared_gradients[n] += squared_gradient
        return tuned_rate(squared_gradients[n], q, rule.steepness)
    return decayed_rate(rule.rate, layer.weights.time[n] + x.t + 1, rule.decay)


def loss(rule: "Rule", z: float, error: float, shortfall: float) -> float:
    """Give half the squared error, the log loss, or the shortfall from the margin."""
    if rule.squared_loss:
        return 0.5 * error * error
    return shortfall + math.log1p(math.exp(-abs(z))) if rule.sigmoid else shortfall


def count(history: History, n: int, is_wrong: bool, loss: float, is_update: bool) -> None:
    """Count a visit towards `mistakes_`, `losses_` and `n_updates_`."""
    history.mistakes[n] += is_wrong
    history.loss[n] += loss
    if is_update:
        history.updates[n] += 1
        history.stop_reason[n] = MAX_EPOCHS  # whatever it was, it spoke of the old weights


class Rule(NamedTuple):
    """The parameters that a visit needs, as plain numbers, so that compiled code can take them."""

    name: int  # DELTA, HEBB and so on, from rule.py
    rate: float
    tunes: bool  # it sets its own rate
    steepness: float  # the activation's largest slope
    decay: float
    l2: float
    sigmoid: bool
    linear: bool
    squared_loss: bool
    low_target: float  # that of the high class is 1
    zero_is_high: bool
    tie_is_mistake: bool
    fit_bias: bool
    online: bool  # it updates at each visit, and not once in an epoch
    exact: bool  # only the side of the margin that z is on matters, so ties are settled exactly
    passive: bool  # a record that is right changes nothing, so an engine may skip it

    @property
    def smooth(self) -> bool:
        return self.sigmoid or self.linear
