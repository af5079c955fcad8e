"""Are the weights that `fit` is about to return any good?

The probe is a short descent on all the records at once. It never trains a model: its line is only
evidence that the run's weights could be better.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._activations import log_probabilities
from .._core.options import VisitOptions
from .._engines.training_set import TrainingSet
from .._exact import Scorer
from .._fit.passes import Search
from .._inputs.features import Features
from .._inputs.sparse import Block, Sparse
from .._model.model import Model
from .._settings import Settings
from .._types import Floats, Indices

_STEPS = 40
_SAMPLE = 2000  # records
_MOST_ENTRIES = 2**22  # in a sample that has grown to suit many features
_WIDE_GAP = 0.09  # ten points of accuracy, less what the probe may fall short by
_LEAST_GAIN = 0.005  # of a constant's log loss
_TINY = 1e-300  # keeps a divisor from being zero


class Rescaling(NamedTuple):
    """What multiplying one neuron's z by `factor`, and shifting it, would do to its loss."""

    loss: float
    better_loss: float
    factor: float


class _Targets(NamedTuple):
    """Each array has a row for each record, and a column for each neuron."""

    y: Floats  # +1 or -1
    shares: Floats  # of the loss; a column adds up to 1

    def of_neuron(self, n: int) -> "_Targets":
        return _Targets(y=self.y[:, [n]], shares=self.shares[:, [n]])


