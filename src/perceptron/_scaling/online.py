"""Take a stream's record into the statistics, before it is transformed and visited.

No value is ever changed, since a model must learn from what it will be asked about. A wild one only
counts for less: here by `clip_outlier`, and in the update by the damping in `transform`.
"""

import math
from collections.abc import Sequence

from .._core.weights import Weights, change_units, move_weights
from .statistics import (
    FLAG,
    MEASUREMENT,
    NO_COLUMN,
    PLAIN,
    RESTART,
    SETTLED,
    WARM_UP,
    ScalerView,
    Statistics,
    root_mean_square,
    spread,
    with_zeros,
)

_WILD = 10.0  # standard deviations


def observe(
    scaler: ScalerView,
    weights: Weights,
    columns: Sequence[int],
    values: Sequence[float],
    weight: float,
    t: int,
) -> None:
    """Count a record of this weight, and bring each shift and scale up to date.

    The model's `weights` move only where a column changes its way of scaling. `t` is the visit.
    """
    statistics, links, counts = scaler.statistics, scaler.links, scaler.counts
    is_centred, shift, scale = scaler.is_centred, statistics.shift, statistics.scale
    if not scaler.is_dense:
        for j in scaler.centred:
            if is_centred[j] and 2 * statistics.nonzero_weight[j] < counts.total_weight[0]:
                _stop_centring(scaler, weights, j, t)
    counts.total_weight[0] += weight
    counts.n_records[0] += 1

    for j, value in zip(columns, values):
        if value == 0:
            if links.zero_column[j] != NO_COLUMN:
                statistics.zero_weight[j] += weight
            continue
        statistics.nonzero_weight[j] += weight
        role = links.role[j]
        if role == FLAG:
            if value == 1:
                continue
            role = links.role[j] = MEASUREMENT
            move_weights(weights, j, links.has_column[j])  # has(k) is 1 wherever the flag was
        if not is_stuck(statistics, j, role, value):
            _add_value(statistics, j, float(value), weight)
        if role == MEASUREMENT:
            shift[j] = statistics.mean[j]
            deviation = spread(statistics.mean[j], statistics.variance[j])
            scale[j] = max(deviation, statistics.least_scale[j])
        elif not is_centred[j]:
            scale[j] = root_mean_square(statistics.mean[j], statistics.variance[j])

    # Even a record that lacks a centred column moves its mean, by a zero.
    for j in scaler.centred:
        if is_centred[j]:
            share = statistics.nonzero_weight[j] / counts.total_weight[0]
            mean, variance = with_zeros(share, statistics.mean[j], statistics.variance[j])
            scale[j] = spread(mean, variance)
            if scaler.fit_bias:
                shift[j] = mean


def is_ready(scaler: ScalerView) -> bool:
    """Tell that the list of centred columns holds. The first record makes it, and one may leave."""
    counts = scaler.counts
    return bool(counts.n_records[0] > 0 and counts.n_centred[0] == len(scaler.centred))


def _add_value(statistics: Statistics, j: int, value: float, weight: float) -> None:
    statistics.last_value[j] = value
    n_values = statistics.n_values[j] + 1
    statistics.n_values[j] = n_values
    welford_update(statistics, j, clip_outlier(statistics, j, value, weight), weight)
    if n_values <= RESTART or n_values >= SETTLED:  # in between, the old figures stay in use
        statistics.mean[j] = statistics.running_mean[j]
        statistics.variance[j] = statistics.running_squares[j] / statistics.running_weight[j]
    if n_values == RESTART:
        restart(statistics, j)


def is_stuck(statistics: Statistics, j: int, role: int, value: float) -> bool:
    """Tell whether a value only repeats the last, as a stuck sensor's does. It then counts once."""
    if role == PLAIN and value == 1:  # a table's column of 0 and 1 has nothing but repeats
        return False
    is_repeat: bool = value == statistics.last_value[j]
    return is_repeat


def clip_outlier(statistics: Statistics, j: int, value: float, weight: float) -> float:
    """Bring a wild value nearer, once the column has had enough values to tell what is wild."""
    n_values = statistics.n_values[j]
    has_many_repeats = n_values > 1 and statistics.nonzero_weight[j] > 2 * WARM_UP * weight
    if n_values <= WARM_UP and not has_many_repeats:
        return value
    mean: float = statistics.mean[j]
    limit = _WILD * spread(mean, statistics.variance[j])
    if abs(value - mean) > limit:
        return mean + math.copysign(limit, value - mean)
    return value


def welford_update(statistics: Statistics, j: int, value: float, weight: float) -> None:
    """Add a value to the running mean, and to the sum of the squared distances from it."""
    earlier_weight = statistics.running_weight[j]
    share = weight / (earlier_weight + weight)
    surprise = value - statistics.running_mean[j]
    statistics.running_weight[j] = earlier_weight + weight
    statistics.running_mean[j] += share * surprise
    statistics.running_squares[j] += earlier_weight * share * surprise * surprise


def restart(statistics: Statistics, j: int) -> None:
    """Forget the first values, which came too early to be clipped."""
    statistics.running_weight[j] = 0.0
    statistics.running_mean[j] = 0.0
    statistics.running_squares[j] = 0.0


def _stop_centring(scaler: ScalerView, weights: Weights, j: int, t: int) -> None:
    """From now on, only scale a column that has turned out to be mostly zero."""
    statistics = scaler.statistics
    old = statistics.scale[j]
    new = root_mean_square(statistics.mean[j], statistics.variance[j])
    change_units(weights, j, new / old, statistics.shift[j] / old, t)
    scaler.is_centred[j] = False
    statistics.shift[j] = 0.0
    statistics.scale[j] = new
    scaler.counts.n_centred[0] -= 1
