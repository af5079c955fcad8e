"""Pencil-and-paper arithmetic on floats.

In float64, 0.1 + 0.2 - 0.3 is not zero, so a plain loop gets ties wrong. Two things mend that:

- After an update by short decimals, `snap` puts each weight back on the float nearest its decimal.
- A z that is within `rounding_bound` of a tie is worked out again by `exact_net_input`.
"""

import decimal
import math
from collections.abc import Iterable
from decimal import Decimal
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ._errors import diverged
from ._types import Floats

if TYPE_CHECKING:
    from fractions import Fraction

DATA_DIGITS = 12
WEIGHT_DIGITS = 14  # an update's rounding errors then stay under half of the last place
WEIGHT_LIMIT = 10.0**WEIGHT_DIGITS
MAX_PLACES = 22  # 10**22 is the last power of ten that float64 holds exactly
POWERS_OF_TEN = tuple(float(10**places) for places in range(MAX_PLACES + 1))
EPSILON = 2.0**-52
UNDERFLOW = 1e-300  # more than all the products of a record can lose by rounding towards zero

UNROUNDED = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)
_Values = TypeVar("_Values", float, Floats)


def places_of_number(value: float, digits: int = DATA_DIGITS) -> int | None:
    """Count the decimal places of a short decimal. Any other float gives None."""
    for places, scale in enumerate(POWERS_OF_TEN):
        if abs(value) * scale >= POWERS_OF_TEN[digits]:
            break
        if round(value * scale) / scale == value:
            return places
    return None


def places_of(arrays: Iterable[Floats], digits: int = DATA_DIGITS) -> int | None:
    """Find the fewest decimal places that write every value in `digits` digits, or None."""
    places, largest = 0, 0.0
    for values in arrays:
        if not values.size:
            continue
        largest = max(float(np.abs(values).max()), largest)  # in this order, NaN wins
        while True:
            scale = POWERS_OF_TEN[places]
            if not largest * scale < POWERS_OF_TEN[digits]:
                return None
            off_grid = np.rint(values * scale) / scale != values
            first = off_grid.argmax()
            if not off_grid.item(first):
                break
            needed = places_of_number(values.item(first), digits)
            if needed is None:
                return None
            places = needed
    return places


def places_of_product(*factors: int | None) -> int | None:
    """Give the decimal places of a product from those of its factors."""
    total = 0
    for places in factors:
        if places is None:
            return None
        total += places
    return total if total <= MAX_PLACES else None


def finest(first: int | None, second: int | None) -> int | None:
    """Give the decimal places of a sum from those of its terms."""
    return None if first is None or second is None else max(first, second)


def snap(values: Floats, grid: float) -> Floats:
    """Round to multiples of 1/grid, unless that is 0 or a value has too many digits for it."""
    if not grid:
        return values
    units = values * grid
    return np.where(np.abs(units) < WEIGHT_LIMIT, np.rint(units) / grid, values)


def snap_number(value: float, grid: float) -> float:
    """`snap` for one number."""
    return round(value * grid) / grid if grid and abs(value * grid) < WEIGHT_LIMIT else value


def rounding_bound(terms: int | Floats, size: _Values) -> _Values:
    """Bound the error of a float sum of products, in any order, with room to spare.

    `size` is at least the sum of the products' absolute values.
    """
    return (terms + 4) * EPSILON * size + UNDERFLOW  # type: ignore[return-value]


def length_bound(values: Floats) -> float:
    """Bound the Euclidean length of some values. It is not finite if one of them is not."""
    # Unlike dot, vdot does not warn of overflow. The small term covers squares that underflow.
    return math.sqrt(np.vdot(values, values)) + 1e-150


def as_written(values: list[float]) -> list[Decimal]:
    """Read floats as the decimals typed, if all have at most 15 digits; otherwise as stored."""
    texts = [f"{value:.15g}" for value in values]
    if list(map(float, texts)) == values:
        return list(map(Decimal, texts))
    return list(map(Decimal.from_float, values))


def as_fractions(values: list[float]) -> "list[Fraction]":
    """`as_written`, for exact division."""
    from fractions import Fraction  # here, to keep `import perceptron` quick

    return list(map(Fraction, as_written(values)))


def exact_net_input(x: Floats, weights: Floats, bias: float) -> float:
    """Work out w·x + b without rounding, then give the nearest float. Only a true tie gives 0."""
    used = (x != 0) & (weights != 0)
    total, *factors = as_written([bias, *x[used].tolist(), *weights[used].tolist()])
    half = len(factors) // 2
    for value, weight in zip(factors[:half], factors[half:], strict=True):
        total = UNROUNDED.fma(value, weight, total)
    if total == 0:
        return 0.0
    return float(total) or math.copysign(math.ulp(0.0), -1 if total < 0 else 1)


def settled_net_input(
    x: Floats, weights: Floats, bias: float, threshold: float = 0.0, tie_width: float = 0.0
) -> float:
    """Give w·x + b, sure to be on the true side of `threshold`, or equal to it at a tie.

    A true z nearer to the threshold than `tie_width` is known to be a tie.
    """
    z = float(x.dot(weights)) + bias
    doubt = rounding_bound(len(x), float(np.abs(x).dot(np.abs(weights))) + abs(bias))
    if abs(z - threshold) > doubt:
        return z
    if doubt < tie_width:
        return threshold
    require_finite_weights(weights, bias)
    return exact_net_input(x, weights, bias)


def require_finite_weights(weights: Floats, bias: float) -> None:
    """Refuse to go on once training has overflowed."""
    is_finite = math.isfinite(np.vdot(weights, weights)) or np.isfinite(weights).all()
    if not (is_finite and math.isfinite(bias)):
        raise diverged("the weights overflowed float64")
