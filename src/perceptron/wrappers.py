"""Rows of neurons, for any number of classes: `OneVsRest` and `MultiClass`."""

import copy
from typing import Any

import numpy as np

from ._classifier import SingleRun
from ._engines.threads import count_threads
from ._kernel.model import KernelModel
from ._layer import LABEL
from ._settings import PARAMETERS, Settings, read_settings
from .estimator import LinearClassifier, Perceptron
from .kernel import KernelClassifier, KernelPerceptron


class _Wrapper(LinearClassifier):
    """A layer whose neurons take their parameters from `estimator`."""

    _takes_many_classes = True
    estimator: Perceptron | KernelPerceptron | None

    def _stand_ins(self) -> dict[str, Any]:
        return {"estimator": Perceptron()}

    def _neuron_params(self) -> dict[str, Any]:
        estimator: object = Perceptron() if self.estimator is None else self.estimator
        if not isinstance(estimator, Perceptron | KernelPerceptron):
            raise ValueError(
                f"estimator must be a perceptron.Perceptron, as in {self._kind}(Perceptron()); "
                f"got {estimator!r}."
            )
        return estimator._neuron_params()


class OneVsRest(_Wrapper, KernelClassifier):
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

    def __init__(
        self, estimator: Perceptron | KernelPerceptron | None = None, n_jobs: int | None = None
    ) -> None:
        self.estimator = estimator
        self.n_jobs = n_jobs

    @property
    def estimators_(self) -> list[Any]:
        """A copy of each neuron, as an estimator that gives 1 for its class and 0 for the rest.

        With two classes, the one neuron has the model's own labels.
        """
        return [self._estimator(n) for n in self._fitted().layer.active]

    def _settings(self) -> Settings:
        self._check_kernel()
        return read_settings(self._neuron_params(), False, count_threads(self.n_jobs))

    def _dual(self) -> KernelPerceptron | None:
        return self.estimator if isinstance(self.estimator, KernelPerceptron) else None

    def _estimator(self, n: int) -> LinearClassifier:
        model, shared = self._matching_model().in_order(), self._neuron_params()
        params = {name: shared[name] for name in PARAMETERS}
        for name, ndim in (("initial_weights", 1), ("initial_bias", 0)):
            if np.ndim(params[name]) > ndim:
                params[name] = np.asarray(params[name])[n]
        classes = model.classes
        if len(classes) > 2:
            classes = np.array([0, 1])
            if not isinstance(params["class_weight"], str):
                params["class_weight"] = None
        layer, histories = model.layer.view(n).copy(), model.histories[n : n + 1]
        layer.neurons[:, LABEL] = 1
        model, dual = model.but(classes=classes, layer=layer, histories=histories), self._dual()
        estimator = KernelPerceptron(**dual.get_params()) if dual else Perceptron(**params)
        estimator._adopt(model.trimmed(n) if isinstance(model, KernelModel) else model)
        return copy.copy(estimator)  # which shares nothing that a stream writes into


class MultiClass(_Wrapper, SingleRun):
    """The multi-class perceptron: a row of weights for each class, and the highest z wins.

    On a mistake, `rate * x` is added to the true class and taken from the winner, biases too. A
    tie goes to the class that sorts first.

    Parameters
    ----------
    estimator : Perceptron, optional
        Gives the parameters, and is itself left untrained. Its activation must be `"step"`.
        `margin` and `at_zero="mistake"` apply to the true class's lead over its best rival, and
        `rule="passive_aggressive"` gives MIRA. `initial_weights` and `initial_bias` may give a
        row and a number for each class.

    Examples
    --------
    >>> model = MultiClass(Perceptron(1)).fit([[0, 0], [4, 0], [0, 4]], [0, 1, 2])
    >>> model.coef_.tolist()
    [[-4.0, 0.0], [4.0, -4.0], [0.0, 4.0]]
    """

    _kind = "MultiClass"

    def __init__(self, estimator: Perceptron | None = None) -> None:
        self.estimator = estimator

    def _settings(self) -> Settings:
        if isinstance(self.estimator, KernelPerceptron):
            raise ValueError(
                "MultiClass cannot take a KernelPerceptron. Use OneVsRest(KernelPerceptron())."
            )
        return read_settings(self._neuron_params(), multiclass=True)
