"""The activation functions, which turn a net input z into an output."""

from typing import NamedTuple, get_args, overload

import numpy as np
from numpy.typing import ArrayLike

from ._inputs.numbers import read_numbers
from ._inputs.options import one_of
from ._types import Activation, Array, AtZero, Floats, NumberOrArray
from .rule import is_high

TIE_RULES: tuple[AtZero, ...] = get_args(AtZero)


class ActivationFacts(NamedTuple):
    low_target: int  # that of the high class is always 1
    is_smooth: bool
    steepness: float  # the largest slope, which damps a self-tuned rate


ACTIVATIONS: dict[Activation, ActivationFacts] = {
    "step": ActivationFacts(low_target=0, is_smooth=False, steepness=0.0),
    "sign": ActivationFacts(low_target=-1, is_smooth=False, steepness=0.0),
    "sigmoid": ActivationFacts(low_target=0, is_smooth=True, steepness=0.25),
    "linear": ActivationFacts(low_target=-1, is_smooth=True, steepness=1.0),
}
SOFTMAX = ActivationFacts(low_target=0, is_smooth=True, steepness=0.5)


@overload
def step(z: float, at_zero: AtZero = ...) -> int: ...
@overload
def step(z: Array, at_zero: AtZero = ...) -> Array: ...
@overload
def step(z: ArrayLike, at_zero: AtZero = ...) -> NumberOrArray: ...
def step(z: ArrayLike, at_zero: AtZero = "negative") -> NumberOrArray:
    """Give 1 where z > 0, else 0. With `at_zero="positive"`, z = 0 gives 1.

    Examples
    --------
    >>> step([-0.1, 0, 0.1]).tolist()
    [0, 0, 1]
    """
    return _threshold(z, at_zero, low=0)


@overload
def sign(z: float, at_zero: AtZero = ...) -> int: ...
@overload
def sign(z: Array, at_zero: AtZero = ...) -> Array: ...
@overload
def sign(z: ArrayLike, at_zero: AtZero = ...) -> NumberOrArray: ...
def sign(z: ArrayLike, at_zero: AtZero = "negative") -> NumberOrArray:
    """Give 1 where z > 0, else -1. With `at_zero="positive"`, z = 0 gives 1.

    Examples
    --------
    >>> sign([-0.1, 0, 0.1]).tolist()
    [-1, -1, 1]
    """
    return _threshold(z, at_zero, low=-1)


@overload
def sigmoid(z: float) -> float: ...
@overload
def sigmoid(z: Array) -> Floats: ...
@overload
def sigmoid(z: ArrayLike) -> NumberOrArray: ...
def sigmoid(z: ArrayLike) -> NumberOrArray:
    """Give 1 / (1 + exp(-z)), without overflow and with full relative accuracy for z far below 0.

    Examples
    --------
    >>> sigmoid([-0.1, 0, 0.1]).round(3).tolist()
    [0.475, 0.5, 0.525]
    >>> sigmoid(-999), sigmoid(999)
    (0.0, 1.0)
    """
    values = read_numbers(z, "z").astype(np.float64)
    with np.errstate(under="ignore"):
        small = np.exp(-np.abs(values))
        numerator = np.where(values >= 0, 1.0, small)
        return _unwrapped(numerator / (1.0 + small))


def name_of(activation: object) -> object:
    """Give the name of one of the three functions above, and anything else as it is."""
    return next((each.__name__ for each in (step, sign, sigmoid) if activation is each), activation)


def read_activation(value: object) -> Activation:
    return one_of("activation", name_of(value), ACTIVATIONS)


def probabilities(z: Floats, softmax: bool) -> Floats:
    """Give a column for each class, from one sigmoid neuron's z or from one for each class."""
    if z.ndim == 1:
        return np.column_stack([sigmoid(-z), sigmoid(z)])
    with np.errstate(under="ignore"):
        return np.exp(log_probabilities(z, softmax))


def log_probabilities(z: Floats, softmax: bool) -> Floats:
    """Scale each exp(z), or each sigmoid, to add up to 1. The logarithms stay apart near 0."""
    with np.errstate(under="ignore", over="ignore"):
        if z.ndim == 1:  # one neuron's two probabilities add up to 1 already
            return _log_sigmoid(np.nan_to_num(np.column_stack([-z, z])))
        logs = np.nan_to_num(z)
        if not softmax:
            logs = _log_sigmoid(logs)
        logs -= logs.max(axis=1, keepdims=True)  # so that exp cannot overflow
        logs -= np.log(np.exp(logs).sum(axis=1, keepdims=True))
    return np.asarray(logs)


def _log_sigmoid(z: Floats) -> Floats:
    return np.asarray(-np.logaddexp(0.0, -z))


def _threshold(z: ArrayLike, at_zero: AtZero, low: int) -> NumberOrArray:
    values = read_numbers(z, "z")
    if np.isnan(values).any():
        raise ValueError("z holds NaN, which is on neither side of zero. Drop or fill it.")
    zero_is_high = one_of("at_zero", at_zero, TIE_RULES) == "positive"
    return _unwrapped(np.where(is_high(values, zero_is_high), 1, low))


def _unwrapped(values: Array) -> NumberOrArray:
    return values if values.ndim else values.item()
