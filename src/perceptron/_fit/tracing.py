"""`trace=True`: Python's engine, writing down each step."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core.layer import Layer
from .._core.options import VisitOptions
from .._core.record import Record
from .._core.visit import Outcome, current_distance
from .._core.weights import Weights, find_z
from .._engines import python
from .._engines.training_set import TrainingSet
from .._errors import require_finite_weights
from .._exact import exact_gap
from .._exact.ties import as_written
from .._inputs.features import Features, record_at
from .._inputs.frames import names_of
from .._inputs.sparse import Sparse
from .._model.model import Model, RunLog
from .._scaling.scaler import Scaler
from .._scaling.snapshot import hidden_columns, keys_of, shifts_and_scales
from .._scaling.tables import expand
from .._scaling.units import to_user
from .._settings import Settings
from .._steps.context import Numbers, StepContext
from .._steps.data import PerNeuron, StepWorking, split
from .._steps.step import Step
from .._types import Array, Floats
from ..rule import is_high, is_mistake

MAX_NUMBERS = 3_000_000


class _Answer(NamedTuple):
    """What a step shows of the neuron's answer."""

    target: int
    z: PerNeuron
    output: float
    error: float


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
        options, multiclass = settings.visit_options, settings.multiclass
        columns = (
            tuple(earlier.encoder.vocabulary) if earlier and earlier.encoder else features.columns
        )
        columns = columns or ()
        # Numbers that come and go as keys are names, as they need not be their columns.
        is_keyed = settings.open_vocabulary and columns != tuple(range(len(columns)))
        self._context = StepContext(
            activation=settings.activation,
            at_zero=settings.at_zero,
            fit_bias=settings.fit_bias,
            classes=tuple(classes.tolist()) if len(classes) == 2 or multiclass else (0, 1),
            names=tuple(map(str, columns)) if is_keyed else names_of(columns),
            rule_name=settings.rule,
            exact=options.exact and not options.decay,
            multiclass=multiclass,
            rate=settings.learning_rate,
            decay=options.decay,
            distance_grows=True,
            rescales=bool(earlier and scaler),
        )
        n_runs = 1 if len(classes) == 2 or multiclass else len(classes)
        self._logs = earlier.logs if earlier else (RunLog(),) * n_runs
        self.steps: list[list[Step]] = [[] for _ in self._logs]
        self._features = features
        self._scaler = scaler
        self._is_stream = earlier is not None
        self._draws = settings.mode == "random_mistake"
        self._scoring: Weights | None = None
        self._first_row = earlier.streamed if earlier else 0
        self._epoch = 0
        self._inputs: dict[int, Numbers] = {}  # each record is stored once

    def start_epoch(self, epoch: int, certain_steps: int) -> None:
        """`certain_steps` is how many steps this call will have taken, at the least."""
        self._epoch = epoch
        n_steps = len(self._logs[0].steps or ()) + certain_steps
        n_rows, n_features = self._features.shape
        n_neurons = len(self._context.classes) if self._context.multiclass else 1
        numbers = n_steps * (n_features + 5 + n_neurons * (n_features + 2))
        if self._draws:
            numbers += n_rows * n_features
        if numbers > MAX_NUMBERS:
            raise ValueError(
                f"The trace would hold at least {numbers:,} numbers ({n_steps:,} steps with "
                f"{n_features:,} features); the limit is {MAX_NUMBERS:,}. "
                "Use fewer rows or a smaller max_epochs, or set trace=False and do not animate."
            )
        if self._draws and not self._context.records:
            self._context = replace(self._context, records=tuple(map(self._input, range(n_rows))))

    def note_mean(self, n_steps: int, bias_shifts: Floats) -> None:
        """Have each neuron's last step tell that the run ends on the mean of so many."""
        for steps, shift in zip(self.steps, bias_shifts.tolist(), strict=True):
            working = replace(steps[-1]._working, n_averaged=n_steps, bias_shift=shift)
            steps[-1] = replace(steps[-1], _working=working)

    def __call__(
        self, options: VisitOptions, layer: Layer, scoring: Weights, data: TrainingSet
    ) -> None:
        is_first_part = scoring is not self._scoring  # a batch may come in parts
        self._scoring = scoring
        visitor = python.Visitor(options, layer, scoring, data.scaler)
        submodels = [visitor.neurons] if layer.multiclass else [[n] for n in visitor.neurons]
        for t, (cells, label, weight) in enumerate(python.records_of(data)):
            x = visitor.prepare(cells, label, weight, t)
            opens_batch = is_first_part and t == 0
            if t == 0 or data.scaler:  # whose statistics restate the weights at each record
                self._note_scales()
                starts = [self._parameters(scoring, neurons) for neurons in submodels]
                if opens_batch:  # it has shrunk the layer by now, which its first step is to show
                    now = list(starts)
                else:
                    now = [self._parameters(layer.weights, neurons) for neurons in submodels]
            for i, neurons in enumerate(submodels):
                hidden_squares = self._hidden_squares(layer.weights, neurons[0])
                answer, working = _visit(options, visitor.layer, visitor.scoring, neurons, x)
                working = replace(working, damping=x.weight / weight, hidden_squares=hidden_squares)
                if not (options.online or opens_batch):
                    working = replace(working, batch_start=starts[i], l2=0.0)
                before = now[i]
                if working.multiple or working.l2 or working.prior_change:
                    now[i] = self._parameters(layer.weights, neurons)
                self._write(neurons[0], int(data.rows[t]), answer, working, before, now[i])

    def _write(
        self,
        n: int,
        row: int,
        answer: _Answer,
        working: StepWorking,
        before: Numbers,
        after: Numbers,
    ) -> None:
        if working.class_counts and not (self._is_stream or self.steps[n]):
            working = replace(working, starts_at_prior=True)
        weights, bias = split(after, self._features.shape[1], self._context.multiclass)
        step = Step(
            epoch=len(self._logs[n].mistakes) + self._epoch,
            row=self._first_row + row,
            x=self._input(row),
            target=answer.target,
            z=answer.z,
            output=answer.output,
            error=answer.error,
            weights=weights,
            bias=bias,
            rate=_product(working.rate, working.weight),
            _before=before,
            _context=self._context,
            _working=working,
            _name=self._name(row),
        )
        self.steps[n].append(step)

    def _note_scales(self) -> None:
        if not self._scaler:
            return
        keys = keys_of(self._scaler, self._context.names or (), is_fit=not self._is_stream)
        standardized = shifts_and_scales(self._scaler)
        self._context = replace(self._context, standardized=standardized, **keys._asdict())

    def _hidden_squares(self, weights: Weights, n: int) -> float:
        """Give the part of |w|² that the weights in the user's units do not show."""
        if not (self._scaler and self._context.zeros):
            return 0.0
        hidden = hidden_columns(self._scaler)
        return float(np.sum(weights.last(hidden).weights[n] ** 2))

    def _parameters(self, weights: Weights, neurons: list[int]) -> Numbers:
        w, biases = to_user(self._scaler, weights.last) if self._scaler else weights.last()
        rows = np.column_stack([w[neurons], biases[neurons]]) + 0.0
        require_finite_weights(rows)
        return tuple(rows.ravel().tolist())

    def _name(self, row: int) -> str | None:
        if self._features.row_names is None:
            return None
        name = self._features.row_names[row]
        return ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)

    def _input(self, row: int) -> Numbers:
        if row not in self._inputs:
            block = self._features.take(range(row, row + 1))
            if self._scaler and self._is_stream and isinstance(block, Sparse):
                block = expand(self._scaler, block, omits_zeros=False)  # by the roles of this visit
            values, columns = record_at(block, 0)
            x = np.zeros(self._features.shape[1])
            x[columns] += values
            self._inputs[row] = tuple(x.tolist())
        return self._inputs[row]


