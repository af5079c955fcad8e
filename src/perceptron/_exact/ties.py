"""Settle which side of a threshold z is on, where rounding leaves that open."""

import decimal
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np

from .._types import Floats, Record
from .bounds import EPSILON, error_bound, require_finite_weights

UNROUNDED = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)


def settle(
    x: Record,
    weights: Floats,
    bias: float,
    rival: Floats | None,
    rival_bias: float,
    threshold: float,
    z_grid: float,
) -> float:
    """Give w·x + b, less a rival's: on the true side of `threshold`, and equal only at a tie.

    The true z and the threshold are known to lie on `z_grid`.
    """
    z, size = dot_and_size(x, weights)
    if rival is not None:
        rival_z, rival_size = dot_and_size(x, rival)
        z, size = z - rival_z, size + rival_size
    z += bias - rival_bias
    doubt = error_bound(len(x[0]), size + abs(bias) + abs(rival_bias))
    if abs(z - threshold) > doubt:
        return z
    # Half a step would do, but a twentieth also shows that no weight has outgrown `snap`.
    if 0 < doubt * z_grid < 0.05:
        return threshold
    gap = exact_gap(x, weights, bias, rival, rival_bias, threshold)
    if 0 < abs(gap) < EPSILON * abs(threshold):  # too little to survive the sum below
        gap = math.copysign(EPSILON * threshold, gap)
    return threshold + gap


def dot_and_size(x: Record, weights: Floats) -> tuple[float, float]:
    """Give the sum of the products, and that of their absolute values."""
    met = weights[x[1]]
    return float(x[0].dot(met)), float(np.abs(x[0]).dot(np.abs(met)))


def exact_gap(
    x: Record,
    weights: Floats,
    bias: float,
    rival: Floats | None = None,
    rival_bias: float = 0.0,
    threshold: float = 0.0,
) -> float:
    """Work out z - threshold without rounding, then give the nearest float. Only a tie gives 0."""
    values, ours = x[0], weights[x[1]]
    theirs = np.zeros_like(ours) if rival is None else rival[x[1]]
    used = (values != 0) & (ours != theirs)
    constants = [-threshold] if bias == rival_bias else [-threshold, bias, -rival_bias]
    require_finite_weights(ours, theirs, np.array(constants))
    inputs, factors = values[used].tolist(), ours[used].tolist()
    if rival is not None:
        inputs, factors = inputs * 2, factors + (-theirs[used]).tolist()
    numbers = as_written([*inputs, *[1.0] * len(constants), *factors, *constants])
    half, total = len(numbers) // 2, Decimal(0)
    for value, factor in zip(numbers[:half], numbers[half:], strict=True):
        total = UNROUNDED.fma(value, factor, total)
    if total == 0:
        return 0.0
    return float(total) or math.copysign(math.ulp(0.0), -1 if total < 0 else 1)


def as_written(values: list[float]) -> list[Decimal]:
    """Read floats as the decimals typed, if all have at most 15 digits; otherwise as stored."""
    if all(float(f"{value:.15g}") == value for value in values):
        return [Decimal(f"{value:.15g}") for value in values]
    return list(map(Decimal.from_float, values))


def as_fractions(values: list[float]) -> list[Fraction]:
    """`as_written`, for exact division."""
    return list(map(Fraction, as_written(values)))
