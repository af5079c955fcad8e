"""One neuron's z for one record, quickly, by the weights that the user gets."""

import math
from collections.abc import Sequence

from .._exact import error_bound
from .._types import Floats
from .weights import Weights


def estimate(
    weights: Weights,
    n: int,
    w: Floats,
    average_offset: Floats,
    columns: Sequence[int],
    values: Sequence[float],
) -> tuple[float, float]:
    """Give z with a bound on its error. `w` and `average_offset` are neuron n's rows.

    The average of w is w - average_offset / visits, as `weights.py` explains.
    """
    z, size = _dot_and_size(w, columns, values)
    visits = weights.time[n] - weights.average_start[n] if weights.averages else 0.0
    if visits:
        offset_z, offset_size = _dot_and_size(average_offset, columns, values)
        if weights.shrinks:
            z *= weights.scale_sum[n] / visits
        z -= (offset_z + weights.bias_offset[n]) / visits
        size += offset_size / visits
    elif weights.shrinks:
        z *= weights.scale[n]
        size *= weights.scale[n]
    bias = weights.bias[n]
    z += bias
    return z, 2 * error_bound(len(values), size + abs(bias) + abs(z))


def _dot_and_size(
    w: Floats, columns: Sequence[int], values: Sequence[float]
) -> tuple[float, float]:
    """Give w·x, and a bound on the sum of the products' absolute values."""
    total = squares = 0.0
    for j, value in zip(columns, values):
        product = w[j] * value
        total += product
        squares += product * product
    length = math.sqrt(squares) + 1e-150  # which covers squares that underflow
    return total, length * len(values)
