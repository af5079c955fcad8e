"""Data and strategies that several test files use."""

import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import strategies as st
from tracing import call_traced

from perceptron import ConvergenceWarning, Perceptron

STUDENTS = [[7, 3, 7], [2, 5, 8], [4, 3, 7]], [1, 0, 1]
LINE = [[1], [2], [3], [4]], [0, 0, 1, 1]
GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
AND, XOR = (GATE, [0, 0, 0, 1]), (GATE, [0, 1, 1, 0])
CORNERS = [[0, 0], [4, 0], [0, 4]], ["home", "east", "north"]
FEVERS = [36.4, 37.6, 36.7, 37.9] * 250, [0, 1, 0, 1] * 250
AWKWARD_NAMES = ["<b>", "a_b & 5%", "$x$", "a|b"]

TIE_RULES = ["negative", "positive", "mistake"]
ACTIVATIONS = ["step", "sign", "sigmoid", "linear"]

seeds = st.integers(0, 2**32)


def parameters(model):
    return [*model.weights_.tolist(), model.bias_]


def by_name(model):
    """Give each feature's weight, or its weights if there are several neurons."""
    rows = model.coef_.T.tolist()
    weights = [row[0] if len(row) == 1 else row for row in rows]
    return dict(zip(model.feature_names_in_.tolist(), weights, strict=True))


def for_epochs(max_epochs, **params):
    return Perceptron(max_epochs=max_epochs, stop_early=False, **params)


def self_tuning(**params):
    """Give the model that takes records as they come."""
    return Perceptron(**{"activation": "sigmoid", "open_vocabulary": True} | params)


def warning_of(model, X, y):
    with pytest.warns(ConvergenceWarning) as caught:
        model.fit(X, y)
    (warning,) = caught
    assert warning.filename == __file__
    return str(warning.message)


def peak_bytes(function, *arguments, **options):
    tracemalloc.start()
    try:
        function(*arguments, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def is_interrupted(call, at):
    """Press Ctrl-C as the call enters its `at`-th Python function, if it gets that far."""
    calls = itertools.count(1)

    def press(frame, event, argument):
        is_ours = frame.f_globals.get("__name__", "").startswith("perceptron")
        is_generator = frame.f_code.co_flags & 0x20  # Python ignores an error while it closes one
        if is_ours and not is_generator and next(calls) == at:
            raise KeyboardInterrupt

    try:
        call_traced(call, press)
    except KeyboardInterrupt:
        return True
    return False


def boolean_functions(n_inputs):
    X = list(itertools.product([0, 1], repeat=n_inputs))
    return [(X, y) for y in itertools.product([0, 1], repeat=len(X))]


def noisy(rng, n_rows=200, n_features=5):
    X = rng.normal(size=(n_rows, n_features))
    return X, (X.sum(axis=1) + rng.normal(size=n_rows) > 0).astype(int)


@st.composite
def tie_heavy(draw, most_rows=24):
    """Give X, y and parameters, all so coarse that z is often exactly zero."""
    rng = np.random.default_rng(draw(seeds))
    n_rows, n_features = draw(st.integers(1, most_rows)), draw(st.integers(1, 4))
    X = rng.integers(-3, 4, (n_rows, n_features)) / draw(st.sampled_from([1, 10, 100]))
    params = {
        "learning_rate": draw(st.sampled_from([1, 0.1, 0.3, 0.05, 0.001])),
        "activation": draw(st.sampled_from(["step", "sign"])),
        "at_zero": draw(st.sampled_from(TIE_RULES)),
        "fit_bias": draw(st.booleans()),
        "margin": draw(st.sampled_from([0, 0, 0.1, 0.03])),
    }
    if draw(st.booleans()):
        *params["initial_weights"], params["initial_bias"] = (
            rng.integers(-3, 4, n_features + 1) / 10
        ).tolist()
    return X.tolist(), rng.integers(0, 2, n_rows).tolist(), params


def passengers():
    """Give 30 records and their labels. The version 4 fixtures have learnt the first 22."""
    records = [
        {
            "age": None if i % 11 == 5 else 20 + 7 * i % 40,
            "bags": 1 + i % 3,
            "deck": 1 + i % 2,
            "sex": "female" if i % 4 else "male",
        }
        for i in range(30)
    ]
    records[18]["age"] = 999
    records[20]["fare"] = records[25]["fare"] = 7.25
    return records, [7 * i % 40 // 14 for i in range(30)]


def orders():
    """Give 24 records and their labels. The version 5 fixtures have learnt the first 16."""
    records = [
        {
            "debt": [5 + i, 0, 9 - i, None][i % 4],
            "paid": i % 3 == 0,
            "items": 1 if i < 20 else 4,
            "via": "web" if i % 5 else "app",
        }
        for i in range(24)
    ]
    return records, [int(i % 4 < 2) for i in range(24)]
