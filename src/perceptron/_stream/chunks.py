"""`partial_fit`: one pass over a chunk of records."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._core.layer import Layer
from .._encoder.encoder import Encoded
from .._encoder.learning import Additions
from .._engines import Engine, choose_engine
from .._engines.training_set import TrainingSet
from .._errors import require_finite_weights
from .._exact import grid_of_table
from .._fit.epoch import run_epoch, shuffled
from .._fit.evaluation import Evaluator, check_not_exploded, mean_abs_score
from .._fit.start import set_margin_and_grids
from .._fit.tracing import Tracer
from .._inputs.features import Features, Rows, as_index, record_at
from .._inputs.sparse import Sparse
from .._model.model import Model
from .._scaling.derived import link
from .._scaling.omitted_zeros import count_omitted_zeros
from .._scaling.scaler import Scaler
from .._scaling.tables import expand
from .._settings import Settings
from .._types import ALL, Array, Bools, Selection
from .backup import Backup, may_change_every_weight
from .classes import Piece, pieces, with_classes
from .convergence import logs_after_call
from .resume import first_model, options_in_stream

_LONG_CHUNK = 100  # records


def order_of_chunk(settings: Settings, labels: Array, rows: Rows) -> Rows:
    """Shuffle a long chunk that is sorted by label, or the model would follow only its last."""
    if len(rows) < _LONG_CHUNK or not settings.is_random:
        return rows
    labels = labels[as_index(rows)]
    n_runs = 1 + np.count_nonzero(labels[1:] != labels[:-1])
    n_classes = np.count_nonzero(np.bincount(labels))
    is_sorted = n_classes > 1 and n_runs == n_classes
    return shuffled(rows, np.random.default_rng(settings.draw_seed())) if is_sorted else rows


class Chunk:
    """Some records, and the model that is to learn them: one that was `resumed`, or a new one.

    Nothing changes until `learn`, and `backup.restore()` undoes that.
    The labels are indices into `classes`. One that is not declared joins when it first comes.
    """

    def __init__(
        self,
        settings: Settings,
        model: Model | None,
        data: TrainingSet,
        classes: Array,
        is_declared: Bools,
        encoded: Encoded | None,
    ) -> None:
        self._settings = settings
        self._classes = classes
        self._is_declared = is_declared
        self._is_first = model is None
        features = data.features
        if model is None:
            first_piece = next(pieces(data, classes, is_declared, settings.visit_options.online))
            model = first_model(settings, features, first_piece.classes, encoded is not None)
        self._additions = None
        if encoded:
            model = replace(model, fixed_columns=None, encoder=encoded.encoder)
            self._additions = encoded.additions
        self._data = data
        self._model = _with_columns_for(settings, model, features)
        self._options = options_in_stream(settings, model)
        # Checks read only the columns that can change, so that the model's width costs nothing.
        self._narrow_features, self._columns = _narrowed(
            settings, self._model, data, self._additions
        )

        n_records = features.shape[0]
        name = settings.engine if n_records > 1 else "numpy"  # one is not worth compiling for
        self._engine = choose_engine(name, n_records, settings.threads)
        self.backup = Backup(self._model)
        self.backup.save(self._columns)

    def learn(self) -> Model:
        """Train the weights in place, and give the model that they now belong to."""
        model, data, features = self._model, self._data, self._data.features
        earlier_updates = model.layer.history.updates.tolist()
        if model.encoder and self._additions:
            new_columns = range(model.n_features, features.shape[1])
            model.encoder.vocabulary.add(self._additions.names)
            if model.scaler and model.has_named_keys:
                link(model.scaler, new_columns, self._additions.links)
        if model.scaler:
            model = replace(model, scaler=_with_first_centred(model, model.scaler, data))
        for piece in self._pieces():
            model = self._learn_piece(with_classes(model, piece.classes), piece.data)
        if model.scaler and self._additions:
            count_omitted_zeros(model.scaler, self._additions.omitted)

        logs = logs_after_call(
            self._settings.visit_options,
            model,
            earlier_updates,
            len(data.rows),
            self._is_first,
            lambda: self._fits(model),
        )
        return replace(
            model,
            scaler=model.scaler.without_ended() if model.scaler else None,
            logs=logs,
            streamed=model.streamed + features.shape[0],
        )

    def _pieces(self) -> Iterator[Piece]:
        return pieces(self._data, self._classes, self._is_declared, self._options.online)

    def _learn_piece(self, model: Model, data: TrainingSet) -> Model:
        settings, features, scaler = self._settings, data.features, model.scaler
        data = data._replace(scaler=scaler)
        layer = model.layer
        if not (features.is_sparse or scaler):  # a scaled record lists its columns too
            layer = layer.arranged(data.weight_order)

        def find_grid() -> float:
            return 0.0 if scaler else grid_of_table(features)  # scaling leaves no decimals

        set_margin_and_grids(settings, layer, find_grid, data.weight_grid)
        tracer = None
        if settings.trace:
            tracer = Tracer(settings, features, model.classes, scaler, earlier=model)
            tracer.start_epoch(1, len(data.rows))

        first_size = self._size_of_z(layer, data)
        if self._options.online:
            run_epoch(self._options, layer, data, tracer or self._engine)
        else:
            model = _with_batch_buffer(model, layer)
            self._run_batch(model, layer, data, tracer or self._engine)
        self._require_no_divergence(layer, data, first_size)
        for n in layer.submodels:
            layer.history.total_weight[n] += data.total_weight(layer.submodel(n))

        logs = model.logs
        if tracer:
            logs = tuple(
                log._replace(steps=list(itertools.chain(log.steps or (), new_steps)))
                for log, new_steps in zip(logs, tracer.steps)
            )
        return replace(model, layer=layer.arranged("F"), logs=logs)

    def _run_batch(self, model: Model, layer: Layer, data: TrainingSet, engine: Engine) -> None:
        if data.scaler:  # a batch is scaled by the statistics of all its records
            observing = data._replace(scaler=replace(data.scaler, scales_records=False))
            for part in observing.parts():
                self._engine(self._options, layer, layer.weights, part)
            scaler = replace(data.scaler.without_ended(), observes=False)
            data = data._replace(scaler=scaler)
        assert model.batch_buffer is not None
        model.batch_buffer[:, self._columns] = layer.weights.w[:, self._columns]
        start = layer.with_arrays({"w": model.batch_buffer})
        run_epoch(self._options, layer, data, engine, start)

    def _size_of_z(self, layer: Layer, data: TrainingSet) -> float:
        """Only a linear neuron is judged by that."""
        if not self._options.linear:
            return 0.0
        return mean_abs_score(layer, data._replace(features=self._narrow_features), self._columns)

    def _require_no_divergence(self, layer: Layer, data: TrainingSet, first_size: float) -> None:
        scaler, columns = data.scaler, self._columns
        if scaler:
            scaler.require_finite(columns)
        check_not_exploded(self._options, self._size_of_z(layer, data), first_size)
        layer.check_finite(columns)
        if scaler:
            in_users_units = layer.weights.w[:, columns] / scaler.scales(columns)
            require_finite_weights(np.array(scaler.total_weight), in_users_units)

    def _fits(self, model: Model) -> Bools:
        """Tell which submodels now classify the whole chunk correctly."""
        *_, last_piece = self._pieces()  # whose labels count in the model's classes
        features, columns = self._narrow_features, self._columns
        if model.scaler and self._additions:
            whole = expand(model.scaler, Sparse.of(self._data.features.values), omits_zeros=False)
            features, columns = Features(whole).narrowed()
            columns = slice(features.shape[1]) if columns is ALL else columns
        data = self._data._replace(features=features, labels=last_piece.data.labels)
        evaluator = Evaluator(self._settings, self._engine, data, model.scaler)
        return evaluator.fits(model.layer, columns)


def _with_columns_for(settings: Settings, model: Model, features: Features) -> Model:
    """Give the model with a column for each of the records' features."""
    needed = features.shape[1]
    spare = needed // 2  # growing by half keeps the mean cost of a new name constant
    if settings.trace or not features.is_sparse:  # a step or a dense record has every column
        model, spare = model.without_spare_columns(), 0
    if needed > model.layer.width:
        model = model.widened(np.arange(model.layer.width), needed + spare)
    if model.scaler and model.has_named_keys:
        model = replace(model, scaler=model.scaler.with_links())
    return model