class Assessment:
    """`data` has the records as the user gave them. Accuracy counts each by its weight."""

    def __init__(
        self, settings: Settings, model: Model, data: TrainingSet, search: Search | None
    ) -> None:
        self.settings = settings
        self.search = search
        self.model = model
        self.data = data
        weights = np.ones(len(data.labels)) if data.weights is None else data.weights
        self._weights = weights / weights.max()
        if model.is_balanced:
            class_totals = np.bincount(data.labels, self._weights)
            self._weights /= class_totals[data.labels] + _TINY

    @cached_property
    def accuracy(self) -> float:
        return self._accuracy(self.model.scorer())

    @cached_property
    def constant_accuracy(self) -> float:
        """The accuracy of always giving the commonest answer."""
        class_totals = np.bincount(self.data.labels, self._weights)
        return float(class_totals.max() / self._weights.sum())

    @cached_property
    def is_no_better_than_constant(self) -> bool:
        if self._is_no_more_accurate and self.settings.visit_options.sigmoid:
            # A rare class may rightly never be predicted, so go by the log loss.
            return self.overfits or not self.has_lower_training_loss
        return self._is_no_more_accurate

    @cached_property
    def _is_no_more_accurate(self) -> bool:
        if self._sample_accuracy > self.constant_accuracy + 0.05:
            return False
        makes_mistakes = self.accuracy < 1 - 1e-12
        return makes_mistakes and self.accuracy <= self.constant_accuracy + 1e-12

    @property
    def may_be_held_back(self) -> bool:
        """Whether `l2` could be why the model always gives one answer."""
        return bool(self._l2) and self._is_no_more_accurate and not self.overfits

    @cached_property
    def log_losses(self) -> tuple[Floats, Floats]:
        """Each neuron's log loss, and that of always giving its class's share as the chance."""
        rows = np.flatnonzero(self._weights)
        y, shares = self._targets(rows)
        losses = (shares * np.logaddexp(0, -y * self._z(rows))).sum(axis=0)
        sides = np.array([(shares * (y == side)).sum(axis=0) for side in (1, -1)])
        return losses, -(sides * np.log(sides + _TINY)).sum(axis=0)

    @property
    def has_lower_training_loss(self) -> bool:
        losses, constant_losses = self.log_losses
        return bool((losses < (1 - _LEAST_GAIN) * constant_losses).any())

    @property
    def overfits(self) -> bool:
        """Whether it beats the classes' shares on its own records, and not on held-out ones."""
        fails_held_out = self.search is not None and self.search.loss >= self.search.constant_loss
        return fails_held_out and self.has_lower_training_loss

    @cached_property
    def better_accuracy(self) -> float | None:
        """The accuracy of a line that the probe found, if that is far better than the model's."""
        if self._is_trusted or self._sample_accuracy > 0.94 or self.accuracy > 1 - _WIDE_GAP:
            return None
        features = self.data.features
        n_features = features.shape[1]
        rows_for_width = min(20 * n_features, _MOST_ENTRIES // features.entries_per_row)
        rows = self._sample(max(2 * _SAMPLE, rows_for_width))
        scaler = self.model.scaler
        scales = scaler.scales() if scaler else np.ones(n_features)
        weights, biases = _best_line(
            features.take(rows),
            self._targets(rows),
            linear=self.settings.visit_options.linear,
            fixed_biases=self._fixed_biases(),
            penalties=(0 if self.may_be_held_back else self._l2) * scales**2,
        )
        reached = self._accuracy(Scorer(weights, biases, grid=0.0))
        return reached if reached >= self.accuracy + _WIDE_GAP else None

    def rescaling(self, n: int) -> Rescaling | None:
        """Tell whether rescaling and shifting z would lower a smooth submodel's loss by much."""
        neurons = range(len(self.model.classes)) if self.model.is_softmax else [n]
        for neuron in neurons:
            found = self._rescaling(neuron)
            if found is not None:
                return found
        return None

    def _rescaling(self, n: int) -> Rescaling | None:
        options = self.settings.visit_options
        z = self._loss_z[:, [n]]
        targets = self._loss_targets.of_neuron(n)
        weights, _ = self.model.layer.weights.kept()
        penalty = self._l2 * np.sum(weights[n] ** 2)
        loss = _mean_loss(options, z, targets) + penalty / 2

        # Fit a line whose one input is z, less any bias that must stay as it is.
        fixed_bias = None
        inputs = z
        fixed_biases = self._fixed_biases()
        if fixed_biases is not None:
            fixed_bias = fixed_biases[[n]]
            inputs = z - fixed_bias
        factor, shift = _best_line(inputs, targets, options.linear, fixed_bias, np.array([penalty]))
        better_loss = _mean_loss(options, inputs * factor + shift, targets)
        better_loss += penalty / 2 * factor[0] ** 2
        found = Rescaling(loss=loss.item(), better_loss=better_loss.item(), factor=factor.item())

        # With every record right, the log loss falls for ever, and the fall matters less.
        makes_mistakes = (targets.y * z <= 0).any()
        least_gain = max(0.05 if makes_mistakes else 0.1, self.settings.tol)
        return found if found.loss - found.better_loss > least_gain else None

    @property
    def _is_trusted(self) -> bool:
        """Self-tuning from zero does well on centred features, and rightly holds back on many."""
        if not self.settings.is_fully_automatic or self.settings.initial_weights is not None:
            return False
        scaler = self.model.scaler
        is_centred = (
            scaler is not None
            and scaler.fit_bias
            and (scaler.is_dense or scaler.derives_features())
        )
        n_rows, n_features = self.data.features.shape
        has_many_features = n_rows < 10 * n_features
        if not (is_centred or has_many_features):
            return False
        if self.may_be_held_back and not has_many_features:
            return False
        return not self.is_no_better_than_constant

    def sample_of_errors(self) -> tuple[Indices, Floats]:
        """Give some records, and for each neuron how far its output falls short of their label."""
        n_entries = len(self._loss_rows) * self.data.features.entries_per_row
        some = slice(None, None, 1 + n_entries // 2**20)
        y, z = self._loss_targets.y[some], self._loss_z[some]
        options = self.settings.visit_options
        if options.linear:
            errors = y - z
        elif options.sigmoid:
            errors = y * _chance_of_mistake(y, z)
        else:
            errors = y - np.sign(z)
        return self._loss_rows[some], errors

    @property
    def _l2(self) -> float:
        return self.settings.penalty(len(self.data.rows))

    def _fixed_biases(self) -> Floats | None:
        """Give the model's biases, if training may not move them."""
        if self.settings.fit_bias:
            return None
        _, biases = self.model.line()
        return biases

    @cached_property
    def _loss_rows(self) -> Indices:
        """The records on which losses are compared."""
        return self._sample(4 * _SAMPLE)

    @cached_property
    def _loss_targets(self) -> _Targets:
        return self._targets(self._loss_rows)

    @cached_property
    def _loss_z(self) -> Floats:
        return self._z(self._loss_rows)

    def _z(self, rows: Indices) -> Floats:
        features = self.data.features
        scorer = self.model.scorer()
        parts = self.data.parts(rows, features.rows_per_block)
        z = np.vstack([scorer.net_inputs(Features(features.take(part.rows))) for part in parts])
        if self.model.is_softmax and z.shape[1] > 1:  # each class's log odds against the rest
            log_p = log_probabilities(z, softmax=True)
            p_rest = np.maximum(-np.expm1(log_p), 1e-15)
            z = log_p - np.log(p_rest)
        return z

    @cached_property
    def _sample_accuracy(self) -> float:
        """The accuracy on a sample, which spares a good model a pass over all the records."""
        weights_differ = np.ptp(self._weights) > 0
        if len(self.data.rows) <= _SAMPLE or weights_differ:
            return self.accuracy
        return self._accuracy(self.model.scorer(), self._sample(_SAMPLE))

    def _accuracy(self, scorer: Scorer, rows: Indices | None = None) -> float:
        """Give the accuracy on some rows, or on all."""
        features = self.data.features
        labels = self.data.labels
        weights = self._weights
        if rows is not None:
            features = Features(features.take(rows))
            labels = labels[rows]
            weights = weights[rows]
        predicted = scorer.classify(features, self.model.at_zero == "positive")
        return float(np.average(predicted == labels, weights=weights))

    def _sample(self, size: int) -> Indices:
        """Draw some of the rows visited, the same ones on every call."""
        rows = np.flatnonzero(self._weights)
        if len(rows) <= size:
            return rows
        return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))

    def _targets(self, rows: Indices) -> _Targets:
        constants = self.model.layer.constants
        labels, weights = self.data._replace(rows=rows).visited()
        y = np.where(labels[:, np.newaxis] == constants.label, 1.0, -1.0)
        shares = np.where(y > 0, constants.high_weight, constants.low_weight)
        if weights is not None:
            shares *= weights[:, np.newaxis] / weights.max()
        return _Targets(y=y, shares=shares / shares.sum(axis=0))


