"""Turn a saved file back into a model."""

import os
from typing import Any

from ._storage.file import read
from .estimator import Perceptron
from .wrappers import OneVsRest


def load(path: str | os.PathLike[str]) -> Any:
    """Read the `Perceptron` or `OneVsRest` that `save` wrote. Nothing in the file is run as code.

    Raises
    ------
    ValueError
        If the file is truncated, foreign, inconsistent or from a newer release.
    OSError
        If the file cannot be read.
    """
    kind, params, model = read(path)
    neuron = Perceptron(**params)
    estimator = neuron if kind == "Perceptron" else OneVsRest(neuron)
    estimator._publish(model)
    return estimator
