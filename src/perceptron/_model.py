"""What training leaves behind, and what that says about new records."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, cast

import numpy as np

from ._exact.scores import Scorer
from ._inputs.dicts import Vocabulary
from ._inputs.features import Features
from ._inputs.frames import Columns, names_of, read_columns
from ._inputs.sparse import Sparse
from ._layer import LOSS, MISTAKES, SEEN, STOP, STOP_REASONS, Layer
from ._neuron import Neuron
from ._scaling import Scaler, Standard
from ._trace.step import Step
from ._types import ALL, Activation, Array, AtZero, Floats, Selection, StopReason
from .rule import is_high


class History(NamedTuple):
    """One neuron's epochs in `fit`, and its steps if they were traced."""

    mistakes: tuple[int, ...] = ()
    losses: tuple[float, ...] = ()
    steps: list[Step] | None = None


@dataclass
class Model:
    """An estimator swaps one of these for the next, so a call that fails changes nothing.

    With an open vocabulary, new names take spare columns of the layer in the order of their
    coming. Whatever costs the model's width anyway asks for it `in_order`.
    """

    classes: Array
    columns: Columns | None
    layer: Layer  # in the units that it was trained in
    activation: Activation
    at_zero: AtZero
    histories: tuple[History, ...]
    scaler: Scaler | None = None
    is_balanced: bool = False
    streamed: int = 0  # records since `fit`; together they count as one epoch
    vocabulary: Vocabulary | None = None
    has_grown: bool = False  # so `columns` is out of date
    stream: Any = None  # what the quick path for one record has checked already
    cache: dict[str, Any] = field(default_factory=dict, init=False)

    def but(self, **changes: Any) -> Self:
        """`dataclasses.replace`, at a cost that a single record can bear."""
        model = object.__new__(type(self))
        vars(model).update(vars(self), cache={}, **changes)
        return model

    def opened(self) -> "Model":
        names = self.columns or range(self.layer.weights.shape[1])
        return self.but(vocabulary=dict(zip(names, range(len(names)), strict=True)))

    def in_order(self) -> "Model":
        """Give the same model with no spare columns, and with any new names sorted in."""
        if not (self.has_grown and self.vocabulary):
            return self
        if "in order" not in self.cache:
            names = read_columns(sorted(self.vocabulary))
            order = np.fromiter(map(self.vocabulary.__getitem__, names), np.intp, len(names))
            layer, scaler = self.layer.copy(order), self.scaler and self.scaler.of_columns(order)
            model = self.but(columns=names, layer=layer, scaler=scaler, has_grown=False)
            self.cache["in order"] = model.opened()
        return cast(Model, self.cache["in order"])

    @property
    def n_features(self) -> int:
        return len(self.vocabulary) if self.vocabulary else int(self.layer.weights.shape[1])

    @property
    def narrows(self) -> bool:
        """Whether a feature that a record lacks can be left out. Centred, it is not zero."""
        return not isinstance(self.scaler, Standard)

    @property
    def key_type(self) -> type | None:
        """Names are all text or all whole numbers, as the first record has them."""
        return type(next(iter(self.vocabulary or self.columns or [0]))) if self.n_features else None

    def names(self) -> tuple[str, ...] | None:
        return names_of(self.in_order().columns)

    def mistakes(self, n: int) -> list[int]:
        stream = [int(self.layer.neurons[n, MISTAKES])] if self.streamed else []
        return [*self.histories[n].mistakes, *stream]

    def losses(self, n: int) -> list[float]:
        loss, seen = self.layer.neurons[n, [LOSS, SEEN]].tolist()
        stream = [loss / seen if seen else math.nan] if self.streamed else []
        return [*self.histories[n].losses, *stream]

    def stop_reason(self, n: int) -> StopReason:
        return STOP_REASONS[int(self.layer.neurons[n, STOP])]

    def line(self) -> tuple[Floats, Floats]:
        """Give the weights and biases that the user sees."""
        if "line" not in self.cache:
            model = self.in_order()
            line = model.layer.kept()
            self.cache["line"] = model.scaler.to_user(*line) if model.scaler else line
        return cast(tuple[Floats, Floats], self.cache["line"])

    def neuron(self) -> Neuron:
        if "neuron" not in self.cache:
            (weights,), (bias,) = self.line()
            neuron = self.cache["neuron"] = Neuron(
                weights, bias, self.activation, self.at_zero, self.names()
            )
            if self.layer.visits:  # a mean's floats would not settle ties as the model does
                vars(neuron)["_scorer"] = self.scorer()
        return cast(Neuron, self.cache["neuron"])

    def scorer(self, columns: Selection = ALL) -> Scorer:
        """Score with all the weights, or with those in some of the layer's columns."""
        if columns is not ALL:
            scaler = self.scaler and self.scaler.of_columns(columns)
            return scorer_of(self.layer.copy(columns), scaler)
        if "scorer" not in self.cache:
            model = self.in_order()
            self.cache["scorer"] = scorer_of(model.layer, model.scaler)
        return cast(Scorer, self.cache["scorer"])

    def net_inputs(self, features: Features) -> Floats:
        scorer, features = self._meeting(features)
        if len(scorer.biases) == 2:
            return scorer.leads(features)
        z = scorer.net_inputs(features)
        return z[:, 0] if z.shape[1] == 1 else z

    def codes(self, features: Features) -> Array:
        """Give each record's class, by its number."""
        return classify(*self._meeting(features), self.at_zero)

    def _meeting(self, features: Features) -> tuple[Scorer, Features]:
        """Give the weights that some records meet, and the records in the same columns."""
        if features.is_open and self.vocabulary is not None:
            columns = np.array([self.vocabulary.get(name, -1) for name in features.columns or ()])
            rows: Sparse = features.values.of_columns(columns >= 0)
            return self.scorer(columns[columns >= 0].astype(np.intp)), Features(rows)
        if self.narrows and features.is_hypersparse and not self.has_grown:
            features, used = features.narrowed()
            return self.scorer(used), features
        return self.scorer(), features


def scorer_of(layer: Layer, scaler: Scaler | None) -> Scorer:
    """Score as the user will: with the weights that are kept, in the user's units."""
    return Scorer(*scaler.to_user(*layer.kept()), grid=0.0) if scaler else Scorer(*layer.totals())


def classify(scorer: Scorer, features: Features, at_zero: AtZero) -> Array:
    if len(scorer.biases) > 1:
        return scorer.winners(features)
    high: Array = is_high(scorer.signs(features), at_zero == "positive")
    return high.view(np.uint8)
