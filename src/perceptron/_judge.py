"""Try weights on records without learning from them."""

import math

import numpy as np

from ._engines import Engine
from ._exact.bounds import norm_bound
from ._exact.grids import grid_of, grid_of_number, grid_of_product, snap_number
from ._exact.scores import Scorer
from ._inputs.features import Rows
from ._layer import (
    BIAS,
    GRID,
    HIGH_WEIGHT,
    LABEL,
    LOW_WEIGHT,
    MARGIN,
    MISTAKES,
    SCALE,
    Z_GRID,
    Layer,
)
from ._lesson import Lesson
from ._model import classify, scorer_of
from ._scaling import Scaler
from ._settings import Settings
from ._types import Bools, Indices

EXPLODED = 1e6  # times a linear neuron's targets


class Judge:
    """`lesson` has the records as the user gave them, and `scaler` says how training sees them."""

    def __init__(
        self, settings: Settings, engine: Engine, lesson: Lesson, scaler: Scaler | None
    ) -> None:
        self.settings, self.engine, self.lesson, self.scaler = settings, engine, lesson, scaler
        self._rule = settings.learning_rule._replace(learns=False)

    def fits(self, layer: Layer) -> Bools:
        """Tell which active neurons, as the user would get them, make no mistake in one pass."""
        scorer, neurons, margin = (
            scorer_of(layer, self.scaler),
            layer.neurons.copy(),
            self.settings.margin,
        )
        neurons[:, BIAS], neurons[:, SCALE] = scorer.biases, 1
        neurons[:, MARGIN] = snap_number(margin * scorer.divisor, grid_of_number(margin))
        if self.scaler or not neurons[:, GRID].all():  # these weights may be on no decimal grid
            neurons[:, Z_GRID] = 0
        weights = np.asarray(scorer.weights, order=self.lesson.weight_order)
        trial, rows = layer._replace(weights=weights, neurons=neurons), self.lesson.rows
        start, size = 0, 64  # on noisy data the first few records settle it
        while start < len(rows) and len(trial.active):
            clean = self._clean(trial, self.lesson, rows[start : start + size])
            trial, start, size = trial._replace(active=clean), start + size, 4 * size
        return np.isin(layer.active, trial.active)

    def first_mistake(self, layer: Layer, lesson: Lesson, rows: Indices) -> Indices:
        """Give the first of some rows that the active neuron would learn from, or none."""
        trial, start = layer._replace(neurons=layer.neurons.copy()), 0
        while len(some := rows[start : 2 * start + 1]):
            if not len(self._clean(trial, lesson, some)):
                return some if len(some) == 1 else self.first_mistake(layer, lesson, some)
            start += len(some)
        return some

    def errors(self, unit: Layer, weighted: bool = False) -> float:
        """Count the records that one neuron, or a layer that multiclass, gets wrong."""
        lesson, scorer = self.lesson, scorer_of(unit, self.scaler)
        wanted = lesson.labels if unit.multiclass else lesson.labels == unit.neurons[0, LABEL]
        wrong = classify(scorer, lesson.features, self.settings.at_zero) != wanted
        weights = lesson.weights_for(unit)
        if weights is None or not weighted:
            return int(np.count_nonzero(wrong if weights is None else weights[wrong]))
        balance = grid_of([unit.neurons[:, [LOW_WEIGHT, HIGH_WEIGHT]]])
        return snap_number(
            float(weights[wrong].sum()), grid_of_product(lesson.weight_grid, balance)
        )

    def _clean(self, trial: Layer, lesson: Lesson, rows: Rows) -> Indices:
        """Give the active neurons that make no mistake on some rows."""
        trial.neurons[:, MISTAKES] = 0
        for part in lesson.parts(rows):
            self.engine(self._rule, trial, trial, part)
        clean: Indices = trial.active[trial.neurons[trial.active, MISTAKES] == 0]
        return clean


def loudness(layer: Layer, lesson: Lesson) -> float:
    """Give the typical size of z, or `EXPLODED` if it is less than that."""
    features, (weights, biases) = lesson.features, layer.last()
    if not np.isfinite(weights).all():
        return math.inf
    if norm_bound(weights) * features.max_row_norm() + norm_bound(biases) < EXPLODED:
        return EXPLODED
    sizes = np.abs(Scorer(weights, biases, grid=0.0).net_inputs(features)).max(axis=1)
    if lesson.weights is not None:
        sizes *= lesson.weights / (lesson.weights.max() or 1)
    return max(float(sizes.mean()), EXPLODED)
