"""The quick path of `learn_one` and `predict_one`, without the tables that would cost more.

It takes only plain records, and leaves all others, and every refusal, to the way of many records.
"""

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from ._engines import readable
from ._exact.bounds import length_bound, rounding_bound
from ._exact.grids import grid_of, grid_of_number, grid_of_product
from ._exact.ties import settle
from ._inputs.dicts import plain_values
from ._inputs.features import Features
from ._inputs.matrices import is_matrix, read_matrix
from ._judge import EXPLODED
from ._layer import BIAS, MAX_EPOCHS, N_FIELDS, SEEN, SHRINKS, STOP, TIME, Layer, take_columns
from ._lesson import weights_of_classes
from ._model import Model
from ._settings import Settings, values_of
from ._start import prepare
from ._stream import Adopt, Focus, hand_over, stays_narrow, swap, with_room
from ._types import ALL, Array, Data, Floats, Selection
from .rule import is_high

_PLAIN_LABELS = (int, str, float, np.integer, np.bool_)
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
        record = read(model, x, learning=True, in_order=not self.settings.learning_rule.exact)
        weights = share, self._weights[label]
        return record is not None and _learn(self.settings, model, record, label, weights, adopt)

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


def read(model: Model, x: Data, learning: bool, in_order: bool = False) -> PlainRecord | None:
    """Read a record that is as the model expects it. `in_order` sorts a dict's keys."""
    vocabulary, width = model.vocabulary, model.layer.weights.shape[1]
    if isinstance(x, dict) and not is_matrix(x):  # one sparse format is a dict too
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
    vocabulary: dict[Any, int], x: dict[Any, Any], learning: bool, in_order: bool
) -> PlainRecord | None:
    columns: list[Any] = list(map(vocabulary.get, x))
    new_names = [name for name in x if name not in vocabulary] if None in columns else []
    if new_names and set(map(type, new_names)) != {type(next(iter(vocabulary)))}:
        return None
    if in_order:
        x = dict(sorted(x.items()))
        columns = list(map(vocabulary.get, x))
    if not (plain := plain_values(x.values(), len(x))):
        return None
    if new_names:
        new_names = [name for name in x if name not in vocabulary] if in_order else new_names
        position = -1
        for column in range(len(vocabulary), len(vocabulary) + len(new_names)):
            position = columns.index(None, position + 1)
            columns[position] = column if learning else 0
            if not learning:
                plain[0][position] = 0
    return PlainRecord(*plain, np.array(columns, np.intp), new_names)


def predict(model: Model, record: PlainRecord) -> int:
    """Give the record's class, by its number."""
    values, length, columns, _ = record
    layer = model.layer
    if model.scaler or len(layer.lag) or layer.neurons.item(0, SHRINKS):
        scorer = model.scorer(columns)
        weights, biases = scorer.weights, scorer.biases
    else:
        weights, biases = take_columns(layer.weights, columns), layer.neurons[:, BIAS]
    z, doubt = _rough(weights, biases, values, length)
    if len(z) > 1:
        *_, second, top = sorted(z)
        if top - second > 2 * doubt:
            return z.index(top)
        return int(model.scorer(columns).winners(Features(values[np.newaxis]))[0])
    if not abs(z[0]) > doubt:
        with np.errstate(all="ignore"):
            z[0] = settle((values, ALL), weights[0], biases.item(0), None, 0.0, 0.0, 0.0)
    return int(is_high(z[0], model.at_zero == "positive"))


def _learn(
    settings: Settings,
    model: Model,
    record: PlainRecord,
    label: int,
    weights: tuple[float, float],
    adopt: Adopt,
) -> bool:
    rule, (values, length, columns, new_names) = settings.learning_rule, record
    weight = weights[0] * weights[1]
    if not weight or (rule.l2 and columns is not ALL and not stays_narrow(rule, model, 1)):
        return False
    model = with_room(model, len(new_names)) if new_names else model
    tick = _TICK if weight == 1 else _ONE_VISIT + weight * _ONE_WEIGHT
    is_passive = rule.passive and not model.scaler
    learners = _doubtful(model, record, label, settings.margin) if is_passive else None
    if learners == []:  # as most records are: only the clocks move
        old = model.layer
        layer = Layer(old.weights, old.lag, old.neurons + tick, old.active, old.competes)
        if len(layer.lag):
            layer.neurons[:, STOP] = MAX_EPOCHS
        hand_over(model, layer, None, 1, new_names, adopt)
        return True

    part, scaler = model.layer.copy(columns), model.scaler and model.scaler.of_columns(columns)
    with np.errstate(all="ignore"):
        if scaler:
            block, scaler = scaler.running(values[np.newaxis], np.array([weight]))
            values = block[0] if isinstance(block, np.ndarray) else block.toarray()[0]
        weight_grid = grid_of_product(*map(grid_of_number, weights))
        prepare(settings, part, float if scaler else lambda: grid_of([values]), weight_grid)
        visit = readable.visit_to(rule, part, (values, ALL), weight, 0)
        for n in learners or part.active.tolist():
            if readable.teach(rule, part, part, n, visit, label)[-1] or rule.l2:
                part.neurons[n, STOP] = MAX_EPOCHS
        if len(part.lag):
            part.neurons[:, STOP] = MAX_EPOCHS
        np.add(part.neurons, tick, part.neurons)
        part.require_finite()
        if rule.linear and not max(map(abs, _rough(*part.last(), values, length)[0])) < EXPLODED:
            return False
        swap(Focus(model, columns, new_names), part, scaler, 1, adopt)
    return True


def _doubtful(model: Model, record: PlainRecord, label: int, margin: float) -> list[int]:
    """Give the neurons for which the record is not surely right. As in the engines, a filter."""
    layer = model.layer
    weights = take_columns(layer.weights, record.columns)
    z, doubt = _rough(weights, layer.neurons[:, BIAS], record.values, record.length)
    least = margin + 2 * doubt
    if layer.competes:
        own = z.pop(label)
        return [] if own - max(z) > least else [0]
    if len(z) == 1:
        return [] if (z[0] if label else -z[0]) > least else [0]
    return [n for n, each in enumerate(z) if not (each if n == label else -each) > least]


def _rough(
    weights: Floats, biases: Floats, values: Floats, length: float
) -> tuple[list[float], float]:
    """Give each neuron's z, and a bound on their rounding errors."""
    size = length * length_bound(weights)
    if not size < 1e300:  # the product would overflow, and warn
        return [math.inf] * len(biases), math.inf
    if len(biases) == 1:
        z = [weights.dot(values).item() + biases.item()]
        return z, rounding_bound(len(values), size + abs(z[0]))
    sums = weights.dot(values) + biases
    return sums.tolist(), rounding_bound(len(values), size + length_bound(sums))
