"""The loops that Numba compiles, once for each kind of model and data."""

import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

import numba
import numpy as np

from .. import rule
from .._core import estimate, multiclass, prior, record, visit, weights
from .._core.layer import Layer
from .._core.options import VisitOptions
from .._core.record import Record
from .._core.weights import Weights
from .._exact import grids, products, ties
from .._scaling import online, statistics, transform, zeros
from .._scaling.online import observe
from .._scaling.scaler import Scaler
from .._scaling.statistics import ScalerView
from .._scaling.transform import REFUSED, listed, transform_to_learn, transform_to_predict
from .._threads import shielded
from .._types import Floats, Indices
from . import numba_loops, python
from .numba_cache import compiled
from .numba_loops import (
    Table,
    compilable,
    dot_and_squared_norm,
    fetch,
    fetch_weights,
    squared_norm,
    start_of,
)
from .python import DONE

_COMPILED_MODULES = (
    rule,
    visit,
    multiclass,
    prior,
    weights,
    statistics,
    zeros,
    online,
    transform,
    estimate,
    grids,
    products,
    ties,
    python,
)

for _module in _COMPILED_MODULES:
    for _, _function in inspect.getmembers(_module, inspect.isfunction):
        if _function.__module__ == _module.__name__ and _function not in numba_loops.REPLACED:
            compilable(_function)


class State(NamedTuple):
    """What learns."""

    options: VisitOptions
    layer: Layer
    scoring: Weights
    scaler: Any  # a `ScalerView`, or None

    @classmethod
    def of(
        cls, options: VisitOptions, layer: Layer, scoring: Weights, scaler: Scaler | None
    ) -> "State":
        # The layer's fields share `numbers`, whose layout would only multiply the kernels.
        layer = layer._replace(numbers=np.empty((0, 0)))
        view: ScalerView | None = scaler.view() if scaler else None
        return cls(options, layer, scoring.with_own_buffers(), view)


class Visits(NamedTuple):
    """Which of a table's rows to visit."""

    first: int  # the rows follow each other from this one on,
    order: Indices  # unless this lists them
    labels: Indices
    weights: Floats  # empty, if all are 1
    norms: Floats  # each visit's |x|², or 0 until it is known; empty, if none are kept


class Variant(NamedTuple):
    """What a kernel takes as constant, so that the compiler can drop the other branches."""

    exact: bool
    multiclass: bool
    softmax: bool
    has_one_neuron: bool
    scales: bool
    is_dense: bool


class Arguments(NamedTuple):
    state: State
    table: Table
    visits: Visits


# It takes the visit to start at, and gives the visit and the neuron at which Python must take over.
Kernel: TypeAlias = Callable[[Arguments, int], tuple[int, int]]
# It takes only what it needs, as Numba unpacks every array of every argument at each call.
Estimator: TypeAlias = Callable[[Weights, ScalerView | None, Table], float]


class RecordKernels(NamedTuple):
    """For a table of one record."""

    visit_all: Kernel
    estimate_all: Estimator


_kernels: dict[object, Kernel] = {}
_record_kernels: dict[object, RecordKernels] = {}


def kernel_for(arguments: Arguments) -> Kernel:
    """Give the compiled function for such arguments. It is called without a check of types."""
    variant, key = _variant_and_key(arguments)
    if key not in _kernels:
        types = _types_of(arguments, 0)
        _kernels[key] = compiled(
            _visit_all_for(variant), types, variant, _modules(), frees_lock=True
        )
    return _kernels[key]


def record_kernels_for(arguments: Arguments) -> RecordKernels:
    variant, key = _variant_and_key(arguments)
    if key not in _record_kernels:
        state = arguments.state
        visit_types = _types_of(arguments, 0)
        estimate_types = _types_of(state.scoring, state.scaler, arguments.table)
        _record_kernels[key] = RecordKernels(
            visit_all=compiled(_visit_all_for(variant), visit_types, variant, _modules()),
            estimate_all=compiled(_estimate_all_for(variant), estimate_types, variant, _modules()),
        )
    return _record_kernels[key]


def _types_of(*arguments: object) -> tuple[Any, ...]:
    return shielded(lambda: tuple(map(numba.typeof, arguments)))  # which imports more modules


def _modules() -> list[ModuleType]:
    """Give all that is compiled into a kernel."""
    return [*_COMPILED_MODULES, record, numba_loops, sys.modules[__name__]]


