"""Read what earlier releases stored."""

import math

import numpy as np

from .._core.scaler import Scaler
from .._exact.grids import GRIDS
from .._fit.column_statistics import Moments, set_moments
from .._inputs.options import flag, number, one_of
from .._steps.step import as_plain
from .._types import Data, Selection
from ..rule import distance
from . import old_names
from .fields import Document, count, decode_columns, decode_rows, numbers, require
from .scaler import encode_scaler, statistics_of

# For a parameter that a file or a pickle lacks: the value that gives the behaviour of 0.1.0.
DEFAULTS = {
    "learning_rate": 0.1,
    "max_epochs": "auto",
    "stop_early": True,
    "tol": 1e-4,
    "activation": "step",
    "at_zero": "negative",
    "initial_weights": None,
    "initial_bias": 0.0,
    "fit_bias": True,
    "margin": 0.0,
    "keep": "last",
    "shuffle": False,
    "random_state": 0,
    "standardize": False,
    "class_weight": None,
    "trace": False,
    "progress": False,
    "engine": "auto",
    "rule": "delta",
    "mode": "online",
    "rate_decay": 0.0,
    "l2": 0.0,
    "open_vocabulary": False,
}


def from_version_2_or_3(document: Document, version: int) -> Document:
    """Give such a document as one of the present version."""
    scaler = document["scaler"]
    if scaler is not None:
        scaler = _scaler_of_version_2(document) if version == 2 else _scaler_of_version_3(document)
    neurons = _with_lengths(document)
    columns = _columns_of_version_2(document) if version == 2 else document["columns"]
    return document | {"categories": [], "columns": columns, "scaler": scaler, "neurons": neurons}


def _columns_of_version_2(document: Document) -> Data:
    """Give an open model the names that its keys have now.

    Version 3 is left alone. 0.3.0 reached such an old name only by a text key or a frame's label,
    even in a model that it had from 0.2.0, and those must find it still.
    """
    if not flag("open", document["open"]):
        return document["columns"]
    columns = decode_columns(document["columns"], count("n_features", document["n_features"]))
    return columns and list(old_names.migrated(columns))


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
        growth = distance(total) / 2
        sharing[0]["gradients"] = gradients * growth * growth
    return neurons


def _scaler_of_version_3(document: Document) -> Document:
    stored = document["scaler"]
    names = ["non_zeros", "mean", "squares", "shift", "scale"]
    at, rows = decode_rows(stored, names, count("n_features", document["n_features"]))
    non_zeros = rows["non_zeros"]
    scaler = Scaler.blank(len(non_zeros), flag("centres", stored["centres"]), is_dense=False)
    with np.errstate(all="ignore"):
        variance = np.nan_to_num(rows["squares"] / np.where(non_zeros > 0, non_zeros, 1))
        scaler.set_statistics(non_zeros, rows["mean"], variance)
    scaler.statistics.shift[:] = rows["shift"]
    scaler.statistics.scale[:] = rows["scale"]
    kept = {name: stored[name] for name in ("records", "total_weight")}
    return _in_columns(scaler, at) | kept | {"centred": stored["measurements"]}


def _in_columns(scaler: Scaler, at: Selection) -> Document:
    """Encode a scaler that has only the columns that an older file listed."""
    np.nan_to_num(scaler.statistics.running_squares, copy=False)  # far beyond any use
    document = encode_scaler(scaler) | statistics_of(scaler)
    document.pop("at", None)
    if not isinstance(at, slice):
        document["at"] = at
    return document


