"""A trained kernel model: a linear one, whose inputs are the kernel's values at some records."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._exact import grid_of
from .._inputs.features import Features, record_at
from .._inputs.sparse import Block, Sparse
from .._model.model import Model
from .._types import Array, Floats, Indices
from .functions import MOST_ENTRIES, Kernel, Points, require_in_range


class Support:
    """The records that a model keeps. A row's values at them never depend on the other rows."""

    def __init__(self, kernel: Kernel, rows: Indices, block: Block) -> None:
        self.kernel, self.rows = kernel, rows
        # Sparse even if they came dense: BLAS would add up in an order that varies.
        self.records = Sparse.of(block)
        self._grid = grid_of([self.records.data])

    @cached_property
    def _points(self) -> Points:
        return self.kernel.points(self.records)

    def values(self, block: Block) -> tuple[Floats, Floats]:
        """Give each row's kernel values, and the decimal grid that they were put on, or 0."""
        grids = np.zeros(block.shape[0])
        with np.errstate(all="ignore"):
            points = self.kernel.points(block)
            values = np.ascontiguousarray(self.kernel(self._points, points).T)
            require_in_range(values)
            if self.kernel.grid(self._grid):
                errors = self.kernel.error(
                    points.squares, self._points.squares.max(), block.shape[1]
                )
                for row, error in enumerate(errors):
                    grid = self.kernel.grid(self._grid, grid_of([record_at(block, row)[0]]))
                    if 0 < error * grid < 0.5:
                        values[row], grids[row] = np.rint(values[row] * grid) / grid, grid
        return values, grids


class Votes(NamedTuple):
    """One neuron's updates in order, for keep="vote"."""

    at: Indices  # the record, by its place in the support
    steps: Floats
    lasted: Floats  # visits until the next update

    def tally(self, values: Floats, grids: Floats, step_grid: float, fit_bias: bool) -> Floats:
        # Short decimals are counted in their last place, where a tie comes to exactly 0.
        unit = np.maximum(grids, 1)[:, np.newaxis]
        values = np.where(grids[:, np.newaxis], np.rint(values * unit), values)
        steps = np.rint(self.steps * step_grid) if step_grid else self.steps
        z = np.cumsum(values[:, self.at] * steps, axis=1)
        if fit_bias:
            z += unit * np.cumsum(steps)
        require_in_range(z)
        return np.asarray(np.sign(z) @ self.lasted)


@dataclass(kw_only=True)
class KernelModel(Model):
    """The layer has a weight for each record of the support."""

    support: Support
    fit_bias: bool
    votes: tuple[Votes, ...]  # none, unless keep="vote"

    @property
    def n_features(self) -> int:
        return self.support.records.shape[1]

    def net_inputs(self, features: Features) -> Floats:
        parts = []
        for values, grids in self._values(features):
            if self.votes:
                parts.append(self._votes(values, grids))
            else:
                parts.append(self.scorer().net_inputs(Features(values)))
        z = np.concatenate(parts)
        return z[:, 0] if z.shape[1] == 1 else z

    def codes(self, features: Features) -> Array:
        if self.votes:
            return winners(self.net_inputs(features))
        parts = [Model.codes(self, Features(values)) for values, _ in self._values(features)]
        return np.concatenate(parts)

    def trimmed(self, n: int) -> "KernelModel":
        """Of a model whose layer is neuron n alone, drop what only the other neurons use."""
        used = np.flatnonzero(self.layer.weights.w[0])
        old = self.support
        return replace(
            self,
            layer=self.layer.copy(used),
            support=Support(old.kernel, old.rows[used], old.records.take(used)),
            votes=tuple(
                votes._replace(at=np.searchsorted(used, votes.at))
                for votes in self.votes[n : n + 1]
            ),
        )

    def _values(self, features: Features) -> Iterator[tuple[Floats, Floats]]:
        features.check_finite()
        width = max([len(self.support.rows), *(len(each.at) for each in self.votes)])
        size = max(1, min(MOST_ENTRIES // max(width, features.entries_per_row), 512))
        rows = range(features.shape[0])
        for start in rows[::size] or [0]:
            yield self.support.values(features.take(rows[start : start + size]))

    def _votes(self, values: Floats, grids: Floats) -> Floats:
        grid = self.layer.weights.grid.item(0)
        with np.errstate(all="ignore"):
            return np.column_stack(
                [v.tally(values, grids, grid, self.fit_bias) for v in self.votes]
            )


def winners(z: Floats) -> Array:
    """Give the classes that net inputs mean: the first with the highest, or the high one of two."""
    if z.ndim == 2 and z.shape[1] > 1:
        return np.asarray(z.argmax(axis=1))
    return (z.ravel() > 0).view(np.uint8)
