"""`prune`: forget the features that matter least.

The size of a weight alone would keep rare ids, whose one update was large, and drop common words.
"""

from dataclasses import replace

import numpy as np

from .._encoder.encoder import Encoder
from .._encoder.key_types import KeyTypes
from .._encoder.vocabulary import Vocabulary, possible_keys
from .._inputs.options import is_whole
from .._scaling.scaler import Scaler
from .._types import Data, Floats, Indices
from .model import Model
from .shares import weight_sizes

_NOTICEABLE = 0.5  # in z


def pruned(model: Model, n_features: Data) -> Model:
    """Give a model with at most so many features. The old one is left as it was."""
    if not is_whole(n_features, 1):
        raise ValueError(f"n_features must be a whole number, 1 or more; got {n_features!r}.")
    encoder = model.encoder
    if encoder is None or (model.n_features and not model.columns):
        raise ValueError(
            "Only a model that has learnt frames or dicts with open_vocabulary=True can prune. "
            "Drop columns from the table instead, and fit again."
        )
    if model.n_features <= n_features:
        return model
    model = model.without_spare_columns()
    columns = _best_columns(*_merits_and_keys(model), int(n_features))

    layer = model.layer.copy(columns)
    if model.scaler and model.scaler.fit_bias:
        layer.weights.bias[:] += _level_lost(model, model.scaler, columns)
    layer.weights.update_norm_bound()
    if layer.weights.squared_length.any():
        layer.weights.measure_length()
    return replace(
        model,
        layer=layer,
        scaler=model.scaler.with_only(columns) if model.scaler else None,
        encoder=_with_only(encoder, columns),
        logs=tuple(log._replace(steps=None, stop_reason="max_epochs") for log in model.logs),
        batch_buffer=None,
    )


def _merits_and_keys(model: Model) -> tuple[Floats, Indices]:
    """Give each feature's merit, and the column of the key that it stays or goes with."""
    merits = weight_sizes(model)
    keys = np.arange(model.n_features)
    if model.scaler:
        keys = model.scaler.key_columns(keys)
        merits *= np.sqrt(model.scaler.times_met())
    return merits, keys


def _best_columns(merits: Floats, keys: Indices, n_features: int) -> Indices:
    """Take the keys by their best feature's merit, and pass over one whose features do not fit."""
    sizes = np.bincount(keys, minlength=len(keys)).tolist()
    is_kept = [False] * len(keys)
    n_left = n_features
    for key in keys[np.argsort(-merits, kind="stable")].tolist():
        if not is_kept[key] and sizes[key] <= n_left:
            is_kept[key] = True
            n_left -= sizes[key]
    return np.flatnonzero(np.array(is_kept)[keys])


def _level_lost(model: Model, scaler: Scaler, kept_columns: Indices) -> Floats:
    """Give what the other features added to each z on average, if the probabilities would miss it.

    The categories of one column can together stand in for much of the bias.
    """
    totals = scaler.input_totals()
    totals[kept_columns] = 0
    level: Floats = model.layer.weights.kept().weights @ totals / scaler.total_weight
    return level if np.abs(level).max() > _NOTICEABLE else np.zeros_like(level)


def _with_only(encoder: Encoder, columns: Indices) -> Encoder:
    old_names = list(encoder.vocabulary)
    vocabulary = Vocabulary([old_names[j] for j in columns.tolist()])
    aliases = encoder.vocabulary.aliases
    vocabulary.aliases = {alias: name for alias, name in aliases.items() if name in vocabulary}
    keys = {key for name in map(str, vocabulary) for key in possible_keys(name)}
    old = encoder.key_types
    key_types = KeyTypes(
        categories=old.categories,
        texts=old.texts & keys,
        dates=old.dates & keys,
        units=old.units & keys,
        unsure_dates=old.unsure_dates & keys,
        fitted_digits=old.fitted_digits & keys,
        digits={key: width for key, width in old.digits.items() if key in keys},
    )
    frame_columns = tuple(key for key in encoder.frame_columns if key in keys)
    return replace(encoder, vocabulary=vocabulary, key_types=key_types, frame_columns=frame_columns)
