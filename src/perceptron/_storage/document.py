"""What a model learnt, as plain data. `docs/saved-models.md` describes it."""

import math
import reprlib
import sys
from typing import Any

import numpy as np

from .. import _layer as fields
from .._activations import ACTIVATIONS, TIE_RULES
from .._exact.bounds import require_finite_weights
from .._exact.grids import GRIDS, snap
from .._inputs.frames import Columns, read_columns
from .._inputs.numbers import require_finite
from .._inputs.options import flag, number, one_of
from .._layer import SMALLEST_SCALE, STOP_REASONS, Layer
from .._model import History, Model
from .._scaling import Peaks, Scaler, Standard
from .._types import ALL, Array, Floats, Selection

VERSION = 2

# A neuron's numbers: their names here, their places in the layer, and their least values.
_COUNTS = {
    "updates": fields.UPDATES,
    "time": fields.TIME,
    "average_start": fields.START,
    "stream_mistakes": fields.MISTAKES,
}
_NUMBERS = {
    "bias": (fields.BIAS, -math.inf),
    "bias_lag": (fields.BIAS_LAG, -math.inf),
    "grid": (fields.GRID, 0),
    "low_weight": (fields.LOW_WEIGHT, math.ulp(0)),
    "high_weight": (fields.HIGH_WEIGHT, math.ulp(0)),
    "scale": (fields.SCALE, SMALLEST_SCALE),
    "mass": (fields.MASS, 0),
    "gradients": (fields.GRADIENTS, 0),
    "stream_loss": (fields.LOSS, 0),
    "stream_weight": (fields.SEEN, 0),
}
_SCALERS = {"standard": (Standard, 3), "peaks": (Peaks, 1), "unknown": (Scaler, 0)}


def encode(model: Model) -> dict[str, Any]:
    model = model.in_order()
    scaler = model.scaler
    return {
        "columns": list(model.columns) if model.columns else None,
        "n_features": model.n_features,
        "open": model.vocabulary is not None,
        "activation": model.activation,
        "at_zero": model.at_zero,
        "competes": model.layer.multiclass,
        "shrinks": bool(model.layer.neurons[0, fields.SHRINKS]),
        "averages": model.layer.averages,
        "balanced": model.is_balanced,
        "streamed": model.streamed,
        "scaler": scaler and _encode_scaler(scaler),
        "neurons": [_encode_neuron(model, n) for n in range(len(model.layer.neurons))],
    }


def decode(document: dict[str, Any], classes: Array) -> Model:
    stored, n_features = document["neurons"], count("n_features", document["n_features"])
    multiclass = flag("competes", document["competes"])
    n_neurons = 1 if len(classes) == 2 and not multiclass else len(classes)
    require(len(stored) == n_neurons, f"{len(stored)} neurons do not fit {len(classes)} classes")
    is_open = flag("open", document["open"])
    require(n_features or is_open, "there are no features")
    layer = Layer.blank(len(classes), n_features, multiclass)
    layer = layer.averaging(flag("averages", document["averages"]))
    layer = layer.shrinking(flag("shrinks", document["shrinks"]))
    histories = tuple(_decode_neuron(each, layer.row(n)) for n, each in enumerate(stored))
    visits = layer.neurons[:, fields.TIME] - layer.neurons[:, fields.START]
    require(
        not layer.averages or visits.min() == visits.max() >= 0, "the averages differ in length"
    )
    model = Model(
        classes,
        decode_columns(document["columns"], n_features),
        layer,
        one_of("activation", document["activation"], ACTIVATIONS),
        one_of("at_zero", document["at_zero"], TIE_RULES),
        histories[: len(layer.active)],
        None if document["scaler"] is None else _decode_scaler(document["scaler"], n_features),
        flag("balanced", document["balanced"]),
        count("streamed", document["streamed"]),
    )
    require(model.narrows or not is_open, "a model that centres cannot be open")
    return model.opened() if is_open else model


def _encode_neuron(model: Model, n: int) -> dict[str, Any]:
    unit, history = model.layer.row(n), (*model.histories, *[History()] * n)[n]
    neuron = unit.neurons[0].tolist()
    return {
        **_encode_rows(dict(zip(["weights", "lag"], [*unit.weights, *unit.lag], strict=False))),
        **{name: min(neuron[field], sys.float_info.max) for name, (field, _) in _NUMBERS.items()},
        **{name: int(neuron[field]) for name, field in _COUNTS.items()},
        "mistakes": list(history.mistakes),
        "losses": [loss if math.isfinite(loss) else None for loss in history.losses],
        "stop_reason": model.stop_reason(n),
    }


