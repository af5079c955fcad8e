"""The rule, compiled. It repeats `rule.py`, and hands back any record that rounding leaves open."""

import contextlib
import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from .._decimals import EPSILON, UNDERFLOW, WEIGHT_LIMIT
from .._inputs.features import record_at
from .._types import Array, Floats
from .lesson import Batch
from .rule import Rule, learn
from .state import State

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Constants = tuple[bool, float, bool, bool, float, float, bool, float, float]
_Progress = tuple[int, float, float, int, int, int, float]
_PIECE = 128  # cells to fetch ahead at once; more would stall the processor
_NONE = np.empty(0)
_IN_ORDER = np.empty(0, np.intp)


def run(rule: Rule, state: State, batch: Batch) -> None:
    """Visit each record of the batch in turn."""
    features, rows = batch.records.features, batch.rows
    matrix = features.values
    if not features.is_native:
        matrix, rows = features.take(rows), range(len(rows))
    if features.is_sparse:
        cells: Any = tuple(map(_read_only, (matrix.data, matrix.indices, matrix.indptr)))
    else:
        cells = _read_only(matrix.ravel()), None, None
    visits = (rows.start, _IN_ORDER) if isinstance(rows, range) else (0, rows)
    weights = _NONE if batch.weights is None else batch.weights
    constants = (
        *(rule.activation == "linear", float(rule.low)),
        *(rule.at_zero == "positive", rule.at_zero == "mistake"),
        *(rule.rate, rule.margin, rule.fit_bias, rule.grid, rule.tie_width),
    )
    if rule.smooth:
        batch.records.check()
    kernel: Any = _visit_smooth if rule.smooth else _visit_threshold
    lag = _NONE if state.lag is None else state.lag
    done, s = 0, state
    while done < len(rows):
        progress = done, s.bias, s.bias_lag, s.visits, s.updates, s.mistakes, s.loss
        done, s.bias, s.bias_lag, s.visits, s.updates, s.mistakes, s.loss = kernel(
            *cells, *visits, batch.high, weights, constants, state.weights, lag, progress
        )
        if done < len(rows):
            batch.records.check()  # NaN and infinity end up here too
            x, columns = record_at(matrix, rows[done])
            weight = weights.item(done) if len(weights) else 1.0
            learn(rule, state, (x.astype(np.float64), columns), bool(batch.high[done]), weight)
            done += 1


def _read_only(array: Array) -> Array:
    """Numba compiles anew for read-only arrays, so let all be read-only."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _compiled(**options: Any) -> Callable[[_Function], _Function]:
    def compile_lazily(function: _Function) -> _Function:
        dispatcher = numba.njit(nogil=True, error_model="numpy", _nrt=False, **options)(function)
        # There may be no folder to write to. Then each process compiles for itself.
        with contextlib.suppress(RuntimeError, AttributeError):
            dispatcher.enable_caching()
        return cast(_Function, dispatcher)

    return compile_lazily


@_compiled(fastmath=False)
def _visit_threshold(
    values: Array,
    columns: Array | None,
    starts: Array | None,
    first: int,
    order: Array,
    high: Array,
    record_weights: Floats,
    constants: _Constants,
    weights: Floats,
    lag: Floats,
    progress: _Progress,
) -> _Progress:
    _, low, tie_is_high, tie_is_mistake, rate, margin, fit_bias, grid, tie_width = constants
    done, bias, bias_lag, visits, updates, mistakes, loss = progress
    visits_before = visits - done
    stop = len(high)
    for i in range(done, len(high)):
        start, count, ahead = _next_record(values, columns, starts, first, order, i, weights)
        side = 2.0 * high[np.uintp(i)] - 1.0
        z, size = _dot_and_size(values, columns, start, 0, min(count, _PIECE), weights)
        piece = _PIECE
        while piece < count:
            _fetch(values, columns, ahead + piece, _PIECE)
            end = min(piece + _PIECE, count)
            more_z, more_size = _dot_and_size(values, columns, start, piece, end, weights)
            z, size, piece = z + more_z, size + more_size, end
        gap = side * (z + bias) - margin
        doubt = (count + 4) * EPSILON * (size + abs(bias)) + UNDERFLOW
        if gap > doubt:
            continue
        if not gap < -doubt:
            is_tie = doubt < tie_width or (
                gap == 0 and _only_zeros(values, columns, start, count, weights)
            )
            if not is_tie:
                stop = i
                break
            if margin > 0 or (tie_is_high == high[i] and not tie_is_mistake):
                continue
        step = side * (rate * (1.0 - low))
        if len(record_weights):
            step *= record_weights[i]
        bias, bias_lag = _update(
            values,
            columns,
            start,
            count,
            step,
            fit_bias,
            grid,
            weights,
            bias,
            lag,
            bias_lag,
            visits_before + i,
        )
        updates += 1
        mistakes += 1
    return stop, bias, bias_lag, visits_before + stop, updates, mistakes, loss


@_compiled(fastmath=False)
def _visit_smooth(
    values: Array,
    columns: Array | None,
    starts: Array | None,
    first: int,
    order: Array,
    high: Array,
    record_weights: Floats,
    constants: _Constants,
    weights: Floats,
    lag: Floats,
    progress: _Progress,
) -> _Progress:
    is_linear, low, tie_is_high, _, rate, _, fit_bias, _, _ = constants
    done, bias, bias_lag, visits, updates, mistakes, loss = progress
    for i in range(done, len(high)):
        start, count, _ = _next_record(values, columns, starts, first, order, i, weights)
        weight = record_weights[i] if len(record_weights) else 1.0
        target = 1.0 if high[i] else low
        z = _dot_from_left(values, columns, start, count, weights) + bias
        if is_linear:
            error = target - z
            loss += weight * (0.5 * error * error)
        else:
            small = math.exp(-abs(z))
            error = target - (1.0 if z >= 0 else small) / (1.0 + small)
            loss += weight * (max(-z if high[i] else z, 0.0) + math.log1p(small))
        mistakes += (z >= 0 if tie_is_high else z > 0) != high[i]
        if error != 0:
            step = rate * weight * error
            bias, bias_lag = _update(
                values,
                columns,
                start,
                count,
                step,
                fit_bias,
                0.0,
                weights,
                bias,
                lag,
                bias_lag,
                visits,
            )
            updates += 1
        visits += 1
    return len(high), bias, bias_lag, visits, updates, mistakes, loss


@_compiled(fastmath=False, forceinline=True)
def _update(
    values: Array,
    columns: Array | None,
    start: int,
    count: int,
    step: float,
    fit_bias: bool,
    grid: float,
    weights: Floats,
    bias: float,
    lag: Floats,
    bias_lag: float,
    visits: int,
) -> tuple[float, float]:
    bias_change = step if fit_bias else 0.0
    _add(weights, 1.0, step, values, columns, start, count, grid)
    if len(lag):
        _add(lag, float(visits), step, values, columns, start, count, grid)
        bias_lag = _snap(bias_lag + visits * bias_change, grid)
    return _snap(bias + bias_change, grid), bias_lag


@_compiled(fastmath=False, forceinline=True)
def _next_record(
    values: Array,
    columns: Array | None,
    starts: Array | None,
    first: int,
    order: Array,
    i: int,
    weights: Floats,
) -> tuple[int, int, int]:
    """Give where visit i's cells start, how many there are, and where to fetch ahead."""
    width = len(weights)
    if len(order):
        start, count = _span(starts, order[i], width)
        ahead, _ = _span(starts, order[min(i + 4, len(order) - 1)], width)
    else:
        start, count = _span(starts, first + i, width)
        ahead = start + 512
    _fetch(values, columns, ahead, min(count, _PIECE))
    return start, count, ahead


