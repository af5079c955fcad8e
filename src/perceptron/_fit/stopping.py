"""When the epochs of `fit` may end. A flat count of mistakes never ends them."""

import math
from collections.abc import Callable

import numpy as np

from .._core.layer import Layer
from .._types import StopReason
from .evaluation import Evaluator


class Convergence:
    """Follows submodel n from epoch to epoch: its mistakes, its losses, and whether it is done.

    `replay` runs an epoch on a copy, to prove a cycle.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        layer: Layer,
        n: int,
        budget: int,
        replay: Callable[[Layer], None],
    ) -> None:
        self.evaluator = evaluator
        self.budget = budget
        self.replay = replay
        self.settings = evaluator.settings
        self.options = evaluator.settings.visit_options
        self.submodel = layer.submodel(n)
        self.neurons = n + self.submodel.active  # their indices in the layer
        self.mistakes: list[int] = []
        self.losses: list[float] = []
        self.ending: StopReason = "max_epochs"  # as the latest epoch leaves it
        self.epoch_weight = evaluator.data.total_weight(self.submodel)
        self._objective = math.inf
        self._best = self.submodel
        self._fewest_errors = math.inf
        self._may_stop = not self.settings.runs_whole_budget
        # Where an epoch depends only on its first weights, weights seen before prove a cycle.
        repeats = self.options.exact and self.options.passive and not self.options.decay
        self._seeks_cycles = self._may_stop and repeats and not self.settings.is_random
        self._last_seen = {self._fingerprint(): 0} if self._seeks_cycles else {}

    def end_epoch(self) -> bool:
        """Write an epoch down, and tell whether it was the last."""
        submodel, history, settings = self.submodel, self.submodel.history, self.settings
        mistakes = int(history.mistakes[0])
        if settings.mode == "random_mistake":  # whose one mistake would say nothing
            self.mistakes.append(int(self.evaluator.errors(submodel)))
        else:
            self.mistakes.append(mistakes)
        self.losses.append(float(history.loss[0]) / self.epoch_weight)
        history.mistakes[0] = 0
        history.loss[0] = 0
        if settings.keep == "best":
            self._keep_if_best()

        self.ending = self._ending_after(mistakes)
        left = self.budget - len(self.mistakes)
        if self.ending != "max_epochs" and self._may_stop:
            return True
        is_clean = self.ending == "converged" and self.options.passive and not mistakes
        if is_clean and not settings.trace:
            self._count_clean_epochs(left)
            return True
        return left == 0

    def reason_if(self, is_solved: bool) -> StopReason:
        """Give a step neuron's stop reason, once it is known whether its kept weights are right."""
        if is_solved:
            return "converged"
        return "cycle" if self.ending == "cycle" else "max_epochs"

    def take_best(self) -> None:
        """Go back to the line of the epoch with the fewest errors. The history stays."""
        weights, best = self.submodel.weights, self._best.weights
        weights.w[:] = best.w
        weights.bias[:] = best.bias
        weights.scale[:] = best.scale
        weights.squared_length[:] = best.squared_length

    def _keep_if_best(self) -> None:
        errors = self.evaluator.errors(self.submodel, weighted=True)
        if errors < self._fewest_errors:
            self._best = self.submodel.copy()
            self._fewest_errors = errors

    def _count_clean_epochs(self, epochs: int) -> None:
        """Epochs that would change nothing count, without being run."""
        visits = len(self.evaluator.data.rows) if self.options.online else 1
        self.submodel.weights.time[:] += epochs * visits
        self.mistakes += [0] * epochs
        self.losses += [0.0] * epochs

    def _ending_after(self, mistakes: int) -> StopReason:
        if self._has_converged(mistakes):
            return "converged"
        if self._seeks_cycles and mistakes and self._closes_cycle():
            return "cycle"
        return "max_epochs"

    def _has_converged(self, mistakes: int) -> bool:
        options, evaluator, submodel = self.options, self.evaluator, self.submodel
        if options.goes_by_loss:
            return self._has_settled() and (options.smooth or not evaluator.errors(submodel))
        if not options.passive:
            return False
        if mistakes:  # steps that only close a gap leave ever smaller gaps
            is_close = self.losses[-1] < self.settings.tol * self.settings.margin
            return is_close and not options.exact and not evaluator.errors(submodel)
        if evaluator.scaler and not evaluator.fits(submodel.with_average(False)).all():
            # Rounding in the change of units tipped a record that lay on the boundary: push it off.
            margin = submodel.constants.margin
            margin[:] = 2 * margin[0] if margin[0] else options.rate
            return False
        return True

    def _has_settled(self) -> bool:
        """Tell whether the loss, with any penalty, has all but stopped falling."""
        before = self._objective
        self._objective = self.losses[-1]
        if self.options.l2:
            size = float(np.sum(self.submodel.weights.last().weights ** 2))
            self._objective += self.settings.penalty(len(self.evaluator.data.rows)) * size / 2
        return 0 <= before - self._objective < self.settings.tol  # a rise is not convergence

    def _closes_cycle(self) -> bool:
        """Notice weights seen before, keeping only a hash for each epoch."""
        epoch = len(self.mistakes)
        key = self._fingerprint()
        period = epoch - self._last_seen.get(key, epoch)
        self._last_seen[key] = epoch
        if not period:
            return False
        # Equal hashes prove nothing. If this is a cycle, one more turn comes back here.
        again = self.submodel.copy(order=self.evaluator.data.weight_order)
        for _ in range(period):
            self.replay(again)
        return all(map(np.array_equal, again.weights.last(), self.submodel.weights.last()))

    def _fingerprint(self) -> int:
        # Bytes, since hash(-1.0) == hash(-2.0). Adding zero turns -0.0 into 0.0.
        return hash(tuple((part + 0.0).tobytes("A") for part in self.submodel.weights.last()))


def are_solved(evaluator: Evaluator, layer: Layer, runs: list[Convergence]) -> list[bool]:
    """Tell which submodels of a step layer have nothing left to learn, with the weights kept."""
    has_converged = [run.ending == "converged" for run in runs]
    if evaluator.settings.visit_options.goes_by_loss:
        return has_converged
    # A clean pass proves it of the last weights, but not of their average.
    is_proven = [each and not layer.weights.averages for each in has_converged]
    unsure = [run.neurons for run, is_sure in zip(runs, is_proven) if not is_sure]
    if not unsure:
        return is_proven
    fits = evaluator.fits(layer._replace(active=np.concatenate(unsure)))
    return [is_sure or bool(does_fit) for is_sure, does_fit in zip(is_proven, fits)]
