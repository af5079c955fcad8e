"""What a linear model learnt, as plain data. `docs/reference.md` describes it."""

import math
import sys
from typing import NamedTuple, get_args

import numpy as np

from .._activations import ACTIVATIONS, TIE_RULES
from .._core.layer import Layer
from .._core.weights import SMALLEST_SCALE
from .._errors import require_finite_weights
from .._exact import snap
from .._exact.grids import GRIDS
from .._inputs.options import flag, number, one_of
from .._model.model import Model, RunLog
from .._types import Array, Indices, StopReason
from .encoder import decode_encoder, encode_encoder
from .fields import Document, count, decode_columns, decode_rows, encode_rows, require, used_columns
from .scaler import decode_scaler, encode_scaler


class Stored(NamedTuple):
    """How one of a neuron's numbers stands in a document."""

    key: str
    least: float = 0.0
    is_count: bool = False


# Every field of a layer needs an entry in one of these two, or no model can be saved.
_ROWS = {"w": "weights", "average_offset": "lag"}
_NUMBERS = {
    "bias": Stored("bias", least=-math.inf),
    "bias_offset": Stored("bias_lag", least=-math.inf),
    "scale": Stored("scale", least=SMALLEST_SCALE),
    "scale_sum": Stored("mass"),
    "time": Stored("time", is_count=True),
    "average_start": Stored("average_start", is_count=True),
    "squared_length": Stored("squared_length", least=-math.inf),
    "grid": Stored("grid"),
    "low_weight": Stored("low_weight", least=math.ulp(0)),
    "high_weight": Stored("high_weight", least=math.ulp(0)),
    "updates": Stored("updates", is_count=True),
    "mistakes": Stored("stream_mistakes", is_count=True),
    "loss": Stored("stream_loss"),
    "total_weight": Stored("stream_weight"),
    "squared_gradients": Stored("gradients"),
    "low_count": Stored("low_count"),
    "high_count": Stored("high_count"),
    # These are worked out again, on loading or when training goes on.
    "norm_bound": None,
    "z_grid": None,
    "label": None,
    "margin": None,
}
_STOP_REASONS: tuple[StopReason, ...] = get_args(StopReason)


def encode(model: Model) -> Document:
    """Give a document that shares no array with the model."""
    model = model.without_spare_columns()
    layer = model.layer
    logs = [*model.logs, *[RunLog()] * (layer.n_neurons - len(model.logs))]
    used = used_columns(list(layer.by_feature().values()))  # in one pass, not one for each neuron
    return {
        "columns": list(model.columns) if model.columns else None,
        "n_features": model.n_features,
        "open": model.encoder is not None,
        **encode_encoder(model.encoder),
        "activation": model.activation,
        "at_zero": model.at_zero,
        "competes": layer.multiclass,
        "shrinks": layer.weights.shrinks,
        "averages": layer.weights.averages,
        "balanced": model.is_balanced,
        "streamed": model.streamed,
        "scaler": encode_scaler(model.scaler) if model.scaler else None,
        "neurons": [_encode_neuron(layer.neuron(n), log, used) for n, log in enumerate(logs)],
    }


