"""What every estimator has beside training: fitted attributes, scoring, saving and pickling."""

import os
import sys
from collections.abc import Callable, Mapping
from types import MethodType
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from ._activations import LOW_TARGET, log_probabilities, probabilities
from ._errors import UnavailableError, not_fitted
from ._inputs.dicts import is_list_of_dicts, read_open
from ._inputs.features import Features
from ._inputs.labels import (
    Labels,
    accuracy,
    infer_classes,
    plain,
    read_classes,
    read_labels,
    read_sample_weight,
    require_two,
)
from ._inputs.matrices import is_matrix
from ._inputs.tables import read_record, read_table
from ._layer import CONVERGED, STOP, UPDATES
from ._model import Model
from ._settings import Settings, read_settings
from ._sklearn import ScikitLearnProtocol
from ._storage import file, pickles
from ._trace.trace import Trace
from ._types import Array, Data, Floats, StopReason

_Method = TypeVar("_Method", bound=Callable[..., Any])


def only_if(obstacle: Callable[[Any], str | None]) -> Callable[[_Method], _Method]:
    """Let a method exist only where nothing stands in its way, as other libraries ask `hasattr`."""

    def decorate(method: _Method) -> _Method:
        def bound(self: object) -> Any:
            if reason := obstacle(self):
                raise UnavailableError(f"There is no {method.__name__} here: {reason}")
            return MethodType(method, self)

        return cast(_Method, property(bound, doc=method.__doc__))

    return decorate


def _not_sigmoid(estimator: "Classifier") -> str | None:
    trained = estimator._model.activation if estimator._model else "sigmoid"
    is_sigmoid = estimator._neuron_params()["activation"] == trained == "sigmoid"
    return None if is_sigmoid else "it needs a model trained with activation='sigmoid'."


class _Shown(property):
    """A read-only attribute, which Dask-ML may assign the value that it already has."""

    def __set__(self, owner: object, value: Any) -> None:
        if not np.array_equal(value, self.__get__(owner)):
            raise AttributeError("Fitted attributes are read-only. Use initial_weights and fit.")


if TYPE_CHECKING:
    _shown = property
else:
    _shown = _Shown


