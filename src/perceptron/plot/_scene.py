"""A model with its records. The pictures ask a model about records only through this."""

import importlib
import math
from typing import Any, NamedTuple

import numpy as np

from .._activations import ACTIVATIONS
from .._base.classifier import Classifier
from .._base.reading import read_to_predict
from .._errors import NotFittedError
from .._inputs.features import Features
from .._inputs.frames import names_of
from .._inputs.labels import infer_classes, read_labels, require_two
from .._inputs.named import is_from
from .._inputs.sparse import Block, Sparse, for_scipy
from .._inputs.tables import read_table
from .._neuron import Neuron
from .._scaling.derived import on_axes
from .._scaling.scaler import Scaler
from .._text import input_names, one_line
from .._types import Array, Data, Floats, Indices
from ._style import PLAIN_TEXT


class Slice(NamedTuple):
    """The part of an open model's inputs where its derived features follow from its keys.

    There each has(key) is 1. A flag's key=0 is 1 less the flag, and a measurement's is 0.
    """

    names: tuple[str, ...]  # of all the model's features
    matrix: Floats  # a point's features are point @ matrix + offset
    offset: Floats
    rows: Indices  # the records of X that lie in it
    n_left_out: int

    def neuron(self, whole: Neuron) -> Neuron:
        """Give the neuron of the keys alone."""
        bias = math.fsum([whole.bias, *(whole.weights * self.offset)])
        return Neuron(self.matrix @ whole.weights, bias, whole.activation, whole.at_zero)

    def with_derived(self, points: Floats) -> Floats:
        return np.asarray(points @ self.matrix + self.offset)


class Scene(NamedTuple):
    model: Data  # a `Neuron`, if the model is a single one
    features: Features
    classes: Array
    codes: Array  # each record's position in `classes`
    margin: float
    frame_library: str  # "pandas" or "polars", for a pipeline that needs a frame
    slice: Slice | None = None  # if there is one, the records and a `Neuron` are those within it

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

    def records(self) -> Floats:
        """Give the records of a few inputs, as coordinates."""
        block = self.features.take(range(len(self.codes)))
        return block.toarray() if isinstance(block, Sparse) else block

    def label_axes(self, ax: Any) -> None:
        for axis, name in zip("xyz", input_names(self.names, self.features.shape[1]), strict=False):
            if self.names:
                getattr(ax, f"set_{axis}label")(one_line(name), **PLAIN_TEXT)
            else:
                getattr(ax, f"set_{axis}label")(f"$x_{name[1:]}$", parse_math=True)

    def scores(self, features: Features) -> Floats:
        """Give a column of scores for each class. With two classes, they are 0 and z."""
        if isinstance(self.model, Neuron):
            z = self.model._net_inputs(features)
        elif isinstance(self.model, Classifier):
            z = self.model._fitted().net_inputs(self._for_model(features))
        else:
            z = self._ask("decision_function", features.take(range(features.shape[0])))
        return np.column_stack([np.zeros(len(z)), z]) if z.ndim == 1 else z

    def net_inputs(self) -> Floats:
        """Give each record's z, for two classes."""
        return self.scores(self.features)[:, 1]

    def predict_codes(self, features: Features) -> Array:
        """Give the position in `classes` of each record's predicted class."""
        if isinstance(self.model, Neuron):
            return self.model._scorer.classify(features, self.model.at_zero == "positive")
        if isinstance(self.model, Classifier):
            return self.model._fitted().codes(self._for_model(features))
        labels = self._ask("predict", features.take(range(features.shape[0])))
        return np.searchsorted(self.classes, labels)

    def probabilities(self, rows: Floats) -> Floats:
        if isinstance(self.model, Neuron):
            high = self.model(rows)
            return np.column_stack([1 - high, high])
        return self._ask("predict_proba", self._for_model(Features(rows)).values)

    def support(self) -> Array:
        """Give the rows of a kernel's support records, if these are the training records."""
        last = steps_of(self.model)[-1]
        parts = getattr(last, "estimators_", [last])
        first_code = 1 if len(parts) == 1 else 0  # a lone neuron is the high class's
        rows = []
        for code, part in enumerate(parts, start=first_code):
            if hasattr(part, "support_"):
                # Each coefficient has its record's sign, which other records would not match.
                inside = part.support_.max(initial=0) < len(self.codes)
                high = np.ravel(part.dual_coef_) > 0
                if not (inside and np.array_equal(self.codes[part.support_] == code, high)):
                    return np.array([], np.intp)
                rows += part.support_.tolist()
        return np.unique(np.array(rows, np.intp))

    def _for_model(self, features: Features) -> Features:
        if self.slice is None:
            return features
        return Features(self.slice.with_derived(Sparse.dense(features.values)))

    def _ask(self, method: str, block: Block) -> Array:
        rows = for_scipy(block)
        if hasattr(self.model, "steps") and hasattr(self.model, "feature_names_in_"):
            # A pipeline that was trained on a frame may pick its columns by name.
            library = importlib.import_module(self.frame_library)
            rows = library.DataFrame(dict(zip(self.model.feature_names_in_, rows.T, strict=True)))
        return np.asarray(getattr(self.model, method)(rows))