def _visit(
    options: VisitOptions, layer: Layer, scoring: Weights, neurons: list[int], x: Record
) -> tuple[_Answer, StepWorking]:
    """Visit a record with one submodel, and give the numbers that a step shows."""
    n = neurons[0]
    clock = layer.history.squared_gradients[n] if options.tunes else layer.weights.time[n] + x.t + 1
    distance = current_distance(layer, n, options.fit_bias)
    counts = layer.history.low_count[n], layer.history.high_count[n]
    # The rule needs only the side of the margin that z is on; a table needs its every digit.
    if options.exact:
        z = [exact_gap((x.values, x.columns), scoring.w[k], scoring.bias[k]) for k in neurons]
    else:
        find_z(scoring, neurons, x, False)
        z = [scoring.z[k] + 0.0 for k in neurons]
    outcomes: list[Outcome] = []
    visit = python.visit_for(layer.multiclass, sigmoid=False)
    visit(options, layer, scoring, neurons, x, outcomes)
    (outcome,) = outcomes

    y = 1 if x.label == layer.constants.label[n] else -1
    lead = outcome.lead if layer.multiclass else y * z[0]
    working = StepWorking(
        multiple=outcome.step,
        rate=outcome.rate,
        weight=outcome.importance,
        margin=layer.constants.margin[n],
        q=outcome.q,
        clock=clock,
        distance=distance,
        l2=options.l2,
        rival=outcome.rival,
        lead=lead,
        class_counts=counts if any(counts) else (),
        prior_change=outcome.prior_change,
    )
    # The rule's output is wrong inside the margin, where the user's is right.
    if layer.multiclass:
        winner = x.label if is_high(lead, x.label < outcome.rival) else outcome.rival
        return _Answer(x.label, tuple(z), winner, int(outcome.error)), working
    target = 1 if y > 0 else int(options.low_target)
    if options.smooth:
        return _Answer(target, z[0], outcome.output, outcome.error), working
    is_wrong = is_mistake(y, z[0], 0.0, options.zero_is_high, options.tie_is_mistake)
    output = int(outcome.output) if is_wrong else target
    return _Answer(target, z[0], output, int(outcome.error)), working


def _product(rate: float, weight: float) -> float:
    if weight == 1:
        return rate
    first, second = as_written([rate, weight])
    return float(first * second)
