"""Which named keys are measurements, and the feature `has(key)` that each of them brings.

A key is a count if its first non-zero value is 1, and otherwise a measurement, for good. Its
indicator gives absence a weight of its own, so the model learns whether that means "unknown" or
"none". Only a model that standardises has measurements.
"""

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from .._core.scaler import Scaler
from .._core.standardize import INDICATOR, MEASUREMENT
from .._inputs.features import Features, Keys, Rows
from .._inputs.sparse import Sparse
from .._types import Indices


class Pairs(NamedTuple):
    """The columns of some measurements, and those of their indicators."""

    measurements: Indices
    indicators: Indices


FIRST_VALUE_OF_A_COUNT = 1
NO_PAIRS = Pairs(np.empty(0, np.intp), np.empty(0, np.intp))


def indicator_name(key: str) -> str:
    return f"has({key})"


def with_indicators(
    features: Features,
    scaler: Scaler | None,
    learnt_rows: Rows = range(0),
    known_names: Container[object] = (),
) -> tuple[Features, Pairs]:
    """Add the indicators to records that came with named keys. Give them, and the new pairs.

    The rows that are to be learnt decide the kind of each key that has had no value yet.
    """
    keys = features.keys
    if keys is None or not keys.are_named:
        return features, NO_PAIRS
    rows = Sparse.of(features.values)
    is_old = rows.indices < (scaler.width if scaler else 0)
    kinds = np.zeros(len(rows.data))
    partners = np.zeros(len(rows.data), rows.indices.dtype)
    if scaler:
        kinds[is_old] = scaler.statistics.kind[rows.indices[is_old]]
        partners[is_old] = scaler.statistics.partner[rows.indices[is_old]]
    given_indicators = rows.indices[(kinds == INDICATOR) & (rows.data != 0)].tolist()
    if len(given_indicators):
        raise _name_is_taken(keys.names[given_indicators[0]])

    measurements, first_rows = _new_measurements(rows, learnt_rows, scaler)
    new_names = [indicator_name(keys.names[j]) for j in measurements.tolist()]
    own_names = set(keys.new_names) if new_names else ()
    for name in new_names:
        if name in known_names or name in own_names:
            raise _name_is_taken(name)
    pairs = Pairs(measurements, rows.shape[1] + np.arange(len(measurements)))
    if new_names:
        is_new = np.isin(rows.indices, measurements)
        kinds[is_new] = MEASUREMENT
        partners[is_new] = pairs.indicators[np.searchsorted(measurements, rows.indices[is_new])]

    # Each indicator goes just before its measurement.
    cells = np.flatnonzero((kinds == MEASUREMENT) & (rows.data != 0))
    result = Features(
        Sparse(
            data=np.insert(rows.data, cells, 1.0),
            indices=np.insert(rows.indices, cells, partners[cells]),
            indptr=(rows.indptr + np.searchsorted(cells, rows.indptr)).astype(rows.indptr.dtype),
            shape=(rows.shape[0], rows.shape[1] + len(new_names)),
        )
    )
    result.keys = Keys(keys.names, [*keys.new_names, *new_names], [*keys.first_rows, *first_rows])
    result.row_names = features.row_names
    result.categories = features.categories
    return result, pairs


def as_first_table(features: Features, keys: Keys, pairs: Pairs) -> tuple[Features, Pairs]:
    """For `fit`, where every name is new: give the records as a table with sorted columns."""
    order = sorted(range(len(keys.new_names)), key=keys.new_names.__getitem__)
    positions = np.argsort(order)
    rows = Sparse.of(features.values)
    rows = rows._replace(indices=positions[rows.indices].astype(rows.indices.dtype))
    table = Features(rows, tuple(keys.new_names[j] for j in order))
    table.row_names = features.row_names
    table.categories = features.categories
    return table, Pairs(positions[pairs.measurements], positions[pairs.indicators])


def in_order_of_arrival(features: Features, keys: Keys, pairs: Pairs) -> tuple[Features, Pairs]:
    """For a stream: order the new names by their first record, and then by name."""
    arrivals = list(zip(keys.first_rows, keys.new_names))
    order = sorted(range(len(arrivals)), key=arrivals.__getitem__)
    n_known = features.shape[1] - len(order)
    new_columns = n_known + np.argsort(order)

    def renumbered(columns: Indices) -> Indices:
        result = columns.copy()
        is_new = columns >= n_known
        result[is_new] = new_columns[columns[is_new] - n_known]
        return result

    rows = Sparse.of(features.values)
    result = Features(rows._replace(indices=renumbered(rows.indices)))
    result.keys = Keys({}, [keys.new_names[j] for j in order], sorted(keys.first_rows))
    result.row_names = features.row_names
    result.categories = features.categories
    return result, Pairs(renumbered(pairs.measurements), renumbered(pairs.indicators))


def _new_measurements(
    rows: Sparse, learnt_rows: Rows, scaler: Scaler | None
) -> tuple[Indices, list[int]]:
    """Give the columns whose first non-zero value comes in these rows, and is no count's.

    Give the row of that value too.
    """
    narrow, used = Features(rows.take(learnt_rows)).narrowed()  # so that the width costs nothing
    learnt = Sparse.of(narrow.values)
    cells = np.flatnonzero(learnt.data)
    first_cells = np.full(learnt.shape[1], len(learnt.data))
    np.minimum.at(first_cells, learnt.indices[cells], cells)
    with_values = np.flatnonzero(first_cells < len(learnt.data))
    is_new_measurement = learnt.data[first_cells[with_values]] != FIRST_VALUE_OF_A_COUNT
    columns = with_values if isinstance(used, slice) else used[with_values]
    if scaler:
        is_old = columns < scaler.width
        is_new_measurement[is_old] &= scaler.statistics.seen[columns[is_old]] == 0
    visits = (
        np.searchsorted(learnt.indptr, first_cells[with_values][is_new_measurement], "right") - 1
    )
    first_rows = [int(learnt_rows[visit]) for visit in visits.tolist()]
    return np.asarray(columns[is_new_measurement], np.intp), first_rows


def _name_is_taken(name: str) -> ValueError:
    return ValueError(
        f"The key {name!r} has the name of a feature that the model makes itself, to note that a "
        "measurement is there. Leave that key out, or rename it."
    )
