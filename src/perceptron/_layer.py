"""All that the rule changes as it runs: one or more neurons, as plain arrays."""

import math
from typing import Literal, NamedTuple, get_args

import numpy as np

from ._exact.bounds import norm_bound, require_finite_weights
from ._exact.grids import WEIGHT_LIMIT
from ._types import ALL, Floats, Indices, Selection, StopReason

STOP_REASONS: tuple[StopReason, ...] = get_args(StopReason)
MAX_EPOCHS, CONVERGED, CYCLE, STALLED = range(4)

# Beside its weights, a neuron is a row of numbers. These are the places in that row.
LABEL = 0  # the class that it fires for
BIAS = 1
MARGIN = 2
LOW_WEIGHT = 3  # with HIGH_WEIGHT, what class_weight="balanced" came to
HIGH_WEIGHT = 4
GRID = 5  # the decimal grid of its weights
Z_GRID = 6  # that of z and the margin, for the records at hand
BIAS_LAG = 7
TIME = 8  # visits so far
START = 9  # the time at which averaging began
UPDATES = 10
MISTAKES = 11  # in this epoch, or in the stream
LOSS = 12  # likewise
STOP = 13  # an index into STOP_REASONS
SEEN = 14  # the total weight of the stream's records
GRADIENTS = 15  # G, from which a self-tuning neuron sets its rate
SHRINKS = 16  # 1 under a penalty, which multiplies the stored weights by SCALE
SCALE = 17
MASS = 18  # the sum of SCALE over the visits that are averaged
N_FIELDS = 19

# Below these, the scale is multiplied into the weights. An average loses digits sooner.
SMALLEST_SCALE, SMALLEST_AVERAGED_SCALE = 1e-60, 1e-5