def _decode_neuron(stored: dict[str, Any], unit: Layer) -> History:
    neuron, n_features = unit.neurons[0], unit.weights.shape[1]
    for name, (field, least) in _NUMBERS.items():
        neuron[field] = number(name, stored[name], at_least=least)
    for name, field in _COUNTS.items():
        neuron[field] = count(name, stored[name])
    reason = one_of("stop_reason", stored["stop_reason"], STOP_REASONS)
    neuron[fields.STOP] = STOP_REASONS.index(reason)
    at, rows = _decode_rows(stored, ["weights", "lag"][: 1 + unit.averages], n_features)
    part = unit._replace(weights=rows[:1], lag=rows[1:])
    require_finite_weights(*part.kept())
    unit.write(at, part)
    if grid := neuron[fields.GRID]:
        require(grid in GRIDS, "grid must be 0 or a power of ten")
        values = np.append(rows[0], neuron[fields.BIAS])
        with np.errstate(all="ignore"):
            snapped = snap(values, grid) if grid > 1 else np.rint(values)
        require(np.array_equal(snapped, values), f"the weights are not multiples of {1 / grid:g}")
    mistakes = [count("mistakes", each) for each in stored["mistakes"]]
    losses = [math.nan if each is None else number("losses", each) for each in stored["losses"]]
    require(len(mistakes) == len(losses), "mistakes and losses differ in length")
    return History(tuple(mistakes), tuple(losses))


def _encode_scaler(scaler: Scaler) -> dict[str, Any]:
    kind = next(name for name, (each, _) in _SCALERS.items() if type(scaler) is each)
    rows = _encode_rows({f"stats_{i}": row for i, row in enumerate(scaler.stats)})
    return {"kind": kind, **dict(zip(scaler._fields[1:], scaler[1:], strict=True)), **rows}


def _decode_scaler(stored: dict[str, Any], n_features: int) -> Scaler:
    kind, n_rows = _SCALERS[one_of("the scaler's kind", stored["kind"], tuple(_SCALERS))]
    at, rows = _decode_rows(stored, [f"stats_{i}" for i in range(n_rows)], n_features)
    stats = np.zeros((n_rows, n_features))
    stats[:, at] = rows
    unit, total = (number(name, stored[name], at_least=0) for name in ("unit", "total"))
    lost = number("total_lost", stored["total_lost"])
    is_possible = (rows[-1:] >= 0).all() and (unit > 0 or not total) and abs(lost) <= total / 2
    require(is_possible, "the scaler is impossible")
    return kind(stats, flag("centre", stored["centre"]), unit, total, lost)


def _encode_rows(rows: dict[str, Floats]) -> dict[str, Array]:
    """Where most columns are zero, give only the others, and their positions as `at`."""
    values = np.array(list(rows.values()))
    at = np.flatnonzero(values.any(axis=0))
    if not rows or values.shape[1] <= max(2 * len(at), 16):
        return dict(zip(rows, values, strict=True))
    return {"at": at} | dict(zip(rows, values[:, at], strict=True))


def _decode_rows(stored: dict[str, Any], names: list[str], width: int) -> tuple[Selection, Floats]:
    at: Selection = ALL
    if "at" in stored:
        places = numbers("at", stored["at"])
        is_rising = (np.diff(places, prepend=-1, append=width) > 0).all()
        require(is_rising and (places % 1 == 0).all(), f"at must be rising positions below {width}")
        at, width = places.astype(np.intp), len(places)
    rows = [numbers(name, stored[name], width) for name in names]
    return at, np.array(rows).reshape(len(names), width)


def decode_columns(stored: Any, n_features: int) -> Columns | None:
    if stored is None:
        return None
    columns = read_columns(stored)
    require(list(columns) == stored, "columns must be all text or all whole numbers")
    require(len(columns) == n_features, f"there are {len(columns)} columns, not {n_features}")
    return columns


def numbers(name: str, stored: Any, length: int | None = None) -> Floats:
    is_list = isinstance(stored, list) and set(map(type, stored)) <= {int, float}
    is_array = isinstance(stored, np.ndarray)
    require(is_list or is_array, f"{name} must be a list of numbers; got {reprlib.repr(stored)}")
    require(length in (None, len(stored)), f"{name} has {len(stored)} numbers, not {length}")
    values = np.array(stored, dtype=np.float64)
    require_finite(values, name)
    return values


def count(name: str, value: Any) -> int:
    is_count = type(value) is int and 0 <= value < 2**53
    require(is_count, f"{name} must be a whole number, 0 or more; got {reprlib.repr(value)}")
    return int(value)


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(f"{fault}.")
