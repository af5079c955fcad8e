"""Choose between the engines. They give the same bits, so the choice only affects time."""

import functools
import importlib
from collections.abc import Callable
from time import perf_counter
from typing import TypeAlias

from .._errors import import_extra
from .._types import EngineName
from . import numpy_engine
from .lesson import Batch
from .rule import Rule
from .state import State

# An engine runs the rule over a batch, and does nothing else.
Engine: TypeAlias = Callable[[Rule, State, Batch], None]

NUMBA_START_UP = 0.5  # seconds, with the kernel already in Numba's cache
_SMALL_BATCH = 64  # classroom tables never count towards loading Numba


class _Automatic:
    """Use NumPy until this process's time in it, spent and foreseen, would pay for Numba."""

    def __init__(self) -> None:
        self.seconds_in_numpy = 0.0
        self.worth_it: set[object] = set()  # layouts of data: Numba compiles once for each

    def run(self, certain_visits: int, rule: Rule, state: State, batch: Batch) -> None:
        features = batch.records.features
        layout = features.is_sparse, features.values.dtype if features.is_native else None
        is_small = len(batch.rows) < _SMALL_BATCH
        if not is_small and self.seconds_in_numpy > NUMBA_START_UP:
            self.worth_it.add(layout)
        if layout in self.worth_it:
            (_numba_if_usable() or numpy_engine.run)(rule, state, batch)
            return
        started = perf_counter()
        numpy_engine.run(rule, state, batch)
        if not is_small:
            seconds = perf_counter() - started
            self.seconds_in_numpy += seconds
            if seconds * certain_visits / len(batch.rows) > 2 * NUMBA_START_UP:
                self.worth_it.add(layout)


_automatic = _Automatic()


def choose_engine(name: EngineName, certain_visits: int) -> Engine:
    """`certain_visits` is how many records the call will visit, at the least."""
    if name == "numpy":
        return numpy_engine.run
    if name == "numba":
        import_extra("numba", "fast")
        return _numba_engine()
    return functools.partial(_automatic.run, certain_visits)


def _numba_engine() -> Engine:
    engine: Engine = importlib.import_module(".numba_engine", __package__).run
    return engine


@functools.cache
def _numba_if_usable() -> Engine | None:
    try:
        return _numba_engine()
    except ImportError:
        return None
