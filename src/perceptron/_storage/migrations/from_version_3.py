"""Version 4 has running statistics, measurements, categories, and each neuron's |w|².

Names stay as they are. 0.3.0 reached a tuple key's old name only by a text key or a frame's label,
even in a model that it had from 0.2.0, and those must find it still.
"""

import math

import numpy as np

from ..._inputs.options import number
from ..fields import Document, count, decode_rows, numbers

_SETTLED = 24  # so many values seen mean that a column needs no warm-up


def migrated(document: Document) -> Document:
    return document | {
        "categories": [],
        "scaler": _scaler(document),
        "neurons": _with_lengths(document),
    }


def _scaler(document: Document) -> Document | None:
    stored = document["scaler"]
    if stored is None:
        return None
    names = ["non_zeros", "mean", "squares", "shift", "scale"]
    at, rows = decode_rows(stored, names, count("n_features", document["n_features"]))
    non_zeros = rows["non_zeros"]
    with np.errstate(all="ignore"):
        variance = np.nan_to_num(rows["squares"] / np.where(non_zeros > 0, non_zeros, 1))
        running_squares = np.nan_to_num(non_zeros * variance)
    scaler = {
        **{name: stored[name] for name in ("centres", "records", "total_weight")},
        **{name: rows[name] for name in ("non_zeros", "mean", "shift", "scale")},
        "centred": stored["measurements"],
        "seen": np.where(non_zeros > 0, _SETTLED, 0),
        "variance": variance,
        "running_weight": non_zeros,
        "running_mean": rows["mean"],
        "running_squares": running_squares,
        "kind": np.zeros(len(non_zeros)),
        "partner": np.zeros(len(non_zeros)),
    }
    return scaler if isinstance(at, slice) else scaler | {"at": at}


def _with_lengths(document: Document) -> list[Document]:
    """Give each self-tuned neuron its |w|². D was always 2, so raise G to keep the rate level."""
    neurons = [each | {"squared_length": 0.0} for each in map(dict, document["neurons"])]
    submodels = [neurons] if document["competes"] and neurons else [[each] for each in neurons]
    for sharing in submodels:
        gradients = number("gradients", sharing[0]["gradients"])
        if not gradients:
            continue
        total = 0.0
        for neuron in sharing:
            weights = numbers("weights", neuron["weights"])
            length = number("scale", neuron["scale"]) * math.hypot(*weights.tolist())
            bias = number("bias", neuron["bias"])
            neuron["squared_length"] = length * length
            total += length * length + bias * bias
        growth = max(2.0, math.sqrt(total) / 2) / 2
        sharing[0]["gradients"] = gradients * growth * growth
    return neurons
