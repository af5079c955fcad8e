"""The saved-model file: JSON with a version number. `docs/saved-models.md` describes it."""

import json
import os
import re
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .._inputs.labels import plain, read_classes
from .._inputs.numbers import read_vector
from .._inputs.options import is_whole, one_of
from .._model import Model
from .._settings import PARAMETERS, read_settings
from .._types import Array
from .document import VERSION, count, decode, encode, numbers, require

FORMAT = "single-neuron model"
KINDS = ("Perceptron", "OneVsRest")


def write(path: str | os.PathLike[str], kind: str, params: Mapping[str, Any], model: Model) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "kind": kind,
        "params": {name: _encode_param(name, params[name]) for name in PARAMETERS},
        "classes": _encode_classes(model.classes),
        **encode(model),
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
        np.array(numbers(tag, items))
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
    require(bool(is_known), f"the labels' dtype {name!r} is unknown")
    with np.errstate(all="ignore"):
        classes = np.array(values, dtype=name)
    require(_encode_classes(classes)["values"] == values, f"the labels do not fit dtype {name}")
    require(read_classes(classes).tolist() == classes.tolist(), "the labels are not sorted")
    return classes


def _decode(document: dict[str, Any]) -> tuple[str, dict[str, Any], Model]:
    require(count("version", document["version"]) > 0, "there is no version 0")
    kind = one_of("kind", document["kind"], KINDS)
    params = {name: _decode_param(document["params"][name]) for name in PARAMETERS}
    require(len(document["params"]) == len(params), "params has an unknown name")
    read_settings(params)
    if params["initial_weights"] is not None:
        read_vector(params["initial_weights"], "initial_weights")
    model = decode(document, _decode_classes(document["classes"]))
    require(kind != "Perceptron" or len(model.classes) == 2, "a Perceptron has two classes")
    return kind, params, model
