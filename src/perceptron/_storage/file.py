"""The saved-model file: JSON with a version number. `docs/saved-models.md` describes it."""

import errno
import json
import os
import shutil
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .._engines.threads import count_threads
from .._inputs.numbers import read_numbers
from .._inputs.options import is_whole, one_of
from .._model import Model
from .._settings import PARAMETERS, read_settings
from . import version_1
from .document import VERSION, count, require
from .kernel import decode, encode, width
from .values import decode_classes, decode_param, encode_classes, encode_param

FORMAT = "single-neuron model"
KERNEL_KINDS = ("KernelPerceptron", "KernelOneVsRest")
KINDS = ("Perceptron", "OneVsRest", "MultiClass", *KERNEL_KINDS)
MOST_WEIGHTS = 2**28  # zeros take no room in a file, so a small one could claim any number


def write(
    path: str | os.PathLike[str], kind: str, params: Mapping[str, Any], model: Model, n_jobs: object
) -> None:
    names = params if kind in KERNEL_KINDS else PARAMETERS
    document = {
        "format": FORMAT,
        "version": VERSION,
        "kind": kind,
        "params": {name: encode_param(name, params[name]) for name in names},
        "n_jobs": encode_param("n_jobs", n_jobs),
        "classes": encode_classes(model.classes),
        **encode(model),
    }
    text = _as_json(document) + "\n"
    _decode(json.loads(text))  # a good file is never replaced by one that would not open
    try:
        _replace(Path(path), text)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def read(
    path: str | os.PathLike[str], build: Callable[[str, dict[str, Any], Model, int | None], Any]
) -> Any:
    """Call `build` with the kind of model, its neurons' parameters, what it learnt and `n_jobs`."""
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
        return build(*_decode(document))
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError) as error:
        fault = f"{error} is missing." if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged or inconsistent: {fault}") from None


def _decode(document: dict[str, Any]) -> tuple[str, dict[str, Any], Model, int | None]:
    require(count("version", document["version"]) > 0, "there is no version 0")
    kind = one_of("kind", document["kind"], KINDS)
    params = {name: decode_param(value) for name, value in dict(document["params"]).items()}
    require(("kernel" in document) == (kind in KERNEL_KINDS), f"kernel does not fit kind {kind}")
    if kind not in KERNEL_KINDS:
        params = version_1.DEFAULTS | params
        require(len(params) == len(PARAMETERS), "params has an unknown name")
        read_settings(params, kind == "MultiClass")
        if params["initial_weights"] is not None:
            read_numbers(params["initial_weights"], "initial_weights")
    if document["version"] == 1:
        document = version_1.migrated(document, params)
    size = width(document) * len(document["neurons"])
    require(
        size <= MOST_WEIGHTS, f"it has {size:,} weights, and a file's limit is {MOST_WEIGHTS:,}"
    )
    model = decode(document, decode_classes(document["classes"]))
    require(not kind.endswith("Perceptron") or len(model.classes) == 2, f"a {kind} has two classes")
    require(model.layer.multiclass == (kind == "MultiClass"), "only a MultiClass competes")
    count_threads(document.get("n_jobs"))
    return kind, params, model, document.get("n_jobs")


def _as_json(value: Any, indent: str = "\n") -> str:
    """Give each key a line, and keep each list of numbers on one."""
    inner = indent + " "
    if isinstance(value, dict):
        lines = [f'{inner}"{key}": {_as_json(each, inner)}' for key, each in value.items()]
        return "{" + ",".join(lines) + indent + "}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[" + ",".join(inner + _as_json(each, inner) for each in value) + indent + "]"
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=np.ndarray.tolist)


def _replace(path: Path, text: str) -> None:
    """Replace a file whole or not at all. A pipe or a device is written through."""
    if path.exists() and not path.is_file():
        path.write_text(text, encoding="utf-8")
        return
    target = Path(os.path.realpath(path))  # through a link, so that the link stays one
    if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("x", encoding="utf-8") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        if draft.exists():
            draft.unlink()
