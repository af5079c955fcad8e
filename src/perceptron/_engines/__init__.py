"""Engines: ways to run `visit` over many records. All end on the same weights.

An engine may skip the records that are clearly right. It passes the others to `visit`.
"""

import functools
import logging
import os
from collections.abc import Callable
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np

from .._core.layer import Layer
from .._core.options import VisitOptions
from .._core.weights import Weights
from .._inputs.entries import Entries
from .._inputs.options import is_whole
from .._scaling.scaler import Scaler
from .._threads import Worker
from .._types import Data, EngineName, Floats, Indices
from . import numpy as numpy_engine
from . import python
from .loading import load_numba
from .training_set import TrainingSet

# The layer learns from the records, and z comes from the weights: its own, except in a batch.
Engine: TypeAlias = Callable[[VisitOptions, Layer, Weights, TrainingSet], None]

# Work is counted, not timed, so that a program takes the same path on any machine. The unit is
# about a microsecond of NumPy's engine.
NUMBA_START_UP = 500_000  # with the kernel already in Numba's cache
_SMALL_TABLE = 64  # classroom tables never count towards loading Numba
_LEAST_PRODUCTS = 2**18  # for a thread; fewer are done before it has started


def choose_engine(name: EngineName, certain_visits: int, threads: int) -> Engine:
    """`certain_visits` is how many records the call will visit, at the least."""
    engine: Engine = numpy_engine.run
    if name == "auto":
        engine = functools.partial(automatic.run, certain_visits)
    elif name == "numba":
        engine = load_numba().run
    return engine if threads == 1 else functools.partial(_in_threads, engine, threads)


class RecordVisitor(Protocol):
    is_spent: bool  # ask for a new one, which will be faster

    def learn_one(self, entries: Entries, label: int, weight: float) -> None: ...


@runtime_checkable
class Estimating(Protocol):
    """A compiled visitor also predicts."""

    z: Floats

    def estimate(self, entries: Entries) -> float:
        """Put each neuron's z for a record in `z`, and give a bound on their errors."""


def record_visitor(
    name: EngineName, options: VisitOptions, layer: Layer, scaler: Scaler | None
) -> RecordVisitor:
    """Give the engine for single records."""
    if name == "numba":
        visitor: RecordVisitor = load_numba().Visitor(options, layer, scaler)
        return visitor
    if name == "auto":
        return automatic.record_visitor(options, layer, scaler)
    return python.Visitor(options, layer, layer.weights, scaler)


class _CountingVisitor(python.Visitor):
    """Python's engine, until the work that it has done would have paid for Numba."""

    def __init__(
        self, options: VisitOptions, layer: Layer, scaler: Scaler | None, work: list[float]
    ) -> None:
        super().__init__(options, layer, layer.weights, scaler)
        self._work = work
        self._work_per_entry = 2 if scaler else 0.1

    def learn_one(self, entries: Entries, label: int, weight: float, t: int = 0) -> None:
        self._work[0] += 15 + self._work_per_entry * len(entries.values)
        self.is_spent = self._work[0] > NUMBA_START_UP
        super().learn_one(entries, label, weight, t)


class Automatic:
    """Use NumPy until this process's work in it, done and foreseen, would pay for Numba."""

    def __init__(self) -> None:
        self.work = 0.0
        self.numba_error: ImportError | None = None
        self.has_advised = False
        self.worth_it: set[object] = set()  # variants: Numba compiles once for each
        self.record_work: dict[object, list[float]] = {}  # on single records, for each variant

    def record_visitor(
        self, options: VisitOptions, layer: Layer, scaler: Scaler | None
    ) -> RecordVisitor:
        variant = options.exact, options.sigmoid, layer.multiclass, layer.n_neurons > 1, not scaler
        work = self.record_work.setdefault(variant, [0.0])
        if work[0] <= NUMBA_START_UP:
            return _CountingVisitor(options, layer, scaler, work)
        if not self.numba_error:
            try:
                return record_visitor("numba", options, layer, scaler)
            except ImportError as error:
                self.numba_error = error
        self._advise()
        return record_visitor("numpy", options, layer, scaler)

    def run(
        self,
        certain_visits: int,
        options: VisitOptions,
        layer: Layer,
        scoring: Weights,
        data: TrainingSet,
    ) -> None:
        features, n_rows = data.features, len(data.rows)
        form = "sparse" if features.is_sparse else features.dtype.char
        variant = options.exact, layer.multiclass, form
        if n_rows >= _SMALL_TABLE and self.work > NUMBA_START_UP:
            self.worth_it.add(variant)
        if variant in self.worth_it and not self.numba_error:
            try:
                load_numba().run(options, layer, scoring, data)
                return
            except ImportError as error:
                self.numba_error = error
        work = numpy_engine.run_and_count(options, layer, scoring, data)
        if n_rows >= _SMALL_TABLE:
            self.work += work
            if work * certain_visits / n_rows > 2 * NUMBA_START_UP:
                self.worth_it.add(variant)
        if self.work > 2 * NUMBA_START_UP:
            self._advise()

    def _advise(self) -> None:
        """Say once why Numba is not in use, when it would have saved much time."""
        if not self.numba_error or self.has_advised:
            return
        self.has_advised = True
        logging.getLogger("perceptron").warning(
            "Training goes on with NumPy, and would be far faster with Numba. %s "
            "engine='numpy' silences this.",
            self.numba_error,
        )


automatic = Automatic()


def count_threads(n_jobs: Data) -> int:
    """Count as scikit-learn does: None is 1, -1 is every processor, -2 all but one."""
    if n_jobs is None:
        return 1
    if not is_whole(n_jobs, -(2**31)) or not n_jobs:
        raise ValueError(f"n_jobs must be None or a whole number other than 0; got {n_jobs!r}.")
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(n_jobs if n_jobs > 0 else max((usable or 1) + 1 + n_jobs, 1))


def _in_threads(
    engine: Engine,
    count: int,
    options: VisitOptions,
    layer: Layer,
    scoring: Weights,
    data: TrainingSet,
) -> None:
    """Share the neurons among threads. No neuron reads another, so the result is the same."""

    def run_some(active: Indices) -> None:
        with np.errstate(all="ignore"):  # which is each thread's own
            engine(options, layer._replace(active=active), scoring, data)

    products = len(data.rows) * data.features.entries_per_row * len(layer.active)
    count = min(count, len(layer.active), 1 + products // _LEAST_PRODUCTS)
    if data.scaler:  # which must take in each record once
        count = 1
    own, *others = np.array_split(layer.active, count)
    workers: list[Worker[None]] = []
    try:
        for active in others:
            workers.append(Worker(functools.partial(run_some, active)))
        run_some(own)
    finally:  # so that none is still at work when a failed call is taken back
        for worker in workers:
            worker.join()
    for worker in workers:
        worker.result()
