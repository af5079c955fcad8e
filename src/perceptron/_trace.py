"""The table of a run's steps, its worksheet, and its summary by epoch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Self

import numpy as np

from ._exact.scores import Scorer
from ._inputs.features import Features
from ._inputs.options import flag, is_whole
from ._marking.marking import Mark, mark
from ._steps.arithmetic import about_the_mean, about_the_prior, question
from ._steps.context import StepContext
from ._steps.data import PerNeuron
from ._steps.step import Step
from ._tables.instructions import instructions
from ._tables.layout import WEIGHTS, Cell, Column, Layout, spread
from ._tables.sentence import Sentence
from ._tables.table import Table
from ._text import Text, one_line
from ._types import Data, Label
from .rule import is_high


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
    weights: PerNeuron
    bias: PerNeuron
    predictions: tuple[Label, ...]
    _last_step: Step = field(repr=False)
    _first_step: Step | None = field(default=None, repr=False)  # release 0.1.0 kept none


class Epochs(Table[Epoch]):
    """A sequence of `Epoch`, with the same exports as `Trace`."""

    @cached_property
    def _layout(self) -> Layout:
        return Layout([epoch._last_step for epoch in self._whole])

    def _header(self) -> list[str]:
        epoch = self._layout.context.title("epoch")
        return [epoch, "updates", *self._layout.parameters.values(), "predictions"]

    def _cells(self, row: Epoch, to_print: bool) -> list[Cell]:
        return [
            row.epoch,
            row.updates,
            *self._weights(row._last_step, "after", to_print),
            row.predictions,
        ]

    def _start(self) -> list[Cell]:
        first = self._rows[0]._first_step if self._rows else None
        if first is None:
            return []
        return [None, None, *self._weights(first, "before", to_print=True), None]

    def _remarks(self) -> list[str]:
        first_steps = [epoch._first_step for epoch in self._rows if epoch._first_step]
        return _remarks_on(first_steps, [epoch._last_step for epoch in self._rows])

    def _weights(self, step: Step, kind: str, to_print: bool) -> list[float]:
        cells = self._layout.cells(step, to_print)
        return [cells[Column(kind, position)] for position in self._layout.parameters]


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
        if any(step._context.smooth or step._context.multiclass for step in self._whole):
            raise ValueError(
                "signed() is for one neuron with activation 'step' or 'sign', whose updates go by "
                "y*z. Use this trace as it is."
            )
        return self._with_contexts(lambda context: replace(context, signed=True))

    def styled(
        self,
        names: Mapping[str, str | None] | None = None,
        first_row: int = 0,
        weights: str | Sequence[str] = "after",
        threshold: bool = False,
    ) -> Self:
        """Give the same steps in a course's notation, for every export, `worksheet` and `check`.

        Parameters
        ----------
        names : dict, optional
            A column's new title, or None to drop it, as in `{"target": "d", "epoch": None}`.
        first_row : int
            The number of the first record.
        weights : {"after", "before", "change"}, or a tuple of them
            What to show of the weights. With several, the titles are `w1 before`, `Δw1` and `w1`.
        threshold : bool
            Show the threshold θ = -bias in place of the bias, so that z = w·x - θ.
        """
        kinds = tuple(weights) if isinstance(weights, tuple | list) else (weights,)
        if not (kinds and all(isinstance(kind, str) and kind in WEIGHTS for kind in kinds)):
            raise ValueError(f"weights must be one or more of {WEIGHTS}; got {weights!r}.")
        if not is_whole(first_row, 0):
            raise ValueError(f"first_row must be a whole number, such as 1; got {first_row!r}.")
        threshold = flag("threshold", threshold)
        if names is None:
            names = {}
        if not isinstance(names, Mapping):
            raise ValueError(f"names must be a dict, such as {{'target': 'd'}}; got {names!r}.")

        kinds = tuple(kind for kind in WEIGHTS if kind in kinds)  # in the table's order
        trace = self._with_contexts(
            lambda context: replace(
                context, titles=(), first_row=int(first_row), weights=kinds, threshold=threshold
            )
        )
        known = dict.fromkeys([*trace._header(), *trace._layout.parameters.values()])
        if threshold:  # "bias" still names that column
            names = {"θ" if name == "bias" else name: title for name, title in names.items()}
        for name, title in names.items():
            is_title = isinstance(title, str) and title.strip() != ""
            if name not in known or not (is_title or title is None):
                raise ValueError(
                    f"names has {name!r}: {title!r}. Give a title or None for some of {[*known]}."
                )
        titles = tuple(names.items())
        return trace._with_contexts(lambda context: replace(context, titles=titles))

    def worksheet(self) -> "Trace":
        """Give the table with its answers blank, under the rate, update rule and tie rule."""
        return Worksheet(self._rows, self._whole)

    def check(self, table: Data, places: int = 3) -> Mark:
        """Mark a table that was worked by hand.

        Parameters
        ----------
        table : path of an .xlsx, .ods or CSV file, data frame, list of dicts, or dict of columns
            Any of this table's columns, with a row for each step. Rows are matched by their epoch
            and number or x, or else taken in order, and extra ones are passed over. A column `w`
            may hold each row's weights as a list.
        places : int
            How many decimal places must be right in a number that is no short decimal.

        Returns
        -------
        Mark
            Its `slips` are the cells that are wrong or unreadable, but for those that follow from
            the student's own earlier cells. Its `score` is from 0 to 1. Print it for feedback,
            whose last line says how the score came about. If the answer needs a teacher's look,
            `doubt` says why, and the score is NaN.
        """
        return mark(self._rows, self._layout, table, places)

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self._whole)

    def _remarks(self) -> list[str]:
        return _remarks_on(self._rows, self._rows)

    def _with_contexts(self, change: Callable[[StepContext], StepContext]) -> Self:
        """Give the same steps, each with its context changed."""
        steps = {id(step): replace(step, _context=change(step._context)) for step in self._whole}
        trace = type(self)([steps[id(step)] for step in self._rows], list(steps.values()))
        titles = trace._header()
        if not titles or len(set(titles)) < len(titles):
            raise ValueError(f"Keep some columns, each with a title of its own; got {titles}.")
        return trace

    def _header(self) -> list[str]:
        return list(self._layout.titles.values())

    def _cells(self, row: Step, to_print: bool) -> list[Cell]:
        cells = self._layout.cells(row, to_print)
        return [cells[column] for column in self._layout.titles]

    def _start(self) -> list[Cell]:
        start = self._layout.start(self._rows[0]) if self._rows else {}
        return [start.get(column) for column in self._layout.titles] if start else []


class Worksheet(Trace):
    """A `Trace` that shows and exports only what a student is given."""

    def explain(self) -> str:
        """Write out the instructions and each step's question."""
        return Text("\n".join(map(one_line, [*self._instructions(), *map(question, self._rows)])))

    def _sentences(self) -> list[Sentence]:
        return instructions(self._rows, self._layout) if self._rows else []

    def _cells(self, row: Step, to_print: bool) -> list[Cell]:
        layout = self._layout
        cells = layout.cells(row, to_print)
        return [cells[column] if column.kind in layout.given else None for column in layout.titles]


