"""The statistics that `standardize=True` hands from `fit` to a stream."""

import math

import numpy as np
import pytest
import scipy.sparse
from cases import for_epochs, parameters

RATE = 0.1
FITTED, STREAMED = 100, 20  # records
SHARES = np.array([1, 0.8, 0.65, 0.35])  # of each column's values that are not zero


def statistics(X, weights, is_centred):
    """Give each column's shift and scale, straight from their definitions."""
    mean = np.average(X, axis=0, weights=weights)
    deviation = np.sqrt(np.average((X - mean) ** 2, axis=0, weights=weights))
    root_mean_square = np.sqrt((weights @ X**2) / (weights @ (X != 0)))
    return np.where(is_centred, mean, 0), np.where(is_centred, deviation, root_mean_square)


def plain_line(X, y, weights, is_centred):
    """Give the weights and bias of one pass of the sigmoid's delta rule, in the user's units.

    `fit` scales by all its records. A stream scales by those so far, the present one included.
    """
    w, bias = np.zeros(X.shape[1]), 0.0
    for i in range(len(X)):
        known = max(FITTED, i + 1)
        shift, scale = statistics(X[:known], weights[:known], is_centred)
        x = (X[i] - shift) / scale
        step = RATE * weights[i] * (y[i] - 1 / (1 + math.exp(-(w @ x + bias))))
        w += step * x
        bias += step
    return [*(w / scale), bias - (w / scale) @ shift]


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_a_stream_goes_on_from_the_statistics_of_columns_with_zeros(form, is_weighted, rng):
    n = FITTED + STREAMED
    is_present = np.column_stack([rng.permutation(n) < share * n for share in SHARES])
    X, y = rng.uniform(2, 6, is_present.shape) * is_present, rng.integers(0, 2, n)
    weights = rng.choice([0.5, 1, 2], n) if is_weighted else np.ones(n)
    is_centred = (form is np.array) | (SHARES >= 0.5)

    model = for_epochs(1, learning_rate=RATE, activation="sigmoid", standardize=True)
    model.fit(form(X[:FITTED]), y[:FITTED], sample_weight=weights[:FITTED])
    model.partial_fit(form(X[FITTED:]), y[FITTED:], sample_weight=weights[FITTED:])
    assert parameters(model) == pytest.approx(plain_line(X, y, weights, is_centred), rel=1e-9)