def decode(document: Document, classes: Array) -> Model:
    stored = document["neurons"]
    n_features = count("n_features", document["n_features"])
    multiclass = flag("competes", document["competes"])
    n_neurons = 1 if len(classes) == 2 and not multiclass else len(classes)
    fewest_classes = 1 if multiclass else 2
    fits = len(stored) == n_neurons and len(classes) >= fewest_classes
    require(fits, f"{len(stored)} neurons do not fit {len(classes)} classes")
    is_open = flag("open", document["open"])
    require(n_features or is_open, "there are no features")

    # It is widened last but one, so that nothing has to read a huge array of zeros.
    layer = Layer.blank(len(classes), 0, multiclass)
    layer = layer.with_l2_scale(flag("shrinks", document["shrinks"]))
    layer = layer.widened(slice(0), n_features)
    layer = layer.with_average(flag("averages", document["averages"]))
    logs = tuple(_decode_neuron(each, layer.neuron(n)) for n, each in enumerate(stored))
    visits = layer.weights.time - layer.weights.average_start
    is_even = not layer.weights.averages or visits.min() == visits.max() >= 0
    require(is_even, "the averages differ in length")
    if multiclass:
        layer.weights.grid[:] = layer.weights.grid[0]
    layer.weights.update_norm_bound()

    scaler = document["scaler"]
    model = Model(
        classes=classes,
        fixed_columns=decode_columns(document["columns"], n_features),
        layer=layer,
        activation=one_of("activation", document["activation"], ACTIVATIONS),
        at_zero=one_of("at_zero", document["at_zero"], TIE_RULES),
        logs=logs[: len(layer.submodels)],
        scaler=None if scaler is None else decode_scaler(scaler, n_features),
        is_balanced=flag("balanced", document["balanced"]),
        streamed=count("streamed", document["streamed"]),
    )
    is_dense = model.scaler is not None and model.scaler.is_dense
    require(not (is_open and is_dense), "a dense model cannot be open")
    if is_open:
        model = model.opened()
    model.encoder = decode_encoder(document, model.encoder)
    needs_names = model.scaler and model.scaler.derives_features()
    require(model.has_named_keys or not needs_names, "measurements need named keys")
    return model


def narrowed(document: Document) -> Document:
    """Leave out the nameless columns that nothing lists, as most of a hashed model's are."""
    neurons, scaler = document["neurons"], document["scaler"]
    parts = [*neurons, scaler] if scaler else neurons
    if document["columns"] or "kernel" in document or not all("at" in part for part in parts):
        return document
    listed = np.unique(np.concatenate([part["at"] for part in parts]))
    if not len(listed):
        listed = np.array([0])  # a model needs a feature

    def renumbered(part: Document) -> Document:
        keys = [key for key in ("at", "centred") if part.get(key) is not None]
        return part | {key: np.searchsorted(listed, part[key]) for key in keys}

    return document | {
        "n_features": len(listed),
        "neurons": list(map(renumbered, neurons)),
        "scaler": renumbered(scaler) if scaler else None,
    }


def _encode_neuron(neuron: Layer, log: RunLog, used: Indices) -> Document:
    rows = {_ROWS[name]: array[0] for name, array in neuron.by_feature().items()}
    document: Document = encode_rows(rows, among=used)
    for name, values in neuron.named_numbers().items():
        if stored := _NUMBERS[name]:
            value = min(values.item(), sys.float_info.max)  # JSON has no infinity
            document[stored.key] = int(value) if stored.is_count else value
    document["mistakes"] = list(log.mistakes)
    document["losses"] = [loss if math.isfinite(loss) else None for loss in log.losses]
    document["stop_reason"] = log.stop_reason
    return document


def _decode_neuron(document: Document, neuron: Layer) -> RunLog:
    """Fill in a blank neuron, and give its log."""
    for name, values in neuron.named_numbers().items():
        stored = _NUMBERS[name]
        if stored and stored.is_count:
            values[0] = count(stored.key, document[stored.key])
        elif stored:
            values[0] = number(stored.key, document[stored.key], at_least=stored.least)
    arrays = {_ROWS[name]: array for name, array in neuron.by_feature().items()}
    at, rows = decode_rows(document, list(arrays), neuron.width)
    for key, array in arrays.items():
        array[0, at] = rows[key]

    weights = neuron.weights
    require_finite_weights(*weights.kept(at))
    require(weights.shrinks or weights.scale[0] == 1, "scale must be 1 without shrinks")
    if grid := weights.grid.item():
        require(grid in GRIDS, "grid must be 0 or a power of ten")
        values = np.append(rows["weights"], weights.bias)
        with np.errstate(all="ignore"):
            snapped = snap(values, grid) if grid > 1 else np.rint(values)
        require(np.array_equal(snapped, values), f"the weights are not multiples of {1 / grid:g}")

    mistakes = [count("mistakes", each) for each in document["mistakes"]]
    losses = [math.nan if each is None else number("losses", each) for each in document["losses"]]
    require(len(mistakes) == len(losses), "mistakes and losses differ in length")
    reason = one_of("stop_reason", document["stop_reason"], _STOP_REASONS)
    return RunLog(tuple(mistakes), tuple(losses), stop_reason=reason)
