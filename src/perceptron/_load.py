"""Turn a saved file back into a model."""

import os
from typing import Any

from ._storage.file import KERNEL_KINDS, read
from ._train.model import Model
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


def _build(kind: str, params: dict[str, Any], model: Model, document: dict[str, Any]) -> Any:
    estimator: Any = KernelPerceptron() if kind in KERNEL_KINDS else Perceptron()
    estimator.set_params(**params)
    if kind.endswith("OneVsRest"):
        estimator = OneVsRest(estimator, document.get("n_jobs"))
    elif kind == "MultiClass":
        estimator = MultiClass(estimator, document.get("open_classes", False))
    estimator._settings()
    estimator._publish(model)
    return estimator