def _remarks_on(first_steps: Sequence[Step], last_steps: Sequence[Step]) -> list[str]:
    """Tell what a self-tuning `fit` did to the weights before its first step and after its last."""
    remarks = [(step, line) for step in first_steps for line in about_the_prior(step)]
    remarks += [(step, line) for step in last_steps for line in about_the_mean(step)]
    return [f"In epoch {step.epoch}, {line}." for step, line in remarks]


def _summary(steps: list[Step]) -> Epoch:
    last = steps[-1]
    context = last._context
    by_row = sorted(steps, key=lambda step: step.row)
    records = context.records or [spread(step, step.x, last) for step in by_row]
    features = Features(np.array(records))
    scorer = Scorer(np.atleast_2d(last.weights), np.atleast_1d(last.bias))
    if context.multiclass:
        codes = scorer.winners(features)
    else:
        codes = is_high(scorer.signs(features), context.at_zero == "positive").astype(np.intp)
    return Epoch(
        epoch=last.epoch,
        updates=len(by_update(steps)),
        weights=last.weights,
        bias=last.bias,
        predictions=tuple(context.classes[code] for code in codes.tolist()),
        _last_step=last,
        _first_step=steps[0],
    )


def by_update(steps: Iterable[Step]) -> list[list[Step]]:
    """Give the steps behind each update: one, or all those of a batch."""
    groups: list[list[Step]] = []
    for step in steps:
        if not (groups and step._working.batch_start):
            groups.append([])
        groups[-1].append(step)
    return [group for group in groups if any(step._working.multiple for step in group)]
