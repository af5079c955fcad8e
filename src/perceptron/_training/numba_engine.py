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
_THRESHOLD, _SIGMOID, _LINEAR = range(3)
_KINDS = {"step": _THRESHOLD, "sign": _THRESHOLD, "sigmoid": _SIGMOID, "linear": _LINEAR}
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
    first, order = (rows.start, _IN_ORDER) if isinstance(rows, range) else (0, rows)
    weights = _NONE if batch.weights is None else batch.weights
    constants = (
        _KINDS[rule.activation],
        float(rule.low),
        rule.at_zero == "positive",
        rule.at_zero == "mistake",
        rule.rate,
        rule.margin,
        rule.fit_bias,
        rule.scale,
        rule.tie_width,
    )
    done = 0
    while done < len(rows):
        s = state
        done, s.bias, s.bias_lag, s.visits, s.updates, s.mistakes, s.loss = _visit(
            *cells,
            *(first, order, batch.high, weights, constants),
            *(s.weights, _NONE if s.lag is None else s.lag),
            (done, s.bias, s.bias_lag, s.visits, s.updates, s.mistakes, s.loss),
        )
        if done < len(rows):
            x, where = record_at(matrix, rows[done])
            weight = weights.item(done) if len(weights) else 1.0
            learn(rule, state, (x.astype(np.float64), where), bool(batch.high[done]), weight)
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
def _visit(
    values: Array,
    columns: Array | None,
    starts: Array | None,
    first: int,
    order: Array,
    high: Array,
    record_weights: Floats,
    constants: tuple[int, float, bool, bool, float, float, bool, float, float],
    weights: Floats,
    lag: Floats,
    progress: tuple[int, float, float, int, int, int, float],
) -> tuple[int, float, float, int, int, int, float]:
    kind, low, tie_is_high, tie_is_mistake, rate, margin, fit_bias, scale, tie_width = constants
    done, bias, bias_lag, visits, updates, mistakes, loss = progress
    while done < len(high):
        start, count = _span(starts, order[done] if len(order) else first + done, len(weights))
        if done + 4 < len(order):
            ahead, length = _span(starts, order[done + 4], len(weights))
            for cell in range(ahead, ahead + min(length, 256), 8):
                _prefetch(values, cell)
        else:
            for cell in range(start + 512, start + 512 + min(count, 256), 8):
                _prefetch(values, cell)
        side = 2.0 * high[done] - 1.0
        weight = record_weights[done] if len(record_weights) else 1.0

        if kind == _THRESHOLD:
            z, size = _dot_and_size(values, columns, start, count, weights)
            gap = side * (z + bias) - margin
            doubt = (count + 4) * EPSILON * (size + abs(bias)) + UNDERFLOW
            is_wrong = False
            if not gap > doubt:
                if gap < -doubt:
                    is_wrong = True
                elif doubt < tie_width or (
                    gap == 0 and _only_zeros(values, columns, start, count, weights)
                ):
                    is_wrong = margin == 0 and (tie_is_mistake or tie_is_high != high[done])
                else:
                    break
            if not is_wrong:
                visits += 1
                done += 1
                continue
            error = side * (1.0 - low)
        else:
            z = _dot_from_left(values, columns, start, count, weights) + bias
            is_wrong = (z >= 0 if tie_is_high else z > 0) != high[done]
            target = 1.0 if high[done] else low
            if kind == _LINEAR:
                error = target - z
                loss += weight * (0.5 * error * error)
            else:
                small = math.exp(-abs(z))
                error = target - (1.0 if z >= 0 else small) / (1.0 + small)
                loss += weight * (max(-side * z, 0.0) + math.log1p(small))

        mistakes += is_wrong
        if error != 0:
            step = rate * weight * error
            bias_change = step if fit_bias else 0.0
            _add(weights, 1.0, step, values, columns, start, count, scale)
            bias = _snap(bias + bias_change, scale)
            updates += 1
            if len(lag):
                _add(lag, float(visits), step, values, columns, start, count, scale)
                bias_lag = _snap(bias_lag + visits * bias_change, scale)
        visits += 1
        done += 1
    return done, bias, bias_lag, visits, updates, mistakes, loss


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
    values: Array, columns: Array | None, start: int, count: int, weights: Floats
) -> tuple[float, float]:
    total = size = 0.0
    for i in range(count):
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
    scale: float,
) -> None:
    for i in range(count):
        x, column = _cell(values, columns, start, i)
        sums[column] = _snap(sums[column] + times * (step * x), scale)


@_compiled(fastmath=False)
def _snap(value: float, scale: float) -> float:
    if scale == 0:
        return value
    units = value * scale
    return np.rint(units) / scale if abs(units) < WEIGHT_LIMIT else value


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
