"""A table of records that are to be learnt: its features, and the names that it adds."""

from typing import NamedTuple

import numpy as np

from .._inputs.features import Rows, as_index
from .._inputs.sparse import Sparse
from .._scaling.derived import Link, derived_name, lacking, name_is_derived, name_is_taken
from .._scaling.omitted_zeros import Upcoming
from .._scaling.scaler import Scaler
from .._scaling.statistics import HAS, NO_COLUMN, ZERO
from .._types import Array, Data, Floats, Indices
from .cell_table import NEVER
from .local_features import LocalFeatures

_N_CASES = 3  # a local feature has a first visit for each of these values
_WITH_ZERO, _WITH_ONE, _WITH_OTHER = range(_N_CASES)


class EncodeOptions(NamedTuple):
    """How some records are to be learnt."""

    rows: Rows  # those of non-zero weight, in the order of their visits. Others bring no names
    weights: Floats | None
    scaler: Scaler | None  # of the records so far
    standardizes: bool
    is_fit: bool
    is_traced: bool


class NewFeature(NamedTuple):
    """They take their columns in the order in which they sort."""

    rank: int  # its first visit in a stream; in `fit`, its key's position in a frame
    name: Data
    source: int  # the local feature that it is, or that it is derived from
    derived_role: int | None = None  # HAS or ZERO


class Additions(NamedTuple):
    """What a model needs before it can learn some records."""

    names: list[Data]  # for its next columns
    links: list[Link]
    omitted: Indices  # the columns whose zeros were left out of the records, and must be counted


def encoded(
    table: LocalFeatures, options: EncodeOptions, derives_features: bool, frame_keys: list[Data]
) -> tuple[Sparse, Additions]:
    """Give the records in the columns that the model will have, without the derived features."""
    omitted_ids = _omitted_ids(table, options, derives_features)
    omitted_features = table.features_of_numbers(omitted_ids)
    blocks, first_visits = _with_first_visits(table, options, omitted_ids)
    if len(options.rows):
        first_visits[omitted_features, _WITH_ZERO] = 0

    new = _new_features(table, first_visits)
    if derives_features:
        new += _new_derived_features(table, first_visits, options.scaler, new)
    if options.is_fit:
        position_of = {key: position for position, key in enumerate(frame_keys)}
        new = [each._replace(rank=position_of.get(table.keys[each.source], 0)) for each in new]
    new.sort(key=lambda each: (each.rank, each.name))

    n_known = len(table.vocabulary)
    columns = table.columns.copy()
    for column, each in enumerate(new, n_known):
        if each.derived_role is None:
            columns[each.source] = column
    links = [
        Link(
            role=each.derived_role,
            column=column,
            key_column=columns.item(each.source),
            least_scale=table.reader.least_scale(table.names[each.source]),
        )
        for column, each in enumerate(new, n_known)
        if each.derived_role is not None
    ]

    for i, block in enumerate(blocks):
        block = block._replace(indices=columns[block.indices]).compact()
        blocks[i] = block.where(block.indices != NO_COLUMN)  # as only records of weight 0 have it
    records = Sparse.stacked(blocks, n_known + len(new))
    omitted = columns[omitted_features] if derives_features and len(options.rows) else columns[:0]
    return records, Additions([each.name for each in new], links, omitted)


def _omitted_ids(table: LocalFeatures, options: EncodeOptions, derives_features: bool) -> Indices:
    """Give the cell ids of the keys whose zeros can stay unlisted."""
    ids = table.cell_table.zero_ids
    if options.is_traced or not len(ids):
        return ids[:0]
    non_zeros = table.cell_table.sparse.take(options.rows)
    ids_with_gaps = non_zeros.indices[np.isnan(non_zeros.data)]
    if derives_features:
        weights = np.ones(len(options.rows))
        if options.weights is not None:
            weights = options.weights[as_index(options.rows)]
        places = np.searchsorted(ids, non_zeros.indices)
        non_zeros = non_zeros._replace(indices=places, shape=(len(weights), len(ids)))
        ids = table.omittable_ids(options.scaler, Upcoming(non_zeros, weights, options.is_fit))
    return np.setdiff1d(ids, ids_with_gaps)


def _with_first_visits(
    table: LocalFeatures, options: EncodeOptions, omitted_ids: Indices
) -> tuple[list[Sparse], Array]:
    """Give the blocks, and each local feature's first visits with a 0, a 1 and any other."""
    visit_of_row = table.cell_table.visit_of_row(options.rows)
    first_visits = np.full(_N_CASES * len(table.names), NEVER)
    blocks = []
    for rows, block in table.blocks(omitted_ids):
        cases = np.full(len(block.data), _WITH_OTHER, np.int8)
        np.copyto(cases, _WITH_ONE, where=block.data == 1)
        np.copyto(cases, _WITH_ZERO, where=block.data == 0)
        visits = np.repeat(visit_of_row[as_index(rows)], np.diff(block.indptr))
        np.minimum.at(first_visits, _N_CASES * block.indices + cases, visits)
        blocks.append(block.compact())
    return blocks, first_visits.reshape(-1, _N_CASES)


def _new_features(table: LocalFeatures, first_visits: Array) -> list[NewFeature]:
    first = first_visits.min(axis=1)
    is_new = (table.columns == NO_COLUMN) & (first < NEVER)
    return [NewFeature(first.item(i), table.names[i], i) for i in np.flatnonzero(is_new).tolist()]


def _new_derived_features(
    table: LocalFeatures, first_visits: Array, scaler: Scaler | None, new: list[NewFeature]
) -> list[NewFeature]:
    table.require_no_derived(scaler)
    new_names = {each.name for each in new}
    lacks = lacking(scaler, table.columns)
    derived = []
    for role, case in ((HAS, _WITH_OTHER), (ZERO, _WITH_ZERO)):
        visits = first_visits[:, case]
        for i in np.flatnonzero(lacks[role] & (visits < NEVER)).tolist():
            name = derived_name(role, table.names[i])
            if name in new_names:
                raise name_is_derived(name)
            if name in table.vocabulary:
                raise name_is_taken(name, table.names[i])
            derived.append(NewFeature(visits.item(i), name, i, role))
    return derived
