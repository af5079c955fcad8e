"""The names that 0.2.0 gave to tuple keys with NumPy scalars in them.

It named the key `("w", np.int64(3))` by that very text. An open model now names it `('w', 3)`.
"""

import ast
import re

import numpy as np

from ..._inputs.frames import Columns, names_of

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_NUMBER_TYPES = r"u?int(?:8|16|32|64)|u?longlong|u?intc|float(?:16|32|64)|complex(?:64|128)"
_TOKEN = re.compile(
    rf"""
      {_QUOTED}  # passed over whole, whatever it says
    | np\.(?P<boolean>True|False)_
    | np\.(?:str|bytes)_\((?P<text>b?{_QUOTED})\)
    | np\.(?P<type>{_NUMBER_TYPES})\((?P<number>[^()]+)\)
    | np\.timedelta64\((?P<duration>-?\d+,'\w+')\)
    | (?P<opening>\b\w+\(|\()  # of another object, or of a tuple
    | (?P<closing>\))
    """,
    re.VERBOSE,
)


def migrated(columns: Columns) -> Columns:
    """Give the names that the same keys have now. Each keeps its place, and so its weights.

    Where two would become one, the name stays with the feature that has it already, or goes to the
    first. The other keeps its old name, which a text key still reaches.
    """
    old_names = names_of(columns)
    if not old_names:
        return columns
    if list(old_names) != sorted(old_names):
        return columns  # dicts' keys were sorted. These are a frame's labels, named now as then
    taken = set(old_names)
    names = []
    for old in old_names:
        new = _name_now(old)
        names.append(old if new in taken else new)
        taken.add(new)
    return tuple(names)


def _name_now(name: str) -> str:
    if not (name.startswith("(") and name.endswith(")") and "np." in name):
        return name
    openings: list[str] = []

    def rewritten(token: re.Match[str]) -> str:
        if token["opening"]:
            openings.append(token["opening"])
        elif token["closing"]:
            openings.pop()
        elif set(openings) == {"("}:  # a scalar in a named tuple or a set is named as it was
            return _as_python(token)
        return token[0]

    try:
        return _TOKEN.sub(rewritten, name)
    except (IndexError, OverflowError, SyntaxError, TypeError, ValueError):
        return name  # a text key that only looks like a tuple


def _as_python(token: re.Match[str]) -> str:
    """Spell a NumPy scalar as the Python value that it holds."""
    if token["number"]:
        value = np.dtype(token["type"]).type(token["number"]).item()
        if isinstance(value, int) and value != int(token["number"]):
            raise OverflowError  # as NumPy 2 does, where NumPy 1 wraps around
        return repr(value)
    if token["duration"]:
        return repr(np.timedelta64(*ast.literal_eval(token["duration"])).item())
    return token["boolean"] or token["text"] or token[0]
