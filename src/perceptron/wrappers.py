"""`OneVsRest`: a row of neurons, one for each class."""

from dataclasses import replace
from typing import Any

import numpy as np

from ._layer import LABEL
from .estimator import LinearClassifier, Perceptron


class OneVsRest(LinearClassifier):
    """Classifies into any number of classes: each has a neuron, and the highest z wins.

    A tie goes to the class that sorts first. Two classes need only one neuron.

    Parameters
    ----------
    estimator : Perceptron, optional
        Gives every neuron its parameters, and is itself left untrained. A `class_weight` dict
        weighs each record by its own label; `"balanced"` balances each class against the rest.

    Examples
    --------
    >>> X, y = [[0, 0], [4, 0], [0, 4]], ["home", "east", "north"]
    >>> model = OneVsRest(Perceptron()).fit(X, y)
    >>> model.predict([[5, 1], [1, 5]]).tolist()
    ['east', 'north']
    """

    _takes_many_classes = True

    def __init__(self, estimator: Perceptron | None = None) -> None:
        self.estimator = estimator

    @property
    def estimators_(self) -> list[Perceptron]:
        """A copy of each neuron, as a `Perceptron` that gives 1 for its class and 0 for the rest.

        With two classes, the one neuron has the model's own labels.
        """
        model, params = self._fitted(), self._neuron_params()
        classes = model.classes
        if len(classes) > 2:
            classes = np.array([0, 1])
            if not isinstance(params["class_weight"], str):
                params = params | {"class_weight": None}
        estimators = [Perceptron(**params) for _ in model.histories]
        for n, estimator in enumerate(estimators):
            layer = model.layer.view(n).copy()
            layer.neurons[:, LABEL] = 1
            histories = model.histories[n : n + 1]
            estimator._adopt(replace(model, classes=classes, layer=layer, histories=histories))
        return estimators

    def _neuron_params(self) -> dict[str, Any]:
        estimator: object = Perceptron() if self.estimator is None else self.estimator
        if not isinstance(estimator, Perceptron):
            raise ValueError(
                f"estimator must be a perceptron.Perceptron, as in OneVsRest(Perceptron()); "
                f"got {estimator!r}."
            )
        return estimator.get_params()
