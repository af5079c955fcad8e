"""`standardize` in a stream: take each record into the statistics, and then scale it.

No value is ever changed, since a model must learn from what it will be asked about. A wild one only
counts for less: in the statistics, by `_take_in`, and in the update, by `_damping`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._exact import EPSILON
from .._types import Floats, Indices, NumberOrArray
from .weights import Weights, change_units, move_weights

WARM_UP = 8  # values of a column, before its deviation means something
RESTART = 16  # values, after which its statistics start afresh
SETTLED = RESTART + WARM_UP  # values, after which the fresh statistics are in use
WILD = 10.0  # standard deviations
LONGEST = 25.0  # a scaled record's mean square, above which it counts for less
FARTHEST_ZERO = 2.0  # standard deviations
_LEAST_SHARE = 1e-200  # of its weight; a wilder record would overflow the update, so it is skipped
_LEAST_SCALE = 1e-290  # a weight divided by less could overflow
CONSTANT = 4 * EPSILON  # a deviation under this share of the mean is only rounding

# The kinds of column. `scaler.py` says how each is scaled.
PLAIN = 0.0
FLAG = 1.0
MEASUREMENT = 2.0
INDICATOR = 3.0  # has(k). It and the next are derived from a key, and no record has them itself
ZERO = 4.0  # k=0


class Statistics(NamedTuple):
    """What is known of each column's non-zero values. Each counts by its record's weight."""

    seen: Floats  # how many there were, without repeats in a row; `fit` sets it to SETTLED
    last: Floats  # the latest of them in a stream
    non_zeros: Floats  # their total weight
    mean: Floats  # the mean and the variance in use
    variance: Floats
    running_weight: Floats  # Welford's three figures, since the restart
    running_mean: Floats
    running_squares: Floats
    shift: Floats
    scale: Floats  # 0 where no value has been seen, which then means 1
    kind: Floats
    partner: Floats  # the column of a measurement's has(k), or of a derived feature's key
    zero_column: Floats  # that of a key's k=0, which always lies after it; 0 if it has none
    zeros: Floats  # the total weight of such a key's zeros
    is_centred: Floats  # 1 or 0


class Counts(NamedTuple):
    """What is known of all the records. Each is an array of one number."""

    total_weight: Floats
    n_records: Floats
    n_centred: Floats


class Buffers(NamedTuple):
    """Where a record is scaled to."""

    columns: Indices
    values: Floats
    index_of_column: Indices  # for each centred column, its index in those two

    @classmethod
    def of_width(cls, width: int) -> "Buffers":
        size = 2 * width  # as each column may have a value and a shift
        return cls(np.empty(size, np.intp), np.empty(size), np.empty(width, np.intp))


class ScalerView(NamedTuple):
    """A `Scaler`, as compiled code takes it."""

    statistics: Statistics
    counts: Counts
    centred: Indices
    buffers: Buffers
    fit_bias: bool
    is_dense: bool
    observes: bool
    scales_records: bool


def standardize(
    scaler: ScalerView, columns: Sequence[int], values: Sequence[float], weight: float
) -> tuple[int, float]:
    """Scale a record into the scaler's buffers. Give its number of cells, and its weight."""
    size = _scale(scaler, columns, values)
    damping = _damping(scaler, size)
    if damping < _LEAST_SHARE:
        return 0, 0.0
    return size, weight * damping


def observe(
    scaler: ScalerView,
    weights: Weights,
    columns: Sequence[int],
    values: Sequence[float],
    weight: float,
    t: int,
) -> None:
    """Take a record into the statistics, and bring each shift and scale up to date."""
    statistics, counts = scaler.statistics, scaler.counts
    is_centred, shift, scale = statistics.is_centred, statistics.shift, statistics.scale
    if not scaler.is_dense:
        for j in scaler.centred:
            if is_centred[j] and 2 * statistics.non_zeros[j] < counts.total_weight[0]:
                _stop_centring(scaler, weights, j, t)
    counts.total_weight[0] += weight
    counts.n_records[0] += 1

    for j, value in zip(columns, values):
        kind = statistics.kind[j]
        if value == 0:
            if statistics.zero_column[j]:
                statistics.zeros[j] += weight
            continue
        if kind == FLAG:
            if value == 1:
                statistics.non_zeros[j] += weight
                continue
            kind = statistics.kind[j] = MEASUREMENT
            move_weights(weights, j, int(statistics.partner[j]))  # so has(k) takes over
        mean, variance = _take_in(statistics, j, float(value), weight)
        if kind == MEASUREMENT:
            shift[j] = mean
            scale[j] = spread(mean, variance)
        elif not is_centred[j]:
            scale[j] = root_mean_square(mean, variance)

    for j in scaler.centred:
        if is_centred[j]:
            share = statistics.non_zeros[j] / counts.total_weight[0]
            mean, variance = with_zeros(share, statistics.mean[j], statistics.variance[j])
            scale[j] = spread(mean, variance)
            if scaler.fit_bias:
                shift[j] = mean


