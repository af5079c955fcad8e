"""What a scaler knows. Each array has a number for each column, unless it says otherwise."""

import math
from typing import NamedTuple

import numpy as np

from .._exact import EPSILON
from .._types import Array, Bools, Floats, Indices

CONSTANT = 4 * EPSILON  # a deviation under this share of the mean is only rounding
_LEAST_SCALE = 1e-290  # a weight divided by less could overflow

# A stream's column goes through these stages, by its number of values.
WARM_UP = 8  # from here on, its deviation means something
RESTART = 16  # its running figures start afresh
SETTLED = RESTART + WARM_UP  # the fresh figures are in use

# The roles of a column. Numba and memoryviews read plain numbers far sooner than an enum.
PLAIN = 0  # a column of a table of numbers
FLAG = 1
MEASUREMENT = 2
HAS = 3  # has(k)
ZERO = 4  # k=0

NO_COLUMN = -1


class Statistics(NamedTuple):
    """Each value counts by its record's weight. Only `zero_weight` takes notice of zeros."""

    n_values: Floats  # without repeats in a row; `fit` sets it to SETTLED
    last_value: Floats  # in a stream
    nonzero_weight: Floats  # the total weight of the values
    zero_weight: Floats  # that of the zeros, if the column has a k=0
    mean: Floats  # the mean and the variance in use
    variance: Floats
    running_weight: Floats  # Welford's three figures, since the restart
    running_mean: Floats
    running_squares: Floats
    shift: Floats
    scale: Floats  # 0 where no value has been seen, which then means 1
    least_scale: Floats  # of a measurement


class Links(NamedTuple):
    """Each column's role, and the columns that belong with it, or NO_COLUMN. All are integers."""

    role: Array
    has_column: Array  # of a key's has(k)
    zero_column: Array  # of a key's k=0
    key_column: Array  # of the key that a has(k) or a k=0 is derived from


class Counts(NamedTuple):
    """What is known of all the records. Each is an array of one number, to be changed in place."""

    total_weight: Floats
    n_records: Floats
    n_centred: Floats


class Buffers(NamedTuple):
    """Where one record's inputs are listed: `inputs[i]` meets the weight in `columns[i]`."""

    columns: Indices
    inputs: Floats
    place_of_column: Indices  # that i, for each centred column

    @classmethod
    def of_width(cls, width: int) -> "Buffers":
        size = 2 * width  # as each column may have a value and a shift
        return cls(np.empty(size, np.intp), np.empty(size), np.empty(width, np.intp))


class ScalerView(NamedTuple):
    """A `Scaler`, as compiled code takes it. That class explains the fields."""

    statistics: Statistics
    links: Links
    counts: Counts
    centred: Indices  # it may still list a column whose centring has ended
    is_centred: Bools
    buffers: Buffers
    fit_bias: bool
    is_dense: bool
    observes: bool
    scales_records: bool

    def layouts(self) -> list[Array]:
        """Give the arrays whose layout in memory varies, as Numba compiles anew for each."""
        return [self.statistics.mean, self.links.role]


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
