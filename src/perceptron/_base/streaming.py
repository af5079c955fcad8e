"""`partial_fit`, `learn_one` and `prune`, for the estimators whose neurons are linear."""

import warnings
from typing import Self

import numpy as np

from .._inputs.labels import Labels, are_among, join_classes, read_classes, read_labels
from .._model.model import Model
from .._model.pruning import pruned
from .._settings import Settings
from .._stream.chunks import Chunk
from .._stream.records import Stream, takes_single_records
from .._stream.resume import resumed, why_no_stream
from .._types import Array, Data
from .classifier import Classifier
from .locking import locked
from .reading import read_to_learn
from .scikit_learn import available_unless


class Streaming(Classifier):
    @available_unless(lambda self: self._why_no_stream())
    @locked
    def partial_fit(
        self, X: Data, y: Data, classes: Data = None, sample_weight: Data = None
    ) -> Self:
        """Make one pass over the records, in their order, going on from the present weights.

        The arguments are those of `fit`. Give `classes` if the first chunk may lack a label.
        A model that shuffles in `fit` also shuffles 100 or more records that are sorted by label.
        """
        self._learn(X, y, classes, sample_weight, is_one=False)
        return self

    @locked
    def learn_one(
        self, x: Data, y: Data, *, classes: Data = None, sample_weight: float | None = None
    ) -> Self:
        """Learn from one record: a flat list or array, a sparse row, a dict or a pandas Series."""
        stream = self._stream
        if stream and stream.is_for(self._neuron_params(), classes):
            is_done = stream.learn(x, y, sample_weight)
            if is_done:
                return self
        weights = None if sample_weight is None else [sample_weight]
        self._learn(x, [y], classes, weights, is_one=True)
        return self

    @locked
    def prune(self, n_features: int) -> Self:
        """Keep at most so many of an open model's features, and forget the others' names.

        It keeps those with the largest trained weight, times the square root of how often each was
        met, where the model has counted that. A key stays or goes with its `has(k)` and `k=0`.
        A forgotten name can be learnt anew. A trace is forgotten too.

        Examples
        --------
        >>> from perceptron import Perceptron
        >>> model = Perceptron(1, open_vocabulary=True).learn_one({"a": 1, "b": 3, "c": 2}, True)
        >>> model.prune(2).feature_names_in_.tolist()
        ['b', 'c']
        """
        self._publish(pruned(self._fitted(), n_features))
        return self

    def _why_no_stream(self) -> str | None:
        return why_no_stream(self._neuron_params()["mode"])

    def _learn(self, X: Data, y: Data, classes: Data, sample_weight: Data, is_one: bool) -> None:
        params = dict(self._neuron_params())  # first, so that a `Stream` notices any later change
        settings = self._settings()
        earlier = self._model
        model = resumed(settings, earlier)
        records = read_to_learn(settings, model, X, type(self).__name__, is_one)
        is_empty = records.shape[0] == 0 and np.shape(y) == (0,)
        if model and is_empty:
            return
        labels = read_labels(y, records.shape)
        declared = self._declared_classes(settings, model, labels, classes)
        every = join_classes(declared, labels.classes) if settings.open_classes else declared
        labels = labels.among(every)
        is_declared = are_among(every, declared)
        data, encoded = self._training_set(
            settings, model, records, labels, sample_weight, is_fit=False
        )

        if not (is_declared.any() or len(data.rows)):
            return  # records of weight zero bring no class, and a model needs one
        for message in encoded.warnings if encoded else []:
            warnings.warn(message, stacklevel=4)  # past the public call and its lock

        with np.errstate(all="ignore"):
            chunk = Chunk(settings, model, data, every, is_declared, encoded)
            try:
                result = chunk.learn()
                is_fast = is_one and takes_single_records(settings)
                self._publish(result, Stream(settings, params, result) if is_fast else None)
            except BaseException:  # such as Ctrl-C, which can come even after the last line
                chunk.backup.restore()
                self._publish(earlier)
                raise

    def _declared_classes(
        self, settings: Settings, model: Model | None, labels: Labels, classes: Data
    ) -> Array:
        """Give the classes that count from a call's first record."""
        if settings.open_classes:
            known = model.classes if model else labels.classes[:0]
            return known if classes is None else join_classes(known, read_classes(classes, 1))
        if not model:
            return self._first_classes(settings, labels, classes)
        declared = (model.classes if classes is None else read_classes(classes)).tolist()
        if declared != model.classes.tolist():
            raise ValueError(
                f"classes={declared} differs from the model's {model.classes.tolist()}. "
                "To change the classes, start again with fit."
            )
        return model.classes
