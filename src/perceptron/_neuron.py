"""One neuron with fixed weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from ._activations import ACTIVATIONS, TIE_RULES, read_activation, sigmoid
from ._boundary import DecisionBoundary, Weighted
from ._exact import Scorer
from ._inputs.options import one_of
from ._types import Activation, ActivationOrFunction, AtZero, Data, Floats, NumberOrArray

# The sums behind an average, as pickles hold them: weights, biases, their divisor and their grid.
_Totals: TypeAlias = tuple[Floats, Floats, int, float]


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Neuron(Weighted):
    """Weights, a bias and an activation: an immutable value that compares, hashes and pickles.

    Each method takes one record, and gives a number, or a table of them, and gives an array.

    Parameters
    ----------
    weights : array-like of shape (d,)
        One weight for each input.
    bias : float
        Added to the weighted sum. A threshold t is a bias of -t.
    activation : {"step", "sign", "sigmoid", "linear"}
        Turns z into the output.
    at_zero : {"negative", "positive", "mistake"}
        `"positive"` gives z = 0 the high class; the others give it the low class.
    feature_names : sequence of str, optional
        The inputs' names. Data frames and dicts are matched to them; without them, a frame's
        columns are read in their order.

    Examples
    --------
    >>> neuron = Neuron([0.4, -0.1], bias=0.3)
    >>> neuron.net_input([0, 5]), neuron([0, 5])
    (-0.2, 0)
    >>> neuron.predict([[2, 1], [0, 5]]).tolist()
    [1, 0]
    """

    weights: Floats
    bias: float
    activation: Activation
    at_zero: AtZero
    feature_names: tuple[str, ...] | None

    def __init__(
        self,
        weights: Data,
        bias: float = 0.0,
        activation: ActivationOrFunction = "step",
        at_zero: AtZero = "negative",
        feature_names: Data = None,
    ) -> None:
        super().__init__(
            weights,
            bias,
            feature_names,
            activation=read_activation(activation),
            at_zero=one_of("at_zero", at_zero, TIE_RULES),
        )

    @property
    def boundary(self) -> DecisionBoundary:
        """The points where z is zero."""
        return DecisionBoundary(self.weights, self.bias, self.feature_names)

    def net_input(self, x: Data) -> NumberOrArray:
        """Give z = w·x + b."""
        features, is_one = self._read(x)
        z = self._net_inputs(features)
        return z.item() if is_one else z

    def __call__(self, x: Data) -> NumberOrArray:
        """Give the activation's output."""
        if not ACTIVATIONS[self.activation].is_smooth:
            return self.predict(x)
        z = self.net_input(x)
        return sigmoid(z) if self.activation == "sigmoid" else z

    def predict(self, x: Data) -> NumberOrArray:
        """Give the class by the sign of z: 1 or 0, but 1 or -1 for `"sign"` and `"linear"`."""
        features, is_one = self._read(x)
        fires = self._scorer.classify(features, self.at_zero == "positive")
        classes = np.where(fires, 1, ACTIVATIONS[self.activation].low_target)
        return classes.item() if is_one else classes

    def __reduce__(self) -> tuple[Callable[[], Self], tuple[()], _Totals | None]:
        return self._constructor(), (), vars(self).get("_totals")

    def __setstate__(self, totals: tuple[Floats, Floats, int, float]) -> None:
        self._score_by(*totals)

    def _score_by(self, weights: Floats, biases: Floats, divisor: int, grid: float) -> None:
        """Score by the sums behind an average, as its floats would not settle ties as those do."""
        vars(self)["_totals"] = weights, biases, divisor, grid  # as pickles hold them
        vars(self)["_scorer"] = Scorer(weights, biases, divisor, grid)
