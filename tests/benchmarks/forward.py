"""Train on the past, and score what follows."""

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from timing import table

from perceptron import Perceptron


def losses(X, y, date, is_past, is_next):
    """Give the log loss of a constant guess, and of a model without the date and with it."""
    found = [log_loss(y[is_next], np.full(is_next.sum(), y[is_past].mean()))]
    for columns in (X.drop(columns=date), X):
        model = Perceptron(activation="sigmoid", open_vocabulary=True, engine="numba")
        model.fit(columns[is_past], y[is_past])
        found.append(log_loss(y[is_next], model.predict_proba(columns[is_next])))
    return found


def forward_splits(folder):
    def row(name, splits):
        return [name, *(f"{loss:.3f}" for loss in np.mean(splits, axis=0))]

    def rows():
        X = pd.read_csv(folder / "raw" / "flights.csv.gz")
        y = X.pop("late").to_numpy()
        month = pd.to_datetime(X["when"]).dt.month.to_numpy()
        for name, n_past, n_next in (
            ("a month and the next", 1, 1),
            ("six and the next three", 6, 3),
        ):
            splits = []
            for first in range(1 + n_past, 14 - n_next):
                is_past = (first - n_past <= month) & (month < first)
                is_next = (first <= month) & (month < first + n_next)
                splits.append(losses(X, y, "when", is_past, is_next))
            yield row(f"flights, {name}", splits)

        X = pd.read_csv(folder / "more" / "occupancy-datatraining.txt.gz")
        y = X.pop("Occupancy").to_numpy()
        is_past = np.arange(len(X)) < len(X) // 2
        yield row("occupancy, its two halves", [losses(X, y, "date", is_past, ~is_past)])

    table(["split", "constant guess", "without the date", "with it"], rows())
