"""NumPy's engine: score a block of records, jump to the first mistake, learn it, and go on."""

from collections.abc import Callable

import numpy as np

from .._exact.bounds import length_bound, rounding_bound
from .._inputs.features import record_at
from .._inputs.sparse import Sparse
from .._layer import BIAS, LABEL, MARGIN, Layer
from .._lesson import Lesson
from .._types import Block, Floats
from ..rule import Rule, Visit, learn, net_input
from . import readable

_FEW_RECORDS = 8  # fewer are not worth setting up a block for
_SHORT_BLOCK = 40  # up to here, a Python loop finds the first mistake sooner than NumPy does


def run(rule: Rule, layer: Layer, lesson: Lesson) -> None:
    if not rule.passive or len(lesson.rows) < _FEW_RECORDS:
        readable.run(rule, layer, lesson)
        return
    features, elapsed = lesson.features, 0
    in_place = isinstance(lesson.rows, range) and features.is_native and not features.is_sparse
    is_free = in_place and features.values.dtype == np.float64  # so a block is only a view
    for part in [lesson] if is_free else lesson.parts(size=features.rows_per_block):
        block = features.take(part.rows)
        for n in layer.active.tolist():
            _jump_between_mistakes(rule, layer, n, block, part, elapsed)
        elapsed += len(part.rows)


def _jump_between_mistakes(
    rule: Rule, layer: Layer, n: int, block: Block, lesson: Lesson, elapsed: int
) -> None:
    """A record's lead is y * z.

    Block scores only filter: a lead that rounding could have moved across the margin is worked
    out again, so the updates do not depend on the order in which BLAS adds.
    """
    neuron, weights, (labels, counts) = layer.neurons[n], layer.weights[n], lesson.visited()
    is_high = labels == int(neuron[LABEL])
    high, sides = is_high.tobytes(), is_high * 2.0 - 1.0
    sparse_scores = _sparse_scorer(block, weights) if isinstance(block, Sparse) else None
    longest = max(lesson.features.rows_per_block, 4)
    slack = 4 if longest > 200 else 2  # long rows cost more to score in vain
    terms = int(np.diff(block.indptr).max()) if sparse_scores else len(weights)
    reach, margin = lesson.features.reach() + 1, float(neuron[MARGIN])
    length = length_bound(weights if sparse_scores is None else weights[block.indices])
    bias, per_length = float(neuron[BIAS]), rounding_bound(terms, reach)
    doubt = per_length * (length + abs(bias)) + rounding_bound(terms, margin)
    surely_right = margin + doubt

    start, size, n_rows = 0, 16, len(high)
    while start < n_rows:
        stop, row = start + size, start
        scores = sparse_scores(start, stop) if sparse_scores else block[start:stop].dot(weights)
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

        x, y = record_at(block, row), 1.0 if high[row] else -1.0
        z = y * lead if lead < margin - doubt else net_input(layer, n, x, y)
        visit = Visit(x, 1.0 if counts is None else counts.item(row), elapsed + row)
        step = learn(rule, layer, n, visit, y, z)[-1]
        doubt += per_length * abs(float(step)) * reach  # the weights may have grown
        bias, surely_right = float(neuron[BIAS]), margin + doubt
        # The next mistake is likely to be about as far off as the last few were.
        start, size = row + 1, (size + row - start) // 2 + slack
        if size > longest:
            size = longest


def _sparse_scorer(block: Sparse, weights: Floats) -> Callable[[int, int], Floats]:
    n_rows, starts = block.shape[0], block.indptr.tolist()
    values, columns, owners = block.data, block.indices.astype(np.intp), block.owners()

    def scores(start: int, stop: int) -> Floats:
        stop = min(stop, n_rows)
        stored = slice(starts[start], starts[stop])
        products = values[stored] * weights[columns[stored]]
        sums = np.bincount(owners[stored] - start, products, stop - start)
        return sums.astype(np.float64, copy=False)  # with nothing stored, the zeros are integers

    return scores
