"""Prove that some rows cannot be separated.

Write each row as a = ±(x, 1), signed by its class. A separating (w, b) has a positive product with
every a. So none exists if a mix of the rows, with no negative share, adds up to zero (Gordan's
theorem). Then some point lies inside both classes' convex hulls.
"""

import math

import numpy as np

from .._exact.bounds import error_bound
from .._exact.ties import as_fractions
from .._types import Floats, Indices
from .clock import Clock
from .columns import untangled

_MOST_EXACT_WORK = 4e9  # cells, times rows squared, times bits: some seconds of exact elimination


def proven_conflict(rows: Floats, sides: Floats, clock: Clock) -> Indices | None:
    """Give the positions of rows that are proven to conflict, or None if there is no proof."""

    def equations(rows: Floats) -> Floats:
        """The shares must solve equations @ shares = 0."""
        return np.vstack([rows.T * sides, sides])

    plain = equations(untangled(rows, clock))
    if len(plain) + 1 == len(rows) and _has_positive_solution(plain):
        return np.arange(len(rows))
    return _exact_conflict(np.unique(equations(rows), axis=0), clock)


def _has_positive_solution(equations: Floats) -> bool:
    """Solve in floats, with shares that add up to 1, and bound the error of that solution."""
    count = equations.shape[1]
    exponents = np.frexp(np.abs(equations).max(axis=1, keepdims=True))[1]
    system = np.vstack([np.ldexp(equations, -exponents), np.ones(count)])
    try:
        inverse = np.linalg.inv(system)
    except np.linalg.LinAlgError:
        return False
    # With E = I - inverse @ system, the true shares are within |shares| |E| / (1 - |E|) of these.
    defect = np.abs(np.eye(count) - inverse @ system)
    defect += error_bound(count, np.abs(inverse) @ np.abs(system))
    size, shares = defect.sum(axis=1).max(), inverse[:, -1]
    return bool(size < 0.25 and shares.min() > 2 * size * shares.max())


def _exact_conflict(equations: Floats, clock: Clock) -> Indices | None:
    """Find the first column that depends on those before it, by elimination in whole numbers."""
    count = equations.shape[1]
    work_for_each_bit = equations.size * count**2
    if work_for_each_bit > _MOST_EXACT_WORK:
        return None
    values = as_fractions(equations.ravel().tolist())
    matrix = []
    for start in range(0, len(values), count):
        row = values[start : start + count]
        unit = math.lcm(*(value.denominator for value in row))
        matrix.append([int(value * unit) for value in row])
    if work_for_each_bit * max(v.bit_length() for row in matrix for v in row) > _MOST_EXACT_WORK:
        return None

    divisor = 1
    for column in range(count):
        clock.require()
        pivot_row = next((i for i in range(column, len(matrix)) if matrix[i][column]), None)
        if pivot_row is None:
            shares = [-matrix[i][column] * divisor for i in range(column)] + [1]
            return np.flatnonzero([share > 0 for share in shares]) if min(shares) >= 0 else None
        matrix[column], matrix[pivot_row] = matrix[pivot_row], matrix[column]
        pivots = matrix[column]
        for i, whole in enumerate(matrix):
            if i != column:  # Bareiss's step, whose division leaves no remainder
                matrix[i] = [
                    (value * pivots[column] - whole[column] * pivot) // divisor
                    for value, pivot in zip(whole, pivots, strict=True)
                ]
        divisor = pivots[column]
    return None
