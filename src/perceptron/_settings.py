"""A `Perceptron`'s parameters, checked."""

import functools
import math
import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Literal, TypeAlias, get_args

import numpy as np

from ._activations import ACTIVATIONS, SOFTMAX, TIE_RULES, read_activation
from ._core.options import VisitOptions
from ._inputs.features import Features
from ._inputs.labels import plain
from ._inputs.numbers import read_vector
from ._inputs.options import flag, is_whole, number, one_of
from ._types import Activation, Array, AtZero, Data, EngineName, Floats, Keep, Mode
from .rule import RULES, RuleName

Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"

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
    random_state: Seed
    standardize: bool
    class_weight: dict[Data, float] | Literal["balanced"] | None
    trace: bool
    progress: bool
    engine: EngineName
    rule: RuleName
    mode: Mode
    rate_decay: float
    l2: float
    open_vocabulary: bool
    is_standardize_given: bool
    keeps_late_mean: bool  # `fit` returns the mean of the weights over its second half
    multiclass: bool  # inside MultiClass
    open_classes: bool  # likewise
    threads: int  # inside OneVsRest

    @functools.cached_property
    def visit_options(self) -> VisitOptions:
        rule = RULES[self.rule]
        is_softmax = self.multiclass and self.activation == "sigmoid"
        activation = SOFTMAX if is_softmax else ACTIVATIONS[self.activation]
        tunes = self.learning_rate is None
        is_plain_step = not activation.is_smooth and not self.l2
        return VisitOptions(
            rule=list(RULES).index(self.rule),
            rate=self.learning_rate or 0.0,
            tunes=tunes,
            steepness=activation.steepness,
            decay=self.rate_decay,
            l2=self.l2,
            sigmoid=self.activation == "sigmoid",
            linear=self.activation == "linear",
            squared_loss=self.activation == "linear" or rule.squared_loss,
            low_target=float(activation.low_target),
            zero_is_high=self.at_zero == "positive",
            tie_is_mistake=self.at_zero == "mistake",
            fit_bias=self.fit_bias,
            online=self.mode == "online",
            exact=is_plain_step and rule.is_proportional,
            passive=is_plain_step and not rule.always_updates,
            needs_q=tunes or rule.uses("q"),
        )

    def centres_all(self, features: Features) -> bool:
        """Tell whether `standardize` treats these records as a dense table."""
        return not (features.is_sparse or self.open_vocabulary)

    @property
    def is_random(self) -> bool:
        return self.mode == "random_mistake" or (self.shuffle and self.mode == "online")

    def penalty(self, n_records: int) -> float:
        """Give `l2` as a penalty on the mean loss. A batch shrinks once for all its records."""
        return self.l2 / n_records if self.mode == "batch" else self.l2

    def class_weights(self, classes: Array) -> Floats | None:
        """Give each class's weight, if `class_weight` is a dict."""
        given = self.class_weight
        if not isinstance(given, dict):
            return None
        labels = classes.tolist()
        # A fold may lack a class, and an open stream may not have met it yet.
        may_name_more = self.open_classes or all(label in given for label in labels)
        for label in given:
            if not may_name_more and label not in labels:
                raise ValueError(
                    f"class_weight names the label {label!r}, but the classes are {labels}. "
                    "Use those as its keys."
                )
        return np.array([given.get(label, 1.0) for label in labels])

    @property
    def is_fully_automatic(self) -> bool:
        """Whether the neuron tunes itself in every way, which is known to work."""
        is_automatic = self.learning_rate is None and self.max_epochs is None
        return is_automatic and self.standardize and self.shuffle

    @property
    def tunes_sigmoid(self) -> bool:
        """Whether it is a self-tuning sigmoid or softmax."""
        return self.learning_rate is None and self.activation == "sigmoid"

    @property
    def starts_at_prior(self) -> bool:
        has_own_start = self.initial_weights is not None or np.any(self.initial_bias)
        return self.tunes_sigmoid and self.fit_bias and not has_own_start

    @property
    def runs_whole_budget(self) -> bool:
        return not self.stop_early or self.keep == "average" or self.keeps_late_mean

    def certain_epochs(self, budget: int) -> int:
        return budget if self.runs_whole_budget else 1

    def budget(self, n_records: int, n_features: int, total_weight: float) -> int:
        """Give the most epochs that `fit` may run."""
        if self.max_epochs is not None:
            return self.max_epochs
        if RULES[self.rule].always_updates:
            return 1  # each pass would add the same again
        if self.mode == "random_mistake":
            return 1000
        if self.learning_rate is None:
            return self._self_tuning_budget(n_records, n_features, total_weight)
        if self.keep == "average" and self.mode == "online":
            return 20  # fewer leave the start in the mean; hundreds generalise worse
        return min(max(math.ceil(1_000_000 / n_records), 10), 1000)

    def searches_passes(self, n_records: int, total_weight: float) -> bool:
        """Tell whether held-out records choose the number of epochs, in place of `budget`."""
        has_repeats = total_weight > n_records * (1 + 1e-9)
        is_automatic = self.tunes_sigmoid and self.max_epochs is None
        return is_automatic and 50 <= n_records <= 20_000 and not has_repeats

    def _self_tuning_budget(self, n_records: int, n_features: int, total_weight: float) -> int:
        """A weight counts as repeats. A large table needs fewer passes, unless it is wide."""
        as_repeated = 20 * max(total_weight / n_records, 1)
        enough = math.ceil(400_000 / n_records)
        is_wide = n_records < 100 * n_features and not self.multiclass
        fewest = 20 if is_wide else 5
        return max(round(min(as_repeated, enough, 5000)), fewest)

    def draw_seed(self) -> int:
        """Give the seed of one `fit`'s shuffling."""
        if isinstance(self.random_state, int):
            return self.random_state
        source = self.random_state or np.random.default_rng()
        return int.from_bytes(source.bytes(8))


