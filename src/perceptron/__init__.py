"""The perceptron: exact, self-explaining and fast.

To see what runs, read `rule.py`, then `visit` in `_core/visit.py`, then `fit` in `_fit/loop.py`.
"""

from . import plot
from ._activations import sigmoid, sign, step
from ._boundary import DecisionBoundary
from ._errors import ConvergenceWarning, DivergenceError, NotFittedError
from ._load import load
from ._marking.marking import Mark
from ._marking.sheet import Slip
from ._neuron import Neuron
from ._river import as_river
from ._separability.verdict import Separability, separability
from ._steps.step import Step
from ._trace import Epoch, Trace
from .estimator import Perceptron
from .kernel import KernelPerceptron
from .wrappers import MultiClass, OneVsRest

__version__ = "0.6.0"

__all__ = [
    "ConvergenceWarning",
    "DecisionBoundary",
    "DivergenceError",
    "Epoch",
    "KernelPerceptron",
    "Mark",
    "MultiClass",
    "Neuron",
    "NotFittedError",
    "OneVsRest",
    "Perceptron",
    "Separability",
    "Slip",
    "Step",
    "Trace",
    "as_river",
    "load",
    "plot",
    "separability",
    "sigmoid",
    "sign",
    "step",
]
