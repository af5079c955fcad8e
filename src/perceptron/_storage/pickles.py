"""What a pickle holds: the parameters, and the model as a plain document."""

from dataclasses import replace

from .._model.model import Model
from .._steps.step import as_plain, from_plain
from . import migrations, moved_classes  # noqa: F401 (importing it registers the old modules)
from .fields import Document
from .kernel import decode, encode
from .migrations import VERSION, from_version_1


def pack(attributes: Document) -> Document:
    model = attributes.get("_model")
    learnt = None
    if model:
        steps = [as_plain(log.steps) for log in model.logs]
        learnt = {**encode(model), "classes": model.classes, "steps": steps}
    kept = _without_learning(attributes)
    return {"version": VERSION, "attributes": kept, "model": learnt}


def unpack(state: Document) -> tuple[Document, Model | None]:
    """Give the estimator's attributes, and its model."""
    if "version" not in state:
        state = _of_first_release(state)
    if state["version"] > VERSION:
        raise ValueError("This pickle is from a newer release. Upgrade single-neuron.")
    learnt = state["model"]
    if not learnt:
        return state["attributes"], None
    learnt = migrations.migrated(learnt, state["version"])
    model = decode(learnt, learnt["classes"])
    pairs = zip(model.logs, learnt["steps"], strict=True)
    logs = tuple(log._replace(steps=from_plain(steps)) for log, steps in pairs)
    return state["attributes"], replace(model, logs=logs)


def _without_learning(attributes: Document) -> Document:
    """Give an estimator's attributes, but for its model, what is made from that, and its locks."""
    learnt = ("_model", "_stream", "_predictor", "_lock", "_file_lock")
    return {
        name: value
        for name, value in attributes.items()
        if name not in learnt and not name.endswith("_")
    }


def _of_first_release(attributes: Document) -> Document:
    """Release 0.1.0 pickled an estimator's attributes as they were."""
    learnt = None
    if model := attributes.get("_model"):
        learnt = from_version_1.document_of_pickle(model)
        learnt["steps"] = [as_plain(neuron["trace"]) for neuron in learnt["neurons"]]
    return {"version": 1, "attributes": _without_learning(attributes), "model": learnt}
