"""`standardize` in `fit`: measure all the records at once, and scale them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core.scaler import Scaler
from .._core.standardize import CONSTANT, INDICATOR, MEASUREMENT, spread, with_zeros
from .._core.training_set import TrainingSet
from .._errors import require_finite_weights
from .._inputs.features import Features, as_index
from .._inputs.sparse import Sparse
from .._model.measurements import Pairs
from .._settings import Settings
from .._types import Floats

_CELLS_TO_KEEP = 2**24  # a larger table is scaled again in each epoch, to spare the memory


class _Moments(NamedTuple):
    """Of each column of a dense table."""

    mean: Floats
    deviation: Floats
    share: Floats  # of its values that are not zero


def standardized(
    data: TrainingSet, settings: Settings, pairs: Pairs, are_named: bool
) -> tuple[TrainingSet, Scaler]:
    """Give the scaled records, and their scaler. `are_named` tells of an open model's keys."""
    features = data.features
    features.check_finite()
    n_rows, width = features.shape
    # Weights count relative to the heaviest, so that their sums cannot overflow.
    heaviest = 1.0 if data.weights is None else float(data.weights.max())
    weights = np.ones(n_rows) if data.weights is None else data.weights / heaviest
    total = float(weights[as_index(data.rows)].sum())

    scaler = Scaler.blank(width, settings.fit_bias, settings.centres_all(features))
    scaler.counts.total_weight[0] = heaviest * total
    scaler.counts.n_records[0] = len(data.rows)
    if scaler.is_dense:
        _set_moments(scaler, _dense_moments(data, weights, total))
        scaled = Features(features.values, features.columns, scaler.transform_dense)
        if n_rows * width <= _CELLS_TO_KEEP:
            scaled = scaled.converted()
    else:
        rows = Sparse.of(features.take(range(n_rows)))
        scaler.pair(pairs.measurements, pairs.indicators)
        share = _measure_sparse(scaler, rows, weights / total)
        if not are_named:
            scaler = replace(scaler, centred=np.flatnonzero(share >= 0.5))
        _set_sparse_scales(scaler, share)
        scaled = Features(scaler.transform_sparse(rows))
    return data._replace(features=scaled), scaler


def _set_moments(scaler: Scaler, found: _Moments) -> None:
    """Fill in a dense scaler."""
    statistics = scaler.statistics
    if scaler.fit_bias:
        statistics.shift[:] = found.mean
    size = np.abs(found.mean)
    varies = found.deviation > CONSTANT * size
    statistics.scale[:] = np.where(varies, found.deviation, np.where(size > 0, size, 1))

    # The reverse of `with_zeros`: take the zeros out of the mean, and out of the variance.
    divisor = np.where(found.share > 0, found.share, 1)
    mean = found.mean / divisor
    variance = found.deviation**2 / divisor - (1 - found.share) * mean**2
    variance = np.nan_to_num(np.maximum(variance, 0))
    scaler.set_statistics(found.share * scaler.total_weight, mean, variance)
    np.nan_to_num(statistics.running_squares, copy=False)  # `fit` itself needs only the scale


def _dense_moments(data: TrainingSet, weights: Floats, total: float) -> _Moments:
    """Measure a block at a time, as the table may be on disk."""
    features = data.features
    parts = list(data.parts(size=features.rows_per_block))
    width = features.shape[1]
    lowest = np.full(width, np.inf)
    highest = np.full(width, -np.inf)
    zeros = np.zeros(width)
    for part in parts:
        block = Sparse.dense(features.take(part.rows))
        is_zero = (block == 0).view(np.uint8)
        if data.weights is None:
            zeros += is_zero.sum(0, np.uint32)
        else:
            zeros += weights[as_index(part.rows)] @ is_zero
        if width < 32:
            block = np.asfortranarray(block)  # NumPy is slow along short rows
        lowest = np.minimum(lowest, block.min(0))
        highest = np.maximum(highest, block.max(0))
    peak = np.maximum(highest, -lowest)
    # Dividing by a power of two loses nothing, and keeps the squares in range.
    _, exponents = np.frexp(peak)
    unit = np.ldexp(1.0, exponents - 1)

    def average(squared_from: Floats | None) -> Floats:
        """Give each column's mean, or its mean squared distance from a point, in that unit."""
        sums = np.zeros(width)
        for part in parts:
            block = Sparse.dense(features.take(part.rows)) / unit
            if squared_from is not None:
                block -= squared_from
                block *= block
            if data.weights is not None:
                block *= weights[as_index(part.rows), np.newaxis]
            sums += block.sum(0)
        return sums / total

    mean = average(None)
    deviation = np.sqrt(average(mean))
    is_constant = highest - lowest <= CONSTANT * peak
    return _Moments(
        mean=np.where(is_constant, lowest, mean * unit),
        deviation=np.where(is_constant, 0, deviation * unit),
        share=np.maximum(1 - zeros / total, 0),
    )


def _measure_sparse(scaler: Scaler, rows: Sparse, row_shares: Floats) -> Floats:
    """Take in records whose shares add up to 1. Give each column's share of non-zero values."""
    columns, values = rows.indices, rows.data
    width = rows.shape[1]
    counts = (values != 0) & (scaler.statistics.kind[columns] != INDICATOR)
    cell_shares = np.where(counts, np.repeat(row_shares, np.diff(rows.indptr)), 0)
    share: Floats = np.asarray(np.bincount(columns, cell_shares, width), np.float64)
    divisor = np.where(share > 0, share, 1)

    def average(cells: Floats) -> Floats:
        return np.asarray(np.bincount(columns, cell_shares * cells, width) / divisor)

    mean = average(values)
    mean += average(values - mean[columns])  # so that a constant column comes out constant
    variance = average((values - mean[columns]) ** 2)
    # Rounding in these sums must not make zeros appear, or take a column under half.
    n_values = np.bincount(columns, cell_shares > 0, width)
    share = np.where(n_values == scaler.n_records, 1, share)
    share = np.where(np.abs(share - 0.5) < 1e-9, 0.5, np.minimum(share, 1))

    scaler.set_statistics(share * scaler.total_weight, mean, variance)
    return share


def _set_sparse_scales(scaler: Scaler, share: Floats) -> None:
    statistics = scaler.statistics
    mean, variance = statistics.mean, statistics.variance
    statistics.scale[:] = np.sqrt(variance + mean**2)
    for j in np.flatnonzero(statistics.kind == MEASUREMENT).tolist():
        statistics.shift[j] = mean[j]
        statistics.scale[j] = spread(mean[j], variance[j])
    for j in scaler.centred.tolist():
        whole_mean, whole_variance = with_zeros(share[j], mean[j], variance[j])
        statistics.scale[j] = spread(whole_mean, whole_variance)
        if scaler.fit_bias:
            statistics.shift[j] = whole_mean
    require_finite_weights(scaler.table)
