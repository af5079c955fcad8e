"""The saved-model file: JSON with a version number. `docs/reference.md` describes it."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from .._inputs.numbers import read_numbers
from .._inputs.options import is_whole, one_of
from .._model.model import Model
from .._scaling.units import require_finite_in_user_units
from .._settings import PARAMETERS, read_settings
from .._types import Data
from . import migrations
from .document import narrowed
from .drafts import replace_whole
from .fields import Document, count, require
from .kernel import decode, encode
from .migrations import VERSION
from .values import decode_classes, decode_param, encode_classes, encode_param

FORMAT = "single-neuron model"
KERNEL_KINDS = ("KernelPerceptron", "KernelOneVsRest")
KINDS = ("Perceptron", "OneVsRest", "MultiClass", *KERNEL_KINDS)
MOST_WEIGHTS = 2**28  # zeros take no room in a file, so a small one could claim any number

_Estimator = TypeVar("_Estimator")


class _TooLargeError(ValueError):
    """A model has more weights than a file may hold, which is no damage."""


class Contents(NamedTuple):
    kind: str
    params: Document  # the neurons'
    model: Model
    n_jobs: Data
    open_classes: Data


def snapshot(
    kind: str, params: Mapping[str, Data], model: Model, outer: Mapping[str, Data]
) -> Document:
    """Give a file's document, which later learning does not change.

    `params` are the neurons', and `outer` has those of a wrapper.
    """
    names = params if kind in KERNEL_KINDS else PARAMETERS
    return {
        "format": FORMAT,
        "version": VERSION,
        "kind": kind,
        "params": {name: encode_param(name, params[name]) for name in names},
        "n_jobs": encode_param("n_jobs", outer.get("n_jobs")),
        "open_classes": bool(outer.get("open_classes")),
        "classes": encode_classes(model.classes),
        **encode(model),
    }


def write(path: str | os.PathLike[str], document: Document) -> None:
    try:
        _check_size(document)
    except _TooLargeError as error:
        raise ValueError(f"This model is too large to save: {error} Pickle it instead.") from None
    text = _as_json(document) + "\n"
    # A good file is never replaced by one that would not open. Empty columns need no trial.
    _decode(narrowed(json.loads(text)))
    try:
        replace_whole(Path(path), text)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def read(path: str | os.PathLike[str], build: Callable[[Contents], _Estimator]) -> _Estimator:
    """Read a file, and let `build` make the estimator. What that refuses counts as damage too."""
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
        return build(_decode(document))
    except _TooLargeError as error:
        raise ValueError(f"{path} is too large to load: {error}") from None
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError) as error:
        fault = f"{error} is missing." if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged or inconsistent: {fault}") from None


def _decode(document: Document) -> Contents:
    version = count("version", document["version"])
    require(version > 0, "there is no version 0")
    kind = one_of("kind", document["kind"], KINDS)
    params = {name: decode_param(value) for name, value in dict(document["params"]).items()}
    require(("kernel" in document) == (kind in KERNEL_KINDS), f"kernel does not fit kind {kind}")
    if kind not in KERNEL_KINDS:
        params = migrations.DEFAULTS | params
        require(len(params) == len(PARAMETERS), "params has an unknown name")
        read_settings(params, multiclass=kind == "MultiClass")
        if params["initial_weights"] is not None:
            read_numbers(params["initial_weights"], "initial_weights")
    _check_size(document)
    document = migrations.migrated(document, version)
    model = decode(document, decode_classes(document["classes"]))
    require(not kind.endswith("Perceptron") or len(model.classes) == 2, f"a {kind} has two classes")
    require(model.layer.multiclass == (kind == "MultiClass"), "only a MultiClass competes")
    if model.scaler and version >= 4:  # whatever an older release saved must still open
        require_finite_in_user_units(model.scaler, model.layer.weights)
    return Contents(
        kind, params, model, document.get("n_jobs"), document.get("open_classes", False)
    )


def _check_size(document: Document) -> None:
    """Only the weights count. To count more would refuse files that earlier releases wrote."""
    if "kernel" in document:
        width = len(document["kernel"]["support"])
    else:
        width = count("n_features", document["n_features"])
    size = width * len(document["neurons"])
    if size > MOST_WEIGHTS:
        raise _TooLargeError(f"it has {size:,} weights, and a file's limit is {MOST_WEIGHTS:,}.")


def _as_json(value: Data, indent: str = "\n") -> str:
    """Give each key a line, and keep each list of numbers on one."""
    inner = indent + " "
    if isinstance(value, dict):
        lines = [f'{inner}"{key}": {_as_json(each, inner)}' for key, each in value.items()]
        return "{" + ",".join(lines) + indent + "}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[" + ",".join(inner + _as_json(each, inner) for each in value) + indent + "]"
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=np.ndarray.tolist)
