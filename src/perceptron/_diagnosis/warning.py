"""Whether `fit` warns, and in which words: what is wrong, why, and one recipe that works."""

from collections.abc import Iterator

import numpy as np

from .._encoder.dates import day_as_text
from .._encoder.encoder import Encoder
from .._engines.training_set import TrainingSet
from .._fit.evaluation import Evaluator
from .._fit.stopping import Convergence
from .._inputs.sparse import Sparse
from .._model.model import Model
from .._settings import Settings
from .._text import counted, number
from .._types import Array, Floats, Selection, StopReason
from .probe import Assessment
from .wild_cells import costly_wild_cell

_STRONGER_KERNEL = {
    "linear": 'No line may separate the classes: try kernel="rbf".',
    "poly": 'For a more flexible boundary, try a larger degree or kernel="rbf".',
    "rbf": "For a more flexible boundary, try a larger gamma.",
}


def diagnose(
    evaluator: Evaluator,
    runs: list[Convergence],
    model: Model,
    found: Assessment,
    columns: Selection,
) -> str | None:
    """Give the warning that is due to a model whose stop reasons are decided.

    `columns` are those of X that it was trained on.
    """
    settings = evaluator.settings
    options = settings.visit_options
    failed = _failed_submodels(model)
    if not settings.stop_early or not (failed or options.smooth):
        return None

    sentences = []
    wants_recipe = True
    if failed and not _runs_to_its_budget(settings):
        run = runs[failed[0]]
        stop = model.logs[failed[0]].stop_reason
        errors = int(evaluator.errors(run.submodel))
        sentences.append(_stopped(model, evaluator.data, errors, "misclassified"))
        if options.smooth:
            sentences += _why_the_loss_is_high(run, stop, found, failed[0])
        else:
            sentences += _why_no_clean_pass(run, stop, errors)
        wants_recipe = stop == "stalled" or not _is_exercise(settings, evaluator.data)
        if not wants_recipe and settings.max_epochs and stop == "max_epochs":
            return " ".join([*sentences, "If you meant to stop there, pass stop_early=False."])
        if options.passive and not _has_fixed_bias(settings) and len(run.neurons) <= 2:
            y = f"y == {_failed_labels(model)[0]!r}" if len(runs) > 1 else "y"
            call = f"separability(X, {y}{'' if settings.fit_bias else ', fit_bias=False'})"
            sentences.append(f"{call} tells whether they are linearly separable, and why.")
    if found.is_no_better_than_constant and options.sigmoid:
        sentences.append(_no_better_chances(found))
    elif found.is_no_better_than_constant:
        sentences.append(_no_better(found.accuracy, found.constant_accuracy))
    if (not sentences or options.smooth) and found.better_accuracy:
        sentences.append(
            f"The training accuracy is {found.accuracy:.2f}, but a line can reach "
            f"{found.better_accuracy:.2f}."
        )
    if wild := _wild_cell(found, columns, model.encoder):
        sentences.append(wild)
    elif sentences and wants_recipe:
        sentences += _recipe(settings, found)
    return " ".join(sentences) or None


def diagnose_kernel(
    settings: Settings, model: Model, data: TrainingSet, kernel: str, z: Floats, predicted: Array
) -> str | None:
    """Give the warning due to a kernel model, from its answers on the records that it visited."""
    failed = _failed_submodels(model)
    if not settings.stop_early or not failed:
        return None
    labels, weights = data.visited()
    first = failed[0]
    sentences = []
    if not _runs_to_its_budget(settings):
        y = np.where(labels == model.layer.constants.label[first], 1, -1)
        errors = np.count_nonzero(y * z[:, first] <= 0)
        sentences.append(_stopped(model, data, int(errors), "misclassified or on the boundary"))
    totals = np.bincount(labels, weights)
    credit = np.where(predicted == labels, 1 if weights is None else weights, 0)
    right = np.bincount(labels, credit).sum()
    if right <= totals.max():
        sentences.append(_no_better(right / totals.sum(), totals.max() / totals.sum()))
    if not sentences:
        return None
    sentences += [
        "The net inputs repeat, so more epochs cannot help."
        if model.logs[first].stop_reason == "cycle"
        else "A larger max_epochs helps only if this kernel separates the classes.",
        _STRONGER_KERNEL[kernel],
        "Standardize the features, and look for equal records with different labels.",
    ]
    is_on = {
        "fit_bias=True": settings.fit_bias,
        "shuffle=True": settings.shuffle,
        'keep="average"': settings.keep == "average",
    }
    if missing := [option for option, on in is_on.items() if not on]:
        sentences.append(f"If the classes overlap, use {', '.join(missing)}.")
    return " ".join(sentences)


