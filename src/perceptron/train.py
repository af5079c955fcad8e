"""The one loop behind `fit`, `partial_fit` and `learn_one`: order, epochs and stopping.

Each call trains a copy of the weights that it can touch, and the model takes that over at the end.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from ._advice import advice
from ._engines import Engine, choose_engine, readable
from ._engines.tracing import Tracer
from ._exact.grids import grid_of
from ._inputs.features import Rows
from ._layer import BIAS, CONVERGED, GRID, MAX_EPOCHS, STOP, TIME, Layer
from ._lesson import Lesson
from ._model import History, Model
from ._progress import progress_bar
from ._scaling import standardized
from ._settings import Settings
from ._start import balance, first_layer, prepare
from ._stopping import Judge, Run, conclude
from ._types import ALL, Array, Record, Selection
from .rule import Rule, Visit

Adopt = Callable[[Model], None]


def train(
    rule: Rule,
    layer: Layer,
    lesson: Lesson,
    engine: Engine,
    orders: Iterable[Rows] | None = None,
    is_over: Callable[[int], bool] = lambda n: False,
) -> None:
    """Run an epoch for each order of the records, until `is_over` has said so of every neuron."""
    for rows in orders or [lesson.rows]:
        for part in lesson.parts(rows):
            engine(rule, layer, part)
            layer.neurons[layer.active, TIME] += len(part.rows)
        layer.require_finite()
        layer = layer._replace(active=layer.active[[not is_over(n) for n in layer.active]])
        if not len(layer.active):
            break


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
    layer = _working_copy(settings, layer.averaging(settings.keep == "average"), lesson)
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
        tuple(History(tuple(run.mistakes), each) for run, each in zip(runs, steps, strict=True)),
        scaler,
        settings.class_weight == "balanced",
    )
    return model, None if settings.runs_whole_budget else advice(judge, runs, classes)


def partial_fit(
    settings: Settings, model: Model | None, lesson: Lesson, classes: Array, adopt: Adopt
) -> None:
    """Make one pass over the records, in their order. A stream is one epoch, however it is cut."""
    features, rule = lesson.features, settings.learning_rule
    if model is None:
        layer = first_layer(settings, features, len(classes))
        histories = (History(),) * len(layer.neurons)
        model = Model(classes, features.columns, layer, "step", "negative", histories)
    model = _ready_to_stream(settings, model)
    columns: Selection = ALL
    tracer = None
    if settings.trace:
        tracer = Tracer(settings, features, classes, None, model)
        tracer.start_epoch(1, len(lesson.rows))
    else:
        narrow, columns = features.narrowed()
        lesson = lesson._replace(features=narrow)
    layer = _working_copy(settings, model.layer, lesson, columns)
    engine = choose_engine(settings.engine, features.shape[0])
    train(rule, layer, lesson, tracer or engine)
    if len(lesson.rows):
        fits = rule.passive and Judge(settings, engine, lesson, None).fits(layer)
        layer.neurons[:, STOP] = np.where(fits, CONVERGED, MAX_EPOCHS)
    histories = tuple(
        History(each.mistakes, [*(each.steps or ()), *tracer.steps[n]] if tracer else None)
        for n, each in enumerate(model.histories)
    )
    _swap(replace(model, histories=histories), layer, columns, features.shape[0], adopt)


def learn_one(settings: Settings, model: Model, record: Record, label: int, adopt: Adopt) -> None:
    """`partial_fit` for one record, without the tables that would cost more than learning it."""
    rule, (values, columns) = settings.learning_rule, record
    model = _ready_to_stream(settings, model)
    layer = model.layer.copy(columns)
    is_short = rule.exact and layer.neurons[:, GRID].any()
    prepare(settings, layer, grid_of([values]) if is_short else 0.0, 1.0)
    visit = Visit((values, ALL), 1.0, 0)
    for n, neuron in enumerate(layer.neurons):
        if readable.teach(rule, layer, n, visit, label)[-1] or layer.averages:
            neuron[STOP] = MAX_EPOCHS
        neuron[TIME] += 1
    layer.require_finite()
    _swap(model, layer, columns, 1, adopt)


def _working_copy(
    settings: Settings, layer: Layer, lesson: Lesson, columns: Selection = ALL
) -> Layer:
    layer = layer.copy(columns, "F" if lesson.features.is_sparse else "C")
    is_short = settings.learning_rule.exact and layer.neurons[:, GRID].any()
    prepare(settings, layer, lesson.features.grid() if is_short else 0.0, lesson.weight_grid)
    return layer


def _ready_to_stream(settings: Settings, model: Model) -> Model:
    if settings.standardize:
        raise ValueError(
            "standardize=True needs all the data at once, so it cannot learn from a stream. "
            "Use fit, or set standardize=False and scale the records yourself."
        )
    if settings.class_weight == "balanced" and not model.is_balanced:
        raise ValueError(
            "class_weight='balanced' needs the classes' counts, which a stream does not give. "
            "Start with fit, or pass a dict such as {0: 1, 1: 9}."
        )
    layer = model.layer
    if model.scaler:
        scorer, layer = model.scorer(), layer.averaging(False).copy()
        layer.weights[:], layer.neurons[:, BIAS] = scorer.weights, scorer.biases
        layer.neurons[:, GRID] = 0
    layer = layer.averaging(settings.keep == "average")
    return replace(
        model, layer=layer, activation=settings.activation, at_zero=settings.at_zero, scaler=None
    )


def _swap(model: Model, part: Layer, columns: Selection, n_records: int, adopt: Adopt) -> None:
    """Hand over the result. Some columns are written in place, to spare copying all the others."""
    whole = model.layer
    layer = part.copy() if columns is ALL else whole._replace(neurons=part.neurons)
    result = replace(model, layer=layer, streamed=model.streamed + n_records)
    if columns is ALL:
        adopt(result)
        return
    before = whole.copy(columns)
    try:
        whole.write(columns, part)
        adopt(result)
    except BaseException:  # such as Ctrl-C
        whole.write(columns, before)
        adopt(model)
        raise
