import tracemalloc
from collections import Counter

import numpy as np
import oracle
import pytest
from cases import (
    AND,
    LINE,
    STUDENTS,
    XOR,
    boolean_functions,
    for_epochs,
    noisy,
    parameters,
    tie_heavy,
    warning_of,
)
from hypothesis import given
from hypothesis import strategies as st

from perceptron import Perceptron

quietly = pytest.mark.filterwarnings("ignore::perceptron.ConvergenceWarning")


@quietly
@pytest.mark.parametrize(("n_inputs", "converged", "cycle"), [(2, 14, 2), (3, 104, 152)])
def test_boolean_functions(n_inputs, converged, cycle, engine):
    fits = (Perceptron(engine=engine).fit(X, y) for X, y in boolean_functions(n_inputs))
    assert Counter(fit.stop_reason_ for fit in fits) == {"converged": converged, "cycle": cycle}


def test_no_giving_up_on_a_plateau(engine):
    model = Perceptron(1, engine=engine).fit([[10], [11], [12], [13]], [0, 0, 1, 1])
    assert (parameters(model), model.n_updates_, model.converged_) == ([1, -11], 133, True)


@quietly
@given(tie_heavy(most_rows=6), st.integers(1, 30))
def test_it_stops_at_the_first_clean_pass_or_repeat(engine, case, budget):
    X, y, params = case
    run = oracle.train(X, y, max_epochs=budget + 1, **params)
    start = [*params.get("initial_weights", [0] * len(X[0])), params.get("initial_bias", 0)]
    ends = [list(map(oracle.exact, start))]
    wanted = budget, "max_epochs" if run.mistakes[budget] else "converged"
    for epoch in range(1, budget + 1):
        end = run.visits[epoch * len(y) - 1].parameters
        if end in ends:
            wanted = epoch, "cycle" if run.mistakes[epoch - 1] else "converged"
            break
        ends.append(end)
    model = Perceptron(max_epochs=budget, engine=engine, **params).fit(X, y)
    assert (model.n_epochs_, model.stop_reason_) == wanted


@quietly
@given(
    tie_heavy(most_rows=5),
    st.sampled_from(["last", "best", "average"]),
    st.booleans(),
    st.integers(1, 30),
)
def test_converged_means_that_another_pass_makes_no_update(engine, case, keep, standardize, budget):
    X, y, params = case
    model = Perceptron(max_epochs=budget, keep=keep, standardize=standardize, engine=engine)
    model.set_params(**params).fit(X, y, classes=[0, 1])
    start = {"initial_weights": model.weights_, "initial_bias": model.bias_}
    assert model.converged_ == (for_epochs(1, **params | start).fit(X, y).n_updates_ == 0)
    assert not model.converged_ or model.predict(X).tolist() == y


def test_converged_on_the_last_update_of_the_budget():
    model = Perceptron(max_epochs=1).fit(*STUDENTS)
    assert (model.converged_, model.mistakes_) == (True, [2])


@pytest.mark.parametrize("row", [0, 63, 64, 99])
def test_one_mistake_anywhere_is_not_convergence(row):
    X = [[-1] if i == row else [1] for i in range(100)]
    assert not for_epochs(1, initial_weights=[2]).fit(X, [1] * 100).converged_


def test_a_tie_of_the_average_is_a_tie():
    """The mean weight is 1/3, whose float is a little less, but z is 0 for x = 3."""
    X, y = [[0]] * 8 + [[3]], [0] * 8 + [1]
    params = {"at_zero": "positive", "fit_bias": False, "initial_bias": -1}
    model = for_epochs(1, learning_rate=1, keep="average", **params).fit(X, y)
    assert (model.weights_[0], model.predict_one([3]), model.converged_) == (1 / 3, 1, True)
    X, y = [[-1, 2], [-1, 1], [0, 1]], [0, 1, 0]
    model = Perceptron(1, keep="average").fit(X, y)
    assert model.predict(X).tolist() == model.neuron_.predict(X).tolist() == y
    assert model.decision_function(X)[0] == 0


@pytest.mark.parametrize(("X", "y"), [([[0.1], [0.2]], [1, 0]), ([[0.1], [0.3], [0.5]], [0, 0, 1])])
def test_a_record_that_the_change_of_units_tips_is_pushed_off_the_boundary(X, y):
    model = Perceptron(standardize=True).fit(X, y)
    assert (model.converged_, model.predict(X).tolist()) == (True, y)


def test_a_cycle_through_minus_zero_is_found_at_once():
    model = Perceptron(initial_weights=[-0.0])
    assert "in a cycle after 1 epoch," in warning_of(model, [[1], [1]], [1, 0])


def test_the_warning_counts_records_and_not_their_weights():
    assert "2 of 4 records" in warning_of(Perceptron(class_weight={0: 5, 1: 5}), *XOR)


@quietly
def test_equal_hashes_are_not_a_cycle(monkeypatch):
    monkeypatch.setattr("builtins.hash", lambda value: 0)
    assert parameters(Perceptron(1).fit(*LINE)) == [2, -5]
    only_the_bias_moves = Perceptron(1, initial_bias=-5).fit([[0]], [1])
    only_the_weight_moves = Perceptron(1, initial_weights=[-5], fit_bias=False).fit([[1]], [1])
    assert (only_the_bias_moves.bias_, only_the_weight_moves.weights_[0]) == (1, 1)


