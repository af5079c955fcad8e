"""The fitted attributes, which are all read from one `Model`."""

import sys
from typing import TYPE_CHECKING

import numpy as np

from .._errors import not_fitted
from .._inputs.frames import names_of
from .._kernel.model import KernelModel
from .._model.model import Model
from .._model.predictor import Predictor
from .._stream.records import Stream
from .._trace import Trace
from .._types import Array, Data, Floats, Indices, StopReason
from .locking import Locked, locked


class _Copied(property):
    """A read-only attribute, which Dask-ML may assign the value that it already has."""

    def __set__(self, owner: object, value: Data) -> None:
        if not np.array_equal(value, self.__get__(owner)):
            raise AttributeError("Fitted attributes are read-only. Use initial_weights and fit.")


class _Names(property):
    """SHAP sets the names to None on its copy, so that it may pass arrays. It may anyway."""

    def __set__(self, owner: object, value: Data) -> None:
        if value is not None:
            raise AttributeError("feature_names_in_ is read-only. Rename the columns, and fit.")


if TYPE_CHECKING:
    _copied = property
    _names = property
else:
    _copied, _names = _Copied, _Names


class FittedAttributes(Locked):
    _model: Model | None = None
    # The fast paths for one record, which are made for the model at hand when first needed.
    _stream: Stream | None = None
    _predictor: Predictor | None = None

    @_copied
    @locked
    def classes_(self) -> Array:
        """The labels, sorted. Of two, the second is the high class."""
        return self._fitted().classes.copy()

    @_copied
    @locked
    def coef_(self) -> Floats:
        """The weights, with a row for each neuron. Read-only. A kernel model has none."""
        if isinstance(self._model, KernelModel):
            raise AttributeError("A kernel model weighs records, not features: see dual_coef_.")
        return read_only(self._fitted().line().weights)

    @_copied
    @locked
    def intercept_(self) -> Floats:
        """The bias of each neuron. Read-only."""
        return read_only(self._fitted().line().biases)

    @property
    @locked
    def converged_(self) -> bool:
        """Whether every neuron converged."""
        return all(log.stop_reason == "converged" for log in self._fitted().logs)

    @property
    @locked
    def n_iter_(self) -> int:
        """The most epochs that a neuron ran."""
        model = self._fitted()
        epochs = max(len(log.mistakes) for log in model.logs)
        return epochs + 1 if model.streamed else epochs

    @property
    @locked
    def n_features_in_(self) -> int:
        """The number of features."""
        return self._fitted().n_features

    @_names
    @locked
    def feature_names_in_(self) -> Array:
        """The features' names in the order of `coef_`, if the training data had any."""
        model = self._fitted()
        # Nothing else would tell the order of numbered keys that did not come in rising order.
        are_numbers_mixed = model.encoder and model.encoder.vocabulary.ranks() is not None
        if names_of(model.columns) or are_numbers_mixed:
            return np.array(model.names(), dtype=object)
        raise AttributeError("There is no feature_names_in_, as the training data had no names.")

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def _fitted(self) -> Model:
        if self._model is None:
            calls = "fit, partial_fit or learn_one" if hasattr(self, "partial_fit") else "fit"
            raise not_fitted(f"This {type(self).__name__} is not fitted yet. Call {calls} first.")
        return self._model

    @locked
    def _swap_in(self, model: Model) -> None:
        """`_publish`, for a caller that does not hold the lock."""
        self._publish(model)

    def _publish(self, model: Model | None, stream: Stream | None = None) -> None:
        """Take a model over, and put in vars() what Dask-ML copies from there."""
        copied = _for_dask(model) if model else {}
        predictor = stream.predictor if stream else None
        for name in ("classes_", "coef_", "intercept_"):
            vars(self).pop(name, None)
        vars(self).update(copied, _model=model, _stream=stream, _predictor=predictor)

    def _new_predictor(self, model: Model) -> Predictor | None:
        """Make the model's fast path for one record. A kernel model has none."""
        if not isinstance(model, KernelModel):
            self._predictor = Predictor(model)
        return self._predictor


class RunAttributes(FittedAttributes):
    """The account of a model that trains as one, unlike the neurons of a `OneVsRest`."""

    @property
    @locked
    def stop_reason_(self) -> StopReason:
        """`"converged"`, `"cycle"`, `"stalled"` or `"max_epochs"`."""
        return self._fitted().logs[0].stop_reason

    @property
    def n_epochs_(self) -> int:
        """How many epochs were run, the clean one included. A stream counts as one."""
        return self.n_iter_

    @property
    @locked
    def n_updates_(self) -> int:
        """How many updates were made. A batch counts as one."""
        return int(self._fitted().layer.history.updates[0])

    @property
    @locked
    def mistakes_(self) -> list[int]:
        """For each epoch, the visits that were wrong, or right by less than the margin.

        With `mode="random_mistake"`, the records that are wrong at the epoch's end.
        """
        return self._fitted().mistakes(0)

    @property
    @locked
    def losses_(self) -> list[float]:
        """For each epoch, the mean loss at its visits."""
        return self._fitted().losses(0)


class TraceAttribute(RunAttributes):
    @property
    @locked
    def trace_(self) -> Trace:
        """Every step of the run. Needs `trace=True`."""
        steps = self._fitted().logs[0].steps
        if steps is None:
            raise AttributeError(
                "This model has no trace_. Train it with trace=True, as in "
                "Perceptron(trace=True).fit(X, y). A saved model does not keep its trace."
            )
        return Trace(steps)


class KernelAttributes(FittedAttributes):
    @property
    @locked
    def support_(self) -> Indices:
        """With a kernel: the rows of the training data that made an update, counted from 0."""
        return self._kernel_model().support.rows.copy()

    @property
    @locked
    def dual_coef_(self) -> Floats:
        """With a kernel: a_i for each of `support_`, with a row for each neuron. Read-only."""
        return read_only(self._kernel_model().line().weights)

    def _kernel_model(self) -> KernelModel:
        if isinstance(model := self._fitted(), KernelModel):
            return model
        raise AttributeError("Only a kernel model has support_ and dual_coef_. See coef_.")


def _for_dask(model: Model) -> dict[str, Array]:
    attributes = {"classes_": model.classes.copy()}
    is_linear = not isinstance(model, KernelModel)
    is_cheap = model.layer.weights.w.size <= 2**16 and model.n_features == model.layer.width
    if "dask_ml" in sys.modules and is_linear and is_cheap:
        attributes["coef_"] = read_only(model.line().weights)
        attributes["intercept_"] = read_only(model.line().biases)
    return attributes


def read_only(values: Floats) -> Floats:
    array = np.add(values, 0.0, order="C")  # adding zero turns -0.0 into 0.0
    array.flags.writeable = False
    return array
