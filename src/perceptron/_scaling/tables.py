"""What `transform` does to one record, for many at once. Nothing here changes the statistics."""

import numpy as np

from .._inputs.sparse import Sparse
from .._types import Floats, Indices
from .scaler import Scaler
from .statistics import MEASUREMENT, NO_COLUMN, PLAIN


def transform_dense(scaler: Scaler, block: Floats) -> Floats:
    scaled = np.array(block, np.float64, order="C")
    scaled -= scaler.statistics.shift
    scaled /= scaler.scales()
    return scaled


def transform_sparse(scaler: Scaler, rows: Sparse, omits_zeros: bool) -> tuple[Sparse, Sparse]:
    """Give the records as `expand` does, and their inputs, entry for entry."""
    rows = rows.with_columns(scaler.centred_columns())
    expanded, from_zeros = _expanded(scaler, rows, omits_zeros)
    columns = expanded.indices
    inputs = expanded.data - scaler.statistics.shift[columns]
    inputs /= scaler.scales(columns)

    # As in `zeros`: has(k) and k=0 get the strength, and k gets that times its scaled zero.
    keys = scaler.key_columns(columns[from_zeros])
    is_measurement = scaler.links.role[columns[from_zeros]] == MEASUREMENT
    at_full_strength = np.where(
        is_measurement, scaler.scaled_zeros(keys), expanded.data[from_zeros]
    )
    inputs[from_zeros] = scaler.zero_strengths(keys) * at_full_strength
    return expanded, expanded._replace(data=inputs)


def expand(scaler: Scaler, rows: Sparse, omits_zeros: bool) -> Sparse:
    """Give the records in the user's units, with their derived features.

    `omits_zeros` leaves out each zero whose strength is 0, as it adds nothing to z.
    """
    expanded, _ = _expanded(scaler, rows, omits_zeros)
    return expanded


def without_derived(scaler: Scaler, record: Sparse) -> Sparse:
    """The reverse of `expand`, for one record. A 0 that no derived feature vouches for is a gap."""
    columns = record.indices.astype(np.intp)
    present_keys = scaler.key_columns(columns[record.data != 0])
    return record.where(np.isin(columns, present_keys) | (scaler.links.role[columns] == PLAIN))


def _expanded(scaler: Scaler, rows: Sparse, omits_zeros: bool) -> tuple[Sparse, Indices]:
    """Put `has(k)` before each measurement, and `k=0` after each zero that has one.

    Also give the indices of the new entries that stem from such a zero.
    """
    links = scaler.links
    columns = rows.indices.astype(np.intp, copy=False)  # which index sooner
    if not scaler.can_link:
        return rows._replace(indices=columns), columns[:0]
    is_measured = links.role[columns] == MEASUREMENT
    zeros = np.flatnonzero(rows.data == 0)
    zeros = zeros[links.zero_column[columns[zeros]] != NO_COLUMN]

    # Count the new entries that each old one gives.
    counts = np.where(is_measured, 2, 1)
    counts[zeros] += 1
    if omits_zeros:
        is_omitted = scaler.zero_strengths(columns[zeros]) == 0
        counts[zeros[is_omitted]] = 0
        is_measured[zeros[is_omitted]] = False
        zeros = zeros[~is_omitted]
    starts = np.zeros(len(counts) + 1, np.intp)
    np.cumsum(counts, out=starts[1:])

    # Repeat each old entry so many times, and then turn its first and last into derived ones.
    sources = np.repeat(np.arange(len(counts)), counts)
    values, columns = rows.data[sources], columns[sources]
    has_entries = starts[:-1][is_measured]
    zero_entries = starts[zeros + 1] - 1
    for entries, linked in ((has_entries, links.has_column), (zero_entries, links.zero_column)):
        values[entries] = 1.0
        columns[entries] = linked[columns[entries]]

    is_zero = np.zeros(len(counts), bool)
    is_zero[zeros] = True
    from_zeros = np.flatnonzero(is_zero[sources]) if len(zeros) else zeros
    return Sparse(values, columns, starts[rows.indptr], rows.shape), from_zeros
