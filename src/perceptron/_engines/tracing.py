"""`trace=True`: the readable engine, writing down each step."""

from typing import Any

import numpy as np

from .._exact.bounds import require_finite_weights
from .._exact.ties import as_written, exact_gap
from .._inputs.features import Features, Rows, record_at
from .._inputs.frames import names_of
from .._layer import BIAS, GRADIENTS, LABEL, MARGIN, TIME, Layer
from .._lesson import Lesson
from .._model import History, Model
from .._old_rule import Rule, Visit, is_high, wins_ties
from .._scaling import Scaler
from .._settings import Settings
from .._trace.step import Numbers, Setting, Step, Working, split
from .._types import Array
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
        rule, multiclass, columns = (
            settings.learning_rule,
            settings.multiclass,
            features.columns or (),
        )
        # Numbers that come and go as keys are names, since their places change.
        is_keyed = settings.open_vocabulary and columns != tuple(range(len(columns)))
        self._setting = Setting(
            settings.activation,
            settings.at_zero,
            settings.fit_bias,
            tuple(classes.tolist()) if len(classes) == 2 or multiclass else (0, 1),
            tuple(map(str, columns)) if is_keyed else names_of(columns),
            None,
            rule.formula,
            rule.exact and not rule.decay,
            multiclass,
            settings.learning_rate,
            rule.decay,
        )
        n_runs = 1 if len(classes) == 2 or multiclass else len(classes)
        self._histories = earlier.histories if earlier else (History(),) * n_runs
        self.steps: list[list[Step]] = [[] for _ in self._histories]
        self._features, self._draws = features, settings.mode == "random_mistake"
        self._seen: Layer | None = None
        self.scale_with(scaler)
        self._first_row, self._epoch = earlier.streamed if earlier else 0, 0
        self._inputs: dict[int, Numbers] = {}  # each record is stored once

    def scale_with(self, scaler: Scaler | None, rows: Rows | None = None) -> None:
        """Say how the next lessons were scaled, and from which rows if they were taken out."""
        self._scaler, self._rows = scaler, rows
        if scaler:
            shift, scale = (tuple(each.tolist()) for each in scaler.shift_and_scale())
            self._setting = self._setting._replace(
                standardized=(shift, scale), rescales=rows is not None
            )

    def start_epoch(self, epoch: int, certain_steps: int) -> None:
        """`certain_steps` is how many steps this call will have taken, at the least."""
        self._epoch = epoch
        n_steps = len(self._histories[0].steps or ()) + certain_steps
        n_rows, n_features = self._features.shape
        n_neurons = len(self._setting.classes) if self._setting.multiclass else 1
        numbers = n_steps * (n_features + 5 + n_neurons * (n_features + 2))
        numbers += self._draws * n_rows * n_features
        if numbers > MAX_NUMBERS:
            raise ValueError(
                f"The trace would hold at least {numbers:,} numbers ({n_steps:,} steps with "
                f"{n_features:,} features); the limit is {MAX_NUMBERS:,}. "
                "Use fewer rows or a smaller max_epochs, or set trace=False and do not animate."
            )
        if self._draws and not self._setting.records:
            self._setting = self._setting._replace(records=tuple(map(self._input, range(n_rows))))

    def __call__(self, rule: Rule, layer: Layer, seen: Layer, lesson: Lesson) -> None:
        begins, self._seen = seen is not self._seen, seen  # a batch may come in several lessons
        for n in layer.active.tolist():
            # A batch has shrunk the layer by now, which its first step is to show.
            start = self._parameters(seen, n)
            after = start if begins else self._parameters(layer, n)
            weights, bias = split(after, self._features.shape[1], layer.multiclass)
            visits = zip(lesson.rows, readable.visits(rule, layer, lesson), strict=True)
            for place, (visit, label) in visits:
                row = int(place if self._rows is None else self._rows[place])
                target, z, output, error, working = _teach(rule, layer, seen, n, visit, label)
                if not (rule.online or (begins and not visit.elapsed)):
                    working = working._replace(batch_start=start, l2=0.0)
                before = after
                if working.multiple or working.l2:
                    after = self._parameters(layer, n)
                    weights, bias = split(after, self._features.shape[1], layer.multiclass)
                step = Step(
                    epoch=len(self._histories[n].mistakes) + self._epoch,
                    row=self._first_row + row,
                    x=self._input(row),
                    target=target,
                    z=z,
                    output=output,
                    error=error,
                    weights=weights,
                    bias=bias,
                    rate=_product(working.rate, working.weight),
                    _before=before,
                    _setting=self._setting,
                    _working=working,
                    _name=self._name(row),
                )
                self.steps[n].append(step)

    def _parameters(self, layer: Layer, n: int) -> Numbers:
        weights, biases = layer.view(n).last()
        if self._scaler:
            weights, biases = self._scaler.to_user(weights, biases)
        require_finite_weights(weights, biases)
        return tuple((np.column_stack([weights, biases]) + 0.0).ravel().tolist())

    def _name(self, row: int) -> str | None:
        if (names := self._features.row_names) is None:
            return None
        return ", ".join(map(str, name)) if isinstance(name := names[row], tuple) else str(name)

    def _input(self, row: int) -> Numbers:
        if row not in self._inputs:
            values, columns = record_at(self._features.take(range(row, row + 1)), 0)
            x = np.zeros(self._features.shape[1])
            x[columns] += values
            self._inputs[row] = tuple(x.tolist())
        return self._inputs[row]


def _teach(
    rule: Rule, layer: Layer, seen: Layer, n: int, visit: Visit, label: int
) -> tuple[int, Any, float, float, Working]:
    """`readable.teach`, giving the step's target, z, output, error and working."""
    neuron, x = layer.neurons[label if layer.multiclass else n], visit.x
    time = neuron[TIME] + visit.elapsed * rule.online + 1
    clock = float(neuron[GRADIENTS] if rule.tunes else time)
    # The rule needs only the side of the margin that z is on; a table needs its every digit.
    z = tuple(
        exact_gap(x, seen.weights[each], seen.neurons.item(each, BIAS))
        if rule.exact
        else readable.float_net_input(seen, each, x) + 0.0
        for each in (range(len(seen.neurons)) if layer.multiclass else [n])
    )
    y = 1 if layer.multiclass or label == neuron[LABEL] else -1
    rival, lead = (
        readable.rival_and_lead(rule, seen, x, label) if layer.multiclass else (0, y * z[0])
    )
    _, output, error, rate, weight, multiple = map(
        float, readable.teach(rule, layer, seen, n, visit, label)
    )
    margin, target = neuron.item(MARGIN), 1 if y > 0 else int(rule.low)
    wrong = 1 + rule.low - target
    if_wrong = 0.0 if lead else weight * rule.step(rate, target, wrong, y, margin, visit.q)
    working = Working(
        multiple, rate, weight, margin, visit.q, clock, rule.l2, None, rival, float(lead), if_wrong
    )
    # The rule's output is wrong inside the margin, where the user's is right.
    if layer.multiclass:
        wins = is_high(lead, wins_ties(rule, label, rival))
        return label, z, label if wins else rival, int(error), working
    if not rule.smooth:
        is_right = lead > 0 if lead else rule.zero_is_high == (y > 0) and not rule.zero_is_mistake
        output, error = target if is_right else int(output), int(error)
    return target, z[0], output, error, working


def _product(rate: float, weight: float) -> float:
    if weight == 1:
        return rate
    first, second = as_written([rate, weight])
    return float(first * second)
