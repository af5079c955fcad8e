"""Engines run the rule over some records. They filter and add, and they decide nothing.

All give the same bits, so the choice between them only affects time.
"""

import functools
import importlib
import sys
from collections.abc import Callable
from time import perf_counter
from typing import TypeAlias

from .._errors import import_extra
from .._layer import Layer
from .._lesson import Lesson
from .._old_rule import Rule
from .._types import EngineName
from . import sources as sources
from . import vectorised
from .shield import shielded
from .threads import in_threads

# Of the two layers, the first learns and z comes from the second. Online, they are the same one.
Engine: TypeAlias = Callable[[Rule, Layer, Layer, Lesson], None]

NUMBA_START_UP = 0.5  # seconds, with the kernel already in Numba's cache
_SMALL_LESSON = 64  # classroom tables never count towards loading Numba


class _Automatic:
    """Use NumPy until this process's time in it, spent and foreseen, would pay for Numba."""

    def __init__(self) -> None:
        self.seconds_in_numpy = 0.0
        self.numba_has_failed = False
        self.worth_it: set[object] = set()  # kinds of work: Numba compiles once for each

    def run(
        self, certain_visits: int, rule: Rule, layer: Layer, seen: Layer, lesson: Lesson
    ) -> None:
        features = lesson.features
        kind = type(rule), rule.exact, layer.multiclass, features.is_sparse or features.values.dtype
        is_small = len(lesson.rows) < _SMALL_LESSON
        if not is_small and self.seconds_in_numpy > NUMBA_START_UP:
            self.worth_it.add(kind)
        if kind in self.worth_it and not self.numba_has_failed:
            try:
                return _numba_engine()(rule, layer, seen, lesson)
            except ImportError:
                self.numba_has_failed = True
        started = perf_counter()
        vectorised.run(rule, layer, seen, lesson)
        if not is_small:
            seconds = perf_counter() - started
            self.seconds_in_numpy += seconds
            if seconds * certain_visits / len(lesson.rows) > 2 * NUMBA_START_UP:
                self.worth_it.add(kind)


_automatic = _Automatic()


def choose_engine(name: EngineName, certain_visits: int, threads: int) -> Engine:
    """`certain_visits` is how many records the call will visit, at the least."""
    engine: Engine = functools.partial(_automatic.run, certain_visits)
    if name == "numpy":
        engine = vectorised.run
    elif name == "numba":
        if not sys.modules.get("numba"):
            shielded(import_extra, "numba", "fast")
        engine = _numba_engine()
    return in_threads(engine, threads)


@functools.cache
def _numba_engine() -> Engine:
    try:
        engine: Engine = shielded(importlib.import_module, ".compiled", __package__).run
    except Exception as error:  # a broken installation can raise anything
        raise ImportError(f"Numba cannot be loaded ({error}). Use engine='numpy'.") from error
    return engine
