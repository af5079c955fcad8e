"""The fast path for one record: `predict_one` and its kin.

Each call gives None for whatever needs a closer look, such as an odd cell or a near-tie. The record
then takes the way of a table with one row, which gives the answer or the refusal.
"""

import math
from typing import cast

import numpy as np

from .._activations import probabilities
from .._core.estimate import estimate
from .._core.record import take_columns
from .._core.views import view_of
from .._encoder.one_record import one_to_predict
from .._engines import Estimating
from .._exact import error_bound, grid_of_list, is_sharp
from .._inputs.dicts import is_dict
from .._inputs.entries import ORDINARY_LENGTH, Entries, plain_values
from .._inputs.features import norm_bound
from .._inputs.matrices import is_matrix, read_matrix
from .._scaling.transform import REFUSED, listed, transform_to_predict
from .._types import ALL, Data, Floats, Selection
from ..rule import sigmoid
from .model import Model

_MANY_ENTRIES = 100  # from here on, NumPy finds one neuron's z sooner than a loop does
_LARGEST_SAFE_PRODUCT = 1e250
_NEGLIGIBLE = 1e-11  # an error in z that no probability shows


def read_entries(model: Model, x: Data) -> Entries | None:
    """Read a plain record that has just the model's features, and needs no encoder."""
    if model.encoder:
        vocabulary = model.encoder.vocabulary
        has_derived_features = model.scaler is not None and not vocabulary.is_numbered
        if is_dict(x) or has_derived_features or vocabulary.ranks() is not None:
            return None

    width = model.n_features
    if width < model.layer.width and not is_matrix(x):  # a dense row must meet every weight
        return None
    if is_dict(x):
        if not model.columns or len(x) != width:
            return None
        x = list(map(x.get, model.columns))
    elif type(x) is np.ndarray and x.shape == (width,):
        if x.dtype == np.float64:
            return Entries(ALL, x) if norm_bound(x) < ORDINARY_LENGTH else None
        if x.dtype.kind in "biuf":
            x = x.tolist()

    if type(x) in (list, tuple) and len(x) == width:
        values = plain_values(x)
        return Entries(ALL, values) if values else None
    if is_matrix(x) and x.shape in ((1, width), (width,)):
        row = read_matrix(x)
        return Entries(row.indices, row.data) if norm_bound(row.data) < ORDINARY_LENGTH else None
    return None


