"""One neuron's run: epochs, shuffling, stopping, and which weights to keep."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from .._activations import is_high
from .._decimals import require_finite_weights
from .._inputs.features import Rows
from .._scores import Scorer
from .._types import Floats, StopReason
from .engines import Engine, choose_engine
from .lesson import Lesson, Records
from .rule import Rule
from .scaling import Scaler
from .settings import Settings
from .start import begin, initial_state
from .state import State
from .stopping import CycleFinder, loss_has_settled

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
        self.state = initial_state(settings, records.features.shape[1], scaler)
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
        z = Scorer(*self._in_user_units(self.state)).signs(self.given.features)
        return self.lesson.errors(is_high(z, self.rule.at_zero), weighted)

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
        if self.scaler and not self._fits(*self._in_user_units(self.state, last=True)):
            # Rounding in the change of units tipped a record that lay on the boundary: push it off.
            margin = 2 * self.rule.margin or self.rule.rate
            self.rule = self.rule._replace(margin=margin, tie_width=0.0)
            return False
        return True

    def _finish(self, converged: bool) -> None:
        last, smooth = self.state, self.rule.smooth
        if self.settings.keep == "best":
            if not (smooth or converged):
                converged = self._fits(*self._in_user_units(last))
            if smooth or not converged:
                self.state = self._best
                self.state.updates = last.updates
        if self.scaler:
            self.state = State(*self._in_user_units(self.state), None, updates=last.updates)
            self.scaler = None
        if not smooth and (last.lag is not None or not converged):
            converged = self._fits(*self._in_user_units(self.state))
        if converged:
            self.stop_reason = "converged"

    def _in_user_units(self, state: State, last: bool = False) -> tuple[Floats, float]:
        weights, bias = (state.weights, state.bias) if last else state.answer()
        if self.scaler:
            weights, bias = self.scaler.to_user(weights, bias)
        require_finite_weights(weights, bias)
        return weights, bias

    def _fits(self, weights: Floats, bias: float) -> bool:
        on_grid = self.given is self.records and self.state.lag is None
        rule = self.rule._replace(margin=self.settings.margin)
        return makes_no_update(self.engine, rule, weights, bias, self.given, self.lesson, on_grid)


def makes_no_update(
    engine: Engine,
    rule: Rule,
    weights: Floats,
    bias: float,
    records: Records,
    lesson: Lesson,
    on_grid: bool,
) -> bool:
    """Try one more pass, on a copy of the weights. A mean of weights is on no decimal grid."""
    if not on_grid:
        rule = rule._replace(scale=0.0, tie_width=0.0)
    trial = State(weights.copy(), bias, None)
    # On noisy data the first few records settle it.
    for rows in (lesson.rows[:64], lesson.rows[64:]):
        for batch in lesson.batches(records, rows, 2**19):
            engine(rule._replace(rate=0.0), trial, batch)
            if trial.mistakes:
                return False
    return True
