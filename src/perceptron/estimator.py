"""`Perceptron`: check the input, call the loop in `train.py`, and hold the result."""

import warnings
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np

from . import train
from ._boundary import DecisionBoundary
from ._classifier import Classifier, SingleRun, only_if
from ._errors import ConvergenceWarning
from ._inputs.dicts import is_list_of_dicts, read_open
from ._inputs.features import Features
from ._inputs.labels import label_warnings, read_sample_weight
from ._inputs.tables import read_table
from ._lesson import Lesson, plan_lesson
from ._model import Model
from ._neuron import Neuron
from ._one_record import glance
from ._one_record.stream import Stream
from ._settings import Settings
from ._stream import why_no_stream
from ._types import Activation, Array, AtZero, Data, EngineName, Floats, Keep, Mode


class LinearClassifier(Classifier):
    """How a layer of neurons is trained and asked, whether it has one neuron or many."""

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
            If training stops before it converges, or the model is poor.
        """
        settings = self._settings()
        is_open = settings.open_vocabulary and is_list_of_dicts(X)
        features = read_open(X, None) if is_open else read_table(X)
        labels = self._labels(settings, y, features, classes, None)
        weights = read_sample_weight(sample_weight, features.shape[0])
        lesson = plan_lesson(features, labels, weights, settings.class_weight)
        for doubt in label_warnings(labels, features.shape[0], classes is not None):
            warnings.warn(doubt, stacklevel=2)
        if not len(lesson.rows):
            raise ValueError(
                "Every record has a weight of zero, so there is nothing to learn from. "
                "Give at least one a sample_weight and class_weight above zero."
            )
        with np.errstate(all="ignore"):  # overflow is caught by looking at the weights
            model, warning = self._train(settings, lesson, labels.classes)
        self._publish(model)
        if warning:
            warnings.warn(warning, ConvergenceWarning, stacklevel=2)
        return self

    @only_if(lambda self: why_no_stream(self._neuron_params()["mode"]))
    def partial_fit(
        self, X: Data, y: Data, classes: Data = None, sample_weight: Data = None
    ) -> Self:
        """Make one pass over the records, in their order, going on from the present weights.

        The arguments are those of `fit`. Give `classes` if the first chunk may lack a label.
        """
        settings = self._settings()
        return self._learn(
            settings, self._read(X, settings.open_vocabulary), y, classes, sample_weight
        )

    def learn_one(
        self, x: Data, y: Any, *, classes: Data = None, sample_weight: float | None = None
    ) -> Self:
        """Learn from one record: a flat list or array, a sparse row, a dict or a pandas Series."""
        model = self._model
        goes_on = model and model.stream and model.stream.goes_on(self._neuron_params(), classes)
        if goes_on and model and model.stream.learn(model, x, y, sample_weight, self._adopt):
            return self
        settings, weights = self._settings(), None if sample_weight is None else [sample_weight]
        return self._learn(
            settings, self._read_one(x, settings.open_vocabulary), [y], classes, weights
        )

    def predict(self, X: Data) -> Array:
        """Give each record's label, in an array of shape (n,)."""
        model = self._fitted()
        return model.classes.take(model.codes(self._read(X)))

    def predict_one(self, x: Data) -> Any:
        """Give one record's label."""
        model = self._fitted()
        code = glance.predict(model, x)
        code = model.codes(self._read_one(x))[0] if code is None else code
        return model.classes[code] if model.classes.dtype.kind in "mM" else model.classes.item(code)

    def decision_function(self, X: Data) -> Floats:
        """Give z = w·x + b: shape (n,), or (n, classes) for three or more classes."""
        return self._fitted().net_inputs(self._read(X))

    def _train(
        self, settings: Settings, lesson: Lesson, classes: Array
    ) -> tuple[Model, str | None]:
        return train.fit(settings, lesson, classes)

    def _learn(
        self, settings: Settings, features: Features, y: Data, classes: Data, sample_weight: Data
    ) -> Self:
        model = self._model
        if model and not features.shape[0] and np.shape(y) == (0,):
            return self
        labels = self._labels(settings, y, features, classes, model.classes if model else None)
        weights = read_sample_weight(sample_weight, features.shape[0])
        lesson = plan_lesson(features, labels, weights, settings.class_weight)
        stream = Stream(settings, self._neuron_params(), labels.classes)

        def adopt(result: Model) -> None:
            self._publish(result.but(stream=stream))

        with np.errstate(all="ignore"):
            train.partial_fit(settings, model, lesson, labels.classes, adopt)
        return self