class Predictor:
    """Answers for single records, from a model that may go on learning in place."""

    def __init__(self, model: Model, compiled: Estimating | None = None) -> None:
        self.model = model
        layer = model.layer
        self.has_one_z = layer.n_neurons == 1 and not layer.multiclass
        self._compiled = compiled
        self._weights = view_of(layer.weights)
        rows = {name: cast(Floats, array[0].data) for name, array in layer.by_feature().items()}
        self._w = rows["w"]  # of the first neuron
        self._average_offset = rows.get("average_offset", np.empty(0))
        self._scaler = view_of(model.scaler.view()) if model.scaler else None
        self._n_centred = len(model.scaler.centred_columns()) if model.scaler else 0
        self._had_frame = bool(model.encoder and model.encoder.frame_columns)
        self._reader = None
        if model.encoder and model.encoder.vocabulary:  # the first names decide if they are numbers
            self._reader = model.encoder.reader(model.scaler is not None, learns=False)

    def code(self, x: Data) -> int | None:
        """Give the record's class, by its number."""
        entries = self._read(x)
        if entries is None:
            return None
        if self.has_one_z:
            z, error = self.estimate_one(entries)
            if abs(z) > error:
                return 1 if z > 0 else 0
            if self._is_tie(entries, error):
                return 1 if self.model.at_zero == "positive" else 0
            return None
        if self._compiled:  # whose last bits may differ, which the bound allows for
            error = self._compiled.estimate(entries)
            scores = self._compiled.z
        else:
            scores, error = self.estimate_all(entries)
        is_behind = scores < scores.item(scores.argmax()) - 2 * error
        has_one_winner = np.count_nonzero(is_behind) == len(scores) - 1
        widest_gap = 4 * error  # two that seem within 2 * error may each be off by another
        if has_one_winner or self._is_tie(entries, widest_gap):
            return int(is_behind.argmin())  # the first that is not behind
        return None

    def probabilities(self, x: Data) -> list[float] | None:
        """Give each class's probability for the record, in a sigmoid model."""
        entries = self._read(x)
        if entries is None:
            return None
        if self.has_one_z:
            z, error = self.estimate_one(entries)
            return [sigmoid(-z), sigmoid(z)] if error < _NEGLIGIBLE else None
        scores, error = self.estimate_all(entries)
        if not error < _NEGLIGIBLE:
            return None
        shares: list[float] = probabilities(scores[np.newaxis], self.model.is_softmax)[0].tolist()
        return shares

    def _read(self, x: Data) -> Entries | None:
        if self._reader and is_dict(x):
            entries = one_to_predict(x, self._reader)
            if self._had_frame and x and entries is not None and len(entries.values) == 0:
                return None  # it has no known feature, so the way of a table may refuse it
            return entries
        return read_entries(self.model, x)

    def estimate_one(self, entries: Entries) -> tuple[float, float]:
        """Give the only neuron's z by the kept weights, with a bound on its error."""
        if len(entries.values) + self._n_centred >= _MANY_ENTRIES:
            scores, error = self.estimate_all(entries)
            return scores.item(), error
        if self._compiled:
            error = self._compiled.estimate(entries)
            return self._compiled.z.item(), error
        columns, values = entries.as_lists()
        if self._scaler:
            size = transform_to_predict(self._scaler, columns, values)
            if size == REFUSED:
                return 0.0, math.inf
            listed_columns, inputs = listed(self._scaler, size)
            columns, values = listed_columns.tolist(), inputs.tolist()
        return estimate(self._weights, 0, self._w, self._average_offset, columns, values)

    def estimate_all(self, entries: Entries) -> tuple[Floats, float]:
        """`estimate_one` for every neuron at once."""
        weights = self.model.layer.weights
        columns: Selection
        if self._scaler:
            n_inputs = transform_to_predict(self._scaler, *entries.as_lists())
            if n_inputs == REFUSED:
                return np.zeros(len(weights.w)), math.inf
            listed_columns, inputs = listed(self._scaler, n_inputs)
            columns, values = np.asarray(listed_columns), np.asarray(inputs)
        else:
            values, columns = entries.as_arrays()
        z, size = _dots_and_size(take_columns(weights.w, columns), values)
        visits = weights.visits
        if visits:
            offsets = take_columns(weights.average_offset, columns)
            offset_z, offset_size = _dots_and_size(offsets, values)
            if weights.shrinks:
                z *= weights.scale_sum / visits
            z -= (offset_z + weights.bias_offset) / visits
            size += offset_size / visits
        elif weights.shrinks:
            z *= weights.scale
            size *= max(self._weights.scale)
        z += weights.bias
        return z, 2 * error_bound(len(values), size + norm_bound(weights.bias) + norm_bound(z))

    def _is_tie(self, entries: Entries, error: float) -> bool:
        """Tell whether a gap within `error` must be 0, as z moves in far larger decimal steps."""
        weights = self.model.layer.weights
        z_grid = weights.common_grid * max(weights.visits, 1) * grid_of_list(entries.values)
        return is_sharp(error * z_grid)


def _dots_and_size(met: Floats, values: Floats) -> tuple[Floats, float]:
    """Give each neuron's w·x, and a bound on the sums of the products' absolute values."""
    size = norm_bound(met) * norm_bound(values)
    if size < _LARGEST_SAFE_PRODUCT:
        return met.dot(values), size
    return np.zeros(len(met)), size  # NumPy would warn of overflow, and the bound hides any z
