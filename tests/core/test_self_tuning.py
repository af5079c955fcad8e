"""A sigmoid or linear neuron with no rate given, and standardising in streams."""

import math
import pickle

import numpy as np
import pytest
import scipy.sparse
from cases import GATE, STUDENTS, for_epochs, noisy, parameters, seeds
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import datasets, linear_model, metrics, model_selection, preprocessing
from sklearn.pipeline import make_pipeline
from stream_oracle import TunedStream

from perceptron import MultiClass, Perceptron, load

BETTER = {"standardize": True, "shuffle": True, "keep": "average"}
CANCER = datasets.load_breast_cancer(return_X_y=True)
IRIS = [each[50:] for each in datasets.load_iris(return_X_y=True)]
smooth = pytest.mark.parametrize("activation", ["sigmoid", "linear"])


@smooth
@settings(max_examples=settings.default.max_examples // 2)
@given(seeds, st.booleans())
def test_a_stream_follows_the_formula(engine, activation, seed, is_sparse):
    rng = np.random.default_rng(seed)
    X, y = noisy(rng, 40, 4)
    X = (X * [1e-3, 1, 1e3, 1] + [0, 50, 0, 0]) * (rng.random(X.shape) < [0.7, 0.97, 0.5, 0.2])
    X[rng.integers(40)] *= 1000
    oracle = TunedStream(activation, "sparse" if is_sparse else "dense")
    (wanted,) = oracle.learn([dict(enumerate(x)) for x in X.tolist()], y).lines(range(4))
    form = scipy.sparse.csr_array(X) if is_sparse else X
    model = Perceptron(activation=activation, engine=engine).partial_fit(form, y, [0, 1])
    assert parameters(model) == pytest.approx(wanted, rel=1e-7, abs=1e-9)
    traced = Perceptron(activation=activation, trace=True).partial_fit(form, y, [0, 1])
    assert [step.rate for step in traced.trace_] == pytest.approx(oracle.rates)
    assert [*traced.trace_[-1].weights, traced.trace_[-1].bias] == parameters(model)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("l2", [0, 1e-4])
def test_the_rate_grows_with_the_length_of_the_weights(n_classes, l2, engine, rng):
    X = rng.normal(size=(300, 4))
    y = X[:, :n_classes].argmax(axis=1)
    X[:, 3] *= np.arange(300) < 40  # in a sparse matrix, it stops being centred
    model = Perceptron(activation="sigmoid", l2=l2, engine=engine)
    oracle = TunedStream("sigmoid", "sparse", l2=l2)
    if n_classes > 2:
        model, oracle = MultiClass(model), TunedStream("softmax", "sparse", n_classes, l2)
    wanted = oracle.learn([dict(enumerate(x)) for x in X.tolist()], y).lines(range(4))
    assert oracle.distances[0] == 2 < 2.2 < oracle.distances[-1]
    model.partial_fit(scipy.sparse.csr_array(X), y)
    assert np.c_[model.coef_, model.intercept_] == pytest.approx(np.array(wanted))


@pytest.mark.parametrize("l2", [0.01, 0.5, 50])
@pytest.mark.parametrize("keep", ["last", "average"])
@pytest.mark.parametrize("fit_bias", [True, False])
def test_l2_shrinks_the_weights_that_a_wide_models_records_do_not_meet(l2, keep, fit_bias, rng):
    """The stronger ones make the model fold its scale into every weight, time and again."""
    records = [{"all": 1} | {f"w{i}": 1 for i in range(600)}]
    records += [{f"w{i}": 1 for i in rng.integers(0, 20, 3)} | {"size": 5 + n} for n in range(79)]
    y = [1] + [int("w3" in x) for x in records[1:]]
    params = {"activation": "sigmoid", "open_vocabulary": True, "l2": l2, "fit_bias": fit_bias}
    whole = Perceptron(keep=keep, **params).partial_fit(records, y)
    cut = Perceptron(keep=keep, **params)
    for start in range(0, 80, 8):
        for row in range(start, start + 4):
            cut.learn_one(records[row], y[row])
        cut.partial_fit(records[start + 4 : start + 8], y[start + 4 : start + 8])
    assert parameters(cut) == parameters(whole)
    if keep == "last":
        oracle = TunedStream("sigmoid", "named", l2=l2, fit_bias=fit_bias).learn(records, y)
        (wanted,) = oracle.lines(cut.feature_names_in_)
        assert parameters(cut) == pytest.approx(wanted, rel=1e-6, abs=1e-100)


@pytest.mark.parametrize("params", [{}, {"keep": "average"}, {"keep": "average", "l2": 0.1}])
def test_the_line_stays_when_a_column_stops_being_centred(params):
    """The last record weighs next to nothing, so only the change of units could move the line."""
    model = Perceptron(activation="sigmoid", open_vocabulary=True, **params)
    model.partial_fit([{0: 5}, {0: 9}, {}, {}, {}], [1, 1, 0, 0, 0])
    dense = Perceptron(activation="sigmoid", **params)
    dense.partial_fit([[5], [9], [0], [0], [0]], [1, 1, 0, 0, 0])
    for each, x in ((model, {}), (dense, [0])):
        each.set_params(l2=each.l2 * 1e-12).learn_one(x, 0, sample_weight=1e-12)
    assert parameters(model) == pytest.approx(parameters(dense))


def test_fit_centres_only_the_sparse_columns_that_are_mostly_not_zero():
    """The means are 2 and 1.5, and the deviations 1 and 1.5. The last column's size is 4."""
    X = scipy.sparse.csr_array([[3, 3, 4], [1, 3, 0], [3, 0, 0], [1, 0, 0]])
    model = for_epochs(1, learning_rate=1, standardize=True, trace=True).fit(
        X, [1, 1, 1, 1], classes=[0, 1]
    )
    first = model.trace_[0]  # adds (1, 1, 1) in the scaled units
    assert [*first.weights, first.bias] == pytest.approx([1, 1 / 1.5, 1 / 4, 1 - 2 - 1])


@pytest.mark.parametrize(
    "params", [{}, {"open_vocabulary": True}, {"mode": "batch", "standardize": True}]
)
def test_one_wild_value_does_not_spoil_a_stream(params, rng):
    X, y = noisy(rng, 1000, 2)
    X = X * 10 + [2000, 170]
    wild = X.copy()
    wild[100, 0] *= 1e6
    scores = []
    for table in (X, wild):
        model = Perceptron(activation="sigmoid", **params)
        for start in range(0, 1000, 20):
            model.partial_fit(table[start : start + 20], y[start : start + 20], [0, 1])
        scores.append(model.score(X, y))
    assert scores[1] > scores[0] - 0.02 > 0.7
    assert abs(model.decision_function(wild[100:101])) > 1e6  # prediction does not clip


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    "params", [{"activation": "sigmoid"}, {"activation": "linear", "keep": "average"}, BETTER]
)
def test_a_stream_is_the_same_however_it_is_cut_or_saved(form, params, engine, rng, tmp_path):
    X, y = noisy(rng, 90, 30)
    X, weights = form((X * 100 + 7) * (rng.random(X.shape) < 0.2)), rng.integers(0, 3, 90)
    whole = Perceptron(engine=engine, **params).partial_fit(X, y, [0, 1], weights)
    cut = Perceptron(**params)
    for start, stop in [(0, 1), (1, 2), (2, 40), (40, 41), (41, 90)]:
        cut.partial_fit(X[start:stop], y[start:stop], [0, 1], weights[start:stop])
        cut.save(tmp_path / "model.json")
        cut = pickle.loads(pickle.dumps(load(tmp_path / "model.json")))
    assert parameters(cut) == parameters(whole)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.slow
