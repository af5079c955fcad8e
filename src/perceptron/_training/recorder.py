"""`trace=True`: an engine that runs the readable rule and writes down each step."""

import numpy as np

from .._decimals import as_written, exact_net_input, require_finite_weights
from .._inputs.features import Features, record_at
from .._inputs.frames import names_of
from .._trace.step import Numbers, Setting, Step
from .._trace.trace import Trace
from .._types import Array
from .lesson import Batch
from .rule import Rule, learn
from .scaling import Scaler
from .settings import Settings
from .state import State

MAX_NUMBERS = 3_000_000


class Recorder:
    def __init__(
        self,
        settings: Settings,
        features: Features,
        classes: Array,
        scaler: Scaler | None,
        earlier: Trace | None = None,
        first_row: int = 0,
    ) -> None:
        self._setting = Setting(
            settings.activation,
            settings.at_zero,
            settings.fit_bias,
            tuple(classes.tolist()) if len(classes) == 2 else (0, 1),
            names_of(features.columns),
            scaler and (tuple(scaler.mean.tolist()), tuple(scaler.scale.tolist())),
        )
        self._earlier = earlier._rows if earlier else ()
        self._steps: list[Step] = []
        self._epoch = 0
        self._features = features  # in the user's units
        self._scaler, self._first_row = scaler, first_row
        self._inputs: dict[int, Numbers] = {}  # each record is stored once

    def start_epoch(self, epoch: int, certain_steps: int) -> None:
        """`certain_steps` is how many steps this call will have taken, at the least."""
        self._epoch = epoch
        n_steps, n_features = len(self._earlier) + certain_steps, self._features.shape[1]
        numbers = n_steps * (2 * n_features + 7)
        if numbers > MAX_NUMBERS:
            raise ValueError(
                f"The trace would hold at least {numbers:,} numbers ({n_steps:,} steps with "
                f"{n_features:,} features); the limit is {MAX_NUMBERS:,}. "
                "Use fewer rows or a smaller max_epochs, or set trace=False and do not animate."
            )

    def trace(self) -> Trace:
        return Trace(self._earlier + tuple(self._steps))

    def __call__(self, rule: Rule, state: State, batch: Batch) -> None:
        batch.records.check()
        block = batch.records.features.take(batch.rows)
        after = self._parameters(state)
        weights_after = after[:-1]
        for i, high in enumerate(batch.high.tolist()):
            row, record, before = int(batch.rows[i]), record_at(block, i), after
            weight = 1.0 if batch.weights is None else batch.weights.item(i)
            exact_z = None
            if not rule.smooth:
                exact_z = exact_net_input(record[0], state.weights[record[1]], state.bias)
            z, output, error = learn(rule, state, record, high, weight)
            if error:
                after = self._parameters(state)
                weights_after = after[:-1]
            step = Step(
                epoch=self._epoch,
                row=self._first_row + row,
                x=self._input(row),
                target=1 if high else rule.low,
                z=(z if exact_z is None else exact_z) + 0.0,
                output=output,
                error=error,
                weights=weights_after,
                bias=after[-1],
                rate=_product(rule.rate, weight),
                _before=before,
                _setting=self._setting,
            )
            self._steps.append(step)

    def _parameters(self, state: State) -> Numbers:
        weights, bias = state.weights, state.bias
        if self._scaler:
            weights, bias = self._scaler.to_user(weights, bias)
        require_finite_weights(weights, bias)
        return (*(weights + 0.0).tolist(), bias + 0.0)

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