def _runs_to_its_budget(settings: Settings) -> bool:
    """For these, to end without a clean pass or a settled loss is no failure."""
    tunes_from_zero = settings.is_fully_automatic and settings.initial_weights is None
    return settings.keep == "average" or tunes_from_zero or _is_pocket(settings)


def _is_pocket(settings: Settings) -> bool:
    return (settings.mode, settings.keep) == ("random_mistake", "best")


def _has_fixed_bias(settings: Settings) -> bool:
    return bool(not settings.fit_bias and np.any(settings.initial_bias))


def _is_exercise(settings: Settings, data: TrainingSet) -> bool:
    """Tell whether this is the textbook's rule on a few small numbers."""
    is_small = len(data.labels) <= 30 and data.features.shape[1] <= 10
    if not is_small or settings.standardize or settings.shuffle:
        return False
    block = Sparse.dense(data.features.take(data.rows))
    return bool(np.all(np.abs(block) <= 100))


def _failed_submodels(model: Model) -> list[int]:
    return [n for n, log in enumerate(model.logs) if log.stop_reason != "converged"]


def _failed_labels(model: Model) -> list[object]:
    codes = model.layer.constants.label[_failed_submodels(model)]
    return list(model.classes[codes.astype(int)].tolist())


def _stopped(model: Model, data: TrainingSet, errors: int, wrong: str) -> str:
    """Describe the first neuron that did not converge."""
    first = _failed_submodels(model)[0]
    subject = "Training"
    if len(model.logs) > 1:
        labels = _failed_labels(model)
        subject = f"The neurons for the classes {labels} did not converge. That for {labels[0]!r}"
    how = "in a cycle" if model.logs[first].stop_reason == "cycle" else "without converging"
    return (
        f"{subject} stopped {how} after {counted(len(model.mistakes(first)), 'epoch')}, with "
        f"{errors:,} of {counted(len(data.rows), 'record')} {wrong}."
    )


def _no_better(accuracy: float, constant_accuracy: float) -> str:
    return (
        "The model does no better than one constant answer: its training accuracy is "
        f"{accuracy:.2f}, and the commonest class alone gives {constant_accuracy:.2f}."
    )


def _no_better_chances(found: Assessment) -> str:
    if found.search and found.overfits:
        which, loss, constant_loss = "held-out", found.search.loss, found.search.constant_loss
    else:
        losses, constant_losses = found.log_losses
        which, loss, constant_loss = "training", losses.mean(), constant_losses.mean()
    return (
        f"The model does no better than one constant answer: its {which} log loss is {loss:.3f}, "
        f"and the classes' shares alone give {constant_loss:.3f}."
    )


def _wild_cell(found: Assessment, columns: Selection, encoder: Encoder | None) -> str | None:
    """Name the cell that has cost a standardised run a feature, if there is one."""
    model = found.model
    cell = costly_wild_cell(found, model.scaler) if model.scaler else None
    if cell is None:
        return None
    j = cell.column if isinstance(columns, slice) else int(columns[cell.column])
    name = model.columns[j] if model.columns else j
    shown = day_as_text if encoder and name in encoder.key_types.dates else number
    remedy = "Mend that cell or drop the row."
    if cell.n_others:
        remedy = (
            f"That value is in {counted(cell.n_others, 'other row')} too. If it stands for a gap, "
            "make those cells empty, which open_vocabulary=True takes."
        )
    return (
        f"X has {shown(cell.value)} at row {cell.row}, column {name!r}, where most values lie "
        f"from {shown(cell.low)} to {shown(cell.high)}. It squeezes them together, so the model "
        f"misses what they tell. {remedy} If the value is true, train on the column's logarithm "
        "or ranks."
    )


