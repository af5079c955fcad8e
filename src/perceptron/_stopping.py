"""When a neuron may stop, and which weights it keeps. A plateau is never a reason to stop."""

import math
from collections.abc import Callable

import numpy as np

from ._engines import Engine
from ._exact.bounds import length_bound, require_finite_weights
from ._exact.grids import grid_of, grid_of_number, grid_of_product, snap_number
from ._layer import (
    BIAS,
    CONVERGED,
    CYCLE,
    GRID,
    HIGH_WEIGHT,
    LABEL,
    LOSS,
    LOW_WEIGHT,
    MARGIN,
    MAX_EPOCHS,
    MISTAKES,
    STOP,
    TIME,
    Z_GRID,
    Layer,
)
from ._lesson import Lesson
from ._model import scorer_of
from ._scaling import Scaler
from ._scores import Scorer
from ._settings import Settings
from ._types import Bools
from .rule import is_high

EXPLODED = 1e6  # times a linear neuron's targets


class Judge:
    """Judges the weights that the user would get, on the records as the user gave them."""

    def __init__(
        self, settings: Settings, engine: Engine, lesson: Lesson, scaler: Scaler | None
    ) -> None:
        self.settings, self.engine, self.lesson, self.scaler = settings, engine, lesson, scaler

    def fits(self, layer: Layer) -> Bools:
        """Tell which of the active neurons would make no mistake in one more pass."""
        scorer, neurons = scorer_of(layer, self.scaler), layer.neurons.copy()
        margin = snap_number(
            self.settings.margin * scorer.divisor, grid_of_number(self.settings.margin)
        )
        neurons[:, BIAS], neurons[:, MISTAKES], neurons[:, MARGIN] = scorer.biases, 0, margin
        if self.scaler or not neurons[:, GRID].all():  # these weights may be on no decimal grid
            neurons[:, Z_GRID] = 0
        weights = np.asarray(scorer.weights, order="F" if self.lesson.features.is_sparse else "C")
        trial = Layer(weights, layer.lag, neurons, layer.active)
        rule, rows = self.settings.learning_rule._replace(learns=False), self.lesson.rows
        start, size = 0, 64  # on noisy data the first few records settle it
        while start < len(rows) and len(trial.active):
            for part in self.lesson.parts(rows[start : start + size]):
                self.engine(rule, trial, part)
            trial = trial._replace(active=trial.active[neurons[trial.active, MISTAKES] == 0])
            start, size = start + size, 4 * size
        clean: Bools = neurons[layer.active, MISTAKES] == 0
        return clean

    def errors(self, unit: Layer, weighted: bool = False) -> float:
        """Count the records that one neuron gets wrong."""
        lesson, neuron = self.lesson, unit.neurons[0]
        z = scorer_of(unit, self.scaler).signs(lesson.features)
        wrong = is_high(z, self.settings.at_zero == "positive") != (lesson.labels == neuron[LABEL])
        weights = lesson.weights_for(neuron)
        if weights is None or not weighted:
            return int(np.count_nonzero(wrong if weights is None else weights[wrong]))
        sides = np.array([neuron[LOW_WEIGHT], neuron[HIGH_WEIGHT]])
        grid = grid_of_product(lesson.weight_grid, grid_of([sides]))
        return snap_number(float(weights[wrong].sum()), grid)


