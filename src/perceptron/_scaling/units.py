"""The way between the weights as they were trained, and those that apply to the user's numbers."""

from collections.abc import Callable

import numpy as np

from .._core.weights import Line, Weights
from .._errors import require_finite_weights
from .._exact import exact_gap
from .._types import ALL, Floats, Indices, Selection
from .scaler import Scaler
from .statistics import HAS, MEASUREMENT, PLAIN, ZERO

# Gives some columns' trained weights, with the biases. So a few columns cost no look at the others.
LineOf = Callable[[Selection], Line]


def to_user(scaler: Scaler, line_of: LineOf, columns: Selection = ALL) -> Line:
    """Give some columns' weights, and the biases, in the user's units.

    A weight is divided by its scale. That weight times its shift is then taken from the bias, or
    from the weight of `has(k)`.
    """
    shift, links = scaler.statistics.shift, scaler.links

    def divided(some: Selection) -> Line:
        line = line_of(some)
        return Line(line.weights / scaler.scales(some), line.biases)

    centred = divided(scaler.centred)
    biases = _moved(centred.weights, centred.biases, -shift[scaler.centred])
    weights = divided(columns).weights
    is_has = links.role[columns] == HAS
    if is_has.any():
        keys = links.key_column[columns][is_has]
        weights[:, is_has] -= divided(keys).weights * shift[keys]
    is_zero = links.role[columns] == ZERO
    if is_zero.any():
        keys = links.key_column[columns][is_zero]
        weights[:, is_zero] = _weights_of_zeros(scaler, line_of, keys, weights[:, is_zero])
    return Line(weights, biases)


def from_user(scaler: Scaler, line: Line) -> Line:
    """The reverse of `to_user`, for `initial_weights`, which go with no measurement."""
    origin = scaler.statistics.shift[scaler.centred]
    biases = _moved(line.weights[:, scaler.centred], line.biases, origin)
    return Line(line.weights * scaler.scales(), biases)


def require_finite_in_user_units(scaler: Scaler, weights: Weights) -> None:
    """A finite weight can still overflow when its column's scale and shift are taken out."""
    in_use = np.flatnonzero((scaler.statistics.scale != 0) | (scaler.links.role != PLAIN))
    with np.errstate(all="ignore"):
        line = to_user(scaler, weights.kept, in_use)
    require_finite_weights(line.weights, line.biases)


def _weights_of_zeros(scaler: Scaler, line_of: LineOf, keys: Indices, trained: Floats) -> Floats:
    """In the user's units, a zero adds the weights of `has(k)` and `k=0` to z. Give the latter."""
    is_measured = scaler.links.role[keys] == MEASUREMENT
    has_columns = np.where(is_measured, scaler.links.has_column[keys], keys)  # a flag has none
    slopes = np.where(is_measured, line_of(keys).weights, 0)
    has_weights = np.where(is_measured, line_of(has_columns).weights, 0)
    at_full_strength = trained + has_weights + slopes * scaler.scaled_zeros(keys)
    in_z = scaler.zero_strengths(keys) * at_full_strength
    users_has_weights = has_weights - slopes / scaler.scales(keys) * scaler.statistics.shift[keys]
    return np.asarray(in_z - users_has_weights)


def _moved(weights: Floats, biases: Floats, origin: Floats) -> Floats:
    """Give each b + w·origin, rounded only once, as the terms nearly cancel."""
    if not origin.any():
        return biases
    neurons = zip(weights, biases.tolist(), strict=True)
    return np.array([exact_gap((origin, ALL), row, bias) for row, bias in neurons])
