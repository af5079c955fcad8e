"""The fast path for a single dict. Whatever is rare or refused takes the way of a table."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._inputs.entries import Entries
from .._scaling.derived import Link, derived_name, derived_of_record
from .._scaling.statistics import NO_COLUMN, ScalerView
from .._types import Data
from .key_types import MANY_TEXTS
from .reader import Reader

_UNKNOWN = itertools.repeat(NO_COLUMN)  # for each name that the model lacks


@dataclass(slots=True)
class NewRecord:
    """A single record to learn from, without its derived features."""

    entries: Entries
    new_names: Sequence[Data] = ()
    links: Sequence[Link] = ()
    linked_columns: Sequence[int] = ()  # those of its derived features that the model has


def one_to_predict(x: Mapping[Data, Data], reader: Reader) -> Entries | None:
    """Give one dict's known features, or None if it needs the way of a table."""
    features = reader.record(x, sorts_keys=False)
    if features is None:
        return None
    names, values = features
    columns = [*map(reader.vocabulary.get, names, _UNKNOWN)]
    if NO_COLUMN in columns:
        values = [value for value, j in zip(values, columns) if j != NO_COLUMN]
        columns = [j for j in columns if j != NO_COLUMN]
    return Entries(columns, values)


def one_to_learn(
    x: Mapping[Data, Data], reader: Reader, scaler: ScalerView | None, sorts_keys: bool
) -> NewRecord | None:
    """Read one dict and change nothing, or give None if it needs the way of a table.

    `scaler` is that of a model that derives features.
    """
    features = reader.record(x, sorts_keys)
    if features is None:
        return None
    names, values = features
    vocabulary = reader.vocabulary
    columns = [*map(vocabulary.get, names, _UNKNOWN)]
    record = NewRecord(Entries(columns, values))
    needed: Sequence[tuple[int, int]] = ()  # derived features: a role, and an index in `names`
    if scaler:
        derived = derived_of_record(scaler, columns, values)
        if derived is None:
            return None
        record.linked_columns, needed = derived
    if not needed and NO_COLUMN not in columns:
        return record

    new_names = [name for name, j in zip(names, columns) if j == NO_COLUMN]
    if any(vocabulary.n_text_features(name) >= MANY_TEXTS for name in new_names if name in x):
        return None  # it is a number under what may turn out to be a key of text
    derived_names = [derived_name(role, names[i]) for role, i in needed]
    record.new_names = sorted(new_names + derived_names)
    new_columns = dict(zip(record.new_names, itertools.count(len(vocabulary))))
    is_repeated = len(new_columns) < len(record.new_names)
    if is_repeated or any(name in vocabulary for name in derived_names):
        return None  # two features have one name, which the way of a table refuses
    record.entries.columns = columns = [*map(new_columns.get, names, columns)]
    record.links = [
        Link(role, new_columns[name], columns[i], reader.least_scale(names[i]))
        for name, (role, i) in zip(derived_names, needed)
    ]
    return record
