"""The names of an open model, and the reading of records into their columns.

Each row's cells go in the order of their names. So equal records give equal sums, whatever the
order of their keys and whatever the model has met before.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence, Set

import numpy as np

from .._types import Array, Data, Floats, Indices
from .cells import Cells, plain_values
from .dicts import plain_array, require_dicts, values_of_cells
from .features import Features, Keys
from .frames import Columns
from .raw import features_of, is_absent
from .sparse import Sparse

_NAME_THEM = "Use text for all the keys from the first record on, as X.rename(columns=str) does."


class Vocabulary(dict[Data, int]):
    """Each name with the column of its weights, which it keeps.

    New names go by their first record, and then by name. The names are all whole numbers or all
    text, as the first records decide.
    """

    def __init__(self, names: Iterable[Data] = (), n_unnamed: int = 0) -> None:
        """`n_unnamed` is the width of a table without names, whose columns go by their numbers."""
        super().__init__(zip(names or range(n_unnamed), itertools.count()))
        self._n_unnamed = n_unnamed
        self._columns: Columns = ()  # these two are made when they are asked for
        self._ranks: Indices | None = None
        self._text_keys: set[str] = set()  # the `sex` of `sex=male`, for the first so many names
        self._n_looked_at = 0

    @property
    def is_numbered(self) -> bool:
        return isinstance(next(iter(self), ""), int)

    def add(self, names: Iterable[Data]) -> None:
        self.update(zip(names, itertools.count(len(self))))

    def cut_to(self, size: int) -> None:
        """Take back the latest names."""
        if len(self._columns) > size:
            self._columns, self._ranks = (), None
        while len(self) > size:
            self.popitem()

    def columns(self) -> Columns | None:
        """Give the names in their order, or None if no record has brought any."""
        if len(self) == self._n_unnamed:
            return None
        if len(self._columns) != len(self):
            names = tuple(self)
            is_out_of_order = self.is_numbered and names != tuple(sorted(names))
            self._ranks = np.argsort(np.argsort(names)) if is_out_of_order else None
            self._columns = names
        return self._columns

    def ranks(self) -> Indices | None:
        """Give each numbered key's rank, which is its column in an array. None if they rise."""
        return self._ranks if self.columns() else None

    def read(
        self,
        records: Sequence[Data],
        categories: Set[str],
        learns: bool,
        centres: bool,
        first_row: int,
    ) -> Features:
        """Read dicts as a sparse table. Unknown names get the next columns, or are dropped.

        `centres` says that the model standardises, so that a numbered gap would count as a 0.
        The records before `first_row` are left empty.
        """
        require_dicts(records)
        records = list(records)
        records[:first_row] = [{}] * first_row
        is_numbered = self._are_numbered(records, categories, centres)
        key_type = int if is_numbered else str
        if set(map(type, itertools.chain.from_iterable(records))) != {key_type}:
            records = [_renamed(record, key_type) for record in records]
        values = None if categories else plain_array(_cells_of(records))
        if values is None:
            for row, record in enumerate(records):
                where = f"row {row}, " if len(records) > 1 else ""
                record = record if learns else self._known_part(record)
                if is_numbered:
                    records[row] = _without_gaps(record, centres, where)
                else:
                    records[row] = features_of(record, categories, where)

        keys = list(itertools.chain.from_iterable(records))
        names = sorted(set(keys))
        rank_of = dict(zip(names, itertools.count()))
        ranks = np.fromiter(map(rank_of.__getitem__, keys), np.int32, len(keys))
        rows = np.repeat(np.arange(len(records)), list(map(len, records)))
        if values is None:
            cells = _cells_of(records)
            values = values_of_cells(cells, lambda cell: (rows[cell], keys[cell]), len(records))
        first_rows = np.full(len(names), len(records))
        np.minimum.at(first_rows, ranks, rows)
        return self._in_columns(names, first_rows, ranks, rows, values, len(records), learns)

    def read_table(self, table: Features, columns: Columns, learns: bool) -> Features:
        """`read` for a table of plain numbers, with no need to make its rows' dicts."""
        is_numbered = self.is_numbered if self else isinstance(columns[0], int)
        given = list(_renamed(dict.fromkeys(columns), int if is_numbered else str))
        names = sorted(given)
        rank_of = dict(zip(names, itertools.count()))
        cells = Sparse.of(table.take(range(table.shape[0])))
        ranks = np.array([rank_of[name] for name in given], np.int32)[cells.indices]
        rows = cells.row_indices()
        first_rows = np.zeros(len(names), np.intp)
        return self._in_columns(names, first_rows, ranks, rows, cells.data, table.shape[0], learns)

    def read_one(
        self, x: Mapping[Data, Data], categories: Set[str], learns: bool, sorts_keys: bool
    ) -> Cells | None:
        """`read` for one dict, or None if a cell needs a closer look."""
        key_type = type(next(iter(self)))
        if [*map(type, x)].count(key_type) < len(x):
            x = _renamed(x, key_type)
        names = sorted(x) if sorts_keys else list(x)
        cells = [*map(x.get, names)] if sorts_keys else x.values()
        values = None if categories else plain_values(cells)
        if values is None and key_type is str:
            x = features_of(x if learns else self._known_part(x), categories)
            names = sorted(x)
            values = plain_values([*map(x.get, names)])
        if values is None:
            return None

        columns = [*map(self.get, names, itertools.repeat(-1))]
        new_names: list[Data] = []
        i = 0
        for _ in range(columns.count(-1)):  # the unknown names
            i = columns.index(-1, i)
            if learns:
                columns[i] = len(self) + len(new_names)
                new_names.append(names[i])
            else:  # let it add nothing
                columns[i] = 0
                values[i] = 0.0
        if len(new_names) > 1:
            new_names.sort()
            new_columns = dict(zip(new_names, itertools.count(len(self))))
            columns = [*map(new_columns.get, names, columns)]
        return Cells(columns, values, new_names)

    def has_met_any(self, keys: Iterable[Data]) -> bool:
        named = dict.fromkeys(keys if self.is_numbered else map(str, keys))
        return len(self._known_part(named)) > 0

    def _are_numbered(self, records: list[Data], categories: Set[str], centres: bool) -> bool:
        """Whole numbers are columns of a sparse table, unless their cells show them to be names."""
        if self:
            return self.is_numbered
        first_keys = next(filter(None, records), ())
        if categories or not all(map(_is_whole, first_keys)):
            return False
        cells = _cells_of(records)
        if plain_array(cells) is not None:
            return True
        has_text = any(isinstance(cell, str) and cell.strip() for cell in cells)
        has_gaps = any(map(is_absent, cells))
        return not (has_text or (centres and has_gaps))

    def _known_part(self, record: Mapping[Data, Data]) -> dict[Data, Data]:
        """Leave out the keys that the model has never met, whatever their cells hold."""
        latest = itertools.islice(reversed(self), len(self) - self._n_looked_at)
        self._text_keys.update(str(name).partition("=")[0] for name in latest if "=" in str(name))
        self._n_looked_at = len(self)
        return {
            key: cell
            for key, cell in record.items()
            if key in self or str(key).partition("=")[0] in self._text_keys
        }

    def _in_columns(
        self,
        names: list[Data],
        first_rows: Indices,
        ranks: Array,
        rows: Indices,
        values: Floats,
        n_rows: int,
        learns: bool,
    ) -> Features:
        """Make a table of cells. Each has its name's place in the sorted `names`, and its row."""
        columns = np.fromiter(map(self.get, names, itertools.repeat(-1)), np.int32, len(names))
        new_names = list(itertools.compress(names, columns < 0)) if learns else []
        arrivals = first_rows[columns < 0].tolist() if learns else []
        if learns:
            columns[columns < 0] = np.arange(len(self), len(self) + len(new_names))
        order = np.argsort(rows * len(names) + ranks, kind="stable")
        order = order[columns[ranks[order]] >= 0]
        starts = np.searchsorted(rows[order], np.arange(n_rows + 1)).astype(np.int32)
        shape = n_rows, len(self) + len(new_names)
        features = Features(Sparse(values[order], columns[ranks[order]], starts, shape))
        features.keys = Keys(dict(zip(columns.tolist(), names)), new_names, arrivals)
        return features


