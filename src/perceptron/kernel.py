"""`KernelPerceptron`: its parameters. Its rule is in `_kernel/dual.py`."""

from typing import Literal, get_args

import numpy as np

from ._base.attributes import KernelAttributes, RunAttributes
from ._base.classifier import Classifier
from ._encoder.encoder import Encoded
from ._engines.training_set import TrainingSet
from ._inputs.options import one_of
from ._kernel import dual
from ._kernel.functions import KernelName, read_kernel
from ._model.model import Model
from ._settings import Settings
from ._types import Array, Data
from .estimator import Perceptron

KernelKeep = Literal["last", "average", "vote"]


class KernelPerceptron(Classifier, KernelAttributes, RunAttributes):
    """A two-class perceptron whose boundary can curve, as it compares a record with earlier ones.

    For each record: `z = Σ a_i K(x_i, x) + b`, and where `y*z <= 0`, `a_i += y` and `b += y`,
    with y as +1 or -1. In prediction, z = 0 means the low class. The model keeps every training
    record that made an update, in its files and pickles too.

    Parameters
    ----------
    kernel : {"rbf", "poly", "linear"}
        K is `exp(-gamma * |x - x'|²)`, `(gamma * x·x' + coef0) ** degree`, or `x·x'`.
    degree : int
        The power of `"poly"`.
    gamma : float, "scale" or "auto"
        Above 0. For d features, `"scale"` is `1 / (d * X.var())` and `"auto"` is `1 / d`.
        Where columns lie so far apart that `X.var()` is over 1,000 times their mean variance,
        as beside a timestamp, `"rbf"` takes that mean instead.
    coef0 : float
        The constant of `"poly"`.
    fit_bias : bool
        False keeps b at 0.
    keep : {"last", "average", "vote"}
        What predicts: the last weights; their mean over all visits; or all of them, each with
        its sign, times the visits that it lasted. That sum is then `decision_function`, and
        `dual_coef_` has the last weights. `"average"` and `"vote"` run their whole budget.
    max_epochs : int or "auto"
        The most passes over the data. `"auto"` is as for `Perceptron`, but on a large table it
        ends with the epoch that brings the updates to 1.2 for each record.
    stop_early : bool
        False runs exactly `max_epochs` epochs, and never warns.
    shuffle : bool
        Whether `fit` visits the records in a new order in each epoch.
    random_state : int, numpy.random.Generator, numpy.random.RandomState or None
        Seeds the shuffling, which gives the orders that `Perceptron` would take.
    progress : bool
        Show a progress bar in `fit`. Needs the `progress` extra.

    Examples
    --------
    >>> X, xor = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [0, 1, 1, 0]
    >>> model = KernelPerceptron("poly", gamma=1).fit(X, xor)
    >>> model.predict(X).tolist(), model.dual_coef_.tolist()
    ([0, 1, 1, 0], [[-1.0, 1.0, 1.0, -1.0]])
    """

    _kind = "KernelPerceptron"

    def __init__(
        self,
        kernel: KernelName = "rbf",
        *,
        degree: int = 2,
        gamma: float | Literal["scale", "auto"] = "scale",
        coef0: float = 1.0,
        fit_bias: bool = True,
        keep: KernelKeep = "last",
        max_epochs: int | Literal["auto"] = "auto",
        stop_early: bool = True,
        shuffle: bool = False,
        random_state: "int | np.random.Generator | np.random.RandomState | None" = 0,
        progress: bool = False,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.fit_bias = fit_bias
        self.keep = keep
        self.max_epochs = max_epochs
        self.stop_early = stop_early
        self.shuffle = shuffle
        self.random_state = random_state
        self.progress = progress

    def _neuron_params(self) -> dict[str, Data]:
        """Give those of the `Perceptron` that this one is, in the kernel's space."""
        shared = {k: v for k, v in self.get_params().items() if k in Perceptron._defaults()}
        shared["keep"] = "last" if str(self.keep) == "last" else "average"  # a vote runs as long
        return vars(Perceptron(1, at_zero="mistake", **shared))

    def _settings(self) -> Settings:
        read_kernel(vars(self))
        one_of("keep", self.keep, get_args(KernelKeep))
        return super()._settings()

    def _saved_as(self) -> tuple[str, dict[str, Data]]:
        return self._kind, self.get_params()

    def _train(
        self, settings: Settings, data: TrainingSet, classes: Array, encoded: Encoded | None
    ) -> tuple[Model, str | None]:
        data.features.check_finite()
        kernel = read_kernel(vars(self), (data.features, data.rows))
        return dual.fit(settings, kernel, self.keep == "vote", data, classes)
