"""The rule, vectorised: score a block of records, jump to the first mistake, update, go on."""

import math
from collections.abc import Callable

import numpy as np

from .._decimals import rounding_bound
from .._inputs.features import ALL, BLOCK_CELLS, record_at
from .._types import Block, Floats
from .lesson import Batch
from .rule import Rule, learn, update
from .state import State

_FEW_RECORDS = 8  # fewer are not worth setting up a block for
_SHORT_BLOCK = 40  # up to here, a Python loop finds the first mistake sooner than NumPy does


def run(rule: Rule, state: State, batch: Batch) -> None:
    """Visit each record of the batch in turn."""
    features = batch.records.features
    in_place = isinstance(batch.rows, range) and features.is_native and not features.is_sparse
    size = max(BLOCK_CELLS // features.cells_per_row, 1)
    whole = len(batch.rows) <= size or (in_place and features.values.dtype == np.float64)
    for part in [batch] if whole else batch.parts(size):
        block = features.take(part.rows)
        if rule.smooth or len(part.rows) < _FEW_RECORDS:
            weights = [1.0] * len(part.rows) if part.weights is None else part.weights.tolist()
            for row, high in enumerate(part.high.tolist()):
                learn(rule, state, record_at(block, row), high, weights[row])
        else:
            _jump_between_mistakes(rule, state, block, part, 4 * size)


def _jump_between_mistakes(
    rule: Rule, state: State, block: Block, batch: Batch, longest: int
) -> None:
    """A record's lead is its z, signed so that positive is right.

    Block scores only filter: a lead that rounding could have moved across the margin goes to
    `learn`, so the updates do not depend on the order in which BLAS adds.
    """
    n_rows, first_visit = len(batch.rows), state.visits
    is_dense = isinstance(block, np.ndarray)
    sparse_scores = None if is_dense else _sparse_scorer(block, state.weights)
    weights, high, sides = state.weights, batch.high.tobytes(), batch.high * 2.0 - 1.0
    steps = (rule.rate * (rule.low - 1), rule.rate * (1 - rule.low))
    doubt = _doubt(rule, state, block, batch)
    surely_right, surely_wrong = rule.margin + doubt, rule.margin - doubt

    start, size = 0, 16
    while start < n_rows:
        stop, bias = start + size, state.bias
        scores = sparse_scores(start, stop) if sparse_scores else block[start:stop].dot(weights)
        row = start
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
            start, size = stop, min(2 * size, longest)
            continue

        state.visits = first_visit + row
        record = (block[row], ALL) if is_dense else record_at(block, row)
        weight = 1.0 if batch.weights is None else batch.weights.item(row)
        if lead < surely_wrong:
            update(rule, state, record, steps[high[row]] * weight)
            state.mistakes += 1
        else:
            learn(rule, state, record, bool(high[row]), weight)
        # The next mistake is likely to be about as far off as the last few were.
        start, size = row + 1, size // 2 + (row - start) // 2 + 4
    state.visits = first_visit + n_rows


def _doubt(rule: Rule, state: State, block: Block, batch: Batch) -> float:
    """Bound the rounding error of any z in the batch, even if every record makes an update."""
    reach = batch.records.reach
    travel = 2 * rule.rate * (len(batch.rows) if batch.weights is None else batch.weights.sum())
    length = math.sqrt(np.vdot(state.weights, state.weights)) + 1e-150 + travel * reach
    terms = block.shape[1] if isinstance(block, np.ndarray) else int(np.diff(block.indptr).max())
    return float(rounding_bound(terms, reach * length + abs(state.bias) + travel + rule.margin))


def _sparse_scorer(block: Block, weights: Floats) -> Callable[[int, int], Floats]:
    n_rows, starts = block.shape[0], block.indptr.tolist()
    values, columns = block.data, block.indices.astype(np.intp)
    owners = np.repeat(np.arange(n_rows), np.diff(block.indptr))

    def scores(start: int, stop: int) -> Floats:
        stop = min(stop, n_rows)
        stored = slice(starts[start], starts[stop])
        products = values[stored] * weights[columns[stored]]
        sums = np.bincount(owners[stored] - start, products, stop - start)
        return sums.astype(np.float64, copy=False)  # with nothing stored, the zeros are integers

    return scores
