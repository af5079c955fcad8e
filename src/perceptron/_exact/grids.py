"""Decimal grids. A grid of 100 means multiples of 1/100, and a grid of 0 means general floats."""

import math
from collections.abc import Iterable

import numpy as np

from .._types import Floats

DATA_DIGITS = 12
WEIGHT_DIGITS = 14  # an update's rounding errors then stay under half of the last place
WEIGHT_LIMIT = 10.0**WEIGHT_DIGITS
GRIDS = tuple(float(10**places) for places in range(23))  # all that float64 holds exactly


def grid_of_number(value: float, digits: int = DATA_DIGITS) -> float:
    """Give the coarsest grid on which a number has at most `digits` digits."""
    for grid in GRIDS:
        if abs(value) * grid >= GRIDS[digits]:
            break
        if round(value * grid) / grid == value:
            return grid
    return 0.0


def grid_of(arrays: Iterable[Floats], digits: int = DATA_DIGITS) -> float:
    """`grid_of_number` for all the values together. It gives up at the first general float."""
    grid, largest = 1.0, 0.0
    for values in arrays:
        if not values.size:
            continue
        largest = max(float(values.max()), -float(values.min()), largest)  # so that NaN wins
        while True:
            if not 0 <= largest * grid < GRIDS[digits] or not grid:
                return 0.0
            off_grid = (np.rint(values) if grid == 1 else np.rint(values * grid) / grid) != values
            first = off_grid.argmax()
            if not off_grid.item(first):
                break
            grid = grid_of_number(values.item(first), digits)
    return grid


def grid_of_product(*grids: float) -> float:
    product = math.prod(grids)
    return product if product <= GRIDS[-1] else 0.0


def grid_of_sum(first: float, second: float) -> float:
    return max(first, second) if first and second else 0.0


def snap(values: Floats, grid: float) -> Floats:
    """Round to the grid, unless there is none or a value has too many digits for it."""
    if grid <= 1:  # whole numbers add up without rounding
        return values
    units = values * grid
    return np.where(np.abs(units) < WEIGHT_LIMIT, np.rint(units) / grid, values)


def snap_number(value: float, grid: float) -> float:
    """`snap` for one number."""
    if grid > 1 and abs(value * grid) < WEIGHT_LIMIT:
        return float(np.rint(value * grid)) / grid
    return value
