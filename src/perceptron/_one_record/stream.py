"""Run the rule on one record."""

import itertools
import operator
from typing import Any

import numpy as np

from .._engines import readable
from .._exact.bounds import norm_bound
from .._exact.grids import grid_of, grid_of_number, grid_of_product
from .._judge import EXPLODED
from .._layer import (
    MAX_EPOCHS,
    N_FIELDS,
    SEEN,
    STOP,
    TIME,
)
from .._lesson import weights_of_classes
from .._model import Model
from .._settings import Settings, values_of
from .._start import prepare
from .._stream import Adopt, Focus, stays_narrow, swap, with_room
from .._types import ALL, Array, Data
from .glance import glance_at, is_surely_right
from .reading import PlainRecord, read

_PLAIN_LABELS = (int, str, float, np.integer, np.bool_)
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
            glance = glance_at(model, x)
            if glance and is_surely_right(model.layer, glance, label, settings.margin):
                _count_visit(model, weight, glance[2])
                return True
        record = read(model, x, learning=True, in_order=not settings.learning_rule.exact)
        weights = share, self._weights[label]
        return record is not None and _learn(settings, model, record, label, weights, adopt)

    def _are_labels(self, labels: Any) -> bool:
        try:
            return self._labels.keys() == set(labels)
        except TypeError:
            return False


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
        prepare(settings, part, None if scaler else lambda: grid_of([values]), weight_grid)
        visit = readable.visit_to(rule, part, (values, ALL), weight, 0)
        for n in part.active.tolist():
            if readable.teach(rule, part, part, n, visit, label)[-1] or rule.l2:
                part.neurons[n, STOP] = MAX_EPOCHS
        if len(part.lag):
            part.neurons[:, STOP] = MAX_EPOCHS
        np.add(part.neurons, tick, part.neurons)
        part.require_finite()
        if rule.linear and not norm_bound(part.last()[0] @ values + part.last()[1]) < EXPLODED:
            return False
        swap(Focus(model, columns, new_names), part, scaler, 1, adopt)
    return True
