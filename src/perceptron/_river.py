"""A model as one of river's classifiers. river is imported only when `as_river` is called."""

import functools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Self

from ._inputs.labels import plain
from ._types import Data, Label
from .estimator import Perceptron
from .wrappers import MultiClass, OneVsRest

if TYPE_CHECKING:
    import river.base

Learner = Perceptron | OneVsRest | MultiClass


def as_river(model: Learner, classes: Iterable[Label] | None = None) -> "river.base.Classifier":
    """Give a river classifier that learns in `model`, for river's pipelines and evaluation.

    It takes river's `w` as the record's weight. Only the sigmoid has probabilities. Any other
    model gives 1 to the class that it predicts, which is its vote in an ensemble.

    Parameters
    ----------
    model : Perceptron, OneVsRest or MultiClass
        With `open_vocabulary=True`, the records' keys may come and go.
    classes : iterable, optional
        All the labels. False and True, 0 and 1, and `open_classes=True` need none.
    """
    if not (isinstance(model, Learner) and hasattr(model, "learn_one")):
        raise ValueError(
            f"as_river needs a model with learn_one, such as Perceptron(); got {model!r}."
        )
    classifier: river.base.Classifier = _river_class()(model, classes)
    return classifier


@functools.cache
def _river_class() -> type:
    import river.base

    class RiverClassifier(river.base.Classifier):
        """A `perceptron` model, as `as_river` gives it."""

        def __init__(self, model: Learner, classes: Iterable[Label] | None = None) -> None:
            self.model = model
            self.classes = None if classes is None else list(classes)

        @property
        def _multiclass(self) -> bool:
            return not isinstance(self.model, Perceptron)

        @classmethod
        def _unit_test_params(cls) -> Iterator[dict[str, Data]]:
            yield {"model": Perceptron(activation="sigmoid", open_vocabulary=True)}

        def learn_one(self, x: Data, y: Label, w: float = 1.0) -> None:
            self.model.learn_one(x, y, classes=self.classes, sample_weight=w)

        def predict_one(self, x: Data, **kwargs: Data) -> Label:
            return self.model.predict_one(x)

        def predict_proba_one(self, x: Data, **kwargs: Data) -> dict[Label, float]:
            if not self.model.__sklearn_is_fitted__():  # river's wrappers want both labels
                labels = self.classes or ([] if self._multiclass else [False, True])
                return dict.fromkeys(labels, 0.5) if len(labels) == 2 else {}
            if hasattr(self.model, "predict_proba_one"):
                return self.model.predict_proba_one(x)
            predicted = self.model.predict_one(x)
            return dict.fromkeys(map(plain, self.model.classes_), 0.0) | {predicted: 1.0}

        def clone(self, new_params: Data = None, include_attributes: bool = False) -> Self:
            """river would copy the model with all that it has learnt, or pass it as a parameter."""
            if not include_attributes:
                new_params = {"model": self.model, **(new_params or {})}
                new_params["model"] = _untrained(new_params["model"])
            return super().clone(new_params, include_attributes)

        def __reduce__(self) -> tuple[object, ...]:
            return as_river, (self.model, self.classes)  # as this class has no importable name

    return RiverClassifier


def _untrained(model: Learner) -> Learner:
    return type(model)(**model.get_params(deep=False))
