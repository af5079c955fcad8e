"""Whether `fit` warns, and in which words: what is wrong, why, and one recipe that works."""

from collections.abc import Iterator

import numpy as np

from ._judge import Judge
from ._layer import CONVERGED, CYCLE, GRID, LABEL, MAX_EPOCHS, STALLED, STOP
from ._model import Model
from ._review import Review
from ._settings import Settings
from ._stopping import Run
from ._text import counted


def verdict(judge: Judge, runs: list[Run], model: Model) -> str | None:
    """Let "converged" stand only for weights with little left to gain. Give the warning due."""
    settings, stops = judge.settings, model.layer.neurons[: len(runs), STOP]
    rule = settings.learning_rule
    if not rule.smooth and ((stops == CONVERGED).all() or not settings.stop_early):
        return None
    review = Review(settings, model, judge.lesson)
    if rule.smooth:
        for n in range(len(stops)):
            if stops[n] == CONVERGED or rule.tunes:
                failure = STALLED if stops[n] == CONVERGED else MAX_EPOCHS
                stops[n] = failure if review.rescaling(n) else CONVERGED
    if rule.smooth and (stops == CONVERGED).all() and review.reachable:
        stops[:] = STALLED
    if not settings.stop_early:
        return None

    failed = np.flatnonzero(stops != CONVERGED).tolist()
    # An average and a self-tuned neuron have a budget that is meant to end the run.
    is_planned = settings.keep == "average" or settings.is_recipe
    sentences = [] if is_planned or not failed else list(_failure(runs, failed, model, review))
    if review.is_no_better_than_constant:
        sentences.append(
            f"The model does no better than one constant answer: its training accuracy is "
            f"{review.accuracy:.2f}, and the commonest class alone gives {review.constant:.2f}."
        )
    if (not sentences or rule.smooth) and review.reachable:
        sentences.append(
            f"The training accuracy is {review.accuracy:.2f}, but a line can reach "
            f"{review.reachable:.2f}."
        )
    return " ".join([*sentences, *_recipe(settings, review)]) if sentences else None


def _failure(runs: list[Run], failed: list[int], model: Model, review: Review) -> Iterator[str]:
    """Describe the first neuron that did not converge."""
    run, stop = runs[failed[0]], model.layer.neurons[failed[0], STOP]
    subject, y = "Training", "y"
    if len(runs) > 1:
        labels = model.classes[model.layer.neurons[failed, LABEL].astype(int)].tolist()
        subject = f"The neurons for the classes {labels} did not converge. That for {labels[0]!r}"
        y = f"y == {labels[0]!r}"
    errors, lesson = int(run.judge.errors(run.unit)), run.judge.lesson
    yield (
        f"{subject} stopped {'in a cycle' if stop == CYCLE else 'without converging'} after "
        f"{counted(len(run.mistakes), 'epoch')}, with {errors:,} of "
        f"{counted(len(lesson.rows), 'record')} misclassified."
    )
    if not run.rule.smooth:
        yield from _why_no_clean_pass(run, errors, y)
        return
    changes = np.count_nonzero(np.diff(lesson.labels))
    if not run.settings.shuffle and len(lesson.rows) >= 10 and changes < len(model.classes):
        yield "The rows are sorted by class, so the weights follow only the latest ones."
    if stop != STALLED:
        is_rising = len(run.losses) > 1 and not run.losses[-1] <= run.losses[-2]
        yield (
            "The loss is rising: try a smaller learning_rate."
            if is_rising and not run.rule.tunes
            else "The loss has not settled: try a larger max_epochs."
        )
    elif run.rule.smooth and (gain := review.rescaling(failed[0])):
        yield (
            f"The loss has settled at {gain.loss:.2g}, but rescaling and shifting z would give "
            f"{gain.better_loss:.2g}: the learning_rate is too "
            f"{'small' if gain.loss <= run.losses[0] + 1e-9 and gain.factor > 3 else 'large'} for "
            "these records in this order."
        )
    else:
        yield "The loss has settled too soon, as when the features' scales are far apart."


def _why_no_clean_pass(run: Run, errors: int, y: str) -> Iterator[str]:
    settings = run.settings
    is_offset = not settings.fit_bias and np.any(settings.initial_bias)
    if not run.rule.passive:
        yield "This rule moves the weights at every record, so it need not end on a clean pass."
        return
    if not (errors or settings.margin):
        yield "Some lie on the boundary, which at_zero='mistake' counts as wrong."
    if run.neuron[STOP] != CYCLE:
        yield "A larger max_epochs helps only if a line separates the classes."
        if settings.margin:
            yield "A wide margin takes many epochs: try a smaller one, or a larger learning_rate."
    elif is_offset:
        yield "With a fixed bias, a cycle proves nothing: try a smaller learning_rate."
    else:
        line = "line" if settings.fit_bias else "line through the origin"
        proof = "so" if run.neuron[GRID] else "so, unless rounding is the cause,"
        yield f"The weights repeat, {proof} no {line} separates the classes."
    if not is_offset and len(run.unit.neurons) <= 2:
        question = f"X, {y}" + ("" if settings.fit_bias else ", fit_bias=False")
        yield f"separability({question}) tells whether they are linearly separable, and why."


def _recipe(settings: Settings, review: Review) -> Iterator[str]:
    """Name the parts of the recipe that are not on yet."""
    rule = settings.learning_rule
    if not rule.smooth and review.accuracy == 1:
        return
    is_on = {
        "fit_bias=True": settings.fit_bias,
        'rule="delta"': settings.rule == "delta" or rule.passive,
        'mode="online"': rule.online,
        "rate_decay=0": not rule.decay,
        "l2=0": not (rule.l2 and review.is_no_better_than_constant),
        "initial_weights=None": settings.initial_weights is None or not settings.standardize,
        'learning_rate="auto"': rule.tunes or not rule.smooth,
        "standardize=True": settings.standardize,
        "shuffle=True": settings.shuffle,
        'keep="average"': settings.keep == "average" or rule.smooth,
    }
    if missing := [option for option, on in is_on.items() if not on]:
        yield f"For the best line on real data, use {', '.join(missing)}."
    elif review.reachable and not review.is_centred:
        yield (
            "Sparse columns are scaled but not centred: subtract their means from those that "
            "are seldom zero, or pass a dense table with no open_vocabulary."
        )
    elif review.reachable or not review.is_no_better_than_constant:
        yield "A larger max_epochs may help."
    else:
        yield "No line may do better on these features: add others, or try KernelPerceptron."
