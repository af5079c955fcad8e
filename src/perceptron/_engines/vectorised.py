"""NumPy's engine: score a block of records, jump to the first mistake, learn it, and go on."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._exact.bounds import error_bound, norm_bound
from .._inputs.features import record_at
from .._inputs.sparse import Sparse
from .._layer import BIAS, LABEL, MARGIN, Layer
from .._lesson import Lesson
from .._old_rule import Rule, learn
from .._types import Array, Block, Floats
from . import readable

_FEW_RECORDS = 8  # fewer are not worth setting up a block for
_SHORT_BLOCK = 40  # up to here, a Python loop finds the first mistake sooner than NumPy does

Scores = Callable[[int, int], Floats]  # of the rows from a start to a stop


def run(rule: Rule, layer: Layer, seen: Layer, lesson: Lesson) -> None:
    if not rule.passive or len(lesson.rows) < _FEW_RECORDS or not layer.weights.size:
        readable.run(rule, layer, seen, lesson)
        return
    features, elapsed = lesson.features, 0
    in_place = isinstance(lesson.rows, range) and features.is_native and not features.is_sparse
    is_free = in_place and features.values.dtype == np.float64  # so a block is only a view
    for part in [lesson] if is_free else lesson.parts(size=features.rows_per_block):
        block = features.take(part.rows)
        for n in layer.active.tolist():
            _jump_between_mistakes(rule, layer, seen, n, block, part, elapsed)
        elapsed += len(part.rows)


def _jump_between_mistakes(
    rule: Rule, layer: Layer, seen: Layer, n: int, block: Block, lesson: Lesson, elapsed: int
) -> None:
    """A record's lead is y * z, or the true class's z less the best of the others.

    Block scores only filter: a lead that rounding could have moved across the margin is worked
    out again, so the updates do not depend on the order in which BLAS adds.
    """
    unit, (labels, counts) = seen.view(n), lesson.visited()
    is_high = (labels == int(unit.neurons[0, LABEL])) | layer.multiclass
    high, sides = is_high.tobytes(), is_high * 2.0 - 1.0
    is_sparse, biases = isinstance(block, Sparse), unit.neurons[:, BIAS]
    scores_of = _products(block, unit.weights.T if layer.multiclass else unit.weights[0])
    if layer.multiclass:
        scores_of = _leads(scores_of, biases, labels)
    bias_now = np.zeros(1).item if layer.multiclass else biases.item
    is_lead_enough = rule.exact and not layer.multiclass  # to learn from, if it is surely short

    by_rows = _as_rows(layer, n)

    terms = int(np.diff(block.indptr).max()) if is_sparse else block.shape[1]
    reach, margin = lesson.features.max_row_norm() + 1, unit.neurons.item(0, MARGIN)
    length = norm_bound(unit.weights[:, block.indices] if is_sparse else unit.weights)
    per_length = 2 * error_bound(terms, reach)
    doubt = per_length * (length + norm_bound(biases)) + error_bound(terms, margin)
    bias, surely_right = bias_now(), margin + doubt

    longest = max(lesson.features.rows_per_block, 4)
    slack = 4 if longest > 200 else 2  # long rows cost more to score in vain
    start, size, n_rows = 0, 16, len(high)
    while start < n_rows:
        stop, row = start + size, start
        scores = scores_of(start, stop)
        if size <= _SHORT_BLOCK:
            for score in scores.tolist():
                lead = score + bias if high[row] else -bias - score
                if not lead > surely_right:
                    break
                row += 1
        else:
            scores += bias
            scores *= sides[start:stop]
            offset = int((scores > surely_right).argmin())
            lead, row = scores.item(offset), start + offset
        if lead > surely_right:
            start, size = stop, 2 * size if size < longest else size
            continue

        weight = 1.0 if counts is None else counts.item(row)
        visit = readable.visit_to(rule, layer, record_at(block, row), weight, elapsed + row)
        if is_lead_enough and lead < margin - doubt:
            y = 1.0 if high[row] else -1.0
            step = learn(rule, by_rows, n, visit, y, y * lead, None)[-1]
        else:
            step = float(readable.teach(rule, layer, seen, n, visit, labels.item(row))[-1])
        doubt += per_length * abs(step) * reach  # the weights may have grown
        bias, surely_right = bias_now(), margin + doubt
        # The next mistake is likely to be about as far off as the last few were.
        start, size = row + 1, (size + row - start) // 2 + slack
        if size > longest:
            size = longest


def _as_rows(layer: Layer, n: int) -> Any:
    """Give neuron n's part of a layer with its rows looked up, and its numbers as Python's."""
    lag = {n: layer.lag[n]} if layer.averages else {}
    return Layer({n: layer.weights[n]}, lag, {n: layer.neurons[n].data}, *layer[3:])  # type: ignore[arg-type]


def _products(block: Block, weights: Floats) -> Scores:
    """`weights` has a number, or a row of them, for each feature."""
    if not isinstance(block, Sparse):
        return lambda start, stop: block[start:stop].dot(weights)
    # An added zero ends each row, since reduceat cannot add up nothing.
    values = np.insert(block.data, block.indptr[1:], 0).reshape(-1, *[1] * (weights.ndim - 1))
    columns = np.insert(block.indices.astype(np.intp), block.indptr[1:], 0)
    starts = block.indptr + np.arange(len(block.indptr))

    def scores(start: int, stop: int) -> Floats:
        bounds = starts[start : stop + 1]
        cells = slice(bounds.item(0), bounds.item(-1))
        return np.add.reduceat(values[cells] * weights[columns[cells]], bounds[:-1] - cells.start)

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
