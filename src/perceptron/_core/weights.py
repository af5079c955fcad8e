"""The weights, and the only functions that move them.

Three things hide in here, so that a visit need not know of them:

- `l2` shrinks every weight at every visit. So we store w / scale, and shrink only the scale.
- The mean of w over all visits is w - average_offset / visits, where the offset adds up each
  change times the visits before it. So averaging costs nothing between updates. With `l2`, the
  sum of the scales takes the place of the number of visits. Both are from Bottou, "Stochastic
  Gradient Descent Tricks" (2012).
- Short decimals stay exact, with the help of `_exact`.

The average and a stream's `Backup` count on a visit to change only its record's columns. So another
penalty, such as L1, must be applied to a weight when a record next meets it.
"""

import math
from typing import NamedTuple

import numpy as np

from .._exact import error_bound, exact_mean, exact_total, settle_tie, snap_number
from .._inputs.features import norm_bound
from .._types import ALL, Floats, Selection
from .record import (
    Neurons,
    Record,
    add_multiple,
    add_multiple_times,
    dot,
    mix,
    snap_entries,
    take_columns,
)

# Below these, the scale is multiplied into the weights. An average loses digits sooner.
SMALLEST_SCALE = 1e-60
SMALLEST_AVERAGED_SCALE = 1e-5


def find_z(weights: "Weights", neurons: Neurons, x: Record, in_any_order: bool) -> None:
    """Work out z = w·x + b for each of some neurons, into `weights.z`."""
    if x.is_scored:
        return
    z, scale, bias = weights.z, weights.scale, weights.bias
    dot(weights.w, neurons, x, z, in_any_order)
    for n in neurons:
        z[n] = scale[n] * z[n] + bias[n]


def add(weights: "Weights", n: int, step: float, x: Record, fit_bias: bool) -> None:
    """The update of neuron n: w += step * x, and b += step."""
    bias_step = step if fit_bias else 0.0
    if weights.shrinks:
        step /= weights.scale[n]
    w = weights.w[n]
    add_multiple(w, step, x)  # w[x.columns] += step * x.values
    weights.bias[n] += bias_step

    weights.norm_bound[n] += abs(step) * math.sqrt(x.squared_norm + 1)
    grid = weights.grid[n]
    if grid > 1:  # whole numbers add up without rounding
        snap_entries(w, x, grid)
        weights.bias[n] = snap_number(weights.bias[n], grid)
    if weights.averages:
        _add_to_average(weights, n, step, bias_step, x)


def move_bias(weights: "Weights", n: int, change: float, t: int) -> None:
    """b += change, at visit t. It is only for weights that lie on no decimal grid."""
    weights.bias[n] += change
    weights.norm_bound[n] += abs(change)
    if weights.averages:
        weights.bias_offset[n] += (weights.time[n] + t - weights.average_start[n]) * change


def shrink(weights: "Weights", n: int, factor: float) -> None:
    """w *= factor. Only the scale changes, until it is so small that it would cost digits."""
    scale, scale_sum = weights.scale, weights.scale_sum
    scale[n] *= factor
    if scale[n] < smallest_scale(weights):
        w = weights.w[n]
        if weights.averages:
            mix(weights.average_offset[n], 1.0, w, -scale_sum[n])
        mix(w, max(scale[n], 0.0), w, 0.0)
        scale[n] = 1.0
        scale_sum[n] = 0.0
    scale_sum[n] += scale[n]


def track_length(
    weights: "Weights", n: int, z: float, factor: float, step: float, x: Record
) -> None:
    """Keep |w|² at no cost, when the w that gave z is about to become factor * w + step * x."""
    factor = max(factor, 0.0)
    w_dot_x = z - weights.bias[n]
    shrunk = factor * factor * weights.squared_length[n]
    weights.squared_length[n] = shrunk + step * (2 * factor * w_dot_x + step * x.squared_norm)


