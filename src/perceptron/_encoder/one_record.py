"""The fast path for a single dict. Whatever is rare or refused takes the way of a table."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._core.standardize import FLAG, INDICATOR, MEASUREMENT, Statistics
from .._inputs.cells import Cells
from .._inputs.numbers import BadCellError
from .._types import Data
from .dates import keys_of_unsure_dates
from .kinds import Link, derived_name, kind_brought
from .reader import Reader


class NewRecord(NamedTuple):
    """A single record to learn from, without its derived features."""

    cells: Cells
    new_names: Sequence[Data] = ()
    links: Sequence[Link] = ()
    linked_columns: Sequence[int] = ()  # those of its derived features


def one_to_predict(x: Mapping[Data, Data], reader: Reader) -> Cells | None:
    """Give one dict's known features, or None if it needs the way of a table."""
    try:
        names, values = reader.record(x, sorts_keys=False)
    except BadCellError:
        return None
    columns = [*map(reader.names.get, names, itertools.repeat(-1))]
    i = 0
    for _ in range(columns.count(-1)):
        i = columns.index(-1, i)
        del columns[i], values[i]
    return Cells(columns, values)


def one_to_learn(
    x: Mapping[Data, Data],
    reader: Reader,
    statistics: Statistics | None,
    sorts_keys: bool,
) -> NewRecord | None:
    """Read one dict and change nothing, or give None if it needs the way of a table.

    `statistics` are those of a model that tells kinds apart.
    """
    try:
        names, values = reader.record(x, sorts_keys)
    except BadCellError:
        return None
    known = reader.names
    columns = [*map(known.get, names, itertools.repeat(-1))]
    derived = {}  # each new one's name, with its kind and its key
    linked_columns = []
    if statistics:
        kinds, zero_columns = statistics.kind, statistics.zero_column
        for name, j, value in zip(names, columns, values):
            kind = kinds[j] if j >= 0 else FLAG
            if kind == MEASUREMENT:
                linked_columns.append(int(statistics.partner[j]))
                if value:
                    continue
            elif kind >= INDICATOR:
                return None
            elif value == 1:
                continue
            zero_column = int(zero_columns[j]) if j >= 0 else 0
            linked_columns.append(zero_column)
            if new_kind := kind_brought(kind, zero_column > 0, value):
                derived[derived_name(new_kind, name)] = new_kind, name
    if not derived and -1 not in columns:
        return NewRecord(Cells(columns, values), (), (), linked_columns)

    unknown = [name for name, j in zip(names, columns) if j < 0]
    new_names = sorted([*unknown, *derived])
    new_columns = dict(zip(new_names, itertools.count(len(known))))
    is_taken = len(new_columns) < len(new_names) or any(map(known.__contains__, derived))
    if is_taken or keys_of_unsure_dates(unknown, reader):
        return None
    links = [
        Link(kind, new_columns[name], new_columns[key] if key in new_columns else known[key])
        for name, (kind, key) in derived.items()
    ]
    linked_columns += [each.column for each in links]
    columns = [*map(new_columns.get, names, columns)]
    return NewRecord(Cells(columns, values), new_names, links, linked_columns)
