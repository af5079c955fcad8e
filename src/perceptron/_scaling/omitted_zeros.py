"""A wide frame is mostly zeros. Those whose strength is 0 have no inputs, so need not be listed."""

from typing import NamedTuple

import numpy as np

from .._inputs.sparse import Sparse
from .._types import Bools, Floats, Indices
from .scaler import Scaler
from .statistics import MEASUREMENT, NO_COLUMN


class Upcoming(NamedTuple):
    """Records that are about to be learnt, in which the keys in question have no gaps."""

    non_zeros: Sparse  # with a column for each of those keys, in their order
    weights: Floats
    is_fit: bool  # then the strength is worked out once, and not again at each record


def can_omit_zeros(scaler: Scaler | None, columns: Indices, upcoming: Upcoming | None) -> Bools:
    """Tell for some keys whether their zeros have no inputs: now, or all through `upcoming`.

    A column of NO_COLUMN is a key that the model has not met.
    """
    can_omit = np.ones(len(columns), bool)
    if scaler and scaler.n_records:
        is_known = columns != NO_COLUMN
        keys = columns[is_known]
        has_no_inputs = scaler.zero_strengths(keys) == 0
        if upcoming:
            can_omit[~is_known] = False  # the earlier records were gaps
        else:  # without k=0, a zero lies on the line, and only a measurement's line is shifted
            lacks_zero = scaler.links.zero_column[keys] == NO_COLUMN
            has_no_inputs[lacks_zero] = scaler.links.role[keys[lacks_zero]] != MEASUREMENT
        can_omit[is_known] = has_no_inputs
    if upcoming:
        can_omit &= _zeros_outweigh(upcoming)
    return can_omit


def count_omitted_zeros(scaler: Scaler, columns: Indices) -> None:
    """After learning, count a zero for some keys in every record that had no other value."""
    statistics = scaler.statistics
    statistics.zero_weight[columns] = scaler.total_weight - statistics.nonzero_weight[columns]


def _zeros_outweigh(upcoming: Upcoming) -> Bools:
    """Tell which keys are zero in half of the weight: in all, and in a stream at each record."""
    non_zeros, weights = upcoming.non_zeros, upcoming.weights
    rows = non_zeros.row_indices()
    totals = np.bincount(non_zeros.indices, weights[rows], non_zeros.shape[1])
    outweighs: Bools = 2 * totals <= weights.sum()
    if upcoming.is_fit:
        return outweighs

    by_key = np.argsort(non_zeros.indices, kind="stable")
    rows, keys = rows[by_key], non_zeros.indices[by_key]
    of_earlier_keys = np.cumsum(totals) - totals
    nonzero_so_far = np.cumsum(weights[rows]) - of_earlier_keys[keys]
    total_so_far = np.cumsum(weights)[rows]
    outweighs[keys[2 * nonzero_so_far > total_so_far]] = False
    return outweighs
