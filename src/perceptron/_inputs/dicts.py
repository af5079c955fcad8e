"""Read dicts from name to number, where all have the same keys, in any order."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from .._types import Data, Floats
from .entries import REAL_TYPES
from .features import norm_bound
from .frames import Columns, match_columns, names_of, read_columns
from .matrices import is_matrix
from .named import is_from
from .numbers import LARGEST_SAFE_INTEGER, read_numbers, require_finite

_OPEN = (
    " For keys that come and go, ask an estimator such as "
    'Perceptron(activation="sigmoid", open_vocabulary=True).'
)


def is_dict(x: Data) -> bool:
    if type(x) in (dict, Counter):
        return True
    return isinstance(x, dict) and not is_matrix(x)  # one sparse format is a dict too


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
    columns = expected
    cells = []
    keys = None
    order = []
    for row, record in enumerate(records):
        if tuple(record) != keys:  # most records have the keys of the one before, in its order
            keys = tuple(record)
            try:
                order = match_columns(read_columns(keys), columns)
            except ValueError as error:
                where = f"Row {row}: " if len(records) > 1 else ""
                raise ValueError(f"{where}{error}{_OPEN}") from None
        values = list(record.values())
        cells += [values[position] for position in order]

    def row_and_key(cell: int) -> tuple[int, Data]:
        return cell // len(columns), columns[cell % len(columns)]

    table = _values_of_cells(cells, row_and_key, len(records))
    return table.reshape(len(records), len(columns)), columns


def _require_dicts(records: Sequence[Data]) -> None:
    for row, record in enumerate(records):
        if not isinstance(record, (dict, Mapping)):
            raise ValueError(
                f"X has a {type(record).__name__} at row {row}, among dicts. Make each row a dict."
            )


def plain_array(cells: list[Data]) -> Floats | None:
    """Give the cells' values, unless one needs a closer look."""
    if not REAL_TYPES.issuperset(map(type, cells)):
        return None
    try:
        values = np.fromiter(cells, np.float64, len(cells))
    except OverflowError:
        return None
    return values if norm_bound(values) < LARGEST_SAFE_INTEGER else None


def _values_of_cells(
    cells: list[Data], row_and_key: Callable[[int], tuple[int, Data]], n_records: int
) -> Floats:
    """Read dicts' cells as numbers. `row_and_key` gives a cell's row and key, for a refusal."""
    values = plain_array(cells)
    if values is not None:
        return values

    def locate(index: tuple[int, ...]) -> str:
        row, name = row_and_key(index[0])
        return f"row {row}, " * (n_records > 1) + f"column {name!r}"

    for cell, value in enumerate(cells):
        if np.iterable(value) and not isinstance(value, str | bytes):
            raise ValueError(
                f"X has a {type(value).__name__} at {locate((cell,))}. Give one number for each "
                "key, as in {'user.age': 30, 'tags=new': 1}. A dict of lists becomes a table "
                "with pandas.DataFrame(x)."
            )
    values = np.asarray(read_numbers(np.fromiter(cells, object, len(cells)), "X", locate), float)
    require_finite(values, "X", locate)
    return values
