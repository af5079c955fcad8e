"""The perceptron: exact, self-explaining and fast. The learning rule is in `_training/rule.py`."""

import importlib
from typing import TYPE_CHECKING

from ._activations import sigmoid, sign, step
from ._boundary import DecisionBoundary
from ._errors import ConvergenceWarning, NotFittedError
from ._estimator import Perceptron
from ._load import load
from ._neuron import Neuron
from ._one_vs_rest import OneVsRest

if TYPE_CHECKING:
    from . import plot
    from ._separability.verdict import Separability, separability
    from ._trace.step import Step
    from ._trace.trace import Epoch, Trace
else:
    _HOMES = dict.fromkeys(["Separability", "separability"], "._separability.verdict")
    _HOMES |= dict.fromkeys(["Epoch", "Step", "Trace"], "._trace.trace")

    def __getattr__(name: str) -> object:
        """Load on first use the parts that explain a run, to keep `import perceptron` quick."""
        if name == "plot":
            return importlib.import_module(".plot", __name__)
        if name in _HOMES:
            return getattr(importlib.import_module(_HOMES[name], __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


__version__ = "0.1.0"

__all__ = [
    "ConvergenceWarning",
    "DecisionBoundary",
    "Epoch",
    "Neuron",
    "NotFittedError",
    "OneVsRest",
    "Perceptron",
    "Separability",
    "Step",
    "Trace",
    "load",
    "plot",
    "separability",
    "sigmoid",
    "sign",
    "step",
]
