"""What a key holds, where that changes how its cells are read. It is decided once for each key.

A *figure* is a cell that gives a number. A key holds dates if all its figures but zeros in `fit`
are dates, or if its first figure in a stream is one.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from .._inputs.features import Rows
from .._types import Data
from .cell_table import NEVER, CellTable, Reading
from .cells import is_date
from .from_dicts import Dicts
from .from_frame import Frame
from .local_features import LocalFeatures
from .reader import KeyTypes, Reader


class _Figures(NamedTuple):
    """The cell ids of one key's figures."""

    dates: list[int]
    numbers: list[int]


def read_with_new_types(
    records: Frame | Dicts, reader: Reader, rows: Rows, is_fit: bool
) -> LocalFeatures:
    """Read records of which these rows are to be learnt. The result's reader has the new types."""
    table = records.cell_table(reader)
    readings = table.read(reader)
    figures = _figures_of_new_keys(table, readings, reader)
    if date_keys := _date_keys(table, figures, rows, is_fit):
        reader = reader.with_types(KeyTypes(dates=date_keys))
        if any(figures[key].numbers for key in date_keys):  # each now needs a look
            table = records.cell_table(reader)
            readings = table.read(reader)
    return LocalFeatures(table, readings, reader)


def _figures_of_new_keys(
    table: CellTable, readings: list[Reading], reader: Reader
) -> dict[Data, _Figures]:
    figures: dict[Data, _Figures] = defaultdict(lambda: _Figures([], []))
    for cell_id, ((key, _), features) in enumerate(zip(table.distinct, readings)):
        if isinstance(features, dict) and key in features and key not in reader.vocabulary:
            ids = figures[key].dates if is_date(key, features) else figures[key].numbers
            ids.append(cell_id)
    return figures


def _date_keys(
    table: CellTable, figures: dict[Data, _Figures], rows: Rows, is_fit: bool
) -> frozenset[str]:
    candidates = {key: ids for key, ids in figures.items() if ids.dates}
    if not candidates:
        return frozenset()
    first_visits = table.first_visits(rows, counts_zeros=not is_fit)
    keys = set()
    for key, ids in candidates.items():
        first_date = first_visits[ids.dates].min()
        first_number = np.min(first_visits[ids.numbers], initial=NEVER)
        if first_date < first_number and (first_number == NEVER or not is_fit):
            keys.add(key)
    return frozenset(keys)
