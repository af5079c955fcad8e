"""The one loop behind `fit`, `partial_fit` and `learn_one`: order, epochs and stopping.

Each call trains a copy of the weights that it can touch, and the model takes that over at the end.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from ._advice import verdict
from ._engines import Engine, choose_engine, readable
from ._engines.tracing import Tracer
from ._errors import diverged
from ._exact.grids import grid_of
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
from ._stream import Adopt, first_model, ready_to_stream, stays_narrow, swap
from ._types import ALL, Array, Record, Selection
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
    rule, features, n_rows = settings.learning_rule, given.features, len(given.rows)
    if not n_rows:
        raise ValueError(
            "Every record has a weight of zero, so there is nothing to learn from. "
            "Give at least one a sample_weight and class_weight above zero."
        )
    budget = settings.budget(n_rows)
    certain_visits = n_rows * (budget if settings.runs_whole_budget else 1)
    engine = choose_engine(settings.engine, certain_visits, settings.threads)
    if settings.standardize:
        lesson, scaler = standardized(given, settings.fit_bias)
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
        layer.copy(),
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
    features, rule = lesson.features, settings.learning_rule
    model = ready_to_stream(settings, model or first_model(settings, features, classes))
    columns: Selection = ALL
    tracer = None
    if settings.trace:
        tracer = Tracer(settings, features, classes, None, model)
        tracer.start_epoch(1, len(lesson.rows))
    elif stays_narrow(rule, model, len(lesson.rows)):
        narrow, columns = features.narrowed()
        lesson = lesson._replace(features=narrow)
    scaler = model.scaler and model.scaler.of_columns(columns)
    layer = model.layer.copy(columns, lesson.weight_order)
    prepare(settings, layer, float if scaler else lesson.features.grid, lesson.weight_grid)
    engine = choose_engine(settings.engine, features.shape[0], settings.threads)
    if scaler:  # the statistics move with each record
        lesson.features.reach()
        size = 1 if tracer else lesson.features.rows_per_block
        for part in lesson.parts(size=size if rule.online else features.shape[0]):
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
    histories = tuple(
        each._replace(steps=[*(each.steps or ()), *tracer.steps[n]] if tracer else None)
        for n, each in enumerate(model.histories)
    )
    swap(replace(model, histories=histories), layer, scaler, columns, features.shape[0], adopt)


def learn_one(settings: Settings, model: Model, record: Record, label: int, adopt: Adopt) -> bool:
    """`partial_fit` for one record, without the tables that would cost more than learning it."""
    rule, (values, columns) = settings.learning_rule, record
    model = ready_to_stream(settings, model)
    if model.scaler or rule.linear or not (rule.online and stays_narrow(rule, model, 1)):
        return False
    layer = model.layer.copy(columns)
    prepare(settings, layer, lambda: grid_of([values]), 1.0)
    visit = readable.visit_to(rule, layer, (values, ALL), 1.0, 0)
    for n in layer.active.tolist():
        *_, weight, step = readable.teach(rule, layer, layer, n, visit, label)
        layer.neurons[n, SEEN] += weight
        if step or layer.averages or rule.l2:
            layer.neurons[n, STOP] = MAX_EPOCHS
    layer.neurons[:, TIME] += 1
    layer.require_finite()
    swap(model, layer, None, columns, 1, adopt)
    return True
