"""Look for a separating line, or for rows that rule one out, and verify what is found.

`signs` holds each row's class as -1 or +1. HiGHS is SciPy's solver of linear programs.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .._errors import import_extra
from .._inputs.features import Features
from .._inputs.sparse import Sparse, for_scipy
from .._neuron import Neuron
from .._types import Floats, Indices
from ..estimator import Perceptron
from .clock import Clock, OutOfTimeError
from .proof import proven_conflict, without_dependent_columns

_MOST_RESCALINGS = 4
_MOST_DENSE_ENTRIES = 10**7
_LONGEST_TRAINING = 200  # seconds, so that HiGHS gets its turn even with no limit


class Evidence(NamedTuple):
    """A line, a conflict, or neither."""

    line: Neuron | None = None
    conflict: Indices | None = None  # rows that no line separates


class _Solution(NamedTuple):
    weights: Floats
    bias: float
    margin: float  # the least sign * z among the rows that were solved for
    support: Indices  # the rows that limit the margin, which conflict if it is 0


def find_evidence(features: Features, signs: Floats, fit_bias: bool, clock: Clock) -> Evidence:
    """Train a perceptron first, and ask the solver if that finds no line."""
    seconds = min(clock.require() / 3, _LONGEST_TRAINING)
    neuron = _train_perceptron(features, signs, fit_bias, seconds)
    if neuron and functional_margins(features, signs, neuron.weights, neuron.bias).min() > 0:
        return Evidence(line=neuron)
    if fit_bias:
        return _search_with_solver(features, signs, clock)

    # Some w has sign * w·x > 0 for every x exactly if a line parts all sign * x from the origin.
    points = _signed_with_origin(features, signs)
    origin = len(signs)  # its row
    found = _search_with_solver(points, np.append(np.ones(len(signs)), -1), clock)
    if found.line is not None:
        return Evidence(line=Neuron(found.line.weights))
    if found.conflict is not None:
        return Evidence(conflict=found.conflict[found.conflict != origin])
    return Evidence()


def _signed_with_origin(features: Features, signs: Floats) -> Features:
    """Give each row times its sign, and then a row of zeros."""
    n_rows, width = features.shape
    block = features.take(range(n_rows))
    if not isinstance(block, Sparse):
        return Features(np.vstack([block * signs[:, np.newaxis], np.zeros(width)]))
    entries = block.data * signs[block.row_indices()]
    starts = np.pad(block.indptr, (0, 1), "edge")  # the new row is empty
    return Features(Sparse(entries, block.indices, starts, (n_rows + 1, width)))


def _search_with_solver(features: Features, signs: Floats, clock: Clock) -> Evidence:
    """Solve for a few rows, add those that the answer gets wrong, and solve again."""
    batch = 10 * min(features.entries_per_row, 50) + 200
    spread = np.linspace(0, len(signs) - 1, min(batch, len(signs))).astype(np.intp)
    rows = np.union1d(spread, [signs.argmin(), signs.argmax()])  # with one of each class
    focus = rows
    rescalings = 0
    while rescalings < _MOST_RESCALINGS:
        solution = _solve_linear_program(features, signs, rows, focus, clock)
        if solution is None:
            break
        margins = functional_margins(features, signs, solution.weights, solution.bias)
        if solution.margin > 1e-9 or margins[rows].min() > 0:
            nearest = np.argsort(margins)[:batch]
            too_near = nearest[margins[nearest] <= max(solution.margin / 2, 0)]
            missed = np.setdiff1d(too_near, rows)
            if len(missed):
                rows = np.union1d(rows, missed)
                if not rescalings:
                    focus = rows
                continue
            if margins.min() > 0:
                return Evidence(line=Neuron(solution.weights, solution.bias))
        conflict = _conflict(features, signs, solution.support, clock)
        if conflict is None and not rescalings:
            conflict = _conflict_in_reduced_columns(features, signs, rows, clock)
        if conflict is not None:
            return Evidence(conflict=conflict)
        # Neither was verified, so magnify the rows that decide the matter, and try again.
        focus = solution.support
        rescalings += 1
    return Evidence()


def functional_margins(features: Features, signs: Floats, weights: Floats, bias: float) -> Floats:
    """Give sign * z for each row. It is above 0 exactly where the row is on its own side."""
    if not (np.isfinite(weights).all() and math.isfinite(bias)):
        return np.zeros(len(signs))
    return signs * Neuron(weights, bias)._net_inputs(features)


def _conflict(features: Features, signs: Floats, rows: Indices, clock: Clock) -> Indices | None:
    if len(rows) < 2:
        return None
    proven = proven_conflict(_take_dense(features, rows, clock), signs[rows], clock)
    return None if proven is None else rows[proven]


def _conflict_in_reduced_columns(
    features: Features, signs: Floats, rows: Indices, clock: Clock
) -> Indices | None:
    """Ask again with the rounding noise of derived columns in view, which the solver overlooks."""
    if features.is_sparse and len(rows) * features.shape[1] > _MOST_DENSE_ENTRIES:
        return None
    block = without_dependent_columns(_take_dense(features, rows, clock), clock)
    if not block.size:
        return None
    every = np.arange(len(rows))
    solution = _solve_linear_program(Features(block), signs[rows], every, every, clock)
    return _conflict(features, signs, rows[solution.support], clock) if solution else None


def _take_dense(features: Features, rows: Indices, clock: Clock) -> Floats:
    """Give some rows as an array, without the sparse columns that they do not use."""
    block = _take_rows(features, rows)
    if features.is_sparse:
        used = np.unique(block.indices)
        clock.require(1e-7 * len(rows) * len(used))
        block = block[:, used].toarray()
    return np.asarray(block)


def _train_perceptron(
    features: Features, signs: Floats, fit_bias: bool, seconds: float
) -> Neuron | None:
    """Train in rounds that double in length, for as long as HiGHS would be no quicker.

    HiGHS's work grows with the table's shorter side. Below ten it is instant, so we do not train.
    """
    clock = Clock(seconds)
    budget = min(features.shape) ** 2 // 100  # epochs
    X = for_scipy(features.values)
    model = Perceptron(
        learning_rate=1,
        at_zero="mistake",
        fit_bias=fit_bias,
        stop_early=False,
        shuffle=True,
        standardize=not (features.is_sparse or _is_well_scaled(X)),
        engine="auto" if seconds > 10 else "numpy",  # compiling cannot be interrupted
    )
    epochs = 1
    epoch_seconds = 1e-5 * len(signs)  # a guess, until an epoch is timed
    while True:
        left = clock.left()
        epochs = int(min(epochs, budget, left / epoch_seconds))
        if epochs <= 0:
            return None
        model.set_params(max_epochs=epochs, random_state=budget)  # a new order for each round
        try:
            model.fit(X, signs, classes=[-1, 1])
        except ValueError:  # the weights overflowed
            return None
        if model.converged_:
            return model.neuron_
        model.set_params(initial_weights=model.weights_, initial_bias=model.bias_)
        epoch_seconds = max(left - clock.left(), 1e-6) / epochs
        budget -= epochs
        epochs *= 2


def _is_well_scaled(X: Floats) -> bool:
    """Whether every column spans about as much on both sides of zero, so needs no scaling."""
    below = -X.min(axis=0).astype(np.float64)
    above = X.max(axis=0).astype(np.float64)
    extents = np.concatenate([below, above])
    return bool(10 * extents.min() > extents.max())


def _solve_linear_program(
    features: Features, signs: Floats, rows: Indices, focus: Indices, clock: Clock
) -> _Solution | None:
    """Maximise t with sign * (w·x + b) >= t for the given rows, and every |w| <= 1.

    HiGHS takes anything under 1e-7 for zero, so the `focus` rows are scaled to fill [-1, 1].
    """
    optimize = import_extra("scipy.optimize", "separability")
    sparse = import_extra("scipy.sparse", "separability")
    block = _take_rows(features, rows)
    used = np.unique(block.indices) if features.is_sparse else np.arange(features.shape[1])
    block = block[:, used]
    if features.is_sparse:
        centre = np.zeros(len(used))
        scale = abs(block).max(axis=0).toarray().ravel()
    else:
        near = _take_rows(features, focus)[:, used]
        centre = near.min(axis=0) / 2 + near.max(axis=0) / 2
        block = block - centre
        scale = np.abs(near - centre).max(axis=0)
        scale = np.where(scale > 0, scale, np.abs(block).max(axis=0))
    scale = np.where(scale > 0, scale, np.inf)
    scaled = sparse.csr_array(block)
    scaled.data = scaled.data / scale[scaled.indices]
    points = sparse.hstack([scaled, np.ones((len(rows), 1))], format="csr")
    # Rows far outside the focus are shrunk, which leaves each on its side of any line.
    shrink = -signs[rows] / abs(points).max(axis=1).toarray().ravel()
    points.data *= np.repeat(shrink, np.diff(points.indptr))
    if not np.isfinite(points.data).all():
        return None

    # The unknowns are the weights, the bias and t, in that order.
    result = optimize.linprog(
        np.append(np.zeros(len(used) + 1), -1.0),
        A_ub=sparse.hstack([points, np.ones((len(rows), 1))]),
        b_ub=np.zeros(len(rows)),
        bounds=[(-1, 1)] * len(used) + [(None, None)] * 2,
        # Both end on a corner, so few rows are tight. The simplex method is slow on wide tables.
        method="highs-ipm" if min(points.shape) > 200 else "highs-ds",
        options={"time_limit": clock.require()},
    )
    if result.status == 1:  # a limit was reached
        raise OutOfTimeError
    if result.status != 0:
        return None
    *scaled_weights, scaled_bias, _ = result.x
    weights = np.zeros(features.shape[1])
    weights[used] = np.array(scaled_weights) / scale
    return _Solution(
        weights=weights,
        bias=float(scaled_bias - weights[used] @ centre),
        margin=-result.fun,
        support=rows[result.ineqlin.marginals < -1e-13],
    )


def _take_rows(features: Features, rows: Indices) -> Any:
    return for_scipy(features.take(rows))