@_compiled(fastmath=False, forceinline=True)
def _fetch(values: Array, columns: Array | None, start: int, count: int) -> None:
    cell = start
    while cell < start + count:  # a range with a step costs more to set up
        _prefetch(values, cell)
        if columns is not None:
            _prefetch(columns, cell)
        cell += 8


# Numba drops the branches for the other layout, as `columns` and `starts` are None for dense data.
# Unsigned indices spare its test for negative ones, which would prevent vector instructions.


@_compiled(fastmath=False)
def _span(starts: Array | None, row: int, width: int) -> tuple[Any, Any]:
    if starts is None:
        return row * width, width
    return np.intp(starts[row]), np.intp(starts[row + 1] - starts[row])


@_compiled(fastmath=False)
def _cell(values: Array, columns: Array | None, start: int, i: int) -> tuple[Any, Any]:
    at = np.uintp(start + i)
    if columns is None:
        return np.float64(values[at]), np.uintp(i)
    return np.float64(values[at]), np.uintp(columns[at])


# Only this sum may be reordered and fused: `doubt` covers any order.
@_compiled(fastmath={"reassoc", "contract"}, forceinline=True)
def _dot_and_size(
    values: Array, columns: Array | None, start: int, begin: int, end: int, weights: Floats
) -> tuple[float, float]:
    total = size = 0.0
    for i in range(begin, end):
        x, column = _cell(values, columns, start, i)
        product = x * weights[column]
        total += product
        size += abs(product)
    return total, size


@_compiled(fastmath=False)
def _dot_from_left(
    values: Array, columns: Array | None, start: int, count: int, weights: Floats
) -> float:
    total = 0.0
    for i in range(count):
        x, column = _cell(values, columns, start, i)
        total += x * weights[column]
    return total


@_compiled(fastmath=False)
def _only_zeros(
    values: Array, columns: Array | None, start: int, count: int, weights: Floats
) -> bool:
    for i in range(count):
        x, column = _cell(values, columns, start, i)
        if x != 0 and weights[column] != 0:
            return False
    return True


@_compiled(fastmath=False, forceinline=True)
def _add(
    sums: Floats,
    times: float,
    step: float,
    values: Array,
    columns: Array | None,
    start: int,
    count: int,
    grid: float,
) -> None:
    for i in range(count):
        x, column = _cell(values, columns, start, i)
        sums[column] = _snap(sums[column] + times * (step * x), grid)


@_compiled(fastmath=False)
def _snap(value: float, grid: float) -> float:
    if grid == 0:
        return value
    units = value * grid
    return np.rint(units) / grid if abs(units) < WEIGHT_LIMIT else value


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Ask the processor for `array[index]` ahead of its use. An index out of range is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(hint, [address, word(0), word(3), word(1)])  # read, keep close, data

    return numba.void(array, index), generate
