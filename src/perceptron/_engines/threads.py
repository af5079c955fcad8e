"""`n_jobs`: share a layer's neurons among threads. No neuron reads another, so the bits stay."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np

from .._inputs.options import is_whole
from .._layer import Layer
from .._lesson import Lesson
from .._old_rule import Rule
from .._types import Indices

if TYPE_CHECKING:
    from . import Engine

_LEAST_WORK = 2**18  # products; fewer are done before a thread has started


def count_threads(n_jobs: object) -> int:
    """Count as scikit-learn does: None is 1, -1 is every processor, -2 all but one."""
    if n_jobs is None:
        return 1
    if not is_whole(n_jobs, -(2**31)) or not n_jobs:
        raise ValueError(f"n_jobs must be None or a whole number other than 0; got {n_jobs!r}.")
    count = int(n_jobs)  # type: ignore[call-overload]
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(count if count > 0 else max((usable or 1) + 1 + count, 1))


def in_threads(engine: "Engine", count: int) -> "Engine":
    return engine if count == 1 else functools.partial(_run, engine, count)


def _run(engine: "Engine", count: int, rule: Rule, layer: Layer, seen: Layer, part: Lesson) -> None:
    def run_some(active: Indices) -> None:
        with np.errstate(all="ignore"):  # which is each thread's own
            engine(rule, layer._replace(active=active), seen, part)

    work = len(part.rows) * part.features.cells_per_row * len(layer.active)
    own, *others = np.array_split(
        layer.active, min(count, len(layer.active), 1 + work // _LEAST_WORK)
    )
    with ThreadPoolExecutor(count) as pool:
        waiting = pool.map(run_some, others)
        run_some(own)
        list(waiting)
