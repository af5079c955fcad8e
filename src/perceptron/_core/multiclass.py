"""The visits of `MultiClass`, whose neurons learn as one. The first keeps the history of all.

The arguments are those of `visit`.
"""

import math

from ..rule import is_mistake, step_size
from .layer import Layer
from .options import VisitOptions
from .prior import follow_softmax_prior
from .record import Neurons, Record
from .visit import Outcome, count, current_rate, squared_length
from .weights import Weights, add, best_rival, find_z, settle, shrink, track_length


def visit_multiclass(
    options: VisitOptions,
    layer: Layer,
    scoring_weights: Weights,
    neurons: Neurons,
    x: Record,
    trace: list[Outcome] | None,
) -> bool:
    """The multi-class perceptron: on a mistake, raise the true class and lower its best rival."""
    find_z(scoring_weights, neurons, x, options.exact)
    z = scoring_weights.z
    label = x.label
    margin = layer.constants.margin[0]
    rival = best_rival(scoring_weights, label, x, z, options.exact)
    if rival < 0:
        return False
    lead = z[label] - z[rival]
    if options.exact:
        lead = settle(scoring_weights, label, rival, x, lead, margin)
        if math.isnan(lead):
            return False

    # From here it is one neuron whose z is the lead. A tie goes to the class that sorts first.
    is_wrong = is_mistake(1.0, lead, margin, label < rival, options.tie_is_mistake)
    output = 0.0 if is_wrong else 1.0
    error = 1 - output
    importance = x.weight * layer.constants.high_weight[label]
    shortfall = max(margin - lead, 0.0)
    q = 2 * squared_length(x, options.fit_bias)  # as two neurons move
    rate = current_rate(options, layer, 0, x, importance, error, q)
    step = importance * step_size(options.rule, rate, error, output, 1.0, shortfall, q)

    if options.l2 and options.online:
        for n in neurons:
            shrink(layer.weights, n, 1 - rate * options.l2)
    if step != 0:
        add(layer.weights, label, step, x, options.fit_bias)
        add(layer.weights, rival, -step, x, options.fit_bias)

    count(layer.history, 0, is_wrong, importance * shortfall, step != 0)
    if trace is not None:
        trace.append(Outcome(output, error, rate, importance, q, step, 0.0, rival, lead))
    return True


def visit_softmax(
    options: VisitOptions,
    layer: Layer,
    scoring_weights: Weights,
    neurons: Neurons,
    x: Record,
    trace: list[Outcome] | None,
) -> bool:
    """Softmax regression: the delta rule for each class, with its probability as the output."""
    find_z(scoring_weights, neurons, x, False)
    z = scoring_weights.z
    label = x.label
    winner = 0
    for n in neurons:
        if z[n] > z[winner]:
            winner = n

    p = scoring_weights.p
    total = 0.0
    for n in neurons:
        p[n] = math.exp(z[n] - z[winner])  # with the top taken off, this cannot overflow
        total += p[n]
    squared_error = 0.0
    for n in neurons:
        p[n] /= total
        error = (1.0 if n == label else 0.0) - p[n]
        squared_error += error * error

    importance = x.weight * layer.constants.high_weight[label]
    q = squared_length(x, options.fit_bias)
    rate = current_rate(options, layer, 0, x, importance, math.sqrt(squared_error), q)
    for n in neurons:
        error = (1.0 if n == label else 0.0) - p[n]
        y = 1.0 if n == label else -1.0
        step = importance * step_size(options.rule, rate, error, p[n], y, 0.0, q)
        if options.tunes:
            track_length(layer.weights, n, z[n], 1 - rate * options.l2, step, x)
        if options.l2 and options.online:
            shrink(layer.weights, n, 1 - rate * options.l2)
        add(layer.weights, n, step, x, options.fit_bias)
    if options.follows_prior:
        follow_softmax_prior(layer, label, importance, x.t)

    cross_entropy = math.log(total) + (z[winner] - z[label])
    count(layer.history, 0, winner != label, importance * cross_entropy, squared_error != 0)
    return True
