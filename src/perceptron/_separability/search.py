"""Look for a line, by the rule or with HiGHS. Nothing here is trusted until it is verified."""

from typing import NamedTuple

import numpy as np

from .._errors import import_extra
from .._inputs.features import Features
from .._neuron import Neuron
from .._types import Block, Floats, Indices
from ..estimator import Perceptron
from .clock import Clock, OutOfTimeError


class Proposal(NamedTuple):
    weights: Floats
    bias: float
    room: float  # the least signed z that it gives the rows asked about, if above 0
    tightest: Indices  # the rows that limit the room: a conflict, if there is none


def by_the_rule(features: Features, sides: Floats, fit_bias: bool, seconds: float) -> Neuron | None:
    """Train in rounds that double in length, for as long as HiGHS would be no quicker.

    Its work grows with the table's shorter side. Below ten it is instant, and its line is tidier.
    """
    clock, budget = Clock(seconds), min(features.shape) ** 2 // 100
    X = features.values.to_scipy() if features.is_sparse else features.values
    model = Perceptron(
        1,
        at_zero="mistake",
        fit_bias=fit_bias,
        stop_early=False,
        shuffle=True,
        standardize=not (features.is_sparse or _is_even(X)),
        engine="auto" if seconds > 10 else "numpy",  # compiling cannot be interrupted
    )
    epochs, pace = 1, 1e-5 * len(sides)  # seconds for an epoch: a guess, until one is timed
    while (epochs := int(min(epochs, budget, (left := clock.left()) / pace))) > 0:
        try:
            model.set_params(max_epochs=epochs, random_state=budget).fit(X, sides, classes=[-1, 1])
        except ValueError:  # the weights overflowed
            break
        if model.converged_:
            return model.neuron_
        model.set_params(initial_weights=model.weights_, initial_bias=model.bias_)
        pace = max(left - clock.left(), 1e-6) / epochs
        budget, epochs = budget - epochs, 2 * epochs
    return None


def _is_even(X: Floats) -> bool:
    """Whether every column reaches about as far on both sides of zero, so needs no scaling."""
    reaches = np.array([X.min(axis=0), X.max(axis=0)], np.float64) * [[-1], [1]]
    return bool(10 * reaches.min() > reaches.max())


def propose(
    features: Features, sides: Floats, rows: Indices, focus: Indices, clock: Clock
) -> Proposal | None:
    """Maximise t with side * (w·x + b) >= t for the given rows, and every |w| <= 1.

    HiGHS takes anything under 1e-7 for zero, so the `focus` rows are stretched to fill [-1, 1].
    """
    optimize = import_extra("scipy.optimize", "separability")
    sparse = import_extra("scipy.sparse", "separability")
    block = rows_of(features, rows)
    used = np.unique(block.indices) if features.is_sparse else np.arange(features.shape[1])
    block, near = block[:, used], rows_of(features, focus)[:, used]
    if features.is_sparse:
        centre, stretch = np.zeros(len(used)), abs(block).max(axis=0).toarray().ravel()
    else:
        centre = near.min(axis=0) / 2 + near.max(axis=0) / 2
        block, stretch = block - centre, np.abs(near - centre).max(axis=0)
        stretch = np.where(stretch > 0, stretch, np.abs(block).max(axis=0))
    stretch = np.where(stretch > 0, stretch, np.inf)
    scaled = sparse.csr_array(block)
    scaled.data = scaled.data / stretch[scaled.indices]
    points = sparse.hstack([scaled, np.ones((len(rows), 1))], format="csr")
    # Rows far outside the focus are shrunk, which leaves each on its side of any line.
    shrink = -sides[rows] / abs(points).max(axis=1).toarray().ravel()
    points.data *= np.repeat(shrink, np.diff(points.indptr))
    if not np.isfinite(points.data).all():
        return None

    solution = optimize.linprog(
        np.append(np.zeros(len(used) + 1), -1.0),
        A_ub=sparse.hstack([points, np.ones((len(rows), 1))]),
        b_ub=np.zeros(len(rows)),
        bounds=[(-1, 1)] * len(used) + [(None, None)] * 2,
        # Both end on a corner, so few rows are tight. The simplex method is slow on wide tables.
        method="highs-ipm" if min(points.shape) > 200 else "highs-ds",
        options={"time_limit": clock.require()},
    )
    if solution.status == 1:
        raise OutOfTimeError
    if solution.status != 0:
        return None
    weights = np.zeros(features.shape[1])
    weights[used] = solution.x[:-2] / stretch
    bias = float(solution.x[-2] - weights[used] @ centre)
    return Proposal(weights, bias, -solution.fun, rows[solution.ineqlin.marginals < -1e-13])


def rows_of(features: Features, rows: Indices) -> Block:
    """Give some rows as an array, or as a matrix of SciPy's."""
    return features.take(rows).to_scipy() if features.is_sparse else features.take(rows)