def _why_the_loss_is_high(
    run: Convergence, stop: StopReason, found: Assessment, n: int
) -> Iterator[str]:
    data = run.evaluator.data
    changes = np.count_nonzero(np.diff(data.labels))
    if not run.settings.shuffle and len(data.rows) >= 10 and changes < len(found.model.classes):
        yield "The rows are sorted by class, so the weights follow only the latest ones."
    if stop != "stalled":
        is_rising = len(run.losses) > 1 and not run.losses[-1] <= run.losses[-2]
        yield (
            "The loss is rising: try a smaller learning_rate."
            if is_rising and not run.options.tunes
            else "The loss has not settled: try a larger max_epochs."
        )
    elif gain := found.rescaling(n):
        has_not_risen = gain.loss <= run.losses[0] + 1e-9
        is_too_small = has_not_risen and gain.factor > 3
        yield (
            f"The loss has settled at {gain.loss:.2g}, but rescaling and shifting z would give "
            f"{gain.better_loss:.2g}: the learning_rate is too "
            f"{'small' if is_too_small else 'large'} for "
            "these records in this order."
        )
    else:
        yield "The loss has settled too soon, as when the features' scales are far apart."


def _why_no_clean_pass(run: Convergence, stop: StopReason, errors: int) -> Iterator[str]:
    settings, weights = run.settings, run.submodel.weights
    if not run.options.passive:
        yield "This rule moves the weights at every record, so it need not end on a clean pass."
        return
    if not (errors or settings.margin):
        yield "Some lie on the boundary, which at_zero='mistake' counts as wrong."
    if stop != "cycle":
        yield "A larger max_epochs helps only if a line separates the classes."
        if settings.margin:
            yield "A wide margin takes many epochs: try a smaller one, or a larger learning_rate."
    elif _has_fixed_bias(settings):
        yield "With a fixed bias, a cycle proves nothing: try a smaller learning_rate."
    else:
        line = "line" if settings.fit_bias else "line through the origin"
        proof = "so" if weights.grid[0] else "so, unless rounding is the cause,"
        yield f"The weights repeat, {proof} no {line} separates the classes."


def _recipe(settings: Settings, found: Assessment) -> Iterator[str]:
    """Name the parts of the recipe for real data that are not on yet."""
    options = settings.visit_options
    is_pocket = _is_pocket(settings)
    if not options.smooth and found.accuracy == 1:
        return
    is_on = {
        "fit_bias=True": settings.fit_bias,
        'rule="delta"': settings.rule == "delta" or options.passive,
        'mode="online"': options.online or is_pocket,
        "rate_decay=0": not options.decay,
        "l2=0": not found.may_be_held_back,
        "initial_weights=None": settings.initial_weights is None or not settings.standardize,
        'learning_rate="auto"': options.tunes or not options.smooth,
        "standardize=True": settings.standardize,
        "shuffle=True": settings.shuffle or is_pocket,
        'keep="average"': settings.keep == "average" or options.smooth or is_pocket,
    }
    if missing := [option for option, on in is_on.items() if not on]:
        yield f"For the best line on real data, use {', '.join(missing)}."
    elif found.better_accuracy or not found.is_no_better_than_constant:
        yield "A larger max_epochs may help."
    elif found.overfits:
        remedy = "a larger l2" if options.l2 else "l2=0.03"
        yield f"It fits its own records better. Try {remedy}, more records or other features."
    else:
        yield "No line may do better on these features: add others, or try KernelPerceptron."
