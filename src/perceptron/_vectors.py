"""The rule's arithmetic on a whole record. Numba's engine has a loop in place of each."""

import numpy as np

from ._exact.grids import snap
from ._types import ALL, Floats, Record


def add(sums: Floats, times: float, step: float, x: Record, grid: float) -> None:
    """sums += times * step * x, on the grid."""
    values, columns = x
    change = values if abs(step) == 1 else abs(step) * values
    change = change if times == 1 else times * change
    move = np.add if step > 0 else np.subtract
    if columns is ALL and grid <= 1:
        move(sums, change, sums)
    else:
        sums[columns] = snap(move(sums[columns], change), grid)


def mix(target: Floats, share: float, other: Floats, other_share: float) -> None:
    target[:] = share * target + other_share * other


def dot_from_left(x: Record, weights: Floats) -> float:
    """Give w·x in an order that every engine can follow, on dense and sparse data."""
    return float(np.add.accumulate(x[0] * weights[x[1]])[-1]) if len(x[0]) else 0.0