class Layer(NamedTuple):
    """A row of weights and a row of other numbers for each neuron.

    The mean of the weights over all visits is `weights - lag / visits`, where `lag` adds up each
    change times the visits that went before it. So averaging costs nothing between updates.
    Under a penalty, `MASS` takes the place of the number of visits in both.
    """

    weights: Floats
    lag: Floats  # with no rows, unless the layer averages
    neurons: Floats
    active: Indices  # the neurons that are still learning
    multiclass: bool  # they learn as one, and the first keeps the score and stands for all

    @classmethod
    def blank(cls, n_classes: int, n_features: int, multiclass: bool) -> "Layer":
        """Two classes need only one neuron, which fires for the second, unless they compete."""
        labels = range(1 if n_classes == 2 and not multiclass else 0, n_classes)
        neurons = np.zeros((len(labels), N_FIELDS))
        neurons[:, LABEL] = labels
        neurons[:, LOW_WEIGHT] = neurons[:, HIGH_WEIGHT] = neurons[:, SCALE] = 1
        # At rest a feature's weights lie side by side, which is what sparse records want.
        weights = np.zeros((len(labels), n_features), order="F")
        active = np.arange(1 if multiclass else len(labels))
        return cls(weights, np.empty((0, 0)), neurons, active, multiclass)

    @property
    def learners(self) -> Indices:
        """The rows that the active neurons stand for."""
        return np.arange(len(self.neurons)) if self.multiclass else self.active

    @property
    def averages(self) -> bool:
        return bool(len(self.lag))

    @property
    def visits(self) -> int:
        """How many visits the average is over."""
        number = self.neurons.item
        return int(number(0, TIME) - number(0, START)) if len(self.lag) else 0

    def averaging(self, wanted: bool) -> "Layer":
        """Give the same weights with the average going on, started afresh or dropped."""
        if wanted == self.averages:
            return self
        neurons = self.neurons.copy()
        neurons[:, START], neurons[:, BIAS_LAG], neurons[:, MASS] = neurons[:, TIME], 0, 0
        lag = np.zeros(self.weights.shape if wanted else (0, 0), order="F")
        return self._replace(lag=lag, neurons=neurons)

    def shrinking(self, wanted: bool) -> "Layer":
        """Give the same weights, stored for a run with a penalty or for one without."""
        if wanted == self.neurons.item(0, SHRINKS):
            return self
        weights, lag, neurons = self.weights, self.lag, self.neurons.copy()
        if not wanted:
            weights = np.asfortranarray(self.last()[0])
            lag = np.asfortranarray((weights - self.kept()[0]) * self.visits) if len(lag) else lag
        neurons[:, SHRINKS], neurons[:, SCALE], neurons[:, MASS] = wanted, 1, self.visits
        neurons[:, GRID] = 0
        return self._replace(weights=weights, lag=lag, neurons=neurons)

    def copy(self, columns: Selection = ALL, order: Literal["C", "F"] = "F") -> "Layer":
        """Copy all the weights, or only those of some features."""
        weights, lag = _copy(self.weights, columns, order), _copy(self.lag, columns, order)
        return Layer(weights, lag, self.neurons.copy(), self.active, self.multiclass)

    def in_feature_order(self) -> "Layer":
        """Give the layer as it rests, with each feature's weights side by side."""
        return Layer(np.asfortranarray(self.weights), np.asfortranarray(self.lag), *self[2:])

    def write(self, columns: Selection, part: "Layer") -> None:
        """Put back the weights that `copy` took."""
        self.weights[:, columns] = part.weights
        if self.averages:
            self.lag[:, columns] = part.lag

    def view(self, n: int) -> "Layer":
        """Give neuron n as a layer that shares this one's arrays; or all, if they compete."""
        return self if self.multiclass else self.row(n)

    def row(self, n: int) -> "Layer":
        row, first = slice(n, n + 1), np.zeros(1, np.intp)
        return Layer(self.weights[row], self.lag[row], self.neurons[row], first, False)

    def last(self) -> tuple[Floats, Floats]:
        """Give the rule's own weights and biases."""
        shrinks, biases = self.neurons.item(0, SHRINKS), self.neurons[:, BIAS].copy()
        return self.weights * self.neurons[:, [SCALE]] if shrinks else self.weights, biases

    def kept(self) -> tuple[Floats, Floats]:
        """Give the weights and biases that the user sees: their mean, if the layer averages."""
        if not self.visits:
            return self.last()
        with np.errstate(all="ignore"):
            neurons, visits, weights = self.neurons, self.visits, self.weights
            if neurons.item(0, SHRINKS):
                weights = weights * (neurons[:, [MASS]] / visits)
            biases = _mean(neurons[:, BIAS], neurons[:, BIAS_LAG], visits, neurons[:, GRID])
            return _mean(weights, self.lag, visits, neurons[:, [GRID]]), biases

    def totals(self) -> tuple[Floats, Floats, int, float]:
        """Give `kept` as weights and biases, the number to divide them by, and their grid.

        A mean is seldom a short decimal, but the sum behind it is one, which keeps ties exact.
        """
        grids, visits = self.neurons[: 1 if self.multiclass else None, GRID].tolist(), self.visits
        grid = max(grids) if min(grids) else 0.0
        if not (grid and visits):
            return *self.kept(), 1, grid
        biases = _total(self.neurons[:, BIAS], self.neurons[:, BIAS_LAG], visits, grid)
        return _total(self.weights, self.lag, visits, grid), biases, visits, grid

    def require_finite(self) -> None:
        if not math.isfinite(norm_bound(self.weights) + norm_bound(self.neurons)):
            require_finite_weights(self.weights, self.neurons[:, [BIAS, BIAS_LAG, GRADIENTS]])
        if len(self.lag):
            require_finite_weights(self.lag)


def take_columns(values: Floats, columns: Selection) -> Floats:
    return values[:, columns] if isinstance(columns, slice) else values.T.take(columns, axis=0).T


def _copy(values: Floats, columns: Selection, order: Literal["C", "F"]) -> Floats:
    if not len(values):
        return values
    if isinstance(columns, slice):
        return values.copy(order)
    return np.asarray(take_columns(values, columns), order=order)


def _total(last: Floats, lag: Floats, visits: int, grid: float) -> Floats:
    if grid == 1:
        return last * visits - lag
    total: Floats = (np.rint(last * grid) * visits - np.rint(lag * grid)) / grid
    return total


def _mean(last: Floats, lag: Floats, visits: int, grid: Floats) -> Floats:
    mean = last - lag / visits
    if not grid.any():
        return mean
    total, lagging = np.rint(last * grid) * visits, np.rint(lag * grid)
    is_exact = (np.maximum(np.abs(total), np.abs(lagging)) < WEIGHT_LIMIT) & (grid > 0)
    return np.where(is_exact, (total - lagging) / (visits * grid), mean)
