"""Set a run up: its first weights, and whether exact decimal arithmetic applies."""

from collections.abc import Callable

import numpy as np

from .._core.layer import Layer
from .._core.prior import start_at_prior
from .._core.weights import Line
from .._engines.training_set import TrainingSet
from .._exact import WEIGHT_DIGITS, grid_of, grid_of_number, grid_of_product, grid_of_sum
from .._inputs.features import Features
from .._inputs.frames import names_of, read_columns
from .._inputs.named import is_from
from .._inputs.numbers import read_numbers, require_finite
from .._scaling.scaler import Scaler
from .._scaling.units import from_user
from .._settings import Settings
from .._text import counted
from .._types import Array, Data, Floats


def first_layer(
    settings: Settings, features: Features, n_classes: int, scaler: Scaler | None = None
) -> Layer:
    layer = Layer.blank(n_classes, features.shape[1], settings.multiclass)
    biases = _for_each_neuron(layer, np.asarray(settings.initial_bias), "initial_bias", 0)
    if settings.initial_weights is not None:
        given = _read_initial_weights(settings.initial_weights, features)
        weights = _for_each_neuron(layer, given, "initial_weights", 1)
        if scaler:
            weights, biases = from_user(scaler, Line(weights, biases))
        layer.weights.w[:] = weights
    layer.weights.bias[:] = biases
    for n in layer.submodels:
        start = layer.submodel(n).weights
        grid = 1.0 if settings.initial_weights is None else grid_of([start.w], WEIGHT_DIGITS)
        start.grid[:] = grid_of_sum(grid, grid_of([start.bias], WEIGHT_DIGITS))
    layer.weights.update_norm_bound()
    if settings.visit_options.tunes and settings.initial_weights is not None:
        layer.weights.measure_length()
    return layer.with_average(settings.keep == "average").with_l2_scale(settings.l2 > 0)


def balance(layer: Layer, data: TrainingSet) -> None:
    """Give each neuron's two sides the same total weight; or each class, in `MultiClass`."""

    def equalising(labels: Array, count: int) -> list[float]:
        totals = np.bincount(labels, data.weights, count).tolist()
        return [sum(totals) / (count * total) if total else 1.0 for total in totals]

    constants = layer.constants
    if layer.multiclass:
        constants.high_weight[:] = equalising(data.labels, layer.n_neurons)
        return
    for n, label in enumerate(constants.label):
        constants.low_weight[n], constants.high_weight[n] = equalising(data.labels == label, 2)


def set_prior(layer: Layer, data: TrainingSet) -> None:
    """Start the biases at the classes' shares of the records that are to be visited."""
    labels, weights = data.visited()
    constants = layer.constants
    totals = np.bincount(labels, weights, max(layer.n_neurons, 2))
    own = totals[constants.label.astype(np.intp)]
    others = np.array([np.delete(totals, int(label)).sum() for label in constants.label])
    start_at_prior(layer, others * constants.low_weight, own * constants.high_weight)


def set_margin_and_grids(
    settings: Settings, layer: Layer, find_x_grid: Callable[[], float], weight_grid: float
) -> None:
    """Get the neurons ready for records, and records' weights, that lie on these decimal grids.

    Finding the records' grid costs a pass, so that is done only if it matters.
    """
    options, weights, constants = settings.visit_options, layer.weights, layer.constants
    constants.margin[:] = settings.margin
    rate_grid = grid_of_number(options.rate) if options.exact and not options.decay else 0.0
    if not (rate_grid and weights.grid.any()):
        weights.grid[:] = 0
        weights.z_grid[:] = 0
        return
    x_grid = find_x_grid()
    for n in layer.submodels:
        neurons = slice(None) if layer.multiclass else slice(n, n + 1)
        update_grid = grid_of_product(rate_grid, weight_grid, x_grid)
        if settings.class_weight == "balanced":
            balance_grid = grid_of([constants.low_weight[neurons], constants.high_weight[neurons]])
            update_grid = grid_of_product(update_grid, balance_grid)
        grid = grid_of_sum(weights.grid.item(n), update_grid)
        weights.grid[neurons] = grid
        weights.z_grid[neurons] = grid_of_sum(grid * x_grid, grid_of_number(settings.margin))


def _for_each_neuron(layer: Layer, values: Floats, name: str, ndim: int) -> Floats:
    """Repeat a start that serves all the neurons. One neuron's has `ndim` dimensions."""
    count = layer.n_neurons
    if values.ndim > ndim and len(values) != count:
        raise ValueError(
            f"{name} has shape {values.shape}, but the model has {counted(count, 'neuron')}. Give "
            "one start for all, or one for each class in sorted order. Two classes share one "
            "neuron, except in MultiClass."
        )
    shape_of_one = values.shape[values.ndim - ndim :]
    return np.broadcast_to(values, (count, *shape_of_one))


def _read_initial_weights(given: Data, features: Features) -> Floats:
    weights = np.asarray(read_numbers(given, "initial_weights"), np.float64)
    if weights.shape[-1:] != features.shape[1:] or weights.ndim > 2:
        raise ValueError(
            f"initial_weights has shape {weights.shape} but X needs shape ({features.shape[1]},). "
            "Give one weight for each feature, and the bias as initial_bias."
        )
    require_finite(weights, "initial_weights")
    labels = given.index if is_from("pandas", "Series", given) else getattr(given, "columns", ())
    names = names_of(features.columns)
    own_names = names_of(read_columns(labels))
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
