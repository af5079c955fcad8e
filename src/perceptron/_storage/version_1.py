"""Read what release 0.1.0 stored. Its pickles name classes and modules that are gone."""

import importlib
import sys
from types import ModuleType
from typing import Any


class _Attributes:
    """Takes the place of a class of 0.1.0, and only holds what the pickle gives it."""

    arguments: tuple[Any, ...]

    def __new__(cls, *arguments: Any) -> "_Attributes":
        self = super().__new__(cls)
        self.arguments = arguments
        return self

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state[1] if isinstance(state, tuple) else state)


def _find(name: str) -> Any:
    if name in ("Perceptron", "OneVsRest"):
        return getattr(importlib.import_module("perceptron"), name)
    if name in ("Model", "Result", "State"):
        return _Attributes
    raise AttributeError(name)


for _name in ("_estimator", "_one_vs_rest", "_training", "_training.result", "_training.state"):
    _module = sys.modules[f"perceptron.{_name}"] = ModuleType(f"perceptron.{_name}")
    vars(_module)["__getattr__"] = _find


def read_pickle(attributes: dict[str, Any]) -> dict[str, Any]:
    """Give an estimator's attributes the form of a pickle of version 1."""
    kept = {k: v for k, v in attributes.items() if k != "_model" and not k.endswith("_")}
    learnt = None
    if attributes.get("_model"):
        classes, columns, results = attributes["_model"].arguments
        learnt = {
            "classes": classes,
            "columns": columns and list(columns),
            "n_features": len(results[0].state.weights),
            "neurons": list(map(_neuron, results)),
            "steps": [result.trace for result in results],
        }
    return {"version": 1, "attributes": kept, "model": learnt}


def _neuron(result: Any) -> dict[str, Any]:
    state, average = result.state, None
    if state.lag is not None:
        average = {"visits": state.visits, "lag": state.lag.tolist(), "bias_lag": state.bias_lag}
    return {
        **vars(result),
        "weights": state.weights.tolist(),
        "bias": state.bias,
        "decimal_places": state.places,
        "average": average,
        "balance": result.balance and list(result.balance),
        "updates": int(state.updates),
        "mistakes": list(map(int, result.mistakes)),
    }
