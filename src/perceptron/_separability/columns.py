"""Deal with columns that are sums of others: exactly, as one-hot groups are, or but for rounding.

Subtracting other columns from a column changes no answer, as long as it is done without rounding.
What is left is either zero, and can go, or the rounding noise, which a proof has to allow for.
"""

import decimal

import numpy as np

from .._errors import import_extra
from .._exact.ties import UNROUNDED, as_written
from .._types import Floats
from .clock import Clock

_MOST_PRODUCTS = 20_000_000  # some seconds of decimal arithmetic
_SMALLEST = decimal.Decimal("1e-290")  # below this, a float loses digits


def untangled(rows: Floats, clock: Clock) -> Floats:
    """Give rows that a line separates exactly when it separates these, each cell rounded once."""
    linalg = import_extra("scipy.linalg", "separability")
    clock.require(1e-9 * rows.size * min(rows.shape))  # for the factorisation
    rows = rows[:, (rows != rows[0]).any(axis=0)]
    centre = rows.mean(axis=0)
    spread = np.abs(rows - centre).max(axis=0)
    scaled = (rows - centre) / spread
    if not (scaled.size and np.isfinite(scaled).all()):
        return rows
    triangle, order = linalg.qr(scaled, mode="r", pivoting=True)
    rank = np.count_nonzero(np.abs(triangle.diagonal()) > 1e-6 * abs(triangle[0, 0]))
    free, bound = order[:rank], order[rank:]
    if not len(bound):
        return rows
    mixes = linalg.solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:]).T
    mixes = np.where(np.abs(mixes) < 1e-12, 0, mixes) * spread[bound, np.newaxis] / spread[free]
    if not np.isfinite(mixes).all() or np.count_nonzero(mixes) * len(rows) > _MOST_PRODUCTS:
        return rows

    clock.require(1e-6 * rows.size)
    cells = np.array(as_written(rows.ravel().tolist())).reshape(rows.shape)
    columns = [rows[:, free]]
    with decimal.localcontext(UNROUNDED):
        for column, mix in zip(bound, mixes, strict=True):
            clock.require()
            factors = np.array([_tidied(factor) for factor in mix[mix != 0].tolist()])
            rest = cells[:, column] - cells[:, free[mix != 0]] @ factors
            rest -= rest[0]  # the bias takes up a constant
            if rest.any():
                is_safe = min(abs(rest[rest != 0])) > _SMALLEST
                columns.append(rest.astype(np.float64) if is_safe else rows[:, column])
    return np.column_stack(columns)


def _tidied(factor: float) -> decimal.Decimal:
    """Any factor is sound. One that is nearly a short decimal most likely is one."""
    short = f"{factor:.6g}"
    return decimal.Decimal(short if abs(float(short) - factor) < 1e-10 * abs(factor) else factor)