def _take_in(statistics: Statistics, j: int, value: float, weight: float) -> tuple[float, float]:
    """Add a non-zero value to its column's statistics. Give the mean and the variance in use."""
    mean = statistics.mean[j]
    variance = statistics.variance[j]
    statistics.non_zeros[j] += weight
    is_yes = value == 1 and statistics.kind[j] == PLAIN
    if value == statistics.last[j] and not is_yes:  # a stuck sensor counts once
        return mean, variance
    statistics.last[j] = value
    seen = statistics.seen[j] + 1
    statistics.seen[j] = seen
    has_repeated = seen > 1 and statistics.non_zeros[j] > 2 * WARM_UP * weight
    if seen > WARM_UP or has_repeated:
        limit = WILD * spread(mean, variance)
        if abs(value - mean) > limit:
            value = mean + math.copysign(limit, value - mean)

    # Welford's update.
    earlier_weight = statistics.running_weight[j]
    running_weight = earlier_weight + weight
    share = weight / running_weight
    surprise = value - statistics.running_mean[j]
    running_mean = statistics.running_mean[j] + share * surprise
    running_squares = statistics.running_squares[j] + earlier_weight * share * surprise * surprise

    if seen <= RESTART or seen >= SETTLED:  # in between, the old figures stay in use
        mean = running_mean
        variance = running_squares / running_weight
        statistics.mean[j] = mean
        statistics.variance[j] = variance
    if seen == RESTART:  # forget the values that came too early to be limited
        running_weight = running_mean = running_squares = 0.0
    statistics.running_weight[j] = running_weight
    statistics.running_mean[j] = running_mean
    statistics.running_squares[j] = running_squares
    return mean, variance


def _scale(scaler: ScalerView, columns: Sequence[int], values: Sequence[float]) -> int:
    """List every centred column, and then the record's other cells. Give their number."""
    statistics = scaler.statistics
    is_centred, shift, scale = statistics.is_centred, statistics.shift, statistics.scale
    scaled_columns, scaled_values = scaler.buffers.columns, scaler.buffers.values
    index_of_column = scaler.buffers.index_of_column
    size = 0
    for j in scaler.centred:
        if is_centred[j]:
            index_of_column[j] = size
            scaled_columns[size] = j
            scaled_values[size] = -shift[j] / (scale[j] or 1.0)  # unless the record has a value
            size += 1

    for j, value in zip(columns, values):
        if value == 0 or statistics.kind[j] == MEASUREMENT:
            if statistics.kind[j] or statistics.zero_column[j]:
                size = list_inputs(scaler, j, value, size)
            continue
        scaled = (value - shift[j]) / (scale[j] or 1.0)
        if is_centred[j]:
            scaled_values[index_of_column[j]] = scaled
            continue
        scaled_columns[size] = j
        scaled_values[size] = scaled
        size += 1
    return size


def list_inputs(scaler: ScalerView, j: int, value: float, size: int) -> int:
    """Add the inputs of a measurement or a zero to the first `size`, and give the new size."""
    statistics = scaler.statistics
    columns, inputs = scaler.buffers.columns, scaler.buffers.values
    scaled = (value - statistics.shift[j]) / (statistics.scale[j] or 1.0)
    strength = 1.0
    if value == 0 and statistics.zero_column[j]:
        total = scaler.counts.total_weight[0]
        strength = math.sqrt(squared_strength(statistics.non_zeros[j], statistics.zeros[j], total))
        if strength == 0:
            return size
        scaled = strength * max(-FARTHEST_ZERO, min(scaled, FARTHEST_ZERO))
        columns[size] = int(statistics.zero_column[j])
        inputs[size] = strength
        size += 1
    if statistics.kind[j] == MEASUREMENT:
        columns[size] = int(statistics.partner[j])
        inputs[size] = strength
        size += 1
        if statistics.seen[j] >= WARM_UP:
            columns[size] = j
            inputs[size] = scaled
            size += 1
    return size


def squared_strength(non_zeros: NumberOrArray, zeros: NumberOrArray, total: float) -> NumberOrArray:
    """Near 1 where a key's zeros are rare, and 0 where they are the rule and it has no gaps."""
    excess = (non_zeros - zeros) * (non_zeros > zeros)  # max(..., 0), for numbers and arrays alike
    return (gaps(non_zeros, zeros, total) + excess) / total


def gaps(non_zeros: NumberOrArray, zeros: NumberOrArray, total: float) -> NumberOrArray:
    """Give the weight of the records that lack a key."""
    rest = total - non_zeros - zeros
    return rest * (rest > 1e-10 * total)  # less is only the rounding of those sums


def _damping(scaler: ScalerView, size: int) -> float:
    """Give the share of its weight that the scaled record keeps: all, unless it is wild."""
    n_inputs = squares = 1.0 if scaler.fit_bias else 0.0
    for i in range(size):
        value = scaler.buffers.values[i]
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
    if not (statistics.is_centred[j] and statistics.scale[j]):
        return 0.0
    share = statistics.non_zeros[j] / scaler.counts.total_weight[0]
    mean: float = share * statistics.mean[j] / statistics.scale[j]
    return mean


def _stop_centring(scaler: ScalerView, weights: Weights, j: int, t: int) -> None:
    """From now on, only scale a column that has turned out to be mostly zero."""
    statistics = scaler.statistics
    old = statistics.scale[j]
    new = root_mean_square(statistics.mean[j], statistics.variance[j])
    change_units(weights, j, new / old, statistics.shift[j] / old, t)
    statistics.is_centred[j] = 0.0
    statistics.shift[j] = 0.0
    statistics.scale[j] = new
    scaler.counts.n_centred[0] -= 1


def with_zeros(share: float, mean: float, variance: float) -> tuple[float, float]:
    """Give a whole column's mean and variance, from those of its share of non-zero values."""
    return share * mean, share * (variance + (1 - share) * mean * mean)


def spread(mean: float, variance: float) -> float:
    """Give the standard deviation. Constant values have none, so their size stands in."""
    deviation = math.sqrt(variance)
    if deviation > CONSTANT * abs(mean):
        return deviation
    return abs(mean) if abs(mean) > _LEAST_SCALE else 1.0


def root_mean_square(mean: float, variance: float) -> float:
    return math.sqrt(variance + mean * mean) or 1.0
