"""Novikoff's bound: a perceptron that starts at zero makes at most (R/γ)² updates.

The bias is a weight on one more input, of 1. R is the length of the longest record, and γ is the
widest margin: the most that weights of length 1 can make the least sign * z. The bound comes from
weights that were checked on every record, so it holds whatever the solver did. It is worked out in
decimals, as it may overflow a float.
"""

import contextlib
import math
import sys
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from .._errors import import_extra
from .._exact import error_bound, exact_gap
from .._inputs.features import Features, record_at
from .._inputs.sparse import Sparse, for_scipy
from .._neuron import Neuron
from .._types import Floats, Indices
from .clock import Clock, OutOfTimeError
from .search import functional_margins

_MOST_WORK = 2e9  # entries times the shorter side, over all rounds: about a second of solving
_MOST_ENTRIES = 10**7
_MOST_ROUNDS = 50
_SECONDS_PER_WORK = 1e-9
_TOLERANCE = 1e-6  # a margin this near its upper limit counts as the widest


class Bound(NamedTuple):
    radius: float
    gamma: float
    is_widest: bool  # otherwise some weights may have a wider margin than `gamma`
    updates: int


class _Candidate(NamedTuple):
    neuron: Neuron
    ceiling: float  # no weights have a wider margin than this


class _Solution(NamedTuple):
    direction: Floats  # the weights, then the bias
    support: Indices  # the points that limit the margin
    ceiling: float


def novikoff_bound(
    features: Features, signs: Floats, separating: Neuron, fit_bias: bool, clock: Clock
) -> Bound:
    """Give the bound for the widest margin or, if that is not found, for `separating`."""
    neuron = separating
    gamma = _margin(features, signs, neuron)
    is_widest = False
    with contextlib.suppress(OutOfTimeError):
        if found := _widest(features, signs, separating, fit_bias, clock):
            found_gamma = _margin(features, signs, found.neuron)
            if found_gamma > gamma:
                neuron, gamma = found.neuron, found_gamma
            is_widest = math.isclose(gamma, found.ceiling, rel_tol=_TOLERANCE)

    radius = _radius(features, fit_bias)
    # Without the factor, rounding could lift a whole number to the next.
    updates = math.ceil((radius / gamma) ** 2 * Decimal("0.999999999999"))
    # Rounding may also have made it too small. Updates are whole, so the floor of the worst case
    # is a true bound.
    stretch = 1 + Decimal(error_bound(features.shape[1], 1.0))  # the most that a length is off by
    sure_gamma = Decimal(_sure_least_z(features, signs, neuron)) / (_length(neuron) * stretch)
    worst_case = (radius * stretch / sure_gamma) ** 2
    return Bound(float(radius), float(gamma), is_widest, max(updates, math.floor(worst_case)))


def _radius(features: Features, fit_bias: bool) -> Decimal:
    longest_squared = Decimal(0)
    for _, rows, _ in features.blocks():
        block = for_scipy(rows)
        peak = float(abs(block).max()) or 1.0  # dividing by it keeps the squares in range
        squares = ((block / peak) ** 2).sum(axis=1)
        longest_squared = max(longest_squared, Decimal(peak) ** 2 * Decimal(squares.max()))
    if fit_bias:
        longest_squared += 1
    return longest_squared.sqrt()


def _length(neuron: Neuron) -> Decimal:
    return Decimal(math.hypot(neuron.bias, *neuron.weights.tolist()))


def _margin(features: Features, signs: Floats, neuron: Neuron) -> Decimal:
    least_z = functional_margins(features, signs, neuron.weights, neuron.bias).min()
    return Decimal(min(least_z, sys.float_info.max)) / _length(neuron)


def _sure_least_z(features: Features, signs: Floats, neuron: Neuron) -> float:
    """Give the least sign * z of a separating neuron, less all that rounding may have added."""
    weights, bias = neuron.weights, neuron.bias
    least = sys.float_info.max
    for start, rows, _ in features.blocks():
        block = for_scipy(rows)
        own_signs = signs[start : start + block.shape[0]]
        error = error_bound(len(weights), abs(block) @ np.abs(weights) + abs(bias))
        lowest = own_signs * (block @ weights + bias) - error
        for row in np.flatnonzero(~(lowest > error)).tolist():  # too near for floats to tell
            lowest[row] = abs(exact_gap(record_at(rows, row), weights, bias))
        least = min(least, float(lowest.min()))
    return least


def _widest(
    features: Features, signs: Floats, start: Neuron, fit_bias: bool, clock: Clock
) -> _Candidate | None:
    """Solve for the rows nearest the line, add those inside the new margin, and solve again.

    Give None if the job is too large, or the solver fails.
    """
    narrow, columns = features.narrowed()
    width = narrow.shape[1] + 1
    batch = min(2 * width, 500) + 100
    rows = np.argsort(functional_margins(features, signs, start.weights, start.bias))[:batch]
    work_left = _MOST_WORK
    for _ in range(_MOST_ROUNDS):
        entries = len(rows) * width
        work = entries * min(len(rows), width)
        work_left -= work
        if work_left < 0 or entries > _MOST_ENTRIES:
            return None
        clock.require(work * _SECONDS_PER_WORK)
        solution = _solve(_signed_points(narrow, signs, rows, fit_bias))
        if solution is None:
            return None
        weights = np.zeros(features.shape[1])
        weights[columns] = solution.direction[:-1]
        bias = solution.direction[-1] if fit_bias else 0.0

        margins = functional_margins(features, signs, weights, bias)
        inside = np.flatnonzero(margins < (1 - 1e-12) * margins[rows].min())
        missed = np.setdiff1d(inside, rows)
        if not len(missed):
            return _Candidate(Neuron(weights, bias), solution.ceiling)
        worst = missed[np.argsort(margins[missed])[:batch]]
        rows = np.union1d(rows[solution.support], worst)
    return None


def _signed_points(features: Features, signs: Floats, rows: Indices, fit_bias: bool) -> Floats:
    """Give sign * (x, 1) for some rows. Without a bias, the last input is 0."""
    block = Sparse.dense(features.take(rows))
    bias_input = np.full(len(rows), 1.0 if fit_bias else 0.0)
    return np.asarray(np.column_stack([block, bias_input]) * signs[rows, np.newaxis])


def _solve(points: Floats) -> _Solution | None:
    """Find the shortest v with points @ v >= 1, by Lawson and Hanson's least-distance method.

    Its margin is the distance from the origin to the points' convex hull, and non-negative least
    squares gives each point's share in the nearest place of that hull.
    """
    optimize = import_extra("scipy.optimize", "separability")
    peak = float(np.abs(points).max())
    scaled = points / peak
    system = np.vstack([scaled.T, np.ones(len(points))])
    wanted = np.append(np.zeros(points.shape[1]), 1.0)
    try:
        shares, _ = optimize.nnls(system, wanted, maxiter=10 * len(points))
        support = np.flatnonzero(shares)
        # The nearest place has the direction of v too, but loses twice the digits to rounding.
        direction, *_ = np.linalg.lstsq(scaled[support], np.ones(len(support)), rcond=None)
    except (RuntimeError, ValueError):  # it did not converge
        return None
    if not (direction.any() and np.isfinite(direction).all()):
        return None
    nearest = shares @ scaled / shares.sum()
    return _Solution(
        np.asarray(direction, float), support, ceiling=peak * math.hypot(*nearest.tolist())
    )
