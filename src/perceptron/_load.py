"""Turn a saved file back into a model."""

import os
from typing import Any

from ._storage.file import read
from .estimator import Perceptron
from .wrappers import MultiClass, OneVsRest


def load(path: str | os.PathLike[str]) -> Any:
    """Read the model that `save` wrote. Nothing in the file is run as code.

    Raises
    ------
    ValueError
        If the file is truncated, foreign, inconsistent or from a newer release.
    OSError
        If the file cannot be read.
    """
    kind, params, model, n_jobs = read(path)
    neuron = Perceptron(**params)
    estimator = (
        neuron
        if kind == "Perceptron"
        else MultiClass(neuron)
        if kind == "MultiClass"
        else OneVsRest(neuron, n_jobs)
    )
    estimator._publish(model)
    return estimator