_NOT_PARAMETERS = {
    "is_standardize_given",
    "keeps_late_mean",
    "multiclass",
    "open_classes",
    "threads",
}
PARAMETERS = tuple(field.name for field in fields(Settings) if field.name not in _NOT_PARAMETERS)
values_of = operator.itemgetter(*PARAMETERS)


def read_settings(
    params: Mapping[str, Data],
    multiclass: bool = False,
    open_classes: Data = False,
    threads: int = 1,
) -> Settings:
    if params["tol"] is None:
        raise ValueError(
            "tol must be a number; got None. To run every epoch, use stop_early=False."
        )
    activation = read_activation(params["activation"])
    rule = one_of("rule", params["rule"], RULES)
    mode = one_of("mode", params["mode"], _MODES)
    decay = number("rate_decay", params["rate_decay"], at_least=0)
    can_tune = ACTIVATIONS[activation].is_smooth and RULES[rule].can_tune
    tunes = _is_auto(params["learning_rate"]) and can_tune and mode == "online" and not decay

    keep = one_of("keep", params["keep"], _KEEPS)

    def flag_or_auto(name: str) -> bool:
        return tunes if _is_auto(params[name]) else flag(name, params[name])

    settings = Settings(
        learning_rate=None if tunes else _read_rate(params["learning_rate"]),
        max_epochs=_read_max_epochs(params["max_epochs"]),
        stop_early=flag("stop_early", params["stop_early"]),
        tol=number("tol", params["tol"], at_least=0),
        activation=activation,
        at_zero=one_of("at_zero", params["at_zero"], TIE_RULES),
        initial_weights=params["initial_weights"],
        initial_bias=_read_initial_bias(params["initial_bias"]),
        fit_bias=flag("fit_bias", params["fit_bias"]),
        margin=number("margin", params["margin"], at_least=0) or RULES[rule].default_margin,
        keep="last" if keep == "auto" else keep,
        shuffle=flag_or_auto("shuffle"),
        random_state=_read_random_state(params["random_state"]),
        standardize=flag_or_auto("standardize"),
        class_weight=_read_class_weight(params["class_weight"]),
        trace=flag("trace", params["trace"]),
        progress=flag("progress", params["progress"]),
        engine=one_of("engine", params["engine"], _ENGINES),
        rule=rule,
        mode=mode,
        rate_decay=decay,
        l2=number("l2", params["l2"], at_least=0),
        open_vocabulary=flag("open_vocabulary", params["open_vocabulary"]),
        is_standardize_given=not _is_auto(params["standardize"]),
        keeps_late_mean=tunes and keep == "auto",
        multiclass=multiclass,
        open_classes=flag("open_classes", open_classes),
        threads=threads,
    )
    if fault := next(_contradictions(settings), None):
        raise ValueError(fault)
    return settings


