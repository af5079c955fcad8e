"""The quick path of `learn_one` and `predict_one`, without the tables that would cost more.

It takes only plain records, and leaves all others, and every refusal, to the way of many records.
"""

import itertools
import math
import operator
from typing import Any, NamedTuple

import numpy as np

from ._engines import readable
from ._exact.bounds import length_bound, rounding_bound
from ._exact.grids import grid_of, grid_of_number, grid_of_product
from ._exact.ties import settle
from ._inputs.dicts import Vocabulary, plain_values
from ._inputs.matrices import is_matrix, read_matrix
from ._judge import EXPLODED
from ._layer import (
    BIAS,
    BIAS_LAG,
    MAX_EPOCHS,
    N_FIELDS,
    SEEN,
    SHRINKS,
    STOP,
    TIME,
    Layer,
    take_columns,
)
from ._lesson import weights_of_classes
from ._model import Model
from ._settings import Settings, values_of
from ._start import prepare
from ._stream import Adopt, Focus, stays_narrow, swap, with_room
from ._types import ALL, Array, Data, Floats, Selection
from .rule import is_high

_PLAIN_LABELS = (int, str, float, np.integer, np.bool_)
_NO_GLANCE = None, None, None
_FLOAT64 = np.dtype(np.float64)
_ONE_VISIT, _ONE_WEIGHT = np.eye(N_FIELDS)[[TIME, SEEN]]
_TICK = _ONE_VISIT + _ONE_WEIGHT


class Stream:
    """The settings of a stream's latest chunk, which hold for as long as the parameters stay."""

    def __init__(self, settings: Settings, params: dict[str, Any], classes: Array) -> None:
        self.settings, self._params = settings, values_of(params)
        self._labels = {label: code for code, label in enumerate(classes.tolist())}
        self._weights = [1.0] * len(classes)
        if isinstance(settings.class_weight, dict):
            self._weights = weights_of_classes(settings.class_weight, classes).tolist()
        self._is_plain = settings.learning_rule.online and not settings.trace
        self._filters = settings.learning_rule.passive
        self._is_plain &= settings.class_weight != "balanced"

    def goes_on(self, params: dict[str, Any], classes: Data) -> bool:
        if not (self._is_plain and all(map(operator.is_, values_of(params), self._params))):
            return False
        if classes is not None:
            listed = classes.tolist() if isinstance(classes, np.ndarray) else classes
            if type(listed) not in (list, tuple, set, range) or not self._are_labels(listed):
                return False
        return bool(params["class_weight"] == self.settings.class_weight)  # a dict can be edited

    def learn(self, model: Model, x: Data, y: Any, sample_weight: Any, adopt: Adopt) -> bool:
        """Run the rule on one record, and tell whether that was done."""
        label = self._labels.get(y) if isinstance(y, _PLAIN_LABELS) else None
        share = 1.0 if sample_weight is None else sample_weight
        if label is None or not isinstance(share, (float, int)) or not 0 < share < 1e100:
            return False
        settings, weight = self.settings, share * self._weights[label]
        if self._filters and not model.scaler and weight:
            glance = _glance(model, x)
            if glance and _is_surely_right(model.layer, glance, label, settings.margin):
                _count_visit(model, weight, glance[2])
                return True
        record = _read(model, x, learning=True, in_order=not settings.learning_rule.exact)
        weights = share, self._weights[label]
        return record is not None and _learn(settings, model, record, label, weights, adopt)

    def _are_labels(self, labels: Any) -> bool:
        try:
            return self._labels.keys() == set(labels)
        except TypeError:
            return False


class PlainRecord(NamedTuple):
    values: Floats
    length: float  # a bound on it
    columns: Selection
    new_names: list[Any]  # these have the columns after the vocabulary's last


# A lone neuron's rough z or an array of them, a bound on the error, and the record's new names.
Glance = tuple[Any, float, list[Any]]


def predict(model: Model, x: Data) -> int | None:
    """Give the record's class by its number, unless that takes a closer look."""
    layer, record = model.layer, None
    is_stored = not (model.scaler or layer.neurons.item(0, SHRINKS))
    if is_stored and not len(layer.lag):
        glance = _glance(model, x)
    elif not (record := _read(model, x)):
        return None
    elif is_stored:
        glance = _glance(model, x, record)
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
    if not (record := record or _read(model, x)):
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


def _glance(model: Model, x: Data, record: PlainRecord | None = None) -> Glance | None:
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
    if not glance and (record := record or _read(model, x)):
        glance = _rough(take_columns(layer.weights, record.columns), layer.neurons[:, BIAS], record)
    if type(x) is dict:
        model.cache["glance"] = x, x.copy(), glance
    return glance


def _rough(weights: Floats, biases: Floats, record: PlainRecord) -> Glance:
    values, length, _, new_names = record
    size = length * length_bound(weights)
    is_lone = len(biases) == 1
    if not size < 1e250:  # the sums might overflow, and warn
        return 0.0 if is_lone else np.zeros(len(biases)), math.inf, new_names
    z = weights.dot(values).item() + biases.item() if is_lone else weights.dot(values) + biases
    return (
        z,
        rounding_bound(len(values), size + (abs(z) if is_lone else length_bound(z))),
        new_names,
    )


