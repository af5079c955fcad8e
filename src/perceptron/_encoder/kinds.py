"""Flags, measurements and zeros, which only a model that standardises tells apart.

A key is a flag while its values have all been 0 or 1. Any other value makes it a measurement, which
has the feature `has(k)`. A key that has had a zero in training has the feature `k=0`. The scaler
links the columns of these derived features to their key's, and says how each is trained.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._core.scaler import Scaler
from .._core.standardize import FLAG, INDICATOR, MEASUREMENT, ZERO, Statistics, gaps
from .._inputs.sparse import Sparse
from .._types import Bools, Floats, Indices


class Link(NamedTuple):
    """A new derived feature."""

    kind: float  # INDICATOR or ZERO
    column: int
    key_column: int


def derived_name(kind: float, key: str) -> str:
    return f"has({key})" if kind == INDICATOR else f"{key}=0"


def kind_brought(kind: float, has_zero_column: bool, value: float) -> float | None:
    """Tell which derived feature, if any, a key needs before it can learn from this value."""
    if value == 0:
        return None if has_zero_column else ZERO
    return INDICATOR if kind == FLAG and value != 1 else None


def link(statistics: Statistics, new_columns: range, links: Sequence[Link]) -> None:
    """Let each new name begin as a flag, unless it is derived from another."""
    for j in new_columns:
        statistics.kind[j] = FLAG
    for kind, column, key_column in links:
        statistics.kind[column] = kind
        statistics.partner[column] = key_column
        if kind == INDICATOR:  # the flag becomes a measurement when its other value is visited
            statistics.partner[key_column] = column
        else:
            statistics.zero_column[key_column] = column


def with_derived(rows: Sparse, scaler: Scaler, omits_idle_zeros: bool = False) -> Sparse:
    """Put `has(k)` just before each measurement, and `k=0` just after each known zero."""
    statistics = scaler.statistics
    rows = rows._replace(indices=rows.indices.astype(np.intp, copy=False))  # which index sooner
    is_measured = statistics.kind[rows.indices] == MEASUREMENT
    zeros = np.flatnonzero(rows.data == 0)
    zeros = zeros[statistics.zero_column[rows.indices[zeros]] > 0]
    counts = np.where(is_measured, 2, 1)  # of the features that each cell gives
    counts[zeros] += 1
    if omits_idle_zeros:
        is_idle = scaler.strengths(rows.indices[zeros]) == 0
        counts[zeros[is_idle]] = 0
        is_measured[zeros[is_idle]] = False
        zeros = zeros[~is_idle]

    starts = np.zeros(len(counts) + 1, np.intp)
    np.cumsum(counts, out=starts[1:])
    sources = np.repeat(np.arange(len(counts)), counts)
    values, columns = rows.data[sources], rows.indices[sources]
    for cells, links in (
        (starts[:-1][is_measured], statistics.partner),
        (starts[zeros + 1] - 1, statistics.zero_column),
    ):
        values[cells] = 1.0
        columns[cells] = links[columns[cells]]
    return Sparse(values, columns, starts[rows.indptr], rows.shape)


def are_zeros_idle(scaler: Scaler, columns: Indices) -> Bools:
    """Tell for some keys whether a zero adds nothing to z."""
    statistics = scaler.statistics
    is_known = statistics.zero_column[columns] > 0
    lies_on_the_line = statistics.kind[columns] == MEASUREMENT
    is_idle: Bools = np.where(is_known, scaler.strengths(columns) == 0, ~lies_on_the_line)
    return is_idle


def zeros_stay_ahead(non_zeros: Sparse, weights: Floats, at_every_visit: bool) -> Bools:
    """Tell for each column of some records whether its zeros outweigh its other values."""
    width = non_zeros.shape[1]
    rows = non_zeros.row_indices()
    totals = np.bincount(non_zeros.indices, weights[rows], width)
    stays_ahead: Bools = 2 * totals <= weights.sum()
    if at_every_visit:
        order = np.argsort(non_zeros.indices, kind="stable")
        rows, columns = rows[order], non_zeros.indices[order]
        so_far = np.cumsum(weights[rows]) - (np.cumsum(totals) - totals)[columns]
        stays_ahead[columns[2 * so_far > np.cumsum(weights)[rows]]] = False
    return stays_ahead


def were_zeros_idle(scaler: Scaler, columns: Indices) -> Bools:
    """Tell whether some keys have had no gap, and no more other values than zeros. -1 is new."""
    statistics = scaler.statistics
    non_zeros, zeros = statistics.non_zeros[columns], statistics.zeros[columns]
    is_idle = (gaps(non_zeros, zeros, scaler.total_weight) == 0) & (non_zeros <= zeros)
    return np.where(columns < 0, scaler.total_weight == 0, is_idle)


def name_is_derived(name: str) -> ValueError:
    return ValueError(
        f"{name!r} has the name of a feature that the model makes itself, to note that a number is "
        "there or is zero. Leave it out, or rename it."
    )


def name_is_taken(name: str, key: str) -> ValueError:
    return ValueError(
        f"The number under the key {key!r} needs a feature {name!r}, but the model has that name "
        "already, from another key or a category. Rename one of the two, and start afresh with fit."
    )
