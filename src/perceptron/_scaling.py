"""`standardize=True`: train on (x - shift) / scale, and report in the user's units."""

import math
from typing import NamedTuple, Self

import numpy as np

from ._exact.bounds import EPSILON, require_finite_weights
from ._exact.products import two_sum
from ._exact.ties import exact_gap
from ._inputs.features import Features, as_index
from ._inputs.sparse import Sparse
from ._layer import take_columns
from ._lesson import Lesson
from ._settings import Settings
from ._types import ALL, Block, Floats, Selection

_CELLS_TO_KEEP = 2**24  # a larger table is scaled again in each epoch, to spare the memory
_NEGLIGIBLE = 1e-3  # a record lighter than this share of the heaviest has less say in the peaks


class Scaler(NamedTuple):
    """The statistics of the records so far. Release 0.1.0 kept none, which this base stands for."""

    stats: Floats  # a column for each feature
    centre: bool = False  # centring moves the bias, so a fixed bias must go without
    unit: float = 0.0  # the records' weights are counted as multiples of this
    total: float = 0.0
    total_lost: float = 0.0  # to rounding

    def shift_and_scale(self) -> tuple[Floats, Floats]:
        return np.zeros(self.stats.shape[1]), np.ones(self.stats.shape[1])

    def running(self, block: Block, weights: Floats) -> tuple[Block, Self]:
        """Scale each row by the statistics up to and including it. Give the last ones too."""
        raise ValueError(
            "This model was standardized by release 0.1.0, which did not keep the statistics that "
            "a stream needs. Train it again with fit."
        )

    def of_columns(self, columns: Selection) -> Self:
        return self if columns is ALL else self._replace(stats=take_columns(self.stats, columns))

    def apply(self, block: Block) -> Block:
        shift, scale = self.shift_and_scale()
        if isinstance(block, Sparse) and not shift.any():
            return block._replace(data=block.data / scale[block.indices])
        return ((block.toarray() if isinstance(block, Sparse) else block) - shift) / scale

    def to_user(self, weights: Floats, biases: Floats) -> tuple[Floats, Floats]:
        shift, scale = self.shift_and_scale()
        weights = weights / scale
        return weights, _moved(weights, biases, -shift)

    def from_user(self, weights: Floats, biases: Floats) -> tuple[Floats, Floats]:
        shift, scale = self.shift_and_scale()
        return weights * scale, _moved(weights, biases, shift)


class Standard(Scaler):
    """Mean 0 and standard deviation 1.

    The rows of `stats` are the sum of x, what rounding took from that, and the root of the sum of
    squared deviations. Each grows by one addition for each record, so a stream can be cut anywhere.
    """

    def shift_and_scale(self) -> tuple[Floats, Floats]:
        sums, lost, root = self.stats
        total = self.total + self.total_lost or 1.0
        return self._derived((sums + lost) / total, root / math.sqrt(total))

    def running(self, block: Block, weights: Floats) -> tuple[Block, Self]:
        block = block.toarray() if isinstance(block, Sparse) else block
        unit = self.unit or weights.item(0)
        shares = weights[:, np.newaxis] / unit
        # The total weight is the sum of one more column, of ones.
        before = np.column_stack([self.stats[:2], [self.total, self.total_lost]])
        terms = np.hstack([shares * block, shares])
        sums = np.add.accumulate(np.vstack([before[0], terms]))
        lost = np.add.accumulate(np.vstack([before[1], two_sum(sums[:-1], terms)[1]]))
        whole = sums + lost
        totals = whole[:, -1:]
        means = whole[:, :-1] / (totals + (totals == 0))
        surprises = np.sqrt(shares * totals[:-1] / totals[1:]) * (block - means[:-1])  # Welford's
        roots = np.hypot.accumulate(np.vstack([self.stats[2], surprises]))
        shifts, scales = self._derived(means[1:], roots[1:] / np.sqrt(totals[1:]))
        stats = np.array([sums[-1, :-1], lost[-1, :-1], roots[-1]])
        scaler = type(self)(stats, self.centre, unit, sums.item(-1), lost.item(-1))
        return (block - shifts) / scales, scaler

    def _derived(self, mean: Floats, spread: Floats) -> tuple[Floats, Floats]:
        size = np.abs(mean)
        return mean * self.centre, np.where(spread > 4 * EPSILON * size, spread, size + (size == 0))


