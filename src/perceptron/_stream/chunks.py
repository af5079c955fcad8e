"""`partial_fit`: one pass over a chunk of records, in their order."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._core.layer import Layer
from .._core.options import VisitOptions
from .._core.scaler import Scaler
from .._core.training_set import TrainingSet
from .._engines import Engine, choose_engine
from .._errors import require_finite_weights
from .._exact import grid_of_table
from .._fit.evaluation import Evaluator, check_not_exploded, mean_abs_score
from .._fit.loop import run_epoch
from .._fit.start import set_margin_and_grids
from .._fit.tracing import Tracer
from .._inputs.features import Features, record_at
from .._inputs.sparse import Sparse
from .._model.measurements import NO_PAIRS, with_indicators
from .._model.model import Model
from .._settings import Settings
from .._types import ALL, Array, Bools, Selection
from .backup import Backup, may_change_every_weight
from .classes import pieces, with_classes
from .convergence import logs_after_call
from .resume import first_model, options_in_stream


def partial_fit(
    settings: Settings,
    model: Model | None,
    data: TrainingSet,
    classes: Array,
    is_declared: Bools,
    publish: Callable[[Model], None],
    withdraw: Callable[[], None],
) -> None:
    """Train a model that was `resumed`, or a new one, and pass the result to `publish`.

    `withdraw` undoes that, as Ctrl-C can come even after it.
    The labels are indices into `classes`. One that is not declared joins when it first comes.
    """
    if not (is_declared.any() or len(data.rows)):
        return  # records of weight zero bring no class, and a model needs one
    features = data.features
    is_first = model is None
    is_online = settings.mode == "online"
    if model is None:
        first_piece = next(pieces(data, classes, is_declared, is_online))
        model = first_model(settings, features, first_piece.classes)
    pairs = NO_PAIRS
    if model.scaler:
        features, pairs = with_indicators(features, model.scaler, data.rows, model.vocabulary or ())
        data = data._replace(features=features)
    model = _with_columns_of(model, features)
    data, columns = _narrowed(settings, model, data)

    n_records = features.shape[0]
    engine_name = settings.engine if n_records > 1 else "numpy"  # one is not worth compiling for
    engine = choose_engine(engine_name, n_records, settings.threads)
    earlier_updates = model.layer.history.updates.tolist()
    backup = Backup(model)
    backup.save(columns)
    try:
        if model.vocabulary is not None and features.keys is not None:
            model.vocabulary.add(features.keys.new_names)
        if model.scaler:
            model.scaler.pair(pairs.measurements, pairs.indicators)
        for piece in pieces(data, classes, is_declared, is_online):
            model = with_classes(model, piece.classes)
            model = _learn(settings, model, piece.data, columns, engine)

        def fits() -> Bools:
            scaler = model.scaler.copy(columns) if model.scaler else None
            chunk = piece.data._replace(rows=data.rows)  # the last piece knows every class
            return Evaluator(settings, engine, chunk, scaler).fits(model.layer.copy(columns))

        options = settings.visit_options
        n_visits = len(data.rows)
        logs = logs_after_call(options, model, earlier_updates, n_visits, is_first, fits)
        categories = model.categories | features.categories
        streamed = model.streamed + n_records
        publish(replace(model, logs=logs, categories=categories, streamed=streamed))
    except BaseException:  # such as Ctrl-C
        backup.restore()
        withdraw()
        raise


def _with_columns_of(model: Model, features: Features) -> Model:
    """Give the model with its weights in the columns that these records use."""
    is_table = features.keys is None
    if is_table:
        return model.with_sorted_columns()
    needed = features.shape[1]
    if needed <= model.layer.width:
        return model
    # Growing by half keeps the mean cost of a new name constant.
    return model.widened(slice(model.layer.width), needed + needed // 2)


def _narrowed(settings: Settings, model: Model, data: TrainingSet) -> tuple[TrainingSet, Selection]:
    """Give the records with only the columns that learning can change, and tell which those are."""
    every_column = slice(data.features.shape[1])  # but for the layer's spare ones
    options = settings.visit_options
    if settings.trace or may_change_every_weight(options, model.layer, len(data.rows)):
        return data, every_column
    also = None
    if model.scaler and isinstance(data.features.values, Sparse):
        also = model.scaler.columns_beside(data.features.values.indices)
    features, used = data.features.narrowed(also)
    if used is ALL:
        return data, every_column
    return data._replace(features=features), used


def _learn(
    settings: Settings, model: Model, data: TrainingSet, columns: Selection, engine: Engine
) -> Model:
    """Train a copy of the columns that the records meet, and write it back."""
    scaler_copy = _scaler_for(model, data, columns)
    data = data._replace(scaler=scaler_copy)
    layer_copy = _layer_for(settings, model, data, columns)
    tracer = None
    if settings.trace:
        tracer = Tracer(settings, data.features, model.classes, scaler_copy, earlier=model)
        tracer.start_epoch(1, len(data.rows))

    _run_pass(options_in_stream(settings, model), layer_copy, data, engine, tracer)

    model.layer.write_back(columns, layer_copy)
    if model.scaler and scaler_copy:
        model = replace(model, scaler=model.scaler.write_back(columns, scaler_copy))
    if tracer:
        logs = tuple(
            log._replace(steps=list(itertools.chain(log.steps or (), new_steps)))
            for log, new_steps in zip(model.logs, tracer.steps)
        )
        model = replace(model, logs=logs)
    return model


def _run_pass(
    options: VisitOptions, layer: Layer, data: TrainingSet, engine: Engine, tracer: Tracer | None
) -> None:
    """Visit each record once, and refuse a result that has diverged."""
    scaler = data.scaler
    first_size = mean_abs_score(layer, data) if options.linear else 0.0
    if scaler and not options.online:
        batch = _scaled_as_batch(options, layer, data, scaler, engine)
        run_epoch(options, layer, batch, tracer or engine)
    else:
        run_epoch(options, layer, data, tracer or engine)
    if scaler and not np.isfinite(scaler.table).all():
        raise ValueError(
            "X has a value so large that its square overflows float64, so its column cannot be "
            "standardised. Mend that cell, or leave the record out."
        )
    if options.linear:
        check_not_exploded(options, mean_abs_score(layer, data), first_size)
    layer.check_finite()
    if scaler:
        require_finite_weights(scaler.totals, layer.weights.w / scaler.scales())
    for n in layer.submodels:
        layer.history.total_weight[n] += data.total_weight(layer.submodel(n))


def _layer_for(settings: Settings, model: Model, data: TrainingSet, columns: Selection) -> Layer:
    """Copy some columns' weights, and get them ready for these records."""

    def find_grid() -> float:
        return 0.0 if data.scaler else grid_of_table(data.features)  # scaling leaves no decimals

    # A scaled record lists its columns, as a sparse one does.
    layer = model.layer.copy(columns, "F" if data.scaler else data.weight_order)
    set_margin_and_grids(settings, layer, find_grid, data.weight_grid)
    return layer


def _scaler_for(model: Model, data: TrainingSet, columns: Selection) -> Scaler | None:
    """Copy some columns' statistics. Numbered sparse columns are centred if they come first."""
    if not model.scaler:
        return None
    scaler = model.scaler.copy(columns)
    if scaler.is_dense or model.has_named_keys or scaler.n_records or not len(data.rows):
        return scaler
    values, listed = record_at(data.features.take(data.rows[:1]), 0)
    first_columns = np.arange(data.features.shape[1])[listed]
    return replace(scaler, centred=first_columns[values != 0])


def _scaled_as_batch(
    options: VisitOptions, layer: Layer, data: TrainingSet, scaler: Scaler, engine: Engine
) -> TrainingSet:
    """A batch is scaled by the statistics of all its records, so those must come first."""
    # A pass at rate 0 moves the statistics and no weight. Its counts go to a throwaway history.
    uncounted = layer._replace(history=layer.with_own_numbers().history)
    for part in data.parts():
        engine(options._replace(rate=0.0), uncounted, layer.weights, part)
    return data._replace(scaler=scaler.frozen())
