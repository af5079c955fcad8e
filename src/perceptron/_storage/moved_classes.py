"""A pickle names each class by its module. This answers for the modules that are gone."""

import functools
import importlib
import sys
from types import ModuleType

from .._types import Data


class Attributes:
    """Stands in for a class of 0.1.0, and only holds what the pickle gives it."""

    arguments: tuple[Data, ...]

    def __new__(cls, *arguments: Data) -> "Attributes":
        self = super().__new__(cls)
        self.arguments = arguments
        return self

    def __setstate__(self, state: Data) -> None:
        vars(self).update(state[1] if isinstance(state, tuple) else state)


# For each old module: its classes, and the module that has each now.
_MOVED = {
    "_estimator": {"Perceptron": "estimator"},
    "_one_vs_rest": {"OneVsRest": "wrappers"},
    "_trace.marking": {"Mark": "_marking.marking"},
    "_trace.sheet": {"Slip": "_marking.sheet"},
    "_trace.step": {
        "Setting": "_steps.old_steps",
        "Step": "_steps.step",
        "StepContext": "_steps.context",
        "StepWorking": "_steps.data",
        "Working": "_steps.old_steps",
    },
    "_trace.trace": dict.fromkeys(["Epoch", "Epochs", "Trace", "Worksheet"], "_trace"),
    "_training": {},
    "_training.result": {},
    "_training.state": {},
}
_GONE = ("Model", "Result", "State")


def _find(moved: dict[str, str], name: str) -> object:
    if name in moved:
        return getattr(importlib.import_module(f"perceptron.{moved[name]}"), name)
    if name in _GONE:
        return Attributes
    raise AttributeError(name)


for _name, _moved in _MOVED.items():
    _module = sys.modules[f"perceptron.{_name}"] = ModuleType(f"perceptron.{_name}")
    vars(_module)["__getattr__"] = functools.partial(_find, _moved)
