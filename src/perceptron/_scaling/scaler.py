"""`Scaler`: the statistics of the records so far, and what other folders ask of them."""

from dataclasses import dataclass, field, replace

import numpy as np

from .._core.layer import widened
from .._types import ALL, Array, Bools, Floats, Indices, Selection
from .statistics import (
    FLAG,
    HAS,
    NO_COLUMN,
    PLAIN,
    ZERO,
    Buffers,
    Counts,
    Links,
    ScalerView,
    Statistics,
)
from .zeros import scaled_zero, zero_strength


@dataclass(eq=False)
class Scaler:
    """A stream changes the arrays in place."""

    statistics_table: Floats  # its rows are the fields of `statistics`
    links_table: Array  # those of `links`
    counts_table: Floats  # those of `counts`
    is_centred: Bools
    centred: Indices  # those columns. One that has ended stays listed until `without_ended`
    fit_bias: bool  # without it, a centred column keeps its mean
    is_dense: bool  # then a centred column stays so
    # A stream does both to each record, but a batch observes all of its records first.
    observes: bool = True
    scales_records: bool = True
    buffers: Buffers = field(default_factory=lambda: Buffers.of_width(0))

    def __post_init__(self) -> None:
        self.statistics = Statistics._make(self.statistics_table)
        self.links = Links._make(self.links_table)
        self.counts = Counts._make(self.counts_table[:, np.newaxis])
        self.is_centred[self.centred] = True
        self.counts.n_centred[0] = len(self.centred)
        if len(self.buffers.place_of_column) < self.width:
            self.buffers = Buffers.of_width(self.width)

    @classmethod
    def blank(cls, width: int, fit_bias: bool, is_dense: bool) -> "Scaler":
        return cls(
            statistics_table=np.zeros((len(Statistics._fields), width), order="F"),
            links_table=_no_links(width),
            counts_table=np.zeros(len(Counts._fields)),
            is_centred=np.zeros(width, bool),
            centred=np.arange(width if is_dense else 0),
            fit_bias=fit_bias,
            is_dense=is_dense,
        )

    def view(self) -> ScalerView:
        return ScalerView._make(getattr(self, name) for name in ScalerView._fields)

    # Questions about the whole scaler.

    @property
    def width(self) -> int:
        return len(self.is_centred)

    @property
    def n_records(self) -> int:
        return int(self.counts.n_records.item())

    @property
    def total_weight(self) -> float:
        return self.counts.total_weight.item()

    @property
    def can_link(self) -> bool:
        """Whether each column has links of its own, as `with_links` gives it."""
        return self.links_table.flags.f_contiguous

    def derives_features(self) -> bool:
        """Tell whether it has flags or measurements, which only an encoder can give it."""
        return self.can_link and bool((self.links.role != PLAIN).any())

    def centred_columns(self) -> Indices:
        return self.centred[self.is_centred[self.centred]]

    def changing_arrays(self) -> tuple[list[Array], list[Array]]:
        """Give what a stream can change: arrays with a row for each column, and small ones."""
        by_column: list[Array] = [self.statistics_table.T]
        if self.can_link:
            by_column.append(self.links_table.T)
        if not self.is_dense and (len(self.centred) or not self.n_records):
            by_column.append(self.is_centred)
        return by_column, [self.counts_table]

    def require_finite(self, columns: Selection = ALL) -> None:
        if not np.isfinite(self.statistics_table[:, columns]).all():
            raise ValueError(
                "X has a value so large that its square overflows float64, so its column cannot be "
                "standardised. Mend that cell, or leave the record out."
            )

    # Questions about columns.

    def scales(self, columns: Selection = ALL) -> Floats:
        scale = self.statistics.scale[columns]
        return np.where(scale > 0, scale, 1.0)

    def deviations(self) -> Floats:
        """Give the standard deviation of each column's non-zero values."""
        return np.sqrt(self.statistics.variance)

    def input_deviations(self) -> Floats:
        """Give how much each named feature's input varies, and 1 for a column of a table."""
        role = self.links.role
        share = np.minimum(self.times_met() / (self.total_weight or 1), 1)
        is_binary = (role == FLAG) | self.are_derived()
        variances = np.where(is_binary, share * (1 - share), share)  # a measurement's gaps are 0
        deviations = np.where(role == PLAIN, 1, np.sqrt(variances))
        zeros = np.flatnonzero(role == ZERO)
        deviations[zeros] *= self.zero_strengths(self.key_columns(zeros))
        return deviations

    def are_derived(self, columns: Selection = ALL) -> Bools:
        is_derived: Bools = self.links.key_column[columns] != NO_COLUMN
        return is_derived

    def key_columns(self, columns: Indices) -> Indices:
        """Give the key of each derived feature, and any other column itself."""
        return np.where(self.are_derived(columns), self.links.key_column[columns], columns)

    def columns_beside(self, columns: Indices) -> Indices:
        """Give the other columns that scaling can add to a record with these."""
        derived = np.append(self.links.has_column[columns], self.links.zero_column[columns])
        return np.append(self.centred, derived[derived != NO_COLUMN])

    def zero_strengths(self, keys: Indices) -> Floats:
        statistics = self.statistics
        nonzero_weight, zero_weight = statistics.nonzero_weight[keys], statistics.zero_weight[keys]
        return np.asarray(zero_strength(nonzero_weight, zero_weight, self.total_weight))

    def scaled_zeros(self, keys: Indices) -> Floats:
        with np.errstate(over="ignore"):  # an infinity is clipped like any far value
            return np.asarray(scaled_zero(self.statistics.shift[keys], self.scales(keys)))

    def are_always_there(self) -> Bools:
        """Tell which columns are the `has(k)` of a key that has never been absent or zero."""
        key_weight = self.statistics.nonzero_weight[self.key_columns(np.arange(self.width))]
        return np.asarray((self.links.role == HAS) & (key_weight == self.total_weight))

    def times_met(self) -> Floats:
        """Give the total weight of the records in which each feature was not zero."""
        keys = self.key_columns(np.arange(self.width))
        with_value = np.where(self.links.role == ZERO, 0, self.statistics.nonzero_weight[keys])
        with_zero = np.where(self.are_derived(), self.statistics.zero_weight[keys], 0)
        return with_value + with_zero

    def input_totals(self) -> Floats:
        """Give the weighted sum of each feature's inputs. It is 0 for one that is centred."""
        statistics, role = self.statistics, self.links.role
        totals = np.where(role == FLAG, statistics.nonzero_weight, 0.0)
        is_only_scaled = (role == PLAIN) & ~self.is_centred
        scaled_totals = statistics.nonzero_weight * statistics.mean / self.scales()
        totals[is_only_scaled] = scaled_totals[is_only_scaled]

        derived = np.flatnonzero(self.are_derived())
        keys = self.key_columns(derived)
        totals[derived] = self.zero_strengths(keys) * statistics.zero_weight[keys]
        totals[derived] += np.where(role[derived] == HAS, statistics.nonzero_weight[keys], 0)
        return totals

    # Other scalers. They share this one's arrays, unless they say otherwise.

    def with_links(self) -> "Scaler":
        """Give a scaler that can take flags and measurements."""
        if self.can_link:
            return self
        return replace(self, links_table=np.asfortranarray(self.links_table))

    def with_centred(self, columns: Indices) -> "Scaler":
        """Give a scaler that centres these columns. It must have met no record yet."""
        return replace(self, centred=columns)

    def without_ended(self) -> "Scaler":
        """Give the same scaler, listing only the columns that are still centred."""
        return replace(self, centred=self.centred_columns())

    def narrowed(self, width: int) -> "Scaler":
        """Give a scaler of this one's first columns. The others must be unused."""
        return replace(
            self,
            statistics_table=self.statistics_table[:, :width],
            links_table=self.links_table[:, :width],
            is_centred=self.is_centred[:width],
        )

    def widened(self, columns: Indices, width: int) -> "Scaler":
        """Give a wider copy, with this one's statistics in some columns. No link may move."""
        links_table = _no_links(width)
        if self.derives_features():
            links_table = np.asfortranarray(links_table)
            links_table[:, columns] = self.links_table
        return replace(
            self,
            statistics_table=widened(self.statistics_table, columns, width),
            links_table=links_table,
            counts_table=self.counts_table.copy(),
            is_centred=np.zeros(width, bool),
            centred=columns[self.centred_columns()],
        )

    def with_only(self, columns: Indices) -> "Scaler":
        """Give a copy with some rising columns, among which are all that those are linked to."""
        links_table = np.asfortranarray(self.links_table[:, columns])
        links = Links._make(links_table)
        for linked in (links.has_column, links.zero_column, links.key_column):
            is_linked = linked != NO_COLUMN
            linked[is_linked] = np.searchsorted(columns, linked[is_linked])
        is_centred = self.is_centred[columns]
        return Scaler(
            statistics_table=np.asfortranarray(self.statistics_table[:, columns]),
            links_table=links_table,
            counts_table=self.counts_table.copy(),
            is_centred=is_centred,
            centred=np.flatnonzero(is_centred),
            fit_bias=self.fit_bias,
            is_dense=self.is_dense,
        )


def _no_links(width: int) -> Array:
    """All the columns share one blank entry, so that a hashed model's millions take no memory."""
    blank = np.array([PLAIN, NO_COLUMN, NO_COLUMN, NO_COLUMN], np.int32)
    return np.lib.stride_tricks.as_strided(blank, (len(blank), width), (blank.itemsize, 0))
