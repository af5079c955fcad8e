"""The saved-model file: JSON with a version number. `docs/saved-models.md` describes it."""

import json
import os
import re
import reprlib
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import numpy as np

from ._activations import ACTIVATIONS, TIE_RULES
from ._decimals import MAX_PLACES, POWERS_OF_TEN, require_finite_weights, snap
from ._inputs.frames import Columns, read_columns
from ._inputs.labels import plain, read_classes
from ._inputs.numbers import read_vector
from ._inputs.options import is_whole, number, one_of
from ._training.lesson import high_classes
from ._training.result import Model, Result
from ._training.settings import Settings, read_settings
from ._training.state import State
from ._types import Array, Floats, StopReason

FORMAT = "single-neuron model"
VERSION = 1
KINDS = ("Perceptron", "OneVsRest")


def write(path: str | os.PathLike[str], kind: str, params: Mapping[str, Any], model: Model) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "kind": kind,
        "params": {name: _encode_param(name, params[name]) for name in Settings._fields},
        "classes": _encode_classes(model.classes),
        "columns": model.columns,
        "n_features": model.n_features,
        "neurons": [_encode_result(result) for result in model.results],
    }
    text = json.dumps(document, indent=1, allow_nan=False) + "\n"
    _decode(json.loads(text))  # a good file is never replaced by one that would not open
    target = Path(os.path.realpath(path))  # through a link, so that the link stays one
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("x", encoding="utf-8") as file:
            if target.is_file():
                shutil.copymode(target, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        if draft.exists():
            draft.unlink()


def read(path: str | os.PathLike[str]) -> tuple[str, dict[str, Any], Model]:
    """Give the kind of model, its parameters and what it learnt."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is not a saved model, or it is truncated: it is not valid JSON ({error})."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'{path} is not a saved model: it lacks "format": "{FORMAT}".')
    version = document.get("version")
    if is_whole(version, VERSION + 1):
        raise ValueError(
            f"{path} has format version {version}, which is newer than this release reads "
            f"({VERSION}). Upgrade single-neuron."
        )
    try:
        return _decode(document)
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        fault = f"{error} is missing." if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged or inconsistent: {fault}") from None


def _encode_param(name: str, value: Any) -> Any:
    """JSON has no tuples or arrays, and only text for keys, so those are tagged."""
    value = plain(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping):
        return {"dict": [[_label(key), _encode_param(name, each)] for key, each in value.items()]}
    if isinstance(value, list | tuple):
        items = [_encode_param(name, each) for each in value]
        return items if isinstance(value, list) else {"tuple": items}
    if name == "random_state":
        raise ValueError(
            "A random generator cannot be saved. Call set_params(random_state=<a number>) first."
        )
    return {"array": np.asarray(value, float).tolist()} if np.ndim(value) else float(value)


def _decode_param(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    ((tag, items),) = value.items()
    return (
        np.array(_numbers(tag, items))
        if tag == "array"
        else {"dict": dict, "tuple": tuple}[tag](items)
    )


def _label(label: Any) -> Any:
    if type(plain(label)) not in (bool, int, float, str):
        raise ValueError(
            f"The label {label!r} cannot be saved, as its type is {type(label).__name__}. "
            "Train with numbers, booleans or text as labels."
        )
    return plain(label)


def _encode_classes(classes: Array) -> dict[str, Any]:
    values = classes.astype(str) if classes.dtype.kind in "SM" else classes
    return {"dtype": classes.dtype.str, "values": [_label(each) for each in values]}


def _decode_classes(stored: dict[str, Any]) -> Array:
    name, values = stored["dtype"], [_label(each) for each in stored["values"]]
    is_known = isinstance(name, str) and re.fullmatch(r"[<>|](O|[biufUS]\d{1,6}|M8\[\w+\])", name)
    _require(bool(is_known), f"the labels' dtype {name!r} is unknown")
    with np.errstate(all="ignore"):
        classes = np.array(values, dtype=name)
    _require(_encode_classes(classes)["values"] == values, f"the labels do not fit dtype {name}")
    _require(read_classes(classes).tolist() == classes.tolist(), "the labels are not sorted")
    return classes


def _encode_result(result: Result) -> dict[str, Any]:
    state = result.state
    average = None
    if state.lag is not None:
        average = {"visits": state.visits, "lag": state.lag.tolist(), "bias_lag": state.bias_lag}
    return {
        "activation": result.activation,
        "at_zero": result.at_zero,
        "weights": state.weights.tolist(),
        "bias": state.bias,
        "decimal_places": state.places,
        "average": average,
        "balance": result.balance,
        "updates": state.updates,
        "mistakes": result.mistakes,
        "streamed": result.streamed,
        "stop_reason": result.stop_reason,
    }


def _decode_result(stored: dict[str, Any], n_features: int) -> Result:
    weights, bias = (
        _numbers("weights", stored["weights"], n_features),
        number("bias", stored["bias"]),
    )
    places = stored["decimal_places"]
    if places is not None:
        _require(_count("decimal_places", places) <= MAX_PLACES, "decimal_places is too large")
        parameters = np.append(weights, bias)
        with np.errstate(all="ignore"):
            if not np.array_equal(snap(parameters, POWERS_OF_TEN[places]), parameters):
                raise ValueError(f"the weights have more than {places} decimal_places.")
    state = State(weights, bias, places, updates=_count("updates", stored["updates"]))
    if (average := stored["average"]) is not None:
        state.visits = _count("visits", average["visits"])
        state.lag = _numbers("lag", average["lag"], n_features)
        state.bias_lag = number("bias_lag", average["bias_lag"])
        require_finite_weights(*state.answer())
    balance = None
    if stored["balance"] is not None:
        low, high = _numbers("balance", stored["balance"], 2).tolist()
        _require(low > 0 and high > 0, "balance must be above 0")
        balance = low, high
    _require(isinstance(stored["mistakes"], list) and bool(stored["mistakes"]), "no mistakes list")
    return Result(
        state,
        one_of("activation", stored["activation"], ACTIVATIONS),
        one_of("at_zero", stored["at_zero"], TIE_RULES),
        tuple(_count("mistakes", each) for each in stored["mistakes"]),
        one_of("stop_reason", stored["stop_reason"], get_args(StopReason)),
        _count("streamed", stored["streamed"]),
        balance,
    )


def _decode(document: dict[str, Any]) -> tuple[str, dict[str, Any], Model]:
    _require(_count("version", document["version"]) > 0, "there is no version 0")
    kind = one_of("kind", document["kind"], KINDS)
    params = {name: _decode_param(document["params"][name]) for name in Settings._fields}
    _require(len(document["params"]) == len(params), "params has an unknown name")
    read_settings(params)
    classes = _decode_classes(document["classes"])
    n_features = _count("n_features", document["n_features"])
    if params["initial_weights"] is not None:
        read_vector(params["initial_weights"], "initial_weights")
    results = tuple(_decode_result(each, n_features) for each in document["neurons"])
    _require(
        len(results) == len(high_classes(len(classes)))
        and (kind != "Perceptron" or len(results) == 1),
        f"a {kind} cannot have {len(results)} neurons for {len(classes)} classes",
    )
    kinds = {(each.activation, each.balance is None) for each in results}
    _require(len(kinds) == 1, "the neurons are of different kinds")
    return kind, params, Model(classes, _decode_columns(document["columns"], n_features), results)


def _decode_columns(stored: Any, n_features: int) -> Columns | None:
    if stored is None:
        return None
    columns = read_columns(stored)
    _require(list(columns) == stored, "columns must be all text or all whole numbers")
    _require(len(columns) == n_features, f"there are {len(columns)} columns, not {n_features}")
    return columns


def _numbers(name: str, stored: Any, length: int | None = None) -> Floats:
    is_list = isinstance(stored, list) and set(map(type, stored)) <= {int, float}
    _require(is_list, f"{name} must be a list of numbers; got {reprlib.repr(stored)}")
    _require(length in (None, len(stored)), f"{name} has {len(stored)} numbers, not {length}")
    return read_vector(np.array(stored, dtype=np.float64), name)


def _count(name: str, value: Any) -> int:
    is_count = type(value) is int and 0 <= value < 2**62
    _require(is_count, f"{name} must be a whole number, 0 or more; got {reprlib.repr(value)}")
    return int(value)


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(f"{fault}.")
