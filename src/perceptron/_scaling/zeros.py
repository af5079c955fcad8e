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
    rounding = 1e-10 * total_weight  # of the sums of weights, which the root would magnify
    gap_weight = total_weight - nonzero_weight - zero_weight
    gap_weight *= gap_weight > rounding
    excess = nonzero_weight - zero_weight
    excess *= excess > rounding
    return np.sqrt((gap_weight + excess) / total_weight)


def scaled_zero(shift: NumberOrArray, scale: NumberOrArray) -> NumberOrArray:
    """A zero often stands for "none", far from the other values, so it is clipped."""
    return np.minimum(np.maximum(-shift / scale, -FARTHEST_ZERO), FARTHEST_ZERO)
