"""Set a run up: its records, its first weights, and whether exact decimal arithmetic applies."""

from collections.abc import Callable

import numpy as np

from ._exact.grids import WEIGHT_DIGITS, grid_of, grid_of_product, grid_of_sum
from ._inputs.features import Features
from ._inputs.frames import Columns, is_from, names_of, read_columns
from ._inputs.numbers import read_numbers, require_finite
from ._layer import BIAS, GRID, HIGH_WEIGHT, LABEL, LOW_WEIGHT, MARGIN, Z_GRID, Layer
from ._lesson import Lesson
from ._model import History, Model
from ._scaling import Scaler, standardized
from ._settings import Settings
from ._text import counted
from ._types import ALL, Array, Data, Floats, Selection


def lessons_for_fit(
    settings: Settings, whole: Lesson
) -> tuple[Lesson, Lesson, Selection, Scaler | None]:
    """Give the records as given and as trained on, the columns that they use, and the scaler."""
    may_narrow = settings.initial_weights is None and not settings.trace
    features, columns = whole.features.narrowed() if may_narrow else (whole.features, ALL)
    given = whole._replace(features=features if settings.standardize else features.converted())
    lesson, scaler = standardized(given, settings) if settings.standardize else (given, None)
    return given, lesson, columns, scaler


def layer_for_fit(
    settings: Settings, given: Lesson, lesson: Lesson, n_classes: int, scaler: Scaler | None
) -> Layer:
    layer = first_layer(settings, given.features, n_classes, scaler).copy(ALL, lesson.weight_order)
    if settings.class_weight == "balanced":
        _balance(layer, lesson)
    prepare(settings, layer, lesson.features.grid, lesson.weight_grid)
    return layer


def model_of(
    settings: Settings, classes: Array, columns: Columns | None, layer: Layer, scaler: Scaler | None
) -> Model:
    """Give a model with no history yet."""
    histories = (History(),) * len(layer.active)
    kind = settings.activation, settings.at_zero
    return Model(
        classes, columns, layer, *kind, histories, scaler, settings.class_weight == "balanced"
    )


def first_layer(
    settings: Settings, features: Features, n_classes: int, scaler: Scaler | None = None
) -> Layer:
    layer = Layer.blank(n_classes, features.shape[1], settings.multiclass)
    biases = _for_each_neuron(layer, np.asarray(settings.initial_bias), "initial_bias", 0)
    if settings.initial_weights is not None:
        given = _read_initial_weights(settings.initial_weights, features)
        weights = _for_each_neuron(layer, given, "initial_weights", 1)
        if scaler:
            weights, biases = scaler.from_user(weights, biases)
        layer.weights[:] = weights
    layer.neurons[:, BIAS] = biases
    for unit in map(layer.view, layer.active):
        grid = 1.0 if settings.initial_weights is None else grid_of([unit.weights], WEIGHT_DIGITS)
        unit.neurons[:, GRID] = grid_of_sum(grid, grid_of([unit.neurons[:, BIAS]], WEIGHT_DIGITS))
    return layer.averaging(settings.keep == "average").shrinking(settings.l2 > 0)


def _balance(layer: Layer, lesson: Lesson) -> None:
    """Give each neuron's two sides the same total weight; or each class, if they compete."""

    def equalising(labels: Array, count: int) -> list[float]:
        totals = np.bincount(labels, lesson.weights, count).tolist()
        return [sum(totals) / (count * total) if total else 1.0 for total in totals]

    if layer.multiclass:
        layer.neurons[:, HIGH_WEIGHT] = equalising(lesson.labels, len(layer.neurons))
        return
    for neuron in layer.neurons:
        neuron[[LOW_WEIGHT, HIGH_WEIGHT]] = equalising(lesson.labels == neuron[LABEL], 2)


def prepare(
    settings: Settings, layer: Layer, x_grid: Callable[[], float] | None, weight_grid: float
) -> None:
    """Get the neurons ready for records, and records' weights, that lie on these grids.

    Finding the records' grid costs a pass, so `x_grid` is called only if that matters.
    """
    neurons = layer.neurons
    neurons[:, MARGIN] = settings.margin
    if not (x_grid and settings.rate_grid and neurons.item(neurons[:, GRID].argmax(), GRID)):
        neurons[:, GRID] = neurons[:, Z_GRID] = 0
        return
    grid_of_x = x_grid()
    change = grid_of_product(settings.rate_grid, weight_grid, grid_of_x)
    for n in layer.active.tolist():
        rows, grid = ALL if layer.multiclass else n, change
        if settings.class_weight == "balanced":
            grid = grid_of_product(change, grid_of([neurons[rows, LOW_WEIGHT : HIGH_WEIGHT + 1]]))
        grid = grid_of_sum(neurons.item(n, GRID), grid)
        neurons[rows, GRID] = grid
        neurons[rows, Z_GRID] = grid_of_sum(grid * grid_of_x, settings.margin_grid)


def _for_each_neuron(layer: Layer, values: Floats, name: str, ndim: int) -> Floats:
    count = len(layer.neurons)
    if values.ndim > ndim and len(values) != count:
        raise ValueError(
            f"{name} has shape {values.shape}, but the model has {counted(count, 'neuron')}. Give "
            "one start for all, or one for each class in sorted order. Two classes share one "
            "neuron, except in MultiClass."
        )
    return np.broadcast_to(values, (count, *values.shape[values.ndim - ndim :]))


def _read_initial_weights(given: Data, features: Features) -> Floats:
    weights = np.asarray(read_numbers(given, "initial_weights"), np.float64)
    if weights.shape[-1:] != features.shape[1:] or weights.ndim > 2:
        raise ValueError(
            f"initial_weights has shape {weights.shape} but X needs shape ({features.shape[1]},). "
            "Give one weight for each feature, and the bias as initial_bias."
        )
    require_finite(weights, "initial_weights")
    labels = given.index if is_from("pandas", "Series", given) else getattr(given, "columns", ())
    names, own_names = names_of(features.columns), names_of(read_columns(labels))
    if features.is_reordered and not own_names:
        raise ValueError(
            f"initial_weights goes by position, but dicts' keys are sorted, to {names}. "
            "Write the first dict in that order, or pass a data frame."
        )
    if names and own_names and own_names != names:
        raise ValueError(
            f"initial_weights is indexed by {list(own_names)} but X has the columns {list(names)}. "
            "Put them in one order, as in weights[X.columns]."
        )
    return weights
