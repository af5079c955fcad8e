"""The words of the `ConvergenceWarning`: what is left, why, and what to try."""

from collections.abc import Iterator

import numpy as np

from .._inputs.labels import Labels
from .._text import counted, number
from .result import Model
from .run import Run


def advice(run: Run, model: Model, labels: Labels) -> str:
    """Describe `run`, the first of the model's neurons that did not converge."""
    subject, y = "Training", "y"
    if len(model.results) > 1:
        pairs = zip(model.classes.tolist(), model.results, strict=True)
        failed = [label for label, result in pairs if result.stop_reason != "converged"]
        subject = f"The neurons for the classes {failed} did not converge. That for {failed[0]!r}"
        y = f"y == {failed[0]!r}"
    errors = int(run.errors())
    wrong = f"{errors:,} of {counted(len(run.lesson.rows), 'record')} misclassified"
    stop = "in a cycle" if run.stop_reason == "cycle" else "without converging"
    outcome = f"{subject} stopped {stop} after {counted(len(run.mistakes), 'epoch')}, with {wrong}."
    if not (errors or run.rule.smooth or run.settings.margin):
        outcome += " Some lie on the boundary, which at_zero='mistake' counts as wrong."
    remedies = _remedies(run, labels) if errors or run.rule.smooth else ()
    return " ".join([outcome, *_causes(run, y), *remedies])


def _causes(run: Run, y: str) -> Iterator[str]:
    settings = run.settings
    if run.rule.smooth:
        if len(run.losses) > 1 and not run.losses[-1] <= run.losses[-2]:
            yield "The loss is rising: try a smaller learning_rate."
        else:
            yield "The loss has not settled: try a larger max_epochs or tol."
        return
    if run.stop_reason != "cycle":
        yield "A larger max_epochs helps only if a line separates the classes."
        if settings.margin:
            yield "A wide margin takes many epochs: try a smaller one, or a larger learning_rate."
    elif not settings.fit_bias and settings.initial_bias:
        yield "With a fixed bias, a cycle proves nothing: try a smaller learning_rate."
    else:
        line = "line" if settings.fit_bias else "line through the origin"
        proof = "so" if run.rule.grid else "so, unless rounding is the cause,"
        yield f"The weights repeat, {proof} no {line} separates the classes."
    yield f"separability(X, {y}) tells whether they are linearly separable, and why."


def _remedies(run: Run, labels: Labels) -> Iterator[str]:
    settings, features = run.settings, run.given.features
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
    changes = np.count_nonzero(labels.codes[1:] != labels.codes[:-1])
    if not settings.shuffle and n_rows >= 10 and changes < len(labels.classes):
        yield "The rows are sorted by class: try shuffle=True."
    if not run.rule.smooth and settings.keep == "last":
        yield 'If the classes overlap, keep="average" or keep="best" gives better weights.'