def smallest_scale(weights: "Weights") -> float:
    return SMALLEST_AVERAGED_SCALE if weights.averages else SMALLEST_SCALE


def change_units(weights: "Weights", j: int, factor: float, shift: float, t: int) -> None:
    """Keep each line where it is, when the input j that was u becomes (u + shift) / factor."""
    for n in range(len(weights.bias)):
        w = weights.w[n]
        weights.bias[n] -= shift * weights.scale[n] * w[j]
        if weights.averages:
            offset = weights.average_offset[n]
            visits = weights.time[n] + t - weights.average_start[n]
            excess = weights.scale_sum[n] - visits * weights.scale[n] if weights.shrinks else 0.0
            weights.bias_offset[n] += shift * (excess * w[j] - offset[j])
            offset[j] *= factor
        if weights.squared_length[n]:
            true_weight = weights.scale[n] * w[j]
            weights.squared_length[n] += true_weight * true_weight * (factor * factor - 1)
        w[j] *= factor
        weights.norm_bound[n] += abs(w[j]) + abs(weights.bias[n])


def move_weights(weights: "Weights", j: int, to: int) -> None:
    """Hand the weights of input j over to one that has had none."""
    for n in range(len(weights.bias)):
        weights.w[n, to] = weights.w[n, j]
        weights.w[n, j] = 0.0
        if weights.averages:
            weights.average_offset[n, to] = weights.average_offset[n, j]
            weights.average_offset[n, j] = 0.0


def rounding_error(x: Record, norm_bound: float) -> float:
    """Bound the error of z for weights and a bias whose length is at most `norm_bound`."""
    return error_bound(len(x.values), norm_bound * math.sqrt(x.squared_norm + 1))


def settle(
    weights: "Weights", n: int, rival: int | None, x: Record, z: float, threshold: float
) -> float:
    """Put z, or a lead over a rival, on the true side of a threshold, and on it only at a tie."""
    norm_bound = weights.norm_bound[n]
    if rival is not None:
        norm_bound += weights.norm_bound[rival]
    error = rounding_error(x, norm_bound)
    if abs(z - threshold) > error:
        return z
    blur = error * weights.z_grid[n]
    return settle_tie(weights.w, weights.bias, n, rival, (x.values, x.columns), threshold, blur)


def best_rival(weights: "Weights", label: int, x: Record, z: Floats, exact: bool) -> int:
    """Give the first class but `label` with the highest z, or -1 if `settle` could not tell."""
    floor = top_rival(z, label)
    if exact:
        floor -= 2 * rounding_error(x, max(weights.norm_bound))
    rival = -1
    for n in range(len(z)):
        if z[n] < floor or n == label:
            continue
        if rival < 0:
            rival = n
        elif exact:
            lead = settle(weights, n, rival, x, z[n] - z[rival], 0.0)
            if math.isnan(lead):
                return -1
            if lead > 0:
                rival = n
    return rival


def top_rival(z: Floats, label: int) -> float:
    """Give the highest z of the classes other than `label`."""
    own = z[label]
    z[label] = -math.inf
    top: float = max(z)
    z[label] = own
    return top


def _add_to_average(weights: "Weights", n: int, step: float, bias_step: float, x: Record) -> None:
    earlier_visits = weights.time[n] + x.t - weights.average_start[n]
    times = weights.scale_sum[n] - weights.scale[n] if weights.shrinks else earlier_visits
    offset = weights.average_offset[n]
    add_multiple_times(offset, times, step, x)
    weights.bias_offset[n] += earlier_visits * bias_step
    grid = weights.grid[n]
    if grid > 1:
        snap_entries(offset, x, grid)
        weights.bias_offset[n] = snap_number(weights.bias_offset[n], grid)


class Line(NamedTuple):
    """A row of weights and a bias for each neuron."""

    weights: Floats
    biases: Floats


class Totals(NamedTuple):
    """A `Line` times `divisor`, on a decimal grid or on none (0)."""

    weights: Floats
    biases: Floats
    divisor: int
    grid: float