def _add_up_words(layer: Layer, vocabulary: Vocabulary, x: dict[Any, Any]) -> Glance | None:
    """`_rough` for one neuron and a few words, where a loop takes half of NumPy's time."""
    weights, column_of, new_names = layer.weights[0].data, vocabulary.get, []
    z = bias = layer.neurons.item(0, BIAS)
    squares = 1e-300
    try:
        if not math.hypot(*x.values()) < 1e15 or type(sum(x.values())) not in (int, float):
            return None
    except (TypeError, ValueError, ArithmeticError, Warning):
        return None
    for name, value in x.items():
        if (column := column_of(name)) is None:
            new_names.append(name)
        else:
            product = value * weights[column]
            z += product
            squares += product * product
    if new_names and not _are_names(new_names, vocabulary):
        return None
    return z, rounding_bound(len(x), math.sqrt(len(x) * squares) + abs(bias)), new_names


def _is_surely_right(layer: Layer, glance: Glance, label: int, margin: float) -> bool:
    """Most records change nothing. As in the engines, a rough sum filters them out."""
    z, least = glance[0], margin + 2 * glance[1]
    if type(z) is float:
        return (z if label else -z) > least
    if layer.competes:
        return _is_ahead(z, z.item(label) - least)
    return bool(z.item(label) > least and _is_ahead(z, -least))


def _is_ahead(z: Floats, line: float) -> bool:
    """Tell whether all but one of the neurons are below a line."""
    return bool(np.count_nonzero(z < line) == len(z) - 1)


def _count_visit(model: Model, weight: float, new_names: list[Any]) -> None:
    """Move the clocks in place. Nothing is called once that begins, so Ctrl-C cannot split it."""
    roomy = with_room(model, len(new_names)) if new_names else model
    vocabulary: Any = model.vocabulary
    coming = dict(zip(new_names, itertools.count(len(vocabulary)))) if new_names else None
    layer, tick = roomy.layer, _TICK if weight == 1 else _ONE_VISIT + weight * _ONE_WEIGHT
    neurons, averages = layer.neurons, len(layer.lag)
    neurons += tick
    model.layer, model.streamed, model.cache = layer, model.streamed + 1, {}
    if averages:
        neurons[:, STOP] = MAX_EPOCHS
    if coming:
        vocabulary |= coming
        model.has_grown = True


def _read(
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
        length = length_bound(x)
        return PlainRecord(x, length, ALL, []) if length < math.inf else None
    if type(x) is np.ndarray and x.shape == (width,) and x.dtype.kind in "biuf":
        x = x.tolist()
    if type(x) in (list, tuple) and len(x) == width and (plain := plain_values(x, width)):
        return PlainRecord(*plain, ALL, [])
    if is_matrix(x) and x.shape in ((1, width), (width,)) and model.narrows:
        row = read_matrix(x)
        length = length_bound(row.data)
        return PlainRecord(row.data, length, row.indices, []) if length < math.inf else None
    return None


def _read_words(
    vocabulary: Vocabulary, x: dict[Any, Any], learning: bool, in_order: bool
) -> PlainRecord | None:
    new_names = list(itertools.filterfalse(vocabulary.__contains__, x))
    if new_names and not _are_names(new_names, vocabulary):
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


def _are_names(keys: list[Any], vocabulary: Vocabulary) -> bool:
    return {*map(type, keys)} == {type(next(iter(vocabulary)))}


def _learn(
    settings: Settings,
    model: Model,
    record: PlainRecord,
    label: int,
    weights: tuple[float, float],
    adopt: Adopt,
) -> bool:
    rule, (values, _, columns, new_names) = settings.learning_rule, record
    weight = weights[0] * weights[1]
    if not weight or (rule.l2 and columns is not ALL and not stays_narrow(rule, model, 1)):
        return False
    model = with_room(model, len(new_names)) if new_names else model
    tick = _TICK if weight == 1 else _ONE_VISIT + weight * _ONE_WEIGHT
    part, scaler = model.layer.copy(columns), model.scaler and model.scaler.of_columns(columns)
    with np.errstate(all="ignore"):
        if scaler:
            block, scaler = scaler.running(values[np.newaxis], np.array([weight]))
            values = block[0] if isinstance(block, np.ndarray) else block.toarray()[0]
        weight_grid = 1.0 if weights == (1, 1) else grid_of_product(*map(grid_of_number, weights))
        prepare(settings, part, float if scaler else lambda: grid_of([values]), weight_grid)
        visit = readable.visit_to(rule, part, (values, ALL), weight, 0)
        for n in part.active.tolist():
            if readable.teach(rule, part, part, n, visit, label)[-1] or rule.l2:
                part.neurons[n, STOP] = MAX_EPOCHS
        if len(part.lag):
            part.neurons[:, STOP] = MAX_EPOCHS
        np.add(part.neurons, tick, part.neurons)
        part.require_finite()
        if rule.linear and not length_bound(part.last()[0] @ values + part.last()[1]) < EXPLODED:
            return False
        swap(Focus(model, columns, new_names), part, scaler, 1, adopt)
    return True
