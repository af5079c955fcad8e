"""`Perceptron`: its parameters, and its weights.

`fit` is in `_base/classifier.py`. It checks the input and calls the loop in `_fit/loop.py`, which
has an engine run `visit`, in `_core/visit.py`, on each record. The formulas are in `rule.py`.
"""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from ._base.attributes import TraceAttribute
from ._base.explaining import Explaining
from ._base.locking import locked
from ._base.streaming import Streaming
from ._boundary import DecisionBoundary
from ._neuron import Neuron
from ._types import ActivationOrFunction, AtZero, Data, EngineName, Floats, Keep, Label, Mode
from .rule import RuleName


class Perceptron(Streaming, Explaining, TraceAttribute):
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
        Rosenblatt's perceptron, its bipolar form, online logistic regression, or Adaline. The
        functions `step`, `sign` and `sigmoid` stand for their names.
    max_epochs : int or "auto"
        The most passes over the data. `"auto"` is enough to visit a million records, but from 10
        to 1,000; 20 for an average; 1 for Hebb. A self-tuning sigmoid lets held-out records choose
        from 2 to 64, on a table of 50 to 20,000. Other self-tuning takes 20, or fewer on a large
        table, or more where `sample_weight` holds counts.
    trace : bool
        Record every step in `trace_`, which then holds the training records.

    Other Parameters
    ----------------
    initial_weights : array-like of shape (d,), optional
        Start: the first weights. Zeros by default.
    initial_bias : float
        Start: the first bias. A threshold t is a bias of -t. For 0, a self-tuning sigmoid starts at
        the log odds of the classes' shares.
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
        Rule: step and sign also update when z is right by less than this. Passive-aggressive
        needs a margin, and takes 0 to mean 1.
    rate_decay : float
        Rule: the rate at visit t is `learning_rate / t**rate_decay`.
    l2 : float
        Rule: each visit multiplies the weights, not the bias, by `1 - rate * l2`.
    stop_early : bool
        Stopping: False runs exactly `max_epochs` epochs, and never warns of the result.
    tol : float
        Stopping: a run that goes by its loss stops when that falls by less than this in an epoch.
    keep : {"auto", "last", "best", "average"}
        Real data: return the last weights, those with the fewest training errors at an epoch's
        end, or the mean over all visits. `"auto"` is `"last"`, except that a self-tuning `fit`
        returns the mean over the second half of its visits. A mean runs its whole budget.
    standardize : bool or "auto"
        Real data: train on features with mean 0 and standard deviation 1, and report in the
        original units. A count, or a sparse column that is mostly zero, is only scaled.
    shuffle : bool or "auto"
        Real data: whether `fit` visits the records in a new order in each epoch.
    class_weight : dict, "balanced" or None
        Real data: scales each class's updates. `"balanced"` gives all the same total weight.
    open_vocabulary : bool
        Real data: take records as they come, as dicts or a data frame. Keys may come and go, and a
        cell may be a number, text, a date, a list, a dict or a gap. A new name starts at weight 0.
    random_state : int, numpy.random.Generator, numpy.random.RandomState or None
        Running: seeds shuffling, drawing and holding out. None varies them on each call.
    progress : bool
        Running: show a progress bar in `fit`. Needs the `progress` extra.
    engine : {"auto", "numpy", "numba"}
        Running: all give the same weights. `"auto"` turns to Numba (the `fast` extra) once it pays.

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
        activation: ActivationOrFunction = "step",
        at_zero: AtZero = "negative",
        initial_weights: Data = None,
        initial_bias: Data = 0.0,
        fit_bias: bool = True,
        margin: float = 0.0,
        keep: Keep = "auto",
        shuffle: bool | Literal["auto"] = "auto",
        random_state: "int | np.random.Generator | np.random.RandomState | None" = 0,
        standardize: bool | Literal["auto"] = "auto",
        class_weight: Mapping[Label, float] | Literal["balanced"] | None = None,
        trace: bool = False,
        progress: bool = False,
        engine: EngineName = "auto",
        rule: RuleName = "delta",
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
    @locked
    def neuron_(self) -> Neuron:
        """The trained neuron, which later training does not change."""
        return self._fitted().neuron()

    @property
    @locked
    def boundary_(self) -> DecisionBoundary:
        """The decision boundary, with the columns' names."""
        model = self._fitted()
        neuron = model.neuron()
        return DecisionBoundary(neuron.weights, neuron.bias, model.names())

    def _neuron_params(self) -> dict[str, Data]:
        return vars(self)
