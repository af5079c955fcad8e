"""The calls that every estimator has: check the input, and hand it to training or to the model."""

import os
import warnings
from collections.abc import Callable
from typing import Self

import numpy as np

from .._activations import ACTIVATIONS, log_probabilities, name_of, probabilities
from .._diagnosis.verdict import judged
from .._encoder.encoder import Encoded, Records
from .._encoder.learning import EncodeOptions
from .._engines.training_set import TrainingSet, record_weights
from .._errors import ConvergenceWarning
from .._fit import loop
from .._inputs.features import Features
from .._inputs.labels import (
    Labels,
    accuracy,
    infer_classes,
    join_classes,
    label_warnings,
    plain,
    read_classes,
    read_labels,
    read_sample_weight,
    require_two,
)
from .._model.model import Model
from .._settings import Settings, read_settings
from .._storage import file, pickles
from .._storage.fields import Document
from .._stream.chunks import order_of_chunk
from .._types import Array, Data, Floats, Label
from .attributes import FittedAttributes
from .locking import locked, one_save_at_a_time
from .reading import encoder_of, read_to_learn, read_to_predict
from .scikit_learn import ScikitLearnProtocol, available_unless


def _lacks_sigmoid(estimator: "Classifier") -> str | None:
    trained = estimator._model.activation if estimator._model else "sigmoid"
    is_sigmoid = name_of(estimator._neuron_params()["activation"]) == trained == "sigmoid"
    return None if is_sigmoid else "it needs a model trained with activation='sigmoid'."


