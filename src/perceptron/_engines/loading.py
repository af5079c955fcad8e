"""Load Numba's engine, only when it is needed."""

import functools
from types import ModuleType

from .._errors import import_extra
from .._threads import shielded


@functools.cache
def load_numba() -> ModuleType:
    """Give Numba's engine, or raise an ImportError that says why there is none."""

    def load() -> ModuleType:
        from . import numba  # spelt out, so that the tools that freeze an app find it

        return numba

    try:
        return shielded(load)
    except Exception as error:  # a broken installation can raise anything
        import_extra("numba", "fast")  # which names the extra, if Numba itself is missing
        raise ImportError(f"Numba cannot be loaded ({error}). Use engine='numpy'.") from error
