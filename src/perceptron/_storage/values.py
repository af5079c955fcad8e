"""Parameters and labels as JSON, which has no tuples, arrays or bytes, and only text for keys."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from .._activations import name_of
from .._inputs.labels import plain, read_classes
from .._types import Array, Data, Label
from .fields import numbers, require

Json: TypeAlias = bool | int | float | str | Sequence["Json"] | Mapping[str, "Json"] | None

# NumPy's code for a dtype, such as "<U5": the byte order, the kind and the size.
# Text of any length is just "T".
_DTYPE = re.compile(r"T|[<>|](O|[biufUS]\d{1,9}|M8\[\w+\])")
_CONTAINERS = {"dict": dict, "tuple": tuple}
_MOST_PADDING = 2**16  # characters that a text dtype may add to the longest label
_MOST_CHARACTERS = 2**24  # in all the labels, each at the width of their dtype


def encode_param(name: str, value: Data) -> Json:
    """What JSON lacks becomes an object with one key, its tag, as in {"tuple": [1, 2]}."""
    value = plain(name_of(value))
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping):
        pairs = [[_encode_label(key), encode_param(name, each)] for key, each in value.items()]
        return {"dict": pairs}
    if isinstance(value, list):
        return [encode_param(name, each) for each in value]
    if isinstance(value, tuple):
        return {"tuple": [encode_param(name, each) for each in value]}
    if name == "random_state":
        raise ValueError(
            "A random generator cannot be saved. Call set_params(random_state=<a number>) first."
        )
    if np.ndim(value) == 0:
        return float(value)
    return {"array": np.asarray(value, float).tolist()}


def decode_param(value: Data) -> Data:
    """Give a parameter as the user gave it, from what the user's file holds."""
    if isinstance(value, list):
        return [decode_param(each) for each in value]
    if not isinstance(value, dict):
        return value
    [(tag, content)] = value.items()
    if tag == "bytes":
        return str.encode(content, "latin-1")
    if tag == "array":
        is_table = bool(content) and isinstance(content[0], list)
        if is_table:
            return np.array([numbers(tag, row) for row in content])
        return np.array(numbers(tag, content))
    container = _CONTAINERS[tag]
    return container(decode_param(list(content)))


def encode_classes(classes: Array) -> dict[str, Json]:
    kind = classes.dtype.kind
    dtype = "T" if kind == "T" else classes.dtype.str
    labels = classes.astype(str) if kind == "M" else classes  # dates go as text
    return {"dtype": dtype, "values": [_encode_label(label) for label in labels]}


def decode_classes(stored: dict[str, Data]) -> Array:
    dtype = stored["dtype"]
    labels = decode_param(list(stored["values"]))
    is_known = isinstance(dtype, str) and _DTYPE.fullmatch(dtype) is not None
    require(is_known, f"the labels' dtype {dtype!r} is unknown")
    kind_and_size = dtype.lstrip("<>|")
    if kind_and_size.startswith(("U", "S")):  # a small file must not ask for a huge array
        width = int(kind_and_size.lstrip("US"))
        longest = max(map(len, labels), default=0)
        is_sane = width <= longest + _MOST_PADDING and width * len(labels) <= _MOST_CHARACTERS
        require(is_sane, f"the labels' dtype {dtype} is too wide")
    if kind_and_size.startswith("S"):  # version 1 has these as text
        labels = [each.encode() if isinstance(each, str) else each for each in labels]
    if dtype == "T" and not hasattr(np.dtypes, "StringDType"):  # before NumPy 2
        dtype = "|O"

    wanted = [_encode_label(label) for label in labels]
    with np.errstate(all="ignore"):
        classes = np.array(labels, dtype=dtype)
    require(encode_classes(classes)["values"] == wanted, f"the labels do not fit dtype {dtype}")
    in_order = read_classes(classes, at_least=1)
    require(in_order.tolist() == classes.tolist(), "the labels are not sorted")
    return classes


def _encode_label(label: Label) -> Json:
    label = plain(label)
    if type(label) is bytes:
        return {"bytes": label.decode("latin-1")}
    if type(label) not in (bool, int, float, str):
        raise ValueError(
            f"The label {label!r} cannot be saved, as its type is {type(label).__name__}. "
            "Train with numbers, booleans or text as labels."
        )
    encoded: Json = label
    return encoded
