"""One record as the fast paths read it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from .._types import Data, Floats, Row, Selection
from .numbers import LARGEST_SAFE_INTEGER

REAL_TYPES = frozenset([int, float, bool, *(np.dtype(code).type for code in "?bBhHiIlLqQefd")])
ORDINARY_LENGTH = 1e100  # of a record; sums of the squares of longer ones could overflow


@dataclass(slots=True)
class Entries:
    """One record's columns and values: in lists, if it came as Python's numbers."""

    columns: list[int] | Selection
    values: list[float] | Floats

    def as_lists(self) -> tuple[Sequence[int], list[float]]:
        """Give the columns and the values, for a loop in Python."""
        columns, values = self.columns, self.values
        if not isinstance(values, list):
            values = values.tolist()
        if isinstance(columns, slice):
            return range(len(values)), values
        return columns if isinstance(columns, list) else columns.tolist(), values

    def as_arrays(self) -> Row:
        """Give the values and the columns, for NumPy."""
        columns, values = self.columns, self.values
        if isinstance(values, list):
            values = np.array(values)
        if isinstance(columns, list):
            columns = np.array(columns, np.intp)
        return values, columns


def plain_values(cells: Collection[Data]) -> list[float] | None:
    """Give one record's values, unless a cell needs a closer look."""
    if not REAL_TYPES.issuperset(map(type, cells)):
        return None
    try:
        values = [*map(float, cells)]
    except OverflowError:
        return None
    return values if math.hypot(*values) < LARGEST_SAFE_INTEGER else None
