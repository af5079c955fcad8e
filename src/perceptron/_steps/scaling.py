"""How a standardising rule saw a record, and the way between its weights and the table's."""

from collections.abc import Sequence

# A measurement is centred where it is present, and is 0 where it is absent. This is its name,
# and that of its indicator, has(key), whose weight takes up the mean.
Measurement = tuple[str, str]


class Scaling:
    """The statistics of one step, for the features with these names."""

    def __init__(
        self,
        means: Sequence[float],
        scales: Sequence[float],
        names: Sequence[str] | None,
        measurements: Sequence[Measurement],
        waiting: Sequence[str],
    ) -> None:
        self.means = means
        self.scales = scales
        index_of = {name: j for j, name in enumerate(names or ())}
        # Each measurement's index, with that of its indicator.
        self.indicators = {index_of[key]: index_of[has] for key, has in measurements}
        self._waiting = {index_of[key] for key in waiting}

    def counts_as_zero(self, j: int, value: float) -> bool:
        is_absent = j in self.indicators and value == 0
        return is_absent or j in self._waiting

    def scaled(self, x: Sequence[float]) -> list[float]:
        """Give a record as the rule sees it."""
        return [
            0.0 if self.counts_as_zero(j, value) else (value - self.means[j]) / self.scales[j]
            for j, value in enumerate(x)
        ]

    def to_table(self, parameters: Sequence[float]) -> list[float]:
        """Give a neuron's weights and bias, or their changes, for x as the user gave it."""
        result = list(parameters)
        for j, scale in enumerate(self.scales):
            result[j] /= scale
        for j, mean in enumerate(self.means):
            result[self._taker_of_mean(j)] -= parameters[j] / self.scales[j] * mean
        return result

    def to_rule(self, parameters: Sequence[float]) -> list[float]:
        """The reverse of `to_table`."""
        result = list(parameters)
        for j, mean in enumerate(self.means):
            result[self._taker_of_mean(j)] += parameters[j] * mean
        for j, scale in enumerate(self.scales):
            result[j] *= scale
        return result

    def _taker_of_mean(self, j: int) -> int:
        """Give the index of a measurement's indicator, or for any other feature the bias's."""
        return self.indicators.get(j, len(self.means))
