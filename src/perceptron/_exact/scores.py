"""Net inputs and classes of many records. A row's answer never depends on the other rows."""

from functools import cached_property

import numpy as np

from .._inputs.features import Features, norm_bound, record_at
from .._inputs.sparse import Block, Sparse
from .._types import Array, Bools, Floats, Indices, Row
from ..rule import is_high
from .grids import GRIDS, WEIGHT_DIGITS, grid_of
from .products import exact_sums, rows_with_any
from .ties import error_bound, exact_gap

_GRIDS = np.array([*GRIDS, 0.0])  # so that -1 places give no grid


class Scorer:
    """Works out z = (w·x + b) / divisor for a row of neurons. `grid` is that of w and b."""

    def __init__(
        self, weights: Floats, biases: Floats, divisor: int = 1, grid: float | None = None
    ) -> None:
        self.weights = weights
        self.biases = biases
        self.divisor = divisor
        if grid is not None:  # otherwise it is found when it is first needed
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
        z = np.empty(features.shape[0])
        first_weights = self.weights[:1].T
        longest = 0.0
        with np.errstate(all="ignore"):
            for start, block, row_norm in features.blocks():
                z[start : start + block.shape[0]] = block.dot(first_weights)[:, 0]
                longest = max(longest, row_norm)
            z += self.biases[0]
            close = np.flatnonzero(_is_unsure(z, self._error(longest)))
            for start in range(0, len(close), features.rows_per_block):
                rows = close[start : start + features.rows_per_block]
                z[rows] = self._settled(features.take(rows), neurons=np.zeros_like(rows))
        return z

    def leads(self, features: Features) -> Floats:
        """Give the second neuron's z less the first's."""
        leads = np.empty(features.shape[0])
        with np.errstate(all="ignore"):
            for start, block, _ in features.blocks():
                count = block.shape[0]
                first = np.zeros(count, np.intp)
                second = np.ones(count, np.intp)
                leads[start : start + count] = self._settled(block, second, rivals=first)
        return leads / self.divisor

    def winners(self, features: Features) -> Indices:
        """Give, for each row, the first neuron with the highest z."""
        best = np.empty(features.shape[0], np.intp)
        with np.errstate(all="ignore"):
            for start, block, row_norm in features.blocks():
                z = block.dot(self.weights.T) + self.biases
                leaders = z.argmax(axis=1)
                top = np.take_along_axis(z, leaders[:, np.newaxis], axis=1)
                contenders = ~(z < top - 2 * self._error(row_norm))
                if np.count_nonzero(contenders) > len(z):  # some row has more than one
                    close = np.flatnonzero(np.count_nonzero(contenders, axis=1) > 1)
                    leaders[close] = self._break_ties(_rows(block, close), contenders[close])
                best[start : start + len(z)] = leaders
        return best

    def _break_ties(self, block: Block, contenders: Bools) -> Indices:
        """Let each contender in turn challenge its row's best so far, which keeps a tie."""
        best: Indices = contenders.argmax(axis=1)
        for n in np.flatnonzero(contenders.any(axis=0)).tolist():
            rows = np.flatnonzero(contenders[:, n] & (best < n))
            if len(rows):
                challenger = np.full(len(rows), n)
                leads = self._settled(_rows(block, rows), challenger, rivals=best[rows])
                best[rows[leads > 0]] = n
        return best

    def _error(self, row_norm: float) -> float:
        """Bound the rounding error of z for rows no longer than `row_norm`."""
        size = row_norm * self._length + norm_bound(self.biases)
        return float(error_bound(self.weights.shape[1], size))

    def _of_block(self, block: Block, row_norm: float) -> Floats:
        """Give every z of a block, before the division."""
        error = self._error(row_norm)
        z_grid = _grid_beyond(np.array(error))
        x_grid = float(z_grid / self.grid) if self.grid else 0.0
        entries = block.data if isinstance(block, Sparse) else block
        if x_grid >= 1 and _are_all_on_grid(entries, x_grid):
            z: Floats = block.dot(self.weights.T) + self.biases
            return _rounded(z, z_grid)

        z = _row_by_row(block, self.weights) + self.biases
        unsure = _is_unsure(z, error)
        if self.grid:
            sizes = _row_by_row(_absolute(block), np.abs(self.weights)) + np.abs(self.biases)
            snapped = self._snap(block, z, sizes)
            unsure[snapped] = False
        rows, neurons = np.nonzero(unsure)
        if len(rows):
            z[rows, neurons] = self._settled(_rows(block, rows), neurons, rough=z[rows, neurons])
        return z

    def _snap(self, block: Block, z: Floats, sizes: Floats) -> Bools:
        """Put z on its decimal, for the rows that are short enough to show it. Tell which are."""
        terms = np.diff(block.indptr) if isinstance(block, Sparse) else block.shape[1]
        z_grid = _grid_beyond(error_bound(terms, sizes.max(axis=1)))
        x_grid = z_grid / self.grid
        short: Bools
        if isinstance(block, Sparse):
            row_indices = block.row_indices()
            is_off_grid = ~_is_on_grid(block.data, x_grid[row_indices])
            short = np.bincount(row_indices[is_off_grid], minlength=len(z)) == 0
        else:
            short = np.asarray(_is_on_grid(block, x_grid[:, np.newaxis]).all(axis=1))
        short &= x_grid >= 1
        z[short] = _rounded(z[short], z_grid[short, np.newaxis])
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
        count = len(neurons)
        # List the terms of all the rows. The bias is the weight on one more input, of 1.
        stored_rows = rows.row_indices()
        row_indices = np.append(stored_rows, np.arange(count))
        inputs = np.append(rows.data, np.ones(count))

        def weights_of(chosen: Indices) -> Floats:
            """Give each term's weight, where `chosen` has a neuron for each row."""
            return np.append(self.weights[chosen[stored_rows], rows.indices], self.biases[chosen])

        sides = [weights_of(neurons)]
        if rivals is not None:
            sides.append(-weights_of(rivals))

        # Plain floats settle most rows, and the decimal grid some more.
        products = [inputs * side for side in sides]
        z: Array = np.bincount(row_indices, sum(products), count) if rough is None else rough
        sizes: Array = np.bincount(row_indices, sum(map(np.abs, products)), count)
        unsure = _is_unsure(z, error_bound(np.diff(rows.indptr), sizes))
        if self.grid:
            snapped = self._snap(rows, z[:, np.newaxis], sizes[:, np.newaxis])
            unsure &= ~snapped

        # Add up the other rows without rounding. What both neurons share cancels.
        used = (sum(sides) != 0) & (inputs != 0) & unsure[row_indices]
        z[unsure] = 0.0  # unless it has a term
        has_terms = rows_with_any(used, row_indices, count)
        if has_terms.any():
            sums = exact_sums(
                values=np.tile(inputs[used], len(sides)),
                factors=np.concatenate([side[used] for side in sides]),
                row_indices=np.tile(row_indices[used], len(sides)),
                count=count,
            )
            z[has_terms] = sums[has_terms]

        # What floats could not settle takes decimals, which are slow.
        for row in np.flatnonzero(np.isnan(z)).tolist():
            rival = None if rivals is None else rivals[row]
            z[row] = self._in_decimals(record_at(rows, row), neurons[row], rival)
        return z

    def _in_decimals(self, x: Row, n: int, rival: int | None) -> float:
        weights = self.weights[n]
        bias = self.biases.item(n)
        if rival is None:
            return exact_gap(x, weights, bias)
        return exact_gap(x, weights, bias, self.weights[rival], self.biases.item(rival))

    @cached_property
    def _length(self) -> float:
        return norm_bound(self.weights)

    @cached_property
    def grid(self) -> float:
        return grid_of([self.biases, self.weights], WEIGHT_DIGITS)


def _is_unsure(z: Floats, error: float | Floats) -> Bools:
    """Tell where rounding may have given z the wrong sign. NaN is unsure too."""
    return ~(np.abs(z) > error)


def _rounded(z: Floats, grid: Floats) -> Floats:
    return np.rint(z * grid) / grid + 0.0  # adding zero turns -0.0 into 0.0


def _grid_beyond(error: Floats) -> Floats:
    """Give the finest decimal grid that an error of `error` cannot blur."""
    places = np.floor(-np.log10(2 * error))
    places = np.clip(places, -1, len(GRIDS) - 1)
    places = np.nan_to_num(places, nan=-1)
    return np.asarray(_GRIDS[places.astype(np.intp)])


def _are_all_on_grid(entries: Floats, grid: float) -> bool:
    # A look at a few entries spares general floats the whole test.
    if not _is_on_grid(entries[:1], grid).all():
        return False
    return bool(_is_on_grid(entries, grid).all())


def _is_on_grid(values: Floats, grid: float | Floats) -> Bools:
    units = values * grid
    np.rint(units, out=units)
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
    if isinstance(block, Sparse):
        return block._replace(data=np.abs(block.data))
    return np.abs(block)
