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
from .._types import Array, Floats, Indices

_Function = TypeVar("_Function", bound=Callable[..., Any])
OPTIONS = {"error_model": "numpy", "_nrt": False, "fastmath": False}
_INLINED = OPTIONS | {"forceinline": True}
_PIECE = 128  # cells to fetch ahead at once; more would stall the processor


def compilable(function: _Function, **options: Any) -> _Function:
    """Let compiled code call a function. Python can still call it too."""
    register_jitable(**_INLINED | options)(function)
    return function


def _in_place_of(original: Callable[..., Any]) -> Callable[[_Function], _Function]:
    def register(loop: _Function) -> _Function:
        overload(original, _INLINED)(functools.wraps(loop)(lambda *types: loop))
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
    while cell < start + min(count, _PIECE):  # a range with a step costs more to set up
        _prefetch(values, cell)
        if columns is not None:
            _prefetch(columns, cell)
        cell += 8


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


@_in_place_of(ties.exact_gap)
def _exact_gap(
    x: Any, weights: Floats, bias: float, rival: Any, rival_bias: float, threshold: float
) -> float:
    """Only a record that meets no weight is settled here. NaN hands any other back to Python."""
    values, columns = x
    for i in range(len(values)):
        at = _column(columns, i)
        differs = weights[at] != 0 if rival is None else weights[at] != rival[at]
        if values[i] != 0 and (differs or not np.isfinite(values[i])):
            return math.nan
    return math.nan if rival_bias and threshold else bias - rival_bias - threshold


def sums_for(
    exact: bool, single: bool
) -> Callable[[Any, Floats, Indices, Floats, Any, int], float]:
    """Make the function that puts each active neuron's w·x in z, and gives the sum of x².

    For an exact rule it gives the sum of |x|. Then the sums may be reordered and fused, as the
    error bound covers any order.
    """

    def sums(x: Any, weights: Floats, active: Indices, z: Floats, table: Any, ahead: int) -> float:
        values, columns = x
        size = 0.0
        for position in range(1 if single else len(active)):
            n = 0 if single else active[position]
            row, total, size = weights[np.uintp(n)], 0.0, 0.0
            begin = 0
            while begin < len(values):
                fetch(table[0], table[1], ahead + begin, len(values) - begin)
                end = min(begin + _PIECE, len(values))
                for i in range(begin, end):
                    value = np.float64(values[np.uintp(i)])
                    total += value * row[_column(columns, i)]
                    size += abs(value) if exact else value * value
                begin = end
            z[np.uintp(n)] = total
        return size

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
