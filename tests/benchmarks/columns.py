"""Time each call on each kind of column, in each library, to show where the encoder is slow."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from timing import once, race, table

from perceptron import Perceptron

LIBRARIES = {
    "pandas": pd.DataFrame,
    "polars": pl.from_pandas,
    "Arrow": pa.table,
    "dicts": lambda frame: frame.to_dict("records"),
}


def columns_of(n_rows):
    rng = np.random.default_rng(0)
    numbers = rng.lognormal(4, 1, n_rows).round(2)
    start = pd.Timestamp("2020-01-01")
    days = start + pd.to_timedelta(rng.integers(0, 1000, n_rows), "D")
    moments = start + pd.to_timedelta(rng.integers(0, 10**8, n_rows), "s")
    words = rng.choice([f"word{n}" for n in range(2000)], (n_rows, 8))
    characters = rng.choice([chr(0x4E00 + n) for n in range(200)], (n_rows, 12))
    return {
        "numbers": numbers,
        "booleans": numbers > 50,
        "categories": words[:, 0],
        "amounts": [f"${number:,.2f}" for number in numbers],
        "units": [f"{number:.0f} kg" for number in numbers],
        "days": days,
        "days as text": days.strftime("%d-%b-%Y"),
        "timestamps": moments,
        "English": list(map(" ".join, words)),
        "Chinese": list(map("".join, characters)),
        "lists": words[:, :2].tolist(),
    }


def kinds_of_column(folder):
    """Each cell has the microseconds for a row in `fit`, `partial_fit` and `predict_proba`."""

    def timed(X, n_rows):
        y = np.arange(n_rows) % 2
        fitted, streamed = (
            Perceptron(activation="sigmoid", open_vocabulary=True, engine="numba") for _ in range(2)
        )
        calls = {
            "fit": lambda: fitted.fit(X, y),
            "partial_fit": lambda: streamed.partial_fit(X, y),
            "predict_proba": lambda: fitted.predict_proba(X),
        }
        with warnings.catch_warnings(action="ignore"):  # the labels are noise
            times = race(calls, 3) if n_rows < 1000 else once(calls)
        return ", ".join(f"{1e6 * seconds / n_rows:.1f}" for seconds in times.values())

    def rows(n_rows):
        for name, cells in columns_of(n_rows).items():
            frame = pd.DataFrame({"k": cells})
            yield [name, *(timed(convert(frame), n_rows) for convert in LIBRARIES.values())]

    for n_rows in (100, 300_000):
        table([f"{n_rows:,} rows of", *LIBRARIES], rows(n_rows))
