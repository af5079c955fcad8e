"""A `Perceptron`'s parameters, checked."""

import functools
import math
import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

import numpy as np

from ._activations import ACTIVATIONS, LOW_TARGET, SMOOTH, TIE_RULES
from ._exact.grids import grid_of_number
from ._inputs.labels import plain
from ._inputs.numbers import read_vector
from ._inputs.options import flag, is_whole, number, one_of
from ._old_rule import RULES, Rule
from ._types import Activation, AtZero, Data, EngineName, Floats, Keep, Mode

_KEEPS: tuple[Keep, ...] = get_args(Keep)
_MODES: tuple[Mode, ...] = get_args(Mode)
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
    initial_bias: float | Floats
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
    rule: str
    mode: Mode
    rate_decay: float
    l2: float
    open_vocabulary: bool
    is_standardize_given: bool
    multiclass: bool  # inside MultiClass
    threads: int  # inside OneVsRest

    @functools.cached_property
    def learning_rule(self) -> Rule:
        kind = RULES[self.rule]
        return kind(
            rate=self.learning_rate or 0.0,
            tunes=self.learning_rate is None,
            decay=self.rate_decay,
            l2=self.l2,
            sigmoid=self.activation == "sigmoid",
            linear=self.activation == "linear",
            squared=self.activation == "linear" or kind.squares_the_error,
            low=float(LOW_TARGET[self.activation]),
            zero_is_high=self.at_zero == "positive",
            zero_is_mistake=self.at_zero == "mistake",
            fit_bias=self.fit_bias,
            online=self.mode == "online",
        )

    @functools.cached_property
    def rate_grid(self) -> float:
        """The decimal grid of the steps, for a record whose weight is 1."""
        rule = self.learning_rule
        return grid_of_number(rule.rate) if rule.exact and not rule.decay else 0.0

    @functools.cached_property
    def margin_grid(self) -> float:
        return grid_of_number(self.margin)

    @property
    def is_random(self) -> bool:
        return self.mode == "random_mistake" or (self.shuffle and self.mode == "online")

    def penalty(self, n_records: int) -> float:
        """Give `l2` as a penalty on the mean loss. A batch shrinks once for all its records."""
        return self.l2 / n_records if self.mode == "batch" else self.l2

    @property
    def is_recipe(self) -> bool:
        """Whether the neuron tunes itself in every way, which is known to work."""
        is_automatic = self.learning_rate is None and self.max_epochs is None
        return is_automatic and self.standardize and self.shuffle

    @property
    def runs_whole_budget(self) -> bool:
        return not self.stop_early or self.keep == "average"

    def certain_epochs(self, budget: int) -> int:
        return budget if self.runs_whole_budget else 1

    def budget(self, n_records: int) -> int:
        """Give the most epochs that `fit` may run."""
        if self.max_epochs is not None:
            return self.max_epochs
        if not self.learning_rule.rests_when_right:
            return 1  # each pass would add the same again
        if self.mode == "random_mistake":
            return 1000
        if (self.keep == "average" and self.mode == "online") or self.learning_rate is None:
            return 20  # fewer leave the start in the mean; hundreds generalise worse
        return min(max(math.ceil(1_000_000 / n_records), 10), 1000)

    def draw_seed(self) -> int:
        """Give the seed of one `fit`'s shuffling."""
        if is_whole(self.random_state, 0):
            return int(self.random_state)
        source = self.random_state or np.random.default_rng()
        return int.from_bytes(source.bytes(8))


PARAMETERS = tuple(field.name for field in fields(Settings))[:-3]
values_of = operator.itemgetter(*PARAMETERS)


def read_settings(
    params: Mapping[str, Any], multiclass: bool = False, threads: int = 1
) -> Settings:
    if params["tol"] is None:
        raise ValueError(
            "tol must be a number; got None. To run every epoch, use stop_early=False."
        )
    activation = one_of("activation", params["activation"], ACTIVATIONS)
    rate, shuffle, standardize = params["learning_rate"], params["shuffle"], params["standardize"]
    rule, mode = (
        one_of("rule", params["rule"], tuple(RULES)),
        one_of("mode", params["mode"], _MODES),
    )
    decay, bias = number("rate_decay", params["rate_decay"], at_least=0), params["initial_bias"]
    tunes = (
        _is_auto(rate) and activation in SMOOTH and (rule, mode, decay) == ("delta", "online", 0)
    )
    settings = Settings(
        None if tunes else 0.1 if _is_auto(rate) else number("learning_rate", rate, above=0),
        _read_max_epochs(params["max_epochs"]),
        flag("stop_early", params["stop_early"]),
        number("tol", params["tol"], at_least=0),
        activation,
        one_of("at_zero", params["at_zero"], TIE_RULES),
        params["initial_weights"],
        read_vector(bias, "initial_bias") if _is_list(bias) else number("initial_bias", bias),
        flag("fit_bias", params["fit_bias"]),
        number("margin", params["margin"], at_least=0) or RULES[rule].default_margin,
        one_of("keep", params["keep"], _KEEPS),
        tunes if _is_auto(shuffle) else flag("shuffle", shuffle),
        _read_random_state(params["random_state"]),
        tunes if _is_auto(standardize) else flag("standardize", standardize),
        _read_class_weight(params["class_weight"]),
        flag("trace", params["trace"]),
        flag("progress", params["progress"]),
        one_of("engine", params["engine"], _ENGINES),
        rule,
        mode,
        decay,
        number("l2", params["l2"], at_least=0),
        flag("open_vocabulary", params["open_vocabulary"]),
        not _is_auto(standardize),
        multiclass,
        threads,
    )
    for fault in _contradictions(settings):
        raise ValueError(fault)
    return settings


def _contradictions(settings: Settings) -> Iterator[str]:
    rule, activation = settings.learning_rule, settings.activation
    if activation not in rule.activations:
        allowed = " or ".join(map(repr, rule.activations))
        yield f"rule={settings.rule!r} needs activation {allowed}; got {activation!r}."
    if settings.multiclass and (activation != "step" or settings.at_zero == "positive"):
        yield (
            f"MultiClass lets the highest z win, and the first class of a tie, so it takes neither "
            f"at_zero='positive' nor an activation but 'step'; got activation={activation!r} and "
            f"at_zero={settings.at_zero!r}. For those, use OneVsRest."
        )
    needs_mistakes = {
        f"margin={settings.margin}": settings.margin,
        "mode='random_mistake'": settings.mode == "random_mistake",
        "MultiClass": settings.multiclass,
    }
    for option in filter(needs_mistakes.get, needs_mistakes):
        if rule.smooth:
            yield (
                f"{option} needs activation 'step' or 'sign'; {activation!r} updates on every "
                "record anyway. Leave it out."
            )
        if not rule.rests_when_right:
            yield f"{option} cannot go with rule={settings.rule!r}, which updates on every record."
    if settings.open_vocabulary and settings.initial_weights is not None:
        yield (
            "initial_weights cannot go with open_vocabulary=True, where each name starts at 0. "
            "Leave one of them out."
        )
    if rule.decay > 10:
        yield f"rate_decay={rule.decay} would end all learning at once. Use 10 at the most."
    if rule.rate * rule.l2 > 1 + 1e-12:
        yield (
            f"l2={rule.l2} is too large for this learning_rate: 1 - rate * l2 would turn the "
            "weights' signs. Use a smaller l2, or give a smaller learning_rate."
        )


def _is_list(value: object) -> bool:
    return np.iterable(value) and not isinstance(value, str)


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
