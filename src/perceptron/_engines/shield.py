"""Keep Ctrl-C away from Numba's imports, which would stay half done for the whole process."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def shielded(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call in another thread. Ctrl-C ends the wait at once, and the call runs to its end."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(function, *arguments).result()
    finally:
        pool.shutdown(wait=False)
