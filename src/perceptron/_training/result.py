"""What training leaves behind. A model swaps one `Model` for the next in a single assignment."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from .._inputs.frames import Columns
from .._neuron import Neuron
from .._types import Activation, Array, AtZero, StopReason
from .state import State

if TYPE_CHECKING:
    from .._trace.trace import Trace


@dataclass
class Result:
    """One trained neuron, with all that a stream needs to go on from it."""

    state: State
    activation: Activation
    at_zero: AtZero
    mistakes: tuple[int, ...] = ()
    stop_reason: StopReason = "max_epochs"
    streamed: int = 0  # records since `fit`; together they count as one epoch
    balance: tuple[float, float] | None = None
    trace: "Trace | None" = None

    @cached_property
    def neuron(self) -> Neuron:
        return Neuron(*self.state.answer(), self.activation, self.at_zero)


class Model(NamedTuple):
    classes: Array
    columns: Columns | None
    results: tuple[Result, ...]  # one, or one for each class

    @property
    def n_features(self) -> int:
        return len(self.results[0].state.weights)
