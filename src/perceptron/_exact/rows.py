"""`exact_gap` for many rows at once."""

import math

import numpy as np

from .._types import Array, Floats, Indices
from .products import is_moderate, is_surely_long, two_product


def exact_sums(values: Floats, factors: Floats, row_indices: Indices, count: int) -> Floats:
    """Give the float nearest each owner's sum of products; NaN where that takes decimals."""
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
