"""What a layer is taught: records, their labels, and how much each counts."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from ._exact.grids import grid_of, grid_of_product
from ._inputs.features import BLOCK_CELLS, Features, Rows, as_index
from ._inputs.labels import Labels
from ._layer import HIGH_WEIGHT, LABEL, LOW_WEIGHT, Layer
from ._types import Array, Floats

# An engine is called for a part at a time, since compiled code cannot see Ctrl-C.
PART_CELLS = 2**22
PART_ROWS = 2**18


class Lesson(NamedTuple):
    """An engine must call `features.max_row_norm()` before it relies on a value being finite.

    The compiled one notices NaN and infinity as it goes, which spares a pass over the data.
    """

    features: Features
    labels: Array  # each record's class, by its number
    weights: Floats | None
    weight_grid: float
    rows: Rows  # the records to visit, in order: all those whose weight is not zero

    def parts(self, rows: Rows | None = None, size: int | None = None) -> Iterator["Lesson"]:
        """Cut the visits, or those of other rows, into short lessons."""
        rows = self.rows if rows is None else rows
        cells = PART_CELLS if self.features.is_native else BLOCK_CELLS  # others are converted
        size = size or min(max(cells // self.features.cells_per_row, 1), PART_ROWS)
        for start in range(0, len(rows), size):
            yield Lesson(*self[:-1], rows[start : start + size])

    def visited(self) -> tuple[Array, Floats | None]:
        """Give the labels and weights in the order of the visits."""
        index = as_index(self.rows)
        return self.labels[index], None if self.weights is None else self.weights[index]

    @property
    def weight_order(self) -> Literal["C", "F"]:
        """A dense record meets one neuron's weights at a time, and a sparse one a feature's."""
        return "F" if self.features.is_sparse else "C"

    def total_weight(self, unit: Layer) -> float:
        weights = self.weights_for(unit)
        return len(self.rows) if weights is None else float(weights[as_index(self.rows)].sum())

    def weights_for(self, unit: Layer) -> Floats | None:
        """Give how much each record counts for a neuron, or None if all count as 1."""
        sides = unit.neurons[:, LOW_WEIGHT : HIGH_WEIGHT + 1]
        if (sides == 1).all():
            return self.weights
        is_high = (self.labels == unit.neurons[0, LABEL]).view(np.uint8)
        balance: Floats = sides[self.labels, 1] if unit.multiclass else sides[0, is_high]
        return balance if self.weights is None else self.weights * balance


def plan_lesson(
    features: Features, labels: Labels, sample_weight: Floats | None, class_weight: object
) -> Lesson:
    every_row = range(features.shape[0])
    factors = [] if sample_weight is None else [sample_weight]
    if isinstance(class_weight, dict):
        factors.append(weights_of_classes(class_weight, labels.classes)[labels.codes])
    if not factors:
        return Lesson(features, labels.codes, None, 1.0, every_row)
    features.check_finite()  # no engine will see the records of weight zero
    with np.errstate(over="ignore"):
        weights = np.prod(factors, axis=0)
    grid = grid_of_product(*(grid_of([factor]) for factor in factors))
    rows = every_row if weights.all() else np.flatnonzero(weights)
    return Lesson(features, labels.codes, weights, grid, rows)


def weights_of_classes(class_weight: dict[object, float], classes: Array) -> Floats:
    labels = classes.tolist()
    is_whole = all(label in class_weight for label in labels)  # a fold may lack a class
    for label in class_weight:
        if not is_whole and label not in labels:
            raise ValueError(
                f"class_weight names the label {label!r}, but the classes are {labels}. "
                "Use those as its keys."
            )
    return np.array([class_weight.get(label, 1.0) for label in labels])
