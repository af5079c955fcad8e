"""When a key needs the feature `has(k)` or `k=0`, which the encoder then adds to its vocabulary.

A key is a flag while its values have all been 0 or 1. Any other value needs `has(k)`, and a zero
needs `k=0`. Below, a column of NO_COLUMN stands for a key that the model has not met.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._types import Bools, Floats, Indices
from .scaler import Scaler
from .statistics import FLAG, HAS, MEASUREMENT, NO_COLUMN, ZERO, ScalerView


class Link(NamedTuple):
    """A new derived feature."""

    role: int  # HAS or ZERO
    column: int
    key_column: int
    least_scale: float  # of that key, once it is a measurement


def derived_name(role: int, key: str) -> str:
    return f"has({key})" if role == HAS else f"{key}=0"


def link(scaler: Scaler | ScalerView, new_columns: range, new_links: Sequence[Link]) -> None:
    """Let each new name begin as a flag, unless it is derived from another.

    A flag that gains `has(k)` becomes a measurement only when its other value is observed.
    """
    links = scaler.links
    for j in new_columns:
        links.role[j] = FLAG
    for role, column, key_column, least_scale in new_links:
        links.role[column] = role
        links.key_column[column] = key_column
        if role == HAS:
            links.has_column[key_column] = column
            scaler.statistics.least_scale[key_column] = least_scale
        else:
            links.zero_column[key_column] = column


def lacking(scaler: Scaler | None, columns: Indices) -> dict[int, Bools]:
    """Tell for HAS and for ZERO which of some keys would need such a feature, and have none."""
    lacks = {HAS: np.ones(len(columns), bool), ZERO: np.ones(len(columns), bool)}
    if scaler:
        is_known = columns != NO_COLUMN
        lacks[HAS][is_known] = scaler.links.role[columns[is_known]] == FLAG
        lacks[ZERO][is_known] = scaler.links.zero_column[columns[is_known]] == NO_COLUMN
    return lacks


def derived_of_record(
    scaler: ScalerView, columns: Sequence[int], values: Sequence[float]
) -> tuple[list[int], list[tuple[int, int]]] | None:
    """Give the columns of one record's derived features, and those that the model still lacks.

    Each of the latter is a role, with the index of its key in the record. Give None if the record
    has a derived feature itself.
    """
    links = scaler.links
    roles = links.role
    known, needed = [], []
    for i, j in enumerate(columns):
        role = FLAG if j == NO_COLUMN else roles[j]
        value = values[i]
        if role == FLAG and value == 1:
            continue
        if role == MEASUREMENT:
            known.append(links.has_column[j])
        elif role >= HAS:
            return None
        if value != 0:
            if role == FLAG:
                needed.append((HAS, i))
        elif j == NO_COLUMN or links.zero_column[j] == NO_COLUMN:
            needed.append((ZERO, i))
        else:
            known.append(links.zero_column[j])
    return known, needed


def on_axes(scaler: Scaler) -> tuple[Indices, Floats, Floats]:
    """Give the keys' columns, and a matrix and an offset that take their values to all features.

    That holds where each measurement is there and is not 0, and each flag is 0 or 1.
    """
    links = scaler.links
    keys = np.flatnonzero(~scaler.are_derived())
    matrix = np.zeros((len(keys), scaler.width))
    offset = np.where(links.role == HAS, 1.0, 0.0)
    for axis, j in enumerate(keys.tolist()):
        matrix[axis, j] = 1
        if links.role[j] == FLAG and links.zero_column[j] != NO_COLUMN:  # k=0 is 1 - k
            matrix[axis, links.zero_column[j]] = -1
            offset[links.zero_column[j]] = 1
    return keys, matrix, offset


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
