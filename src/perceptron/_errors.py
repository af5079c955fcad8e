"""The library's exceptions and warnings."""

import functools
import importlib
import sys
from collections.abc import Callable, Sequence
from types import ModuleType

import numpy as np

from ._types import Floats


class ConvergenceWarning(UserWarning):
    """`fit` did not converge, or its model is poor. The message says why, and what to try."""


class DivergenceError(ValueError):
    """Training diverged. The message says how, and what to try.

    Attributes
    ----------
    losses : sequence of float
        In `fit`, the loss of each epoch so far.
    """

    losses: Sequence[float] = ()


class NotFittedError(ValueError, AttributeError):
    """A model was used before it was trained."""

    def __reduce__(self) -> tuple[Callable[[str], "NotFittedError"], tuple[object, ...]]:
        # The subclass made below has no importable name.
        return not_fitted, self.args


class UnavailableError(ValueError, AttributeError):
    """A refusal like any other, and a missing method for libraries that look for one."""


class NotANumberError(ValueError, TypeError):
    """A ValueError like every refusal of data, and a TypeError as scikit-learn expects."""


def not_fitted(message: str) -> NotFittedError:
    """Make an error that is also scikit-learn's NotFittedError, once that is loaded."""
    theirs = sys.modules.get("sklearn.exceptions")
    if theirs is None:
        return NotFittedError(message)
    joint_class = _joined_with(theirs.NotFittedError)
    return joint_class(message)


@functools.cache
def _joined_with(other: type) -> type[NotFittedError]:
    return type("NotFittedError", (NotFittedError, other), {"__module__": "perceptron"})


def diverged(symptom: str, could_tune: bool = False) -> DivergenceError:
    other = ', or with learning_rate="auto", which sets its own' if could_tune else ""
    return DivergenceError(
        f"Training diverged: {symptom}. Start afresh with a smaller learning_rate{other}."
    )


def require_finite_weights(*arrays: Floats) -> None:
    if not all(np.isfinite(values).all() for values in arrays):
        raise diverged("the weights overflowed float64")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except Exception as error:  # a package built for another NumPy can raise anything
        package = module.partition(".")[0]
        is_absent = isinstance(error, ModuleNotFoundError) and error.name in (module, package)
        if not is_absent:
            raise ImportError(
                f"This needs {package}, which is installed but fails to import "
                f"({type(error).__name__}: {error}). Upgrade or reinstall it."
            ) from error
        raise ImportError(
            f"This needs {package}, which comes with the {extra!r} extra: "
            f'pip install "single-neuron[{extra}]", or pip install ".[{extra}]" in a clone.'
        ) from error