def test_raw_sorted_data_does_as_well_as_scaled_logistic_regression(form):
    X, y = datasets.load_digits(return_X_y=True)
    train, test, y, wanted = model_selection.train_test_split(X * range(64), y % 2, random_state=0)
    train, test, y = form(train[np.argsort(y)]), form(test), np.sort(y)
    scaler = preprocessing.StandardScaler if form is np.array else preprocessing.MaxAbsScaler
    peer = make_pipeline(scaler(), linear_model.LogisticRegression(max_iter=1000)).fit(train, y)
    model = Perceptron(activation="sigmoid").fit(train, y)
    ours, theirs = (metrics.log_loss(wanted, each.predict_proba(test)) for each in (model, peer))
    assert ours < theirs + 0.02
    linear = Perceptron(activation="linear").fit(train, y)
    assert linear.score(test, wanted) > peer.score(test, wanted) - 0.02


@smooth
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize("y", [[0, 0, 0, 1], [0, 1, 1, 1], [1, 1, 1, 0]])
def test_gates(activation, form, y):
    assert Perceptron(activation=activation).fit(form(GATE), y).predict(GATE).tolist() == y


def test_models_that_used_to_be_bad():
    assert Perceptron(activation="sigmoid").fit(*IRIS).score(*IRIS) >= 0.95
    X, y = np.c_[[-2, -1, 0] * 20 + [0, 1, 2] * 20], [0] * 60 + [1] * 60
    assert Perceptron(activation="linear").fit(X, y).score(X, y) == 5 / 6
    assert Perceptron(activation="linear", **BETTER).fit(*CANCER).score(*CANCER) > 0.95


