"""Parameters and labels as JSON, which has no tuples, arrays or bytes, and only text for keys."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._inputs.labels import plain, read_classes
from .._types import Array
from .document import numbers, require

_MOST_PADDING = 2**16  # characters that a text dtype may add to the longest label
_MOST_CHARACTERS = 2**24  # in all the labels, each at the width of their dtype


def encode_param(name: str, value: Any) -> Any:
    value = plain(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping):
        return {"dict": [[_label(key), encode_param(name, each)] for key, each in value.items()]}
    if isinstance(value, list | tuple):
        items = [encode_param(name, each) for each in value]
        return items if isinstance(value, list) else {"tuple": items}
    if name == "random_state":
        raise ValueError(
            "A random generator cannot be saved. Call set_params(random_state=<a number>) first."
        )
    return {"array": np.asarray(value, float).tolist()} if np.ndim(value) else float(value)


def decode_param(value: Any) -> Any:
    if not isinstance(value, dict):
        return list(map(decode_param, value)) if isinstance(value, list) else value
    ((tag, items),) = value.items()
    if tag == "bytes":
        return str.encode(items, "latin-1")
    if tag == "array":
        is_table = bool(items) and isinstance(items[0], list)
        return np.array([numbers(tag, row) for row in items] if is_table else numbers(tag, items))
    return {"dict": dict, "tuple": tuple}[tag](decode_param(list(items)))


def encode_classes(classes: Array) -> dict[str, Any]:
    kind = classes.dtype.kind
    values = classes.astype(str) if kind == "M" else classes
    return {"dtype": "T" if kind == "T" else classes.dtype.str, "values": list(map(_label, values))}


def decode_classes(stored: dict[str, Any]) -> Array:
    name, values = stored["dtype"], decode_param(list(stored["values"]))
    known = isinstance(name, str) and re.fullmatch(r"T|[<>|](O|[biufUS]\d{1,9}|M8\[\w+\])", name)
    require(known, f"the labels' dtype {name!r} is unknown")
    if name[1:2] in ("U", "S"):
        width, longest = int(name[2:]), max(map(len, values), default=0)
        is_sane = width <= longest + _MOST_PADDING and width * len(values) <= _MOST_CHARACTERS
        require(is_sane, f"the labels' dtype {name} is too wide")
    if name[1:2] == "S":  # version 1 has these as text
        values = [each.encode() if isinstance(each, str) else each for each in values]
    if name == "T" and not hasattr(np.dtypes, "StringDType"):  # before NumPy 2
        name = "|O"
    wanted = list(map(_label, values))
    with np.errstate(all="ignore"):
        classes = np.array(values, dtype=name)
    require(encode_classes(classes)["values"] == wanted, f"the labels do not fit dtype {name}")
    require(read_classes(classes, 1).tolist() == classes.tolist(), "the labels are not sorted")
    return classes


def _label(label: Any) -> Any:
    label = plain(label)
    if type(label) is bytes:
        return {"bytes": label.decode("latin-1")}
    if type(label) not in (bool, int, float, str):
        raise ValueError(
            f"The label {label!r} cannot be saved, as its type is {type(label).__name__}. "
            "Train with numbers, booleans or text as labels."
        )
    return label