@quietly
@pytest.mark.parametrize("rate", [1, 1e-20])
def test_a_cycle_through_biases_of_equal_hash_is_found(rate):
    X = [[x] for x in [0, 0, 2, 3, -3, -2, 2, 3, -2, -1, 3, -1, -2, 2, -2, -1]]
    y = [1, 1, 0, 0, 1, 1, 1, 1, 1, 0, 0, 1, 0, 0, 0, 0]
    run = oracle.train(X, y, max_epochs=3, learning_rate=1)
    assert [visit.parameters for visit in run.visits[15::16]] == [[0, -2], [0, -1], [0, -2]]
    model = Perceptron(rate).fit(X, y)
    assert (model.stop_reason_, model.n_epochs_) == ("cycle", 3)


@quietly
def test_finding_cycles_does_not_keep_each_epochs_weights(rng):
    X = np.outer([10, 11, 12, 13], np.ones(5000))
    model = Perceptron(max_epochs=200, engine="numpy")
    tracemalloc.start()
    model.fit(X, [0, 0, 1, 1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.n_epochs_ == 200
    assert peak < 0.25 * 200 * X[0].nbytes


def test_a_shuffled_run_never_claims_a_cycle():
    model = Perceptron(shuffle=True)
    assert "after 1,000 epochs" in warning_of(model, *XOR)
    assert model.stop_reason_ == "max_epochs"


@pytest.mark.parametrize(("n_rows", "epochs"), [(2, 1000), (3000, 334), (200_000, 10)])
def test_the_automatic_budget(n_rows, epochs):
    model = Perceptron(stop_early=False).fit(np.ones((n_rows, 1)), np.ones(n_rows))
    assert model.n_epochs_ == model.n_iter_ == epochs


@pytest.mark.parametrize("data", [STUDENTS, XOR])
def test_whole_budgets_are_run_without_a_warning(data):
    assert for_epochs(30).fit(*data).n_epochs_ == 30
    assert Perceptron(keep="average").fit(*STUDENTS).n_epochs_ == 20


@pytest.mark.parametrize("activation", ["sigmoid", "linear"])
@pytest.mark.parametrize("tol", [1e-2, 1e-4])
def test_smooth_runs_stop_when_the_mean_loss_settles(activation, tol, engine, rng):
    (X, y), weights = noisy(rng, 20, 2), rng.uniform(1, 3, 20)
    params = {"activation": activation, "learning_rate": 0.05 if activation == "sigmoid" else 0.005}
    run = oracle.train(X, y, weights.tolist(), max_epochs=100, number=float, **params)
    lead = np.array([float(visit.z) for visit in run.visits]).reshape(-1, 20) * (2 * y - 1)
    losses = np.log1p(np.exp(-lead)) if activation == "sigmoid" else (1 - lead) ** 2 / 2
    falls = -np.diff(np.average(losses, axis=1, weights=weights))
    wanted = 2 + np.flatnonzero((falls >= 0) & (falls < tol))[0]
    model = Perceptron(tol=tol, engine=engine, **params).fit(X, y, weights)
    assert (model.n_epochs_, model.converged_) == (wanted, True)


def test_a_loss_that_stands_still_has_settled_unless_tol_is_zero():
    model = Perceptron(0.1, activation="linear", initial_weights=[1], max_epochs=5)
    assert model.fit([[1], [-1]], [1, 0]).n_epochs_ == 2
    assert model.n_updates_ == 0
    assert "has not settled" in warning_of(model.set_params(tol=0), [[1], [-1]], [1, 0])


def test_a_rising_loss_is_not_convergence():
    model = Perceptron(1.001, activation="linear", tol=1, max_epochs=5)
    assert "The loss is rising: try a smaller learning_rate" in warning_of(model, [[1]], [1])
    assert not model.converged_


def test_xor_says_why():
    model = Perceptron()
    message = warning_of(model, *XOR)
    assert "in a cycle after 3 epochs, with 2 of 4 records misclassified" in message
    assert "so no line separates the classes" in message
    assert "separability(X, y)" in message
    assert (model.stop_reason_, model.converged_) == ("cycle", False)


def test_what_a_cycle_proves_with_a_fixed_bias():
    assert "no line through the origin" in warning_of(Perceptron(fit_bias=False), *LINE)
    message = warning_of(Perceptron(1, fit_bias=False, initial_bias=-0.5), *AND)
    assert "proves nothing: try a smaller learning_rate" in message


def test_the_warning_names_the_margin_and_ties():
    message = warning_of(Perceptron(margin=100, max_epochs=50), *STUDENTS)
    assert "A wide margin takes many epochs" in message
    message = warning_of(Perceptron(at_zero="mistake", fit_bias=False), AND[0], [0, 1, 1, 1])
    assert "0 of 4 records misclassified. Some lie on the boundary" in message


def test_huge_weights_are_fine_while_they_are_finite():
    assert Perceptron(1).fit([[1e200]], [1]).weights_.tolist() == [1e200]


@pytest.mark.parametrize(
    ("params", "X"),
    [
        ({"activation": "linear", "learning_rate": 10}, STUDENTS[0]),
        ({"learning_rate": 1e300, "standardize": True}, np.add(STUDENTS[0], 1e14)),
        ({"learning_rate": 1e300}, np.multiply(STUDENTS[0], 1e300)),
        ({"learning_rate": 1e300, "trace": True}, np.multiply(STUDENTS[0], 1e300)),
        ({"learning_rate": 1e300, "keep": "average"}, np.multiply(STUDENTS[0], 1e300)),
    ],
)
@pytest.mark.parametrize("repeats", [1, 10])
def test_weights_that_overflow_are_refused(params, X, repeats, engine):
    with pytest.raises(ValueError, match="diverged.*smaller learning_rate"):
        Perceptron(engine=engine, **params).fit(np.tile(X, (repeats, 1)), STUDENTS[1] * repeats)
