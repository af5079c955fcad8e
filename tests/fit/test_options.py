"""keep, margin, shuffle, weights, standardize, probabilities and progress."""

import numpy as np
import oracle
import pytest
from cases import LINE, STUDENTS, XOR, for_epochs, noisy, parameters, tie_heavy
from hypothesis import given

from perceptron import Perceptron


@given(tie_heavy())
def test_keep_best_has_the_fewest_errors_of_any_epochs_end(engine, case):
    X, y, params = case
    params |= {"margin": 0, "at_zero": "negative"}
    run = oracle.train(X, y, max_epochs=6, **params)
    ends = [visit.parameters for visit in run.visits[len(y) - 1 :: len(y)]]

    def errors(end):
        z = [oracle.net_input(x, end[:-1], end[-1]) for x in X]
        return sum((each > 0) != label for each, label in zip(z, y, strict=True))

    model = for_epochs(6, keep="best", engine=engine, **params).fit(X, y)
    assert parameters(model) == list(map(float, min(ends, key=errors)))
    assert model.n_updates_ == sum(run.mistakes)


def test_keep_best_weighs_the_errors():
    """The first epoch ends wrong on the two light records, the second on the heavy one."""
    X, y, weights = [[-2], [1], [1]], [1, 1, 1], [3, 1, 1]
    params = {"learning_rate": 1, "initial_weights": [-3], "fit_bias": False}
    run = oracle.train(X, y, weights, max_epochs=2, **params)
    assert [visit.parameters[0] for visit in run.visits[2::3]] == [-1, 1]
    assert for_epochs(2, keep="best", **params).fit(X, y, weights).weights_.tolist() == [-1]


def test_keep_best_adds_up_decimal_weights_exactly():
    """The first epoch ends wrong on the weights 0.1 and 0.2, the second on 0.3: a tie."""
    model = for_epochs(3, learning_rate=1, keep="best")
    assert parameters(model.fit([[2], [2], [3]], [0, 1, 0], [0.1, 0.3, 0.2])) == [0, 0.1]


def test_the_average_gets_the_student_table_right():
    assert Perceptron(keep="average").fit(*STUDENTS).predict(STUDENTS[0]).tolist() == [1, 0, 1]


@pytest.mark.parametrize("keep", ["last", "best"])
def test_a_margin_is_kept_on_both_sides(keep, engine):
    model = Perceptron(margin=2, keep=keep, engine=engine).fit(*LINE)
    assert (model.decision_function(LINE[0]) * [-1, -1, 1, 1]).min() >= 2


def test_shuffling_visits_each_record_once_in_a_new_order(rng):
    X, y = noisy(rng, 20)
    model = for_epochs(2, shuffle=True, trace=True).fit(X, y)
    rows = [step.row for step in model.trace_]
    assert sorted(rows[:20]) == sorted(rows[20:]) == list(range(20)) != rows[:20] != rows[20:]
    wanted = oracle.train(X[rows], y[rows], max_epochs=1, number=float)
    assert parameters(model) == wanted.last


def test_random_state(rng):
    X, y = noisy(rng)

    def weights(random_state):
        return parameters(for_epochs(1, shuffle=True, random_state=random_state).fit(X, y))

    for make in (int, np.random.default_rng, np.random.RandomState):
        assert weights(make(1)) == weights(make(1)) != weights(make(2))
    assert weights(None) != weights(None)


@pytest.mark.parametrize(
    "params", [{}, {"keep": "average"}, {"keep": "best"}, {"shuffle": True}, {"standardize": True}]
)
def test_a_record_of_weight_zero_might_as_well_be_absent(params, engine, rng):
    X, y = noisy(rng, 60)
    used = rng.random(60) < 0.6
    model = for_epochs(3, engine=engine, class_weight="balanced", **params)
    assert parameters(model.fit(X, y, used)) == parameters(model.fit(X[used], y[used]))


def test_class_weights_scale_the_update():
    X, y = [[1], [2], [3], [4]], ["b", "a", "a", "a"]
    weighted = for_epochs(1, learning_rate=1, class_weight={"b": 3})
    assert parameters(weighted.fit(X, y)) == [-2, 1]
    assert parameters(weighted.fit(X, y, [0.5, 2, 1, 1])) == [-2.5, -0.5]
    balanced = for_epochs(1, learning_rate=3, class_weight="balanced")  # weights of 2 and 2/3
    assert parameters(balanced.fit(X, y)) == pytest.approx([-4, 2])


def test_score_with_weights():
    assert Perceptron().fit(*LINE).score(LINE[0], [1, 0, 1, 0], [1, 4, 2, 1]) == 0.75


@pytest.mark.parametrize("keep", ["last", "average"])
def test_standardize_reports_in_the_users_units(keep, engine, rng):
    X, y = noisy(rng, 50, 3)
    X = X * [1e-3, 1, 1e4] + [5, -300, 0]
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    run = oracle.train(scaled, y, max_epochs=3, number=float)
    *weights, bias = run.last if keep == "last" else run.mean
    padded = np.column_stack([X, np.full(50, 0.1), np.zeros(50)])
    model = for_epochs(3, standardize=True, keep=keep, engine=engine).fit(padded, y)
    assert model.decision_function(padded) == pytest.approx(scaled @ weights + bias, abs=1e-8)
    assert model.weights_[3:].tolist() == [0, 0]


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_standardize_copes_with_any_scale(scale):
    assert Perceptron(standardize=True).fit(np.multiply(LINE[0], scale), LINE[1]).converged_


def test_standardize_starts_from_the_users_weights_and_keeps_a_fixed_bias():
    model = Perceptron(standardize=True, initial_weights=[2], initial_bias=-5).fit(*LINE)
    assert (parameters(model), model.n_updates_) == (pytest.approx([2, -5]), 0)
    model = Perceptron(standardize=True, fit_bias=False, initial_bias=-5).fit(*LINE)
    assert (model.bias_, model.score(*LINE)) == (-5, 1)


def test_only_a_sigmoid_has_probabilities():
    model = for_epochs(1, activation="sigmoid", learning_rate=2).fit([[1]], [1])  # w = b = 1
    wanted = [[0.5, 0.5], [0.11920292202211755, 0.8807970779778823], [3.720075976020836e-44, 1]]
    assert model.predict_proba([[-1], [1], [99]]) == pytest.approx(np.array(wanted), 1e-12, 0)
    assert not hasattr(Perceptron(), "predict_proba")
    assert not hasattr(Perceptron().fit(*LINE).set_params(activation="sigmoid"), "predict_proba")


def test_progress_shows_the_mistakes(capsys):
    for_epochs(3).fit(*XOR)
    assert capsys.readouterr() == ("", "")
    for_epochs(3, progress=True).fit(*XOR)
    last_line = capsys.readouterr().err.split("\r")[-1]
    assert "3/3" in last_line
    assert "mistakes=4" in last_line
    Perceptron(progress=True).fit(*STUDENTS)
    assert "2/2" in capsys.readouterr().err.split("\r")[-1]
