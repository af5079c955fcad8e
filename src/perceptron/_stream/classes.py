"""With `open_classes`, a label joins the model at the first record that has it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core.prior import count_new_class
from .._engines.training_set import TrainingSet
from .._inputs.features import as_index
from .._inputs.labels import are_among
from .._model.model import Model
from .._types import Array, Bools


class Piece(NamedTuple):
    """Some visits in a row, during which no new class arrives."""

    classes: Array  # those known by then; its labels are indices into these
    data: TrainingSet


def pieces(data: TrainingSet, classes: Array, is_declared: Bools, online: bool) -> Iterator[Piece]:
    """Cut the visits wherever a class arrives. Declared ones are there from the start."""
    if is_declared.all():
        yield Piece(classes, data)
        return
    n_visits = len(data.rows)
    codes, first_visits = np.unique(data.labels[as_index(data.rows)], return_index=True)
    arrivals = np.full(len(classes), np.inf)
    arrivals[codes] = first_visits if online else 0  # a batch meets all its records at once
    arrivals[is_declared] = 0

    starts = sorted({0, *arrivals[arrivals < n_visits].astype(int).tolist()})
    for start, stop in zip(starts, [*starts[1:], n_visits]):
        is_known = arrivals <= start
        # Each class's index among the known ones. The others are in none of this piece's visits.
        positions = np.maximum(np.cumsum(is_known) - 1, 0)
        part = data._replace(labels=positions[data.labels], rows=data.rows[start:stop])
        yield Piece(classes[is_known], part)


def with_classes(model: Model, classes: Array) -> Model:
    """Give a model a neuron for each of some classes that it lacks."""
    if len(classes) == len(model.classes):
        return model
    layer = model.layer
    for index in np.flatnonzero(~are_among(classes, model.classes)).tolist():
        layer = layer.with_class(index)
        count_new_class(layer, index)
    return replace(model, classes=classes, layer=layer)
