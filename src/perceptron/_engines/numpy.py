"""NumPy's engine: score a block of records, jump to the first mistake, visit it, and go on."""

from collections.abc import Callable

import numpy as np

from .._core.layer import Layer
from .._core.options import VisitOptions
from .._core.record import Record, squared_norm
from .._core.views import view_of
from .._core.weights import Weights
from .._exact import error_bound
from .._inputs.features import record_at
from .._inputs.sparse import Block, Sparse
from .._types import Array, Floats
from . import python
from .training_set import TrainingSet

_FEW_RECORDS = 8  # fewer are not worth setting up a block for
_SHORT_BLOCK = 40  # up to here, a Python loop finds the first mistake sooner than NumPy does

Scores = Callable[[int, int], Floats]  # of the rows from a start to a stop


def run(options: VisitOptions, layer: Layer, scoring_weights: Weights, data: TrainingSet) -> None:
    if not _can_skip(options, layer, data):
        python.run(options, layer, scoring_weights, data)
        return
    features = data.features
    is_dense_run = isinstance(data.rows, range) and not features.is_sparse
    is_view = is_dense_run and features.is_native and features.dtype == np.float64
    parts = [data] if is_view else data.parts(size=features.rows_per_block)  # a view is free
    active = layer.active.tolist()
    submodels = [active] if layer.multiclass else [[n] for n in active]
    layer, scoring = python.views_of(layer, scoring_weights)
    options = view_of(options)
    t = 0
    for part in parts:
        block = features.take(part.rows)
        for neurons in submodels:
            _jump_between_mistakes(options, layer, scoring, neurons, block, part, t)
        t += len(part.rows)


def run_and_count(
    options: VisitOptions, layer: Layer, scoring_weights: Weights, data: TrainingSet
) -> float:
    """`run`, and give a rough count of its work, in microseconds of an ordinary processor."""
    earlier_mistakes = layer.history.mistakes.sum()
    run(options, layer, scoring_weights, data)
    n_rows, n_neurons = len(data.rows), len(layer.active)
    entries = data.features.entries_per_row
    if _can_skip(options, layer, data):
        visits = layer.history.mistakes.sum() - earlier_mistakes
        per_entry = 1 / 50 if data.features.is_sparse else 1 / 1000
        return float(12 * visits + n_rows * entries * n_neurons * per_entry)
    per_row = n_neurons * (8 + entries / 100)
    if data.scaler:
        per_row += entries
    return n_rows * per_row


def _can_skip(options: VisitOptions, layer: Layer, data: TrainingSet) -> bool:
    is_worth_it = len(data.rows) >= _FEW_RECORDS and layer.width > 0
    return options.passive and is_worth_it and not data.scaler


def _jump_between_mistakes(
    options: VisitOptions,
    layer: Layer,
    scoring: Weights,
    neurons: list[int],
    block: Block,
    data: TrainingSet,
    t: int,
) -> None:
    """A record's lead is y * z, or the true class's z less the best of the others.

    A lead that rounding could have moved across the margin goes to `visit` too, so the updates do
    not depend on the order in which BLAS adds.
    """
    labels, weights = data.visited()
    n = neurons[0]
    visit = python.visit_for(layer.multiclass, sigmoid=False)
    if layer.multiclass:  # its leads count as the scores of one neuron's high class
        scores_of = _leads(_products(block, scoring.w.T), np.asarray(scoring.bias), labels)
        is_high = np.ones(len(labels), bool)
    else:
        scores_of = _products(block, scoring.w[n])
        is_high = labels == int(layer.constants.label[n])
    high = is_high.tobytes()
    sides = np.where(is_high, 1.0, -1.0)

    terms = int(np.diff(block.indptr).max()) if isinstance(block, Sparse) else block.shape[1]
    error = 2 * error_bound(terms, data.features.max_row_norm() + 1)  # for weights of length 1
    margin = layer.constants.margin[n]
    margin += error_bound(terms, margin)
    norm_bounds = scoring.norm_bound[n : n + len(neurons)]
    bias = 0.0 if layer.multiclass else scoring.bias[n]
    clearly_right = margin + error * max(norm_bounds)
    is_z_enough = options.exact and not layer.multiclass  # as `visit` settles any that is too close
    in_any_order = not options.needs_q

    longest = max(data.features.rows_per_block, 4)
    slack = 4 if longest > 200 else 2  # long rows cost more to score in vain
    size = 16
    start = 0
    while start < len(high):
        stop = start + size
        scores = scores_of(start, stop)
        row = start
        if size <= _SHORT_BLOCK:
            for score in scores.tolist():
                lead = score + bias if high[row] else -bias - score
                if not lead > clearly_right:
                    break
                row += 1
        else:
            scores += bias
            scores *= sides[start:stop]
            offset = int((scores > clearly_right).argmin())
            lead = scores.item(offset)
            row += offset
        if lead > clearly_right:
            start = stop
            if size < longest:
                size *= 2
            continue

        values, columns = record_at(block, row)
        length = squared_norm(values, in_any_order)
        weight = 1.0 if weights is None else weights.item(row)
        elapsed = t + row if options.online else 0  # a batch is one tick of the clock
        if is_z_enough:
            scoring.z[n] = lead if high[row] else -lead
        x = Record(columns, values, length, labels.item(row), weight, elapsed, is_z_enough)
        visit(options, layer, scoring, neurons, x, None)

        bias = 0.0 if layer.multiclass else scoring.bias[n]
        clearly_right = margin + error * max(norm_bounds)
        # The next mistake is likely to be about as far off as the last few were.
        size = (size + row - start) // 2 + slack
        if size > longest:
            size = longest
        start = row + 1


def _products(block: Block, weights: Floats) -> Scores:
    """`weights` has a number, or a row of them, for each feature."""
    if not isinstance(block, Sparse):
        return lambda start, stop: block[start:stop].dot(weights)
    # An added zero ends each row, since reduceat cannot add up nothing.
    values = np.insert(block.data, block.indptr[1:], 0)
    if weights.ndim == 2:
        values = values[:, np.newaxis]
    columns = np.insert(block.indices.astype(np.intp), block.indptr[1:], 0)
    starts = block.indptr + np.arange(len(block.indptr))

    def scores(start: int, stop: int) -> Floats:
        bounds = starts[start : stop + 1]
        entries = slice(bounds.item(0), bounds.item(-1))
        return np.add.reduceat(
            values[entries] * weights[columns[entries]], bounds[:-1] - entries.start
        )

    return scores


def _leads(products: Scores, biases: Floats, labels: Array) -> Scores:
    def leads(start: int, stop: int) -> Floats:
        z = products(start, stop) + biases
        true = np.arange(len(z)), labels[start:stop]
        own: Floats = z[true]
        z[true] = -np.inf
        own -= z.max(axis=1)
        return own

    return leads
