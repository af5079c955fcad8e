"""What a pickle holds: the parameters, and the model as a plain document."""

from dataclasses import replace
from typing import Any

from .._trace.step import as_plain, from_plain
from .._train.model import Model
from . import migrations
from .document import VERSION
from .kernel import decode, encode


def pack(attributes: dict[str, Any]) -> dict[str, Any]:
    model = attributes.get("_model")
    kept = {k: v for k, v in attributes.items() if k != "_model" and not k.endswith("_")}
    learnt = model and {
        **encode(model),
        "classes": model.classes,
        "steps": [as_plain(each.steps) for each in model.logs],
    }
    return {"version": VERSION, "attributes": kept, "model": learnt}


def unpack(state: dict[str, Any]) -> tuple[dict[str, Any], Model | None]:
    """Give the estimator's attributes, and its model."""
    if "version" not in state:
        state = migrations.read_pickle(state)
    if state["version"] > VERSION:
        raise ValueError("This pickle is from a newer release. Upgrade single-neuron.")
    if not (learnt := state["model"]):
        return state["attributes"], None
    if state["version"] == 2:
        learnt = migrations.from_version_2(learnt)
    model = decode(learnt, learnt["classes"])
    pairs = zip(model.logs, learnt["steps"], strict=True)
    logs = tuple(log._replace(steps=from_plain(steps)) for log, steps in pairs)
    return state["attributes"], replace(model, logs=logs)
