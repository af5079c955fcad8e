"""Compile a function, or take it from Numba's cache on disk."""

import contextlib
import functools
import hashlib
import inspect
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar

import numba
from numba.core import event

from .._threads import shielded
from .numba_loops import OPTIONS

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(
    function: _Function,
    types: tuple[Any, ...],
    variant: object,
    modules: Iterable[ModuleType],
    frees_lock: bool = False,
) -> _Function:
    """`variant` tells the function from others of the same code, and `modules` hold what it calls.

    `frees_lock` lets other threads run meanwhile, which is not worth it for one record.
    """
    # Numba names its cache's files after the function, and writes them without a lock. So each
    # kernel has a name of its own, which also changes with the code that is compiled into it.
    identity = repr(
        (variant, types, _described_code(function.__code__), *_described(modules))
    ).encode()
    function.__qualname__ = f"{function.__name__}_{hashlib.sha256(identity).hexdigest()[:16]}"
    if getattr(sys, "frozen", False):
        _place_beside_executable(function)
    try:
        return shielded(lambda: _compile(function, types, frees_lock))
    except Exception as error:
        message = f"Numba failed ({error}). Use engine='numpy', or reinstall it."
        raise ImportError(message) from error


def _place_beside_executable(function: Callable[..., Any]) -> None:
    """Give a frozen app one cache, wherever it is launched from.

    Numba picks the cache by the function's file, whose path there is relative.
    """
    code = function.__code__
    path = Path(sys.executable).parent / code.co_filename
    function.__code__ = code.replace(co_filename=str(path))


def _compile(function: _Function, types: tuple[Any, ...], frees_lock: bool) -> _Function:
    result: _Function
    dispatcher = numba.njit(nogil=frees_lock, **OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # there may be no folder to write to
        dispatcher.enable_caching()
    try:
        with event.install_listener("numba:compile", _Announcer()):  # which the cache spares
            result = dispatcher.compile(types)
    except Exception:
        with contextlib.suppress(Exception):
            dispatcher.recompile()  # which empties a damaged cache, for the next process
        result = numba.njit(nogil=frees_lock, **OPTIONS)(function).compile(types)
    return result


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: object) -> None:
        _announce()

    def on_end(self, ended: object) -> None:
        pass


@functools.cache  # so it is said once
def _announce() -> None:
    logging.getLogger("perceptron").warning(
        "Numba compiles once for this kind of model and data, which takes some seconds. It keeps "
        "the result on disk for later runs."
    )


def _described(modules: Iterable[ModuleType]) -> Iterator[object]:
    """Describe the code as it was imported. Its files may have changed since, or be missing."""
    for module in modules:
        for name, value in vars(module).items():
            if inspect.isfunction(value):
                yield _described_code(inspect.unwrap(value).__code__)
            elif isinstance(value, int | float):
                yield name, value
            elif hasattr(value, "_fields"):
                yield name, value._fields
            elif name == "STEPS":  # rules are known to compiled code by their indices
                yield [step.__name__ for step in value]


def _described_code(code: CodeType) -> object:
    constants = [
        _described_code(each) if isinstance(each, CodeType) else each for each in code.co_consts
    ]
    return code.co_code, code.co_names, constants
