"""Take a model into a stream, and hand the result back so that a failed call changes nothing."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._exact.bounds import require_finite_weights
from ._inputs.features import Features
from ._layer import (
    GRADIENTS,
    HIGH_WEIGHT,
    LOW_WEIGHT,
    SCALE,
    SMALLEST_AVERAGED_SCALE,
    SMALLEST_SCALE,
    TIME,
    Layer,
    take_columns,
)
from ._model import Model
from ._old_rule import Rule, decayed_rate
from ._scaling import Scaler, blank_scaler
from ._settings import Settings
from ._start import first_layer, model_of
from ._trace.step import Step
from ._types import ALL, Array, Floats, Selection

Adopt = Callable[[Model], None]


class Focus(NamedTuple):
    """The columns of a model that a call trains, and the names that it would add."""

    model: Model
    columns: Selection
    new_names: Sequence[Any] = ()


def first_model(settings: Settings, features: Features, classes: Array) -> Model:
    """Give the untrained model that a stream starts from."""
    scales = settings.standardize
    if scales and settings.initial_weights is not None:
        if settings.is_standardize_given:
            raise ValueError(
                "A stream cannot start from initial_weights with standardize=True, as it has no "
                "statistics to convert them with. Start with fit, or leave the weights out."
            )
        scales = False
    layer = first_layer(settings, features, len(classes))
    scaler = blank_scaler(features, settings) if scales else None
    return model_of(settings, classes, features.columns, layer, scaler).but(is_balanced=False)


def ready_to_stream(settings: Settings, model: Model) -> Model:
    """Check that the model can go on under these settings, and let it take them."""
    for fault in _obstacles(settings, model):
        raise ValueError(fault)
    if settings.open_vocabulary != (model.vocabulary is not None):
        model = (
            model.opened() if settings.open_vocabulary else model.in_order().but(vocabulary=None)
        )
    layer, is_balanced = model.layer, settings.class_weight == "balanced"
    if model.is_balanced and not is_balanced:
        layer = layer._replace(neurons=layer.neurons.copy())
        layer.neurons[:, [LOW_WEIGHT, HIGH_WEIGHT]] = 1
    return model.but(
        layer=layer.averaging(settings.keep == "average").shrinking(settings.l2 > 0),
        activation=settings.activation,
        at_zero=settings.at_zero,
        is_balanced=is_balanced,
        histories=tuple(
            each._replace(steps=each.steps or [] if settings.trace else None)
            for each in model.histories
        ),
    )


def why_no_stream(mode: object) -> str | None:
    if isinstance(mode, str) and mode == "random_mistake":
        return (
            "mode='random_mistake' draws from all the records, so it cannot learn from a stream. "
            "Use fit, or mode='online'."
        )
    return None


def _obstacles(settings: Settings, model: Model) -> Iterator[str]:
    if reason := why_no_stream(settings.mode):
        yield reason
    if settings.is_standardize_given and settings.standardize != bool(model.scaler):
        yield (
            f"This model was trained with standardize={bool(model.scaler)}, and switching now "
            "would change the scale of its steps. Set that again, or start afresh with fit."
        )
    if settings.class_weight == "balanced" and not model.is_balanced:
        yield (
            "class_weight='balanced' needs the classes' counts, which a stream does not give. "
            "Start with fit, or pass a dict such as {0: 1, 1: 9}."
        )
    if settings.open_vocabulary and not model.narrows:
        yield (
            "This model centres its features, so an absent key would not be 0 for it. "
            "Train with open_vocabulary=True from the start."
        )


def focus_on(settings: Settings, model: Model, features: Features) -> tuple[Focus, Features]:
    """Find the columns that some records can change, and give the records in those columns."""
    is_narrow = not settings.trace and stays_narrow(
        settings.learning_rule, model, features.shape[0]
    )
    if not features.is_open or (vocabulary := model.vocabulary) is None:
        features, columns = features.narrowed() if is_narrow else (features, ALL)
        return Focus(model.in_order(), columns), features
    names: Sequence[Any] = features.columns or ()
    new_names = [name for name in names if name not in vocabulary]
    coming = dict(zip(new_names, itertools.count(len(vocabulary))))
    columns = np.array([coming.get(name) or vocabulary.get(name, 0) for name in names], np.intp)
    if not is_narrow:
        width, rows = len(vocabulary) + len(new_names), features.values
        rows = rows._replace(indices=columns[rows.indices], shape=(rows.shape[0], width))
        features, columns = Features(rows, (*vocabulary, *new_names)), np.arange(width)
    return Focus(with_room(model, len(new_names)), columns, new_names), features


def stays_narrow(rule: Rule, model: Model, visits: int) -> bool:
    """Tell whether so many visits are sure to change only the weights that their records meet."""
    if not (rule.l2 and model.narrows):
        return model.narrows
    neurons, averages = model.layer.neurons, model.layer.averages
    rate = decayed_rate(rule, neurons[:, TIME].min())
    if rule.tunes:
        rate = 2 / (neurons[:, GRADIENTS].min() ** 0.5 + 1e-300)
    scale = neurons[:, SCALE].min() * max(1 - rate * rule.l2, 0) ** visits
    return bool(scale > 1.01 * (SMALLEST_AVERAGED_SCALE if averages else SMALLEST_SCALE))


def with_room(model: Model, n_names: int) -> Model:
    """Make sure of spare columns for new names. Growing by half keeps the mean cost constant."""
    needed = len(model.vocabulary or ()) + n_names
    if needed <= model.layer.weights.shape[1]:
        return model
    return widened(model, slice(model.layer.weights.shape[1]), needed + needed // 2)


def widened(model: Model, columns: Selection, width: int) -> Model:
    """Give a wider model, which has this one's weights in some columns and zeros in the others."""

    def wide(values: Floats) -> Floats:
        result = np.zeros((len(values), width), order="F")
        result[:, columns] = values
        return result

    layer, scaler = model.layer, model.scaler
    lag = wide(layer.lag) if layer.averages else layer.lag
    return model.but(
        layer=layer._replace(weights=wide(layer.weights), lag=lag),
        scaler=scaler and scaler._replace(stats=wide(scaler.stats)),
    )


