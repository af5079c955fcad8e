"""What a pickle holds: the parameters, and the model as a plain document."""

from dataclasses import replace

from .._model.model import Model
from .._steps.step import as_plain, from_plain
from . import migrations, moved_classes  # noqa: F401 (importing it registers the old modules)
from .document import VERSION
from .fields import Document
from .kernel import decode, encode


def pack(attributes: Document) -> Document:
    model = attributes.get("_model")
    learnt = None
    if model:
        steps = [as_plain(log.steps) for log in model.logs]
        learnt = {**encode(model), "classes": model.classes, "steps": steps}
    kept = migrations.without_learning(attributes)
    return {"version": VERSION, "attributes": kept, "model": learnt}


def unpack(state: Document) -> tuple[Document, Model | None]:
    """Give the estimator's attributes, and its model."""
    if "version" not in state:
        state = migrations.read_pickle(state)
    if state["version"] > VERSION:
        raise ValueError("This pickle is from a newer release. Upgrade single-neuron.")
    learnt = state["model"]
    if not learnt:
        return state["attributes"], None
    if state["version"] < VERSION:
        learnt = migrations.from_version_2_or_3(learnt, state["version"])
    model = decode(learnt, learnt["classes"])
    pairs = zip(model.logs, learnt["steps"], strict=True)
    logs = tuple(log._replace(steps=from_plain(steps)) for log, steps in pairs)
    return state["attributes"], replace(model, logs=logs)
