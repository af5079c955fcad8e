"""What training leaves behind, and what that says about a table of records."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .._core.layer import Layer
from .._core.weights import Line, Weights
from .._encoder.encoder import Encoder
from .._encoder.vocabulary import Vocabulary
from .._exact import Scorer
from .._inputs.features import Features
from .._inputs.frames import Columns, names_of
from .._neuron import Neuron
from .._scaling.scaler import Scaler
from .._scaling.units import to_user
from .._steps.step import Step
from .._types import ALL, Activation, Array, AtZero, Floats, Indices, Selection, StopReason


class RunLog(NamedTuple):
    """One submodel's epochs in `fit`, its steps if they were traced, and how it stands now."""

    mistakes: tuple[int, ...] = ()
    losses: tuple[float, ...] = ()
    steps: list[Step] | None = None
    stop_reason: StopReason = "max_epochs"


@dataclass
class Cache:
    """What has been worked out from the weights since they last moved."""

    line: Line | None = None
    neuron: Neuron | None = None
    scorer: Scorer | None = None


@dataclass(kw_only=True)
class Model:
    """All that a trained estimator holds.

    With an open vocabulary, the layer has spare columns at its end, for names yet to come.
    """

    classes: Array
    fixed_columns: Columns | None  # an open model's names are in its encoder
    layer: Layer  # in the units that it was trained in
    activation: Activation
    at_zero: AtZero
    logs: tuple[RunLog, ...]  # one for each submodel
    scaler: Scaler | None = None
    is_balanced: bool = False
    streamed: int = 0  # records since `fit`; together they count as one epoch
    encoder: Encoder | None = None  # if the vocabulary is open
    batch_buffer: Floats | None = None  # for the weights that a stream's batch begins with
    cache: Cache = field(default_factory=Cache, init=False)

    @property
    def n_features(self) -> int:
        return len(self.encoder.vocabulary) if self.encoder else self.layer.width

    @property
    def is_softmax(self) -> bool:
        return self.layer.multiclass and self.activation == "sigmoid"

    @property
    def columns(self) -> Columns | None:
        """The features' names or numbered keys, in the order of the weights."""
        return self.encoder.vocabulary.columns() if self.encoder else self.fixed_columns

    @property
    def has_named_keys(self) -> bool:
        """Whether it is open to names that are text."""
        return self.encoder is not None and not self.encoder.vocabulary.is_numbered

    def opened(self) -> "Model":
        """Give the same model, able to take new names."""
        names = self.fixed_columns or ()
        encoder = Encoder(Vocabulary(names, n_unnamed=0 if names else self.n_features))
        return replace(self, fixed_columns=None, encoder=encoder)

    def without_spare_columns(self) -> "Model":
        """Give a model that shares this one's weights, and has a column only for each feature."""
        if not self.encoder or self.n_features == self.layer.width:
            return self
        scaler = self.scaler.narrowed(self.n_features) if self.scaler else None
        return replace(self, layer=self.layer.narrowed(self.n_features), scaler=scaler)

    def widened(self, columns: Indices, width: int) -> "Model":
        """Give a wider model, with this one's weights in some columns and zeros in the others."""
        scaler = self.scaler.widened(columns, width) if self.scaler else None
        return replace(self, layer=self.layer.widened(columns, width), scaler=scaler)

    def names(self) -> tuple[str, ...] | None:
        """Give the features' names to show, or None for x1, x2 and so on."""
        columns = self.columns
        if not columns:
            return None
        if names := names_of(columns):
            return names
        # Numbers are names too, unless they only count fixed columns, from 0 or from 1.
        count = len(columns)
        is_counting = columns in (tuple(range(count)), tuple(range(1, count + 1)))
        if is_counting and not self.encoder:
            return None
        return tuple(map(str, columns))

    def mistakes(self, n: int) -> list[int]:
        """Give submodel n's mistakes in each epoch."""
        mistakes = list(self.logs[n].mistakes)
        if self.streamed:
            mistakes.append(int(self.layer.history.mistakes[n]))
        return mistakes

    def losses(self, n: int) -> list[float]:
        """Give submodel n's mean loss in each epoch."""
        losses = list(self.logs[n].losses)
        if self.streamed:
            loss = self.layer.history.loss.item(n)
            weight = self.layer.history.total_weight.item(n)
            losses.append(loss / weight if weight else math.nan)
        return losses

    def line(self) -> Line:
        """Give the weights and biases that the user sees."""
        if self.cache.line is None:
            model = self.without_spare_columns()
            weights = model.layer.weights
            scaler = model.scaler
            self.cache.line = to_user(scaler, weights.kept) if scaler else weights.kept()
        return self.cache.line

    def neuron(self) -> Neuron:
        """Give a model of one neuron as an immutable value."""
        if self.cache.neuron is None:
            line = self.line()
            neuron = Neuron(
                line.weights[0], line.biases[0], self.activation, self.at_zero, self.names()
            )
            is_exact_average = self.layer.weights.visits > 0 and not self.scaler
            if is_exact_average:
                totals = self.without_spare_columns().layer.weights.totals()
                neuron._score_by(totals.weights, totals.biases, totals.divisor, totals.grid)
            self.cache.neuron = neuron
        return self.cache.neuron

    def scorer(self) -> Scorer:
        """Give what scores records with all the weights."""
        if self.cache.scorer is None:
            in_use = slice(self.n_features) if self.encoder else ALL
            self.cache.scorer = scorer_of(self.layer.weights, self.scaler, in_use)
        return self.cache.scorer

    def net_inputs(self, features: Features) -> Floats:
        """Give each record's z: one number for two classes, and otherwise one for each class."""
        scorer, features = self._scorer_for(features)
        if self.layer.n_neurons == 2:  # a `MultiClass` of two classes
            return scorer.leads(features)
        z = scorer.net_inputs(features)
        return z[:, 0] if len(self.classes) == 2 else z

    def codes(self, features: Features) -> Array:
        """Give each record's class, by its number."""
        scorer, features = self._scorer_for(features)
        codes = scorer.classify(features, self.at_zero == "positive")
        if len(self.classes) == 1:  # an open stream that has met no other yet
            return np.zeros_like(codes)
        return codes

    def _scorer_for(self, features: Features) -> tuple[Scorer, Features]:
        """Give the weights that some records meet, and the records in the same columns."""
        if not features.is_hypersparse:
            return self.scorer(), features
        features, columns = features.narrowed()
        return scorer_of(self.layer.weights, self.scaler, columns), features


def scorer_of(weights: Weights, scaler: Scaler | None, columns: Selection = ALL) -> Scorer:
    """Score as the user will: with the weights that are kept, in the user's units."""
    if scaler:
        line = to_user(scaler, weights.kept, columns)
        return Scorer(line.weights, line.biases, grid=0.0)
    totals = weights.totals(columns)
    return Scorer(totals.weights, totals.biases, totals.divisor, totals.grid)
