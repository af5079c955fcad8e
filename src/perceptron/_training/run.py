"""One neuron's run: epochs, shuffling, stopping, and which weights to keep."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from .._activations import is_high
from .._decimals import require_finite_weights
from .._errors import diverged
from .._inputs.features import Rows
from .._scores import Scorer
from .._types import StopReason
from .engines import choose_engine
from .lesson import Lesson, Records
from .scaling import Scaler
from .settings import Settings
from .start import begin, initial_state
from .state import State
from .stopping import CycleFinder, loss_has_exploded, loss_has_settled, makes_no_update

if TYPE_CHECKING:
    from .recorder import Recorder


class Run:
    """`given` are the user's records, and `records` those trained on: the same, or standardised."""

    def __init__(
        self,
        settings: Settings,
        given: Records,
        records: Records,
        scaler: Scaler | None,
        lesson: Lesson,
        recorder: "Recorder | None",
    ) -> None:
        self.settings, self.lesson, self.recorder = settings, lesson, recorder
        self.given, self.records, self.scaler = given, records, scaler
        self.budget = settings.budget(len(lesson.rows))
        self.certain_visits = len(lesson.rows) * (self.budget if settings.runs_whole_budget else 1)
        self.engine = choose_engine(settings.engine, self.certain_visits)
        self.state = initial_state(settings, records.features, scaler)
        self.rule = begin(settings, self.state, records.places, lesson.weight_places)
        self.mistakes: list[int] = []
        self.losses: list[float] = []
        self.stop_reason: StopReason = "max_epochs"
        self._best, self._fewest_errors = self.state, math.inf

    def advance(self, seed: int, batch_cells: int) -> Iterator[bool]:
        """Train, pausing after each batch with False and after each epoch with True."""
        settings, state, lesson = self.settings, self.state, self.lesson
        shuffler = np.random.default_rng(seed) if settings.shuffle else None
        may_stop = not settings.runs_whole_budget
        cycles = None
        if may_stop and not self.rule.smooth and not shuffler:
            cycles = CycleFinder(state, self._run_epoch)

        converged = False
        for epoch in range(1, self.budget + 1):
            state.mistakes, state.loss = 0, 0.0
            if self.recorder:
                self.recorder.start_epoch(epoch, max(self.certain_visits, epoch * len(lesson.rows)))
            if converged and not self.rule.smooth and not self.recorder:
                state.visits += len(lesson.rows)  # after a clean pass, every pass is clean
            else:
                for batch in lesson.batches(self.records, self._order(shuffler), batch_cells):
                    (self.recorder or self.engine)(self.rule, state, batch)
                    yield False
                state.require_finite()
                converged = self._judge_epoch()
            self.mistakes.append(state.mistakes)
            yield True
            if may_stop and converged:
                break
            if cycles and state.mistakes and cycles.closes_cycle(state):
                self.stop_reason = "cycle"
                break
        self._finish(converged)

    def errors(self, weighted: bool = False) -> float:
        """Count the training records that the present weights get wrong."""
        z = Scorer(*self.for_user(self.state).answer()).signs(self.given.features)
        return self.lesson.errors(is_high(z, self.rule.at_zero), weighted)

    def for_user(self, state: State) -> State:
        """Give a state in the units of the user's records."""
        if self.scaler is None:
            return state
        converted = State(*self.scaler.to_user(*state.answer()), None, updates=state.updates)
        converted.require_finite()
        return converted

    def _order(self, shuffler: "np.random.Generator | None") -> Rows:
        rows = self.lesson.rows
        if shuffler is None:
            return rows
        return shuffler.permutation(len(rows) if isinstance(rows, range) else rows)

    def _run_epoch(self, state: State) -> None:
        for batch in self.lesson.batches(self.records, self.lesson.rows):
            self.engine(self.rule, state, batch)

    def _judge_epoch(self) -> bool:
        """Keep the best weights, and tell whether the run has converged."""
        if self.settings.keep == "best":
            errors = self.errors(weighted=True)
            if errors < self._fewest_errors:
                self._best, self._fewest_errors = self.state.copy(averaging=False), errors
        if self.rule.smooth:
            weights = self.lesson.weights
            total = len(self.lesson.rows) if weights is None else float(weights.sum())
            self.losses.append(self.state.loss / total)
            return loss_has_settled(self.losses, self.settings.tol)
        if self.state.mistakes:
            return False
        if self.scaler and not self._fits(self.state.copy(averaging=False)):
            # Rounding in the change of units tipped a record that lay on the boundary: push it off.
            margin = 2 * self.rule.margin or self.rule.rate
            self.rule = self.rule._replace(margin=margin, tie_width=0.0)
            return False
        return True

    def _finish(self, converged: bool) -> None:
        """Choose the weights to return, and judge those."""
        keep, smooth = self.settings.keep, self.rule.smooth
        if keep == "average":
            require_finite_weights(*self.state.answer())
            # An averaged run never warns, so this would pass in silence.
            is_guarded = self.settings.stop_early and self.rule.activation == "linear"
            if is_guarded and loss_has_exploded(self.losses):
                raise diverged(f"the mean loss rose to {self.losses[-1]:.2g}")
        if not smooth and (keep == "average" or not converged):
            converged = self._fits(self.state)
        if keep == "best" and (smooth or not converged):
            self.state = replace(self._best, updates=self.state.updates)
            converged = converged if smooth else self._fits(self.state)
        if converged:
            self.stop_reason = "converged"

    def _fits(self, state: State) -> bool:
        rule = self.rule._replace(margin=self.settings.margin)
        return makes_no_update(self.engine, rule, self.for_user(state), self.given, self.lesson)
