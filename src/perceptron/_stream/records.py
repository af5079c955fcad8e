"""`learn_one`, by the fast path."""

from collections.abc import Mapping

import numpy as np

from .._core.layer import is_far_from_overflow
from .._core.views import view_of
from .._encoder.one_record import NewRecord, one_to_learn
from .._engines import Estimating, record_visitor
from .._exact import grid_of_list, grid_of_number, grid_of_product
from .._fit.evaluation import EXPLODED
from .._fit.start import set_margin_and_grids
from .._inputs.dicts import is_dict
from .._inputs.entries import Entries
from .._model.model import Cache, Model
from .._model.predictor import Predictor, read_entries
from .._scaling.derived import link
from .._scaling.online import is_ready
from .._settings import Settings, values_of
from .._types import ALL, Data, Selection
from .backup import Backup, may_change_every_weight
from .convergence import logs_after_call
from .resume import options_in_stream

_PLAIN_LABELS = (int, str, float, np.integer, np.bool_)
_HEAVIEST = 1e100  # a heavier record could overflow the total weight
_FEW_WEIGHTS = 512  # to copy them all is quicker than to pick some


def takes_single_records(settings: Settings) -> bool:
    """Tell whether `learn_one` can take the fast path. Otherwise each record is a chunk of one."""
    return settings.mode == "online" and not settings.trace and settings.class_weight != "balanced"


