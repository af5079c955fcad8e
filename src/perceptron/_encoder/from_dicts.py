"""Records that are dicts, or that have names as a Series or a named tuple does."""

import datetime
import itertools
from collections.abc import Iterable, Mapping, Set

import numpy as np

from .._inputs.dicts import plain_array
from .._inputs.frames import Columns, read_columns
from .._inputs.named import fields_of_record
from .._inputs.numbers import LARGEST_SAFE_INTEGER
from .._types import Data, Floats
from .cell_table import CellTable, in_order
from .cells import LISTS, is_gap
from .limits import flattened, require_few
from .reader import NUMBER, Reader
from .vocabulary import Vocabulary, is_whole_key, renamed

_USUAL_NUMBERS = {float, int, bool, np.float64, np.int64}


class Dicts:
    columns: Columns = ()
    categories: frozenset[str] = frozenset()
    row_names: Data = None

    def __init__(self, records: Iterable[Data], vocabulary: Vocabulary) -> None:
        self._records = [
            record if isinstance(record, (dict, Mapping)) else _as_dict(record, row, vocabulary)
            for row, record in enumerate(records)
        ]
        self.shape = len(self._records), len(self._records[0]) if self._records else 0

    def is_numbered(self, allows_gaps: bool) -> bool:
        """Whole numbers are columns of a sparse table, unless their cells show them to be names."""
        if not all(map(is_whole_key, next(filter(None, self._records), ()))):
            return False
        cells = _cells_of(self._records)
        if plain_array(cells) is not None:
            return True
        for cell in cells:
            is_allowed = allows_gaps if is_gap(cell) else hasattr(cell, "__float__")
            if not is_allowed:
                return False
        return True

    def first_without(self, keys: Set[str], vocabulary: Vocabulary) -> Mapping[Data, Data] | None:
        """Give the first record that has keys, but none of these and none that has a feature."""
        for record in self._records:
            is_unknown = keys.isdisjoint(map(str, record))
            if record and is_unknown and not any(map(vocabulary.may_have_key, record)):
                return record
        return None

    def cell_table(self, reader: Reader) -> CellTable:
        records = self._flat_records(reader)
        keys = list(itertools.chain.from_iterable(records))
        cells = _cells_of(records)
        tokens, factors = _tokens_and_factors(keys, cells, reader)

        position_of = dict(zip(tokens, itertools.count()))  # of one cell for each token
        positions = sorted(position_of.values(), key=keys.__getitem__)
        distinct = [(keys[i], NUMBER if tokens[i] is keys[i] else cells[i]) for i in positions]
        id_of = dict(zip(map(tokens.__getitem__, positions), itertools.count()))
        ids = np.fromiter(map(id_of.__getitem__, tokens), np.intp, len(tokens))
        rows = np.repeat(np.arange(len(records)), list(map(len, records)))
        return CellTable(distinct, in_order(rows, ids, factors, (len(records), len(distinct))))

    def _flat_records(self, reader: Reader) -> list[Mapping[Data, Data]]:
        records = self._records
        if reader.key_type is str:
            require_few(max(map(len, records), default=0))
        aliases = reader.vocabulary.aliases
        if aliases or set(map(type, itertools.chain.from_iterable(records))) != {reader.key_type}:
            records = [renamed(record, reader.key_type, aliases) for record in records]
        types = set(map(type, itertools.chain.from_iterable(each.values() for each in records)))
        if reader.key_type is str and any(
            issubclass(cell_type, (Mapping, *LISTS)) for cell_type in types
        ):
            records = list(map(flattened, records))
        return records


def _tokens_and_factors(
    keys: list[Data], cells: list[Data], reader: Reader
) -> tuple[list[Data], Floats]:
    """Cells with equal tokens have the same features. A plain number's token is its key."""
    coded_keys = reader.coded_keys()
    if not coded_keys or coded_keys.isdisjoint(keys):
        numbers = plain_array(cells)
        if numbers is not None:
            return keys, numbers
    tokens = []
    factors = []
    for key, cell in zip(keys, cells, strict=True):
        cell_type = type(cell)
        if (
            cell_type in _USUAL_NUMBERS
            and -LARGEST_SAFE_INTEGER < cell < LARGEST_SAFE_INTEGER
            and key not in coded_keys
        ):
            tokens.append(key)
            factors.append(cell)
        else:
            is_its_own_token = cell_type is str or _is_local_date(cell)
            tokens.append((key, cell if is_its_own_token else id(cell)))
            factors.append(1.0)
    return tokens, np.array(factors, np.float64)


def _is_local_date(cell: Data) -> bool:
    """With time zones, two dates may be equal and yet show different hours."""
    return isinstance(cell, datetime.date) and getattr(cell, "tzinfo", None) is None


def _cells_of(records: list[Mapping[Data, Data]]) -> list[Data]:
    return list(itertools.chain.from_iterable([record.values() for record in records]))


def _as_dict(record: Data, row: int, vocabulary: Vocabulary) -> dict[Data, Data]:
    fields = fields_of_record(record)
    if fields is None:
        raise ValueError(
            f"X has a {type(record).__name__} at row {row}, among dicts. Make each row a dict."
        )
    labels, cells = fields
    keys = read_columns(labels)
    for position, key in enumerate(keys):
        if key == f"_{position}" and vocabulary and not vocabulary.may_have_key(key):
            raise ValueError(
                f"A record has the field {key!r}, as a named tuple calls a column whose name is no "
                "identifier. Pass the frame itself, or its to_dict('records')."
            )
    return dict(zip(keys, cells, strict=True))