class Weights(NamedTuple):
    """`w` and `average_offset` have a row for each neuron, and the other arrays a number."""

    w: Floats
    average_offset: Floats  # with no rows, unless it averages
    averages: bool
    shrinks: bool
    z: Floats  # a buffer for a record's net inputs
    p: Floats  # and for softmax's probabilities
    bias: Floats
    bias_offset: Floats  # as `average_offset` is for w
    scale: Floats  # the true weights are scale * w
    scale_sum: Floats  # over the visits that are averaged
    time: Floats  # visits so far, or epochs if an epoch is one update
    average_start: Floats  # the time at which averaging began
    norm_bound: Floats  # at least the length of the stored w with the bias
    squared_length: Floats  # |w|², for the self-tuned rate; 0 where no run has kept track of it
    grid: Floats  # w and the bias are multiples of 1/grid; 0 for general floats
    z_grid: Floats  # that of z and the margin, for the records at hand

    @property
    def visits(self) -> int:
        """How many visits the average is over."""
        return int(self.time[0] - self.average_start[0]) if self.averages else 0

    @property
    def common_grid(self) -> float:
        """The decimal grid that all the neurons lie on, or 0."""
        grids: list[float] = self.grid.tolist()
        return max(grids) if all(grids) else 0.0

    def with_own_buffers(self) -> "Weights":
        """Give the same weights for another thread, whose buffers share no line of the cache."""
        padded = len(self.w) + 16
        return self._replace(z=np.empty(padded)[8:-8], p=np.empty(padded)[8:-8])

    def last(self, columns: Selection = ALL) -> Line:
        """Give the rule's own weights and biases."""
        w = take_columns(self.w, columns)
        if self.shrinks:
            w = w * self.scale[:, np.newaxis]
        return Line(w, self.bias.copy())

    def kept(self, columns: Selection = ALL) -> Line:
        """Give the weights and biases that the user sees: their mean, if it averages."""
        visits = self.visits
        if not visits:
            return self.last(columns)
        w = take_columns(self.w, columns)
        offset = take_columns(self.average_offset, columns)
        with np.errstate(all="ignore"):
            if self.shrinks:
                w = w * (self.scale_sum[:, np.newaxis] / visits)
            return Line(
                exact_mean(w, offset, visits, self.grid[:, np.newaxis]),
                exact_mean(self.bias, self.bias_offset, visits, self.grid),
            )

    def totals(self, columns: Selection = ALL) -> Totals:
        """Give `kept` in the form that keeps ties exact.

        A mean is seldom a short decimal, but the sum behind it is one.
        """
        grid, visits = self.common_grid, self.visits
        if not (grid and visits):
            line = self.kept(columns)
            return Totals(line.weights, line.biases, divisor=1, grid=grid)
        w = take_columns(self.w, columns)
        offset = take_columns(self.average_offset, columns)
        return Totals(
            exact_total(w, offset, visits, grid),
            exact_total(self.bias, self.bias_offset, visits, grid),
            divisor=visits,
            grid=grid,
        )

    def start_average(self) -> None:
        """Let the average begin with the next visit. `average_offset` must be all zeros."""
        self.average_start[:] = self.time
        self.bias_offset[:] = 0
        self.scale_sum[:] = 0

    def update_norm_bound(self) -> None:
        """Work out `norm_bound` afresh, as updates only ever add to it."""
        self.norm_bound[:] = norm_bound(self.w) + norm_bound(self.bias)

    def measure_length(self) -> None:
        """Work out `squared_length` afresh."""
        self.squared_length[:] = np.einsum("ij,ij->i", self.w, self.w) * self.scale**2

    def may_rescale(self, least_factor: float, visits: int) -> bool:
        """Tell whether so many calls of `shrink` could change every weight."""
        least_scale = min(self.scale) * max(least_factor, 0) ** visits
        is_safe = least_scale > 1.01 * smallest_scale(self)
        return not is_safe
