"""What `Perceptron` and `OneVsRest` share: check the input, call training, hold the result."""

import copy
import os
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from . import _prediction
from ._activations import LOW_TARGET
from ._errors import ConvergenceWarning, not_fitted
from ._inputs.features import Features
from ._inputs.frames import names_of
from ._inputs.labels import (
    Labels,
    infer_classes,
    plain,
    read_classes,
    read_labels,
    read_sample_weight,
    require_two,
)
from ._inputs.tables import read_record, read_table, read_values_of_record
from ._sklearn import ScikitLearnProtocol
from ._training import fitting, streaming
from ._training.result import Model
from ._training.settings import Settings, read_settings
from ._types import Array, Data, Floats

_PLAIN_LABELS = (int, float, str, np.integer, np.bool_)


class Classifier(ScikitLearnProtocol):
    """The methods and fitted attributes of both `Perceptron` and `OneVsRest`."""

    _model: Model | None = None

    def fit(self, X: Data, y: Data, sample_weight: Data = None, *, classes: Data = None) -> Self:
        """Train from the start. A call that fails or is interrupted leaves the model as it was.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n, d)
            The records, which are never modified.
        y : array-like of shape (n,)
            Their labels.
        sample_weight : array-like of shape (n,), optional
            Scales each record's updates. Zero skips the record.
        classes : array-like, optional
            All the labels, for when `y` lacks some.

        Raises
        ------
        ValueError
            If the data or a parameter is unusable, or the weights overflow.

        Warns
        -----
        ConvergenceWarning
            If training stops before it converges.
        """
        settings = self._settings()
        features = read_table(X)
        labels = self._labels(settings, y, features, classes, None)
        weights = read_sample_weight(sample_weight, features.shape[0])
        model, warning = fitting.fit(settings, features, labels, weights)
        self._publish(model)
        if warning:
            warnings.warn(warning, ConvergenceWarning, stacklevel=2)
        return self

    def partial_fit(
        self, X: Data, y: Data, classes: Data = None, sample_weight: Data = None
    ) -> Self:
        """Make one pass over the records, in their order, going on from the present weights.

        The arguments are those of `fit`. Give `classes` if the first chunk may lack a label.
        """
        features = read_table(X, *self._expected())
        self._publish(self._learn_chunk(self._settings(), features, y, classes, sample_weight))
        return self

    def learn_one(self, x: Data, y: Any, *, classes: Data = None) -> Self:
        """Learn from one record: a flat list or array, a sparse row, a dict or a pandas Series."""
        settings, model = self._settings(), self._model
        known = model.classes.tolist() if model else []
        is_plain = classes is None and settings.class_weight is None and not settings.trace
        if model and is_plain and isinstance(y, _PLAIN_LABELS) and y in known:
            record = read_values_of_record(x, *self._expected())
            streaming.learn_record(settings, model, record, known.index(y), self._adopt)
        else:
            features = read_record(x, *self._expected())
            self._publish(self._learn_chunk(settings, features, [y], classes, None))
        return self

    def predict(self, X: Data) -> Array:
        """Give each record's label, in an array of shape (n,)."""
        return _prediction.labels(self._fitted(), read_table(X, *self._expected()))

    def predict_one(self, x: Data) -> Any:
        """Give one record's label."""
        model = self._fitted()
        if len(model.results) > 1:
            return plain(_prediction.labels(model, read_record(x, *self._expected()))[0])
        return plain(_prediction.label(model, read_values_of_record(x, *self._expected())))

    def decision_function(self, X: Data) -> Floats:
        """Give z = w·x + b: shape (n,), or (n, classes) for three or more classes."""
        return _prediction.net_inputs(self._fitted(), read_table(X, *self._expected()))

    @property
    def predict_proba(self) -> Callable[[Data], Floats]:
        """`predict_proba(X)` gives each class's probability, shape (n, classes). Sigmoid only."""
        trained = self._model.results[0].activation if self._model else "sigmoid"
        if self._neuron_params()["activation"] != "sigmoid" or trained != "sigmoid":
            raise AttributeError("predict_proba needs a model trained with activation='sigmoid'.")

        def predict_proba(X: Data) -> Floats:
            return _prediction.probabilities(self.decision_function(X))

        return predict_proba

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """Give the share of records whose label is predicted right."""
        model, features = self._fitted(), read_table(X, *self._expected())
        labels = read_labels(y, features.shape)
        if not self._takes_many_classes:  # of many classes, training may have missed a rare one
            labels = labels.among(model.classes)
        weights = read_sample_weight(sample_weight, features.shape[0])
        return _prediction.accuracy(model, features, labels, weights)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `load`. The file is replaced whole or not at all."""
        from ._storage import write  # here, to keep `import perceptron` quick

        kind = "OneVsRest" if self._takes_many_classes else "Perceptron"
        self._settings()
        write(path, kind, self._neuron_params(), self._fitted())

    @property
    def classes_(self) -> Array:
        """The labels, sorted. Of two, the second is the high class."""
        return self._fitted().classes.copy()

    @property
    def coef_(self) -> Floats:
        """The weights, with a row for each neuron. Read-only."""
        return _read_only([result.neuron.weights for result in self._fitted().results])

    @property
    def intercept_(self) -> Floats:
        """The bias of each neuron. Read-only."""
        return _read_only([result.neuron.bias for result in self._fitted().results])

    @property
    def converged_(self) -> bool:
        """Whether every neuron converged."""
        return all(result.stop_reason == "converged" for result in self._fitted().results)

    @property
    def n_iter_(self) -> int:
        """The most epochs that a neuron ran."""
        return max(len(result.mistakes) for result in self._fitted().results)

    @property
    def n_features_in_(self) -> int:
        """The number of features."""
        return self._fitted().n_features

    @property
    def feature_names_in_(self) -> Array:
        """The column names, if the training data had any."""
        if names := names_of(self._fitted().columns):
            return np.array(names, dtype=object)
        raise AttributeError("There is no feature_names_in_, as the training data had no names.")

    def __copy__(self) -> Self:
        return copy.deepcopy(self)  # a sparse `learn_one` writes into the state's arrays

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def _neuron_params(self) -> dict[str, Any]:
        raise NotImplementedError

    def _settings(self) -> Settings:
        return read_settings(self._neuron_params())

    def _takes_sparse(self) -> bool:
        return not self._neuron_params()["standardize"]

    def _fitted(self) -> Model:
        if self._model is None:
            raise not_fitted(
                f"This {type(self).__name__} is not fitted yet. "
                "Call fit, partial_fit or learn_one first."
            )
        return self._model

    def _expected(self) -> tuple[Any, ...]:
        model = self._model
        return (model.n_features, model.columns, type(self).__name__) if model else ()

    def _adopt(self, model: Model) -> None:
        self._model = model

    def _publish(self, model: Model) -> None:
        self._adopt(model)
        # Dask-ML copies fitted attributes out of vars(). Here the properties take precedence.
        vars(self).update(classes_=self.classes_, coef_=self.coef_, intercept_=self.intercept_)

    def _labels(
        self, settings: Settings, y: Data, features: Features, classes: Data, known: Array | None
    ) -> Labels:
        labels = read_labels(y, features.shape)
        if classes is not None:
            stated = read_classes(classes)
            if known is not None and stated.tolist() != known.tolist():
                raise ValueError(
                    f"classes={stated.tolist()} differs from the model's {known.tolist()}. "
                    "To change the classes, start again with fit."
                )
            known = stated if known is None else known
        elif known is None:
            known = infer_classes(labels.classes, LOW_TARGET[settings.activation])
        if not self._takes_many_classes:
            require_two(known)
        return labels.among(known)

    def _learn_chunk(
        self, settings: Settings, features: Features, y: Data, classes: Data, sample_weight: Data
    ) -> Model:
        model = self._model
        if model and not features.shape[0] and np.shape(y) == (0,):
            return model
        labels = self._labels(settings, y, features, classes, model.classes if model else None)
        weights = read_sample_weight(sample_weight, features.shape[0])
        return streaming.learn_chunk(settings, model, features, labels, weights)


def _read_only(rows: list[Any]) -> Floats:
    array = np.array(rows)
    array.flags.writeable = False
    return array
