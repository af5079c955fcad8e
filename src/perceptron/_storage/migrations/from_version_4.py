"""Version 5 has flags, zeros, each column's last value, and the columns of a frame.

Version 4 took a zero for a gap. So each measurement gains a feature `k=0`, whose weight takes back
all else that a zero now adds to z. Keys that were counts stay plain columns.
"""

from collections.abc import Sequence

import numpy as np

from ..._inputs.options import flag
from ..._types import Floats, Indices
from ..fields import Document, count, decode_columns, decode_rows, require

_STATISTICS = (
    *("seen", "non_zeros", "mean", "variance", "shift", "scale", "kind", "partner"),
    *("running_weight", "running_mean", "running_squares"),
)
_OLD_MEASUREMENT = 1
_FLAG = 1
_ZERO = 4
_FARTHEST_ZERO = 2.0


def migrated(document: Document) -> Document:
    document = {"aliases": []} | document | {"frame_columns": []}  # version 2 may have left some
    document["text_rules"] = 4
    scaler = document["scaler"]
    if scaler is None:
        return document
    n_listed = len(scaler["seen"])
    scaler = scaler | {name: np.zeros(n_listed) for name in ("last", "zero_column", "zeros")}
    width = count("n_features", document["n_features"])
    names = decode_columns(document["columns"], width)
    if not (flag("open", document["open"]) and names and isinstance(names[0], str)):
        return document | {"scaler": scaler}

    old = _whole_rows(scaler, _STATISTICS, width)
    keys = np.flatnonzero(old["kind"] == _OLD_MEASUREMENT)
    require(np.isin(old["partner"], np.arange(width)).all(), "the scaler is impossible")
    indicators = old["partner"][keys].astype(np.intp)
    scales = np.where(old["scale"][keys] > 0, old["scale"][keys], 1)
    with np.errstate(over="ignore"):
        scaled_zeros = -old["shift"][keys] / scales
    scaled_zeros = np.clip(scaled_zeros, -_FARTHEST_ZERO, _FARTHEST_ZERO)

    def with_zeros(neuron: Document) -> Document:
        rows = _whole_rows(
            neuron, ["weights", "lag"] if document["averages"] else ["weights"], width
        )
        for name, row in rows.items():
            rows[name] = np.append(row, -(row[indicators] + scaled_zeros * row[keys]))
        return _without_at(neuron) | rows | {"grid": 0}

    with np.errstate(all="ignore"):
        neurons = list(map(with_zeros, document["neurons"]))
    return document | {
        "columns": _with_names_of_zeros(list(map(str, names)), keys),
        "n_features": width + len(keys),
        "scaler": _without_at(scaler) | _statistics(old, keys),
        "neurons": neurons,
    }


def _statistics(old: dict[str, Floats], keys: Indices) -> dict[str, Floats]:
    require(np.isin(old["kind"], (0, 1, 2)).all(), "the scaler is impossible")
    width = len(old["kind"])
    new = {name: np.append(row, np.zeros(len(keys))) for name, row in old.items()}
    new |= {name: np.zeros(width + len(keys)) for name in ("last", "zero_column", "zeros")}
    is_unseen = (old["kind"] == 0) & (old["seen"] == 0) & (old["scale"] == 0)
    new["kind"][:width] = np.where(old["kind"] > 0, old["kind"] + 1, _FLAG * is_unseen)
    new["kind"][width:] = _ZERO
    new["partner"][width:] = keys
    new["zero_column"][keys] = width + np.arange(len(keys))
    return new


def _with_names_of_zeros(names: list[str], keys: Indices) -> list[str]:
    taken = set(names)
    for j in keys.tolist():
        name = f"{names[j]}=0"
        while name in taken:  # by a user's own key, which keeps its weight
            name += "'"
        names.append(name)
    return names


def _whole_rows(stored: Document, names: Sequence[str], width: int) -> dict[str, Floats]:
    at, listed = decode_rows(stored, names, width)
    rows = {name: np.zeros(width) for name in names}
    for name, row in rows.items():
        row[at] = listed[name]
    return rows


def _without_at(stored: Document) -> Document:
    return {name: value for name, value in stored.items() if name != "at"}
