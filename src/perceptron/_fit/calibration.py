"""Make a self-tuned sigmoid's probabilities add up to each class's count in the training records.

Logistic regression's optimum has that property, and the mean of a run nearly always comes close.
But where a rare class has few records for its features, the bias has not come down far enough.
"""

import numpy as np

from .._activations import probabilities
from .._core.layer import Layer
from .._engines.training_set import TrainingSet
from .._settings import Settings
from .._types import Bools, Floats
from .evaluation import net_inputs

_TOLERANCE = 0.025  # of a class's count
_LEAST_MISS = 0.25  # records; less would only show in a table of a few rows
_MOST_STEPS = 20


def calibrate(settings: Settings, layer: Layer, data: TrainingSet) -> Floats:
    """Shift the biases where the sums are off, and give the shifts. `data` is as it was trained."""
    shifts = np.zeros(layer.n_neurons)
    if not (settings.activation == "sigmoid" and settings.is_fully_automatic and settings.fit_bias):
        return shifts
    z = net_inputs(layer.weights.last(), data._replace(rows=range(len(data.labels))))
    for n in layer.submodels:
        weights = data.weights_for(layer.submodel(n))
        if weights is None:
            weights = np.ones(len(z))
        if layer.multiclass:
            shifts = _softmax_shifts(
                z, data.labels[:, np.newaxis] == layer.constants.label, weights
            )
        else:  # a sigmoid is a softmax of 0 and z
            is_high = data.labels == layer.constants.label[n]
            pair = np.column_stack([np.zeros(len(z)), z[:, n]])
            low, high = _softmax_shifts(pair, np.column_stack([~is_high, is_high]), weights)
            shifts[n] = high - low
    layer.weights.bias[:] += shifts
    layer.weights.update_norm_bound()
    return shifts


def _softmax_shifts(z: Floats, is_of_class: Bools, weights: Floats) -> Floats:
    """Lower the log loss by Newton's method on the biases alone, until the sums are close."""
    weights = weights / weights[weights > 0].min()
    counts = weights @ is_of_class
    shifts = np.zeros(len(counts))
    if np.count_nonzero(counts) < 2:
        return shifts
    allowed = np.where(counts > 0, np.maximum(_TOLERANCE * counts, _LEAST_MISS), np.inf)
    for _ in range(_MOST_STEPS):
        p = probabilities(z + shifts, softmax=True)
        sums = weights @ p
        if not (np.abs(counts - sums) > allowed).any():
            break
        curvature = np.diag(sums) - (p.T * weights) @ p
        step = np.linalg.lstsq(curvature, counts - sums, rcond=1e-10)[0]
        shifts += step / max(np.abs(step).max(), 1)  # a longer step could overshoot
    return shifts
