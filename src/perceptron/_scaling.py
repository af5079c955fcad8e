"""`standardize=True`: train on (x - mean) / scale, and report in the user's units."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ._exact.bounds import EPSILON
from ._exact.ties import exact_gap
from ._inputs.features import Features
from ._lesson import Lesson
from ._types import ALL, Floats


class Scaler(NamedTuple):
    mean: Floats
    scale: Floats

    def apply(self, block: Floats) -> Floats:
        return (block - self.mean) / self.scale

    def to_user(self, weights: Floats, biases: Floats) -> tuple[Floats, Floats]:
        weights = weights / self.scale
        return weights, _moved(weights, biases, -self.mean)

    def from_user(self, weights: Floats, biases: Floats) -> tuple[Floats, Floats]:
        return weights * self.scale, _moved(weights, biases, self.mean)


def standardized(lesson: Lesson, centre: bool) -> tuple[Lesson, Scaler]:
    """Measure the rows visited. Centring moves the bias, so a fixed bias must go without."""
    features, rows = lesson.features, lesson.rows
    features.reach()
    if features.is_sparse:
        raise ValueError(
            "standardize=True cannot take sparse input, as centring would make it dense. "
            "Use standardize=False, and scale with scikit-learn's MaxAbsScaler if need be."
        )

    def blocks() -> Iterator[Floats]:
        size = features.rows_per_block
        return (features.take(rows[start : start + size]) for start in range(0, len(rows), size))

    lowest = highest = features.take(rows[:1])[0]
    for block in blocks():
        lowest, highest = np.minimum(lowest, block.min(0)), np.maximum(highest, block.max(0))
    peak = np.maximum(highest, -lowest)
    # Dividing by a power of two loses nothing, and keeps the squares in range.
    unit = np.ldexp(1.0, np.frexp(peak)[1] - 1)
    mean = sum((block / unit).sum(0) for block in blocks()) / len(rows)
    variance = sum(np.square(block / unit - mean).sum(0) for block in blocks()) / len(rows)
    constant = highest - lowest <= 4 * EPSILON * peak
    scale = np.where(constant, np.where(peak > 0, peak, 1.0), np.sqrt(variance) * unit)
    scaler = Scaler(np.where(constant, lowest, mean * unit) * centre, scale)
    scaled = Features(features.values, features.columns, scaler.apply)
    return lesson._replace(features=scaled), scaler


def _moved(weights: Floats, biases: Floats, origin: Floats) -> Floats:
    pairs = zip(weights, biases.tolist(), strict=True)
    return np.array([exact_gap((origin, ALL), row, bias) for row, bias in pairs])
