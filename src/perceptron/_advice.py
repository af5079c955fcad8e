"""The words of the `ConvergenceWarning`: what is left, why, and what to try."""

from collections.abc import Iterator

import numpy as np

from ._layer import CONVERGED, CYCLE, GRID, LABEL, STOP
from ._stopping import Judge, Run
from ._text import counted, number
from ._types import Array


def advice(judge: Judge, runs: list[Run], classes: Array) -> str | None:
    """Describe the first neuron that did not converge, if there is one."""
    failures = [run for run in runs if run.neuron[STOP] != CONVERGED]
    if not failures:
        return None
    run, subject, y = failures[0], "Training", "y"
    if len(runs) > 1:
        failed = classes[[int(each.neuron[LABEL]) for each in failures]].tolist()
        subject = f"The neurons for the classes {failed} did not converge. That for {failed[0]!r}"
        y = f"y == {failed[0]!r}"
    errors = int(judge.errors(run.unit))
    wrong = f"{errors:,} of {counted(len(judge.lesson.rows), 'record')} misclassified"
    stop = "in a cycle" if run.neuron[STOP] == CYCLE else "without converging"
    outcome = f"{subject} stopped {stop} after {counted(len(run.mistakes), 'epoch')}, with {wrong}."
    if not (errors or not run.rule.passive or run.settings.margin):
        outcome += " Some lie on the boundary, which at_zero='mistake' counts as wrong."
    remedies = _remedies(run, len(classes)) if errors or not run.rule.passive else ()
    return " ".join([outcome, *_causes(run, y), *remedies])


def _causes(run: Run, y: str) -> Iterator[str]:
    settings = run.settings
    if not run.rule.passive:
        if len(run.losses) > 1 and not run.losses[-1] <= run.losses[-2]:
            yield "The loss is rising: try a smaller learning_rate."
        else:
            yield "The loss has not settled: try a larger max_epochs or tol."
        return
    if run.neuron[STOP] != CYCLE:
        yield "A larger max_epochs helps only if a line separates the classes."
        if settings.margin:
            yield "A wide margin takes many epochs: try a smaller one, or a larger learning_rate."
    elif not settings.fit_bias and settings.initial_bias:
        yield "With a fixed bias, a cycle proves nothing: try a smaller learning_rate."
    else:
        line = "line" if settings.fit_bias else "line through the origin"
        proof = "so" if run.neuron[GRID] else "so, unless rounding is the cause,"
        yield f"The weights repeat, {proof} no {line} separates the classes."
    yield f"separability(X, {y}) tells whether they are linearly separable, and why."


def _remedies(run: Run, n_classes: int) -> Iterator[str]:
    settings, features = run.settings, run.judge.lesson.features
    n_rows = features.shape[0]
    if not settings.standardize and not features.is_sparse:
        sample = features.take(np.arange(0, n_rows, max(n_rows // 200, 1)))
        spread = sample.std(axis=0)
        varies = np.ptp(sample, axis=0) > 0
        if varies.any():
            smallest, largest = spread[varies].min(), spread[varies].max()
            if largest > 30 * smallest:
                yield (
                    f"The features' scales are far apart ({number(float(f'{smallest:.2g}'))} to "
                    f"{number(float(f'{largest:.2g}'))}): try standardize=True."
                )
            elif np.abs(sample.mean(axis=0)).max() > 30 * largest:
                yield "The features lie far from zero for their spread: try standardize=True."
    changes = np.count_nonzero(np.diff(run.judge.lesson.labels))
    if not settings.shuffle and n_rows >= 10 and changes < n_classes:
        yield "The rows are sorted by class: try shuffle=True."
    if run.rule.passive and settings.keep == "last":
        yield 'If the classes overlap, keep="average" or keep="best" gives better weights.'