def test_a_number_for_the_rate_is_the_textbooks_rule():
    model = for_epochs(1, learning_rate=0.1, activation="sigmoid", trace=True).fit(*STUDENTS)
    assert [(step.row, step.rate) for step in model.trace_] == [(0, 0.1), (1, 0.1), (2, 0.1)]
    assert model.trace_[0].weights == pytest.approx([0.35, 0.15, 0.35])


def test_a_standardized_fit_goes_on_in_a_stream():
    X, y = CANCER
    model = Perceptron(**BETTER).fit(X, y).partial_fit(X[:50], y[:50])
    assert model.score(X, y) > 0.97
    assert model.set_params(standardize="auto").partial_fit(X[:50], y[:50]).score(X, y) > 0.97
    with pytest.raises(ValueError, match="trained with standardize=True.*scale of its steps"):
        model.set_params(standardize=False).learn_one(X[0], y[0])


def test_a_stream_takes_up_the_statistics_of_fit():
    """2, 6 and 10 have the mean 6 and the variance 32/3. The weights stay at -2 and 0."""
    model = Perceptron(1, standardize=True, at_zero="mistake").fit([[2], [6]], [1, 0])
    slope = -2 / math.sqrt(32 / 3)
    assert parameters(model.learn_one([10], 0)) == pytest.approx([slope, -6 * slope])


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_the_statistics_are_weighted(form, method):
    X, y = [[-2], [2], [1e6], *[[-1], [1]] * 20], [0, 1, 0, *[0, 1] * 20]
    model = Perceptron(activation="sigmoid")
    getattr(model, method)(form(X), y, sample_weight=[1, 1, 1e-12, *[1] * 40])
    assert model.predict_proba([[-1], [1]])[:, 1] == pytest.approx([0, 1], abs=0.25)


def test_a_long_stream_keeps_a_constant_constant_and_no_record(rng, tmp_path):
    X, y = noisy(rng, 5000, 1)
    X = np.c_[X, np.full(5000, 0.1)]
    X[0, 0] = 1.23456789
    model = Perceptron(activation="sigmoid").partial_fit(X, y, None, rng.random(5000))
    assert abs(model.weights_[1]) < 1e-9
    model.save(tmp_path / "model.json")
    assert "1.23456789" not in (tmp_path / "model.json").read_text()


def test_a_stream_from_given_weights_keeps_their_units():
    model = Perceptron(activation="linear", initial_weights=[1]).learn_one([-1], -1)
    assert parameters(model) == [1, 0]
    with pytest.raises(ValueError, match="no statistics to convert them"):
        Perceptron(standardize=True, initial_weights=[1]).learn_one([1], 1)


def test_a_record_of_weight_zero_is_not_a_streams_first():
    records, y = [{0: value} for value in (1, 100, 102, 98, 103)], [0, 0, 1, 0, 1]
    wanted = Perceptron(activation="sigmoid").partial_fit(records[1:], y[1:])
    model = Perceptron(activation="sigmoid", open_vocabulary=True)
    for x, label, weight in zip(records, y, [0, 1, 1, 1, 1], strict=True):
        model.learn_one(x, label, sample_weight=weight)
    assert parameters(model) == parameters(wanted)
