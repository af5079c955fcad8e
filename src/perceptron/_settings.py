"""A `Perceptron`'s parameters, checked."""

import functools
import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

import numpy as np

from ._activations import ACTIVATIONS, LOW_TARGET, SMOOTH, TIE_RULES
from ._inputs.labels import plain
from ._inputs.options import flag, is_whole, number, one_of
from ._types import Activation, AtZero, Data, EngineName, Keep
from .rule import Delta, Rule

_KEEPS: tuple[Keep, ...] = get_args(Keep)
_ENGINES: tuple[EngineName, ...] = get_args(EngineName)


@dataclass(frozen=True)
class Settings:
    learning_rate: float | None  # None where the neuron sets its own
    max_epochs: int | None  # None for "auto"
    stop_early: bool
    tol: float
    activation: Activation
    at_zero: AtZero
    initial_weights: Data  # checked when training starts, against the data
    initial_bias: float
    fit_bias: bool
    margin: float
    keep: Keep
    shuffle: bool
    random_state: Any
    standardize: bool
    class_weight: dict[Any, float] | Literal["balanced"] | None
    trace: bool
    progress: bool
    engine: EngineName
    is_standardize_given: bool

    @functools.cached_property
    def learning_rule(self) -> Rule:
        return Delta(
            rate=self.learning_rate or 0.0,
            sigmoid=self.activation == "sigmoid",
            linear=self.activation == "linear",
            low=float(LOW_TARGET[self.activation]),
            zero_is_high=self.at_zero == "positive",
            zero_is_mistake=self.at_zero == "mistake",
            fit_bias=self.fit_bias,
            tunes=self.learning_rate is None,
        )

    @property
    def is_recipe(self) -> bool:
        """Whether the neuron tunes itself in every way, which is known to work."""
        is_automatic = self.learning_rate is None and self.max_epochs is None
        return is_automatic and self.standardize and self.shuffle

    @property
    def runs_whole_budget(self) -> bool:
        return not self.stop_early or self.keep == "average"

    def budget(self, n_records: int) -> int:
        """Give the most epochs that `fit` may run."""
        if self.max_epochs is not None:
            return self.max_epochs
        if self.keep == "average" or self.learning_rate is None:
            return 20  # fewer leave the start in the mean; hundreds generalise worse
        return min(max(math.ceil(1_000_000 / n_records), 10), 1000)

    def draw_seed(self) -> int:
        """Give the seed of one `fit`'s shuffling."""
        if is_whole(self.random_state, 0):
            return int(self.random_state)
        source = self.random_state or np.random.default_rng()
        return int.from_bytes(source.bytes(8))


PARAMETERS = tuple(field.name for field in fields(Settings))[:-1]
_values_of = operator.itemgetter(*PARAMETERS)


def read_settings(params: Mapping[str, Any]) -> Settings:
    """Check the parameters. `learn_one` asks for each record, so recent answers are remembered."""
    try:
        return _read_remembering(*_values_of(params))
    except TypeError:  # a list or a dict, which may have changed since
        return _read(params)


@functools.lru_cache(maxsize=16, typed=True)
def _read_remembering(*values: Any) -> Settings:
    return _read(dict(zip(PARAMETERS, values, strict=True)))


def _read(params: Mapping[str, Any]) -> Settings:
    if params["tol"] is None:
        raise ValueError(
            "tol must be a number; got None. To run every epoch, use stop_early=False."
        )
    activation = one_of("activation", params["activation"], ACTIVATIONS)
    rate, shuffle, standardize = params["learning_rate"], params["shuffle"], params["standardize"]
    tunes = _is_auto(rate) and activation in SMOOTH
    settings = Settings(
        None if tunes else 0.1 if _is_auto(rate) else number("learning_rate", rate, above=0),
        _read_max_epochs(params["max_epochs"]),
        flag("stop_early", params["stop_early"]),
        number("tol", params["tol"], at_least=0),
        activation,
        one_of("at_zero", params["at_zero"], TIE_RULES),
        params["initial_weights"],
        number("initial_bias", params["initial_bias"]),
        flag("fit_bias", params["fit_bias"]),
        number("margin", params["margin"], at_least=0),
        one_of("keep", params["keep"], _KEEPS),
        tunes if _is_auto(shuffle) else flag("shuffle", shuffle),
        _read_random_state(params["random_state"]),
        tunes if _is_auto(standardize) else flag("standardize", standardize),
        _read_class_weight(params["class_weight"]),
        flag("trace", params["trace"]),
        flag("progress", params["progress"]),
        one_of("engine", params["engine"], _ENGINES),
        not _is_auto(standardize),
    )
    if settings.margin and settings.activation in SMOOTH:
        raise ValueError(
            f"margin={settings.margin} needs activation 'step' or 'sign'; "
            f"{settings.activation!r} updates on every record anyway. Use margin=0."
        )
    return settings


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def _read_max_epochs(value: Any) -> int | None:
    if _is_auto(value):
        return None
    if is_whole(value, 1):
        return int(value)
    raise ValueError(f"max_epochs must be 'auto' or a whole number, 1 or more; got {value!r}.")


def _read_random_state(value: Any) -> Any:
    if value is None or is_whole(value, 0):
        return value
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return value
    raise ValueError(
        "random_state must be a whole number, 0 or more, a NumPy Generator or RandomState, "
        f"or None; got {value!r}."
    )


def _read_class_weight(value: Any) -> dict[Any, float] | Literal["balanced"] | None:
    if value is None:
        return None
    if isinstance(value, str) and value == "balanced":
        return "balanced"
    if isinstance(value, Mapping):
        return {
            plain(label): number(f"class_weight[{label!r}]", weight, at_least=0)
            for label, weight in value.items()
        }
    raise ValueError(
        f"class_weight must be None, 'balanced' or a dict from label to weight; got {value!r}."
    )
