"""`standardize` in `fit`: measure all the records at once, and scale them."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._inputs.features import Features, Rows, as_index
from .._inputs.sparse import Sparse
from .._types import Floats, Indices
from .derived import Link, link
from .omitted_zeros import count_omitted_zeros
from .scaler import Scaler
from .statistics import CONSTANT, FLAG, MEASUREMENT, NO_COLUMN, SETTLED, spread, with_zeros
from .tables import transform_dense, transform_sparse

_ENTRIES_TO_KEEP = 2**24  # a larger table is scaled again in each epoch, to spare the memory


class Sample(NamedTuple):
    """The records to measure."""

    features: Features
    weights: Floats | None
    rows: Rows  # those whose weight is not zero

    def relative_weights(self) -> tuple[Floats, float]:
        """Give the weights over the heaviest, so that they cannot overflow, and their sum."""
        n_rows = self.features.shape[0]
        weights = np.ones(n_rows) if self.weights is None else self.weights / self.weights.max()
        return weights, float(weights[as_index(self.rows)].sum())


class _Moments(NamedTuple):
    """Of each column of a dense table."""

    mean: Floats
    deviation: Floats
    share: Floats  # of its values that are not zero


def standardize_table(sample: Sample, fit_bias: bool, is_dense: bool) -> tuple[Scaler, Features]:
    """Give the scaler of a table of numbers, and the table's inputs."""
    features = sample.features
    scaler = _blank_scaler(sample, fit_bias, is_dense)
    if is_dense:
        _set_moments(scaler, _dense_moments(sample))
        transform = functools.partial(transform_dense, scaler)
        inputs = Features(features.values, features.columns, transform)
        is_small = features.shape[0] * features.shape[1] <= _ENTRIES_TO_KEEP
        return scaler, inputs.converted() if is_small else inputs

    share = _measure_sparse(scaler, sample)
    scaler = scaler.with_centred(np.flatnonzero(share >= 0.5))
    _set_sparse_scales(scaler, share)
    blocks = [transform_sparse(scaler, block, False)[1] for block in features.sparse_blocks()]
    return scaler, features.with_blocks(blocks)


def standardize_named(
    sample: Sample, fit_bias: bool, links: Sequence[Link], omitted: Indices, omits_zeros: bool
) -> tuple[Scaler, Features, Features]:
    """Give the scaler of an encoder's records, those records expanded, and their inputs.

    The records lack the zeros of the columns `omitted`. `omits_zeros` is as in `expand`.
    """
    scaler = _blank_scaler(sample, fit_bias, is_dense=False).with_links()
    link(scaler, range(scaler.width), links)  # so each key is a flag, unless it has a has(k)
    scaler.links.role[scaler.links.has_column != NO_COLUMN] = MEASUREMENT
    _set_sparse_scales(scaler, _measure_sparse(scaler, sample))
    count_omitted_zeros(scaler, omitted)

    is_trained = ~scaler.are_always_there()  # such a feature would only be a second bias
    expanded_blocks, input_blocks = [], []
    for block in sample.features.sparse_blocks():
        expanded, inputs = transform_sparse(scaler, block, omits_zeros)
        inputs = inputs.where(is_trained[inputs.indices] & (inputs.data != 0))
        expanded_blocks.append(expanded.compact())
        input_blocks.append(inputs.compact())
    features = sample.features
    return scaler, features.with_blocks(expanded_blocks), features.with_blocks(input_blocks)


def _blank_scaler(sample: Sample, fit_bias: bool, is_dense: bool) -> Scaler:
    """Give a scaler that has only counted the records."""
    sample.features.check_finite()
    _, total = sample.relative_weights()
    scaler = Scaler.blank(sample.features.shape[1], fit_bias, is_dense)
    scaler.counts.total_weight[0] = total * (1 if sample.weights is None else sample.weights.max())
    scaler.counts.n_records[0] = len(sample.rows)
    return scaler


def _set_statistics(scaler: Scaler, share: Floats, mean: Floats, variance: Floats) -> None:
    """Take figures that were measured all at once, which need no warm-up and no restart."""
    statistics = scaler.statistics
    nonzero_weight = share * scaler.total_weight
    statistics.n_values[:] = np.where(nonzero_weight > 0, SETTLED, 0)
    statistics.nonzero_weight[:] = nonzero_weight
    statistics.mean[:] = mean
    statistics.variance[:] = variance
    statistics.running_weight[:] = nonzero_weight
    statistics.running_mean[:] = mean
    statistics.running_squares[:] = nonzero_weight * variance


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
    _set_statistics(scaler, found.share, mean, variance)
    np.nan_to_num(statistics.running_squares, copy=False)  # `fit` itself needs only the scale


def _dense_moments(sample: Sample) -> _Moments:
    """Measure a block at a time, as the table may be on disk."""
    features, size = sample.features, sample.features.rows_per_block
    weights, total = sample.relative_weights()
    parts = [sample.rows[start : start + size] for start in range(0, len(sample.rows), size)]
    width = features.shape[1]
    lowest = np.full(width, np.inf)
    highest = np.full(width, -np.inf)
    zeros = np.zeros(width)
    for rows in parts:
        block = Sparse.dense(features.take(rows))
        is_zero = (block == 0).view(np.uint8)
        if sample.weights is None:
            zeros += is_zero.sum(0, np.uint32)
        else:
            zeros += weights[as_index(rows)] @ is_zero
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
        for rows in parts:
            block = Sparse.dense(features.take(rows)) / unit
            if squared_from is not None:
                block -= squared_from
                block *= block
            if sample.weights is not None:
                block *= weights[as_index(rows), np.newaxis]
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


def _measure_sparse(scaler: Scaler, sample: Sample) -> Floats:
    """Fill in all but the shifts and scales. Give each column's share of non-zero values."""
    statistics, width = scaler.statistics, scaler.width
    weights, total = sample.relative_weights()
    row_shares = weights / total

    def blocks() -> Iterator[tuple[Indices, Floats, Floats]]:
        """Give the columns of some entries, their values, and their records' shares."""
        start = 0
        for block in sample.features.sparse_blocks():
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

    is_flag = scaler.links.role == FLAG
    mean[is_flag] = 0
    variance[is_flag] = 0
    _set_statistics(scaler, share, mean, variance)
    # A flag that becomes a measurement later will start from no values.
    statistics.n_values[is_flag] = 0
    statistics.running_weight[is_flag] = 0
    has_zero_column = scaler.links.zero_column != NO_COLUMN
    statistics.zero_weight[:] = np.where(has_zero_column, zero_share * scaler.total_weight, 0)
    return share


def _set_sparse_scales(scaler: Scaler, share: Floats) -> None:
    statistics = scaler.statistics
    mean, variance = statistics.mean, statistics.variance
    statistics.scale[:] = np.sqrt(variance + mean**2)
    for j in np.flatnonzero(scaler.links.role == MEASUREMENT).tolist():
        statistics.shift[j] = mean[j]
        statistics.scale[j] = max(spread(mean[j], variance[j]), statistics.least_scale[j])
    for j in scaler.centred.tolist():
        whole_mean, whole_variance = with_zeros(share[j], mean[j], variance[j])
        statistics.scale[j] = spread(whole_mean, whole_variance)
        if scaler.fit_bias:
            statistics.shift[j] = whole_mean
    scaler.require_finite()
