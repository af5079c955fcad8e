"""The parameters that a visit needs, as plain numbers, so that compiled code can take them."""

from typing import NamedTuple


class VisitOptions(NamedTuple):
    rule: int  # its index in `RULES`
    rate: float
    tunes: bool  # it sets its own rate
    steepness: float  # the activation's largest slope
    decay: float
    l2: float
    sigmoid: bool
    linear: bool
    squared_loss: bool
    low_target: float  # that of the high class is 1
    zero_is_high: bool
    tie_is_mistake: bool
    fit_bias: bool
    online: bool  # it updates at each visit, and not once in an epoch
    exact: bool  # only the side of the margin that z is on matters, so ties are settled exactly
    passive: bool  # a record that is right changes nothing, so an engine may skip it
    needs_q: bool  # |x|² enters the step; otherwise it only bounds rounding errors
    follows_prior: bool = False  # the bias moves with the classes' shares, as only a stream's does

    @property
    def smooth(self) -> bool:
        return self.sigmoid or self.linear

    @property
    def goes_by_loss(self) -> bool:
        """Whether a run ends when its loss settles, as even a clean pass moves the weights."""
        return self.smooth or self.l2 > 0
