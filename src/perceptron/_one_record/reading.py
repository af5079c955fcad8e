"""Read one plain record."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from .._exact.bounds import norm_bound
from .._inputs.dicts import Vocabulary, plain_values
from .._inputs.matrices import is_matrix, read_matrix
from .._model import Model
from .._types import ALL, Data, Floats, Selection

_FLOAT64 = np.dtype(np.float64)


class PlainRecord(NamedTuple):
    values: Floats
    length: float  # a bound on it
    columns: Selection
    new_names: list[Any]  # these have the columns after the vocabulary's last


def read(
    model: Model, x: Data, learning: bool = False, in_order: bool = False
) -> PlainRecord | None:
    """Read a record that is as the model expects it. `in_order` sorts a dict's keys."""
    vocabulary, width = model.vocabulary, model.layer.weights.shape[1]
    if type(x) is dict or (isinstance(x, dict) and not is_matrix(x)):  # one sparse format is a dict
        if vocabulary:
            return _read_words(vocabulary, x, learning, in_order)
        is_whole = model.columns and len(x) == width and vocabulary is None
        x = list(map(x.get, model.columns or ())) if is_whole else None
    if model.has_grown:
        return None
    if type(x) is np.ndarray and x.dtype is _FLOAT64 and x.shape == (width,):
        length = norm_bound(x)
        return PlainRecord(x, length, ALL, []) if length < math.inf else None
    if type(x) is np.ndarray and x.shape == (width,) and x.dtype.kind in "biuf":
        x = x.tolist()
    if type(x) in (list, tuple) and len(x) == width and (plain := plain_values(x, width)):
        return PlainRecord(*plain, ALL, [])
    if is_matrix(x) and x.shape in ((1, width), (width,)) and model.narrows:
        row = read_matrix(x)
        length = norm_bound(row.data)
        return PlainRecord(row.data, length, row.indices, []) if length < math.inf else None
    return None


def _read_words(
    vocabulary: Vocabulary, x: dict[Any, Any], learning: bool, in_order: bool
) -> PlainRecord | None:
    new_names = list(itertools.filterfalse(vocabulary.__contains__, x))
    if new_names and not are_names(new_names, vocabulary):
        return None
    if in_order:
        x, new_names = dict(sorted(x.items())), sorted(new_names)
    if not (plain := plain_values(x.values(), len(x))):
        return None
    values, length = plain
    columns = np.fromiter(map(vocabulary.get, x, itertools.repeat(-1)), np.intp, len(x))
    if new_names and learning:
        columns[columns < 0] = range(len(vocabulary), len(vocabulary) + len(new_names))
    elif new_names:
        values[columns < 0] = 0
    return PlainRecord(values, length, columns, new_names)


def are_names(keys: list[Any], vocabulary: Vocabulary) -> bool:
    return {*map(type, keys)} == {type(next(iter(vocabulary)))}
