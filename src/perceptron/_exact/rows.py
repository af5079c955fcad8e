"""`exact_gap` for many rows at once."""

import math

import numpy as np

from .._types import Array, Floats, Indices
from .products import is_moderate, is_surely_long, two_product


def exact_sums(values: Floats, factors: Floats, owners: Indices, count: int) -> Floats:
    """Give the float nearest each owner's sum of products; NaN where that takes decimals."""
    long = np.bincount(owners, is_surely_long(values), count) > 0
    if not long.all():
        long |= np.bincount(owners, is_surely_long(factors), count) > 0
    long &= np.bincount(owners, ~(is_moderate(values) & is_moderate(factors)), count) == 0
    if not long.all():
        kept = long[owners]
        values, factors, owners = values[kept], factors[kept], owners[kept]
    terms = np.array(two_product(values, factors))
    # Cut each term at the same place as its row's others. The upper parts then add up exactly.
    levels: list[Array] = [np.zeros(count)]
    while terms.any():
        sizes = np.bincount(owners, np.abs(terms).sum(axis=0), count)
        ceiling = np.ldexp(4.0, np.frexp(sizes)[1])[owners]
        upper = (ceiling + terms) - ceiling
        terms -= upper
        levels.append(np.bincount(owners, upper.sum(axis=0), count))
    sums = list(map(math.fsum, np.transpose(levels).tolist()))
    return np.where(long, sums, np.nan)