def _cells_of(records: list[Data]) -> list[Data]:
    return list(itertools.chain.from_iterable([record.values() for record in records]))


def _without_gaps(record: Mapping[int, Data], centres: bool, where: str) -> dict[int, Data]:
    """Give a numbered record's cells. It cannot name a category, or a measurement's absence."""
    for key, cell in record.items():
        is_unreadable = centres if is_absent(cell) else isinstance(cell, str)
        if is_unreadable:
            raise ValueError(
                f"X has {cell!r} at {where}column {key}, but open_vocabulary=True takes text and "
                f"gaps only under named keys, and this model's are whole numbers. {_NAME_THEM}"
            )
    return {key: cell for key, cell in record.items() if not is_absent(cell)}


def _renamed(record: Mapping[Data, Data], key_type: type) -> dict[Data, Data]:
    """Give each key the name that it has in every record."""
    renamed = {}
    for key, value in record.items():
        is_number = _is_whole(key) or (isinstance(key, float) and key.is_integer())
        if key_type is int and not is_number:
            raise ValueError(
                f"X has the key {key!r}, but the first record's keys are whole numbers. "
                "Use text for all the keys, from the first record on."
            )
        name = key_type(_plain(key))
        if name in renamed:
            raise ValueError(f"The name {name!r} is repeated. Give each key its own name.")
        renamed[name] = value
    return renamed


def _is_whole(key: Data) -> bool:
    return isinstance(key, int | np.integer | np.bool_)


def _plain(key: Data) -> Data:
    """NumPy's scalars print otherwise than Python's, inside a tuple."""
    if type(key) is tuple:
        return tuple(map(_plain, key))
    return key.item() if isinstance(key, np.number | np.bool_ | np.character) else key
