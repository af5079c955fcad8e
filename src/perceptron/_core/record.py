"""A record, and the arithmetic on its entries.

Numba has its own loops for that arithmetic, in `_engines/numba_loops.py`.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from .._exact import snap
from .._types import Floats, Indices, Selection

Neurons: TypeAlias = Sequence[int] | Indices

_FEW_PRODUCTS = 20  # up to here, z is always added up from the left, as on paper


class Record(NamedTuple):
    """One record: `values[i]` lies in column `columns[i]`. A dense one has `ALL` the columns."""

    columns: Selection
    values: Floats
    squared_norm: float
    label: int  # its class, by its number
    weight: float  # how much it counts
    t: int  # its index among the visits at hand; add `weights.time` for the total
    is_scored: bool  # an engine has found its z already, to see whether it could be skipped


def dot(w: Floats, neurons: Neurons, x: Record, z: Floats, in_any_order: bool) -> None:
    """Put w·x in z for each of some neurons.

    Floats round differently in another order. So unless any order will do, every engine adds up
    from the left, and all end on the same bits.
    """
    uses_blas = in_any_order and len(x.values) * len(neurons) > _FEW_PRODUCTS
    if len(neurons) == 1:
        n = neurons[0]
        met = w[n][x.columns]
        z[n] = met.dot(x.values) if uses_blas else sum_from_left(met * x.values)
        return
    met = take_columns(w, x.columns)
    if uses_blas:
        np.asarray(z)[:] = met.dot(x.values)
    elif len(x.values):
        np.asarray(z)[:] = np.add.accumulate(met * x.values, axis=1)[:, -1]
    else:
        np.asarray(z)[:] = 0.0


def add_multiple(w: Floats, step: float, x: Record) -> None:
    """The update of one neuron's weights."""
    w[x.columns] += step * x.values


def add_multiple_times(total: Floats, times: float, step: float, x: Record) -> None:
    """Add that same update to a total, so many times."""
    total[x.columns] += times * (step * x.values)


def snap_entries(w: Floats, x: Record, grid: float) -> None:
    """Put the weights that the record meets back on their decimal grid."""
    w[x.columns] = snap(w[x.columns], grid)


def mix(target: Floats, share: float, other: Floats, other_share: float) -> None:
    """Make one row of weights a weighted sum of itself and another."""
    target[:] = share * target + other_share * other


def squared_norm(values: Floats, in_any_order: bool) -> float:
    """Give |x|², added up as `dot` does."""
    if in_any_order:
        return float(values.dot(values))
    return sum_from_left(values * values)


def sum_from_left(terms: Floats) -> float:
    """Add up in order, which NumPy's `sum` does not."""
    if len(terms) > _FEW_PRODUCTS:
        return float(np.add.accumulate(terms)[-1])
    total = 0.0
    for term in terms.tolist():  # for a few, this is quicker than a call of NumPy
        total += term
    return total


def take_columns(w: Floats, columns: Selection) -> Floats:
    """Give `w[:, columns]`, and sooner where a column's numbers lie side by side."""
    if isinstance(columns, slice) or not w.flags.f_contiguous:
        return w[:, columns]
    return w.T.take(columns, 0).T
