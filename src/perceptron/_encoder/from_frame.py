"""A data frame's cells, column by column. Its numbers go as arrays."""

from collections.abc import Mapping

import numpy as np

from .._inputs.frames import names_of, read_columns
from .._inputs.numbers import LARGEST_SAFE_INTEGER
from .._inputs.tables import row_names_of
from .._types import Array, Data, Floats, Indices
from .cell_table import CellTable, in_order
from .frame_columns import column_at, distinct_cells, non_zeros_of, numbers_of, types_of_columns
from .from_dicts import Dicts
from .reader import NUMBER, Reader
from .vocabulary import renamed


class Frame:
    def __init__(self, frame: Data, labels: list[Data]) -> None:
        self._frame = frame
        self._labels = labels
        self.columns = read_columns(labels)
        self._types = types_of_columns(frame, labels)
        self.shape = len(frame), len(labels)
        self.row_names = row_names_of(frame)
        marked = [
            key for key, column_type in zip(self.columns, self._types) if column_type == "category"
        ]
        self.categories = frozenset(map(str, marked))

    def is_numbered(self, allows_gaps: bool) -> bool:
        """Whole numbers are columns of a sparse table, unless their cells show them to be names."""
        if names_of(self.columns) or not all(
            column_type.endswith("number") for column_type in self._types
        ):
            return False
        dense = [j for j, column_type in enumerate(self._types) if column_type == "number"]
        return allows_gaps or not np.isnan(numbers_of(self._frame, dense, self._labels)).any()

    def cell_table(self, reader: Reader) -> CellTable:
        keys = list(
            renamed(dict.fromkeys(self.columns), reader.key_type, reader.vocabulary.aliases)
        )
        numbers, non_zeros = self._plain_numbers(keys, reader)
        distinct: list[tuple[Data, Data]] = []
        dense: list[tuple[int | Array, Floats | float]] = []
        zero_ids = {}
        for j in sorted(range(len(keys)), key=keys.__getitem__):
            cells = [NUMBER]
            if j in non_zeros:
                zero_ids[j] = len(distinct)
            elif j in numbers:
                dense.append((len(distinct), numbers[j]))
            else:
                codes, cells = distinct_cells(self._column(j))
                if any(issubclass(each, Mapping) for each in set(map(type, cells))):
                    return self._as_dicts(reader).cell_table(reader)  # which flattens them
                dense.append((np.add(codes, len(distinct), dtype=np.int32), 1.0))
            distinct += [(keys[j], cell) for cell in cells]

        ids = np.array(list(zero_ids.values()), np.intp)
        rows = [np.empty(0, np.intp), *(non_zeros[j][0] for j in zero_ids)]
        values = [np.empty(0), *(non_zeros[j][1] for j in zero_ids)]
        sparse = in_order(
            rows=np.concatenate(rows),
            ids=np.repeat(ids, list(map(len, rows[1:]))),
            factors=np.concatenate(values),
            shape=(self.shape[0], len(distinct)),
        )
        return CellTable(distinct, sparse, ids, dense)

    def _plain_numbers(
        self, keys: list[Data], reader: Reader
    ) -> tuple[dict[int, Floats], dict[int, tuple[Indices, Floats]]]:
        """Give the columns whose cells need no look of their own, by their positions.

        Those of a table that is mostly zero come as the rows and values of their other cells.
        """
        coded_keys = reader.coded_keys()
        types = {
            j: column_type for j, column_type in enumerate(self._types) if keys[j] not in coded_keys
        }
        positions = [j for j, column_type in types.items() if column_type == "number"]
        table = numbers_of(self._frame, positions, self._labels)
        is_non_zero = table != 0
        numbers = {}
        non_zeros = {j: non_zeros_of(self._column(j)) for j in types if types[j] == "sparse number"}
        if 2 * np.count_nonzero(is_non_zero) < table.size:
            for j, column, is_stored in zip(positions, table.T, is_non_zero.T):
                (rows,) = is_stored.nonzero()
                non_zeros[j] = rows, column[rows]
        else:
            numbers = dict(zip(positions, table.T))

        # One look at them all spares a wide frame a look at each.
        stored = np.concatenate([np.empty(0), *(values for _, values in non_zeros.values())])
        if not _are_plain(stored, reader):
            non_zeros = {j: each for j, each in non_zeros.items() if _are_plain(each[1], reader)}
        if numbers and not _are_plain(table, reader):
            numbers = {j: each for j, each in numbers.items() if _are_plain(each, reader)}
        return numbers, non_zeros

    def _as_dicts(self, reader: Reader) -> Dicts:
        columns = []
        for j in range(self.shape[1]):
            codes, cells = distinct_cells(self._column(j))
            columns.append([cells[code] for code in codes.tolist()])
        return Dicts([dict(zip(self.columns, row)) for row in zip(*columns)], reader.vocabulary)

    def _column(self, position: int) -> Data:
        return column_at(self._frame, position, self._labels[position])


def _are_plain(values: Floats, reader: Reader) -> bool:
    """Tell that none is infinite, too large to be exact, or a gap that the reader would refuse."""
    lowest = np.fmin.reduce(values, axis=None, initial=0)
    highest = np.fmax.reduce(values, axis=None, initial=0)
    if not (lowest > -LARGEST_SAFE_INTEGER and highest < LARGEST_SAFE_INTEGER):
        return False
    return reader.allows_gaps or not np.isnan(values).any()
