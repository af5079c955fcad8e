"""Look at the weights that `fit` is about to return: are they any good?"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ._exact.scores import Scorer
from ._inputs.features import Features, Rows, as_index
from ._layer import HIGH_WEIGHT, LABEL, LOW_WEIGHT
from ._lesson import Lesson
from ._model import Model, classify
from ._probe import best_line, mean_loss
from ._settings import Settings
from ._types import Floats, Indices

_SAMPLE = 2000
_WIDE_GAP = 0.09  # ten points of accuracy, less what the probe may fall short by


class Rescaling(NamedTuple):
    """What multiplying one neuron's z by `factor`, and shifting it, would do to its loss."""

    loss: float
    better_loss: float
    factor: float


class Review:
    """`lesson` has the records as the user gave them. Accuracy counts each by its weight."""

    def __init__(self, settings: Settings, model: Model, lesson: Lesson) -> None:
        self.settings, self.model, self.lesson = settings, model, lesson
        weights = np.ones(len(lesson.labels)) if lesson.weights is None else lesson.weights
        self._weights = weights / weights.max()
        if model.is_balanced:
            self._weights /= np.bincount(lesson.labels, self._weights)[lesson.labels] + 1e-300

    @cached_property
    def accuracy(self) -> float:
        return self._accuracy(self.model.scorer())

    @cached_property
    def constant(self) -> float:
        """The accuracy of always giving the commonest answer."""
        return float(np.bincount(self.lesson.labels, self._weights).max() / self._weights.sum())

    @cached_property
    def is_no_better_than_constant(self) -> bool:
        if self._glance > self.constant + 0.05:
            return False
        return self.accuracy < 1 - 1e-12 and self.accuracy <= self.constant + 1e-12

    @cached_property
    def reachable(self) -> float | None:
        """The accuracy of a line that the probe found, if that is far better than the model's."""
        if self._is_trusted or self._glance > 0.94 or self.accuracy > 1 - _WIDE_GAP:
            return None
        settings, features, scaler = self.settings, self.lesson.features, self.model.scaler
        most = min(20 * features.shape[1], 2**22 // features.cells_per_row)
        rows = self._sample(max(2 * _SAMPLE, most))
        scale = scaler.shift_and_scale()[1] if scaler else np.ones(features.shape[1])
        bias, linear = (
            None if settings.fit_bias else self.model.line()[1],
            settings.learning_rule.linear,
        )
        penalty = self._l2 * scale**2
        line = best_line(features.take(rows), *self._targets(rows), linear, bias, penalty)
        reached = self._accuracy(Scorer(*line, grid=0.0))
        return reached if reached >= self.accuracy + _WIDE_GAP else None

    def rescaling(self, n: int) -> Rescaling | None:
        """Tell whether rescaling and shifting z would lower a smooth neuron's loss by much."""
        settings, (z, y, shares) = self.settings, (each[:, [n]] for each in self._outputs)
        size, linear = (
            self._l2 * np.sum(self.model.layer.kept()[0][n] ** 2),
            settings.learning_rule.linear,
        )
        bias = None if settings.fit_bias else self.model.line()[1][[n]]
        sums = z if bias is None else z - bias
        factor, shift = best_line(sums, y, shares, linear, bias, np.array([size]))
        loss = mean_loss(settings.learning_rule, z, y, shares) + size / 2
        better = mean_loss(settings.learning_rule, sums * factor + shift, y, shares)
        better += size / 2 * factor[0] ** 2
        # With every record right, the log loss falls for ever, and the fall matters less.
        much = max(0.05 if (y * z <= 0).any() else 0.1, settings.tol)
        found = Rescaling(loss.item(), better.item(), factor.item())
        return found if found.loss - found.better_loss > much else None

    @property
    def _is_trusted(self) -> bool:
        """Self-tuning from zero does well on centred features, and rightly holds back on many."""
        settings, (n_rows, n_features) = self.settings, self.lesson.features.shape
        is_plain = settings.is_recipe and settings.initial_weights is None
        is_at_home = self.is_centred or n_rows < 10 * n_features
        return is_plain and is_at_home and not self.is_no_better_than_constant

    @property
    def is_centred(self) -> bool:
        return bool(self.model.scaler and self.model.scaler.centre)

    @property
    def _l2(self) -> float:
        return self.settings.penalty(len(self.lesson.rows))

    @cached_property
    def _outputs(self) -> tuple[Floats, Floats, Floats]:
        rows = self._sample(4 * _SAMPLE)
        parts = self.lesson.parts(rows, self.lesson.features.rows_per_block)
        scorer, features = self.model.scorer(), self.lesson.features
        z = np.vstack([scorer.net_inputs(Features(features.take(part.rows))) for part in parts])
        return z, *self._targets(rows)

    @cached_property
    def _glance(self) -> float:
        """The accuracy on a sample, which spares a good model a pass over all the records."""
        few = len(self.lesson.rows) <= _SAMPLE or np.ptp(self._weights) > 0
        return self.accuracy if few else self._accuracy(self.model.scorer(), self._sample(_SAMPLE))

    def _accuracy(self, scorer: Scorer, rows: Rows | None = None) -> float:
        lesson, index = self.lesson, slice(None) if rows is None else as_index(rows)
        features = lesson.features if rows is None else Features(lesson.features.take(rows))
        right = classify(scorer, features, self.model.at_zero) == lesson.labels[index]
        return float(np.average(right, weights=self._weights[index]))

    def _sample(self, size: int) -> Indices:
        """Draw some of the rows visited, the same ones on every call."""
        rows = np.flatnonzero(self._weights)
        if len(rows) <= size:
            return rows
        return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))

    def _targets(self, rows: Indices) -> tuple[Floats, Floats]:
        """Give y and each record's share of the loss, with a column for each neuron."""
        lesson, neurons = self.lesson._replace(rows=rows), self.model.layer.neurons
        labels, weights = lesson.visited()
        y = np.where(labels[:, np.newaxis] == neurons[:, LABEL], 1.0, -1.0)
        shares = np.where(y > 0, neurons[:, HIGH_WEIGHT], neurons[:, LOW_WEIGHT])
        shares *= 1 if weights is None else weights[:, np.newaxis] / weights.max()
        return y, shares / shares.sum(axis=0)
