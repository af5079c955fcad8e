"""The features of a table's cells, numbered for that table alone.

So nothing here costs as much as the model is wide. `__init__` has an example.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from .._inputs.numbers import BadCellError
from .._inputs.sparse import Sparse
from .._scaling.derived import name_is_derived
from .._scaling.omitted_zeros import Upcoming, can_omit_zeros
from .._scaling.scaler import Scaler
from .._scaling.statistics import NO_COLUMN
from .._types import Data, Indices
from .cell_table import CellTable, as_features
from .cells import Reading
from .limits import repeated, require_few
from .reader import Reader


class LocalFeatures:
    """These have an item for each local feature: its name, its cell's key, and its model column.

    A column is NO_COLUMN where the model lacks the feature, and prediction then drops it.
    """

    names: list[Data]
    keys: list[Data]
    columns: Indices

    def __init__(
        self, cell_table: CellTable, readings: list[Reading | BadCellError], reader: Reader
    ) -> None:
        self.cell_table = cell_table
        self.vocabulary = reader.vocabulary
        self.reader = reader
        features = cell_table.without_faults(readings)
        counts = np.fromiter(map(len, features), np.intp, len(features))
        every_name = list(itertools.chain.from_iterable(features))
        values = itertools.chain.from_iterable(each.values() for each in features)
        feature_of = dict(zip(dict.fromkeys(every_name), itertools.count()))
        self.names = list(feature_of)
        found = map(self.vocabulary.get, self.names, itertools.repeat(NO_COLUMN))
        self.columns = np.fromiter(found, np.intp, len(self.names))
        self._of_cells = Sparse(  # a row for each cell id, and a column for each local feature
            data=np.fromiter(values, np.float64, len(every_name)),
            indices=np.fromiter(map(feature_of.__getitem__, every_name), np.intp, len(every_name)),
            indptr=np.append(0, np.cumsum(counts)),
            shape=(len(features), len(self.names)),
        )
        first_entries = self._of_cells.indptr[:-1]
        self._of_numbers = np.append(self._of_cells.indices, 0)[first_entries]
        self._most_features_of_cell = counts.max(initial=0)
        self.keys, self._has_shared_names = self._keys_of_names()
        if not reader.learns:
            is_known = self.columns != NO_COLUMN
            self._of_cells = self._of_cells.where(is_known[self._of_cells.indices])

    def features_of_numbers(self, ids: Indices) -> Indices:
        """Give the local feature of each of some cell ids that stand for plain numbers."""
        return self._of_numbers[ids]

    def require_no_derived(self, scaler: Scaler | None) -> None:
        if scaler is None:
            return
        known = np.flatnonzero(self.columns != NO_COLUMN)
        derived = known[scaler.are_derived(self.columns[known])]
        if not len(derived):
            return
        for _, block in self.blocks(omitted_ids=derived[:0]):  # as an empty column does no harm
            given = np.intersect1d(derived, block.indices)
            if len(given):
                raise name_is_derived(self.names[given[0]])

    def omittable_ids(self, scaler: Scaler | None, upcoming: Upcoming | None = None) -> Indices:
        """Give those of `cell_table.zero_ids` whose zeros need not be listed."""
        ids = self.cell_table.zero_ids
        columns = self.columns[self.features_of_numbers(ids)]
        return ids[can_omit_zeros(scaler, columns, upcoming)]

    def blocks(self, omitted_ids: Indices) -> Iterator[tuple[range, Sparse]]:
        """Give some rows at a time, with local features for columns."""
        for rows, ids in self.cell_table.blocks(omitted_ids):
            block = as_features(ids, self._of_cells)
            if self._most_features_of_cell > 1:
                require_few(np.diff(block.indptr).max())
            yield rows, self._without_repeats(block) if self._has_shared_names else block

    def _keys_of_names(self) -> tuple[list[Data], bool]:
        """Give each name's key, and tell whether some name comes from two keys."""
        keys = [key for key, _ in self.cell_table.distinct]
        distinct_keys = list(dict.fromkeys(keys))
        number_of = dict(zip(distinct_keys, itertools.count()))
        numbers = np.fromiter(map(number_of.__getitem__, keys), np.intp, len(keys))
        of_features = numbers[self._of_cells.row_indices()]
        of_names = np.empty(len(self.names), np.intp)
        of_names[self._of_cells.indices] = of_features
        is_shared = (of_names[self._of_cells.indices] != of_features).any()
        return list(map(distinct_keys.__getitem__, of_names.tolist())), bool(is_shared)

    def _without_repeats(self, block: Sparse) -> Sparse:
        """A look-up in prediction may give a feature that the record has too. The last counts."""
        places = block.row_indices() * len(self.names) + block.indices
        _, from_the_end = np.unique(places[::-1], return_index=True)
        is_last = np.zeros(len(places), bool)
        is_last[len(places) - 1 - from_the_end] = True
        if self.reader.learns and not is_last.all():
            raise repeated(self.names[block.indices[is_last.argmin()]])
        return block.where(is_last)
