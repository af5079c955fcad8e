"""`Perceptron`: one neuron that learns. The rule itself is in `_training/rule.py`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ._boundary import DecisionBoundary
from ._classifier import Classifier
from ._inputs.frames import names_of
from ._neuron import Neuron
from ._training.result import Result
from ._types import Activation, AtZero, Data, EngineName, Floats, Keep, StopReason

if TYPE_CHECKING:
    from ._trace.trace import Trace


class Perceptron(Classifier):
    """A two-class linear classifier, trained one record at a time.

    For each record: `z = w·x + b`, `error = target - activation(z)`, `w += rate * error * x`,
    `b += rate * error`. Parameters are checked when training starts.

    Parameters
    ----------
    learning_rate : float
        The rate, above 0.
    max_epochs : int or "auto"
        The most passes over the data. `"auto"` is enough to visit a million records, but at least
        10 and at most 1,000; with `keep="average"` it is 20.
    stop_early : bool
        False runs exactly `max_epochs` epochs, and never warns.
    tol : float
        Sigmoid and linear stop when the mean loss falls by less than this in an epoch.
    activation : {"step", "sign", "sigmoid", "linear"}
        Rosenblatt's perceptron, its bipolar form, online logistic regression, or Adaline.
    at_zero : {"negative", "positive", "mistake"}
        What z = 0 means: the low class; the high class; or always an update in training and the
        low class in prediction.
    initial_weights : array-like of shape (d,), optional
        Where the weights start. Zeros by default.
    initial_bias : float
        Where the bias starts. A threshold t is a bias of -t.
    fit_bias : bool
        False keeps the bias at `initial_bias`.
    margin : float
        Step and sign also update when z is right by less than this.
    keep : {"last", "best", "average"}
        Which weights to return: the last, those with the fewest training errors at an epoch's
        end, or the mean over all visits. `"average"` runs its whole budget and never warns.
    shuffle : bool
        Whether `fit` visits the records in a new order in each epoch.
    random_state : int, numpy.random.Generator, numpy.random.RandomState or None
        Seeds the shuffling. None gives other orders on each call.
    standardize : bool
        Train on features with mean 0 and standard deviation 1; report in the original units.
        Not for sparse input or streams.
    class_weight : dict, "balanced" or None
        Scales the updates of each class. `"balanced"` gives both classes the same total weight.
    trace : bool
        Record every step in `trace_`, which then holds the training records.
    progress : bool
        Show a progress bar in `fit`. Needs the `progress` extra.
    engine : {"auto", "numpy", "numba"}
        All give the same result. `"auto"` uses Numba (the `fast` extra) when that saves time.

    Examples
    --------
    >>> model = Perceptron().fit([[7, 3, 7], [2, 5, 8], [4, 3, 7]], [1, 0, 1])
    >>> print(model.boundary_)
    0.5*x1 - 0.2*x2 - 0.1*x3 = 0
    >>> model.predict([[6, 2, 8], [1, 6, 7]]).tolist()
    [1, 0]
    """

    def __init__(
        self,
        learning_rate: float = 0.1,
        *,
        max_epochs: int | Literal["auto"] = "auto",
        stop_early: bool = True,
        tol: float = 1e-4,
        activation: Activation = "step",
        at_zero: AtZero = "negative",
        initial_weights: Data = None,
        initial_bias: float = 0.0,
        fit_bias: bool = True,
        margin: float = 0.0,
        keep: Keep = "last",
        shuffle: bool = False,
        random_state: "int | np.random.Generator | np.random.RandomState | None" = 0,
        standardize: bool = False,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        trace: bool = False,
        progress: bool = False,
        engine: EngineName = "auto",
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
        return self._result().neuron

    @property
    def boundary_(self) -> DecisionBoundary:
        """The decision boundary, with the columns' names."""
        return DecisionBoundary(self.weights_, self.bias_, names_of(self._fitted().columns))

    @property
    def stop_reason_(self) -> StopReason:
        """`"converged"`, `"cycle"` or `"max_epochs"`."""
        return self._result().stop_reason

    @property
    def n_epochs_(self) -> int:
        """How many epochs were run, the clean one included. A stream counts as one."""
        return self.n_iter_

    @property
    def n_updates_(self) -> int:
        """How many visits made an update."""
        return self._result().state.updates

    @property
    def mistakes_(self) -> list[int]:
        """For each epoch, the visits that were wrong. For step and sign, these are the updates."""
        return list(self._result().mistakes)

    @property
    def trace_(self) -> "Trace":
        """Every step of the run. Needs `trace=True`."""
        trace = self._result().trace
        if trace is None:
            raise AttributeError(
                "This model has no trace_. Train it with trace=True, as in "
                "Perceptron(trace=True).fit(X, y). A saved model does not keep its trace."
            )
        return trace

    def _result(self) -> Result:
        return self._fitted().results[0]

    def _neuron_params(self) -> dict[str, Any]:
        return vars(self)
