"""Whether a kernel model's `fit` warns, and in which words."""

import numpy as np

from .._layer import CONVERGED, CYCLE, LABEL, STOP
from .._lesson import Lesson
from .._settings import Settings
from .._text import counted
from .._types import Floats
from .model import KernelModel, winners

_STRONGER = {
    "linear": 'No line may separate the classes: try kernel="rbf".',
    "poly": 'For a more flexible boundary, try a larger degree or kernel="rbf".',
    "rbf": "For a more flexible boundary, try a larger gamma.",
}


def verdict(settings: Settings, model: KernelModel, lesson: Lesson, z: Floats) -> str | None:
    """Give the warning due. `z` has the net inputs of the records that were visited."""
    neurons, (labels, weights) = model.layer.neurons, lesson.visited()
    failed = np.flatnonzero(neurons[:, STOP] != CONVERGED)
    if not (settings.stop_early and len(failed)):
        return None
    sentences, first, is_planned = [], failed[0], settings.keep == "average"
    is_cycle = neurons[first, STOP] == CYCLE
    if not is_planned:
        names = model.classes[neurons[failed, LABEL].astype(int)].tolist()
        many = f"The neurons for the classes {names} did not converge. That for {names[0]!r}"
        errors = np.sum(np.where(labels == neurons[first, LABEL], 1, -1) * z[:, first] <= 0)
        sentences.append(
            f"{many if len(neurons) > 1 else 'Training'} stopped "
            f"{'in a cycle' if is_cycle else 'without converging'} after "
            f"{counted(len(model.mistakes(first)), 'epoch')}, with {errors:,} of "
            f"{counted(len(labels), 'record')} misclassified or on the boundary."
        )
    shares = np.bincount(labels, weights)
    right = np.bincount(labels, (winners(z) == labels) * (1 if weights is None else weights))
    if right.sum() <= shares.max():
        sentences.append(
            "The model does no better than one constant answer: its training accuracy is "
            f"{right.sum() / shares.sum():.2f}, and the commonest class alone gives "
            f"{shares.max() / shares.sum():.2f}."
        )
    if not sentences:
        return None
    sentences += [
        "The net inputs repeat, so more epochs cannot help."
        if is_cycle
        else "A larger max_epochs helps only if this kernel separates the classes.",
        _STRONGER[model.support.kernel.kernel],
        "Standardize the features, and look for equal records with different labels.",
    ]
    is_on = {
        "fit_bias=True": settings.fit_bias,
        "shuffle=True": settings.shuffle,
        'keep="average"': is_planned,
    }
    if missing := [option for option, on in is_on.items() if not on]:
        sentences.append(f"If the classes overlap, use {', '.join(missing)}.")
    return " ".join(sentences)
