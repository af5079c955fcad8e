"""Sums and products with their rounding errors, for near-ties among general floats.

`as_written` reads a sum's factors as stored once one of them is no short decimal. Floats can then
settle it, far sooner than decimals do.

Numba compiles the functions before `exact_sums` for single numbers, so they keep to plain
arithmetic, which serves arrays too.
"""

import math
from typing import TypeVar, overload

import numpy as np

from .._types import Array, Bools, Floats, Indices
from .grids import GRIDS

_GRIDS = np.array(GRIDS)

_Real = TypeVar("_Real", float, Floats)


def two_sum(a: _Real, b: _Real) -> tuple[_Real, _Real]:
    """Give the float sum, and what it lost (Knuth)."""
    total = a + b
    b_part = total - a
    a_part = total - b_part
    lost = (a - a_part) + (b - b_part)
    return total, lost


def two_product(a: _Real, b: _Real) -> tuple[_Real, _Real]:
    """Give the float product of two moderate numbers, and what it lost (Dekker)."""
    a_high, a_low = halves(a)
    b_high, b_low = halves(b)
    product = a * b
    lost = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    return product, lost


def halves(value: _Real) -> tuple[_Real, _Real]:
    """Split a float into two of 26 bits, whose products need no rounding (Veltkamp)."""
    spread = (2.0**27 + 1) * value
    high = spread - (spread - value)
    return high, value - high


@overload
def is_moderate(value: float) -> bool: ...
@overload
def is_moderate(value: Floats) -> Bools: ...
def is_moderate(value: float | Floats) -> bool | Bools:
    """Tell whether products of such numbers can neither overflow nor lose digits near zero."""
    size = np.abs(value)
    moderate: Bools = (size == 0) | ((size > 1e-100) & (size < 1e100))
    return moderate


@overload
def is_surely_long(value: float) -> bool: ...
@overload
def is_surely_long(value: Floats) -> Bools: ...
def is_surely_long(value: float | Floats) -> bool | Bools:
    """Tell whether a number is known to need more than 15 digits."""
    size = np.abs(value)
    clipped = np.fmin(np.fmax(size, 2e-8), 5e14)  # the sizes for which there is a grid
    exponent = np.intp(np.floor(np.log10(clipped) - 1e-13))
    grid = _GRIDS[14 - exponent]  # that of the 15th digit
    is_off_grid = np.rint(value * grid) / grid != value
    is_long: Bools = (clipped == size) & is_off_grid
    return is_long


def exact_sums(values: Floats, factors: Floats, row_indices: Indices, count: int) -> Floats:
    """Give the float nearest each row's sum of products; NaN where that takes decimals."""
    has_long = rows_with_any(is_surely_long(values), row_indices, count)
    if not has_long.all():
        has_long |= rows_with_any(is_surely_long(factors), row_indices, count)
    is_extreme = ~(is_moderate(values) & is_moderate(factors))
    suits_floats = has_long & ~rows_with_any(is_extreme, row_indices, count)
    if not suits_floats.all():
        kept = suits_floats[row_indices]
        values = values[kept]
        factors = factors[kept]
        row_indices = row_indices[kept]

    terms = np.array(two_product(values, factors))
    # Cut each term at the same place as its row's others. The upper parts then add up exactly.
    levels: list[Array] = [np.zeros(count)]
    while terms.any():
        sizes = np.bincount(row_indices, np.abs(terms).sum(axis=0), count)
        _, exponents = np.frexp(sizes)
        ceiling = np.ldexp(4.0, exponents)[row_indices]
        upper = (ceiling + terms) - ceiling
        terms -= upper
        levels.append(np.bincount(row_indices, upper.sum(axis=0), count))
    levels_by_row = np.transpose(levels).tolist()
    sums = list(map(math.fsum, levels_by_row))
    return np.where(suits_floats, sums, np.nan)


def rows_with_any(flags: Bools, row_indices: Indices, count: int) -> Bools:
    """Tell for each of `count` rows whether any of its entries is flagged."""
    return np.bincount(row_indices, flags, count) > 0
