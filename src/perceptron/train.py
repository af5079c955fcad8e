"""The one loop behind `fit`, `partial_fit` and `learn_one`: order, epochs and stopping.

Each call trains a copy of the weights that it can touch, and the model takes that over at the end.
"""

import functools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ._advice import verdict
from ._engines import Engine, choose_engine
from ._engines.tracing import Tracer
from ._errors import diverged
from ._inputs.features import BLOCK_CELLS, Rows
from ._judge import Judge, loudness
from ._layer import (
    TIME,
    UPDATES,
    Layer,
)
from ._lesson import Lesson
from ._model import History, Model
from ._old_rule import Rule, decayed_rate, shrink
from ._progress import progress_bar
from ._scaling import scaled_in_turn
from ._settings import Settings
from ._start import layer_for_fit, lessons_for_fit, model_of, prepare
from ._stopping import Run, conclude, conclude_chunk
from ._stream import Adopt, first_model, focus_on, ready_to_stream, swap, widened
from ._types import ALL, Array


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
        if rule.online:
            for part in lesson.parts(rows):
                engine(rule, layer, layer, part)
                layer.neurons[layer.learners, TIME] += len(part.rows)
        else:
            _update_once(rule, layer, lesson._replace(rows=rows), engine)
        if ceiling and not np.isfinite(layer.weights).all():
            break
        layer.require_finite()
        layer = layer._replace(active=layer.active[[not is_over(n) for n in layer.active]])
        if not len(layer.active):
            break
    if ceiling and (size := loudness(layer, lesson)) > ceiling:
        could_tune = rule.online and not (rule.tunes or rule.decay)
        raise diverged(f"z has grown to {size:.2g}, for targets of -1 and 1", could_tune)


def _update_once(rule: Rule, layer: Layer, lesson: Lesson, engine: Engine) -> None:
    """Add up the records' updates, each worked out from the weights that the epoch began with."""
    start, neurons = layer.copy(order=lesson.weight_order), layer.neurons
    for n in layer.learners if rule.l2 else ():
        shrink(layer, n, 1 - decayed_rate(rule, neurons[n, TIME]) * rule.l2)
    for part in lesson.parts():
        engine(rule, layer, start, part)
    neurons[layer.learners, TIME] += 1
    neurons[:, UPDATES] = np.minimum(neurons[:, UPDATES], start.neurons[:, UPDATES] + 1)


def fit(settings: Settings, whole: Lesson, classes: Array) -> tuple[Model, str | None]:
    """Train from the start. Give the model, and a warning if one is due."""
    given, lesson, columns, scaler = lessons_for_fit(settings, whole)
    layer = layer_for_fit(settings, given, lesson, len(classes), scaler)
    rule, budget = settings.learning_rule, settings.budget(len(lesson.rows))
    certain_visits = len(lesson.rows) * settings.certain_epochs(budget)
    engine = choose_engine(settings.engine, certain_visits, settings.threads)
    tracer = Tracer(settings, whole.features, classes, scaler) if settings.trace else None
    judge = Judge(settings, engine, given, scaler)
    replay = functools.partial(train, rule, lesson=lesson, engine=engine)
    runs = [Run(judge, layer.view(n), budget, replay) for n in layer.active]

    seed = settings.draw_seed() if settings.is_random else None
    one_by_one = settings.mode == "random_mistake"  # as each neuron draws its own records
    with progress_bar(settings.progress, runs) as is_over:
        for active in layer.active[:, np.newaxis] if one_by_one else [layer.active]:
            learner = layer._replace(active=active)
            orders = _orders(runs[active[0]], learner, lesson, seed, tracer)
            train(rule, learner, lesson, tracer or engine, orders, is_over)
    conclude(judge, layer, runs)

    model = model_of(settings, classes, whole.features.columns, layer.in_feature_order(), scaler)
    model.histories = tuple(
        History(tuple(run.mistakes), tuple(run.losses), tracer.steps[n] if tracer else None)
        for n, run in enumerate(runs)
    )
    warning = verdict(judge, runs, model)
    model = model if columns is ALL else widened(model, columns, whole.features.shape[1])
    return model.opened() if settings.open_vocabulary else model, warning


def _orders(
    run: Run, layer: Layer, lesson: Lesson, seed: int | None, tracer: Tracer | None
) -> Iterator[Rows]:
    """Give the rows that each epoch visits."""
    shuffler = None if seed is None else np.random.default_rng(seed)
    for epoch in range(1, run.budget + 1):
        rows = lesson.rows
        if shuffler:
            rows = shuffler.permutation(len(rows) if isinstance(rows, range) else rows)
        if run.settings.mode == "random_mistake":
            rows = run.judge.first_mistake(layer, lesson, np.asarray(rows))
            run.epoch_weight = lesson._replace(rows=rows).total_weight(run.unit) or 1.0
        if tracer:
            certain_epochs = max(epoch, run.settings.certain_epochs(run.budget))
            tracer.start_epoch(epoch, certain_epochs * len(rows))
        yield rows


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
    prepare(settings, layer, None if scaler else features.grid, lesson.weight_grid)
    engine = choose_engine(settings.engine, n_records, settings.threads)

    if scaler:  # the statistics move with each record
        features.check_finite()
        size = features.rows_per_block if model.narrows else BLOCK_CELLS // features.shape[1] + 1
        size = 1 if tracer else size
        for part in lesson.parts(size=size if rule.online else n_records):
            scaled, scaler = scaled_in_turn(part, scaler, rule.online)
            if tracer:
                tracer.scale_with(scaler, part.rows)
            train(rule, layer, scaled, tracer or engine)
    else:
        train(rule, layer, lesson, tracer or engine)
    conclude_chunk(Judge(settings, engine, lesson, scaler), layer)
    swap(focus, layer, scaler, n_records, adopt, tracer.steps if tracer else ())
