"""`KernelPerceptron`: check the input, call the dual rule in `dual.py`, and hold the result."""

import os
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from . import dual
from ._classifier import SingleRun, _shown
from ._inputs.labels import plain
from ._inputs.options import one_of
from ._kernel.functions import KernelName, read_kernel
from ._kernel.model import KernelModel
from ._lesson import Lesson
from ._model import Model
from ._settings import Settings
from ._storage import file
from ._types import Array, Data, Floats, Indices
from .estimator import LinearClassifier, Perceptron

KernelKeep = Literal["last", "average", "vote"]


class _LinearOnly:
    """An inherited attribute that a kernel model lacks, for `hasattr` too."""

    def __set_name__(self, owner: Any, name: str) -> None:
        self.owner, self.name = owner, name

    def __get__(self, estimator: Any, kind: Any) -> Any:
        if estimator is not None and (
            estimator._dual() or isinstance(estimator._model, KernelModel)
        ):
            raise AttributeError(
                f"A kernel model has no {self.name}: it learns only in fit, and keeps no trace. "
                "For those, use Perceptron."
            )
        return getattr(super(self.owner, kind if estimator is None else estimator), self.name)


class KernelClassifier(LinearClassifier):
    """An estimator whose neurons may have a kernel. They are then linear in its values."""

    if not TYPE_CHECKING:
        partial_fit = _LinearOnly()
        learn_one = _LinearOnly()

    @_shown
    def coef_(self) -> Floats:
        """The weights, with a row for each neuron. Read-only. A kernel model has none."""
        if isinstance(self._model, KernelModel):
            raise AttributeError("A kernel model weighs records, not features: see dual_coef_.")
        return super().coef_

    @property
    def support_(self) -> Indices:
        """With a kernel: the rows of the training data that made an update, counted from 0."""
        return self._kernel_model().support.rows.copy()

    @property
    def dual_coef_(self) -> Floats:
        """With a kernel: a_i for each of `support_`, with a row for each neuron. Read-only."""
        self._kernel_model()
        return super().coef_

    def predict_one(self, x: Data) -> Any:
        """Give one record's label."""
        if isinstance(model := self._model, KernelModel):
            return plain(model.classes[model.codes(self._read_one(x))[0]])
        return super().predict_one(x)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `load`. The file is replaced whole or not at all.

        With a kernel, it holds the training records of `support_`, and shows their labels.
        """
        neuron, model = self._dual(), self._matching_model()
        if not neuron:
            return super().save(path)
        self._settings()
        kind = self._kind if neuron is self else "KernelOneVsRest"
        return file.write(path, kind, neuron.get_params(), model, vars(self).get("n_jobs"))

    def _dual(self) -> "KernelPerceptron | None":
        """Give the estimator that has the kernel's parameters, if there is one."""
        raise NotImplementedError

    def _kernel_model(self) -> KernelModel:
        if isinstance(model := self._fitted(), KernelModel):
            return model
        raise AttributeError("Only a kernel model has support_ and dual_coef_. See coef_.")

    def _matching_model(self) -> Model:
        if isinstance(model := self._fitted(), KernelModel) != bool(self._dual()):
            raise ValueError("estimator is not of the kind that was trained. Call fit again.")
        return model

    def _train(
        self, settings: Settings, lesson: Lesson, classes: Array
    ) -> tuple[Model, str | None]:
        if not (neuron := self._dual()):
            return super()._train(settings, lesson, classes)
        lesson.features.check_finite()
        kernel = read_kernel(vars(neuron), (lesson.features, lesson.rows))
        return dual.fit(settings, kernel, neuron.keep == "vote", lesson, classes)

    def _publish(self, model: Model) -> None:
        super()._publish(model)
        if isinstance(model, KernelModel):
            vars(self).pop("coef_", None)

    def _check_kernel(self) -> None:
        if neuron := self._dual():
            read_kernel(vars(neuron))
            one_of("keep", neuron.keep, get_args(KernelKeep))


class KernelPerceptron(KernelClassifier, SingleRun):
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
        The most passes over the data. `"auto"` is enough to visit a million records, but at least
        10 and at most 1,000; for `"average"` and `"vote"` it is 20.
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
    if not TYPE_CHECKING:
        trace_ = _LinearOnly()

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

    def _dual(self) -> "KernelPerceptron":
        return self

    def _neuron_params(self) -> dict[str, Any]:
        """Give those of the `Perceptron` that this one is, in the kernel's space."""
        shared = {k: v for k, v in self.get_params().items() if k in Perceptron._defaults()}
        shared["keep"] = "last" if str(self.keep) == "last" else "average"  # a vote runs as long
        return vars(Perceptron(1, at_zero="mistake", **shared))

    def _settings(self) -> Settings:
        self._check_kernel()
        return super()._settings()
