"""Numba's engine. It compiles `rule.py`, and hands back any record that rounding leaves open."""

import contextlib
import functools
import inspect
import math
import sys
from typing import Any

import numba
import numpy as np
from numba.extending import overload_method

from .. import _old_rule as rules
from .._exact import bounds, grids, products, ties
from .._exact.bounds import error_bound, norm_bound
from .._inputs.features import record_at
from .._layer import BIAS, LABEL, MARGIN, SCALE, Layer
from .._lesson import Lesson
from .._old_rule import Rule, Visit, contest, learn, net_input
from .._types import Array, Floats
from . import loops, readable
from .loops import OPTIONS, compilable, record
from .shield import shielded
from .sources import RULE_DIGEST, digest_of

_cache_has_failed: set[tuple[bool, ...]] = set()
_DIGEST = RULE_DIGEST + digest_of(loops)
_NO_WEIGHTS, _IN_ORDER = np.empty(0), np.empty(0, np.intp)

for module in (rules, products):
    for _, function in inspect.getmembers(module, inspect.isfunction):
        if function.__module__ == module.__name__:
            compilable(function)
for helper in (ties.settle, grids.snap_number, bounds.error_bound):
    compilable(helper)


@overload_method(numba.types.BaseNamedTuple, "step", jit_options=OPTIONS)  # type: ignore[untyped-decorator]
@functools.wraps(Rule.step)
def _step(rule: Any, *types: Any) -> Any:
    """Compile only the rule in use, so that more rules cost no more time."""
    return rule.instance_class.step if issubclass(rule.instance_class, Rule) else None


def run(rule: Rule, layer: Layer, seen: Layer, lesson: Lesson) -> None:
    features, rows = lesson.features, lesson.rows
    matrix = features.values
    if not features.is_native:
        matrix, rows = features.take(rows), range(len(rows))
    if features.is_sparse:
        table: Any = tuple(map(_read_only, (matrix.data, matrix.indices, matrix.indptr)))
    else:
        table = _read_only(matrix.ravel()), None, None
    order = (rows.start, _IN_ORDER) if isinstance(rows, range) else (0, rows)
    labels, weights = lesson.visited()
    labels, weights = labels.astype(np.intp), _NO_WEIGHTS if weights is None else weights
    if not rule.exact:
        features.check_finite()
    kind = (
        rule.exact,
        rule.exact and rule.passive,
        len(layer.neurons) == 1,
        features.is_sparse,
        layer.multiclass,
    )
    summed = layer.learners
    arguments = (
        rule,
        layer,
        seen,
        summed,
        table,
        *order,
        labels,
        weights,
        np.empty(len(layer.neurons)),
    )
    peak, done = norm_bound(seen.weights), 0  # no weight is larger than `peak`
    while done < len(rows):
        done, first, peak = _call(kind, arguments, done, peak)
        if done < len(rows):
            features.check_finite()  # NaN and infinity end up here too
            values, columns = record_at(matrix, rows[done])
            weight = weights.item(done) if len(weights) else 1.0
            visit = Visit((values.astype(np.float64), columns), weight, done)
            for n in layer.active[first:].tolist():
                readable.teach(rule, layer, seen, n, visit, labels.item(done))
            peak, done = max(peak, norm_bound(seen.weights[:, columns])), done + 1


def _call(kind: tuple[bool, ...], arguments: tuple[Any, ...], done: int, peak: float) -> Any:
    """The kernel itself never raises, so any error comes from Numba, before anything is learnt."""
    for cached in (True, False):
        kernel = _kernel(*kind, cached and kind not in _cache_has_failed, _types_of(*arguments[:3]))
        try:
            if not kernel.signatures:
                shielded(kernel, *arguments, sys.maxsize, peak)  # compiles, and visits nothing
            return kernel(*arguments, done, peak)
        except Exception as error:
            _cache_has_failed.add(kind)
            failure = error
            with contextlib.suppress(Exception):
                kernel.recompile()  # which empties a damaged cache, for the next process
    raise ImportError(
        f"Numba failed ({failure}). Use engine='numpy', or reinstall it."
    ) from failure


def _types_of(rule: Rule, *layers: Layer) -> object:
    """Numba 0.60 can take one named tuple's type for another's, so each gets its own kernel."""
    arrays = [array for layer in layers for array in (layer.weights, layer.lag)]
    return type(rule), *(each.flags.c_contiguous or (each.flags.f_contiguous,) for each in arrays)


