"""`explain_one` and `importances_`."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from cases import CORNERS, STUDENTS, XOR, for_epochs, peak_bytes
from sklearn.datasets import load_wine
from sklearn.feature_selection import RFE
from sklearn.preprocessing import scale

from perceptron import KernelPerceptron, MultiClass, NotFittedError, OneVsRest, Perceptron


def test_the_students_by_hand():
    """The weights are 0.5, -0.2 and -0.1."""
    hours = pd.DataFrame(STUDENTS[0], columns=["study", "play", "sleep"])
    named = Perceptron().fit(hours, STUDENTS[1])
    for x in ({"sleep": 8, "study": 1, "play": 5}, [1, 5, 8], pd.Series([1, 5, 8], hours.columns)):
        shares = named.explain_one(x)
        assert list(shares.items()) == [("play", -1.0), ("sleep", -0.8), ("study", 0.5)]
    unnamed = Perceptron().fit(*STUDENTS)
    assert list(unnamed.explain_one([1, 5, 0]).items()) == [(1, -1.0), (0, 0.5), (2, 0.0)]
    assert unnamed.explain_one(scipy.sparse.csr_array([[1, 5, 0]])) == {1: -1.0, 0: 0.5}
    assert named.importances_.tolist() == [0.5, 0.2, 0.1]


def test_words_and_categories_by_hand():
    model = Perceptron(1, open_vocabulary=True).learn_one({"free": 2, "via": "sms"}, True)
    model.learn_one({"lunch": 3, "free": 1}, False)
    x = {"free": 2, "lunch": 1, "via": "sms", "unknown": 5, "gap": None}
    assert list(model.explain_one(x).items()) == [("lunch", -3), ("free", 2), ("via=sms", 1)]
    assert model.explain_one({"free": 0, "via": "mail"}) == model.explain_one({}) == {}
    importances = dict(zip(model.feature_names_in_, model.importances_))
    assert importances == {"free": 1, "lunch": 3, "via=sms": 1}


def test_three_classes_by_hand():
    """The rows of weights are (4, -4) for east, (-4, 0) for home and (0, 4) for north."""
    model = MultiClass(Perceptron(1)).fit(CORNERS[0], ["1 home", "2 east", "3 north"])
    assert model.explain_one([5, 1]) == {0: 20, 1: -4}
    assert model.explain_one([5, 1], "1 home") == {0: -20, 1: 0}
    assert model.explain_one([5, 1], label="3 north") == {1: 4, 0: 0}
    assert model.importances_.tolist() == [8, 8]


def test_a_label_of_zero_is_a_label():
    model = MultiClass(Perceptron(1)).fit(CORNERS[0], [0, 1, 2])
    assert model.explain_one([5, 1], label=0) == {0: -20, 1: 0}


@pytest.mark.parametrize("wrap", [lambda neuron: neuron, OneVsRest, MultiClass])
def test_two_classes_always_give_the_high_ones_z(wrap):
    model = wrap(Perceptron(1, fit_bias=False)).fit([[1], [-1]], ["yes", "no"])
    (z,) = model.decision_function([[-3]])
    assert z < 0
    assert model.explain_one([-3]) == model.explain_one([-3], "no") == {0: z}


def test_a_standardised_table_counts_from_its_means(rng):
    X = rng.normal([1000, 0, -5], [100, 0.01, 1], (60, 3))
    model = for_epochs(3, activation="sigmoid").fit(X, X[:, 1] > 0)
    wanted = model.weights_ * (X[0] - X.mean(axis=0))
    assert model.explain_one(X[0]) == pytest.approx(dict(enumerate(wanted)))
    assert model.importances_ == pytest.approx(np.abs(model.weights_) * X.std(axis=0))


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_meaningless_timestamp_gets_a_small_share(method, is_open, rng):
    fevers = rng.normal(37, 1, 400).tolist()
    records = [{"time": 1.7e9 + 60 * n, "fever": fever} for n, fever in enumerate(fevers)]
    model = for_epochs(3, activation="sigmoid", open_vocabulary=is_open)
    getattr(model, method)(records, [fever > 37 for fever in fevers])
    x = {"time": 1.7e9 + 60 * 400, "fever": 38.5}
    shares = model.explain_one(x)
    assert next(iter(shares)) == "fever"
    assert abs(shares["time"]) < shares["fever"] / 5


def test_a_measurements_share_includes_its_being_there():
    records = [{"age": 20}, {"age": 40}, {"age": None}, {"age": 60}]
    model = for_epochs(3, activation="sigmoid", open_vocabulary=True).fit(records, [0, 1, 0, 1])
    weights = dict(zip(model.feature_names_in_, model.weights_))
    wanted = {"age": 50 * weights["age"] + weights["has(age)"]}
    assert model.explain_one({"age": 50}) == pytest.approx(wanted)
    assert model.explain_one({"age": None}) == {}


def test_each_cell_has_one_share_but_for_longer_text_and_lists():
    """One mistake at rate 1 gives each feature its value for a weight."""
    x = {
        "day": "1970-01-03",
        "zip": "5",
        "city": "New York",
        "note": "call me back soon",
        "user": {"tags": ["a", "b"]},
    }
    model = Perceptron(1, open_vocabulary=True).learn_one(x, True)
    words = {f"note:{word}": 1 for word in x["note"].split()}
    items = {"user.tags=a": 1, "user.tags=b": 1}
    wanted = {"day": 4 + 3, "zip": 25 + 1, "city=new york": 3} | words | items
    assert model.explain_one(x) == model.explain_one(pd.DataFrame([x])) == wanted
    assert model.explain_one({"city": "Old York", "note": "Soon"}) == {
        "city=old york": 1,
        "note:soon": 1,
    }


def test_a_zeros_share_is_all_that_it_adds():
    records = [{"age": age} for age in (20, 0, 40, None, 60)]
    model = for_epochs(3, activation="sigmoid", open_vocabulary=True).fit(records, [0, 1, 0, 0, 1])
    at_zero, at_gap = model.decision_function([{"age": 0}, {}])
    assert model.explain_one({"age": 0}) == pytest.approx({"age": at_zero - at_gap})


def as_named(X):
    return [
        {f"f{j}": value or None for j, value in enumerate(row)} | {"kind": "abc"[n % 3]}
        for n, row in enumerate(X.tolist())
    ]


FORMS = {
    "dense": lambda X: X,
    "sparse": scipy.sparse.csr_array,
    "named": as_named,
    "numbered": lambda X: [{7 * j: value for j, value in enumerate(row) if value} for row in X],
}
PARAMS = {
    "step": {},
    "averaged": {"keep": "average"},
    "sigmoid": {"activation": "sigmoid"},
    "averaged sigmoid with l2": {"activation": "sigmoid", "keep": "average", "l2": 0.01},
    "l2": {"l2": 0.1},
}


@pytest.mark.parametrize("params", PARAMS)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("wrap", "n_classes"),
    [(lambda neuron: neuron, 2), (MultiClass, 2), (MultiClass, 3), (OneVsRest, 3)],
    ids=["neuron", "two classes", "three classes", "one against the rest"],
)
def test_the_shares_and_a_constant_give_z(wrap, n_classes, form, params, rng):
    X = rng.normal(20, 5, (40, 5)) * (rng.random((40, 5)) < [1, 0.7, 0.7, 0.5, 0.15])
    X[-1, 0] = 0  # a column that has always been there is not
    records, y = FORMS[form](X), rng.permutation(40) % n_classes
    neuron = for_epochs(1, open_vocabulary=form in ("named", "numbered"), **PARAMS[params])
    for method in ("fit", "partial_fit"):
        model = getattr(wrap(pickle.loads(pickle.dumps(neuron))), method)(records[:30], y[:30])
        z = model.decision_function(records[34:])
        z = z if n_classes == 2 else z[:, 1]
        rows = [records[[n]] if form == "sparse" else records[n] for n in range(34, 40)]
        explained = [list(model.explain_one(x, label=1).values()) for x in rows]
        constants = z - list(map(sum, explained))
        assert constants == pytest.approx([constants[0]] * 6, abs=1e-9)
        assert all(shares == sorted(shares, key=abs, reverse=True) for shares in explained)


def test_a_stream_names_its_shares_as_its_pickle_does(rng):
    """A stream keeps its columns in the order of their coming, and a pickle sorts them."""
    model = Perceptron(activation="sigmoid", open_vocabulary=True)
    for n in range(30):
        model.learn_one({"z": rng.normal(9), "m": 1, f"a{n % 4}": rng.normal(5)}, n % 2)
    x = {"z": 8.0, "a2": 6.0, "m": 2}
    shares = model.explain_one(x)
    assert shares.keys() == {"z", "a2", "m"}
    assert shares == pytest.approx(pickle.loads(pickle.dumps(model)).explain_one(x))


@pytest.mark.parametrize("params", ["step", "averaged sigmoid with l2"])
@pytest.mark.parametrize("form", ["words", "hashed"])
@pytest.mark.slow
def test_the_cost_is_the_records_not_the_models(form, params):
    width = 2**16
    model = Perceptron(open_vocabulary=form == "words", **PARAMS[params])
    if form == "words":
        model.learn_one({f"w{j}": 1 for j in range(width)}, 1)
        x = {"w7": 1, "new": 1, "age": 30}
    else:
        x = scipy.sparse.csr_array(([1.0, 2.0], [7, width - 1], [0, 2]), (1, width))
    model.learn_one(x, 0).explain_one(x)
    model.learn_one(x, 1)  # so that nothing is left in a cache
    assert peak_bytes(model.explain_one, x) < width  # an array of the weights takes eight times it


def test_refusals():
    with pytest.raises(NotFittedError):
        Perceptron().explain_one([1])
    assert not hasattr(Perceptron(), "importances_")
    assert not hasattr(KernelPerceptron().fit(*XOR), "explain_one")
    kernels = OneVsRest(KernelPerceptron()).fit(*XOR)
    assert not hasattr(kernels, "importances_")
    with pytest.raises(AttributeError, match="kernel model weighs records"):
        kernels.explain_one([0, 1])

    model = MultiClass(Perceptron()).fit(*CORNERS)
    with pytest.raises(ValueError, match=r"one of the classes, \['east', 'home', 'north'\]"):
        model.explain_one([1, 2], "west")
    with pytest.raises(ValueError, match="expecting 2 features"):
        model.explain_one([1, 2, 3])
    with pytest.raises(ValueError, match="missing value"):
        model.explain_one([1, np.nan])
    with pytest.raises(ValueError, match="one record"):
        model.explain_one([[1, 2], [3, 4]])


@pytest.mark.parametrize("wrap", [lambda neuron: neuron, MultiClass])
@pytest.mark.slow
def test_rfe_on_raw_wine_keeps_what_it_keeps_on_scaled_wine(wrap):
    X, y = load_wine(return_X_y=True)
    y = y if wrap is MultiClass else y == 0
    model = wrap(for_epochs(5, activation="sigmoid"))
    raw = RFE(model, n_features_to_select=3, importance_getter="importances_").fit(X, y)
    scaled = RFE(model, n_features_to_select=3).fit(scale(X), y)
    assert raw.support_.tolist() == scaled.support_.tolist()
    assert raw.support_[12]  # proline, whose unit gives it the smallest `coef_`
