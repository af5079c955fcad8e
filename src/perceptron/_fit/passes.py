"""Let held-out records choose a self-tuning sigmoid's number of passes.

A fixed number would overfit a small noisy table, and underfit a clean one or one of many classes.
"""

from typing import NamedTuple

import numpy as np

from .._activations import log_probabilities
from .._core.layer import Layer
from .._core.weights import Line
from .._engines import Engine
from .._engines.training_set import TrainingSet
from .._settings import Settings
from .._types import Floats, Indices
from .epoch import run_epoch, shuffled
from .evaluation import net_inputs
from .progress import Progress
from .start import set_prior

_CANDIDATES = (2, 4, 8, 16, 32, 64)
_LEAST_FALL = 0.002  # in the log loss
_EVERY = 5  # one in so many records of each class is held out


class Search(NamedTuple):
    n_passes: int
    has_settled: bool  # more passes would not have helped
    loss: float  # on the held-out records, after so many passes
    constant_loss: float  # there, of always giving the other records' shares


def search_passes(
    settings: Settings,
    start: Layer,
    data: TrainingSet,
    engine: Engine,
    seed: int,
    progress: Progress,
) -> Search | None:
    """Train a copy of the layer on most of the records. Give None if no class can spare one."""
    random = np.random.default_rng([seed, 1])  # apart from the numbers that the real run draws
    training, held_out = _split(data, random)
    if not len(held_out.rows):
        return None
    layer = start.copy()
    set_prior(layer, training)
    shares = Line(np.zeros_like(layer.weights.w), layer.weights.bias.copy())
    constant_loss = _log_loss(layer, shares, held_out)
    if not settings.starts_at_prior:
        layer = start.copy()
    layer = layer.with_average(True).arranged(data.weight_order)

    n_submodels = len(layer.submodels)
    n_done = 0
    best = Search(_CANDIDATES[0], False, np.inf, constant_loss)
    for n_passes in _CANDIDATES:
        layer.weights.average_offset[:] = 0
        layer.weights.start_average()
        while n_done < n_passes:
            rows = shuffled(training.rows, random if settings.shuffle else None)
            run_epoch(settings.visit_options, layer, training._replace(rows=rows), engine)
            n_done += 1
            progress.show_search(n_done * n_submodels, 2 * n_passes * n_submodels)
        loss = _log_loss(layer, layer.weights.kept(), held_out)
        fall = best.loss - loss
        if fall > 0:
            best = best._replace(n_passes=n_passes, loss=loss)
        if not fall >= _LEAST_FALL:
            return best._replace(has_settled=True)
    return best


def _split(data: TrainingSet, random: "np.random.Generator") -> tuple[TrainingSet, TrainingSet]:
    """Hold out every fifth record of each class, in a random order."""
    rows = np.asarray(shuffled(data.rows, random))
    rows = rows[np.argsort(data.labels[rows], kind="stable")]
    labels = data.labels[rows]
    place_in_class = np.arange(len(rows)) - np.searchsorted(labels, labels)
    is_held_out = place_in_class % _EVERY == _EVERY - 1

    def part(some: Indices) -> TrainingSet:
        return data._replace(rows=np.sort(some))

    return part(rows[~is_held_out]), part(rows[is_held_out])


def _log_loss(layer: Layer, line: Line, data: TrainingSet) -> float:
    """Give the records' mean log loss, summed over any neurons that learn apart."""
    z = net_inputs(line, data)
    labels = data.labels[data.rows]
    total = 0.0
    for n in layer.submodels:
        losses: Floats
        if layer.multiclass:
            losses = -log_probabilities(z, softmax=True)[np.arange(len(z)), labels]
        else:
            y = np.where(labels == layer.constants.label[n], 1, -1)
            losses = np.logaddexp(0, -y * z[:, n])
        weights = data.weights_for(layer.submodel(n))
        total += np.average(losses, weights=None if weights is None else weights[data.rows])
    return float(total)
