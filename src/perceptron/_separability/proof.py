"""Prove that some rows cannot be separated.

Write each row as a = ±(x, 1), signed by its class. A separating (w, b) has a positive product with
every a. So none exists if some weighted average of the rows is zero (Gordan's theorem). Then some
point lies inside both classes' convex hulls. The weights of that average are called shares here.
"""

import decimal
import math

import numpy as np

from .._errors import import_extra
from .._exact import error_bound
from .._exact.ties import UNROUNDED, as_fractions, as_written
from .._types import Floats, Indices
from .clock import Clock

_MOST_EXACT_WORK = 4e9  # entries, times rows squared, times bits: some seconds of exact elimination
_MOST_PRODUCTS = 20_000_000  # some seconds of decimal arithmetic
_SMALLEST = decimal.Decimal("1e-290")  # below this, a float loses digits


def proven_conflict(rows: Floats, signs: Floats, clock: Clock) -> Indices | None:
    """Give the positions of rows that no line separates, or None if there is no proof."""

    def equations(rows: Floats) -> Floats:
        """The shares must solve equations @ shares = 0."""
        return np.vstack([rows.T * signs, signs])

    reduced = equations(without_dependent_columns(rows, clock))
    if len(reduced) + 1 == len(rows) and _has_positive_solution(reduced):
        return np.arange(len(rows))
    return _exact_conflict(np.unique(equations(rows), axis=0), clock)


def _has_positive_solution(equations: Floats) -> bool:
    """Solve in floats, with shares that add up to 1, and bound the error of that solution."""
    count = equations.shape[1]
    _, exponents = np.frexp(np.abs(equations).max(axis=1, keepdims=True))
    system = np.vstack([np.ldexp(equations, -exponents), np.ones(count)])
    try:
        inverse = np.linalg.inv(system)
    except np.linalg.LinAlgError:
        return False
    # With E = I - inverse @ system, the true shares are within |shares| |E| / (1 - |E|) of these.
    residual = np.abs(np.eye(count) - inverse @ system)
    residual += error_bound(count, np.abs(inverse) @ np.abs(system))
    size = residual.sum(axis=1).max()  # |E|
    shares = inverse[:, -1]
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
        fractions = values[start : start + count]
        denominator = math.lcm(*(value.denominator for value in fractions))
        matrix.append([int(value * denominator) for value in fractions])
    bits = max(value.bit_length() for row in matrix for value in row)
    if work_for_each_bit * bits > _MOST_EXACT_WORK:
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
        for i, row in enumerate(matrix):
            if i != column:  # Bareiss's step, whose division leaves no remainder
                matrix[i] = [
                    (value * pivots[column] - row[column] * pivot) // divisor
                    for value, pivot in zip(row, pivots, strict=True)
                ]
        divisor = pivots[column]
    return None


def without_dependent_columns(rows: Floats, clock: Clock) -> Floats:
    """Give rows that are separable exactly when these are, with no column a sum of others.

    Subtracting other columns from a column changes no answer, if it is done without rounding. What
    is left is either zero, as in a one-hot group, and is dropped; or it is rounding noise, which
    a proof has to allow for.
    """
    linalg = import_extra("scipy.linalg", "separability")
    clock.require(1e-9 * rows.size * min(rows.shape))  # for the factorisation
    rows = rows[:, (rows != rows[0]).any(axis=0)]
    centre = rows.mean(axis=0)
    spread = np.abs(rows - centre).max(axis=0)
    scaled = (rows - centre) / spread
    if not (scaled.size and np.isfinite(scaled).all()):
        return rows
    # Pivoted QR finds the dependent columns, and the factors that make each from the rest.
    triangle, order = linalg.qr(scaled, mode="r", pivoting=True)
    rank = np.count_nonzero(np.abs(triangle.diagonal()) > 1e-6 * abs(triangle[0, 0]))
    free, dependent = order[:rank], order[rank:]
    if not len(dependent):
        return rows
    factors = linalg.solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:]).T
    factors[np.abs(factors) < 1e-12] = 0
    factors = factors * spread[dependent, np.newaxis] / spread[free]
    if not np.isfinite(factors).all() or np.count_nonzero(factors) * len(rows) > _MOST_PRODUCTS:
        return rows

    clock.require(1e-6 * rows.size)
    entries = np.array(as_written(rows.ravel().tolist())).reshape(rows.shape)
    columns = [rows[:, free]]
    with decimal.localcontext(UNROUNDED):
        for column, own in zip(dependent, factors, strict=True):
            clock.require()
            is_used = own != 0
            decimals = np.array([_as_decimal(factor) for factor in own[is_used].tolist()])
            rest = entries[:, column] - entries[:, free[is_used]] @ decimals
            rest -= rest[0]  # the bias takes up a constant
            if rest.any():
                is_safe = min(abs(rest[rest != 0])) > _SMALLEST
                columns.append(rest.astype(np.float64) if is_safe else rows[:, column])
    return np.column_stack(columns)


def _as_decimal(factor: float) -> decimal.Decimal:
    """Round a factor that is nearly a short decimal. The proof holds for any factor."""
    short = f"{factor:.6g}"
    return decimal.Decimal(short if abs(float(short) - factor) < 1e-10 * abs(factor) else factor)