def _scaler_of_version_2(document: Document) -> Document | None:
    stored = document["scaler"]
    if one_of("the scaler's kind", stored["kind"], ("standard", "peaks", "unknown")) == "unknown":
        return None  # 0.1.0 kept its weights in the user's units
    is_dense = stored["kind"] == "standard"
    names = ["stats_0", "stats_1", "stats_2"] if is_dense else ["stats_0"]
    at, rows = decode_rows(stored, names, count("n_features", document["n_features"]))
    unit = number("unit", stored["unit"])
    total = number("total", stored["total"])
    lost = number("total_lost", stored["total_lost"])  # to rounding, in that sum
    spreads = rows["stats_2"] if is_dense else rows["stats_0"]
    require((spreads >= 0).all() and abs(lost) <= total / 2, "the scaler is impossible")
    total += lost

    centres = flag("centre", stored["centre"]) or not is_dense
    scaler = Scaler.blank(len(spreads), centres, is_dense)
    visits = max(count("time", document["neurons"][0]["time"]), 1)
    if unit > 0:
        scaler.counts.n_records[0] = visits
    # Zeros were not counted. Take a column to be mostly zero, unless its mean shows that it
    # cannot be.
    with np.errstate(all="ignore"):
        if is_dense:
            scaler.counts.total_weight[0] = total * unit
            mean = (rows["stats_0"] + rows["stats_1"]) / (total or 1)
            deviation = spreads / math.sqrt(total or 1)
            share = np.where(2 * abs(mean) > deviation, 1, 0.25)
            set_moments(scaler, Moments(mean, deviation, share))
        else:
            scaler.counts.total_weight[0] = visits * unit
            non_zeros = np.where(spreads > 0, scaler.total_weight / 4, 0)
            scaler.set_statistics(non_zeros, mean=spreads, variance=np.zeros(len(spreads)))
            scaler.statistics.scale[:] = spreads
    return _in_columns(scaler, at)


def from_version_1(document: Document) -> Document:
    """Give a document of version 1 as one of version 2."""
    neurons = document["neurons"]
    kinds = {(each["activation"], not each["balance"], not each["average"]) for each in neurons}
    require(len(kinds) == 1, "the neurons are missing, or of different kinds")
    first = neurons[0]
    return document | {
        **{name: first[name] for name in ("activation", "at_zero", "streamed")},
        **dict.fromkeys(["competes", "shrinks", "open"], False),
        "averages": first["average"] is not None,
        "balanced": first["balance"] is not None,
        "scaler": None,
        "neurons": list(map(_migrated_neuron, neurons)),
    }


def _migrated_neuron(stored: Document) -> Document:
    average = stored["average"] or {"visits": 0, "lag": [], "bias_lag": 0}
    low_weight, high_weight = stored["balance"] or (1, 1)
    places, mistakes = stored["decimal_places"], list(stored["mistakes"])
    require(mistakes, "no mistakes list")
    stream_mistakes = mistakes.pop() if stored["streamed"] else 0
    return {
        **{name: stored[name] for name in ("weights", "bias", "updates", "stop_reason")},
        **dict.fromkeys(["average_start", "mass", "gradients", "stream_loss", "stream_weight"], 0),
        "scale": 1,
        "lag": average["lag"],
        "bias_lag": average["bias_lag"],
        "time": average["visits"],
        "grid": 0 if places is None else GRIDS[count("decimal_places", places)],
        "low_weight": low_weight,
        "high_weight": high_weight,
        "stream_mistakes": stream_mistakes,
        "mistakes": mistakes,
        "losses": [None] * len(mistakes),
    }


def without_learning(attributes: Document) -> Document:
    """Give an estimator's attributes, but for its model, what is made from that, and its locks."""
    learnt = ("_model", "_stream", "_predictor", "_lock", "_file_lock")
    return {
        name: value
        for name, value in attributes.items()
        if name not in learnt and not name.endswith("_")
    }


def read_pickle(attributes: Document) -> Document:
    """Give an estimator's attributes the form of a pickle of version 2."""
    learnt = None
    if attributes.get("_model"):
        classes, columns, results = attributes["_model"].arguments
        learnt = {
            "classes": classes,
            "columns": columns and list(columns),
            "n_features": len(results[0].state.weights),
            "neurons": list(map(_neuron, results)),
            "steps": [as_plain(result.trace) for result in results],
        }
        learnt = from_version_1(learnt)
    return {"version": 2, "attributes": without_learning(attributes), "model": learnt}


def _neuron(result: Data) -> Document:
    state, average = result.state, None
    if state.lag is not None:
        average = {"visits": state.visits, "lag": state.lag.tolist(), "bias_lag": state.bias_lag}
    return {
        **vars(result),
        "weights": state.weights.tolist(),
        "bias": state.bias,
        "decimal_places": state.places,
        "average": average,
        "balance": result.balance and list(result.balance),
        "updates": int(state.updates),
        "mistakes": list(map(int, result.mistakes)),
    }
