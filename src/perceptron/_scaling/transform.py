"""From one record to its inputs, which are listed in the scaler's buffers.

A record's `values[i]` lies in `columns[i]`. Below, j is a column, and `size` is the number of
inputs listed so far. `listed` gives them at the end.
"""

from collections.abc import Sequence
from typing import Protocol

from .._types import Floats, Indices
from .statistics import HAS, MEASUREMENT, NO_COLUMN, PLAIN, WARM_UP, Buffers, ScalerView
from .zeros import scaled_zero, zero_strength

LONGEST = 25.0  # the mean square of a record's inputs, above which it counts for less
_LEAST_SHARE = 1e-200  # of its weight; a wilder record would overflow the update, so it is skipped
REFUSED = -1  # in place of a size: the record has a derived feature itself


def transform_to_learn(
    scaler: ScalerView, columns: Sequence[int], values: Sequence[float], weight: float
) -> tuple[int, float]:
    """List one input for each column. Give their number, and the weight that the record keeps."""
    size = _list_shifts(scaler, 0)
    size = _expand_and_scale(scaler, columns, values, size, joins_shifts=True)
    damping = _damping(scaler, size)
    if damping < _LEAST_SHARE:
        return 0, 0.0
    return size, weight * damping


def transform_to_predict(
    scaler: ScalerView, columns: Sequence[int], values: Sequence[float]
) -> int:
    """The same, but a centred column's shift is an input of its own. Give their number or REFUSED.

    That shift is a part of the user's bias, so the bound on z's rounding error must count it.
    """
    size = _expand_and_scale(scaler, columns, values, 0, joins_shifts=False)
    if size == REFUSED:
        return REFUSED
    return _list_shifts(scaler, size)


class _HasBuffers(Protocol):
    @property
    def buffers(self) -> Buffers: ...


def listed(scaler: _HasBuffers, size: int) -> tuple[Indices, Floats]:
    """Give the columns and the inputs of the record that was transformed last."""
    return scaler.buffers.columns[:size], scaler.buffers.inputs[:size]


def _expand_and_scale(
    scaler: ScalerView,
    columns: Sequence[int],
    values: Sequence[float],
    size: int,
    joins_shifts: bool,
) -> int:
    """List the inputs of a record's values, and those of the features derived from them."""
    shift, scale = scaler.statistics.shift, scaler.statistics.scale
    links, buffers = scaler.links, scaler.buffers
    for j, value in zip(columns, values):
        role = links.role[j]
        if role >= HAS:  # HAS or ZERO
            return REFUSED
        if value == 0 and links.zero_column[j] != NO_COLUMN:
            size = _list_zero(scaler, j, size)
        elif role == MEASUREMENT:
            size = _list_measurement(scaler, j, 1.0, (value - shift[j]) / (scale[j] or 1.0), size)
        elif value == 0:
            continue
        elif role == PLAIN and joins_shifts and scaler.is_centred[j]:
            buffers.inputs[buffers.place_of_column[j]] = (value - shift[j]) / (scale[j] or 1.0)
        else:  # a flag, whose scale is 0 and so 1, or a column without a shift here
            buffers.columns[size] = j
            buffers.inputs[size] = value / (scale[j] or 1.0)
            size += 1
    return size


def _list_shifts(scaler: ScalerView, size: int) -> int:
    """List each centred column, with the input that it has where its value is 0."""
    shift, scale = scaler.statistics.shift, scaler.statistics.scale
    buffers = scaler.buffers
    for j in scaler.centred:
        if scaler.is_centred[j]:
            buffers.place_of_column[j] = size
            buffers.columns[size] = j
            buffers.inputs[size] = -shift[j] / (scale[j] or 1.0)
            size += 1
    return size


def _list_zero(scaler: ScalerView, j: int, size: int) -> int:
    statistics, total_weight = scaler.statistics, scaler.counts.total_weight[0]
    strength = zero_strength(statistics.nonzero_weight[j], statistics.zero_weight[j], total_weight)
    if strength == 0:
        return size
    scaler.buffers.columns[size] = scaler.links.zero_column[j]
    scaler.buffers.inputs[size] = strength
    size += 1
    if scaler.links.role[j] != MEASUREMENT:
        return size
    scaled = scaled_zero(statistics.shift[j], statistics.scale[j] or 1.0)
    return _list_measurement(scaler, j, strength, strength * scaled, size)


def _list_measurement(
    scaler: ScalerView, j: int, has_input: float, scaled: float, size: int
) -> int:
    """List `has(k)`, and then k itself once there have been enough values to scale it by."""
    columns, inputs = scaler.buffers.columns, scaler.buffers.inputs
    columns[size] = scaler.links.has_column[j]
    inputs[size] = has_input
    size += 1
    if scaler.statistics.n_values[j] >= WARM_UP:
        columns[size] = j
        inputs[size] = scaled
        size += 1
    return size


def _damping(scaler: ScalerView, size: int) -> float:
    """Give the share of its weight that the record keeps: all, unless it is wild."""
    n_inputs = squares = 1.0 if scaler.fit_bias else 0.0
    for i in range(size):
        value = scaler.buffers.inputs[i]
        if not scaler.fit_bias:  # a centred column has kept its mean, which makes no record wild
            value -= _scaled_mean(scaler, scaler.buffers.columns[i])
        if value != 0:
            n_inputs += 1
            squares += value * value
    if squares > LONGEST * n_inputs:
        return LONGEST * n_inputs / squares
    return 1.0


def _scaled_mean(scaler: ScalerView, j: int) -> float:
    """Give a centred column's mean in its scaled units, and 0 for any other column."""
    statistics = scaler.statistics
    if not (scaler.is_centred[j] and statistics.scale[j]):
        return 0.0
    share = statistics.nonzero_weight[j] / scaler.counts.total_weight[0]
    mean: float = share * statistics.mean[j] / statistics.scale[j]
    return mean
