"""A scaler as plain data."""

from dataclasses import replace

import numpy as np

from .._core.scaler import Scaler
from .._core.standardize import FLAG, INDICATOR, MEASUREMENT, PLAIN, ZERO, Statistics
from .._core.weights import Weights
from .._errors import require_finite_weights
from .._inputs.options import flag, number
from .._types import Floats, Indices
from .fields import Document, count, decode_rows, encode_rows, read_indices, require, used_columns

# Each statistic is stored under its own name, but for `is_centred`, which follows from the list.
STATISTICS = tuple(name for name in Statistics._fields if name != "is_centred")


def _statistics_of(scaler: Scaler) -> Document:
    return {name: getattr(scaler.statistics, name) for name in STATISTICS}


def encode_scaler(scaler: Scaler) -> Document:
    return {
        "centres": scaler.fit_bias,
        "centred": None if scaler.is_dense else scaler.still_centred(),
        "records": scaler.n_records,
        "total_weight": scaler.total_weight,
        **encode_rows(_statistics_of(scaler)),
    }


def decode_scaler(stored: Document, n_features: int) -> Scaler:
    is_dense = stored["centred"] is None
    scaler = Scaler.blank(n_features, flag("centres", stored["centres"]), is_dense)
    if not is_dense:
        scaler = replace(scaler, centred=read_indices("centred", stored, n_features))
    at, rows = decode_rows(stored, STATISTICS, n_features)
    for name, row in _statistics_of(scaler).items():
        row[at] = rows[name]
    scaler.counts.n_records[0] = count("records", stored["records"])
    scaler.counts.total_weight[0] = number("total_weight", stored["total_weight"], at_least=0)
    listed = np.arange(n_features) if isinstance(at, slice) else at
    is_possible = _are_figures_possible(scaler, listed) and _are_links_possible(scaler, listed)
    require(is_possible, "the scaler is impossible")
    return scaler


def require_finite_in_user_units(scaler: Scaler, weights: Weights) -> None:
    """A finite weight can still overflow when its column's scale and shift are taken out."""
    scaled = used_columns([scaler.statistics.scale, scaler.statistics.kind])
    with np.errstate(all="ignore"):
        line = scaler.to_user(weights.kept, scaled)
    require_finite_weights(line.weights, line.biases)


def _are_figures_possible(scaler: Scaler, listed: Indices) -> bool:
    found = Statistics._make(scaler.table[:, listed])
    signed = ("last", "mean", "running_mean", "shift")
    if any((row < 0).any() for name, row in found._asdict().items() if name not in signed):
        return False
    centred = scaler.centred
    has_met_centred = (
        scaler.statistics.non_zeros[centred].all() and scaler.statistics.scale[centred].all()
    )
    has_shift = (found.is_centred > 0) | (found.kind == MEASUREMENT)
    return bool(
        (found.non_zeros <= scaler.total_weight).all()
        and (scaler.total_weight > 0) == (scaler.n_records > 0)
        and len(np.unique(centred)) == len(centred)
        and (scaler.is_dense or has_met_centred)
        and not found.shift[~has_shift].any()
        and not found.partner[found.kind <= FLAG].any()
        and not found.scale[(found.kind == FLAG) | (found.kind >= INDICATOR)].any()
        and (found.zeros <= scaler.total_weight).all()
    )


def _are_links_possible(scaler: Scaler, listed: Indices) -> bool:
    """Compiled code trusts each link to be a column, and a scaled record to fit its buffers."""
    statistics = scaler.statistics
    kinds = statistics.kind[listed]
    links = np.append(statistics.partner[listed], statistics.zero_column[listed])
    are_columns = (links < scaler.width).all() and (links % 1 == 0).all()
    if not (are_columns and np.isin(kinds, (PLAIN, FLAG, MEASUREMENT, INDICATOR, ZERO)).all()):
        return False

    def are_paired(keys: Indices, links_of_keys: Floats, kind: float) -> bool:
        """Tell that these keys, and all the features of a derived kind, point at each other."""
        derived = links_of_keys[keys].astype(np.intp)
        is_each = np.array_equal(np.sort(derived), listed[kinds == kind])
        return is_each and np.array_equal(statistics.partner[derived], keys)

    with_zeros = listed[statistics.zero_column[listed] > 0]
    return bool(
        are_paired(listed[kinds == MEASUREMENT], statistics.partner, INDICATOR)
        and are_paired(with_zeros, statistics.zero_column, ZERO)
        and (statistics.kind[with_zeros] < INDICATOR).all()
        and (scaler.n_records > 0 or not kinds.any())
        and not statistics.is_centred[listed[kinds != PLAIN]].any()
    )
