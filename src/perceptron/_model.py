"""What training leaves behind, and what that says about new records."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import numpy as np

from ._exact.ties import settle
from ._inputs.features import Features
from ._inputs.frames import Columns
from ._layer import LOSS, MISTAKES, SEEN, STOP, STOP_REASONS, Layer
from ._neuron import Neuron
from ._scaling import Scaler, Standard
from ._scores import Scorer
from ._trace.step import Step
from ._types import ALL, Activation, Array, AtZero, Floats, Record, Selection, StopReason
from .rule import is_high


class History(NamedTuple):
    """One neuron's epochs in `fit`, and its steps if they were traced."""

    mistakes: tuple[int, ...] = ()
    losses: tuple[float, ...] = ()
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
    cache: dict[object, Any] = field(default_factory=dict, init=False)

    @property
    def n_features(self) -> int:
        return int(self.layer.weights.shape[1])

    def mistakes(self, n: int) -> list[int]:
        stream = [int(self.layer.neurons[n, MISTAKES])] if self.streamed else []
        return [*self.histories[n].mistakes, *stream]

    def losses(self, n: int) -> list[float]:
        loss, seen = self.layer.neurons[n, [LOSS, SEEN]].tolist()
        return [
            *self.histories[n].losses,
            *[loss / seen if seen else math.nan] * bool(self.streamed),
        ]

    def stop_reason(self, n: int) -> StopReason:
        return STOP_REASONS[int(self.layer.neurons[n, STOP])]

    def line(self) -> tuple[Floats, Floats]:
        """Give the weights and biases that the user sees."""
        if "line" not in self.cache:
            weights, biases = self.layer.kept()
            self.cache["line"] = (
                self.scaler.to_user(weights, biases) if self.scaler else (weights, biases)
            )
        return cast(tuple[Floats, Floats], self.cache["line"])

    def neuron(self) -> Neuron:
        if "neuron" not in self.cache:
            (weights,), (bias,) = self.line()
            neuron = self.cache["neuron"] = Neuron(weights, bias, self.activation, self.at_zero)
            if self.layer.averages:  # a mean's floats would not settle ties as the model does
                vars(neuron)["_scorer"] = self.scorer()
        return cast(Neuron, self.cache["neuron"])

    def scorer(self, columns: Selection = ALL) -> Scorer:
        """Score with all the weights, or with those of some features."""
        if columns is not ALL:
            return scorer_of(
                self.layer.copy(columns), self.scaler and self.scaler.of_columns(columns)
            )
        if "scorer" not in self.cache:
            self.cache["scorer"] = scorer_of(self.layer, self.scaler)
        return cast(Scorer, self.cache["scorer"])

    def narrows(self) -> bool:
        """Whether a feature that a record lacks can be left out. Centred, it is not zero."""
        return not isinstance(self.scaler, Standard)

    def net_inputs(self, features: Features) -> Floats:
        if len(self.layer.neurons) == 2:
            return self.scorer().leads(features)
        z = self.scorer().net_inputs(features)
        return z[:, 0] if z.shape[1] == 1 else z

    def codes(self, features: Features) -> Array:
        """Give each record's class, by its number."""
        return classify(self.scorer(), features, self.at_zero)

    def code(self, record: Record) -> int:
        """`codes` for one record, at the cost of its non-zeros."""
        scorer = self.scorer(record[1] if self.narrows() else ALL)
        x = (record[0], ALL) if self.narrows() else record
        if len(scorer.biases) > 1:
            scorer = Scorer(scorer.weights[:, x[1]], scorer.biases)
            return int(scorer.winners(Features(np.atleast_2d(x[0])))[0])
        with np.errstate(all="ignore"):
            z = settle(x, scorer.weights[0], scorer.biases.item(), None, 0.0, 0.0, 0.0)
        return int(is_high(z, self.at_zero == "positive"))


def scorer_of(layer: Layer, scaler: Scaler | None) -> Scorer:
    """Score as the user will: with the weights that are kept, in the user's units."""
    return Scorer(*scaler.to_user(*layer.kept()), grid=0.0) if scaler else Scorer(*layer.totals())


def classify(scorer: Scorer, features: Features, at_zero: AtZero) -> Array:
    if len(scorer.biases) > 1:
        return scorer.winners(features)
    high: Array = is_high(scorer.signs(features), at_zero == "positive")
    return high.view(np.uint8)
