"""The table of a run's steps, and its summary by epoch."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

from .._activations import LOW_TARGET
from .._neuron import Neuron
from .._text import input_names
from .step import Numbers, Step, Text, weight_names
from .table import Table


@dataclass(frozen=True)
class Epoch:
    """Where an epoch ended.

    Attributes
    ----------
    epoch : int
        Counted from 1.
    updates : int
        How many updates it made.
    weights : tuple of float
        The weights at its end.
    bias : float
        The bias at its end.
    predictions : tuple
        The label that those give each record visited, in the order of X.
    """

    epoch: int
    updates: int
    weights: Numbers
    bias: float
    predictions: tuple[Any, ...]
    _last_step: Step = field(repr=False)


class Epochs(Table[Epoch]):
    """A sequence of `Epoch`, with the same exports as `Trace`."""

    def _header(self) -> list[str]:
        first = self._whole[0]._last_step if self._whole else None
        weights = weight_names(first._setting.names, len(first.x)) if first else []
        return ["epoch", "updates", *weights, "bias", "predictions"]

    def _cells(self, row: Epoch, to_print: bool) -> list[Any]:
        after = row._last_step._shown()[-1] if to_print else (*row.weights, row.bias)
        return [row.epoch, row.updates, *after, row.predictions]


class Trace(Table[Step]):
    """Every step of a run: a sequence of `Step` that prints as a table. A slice is a `Trace`.

    Examples
    --------
    >>> from perceptron import Perceptron
    >>> trace = Perceptron(trace=True).fit([[2], [-1]], [1, 0]).trace_
    >>> trace.updates()
    epoch  row  x1  target  z  output  error   w1  bias
        1    0   2       1  0       0      1  0.2   0.1
    """

    def updates(self) -> "Trace":
        """Keep the steps that made an update."""
        return Trace([step for step in self._rows if step.error], self._whole)

    def by_epoch(self) -> Epochs:
        """Give the weights, bias and predictions at the end of each epoch."""
        wanted = {step.epoch for step in self._rows}
        epochs = groupby(self._whole, lambda step: step.epoch)
        return Epochs([_summary(list(steps)) for epoch, steps in epochs if epoch in wanted])

    def explain(self) -> str:
        """Write out the arithmetic of each step."""
        return Text("\n\n".join(step.explain() for step in self._rows))

    @cached_property
    def _has_labels(self) -> bool:
        """Whether the user's labels say more than the targets do."""
        settings = [step._setting for step in self._whole[:1]]
        return any(each.classes != (LOW_TARGET[each.activation], 1) for each in settings)

    def _header(self) -> list[str]:
        names, count = None, 0
        if self._whole:
            names, count = self._whole[0]._setting.names, len(self._whole[0].x)
        inputs = list(input_names(names, count))
        rest = ["label"] * self._has_labels + ["target", "z", "output", "error"]
        rest += [*weight_names(names, count), "bias"]
        if not {"epoch", "row", *rest}.isdisjoint(inputs):
            inputs = [f"x[{name}]" for name in inputs]
        return ["epoch", "row", *inputs, *rest]

    def _cells(self, row: Step, to_print: bool) -> list[Any]:
        z, output, error, after = row.z, row.output, row.error, (*row.weights, row.bias)
        if to_print:
            z, output, error, _, after = row._shown()
        label = [row.label] * self._has_labels
        return [row.epoch, row.row, *row.x, *label, row.target, z, output, error, *after]


def _summary(steps: list[Step]) -> Epoch:
    last = steps[-1]
    neuron = Neuron(last.weights, last.bias, at_zero=last._setting.at_zero)
    records = [step.x for step in sorted(steps, key=lambda step: step.row)]
    predictions = tuple(last._setting.classes[high] for high in neuron.predict(records).tolist())
    updates = sum(step.error != 0 for step in steps)
    return Epoch(last.epoch, updates, last.weights, last.bias, predictions, last)