def _contradictions(settings: Settings) -> Iterator[str]:
    options, rule, activation = settings.visit_options, RULES[settings.rule], settings.activation
    if activation not in rule.activations:
        allowed = " or ".join(map(repr, rule.activations))
        yield f"rule={settings.rule!r} needs activation {allowed}; got {activation!r}."
    if settings.multiclass:
        yield from _multiclass_contradictions(settings)

    about_mistakes = []
    if settings.margin:
        about_mistakes.append(f"margin={settings.margin}")
    if settings.mode == "random_mistake":
        about_mistakes.append("mode='random_mistake'")
    for option in about_mistakes:
        if options.smooth:
            yield (
                f"{option} needs activation 'step' or 'sign'; {activation!r} updates on every "
                "record anyway. Leave it out."
            )
        if rule.always_updates:
            yield f"{option} cannot go with rule={settings.rule!r}, which updates on every record."

    if settings.open_vocabulary and settings.initial_weights is not None:
        yield (
            "initial_weights cannot go with open_vocabulary=True, where each name starts at 0. "
            "Leave one of them out."
        )
    if options.decay > 10:
        yield f"rate_decay={options.decay} would end all learning at once. Use 10 at the most."
    if options.rate * options.l2 > 1 + 1e-12:
        yield (
            f"l2={options.l2} is too large for this learning_rate: 1 - rate * l2 would turn the "
            "weights' signs. Use a smaller l2, or give a smaller learning_rate."
        )


def _multiclass_contradictions(settings: Settings) -> Iterator[str]:
    if settings.activation not in ("step", "sigmoid") or settings.at_zero == "positive":
        yield (
            "MultiClass lets the highest z win, and the first class of a tie, so it takes neither "
            "at_zero='positive' nor an activation but 'step' or 'sigmoid'; got "
            f"activation={settings.activation!r} and at_zero={settings.at_zero!r}. "
            "For those, use OneVsRest."
        )
    if not RULES[settings.rule].in_multiclass:
        yield f"MultiClass cannot go with rule={settings.rule!r}. For that, use OneVsRest."
    if settings.trace and (settings.activation == "sigmoid" or settings.open_classes):
        option = "open_classes=True" if settings.open_classes else "softmax"
        yield f"trace=True has no table for {option}. Leave it out, and see losses_ and mistakes_."


def _read_rate(value: Data) -> float:
    return 0.1 if _is_auto(value) else number("learning_rate", value, above=0)


def _read_initial_bias(value: Data) -> float | Floats:
    if np.iterable(value) and not isinstance(value, str):
        return read_vector(value, "initial_bias")
    return number("initial_bias", value)


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def _read_max_epochs(value: Data) -> int | None:
    if _is_auto(value):
        return None
    if is_whole(value, 1):
        return int(value)
    raise ValueError(f"max_epochs must be 'auto' or a whole number, 1 or more; got {value!r}.")


def _read_random_state(value: Data) -> Seed:
    if is_whole(value, 0):
        return int(value)
    if value is None or isinstance(value, np.random.Generator | np.random.RandomState):
        return value
    raise ValueError(
        "random_state must be a whole number, 0 or more, a NumPy Generator or RandomState, "
        f"or None; got {value!r}."
    )


def _read_class_weight(value: Data) -> dict[Data, float] | Literal["balanced"] | None:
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
