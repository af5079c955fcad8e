"""Softmax regression, and classes that arrive in a stream."""

import itertools
import math
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
import scipy.sparse
from cases import CORNERS, for_epochs, is_interrupted, seeds, warning_of
from hypothesis import given, settings
from sklearn import datasets, linear_model, metrics, model_selection, preprocessing
from sklearn.pipeline import make_pipeline

from perceptron import MultiClass, Perceptron, load, plot

few = settings(max_examples=settings.default.max_examples // 10)


def softmax(**params):
    return MultiClass(Perceptron(activation="sigmoid", **params))


def rows_of(model):
    return np.column_stack([model.coef_, model.intercept_])


def plain_softmax(X, y, weights, epochs, rate=None, l2=0, keep="last", mode="online"):
    """Give the rows of weights and bias, and each epoch's mean cross-entropy."""
    W, kept, losses, G = np.zeros((4, X.shape[1] + 1)), [], [], 0
    if rate is None:
        logs = np.log(np.bincount(y, weights, 4) + 0.5)
        W[:, -1] = logs - logs.mean()
    for _ in range(epochs):
        start, loss = W.copy(), 0
        W[:, :-1] *= 1 - rate * l2 if mode == "batch" else 1
        for x, label, weight in zip(np.c_[X, np.ones(len(X))], y, weights, strict=True):
            p = np.exp((W if mode == "online" else start) @ x)
            p /= p.sum()
            errors, loss = np.eye(4)[label] - p, loss - weight * math.log(p[label])
            G += weight**2 * (errors @ errors) * (x @ x)
            step = rate or 1 / (math.sqrt(G) / max(2, np.linalg.norm(W) / 2) + weight * (x @ x) / 2)
            W[:, :-1] *= 1 - step * l2 if mode == "online" else 1
            W += weight * step * np.outer(errors, x)
            kept += [W.copy()] if mode == "online" else []
        kept += [W.copy()] if mode == "batch" else []
        losses.append(loss / sum(weights))
    return np.mean(kept, axis=0) if keep == "average" else W, losses


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    ("rate", "params"),
    [
        (0.1, {}),
        (None, {"keep": "last"}),
        (None, {"l2": 0.1, "keep": "average"}),
        (0.05, {"l2": 0.1, "mode": "batch", "keep": "average"}),
    ],
)
@few
@given(seeds)
def test_softmax_is_the_plain_loop(engine, form, rate, params, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(12, rng.choice([2, 9]))), rng.integers(0, 4, 12)
    X, weights = X * (rng.random(X.shape) < 0.7), rng.choice([0.5, 1, 2], 12)
    wanted, losses = plain_softmax(X, y, weights, 3, rate, **params)
    plain = {"activation": "sigmoid", "standardize": False, "shuffle": False, "engine": engine}
    model = MultiClass(for_epochs(3, learning_rate=rate or "auto", **plain, **params))
    assert rows_of(model.fit(form(X), y, weights, classes=range(4))) == pytest.approx(wanted)
    assert model.losses_ == pytest.approx(losses)


def test_probabilities_by_hand():
    """One step from p = 1/3 at rate 3 gives the rows (2, 2), (-1, -1) and (-1, -1)."""
    model = softmax(learning_rate=3).learn_one([1], "a", classes=["a", "b", "c"])
    wanted = np.exp([2, -1, -1]) / np.exp([2, -1, -1]).sum()
    assert model.predict_proba([[0]])[0] == pytest.approx(wanted)
    assert model.predict_proba_one([0]) == pytest.approx(dict(zip("abc", wanted, strict=True)))
    assert model.predict_log_proba([[999]])[0] == pytest.approx([0, -3000, -3000])
    pair = softmax(learning_rate=1).learn_one([1], 1, classes=[0, 1])  # z = (-1, 1) at x = 1
    high = 1 / (1 + math.exp(-2))
    assert pair.predict_proba([[1]])[0] == pytest.approx([1 - high, high])
    assert pair.predict_proba_one([1]) == pytest.approx({0: 1 - high, 1: high})


