"""Take a model into a stream, and hand the result back so that a failed call changes nothing."""

from collections.abc import Callable
from dataclasses import replace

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
from ._model import History, Model
from ._scaling import Scaler, blank_scaler
from ._settings import Settings
from ._start import first_layer
from ._types import ALL, Array, Selection
from .rule import Rule, decayed_rate

Adopt = Callable[[Model], None]


def first_model(settings: Settings, features: Features, classes: Array) -> Model:
    """Give the untrained model that a stream starts from."""
    scales = settings.standardize
    if scales and settings.initial_weights is not None:
        if settings.is_standardize_given:
            raise ValueError(
                "A stream cannot start from initial_weights with standardize=True, as it has no "
                "statistics to convert them with. Start with fit, or use standardize=False."
            )
        scales = False
    layer = first_layer(settings, features, len(classes))
    scaler = blank_scaler(features, settings.fit_bias) if scales else None
    histories = (History(),) * len(layer.neurons)
    return Model(
        classes, features.columns, layer, settings.activation, "negative", histories, scaler
    )


def ready_to_stream(settings: Settings, model: Model) -> Model:
    """Check that the model can go on under these settings, and let it take them."""
    if settings.mode == "random_mistake":
        raise ValueError(
            "mode='random_mistake' draws from all the records, so it cannot learn from a stream. "
            "Use fit, or mode='online'."
        )
    if settings.is_standardize_given and settings.standardize != bool(model.scaler):
        raise ValueError(
            f"This model was trained with standardize={bool(model.scaler)}, and switching now "
            "would change the scale of its steps. Set that again, or start afresh with fit."
        )
    if settings.class_weight == "balanced" and not model.is_balanced:
        raise ValueError(
            "class_weight='balanced' needs the classes' counts, which a stream does not give. "
            "Start with fit, or pass a dict such as {0: 1, 1: 9}."
        )
    layer, kind = model.layer, (settings.activation, settings.at_zero)
    if model.is_balanced and settings.class_weight != "balanced":
        layer = layer._replace(neurons=layer.neurons.copy())
        layer.neurons[:, [LOW_WEIGHT, HIGH_WEIGHT]] = 1
    layer = layer.averaging(settings.keep == "average").shrinking(settings.l2 > 0)
    if layer is model.layer and kind == (model.activation, model.at_zero):
        return model
    is_balanced = settings.class_weight == "balanced"
    return replace(model, layer=layer, activation=kind[0], at_zero=kind[1], is_balanced=is_balanced)


def stays_narrow(rule: Rule, model: Model, visits: int) -> bool:
    """Tell whether so many visits are sure to change only the weights that their records meet."""
    if not (rule.l2 and model.narrows()):
        return model.narrows()
    neurons, averages = model.layer.neurons, model.layer.averages
    rate = decayed_rate(rule, neurons[:, TIME].min())
    if rule.tunes:
        rate = 2 / (neurons[:, GRADIENTS].min() ** 0.5 + 1e-300)
    scale = neurons[:, SCALE].min() * max(1 - rate * rule.l2, 0) ** visits
    return bool(scale > 1.01 * (SMALLEST_AVERAGED_SCALE if averages else SMALLEST_SCALE))


def swap(
    model: Model, part: Layer, scaler: Scaler | None, columns: Selection, count: int, adopt: Adopt
) -> None:
    """Hand over what `count` records taught. A few columns are written in place."""
    if scaler:
        require_finite_weights(part.weights / scaler.shift_and_scale()[1])
    streamed, whole = model.streamed + count, model.layer
    if columns is ALL:
        adopt(replace(model, layer=part.copy(), scaler=scaler, streamed=streamed))
        return
    writes = [(whole.weights, part.weights), (whole.lag, part.lag)][: 1 + whole.averages]
    if scaler and model.scaler:
        writes.append((model.scaler.stats, scaler.stats))
        scaler = scaler._replace(stats=model.scaler.stats)
    undo = [(target, take_columns(target, columns)) for target, _ in writes]
    layer = whole._replace(neurons=part.neurons)
    try:
        for target, values in writes:
            target[:, columns] = values
        adopt(replace(model, layer=layer, scaler=scaler, streamed=streamed))
    except BaseException:  # such as Ctrl-C
        for target, values in undo:
            target[:, columns] = values
        raise
