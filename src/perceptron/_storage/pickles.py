"""What a pickle holds: the parameters, and the model as a plain document."""

from dataclasses import replace
from typing import Any

from .._model import Model
from .._trace.step import as_plain, from_plain
from . import version_1
from .document import VERSION
from .kernel import decode, encode


def pack(attributes: dict[str, Any]) -> dict[str, Any]:
    model = attributes.get("_model")
    kept = {k: v for k, v in attributes.items() if k != "_model" and not k.endswith("_")}
    learnt = model and {
        **encode(model),
        "classes": model.classes,
        "steps": [as_plain(each.steps) for each in model.histories],
    }
    return {"version": VERSION, "attributes": kept, "model": learnt}


def unpack(state: dict[str, Any]) -> tuple[dict[str, Any], Model | None]:
    """Give the estimator's attributes, and its model."""
    if "version" not in state:
        state = version_1.read_pickle(state)
    if state["version"] > VERSION:
        raise ValueError("This pickle is from a newer release. Upgrade single-neuron.")
    if not (learnt := state["model"]):
        return state["attributes"], None
    model = decode(learnt, learnt["classes"])
    pairs = zip(model.histories, learnt["steps"], strict=True)
    histories = tuple(history._replace(steps=from_plain(steps)) for history, steps in pairs)
    return state["attributes"], replace(model, histories=histories)
