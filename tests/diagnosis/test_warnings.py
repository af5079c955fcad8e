"""No bad model in silence, and advice that works."""

import re

import numpy as np
import pytest
import scipy.sparse
from cases import AND, FEVERS, STUDENTS, XOR, for_epochs, noisy, parameters, self_tuning, warning_of
from sklearn import datasets

from perceptron import OneVsRest, Perceptron

IRIS = [each[50:] for each in datasets.load_iris(return_X_y=True)]
WINE = datasets.load_wine(return_X_y=True)
STEPS = np.c_[[-2, -1, 0] * 20 + [0, 1, 2] * 20], [0] * 60 + [1] * 60


def recipe_in(message):
    return eval(f"dict({re.search(r'on real data, use (.*)[.]$', message)[1]})")


@pytest.mark.parametrize(
    ("params", "data", "cause", "accuracy"),
    [
        ({"activation": "sigmoid", "learning_rate": 0.1}, IRIS, "sorted by class", 0.95),
        ({"activation": "linear", "learning_rate": 0.1}, STEPS, "sorted by class", 5 / 6),
        ({"activation": "sigmoid", "learning_rate": 1e-7}, STUDENTS, "is too small", 1),
        ({"activation": "linear", "learning_rate": 1e-9}, STEPS, "is too small", 5 / 6),
    ],
)
def test_a_settled_loss_is_not_enough(params, data, cause, accuracy):
    model = Perceptron(**params)
    message = warning_of(model, *data)
    assert cause in message
    assert (model.converged_, model.stop_reason_) == (False, "stalled")
    assert parameters(model) == parameters(for_epochs(model.n_epochs_, **params).fit(*data))
    assert model.set_params(**recipe_in(message)).fit(*data).score(*data) >= accuracy


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize("params", [{}, {"activation": "sigmoid", "learning_rate": 1e-7}])
def test_weights_far_below_what_a_line_can_reach(form, params, rng):
    """The wide column says a little, and drowns the narrow one that says all."""
    y = rng.integers(0, 2, 300)
    X = form(np.c_[(y - 0.5 + rng.normal(size=300)) * 1000, y - 0.5])
    message = warning_of(Perceptron(keep="average", **params), X, y)
    assert "but a line can reach 1.00" in message
    assert Perceptron(keep="average", **params | recipe_in(message)).fit(X, y).score(X, y) > 0.98


def test_no_better_than_one_constant_answer():
    for model, data in [
        (OneVsRest(Perceptron(keep="average")), WINE),
        (Perceptron(activation="sigmoid", learning_rate=0.01), XOR),
        (Perceptron(activation="sigmoid"), XOR),
    ]:
        assert "no better than one constant answer" in warning_of(model, *data)


@pytest.mark.parametrize("activation", ["sigmoid", "linear"])
@pytest.mark.slow
def test_self_tuning_on_sparse_columns_far_from_zero_is_as_good_as_on_dense(activation, rng):
    X = rng.normal([37.5, 0], 1, (1000, 2))
    y, model = 2 * (X[:, 0] - 37.5) + X[:, 1] > 0, Perceptron(activation=activation)
    wanted = parameters(model.fit(X, y))
    assert parameters(model.fit(scipy.sparse.csr_array(X), y)) == pytest.approx(wanted)
    assert model.score(X, y) > 0.95


@pytest.mark.parametrize(
    "params",
    [
        {"activation": "sigmoid", "initial_weights": np.ones(30)},
        {"activation": "sigmoid", "initial_weights": np.random.default_rng(0).normal(size=30)},
        {"activation": "sigmoid", "l2": 1000},
        {"rate_decay": 3, "keep": "average", "shuffle": True, "standardize": True},
    ],
    ids=range(4),
)
@pytest.mark.slow
def test_the_recipe_names_the_option_that_is_in_the_way(params):
    X, y = datasets.load_breast_cancer(return_X_y=True)
    model = Perceptron(**params)
    assert model.set_params(**recipe_in(warning_of(model, X, y))).fit(X, y).score(X, y) > 0.95


@pytest.mark.parametrize("is_open", [False, True])
def test_the_warning_names_a_wild_cell(is_open):
    records = [{"temp": degrees} for degrees in FEVERS[0]]
    records[50] = {"temp": 9999}
    message = warning_of(self_tuning(open_vocabulary=is_open), records, FEVERS[1])
    assert "9999 at row 50, column 'temp', where most values lie from 36.4 to 37.9" in message
    assert "No line may do better" not in message


