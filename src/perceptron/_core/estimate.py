"""One neuron's z for one record, quickly, by the weights that the user gets."""

import math
from collections.abc import Sequence

from .._exact import error_bound
from .._types import Floats
from .standardize import INDICATOR, MEASUREMENT, ScalerView, list_inputs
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


def list_terms(
    scaler: ScalerView, columns: Sequence[int], values: Sequence[float]
) -> tuple[int, bool]:
    """Put a record in the scaler's buffers, as the weights meet it.

    Give its number of terms, and whether it has a derived feature itself, which no record may.
    A centred column's shift is a term of its own, as it is a part of the user's bias.
    """
    statistics = scaler.statistics
    kind, shift, scale = statistics.kind, statistics.shift, statistics.scale
    term_columns, terms = scaler.buffers.columns, scaler.buffers.values
    size = 0
    for j, value in zip(columns, values):
        if kind[j] >= INDICATOR:
            return 0, True
        if value == 0 or kind[j] == MEASUREMENT:
            if kind[j] or statistics.zero_column[j]:
                size = list_inputs(scaler, j, value, size)
            continue
        term_columns[size] = j
        terms[size] = value / (scale[j] or 1.0)
        size += 1
    for j in scaler.centred:
        term_columns[size] = j
        terms[size] = -shift[j] / (scale[j] or 1.0)
        size += 1
    return size, False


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
