"""What one neuron is taught: the records, which of them are high, and how much each counts."""

import mmap
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._decimals import places_of, places_of_product
from .._inputs.features import BLOCK_CELLS, Features, Rows
from .._inputs.labels import Labels
from .._types import Bools, Floats, Indices
from .settings import Settings

# A batch is one call of an engine, and compiled code cannot see Ctrl-C until the call ends.
BATCH_CELLS = 2**22
BATCH_ROWS = 2**16


class Records:
    """The records as training reads them, converted once unless they are to stay in place.

    An engine must call `check` before it relies on a value being finite. The compiled kernel
    notices NaN and infinity as it goes, which spares a pass over the data.
    """

    def __init__(self, features: Features, exact: bool, keep_in_place: bool = False) -> None:
        if not (features.is_native or keep_in_place or _is_on_disk(features.values)):
            features = Features(features.take(range(features.shape[0])), features.columns)
        self.features = features
        self.places = features.places() if exact else None
        self._reach: float | None = None

    def check(self) -> float:
        """Refuse NaN and infinity, and give a bound on the length of any record."""
        if self._reach is None:
            self._reach = self.features.reach()
        return self._reach


def _is_on_disk(array: object) -> bool:
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(getattr(array, "obj", array), mmap.mmap)


class Batch(NamedTuple):
    """Some records in the order of their visits. `high` and `weights` follow that order."""

    records: Records
    rows: Rows
    high: Bools
    weights: Floats | None

    def parts(self, size: int) -> Iterator["Batch"]:
        for start in range(0, len(self.rows), size):
            part = slice(start, start + size)
            weights = None if self.weights is None else self.weights[part]
            yield Batch(self.records, self.rows[part], self.high[part], weights)


class Lesson(NamedTuple):
    high: Bools
    weights: Floats | None
    weight_places: int | None
    rows: Rows  # those whose weight is not zero
    balance: tuple[float, float] | None  # the class weights that "balanced" came to

    def batches(self, records: Records, rows: Rows, cells: int = BATCH_CELLS) -> Iterator[Batch]:
        features = records.features
        if self.weights is not None:
            records.check()  # no engine will see the records of weight zero
        if not features.is_native:
            cells = BLOCK_CELLS  # each batch is converted, so keep it small
        size = min(max(cells // features.cells_per_row, 1), BATCH_ROWS)
        for start in range(0, len(rows), size):
            part = rows[start : start + size]
            index = slice(part.start, part.stop) if isinstance(part, range) else part
            weights = None if self.weights is None else self.weights[index]
            yield Batch(records, part, self.high[index], weights)

    def errors(self, predicted_high: Bools, weighted: bool) -> float:
        """Count the records visited that a prediction gets wrong."""
        wrong = predicted_high != self.high
        if self.weights is None:
            return int(np.count_nonzero(wrong))
        if not weighted:
            return int(np.count_nonzero(self.weights[wrong]))
        total = float(self.weights[wrong].sum())
        return total if self.weight_places is None else round(total, self.weight_places)


def high_classes(n_classes: int) -> range:
    """Give the class that each neuron fires for. Two classes need only one neuron."""
    return range(1, 2) if n_classes == 2 else range(n_classes)


def plan_lesson(
    settings: Settings,
    labels: Labels,
    high_class: int,
    sample_weight: Floats | None,
    balance: tuple[float, float] | None = None,
) -> Lesson:
    high: Bools = labels.codes == high_class
    factors = [] if sample_weight is None else [sample_weight]
    if settings.class_weight == "balanced":
        balance = balance or _balance(high, sample_weight)
        factors.append(np.where(high, balance[1], balance[0]))
    elif settings.class_weight is not None:
        factors.append(_by_class(settings.class_weight, labels)[labels.codes])
    if not factors:
        return Lesson(high, None, 0, range(len(high)), None)
    with np.errstate(over="ignore"):
        weights = np.prod(factors, axis=0)
    rows: Indices = np.flatnonzero(weights)
    places = places_of_product(*(places_of([factor]) for factor in factors))
    return Lesson(high, weights, places, range(len(high)) if weights.all() else rows, balance)


def _balance(high: Bools, sample_weight: Floats | None) -> tuple[float, float]:
    totals = np.bincount(high, sample_weight, minlength=2).tolist()
    low_weight, high_weight = (sum(totals) / (2 * total) if total else 1.0 for total in totals)
    return low_weight, high_weight


def _by_class(class_weight: dict[object, float], labels: Labels) -> Floats:
    classes = labels.classes.tolist()
    for label in class_weight:
        if label not in classes:
            raise ValueError(
                f"class_weight names the label {label!r}, but the classes are {classes}. "
                "Use those as its keys."
            )
    return np.array([class_weight.get(label, 1.0) for label in classes])
