"""Rough sums for one record, which decide all but the close cases."""

import math
from typing import Any

import numpy as np

from .._exact.bounds import error_bound, norm_bound
from .._exact.grids import grid_of
from .._exact.ties import settle
from .._inputs.dicts import PYTHON_NUMBERS, Vocabulary
from .._layer import (
    BIAS,
    BIAS_LAG,
    SHRINKS,
    Layer,
    take_columns,
)
from .._model import Model
from .._types import ALL, Data, Floats
from ..rule import is_high
from .reading import PlainRecord, are_names, read

_NO_GLANCE = None, None, None

# A lone neuron's rough z or an array of them, a bound on the error, and the record's new names.
Glance = tuple[Any, float, list[Any]]


def predict(model: Model, x: Data) -> int | None:
    """Give the record's class by its number, unless that takes a closer look."""
    layer, record = model.layer, None
    is_stored = not (model.scaler or layer.neurons.item(0, SHRINKS))
    if is_stored and not len(layer.lag):
        glance = glance_at(model, x)
    elif not (record := read(model, x)):
        return None
    elif is_stored:
        glance = glance_at(model, x, record)
        lag = _rough(take_columns(layer.lag, record.columns), layer.neurons[:, BIAS_LAG], record)
        if glance and (visits := layer.visits):  # the sum of z over the visits: see Layer
            glance = visits * glance[0] - lag[0], visits * glance[1] + lag[1], []
    else:
        scorer = model.scorer(record.columns)
        glance = _rough(scorer.weights, scorer.biases, record)
    if not glance:
        return None
    z, doubt, _ = glance
    if type(z) is not float:
        best = int(z.argmax())
        return best if _is_ahead(z, z.item(best) - 2 * doubt) else None
    if abs(z) > doubt:
        return int(z > 0)
    if not (record := record or read(model, x)):
        return None
    scorer, alone = model.scorer(record.columns), (record.values, ALL)
    with np.errstate(all="ignore"):
        net = settle(
            alone,
            scorer.weights[0],
            scorer.biases.item(),
            None,
            0.0,
            0.0,
            scorer.grid * grid_of([record.values]),
        )
    return int(is_high(net, model.at_zero == "positive"))


def glance_at(model: Model, x: Data, record: PlainRecord | None = None) -> Glance | None:
    """Add up roughly with the stored weights. A dict just predicted is not added up again."""
    layer, vocabulary = model.layer, model.vocabulary
    glance: Glance | None = None
    if type(x) is dict:
        seen: tuple[Any, Any, Glance | None] = model.cache.get("glance", _NO_GLANCE)
        source, contents, glance = seen
        if source is x and contents == x:
            return glance
        is_short = vocabulary and len(layer.neurons) == 1
        glance = _add_up_words(layer, vocabulary or {}, x) if is_short else None
    if not glance and (record := record or read(model, x)):
        glance = _rough(take_columns(layer.weights, record.columns), layer.neurons[:, BIAS], record)
    if type(x) is dict:
        model.cache["glance"] = x, x.copy(), glance
    return glance


def _rough(weights: Floats, biases: Floats, record: PlainRecord) -> Glance:
    values, length, _, new_names = record
    size = length * norm_bound(weights)
    is_lone = len(biases) == 1
    if not size < 1e250:  # the sums might overflow, and warn
        return 0.0 if is_lone else np.zeros(len(biases)), math.inf, new_names
    z = weights.dot(values).item() + biases.item() if is_lone else weights.dot(values) + biases
    return (
        z,
        error_bound(len(values), size + (abs(z) if is_lone else norm_bound(z))),
        new_names,
    )


def _add_up_words(layer: Layer, vocabulary: Vocabulary, x: dict[Any, Any]) -> Glance | None:
    """`_rough` for one neuron and a few words, where a loop takes half of NumPy's time."""
    weights, column_of, new_names = layer.weights[0].data, vocabulary.get, []
    z = bias = layer.neurons.item(0, BIAS)
    squares = 1e-300
    try:
        if not (
            PYTHON_NUMBERS.issuperset(map(type, x.values())) and math.hypot(*x.values()) < 1e15
        ):
            return None
    except OverflowError:
        return None
    for name, value in x.items():
        if (column := column_of(name)) is None:
            new_names.append(name)
        else:
            product = value * weights[column]
            z += product
            squares += product * product
    if new_names and not are_names(new_names, vocabulary):
        return None
    return z, error_bound(len(x), math.sqrt(len(x) * squares) + abs(bias)), new_names


def is_surely_right(layer: Layer, glance: Glance, label: int, margin: float) -> bool:
    """Most records change nothing. As in the engines, a rough sum filters them out."""
    z, least = glance[0], margin + 2 * glance[1]
    if type(z) is float:
        return (z if label else -z) > least
    if layer.multiclass:
        return _is_ahead(z, z.item(label) - least)
    return bool(z.item(label) > least and _is_ahead(z, -least))


def _is_ahead(z: Floats, line: float) -> bool:
    """Tell whether all but one of the neurons are below a line."""
    return bool(np.count_nonzero(z < line) == len(z) - 1)
