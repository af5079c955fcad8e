"""The same state, in the form that Python reads fastest.

A namespace gives a field sooner than a named tuple does, and a memoryview gives one number in half
the time of an array. A view has the tuple's fields but not its methods, as in compiled code.
"""

from types import SimpleNamespace
from typing import NamedTuple, TypeVar, cast

import numpy as np

_Fields = TypeVar("_Fields", bound=NamedTuple)


def view_of(fields: _Fields) -> _Fields:
    """Give a view of a named tuple, and of those in it. It shares their arrays' numbers."""
    view = SimpleNamespace()
    for name, value in zip(fields._fields, fields):
        if isinstance(value, np.ndarray) and value.ndim == 1:
            value = value.data
        elif isinstance(value, tuple):
            value = view_of(cast(NamedTuple, value))
        setattr(view, name, value)
    return cast(_Fields, view)
