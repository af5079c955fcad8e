"""`fit`: train one neuron, or a row of them, from the start."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np

from .._activations import SMOOTH
from .._errors import import_extra
from .._inputs.features import Features
from .._inputs.labels import Labels
from .._types import Floats
from .advice import advice
from .lesson import BATCH_CELLS, Lesson, Records, high_classes, plan_lesson
from .result import Model, Result
from .run import Run
from .scaling import measure_scaler
from .settings import Settings

# Neurons take turns on each batch while it is in the processor's cache, so memory is read once.
_NEURONS_AT_ONCE = 16
_SHARED_BATCH_CELLS = 2**19


def fit(
    settings: Settings, features: Features, labels: Labels, sample_weight: Floats | None
) -> tuple[Model, str | None]:
    """Give the trained model, and a warning if one is due."""
    with np.errstate(all="ignore"):  # overflow is caught by looking at the weights
        runs = _set_up(settings, features, labels, sample_weight)
        seed = settings.draw_seed() if settings.shuffle else 0
        results: list[Result] = []
        first_failure = None
        with _progress(settings, len(high_classes(len(labels.classes)))) as report:
            while group := list(islice(runs, _NEURONS_AT_ONCE)):
                _take_turns(group, seed, report)
                results += map(_result, group)
                failed = (run for run in group if run.stop_reason != "converged")
                first_failure = first_failure or next(failed, None)
        model = Model(labels.classes, features.columns, tuple(results))
        if first_failure is None or settings.runs_whole_budget:
            return model, None
        return model, advice(first_failure, model, labels)


def _set_up(
    settings: Settings, features: Features, labels: Labels, sample_weight: Floats | None
) -> Iterator[Run]:
    exact = settings.activation not in SMOOTH
    records = given = Records(features, exact and not settings.standardize, settings.standardize)
    scaler = None
    for high_class in high_classes(len(labels.classes)):
        lesson = plan_lesson(settings, labels, high_class, sample_weight)
        _require_visits(lesson)
        if settings.standardize and scaler is None:
            given.check()
            scaler = measure_scaler(features, lesson.rows, centre=settings.fit_bias)
            records = Records(Features(features.values, features.columns, scaler.apply), exact)
        recorder = None
        if settings.trace:
            from .recorder import Recorder  # here, to keep `import perceptron` quick

            recorder = Recorder(settings, features, labels.classes, scaler)
        yield Run(settings, given, records, scaler, lesson, recorder)


def _require_visits(lesson: Lesson) -> None:
    if not len(lesson.rows):
        raise ValueError(
            "Every record has a weight of zero, so there is nothing to learn from. "
            "Give at least one a sample_weight and class_weight above zero."
        )


def _take_turns(runs: list[Run], seed: int, report: Callable[[Run], None]) -> None:
    cells = BATCH_CELLS if len(runs) == 1 else _SHARED_BATCH_CELLS
    active = {run: run.advance(seed, cells) for run in runs}
    while active:
        for run, steps in list(active.items()):
            ended_epoch = next(steps, None)
            if ended_epoch is None:
                del active[run]
            elif ended_epoch:
                report(run)


@contextmanager
def _progress(settings: Settings, n_neurons: int) -> Iterator[Callable[[Run], None]]:
    if not settings.progress:
        yield lambda run: None
        return
    with import_extra("tqdm", "progress").tqdm(unit="epoch") as bar:

        def report(run: Run) -> None:
            bar.total = run.budget * n_neurons
            bar.set_postfix_str(f"mistakes={run.mistakes[-1]}", refresh=False)
            bar.update()

        yield report
        bar.total = bar.n  # a run that stops early is complete too


def _result(run: Run) -> Result:
    return Result(
        run.for_user(run.state),
        run.rule.activation,
        run.rule.at_zero,
        tuple(run.mistakes),
        run.stop_reason,
        balance=run.lesson.balance,
        trace=run.recorder.trace() if run.recorder else None,
    )
