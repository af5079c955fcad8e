"""Rows of neurons, for any number of classes: `OneVsRest` and `MultiClass`."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from ._base.attributes import KernelAttributes, TraceAttribute
from ._base.classifier import Classifier
from ._base.explaining import Explaining
from ._base.locking import locked
from ._base.scikit_learn import available_unless
from ._base.streaming import Streaming
from ._encoder.encoder import Encoded
from ._engines import count_threads
from ._engines.training_set import TrainingSet
from ._kernel.model import KernelModel
from ._model.model import Model
from ._settings import PARAMETERS, Settings, read_settings
from ._types import Array, Data
from .estimator import Perceptron
from .kernel import KernelPerceptron


class _Wrapper(Streaming, Explaining):
    """A layer whose neurons take their parameters from `estimator`."""

    _takes_many_classes = True
    estimator: Perceptron | KernelPerceptron | None

    def _stand_ins(self) -> dict[str, Data]:
        return {"estimator": Perceptron()}

    def _neuron_params(self) -> dict[str, Data]:
        estimator: object = Perceptron() if self.estimator is None else self.estimator
        if not isinstance(estimator, (Perceptron, KernelPerceptron)):
            raise ValueError(
                f"estimator must be a perceptron.Perceptron, as in {self._kind}(Perceptron()); "
                f"got {estimator!r}."
            )
        return estimator._neuron_params()


class OneVsRest(_Wrapper, KernelAttributes):
    """Trains a neuron for each class against all the others. The highest z wins.

    A tie goes to the class that sorts first. Two classes need only one neuron.

    Parameters
    ----------
    estimator : Perceptron or KernelPerceptron, optional
        Gives every neuron its parameters, and is itself left untrained. `initial_weights` and
        `initial_bias` may give a row and a number for each class. A `class_weight` dict weighs
        each record by its own label; `"balanced"` balances each class against the rest.
    n_jobs : int, optional
        How many threads share the neurons; -1 is one for each processor. The result is the same.
        Kernel neurons share their kernel values instead, in one thread.

    Examples
    --------
    >>> X, y = [[0, 0], [4, 0], [0, 4]], ["home", "east", "north"]
    >>> model = OneVsRest(Perceptron()).fit(X, y)
    >>> model.predict([[5, 1], [1, 5]]).tolist()
    ['east', 'north']
    """

    _kind = "OneVsRest"
    learn_one = available_unless(lambda self: self._why_no_stream())(Streaming.learn_one)

    def __init__(
        self, estimator: Perceptron | KernelPerceptron | None = None, n_jobs: int | None = None
    ) -> None:
        self.estimator = estimator
        self.n_jobs = n_jobs

    @property
    @locked
    def estimators_(self) -> list[Any]:
        """A copy of each neuron, as an estimator that gives 1 for its class and 0 for the rest.

        With two classes, the one neuron has the model's own labels.
        """
        return list(map(self._estimator, self._matching_model().layer.submodels))

    def _settings(self) -> Settings:
        if kernel := self._kernel():
            kernel._settings()
        return read_settings(dict(self._neuron_params()), threads=count_threads(self.n_jobs))

    def _kernel(self) -> KernelPerceptron | None:
        return self.estimator if isinstance(self.estimator, KernelPerceptron) else None

    def _why_no_stream(self) -> str | None:
        if self._kernel() or isinstance(self._model, KernelModel):
            return "a kernel model learns only in fit. For a stream, use Perceptron."
        return super()._why_no_stream()

    def _train(
        self, settings: Settings, data: TrainingSet, classes: Array, encoded: Encoded | None
    ) -> tuple[Model, str | None]:
        if kernel := self._kernel():
            return kernel._train(settings, data, classes, encoded)
        return super()._train(settings, data, classes, encoded)

    def _saved_as(self) -> tuple[str, dict[str, Data]]:
        self._matching_model()
        kernel = self._kernel()
        return ("KernelOneVsRest", kernel.get_params()) if kernel else super()._saved_as()

    def _matching_model(self) -> Model:
        model = self._fitted()
        has_kernel = self._kernel() is not None
        if isinstance(model, KernelModel) != has_kernel:
            raise ValueError("estimator is not of the kind that was trained. Call fit again.")
        return model

    def _estimator(self, n: int) -> Classifier:
        model = self._fitted().without_spare_columns()
        shared = self._neuron_params()
        params = {name: shared[name] for name in PARAMETERS}
        for name, ndim in (("initial_weights", 1), ("initial_bias", 0)):
            if np.ndim(params[name]) > ndim:
                params[name] = np.asarray(params[name])[n]
        classes = model.classes
        if len(classes) > 2:
            classes = np.array([0, 1])
            if not isinstance(params["class_weight"], str):
                params["class_weight"] = None
        model = replace(
            model, classes=classes, layer=model.layer.neuron(n), logs=model.logs[n : n + 1]
        )
        kernel = self._kernel()
        estimator = KernelPerceptron(**kernel.get_params()) if kernel else Perceptron(**params)
        estimator._model = model.trimmed(n) if isinstance(model, KernelModel) else model
        return copy.copy(estimator)  # which shares nothing that a stream writes into


class MultiClass(_Wrapper, TraceAttribute):
    """A row of weights for each class, trained together. The highest z wins.

    With the step activation it is the multi-class perceptron: on a mistake, `rate * x` is added to
    the true class and taken from the winner, biases too. A tie goes to the class that sorts first.

    With `activation="sigmoid"` it is softmax regression, and gives probabilities: with
    p = softmax(z), each class moves by `rate * (t - p) * x`, where t is 1 for the true class and 0
    for the others.

    Parameters
    ----------
    estimator : Perceptron, optional
        Gives the parameters, and is itself left untrained. `margin` and `at_zero="mistake"` apply
        to the true class's lead over its best rival, and `rule="passive_aggressive"` gives MIRA.
        `initial_weights` and `initial_bias` may give a row and a number for each class.
    open_classes : bool
        Let a stream bring a new label at any time, with no `classes=`. Its weights start at zero.

    Examples
    --------
    >>> model = MultiClass(Perceptron(1)).fit([[0, 0], [4, 0], [0, 4]], [0, 1, 2])
    >>> model.coef_.tolist()
    [[-4.0, 0.0], [4.0, -4.0], [0.0, 4.0]]
    """

    _kind = "MultiClass"

    def __init__(self, estimator: Perceptron | None = None, open_classes: bool = False) -> None:
        self.estimator = estimator
        self.open_classes = open_classes

    def _settings(self) -> Settings:
        if isinstance(self.estimator, KernelPerceptron):
            raise ValueError(
                "MultiClass cannot take a KernelPerceptron. Use OneVsRest(KernelPerceptron())."
            )
        return read_settings(
            dict(self._neuron_params()), multiclass=True, open_classes=self.open_classes
        )
