"""Net inputs and classes of many records. A row's answer never depends on the other rows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ._decimals import (
    MAX_PLACES,
    POWERS_OF_TEN,
    WEIGHT_DIGITS,
    exact_net_input,
    length_bound,
    places_of,
    rounding_bound,
)
from ._inputs.features import Features, record_at
from ._types import Block, Bools, Floats, Indices

_POWERS_OF_TEN = np.array(POWERS_OF_TEN)


class Scorer:
    """Works out z = w·x + b."""

    def __init__(self, weights: Floats, bias: float) -> None:
        self.weights, self.bias = weights, bias

    def net_inputs(self, features: Features) -> Floats:
        """Give each z: for short decimals the float nearest its decimal, and 0 only at a tie."""
        z = np.empty(features.shape[0])
        with np.errstate(all="ignore"):
            for start, block, reach in features.blocks():
                z[start : start + block.shape[0]] = self.of_block(block, reach)
        return z

    def signs(self, features: Features) -> Floats:
        """Give each z sooner, with only its sign made sure."""
        z, longest = np.empty(features.shape[0]), 0.0
        with np.errstate(all="ignore"):
            for start, block, reach in features.blocks():
                z[start : start + block.shape[0]] = block.dot(self.weights)
                longest = max(longest, reach)
            z += self.bias
            close = np.flatnonzero(~(np.abs(z) > self.doubt(longest)))
            for start in range(0, len(close), features.rows_per_block):
                rows = close[start : start + features.rows_per_block]
                z[rows] = self.of_block(features.take(rows), longest)
        return z

    def doubt(self, reach: float) -> float:
        """Bound the rounding error of z for rows no longer than `reach`."""
        return rounding_bound(len(self.weights), reach * self._length + abs(self.bias))

    def of_block(self, block: Block, reach: float) -> Floats:
        z = _row_by_row(block, self.weights) + self.bias
        if self._places is None and (np.abs(z) > self.doubt(reach)).all():
            return z
        terms = block.shape[1] if isinstance(block, np.ndarray) else np.diff(block.indptr)
        size = _row_by_row(abs(block), np.abs(self.weights)) + abs(self.bias)
        doubt = rounding_bound(terms, size)
        unsure = ~(np.abs(z) > doubt)
        if self._places is not None:
            # Take the finest decimal grid that rounding cannot blur. If a row is short enough,
            # its true z is on that grid, at the point nearest to the float.
            z_places = np.clip(np.floor(-np.log10(2 * doubt)), -1, MAX_PLACES).astype(np.intp)
            x_places = z_places - self._places
            short = (x_places >= 0) & _is_on_grid(block, _POWERS_OF_TEN[np.maximum(x_places, 0)])
            scale = _POWERS_OF_TEN[z_places[short]]
            z[short] = np.rint(z[short] * scale) / scale + 0.0
            unsure &= ~short
        if unsure.any():  # a row that meets no weight is common in text, and its z is the bias
            unsure &= (block != 0) @ (self.weights != 0)
        for row in np.flatnonzero(unsure).tolist():
            x, columns = record_at(block, row)
            z[row] = exact_net_input(x, self.weights[columns], self.bias)
        return z

    @cached_property
    def _length(self) -> float:
        return length_bound(self.weights)

    @cached_property
    def _places(self) -> int | None:
        return places_of([np.array([self.bias]), self.weights], WEIGHT_DIGITS)


def winners(scorers: Sequence[Scorer], features: Features) -> Indices:
    """Give, for each row, the first scorer with the highest z."""
    vectors = [scorer.weights for scorer in scorers]
    # Stacking a million weights for each class would cost more than a few sparse rows do.
    stack = None if features.is_sparse else np.array(vectors).T
    biases = np.array([scorer.bias for scorer in scorers])
    best = np.empty(features.shape[0], np.intp)
    with np.errstate(all="ignore"):
        for start, block, reach in features.blocks():
            z = np.column_stack([block @ w for w in vectors]) if stack is None else block @ stack
            z += biases
            part = best[start : start + len(z)]
            part[:] = z.argmax(axis=1)
            doubt = 4 * max(scorer.doubt(reach) for scorer in scorers)
            beaten = z < z.max(axis=1, keepdims=True) - doubt
            close = np.flatnonzero(beaten.sum(axis=1) < len(scorers) - 1)
            if len(close):
                rows = block[close]
                part[close] = np.argmax([each.of_block(rows, reach) for each in scorers], axis=0)
    return best


def _row_by_row(block: Block, weights: Floats) -> Floats:
    # BLAS adds up a row in an order that depends on where in the block the row stands.
    is_dense = isinstance(block, np.ndarray)
    sums: Floats = np.einsum("ij,j->i", block, weights) if is_dense else block @ weights
    return sums


def _is_on_grid(block: Block, scales: Floats) -> Bools:
    if isinstance(block, np.ndarray):
        scale = scales[:, np.newaxis]
        return np.asarray((np.rint(block * scale) / scale == block).all(axis=1))
    rows = np.repeat(np.arange(len(scales)), np.diff(block.indptr))
    off_grid = np.rint(block.data * scales[rows]) / scales[rows] != block.data
    return np.asarray(np.bincount(rows[off_grid], minlength=len(scales)) == 0)
