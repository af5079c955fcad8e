"""The fast path for a single dict. Whatever is rare or refused takes the way of a table."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._core.standardize import FLAG, INDICATOR, MEASUREMENT, Statistics
from .._inputs.entries import Entries
from .._inputs.numbers import BadCellError
from .._types import Data
from .dates import keys_of_unsure_dates
from .kinds import Link, derived_name, kind_brought
from .reader import Reader

_UNKNOWN = itertools.repeat(-1)  # the column of each name that the model lacks
_Derived = dict[str, tuple[float, str]]  # each derived feature's name, with its kind and its key


@dataclass(slots=True)
class NewRecord:
    """A single record to learn from, without its derived features."""

    entries: Entries
    new_names: Sequence[Data] = ()
    links: Sequence[Link] = ()
    linked_columns: Sequence[int] = ()  # those of its derived features that the model has


def one_to_predict(x: Mapping[Data, Data], reader: Reader) -> Entries | None:
    """Give one dict's known features, or None if it needs the way of a table."""
    try:
        names, values = reader.record(x, sorts_keys=False)
    except BadCellError:
        return None
    columns = [*map(reader.vocabulary.get, names, _UNKNOWN)]
    if -1 in columns:
        values = [value for value, j in zip(values, columns) if j >= 0]
        columns = [j for j in columns if j >= 0]
    return Entries(columns, values)


def one_to_learn(
    x: Mapping[Data, Data], reader: Reader, statistics: Statistics | None, sorts_keys: bool
) -> NewRecord | None:
    """Read one dict and change nothing, or give None if it needs the way of a table.

    `statistics` are those of a model that tells kinds apart.
    """
    try:
        names, values = reader.record(x, sorts_keys)
    except BadCellError:
        return None
    known = reader.vocabulary
    columns = [*map(known.get, names, _UNKNOWN)]
    record = NewRecord(Entries(columns, values))
    derived = _derived_features(record, names, columns, statistics) if statistics else {}
    if derived is None:
        return None

    new_names: list[Data] = []
    i = 0
    for _ in range(columns.count(-1)):
        i = columns.index(-1, i)
        if names[i] not in x and keys_of_unsure_dates([names[i]], reader):
            return None
        columns[i] = len(known) + len(new_names)
        new_names.append(names[i])
    record.new_names = new_names
    if not derived and (len(new_names) < 2 or new_names == sorted(new_names)):
        return record

    new_names += derived
    new_names.sort()
    new_columns = dict(zip(new_names, itertools.count(len(known))))
    columns[:] = map(new_columns.get, names, columns)
    record.links = links = []
    for name, (kind, key) in derived.items():
        if name in known or len(new_columns) < len(new_names):  # another feature has that name
            return None
        key_column = new_columns[key] if key in new_columns else known[key]
        links.append(Link(kind, new_columns[name], key_column))
    return record


def _derived_features(
    record: NewRecord, names: list[Data], columns: list[int], statistics: Statistics
) -> _Derived | None:
    """Note the columns of the record's derived features, and give those that the model lacks.

    Give None if the record has a derived feature itself.
    """
    kinds, partners = statistics.kind, statistics.partner
    derived = {}
    record.linked_columns = linked_columns = []
    for j, value, name in zip(columns, record.entries.values, names):
        kind = kinds[j] if j >= 0 else FLAG
        if kind == FLAG and value == 1:
            continue
        if kind == MEASUREMENT:
            linked_columns.append(int(partners[j]))
            if value:
                continue
        elif kind >= INDICATOR:
            return None
        zero_column = int(statistics.zero_column[j]) if j >= 0 else 0
        linked_columns.append(zero_column)
        if new_kind := kind_brought(kind, zero_column > 0, value):
            derived[derived_name(new_kind, name)] = new_kind, name
    return derived
