"""One epoch, in `fit` or in a stream."""

import numpy as np

from .._core.layer import Layer
from .._core.options import VisitOptions
from .._core.weights import shrink
from .._engines import Engine
from .._engines.training_set import TrainingSet
from .._inputs.features import Rows
from ..rule import decayed_rate


def run_epoch(
    options: VisitOptions,
    layer: Layer,
    data: TrainingSet,
    engine: Engine,
    start: Layer | None = None,
) -> None:
    """Let the engine visit each record once, with every neuron that is still learning.

    `start` spares a batch its copy of the layer. It needs only the weights that the records meet.
    """
    weights = layer.weights
    if options.online:
        for part in data.parts():
            engine(options, layer, weights, part)
            weights.time[layer.active] += len(part.rows)
        return

    # A batch adds up the records' updates, each worked out from the weights that it began with.
    if start is None:
        start = layer.copy(order="F" if weights.w.flags.f_contiguous else "C")
    if options.l2:
        for n in layer.active:
            rate = decayed_rate(options.rate, weights.time[n] + 1, options.decay)
            shrink(weights, n, 1 - rate * options.l2)
    for part in data.parts():
        engine(options, layer, start.weights, part)
    weights.time[layer.active] += 1
    # However many records had a part in it, a batch is one update.
    layer.history.updates[:] = np.minimum(layer.history.updates, start.history.updates + 1)


def shuffled(rows: Rows, shuffler: "np.random.Generator | None") -> Rows:
    """Give the rows in a new order, unless there is no shuffler."""
    if shuffler is None:
        return rows
    return shuffler.permutation(len(rows) if isinstance(rows, range) else rows)