def test_a_diverged_run_is_sent_to_auto_only_where_that_helps():
    for params, helps in [({"learning_rate": 0.1}, True), ({"mode": "batch"}, False)]:
        with pytest.raises(ValueError, match="diverged") as caught:
            Perceptron(activation="linear", **params).fit(*STUDENTS)
        assert ("auto" in str(caught.value)) == helps


def test_a_good_run_at_a_given_rate_converges_in_silence(rng):
    assert Perceptron(0.01, activation="sigmoid").fit(*noisy(rng)).converged_


def test_advice_names_only_what_is_off():
    X, y = [[400], [600], [450], [550]], [0, 1, 0, 1]
    recipe = recipe_in(warning_of(Perceptron(), X, y))
    assert recipe == {"standardize": True, "shuffle": True, "keep": "average"}
    assert Perceptron(**recipe).fit(X, y).score(X, y) == 1
    assert Perceptron(standardize=True).fit(X, y).n_epochs_ == 2
    assert recipe_in(warning_of(Perceptron(standardize=True, shuffle=True), *XOR)) == {
        "keep": "average"
    }
    message = warning_of(Perceptron(1, fit_bias=False), [[1], [2]], [0, 1])
    assert "separability(X, y, fit_bias=False)" in message


@pytest.mark.parametrize("keep", ["last", "average"])
def test_no_call_returns_exploded_weights(keep, engine):
    X, y = [[10], [11], [12], [13]] * 10, [0, 0, 1, 1] * 10
    model = for_epochs(1, learning_rate=0.1, activation="linear", keep=keep, engine=engine)
    before = parameters(model.learn_one([1], 1, classes=[0, 1]))
    for call in (model.fit, model.partial_fit):
        with pytest.raises(ValueError, match="diverged"):
            call(X, y)
    assert parameters(model) == before
    with pytest.raises(ValueError, match="diverged"):
        list(map(model.learn_one, X, y))
    assert np.abs(parameters(model)).max() < 1e5


def test_a_far_start_that_is_coming_closer_has_not_exploded():
    model = for_epochs(20, learning_rate=0.001, activation="linear", initial_bias=1e9)
    assert 0 < model.fit([[0]], [1]).bias_ < 1e9


def test_an_exercise_gets_a_short_warning_and_no_recipe():
    assert warning_of(Perceptron(max_epochs=1), *AND) == (
        "Training stopped without converging after 1 epoch, with 3 of 4 records misclassified. "
        "A larger max_epochs helps only if a line separates the classes. "
        "If you meant to stop there, pass stop_early=False."
    )
    assert "real data" not in warning_of(Perceptron(), *XOR)


def test_a_diverged_fit_gives_its_losses():
    """At rate 3 on x = 1 with no bias, the error is multiplied by -2 in each epoch."""
    with pytest.raises(ValueError, match="diverged") as caught:
        Perceptron(3, activation="linear", fit_bias=False, max_epochs=30).fit([[1]], [1])
    assert caught.value.losses == [0.5 * 4**epoch for epoch in range(30)]
    with pytest.raises(ValueError, match="diverged") as caught:
        Perceptron(3, activation="linear", fit_bias=False, max_epochs=2000).fit([[1]], [1])
    assert caught.value.losses[:3] == [0.5, 2, 8]


def test_a_refused_label_leads_to_a_call_that_works():
    with pytest.raises(ValueError, match=r"label 2.*class, train MultiClass\(Perceptron"):
        Perceptron().partial_fit([[1], [2]], [0, 1]).learn_one([3], 2)
    with pytest.raises(ValueError, match="Labels are classes.*the targets are -1 and 1"):
        Perceptron(1 / 35, activation="linear").partial_fit([[2, 5, 3]], [850])


@pytest.mark.parametrize("row", [19, 20])
@pytest.mark.parametrize("activation", ["sigmoid", "linear"])
@pytest.mark.parametrize("n_rows", [1000, 10_000])
def test_a_wild_cell_is_named_even_where_other_features_save_some_accuracy(
    row, activation, n_rows, rng
):
    X = rng.normal(37, 0.5, (n_rows, 2))
    y = X.sum(axis=1) > 74
    X[row, 1] = 99_999
    model = Perceptron(activation=activation, max_epochs=2, tol=10)
    assert f"X has 99999 at row {row}, column 1," in warning_of(model, X, y)


@pytest.mark.slow
def test_a_wild_cell_in_a_column_that_tells_nothing_is_left_alone(rng):
    X = rng.normal(37, 0.5, (1000, 2))
    X[19, 1] = 9999
    assert Perceptron(activation="sigmoid").fit(X, X[:, 0] > 37).score(X, X[:, 0] > 37) > 0.98
