"""Keep Ctrl-C away from Numba's imports."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Result = TypeVar("_Result")


def shielded(function: Callable[[], _Result]) -> _Result:
    """Call in another thread, as Ctrl-C would leave Numba's imports half done for good."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(function).result()
    finally:
        pool.shutdown(wait=False)