def _variant_and_key(arguments: Arguments) -> tuple[Variant, object]:
    """The key stands for Numba's types, whose own look-up takes longer than a small chunk does."""
    state, layer = arguments.state, arguments.state.layer
    variant = Variant(
        exact=state.options.exact,
        multiclass=layer.multiclass,
        softmax=layer.multiclass and state.options.sigmoid,
        has_one_neuron=layer.n_neurons == 1,
        scales=state.scaler is not None,
        is_dense=arguments.table.columns is None,
    )
    arrays = [*layer.weights, *state.scoring, *arguments.table]
    if state.scaler is not None:
        arrays += state.scaler.layouts()
    layouts = [
        (each.dtype.char, each.flags.c_contiguous, each.flags.f_contiguous)
        for each in arrays
        if isinstance(each, np.ndarray)
    ]
    return variant, (variant, *layouts)


def _estimate_all_for(variant: Variant) -> Estimator:
    scales = variant.scales
    estimate_one = estimate.estimate
    sparse_entries = numba_loops.sparse_entries

    def estimate_all(weights: Weights, scaler: Any, table: Table) -> float:
        """Put each neuron's z for the one record in `weights.z`, and give a bound on the errors."""
        raw_columns, raw_values = sparse_entries(table, 0, 0)
        columns: Any
        values: Any
        if scales:
            size = transform_to_predict(scaler, raw_columns, raw_values)
            if size == REFUSED:
                return np.inf
            columns, values = listed(scaler, size)
        else:
            columns, values = raw_columns, raw_values
        errors = 0.0
        for n in range(len(weights.w)):
            offset = weights.average_offset[n] if weights.averages else weights.w[n]
            weights.z[n], error = estimate_one(weights, n, weights.w[n], offset, columns, values)
            errors += error  # and not their maximum, which would drop a NaN
        return errors

    return estimate_all


def _visit_all_for(variant: Variant) -> Kernel:
    # Numba takes only plain variables for constants.
    exact = variant.exact
    has_one_neuron = variant.has_one_neuron
    scales = variant.scales
    reads_once = exact and has_one_neuron
    entries_of = numba_loops.dense_entries if variant.is_dense else numba_loops.sparse_entries
    visit_one = python.visit_for(variant.multiclass, variant.softmax)
    visit_unless_right = (
        python.visit_multiclass_unless_right if variant.multiclass else python.visit_unless_right
    )

    def visit_all(arguments: Arguments, start: int) -> tuple[int, int]:
        state, table, visits = arguments.state, arguments.table, arguments.visits
        options = state.options
        layer = state.layer
        scoring = state.scoring
        scaler = state.scaler
        is_smooth = options.sigmoid or options.linear
        is_plain = not (is_smooth or options.tunes or options.l2 or options.follows_prior)
        if options.exact != exact or (exact and not is_plain):
            return start, 0  # never so, but it tells the compiler
        neurons = (0,) if has_one_neuron else layer.active
        width = layer.weights.w.shape[1]
        keeps_norms = not exact and len(visits.norms) > 0
        last = len(visits.labels) - 1
        for t in range(start, len(visits.labels)):
            # `ahead` is the first of the entries to fetch from memory while this row is read.
            if len(visits.order):
                row = visits.order[np.uintp(t)]
                following = visits.order[np.uintp(min(t + 1, last))]
                ahead = start_of(table.starts, visits.order[np.uintp(min(t + 4, last))], width)
            else:
                row = visits.first + t
                following = visits.first + min(t + 1, last)
                if has_one_neuron:
                    ahead = start_of(table.starts, row, width) + 512
                else:
                    ahead = start_of(table.starts, row + 1, width)
            if not has_one_neuron:
                fetch_weights(scoring.w, neurons, table.columns, table.starts, following)

            label = visits.labels[np.uintp(t)]
            weight = visits.weights[np.uintp(t)] if len(visits.weights) else 1.0
            elapsed = t if options.online else 0  # a batch is one tick of the clock
            raw_columns, raw_values = entries_of(table, row, width)
            if scales:
                if scaler.observes:
                    observe(scaler, layer.weights, raw_columns, raw_values, weight, elapsed)
                if not scaler.scales_records:
                    continue
                size, weight = transform_to_learn(scaler, raw_columns, raw_values, weight)
                columns, values = listed(scaler, size)
            else:
                columns, values = raw_columns, raw_values

            if reads_once:
                product, length = dot_and_squared_norm(scoring.w[0], columns, values, table, ahead)
                scoring.z[0] = product + scoring.bias[0]  # an exact rule has no scale
            elif keeps_norms and visits.norms[np.uintp(t)]:
                length = visits.norms[np.uintp(t)]
                fetch(table.values, table.columns, ahead, min(len(values), 128))
            else:
                length = squared_norm(values, table, ahead, exact or not options.needs_q)
            if keeps_norms:
                visits.norms[np.uintp(t)] = length

            x = Record(columns, values, length, label, weight, elapsed, is_scored=reads_once)
            if exact:
                neuron = visit_unless_right(options, layer, scoring, neurons, x)
                if neuron != DONE:
                    return t, neuron
            else:
                visit_one(options, layer, scoring, neurons, x, None)
        return len(visits.labels), DONE

    return visit_all