class Classifier(FittedAttributes, ScikitLearnProtocol):
    _kind: str  # its name in a saved file

    def fit(self, X: Data, y: Data, sample_weight: Data = None, *, classes: Data = None) -> Self:
        """Train from the start. A call that fails or is interrupted leaves the model as it was.

        Each epoch applies the rule to each record in turn:

            z = w·x + b
            error = target - activation(z)
            w += rate * error * x
            b += rate * error

        This method only checks the input. The rule itself is `visit`, in `_core/visit.py`, with its
        formulas in `rule.py`. The loop over the epochs is in `_fit/loop.py`, and that of a
        `KernelPerceptron` in `_kernel/dual.py`.

        Parameters
        ----------
        X : array-like, data frame, list of dicts or sparse matrix of shape (n, d)
            The records, which are never modified.
        y : array-like of shape (n,)
            Their labels.
        sample_weight : array-like of shape (n,), optional
            Scales each record's updates, and counts as repeats in self-tuning. Zero skips it.
        classes : array-like, optional
            All the labels, for when `y` lacks some.

        Raises
        ------
        ValueError
            If the data or a parameter is unusable. If training diverges, it is a `DivergenceError`.

        Warns
        -----
        ConvergenceWarning
            If training stops before it converges, or the model is poor.
        """
        if warning := self._fit(X, y, sample_weight, classes):
            warnings.warn(warning, ConvergenceWarning, stacklevel=2)
        return self

    def _fit(self, X: Data, y: Data, sample_weight: Data, classes: Data) -> str | None:
        """Train, and give the `ConvergenceWarning` that is due."""
        settings = self._settings()
        records = read_to_learn(settings, None, X, type(self).__name__)
        labels = read_labels(y, records.shape)
        labels = labels.among(self._first_classes(settings, labels, classes))
        data, encoded = self._training_set(
            settings, None, records, labels, sample_weight, is_fit=True
        )
        classes_are_meant = classes is not None or settings.open_classes
        messages = [*label_warnings(labels, records.shape[0], classes_are_meant)]
        for message in messages + (encoded.warnings if encoded else []):
            warnings.warn(message, stacklevel=3)
        if not len(data.rows):
            raise ValueError(
                "Every record has a weight of zero, so there is nothing to learn from. "
                "Give at least one a sample_weight and class_weight above zero."
            )
        with np.errstate(all="ignore"):  # overflow is caught by looking at the weights
            model, warning = self._train(settings, data, labels.classes, encoded)
        self._swap_in(model)
        return warning

    @locked
    def predict(self, X: Data) -> Array:
        """Give each record's label, in an array of shape (n,)."""
        model = self._fitted()
        return model.classes.take(self._answers(model.codes, X))

    @locked
    def predict_one(self, x: Data) -> Label:
        """Give one record's label, or None before any learning."""
        model = self._model
        if model is None:
            return None
        predictor = self._predictor or self._new_predictor(model)
        code = predictor.code(x) if predictor else None
        if code is None:
            code = self._answers(model.codes, x, is_one=True)[0]
        if model.classes.dtype.kind in "mM":  # Python's own dates would lose the unit
            return model.classes[code]
        return model.classes.item(code)

    @locked
    def decision_function(self, X: Data) -> Floats:
        """Give z = w·x + b: shape (n,) for two classes, and otherwise (n, classes)."""
        return self._answers(self._fitted().net_inputs, X)

    @available_unless(_lacks_sigmoid)
    @locked
    def predict_proba(self, X: Data) -> Floats:
        """Give each class's probability, in an array of shape (n, classes). Sigmoid only."""
        model = self._fitted()
        return probabilities(self._answers(model.net_inputs, X), model.is_softmax)

    @available_unless(_lacks_sigmoid)
    @locked
    def predict_log_proba(self, X: Data) -> Floats:
        """Give the logarithms of `predict_proba`, also where that rounds to 0. Sigmoid only."""
        model = self._fitted()
        return log_probabilities(self._answers(model.net_inputs, X), model.is_softmax)

    @available_unless(_lacks_sigmoid)
    @locked
    def predict_proba_one(self, x: Data) -> dict[Label, float]:
        """Give a dict from each label to its probability for one record. Sigmoid only.

        Before any learning, the dict is empty.
        """
        model = self._model
        if model is None:
            return {}
        predictor = self._predictor or self._new_predictor(model)
        shares = predictor.probabilities(x) if predictor else None
        if shares is None:
            z = self._answers(model.net_inputs, x, is_one=True)
            shares = probabilities(z, model.is_softmax)[0].tolist()
        return dict(zip(map(plain, model.classes), shares, strict=True))

    @locked
    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """Give the share of records whose label is predicted right."""
        model = self._fitted()
        predicted = Labels(model.classes, self._answers(model.codes, X))
        n_rows = len(predicted.codes)
        labels = read_labels(y, (n_rows, model.n_features))
        if not self._takes_many_classes:  # of many classes, training may have missed a rare one
            labels = labels.among(model.classes)
        weights = read_sample_weight(sample_weight, n_rows)
        return accuracy(predicted, labels, weights)

    @one_save_at_a_time
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `load`. The file is replaced whole or not at all.

        With a kernel, it holds the training records of `support_`, and shows their labels.
        """
        file.write(path, self._snapshot())

    @locked
    def _snapshot(self) -> Document:
        """Copy all that a file holds. Other threads wait only for this."""
        self._settings()
        kind, params = self._saved_as()
        return file.snapshot(kind, params, self._fitted(), vars(self))

    @locked
    def __getstate__(self) -> dict[str, Data]:
        return pickles.pack(dict(vars(self)))

    def __setstate__(self, state: dict[str, Data]) -> None:
        attributes, model = pickles.unpack(state)
        vars(self).update(self._defaults() | attributes)  # newer ones' defaults change nothing
        if model:
            self._publish(model)

    def _neuron_params(self) -> dict[str, Data]:
        """Give the parameters of the `Perceptron` that each neuron is."""
        raise NotImplementedError

    def _settings(self) -> Settings:
        return read_settings(dict(self._neuron_params()))  # a copy, as another thread may set some

    def _saved_as(self) -> tuple[str, dict[str, Data]]:
        return self._kind, self._neuron_params()

    def _train(
        self, settings: Settings, data: TrainingSet, classes: Array, encoded: Encoded | None
    ) -> tuple[Model, str | None]:
        return judged(loop.fit(settings, data, classes, encoded))

    def _answers(self, answer: Callable[[Features], Array], X: Data, is_one: bool = False) -> Array:
        """Read the records, and join the model's answers for each block of them."""
        blocks = read_to_predict(self._fitted(), X, type(self).__name__, is_one)
        answers = list(map(answer, blocks))
        return answers[0] if len(answers) == 1 else np.concatenate(answers)

    def _first_classes(self, settings: Settings, labels: Labels, classes: Data) -> Array:
        """Give the classes that training starts with."""
        if classes is not None:
            found = read_classes(classes, 1 if settings.open_classes else 2)
        elif settings.open_classes:
            found = join_classes(labels.classes[:0], labels.classes)
        else:
            found = infer_classes(labels.classes, ACTIVATIONS[settings.activation].low_target)
        if not self._takes_many_classes:
            require_two(found)
        return found

    def _training_set(
        self,
        settings: Settings,
        model: Model | None,
        records: Features | Records,
        labels: Labels,
        sample_weight: Data,
        is_fit: bool,
    ) -> tuple[TrainingSet, Encoded | None]:
        """Give what the model is to learn, and the encoder's account of records with names."""
        given_weights = read_sample_weight(sample_weight, records.shape[0])
        class_weights = settings.class_weights(labels.classes)
        weights, grid, rows = record_weights(labels, given_weights, class_weights)
        if not is_fit:
            rows = order_of_chunk(settings, labels.codes, rows)
        encoded = None
        if not isinstance(records, Features):
            scaler = model.scaler if model else None
            standardizes = scaler is not None if model else settings.standardize
            options = EncodeOptions(rows, weights, scaler, standardizes, is_fit, settings.trace)
            encoded = encoder_of(model).encode_to_learn(records, options)
            records = encoded.features
        if weights is not None:
            records.check_finite()  # no engine will see the records of weight zero
        return TrainingSet(records, labels.codes, weights, grid, rows), encoded
