"""A zero under a key that has the feature `k=0`. Its inputs are:

    k=0      strength
    has(k)   strength                   if the key is a measurement
    k        strength * scaled_zero     likewise

So a rare zero is a case of its own. Where zeros are the rule, as in word counts, they have no
inputs, and so cost nothing. Each function takes numbers, or arrays with a number for each key.
"""

import numpy as np

from .._types import NumberOrArray

FARTHEST_ZERO = 2.0  # standard deviations


def zero_strength(
    nonzero_weight: NumberOrArray, zero_weight: NumberOrArray, total_weight: float
) -> NumberOrArray:
    """Near 1 where a key's zeros are rare, and 0 where they are the rule and it has no gaps."""
    gap_weight = _above_rounding(total_weight - nonzero_weight - zero_weight, total_weight)
    excess = _above_rounding(nonzero_weight - zero_weight, total_weight)
    return np.sqrt((gap_weight + excess) / total_weight)


def _above_rounding(weight: NumberOrArray, total_weight: float) -> NumberOrArray:
    """Give 0 for a weight that is negative or only rounding, which a root would magnify."""
    is_above = weight > 1e-10 * total_weight
    return weight * is_above  # `np.where` would turn a single number into an array


def scaled_zero(shift: NumberOrArray, scale: NumberOrArray) -> NumberOrArray:
    """A zero often stands for "none", far from the other values, so it is clipped."""
    return np.minimum(np.maximum(-shift / scale, -FARTHEST_ZERO), FARTHEST_ZERO)
