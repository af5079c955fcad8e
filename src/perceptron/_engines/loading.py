"""Load Numba's engine, only when it is needed."""

import functools
import sys
from types import ModuleType

from .._errors import import_extra
from .shielding import shielded


def numba_as_asked() -> ModuleType:
    """Give Numba's engine to a user who asked for it, or name the extra that is missing."""
    if not sys.modules.get("numba"):
        shielded(lambda: import_extra("numba", "fast"))
    return numba_engine()


@functools.cache
def numba_engine() -> ModuleType:
    def load() -> ModuleType:
        from . import numba  # spelt out, so that the tools that freeze an app find it

        return numba

    try:
        return shielded(load)
    except Exception as error:  # a broken installation can raise anything
        raise ImportError(f"Numba cannot be loaded ({error}). Use engine='numpy'.") from error