def _chance_of_mistake(y: Floats, z: Floats) -> Floats:
    """Give sigmoid(-y * z), by way of tanh, which cannot overflow."""
    return np.asarray((1 - np.tanh(y * z / 2)) / 2)


def _mean_loss(options: VisitOptions, z: Floats, targets: _Targets) -> Floats:
    """Give each column's loss."""
    y = targets.y
    if options.squared_loss:
        errors = y - z if options.linear else _chance_of_mistake(y, z)
        losses = 0.5 * errors**2
    else:
        losses = np.logaddexp(0, -y * z)
    return np.asarray((targets.shares * losses).sum(axis=0))


def _loss_derivatives(z: Floats, targets: _Targets, linear: bool) -> tuple[Floats, Floats]:
    """Give the residuals (minus the loss's slope in each z), and the loss's curvature there."""
    if linear:
        return targets.shares * (targets.y - z), targets.shares
    p_wrong = _chance_of_mistake(targets.y, z)
    residuals = targets.shares * (targets.y * p_wrong)
    curvatures = targets.shares * np.maximum(p_wrong * (1 - p_wrong), 1e-3)
    return residuals, curvatures


def _best_line(
    X: Block, targets: _Targets, linear: bool, fixed_biases: Floats | None, penalties: Floats
) -> tuple[Floats, Floats]:
    """Give weights and biases for each column of y, by conjugate gradients on scaled features.

    The loss includes half of each feature's penalty times its weight².
    """
    n_rows, n_features = X.shape
    centre = np.zeros(n_features)
    if isinstance(X, Sparse):
        mean_squares = np.bincount(X.indices, X.data**2, n_features) / n_rows
    else:
        row_shares = targets.shares.mean(axis=1)
        if fixed_biases is None:  # only a free bias can make up for the centring
            centre = row_shares @ X
        X = X - centre
        mean_squares = row_shares @ X**2

    # From here on, an array has a row for each weight, and a last row for the bias.
    weight_rates = np.where(mean_squares > 0, 1 / (mean_squares + penalties), 0)
    bias_rate = 1.0 if fixed_biases is None else 0.0
    preconditioner = np.append(weight_rates, bias_rate)[:, np.newaxis]
    penalties = penalties[:, np.newaxis]
    line = np.zeros((n_features + 1, targets.y.shape[1]))
    if fixed_biases is not None:
        line[-1] = fixed_biases

    z = np.zeros_like(targets.y) + line[-1]
    direction = np.zeros_like(line)
    last_downhill = np.zeros_like(line)
    last_steepness = np.full(line.shape[1], np.inf)
    for _ in range(_STEPS):
        residuals, curvatures = _loss_derivatives(z, targets, linear)
        weights_downhill = _transposed_dot(X, residuals) - penalties * line[:-1]
        downhill = np.vstack([weights_downhill, residuals.sum(axis=0)])
        steepness = (preconditioner * downhill**2).sum(axis=0) + _TINY
        if not np.max(steepness) > 1e-9:  # NaN ends the search too
            break

        # Polak and Ribière's formula says how much of the last direction to keep.
        scaled = preconditioner * downhill
        momentum = (scaled * (downhill - last_downhill)).sum(axis=0) / last_steepness
        direction = scaled + np.maximum(momentum, 0) * direction
        last_downhill = downhill
        last_steepness = steepness

        # Take one step of Newton's method along the direction.
        z_change = X.dot(direction[:-1]) + direction[-1]
        loss_curvature = (curvatures * z_change**2).sum(axis=0)
        penalty_curvature = (penalties * direction[:-1] ** 2).sum(axis=0)
        length = (downhill * direction).sum(axis=0) / (loss_curvature + penalty_curvature + _TINY)
        line = line + length * direction
        z = z + length * z_change

    line = np.nan_to_num(line, posinf=0, neginf=0)
    weights = line[:-1]
    biases = line[-1] - centre @ weights
    return weights.T, biases


def _transposed_dot(X: Block, residuals: Floats) -> Floats:
    """Give Xᵀ times the residuals."""
    if not isinstance(X, Sparse):
        return np.asarray(X.T @ residuals)
    row_lengths = np.diff(X.indptr)
    sums = []
    for column in residuals.T:
        terms = X.data * np.repeat(column, row_lengths)
        sums.append(np.bincount(X.indices, terms, X.shape[1]))
    return np.array(sums, float).T
