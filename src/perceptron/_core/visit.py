"""What happens to one record. Every engine runs this very code, and Numba compiles it."""

import math
from typing import NamedTuple

from ..rule import decayed_rate, distance, is_high, is_mistake, sigmoid, step_size, tuned_rate
from .layer import History, Layer
from .options import VisitOptions
from .prior import follow_prior
from .record import Neurons, Record
from .weights import Weights, add, find_z, settle, shrink, track_length


def visit(
    options: VisitOptions,
    layer: Layer,
    scoring_weights: Weights,
    neurons: Neurons,
    x: Record,
    trace: "list[Outcome] | None",
) -> bool:
    """Show the record x to each of some neurons, and let them learn from it.

    z comes from `scoring_weights`: the layer's own, or in a batch those that it began with.
    `trace` is None, or a list that receives the intermediate values.

    The result is True, except in compiled code that must leave a near-tie to Python.
    """
    constants = layer.constants
    find_z(scoring_weights, neurons, x, options.exact)  # z = w·x + b
    for n in neurons:
        y = 1.0 if x.label == constants.label[n] else -1.0
        z = scoring_weights.z[n]
        margin = constants.margin[n]
        if options.exact:  # rounding must not decide a tie
            z = settle(scoring_weights, n, None, x, z, y * margin)
            if math.isnan(z):
                return False

        target = 1.0 if y > 0 else options.low_target
        output = activate(options, y, z, margin)
        error = target - output

        # The textbook's step is rate * error. Other rules need the shortfall and q as well.
        importance = x.weight * (constants.high_weight[n] if y > 0 else constants.low_weight[n])
        shortfall = margin - y * z if y * z < margin else 0.0
        q = squared_length(x, options.fit_bias)
        rate = current_rate(options, layer, n, x, importance, error, q)
        step = importance * step_size(options.rule, rate, error, output, y, shortfall, q)

        if options.tunes:
            track_length(layer.weights, n, z, 1 - rate * options.l2, step, x)
        if options.l2 and options.online:
            shrink(layer.weights, n, 1 - rate * options.l2)  # w *= 1 - rate * l2
        if step != 0:
            add(layer.weights, n, step, x, options.fit_bias)  # w += step * x, and b += step
        prior_change = 0.0
        if options.follows_prior:
            prior_change = follow_prior(layer, n, y > 0, importance, x.t)

        is_wrong, loss = mistake_and_loss(options, y, z, error, shortfall)
        count(layer.history, n, is_wrong, importance * loss, step != 0)
        if trace is not None:
            trace.append(Outcome(output, error, rate, importance, q, step, prior_change))
    return True


def activate(options: VisitOptions, y: float, z: float, margin: float) -> float:
    """Give the neuron's output. Inside its margin, a step neuron counts as answering wrongly."""
    if options.linear:
        return z
    if options.sigmoid:
        return sigmoid(z)
    answer = -y if is_mistake(y, z, margin, options.zero_is_high, options.tie_is_mistake) else y
    return 1.0 if answer > 0 else options.low_target


def squared_length(x: Record, fit_bias: bool) -> float:
    """Give q. A bias that learns is a weight on one more input, of 1."""
    return x.squared_norm + 1 if fit_bias else x.squared_norm


def current_rate(
    options: VisitOptions,
    layer: Layer,
    n: int,
    x: Record,
    importance: float,
    error: float,
    q: float,
) -> float:
    """Give this visit's learning rate. Self-tuning first adds to `squared_gradients`."""
    if not options.tunes:
        return decayed_rate(options.rate, layer.weights.time[n] + x.t + 1, options.decay)
    squared_gradients = layer.history.squared_gradients
    squared_gradients[n] += (importance * error) * (importance * error) * q
    way_to_go = current_distance(layer, n, options.fit_bias)
    return tuned_rate(squared_gradients[n], way_to_go, importance * q, options.steepness)


def current_distance(layer: Layer, n: int, fit_bias: bool) -> float:
    """Give D, from all the trained weights and biases that share neuron n's rate."""
    weights = layer.weights
    sharing = range(len(weights.bias)) if layer.multiclass else range(n, n + 1)
    total = 0.0
    for k in sharing:
        total += weights.squared_length[k]
        if fit_bias:
            total += weights.bias[k] * weights.bias[k]
    return distance(total)


def mistake_and_loss(
    options: VisitOptions, y: float, z: float, error: float, shortfall: float
) -> tuple[bool, float]:
    """Tell whether a visit was a mistake, and give its loss."""
    if not (options.sigmoid or options.linear):
        return error != 0, shortfall
    is_wrong = is_high(z, options.zero_is_high) != (y > 0)
    if options.squared_loss:
        return is_wrong, 0.5 * error * error
    return is_wrong, shortfall + math.log1p(math.exp(-abs(z)))  # the log loss


def count(history: History, n: int, is_wrong: bool, loss: float, is_update: bool) -> None:
    """Count a visit towards `mistakes_`, `losses_` and `n_updates_`."""
    history.loss[n] += loss
    if is_wrong:
        history.mistakes[n] += 1
    if is_update:
        history.updates[n] += 1


class Outcome(NamedTuple):
    """What a visit tells a trace."""

    output: float
    error: float
    rate: float
    importance: float
    q: float
    step: float
    prior_change: float
    rival: int = 0  # in a `MultiClass`: the best of the other classes,
    lead: float = 0.0  # and the true class's lead over it