def read_scene(model: Data, X: Data, y: Data) -> Scene:
    """Check the model, and read X and y as it would."""
    last = steps_of(model)[-1]
    if len(steps_of(model)) == 1 and _deriving_scaler(last):
        model = last  # a pipeline of this one step would be asked with has(key) as a key
    if not (isinstance(model, Neuron) or hasattr(last, "decision_function")):
        raise ValueError(
            "This draws a Neuron, a trained model or a pipeline that ends in one; got "
            f"{type(model).__name__}."
        )
    features = _read(model, X)
    scaler = _deriving_scaler(model)
    features.check_finite()
    labels = read_labels(y, features.shape)
    if isinstance(model, Neuron):
        classes = infer_classes(labels.classes, ACTIVATIONS[model.activation].low_target)
        require_two(classes)
    else:
        classes = last.classes_
    codes = labels.among(classes).codes
    margin = getattr(getattr(last, "estimator", last), "margin", 0.0)
    if len(classes) == 2 and hasattr(model, "estimators_") and hasattr(model, "coef_"):
        model = model.estimators_[0] if len(model.coef_) == 1 else model
    library = "polars" if is_from("polars", "DataFrame", X) else "pandas"
    scene = Scene(
        model=getattr(model, "neuron_", model),
        features=features,
        classes=classes,
        codes=codes,
        margin=margin,
        frame_library=library,
    )
    return _sliced(scene, scaler)


def _deriving_scaler(model: Data) -> Scaler | None:
    """Give the scaler of a model that has derived features, such as has(key)."""
    if not isinstance(model, Classifier):
        return None
    scaler = model._fitted().without_spare_columns().scaler
    return scaler if scaler and scaler.are_derived().any() else None


def _sliced(scene: Scene, scaler: Scaler | None) -> Scene:
    """Give a model of up to three keys an axis for each, and none for its derived features.

    A record in which a measurement is absent or 0 does not lie on such axes, so it is left out.
    """
    if scaler is None or np.count_nonzero(~scaler.are_derived()) > 3:
        return scene
    keys, matrix, offset = on_axes(scaler)

    records = scene.records()
    rows = np.flatnonzero((records[:, keys] @ matrix + offset == records).all(axis=1))
    if not len(rows):
        return scene
    names = scene.names or ()
    part = Slice(names, matrix, offset, rows, n_left_out=len(records) - len(rows))
    return scene._replace(
        model=part.neuron(scene.model) if isinstance(scene.model, Neuron) else scene.model,
        features=Features(records[np.ix_(rows, keys)], tuple(names[j] for j in keys)),
        codes=scene.codes[rows],
        slice=part,
    )


def fitted_attribute(model: object, name: str, kind: str) -> Data:
    """Give a fitted attribute, or refuse a model that has no such thing."""
    try:
        return getattr(model, name)
    except NotFittedError:
        raise
    except AttributeError:
        remedy = " Draw one of its estimators_." if hasattr(model, "estimators_") else ""
        raise ValueError(f"This draws {kind}; got {type(model).__name__}.{remedy}") from None


def steps_of(model: Data) -> list[Data]:
    """Give a pipeline's steps, or the model alone."""
    if not hasattr(model, "steps"):
        return [model]
    steps = [step for _, step in model.steps if not isinstance(step, str | None)]
    return [inner for step in steps for inner in steps_of(step)] or [model]


def _read(model: Data, X: Data) -> Features:
    """Give the records as the model reads them, with a column for each of its inputs."""
    first = steps_of(model)[0]
    owner = type(model).__name__
    if isinstance(model, Neuron):
        return read_table(X, len(model.weights), model.feature_names, owner)
    if not isinstance(first, Classifier):
        names = tuple(getattr(model, "feature_names_in_", ())) or None
        return read_table(X, getattr(model, "n_features_in_", None), names, owner)
    known = first._fitted()
    blocks = [each.values for each in read_to_predict(known, X, owner, is_whole=True)]
    if len(blocks) > 1:
        return Features(
            Sparse.stacked(list(map(Sparse.of, blocks)), known.n_features), known.columns
        )
    return Features(blocks[0], known.columns)