class Peaks(Scaler):
    """Division by each column's largest absolute value, which keeps sparse rows sparse."""

    def shift_and_scale(self) -> tuple[Floats, Floats]:
        return np.zeros(self.stats.shape[1]), self.stats[0] + (self.stats[0] == 0)

    def running(self, block: Block, weights: Floats) -> tuple[Block, Self]:
        rows = block if isinstance(block, Sparse) else Sparse.from_dense(block)
        heaviest = np.maximum.accumulate(np.maximum(weights, self.unit))
        sizes = np.maximum(_sizes(rows, weights / heaviest), self.stats[0, rows.indices])
        # Complex numbers sort by their real part first, so this runs through a column at a time.
        order = np.argsort(rows.indices, kind="stable")
        pairs = np.empty(len(order), complex)
        pairs.real, pairs.imag = rows.indices[order], sizes[order]
        sizes[order] = np.maximum.accumulate(pairs).imag
        stats = self.stats.copy()
        np.maximum.at(stats[0], rows.indices, sizes)
        scaled = rows._replace(data=rows.data / (sizes + (sizes == 0)))
        return scaled, self._replace(stats=stats, unit=heaviest.item(-1))


def blank_scaler(features: Features, settings: Settings) -> Scaler:
    if features.is_sparse or settings.open_vocabulary:
        return Peaks(np.zeros((1, features.shape[1])))
    return Standard(np.zeros((3, features.shape[1])), settings.fit_bias)


def standardized(lesson: Lesson, settings: Settings) -> tuple[Lesson, Scaler]:
    """Measure all the records at once, each by its weight, and scale them."""
    features = lesson.features
    features.check_finite()
    heaviest = 1.0 if lesson.weights is None else float(lesson.weights.max())
    shares = np.ones(features.shape[0]) if lesson.weights is None else lesson.weights / heaviest
    if features.is_sparse or settings.open_vocabulary:
        block, peaks = features.take(range(features.shape[0])), np.zeros(features.shape[1])
        rows = block if features.is_sparse else Sparse.from_dense(block)
        np.maximum.at(peaks, rows.indices, _sizes(rows, shares))
        scaler: Scaler = Peaks(peaks[np.newaxis], unit=heaviest)
        scaled = Features(scaler.apply(rows))
    else:
        stats, total = _moments(lesson, shares)
        scaler = Standard(stats, settings.fit_bias, heaviest * total, 1.0)
        scaled = Features(features.values, features.columns, scaler.apply)
        scaled = scaled.converted() if features.values.size <= _CELLS_TO_KEEP else scaled
    return lesson._replace(features=scaled), scaler


def scaled_in_turn(lesson: Lesson, scaler: Scaler, online: bool) -> tuple[Lesson, Scaler]:
    """Scale a stream's next records, or its next batch, by the statistics that include them."""
    labels, weights = lesson.visited()
    given = lesson.features.take(lesson.rows)
    block, scaler = scaler.running(given, np.ones(len(labels)) if weights is None else weights)
    block = block if online else scaler.apply(given)
    require_finite_weights(scaler.stats)
    return Lesson(Features(block), labels, weights, 0.0, range(len(labels))), scaler


def _moments(lesson: Lesson, shares: Floats) -> tuple[Floats, float]:
    features = lesson.features
    parts = list(lesson.parts(size=features.rows_per_block))
    lowest = highest = features.take(lesson.rows[:1])[0]
    for block in (features.take(part.rows) for part in parts):
        block = np.asfortranarray(block) if len(lowest) < 32 else block  # short rows are slow
        lowest, highest = np.minimum(lowest, block.min(0)), np.maximum(highest, block.max(0))
    peak = np.maximum(highest, -lowest)
    # Dividing by a power of two loses nothing, and keeps the squares in range.
    unit = np.ldexp(1.0, np.frexp(peak)[1] - 1)
    total = float(shares[as_index(lesson.rows)].sum())

    def average(about: Floats | None = None) -> Floats:
        sums = np.zeros(len(unit))
        for part in parts:
            block, share = features.take(part.rows) / unit, shares[as_index(part.rows), np.newaxis]
            if about is not None:
                np.square(np.subtract(block, about, block), block)
            sums += (block if share.min() == 1 else block * share).sum(0)
        return sums / total

    mean, constant = average(), highest - lowest <= 4 * EPSILON * peak
    spread = np.where(constant, 0, np.sqrt(average(mean)) * unit)
    return np.array([np.where(constant, lowest, mean * unit), 0 * unit, spread]), total


def _sizes(rows: Sparse, shares: Floats) -> Floats:
    says = np.minimum(shares / _NEGLIGIBLE, 1)
    sizes: Floats = np.abs(rows.data) * np.repeat(says, np.diff(rows.indptr))
    return sizes


def _moved(weights: Floats, biases: Floats, origin: Floats) -> Floats:
    if not origin.any():
        return biases
    pairs = zip(weights, biases.tolist(), strict=True)
    return np.array([exact_gap((origin, ALL), row, bias) for row, bias in pairs])
