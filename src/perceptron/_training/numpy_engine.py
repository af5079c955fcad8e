"""The rule, vectorised: score a block of records, jump to the first mistake, update, go on."""

from collections.abc import Callable

import numpy as np

from .._decimals import length_bound, rounding_bound
from .._inputs.features import record_at
from .._types import Block, Floats
from .lesson import Batch
from .rule import Rule, learn, update
from .state import State

_FEW_RECORDS = 8  # fewer are not worth setting up a block for
_SHORT_BLOCK = 40  # up to here, a Python loop finds the first mistake sooner than NumPy does


def run(rule: Rule, state: State, batch: Batch) -> None:
    """Visit each record of the batch in turn."""
    batch.records.check()
    features = batch.records.features
    in_place = isinstance(batch.rows, range) and features.is_native and not features.is_sparse
    size = features.rows_per_block
    whole = len(batch.rows) <= size or (in_place and features.values.dtype == np.float64)
    for part in [batch] if whole else batch.parts(size):
        block = features.take(part.rows)
        if rule.smooth or len(part.rows) < _FEW_RECORDS:
            weights = [1.0] * len(part.rows) if part.weights is None else part.weights.tolist()
            for row, high in enumerate(part.high.tolist()):
                learn(rule, state, record_at(block, row), high, weights[row])
        else:
            _jump_between_mistakes(rule, state, block, part, max(size, 4))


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
    slack = 4 if longest > 200 else 2  # long rows cost more to score in vain
    doubt = _doubt(rule, state, block, batch)
    surely_right, surely_wrong = rule.margin + doubt, rule.margin - doubt

    # The commonest update is made right here, as a call would double its cost.
    is_plain = is_dense and not rule.grid and state.lag is None and batch.weights is None
    step_size, change = np.array(steps[1]), np.empty(len(weights) * is_plain)
    bias_steps = steps if rule.fit_bias else (0.0, 0.0)
    moves, plain_updates = (np.subtract, np.add), 0

    start, size, bias = 0, 16, state.bias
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

        if is_plain and lead < surely_wrong:
            x = block[row] if steps[1] == 1 else np.multiply(block[row], step_size, change)
            moves[high[row]](weights, x, weights)
            bias += bias_steps[high[row]]
            plain_updates += 1
        else:
            state.bias, state.visits = bias, first_visit + row
            weight = 1.0 if batch.weights is None else batch.weights.item(row)
            if lead < surely_wrong:
                update(rule, state, record_at(block, row), steps[high[row]] * weight)
                state.mistakes += 1
            else:
                learn(rule, state, record_at(block, row), bool(high[row]), weight)
            bias = state.bias
        # The next mistake is likely to be about as far off as the last few were.
        start, size = row + 1, (size + row - start) // 2 + slack
        if size > longest:
            size = longest
    state.bias, state.visits = bias, first_visit + n_rows
    state.updates += plain_updates
    state.mistakes += plain_updates


def _doubt(rule: Rule, state: State, block: Block, batch: Batch) -> float:
    """Bound the rounding error of any z in the batch, even if every record makes an update."""
    reach = batch.records.check()
    travel = 2 * rule.rate * (len(batch.rows) if batch.weights is None else batch.weights.sum())
    length = length_bound(state.weights) + travel * reach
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
