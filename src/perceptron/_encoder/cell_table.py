"""Many records, with each distinct cell listed once, so that it is read only once."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from .._inputs.features import BLOCK_ENTRIES, Rows, as_index
from .._inputs.numbers import BadCellError
from .._inputs.sparse import Sparse
from .._types import Array, Data, Floats, Indices
from .cells import Reading, Values
from .reader import Reader

NEVER = np.iinfo(np.intp).max


@dataclass
class CellTable:
    """A cell is stored as its id, which is an index into `distinct`, and a factor for its values.

    All of a key's plain numbers share one id, and each is its own factor. NaN is a gap.
    Ids rise with the keys, and a row's cells go by their ids. So equal records give equal sums.
    """

    distinct: list[tuple[Data, Data]]  # each a key and a cell
    sparse: Sparse  # the factors, with the ids for columns
    zero_ids: Indices = field(default_factory=lambda: np.empty(0, np.intp))  # it omits their zeros
    # A frame's other columns. Each has one id and an array of factors, or an array of ids.
    dense: list[tuple[int | Array, Floats | float]] = field(default_factory=list)

    @property
    def n_rows(self) -> int:
        return self.sparse.shape[0]

    def read(self, reader: Reader, ids: list[int] | None = None) -> list[Reading | BadCellError]:
        """Read each distinct cell, or those of some ids."""
        readings: list[Reading | BadCellError] = []
        for key, cell in self.distinct if ids is None else map(self.distinct.__getitem__, ids):
            try:
                readings.append(reader.read(key, cell))
            except BadCellError as fault:
                readings.append(fault)
        return readings

    def without_faults(self, readings: list[Reading | BadCellError]) -> list[Values]:
        """Give the features, or refuse the table and name every key that is at fault."""
        features = [each[1] for each in readings if not isinstance(each, BadCellError)]
        if len(features) < len(readings):
            raise ValueError(self._refusal(readings))
        return features

    def numbers(self, cell_id: int, rows: Rows) -> list[float]:
        """Give the numbers that share an id in some rows of dicts."""
        some = self.sparse.take(rows)
        numbers: list[float] = some.data[some.indices == cell_id].tolist()
        return numbers

    def first_visits(self, rows: Rows, omitted_ids: Indices) -> Indices:
        """Give the place among some rows of the first that has each cell id, or NEVER."""
        visit_of_row = self.visit_of_row(rows)
        first_visits = np.full(len(self.distinct), NEVER)
        for some, block in self.blocks(omitted_ids):
            visits = np.repeat(visit_of_row[as_index(some)], np.diff(block.indptr))
            np.minimum.at(first_visits, block.indices, visits)
        return first_visits

    def visit_of_row(self, rows: Rows) -> Indices:
        """Give each row's place among those that are to be learnt, or NEVER."""
        visits = np.full(self.n_rows, NEVER)
        visits[as_index(rows)] = np.arange(len(rows))
        return visits

    def blocks(self, omitted_ids: Indices) -> Iterator[tuple[range, Sparse]]:
        """Give some rows at a time, with every cell but for gaps and the zeros of `omitted_ids`."""
        restored_ids = np.setdiff1d(self.zero_ids, omitted_ids)
        n_stored = len(self.sparse.data) // max(self.n_rows, 1)
        size = max(BLOCK_ENTRIES // (n_stored + len(restored_ids) + len(self.dense) + 1), 1)
        for start in range(0, self.n_rows, size):
            rows = range(start, min(start + size, self.n_rows))
            block = self.sparse.take(rows).with_columns(restored_ids)
            if self.dense and not len(block.data):
                block = self._dense_block(rows)
            elif self.dense or len(restored_ids):
                block = _merged(block, self._dense_block(rows))
            yield rows, block.where(~np.isnan(block.data))

    def _dense_block(self, rows: range) -> Sparse:
        some = slice(rows.start, rows.stop)
        ids = np.empty((len(rows), len(self.dense)), np.intp)
        factors = np.empty(ids.shape)
        for j, (own_ids, own_factors) in enumerate(self.dense):
            ids[:, j] = own_ids if isinstance(own_ids, int) else own_ids[some]
            factors[:, j] = own_factors if isinstance(own_factors, float) else own_factors[some]
        starts = np.arange(len(rows) + 1) * len(self.dense)
        return Sparse(factors.ravel(), ids.ravel(), starts, (len(rows), len(self.distinct)))

    def _refusal(self, readings: list[Reading | BadCellError]) -> str:
        faults: dict[Data, tuple[int, BadCellError]] = {}
        for cell_id, ((key, _), reading) in enumerate(zip(self.distinct, readings)):
            if isinstance(reading, BadCellError):
                faults.setdefault(key, (cell_id, reading))
        first_rows = self.first_visits(range(self.n_rows), self.zero_ids)
        places_of_remedy: dict[str, list[str]] = {}
        for key, (cell_id, fault) in faults.items():
            row = f"row {first_rows[cell_id]}, " if self.n_rows > 1 else ""
            place = f"{fault.what} at {row}column {key!r}"
            places_of_remedy.setdefault(fault.remedy, []).append(place)
        return " ".join(
            f"X has {', and '.join(places)}. {remedy}"
            for remedy, places in places_of_remedy.items()
        )


def in_order(rows: Indices, ids: Array, factors: Floats, shape: tuple[int, int]) -> Sparse:
    """Make a table of some cells, in which each row's go by their ids."""
    order = np.argsort(rows * shape[1] + ids, kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(rows, minlength=shape[0])))
    return Sparse(factors[order], ids[order], starts, shape)


def as_features(block: Sparse, features: Sparse) -> Sparse:
    """Put each cell's features in its place. `features` has a row for each id."""
    n_features = np.diff(features.indptr)[block.indices]
    shape = block.shape[0], features.shape[1]
    if n_features.max(initial=0) <= 1:  # as for numbers and plain categories, which is far sooner
        block = block.where(n_features > 0)
        entries = features.indptr[block.indices]
        return Sparse(
            block.data * features.data[entries], features.indices[entries], block.indptr, shape
        )
    found = features.take(block.indices)
    values = found.data * np.repeat(block.data, n_features)
    return Sparse(values, found.indices, found.indptr[block.indptr], shape)


def _merged(first: Sparse, second: Sparse) -> Sparse:
    return in_order(
        rows=np.append(first.row_indices(), second.row_indices()),
        ids=np.append(first.indices, second.indices),
        factors=np.append(first.data, second.data),
        shape=first.shape,
    )
