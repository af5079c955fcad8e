"""The one loop behind `fit`, `partial_fit` and `learn_one`: order, epochs and stopping.

Each call trains a copy of the weights that it can touch, and the model takes that over at the end.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ._advice import verdict
from ._engines import Engine, choose_engine
from ._engines.tracing import Tracer
from ._errors import diverged
from ._inputs.features import Rows
from ._judge import Judge, loudness
from ._layer import (
    CONVERGED,
    MAX_EPOCHS,
    SEEN,
    STOP,
    TIME,
    UPDATES,
    Layer,
)
from ._lesson import Lesson
from ._model import History, Model
from ._progress import progress_bar
from ._scaling import scaled_in_turn, standardized
from ._settings import Settings
from ._start import balance, first_layer, prepare
from ._stopping import Run, conclude
from ._stream import Adopt, first_model, focus_on, ready_to_stream, swap, widened
from ._types import ALL, Array
from .rule import Rule, decayed_rate, shrink


def train(
    rule: Rule,
    layer: Layer,
    lesson: Lesson,
    engine: Engine,
    orders: Iterable[Rows] | None = None,
    is_over: Callable[[int], bool] = lambda n: False,
) -> None:
    """Run an epoch for each order of the records, until `is_over` has said so of every neuron."""
    ceiling = loudness(layer, lesson) if rule.linear else 0.0
    for rows in orders or [lesson.rows]:
        learners = ALL if layer.competes else layer.active
        if rule.online:
            for part in lesson.parts(rows):
                engine(rule, layer, layer, part)
                layer.neurons[learners, TIME] += len(part.rows)
        else:  # the epoch is one update, worked out from the weights that it began with
            start, neurons = layer.copy(order=lesson.weight_order), layer.neurons
            for n in np.arange(len(neurons))[learners] if rule.l2 else ():
                shrink(layer, n, 1 - decayed_rate(rule, neurons[n, TIME]) * rule.l2)
            for part in lesson.parts(rows):
                engine(rule, layer, start, part)
            neurons[learners, TIME] += 1
            neurons[:, UPDATES] = np.minimum(neurons[:, UPDATES], start.neurons[:, UPDATES] + 1)
        layer.require_finite()
        layer = layer._replace(active=layer.active[[not is_over(n) for n in layer.active]])
        if not len(layer.active):
            break
    if ceiling and (size := loudness(layer, lesson)) > ceiling:
        raise diverged(f"z has grown to {size:.2g}, for targets of -1 and 1")


def fit(settings: Settings, given: Lesson, classes: Array) -> tuple[Model, str | None]:
    """Train from the start. Give the model, and a warning if one is due."""
    whole = given.features
    may_narrow = settings.initial_weights is None and not settings.trace
    features, columns = whole.narrowed() if may_narrow else (whole, ALL)
    model, warning = _fit(settings, given._replace(features=features), classes)
    if columns is not ALL:
        model = widened(model, columns, whole.shape[1]).but(columns=whole.columns)
    return model.opened() if settings.open_vocabulary else model, warning


def _fit(settings: Settings, given: Lesson, classes: Array) -> tuple[Model, str | None]:
    rule, features, n_rows = settings.learning_rule, given.features, len(given.rows)
    budget = settings.budget(n_rows)
    certain_visits = n_rows * (budget if settings.runs_whole_budget else 1)
    engine = choose_engine(settings.engine, certain_visits, settings.threads)
    if settings.standardize:
        lesson, scaler = standardized(given, settings)
    else:
        lesson = given = given._replace(features=features.converted())
        scaler = None
    layer = first_layer(settings, features, len(classes), scaler)
    if settings.class_weight == "balanced":
        balance(layer, lesson)
    layer = layer.copy(order=lesson.weight_order)
    prepare(settings, layer, lesson.features.grid, lesson.weight_grid)
    tracer = Tracer(settings, features, classes, scaler) if settings.trace else None
    judge = Judge(settings, engine, given, scaler)
    runs = [
        Run(judge, layer.view(n), budget, lambda copy: train(rule, copy, lesson, engine))
        for n in layer.active
    ]

    seed = settings.draw_seed() if settings.is_random else None

    def orders(learner: Layer) -> Iterator[Rows]:
        shuffler = None if seed is None else np.random.default_rng(seed)
        for epoch in range(1, budget + 1):
            rows = lesson.rows
            if shuffler:
                rows = shuffler.permutation(n_rows if type(rows) is range else rows)
            if is_drawn:
                rows, run = (
                    judge.first_mistake(learner, lesson, np.asarray(rows)),
                    runs[learner.active[0]],
                )
                run.epoch_weight = lesson._replace(rows=rows).total_weight(run.unit) or 1.0
            if tracer:
                tracer.start_epoch(
                    epoch, (budget if settings.runs_whole_budget else epoch) * len(rows)
                )
            yield rows

    is_drawn = settings.mode == "random_mistake"  # then each neuron has its own records
    with progress_bar(settings.progress, runs) as is_over:
        for active in layer.active[:, np.newaxis] if is_drawn else [layer.active]:
            learner = layer._replace(active=active)
            train(rule, learner, lesson, tracer or engine, orders(learner), is_over)
    conclude(judge, layer, runs)
    steps = tracer.steps if tracer else [None] * len(runs)
    model = Model(
        classes,
        features.columns,
        layer.in_feature_order(),
        settings.activation,
        settings.at_zero,
        tuple(
            History(tuple(run.mistakes), tuple(run.losses), each)
            for run, each in zip(runs, steps, strict=True)
        ),
        scaler,
        settings.class_weight == "balanced",
    )
    return model, verdict(judge, runs, model)


def partial_fit(
    settings: Settings, model: Model | None, lesson: Lesson, classes: Array, adopt: Adopt
) -> None:
    """Make one pass over the records, in their order. A stream is one epoch, however it is cut."""
    rule, n_records = settings.learning_rule, lesson.features.shape[0]
    model = ready_to_stream(settings, model or first_model(settings, lesson.features, classes))
    focus, features = focus_on(settings, model, lesson.features)
    lesson, model, tracer = lesson._replace(features=features), focus.model, None
    if settings.trace:
        tracer = Tracer(settings, features, classes, None, model)
        tracer.start_epoch(1, len(lesson.rows))
    scaler = model.scaler and model.scaler.of_columns(focus.columns)
    layer = model.layer.copy(focus.columns, lesson.weight_order)
    prepare(settings, layer, float if scaler else lesson.features.grid, lesson.weight_grid)
    engine = choose_engine(settings.engine, n_records, settings.threads)
    if scaler:  # the statistics move with each record
        lesson.features.reach()
        size = 1 if tracer else lesson.features.rows_per_block
        for part in lesson.parts(size=size if rule.online else n_records):
            scaled, scaler = scaled_in_turn(part, scaler, rule.online)
            if tracer:
                tracer.scale_with(scaler, part.rows)
            train(rule, layer, scaled, tracer or engine)
    else:
        train(rule, layer, lesson, tracer or engine)
    layer.neurons[layer.active, SEEN] += [lesson.total_weight(layer.view(n)) for n in layer.active]
    if len(lesson.rows):
        fits = not (rule.smooth or rule.l2) and Judge(settings, engine, lesson, scaler).fits(layer)
        layer.neurons[layer.active, STOP] = np.where(fits, CONVERGED, MAX_EPOCHS)
    swap(focus, layer, scaler, n_records, adopt, tracer.steps if tracer else ())
