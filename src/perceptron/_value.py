"""What `Neuron` and `DecisionBoundary` share: weights, a bias and names, as an immutable value."""

import reprlib
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np

from ._exact.scores import Scorer
from ._inputs import options
from ._inputs.features import Features
from ._inputs.frames import read_columns
from ._inputs.numbers import read_vector
from ._inputs.tables import read_one_or_many
from ._types import Data, Floats


class Weighted:
    """The base of frozen dataclasses whose first fields are `weights` and `bias`."""

    weights: Floats
    bias: float
    feature_names: tuple[str, ...] | None

    def __init__(self, weights: Data, bias: float, names: Data, **others: object) -> None:
        vector = read_vector(weights, "weights") + 0.0  # adding zero turns -0.0 into 0.0
        vector.flags.writeable = False
        vars(self).update(weights=vector, bias=options.number("bias", bias) + 0.0, **others)
        vars(self)["feature_names"] = None if names is None else _read_names(names, len(vector))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.weights, self.bias, *self._others().values())

    def __repr__(self) -> str:
        brief = reprlib.Repr()
        brief.maxlist = brief.maxtuple = 10
        defaults = ("step", "negative", None)
        parts = [brief.repr(self.weights[:11].tolist()), f"bias={self.bias!r}"]
        parts += [f"{k}={brief.repr(v)}" for k, v in self._others().items() if v not in defaults]
        return f"{type(self).__name__}({', '.join(parts)})"

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.weights[np.newaxis], np.array([self.bias]))

    def _read(self, x: Data) -> tuple[Features, bool]:
        return read_one_or_many(x, len(self.weights), self.feature_names, type(self).__name__)

    def _net_inputs(self, features: Features) -> Floats:
        return self._scorer.net_inputs(features)[:, 0]

    def _others(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)[2:]}  # type: ignore[arg-type]

    def _key(self) -> tuple[Any, ...]:
        return self.weights.tobytes(), self.bias, *self._others().values()


def _read_names(given: Data, count: int) -> tuple[object, ...]:
    if isinstance(given, str) or not np.iterable(given):
        raise ValueError(f"feature_names must be a list, such as ['a', 'b']; got {given!r}.")
    names = read_columns(map(str, given))
    if len(names) != count:
        raise ValueError(
            f"There are {count} weights but {len(names)} feature_names. "
            "Give one name for each weight."
        )
    return names