def _narrowed(
    settings: Settings, model: Model, data: TrainingSet, additions: Additions | None
) -> tuple[Features, Selection]:
    """Give the records with only the columns that learning can change, and tell which those are."""
    features = data.features
    every_column = slice(features.shape[1])  # but for the layer's spare ones
    options = options_in_stream(settings, model)
    if settings.trace or may_change_every_weight(options, model.layer, len(data.rows), data.weight):
        return features, every_column
    also = None
    if model.scaler and isinstance(features.values, Sparse):
        also = model.scaler.columns_beside(features.values.indices)
        if additions:
            new_columns = np.arange(model.n_features, features.shape[1])
            also = np.concatenate([also, new_columns, additions.omitted])
    narrow, used = features.narrowed(also)
    return narrow, every_column if used is ALL else used


def _with_first_centred(model: Model, scaler: Scaler, data: TrainingSet) -> Scaler:
    """Numbered sparse columns are centred if they come in a stream's first record."""
    if scaler.is_dense or model.has_named_keys or scaler.n_records or not len(data.rows):
        return scaler
    values, listed = record_at(data.features.take(data.rows[:1]), 0)
    first_columns = np.arange(data.features.shape[1])[listed]
    return scaler.with_centred(first_columns[values != 0])


def _with_batch_buffer(model: Model, layer: Layer) -> Model:
    """The model keeps the buffer, so that a small batch need not make one of its width."""
    w, buffer = layer.weights.w, model.batch_buffer
    if buffer is not None and (buffer.shape, buffer.strides) == (w.shape, w.strides):
        return model
    return replace(model, batch_buffer=np.empty_like(w))