def test_softmax_counts_its_mistakes():
    """Each record has a feature of its own, so at its first visit all tie and class 0 wins.

    One step then puts its own class ahead.
    """
    model = softmax(learning_rate=1, fit_bias=False, max_epochs=2, stop_early=False)
    assert model.fit(np.eye(3), [0, 1, 2]).mistakes_ == [2, 0]
    model.learn_one([1, 0, 0], 0).learn_one([1, 0, 0], 2)
    assert model.mistakes_ == [2, 0, 1]


def test_softmax_balances_its_classes(rng):
    """Of 12 records, each of the four classes gets a weight of 3 in all."""
    X, y = rng.normal(size=(12, 2)), rng.permutation([0] * 6 + [1] * 3 + [2] * 2 + [3])
    weights = np.array([3 / 6, 3 / 3, 3 / 2, 3 / 1])[y]
    model = softmax(learning_rate=0.1, class_weight="balanced", max_epochs=2, stop_early=False)
    wanted, losses = plain_softmax(X, y, weights, 3, 0.1)
    model.fit(X, y).partial_fit(X, y)
    assert rows_of(model) == pytest.approx(wanted)
    assert model.losses_ == pytest.approx(losses)


def test_softmax_never_overflows():
    X, y = [[1e100], [-1e100], [0]], [0, 1, 2]
    model = softmax(learning_rate=1, max_epochs=3, stop_early=False).fit(X, y)
    assert model.predict_proba([[1e200], [-1e200]]).tolist() == [[1, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize("name", ["iris", "wine", pytest.param("digits", marks=pytest.mark.slow)])
def test_raw_tables_do_as_well_as_scaled_logistic_regression(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    train, test, y, wanted = model_selection.train_test_split(X, y, random_state=0, stratify=y)
    peer = make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression())
    models = softmax().fit(train, y), peer.fit(train, y)
    ours, theirs = (metrics.log_loss(wanted, each.predict_proba(test)) for each in models)
    assert ours < theirs + 0.02


def test_a_poor_softmax_warns():
    X, y = datasets.load_iris(return_X_y=True)
    message = warning_of(softmax(learning_rate=1e-7), X, y)
    assert 'use learning_rate="auto", standardize=True, shuffle=True' in message


def test_softmax_is_drawn_with_its_probabilities():
    axes = plot.boundary(softmax().fit(*CORNERS), *CORNERS)
    assert "darker at P = 0.5, 0.7, 0.9" in [text.get_text() for text in axes.get_legend().texts]
    plt.close("all")


def test_classes_arrive_by_hand():
    model = MultiClass(Perceptron(1), open_classes=True).learn_one([1, 0], "m")
    assert (model.predict([[5, 5]]).tolist(), model.predict_one([-5, 0])) == (["m"], "m")
    model.learn_one([0, 2], "zz")  # ties with "m", which sorts first
    assert rows_of(model).tolist() == [[0, -2, -1], [0, 2, 1]]
    model.learn_one([3, 0], "a")  # has z = 0, and loses to "zz"
    assert model.classes_.tolist() == ["a", "m", "zz"]
    assert rows_of(model).tolist() == [[3, 0, 1], [0, -2, -1], [-3, 2, 0]]


def test_a_model_that_knows_one_class_is_sure_of_it(tmp_path):
    model = MultiClass(Perceptron(activation="sigmoid"), open_classes=True)
    model.fit([[1], [2]], ["only", "only"]).save(tmp_path / "model.json")
    for each in (model, load(tmp_path / "model.json")):
        assert (each.predict_proba([[3]]).tolist(), each.predict_proba_one([3])) == (
            [[1]],
            {"only": 1},
        )
        assert each.learn_one([5], "more").classes_.tolist() == ["more", "only"]


@pytest.mark.parametrize(
    "params",
    [
        {"keep": "average"},
        {"activation": "sigmoid"},
        {"activation": "sigmoid", "keep": "average", "l2": 0.1},
        {"rule": "passive_aggressive", "class_weight": {"ccc": 2, "never": 3}},
    ],
    ids=str,
)
@few
@given(seeds)
def test_open_classes_are_the_same_however_the_stream_is_cut(params, tmp_path_factory, seed):
    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("open") / "model.json"
    records = [{f"w{j}": int(j) for j in rng.integers(1, 9, 3)} for _ in range(25)]
    y = rng.choice(["a", "bb", "ccc", "d", "e"], 25, p=[0.1, 0.4, 0.3, 0.1, 0.1]).tolist()
    weights = rng.choice([0, 0, 1, 1, 2], 25).tolist()
    whole, cut = (MultiClass(Perceptron(open_vocabulary=True, **params), True) for _ in range(2))
    whole.partial_fit(records, y, sample_weight=weights)
    stops = np.unique([*rng.integers(1, 25, 12), 25]).tolist()
    for start, stop in itertools.pairwise([0, *stops]):
        if stop == start + 1:
            cut.learn_one(records[start], y[start], sample_weight=weights[start])
        else:
            cut.partial_fit(records[start:stop], y[start:stop], None, weights[start:stop])
        if any(weights[:stop]) and rng.random() < 0.3:
            cut.save(path)
            cut = load(path)
    assert cut.classes_.tolist() == sorted({*itertools.compress(y, weights)})
    z = [each.decision_function(records).tolist() for each in (cut, whole)]
    assert (z[0], cut.mistakes_) == (z[1], whole.mistakes_)


def test_a_late_class_has_had_zeros_all_along():
    """The rows after the three visits are (0, -1, -1), (0, 1, 1) and, for class 2, (0, 0, 1)."""
    model = MultiClass(Perceptron(1, keep="average", fit_bias=False), open_classes=True)
    model.partial_fit([[1], [1], [1]], [0, 1, 2])
    assert model.coef_.ravel().tolist() == [-2 / 3, 1 / 3, 1 / 3]


def test_stated_classes_count_from_the_start():
    wanted = MultiClass(Perceptron(1)).partial_fit(*CORNERS, classes=["east", "home", "north"])
    model = MultiClass(Perceptron(1), open_classes=True).partial_fit(*CORNERS, classes=CORNERS[1])
    assert rows_of(model).tolist() == rows_of(wanted).tolist()
    assert len(model.learn_one([1, 1], "west", classes=CORNERS[1]).classes_) == 4


@pytest.mark.parametrize(
    ("x", "label", "message"),
    [
        ([math.nan, 1], "west", "NaN"),
        ([1e300, 1], "west", "diverged"),
        ([1, 1], 7, "cannot be sorted"),
        ([1, 1], None, "missing label"),
    ],
)
def test_a_refused_record_adds_no_class(x, label, message):
    model = MultiClass(Perceptron(1e100), open_classes=True).partial_fit(*CORNERS)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.learn_one(x, label)
    with pytest.raises(ValueError, match="NaN|diverged|sorted|missing"):
        model.partial_fit([[1, 2], x], ["south", label])
    assert pickle.dumps(model) == before


def test_ctrl_c_adds_no_class():
    model = MultiClass(Perceptron(engine="numpy"), open_classes=True).partial_fit(*CORNERS)
    before = pickle.dumps(model)
    for moment in itertools.count(1, 3):
        if not is_interrupted(lambda: model.partial_fit([[4, 0], [1, 1]], ["home", "up"]), moment):
            break
        assert pickle.dumps(model) == before
    assert (moment > 20, len(model.classes_)) == (True, 4)


def test_a_new_label_is_sent_to_open_classes():
    with pytest.raises(ValueError, match="label 'west'.*open_classes=True"):
        MultiClass().fit(*CORNERS).learn_one([1, 1], "west")