class Classifier(ScikitLearnProtocol):
    _kind: str  # its name in a saved file
    _model: Model | None = None

    @only_if(_not_sigmoid)
    def predict_proba(self, X: Data) -> Floats:
        """Give each class's probability, in an array of shape (n, classes). Sigmoid only."""
        return probabilities(self._fitted().net_inputs(self._read(X)))

    @only_if(_not_sigmoid)
    def predict_log_proba(self, X: Data) -> Floats:
        """Give the logarithms of `predict_proba`, also where that rounds to 0. Sigmoid only."""
        return log_probabilities(self._fitted().net_inputs(self._read(X)))

    @only_if(_not_sigmoid)
    def predict_proba_one(self, x: Data) -> dict[Any, float]:
        """Give a dict from each label to its probability for one record. Sigmoid only."""
        model = self._fitted()
        shares = probabilities(model.net_inputs(self._read_one(x)))[0].tolist()
        return dict(zip(map(plain, model.classes), shares, strict=True))

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """Give the share of records whose label is predicted right."""
        model, features = self._fitted(), self._read(X)
        labels = read_labels(y, features.shape)
        if not self._takes_many_classes:  # of many classes, training may have missed a rare one
            labels = labels.among(model.classes)
        weights = read_sample_weight(sample_weight, features.shape[0])
        return accuracy(Labels(model.classes, model.codes(features)), labels, weights)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `load`. The file is replaced whole or not at all."""
        self._settings()
        file.write(
            path, self._kind, self._neuron_params(), self._fitted(), vars(self).get("n_jobs")
        )

    @_shown
    def classes_(self) -> Array:
        """The labels, sorted. Of two, the second is the high class."""
        return self._fitted().classes.copy()

    @_shown
    def coef_(self) -> Floats:
        """The weights, with a row for each neuron. Read-only."""
        return _read_only(self._fitted().line()[0])

    @_shown
    def intercept_(self) -> Floats:
        """The bias of each neuron. Read-only."""
        return _read_only(self._fitted().line()[1])

    @property
    def converged_(self) -> bool:
        """Whether every neuron converged."""
        layer = self._fitted().layer
        return bool((layer.neurons[layer.active, STOP] == CONVERGED).all())

    @property
    def n_iter_(self) -> int:
        """The most epochs that a neuron ran."""
        model = self._fitted()
        return max(len(each.mistakes) for each in model.histories) + bool(model.streamed)

    @property
    def n_features_in_(self) -> int:
        """The number of features."""
        return self._fitted().n_features

    @property
    def feature_names_in_(self) -> Array:
        """The column names, if the training data had any."""
        if names := self._fitted().names():
            return np.array(names, dtype=object)
        raise AttributeError("There is no feature_names_in_, as the training data had no names.")

    def __getstate__(self) -> dict[str, Any]:
        return pickles.pack(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        attributes, model = pickles.unpack(state)
        vars(self).update(self._defaults() | attributes)  # newer ones' defaults change nothing
        if model:
            self._publish(model)

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def _neuron_params(self) -> dict[str, Any]:
        raise NotImplementedError

    def _settings(self) -> Settings:
        return read_settings(self._neuron_params())

    def _fitted(self) -> Model:
        if self._model is None:
            calls = "fit, partial_fit or learn_one" if hasattr(self, "partial_fit") else "fit"
            raise not_fitted(f"This {type(self).__name__} is not fitted yet. Call {calls} first.")
        return self._model

    def _expected(self) -> tuple[Any, ...]:
        model = self._model and self._model.in_order()
        return (model.n_features, model.columns, type(self).__name__) if model else ()

    def _read(self, X: Data, is_open: bool | None = None) -> Features:
        """Read records for the model, or for training that will leave it open or not."""
        model = self._model
        is_open = self._is_open() if is_open is None else is_open
        if is_open and is_list_of_dicts(X):
            return read_open(X, model.key_type if model else None)
        return read_table(X, *self._expected())

    def _read_one(self, x: Data, is_open: bool | None = None) -> Features:
        is_open = self._is_open() if is_open is None else is_open
        if is_open and isinstance(x, Mapping) and not is_matrix(x):
            return self._read([x], is_open)
        return read_record(x, *self._expected())

    def _is_open(self) -> bool:
        return self._model is not None and self._model.vocabulary is not None

    def _adopt(self, model: Model) -> None:
        self._model = model

    def _publish(self, model: Model) -> None:
        """`_adopt`, and put in vars() what Dask-ML copies from there. The properties win."""
        shown = {"classes_": model.classes.copy()}
        if "dask_ml" in sys.modules and model.layer.weights.size <= 2**16 and not model.has_grown:
            shown |= zip(["coef_", "intercept_"], map(_read_only, model.line()), strict=True)
        for name in ("coef_", "intercept_"):
            vars(self).pop(name, None)
        vars(self).update(shown, _model=model)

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


class SingleRun(Classifier):
    """The account of a model that trains as one, unlike the neurons of a `OneVsRest`."""

    @property
    def stop_reason_(self) -> StopReason:
        """`"converged"`, `"cycle"`, `"stalled"` or `"max_epochs"`."""
        return self._fitted().stop_reason(0)

    @property
    def n_epochs_(self) -> int:
        """How many epochs were run, the clean one included. A stream counts as one."""
        return self.n_iter_

    @property
    def n_updates_(self) -> int:
        """How many updates were made. A batch counts as one."""
        return int(self._fitted().layer.neurons[0, UPDATES])

    @property
    def mistakes_(self) -> list[int]:
        """For each epoch, the visits that were wrong, or right by less than the margin."""
        return self._fitted().mistakes(0)

    @property
    def losses_(self) -> list[float]:
        """For each epoch, the mean loss at its visits."""
        return self._fitted().losses(0)

    @property
    def trace_(self) -> Trace:
        """Every step of the run. Needs `trace=True`."""
        steps = self._fitted().histories[0].steps
        if steps is None:
            raise AttributeError(
                "This model has no trace_. Train it with trace=True, as in "
                "Perceptron(trace=True).fit(X, y). A saved model does not keep its trace."
            )
        return Trace(steps)


def _read_only(values: Floats) -> Floats:
    array = np.add(values, 0.0, order="C")  # adding zero turns -0.0 into 0.0
    array.flags.writeable = False
    return array
