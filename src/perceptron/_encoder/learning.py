"""A table of records that are to be learnt: its features, and the names that it adds."""

from typing import NamedTuple

import numpy as np

from .._core.scaler import Scaler
from .._core.standardize import FLAG, INDICATOR, ZERO
from .._inputs.features import Rows, as_index
from .._inputs.sparse import Sparse
from .._types import Array, Data, Floats, Indices
from .kinds import (
    Link,
    derived_name,
    name_is_derived,
    name_is_taken,
    were_zeros_idle,
    zeros_stay_ahead,
)
from .local_features import LocalFeatures

_NEVER = np.iinfo(np.intp).max
_N_CASES = 3  # a name has a first row for each of these
_WITH_ZERO, _WITH_ONE, _WITH_OTHER = range(_N_CASES)


class EncodeOptions(NamedTuple):
    """How some records are to be learnt."""

    rows: Rows  # those whose weight is not zero. The others bring no names
    weights: Floats | None
    scaler: Scaler | None  # of the records so far
    standardizes: bool
    is_fit: bool
    is_traced: bool


class NewFeature(NamedTuple):
    """A new name. They take their columns in this order."""

    rank: int  # its first row in a stream; in `fit`, its key's position in a frame
    name: Data
    source: int  # its index among the table's names, or that of the key that it is derived from
    kind: float = FLAG


class Additions(NamedTuple):
    """What a model needs before it can learn some records."""

    names: list[Data]  # for its next columns
    links: list[Link]
    idle_columns: Indices  # these keys' zeros have no inputs, and were left out of the records


def encoded(
    table: LocalFeatures, options: EncodeOptions, derives_features: bool, frame_keys: list[Data]
) -> tuple[Sparse, Additions]:
    """Give the records in the columns that the model will have, without the derived features."""
    columns = table.columns.copy()
    idle_ids = _ids_of_idle_zeros(table, options, derives_features)
    idle = table.index_of_numbers(idle_ids)
    blocks, first_rows = _with_first_rows(table, options, idle_ids)
    if len(options.rows):
        first_rows[idle, _WITH_ZERO] = options.rows[0]

    arrivals = _arrivals(table, first_rows, options.scaler, derives_features)
    if options.is_fit:
        position_of = {key: position for position, key in enumerate(frame_keys)}
        arrivals = [
            each._replace(rank=position_of.get(table.keys[each.source], 0)) for each in arrivals
        ]
    arrivals.sort()

    n_known = len(table.known)
    for column, arrival in enumerate(arrivals, n_known):
        if arrival.kind == FLAG:
            columns[arrival.source] = column
    links = [
        Link(arrival.kind, column, columns.item(arrival.source))
        for column, arrival in enumerate(arrivals, n_known)
        if arrival.kind != FLAG
    ]
    for i, block in enumerate(blocks):
        block = block._replace(indices=columns[block.indices].astype(np.int32))
        blocks[i] = block.where(block.indices >= 0)
    records = Sparse.stacked(blocks, n_known + len(arrivals))
    idle_columns = columns[idle] if derives_features and len(options.rows) else idle[:0]
    return records, Additions([each.name for each in arrivals], links, idle_columns.astype(np.intp))


def _ids_of_idle_zeros(
    table: LocalFeatures, options: EncodeOptions, derives_features: bool
) -> Indices:
    """Find the columns of a wide frame whose zeros need not be listed, as they have no inputs."""
    ids = table.cells.zero_ids
    if options.is_traced or not len(ids):
        return ids[:0]
    non_zeros = table.cells.sparse.take(options.rows)
    ids = np.setdiff1d(ids, non_zeros.indices[np.isnan(non_zeros.data)])
    if not derives_features:
        return ids
    weights = np.ones(len(options.rows))
    if options.weights is not None:
        weights = options.weights[as_index(options.rows)]
    ids = ids[zeros_stay_ahead(non_zeros, weights, at_every_visit=not options.is_fit)[ids]]
    if options.scaler and options.scaler.n_records:
        ids = ids[were_zeros_idle(options.scaler, table.columns[table.index_of_numbers(ids)])]
    return ids


def _with_first_rows(
    table: LocalFeatures, options: EncodeOptions, idle_ids: Indices
) -> tuple[list[Sparse], Array]:
    """Give the blocks, and each name's first learnt rows with a 0, a 1 and any other value."""
    visit_rows = np.full(table.cells.n_rows, _NEVER)
    visit_rows[as_index(options.rows)] = np.arange(table.cells.n_rows)[as_index(options.rows)]
    first_rows = np.full(_N_CASES * len(table.names), _NEVER)
    blocks = []
    for rows, block in table.blocks(idle_ids):
        cases = np.full(len(block.data), _WITH_OTHER, np.int8)
        np.copyto(cases, _WITH_ONE, where=block.data == 1)
        np.copyto(cases, _WITH_ZERO, where=block.data == 0)
        slots = _N_CASES * block.indices + cases
        cell_rows = np.repeat(visit_rows[as_index(rows)], np.diff(block.indptr))
        np.minimum.at(first_rows, slots, cell_rows)
        blocks.append(block._replace(indices=block.indices.astype(np.int32)))  # to spare memory
    return blocks, first_rows.reshape(-1, _N_CASES)


def _arrivals(
    table: LocalFeatures, first_rows: Array, scaler: Scaler | None, derives_features: bool
) -> list[NewFeature]:
    is_new = table.columns < 0
    first = first_rows.min(axis=1)
    (indices,) = np.nonzero(is_new & (first < _NEVER))
    arrivals = [NewFeature(first.item(i), table.names[i], i) for i in indices.tolist()]
    if not derives_features:
        return arrivals

    kinds = np.full(len(is_new), FLAG)
    lacks_zero = np.ones(len(is_new), bool)
    if scaler:
        known_columns = table.columns[~is_new]
        kinds[~is_new] = scaler.statistics.kind[known_columns]
        lacks_zero[~is_new] = scaler.statistics.zero_column[known_columns] == 0
    is_derived = kinds >= INDICATOR
    if is_derived.any():
        raise name_is_derived(table.names[is_derived.argmax()])

    new_names = {each.name for each in arrivals}
    needs = (
        (INDICATOR, kinds == FLAG, first_rows[:, _WITH_OTHER]),
        (ZERO, lacks_zero, first_rows[:, _WITH_ZERO]),
    )
    for kind, lacks_it, rows in needs:
        for i in np.flatnonzero(lacks_it & (rows < _NEVER)).tolist():
            name = derived_name(kind, table.names[i])
            if name in new_names:
                raise name_is_derived(name)
            if name in table.known:
                raise name_is_taken(name, table.names[i])
            arrivals.append(NewFeature(rows.item(i), name, i, kind))
    return arrivals
