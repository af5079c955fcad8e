"""What a layer learns from: records, their labels, and how much each counts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._core.layer import Layer, Order
from .._exact import grid_of, grid_of_product
from .._inputs.features import BLOCK_ENTRIES, Features, Rows, as_index
from .._inputs.labels import Labels
from .._scaling.scaler import Scaler
from .._types import Array, Floats

# An engine is called for a part at a time, since compiled code cannot see Ctrl-C.
PART_ENTRIES = 2**22
PART_ROWS = 2**18


class TrainingSet(NamedTuple):
    """An engine must call `features.check_finite()` before it relies on a value being finite.

    The compiled one notices NaN and infinity as it goes, which spares a pass over the data.
    """

    features: Features
    labels: Array  # each record's class, by its number
    weights: Floats | None
    weight_grid: float
    rows: Rows  # the records to visit, in order: all those whose weight is not zero
    scaler: Scaler | None = None  # in a stream: what takes in each record before its visit

    def parts(self, rows: Rows | None = None, size: int | None = None) -> Iterator["TrainingSet"]:
        """Cut the visits, or those of other rows, into short pieces."""
        rows = self.rows if rows is None else rows
        entries = PART_ENTRIES if self.features.is_native else BLOCK_ENTRIES  # others are converted
        size = size or min(max(entries // self.features.entries_per_row, 1), PART_ROWS)
        for start in range(0, len(rows), size):
            yield self._replace(rows=rows[start : start + size])

    def visited(self) -> tuple[Array, Floats | None]:
        """Give the labels and weights in the order of the visits."""
        index = as_index(self.rows)
        return self.labels[index], None if self.weights is None else self.weights[index]

    @property
    def weight_order(self) -> Order:
        """A dense record meets one neuron's weights at a time, and a sparse one a feature's."""
        return "F" if self.features.is_sparse else "C"

    @property
    def weight(self) -> float:
        """The total weight of the visits, before any balancing."""
        if self.weights is None:
            return len(self.rows)
        return float(self.weights[as_index(self.rows)].sum())

    def total_weight(self, submodel: Layer) -> float:
        """The same, after this neuron's balancing."""
        return self._replace(weights=self.weights_for(submodel)).weight

    def weights_for(self, submodel: Layer) -> Floats | None:
        """Give how much each record counts for a neuron, or None if all count as 1."""
        constants = submodel.constants
        low, high = constants.low_weight, constants.high_weight
        if {*low.tolist(), *high.tolist()} == {1}:
            return self.weights
        if submodel.multiclass:
            balance = high[self.labels]
        else:
            balance = np.where(self.labels == constants.label, high, low)
        return balance if self.weights is None else self.weights * balance


def record_weights(
    labels: Labels, sample_weight: Floats | None, class_weights: Floats | None
) -> tuple[Floats | None, float, Rows]:
    """Give the `weights`, `weight_grid` and `rows` of a `TrainingSet`."""
    every_row = range(len(labels.codes))
    factors = [] if sample_weight is None else [sample_weight]
    if class_weights is not None:
        factors.append(class_weights[labels.codes])
    if not factors:
        return None, 1.0, every_row
    with np.errstate(over="ignore"):
        weights = np.prod(factors, axis=0)
    grid = grid_of_product(*(grid_of([factor]) for factor in factors))
    rows = every_row if weights.all() else np.flatnonzero(weights)
    return weights, grid, rows
