"""All that the rule changes as it runs."""

from dataclasses import dataclass

import numpy as np

from .._decimals import POWERS_OF_TEN, WEIGHT_LIMIT, require_finite_weights
from .._inputs.features import ALL
from .._types import Floats, Indices


@dataclass(slots=True)
class State:
    """Training works on a copy, so a call that fails or is interrupted changes nothing.

    The mean of the weights over all visits is `weights - lag / visits`, where `lag` adds up each
    change times the visits that went before it. So averaging costs nothing between updates.
    """

    weights: Floats
    bias: float
    places: int | None  # the weights' decimal places; None once they are general floats
    lag: Floats | None = None
    bias_lag: float = 0.0
    visits: int = 0
    updates: int = 0
    mistakes: int = 0  # in this epoch or call
    loss: float = 0.0  # likewise

    def copy(self, averaging: bool, columns: slice | Indices = ALL) -> "State":
        """Give a state to go on from, which averages or not, with all the weights or some."""
        weights = self.weights[columns].copy()
        if not averaging:
            return State(weights, self.bias, self.places, None, 0.0, 0, self.updates)
        if self.lag is None:
            return State(
                weights, self.bias, self.places, np.zeros_like(weights), 0.0, 0, self.updates
            )
        lag = self.lag[columns].copy()
        return State(weights, self.bias, self.places, lag, self.bias_lag, self.visits, self.updates)

    def answer(self) -> tuple[Floats, float]:
        """Give the weights and bias that the user sees: their mean, if that is kept."""
        if self.lag is None or not self.visits:
            return self.weights, self.bias
        last, lag = np.append(self.weights, self.bias), np.append(self.lag, self.bias_lag)
        with np.errstate(all="ignore"):
            mean = last - lag / self.visits
            if self.places is not None:
                scale = POWERS_OF_TEN[self.places]
                units = np.rint(last * scale) * self.visits, np.rint(lag * scale)
                exact = np.abs(units).max(axis=0) < WEIGHT_LIMIT
                mean[exact] = ((units[0] - units[1]) / (self.visits * scale))[exact]
        return mean[:-1], mean.item(-1)

    def require_finite(self) -> None:
        require_finite_weights(self.weights, self.bias)
        if self.lag is not None:
            require_finite_weights(self.lag, self.bias_lag)
