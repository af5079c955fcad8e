"""Set up a neuron's state and rule, and decide whether exact decimal arithmetic applies."""

import numpy as np

from .._activations import LOW_TARGET, SMOOTH
from .._decimals import (
    POWERS_OF_TEN,
    WEIGHT_DIGITS,
    finest,
    places_of,
    places_of_number,
    places_of_product,
)
from .._inputs.features import Features
from .._inputs.frames import is_from, names_of, read_columns
from .._inputs.numbers import read_vector
from .._types import Data, Floats
from .rule import Rule
from .scaling import Scaler
from .settings import Settings
from .state import State


def initial_state(settings: Settings, features: Features, scaler: Scaler | None = None) -> State:
    n_features = features.shape[1]
    weights, bias = np.zeros(n_features), settings.initial_bias
    if settings.initial_weights is not None:
        weights = _read_initial_weights(settings.initial_weights, features)
    if scaler:
        weights, bias = scaler.from_user(weights, bias)
    places = places_of_number(bias, WEIGHT_DIGITS)
    if settings.initial_weights is not None:
        places = finest(places, places_of([weights], WEIGHT_DIGITS))
    return State(
        weights, bias, places, np.zeros(n_features) if settings.keep == "average" else None
    )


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


def begin(
    settings: Settings, state: State, x_places: int | None, weight_places: int | None
) -> Rule:
    """Give the rule for records and record weights with these decimal places; note the grid."""
    smooth = settings.activation in SMOOTH
    grid = tie_width = 0.0
    if smooth or x_places is None:
        state.places = None
    else:
        change = places_of_product(
            places_of_number(settings.learning_rate), weight_places, x_places
        )
        state.places = finest(state.places, change)
        if state.places is not None:
            grid = POWERS_OF_TEN[state.places]
            z_places = finest(state.places + x_places, places_of_number(settings.margin))
            # Half a step would do, but a twentieth also shows that no weight has outgrown `snap`.
            tie_width = 0.0 if z_places is None else 0.05 * 10.0**-z_places
    return Rule(
        settings.activation,
        smooth,
        LOW_TARGET[settings.activation],
        settings.at_zero,
        settings.learning_rate,
        settings.margin,
        settings.fit_bias,
        grid,
        tie_width,
    )
