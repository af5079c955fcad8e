"""When a run may stop, and which weights it keeps. A plateau is never a reason to stop."""

import math
from collections.abc import Callable

import numpy as np

from ._exact.bounds import require_finite_weights
from ._judge import Judge
from ._layer import (
    BIAS,
    CONVERGED,
    CYCLE,
    LOSS,
    MARGIN,
    MAX_EPOCHS,
    MISTAKES,
    SCALE,
    SEEN,
    STOP,
    TIME,
    Layer,
)
from ._model import scorer_of
from ._types import Bools


class Run:
    """The way through `fit` of one neuron, or of a layer that multiclass.

    `replay` runs an epoch on a copy, to prove a cycle.
    """

    def __init__(
        self, judge: Judge, unit: Layer, budget: int, replay: Callable[[Layer], None]
    ) -> None:
        self.judge, self.unit, self.budget, self.replay = judge, unit, budget, replay
        self.settings, self.rule = judge.settings, judge.settings.learning_rule
        self.neuron = unit.neurons[0]
        self.mistakes: list[int] = []
        self.losses: list[float] = []
        self.epoch_weight = judge.lesson.total_weight(unit)
        self._objective = math.inf
        self._best, self._fewest_errors = unit, math.inf
        self._may_stop = not self.settings.runs_whole_budget
        seeks_cycles = self._may_stop and self.rule.repeats and not self.settings.is_random
        self._last_seen = {self._fingerprint(): 0} if seeks_cycles else {}

    def is_over(self) -> bool:
        """Close an epoch, and tell whether it was the last."""
        neuron = self.neuron
        self.mistakes.append(int(neuron[MISTAKES]))
        self.losses.append(float(neuron[LOSS]) / self.epoch_weight)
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
            if self.rule.passive and not (self.mistakes[-1] or self.settings.trace):
                visits = len(self.judge.lesson.rows) if self.rule.online else 1
                self.unit.neurons[:, TIME] += left * visits  # the clean passes count, unrun
                self.mistakes += [0] * left
                self.losses += [0.0] * left
                return True
        elif self._last_seen and self.mistakes[-1] and self._closes_cycle():
            neuron[STOP] = CYCLE
            return True
        return not left

    def take_best(self) -> None:
        self.unit.weights[:] = self._best.weights
        self.unit.neurons[:, [BIAS, SCALE]] = self._best.neurons[:, [BIAS, SCALE]]

    def _has_converged(self) -> bool:
        rule, tol, judge = self.rule, self.settings.tol, self.judge
        if rule.smooth or rule.l2:
            before, self._objective = self._objective, self.losses[-1]
            if rule.l2:
                size = float(np.sum(self.unit.last()[0] ** 2))
                self._objective += self.settings.penalty(len(judge.lesson.rows)) * size / 2
            has_settled = 0 <= before - self._objective < tol  # a rise is not convergence
            return has_settled and (rule.smooth or not judge.errors(self.unit))
        if not rule.passive:
            return False
        if self.mistakes[-1]:  # steps that only close a gap leave ever smaller gaps
            is_close = not rule.exact and self.losses[-1] < tol * self.settings.margin
            return is_close and not judge.errors(self.unit)
        if judge.scaler and not judge.fits(self.unit.averaging(False)).all():
            # Rounding in the change of units tipped a record that lay on the boundary: push it off.
            self.unit.neurons[:, MARGIN] = 2 * self.neuron[MARGIN] or rule.rate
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
        again = self.unit.copy(order=self.judge.lesson.weight_order)
        for _ in range(period):
            self.replay(again)
        return all(map(np.array_equal, again.last(), self.unit.last()))

    def _fingerprint(self) -> int:
        # Bytes, since hash(-1.0) == hash(-2.0). Adding zero turns -0.0 into 0.0.
        return hash(tuple((part + 0.0).tobytes("A") for part in self.unit.last()))


def conclude(judge: Judge, layer: Layer, runs: list[Run]) -> None:
    """Choose the weights to return, and let each run's STOP speak of those."""
    rule, stop = judge.settings.learning_rule, layer.neurons[: len(runs), STOP]

    def try_again(doubtful: Bools) -> None:
        if not (rule.smooth or rule.l2) and doubtful.any():
            active = np.flatnonzero(doubtful)
            failure = np.where(stop[active] == CYCLE, CYCLE, MAX_EPOCHS)
            stop[active] = np.where(judge.fits(layer._replace(active=active)), CONVERGED, failure)

    if judge.scaler:
        scorer = scorer_of(layer, judge.scaler)
        require_finite_weights(scorer.weights, scorer.biases)
    try_again((stop != CONVERGED) | layer.averages)
    if judge.settings.keep == "best":
        for run in runs:
            if rule.smooth or run.neuron[STOP] != CONVERGED:
                run.take_best()
        try_again(stop != CONVERGED)


def conclude_chunk(judge: Judge, layer: Layer) -> None:
    """Count a chunk's weight towards the stream's loss, and let STOP speak of that chunk."""
    rule, lesson = judge.settings.learning_rule, judge.lesson
    layer.neurons[layer.active, SEEN] += [lesson.total_weight(layer.view(n)) for n in layer.active]
    if len(lesson.rows):
        fits = not (rule.smooth or rule.l2) and judge.fits(layer)
        layer.neurons[layer.active, STOP] = np.where(fits, CONVERGED, MAX_EPOCHS)