@functools.cache
def _kernel(
    exact: bool,
    filters: bool,
    single: bool,
    sparse: bool,
    multiclass: bool,
    cached: bool,
    types: object,
) -> Any:
    sums = loops.sums_for(exact, single, sparse)

    def visit_all(
        rule: Rule,
        layer: Layer,
        seen: Layer,
        summed: Array,
        table: Any,
        first: int,
        order: Array,
        labels: Array,
        weights: Floats,
        z: Floats,
        done: int,
        peak: float,
    ) -> tuple[int, int, float]:
        """Give the visit and the neuron at which Python must take over, and the new peak."""
        is_plain = not (rule.sigmoid or rule.linear or rule.tunes or rule.l2)
        if layer.multiclass != multiclass or (exact and not is_plain):
            return done, 0, peak  # never so, but it lets the compiler drop the other branches
        values, columns, starts = table
        width = layer.weights.shape[1]
        for i in range(done, len(labels)):
            # `ahead` is the first of the cells to fetch while this row is added up.
            if len(order):
                row, later = order[np.uintp(i)], order[np.uintp(min(i + 4, len(order) - 1))]
                ahead = _start_of(starts, later, width)
                if sparse and not single:  # then it is their weights, so the cells come sooner
                    loops.fetch(values, columns, ahead, 16)
                    ahead = _start_of(starts, order[min(i + 1, len(order) - 1)], width)
            else:
                row = first + i
                ahead = _start_of(starts, row + (not single), width) + 512 * single
            x = record(values, columns, starts, row, width)
            size, label = sums(x, seen.weights, summed, z, table, ahead), labels[np.uintp(i)]
            weight = weights[np.uintp(i)] if len(weights) else 1.0
            visit = Visit(x, weight, i, (size + rule.fit_bias) * (1 + multiclass))
            if multiclass:
                top, largest = -math.inf, 0.0
                for k in range(len(z)):
                    bias = seen.neurons[k, BIAS]
                    z[k] = z[k] + bias if exact else seen.neurons[k, SCALE] * z[k] + bias
                    top, largest = (
                        max(top, -math.inf if k == label else z[k]),
                        max(largest, abs(bias)),
                    )
                doubt = error_bound(len(x[0]), size * peak + largest) if exact else 0.0
                if filters and z[label] - top - seen.neurons[0, MARGIN] > 2 * doubt:
                    continue
                rival, lead = contest(seen, label, x, z, doubt, exact)
                if exact and math.isnan(lead):
                    return i, 0, peak
                peak += abs(learn(rule, layer, label, visit, 1.0, lead, rival)[-1]) * size
            else:
                for position in range(1 if single else len(summed)):
                    n = 0 if single else summed[np.uintp(position)]
                    neuron = seen.neurons[n]
                    y = 2.0 * (label == neuron[LABEL]) - 1.0
                    net = z[n] + neuron[BIAS] if exact else neuron[SCALE] * z[n] + neuron[BIAS]
                    if exact:
                        gap = y * net - neuron[MARGIN]
                        doubt = error_bound(len(x[0]), size * peak + abs(neuron[BIAS]))
                        if filters and gap > doubt:
                            continue
                        if not abs(gap) > doubt:
                            net = net_input(seen, n, x, y)
                            if math.isnan(net):
                                return i, position, peak
                    peak += abs(learn(rule, layer, n, visit, y, net, None)[-1]) * size
        return len(labels), 0, peak

    # Numba's cache watches only this file, so the name tells it of edits to the others.
    visit_all.__qualname__ = (
        f"visit_all_{exact:d}{filters:d}{single:d}{sparse:d}{multiclass:d}_{_DIGEST}"
    )
    dispatcher = numba.njit(nogil=True, **OPTIONS)(visit_all)
    if cached:
        with contextlib.suppress(
            RuntimeError, AttributeError
        ):  # there may be no folder to write to
            dispatcher.enable_caching()
    return dispatcher


@compilable
def _start_of(starts: Array | None, row: int, width: int) -> Any:
    if starts is None:
        return row * width
    return np.intp(starts[row])


def _read_only(array: Array) -> Array:
    """Numba compiles anew for read-only arrays, so let all be read-only."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
