"""How far a float sum can be from the true one."""

import math
from typing import Any

import numpy as np

from .._errors import diverged
from .._types import Floats

EPSILON = 2.0**-52
UNDERFLOW = 1e-300  # more than all the products of a record can lose by rounding towards zero


def error_bound(terms: Any, size: Any) -> Any:
    """Bound the error of a float sum of products, in any order, with room to spare.

    `size` is at least the sum of the products' absolute values. Both may be arrays.
    """
    return (terms + 4) * EPSILON * size + UNDERFLOW


def norm_bound(values: Floats) -> float:
    """Bound the Euclidean length of some values. It is not finite if one of them is not."""
    # Unlike dot, vdot does not warn of overflow. The small term covers squares that underflow.
    flat = values if values.ndim == 1 else values.ravel("K")
    return math.sqrt(np.vdot(flat, flat)) + 1e-150


def require_finite_weights(*arrays: Floats) -> None:
    """Refuse to go on once training has overflowed."""
    for values in arrays:
        if not (math.isfinite(norm_bound(values)) or np.isfinite(values).all()):
            raise diverged("the weights overflowed float64")
