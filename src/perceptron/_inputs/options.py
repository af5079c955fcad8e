"""Checks for single options. Each returns the value as a plain Python one."""

import math
from numbers import Number
from typing import Any, Literal, TypeVar

import numpy as np

_Choice = TypeVar("_Choice", bound=str)
_Range = Literal["a finite number", "a finite number above 0", "a finite number, 0 or more"]


def one_of(name: str, value: object, allowed: tuple[_Choice, ...]) -> _Choice:
    if isinstance(value, str) and value in allowed:
        return allowed[allowed.index(value)]
    raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}; got {value!r}.")


def flag(name: str, value: object) -> bool:
    if value is True or value is False or isinstance(value, np.bool_):
        return bool(value)
    raise ValueError(f"{name} must be True or False; got {value!r}.")


def number(name: str, value: Any, allowed: _Range = "a finite number") -> float:
    result = value if type(value) is float else _as_float(value)
    too_small = (allowed.endswith("above 0") and result <= 0) or (
        allowed.endswith("or more") and result < 0
    )
    if too_small or not math.isfinite(result):
        raise ValueError(f"{name} must be {allowed}; got {value!r}.")
    return result


def is_whole(value: object, at_least: int) -> bool:
    return isinstance(value, int | np.integer) and value is not True and bool(value >= at_least)


def _as_float(value: Any) -> float:
    if not isinstance(value, Number) or isinstance(value, bool | complex | np.complexfloating):
        return math.nan
    try:
        return float(value)  # type: ignore[arg-type]
    except (OverflowError, TypeError, ValueError):
        return math.nan