class Run:
    """One neuron's way through `fit`. `replay` runs an epoch on a copy, to prove a cycle."""

    def __init__(
        self, judge: Judge, unit: Layer, budget: int, replay: Callable[[Layer], None]
    ) -> None:
        self.judge, self.unit, self.budget, self.replay = judge, unit, budget, replay
        self.settings, self.rule = judge.settings, judge.settings.learning_rule
        self.neuron = unit.neurons[0]
        self.mistakes: list[int] = []
        self.losses: list[float] = []
        self._total_weight = judge.lesson.total_weight(self.neuron)
        self._best, self._fewest_errors = unit, math.inf
        self._may_stop = not self.settings.runs_whole_budget
        seeks_cycles = self._may_stop and self.rule.passive and not self.settings.shuffle
        self._last_seen = {self._fingerprint(): 0} if seeks_cycles else {}

    def is_over(self) -> bool:
        """Close an epoch, and tell whether it was the last."""
        neuron = self.neuron
        self.mistakes.append(int(neuron[MISTAKES]))
        self.losses.append(float(neuron[LOSS]) / self._total_weight)
        neuron[MISTAKES] = neuron[LOSS] = 0
        if self.settings.keep == "best":
            errors = self.judge.errors(self.unit, weighted=True)
            if errors < self._fewest_errors:
                self._best, self._fewest_errors = self.unit.copy(), errors
        neuron[STOP] = CONVERGED if self._has_converged() else MAX_EPOCHS
        left = self.budget - len(self.mistakes)
        if neuron[STOP] == CONVERGED:
            if self._may_stop:
                return True
            if self.rule.passive and not self.settings.trace:  # count the clean passes, unrun
                neuron[TIME] += left * len(self.judge.lesson.rows)
                self.mistakes += [0] * left
                self.losses += [0.0] * left
                return True
        elif self._last_seen and self.mistakes[-1] and self._closes_cycle():
            neuron[STOP] = CYCLE
            return True
        return not left

    def take_best(self) -> None:
        self.unit.weights[:], self.neuron[BIAS] = self._best.weights, self._best.neurons[0, BIAS]

    def _has_converged(self) -> bool:
        if not self.rule.passive:  # a rise is not convergence
            losses = self.losses
            return len(losses) > 1 and 0 <= losses[-2] - losses[-1] < self.settings.tol
        if self.mistakes[-1]:
            return False
        if self.judge.scaler and not self.judge.fits(self.unit.averaging(False)).all():
            # Rounding in the change of units tipped a record that lay on the boundary: push it off.
            self.neuron[MARGIN] = 2 * self.neuron[MARGIN] or self.rule.rate
            return False
        return True

    def _closes_cycle(self) -> bool:
        """Notice weights seen before, keeping only a hash for each epoch."""
        epoch, key = len(self.mistakes), self._fingerprint()
        period = epoch - self._last_seen.get(key, epoch)
        self._last_seen[key] = epoch
        if not period:
            return False
        # Equal hashes prove nothing. If this is a cycle, one more turn comes back here.
        again = self.unit.copy()
        for _ in range(period):
            self.replay(again)
        same_bias = np.array_equal(again.neurons[:, BIAS], self.unit.neurons[:, BIAS])
        return same_bias and np.array_equal(again.weights, self.unit.weights)

    def _fingerprint(self) -> int:
        # Bytes, since hash(-1.0) == hash(-2.0). Adding zero turns -0.0 into 0.0.
        parts = self.unit.weights, self.unit.neurons[:, BIAS]
        return hash(tuple((part + 0.0).tobytes() for part in parts))


def conclude(judge: Judge, layer: Layer, runs: list[Run]) -> None:
    """Choose the weights to return, and let `stop` speak of those."""
    settings, stop = judge.settings, layer.neurons[:, STOP]
    is_passive = settings.learning_rule.passive

    def try_again(doubtful: Bools) -> None:
        if is_passive and doubtful.any():
            active = np.flatnonzero(doubtful)
            failure = np.where(stop[active] == CYCLE, CYCLE, MAX_EPOCHS)
            stop[active] = np.where(judge.fits(layer._replace(active=active)), CONVERGED, failure)

    if layer.averages or judge.scaler:
        scorer = scorer_of(layer, judge.scaler)
        require_finite_weights(scorer.weights, scorer.biases)
    try_again((stop != CONVERGED) | layer.averages)
    if settings.keep == "best":
        for run in runs:
            if not is_passive or run.neuron[STOP] != CONVERGED:
                run.take_best()
        try_again(stop != CONVERGED)


def loudness(layer: Layer, lesson: Lesson) -> float:
    """Give the typical size of z, or `EXPLODED` if it is less than that."""
    features, biases = lesson.features, layer.neurons[:, BIAS]
    if length_bound(layer.weights) * features.reach() + length_bound(biases) < EXPLODED:
        return EXPLODED
    z = Scorer(layer.weights, biases, grid=0.0).net_inputs(features)
    weights = None if lesson.weights is None else lesson.weights / (lesson.weights.max() or 1)
    sizes = np.abs(z).max(axis=1)
    return max(float(np.mean(sizes if weights is None else sizes * weights)), EXPLODED)
