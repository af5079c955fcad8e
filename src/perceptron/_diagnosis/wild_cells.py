"""Find a wild cell that has cost `fit` a feature.

One such cell sets its column's deviation, so the other values are scaled to nearly the same number.
That matters if they still tell something about the model's errors.
"""

import math
from typing import NamedTuple

import numpy as np

from .._engines.training_set import TrainingSet
from .._inputs.sparse import Sparse
from .._scaling.scaler import Scaler
from .._types import Floats
from .probe import Assessment

_SQUEEZED = 1 / 3  # of a deviation; the middle 80% of normal values span 2.6
_MOST_SUSPECTS = 10


class WildCell(NamedTuple):
    row: int
    column: int
    value: float
    low: float  # the middle 80% of the column's non-zero values lie from here
    high: float  # to here


def costly_wild_cell(found: Assessment, scaler: Scaler) -> WildCell | None:
    rows, errors = found.sample_of_errors()
    entries = Sparse.of(found.data.features.take(rows))
    has_value = entries.data != 0
    columns, values = entries.indices[has_value], entries.data[has_value]
    errors = errors[entries.row_indices()[has_value]]

    mean, deviation = scaler.means_and_deviations()
    n_values = np.bincount(columns, minlength=scaler.width)
    distances = np.bincount(columns, np.abs(values - mean[columns]), scaler.width)
    suspects = np.flatnonzero((distances < _SQUEEZED * deviation * n_values) & (n_values > 1))
    for j in suspects[np.argsort(-n_values[suspects], kind="stable")][:_MOST_SUSPECTS].tolist():
        own = columns == j
        low, high = np.quantile(values[own], [0.1, 0.9], method="nearest").tolist()
        is_squeezed = 0 < high - low < _SQUEEZED * deviation[j]
        if is_squeezed and _predicts(np.clip(values[own], low, high), errors[own]):
            row, value = _farthest(found.data, j, middle=(low + high) / 2)
            return WildCell(row, j, value, low, high)
    return None


def _predicts(values: Floats, errors: Floats) -> bool:
    """Tell whether values correlate with some neuron's errors, strongly and beyond chance."""
    values = values - values.mean()
    errors = errors - errors.mean(axis=0)
    lengths = np.linalg.norm(values) * np.linalg.norm(errors, axis=0)
    least = max(0.25, 4 / math.sqrt(len(values)))
    return bool((np.abs(values @ errors) > least * lengths).any())


def _farthest(data: TrainingSet, j: int, middle: float) -> tuple[int, float]:
    """Give the row and the value of the cell in column j that lies farthest from the middle."""
    row, value = 0, middle
    for part in data.parts(size=data.features.rows_per_block):
        entries = Sparse.of(data.features.take(part.rows))
        own = np.flatnonzero((entries.indices == j) & (entries.data != 0))
        if len(own):
            i = own[np.abs(entries.data[own] - middle).argmax()]
            if abs(entries.data[i] - middle) > abs(value - middle):
                row, value = int(part.rows[entries.row_indices()[i]]), float(entries.data[i])
    return row, value
