"""The features of a table's cells, under names that are numbered for that table alone.

So nothing here costs as much as the model is wide.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from .._inputs.sparse import Sparse
from .._types import Data, Indices
from .cell_table import CellTable, expanded
from .cells import repeated, require_few
from .reader import Reader


class LocalFeatures:
    """`names` has the table's features. `keys` has a key for each, and `columns` its column or -1.

    In prediction, only the features that the model has are listed.
    """

    def __init__(self, cells: CellTable, reader: Reader) -> None:
        self.cells = cells
        self.known = reader.vocabulary
        self._reader = reader
        features = cells.read(reader)
        counts = np.fromiter(map(len, features), np.intp, len(features))
        every_name = list(itertools.chain.from_iterable(features))
        values = itertools.chain.from_iterable(each.values() for each in features)
        index_of = dict(zip(dict.fromkeys(every_name), itertools.count()))
        self.names = list(index_of)
        found = map(self.known.get, self.names, itertools.repeat(-1))
        self.columns = np.fromiter(found, np.intp, len(self.names))
        self._of_cells = Sparse(
            data=np.fromiter(values, np.float64, len(every_name)),
            indices=np.fromiter(map(index_of.__getitem__, every_name), np.intp, len(every_name)),
            indptr=np.append(0, np.cumsum(counts)),
            shape=(len(features), len(self.names)),
        )
        self._longest_cell = counts.max(initial=0)
        self.keys, self._has_shared_names = self._keys_of_names()
        if not reader.learns:
            self._of_cells = self._of_cells.where(self.columns[self._of_cells.indices] >= 0)

    def index_of_numbers(self, ids: Indices) -> Indices:
        """Give the index in `names` of each of some keys' numbers, or -1 if it is not listed."""
        starts = self._of_cells.indptr
        indices = np.append(self._of_cells.indices, -1)
        return np.where(starts[ids + 1] > starts[ids], indices[starts[ids]], -1)

    def blocks(self, omitted_ids: Indices) -> Iterator[tuple[range, Sparse]]:
        """Give some rows at a time, with indices into `names` for columns."""
        for rows, cells in self.cells.blocks(omitted_ids):
            block = expanded(cells, self._of_cells)
            if self._longest_cell > 1:
                require_few(np.diff(block.indptr).max())
            yield rows, self._without_repeats(block) if self._has_shared_names else block

    def _keys_of_names(self) -> tuple[list[Data], bool]:
        """Give each name's key, and tell whether some name comes from two keys."""
        keys = [key for key, _ in self.cells.distinct]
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
        if self._reader.learns and not is_last.all():
            raise repeated(self.names[block.indices[is_last.argmin()]])
        return block.where(is_last)
