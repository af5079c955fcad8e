"""A scaler's columns as a file has them: lists of floats. `docs/reference.md` describes them.

A file lists only the columns that have something other than zeros, so there 0 means no link.
"""

from collections.abc import Mapping

import numpy as np

from .._types import Array, Floats, Indices
from .scaler import Scaler
from .statistics import FLAG, HAS, MEASUREMENT, NO_COLUMN, PLAIN, ZERO, Statistics

# Each list in a file, with its field of `Statistics`. The three with None hold the links.
LISTS = {
    "seen": "n_values",
    "last": "last_value",
    "non_zeros": "nonzero_weight",
    "mean": "mean",
    "variance": "variance",
    "running_weight": "running_weight",
    "running_mean": "running_mean",
    "running_squares": "running_squares",
    "shift": "shift",
    "scale": "scale",
    "kind": None,
    "partner": None,  # `has_column` of a key, and `key_column` of a derived feature
    "zero_column": None,
    "zeros": "zero_weight",
    "least_scale": "least_scale",
}
_SIGNED = ("last", "mean", "running_mean", "shift")


def as_lists(scaler: Scaler) -> dict[str, Floats]:
    """Give the lists, which may share the scaler's memory."""
    links = scaler.links
    zeros = np.broadcast_to(0.0, scaler.width)  # which take no memory
    lists = {
        name: getattr(scaler.statistics, field) if field else zeros for name, field in LISTS.items()
    }
    if scaler.can_link:
        partner = np.where(scaler.are_derived(), links.key_column, links.has_column)
        lists["kind"] = links.role.astype(np.float64)
        lists["partner"] = np.maximum(partner, 0.0)
        lists["zero_column"] = np.maximum(links.zero_column, 0.0)
    return lists


def from_lists(
    blank: Scaler,
    columns: Indices,
    lists: Mapping[str, Floats],
    n_records: int,
    total_weight: float,
) -> Scaler:
    """Fill in some columns of a scaler that has only its centred ones, or raise a ValueError."""
    scaler = blank
    scaler.counts.n_records[0] = n_records
    scaler.counts.total_weight[0] = total_weight
    for name, field in LISTS.items():
        _require(name in _SIGNED or (lists[name] >= 0).all())
        if field:
            getattr(scaler.statistics, field)[columns] = lists[name]

    roles, partners, zero_columns = lists["kind"], lists["partner"], lists["zero_column"]
    linked = np.append(partners, zero_columns)
    _require(np.isin(roles, (PLAIN, FLAG, MEASUREMENT, HAS, ZERO)).all())
    _require((linked < scaler.width).all() and (linked % 1 == 0).all())
    _require(not partners[roles <= FLAG].any())
    if roles.any() or linked.any():
        scaler = scaler.with_links()
        links = scaler.links
        links.role[columns] = roles
        links.has_column[columns] = np.where(roles == MEASUREMENT, partners, NO_COLUMN)
        links.key_column[columns] = np.where(roles >= HAS, partners, NO_COLUMN)
        links.zero_column[columns] = np.where(zero_columns > 0, zero_columns, NO_COLUMN)
    _require(_are_figures_possible(scaler, columns) and _are_links_possible(scaler, columns))
    return scaler


def _are_figures_possible(scaler: Scaler, columns: Indices) -> bool:
    found = Statistics._make(scaler.statistics_table[:, columns])
    roles = scaler.links.role[columns]
    centred, statistics = scaler.centred, scaler.statistics
    has_met_centred = statistics.nonzero_weight[centred].all() and statistics.scale[centred].all()
    has_shift = scaler.is_centred[columns] | (roles == MEASUREMENT)
    return bool(
        (found.nonzero_weight <= scaler.total_weight).all()
        and (found.zero_weight <= scaler.total_weight).all()
        and (scaler.total_weight > 0) == (scaler.n_records > 0)
        and len(np.unique(centred)) == len(centred)
        and (scaler.is_dense or has_met_centred)
        and not found.shift[~has_shift].any()
        and not found.scale[(roles == FLAG) | (roles >= HAS)].any()
    )


def _are_links_possible(scaler: Scaler, columns: Indices) -> bool:
    """Compiled code trusts each link, and that a record's inputs fit the buffers."""
    links = scaler.links
    roles = links.role[columns]

    def are_paired(keys: Indices, linked: Array, role: int) -> bool:
        """Tell that these keys, and all the features of a derived role, point at each other."""
        derived = linked[keys]
        is_each = np.array_equal(np.sort(derived), columns[roles == role])
        return is_each and np.array_equal(links.key_column[derived], keys)

    with_zeros = columns[links.zero_column[columns] != NO_COLUMN]
    return bool(
        are_paired(columns[roles == MEASUREMENT], links.has_column, HAS)
        and are_paired(with_zeros, links.zero_column, ZERO)
        and not scaler.are_derived(with_zeros).any()
        and (scaler.n_records > 0 or not roles.any())
        and not scaler.is_centred[columns[roles != PLAIN]].any()
    )


def _require(holds: object) -> None:
    if not holds:
        raise ValueError("the scaler is impossible.")
