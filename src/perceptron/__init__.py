"""The perceptron: exact, self-explaining and fast. The learning rule is in `_training/rule.py`."""

from . import plot
from ._activations import sigmoid, sign, step
from ._boundary import DecisionBoundary
from ._errors import ConvergenceWarning, NotFittedError
from ._estimator import Perceptron
from ._load import load
from ._neuron import Neuron
from ._one_vs_rest import OneVsRest
from ._separability.verdict import Separability, separability
from ._trace.step import Step
from ._trace.trace import Epoch, Trace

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
