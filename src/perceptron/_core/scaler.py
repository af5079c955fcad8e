"""`standardize`: train on (x - shift) / scale, and report in the user's units.

A column is scaled in one of four ways:

- A centred column gets mean 0 and standard deviation 1, with its zeros counted. The bias takes up
  the shift. Every column of a dense table is centred. So is a numbered sparse one that is non-zero
  in half of the records.
- A measurement is centred and scaled by its non-zero values, and stays 0 where it is absent. Its
  `has(k)` takes up the shift.
- A flag is left as it is.
- Any other column is divided by the root mean square of its non-zero values.

A known zero's inputs are in `standardize.list_inputs`. In the user's units, the weight of `k=0`
makes up the difference between those and a zero that lies on the line.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from .._exact import exact_gap
from .._inputs.sparse import Block, Sparse
from .._types import ALL, Bools, Floats, Indices, Selection
from .layer import widened
from .standardize import (
    FARTHEST_ZERO,
    INDICATOR,
    MEASUREMENT,
    SETTLED,
    ZERO,
    Buffers,
    Counts,
    ScalerView,
    Statistics,
    squared_strength,
)
from .weights import Line


@dataclass(eq=False)
class Scaler:
    """The statistics of the records so far. A stream changes `table` and `totals` in place."""

    table: Floats  # its rows are the fields of `statistics`
    totals: Floats  # its cells are the fields of `counts`
    centred: Indices  # those columns. One that has ended stays listed until `without_ended`
    fit_bias: bool  # without it, a centred column keeps its mean
    is_dense: bool  # then a centred column stays so
    # A stream does both to each record, but a batch observes all of its records first.
    observes: bool = True
    scales_records: bool = True
    buffers: Buffers = field(default_factory=lambda: Buffers.of_width(0))

    def __post_init__(self) -> None:
        self.statistics = Statistics._make(self.table)
        self.counts = Counts._make(self.totals[:, np.newaxis])
        self.statistics.is_centred[self.centred] = 1
        self.counts.n_centred[0] = len(self.centred)
        if len(self.buffers.index_of_column) < self.width:
            self.buffers = Buffers.of_width(self.width)

    @classmethod
    def blank(cls, width: int, fit_bias: bool, is_dense: bool) -> "Scaler":
        return cls(
            table=np.zeros((len(Statistics._fields), width), order="F"),
            totals=np.zeros(len(Counts._fields)),
            centred=np.arange(width if is_dense else 0),
            fit_bias=fit_bias,
            is_dense=is_dense,
        )

    @property
    def width(self) -> int:
        return int(self.table.shape[1])

    @property
    def n_records(self) -> int:
        return int(self.counts.n_records.item())

    @property
    def total_weight(self) -> float:
        return self.counts.total_weight.item()

    def view(self) -> ScalerView:
        return ScalerView(
            statistics=self.statistics,
            counts=self.counts,
            centred=self.centred,
            buffers=self.buffers,
            fit_bias=self.fit_bias,
            is_dense=self.is_dense,
            observes=self.observes,
            scales_records=self.scales_records,
        )

    def still_centred(self) -> Indices:
        return self.centred[self.statistics.is_centred[self.centred] > 0]

    def derives_features(self) -> bool:
        """Tell whether it has flags, measurements or zeros, which only an encoder can give it."""
        return bool(self.statistics.kind.any())

    def columns_beside(self, columns: Indices) -> Indices:
        """Give the other columns that scaling can add to a record with these: centred or linked."""
        linked = np.append(self.statistics.partner[columns], self.statistics.zero_column[columns])
        return np.append(self.centred, linked.astype(np.intp))  # no link gives column 0, harmlessly

    def strengths(self, columns: Indices) -> Floats:
        """Give the factor on the inputs of each of some keys' zeros."""
        non_zeros, zeros = self.statistics.non_zeros[columns], self.statistics.zeros[columns]
        return np.asarray(np.sqrt(squared_strength(non_zeros, zeros, self.total_weight)))

    def scaled_zeros(self, columns: Indices) -> Floats:
        """Give the input of each of some measurements' zeros, before its strength."""
        with np.errstate(over="ignore"):  # an infinity is clipped like any far value
            scaled = -self.statistics.shift[columns] / self.scales(columns)
        return np.clip(scaled, -FARTHEST_ZERO, FARTHEST_ZERO)

    def scales(self, columns: Selection = ALL) -> Floats:
        scale = self.statistics.scale[columns]
        return np.where(scale > 0, scale, 1.0)

    def fill_with_zeros(self, columns: Indices) -> None:
        """Count a zero for some keys in every record that had no other value."""
        self.statistics.zeros[columns] = self.total_weight - self.statistics.non_zeros[columns]

    def are_always_there(self) -> Bools:
        """Tell which columns are the `has(k)` of a key that has never been absent or zero."""
        statistics = self.statistics
        non_zeros = statistics.non_zeros[statistics.partner.astype(np.intp)]
        return np.asarray((statistics.kind == INDICATOR) & (non_zeros == self.total_weight))

    def set_statistics(self, non_zeros: Floats, mean: Floats, variance: Floats) -> None:
        """Take figures that were measured all at once, which need no warm-up and no restart."""
        statistics = self.statistics
        statistics.seen[:] = np.where(non_zeros > 0, SETTLED, 0)
        statistics.non_zeros[:] = non_zeros
        statistics.mean[:] = mean
        statistics.variance[:] = variance
        statistics.running_weight[:] = non_zeros
        statistics.running_mean[:] = mean
        statistics.running_squares[:] = non_zeros * variance

    def require_finite(self, columns: Selection = ALL) -> None:
        if not np.isfinite(self.table[:, columns]).all():
            raise ValueError(
                "X has a value so large that its square overflows float64, so its column cannot be "
                "standardised. Mend that cell, or leave the record out."
            )

    def without_ended(self) -> "Scaler":
        """Give the same scaler, listing only the columns that are still centred."""
        return replace(self, centred=self.still_centred())

    def narrowed(self, width: int) -> "Scaler":
        """Give a scaler that shares this one's first columns. The others must be unused."""
        return replace(self, table=self.table[:, :width])

    def widened(self, columns: Indices, width: int) -> "Scaler":
        """Give a wider scaler, with this one's statistics in some columns. No link may move."""
        return replace(
            self,
            table=widened(self.table, columns, width),
            totals=self.totals.copy(),
            centred=columns[self.still_centred()],
        )

    def with_only(self, columns: Indices) -> "Scaler":
        """Give a copy with some rising columns, among which are all that those are linked to."""
        table = np.asfortranarray(self.table[:, columns])
        statistics = Statistics._make(table)
        for links in (statistics.partner, statistics.zero_column):
            links[:] = np.searchsorted(columns, links)  # which leaves 0 as it is
        centred = np.flatnonzero(statistics.is_centred)
        return Scaler(table, self.totals.copy(), centred, self.fit_bias, self.is_dense)

    def transform_dense(self, block: Floats) -> Floats:
        """Scale some records of a dense table, and learn nothing from them."""
        scaled = np.array(block, np.float64, order="C")
        scaled -= self.statistics.shift
        scaled /= self.scales()
        return scaled

    def transform_sparse(self, block: Block) -> Sparse:
        """The same for sparse records, which have their derived features already."""
        statistics = self.statistics
        rows = Sparse.of(block).with_columns(self.still_centred())
        columns = rows.indices.astype(np.intp)
        scaled = rows.data - statistics.shift[columns]
        scaled /= self.scales(columns)

        # A measurement's known zero has three cells in a row: has(k), k and k=0.
        cells = np.flatnonzero(statistics.kind[columns] == ZERO)
        keys = statistics.partner[columns[cells]].astype(np.intp)
        scaled[cells] = self.strengths(keys)
        is_measured = statistics.kind[keys] == MEASUREMENT
        cells, keys = cells[is_measured], keys[is_measured]
        scaled[cells - 1] = scaled[cells] * self.scaled_zeros(keys)
        scaled[cells - 2] = scaled[cells]
        return rows._replace(data=scaled)

    def to_user(self, line_of: Callable[[Selection], Line], columns: Selection = ALL) -> Line:
        """Give some columns' weights, and the biases, in the user's units.

        `line_of` gives those of any columns in the scaled units. A weight is divided by its scale.
        That weight times its shift is then taken from the bias, or from the weight of `has(k)`.
        """
        statistics = self.statistics

        def divided(some: Selection) -> Line:
            line = line_of(some)
            return Line(line.weights / self.scales(some), line.biases)

        centred = divided(self.centred)
        biases = _moved(centred.weights, centred.biases, -statistics.shift[self.centred])
        weights = divided(columns).weights
        kinds = statistics.kind[columns]
        is_indicator, is_zero = kinds == INDICATOR, kinds == ZERO
        if is_indicator.any():
            keys = statistics.partner[columns][is_indicator].astype(np.intp)
            weights[:, is_indicator] -= divided(keys).weights * statistics.shift[keys]
        if is_zero.any():
            keys = statistics.partner[columns][is_zero].astype(np.intp)
            weights[:, is_zero] = self._weights_of_zeros(line_of, keys, weights[:, is_zero])
        return Line(weights, biases)

    def _weights_of_zeros(
        self, line_of: Callable[[Selection], Line], keys: Indices, trained: Floats
    ) -> Floats:
        """Give what some keys' zeros add to z, less the weight that `has(k)` has for the user."""
        statistics = self.statistics
        is_measured = statistics.kind[keys] == MEASUREMENT
        slopes = line_of(keys).weights * is_measured
        presences = line_of(statistics.partner[keys].astype(np.intp)).weights * is_measured
        in_z = self.strengths(keys) * (trained + presences + slopes * self.scaled_zeros(keys))
        return np.asarray(in_z - (presences - slopes / self.scales(keys) * statistics.shift[keys]))

    def from_user(self, line: Line) -> Line:
        """The reverse of `to_user`, for `initial_weights`, which go with no measurement."""
        origin = self.statistics.shift[self.centred]
        biases = _moved(line.weights[:, self.centred], line.biases, origin)
        return Line(line.weights * self.scales(), biases)


def _moved(weights: Floats, biases: Floats, origin: Floats) -> Floats:
    """Give each b + w·origin, rounded only once, as the terms nearly cancel."""
    if not origin.any():
        return biases
    neurons = zip(weights, biases.tolist(), strict=True)
    return np.array([exact_gap((origin, ALL), row, bias) for row, bias in neurons])
