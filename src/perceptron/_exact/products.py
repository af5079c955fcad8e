"""Sums and products with their rounding errors, for near-ties among general floats.

`as_written` reads a sum's factors as stored once one of them is no short decimal. Floats can then
settle it, far sooner than decimals do.
"""

import math
from typing import Any

import numpy as np

from .._types import Array, Floats, Indices
from .grids import GRIDS

_GRIDS = np.array(GRIDS)


def two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """Give the float sum, and what it lost (Knuth)."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def two_product(a: Any, b: Any) -> tuple[Any, Any]:
    """Give the float product of two moderate numbers, and what it lost (Dekker)."""
    (a_high, a_low), (b_high, b_low), product = halves(a), halves(b), a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def halves(value: Any) -> tuple[Any, Any]:
    spread = (2.0**27 + 1) * value
    high = spread - (spread - value)
    return high, value - high


def is_moderate(value: Any) -> Any:
    """Tell whether products of such numbers can neither overflow nor lose digits near zero."""
    return (value == 0) | ((abs(value) > 1e-100) & (abs(value) < 1e100))


def is_surely_long(value: Any) -> Any:
    """Tell whether a number is known to need more than 15 digits."""
    size = np.fmin(np.fmax(abs(value), 2e-8), 5e14)
    grid = _GRIDS[14 - np.intp(np.floor(np.log10(size) - 1e-13))]
    return (size == abs(value)) & (np.rint(value * grid) / grid != value)


def exact_sums(values: Floats, factors: Floats, row_indices: Indices, count: int) -> Floats:
    """Give the float nearest each row's sum of products; NaN where that takes decimals."""
    long = np.bincount(row_indices, is_surely_long(values), count) > 0
    if not long.all():
        long |= np.bincount(row_indices, is_surely_long(factors), count) > 0
    long &= np.bincount(row_indices, ~(is_moderate(values) & is_moderate(factors)), count) == 0
    if not long.all():
        kept = long[row_indices]
        values, factors, row_indices = values[kept], factors[kept], row_indices[kept]
    terms = np.array(two_product(values, factors))
    # Cut each term at the same place as its row's others. The upper parts then add up exactly.
    levels: list[Array] = [np.zeros(count)]
    while terms.any():
        sizes = np.bincount(row_indices, np.abs(terms).sum(axis=0), count)
        ceiling = np.ldexp(4.0, np.frexp(sizes)[1])[row_indices]
        upper = (ceiling + terms) - ceiling
        terms -= upper
        levels.append(np.bincount(row_indices, upper.sum(axis=0), count))
    sums = list(map(math.fsum, np.transpose(levels).tolist()))
    return np.where(long, sums, np.nan)
