"""The loops over a record's cells, for Numba. Here a dense record's columns are None.

Unsigned indices spare Numba's test for negative ones, which would prevent vector instructions.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload, register_jitable

from .. import _vectors
from .._exact import ties
from .._exact.grids import snap_number
from .._exact.products import is_moderate, is_surely_long, two_product, two_sum
from .._types import Array, Floats, Indices

_Function = TypeVar("_Function", bound=Callable[..., Any])
OPTIONS = {"error_model": "numpy", "_nrt": False, "fastmath": False}
_INLINED = OPTIONS | {"forceinline": True}
_PIECE = 128  # cells to fetch ahead at once; more would stall the processor


def compilable(function: _Function, **options: Any) -> _Function:
    """Let compiled code call a function. Python can still call it too."""
    register_jitable(**_INLINED | options)(function)
    return function


def _in_place_of(
    original: Callable[..., Any], options: Any = _INLINED
) -> Callable[[_Function], _Function]:
    def register(loop: _Function) -> _Function:
        overload(original, options)(functools.wraps(loop)(lambda *types: loop))
        return loop

    return register


@compilable
def record(values: Array, columns: Array | None, starts: Any, row: int, width: int) -> Any:
    if columns is None:
        return _slice(values, row * width, width), None
    start, count = starts[row], starts[row + 1] - starts[row]
    return _slice(values, start, count), _slice(columns, start, count)


@compilable
def _column(columns: Array | None, i: int) -> Any:
    if columns is None:
        return np.uintp(i)
    return np.uintp(columns[np.uintp(i)])


@compilable
def fetch(values: Array, columns: Array | None, start: int, count: int) -> None:
    cell = start
    while cell < start + count:  # a range with a step costs more to set up
        _prefetch(values, cell)
        if columns is not None:
            _prefetch(columns, cell)
        cell += 64 // values.itemsize


@_in_place_of(_vectors.add)
def _add(sums: Floats, times: float, step: float, x: Any, grid: float) -> None:
    values, columns = x
    for i in range(len(values)):
        at = _column(columns, i)
        sums[at] = snap_number(sums[at] + times * (step * np.float64(values[np.uintp(i)])), grid)


@_in_place_of(_vectors.mix)
def _mix(target: Floats, share: float, other: Floats, other_share: float) -> None:
    for i in range(len(target)):
        target[i] = share * target[i] + other_share * other[i]


@_in_place_of(ties.dot_and_size)
def _dot_and_size(x: Any, weights: Floats) -> tuple[float, float]:
    values, columns = x
    total = size = 0.0
    for i in range(len(values)):
        product = np.float64(values[np.uintp(i)]) * weights[_column(columns, i)]
        total, size = total + product, size + abs(product)
    return total, size


@_in_place_of(ties.exact_gap, OPTIONS)  # rare, so not worth inlining
def _exact_gap(
    x: Any, weights: Floats, bias: float, rival: Any, rival_bias: float, threshold: float
) -> float:
    """Settle in floats what they can. NaN hands the rest back to Python and its decimals."""
    values, columns = x
    total, count, is_long = (0.0, 0.0, 0.0, 0.0), 0, False
    for i in range(len(values)):
        at, value = _column(columns, i), np.float64(values[np.uintp(i)])
        ours, theirs = weights[at], 0.0 if rival is None else rival[at]
        if value != 0 and (ours != theirs or not np.isfinite(value)):
            for number in (value, ours, theirs):
                if not is_moderate(number):
                    return math.nan
                is_long = is_long or is_surely_long(number)
            for term in two_product(value, ours) + two_product(value, -theirs):
                total = _gather(total, term) if term else total
            count += 1
    if not (count or (rival_bias and threshold)):
        return bias - rival_bias - threshold  # whose sign no reading of the decimals changes
    for term in (bias, -rival_bias, -threshold):
        total = _gather(total, term)
    first, second, third, lost = total
    first, second = two_sum(first, second)
    second, third = two_sum(second, third)
    gap, second = two_sum(first, second)
    return gap if is_long and abs(gap) >= 2 * (lost + abs(second) + abs(third)) else math.nan


@compilable
def _gather(total: Any, term: float) -> Any:
    """Add to a sum that is kept in three floats, and count what even they lose."""
    first, term = two_sum(total[0], term)
    second, term = two_sum(total[1], term)
    third, term = two_sum(total[2], term)
    return first, second, third, total[3] + abs(term)


def sums_for(exact: bool, single: bool, sparse: bool) -> Callable[..., float]:
    """Make the function that puts each wanted neuron's w·x in z, and gives the sum of x².

    For an exact rule it gives the sum of |x|. Then the sums may be reordered and fused, as the
    error bound covers any order. Otherwise each is added up from the left.
    """

    def one(x: Any, weights: Floats, wanted: Indices, z: Floats, table: Any, ahead: int) -> float:
        (values, columns), row = x, weights[0]
        total, size, begin = 0.0, 0.0, 0
        while begin < len(values):
            end = min(begin + _PIECE, len(values))
            fetch(table[0], table[1], ahead + begin, end - begin)
            for i in range(begin, end):
                value = np.float64(values[np.uintp(i)])
                total += value * row[_column(columns, i)]
                size += abs(value) if exact else value * value
            begin = end
        z[0] = total
        return size

    def five_at_a_time(
        x: Any, weights: Floats, wanted: Indices, z: Floats, table: Any, ahead: int
    ) -> float:
        values, last, size = x[0], len(wanted) - 1, 0.0
        share = len(values) // (last // 5 + 1) + 1
        for first in range(0, len(wanted), 5):
            fetch(table[0], None, ahead + first // 5 * share, share)
            a, b, c = wanted[first], wanted[min(first + 1, last)], wanted[min(first + 2, last)]
            d, e = wanted[min(first + 3, last)], wanted[min(first + 4, last)]
            w_a, w_b, w_c, w_d, w_e = weights[a], weights[b], weights[c], weights[d], weights[e]
            z_a = z_b = z_c = z_d = z_e = size = 0.0
            for i in range(len(values)):
                value = np.float64(values[i])
                z_a, z_b, z_c = z_a + value * w_a[i], z_b + value * w_b[i], z_c + value * w_c[i]
                z_d, z_e = z_d + value * w_d[i], z_e + value * w_e[i]
                size += abs(value) if exact else value * value
            z[a], z[b], z[c], z[d], z[e] = z_a, z_b, z_c, z_d, z_e
        return size

    def side_by_side(
        x: Any, weights: Floats, wanted: Indices, z: Floats, table: Any, ahead: int
    ) -> float:
        (values, columns), size, by_feature = x, 0.0, weights.T
        low, high = np.uintp(wanted[0]), np.uintp(wanted[-1] + 1)
        for cell in range(ahead, min(ahead + len(values), len(table[1]))):
            fetch(by_feature[_column(table[1], cell)], None, wanted[0], wanted[-1] + 8 - wanted[0])
        for n in range(low, high):
            z[n] = 0.0
        for i in range(0, len(values) - 3, 4):
            a, b, c, d = values[i], values[i + 1], values[i + 2], values[i + 3]
            w_a, w_b = by_feature[_column(columns, i)], by_feature[_column(columns, i + 1)]
            w_c, w_d = by_feature[_column(columns, i + 2)], by_feature[_column(columns, i + 3)]
            for n in range(low, high):
                z[n] = z[n] + a * w_a[n] + b * w_b[n] + c * w_c[n] + d * w_d[n]
        for i in range(len(values) // 4 * 4, len(values)):
            a, w_a = values[i], by_feature[_column(columns, i)]
            for n in range(low, high):
                z[n] += a * w_a[n]
        for value in values:
            size += abs(value) if exact else value * value
        return size

    sums = one if single else side_by_side if sparse else five_at_a_time
    return compilable(sums, fastmath={"reassoc", "contract"} if exact else False)


@intrinsic  # type: ignore[untyped-decorator]
def _slice(typing_context: Any, array: Any, start: Any, count: Any) -> Any:
    """`array[start : start + count]`, without the checks that cost as much as a short record."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        part = context.make_array(array)(context, builder, arguments[0])
        part.data, part.nitems = builder.gep(part.data, [arguments[1]]), arguments[2]
        part.shape = builder.insert_value(part.shape, arguments[2], 0)
        return part._getvalue()

    return array(array, numba.intp, numba.intp), generate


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
