"""Ask HiGHS for the line with the most room. Nothing here is trusted until it is verified."""

from typing import NamedTuple

import numpy as np

from .._errors import import_extra
from .._inputs.features import Features
from .._types import Block, Floats, Indices


class Proposal(NamedTuple):
    weights: Floats
    bias: float
    room: float  # the least signed z that it gives the rows asked about, if above 0
    tightest: Indices  # the rows that limit the room: a conflict, if there is none


def propose(features: Features, sides: Floats, rows: Indices, focus: Indices) -> Proposal | None:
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
        method="highs-ds",  # the simplex method ends on a corner, so few rows are tight
    )
    if solution.status != 0:
        return None
    weights = np.zeros(features.shape[1])
    weights[used] = solution.x[:-2] / stretch
    bias = float(solution.x[-2] - weights[used] @ centre)
    return Proposal(weights, bias, -solution.fun, rows[solution.ineqlin.marginals < -1e-13])


def rows_of(features: Features, rows: Indices) -> Block:
    """Give some rows as an array, or as a matrix of SciPy's."""
    return features.take(rows).to_scipy() if features.is_sparse else features.take(rows)
