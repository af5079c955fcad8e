"""What a model learnt, as plain data. `docs/saved-models.md` describes it."""

import reprlib
from typing import Any

import numpy as np

from .._activations import ACTIVATIONS, TIE_RULES
from .._exact.bounds import require_finite_weights
from .._exact.grids import GRIDS, snap
from .._inputs.frames import Columns, read_columns
from .._inputs.numbers import read_vector
from .._inputs.options import number, one_of
from .._layer import (
    BIAS,
    BIAS_LAG,
    GRID,
    HIGH_WEIGHT,
    LOW_WEIGHT,
    MISTAKES,
    STOP,
    STOP_REASONS,
    TIME,
    UPDATES,
    Layer,
)
from .._model import History, Model
from .._types import Array, Floats

VERSION = 1


def encode(model: Model) -> dict[str, Any]:
    layer = model.layer
    if model.scaler:  # this version has no place for the statistics
        scorer, layer = model.scorer(), layer.averaging(False).copy()
        layer.weights[:], layer.neurons[:, BIAS] = scorer.weights, scorer.biases
        layer.neurons[:, GRID] = 0
    return {
        "columns": model.columns and list(model.columns),
        "n_features": model.n_features,
        "neurons": [_encode_neuron(model, layer, n) for n in layer.active],
    }


def _encode_neuron(model: Model, layer: Layer, n: int) -> dict[str, Any]:
    neuron = layer.neurons[n].tolist()
    lag = layer.lag[n : n + 1].ravel().tolist()
    average = {"visits": layer.visits, "lag": lag, "bias_lag": neuron[BIAS_LAG]}
    return {
        "activation": model.activation,
        "at_zero": model.at_zero,
        "weights": layer.weights[n].tolist(),
        "bias": neuron[BIAS],
        "decimal_places": GRIDS.index(neuron[GRID]) if neuron[GRID] else None,
        "average": average if layer.averages else None,
        "balance": [neuron[LOW_WEIGHT], neuron[HIGH_WEIGHT]] if model.is_balanced else None,
        "updates": int(neuron[UPDATES]),
        "mistakes": model.mistakes(n),
        "streamed": model.streamed,
        "stop_reason": model.stop_reason(n),
    }


def decode(document: dict[str, Any], classes: Array) -> Model:
    stored, n_features = document["neurons"], count("n_features", document["n_features"])
    labels = range(1, 2) if len(classes) == 2 else range(len(classes))
    require(
        len(stored) == len(labels),
        f"it cannot have {len(stored)} neurons for {len(classes)} classes",
    )
    kinds = {(each["activation"], not each["balance"], not each["average"]) for each in stored}
    require(len(kinds) == 1, "the neurons are of different kinds")
    first = stored[0]
    numbers("weights", first["weights"], n_features)
    streamed = count("streamed", first["streamed"])
    layer = Layer.blank(labels, n_features).averaging(first["average"] is not None)
    histories = [_decode_neuron(each, layer.view(n), streamed) for n, each in enumerate(stored)]
    require_finite_weights(*layer.kept())
    return Model(
        classes,
        _decode_columns(document["columns"], n_features),
        layer,
        one_of("activation", first["activation"], ACTIVATIONS),
        one_of("at_zero", first["at_zero"], TIE_RULES),
        tuple(histories),
        is_balanced=first["balance"] is not None,
        streamed=streamed,
    )


def _decode_neuron(stored: dict[str, Any], unit: Layer, streamed: int) -> History:
    neuron, n_features = unit.neurons[0], unit.weights.shape[1]
    unit.weights[0] = numbers("weights", stored["weights"], n_features)
    neuron[BIAS] = number("bias", stored["bias"])
    neuron[UPDATES] = count("updates", stored["updates"])
    neuron[STOP] = STOP_REASONS.index(one_of("stop_reason", stored["stop_reason"], STOP_REASONS))
    if (places := stored["decimal_places"]) is not None:
        require(count("decimal_places", places) < len(GRIDS), "decimal_places is too large")
        neuron[GRID], parameters = GRIDS[places], np.append(unit.weights, neuron[BIAS])
        with np.errstate(all="ignore"):
            snapped = snap(parameters, GRIDS[places]) if places else np.rint(parameters)
        is_on_grid = np.array_equal(snapped, parameters)
        require(is_on_grid, f"the weights have more than {places} decimal_places")
    if unit.averages:
        average = stored["average"]
        neuron[TIME] = count("visits", average["visits"])
        unit.lag[0] = numbers("lag", average["lag"], n_features)
        neuron[BIAS_LAG] = number("bias_lag", average["bias_lag"])
    if stored["balance"] is not None:
        balance = numbers("balance", stored["balance"], 2)
        require(balance.min() > 0, "balance must be above 0")
        neuron[LOW_WEIGHT], neuron[HIGH_WEIGHT] = balance
    require(isinstance(stored["mistakes"], list) and bool(stored["mistakes"]), "no mistakes list")
    mistakes = [count("mistakes", each) for each in stored["mistakes"]]
    neuron[MISTAKES] = mistakes.pop() if streamed else 0
    return History(tuple(mistakes))


def _decode_columns(stored: Any, n_features: int) -> Columns | None:
    if stored is None:
        return None
    columns = read_columns(stored)
    require(list(columns) == stored, "columns must be all text or all whole numbers")
    require(len(columns) == n_features, f"there are {len(columns)} columns, not {n_features}")
    return columns


def numbers(name: str, stored: Any, length: int | None = None) -> Floats:
    is_list = isinstance(stored, list) and set(map(type, stored)) <= {int, float}
    require(is_list, f"{name} must be a list of numbers; got {reprlib.repr(stored)}")
    require(length in (None, len(stored)), f"{name} has {len(stored)} numbers, not {length}")
    return read_vector(np.array(stored, dtype=np.float64), name)


def count(name: str, value: Any) -> int:
    is_count = type(value) is int and 0 <= value < 2**62
    require(is_count, f"{name} must be a whole number, 0 or more; got {reprlib.repr(value)}")
    return int(value)


def require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(f"{fault}.")
