"""A scaler at one step of a trace, in plain tuples that the step keeps.

`Scaling` works from those alone, and on any numbers, such as a student's. In it, an *indicator* is
a feature `has(k)`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._types import Indices
from .scaler import Scaler
from .statistics import MEASUREMENT, NO_COLUMN, WARM_UP
from .zeros import scaled_zero

# A measurement is centred where it is present, and is 0 where it is absent. This is its name,
# and that of its indicator, has(key), whose weight takes up the mean.
Measurement = tuple[str, str]
# A key that has had a zero, the name of its feature key=0, and the strength of a zero's inputs.
Zero = tuple[str, str, float]


class Keys(NamedTuple):
    """What a step knows of an open model's keys."""

    measurements: tuple[Measurement, ...]
    zeros: tuple[Zero, ...]
    waiting: tuple[str, ...]  # the measurements with too few values yet, which count as 0
    untrained: tuple[str, ...]  # the indicators that count as 0, as their key is always there


def shifts_and_scales(scaler: Scaler) -> tuple[tuple[float, ...], tuple[float, ...]]:
    return tuple(scaler.statistics.shift.tolist()), tuple(scaler.scales().tolist())


def keys_of(scaler: Scaler, names: Sequence[str], is_fit: bool) -> Keys:
    links = scaler.links
    measured = np.flatnonzero(links.role == MEASUREMENT).tolist()
    with_zeros = np.flatnonzero(links.zero_column != NO_COLUMN)
    zeros = zip(with_zeros.tolist(), scaler.zero_strengths(with_zeros).tolist())
    untrained = np.flatnonzero(scaler.are_always_there()).tolist() if is_fit else []
    return Keys(
        measurements=tuple((names[j], names[links.has_column[j]]) for j in measured),
        zeros=tuple((names[j], names[links.zero_column[j]], strength) for j, strength in zeros),
        waiting=tuple(names[j] for j in measured if scaler.statistics.n_values[j] < WARM_UP),
        untrained=tuple(names[j] for j in untrained),
    )


def hidden_columns(scaler: Scaler) -> Indices:
    """Give each `k=0` of strength 0, whose trained weight does not show in the user's units."""
    zero_column = scaler.links.zero_column
    keys = np.flatnonzero(zero_column != NO_COLUMN)
    return np.asarray(zero_column[keys[scaler.zero_strengths(keys) == 0]], np.intp)


class Scaling:
    """The statistics of one step, for the features with these names."""

    def __init__(
        self,
        means: Sequence[float],
        scales: Sequence[float],
        names: Sequence[str] | None,
        keys: Keys,
    ) -> None:
        self.means = means
        self.scales = scales
        index_of = {name: j for j, name in enumerate(names or ())}
        # Each measurement's index, with that of its indicator.
        self.indicators = {index_of[key]: index_of[has] for key, has in keys.measurements}
        # Each key's index, with that of its key=0 and the strength.
        self.zeros = {index_of[key]: (index_of[name], each) for key, name, each in keys.zeros}
        self._unused = {index_of[name] for name in (*keys.waiting, *keys.untrained)}

    def counts_as_zero(self, j: int, x: Sequence[float]) -> bool:
        is_absent = j in self.indicators and x[self.indicators[j]] == 0
        return is_absent or j in self._unused

    def known_zeros(self, x: Sequence[float]) -> list[int]:
        """Give the keys whose cell in a record is a zero, with a feature of its own."""
        return [j for j, (zero, _) in self.zeros.items() if x[zero]]

    def scaled(self, x: Sequence[float]) -> list[float]:
        """Give a record as the rule sees it."""
        inputs = [(value - self.means[j]) / self.scales[j] for j, value in enumerate(x)]
        for j in self.known_zeros(x):
            zero, strength = self.zeros[j]
            inputs[zero] = strength
            if j in self.indicators:
                inputs[j] = strength * self._scaled_zero(j)
                inputs[self.indicators[j]] = strength
        return [0.0 if self.counts_as_zero(j, x) else value for j, value in enumerate(inputs)]

    def to_table(self, parameters: Sequence[float]) -> list[float]:
        """Give a neuron's weights and bias, or their changes, for x as the user gave it."""
        result = list(parameters)
        for j, scale in enumerate(self.scales):
            result[j] /= scale
        for j, mean in enumerate(self.means):
            result[self._taker_of_mean(j)] -= parameters[j] / self.scales[j] * mean
        for j, (zero, strength) in self.zeros.items():
            in_z = strength * (parameters[zero] + self._others_at_zero(j, parameters))
            result[zero] = in_z - self._presence(j, result)
        return result

    def to_rule(self, parameters: Sequence[float]) -> list[float]:
        """The reverse of `to_table`. A key=0 of strength 0 hides its weight, and gives 0."""
        result = list(parameters)
        for j, mean in enumerate(self.means):
            result[self._taker_of_mean(j)] += parameters[j] * mean
        for j, scale in enumerate(self.scales):
            result[j] *= scale
        for j, (zero, strength) in self.zeros.items():
            in_z = parameters[zero] + self._presence(j, parameters)
            result[zero] = in_z / strength - self._others_at_zero(j, result) if strength else 0.0
        return result

    def _scaled_zero(self, j: int) -> float:
        return float(scaled_zero(self.means[j], self.scales[j]))

    def _others_at_zero(self, j: int, rule_weights: Sequence[float]) -> float:
        """Give what a measurement and its indicator add to z at a zero of full strength."""
        if j not in self.indicators:
            return 0.0
        return self._presence(j, rule_weights) + rule_weights[j] * self._scaled_zero(j)

    def _presence(self, j: int, weights: Sequence[float]) -> float:
        return weights[self.indicators[j]] if j in self.indicators else 0.0

    def _taker_of_mean(self, j: int) -> int:
        """Give the index of a measurement's indicator, or for any other feature the bias's."""
        return self.indicators.get(j, len(self.means))
