"""Read a document's fields, which may hold anything, and write rows that are mostly zero."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from .._inputs.frames import Columns, read_columns
from .._inputs.numbers import require_finite
from .._types import ALL, Array, Data, Floats, Indices, Selection

Document: TypeAlias = dict[str, Data]


def used_columns(arrays: Sequence[Floats]) -> Indices:
    """Give the columns in which any of these rows or tables is not zero."""
    is_used = np.zeros(arrays[0].shape[-1], bool)
    for array in arrays:
        is_used |= array != 0 if array.ndim == 1 else array.any(axis=0)
    return np.flatnonzero(is_used)


def encode_rows(rows: Mapping[str, Floats], among: Indices | None = None) -> dict[str, Array]:
    """Copy some rows. Where most columns are zero, give only the others, at the indices `at`.

    `among` spares a look at the other columns, which must be zero.
    """
    if among is None:
        at = used_columns(list(rows.values()))
    else:
        at = among[used_columns([row[among] for row in rows.values()])]
    width = len(next(iter(rows.values())))
    if width <= max(2 * len(at), 16):
        return {name: row.copy() for name, row in rows.items()}
    return {"at": at} | {name: row[at] for name, row in rows.items()}


def decode_rows(
    stored: Document, names: Sequence[str], width: int
) -> tuple[Selection, dict[str, Floats]]:
    """Give the columns that `encode_rows` listed, and each row's values in them."""
    if "at" not in stored:
        return ALL, {name: numbers(name, stored[name], width) for name in names}
    at = read_indices("at", stored)
    is_rising = (np.diff(at, prepend=-1, append=width) > 0).all()
    require(is_rising, f"at must be rising positions below {width}")
    return at, {name: numbers(name, stored[name], len(at)) for name in names}


def decode_columns(stored: Data, n_features: int) -> Columns | None:
    if stored is None:
        return None
    columns = read_columns(stored)
    require(list(columns) == stored, "columns must be all text or all whole numbers")
    require(len(columns) == n_features, f"there are {len(columns)} columns, not {n_features}")
    return columns


def numbers(name: str, stored: Data, length: int | None = None) -> Floats:
    is_list = isinstance(stored, list) and set(map(type, stored)) <= {int, float}
    is_array = isinstance(stored, np.ndarray)
    require(is_list or is_array, f"{name} must be a list of numbers; got {reprlib.repr(stored)}")
    require(length in (None, len(stored)), f"{name} has {len(stored)} numbers, not {length}")
    values = np.array(stored, dtype=np.float64)
    require_finite(values, name)
    return values


def read_indices(name: str, stored: Document, limit: int = 2**53) -> Indices:
    values = numbers(name, stored[name])
    is_inside = (values >= 0) & (values < limit) & (values % 1 == 0)
    require(is_inside.all(), f"{name} must be whole numbers from 0 to {limit - 1}")
    return values.astype(np.intp)


def count(name: str, value: Data) -> int:
    is_count = type(value) is int and 0 <= value < 2**53
    require(is_count, f"{name} must be a whole number, 0 or more; got {reprlib.repr(value)}")
    return int(value)


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(f"{fault}.")
