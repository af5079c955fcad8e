"""Try weights on records without learning from them."""

import math

import numpy as np

from .._core.layer import Layer
from .._core.options import VisitOptions
from .._core.weights import Line
from .._engines import Engine
from .._engines.training_set import TrainingSet
from .._errors import diverged
from .._exact import Scorer, grid_of, grid_of_number, grid_of_product, snap_number
from .._inputs.features import Rows, norm_bound
from .._model.model import scorer_of
from .._scaling.scaler import Scaler
from .._settings import Settings
from .._types import ALL, Bools, Floats, Indices, Selection

EXPLODED = 1e6  # times a linear neuron's targets


class Evaluator:
    """`data` has the records as the user gave them, and `scaler` says how training sees them."""

    def __init__(
        self, settings: Settings, engine: Engine, data: TrainingSet, scaler: Scaler | None
    ) -> None:
        self.settings = settings
        self.engine = engine
        self.data = data
        self.scaler = scaler

    def fits(self, layer: Layer, columns: Selection = ALL) -> Bools:
        """Tell which neurons, of the active ones as the user would get them, make no mistake.

        `columns` are those of the layer that the records have.
        """
        scorer = scorer_of(layer.weights, self.scaler, columns)
        trial = layer.with_arrays({"w": np.asarray(scorer.weights, order=self.data.weight_order)})
        trial.weights.bias[:] = scorer.biases
        trial.weights.scale[:] = 1
        trial.weights.update_norm_bound()
        margin = self.settings.margin
        trial.constants.margin[:] = snap_number(margin * scorer.divisor, grid_of_number(margin))
        if not scorer.grid:
            trial.weights.z_grid[:] = 0

        rows = self.data.rows
        start = 0
        size = 64  # on noisy data the first few records settle it
        while start < len(rows) and len(trial.active):
            clean = self._without_mistakes(trial, self.data, rows[start : start + size])
            trial = trial._replace(active=clean)
            start += size
            size *= 4
        fits = np.zeros(layer.n_neurons, bool)
        fits[trial.active] = True
        return fits[layer.submodels]

    def first_mistake(self, submodel: Layer, data: TrainingSet, rows: Indices) -> Indices:
        """Give the first of some rows that a submodel would learn from, or none."""
        trial = submodel.with_arrays({"w": submodel.weights.w})
        start = 0
        while start < len(rows):
            some = rows[start : 2 * start + 1]  # twice as many each time
            has_mistake = len(self._without_mistakes(trial, data, some)) == 0
            if has_mistake:
                return some if len(some) == 1 else self.first_mistake(submodel, data, some)
            start += len(some)
        return rows[:0]

    def errors(self, submodel: Layer, weighted: bool = False) -> float:
        """Count the records that a submodel gets wrong."""
        data, constants = self.data, submodel.constants
        scorer = scorer_of(submodel.weights, self.scaler)
        wanted = data.labels if submodel.multiclass else data.labels == constants.label
        wrong = scorer.classify(data.features, self.settings.at_zero == "positive") != wanted
        weights = data.weights_for(submodel)
        if weights is None or not weighted:
            return int(np.count_nonzero(wrong if weights is None else weights[wrong]))
        balance_grid = grid_of([constants.low_weight, constants.high_weight])
        grid = grid_of_product(data.weight_grid, balance_grid)
        return snap_number(float(weights[wrong].sum()), grid)

    def _without_mistakes(self, trial: Layer, data: TrainingSet, rows: Rows) -> Indices:
        """Give the active neurons that make no mistake on some rows, in visits at a rate of 0."""
        options = self.settings.visit_options._replace(rate=0.0)
        mistakes = trial.history.mistakes
        mistakes[:] = 0
        for part in data.parts(rows):
            self.engine(options, trial, trial.weights, part)
        if trial.multiclass:
            mistakes[:] = mistakes[0]
        clean: Indices = trial.active[mistakes[trial.active] == 0]
        return clean


def net_inputs(line: Line, data: TrainingSet) -> Floats:
    """Give each visit's z for each neuron, in plain floats and a block at a time."""
    features = data.features
    parts = data.parts(size=features.rows_per_block)
    return np.vstack([features.take(part.rows).dot(line.weights.T) + line.biases for part in parts])


def mean_abs_score(layer: Layer, data: TrainingSet, columns: Selection = ALL) -> float:
    """Give the typical size of z, or `EXPLODED` if it is less than that."""
    features = data.features
    weights, biases = layer.weights.last(columns)
    if not np.isfinite(weights).all():
        return math.inf
    if data.scaler:  # the inputs are about 1
        return max(norm_bound(weights) + norm_bound(biases), EXPLODED)
    if norm_bound(weights) * features.max_row_norm() + norm_bound(biases) < EXPLODED:
        return EXPLODED
    sizes = np.abs(Scorer(weights, biases, grid=0.0).net_inputs(features)).max(axis=1)
    if data.weights is not None:
        sizes *= data.weights / (data.weights.max() or 1)
    return max(float(sizes.mean()), EXPLODED)


def check_not_exploded(options: VisitOptions, size: float, first_size: float) -> None:
    """Refuse a linear neuron whose z has grown huge. A far start may still be coming closer."""
    if size > first_size:
        could_tune = options.online and not (options.tunes or options.decay)
        raise diverged(f"z has grown to {size:.2g}, for targets of -1 and 1", could_tune)
