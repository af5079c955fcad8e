"""`standardize` in `fit`: measure all the records at once, and scale them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core.scaler import Scaler
from .._core.standardize import CONSTANT, FLAG, INDICATOR, MEASUREMENT, spread, with_zeros
from .._encoder.kinds import link, with_derived
from .._encoder.learning import Additions
from .._engines.training_set import TrainingSet
from .._inputs.features import Features, as_index
from .._inputs.sparse import Sparse
from .._settings import Settings
from .._types import Floats, Indices

_ENTRIES_TO_KEEP = 2**24  # a larger table is scaled again in each epoch, to spare the memory


class _Moments(NamedTuple):
    """Of each column of a dense table."""

    mean: Floats
    deviation: Floats
    share: Floats  # of its values that are not zero


def standardized(data: TrainingSet, settings: Settings) -> tuple[TrainingSet, Scaler]:
    """Give the scaled records of a table, and their scaler."""
    features = data.features
    scaler, row_shares = _blank_scaler(data, settings)
    if scaler.is_dense:
        _set_moments(scaler, _dense_moments(data, *_relative_weights(data)))
        scaled = Features(features.values, features.columns, scaler.transform_dense)
        if features.shape[0] * features.shape[1] <= _ENTRIES_TO_KEEP:
            scaled = scaled.converted()
    else:
        share = _measure_sparse(scaler, features, row_shares)
        scaler = replace(scaler, centred=np.flatnonzero(share >= 0.5))
        _set_sparse_scales(scaler, share)
        scaled = features.mapped(scaler.transform_sparse)
    return data._replace(features=scaled), scaler


def standardized_keys(
    data: TrainingSet, settings: Settings, additions: Additions
) -> tuple[TrainingSet, TrainingSet, Scaler]:
    """Give an encoder's records with their derived features, the same scaled, and their scaler."""
    scaler, row_shares = _blank_scaler(data, settings)
    statistics = scaler.statistics
    link(statistics, range(scaler.width), additions.links)
    measurements = [each.key_column for each in additions.links if each.kind == INDICATOR]
    statistics.kind[measurements] = MEASUREMENT
    _set_sparse_scales(scaler, _measure_sparse(scaler, data.features, row_shares))
    scaler.fill_with_zeros(additions.idle_columns)

    is_trained = ~scaler.are_always_there()

    def scale(block: Sparse) -> Sparse:
        block = scaler.transform_sparse(block)
        return block.where(is_trained[block.indices] & (block.data != 0))

    whole = data.features.mapped(lambda block: with_derived(block, scaler, not settings.trace))
    return data._replace(features=whole), data._replace(features=whole.mapped(scale)), scaler


def _blank_scaler(data: TrainingSet, settings: Settings) -> tuple[Scaler, Floats]:
    """Give a scaler that has counted the records, and each record's share of their weight."""
    features = data.features
    features.check_finite()
    weights, total = _relative_weights(data)
    scaler = Scaler.blank(features.shape[1], settings.fit_bias, settings.centres_all(features))
    scaler.counts.total_weight[0] = total * (1 if data.weights is None else data.weights.max())
    scaler.counts.n_records[0] = len(data.rows)
    return scaler, weights / total


def _relative_weights(data: TrainingSet) -> tuple[Floats, float]:
    """Give the weights relative to the heaviest, so that they cannot overflow, and their sum."""
    weights = (
        np.ones(len(data.labels)) if data.weights is None else data.weights / data.weights.max()
    )
    return weights, float(weights[as_index(data.rows)].sum())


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


def _measure_sparse(scaler: Scaler, features: Features, row_shares: Floats) -> Floats:
    """Take in records whose shares add up to 1. Give each column's share of non-zero values."""
    statistics, width = scaler.statistics, scaler.width

    def blocks() -> Iterator[tuple[Indices, Floats, Floats]]:
        """Give the columns of some cells, their values, and their records' shares."""
        start = 0
        for block in features.sparse_blocks():
            shares = np.repeat(row_shares[start : start + block.shape[0]], np.diff(block.indptr))
            yield block.indices.astype(np.intp), block.data, shares
            start += block.shape[0]

    share, zero_share, mean, correction, variance = np.zeros((5, width))
    for columns, values, shares in blocks():
        zeros = np.flatnonzero(values == 0)
        zero_share += np.bincount(columns[zeros], shares[zeros], width)
        shares[zeros] = 0
        share += np.bincount(columns, shares, width)
        mean += np.bincount(columns, shares * values, width)
    divisor = np.where(share > 0, share, 1)
    mean /= divisor
    for columns, values, shares in blocks():
        distances = values - mean[columns]
        weighted = np.where(values == 0, 0, shares * distances)
        correction += np.bincount(columns, weighted, width)
        variance += np.bincount(columns, weighted * distances, width)
    correction /= divisor  # so that a constant column comes out constant
    mean += correction
    variance = np.maximum(variance / divisor - correction**2, 0)

    # Rounding in these sums must not make zeros appear, or take a column under half.
    share = np.where(share > 1 - 1e-10, 1, share)
    share = np.where(np.abs(share - 0.5) < 1e-10, 0.5, share)
    zero_share = np.where(np.abs(zero_share + share - 1) < 1e-10, 1 - share, zero_share)

    is_flag = statistics.kind == FLAG
    scaler.set_statistics(share * scaler.total_weight, mean * ~is_flag, variance * ~is_flag)
    statistics.seen[is_flag] = statistics.running_weight[is_flag] = 0  # in case it turns later
    statistics.zeros[:] = zero_share * scaler.total_weight * (statistics.zero_column > 0)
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
    scaler.require_finite()
