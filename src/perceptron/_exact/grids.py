"""Decimal grids. A grid of 100 means multiples of 1/100, and a grid of 0 means general floats."""

import math
from collections.abc import Iterable

import numpy as np

from .._inputs.features import BLOCK_ENTRIES, Features
from .._inputs.sparse import Sparse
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
    grid = 1.0
    largest = 0.0
    for values in arrays:
        if not values.size:
            continue
        largest = max(float(values.max()), -float(values.min()), largest)  # so that NaN wins
        while True:
            if not 0 <= largest * grid < GRIDS[digits] or not grid:
                return 0.0
            nearest = np.rint(values) if grid == 1 else np.rint(values * grid) / grid
            off_grid = nearest != values
            first = off_grid.argmax()
            if not off_grid.item(first):
                break
            grid = grid_of_number(values.item(first), digits)
    return grid


def grid_of_list(values: list[float] | Floats) -> float:
    """`grid_of` for one record, which is quick for the usual counts."""
    is_whole = isinstance(values, list) and all(map(float.is_integer, values))
    return 1.0 if is_whole and math.hypot(*values) < 1e12 else grid_of([np.asarray(values)])


def grid_of_table(features: Features) -> float:
    if features.is_small_integers:
        return 1.0
    if isinstance(features.values, Sparse):
        entries = features.values.data
        return grid_of(
            entries[i : i + BLOCK_ENTRIES] for i in range(0, len(entries), BLOCK_ENTRIES)
        )
    size = features.rows_per_block
    starts = range(0, features.shape[0], size)
    return grid_of(Sparse.dense(features.take(range(i, i + size))) for i in starts)


def grid_of_product(*grids: float) -> float:
    product = math.prod(grids)
    return product if product <= GRIDS[-1] else 0.0


def grid_of_sum(first: float, second: float) -> float:
    return max(first, second) if first and second else 0.0


def snap(values: Floats, grid: float) -> Floats:
    """Round each value to a grid, unless it has too many digits for that."""
    units = values * grid
    return np.where(np.abs(units) < WEIGHT_LIMIT, np.rint(units) / grid + 0.0, values)


def snap_number(value: float, grid: float) -> float:
    """`snap`, for one number."""
    if grid > 1 and abs(value * grid) < WEIGHT_LIMIT:
        return round(value * grid) / grid
    return value


def exact_total(last: Floats, offset: Floats, visits: int, grid: float) -> Floats:
    """Give last * visits - offset, counted in the last decimal place so that nothing is lost."""
    if grid == 1:
        return last * visits - offset
    total: Floats = (np.rint(last * grid) * visits - np.rint(offset * grid)) / grid
    return total


def exact_mean(last: Floats, offset: Floats, visits: int, grid: Floats) -> Floats:
    """Give last - offset / visits: the float nearest the true mean, where there is a grid."""
    mean = last - offset / visits
    if not grid.any():
        return mean
    total = np.rint(last * grid) * visits
    units = np.rint(offset * grid)
    is_exact = (np.maximum(np.abs(total), np.abs(units)) < WEIGHT_LIMIT) & (grid > 0)
    return np.where(is_exact, (total - units) / (visits * grid), mean)
