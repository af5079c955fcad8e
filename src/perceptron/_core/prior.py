"""The classes' shares, which a self-tuning sigmoid or softmax keeps in its bias.

Otherwise a feature that every record has would learn a part of them, and take that part away with
it when it is missing. Each class's count n is its total weight, plus 1/2. The prior is
ln(n_high / n_low), and for softmax ln(n) less its mean. A layer without counts has zeros for them.
"""

import numpy as np

from .._types import Floats
from ..rule import prior_change
from .layer import Layer
from .weights import move_bias

FIRST_COUNT = 0.5


def start_at_prior(layer: Layer, low_weights: Floats, high_weights: Floats) -> None:
    """Set each bias, from the total weight of its neuron's two sides."""
    high_count, low_count = layer.history.high_count, layer.history.low_count
    high_count[:] = high_weights + FIRST_COUNT
    if layer.multiclass:
        layer.weights.bias[:] = _softmax_prior(high_count)
    else:
        low_count[:] = low_weights + FIRST_COUNT
        layer.weights.bias[:] = np.log(high_count) - np.log(low_count)
    layer.weights.update_norm_bound()


def follow_prior(layer: Layer, n: int, is_high: bool, weight: float, t: int) -> float:
    """Count a stream's record, and move neuron n's bias by the change in its prior. Give that."""
    counts = layer.history.high_count if is_high else layer.history.low_count
    if not counts[n]:
        return 0.0
    change = prior_change(counts[n], weight)
    if not is_high:
        change = -change
    counts[n] += weight
    move_bias(layer.weights, n, change, t)
    return change


def follow_softmax_prior(layer: Layer, label: int, weight: float, t: int) -> None:
    """The same for softmax, whose prior keeps a mean of 0."""
    change = follow_prior(layer, label, True, weight, t)
    if change:
        n_classes = len(layer.weights.bias)
        for n in range(n_classes):
            move_bias(layer.weights, n, -change / n_classes, t)


def count_new_class(layer: Layer, index: int) -> None:
    """Give a neuron that has just joined a softmax its count, and all of them their new prior."""
    counts = layer.history.high_count
    if not counts.any():
        return
    old_prior = np.insert(_softmax_prior(np.delete(counts, index)), index, 0.0)
    counts[index] = FIRST_COUNT
    layer.weights.bias[:] += _softmax_prior(counts) - old_prior
    layer.weights.update_norm_bound()


def _softmax_prior(counts: Floats) -> Floats:
    logs = np.log(counts)
    return np.asarray(logs - logs.mean())
