"""`trace=True`: the readable engine, writing down each step."""

import numpy as np

from .._exact.bounds import require_finite_weights
from .._exact.ties import as_written, exact_gap
from .._inputs.features import Features, Rows, record_at
from .._inputs.frames import names_of
from .._layer import BIAS, LABEL, Layer
from .._lesson import Lesson
from .._model import History, Model
from .._scaling import Scaler
from .._settings import Settings
from .._trace.step import Numbers, Setting, Step
from .._types import Array
from ..rule import Rule
from . import readable

MAX_NUMBERS = 3_000_000


class Tracer:
    """`features` are the records in the user's units; `steps` gets a list for each neuron."""

    def __init__(
        self,
        settings: Settings,
        features: Features,
        classes: Array,
        scaler: Scaler | None,
        earlier: Model | None = None,
    ) -> None:
        self._setting = Setting(
            settings.activation,
            settings.at_zero,
            settings.fit_bias,
            tuple(classes.tolist()) if len(classes) == 2 else (0, 1),
            names_of(features.columns),
            None,
        )
        self.steps: list[list[Step]] = [[] for _ in range(len(classes) if len(classes) > 2 else 1)]
        self._features = features
        self.scale_with(scaler)
        self._histories = earlier.histories if earlier else (History(),) * len(self.steps)
        self._first_row, self._epoch = earlier.streamed if earlier else 0, 0
        self._inputs: dict[int, Numbers] = {}  # each record is stored once

    def scale_with(self, scaler: Scaler | None, rows: Rows | None = None) -> None:
        """Say how the next lessons were scaled, and from which rows if they were taken out."""
        self._scaler, self._rows = scaler, rows
        if scaler:
            shift, scale = (tuple(each.tolist()) for each in scaler.shift_and_scale())
            self._setting = self._setting._replace(standardized=(shift, scale))

    def start_epoch(self, epoch: int, certain_steps: int) -> None:
        """`certain_steps` is how many steps this call will have taken, at the least."""
        self._epoch = epoch
        n_steps = len(self._histories[0].steps or ()) + certain_steps
        n_features = self._features.shape[1]
        numbers = n_steps * (2 * n_features + 7)
        if numbers > MAX_NUMBERS:
            raise ValueError(
                f"The trace would hold at least {numbers:,} numbers ({n_steps:,} steps with "
                f"{n_features:,} features); the limit is {MAX_NUMBERS:,}. "
                "Use fewer rows or a smaller max_epochs, or set trace=False and do not animate."
            )

    def __call__(self, rule: Rule, layer: Layer, seen: Layer, lesson: Lesson) -> None:
        rows = lesson.rows if self._rows is None else self._rows
        for n in layer.active.tolist():
            neuron, after = layer.neurons[n], self._parameters(layer, n)
            weights_after = after[:-1]
            for row, (visit, label) in zip(rows, readable.visits(rule, layer, lesson), strict=True):
                before, exact_z = after, None
                if rule.exact:
                    exact_z = exact_gap(visit.x, seen.weights[n], seen.neurons.item(n, BIAS))
                z, output, error, rate, weight, moved = readable.teach(
                    rule, layer, seen, n, visit, label
                )
                target = 1 if label == neuron[LABEL] else int(rule.low)
                if moved or rule.l2:
                    after = self._parameters(layer, n)
                    weights_after = after[:-1]
                if exact_z is not None:
                    z, output, error = exact_z, int(output), int(error)
                    is_right = rule.zero_is_high == (target == 1) and not rule.zero_is_mistake
                    if (z > 0) == (target == 1) if z else is_right:
                        output = target  # if only by less than the margin
                step = Step(
                    epoch=len(self._histories[n].mistakes) + self._epoch,
                    row=self._first_row + int(row),
                    x=self._input(int(row)),
                    target=target,
                    z=float(z) + 0.0,
                    output=output,
                    error=error,
                    weights=weights_after,
                    bias=after[-1],
                    rate=_product(float(rate), float(weight)),
                    _before=before,
                    _setting=self._setting,
                )
                self.steps[n].append(step)

    def _parameters(self, layer: Layer, n: int) -> Numbers:
        weights, bias = layer.row(n).last()
        if self._scaler:
            weights, bias = self._scaler.to_user(weights, bias)
        require_finite_weights(weights, bias)
        return (*(weights[0] + 0.0).tolist(), bias.item() + 0.0)

    def _input(self, row: int) -> Numbers:
        if row not in self._inputs:
            values, columns = record_at(self._features.take(range(row, row + 1)), 0)
            x = np.zeros(self._features.shape[1])
            x[columns] += values
            self._inputs[row] = tuple(x.tolist())
        return self._inputs[row]


def _product(rate: float, weight: float) -> float:
    if weight == 1:
        return rate
    first, second = as_written([rate, weight])
    return float(first * second)
