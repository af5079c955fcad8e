"""Net inputs and classes of many records. A row's answer never depends on the other rows."""

from functools import cached_property
from typing import Any

import numpy as np

from .._inputs.features import Features, norm_bound, record_at
from .._inputs.sparse import Sparse
from .._types import Array, Block, Bools, Floats, Indices
from ..rule import is_high
from .grids import GRIDS, WEIGHT_DIGITS, grid_of
from .products import exact_sums
from .ties import error_bound, exact_gap

_GRIDS = np.array([*GRIDS, 0.0])  # so that -1 places give no grid


class Scorer:
    """Works out z = (w·x + b) / divisor for a row of neurons. `grid` is that of w and b."""

    def __init__(
        self, weights: Floats, biases: Floats, divisor: int = 1, grid: float | None = None
    ) -> None:
        self.weights, self.biases, self.divisor = weights, biases, divisor
        if grid is not None:
            self.grid = grid

    def net_inputs(self, features: Features) -> Floats:
        """Give each z: for short decimals the float nearest its decimal, and 0 only at a tie."""
        z = np.empty((features.shape[0], len(self.biases)))
        with np.errstate(all="ignore"):
            for start, block, row_norm in features.blocks():
                z[start : start + block.shape[0]] = self._of_block(block, row_norm)
        return z if self.divisor == 1 else z / self.divisor

    def classify(self, features: Features, zero_is_high: bool) -> Array:
        """Give each row's class, by its number."""
        if len(self.biases) > 1:
            return self.winners(features)
        high: Array = is_high(self.signs(features), zero_is_high)
        return high.view(np.uint8)

    def signs(self, features: Features) -> Floats:
        """Give the first neuron's z sooner, with only its sign made sure."""
        z, longest = np.empty(features.shape[0]), 0.0
        with np.errstate(all="ignore"):
            for start, block, row_norm in features.blocks():
                z[start : start + block.shape[0]] = block.dot(self.weights[:1].T)[:, 0]
                longest = max(longest, row_norm)
            z += self.biases[0]
            close = np.flatnonzero(~(np.abs(z) > self._error(longest)))
            for start in range(0, len(close), features.rows_per_block):
                rows = close[start : start + features.rows_per_block]
                z[rows] = self._settled(features.take(rows), np.zeros_like(rows))
        return z

    def leads(self, features: Features) -> Floats:
        """Give the second neuron's z less the first's."""
        leads = np.empty(features.shape[0])
        with np.errstate(all="ignore"):
            for start, block, _ in features.blocks():
                second = np.ones(block.shape[0], np.intp)
                leads[start : start + len(second)] = self._settled(block, second, 0 * second)
        return leads / self.divisor

    def winners(self, features: Features) -> Indices:
        """Give, for each row, the first neuron with the highest z."""
        best = np.empty(features.shape[0], np.intp)
        with np.errstate(all="ignore"):
            for start, block, row_norm in features.blocks():
                z = block.dot(self.weights.T) + self.biases
                part = best[start : start + len(z)]
                part[:] = z.argmax(axis=1)
                top = np.take_along_axis(z, part[:, np.newaxis], axis=1)
                contenders = ~(z < top - 2 * self._error(row_norm))
                if np.count_nonzero(contenders) > len(z):
                    close = np.flatnonzero(np.count_nonzero(contenders, axis=1) > 1)
                    part[close] = self._break_ties(_rows(block, close), contenders[close])
        return best

    def _break_ties(self, block: Block, contenders: Bools) -> Indices:
        best: Indices = contenders.argmax(axis=1)
        for n in np.flatnonzero(contenders.any(axis=0)).tolist():
            rows = np.flatnonzero(contenders[:, n] & (best < n))
            if len(rows):
                leads = self._settled(_rows(block, rows), np.full(len(rows), n), best[rows])
                best[rows[leads > 0]] = n
        return best

    def _error(self, row_norm: float) -> float:
        """Bound the rounding error of z for rows no longer than `row_norm`."""
        size = row_norm * self._length + norm_bound(self.biases)
        return float(error_bound(self.weights.shape[1], size))

    def _of_block(self, block: Block, row_norm: float) -> Floats:
        error = self._error(row_norm)
        z_grid = _grid_beyond(np.array(error))
        x_grid = float(z_grid / self.grid) if self.grid else 0.0
        cells = block.data if isinstance(block, Sparse) else block
        # A look at a few cells spares general floats the whole test.
        if x_grid >= 1 and all(_is_on_grid(part, x_grid).all() for part in (cells[:1], cells)):
            z: Floats = block.dot(self.weights.T) + self.biases
            return np.rint(z * z_grid) / z_grid + 0.0
        z = _row_by_row(block, self.weights) + self.biases
        unsure = ~(np.abs(z) > error)
        if self.grid:
            sizes = _row_by_row(_absolute(block), np.abs(self.weights)) + np.abs(self.biases)
            unsure[self._snap(block, z, sizes)] = False
        rows, neurons = np.nonzero(unsure)
        if len(rows):
            z[rows, neurons] = self._settled(_rows(block, rows), neurons, rough=z[rows, neurons])
        return z

    def _snap(self, block: Block, z: Floats, sizes: Floats) -> Bools:
        """Put z on its decimal, for the rows that are short enough to show it. Tell which are."""
        is_sparse = isinstance(block, Sparse)
        terms = np.diff(block.indptr) if is_sparse else block.shape[1]
        z_grid = _grid_beyond(error_bound(terms, sizes.max(axis=1)))
        x_grid = z_grid / self.grid
        short: Bools
        if is_sparse:
            row_indices = block.row_indices()
            off_grid = row_indices[~_is_on_grid(block.data, x_grid[row_indices])]
            short = np.bincount(off_grid, minlength=len(z)) == 0
        else:
            short = np.asarray(_is_on_grid(block, x_grid[:, np.newaxis]).all(axis=1))
        short &= x_grid >= 1
        grid = z_grid[short, np.newaxis]
        z[short] = np.rint(z[short] * grid) / grid + 0.0
        return short

    def _settled(
        self,
        block: Block,
        neurons: Indices,
        rivals: Indices | None = None,
        rough: Floats | None = None,
    ) -> Floats:
        """Give z for one neuron in each row, less a rival's if there is one, with its true sign.

        A `rough` z stands where its sign is sure.
        """
        rows = Sparse.of(block)
        row_indices, count = rows.row_indices(), len(neurons)
        # The bias is the weight on one more input, of 1. What both neurons share cancels.
        row_indices, values = (
            np.append(row_indices, np.arange(count)),
            np.append(rows.data, np.ones(count)),
        )
        factors = [
            sign
            * np.append(
                self.weights[chosen[row_indices[:-count]], rows.indices], self.biases[chosen]
            )
            for sign, chosen in ((1, neurons), (-1, rivals))
            if chosen is not None
        ]
        products = [values * each for each in factors]
        z: Array = np.bincount(row_indices, sum(products), count) if rough is None else rough
        size: Array = np.bincount(row_indices, sum(map(np.abs, products)), count)
        unsure = ~(np.abs(z) > error_bound(np.diff(rows.indptr), size))
        if self.grid:
            unsure &= ~self._snap(rows, z[:, np.newaxis], size[:, np.newaxis])
        used = (sum(factors) != 0) & (values != 0) & unsure[row_indices]
        z[unsure] = 0.0  # unless it has a term
        unsure = np.bincount(row_indices, used, count) > 0
        if unsure.any():
            inputs, whose = (np.tile(each[used], len(factors)) for each in (values, row_indices))
            sums = exact_sums(
                inputs, np.concatenate([each[used] for each in factors]), whose, count
            )
            z[unsure] = sums[unsure]
        for row in np.flatnonzero(np.isnan(z)).tolist():
            pair = [neurons[row]] if rivals is None else [neurons[row], rivals[row]]
            sides: list[Any] = [
                each for n in pair for each in (self.weights[n], self.biases.item(n))
            ]
            z[row] = exact_gap(record_at(rows, row), *sides)
        return z

    @cached_property
    def _length(self) -> float:
        return norm_bound(self.weights)

    @cached_property
    def grid(self) -> float:
        return grid_of([self.biases, self.weights], WEIGHT_DIGITS)


def _grid_beyond(error: Floats) -> Floats:
    """Give the finest decimal grid that an error of `error` cannot blur."""
    places = np.clip(np.floor(-np.log10(2 * error)), -1, len(GRIDS) - 1)
    return np.asarray(_GRIDS[np.nan_to_num(places, nan=-1).astype(np.intp)])


def _is_on_grid(values: Floats, grid: float | Floats) -> Bools:
    units = values * grid
    np.rint(units, units)
    units /= grid
    on_grid: Bools = units == values
    return on_grid


def _row_by_row(block: Block, weights: Floats) -> Floats:
    if isinstance(block, Sparse):
        return block.dot(weights.T)
    # BLAS adds up a row in an order that depends on where in the block the row stands.
    return np.asarray(np.einsum("ij,kj->ik", block, np.ascontiguousarray(weights)))


def _rows(block: Block, rows: Indices) -> Block:
    return block.take(rows) if isinstance(block, Sparse) else block[rows]


def _absolute(block: Block) -> Block:
    return block._replace(data=np.abs(block.data)) if isinstance(block, Sparse) else np.abs(block)