class Perceptron(LinearClassifier, SingleRun):
    """A two-class linear classifier, trained one record at a time.

    For each record: `z = w·x + b`, `error = target - activation(z)`, `w += rate * error * x`,
    `b += rate * error`. Parameters are checked when training starts.

    A course needs only the first four. The others come in groups: where training starts, which
    rule runs, when it stops, what real data needs, and how it runs.

    Parameters
    ----------
    learning_rate : float or "auto"
        The rate, above 0. A number always gives the textbook's run. `"auto"` is 0.1, except that
        sigmoid and linear then tune themselves: they standardise, shuffle and set their own rate.
    activation : {"step", "sign", "sigmoid", "linear"}
        Rosenblatt's perceptron, its bipolar form, online logistic regression, or Adaline.
    max_epochs : int or "auto"
        The most passes over the data. `"auto"` is enough to visit a million records, but from 10
        to 1,000; 20 for an average or a self-tuning neuron; 1 for Hebb.
    trace : bool
        Record every step in `trace_`, which then holds the training records.

    Other Parameters
    ----------------
    initial_weights : array-like of shape (d,), optional
        Start: the first weights. Zeros by default.
    initial_bias : float
        Start: the first bias. A threshold t is a bias of -t.
    fit_bias : bool
        Start: False keeps the bias at `initial_bias`.
    rule : {"delta", "hebb", "gradient", "passive_aggressive"}
        Rule: the step is `rate * error`; `rate * y` on every record; the delta step times the
        sigmoid's slope; or the least that meets the margin, up to the rate.
    mode : {"online", "batch", "random_mistake"}
        Rule: an epoch updates at each record; once, by the sum over all records; or once, on a
        wrong record drawn at random.
    at_zero : {"negative", "positive", "mistake"}
        Rule: z = 0 is the low class; the high class; or the low class in prediction and always an
        update in training, as is y*z = margin.
    margin : float
        Rule: step and sign also update when z is right by less than this.
    rate_decay : float
        Rule: the rate at visit t is `learning_rate / t**rate_decay`.
    l2 : float
        Rule: each visit multiplies the weights, not the bias, by `1 - rate * l2`.
    stop_early : bool
        Stopping: False runs exactly `max_epochs` epochs, and never warns of the result.
    tol : float
        Stopping: a run that goes by its loss stops when that falls by less than this in an epoch.
    keep : {"last", "best", "average"}
        Real data: return the last weights, those with the fewest training errors at an epoch's
        end, or the mean over all visits, which runs its whole budget.
    standardize : bool or "auto"
        Real data: train on features with mean 0 and standard deviation 1, or on sparse ones divided
        by their largest size, and report in the original units.
    shuffle : bool or "auto"
        Real data: whether `fit` visits the records in a new order in each epoch.
    class_weight : dict, "balanced" or None
        Real data: scales each class's updates. `"balanced"` gives all the same total weight.
    open_vocabulary : bool
        Real data: take dicts whose keys come and go. An absent key is 0, and a new one starts at
        weight 0.
    random_state : int, numpy.random.Generator, numpy.random.RandomState or None
        Running: seeds shuffling and drawing. None gives other orders on each call.
    progress : bool
        Running: show a progress bar in `fit`. Needs the `progress` extra.
    engine : {"auto", "numpy", "numba"}
        Running: all give the same result. `"auto"` uses Numba (the `fast` extra) when it pays.

    Examples
    --------
    >>> model = Perceptron().fit([[7, 3, 7], [2, 5, 8], [4, 3, 7]], [1, 0, 1])
    >>> print(model.boundary_)
    0.5*x1 - 0.2*x2 - 0.1*x3 = 0
    >>> model.predict([[6, 2, 8], [1, 6, 7]]).tolist()
    [1, 0]
    """

    _kind = "Perceptron"

    def __init__(
        self,
        learning_rate: float | Literal["auto"] = "auto",
        *,
        max_epochs: int | Literal["auto"] = "auto",
        stop_early: bool = True,
        tol: float = 1e-4,
        activation: Activation = "step",
        at_zero: AtZero = "negative",
        initial_weights: Data = None,
        initial_bias: Data = 0.0,
        fit_bias: bool = True,
        margin: float = 0.0,
        keep: Keep = "last",
        shuffle: bool | Literal["auto"] = "auto",
        random_state: "int | np.random.Generator | np.random.RandomState | None" = 0,
        standardize: bool | Literal["auto"] = "auto",
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        trace: bool = False,
        progress: bool = False,
        engine: EngineName = "auto",
        rule: Literal["delta", "hebb", "gradient", "passive_aggressive"] = "delta",
        mode: Mode = "online",
        rate_decay: float = 0.0,
        l2: float = 0.0,
        open_vocabulary: bool = False,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.stop_early = stop_early
        self.tol = tol
        self.activation = activation
        self.at_zero = at_zero
        self.initial_weights = initial_weights
        self.initial_bias = initial_bias
        self.fit_bias = fit_bias
        self.margin = margin
        self.keep = keep
        self.shuffle = shuffle
        self.random_state = random_state
        self.standardize = standardize
        self.class_weight = class_weight
        self.trace = trace
        self.progress = progress
        self.engine = engine
        self.rule = rule
        self.mode = mode
        self.rate_decay = rate_decay
        self.l2 = l2
        self.open_vocabulary = open_vocabulary

    @property
    def weights_(self) -> Floats:
        """The weights, shape (d,). Read-only."""
        return self.neuron_.weights

    @property
    def bias_(self) -> float:
        """The bias."""
        return self.neuron_.bias

    @property
    def neuron_(self) -> Neuron:
        """The trained neuron, which later training does not change."""
        return self._fitted().neuron()

    @property
    def boundary_(self) -> DecisionBoundary:
        """The decision boundary, with the columns' names."""
        return DecisionBoundary(self.weights_, self.bias_, self._fitted().names())

    def _neuron_params(self) -> dict[str, Any]:
        return vars(self)
