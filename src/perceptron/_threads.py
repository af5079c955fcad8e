"""Our own threads, and the lock on what the whole process shares.

`concurrent.futures` would not do, as it refuses all work once a script's main thread has ended.
"""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

_Result = TypeVar("_Result")

# Held while Numba loads or compiles, and while the filters of warnings are changed. A fork waits
# for it, or the child would be left with those half done.
PROCESS_LOCK = threading.RLock()


class Worker(threading.Thread, Generic[_Result]):
    """Calls a function in a new thread, at once."""

    def __init__(self, function: Callable[[], _Result]) -> None:
        super().__init__()
        self._function = function
        self._error: BaseException | None = None
        self.start()

    def run(self) -> None:
        try:
            self._result = self._function()
        except BaseException as error:
            self._error = error

    def result(self) -> _Result:
        self.join()
        if self._error:
            raise self._error
        return self._result


def shielded(function: Callable[[], _Result]) -> _Result:
    """Call a function that neither Ctrl-C nor a fork may cut short, such as Numba's import."""

    def holding_lock() -> _Result:
        with PROCESS_LOCK:
            return function()

    if threading.current_thread() is threading.main_thread():  # the only one that gets Ctrl-C
        return Worker(holding_lock).result()
    return holding_lock()
