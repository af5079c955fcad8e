"""A model and its records, read through public names into what every view needs."""

import importlib
from typing import Any, NamedTuple

import numpy as np

from .._activations import LOW_TARGET
from .._inputs.features import Features
from .._inputs.frames import is_from, names_of
from .._inputs.labels import infer_classes, read_labels, require_two
from .._inputs.tables import read_table
from .._neuron import Neuron
from .._text import input_names, one_line
from .._types import Array, Data, Floats
from ._style import LITERAL


class Scene(NamedTuple):
    model: Any  # a `Neuron` wherever one says it all
    features: Features
    classes: Array
    codes: Array  # each record's class, by its number
    margin: float
    frames: str  # the library whose frames a pipeline is given

    @property
    def names(self) -> tuple[str, ...] | None:
        return names_of(self.features.columns)

    @property
    def labels(self) -> list[str]:
        return [one_line(str(label)) for label in self.classes.tolist()]

    @property
    def is_sigmoid(self) -> bool:
        if isinstance(self.model, Neuron):
            return self.model.activation == "sigmoid"
        return hasattr(self.model, "predict_proba")

    def records(self) -> Any:
        block = self.features.take(range(len(self.codes)))
        if not self.features.is_sparse:
            return block
        return block.toarray() if block.shape[1] <= 3 else block.to_scipy()

    def label_axes(self, ax: Any) -> None:
        for axis, name in zip("xyz", input_names(self.names, self.features.shape[1]), strict=False):
            if self.names:
                getattr(ax, f"set_{axis}label")(one_line(name), **LITERAL)
            else:
                getattr(ax, f"set_{axis}label")(f"$x_{name[1:]}$", parse_math=True)

    def scores(self, rows: Floats) -> Floats:
        """Give a column for each class. Of two, the high class leads by z."""
        if isinstance(self.model, Neuron):
            z = self.model.net_input(rows)
        else:
            z = self._ask("decision_function", rows)
        return np.column_stack([np.zeros(len(z)), z]) if z.ndim == 1 else np.asarray(z)

    def net_inputs(self) -> Floats:
        """Give each record's z, for two classes."""
        return np.diff(self.scores(self.records()))[:, 0]

    def winners(self, rows: Floats | None = None) -> Array:
        rows = self.records() if rows is None else rows
        if isinstance(self.model, Neuron):
            return np.asarray(self.model.predict(rows) == 1, np.intp)
        return np.searchsorted(self.classes, self._ask("predict", rows))

    def probabilities(self, rows: Floats) -> Floats:
        if isinstance(self.model, Neuron):
            high = self.model(rows)
            return np.column_stack([1 - high, high])
        return self._ask("predict_proba", rows)

    def support(self) -> Array:
        """Give the rows of a kernel's support records, if these are the training records."""
        last = _last_step(self.model)
        parts, rows = getattr(last, "estimators_", [last]), []
        for code, part in enumerate(parts, start=len(parts) == 1):
            if hasattr(part, "support_"):
                # Each coefficient has its record's sign, which other records would not match.
                inside = part.support_.max(initial=0) < len(self.codes)
                high = np.ravel(part.dual_coef_) > 0
                if not (inside and np.array_equal(self.codes[part.support_] == code, high)):
                    return np.array([], np.intp)
                rows += part.support_.tolist()
        return np.unique(np.array(rows, np.intp))

    def _ask(self, method: str, rows: Any) -> Array:
        if hasattr(self.model, "steps") and hasattr(self.model, "feature_names_in_"):
            # A pipeline that was trained on a frame may pick its columns by name.
            library = importlib.import_module(self.frames)
            rows = library.DataFrame(dict(zip(self.model.feature_names_in_, rows.T, strict=True)))
        return np.asarray(getattr(self.model, method)(rows))


def read_scene(model: Any, X: Data, y: Data) -> Scene:
    last, owner = _last_step(model), type(model).__name__
    if isinstance(model, Neuron):
        features = read_table(X, len(model.weights), names_of_inputs(model), owner)
        classes = read_labels(y, features.shape).classes
        classes = infer_classes(classes, LOW_TARGET[model.activation])
        require_two(classes)
    elif hasattr(last, "decision_function"):
        classes = last.classes_
        features = read_table(
            X, getattr(model, "n_features_in_", None), names_of_inputs(model), owner
        )
    else:
        raise ValueError(
            f"This draws a Neuron, a trained model or a pipeline that ends in one; got {owner}."
        )
    features.reach()
    codes = read_labels(y, features.shape).among(classes).codes
    margin = getattr(getattr(last, "estimator", last), "margin", 0.0)
    if len(classes) == 2 and hasattr(model, "estimators_") and hasattr(model, "coef_"):
        model = model.estimators_[0] if len(model.coef_) == 1 else model
    frames = "polars" if is_from("polars", "DataFrame", X) else "pandas"
    return Scene(getattr(model, "neuron_", model), features, classes, codes, margin, frames)


def names_of_inputs(model: Any) -> tuple[str, ...] | None:
    if isinstance(model, Neuron):
        return model.feature_names
    return tuple(getattr(model, "feature_names_in_", ())) or None


def _last_step(model: Any) -> Any:
    return _last_step(model.steps[-1][1]) if hasattr(model, "steps") else model
