"""One visit to one record, as the user gets it and as a pickle holds it."""

from collections.abc import Iterable
from dataclasses import dataclass

from .._text import Text, one_line
from .._types import Data
from .arithmetic import written_out
from .context import StepContext
from .data import StepData, StepWorking
from .old_steps import State, is_old, upgraded, with_damping


@dataclass(frozen=True)
class Step(StepData):
    """One visit to one record.

    In a `MultiClass`, `z`, `weights` and `bias` have an entry for each class, `target` and `output`
    are the indices in `classes_` of the true class and the winner, and `error` is 1 for a mistake.

    Attributes
    ----------
    epoch : int
        Counted from 1.
    row : int
        The record's index in X, or its place in the stream, counted from 0.
    x : tuple of float
        The record.
    target : int
        The output wanted: 0 or 1, or -1 or 1.
    z : float
        The net input before the update.
    output : float
        The activation's output.
    error : float
        `target - output`, except inside a margin.
    weights : tuple of float
        The weights after the step. In a batch, they hold its updates so far.
    bias : float
        The bias after the step.
    rate : float
        The learning rate of this step, times the record's weight if it has one.
    """

    def __setstate__(self, state: State | list[Data]) -> None:
        if is_old(state):
            [step] = _steps_of([upgraded(state)])
            state = vars(step)
        vars(self).update(state)

    def explain(self) -> str:
        """Write out this step's arithmetic."""
        return Text("\n  ".join(map(one_line, written_out(self))))


def as_plain(steps: Iterable[Step] | None) -> list[State] | None:
    """Give steps in built-in types, so that a pickle of them names no class of ours."""
    if steps is None:
        return None
    # Steps that share a context share its dict, which a pickle then holds once.
    return [
        {**vars(step), "_context": vars(step._context), "_working": vars(step._working)}
        for step in steps
    ]


def from_plain(states: Iterable[State] | None) -> list[Step] | None:
    if states is None:
        return None
    return _steps_of([upgraded(state) if is_old(state) else state for state in states])


def _steps_of(states: list[State]) -> list[Step]:
    contexts: dict[int, StepContext] = {}  # so that a call's steps go on sharing theirs
    steps = []
    for state in states:
        key = id(state["_context"])
        if key not in contexts:
            contexts[key] = StepContext(**state["_context"])
        working = StepWorking(**with_damping(state["_working"]))
        parts: State = {"_context": contexts[key], "_working": working}
        steps.append(Step(**(state | parts)))
    return steps
