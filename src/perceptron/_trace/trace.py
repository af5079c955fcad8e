"""The table of a run's steps, its worksheet, and its summary by epoch."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any, Self

import numpy as np

from .._exact.scores import Scorer
from .._inputs.features import Features
from .._text import Text
from .._types import Data
from ..rule import is_high
from .layout import Layout, spread
from .marking import Mark, mark
from .step import Step
from .table import Table


@dataclass(frozen=True)
class Epoch:
    """Where an epoch ended.

    Attributes
    ----------
    epoch : int
        Counted from 1.
    updates : int
        How many updates it made. A batch is one.
    weights : tuple of float
        The weights at its end.
    bias : float
        The bias at its end.
    predictions : tuple
        The label that those give each record, in the order of X.
    """

    epoch: int
    updates: int
    weights: Any
    bias: Any
    predictions: tuple[Any, ...]
    _last_step: Step = field(repr=False)
    _first_step: Step | None = field(default=None, repr=False)  # release 0.1.0 kept none


class Epochs(Table[Epoch]):
    """A sequence of `Epoch`, with the same exports as `Trace`."""

    @cached_property
    def _layout(self) -> Layout:
        return Layout([epoch._last_step for epoch in self._whole])

    def _header(self) -> list[str]:
        return ["epoch", "updates", *self._layout.parameter_titles, "predictions"]

    def _cells(self, row: Epoch, to_print: bool) -> list[Any]:
        step = row._last_step._shown() if to_print else row._last_step
        return [row.epoch, row.updates, *self._layout.spread(step, step._after), row.predictions]

    def _start(self) -> list[float | None]:
        first = self._rows[0]._first_step if self._rows else None
        return [*self._layout.start(first), None] if first else []


class Trace(Table[Step]):
    """Every step of a run: a sequence of `Step` that prints as a table. A slice is a `Trace`.

    Examples
    --------
    >>> from perceptron import Perceptron
    >>> trace = Perceptron(trace=True).fit([[2], [-1]], [1, 0]).trace_
    >>> trace.updates()
    epoch  row  x1  target  z  output  error   w1  bias
    start                                       0     0
        1    0   2       1  0       0      1  0.2   0.1
    """

    def updates(self) -> Self:
        """Keep the steps that made an update. To shrink under `l2` is not one."""
        return type(self)([step for step in self._rows if step._working.multiple], self._whole)

    def by_epoch(self) -> Epochs:
        """Give the weights, bias and predictions at the end of each epoch."""
        wanted = {step.epoch for step in self._rows}
        epochs = groupby(self._whole, lambda step: step.epoch)
        return Epochs([_summary(list(steps)) for epoch, steps in epochs if epoch in wanted])

    def explain(self) -> str:
        """Write out the arithmetic of each step."""
        return Text("\n\n".join(step.explain() for step in self._rows))

    def signed(self) -> Self:
        """Give the same steps as books with y = ±1 write them: y, y·z and `w + rate*y*x`."""
        if any(step._setting.smooth or step._setting.multiclass for step in self._whole):
            raise ValueError(
                "signed() is for one neuron with activation 'step' or 'sign', whose updates go by "
                "y*z. Use this trace as it is."
            )
        steps = {
            id(step): replace(step, _setting=step._setting._replace(signed=True))
            for step in self._whole
        }
        return type(self)([steps[id(step)] for step in self._rows], list(steps.values()))

    def worksheet(self) -> "Trace":
        """Give the same table with the inputs, targets and start kept, and the answers blank."""
        return Worksheet(self._rows, self._whole)

    def check(self, table: Data, places: int = 3) -> Mark:
        """Mark a table that was worked by hand.

        Parameters
        ----------
        table : data frame, list of dicts, or dict of columns
            Any of this table's columns, with a row for each step, in order. Blank cells are
            passed over, and it may stop early.
        places : int
            How many decimal places must be right in a number that is no short decimal.

        Returns
        -------
        Mark
            `ok`, and for the first slip `step` (its index in this trace), `column`, `expected`
            and `got`. It prints as a sentence, followed by that step's arithmetic.
        """
        return mark(self._rows, self._layout, table, places)

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self._whole)

    def _header(self) -> list[str]:
        return self._layout.titles

    def _cells(self, row: Step, to_print: bool) -> list[Any]:
        return self._layout.cells(row, to_print)

    def _start(self) -> list[float]:
        return self._layout.start(self._rows[0]) if self._rows else []


class Worksheet(Trace):
    """A `Trace` that shows and exports only what a student is given."""

    def _cells(self, row: Step, to_print: bool) -> list[Any]:
        cells, given = super()._cells(row, to_print), self._layout.n_given
        return cells[:given] + [None] * (len(cells) - given)


def _summary(steps: list[Step]) -> Epoch:
    last, setting = steps[-1], steps[-1]._setting
    visited = (spread(step, step.x, last) for step in sorted(steps, key=lambda step: step.row))
    features = Features(np.array(setting.records or list(visited)))
    scorer = Scorer(np.atleast_2d(last.weights), np.atleast_1d(last.bias))
    if setting.multiclass:
        codes = scorer.winners(features)
    else:
        codes = is_high(scorer.signs(features), setting.at_zero == "positive")
    predictions = tuple(setting.classes[code] for code in codes.tolist())
    updates = len(by_update(steps))
    return Epoch(last.epoch, updates, last.weights, last.bias, predictions, last, steps[0])


def by_update(steps: Iterable[Step]) -> list[list[Step]]:
    """Give the steps behind each update: one, or all those of a batch."""
    groups: list[list[Step]] = []
    for step in steps:
        if not (groups and step._working.batch_start):
            groups.append([])
        groups[-1].append(step)
    return [group for group in groups if any(step._working.multiple for step in group)]
