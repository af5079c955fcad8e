"""Version 3 has one kind of scaler for dense and sparse records, and other names for tuple keys."""

import math
import re
import sys
from collections.abc import Sequence

import numpy as np

from ..._inputs.options import flag, number, one_of
from ..._types import Floats, Selection
from ..fields import Document, count, decode_columns, decode_rows, require
from . import tuple_keys

_CONSTANT = 4 * sys.float_info.epsilon  # a deviation under this share of the mean is only rounding
_FLOAT = re.compile(r"-?\d+\.\d+|-?\d(\.\d+)?e[-+]\d+")
_WIDEST_SCALER = 2**26  # columns; later versions keep far more figures for each


def migrated(document: Document) -> Document:
    document = document | _names(document) | {"scaler": _scaler(document)}
    scaler = document["scaler"]
    is_of_peaks = scaler is not None and scaler["measurements"] is not None
    if is_of_peaks and document["n_features"] > _WIDEST_SCALER:
        return _in_users_units(document)
    return document


def _names(document: Document) -> Document:
    """Let each key of an open model find its weight, under the name that it has now."""
    if not (flag("open", document["open"]) and document["columns"]):
        return {}
    width = count("n_features", document["n_features"])
    old_names = decode_columns(document["columns"], width) or ()
    names = tuple_keys.migrated(old_names)
    aliases = {old: new for old, new in zip(old_names, names) if old != new}  # for a text key
    for name in map(str, names):
        if _FLOAT.fullmatch(name):  # a narrow float is now named by all its digits
            with np.errstate(all="ignore"):
                keys = [kind(name) for kind in (np.float16, np.float32)]
            aliases |= {repr(key.item()): name for key in keys if str(key) == name}
    taken = set(names)
    pairs = [[alias, name] for alias, name in aliases.items() if alias not in taken]
    return {"columns": list(names), "aliases": pairs}


def _in_users_units(document: Document) -> Document:
    """Divide each weight by its column's peak, so that a huge hashed model needs no scaler."""
    width = document["n_features"]
    at, rows = decode_rows(document["scaler"], ["scale"], width)
    peak_of = dict(zip(_listed(at, width), rows["scale"].tolist()))
    neurons = []
    for neuron in document["neurons"]:
        at, rows = decode_rows(
            neuron, ["weights", "lag"] if document["averages"] else ["weights"], width
        )
        peaks = np.array([peak_of.get(j) or 1.0 for j in _listed(at, width)])
        neurons.append(neuron | {name: row / peaks for name, row in rows.items()} | {"grid": 0})
    return document | {"scaler": None, "neurons": neurons}


def _listed(at: Selection, width: int) -> Sequence[int]:
    return range(width) if isinstance(at, slice) else at.tolist()


def _scaler(document: Document) -> Document | None:
    stored = document["scaler"]
    if stored is None:
        return None
    kind = one_of("the scaler's kind", stored["kind"], ("standard", "peaks", "unknown"))
    if kind == "unknown":
        return None  # 0.1.0 kept its weights in the user's units
    is_dense = kind == "standard"
    names = ["stats_0", "stats_1", "stats_2"] if is_dense else ["stats_0"]
    at, rows = decode_rows(stored, names, count("n_features", document["n_features"]))
    unit = number("unit", stored["unit"])
    total = number("total", stored["total"])
    lost = number("total_lost", stored["total_lost"])  # to rounding, in that sum
    spreads = rows["stats_2"] if is_dense else rows["stats_0"]
    require((spreads >= 0).all() and abs(lost) <= total / 2, "the scaler is impossible")
    total += lost

    centres = flag("centre", stored["centre"]) or not is_dense
    visits = max(count("time", document["neurons"][0]["time"]), 1)
    total_weight = (total if is_dense else visits) * unit
    with np.errstate(all="ignore"):
        if is_dense:
            mean = (rows["stats_0"] + rows["stats_1"]) / (total or 1)
            deviation = spreads / math.sqrt(total or 1)
            statistics = _of_dense_columns(mean, deviation, total_weight, centres)
        else:
            statistics = _of_peaks(spreads, total_weight)
    scaler = {
        "centres": centres,
        "measurements": None if is_dense else [],
        "records": visits if unit > 0 else 0,
        "total_weight": total_weight,
        **statistics,
    }
    return scaler if isinstance(at, slice) else scaler | {"at": at}


def _of_dense_columns(
    mean: Floats, deviation: Floats, total_weight: float, centres: bool
) -> Document:
    """Zeros were not counted. Take a column to be mostly zero, unless its mean rules that out."""
    size = np.abs(mean)
    share = np.where(2 * size > deviation, 1, 0.25)
    non_zero_mean = mean / share
    variance = deviation**2 / share - (1 - share) * non_zero_mean**2
    variance = np.nan_to_num(np.maximum(variance, 0))
    return {
        "non_zeros": share * total_weight,
        "mean": non_zero_mean,
        "squares": np.nan_to_num(share * total_weight * variance),
        "shift": mean if centres else np.zeros(len(mean)),
        "scale": np.where(deviation > _CONSTANT * size, deviation, np.where(size > 0, size, 1)),
    }


def _of_peaks(peaks: Floats, total_weight: float) -> Document:
    """A sparse column was divided by its largest value. Take it to be mostly zero."""
    return {
        "non_zeros": np.where(peaks > 0, total_weight / 4, 0),
        "mean": peaks,
        "squares": np.zeros(len(peaks)),
        "shift": np.zeros(len(peaks)),
        "scale": peaks,
    }