class Stream:
    """Takes single records. The parameters are checked once, so it serves until one changes.

    It runs the same visit as `partial_fit`, and leaves to that whatever is rare or refused. That
    includes a model's first record, and one whose new names outgrow the arrays.
    """

    def __init__(self, settings: Settings, params: Mapping[str, Data], model: Model) -> None:
        self._model = model
        self._settings = settings
        self._options = options_in_stream(settings, model)
        # A dict can be edited in place, so it is compared with the settings' copy.
        self._params = values_of({**params, "class_weight": settings.class_weight})
        self._codes = dict(zip(model.classes.tolist(), range(len(model.classes))))
        weights = settings.class_weights(model.classes)
        self._class_weights = [1.0] * len(self._codes) if weights is None else weights.tolist()

        layer, scaler = model.layer, model.scaler
        self._visitor = record_visitor(settings.engine, self._options, layer, scaler)
        self._backup = Backup(model)
        compiled = self._visitor if isinstance(self._visitor, Estimating) else None
        self.predictor = Predictor(model, compiled)
        self._layer = layer.view()
        self._submodels = layer.submodels
        self._width = layer.width
        self._is_small = layer.weights.w.size <= _FEW_WEIGHTS
        self._centred: list[int] = scaler.centred_columns().tolist() if scaler else []
        self._scaler = view_of(scaler.view()) if scaler else None
        self._deriving_scaler = self._scaler if model.has_named_keys else None
        self._reader = None
        if model.encoder and model.encoder.vocabulary:  # the first names decide if they are numbers
            self._reader = model.encoder.reader(scaler is not None, learns=True)
        self._has_grid = bool(layer.weights.grid.any())
        self._grids: tuple[float, float] | None = None  # of the latest record, and of its weight
        # Whether some submodel stands as converged, or the like, which a record may end.
        self._has_stop_reason = any(log.stop_reason != "max_epochs" for log in model.logs)

    def is_for(self, params: Mapping[str, Data], classes: Data) -> bool:
        """Tell whether these are the parameters and the classes that it checked."""
        try:
            has_same_params = values_of(params) == self._params
            return has_same_params and (classes is None or self._codes.keys() == set(classes))
        except (TypeError, ValueError):  # such as from comparing arrays
            return False

    def learn(self, x: Data, y: Data, sample_weight: Data) -> bool:
        """Learn from a plain record, and tell whether that was done."""
        # NumPy counts a duration among its integers, though its unit is a part of it.
        is_plain_label = type(y) is not np.timedelta64 and isinstance(y, _PLAIN_LABELS)
        label = self._codes.get(y) if is_plain_label else None
        if sample_weight is None:
            sample_weight = 1.0
        is_plain_weight = isinstance(sample_weight, (float, int)) and 0 < sample_weight < _HEAVIEST
        if label is None or not is_plain_weight or not self._class_weights[label]:
            return False
        if self._visitor.is_spent:  # the way of a chunk ends by making a new `Stream`
            return False
        record = self._read(x)
        if record is None or not self._fits_arrays(record):
            return False

        entries = record.entries
        columns = self._columns_met(record, sample_weight * self._class_weights[label])
        self._backup.save(columns)
        try:
            if record.new_names:
                self._add_names(record)
            self._visit(entries, label, float(sample_weight))
            if not is_far_from_overflow(self._layer):
                self._model.layer.check_finite(columns)
            if self._options.linear and self._has_exploded(entries):
                self._take_back()
                return False
            self._model.streamed += 1
            self._model.cache = Cache()
        except BaseException:  # such as Ctrl-C
            self._take_back()
            raise
        return True

    def _read(self, x: Data) -> NewRecord | None:
        if self._reader and is_dict(x):
            return one_to_learn(x, self._reader, self._deriving_scaler, not self._options.exact)
        entries = read_entries(self._model, x)
        return NewRecord(entries) if entries else None

    def _fits_arrays(self, record: NewRecord) -> bool:
        """Tell whether the model's arrays can take the record as they are."""
        if self._reader and len(self._reader.vocabulary) + len(record.new_names) > self._width:
            return False
        return self._scaler is None or is_ready(self._scaler)

    def _columns_met(self, record: NewRecord, weight: float) -> Selection:
        """Give the columns that the record can change, or all, if that is as quick to copy."""
        if self._is_small or isinstance(record.entries.columns, slice):
            return ALL
        if self._options.l2 and may_change_every_weight(
            self._options, self._model.layer, 1, weight
        ):
            return ALL
        columns = [*record.entries.columns, *record.linked_columns, *self._centred]
        if record.links:
            columns += [each.column for each in record.links]
        return np.fromiter(columns, np.intp, len(columns))

    def _add_names(self, record: NewRecord) -> None:
        assert self._reader
        vocabulary = self._reader.vocabulary
        n_known = len(vocabulary)
        vocabulary.add(record.new_names)
        if self._deriving_scaler:
            link(self._deriving_scaler, range(n_known, len(vocabulary)), record.links)

    def _visit(self, entries: Entries, label: int, sample_weight: float) -> None:
        model = self._model
        class_weight = self._class_weights[label]
        if self._has_grid:
            self._set_grids(entries, sample_weight, class_weight)
        earlier_updates = self._layer.history.updates.tolist() if self._has_stop_reason else []

        weight = sample_weight * class_weight
        self._visitor.learn_one(entries, label, weight)  # observes, transforms and visits it
        if self.predictor.has_one_z:
            self._layer.weights.time[0] += 1  # in a tenth of NumPy's time
        else:
            model.layer.weights.time[:] += 1
        for n in self._submodels:
            self._layer.history.total_weight[n] += weight
        if self._has_stop_reason:
            model.logs = logs_after_call(self._options, model, earlier_updates, n_records=1)
            self._has_stop_reason = any(log.stop_reason != "max_epochs" for log in model.logs)

    def _set_grids(self, entries: Entries, sample_weight: float, class_weight: float) -> None:
        """Keep the arithmetic exact for this record's decimals, if they differ from the last's."""
        x_grid = grid_of_list(entries.values)
        weight_grid = 1.0
        if sample_weight != 1 or class_weight != 1:
            weight_grid = grid_of_product(
                grid_of_number(sample_weight), grid_of_number(class_weight)
            )
        if (x_grid, weight_grid) != self._grids:
            layer = self._model.layer
            set_margin_and_grids(self._settings, layer, lambda: x_grid, weight_grid)
            self._grids = x_grid, weight_grid
            self._has_grid = bool(layer.weights.grid.any())

    def _has_exploded(self, entries: Entries) -> bool:
        """Tell whether a linear neuron's z is so large that `partial_fit` must judge it."""
        if self.predictor.has_one_z:
            z, _ = self.predictor.estimate_one(entries)
            return not abs(z) < EXPLODED
        scores, _ = self.predictor.estimate_all(entries)
        return not np.abs(scores).max() < EXPLODED

    def _take_back(self) -> None:
        """Put the model back, and make the next record look at its grids and stop reasons anew."""
        self._backup.restore()
        self._has_grid = True
        self._grids = None
        self._has_stop_reason = True
