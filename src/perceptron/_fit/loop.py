"""`fit`: set a run up, and run its epochs until each neuron stops."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core.layer import Layer
from .._core.options import VisitOptions
from .._encoder.encoder import Encoded
from .._encoder.learning import Additions
from .._engines import Engine, choose_engine
from .._engines.training_set import TrainingSet
from .._errors import DivergenceError, require_finite_weights
from .._exact import grid_of_table
from .._inputs.features import Features, Rows
from .._inputs.frames import names_of
from .._model.model import Model, RunLog
from .._scaling.measuring import Sample, standardize_named, standardize_table
from .._scaling.scaler import Scaler
from .._scaling.units import to_user
from .._settings import Settings
from .._types import ALL, Array, Selection
from .calibration import calibrate
from .epoch import run_epoch, shuffled
from .evaluation import Evaluator, check_not_exploded, mean_abs_score
from .passes import Search, search_passes
from .progress import Progress, progress_bar
from .start import balance, first_layer, set_margin_and_grids, set_prior
from .stopping import Convergence, are_solved
from .tracing import Tracer


class Fit(NamedTuple):
    """A finished run, for `_diagnosis` to judge."""

    model: Model
    narrow_model: Model  # as it was trained, on only the columns that some record uses
    used_columns: Selection
    runs: list[Convergence]  # one for each submodel
    evaluator: Evaluator
    search: Search | None  # if held-out records chose the number of epochs


def fit(settings: Settings, data: TrainingSet, classes: Array, encoded: Encoded | None) -> Fit:
    """Train from the start."""
    additions = None
    if encoded:
        data.features.columns = tuple(encoded.additions.names)
        if settings.standardize and names_of(data.features.columns):
            additions = encoded.additions
    features, used_columns = _without_unused_columns(settings, data.features, additions is not None)
    scaler, unscaled, scaled = _standardized(settings, data._replace(features=features), additions)
    layer = first_layer(settings, features, len(classes), scaler).arranged(scaled.weight_order)
    if settings.class_weight == "balanced":
        balance(layer, scaled)
    set_margin_and_grids(settings, layer, lambda: grid_of_table(scaled.features), data.weight_grid)
    if settings.starts_at_prior:
        set_prior(layer, scaled)

    budget = settings.budget(len(data.rows), features.shape[1], data.weight)
    if settings.keeps_late_mean:
        layer = layer.with_average(True).arranged(scaled.weight_order)
    certain_visits = len(data.rows) * settings.certain_epochs(budget)
    engine = choose_engine(settings.engine, certain_visits, settings.threads)
    tracer = Tracer(settings, unscaled.features, classes, scaler) if settings.trace else None
    evaluator = Evaluator(settings, engine, unscaled, scaler)
    replay = functools.partial(run_epoch, settings.visit_options, data=scaled, engine=engine)
    searches = settings.searches_passes(len(data.rows), data.weight)
    seed = settings.draw_seed() if settings.is_random or searches else 0
    with progress_bar(settings.progress) as progress:
        search = None
        if searches:
            if tracer:
                tracer.start_epoch(1, len(data.rows))  # to refuse a long trace before the search
            search = search_passes(settings, layer, scaled, engine, seed, progress)
        if search:
            budget = search.n_passes
        runs = [Convergence(evaluator, layer, n, budget, replay) for n in layer.submodels]
        try:
            _run_epochs(settings, layer, scaled, runs, tracer or engine, seed, progress)
        except DivergenceError as error:  # the losses show how a run diverged
            worst = max(runs, key=lambda run: run.losses[-1:])
            error.losses = worst.losses
            raise
    if settings.keeps_late_mean:
        n_averaged = layer.weights.visits
        layer = layer.with_mean_as_weights()
        bias_shifts = calibrate(settings, layer, scaled)
        if tracer:
            tracer.note_mean(n_averaged, bias_shifts)
    if scaler:
        require_finite_weights(*to_user(scaler, layer.weights.kept))
    if settings.keep == "best":
        _take_best(evaluator, layer, runs)

    logs = tuple(
        RunLog(tuple(run.mistakes), tuple(run.losses), steps=tracer.steps[n] if tracer else None)
        for n, run in enumerate(runs)
    )
    narrow_model = model = Model(
        classes=classes,
        fixed_columns=data.features.columns,
        layer=layer.arranged("F"),
        activation=settings.activation,
        at_zero=settings.at_zero,
        logs=logs,
        scaler=scaler,
        is_balanced=settings.class_weight == "balanced",
    )
    if not isinstance(used_columns, slice):
        model = model.widened(used_columns, data.features.shape[1])
    if encoded:
        encoded.encoder.vocabulary.add(encoded.additions.names)
        model = replace(model, fixed_columns=None, encoder=encoded.encoder)
    elif settings.open_vocabulary:
        model = model.opened()
    return Fit(model, narrow_model, used_columns, runs, evaluator, search)


def _run_epochs(
    settings: Settings,
    layer: Layer,
    data: TrainingSet,
    runs: list[Convergence],
    engine: Engine,
    seed: int,
    progress: Progress,
) -> None:
    options = settings.visit_options
    first_size = mean_abs_score(layer, data) if options.linear else 0.0
    progress.follow(runs)
    # Neurons take each record together, unless each draws its own.
    groups = [[run] for run in runs] if settings.mode == "random_mistake" else [runs]
    for running in groups:
        for rows in _orders(running[0], data, seed, engine):  # once for each epoch
            active = np.concatenate([run.neurons for run in running])
            learning, visits = layer._replace(active=active), data._replace(rows=rows)
            if settings.keeps_late_mean:
                halfway = running[0].budget * len(rows) // 2
                _run_epoch_averaging_from(halfway, options, learning, visits, engine)
            else:
                run_epoch(options, learning, visits, engine)
            if options.linear and not np.isfinite(layer.weights.w).all():
                break  # for the refusal below, which has better advice
            layer.check_finite()
            layer.weights.update_norm_bound()
            going_on = [run for run in running if not run.end_epoch()]
            progress.show(running)
            running = going_on
            if not running:
                break
    if options.linear:
        check_not_exploded(options, mean_abs_score(layer, data), first_size)


def _run_epoch_averaging_from(
    start: int, options: VisitOptions, layer: Layer, data: TrainingSet, engine: Engine
) -> None:
    """Run an epoch of a run whose first `start` visits are left out of the average."""
    n_early = max(start - int(layer.weights.time[0]), 0)
    if n_early:
        early = data._replace(rows=data.rows[:n_early])
        run_epoch(options, layer.with_average_paused(), early, engine)
        layer.weights.start_average()
    run_epoch(options, layer, data._replace(rows=data.rows[n_early:]), engine)


def _orders(run: Convergence, data: TrainingSet, seed: int, engine: Engine) -> Iterator[Rows]:
    """Give the rows that each epoch visits."""
    shuffler = np.random.default_rng(seed) if run.settings.is_random else None
    for epoch in range(1, run.budget + 1):
        rows = shuffled(data.rows, shuffler)
        if run.settings.mode == "random_mistake":
            rows = run.evaluator.first_mistake(run.submodel, data, np.asarray(rows))
            run.epoch_weight = data._replace(rows=rows).total_weight(run.submodel) or 1.0
        if isinstance(engine, Tracer):
            certain_epochs = max(epoch, run.settings.certain_epochs(run.budget))
            engine.start_epoch(epoch, certain_epochs * len(rows))
        yield rows


def _take_best(evaluator: Evaluator, layer: Layer, runs: list[Convergence]) -> None:
    """Go back to each submodel's best epoch, unless its last weights are all right."""
    if evaluator.settings.visit_options.smooth:
        solved = [False] * len(runs)
    else:
        solved = are_solved(evaluator, layer, runs)
    for run, is_solved in zip(runs, solved):
        if not is_solved:
            run.take_best()
    layer.weights.update_norm_bound()


def _without_unused_columns(
    settings: Settings, features: Features, has_links: bool
) -> tuple[Features, Selection]:
    """Give the records to train on, and which of their columns are left."""
    columns: Selection = ALL
    if settings.initial_weights is None and not (settings.trace or has_links):
        features, columns = features.narrowed()
    if not settings.standardize:  # otherwise the scaled copy is the one to be read in each epoch
        features = features.converted()
    return features, columns


def _standardized(
    settings: Settings, data: TrainingSet, additions: Additions | None
) -> tuple[Scaler | None, TrainingSet, TrainingSet]:
    """Give the scaler, the records in the user's units, and the records as the rule sees them."""
    if not settings.standardize:
        return None, data, data
    sample = Sample(data.features, data.weights, data.rows)
    if additions is None:
        is_dense = settings.centres_all(data.features)
        scaler, inputs = standardize_table(sample, settings.fit_bias, is_dense)
        return scaler, data, data._replace(features=inputs)
    scaler, expanded, inputs = standardize_named(
        sample, settings.fit_bias, additions.links, additions.omitted, not settings.trace
    )
    return scaler, data._replace(features=expanded), data._replace(features=inputs)
