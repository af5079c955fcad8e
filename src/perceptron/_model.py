"""What training leaves behind, and what that says about new records."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ._exact.ties import settle
from ._inputs.features import Features
from ._inputs.frames import Columns
from ._layer import MISTAKES, STOP, STOP_REASONS, Layer
from ._neuron import Neuron
from ._scaling import Scaler
from ._scores import Scorer
from ._trace.step import Step
from ._types import ALL, Activation, Array, AtZero, Floats, Record, Selection, StopReason
from .rule import is_high


class History(NamedTuple):
    """One neuron's epochs in `fit`, and its steps if they were traced."""

    mistakes: tuple[int, ...] = ()
    steps: list[Step] | None = None


@dataclass(slots=True)
class Model:
    """An estimator swaps one of these for the next, so a call that fails changes nothing."""

    classes: Array
    columns: Columns | None
    layer: Layer  # in the units that it was trained in
    activation: Activation
    at_zero: AtZero
    histories: tuple[History, ...]
    scaler: Scaler | None = None
    is_balanced: bool = False
    streamed: int = 0  # records since `fit`; together they count as one epoch
    cache: dict[object, object] = field(default_factory=dict, init=False)

    @property
    def n_features(self) -> int:
        return int(self.layer.weights.shape[1])

    def mistakes(self, n: int) -> list[int]:
        stream = [int(self.layer.neurons[n, MISTAKES])] if self.streamed else []
        return [*self.histories[n].mistakes, *stream]

    def stop_reason(self, n: int) -> StopReason:
        return STOP_REASONS[int(self.layer.neurons[n, STOP])]

    def neuron(self, n: int) -> Neuron:
        if n not in self.cache:
            scorer = self.scorer()
            weights, bias = scorer.weights[n], scorer.biases.item(n)
            self.cache[n] = Neuron(weights, bias, self.activation, self.at_zero)
        return self.cache[n]  # type: ignore[return-value]

    def scorer(self, columns: Selection = ALL) -> Scorer:
        """Give the weights that the user sees, for all the features or some."""
        if columns is not ALL and not self.scaler:
            return Scorer(*self.layer.copy(columns).kept())
        if "scorer" not in self.cache:
            self.cache["scorer"] = Scorer(*in_users_units(self.layer, self.scaler))
        return self.cache["scorer"]  # type: ignore[return-value]

    def net_inputs(self, features: Features) -> Floats:
        z = self.scorer().net_inputs(features)
        return z[:, 0] if z.shape[1] == 1 else z

    def codes(self, features: Features) -> Array:
        """Give each record's class, by its number."""
        if len(self.layer.neurons) > 1:
            return self.scorer().winners(features)
        high: Array = is_high(self.scorer().signs(features), self.at_zero == "positive")
        return high.view(np.uint8)

    def code(self, record: Record) -> int:
        """`codes` for one record, at the cost of its non-zeros."""
        scorer = self.scorer(record[1])
        x = record if self.scaler else (record[0], ALL)
        if len(scorer.biases) > 1:
            return int(scorer.winners(Features(np.atleast_2d(x[0])))[0])
        with np.errstate(all="ignore"):
            z = settle(x, scorer.weights[0], scorer.biases.item(), None, 0.0, 0.0, 0.0)
        return int(is_high(z, self.at_zero == "positive"))


def in_users_units(layer: Layer, scaler: Scaler | None) -> tuple[Floats, Floats]:
    weights, biases = layer.kept()
    return scaler.to_user(weights, biases) if scaler else (weights, biases)
