"""`explain_one` and `importances_`, for the estimators whose neurons are linear."""

import reprlib

import numpy as np

from .._errors import UnavailableError
from .._inputs.labels import read_labels
from .._kernel.model import KernelModel
from .._model.model import Model
from .._model.shares import importances, shares_of_z
from .._types import Data, Floats, Label
from .classifier import Classifier
from .locking import locked
from .reading import read_to_predict


class Explaining(Classifier):
    @property
    @locked
    def importances_(self) -> Floats:
        """For each feature, the size of its weight at the scale that it was trained at.

        It is summed over the neurons. With an open vocabulary, a standardised feature counts by its
        input's deviation, so a rare category ranks low.

        Unlike `coef_`, it does not depend on a standardised feature's unit, so it suits
        `RFE(model, importance_getter="importances_")`.
        """
        return importances(self._linear_model())

    @locked
    def explain_one(self, x: Data, label: Label = None) -> dict[Data, float]:
        """Give a dict from each of one record's features to what it adds to z.

        The largest in size comes first. A centred feature counts from its mean, so a typical value
        adds nothing. A feature without a name goes by its position, from 0.

        With an open vocabulary, each cell has one share: `age` includes `has(age)` and `age=0`, a
        date its parts, and a category its words. Longer text has a share for each word, as does a
        sentence without spaces. A list has one for each item.

        Parameters
        ----------
        x : dict, list, array, sparse row or pandas Series
            The record.
        label : optional
            Of three or more classes, the one whose z is explained; by default the predicted one.
            With two classes it is always the high class's z.

        Examples
        --------
        >>> from perceptron import Perceptron
        >>> model = Perceptron(1, open_vocabulary=True).learn_one({"free": 2, "cash": 1}, True)
        >>> model.explain_one({"cash": 1, "free": 3, "now": 1})
        {'free': 6.0, 'cash': 1.0}
        """
        model = self._linear_model()
        (record,) = read_to_predict(model, x, type(self).__name__, is_one=True)
        share_names = model.encoder.shares(x, model.scaler is not None) if model.encoder else None
        code = model.codes(record)[0] if label is None else _code_of(label, model)
        with np.errstate(all="ignore"):
            return shares_of_z(model, record, int(code), share_names)

    def _linear_model(self) -> Model:
        model = self._fitted()
        if isinstance(model, KernelModel):
            raise UnavailableError("A kernel model weighs records, not features: see dual_coef_.")
        return model


def _code_of(label: Label, model: Model) -> int:
    try:
        return int(read_labels([label], (1, 1)).among(model.classes).codes[0])
    except ValueError:
        known = reprlib.repr(model.classes.tolist())
        raise ValueError(f"label must be one of the classes, {known}; got {label!r}.") from None
