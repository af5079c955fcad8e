"""The arithmetic on a record's entries, tuned for Numba. Most are the loops of `_core/record.py`.

Unsigned indices spare Numba's test for negative ones, which would prevent vector instructions.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload, register_jitable

from .. import rule
from .._core import record
from .._core.record import Record
from .._exact import grids, ties
from .._exact.products import is_moderate, is_surely_long, two_product, two_sum
from .._types import Array, Floats

_Function = TypeVar("_Function", bound=Callable[..., Any])
OPTIONS = {"error_model": "numpy", "_nrt": False, "fastmath": False}
REPLACED = (rule.apply_formula, ties.gap_of_neuron)  # so their Python is not compiled
_INLINED = OPTIONS | {"forceinline": True}
_ANY_ORDER = {"reassoc", "contract"}
_PIECE = 1024  # bytes to fetch ahead at once; more would stall the processor


def compilable(function: _Function, **options: Any) -> _Function:
    """Let compiled code call a function. Python can still call it too."""
    register_jitable(**_INLINED | options)(function)
    return function


def _in_place_of(original: Any, options: Any = _INLINED) -> Callable[[_Function], _Function]:
    def register(loop: _Function) -> _Function:
        overload(original, options)(functools.wraps(loop)(lambda *types: loop))
        return loop

    return register


def _in_both_orders(loop: Any) -> tuple[Any, Any]:
    """Give a loop that adds up from the left, and a twin that the compiler may reorder."""
    twin = type(loop)(loop.__code__, loop.__globals__)
    twin.__qualname__ += "_in_any_order"
    return compilable(loop), compilable(twin, fastmath=_ANY_ORDER)


class Table(NamedTuple):
    """The records' entries, row after row. A dense table has only values."""

    values: Array
    columns: Any
    starts: Any  # where each row's entries begin


@overload(operator.getitem, _INLINED)  # type: ignore[untyped-decorator]
def _column_of_dense_record(columns: Any, i: Any) -> Any:
    """A dense record's columns are an unsigned range, which Numba cannot index by itself."""

    def item(columns: Any, i: Any) -> Any:
        return columns.start + np.uintp(i) * columns.step

    return item if columns == numba.types.unsigned_range_state64_type else None


@overload(record.dot, _INLINED)  # type: ignore[untyped-decorator]
def _dot(w: Any, neurons: Any, x: Any, z: Any, in_any_order: Any) -> Any:
    """Pick the loop by the arguments' types."""
    is_one = isinstance(neurons, numba.types.BaseTuple)
    is_dense = isinstance(x[Record._fields.index("columns")], numba.types.RangeType)
    if is_one:
        from_left, reordered = _ONE
    elif is_dense:
        from_left, reordered = _DENSE
    else:
        from_left, reordered = _SPARSE

    def dot(w: Any, neurons: Any, x: Any, z: Any, in_any_order: Any) -> None:
        if in_any_order:
            reordered(w, neurons, x, z)
        else:
            from_left(w, neurons, x, z)

    return dot


def _one(w: Floats, neurons: Any, x: Any, z: Floats) -> None:
    row, total = w[neurons[0]], 0.0
    for i in range(len(x.values)):
        total += row[x.columns[i]] * x.values[i]
    z[neurons[0]] = total


def _five_at_a_time(w: Floats, neurons: Array, x: Any, z: Floats) -> None:
    values, last = x.values, len(neurons) - 1
    for first in range(0, len(neurons), 5):
        a = neurons[first]
        b = neurons[min(first + 1, last)]  # past the end, the last one is worked out again
        c = neurons[min(first + 2, last)]
        d = neurons[min(first + 3, last)]
        e = neurons[min(first + 4, last)]
        w_a, w_b, w_c, w_d, w_e = w[a], w[b], w[c], w[d], w[e]
        z_a = z_b = z_c = z_d = z_e = 0.0
        for i in range(len(values)):
            value = np.float64(values[i])
            z_a += value * w_a[i]
            z_b += value * w_b[i]
            z_c += value * w_c[i]
            z_d += value * w_d[i]
            z_e += value * w_e[i]
        z[a], z[b], z[c], z[d], z[e] = z_a, z_b, z_c, z_d, z_e


