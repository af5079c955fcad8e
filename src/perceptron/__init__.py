"""The perceptron: exact, self-explaining and fast. The learning rule is in `_training/rule.py`."""

from ._activations import sigmoid, sign, step
from ._boundary import DecisionBoundary
from ._errors import ConvergenceWarning, NotFittedError
from ._neuron import Neuron

__version__ = "0.1.0"
