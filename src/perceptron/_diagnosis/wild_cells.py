"""Find a wild value that has cost `fit` a feature: one cell, or a code for a gap such as -999.

It sets its column's deviation, so the other values are scaled to nearly the same number. That
matters if they still tell something about the model's errors.
"""

import math
from typing import NamedTuple

import numpy as np

from .._engines.training_set import TrainingSet
from .._inputs.sparse import Sparse
from .._scaling.scaler import Scaler
from .._types import Floats, Indices
from .probe import Assessment

_SQUEEZED = 1 / 3  # of a deviation; the middle 80% of normal values span 2.6
_NEAR = 0.05  # of a deviation, as the codes 997 and 998 are to 999
_MOST_SUSPECTS = 10


class WildCell(NamedTuple):
    row: int
    column: int
    value: float
    n_others: int  # rows with the same value
    low: float  # the middle 80% of the column's other non-zero values lie from here
    high: float  # to here


def costly_wild_cell(found: Assessment, scaler: Scaler) -> WildCell | None:
    rows, errors = found.sample_of_errors()
    deviation = scaler.deviations()
    entries = Sparse.of(found.data.features.take(rows))
    entries = entries.where((entries.data != 0) & (deviation[entries.indices] > 0))
    columns, values = entries.indices.astype(np.intp), entries.data
    errors = errors[entries.row_indices()]

    for side in (1, -1):
        extremes = np.full(scaler.width, -np.inf)
        np.maximum.at(extremes, columns, side * values)
        is_other = side * values < (extremes - _NEAR * deviation)[columns]
        for j in _suspects(columns[is_other], values[is_other], deviation):
            own = (columns == j) & is_other
            low, high = np.quantile(values[own], [0.1, 0.9], method="nearest").tolist()
            is_squeezed = 0 < high - low < _SQUEEZED * deviation[j]
            # A code for a gap is sure to be wrong, whereas a lone value may well be true.
            is_code = np.count_nonzero((columns == j) & ~is_other) > 1 + own.sum() / 100
            least = 0.1 if is_code else 0.25
            if is_squeezed and _predicts(np.clip(values[own], low, high), errors[own], least):
                return _farthest(found.data, j, low, high)
    return None


def _suspects(columns: Indices, values: Floats, deviation: Floats) -> list[int]:
    """Give the fullest of the columns in which these values lie close to each other."""
    width = len(deviation)
    n_values = np.bincount(columns, minlength=width)
    means = np.bincount(columns, values, width) / np.maximum(n_values, 1)
    distances = np.bincount(columns, np.abs(values - means[columns]), width)
    close = np.flatnonzero((distances < _SQUEEZED * deviation * n_values) & (n_values > 1))
    fullest: list[int] = close[np.argsort(-n_values[close], kind="stable")].tolist()
    return fullest[:_MOST_SUSPECTS]


def _predicts(values: Floats, errors: Floats, least: float) -> bool:
    """Tell whether values correlate with some neuron's errors, by so much and beyond chance."""
    values = values - values.mean()
    errors = errors - errors.mean(axis=0)
    lengths = np.linalg.norm(values) * np.linalg.norm(errors, axis=0)
    least = max(least, 4 / math.sqrt(len(values)))
    return bool((np.abs(values @ errors) > least * lengths).any())


def _farthest(data: TrainingSet, j: int, low: float, high: float) -> WildCell:
    """Give the cell of column j that lies farthest from the middle of its usual values."""
    rows, values = [], []
    for part in data.parts(size=data.features.rows_per_block):
        entries = Sparse.of(data.features.take(part.rows))
        own = (entries.indices == j) & (entries.data != 0)
        rows.append(np.asarray(part.rows)[entries.row_indices()[own]])
        values.append(entries.data[own])
    column = np.concatenate(values)
    middle = (low + high) / 2
    i = np.abs(column - middle).argmax()
    return WildCell(
        row=np.concatenate(rows).item(i),
        column=j,
        value=column.item(i),
        n_others=int(np.count_nonzero(column == column[i])) - 1,
        low=low,
        high=high,
    )
