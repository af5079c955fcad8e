"""What a self-tuning `fit` returns: a mean, whose probabilities add up."""

import copy

import numpy as np
import pytest
import scipy.sparse
from cases import for_epochs, noisy, parameters, self_tuning, warning_of
from paths import FIXTURES
from sklearn import datasets

from perceptron import MultiClass, OneVsRest, Perceptron, load


def rare(rng, n_rows, n_features, offset, slope=1):
    X = rng.normal(size=(n_rows, n_features))
    return X, (slope * X[:, 0] + rng.logistic(size=n_rows) > offset).astype(int)


@pytest.mark.parametrize("activation", ["sigmoid", "linear"])
@pytest.mark.parametrize("params", [{}, {"l2": 0.01}, {"l2": 3}, {"fit_bias": False}])
@pytest.mark.parametrize(("n_epochs", "n_averaged"), [(1, 4), (3, 11), (4, 14)])
def test_it_returns_the_mean_over_the_second_half(activation, params, n_epochs, n_averaged, engine):
    X, y = noisy(np.random.default_rng(1), 7, 2)
    params = params | {"activation": activation}
    steps = for_epochs(n_epochs, keep="last", trace=True, **params).fit(X, y).trace_
    wanted = np.mean([[*step.weights, step.bias] for step in steps[-n_averaged:]], axis=0)
    model = for_epochs(n_epochs, engine=engine, **params).fit(X, y)
    assert parameters(model) == pytest.approx(wanted)


def test_a_number_for_the_rate_and_a_stream_keep_the_last_weights(rng):
    X, y = noisy(rng, 30, 2)
    for rate, method in [(0.1, "fit"), ("auto", "partial_fit")]:
        models = [for_epochs(3, learning_rate=rate, activation="sigmoid") for _ in range(2)]
        models[1].set_params(keep="last")
        first, second = (parameters(getattr(model, method)(X, y)) for model in models)
        assert first == second


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("n_rows", "n_features", "offset"), [(1500, 3, 5.5), (300, 4, 1.5), (400, 60, 4)]
)
def test_the_probabilities_add_up_to_the_true_count(n_rows, n_features, offset, seed, rng):
    X, y = rare(rng, n_rows, n_features, offset, slope=2)
    assert 0.01 < y.mean() < 0.35
    model = Perceptron(activation="sigmoid", random_state=seed).fit(X, y)
    assert model.predict_proba(X)[:, 1].sum() == pytest.approx(y.sum(), rel=0.03)


def test_so_do_those_of_many_classes_and_of_weighted_records(rng):
    X, y = datasets.load_digits(return_X_y=True)
    X, y, weights = X[:400], np.minimum(y[:400], 2), rng.choice([0, 1, 2], 400)
    counts = np.bincount(y, weights)
    softmax = MultiClass(Perceptron(activation="sigmoid")).fit(X, y, weights)
    assert weights @ softmax.predict_proba(X) == pytest.approx(counts, rel=0.03)
    neurons = OneVsRest(Perceptron(activation="sigmoid")).fit(X, y, weights).estimators_
    sums = [weights @ neuron.predict_proba(X)[:, 1] for neuron in neurons]
    assert sums == pytest.approx(counts, rel=0.03)


@pytest.mark.parametrize(
    ("counts", "shares", "leeway"),
    [([200, 800, 600, 400], [0.2, 0.6], 0.01), ([1, 999, 10, 990], [0.001, 0.01], 0.002)],
)
def test_weights_count_as_repeats(counts, shares, leeway):
    records = [{"ad": "a"}] * 2 + [{"ad": "b"}] * 2
    model = self_tuning().fit(records, [1, 0, 1, 0], counts)
    assert model.predict_proba(records[1:3])[:, 1] == pytest.approx(shares, abs=leeway)
    assert model.n_epochs_ == 5000


@pytest.mark.parametrize(
    ("n_rows", "n_features", "weight", "n_epochs"),
    [
        (40, 2, 1, 20),
        (40, 2, 0.1, 20),
        (1000, 2, 3, 60),
        (1000, 2, 1000, 400),
        (40_000, 2, 1, 10),
        (40_000, 401, 1, 20),
        (100_000, 2, 1, 5),
        (100_000, 2, 50, 5),
    ],
)
def test_the_number_of_passes(n_rows, n_features, weight, n_epochs):
    settings = Perceptron(activation="sigmoid")._settings()
    assert not settings.searches_passes(n_rows, weight * n_rows)
    assert settings.budget(n_rows, n_features, weight * n_rows) == n_epochs


@pytest.mark.parametrize("params", [{}, {"l2": 0.01}])
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_a_stream_goes_on_from_the_weights_that_fit_returned(params, form, rng):
    X, y = noisy(rng, 60, 3)
    model = Perceptron(activation="sigmoid", max_epochs=20, **params).fit(form(X), y)
    nudged = copy.deepcopy(model).learn_one(form(X[:1]), y[0], sample_weight=1e-9)
    assert parameters(nudged) == pytest.approx(parameters(model), abs=0.003)
    last = copy.deepcopy(model).set_params(keep="last").partial_fit(form(X), 1 - y)
    assert parameters(model.partial_fit(form(X), 1 - y)) == parameters(last)


def test_the_trace_says_that_the_result_is_a_mean(rng):
    trace = for_epochs(3, activation="sigmoid", trace=True).fit(*noisy(rng, 4, 1)).trace_
    texts = [str(trace), trace.explain(), trace.to_markdown(), trace.to_html(), trace.by_epoch()]
    for text in map(str, texts):
        assert text.count("returns the mean of the weights over its last 6 steps") == 1
    assert "mean" not in str(trace[:-1])


def test_the_trace_gives_the_shift_of_the_bias(rng):
    X, y = rare(rng, 60, 20, offset=2.5)
    model = Perceptron(activation="sigmoid", trace=True).fit(X, y)
    shift = model.bias_ - np.mean([step.bias for step in model.trace_[len(model.trace_) // 2 :]])
    assert f"with {shift:.6g} added to the bias" in model.trace_[-1].explain()


def test_a_rare_class_that_is_never_predicted_is_judged_by_its_log_loss(rng):
    X, y = rare(rng, 1500, 2, offset=4)
    assert not Perceptron(activation="sigmoid").fit(X, y).predict(X).any()
    message = warning_of(Perceptron(activation="sigmoid"), X, rng.permutation(y))
    assert "no better than one constant answer" in message
    assert "log loss" in message


def test_a_stored_model_keeps_its_last_weights():
    assert load(FIXTURES / "version-4-passengers.json").keep == "last"
