"""All that the rule changes as it runs: one or more neurons, as plain arrays."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from ._exact.bounds import require_finite_weights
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
N_FIELDS = 16


class Layer(NamedTuple):
    """A row of weights and a row of other numbers for each neuron.

    The mean of the weights over all visits is `weights - lag / visits`, where `lag` adds up each
    change times the visits that went before it. So averaging costs nothing between updates.
    """

    weights: Floats
    lag: Floats  # with no rows, unless the layer averages
    neurons: Floats
    active: Indices  # the neurons that are still learning

    @classmethod
    def blank(cls, labels: range, n_features: int) -> "Layer":
        """At rest a feature's weights lie side by side, which is what sparse records want."""
        neurons = np.zeros((len(labels), N_FIELDS))
        neurons[:, LABEL] = labels
        neurons[:, LOW_WEIGHT] = neurons[:, HIGH_WEIGHT] = 1
        weights = np.zeros((len(labels), n_features), order="F")
        return cls(weights, np.empty((0, 0)), neurons, np.arange(len(labels)))

    @property
    def averages(self) -> bool:
        return bool(len(self.lag))

    @property
    def visits(self) -> int:
        """How many visits the average is over."""
        neuron = self.neurons[0]
        return int(neuron[TIME] - neuron[START]) if len(self.lag) else 0

    def averaging(self, wanted: bool) -> "Layer":
        """Give the same weights with the average going on, started afresh or dropped."""
        if wanted == self.averages:
            return self
        neurons = self.neurons.copy()
        neurons[:, START], neurons[:, BIAS_LAG] = neurons[:, TIME], 0
        lag = np.zeros(self.weights.shape if wanted else (0, 0), order="F")
        return Layer(self.weights, lag, neurons, self.active)

    def copy(self, columns: Selection = ALL, order: Literal["C", "F"] = "F") -> "Layer":
        """Copy all the weights, or only those of some features."""

        def part(values: Floats) -> Floats:
            if isinstance(columns, slice) or not len(values):
                return np.array(values, order=order)
            return np.asarray(take_columns(values, columns), order=order)

        return Layer(part(self.weights), part(self.lag), self.neurons.copy(), self.active)

    def write(self, columns: Selection, part: "Layer") -> None:
        """Put back the weights that `copy` took."""
        self.weights[:, columns] = part.weights
        if self.averages:
            self.lag[:, columns] = part.lag

    def view(self, n: int) -> "Layer":
        """Give one neuron as a layer that shares this one's arrays."""
        row = slice(n, n + 1)
        return Layer(self.weights[row], self.lag[row], self.neurons[row], np.zeros(1, np.intp))

    def kept(self) -> tuple[Floats, Floats]:
        """Give the weights and biases that the user sees: their mean, if the layer averages."""
        biases = self.neurons[:, BIAS]
        if not self.visits:
            return self.weights, biases.copy()
        with np.errstate(all="ignore"):
            grid = self.neurons[:, GRID]
            weights = _mean(self.weights, self.lag, self.visits, grid[:, np.newaxis])
            return weights, _mean(biases, self.neurons[:, BIAS_LAG], self.visits, grid)

    def totals(self) -> tuple[Floats, Floats, int, float]:
        """Give `kept` as weights and biases, the number to divide them by, and their grid.

        A mean is seldom a short decimal, but the sum behind it is one, which keeps ties exact.
        """
        grids, visits = self.neurons[:, GRID].tolist(), self.visits
        grid = max(grids) if min(grids) else 0.0
        if not (grid and visits):
            return *self.kept(), 1, grid
        biases = _total(self.neurons[:, BIAS], self.neurons[:, BIAS_LAG], visits, grid)
        return _total(self.weights, self.lag, visits, grid), biases, visits, grid

    def require_finite(self) -> None:
        neurons = self.neurons
        require_finite_weights(self.weights, self.lag, neurons[:, BIAS], neurons[:, BIAS_LAG])


def take_columns(values: Floats, columns: Selection) -> Floats:
    return values[:, columns] if isinstance(columns, slice) else values.T.take(columns, axis=0).T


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
