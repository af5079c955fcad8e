"""Numba's engine. It runs a compiled `visit`, and hands Python any tie that takes decimals."""

import struct

import numpy as np

from .._core.layer import Layer
from .._core.options import VisitOptions
from .._core.weights import Weights
from .._inputs.entries import Entries
from .._inputs.features import as_index, record_at
from .._inputs.sparse import Block, Sparse
from .._scaling.scaler import Scaler
from .._types import Array, Floats
from . import python
from .numba_kernel import Arguments, State, Visits, kernel_for, record_kernels_for
from .numba_loops import Table
from .python import DONE
from .training_set import TrainingSet

_NONE = np.empty(0)
_IN_ORDER = np.empty(0, np.intp)


def run(options: VisitOptions, layer: Layer, scoring_weights: Weights, data: TrainingSet) -> None:
    features = data.features
    if features.is_native:
        block, rows = features.values, data.rows
    else:
        block, rows = features.take(data.rows), range(len(data.rows))
    if not options.exact:  # an exact kernel meets NaN and infinity as ties
        features.check_finite()
    labels, weights = data.visited()
    # To add up |x|² from the left is as slow as to find z, so each row's is kept between epochs.
    keeps_norms = options.needs_q and not data.scaler
    visits = Visits(
        first=rows.start if isinstance(rows, range) else 0,
        order=_read_only(_IN_ORDER if isinstance(rows, range) else rows),
        labels=_read_only(labels.astype(np.intp, copy=False)),
        weights=_read_only(_NONE if weights is None else weights),
        norms=features.squared_norms[as_index(data.rows)] if keeps_norms else _NONE,
    )
    state = State.of(options, layer, scoring_weights, data.scaler)
    arguments = Arguments(state, _table_of(block), visits)
    kernel = kernel_for(arguments)

    t, neuron = kernel(arguments, 0)
    while neuron != DONE:
        features.check_finite()
        values, columns = record_at(block, rows[t])
        entries = Entries(columns, values.astype(np.float64))
        weight = 1.0 if weights is None else weights.item(t)
        _take_over(state, neuron, entries, visits.labels.item(t), weight, t)
        t, neuron = kernel(arguments, t + 1)
    if keeps_norms:
        features.squared_norms[as_index(data.rows)] = visits.norms


class _Row:
    """A sparse table of one row, with room for so many entries, and the kernels that read it."""

    def __init__(self, state: State, capacity: int) -> None:
        table = Table(
            np.empty(capacity), np.empty(capacity, np.uint32), starts=np.zeros(2, np.int32)
        )
        labels, weights = np.zeros(1, np.intp), np.zeros(1)
        visits = Visits(first=0, order=_IN_ORDER, labels=labels, weights=weights, norms=_NONE)
        self.arguments = Arguments(state, table, visits)
        self.kernels = record_kernels_for(self.arguments)
        self.capacity = capacity
        self.label: memoryview[int] = labels.data
        self.weight: memoryview[float] = weights.data  # type: ignore[assignment]
        self.table = table
        self._values = table.values.data
        self._columns = table.columns.data
        self._starts = table.starts.data
        self._every_column = np.arange(capacity, dtype=np.uint32).data

    def put(self, entries: Entries) -> None:
        """Make a record the row. `struct` copies a list sooner than NumPy does."""
        columns, values = entries.columns, entries.values
        size = len(values)
        self._starts[1] = size
        if isinstance(values, list):
            struct.pack_into(f"{size}d", self._values, 0, *values)
        else:
            self.table.values[:size] = values
        if isinstance(columns, list):
            struct.pack_into(f"{size}I", self._columns, 0, *columns)
        elif isinstance(columns, slice):
            self._columns[:size] = self._every_column[:size]
        else:
            self.table.columns[:size] = columns


class Visitor:
    """Passes single records to the same loop as a table's."""

    is_spent = False

    def __init__(self, options: VisitOptions, layer: Layer, scaler: Scaler | None) -> None:
        self._state = State.of(options, layer, layer.weights, scaler)
        self.z: Floats = self._state.scoring.z
        self._row = _Row(self._state, capacity=64)

    def learn_one(self, entries: Entries, label: int, weight: float) -> None:
        row = self._row_of(entries)
        row.label[0] = label
        row.weight[0] = weight
        _, neuron = row.kernels.visit_all(row.arguments, 0)
        if neuron != DONE:
            _take_over(self._state, neuron, entries, label, weight, 0)

    def estimate(self, entries: Entries) -> float:
        row = self._row_of(entries)
        return row.kernels.estimate_all(self._state.scoring, self._state.scaler, row.table)

    def _row_of(self, entries: Entries) -> _Row:
        if len(entries.values) > self._row.capacity:
            self._row = _Row(self._state, capacity=2 * len(entries.values))
        self._row.put(entries)
        return self._row


def _take_over(
    state: State, neuron: int, entries: Entries, label: int, weight: float, t: int
) -> None:
    """Finish a visit in Python, from the neuron at which compiled code stopped."""
    layer = state.layer
    rest = layer._replace(active=layer.active[layer.active >= neuron])
    visitor = python.Visitor(state.options, rest, state.scoring, None)
    visitor.learn_one(entries, label, weight, t)


def _table_of(block: Block) -> Table:
    if not isinstance(block, Sparse):
        return Table(values=_read_only(block.ravel()), columns=None, starts=None)
    # Unsigned columns spare Numba its test for negative indices.
    columns = _read_only(block.indices).view(f"u{block.indices.itemsize}")
    return Table(values=_read_only(block.data), columns=columns, starts=_read_only(block.indptr))


def _read_only(array: Array) -> Array:
    """Numba compiles anew for read-only arrays, so let all be read-only."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
