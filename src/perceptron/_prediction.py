"""What a trained model says about new records."""

import numpy as np

from ._activations import is_high, sigmoid
from ._decimals import settled_net_input
from ._inputs.features import ALL, Features, Record
from ._inputs.labels import Labels
from ._scores import winners
from ._training.result import Model
from ._types import Array, Floats


def net_inputs(model: Model, features: Features) -> Floats:
    columns = [result.neuron._scorer.net_inputs(features) for result in model.results]
    return columns[0] if len(columns) == 1 else np.column_stack(columns)


def labels(model: Model, features: Features) -> Array:
    return model.classes.take(_codes(model, features))


def label(model: Model, record: Record) -> object:
    """`labels` for one neuron and one record, at the cost of the record's non-zeros."""
    (x, columns), state = record, model.results[0].state
    if columns is not ALL:
        state = state.copy(state.lag is not None, columns)
    with np.errstate(all="ignore"):
        z = settled_net_input(x, *state.answer())
    return model.classes[int(is_high(z, model.results[0].at_zero))]


def probabilities(z: Floats) -> Floats:
    if z.ndim == 1:
        return np.column_stack([sigmoid(-z), sigmoid(z)])
    # The sigmoids are scaled to add up to 1. Their logarithms stay apart when they all round to 0.
    with np.errstate(under="ignore"):
        logs = -np.logaddexp(0.0, -np.nan_to_num(z))
        shares: Floats = np.exp(logs - logs.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
    return shares


def accuracy(model: Model, features: Features, truth: Labels, weights: Floats | None) -> float:
    known, found = model.classes.tolist(), truth.classes.tolist()
    if isinstance(known[0], str) != isinstance(found[0], str):
        raise ValueError(
            f"y has labels such as {found[0]!r}, but the model's are such as {known[0]!r}. "
            "Use the same kind of label as in training."
        )
    if weights is not None and not weights.any():
        raise ValueError("Every sample_weight is zero. Give at least one record a weight.")
    position = {each: code for code, each in enumerate(known)}
    wanted = np.array([position.get(each, -1) for each in found])[truth.codes]
    right = wanted == _codes(model, features)
    return float(np.average(right, weights=None if weights is None else weights / weights.max()))


def _codes(model: Model, features: Features) -> Array:
    if len(model.results) == 1:
        return model.results[0].neuron._fires(features).view(np.uint8)
    return winners([result.neuron._scorer for result in model.results], features)
