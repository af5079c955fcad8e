"""What a loss could reach: a short descent on all the records at once, to judge a run by.

It never trains a model. Its line is only evidence that the run's weights could be better.
"""

import numpy as np

from ._inputs.sparse import Sparse
from ._old_rule import Rule
from ._types import Block, Floats

_STEPS = 40


def mean_loss(rule: Rule, z: Floats, y: Floats, shares: Floats) -> Floats:
    """Give each column's loss. y is +1 or -1, and a column of shares adds up to 1."""
    errors = y - z if rule.linear else (1 - np.tanh(y * z / 2)) / 2
    losses = 0.5 * errors**2 if rule.squared else np.logaddexp(0, -y * z)
    return np.asarray((shares * losses).sum(axis=0))


def best_line(
    X: Block, y: Floats, shares: Floats, linear: bool, bias: Floats | None, penalty: Floats
) -> tuple[Floats, Floats]:
    """Give weights and biases for each column of y, by conjugate gradients on scaled features.

    `bias` is fixed unless it is None. The loss includes half of each penalty times its weight².
    """
    if isinstance(X, Sparse):
        squares = np.bincount(X.indices, X.data**2, X.shape[1]) / X.shape[0]
        centre, row_indices = np.zeros(X.shape[1]), X.row_indices()
    else:
        centre = shares.mean(axis=1) @ X * (bias is None)
        X = X - centre
        squares = shares.mean(axis=1) @ X**2
    squares, penalty = squares[:, np.newaxis], penalty[:, np.newaxis]
    easing = np.vstack([np.where(squares > 0, 1 / (squares + penalty), 0), [[bias is None]]])

    def pull(residuals: Floats) -> Floats:
        if not isinstance(X, Sparse):
            return np.asarray(X.T @ residuals)
        sums = [
            np.bincount(X.indices, X.data * each[row_indices], X.shape[1]) for each in residuals.T
        ]
        return np.array(sums, float).T

    line = np.zeros((X.shape[1] + 1, y.shape[1]))  # the bias comes last
    line[-1] = 0.0 if bias is None else bias
    z, direction, before, steepness = 0 * y + line[-1], 0 * line, 0 * line, np.inf
    for _ in range(_STEPS):
        wrongness = (1 - np.tanh(y * z / 2)) / 2
        residuals = shares * (y - z if linear else y * wrongness)
        bends = shares if linear else shares * np.maximum(wrongness * (1 - wrongness), 1e-3)
        slope = np.vstack([pull(residuals) - penalty * line[:-1], residuals.sum(axis=0)])
        carried = np.maximum((easing * slope * (slope - before)).sum(axis=0) / steepness, 0)
        direction, before = easing * slope + carried * direction, slope
        steepness = (easing * slope**2).sum(axis=0) + 1e-300
        if not np.max(steepness) > 1e-9:
            break
        change = X.dot(direction[:-1]) + direction[-1]
        bend = (bends * change**2).sum(axis=0) + (penalty * direction[:-1] ** 2).sum(axis=0)
        length = (slope * direction).sum(axis=0) / (bend + 1e-300)
        line, z = line + length * direction, z + length * change
    line = np.nan_to_num(line, posinf=0, neginf=0)
    return line[:-1].T, line[-1] - centre @ line[:-1]
