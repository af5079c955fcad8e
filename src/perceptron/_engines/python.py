"""The plainest engine: one record after another."""

import itertools
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from .._core.layer import Layer
from .._core.multiclass import visit_multiclass, visit_softmax
from .._core.options import VisitOptions
from .._core.record import Neurons, Record, squared_norm
from .._core.views import view_of
from .._core.visit import Outcome, visit
from .._core.weights import Weights, find_z, rounding_error, top_rival
from .._inputs.entries import Entries
from .._inputs.features import record_at
from .._scaling.online import observe
from .._scaling.scaler import Scaler
from .._scaling.transform import listed, transform_to_learn
from .._types import Selection
from .training_set import TrainingSet

Visit: TypeAlias = Callable[
    [VisitOptions, Layer, Weights, Neurons, Record, list[Outcome] | None], bool
]
DONE = -1  # in place of the neuron at which Python must take over from compiled code


def run(options: VisitOptions, layer: Layer, scoring_weights: Weights, data: TrainingSet) -> None:
    if data.scaler and not data.scaler.scales_records:
        _observe_all(data.scaler, layer.weights, data)
        return
    visitor = Visitor(options, layer, scoring_weights, data.scaler)
    for t, (entries, label, weight) in enumerate(records_of(data)):
        visitor.visit(visitor.prepare(entries, label, weight, t))


def _observe_all(scaler: Scaler, weights: Weights, data: TrainingSet) -> None:
    """Take a batch's records into the statistics, and visit none."""
    view = view_of(scaler.view())
    for entries, _, weight in records_of(data):
        observe(view, weights, *entries.as_lists(), weight, t=0)


def records_of(data: TrainingSet) -> Iterator[tuple[Entries, int, float]]:
    """Give each visit's entries, label and weight."""
    features = data.features
    features.check_finite()
    for part in data.parts(size=features.rows_per_block):
        block = features.take(part.rows)
        labels, weights = part.visited()
        each_weight = itertools.repeat(1.0) if weights is None else weights.tolist()
        for row, (label, weight) in enumerate(zip(labels.tolist(), each_weight)):
            values, columns = record_at(block, row)
            yield Entries(columns, values), int(label), weight


def visit_for(multiclass: bool, sigmoid: bool) -> Visit:
    if not multiclass:
        return visit
    return visit_softmax if sigmoid else visit_multiclass


def visit_unless_right(
    options: VisitOptions, layer: Layer, scoring: Weights, neurons: Neurons, x: Record
) -> int:
    """Under an exact rule, pass a record on to each neuron that does not get it clearly right."""
    find_z(scoring, neurons, x, True)
    error = rounding_error(x, 1.0)
    for n in neurons:
        y = 1.0 if x.label == layer.constants.label[n] else -1.0
        lead = y * scoring.z[n]
        is_right = lead - layer.constants.margin[n] > error * scoring.norm_bound[n]
        if is_right and options.passive:
            continue
        is_done = visit(options, layer, scoring, (n,), scored(x), None)
        if not is_done:
            return int(n)
    return DONE


def visit_multiclass_unless_right(
    options: VisitOptions, layer: Layer, scoring: Weights, neurons: Neurons, x: Record
) -> int:
    """`visit_unless_right`, for neurons that learn as one."""
    find_z(scoring, neurons, x, True)
    lead = scoring.z[x.label] - top_rival(scoring.z, x.label)
    error = 2 * rounding_error(x, max(scoring.norm_bound))
    if lead - layer.constants.margin[0] > error:
        return DONE
    is_done = visit_multiclass(options, layer, scoring, neurons, scored(x), None)
    return DONE if is_done else 0


def scored(x: Record) -> Record:
    return Record(x.columns, x.values, x.squared_norm, x.label, x.weight, x.t, is_scored=True)


def views_of(layer: Layer, scoring: Weights) -> tuple[Layer, Weights]:
    """Give a layer and its scoring weights in the form that Python reads fastest."""
    view = layer.view()
    if scoring is layer.weights:
        return view, view.weights
    return view, view_of(scoring.with_own_buffers())


class Visitor:
    """Visits records one by one with a layer, in place."""

    is_spent = False

    def __init__(
        self, options: VisitOptions, layer: Layer, scoring: Weights, scaler: Scaler | None
    ) -> None:
        self.options = view_of(options)
        self.layer, self.scoring = views_of(layer, scoring)
        self.neurons: list[int] = layer.active.tolist()
        self._visit = visit_for(layer.multiclass, options.sigmoid)
        self._scaler = scaler
        if scaler:
            self._scaler_view = view_of(scaler.view())

    def learn_one(self, entries: Entries, label: int, weight: float, t: int = 0) -> None:
        with np.errstate(all="ignore"):  # overflow is caught by looking at the weights
            self.visit(self.prepare(entries, label, weight, t))

    def prepare(self, entries: Entries, label: int, weight: float, t: int) -> Record:
        """Give the record as `visit` takes it. A stream's scaler takes it in first."""
        if not self.options.online:
            t = 0  # a batch is one tick of the clock
        columns: Selection
        if self._scaler:
            raw_columns, raw_values = entries.as_lists()
            if self._scaler.observes:
                observe(self._scaler_view, self.layer.weights, raw_columns, raw_values, weight, t)
            size, weight = transform_to_learn(self._scaler_view, raw_columns, raw_values, weight)
            columns, values = listed(self._scaler, size)
        else:
            values, columns = entries.as_arrays()
        length = squared_norm(values, not self.options.needs_q)
        return Record(columns, values, length, label, weight, t, False)

    def visit(self, x: Record) -> None:
        options, layer, scoring, neurons = self.options, self.layer, self.scoring, self.neurons
        if not options.exact:
            self._visit(options, layer, scoring, neurons, x, None)
        elif layer.multiclass:
            visit_multiclass_unless_right(options, layer, scoring, neurons, x)
        else:
            visit_unless_right(options, layer, scoring, neurons, x)
