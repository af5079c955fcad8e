"""Start a stream, or go on with one, under the parameters as they are now."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._core.options import VisitOptions
from .._core.prior import start_at_prior
from .._fit.start import first_layer
from .._inputs.features import Features
from .._model.model import Model, RunLog
from .._scaling.scaler import Scaler
from .._settings import Settings
from .._types import Array


def resumed(settings: Settings, model: Model | None) -> Model | None:
    """Check that a stream can go on under these settings, and give the model that takes them.

    The result may share its arrays with the old model.
    """
    if fault := next(_obstacles(settings, model), None):
        raise ValueError(fault)
    if model is None:
        return None
    if settings.open_vocabulary and not model.encoder:
        model = model.opened()
    elif not settings.open_vocabulary and model.encoder:
        if model.scaler and model.scaler.derives_features():
            raise ValueError(
                "This model makes features such as has(age) from its records, which needs "
                "open_vocabulary=True. Go on with that, or start afresh with fit."
            )
        model = replace(
            model.without_spare_columns(),
            fixed_columns=model.columns,
            encoder=None,
        )

    layer = model.layer.with_average(settings.keep == "average").with_l2_scale(settings.l2 > 0)
    is_tracked = layer.weights.squared_length.any()
    if is_tracked != settings.visit_options.tunes:  # only a self-tuning run keeps |w|² up to date
        layer = layer.with_own_numbers()
        if is_tracked:
            layer.weights.squared_length[:] = 0
        else:
            layer.weights.measure_length()
    is_balanced = settings.class_weight == "balanced"
    if model.is_balanced and not is_balanced:
        layer = layer.with_own_numbers()
        layer.constants.low_weight[:] = 1
        layer.constants.high_weight[:] = 1
    logs = model.logs
    if not settings.trace:
        logs = tuple(log._replace(steps=None) for log in logs)
    return replace(
        model,
        layer=layer,
        is_balanced=is_balanced,
        logs=logs,
        activation=settings.activation,
        at_zero=settings.at_zero,
    )


def first_model(settings: Settings, features: Features, classes: Array, is_encoded: bool) -> Model:
    """Give the model that a stream begins with, for records such as these."""
    layer = first_layer(settings, features, len(classes))
    if settings.starts_at_prior:
        no_records = np.zeros(layer.n_neurons)
        start_at_prior(layer, no_records, no_records)
    scaler = None
    if settings.standardize and settings.initial_weights is None:
        scaler = Scaler.blank(layer.width, settings.fit_bias, settings.centres_all(features))
    model = Model(
        classes=classes,
        fixed_columns=features.columns,
        layer=layer,
        activation=settings.activation,
        at_zero=settings.at_zero,
        logs=(RunLog(),) * len(layer.submodels),
        scaler=scaler,
    )
    return model.opened() if settings.open_vocabulary and not is_encoded else model


def options_in_stream(settings: Settings, model: Model) -> VisitOptions:
    options = settings.visit_options
    return options._replace(
        exact=options.exact and not model.scaler,  # scaling rounds, which leaves no true tie
        follows_prior=settings.tunes_sigmoid and settings.fit_bias,
    )


def why_no_stream(mode: object) -> str | None:
    if isinstance(mode, str) and mode == "random_mistake":
        return (
            "mode='random_mistake' draws from all the records, so it cannot learn from a stream. "
            "Use fit, or mode='online'."
        )
    return None


def _obstacles(settings: Settings, model: Model | None) -> Iterator[str]:
    if reason := why_no_stream(settings.mode):
        yield reason
    if settings.class_weight == "balanced" and not (model and model.is_balanced):
        yield (
            "class_weight='balanced' needs the classes' counts, which a stream does not give. "
            "Start with fit, or pass a dict such as {0: 1, 1: 9}."
        )
    if model is None:
        is_scaled = settings.is_standardize_given and settings.standardize
        if is_scaled and settings.initial_weights is not None:
            yield (
                "A stream cannot start from initial_weights with standardize=True, as it has no "
                "statistics to convert them with. Start with fit, or leave the weights out."
            )
    elif settings.is_standardize_given and settings.standardize != bool(model.scaler):
        was = "was trained with standardize=True" if model.scaler else "holds no statistics"
        yield (
            f"This model {was}, and switching now would change the scale of its steps. "
            f"Go on with standardize={bool(model.scaler)}, or start afresh with fit."
        )
    elif settings.open_vocabulary and model.scaler and model.scaler.is_dense:
        yield (
            "This model centres every feature, so each record would cost them all. "
            "Train with open_vocabulary=True from the start."
        )
