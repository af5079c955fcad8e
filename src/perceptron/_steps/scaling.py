"""How a standardising rule saw a record, and the way between its weights and the table's."""

from collections.abc import Sequence
from typing import NamedTuple

from .._core.standardize import FARTHEST_ZERO

# A measurement is centred where it is present, and is 0 where it is absent. This is its name,
# and that of its indicator, has(key), whose weight takes up the mean.
Measurement = tuple[str, str]
# A key that has had a zero, the name of its feature key=0, and the strength of a zero's inputs.
Zero = tuple[str, str, float]


class Keys(NamedTuple):
    """What a step knows of an open model's keys."""

    measurements: Sequence[Measurement]
    zeros: Sequence[Zero]
    waiting: Sequence[str]  # the measurements with too few values yet, which count as 0
    untrained: Sequence[str]  # the indicators that count as 0, as their key is always there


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
        return max(-FARTHEST_ZERO, min(-self.means[j] / self.scales[j], FARTHEST_ZERO))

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
