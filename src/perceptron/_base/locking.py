"""One lock for each model, so that any threads may call it at once."""

import functools
import itertools
import os
import threading
import weakref
from collections.abc import Callable
from typing import TypeVar, cast

from .._threads import PROCESS_LOCK

_Method = TypeVar("_Method", bound=Callable[..., object])


class _OwnLock:
    """Makes an object's lock at its first use, so a copy or an unpickled model gets a new one."""

    def __set_name__(self, kind: type, name: str) -> None:
        self._name = name
        self._made: weakref.WeakValueDictionary[int, threading.RLock]
        self._made = weakref.WeakValueDictionary()
        self._numbers = itertools.count()

    def __get__(self, owner: object, kind: type | None = None) -> "threading.RLock":
        lock = threading.RLock()
        if owner is None:
            return lock
        self._made[next(self._numbers)] = lock
        kept: threading.RLock = vars(owner).setdefault(self._name, lock)  # one of two threads wins
        return kept

    def all_in_use(self) -> "list[threading.RLock]":
        """Give every object's lock, the oldest first, which is the order in which calls nest."""
        locks = [reference() for reference in self._made.valuerefs()]
        return [lock for lock in locks if lock is not None]


class Locked:
    _lock = _OwnLock()  # held while the model is read or changed
    _file_lock = _OwnLock()  # keeps saves in order, so that no older one replaces a newer


_forking = threading.local()


def _take_every_lock() -> None:
    """Wait for the calls under way, so that a forked child has whole models and free locks."""
    _forking.locks = []
    for name in ("_file_lock", "_lock"):  # as `save` takes them
        for lock in vars(Locked)[name].all_in_use():
            lock.acquire()
            _forking.locks.append(lock)
    PROCESS_LOCK.acquire()  # last, as a call takes it while it holds its model's
    _forking.locks.append(PROCESS_LOCK)


def _free_every_lock() -> None:
    while _forking.locks:
        _forking.locks.pop().release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_take_every_lock, after_in_parent=_free_every_lock, after_in_child=_free_every_lock
    )


def _holding(name: str, method: _Method) -> _Method:
    @functools.wraps(method)
    def call(self: Locked, *args: object, **kwargs: object) -> object:
        lock = getattr(self, name)
        if lock._is_owned():  # by this very thread, which is in the middle of another call
            raise RuntimeError(
                "This model is in the middle of another call, as when a signal handler interrupts "
                "one. Exit from the handler, as with sys.exit(), and save in a `finally`."
            )
        # Not `with`: in Python 3.14, Ctrl-C just after it has taken the lock leaves that held.
        try:
            lock.acquire()
            return method(self, *args, **kwargs)
        finally:
            try:  # noqa: SIM105 (Ctrl-C could come as `suppress` starts)
                lock.release()
            except RuntimeError:  # Ctrl-C came while it waited for the lock
                pass

    return cast(_Method, call)


def locked(method: _Method) -> _Method:
    """Hold the model's lock for the whole of a method, which may call no other such method."""
    return _holding("_lock", method)


def one_save_at_a_time(method: _Method) -> _Method:
    return _holding("_file_lock", method)
