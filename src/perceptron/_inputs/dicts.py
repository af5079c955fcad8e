"""Read dicts from name to number. Equal dicts give equal rows, whatever the order of their keys."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._exact.bounds import norm_bound
from .._types import Data, Floats
from .features import Features
from .frames import Columns, is_from, match_columns, names_of, read_columns
from .numbers import read_numbers, require_finite
from .sparse import Sparse

Vocabulary = dict[Any, int]  # from a name to the column of its weights

_OPEN = " For keys that come and go, ask an estimator that has open_vocabulary=True."
PYTHON_NUMBERS = frozenset([int, float, bool])
_REAL = PYTHON_NUMBERS | {np.dtype(code).type for code in "?bBhHiIlLqQefd"}


def is_list_of_dicts(X: Data) -> bool:
    is_list = isinstance(X, list | tuple) or is_from("pandas", "Series", X)
    return is_list and isinstance(next(iter(X), None), Mapping)


def read_strict(
    records: Sequence[Data], n_features: int | None, expected: Columns | None, sort: bool
) -> tuple[Floats, Columns]:
    """Read dicts that all have the same keys, as a dense table."""
    _require_dicts(records)
    if expected is None:
        expected = read_columns(next(iter(records)))
        if not names_of(expected):
            expected = tuple(range(n_features)) if n_features else read_columns(sorted(expected))
        elif n_features:
            raise ValueError(
                "x is a dict with names, but the weights have none to match them to. "
                "Pass a list, or train on a data frame or on dicts."
            )
        elif sort:
            expected = read_columns(sorted(expected))
    columns, cells, keys, order = expected, [], None, []
    for row, record in enumerate(records):
        if keys != (keys := tuple(record)):
            try:
                order = match_columns(read_columns(keys), columns)
            except ValueError as error:
                where = f"Row {row}: " if len(records) > 1 else ""
                raise ValueError(f"{where}{error}{_OPEN}") from None
        values = list(record.values())
        cells += [values[position] for position in order]

    def place(cell: int) -> tuple[int, Any]:
        return cell // len(columns), columns[cell % len(columns)]

    return _read_cells(cells, place, len(records)).reshape(len(records), len(columns)), columns


def read_open(records: Sequence[Data], kind: type | None) -> Features:
    """Read dicts with any keys, as a sparse table with a column for each name that they use.

    `kind` is the type of the model's names so far.
    """
    _require_dicts(records)
    keys = list(set(itertools.chain.from_iterable(records)))
    names = _as_names(keys, kind)
    order = sorted(range(len(keys)), key=names.__getitem__)
    position = {keys[i]: column for column, i in enumerate(order)}
    starts = np.cumsum([0, *map(len, records)])
    stored = map(position.__getitem__, itertools.chain.from_iterable(records))
    indices = np.fromiter(stored, np.int32, starts[-1])
    columns = read_columns(names[i] for i in order)

    def place(cell: int) -> tuple[int, Any]:
        return int(np.searchsorted(starts, cell, "right")) - 1, columns[indices[cell]]

    cells = [cell for record in records for cell in record.values()]
    rows = Sparse(
        _read_cells(cells, place, len(records)), indices, starts, (len(records), len(keys))
    )
    rising = np.argsort(rows.row_indices() * len(keys) + indices, kind="stable")
    rows = rows._replace(
        data=rows.data[rising], indices=indices[rising], indptr=starts.astype(np.int32)
    )
    features = Features(rows, columns)
    features.is_open = True
    return features


def plain_values(cells: Iterable[Any], count: int) -> tuple[Floats, float] | None:
    """Give one record's values and a bound on its length, unless a cell needs a closer look."""
    if not _REAL.issuperset(map(type, cells)):
        return None
    try:
        values = np.fromiter(cells, np.float64, count)
    except OverflowError:
        return None
    length = norm_bound(values)
    return (values, length) if length < 2**53 else None


def _as_names(keys: list[Any], kind: type | None) -> Columns:
    names = read_columns(keys)
    if kind is int and names_of(names):
        key = next(key for key in keys if not isinstance(key, int | np.integer))
        raise ValueError(
            f"X has the key {key!r}, but the model's keys are whole numbers. "
            "Use text for all the keys, from the first record on."
        )
    return read_columns(map(str, keys)) if kind is str else names


def _require_dicts(records: Sequence[Data]) -> None:
    for row, record in enumerate(records):
        if type(record) is not dict and not isinstance(record, Mapping):
            raise ValueError(
                f"X has a {type(record).__name__} at row {row}, among dicts. Make each row a dict."
            )


def _read_cells(cells: list[Any], place: Any, n_records: int) -> Floats:
    if plain := plain_values(cells, len(cells)):
        return plain[0]

    def locate(index: tuple[int, ...]) -> str:
        row, name = place(index[0])
        return f"row {row}, " * (n_records > 1) + f"column {name!r}"

    for cell, value in enumerate(cells):
        if isinstance(value, str):
            raise ValueError(
                f"X has the text {value!r} at {locate((cell,))}. Convert a number to float, and "
                f"put a word in its key, as in {{{f'{place(cell)[1]}={value}'!r}: 1}}."
            )
        if np.iterable(value):
            raise ValueError(
                f"X has a {type(value).__name__} at {locate((cell,))}. Give one number for each "
                "key. A dict of lists becomes a table with pandas.DataFrame(x)."
            )
    values = np.asarray(read_numbers(np.fromiter(cells, object, len(cells)), "X", locate), float)
    require_finite(values, "X", locate)
    return values
