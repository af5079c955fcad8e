"""Set a layer up: its first weights, and whether exact decimal arithmetic applies."""

import numpy as np

from ._exact.grids import WEIGHT_DIGITS, grid_of, grid_of_number, grid_of_product, grid_of_sum
from ._inputs.features import Features
from ._inputs.frames import is_from, names_of, read_columns
from ._inputs.numbers import read_vector
from ._layer import BIAS, GRID, HIGH_WEIGHT, LABEL, LOW_WEIGHT, MARGIN, Z_GRID, Layer
from ._lesson import Lesson
from ._scaling import Scaler
from ._settings import Settings
from ._types import Data, Floats


def first_layer(
    settings: Settings, features: Features, n_classes: int, scaler: Scaler | None = None
) -> Layer:
    """Two classes need only one neuron, which fires for the second."""
    layer = Layer.blank(range(1, 2) if n_classes == 2 else range(n_classes), features.shape[1])
    weights, biases = layer.weights, np.full(len(layer.neurons), settings.initial_bias)
    grid = 1.0
    if settings.initial_weights is not None:
        weights[:] = _read_initial_weights(settings.initial_weights, features)
        if scaler:
            weights[:], biases = scaler.from_user(weights, biases)
        grid = grid_of([weights], WEIGHT_DIGITS)
    layer.neurons[:, BIAS] = biases
    layer.neurons[:, GRID] = grid_of_sum(grid, grid_of([biases], WEIGHT_DIGITS))
    return layer


def balance(layer: Layer, lesson: Lesson) -> None:
    """Give each neuron's two sides the same total weight."""
    for neuron in layer.neurons:
        totals = np.bincount(lesson.labels == neuron[LABEL], lesson.weights, 2).tolist()
        weights = [sum(totals) / (2 * total) if total else 1.0 for total in totals]
        neuron[LOW_WEIGHT], neuron[HIGH_WEIGHT] = weights


def prepare(settings: Settings, layer: Layer, lesson: Lesson | None) -> None:
    """Get the neurons ready for a lesson, or for any records at all."""
    rule, x_grid, change = settings.learning_rule, 0.0, 0.0
    if lesson and rule.exact and layer.neurons[:, GRID].any():
        x_grid = lesson.features.grid()
        change = grid_of_product(grid_of_number(rule.rate), lesson.weight_grid, x_grid)
    margin_grid = grid_of_number(settings.margin)
    for neuron in layer.neurons:
        sides = neuron[LOW_WEIGHT], neuron[HIGH_WEIGHT]
        balance = 1.0 if sides == (1, 1) else grid_of([np.array(sides)])
        grid = grid_of_sum(float(neuron[GRID]), grid_of_product(change, balance))
        neuron[GRID], neuron[Z_GRID] = grid, grid_of_sum(grid * x_grid, margin_grid)
        neuron[MARGIN] = settings.margin


def _read_initial_weights(given: Data, features: Features) -> Floats:
    weights, names = read_vector(given, "initial_weights"), names_of(features.columns)
    if len(weights) != features.shape[1]:
        raise ValueError(
            f"initial_weights has shape {weights.shape} but X needs shape ({features.shape[1]},). "
            "Give one weight for each feature, and the bias as initial_bias."
        )
    own_names = is_from("pandas", "Series", given) and names_of(read_columns(given.index))
    if names and own_names and own_names != names:
        raise ValueError(
            f"initial_weights is indexed by {list(own_names)} but X has the columns {list(names)}. "
            "Put them in one order, as in weights[X.columns]."
        )
    return weights