def _side_by_side(w: Floats, neurons: Array, x: Any, z: Floats) -> None:
    columns, values, by_feature = x.columns, x.values, w.T
    low, high = np.uintp(neurons[0]), np.uintp(neurons[-1] + 1)
    for n in range(low, high):
        z[n] = 0.0
    for i in range(0, len(values) - 3, 4):
        a, b, c, d = values[i], values[i + 1], values[i + 2], values[i + 3]
        w_a, w_b = by_feature[columns[i]], by_feature[columns[i + 1]]
        w_c, w_d = by_feature[columns[i + 2]], by_feature[columns[i + 3]]
        for n in range(low, high):
            z[n] = z[n] + a * w_a[n] + b * w_b[n] + c * w_c[n] + d * w_d[n]
    for i in range(len(values) // 4 * 4, len(values)):
        a, w_a = values[i], by_feature[columns[i]]
        for n in range(low, high):
            z[n] += a * w_a[n]


def _squares(values: Array, table: Table, ahead: int) -> float:
    total, begin = 0.0, 0
    while begin < len(values):
        end = min(begin + _PIECE // _item_size(values), len(values))
        fetch(table.values, table.columns, ahead + begin, end - begin)
        for i in range(begin, end):
            value = np.float64(values[np.uintp(i)])
            total += value * value
        begin = end
    return total


_ONE, _DENSE, _SPARSE = map(_in_both_orders, (_one, _five_at_a_time, _side_by_side))
_squares_from_left, _squares_reordered = _in_both_orders(_squares)


@compilable
def squared_norm(values: Array, table: Table, ahead: int, in_any_order: bool) -> float:
    """Give |x|², and meanwhile fetch as many of the table's entries, from `ahead` on."""
    if in_any_order:
        return float(_squares_reordered(values, table, ahead))
    return float(_squares_from_left(values, table, ahead))


@functools.partial(compilable, fastmath=_ANY_ORDER)
def dot_and_squared_norm(
    w: Floats, columns: Any, values: Array, table: Table, ahead: int
) -> tuple[float, float]:
    """`squared_norm` in any order, which finds one neuron's w·x on the way."""
    product = squares = 0.0
    begin = 0
    while begin < len(values):
        end = min(begin + _PIECE // _item_size(values), len(values))
        fetch(table.values, table.columns, ahead + begin, end - begin)
        for i in range(np.uintp(begin), np.uintp(end)):
            value = np.float64(values[i])
            product += w[columns[i]] * value
            squares += value * value
        begin = end
    return product, squares


@compilable
def dense_entries(table: Table, row: int, width: int) -> Any:
    """Give a row's columns and values."""
    return range(np.uintp(width)), _slice(table.values, row * width, width)


@compilable
def sparse_entries(table: Table, row: int, width: int) -> Any:
    start = table.starts[row]
    count = table.starts[row + 1] - start
    return _slice(table.columns, start, count), _slice(table.values, start, count)


@compilable
def start_of(starts: Array | None, row: int, width: int) -> Any:
    if starts is None:
        return row * width
    return np.intp(starts[row])


@compilable
def fetch_weights(w: Floats, neurons: Any, columns: Array | None, starts: Any, row: int) -> None:
    """Fetch the weights that a sparse row will meet."""
    if columns is not None:
        for entry in range(starts[row], starts[row + 1]):
            fetch(w.T[columns[np.uintp(entry)]], None, neurons[0], neurons[-1] + 8 - neurons[0])


@compilable
def fetch(values: Array, columns: Array | None, start: int, count: int) -> None:
    entry = start
    while entry < start + count:  # a range with a step costs more to set up
        _prefetch(values, entry)
        if columns is not None:
            _prefetch(columns, entry)
        entry += 64 // _item_size(values)


def _chain_of_steps(first: int) -> Callable[..., float]:
    """Numba cannot index a tuple of functions, so try the rules from `first` on, one by one."""
    step = rule.STEPS[first]
    is_last = first == len(rule.STEPS) - 1
    later = None if is_last else compilable(_chain_of_steps(first + 1))

    def apply_formula(
        rule: int, rate: float, error: float, output: float, y: float, shortfall: float, q: float
    ) -> float:
        if later is not None:  # noqa: SIM102 (Numba drops only a branch that stands alone)
            if rule != first:
                return later(rule, rate, error, output, y, shortfall, q)
        return step(rate, error, output, y, shortfall, q)

    apply_formula.__qualname__ += f"_from_{first}"
    return apply_formula


_in_place_of(rule.apply_formula)(_chain_of_steps(0))


@_in_place_of(record.mix)
def _mix(target: Floats, share: float, other: Floats, other_share: float) -> None:
    for i in range(len(target)):
        target[i] = share * target[i] + other_share * other[i]


@_in_place_of(record.add_multiple)
def _add_multiple(w: Floats, step: float, x: Any) -> None:
    for i in range(len(x.values)):
        w[x.columns[i]] += step * x.values[i]


@_in_place_of(record.add_multiple_times)
def _add_multiple_times(total: Floats, times: float, step: float, x: Any) -> None:
    for i in range(len(x.values)):
        total[x.columns[i]] += times * (step * x.values[i])


@_in_place_of(record.snap_entries)
def _snap_entries(w: Floats, x: Any, grid: float) -> None:
    for j in x.columns:
        w[j] = grids.snap_number(w[j], grid)


@_in_place_of(ties.gap_of_neuron, OPTIONS)  # rare, so not worth inlining
def _gap_of_neuron(w: Floats, bias: Floats, n: int, rival: Any, x: Any, threshold: float) -> float:
    """Settle in floats what they can. NaN hands the rest back to Python and its decimals."""
    total = _LongSum(0.0, 0.0, 0.0, 0.0)
    count = 0
    is_long = False
    values, columns = x
    for j, x_j in zip(columns, values):
        value = np.float64(x_j)
        ours = w[n, j]
        theirs = 0.0 if rival is None else w[rival, j]
        if value != 0 and (ours != theirs or not np.isfinite(value)):
            for number in (value, ours, theirs):
                if not is_moderate(number):
                    return math.nan
                is_long = is_long or is_surely_long(number)
            for term in two_product(value, ours) + two_product(value, -theirs):
                if term:
                    total = _gather(total, term)
            count += 1
    own_bias = bias[n]
    rival_bias = 0.0 if rival is None else bias[rival]
    if not (count or (rival_bias and threshold)):
        return float(own_bias - rival_bias - threshold)  # whose sign no reading of decimals changes
    for term in (own_bias, -rival_bias, -threshold):
        total = _gather(total, term)
    first, second = two_sum(total.first, total.second)
    second, third = two_sum(second, total.third)
    gap, second = two_sum(first, second)
    is_sure = abs(gap) >= 2 * (total.lost + abs(second) + abs(third))
    return gap if is_long and is_sure else math.nan


class _LongSum(NamedTuple):
    """A sum that is kept in three floats, with a bound on what even they lose."""

    first: float
    second: float
    third: float
    lost: float


@compilable
def _gather(total: _LongSum, term: float) -> _LongSum:
    first, term = two_sum(total.first, term)
    second, term = two_sum(total.second, term)
    third, term = two_sum(total.third, term)
    return _LongSum(first, second, third, total.lost + abs(term))


@intrinsic  # type: ignore[untyped-decorator]
def _item_size(typing_context: Any, array: Any) -> Any:
    """`array.itemsize` as a constant. Numba's own is not, and a division by it is slow."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(numba.intp, array.dtype.bitwidth // 8)

    return numba.intp(array), generate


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
        function_type = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], function_type)
        builder.call(hint, [address, word(0), word(3), word(1)])  # read, keep close, data

    return numba.void(array, index), generate
