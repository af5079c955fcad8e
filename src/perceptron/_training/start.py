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
from .._inputs.numbers import read_vector
from .rule import Rule
from .scaling import Scaler
from .settings import Settings
from .state import State


def initial_state(settings: Settings, n_features: int, scaler: Scaler | None = None) -> State:
    weights, bias = np.zeros(n_features), settings.initial_bias
    if settings.initial_weights is not None:
        weights = read_vector(settings.initial_weights, "initial_weights")
        if len(weights) != n_features:
            raise ValueError(
                f"initial_weights has shape {weights.shape} but X needs shape ({n_features},). "
                "Give one weight for each feature, and the bias as initial_bias."
            )
    if scaler:
        weights, bias = scaler.from_user(weights, bias)
    places = places_of_number(bias, WEIGHT_DIGITS)
    if settings.initial_weights is not None:
        places = finest(places, places_of([weights], WEIGHT_DIGITS))
    return State(
        weights, bias, places, np.zeros(n_features) if settings.keep == "average" else None
    )


def begin(
    settings: Settings, state: State, x_places: int | None, weight_places: int | None
) -> Rule:
    """Give the rule for records and record weights with these decimal places; note the grid."""
    smooth = settings.activation in SMOOTH
    scale = tie_width = 0.0
    if smooth or x_places is None:
        state.places = None
    else:
        change = places_of_product(
            places_of_number(settings.learning_rate), weight_places, x_places
        )
        state.places = finest(state.places, change)
        if state.places is not None:
            scale = POWERS_OF_TEN[state.places]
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
        scale,
        tie_width,
    )
