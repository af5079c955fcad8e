"""Turn a saved file back into a model."""

import os
from typing import Any

from ._model import Model
from ._storage.file import KERNEL_KINDS, read
from .estimator import Perceptron
from .kernel import KernelPerceptron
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
    return read(path, _build)


def _build(kind: str, params: dict[str, Any], model: Model, n_jobs: int | None) -> Any:
    neuron: Any = (KernelPerceptron if kind in KERNEL_KINDS else Perceptron)().set_params(**params)
    estimator = (
        OneVsRest(neuron, n_jobs)
        if kind.endswith("OneVsRest")
        else MultiClass(neuron)
        if kind == "MultiClass"
        else neuron
    )
    estimator._settings()
    estimator._publish(model)
    return estimator
