"""What a call can change in place, and the way back."""

import math

import numpy as np

from .._core.layer import Layer
from .._core.options import VisitOptions
from .._core.prior import FIRST_COUNT
from .._core.visit import current_distance
from .._model.model import Model
from .._types import ALL, Floats, Selection
from ..rule import decayed_rate, prior_change, tuned_rate


class Backup:
    """Saves a model before each call, and puts it back if the call fails."""

    def __init__(self, model: Model) -> None:
        self._model = model
        # The wide arrays have a row for each feature.
        self._wide = [array.T for array in model.layer.by_feature().values()]
        self._small = [model.layer.numbers]
        if model.scaler:
            wide, small = model.scaler.changing_arrays()
            self._wide += wide
            self._small += small

    def save(self, columns: Selection) -> None:
        """Copy all that records can change, if they meet only these columns."""
        model = self._model
        self._columns = columns
        self._fields = vars(model).copy()
        self._n_names = len(model.encoder.vocabulary) if model.encoder else 0
        self._small_copies = [*map(np.ndarray.copy, self._small)]
        self._wide_copies: list[Floats]
        if columns is ALL:
            self._wide_copies = [*map(np.ndarray.copy, self._wide)]
        elif isinstance(columns, slice):
            self._wide_copies = [array[columns].copy() for array in self._wide]
        else:
            self._wide_copies = [array.take(columns, 0) for array in self._wide]

    def restore(self) -> None:
        for array, copy in zip(self._wide, self._wide_copies):
            array[self._columns] = copy
        for array, copy in zip(self._small, self._small_copies):
            array[:] = copy
        vars(self._model).update(self._fields)
        if self._model.encoder:
            self._model.encoder.vocabulary.cut_to(self._n_names)


def may_change_every_weight(
    options: VisitOptions, layer: Layer, visits: int, weight: float
) -> bool:
    """Tell whether `l2` could change, in so many visits, weights that the records do not meet.

    `weight` is the records' total, before any balancing.
    """
    if not options.l2 or visits == 0:
        return False
    if not options.tunes:  # the rate only falls, so the next visit's is the highest
        rate = decayed_rate(options.rate, layer.weights.time.min() + 1, options.decay)
    elif visits == 1 or options.fit_bias:
        # With a bias, q is at least 1, so a visit adds at most 4 to |w|, and 2 to D.
        farthest = max(current_distance(layer, n, options.fit_bias) for n in layer.submodels)
        farthest += 2 * (visits - 1)
        if options.follows_prior and visits > 1:
            weight *= max(layer.constants.low_weight.max(), layer.constants.high_weight.max())
            farthest += prior_change(FIRST_COUNT, weight) * math.sqrt(layer.n_neurons)
        least_gradients = layer.history.squared_gradients[layer.submodels].min()
        rate = tuned_rate(least_gradients + 1e-300, farthest, q=0.0, steepness=0.0)
    else:
        return True
    return layer.weights.may_rescale(1 - rate * options.l2, visits)