def swap(
    focus: Focus,
    part: Layer,
    scaler: Scaler | None,
    n_records: int,
    adopt: Adopt,
    steps: Sequence[list[Step]] = (),
) -> None:
    """Hand over what some records taught. A few columns are written in place, to spare the rest."""
    model, columns, new_names = focus
    if scaler:
        require_finite_weights(scaler.stats, part.weights / scaler.shift_and_scale()[1])
    whole, writes = model.layer, []
    if columns is ALL:
        layer = part.in_feature_order()
    else:
        layer = Layer(whole.weights, whole.lag, part.neurons, *whole[3:])
        writes = [(whole.weights, part.weights), (whole.lag, part.lag)][: 1 + whole.averages]
        if scaler and model.scaler:
            writes.append((model.scaler.stats, scaler.stats))
            scaler = scaler._replace(stats=model.scaler.stats)
    logs = [(each.steps, len(each.steps)) for each in model.histories if each.steps is not None]
    undo = [(target, take_columns(target, columns)) for target, _ in writes]
    vocabulary = model.vocabulary if model.vocabulary is not None else {}
    grown = model.has_grown or bool(new_names)
    result = model.but(
        layer=layer, scaler=scaler, streamed=model.streamed + n_records, has_grown=grown
    )
    try:
        for target, values in writes:
            target.T[columns] = values.T
        for (log, _), more in zip(logs, steps, strict=False):
            log += more
        vocabulary.update(zip(new_names, itertools.count(len(vocabulary))))
        adopt(result)
    except BaseException:  # such as Ctrl-C
        for target, values in undo:
            target[:, columns] = values
        for log, length in logs:
            del log[length:]
        for name in new_names:
            vocabulary.pop(name, None)
        raise
