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
from ._inputs.features import Features, Rows
from ._layer import (
    CONVERGED,
    HIGH_WEIGHT,
    LABEL,
    LOW_WEIGHT,
    MAX_EPOCHS,
    SEEN,
    STOP,
    TIME,
    Layer,
)
from ._lesson import Lesson
from ._model import History, Model
from ._progress import progress_bar
from ._scaling import scaled_in_turn, standardized
from ._settings import Settings
from ._start import balance, first_layer, prepare
from ._stopping import Judge, Run, conclude, loudness
from ._stream import Adopt, first_model, ready_to_stream, swap
from ._types import ALL, Array, Record, Selection
from .rule import Rule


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
        for part in lesson.parts(rows):
            engine(rule, layer, part)
            layer.neurons[layer.active, TIME] += len(part.rows)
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
    engine = choose_engine(settings.engine, certain_visits)
    if settings.standardize:
        lesson, scaler = standardized(given, settings.fit_bias)
    else:
        lesson = given = given._replace(features=features.converted())
        scaler = None
    layer = first_layer(settings, features, len(classes), scaler)
    if settings.class_weight == "balanced":
        balance(layer, lesson)
    layer = layer.averaging(settings.keep == "average").copy(
        ALL, "F" if features.is_sparse else "C"
    )
    prepare(settings, layer, lesson)
    tracer = Tracer(settings, features, classes, scaler) if settings.trace else None
    judge = Judge(settings, engine, given, scaler)
    runs = [
        Run(judge, layer.view(n), budget, lambda copy: train(rule, copy, lesson, engine))
        for n in layer.active
    ]

    def orders() -> Iterator[Rows]:
        shuffler = np.random.default_rng(settings.draw_seed()) if settings.shuffle else None
        for epoch in range(1, budget + 1):
            if tracer:
                tracer.start_epoch(epoch, max(certain_visits, epoch * n_rows))
            rows = lesson.rows
            yield (
                shuffler.permutation(n_rows if type(rows) is range else rows) if shuffler else rows
            )

    with progress_bar(settings.progress, runs) as is_over:
        train(rule, layer, lesson, tracer or engine, orders(), is_over)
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
    elif model.narrows():
        narrow, columns = features.narrowed()
        lesson = lesson._replace(features=narrow)
    scaler = model.scaler and model.scaler.of_columns(columns)
    layer = model.layer.copy(columns, "F" if features.is_sparse else "C")
    prepare(settings, layer, None if scaler else lesson)
    engine = choose_engine(settings.engine, features.shape[0])
    if scaler:  # the statistics move with each record
        lesson.features.reach()
        for part in lesson.parts(size=1 if tracer else lesson.features.rows_per_block):
            scaled, scaler = scaled_in_turn(part, scaler)
            if tracer:
                tracer.scale_with(scaler, part.rows)
            train(rule, layer, scaled, tracer or engine)
    else:
        train(rule, layer, lesson, tracer or engine)
    layer.neurons[:, SEEN] += [lesson.total_weight(neuron) for neuron in layer.neurons]
    if len(lesson.rows):
        fits = rule.passive and Judge(settings, engine, lesson, scaler).fits(layer)
        layer.neurons[:, STOP] = np.where(fits, CONVERGED, MAX_EPOCHS)
    histories = tuple(
        each._replace(steps=[*(each.steps or ()), *tracer.steps[n]] if tracer else None)
        for n, each in enumerate(model.histories)
    )
    swap(replace(model, histories=histories), layer, scaler, columns, features.shape[0], adopt)


def learn_one(settings: Settings, model: Model, record: Record, label: int, adopt: Adopt) -> bool:
    """`partial_fit` for one record, without the tables that would cost more than learning it."""
    rule, (values, columns) = settings.learning_rule, record
    model = ready_to_stream(settings, model)
    if model.scaler or rule.linear:
        return False
    layer = model.layer.copy(columns)
    prepare(settings, layer, Lesson(Features(values[np.newaxis]), values, None, 1.0, range(1)))
    visit = readable.visit_to(rule, (values, ALL), 1.0)
    for n, neuron in enumerate(layer.neurons):
        if readable.teach(rule, layer, n, visit, label)[-1] or layer.averages:
            neuron[STOP] = MAX_EPOCHS
        neuron[TIME] += 1
        neuron[SEEN] += neuron[HIGH_WEIGHT if label == neuron[LABEL] else LOW_WEIGHT]
    layer.require_finite()
    swap(model, layer, None, columns, 1, adopt)
    return True
