import itertools
import math
import pickle
import re
from fractions import Fraction

import numpy as np
import oracle
import pandas as pd
import pytest
import scipy.sparse
from cases import AND, STUDENTS, XOR, boolean_functions, noisy, seeds
from hypothesis import given
from hypothesis import strategies as st
from paths import FIXTURES
from scipy.optimize import OptimizeResult, minimize, nnls
from sklearn import datasets

from perceptron import Perceptron, Separability, separability


def has_a_line(X, y, number=oracle.exact, fit_bias=True):
    """Fourier-Motzkin elimination on side * (w·x + b) > 0, in exact arithmetic."""
    rows = {
        tuple((1 if label else -1) * number(value) for value in (*x, int(fit_bias)))
        for x, label in zip(X, y, strict=True)
    }
    for _ in range(len(X[0]) + 1):
        above = [[value / row[0] for value in row[1:]] for row in rows if row[0] > 0]
        below = [[value / -row[0] for value in row[1:]] for row in rows if row[0] < 0]
        rows = {row[1:] for row in rows if row[0] == 0}
        rows |= {tuple(map(sum, zip(a, b, strict=True))) for a in above for b in below}
    return not rows


def signed_points(X, y, fit_bias=True, number=oracle.exact):
    rows = np.array([[number(value) for value in (*x, int(fit_bias))] for x in X])
    return np.array([row if label else -row for row, label in zip(rows, y, strict=True)])


def exact_ratio(points):
    """(R/γ)² in fractions, from the shortest v with points @ v >= 1.

    That v is the shortest solution of points @ v = 1 for some few of the points, so try all sets.
    """
    lengths = []
    for count in range(1, points.shape[1] + 1):
        for chosen in itertools.combinations(points, count):
            v, basis = 0 * points[0], []
            for point in chosen:  # Gram-Schmidt
                new = point - sum((point @ old) / (old @ old) * old for old in basis)
                if new.any():
                    v = v + (1 - point @ v) / (new @ new) * new
                    basis.append(new)
            if min(points @ v) >= 1:
                lengths.append(v @ v)
    return max(point @ point for point in points) * min(lengths)


def assert_separated(answer, X, y):
    assert (answer.separable, answer.conflict) == (True, None)
    weights, bias = answer.neuron.weights, answer.neuron.bias
    margins = [
        oracle.net_input(x, weights, bias, Fraction) * (1 if label else -1)
        for x, label in zip(np.asarray(X, float), y, strict=True)
    ]
    assert min(margins) > 0
    if weights.any():
        assert answer.margin == pytest.approx(min(margins) / math.hypot(*weights), rel=1e-6)


@pytest.mark.parametrize(("n_inputs", "count"), [(2, 14), (3, 104)])
def test_boolean_functions(n_inputs, count):
    answers = [separability(X, y).separable for X, y in boolean_functions(n_inputs)]
    assert (answers.count(True), answers.count(None)) == (count, 0)


@given(seeds, st.integers(1, 2), st.integers(2, 7), st.booleans())
def test_the_verdict_and_its_evidence_are_right(seed, n_features, n_rows, is_sparse):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-3, 4, (n_rows, n_features)) / 10, rng.integers(0, 2, n_rows)
    answer = separability(scipy.sparse.csr_array(X) if is_sparse else X, y)
    assert answer.separable is has_a_line(X, y)
    if answer:
        assert_separated(answer, X, y)
        assert Perceptron(max_epochs=10**5).fit(X, y).n_updates_ <= answer.mistake_bound
    else:
        rows = list(answer.conflict)
        assert len(rows) <= n_features + 2
        assert not has_a_line(X[rows], y[rows])


@given(seeds, st.integers(1, 3), st.integers(1, 6), st.booleans())
def test_through_the_origin(seed, n_features, n_rows, is_sparse):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-3, 4, (n_rows, n_features)) / 10, rng.integers(0, 2, n_rows)
    answer = separability(scipy.sparse.csr_array(X) if is_sparse else X, y, fit_bias=False)
    assert answer.separable is has_a_line(X, y, fit_bias=False)
    assert "the origin" in str(answer)
    if answer:
        assert_separated(answer, X, y)
        assert answer.neuron.bias == 0
        model = Perceptron(max_epochs=10**5, fit_bias=False, at_zero="mistake").fit(X, y)
        assert model.n_updates_ <= answer.mistake_bound
    else:
        rows = list(answer.conflict)
        assert len(rows) <= n_features + 1
        assert not has_a_line(X[rows], y[rows], fit_bias=False)


def test_the_sentences_without_a_bias():
    """R = 2 and the margin is 1, so the bound is 4. With a bias, R² would be 5."""
    assert str(separability([[-1, 0], [2, 0]], [0, 1], fit_bias=False)) == (
        "Separable: the line through the origin, x1 = 0, puts every record on its own side. The "
        "longest record has R = 2 and the widest margin is γ = 1, so by (R/γ)² a perceptron that "
        "starts at zero and has no bias needs at most 4 updates."
    )
    assert str(separability([[1], [2]], [0, 1], fit_bias=False)).startswith(
        "Not separable: no threshold at the origin puts rows 0 and 1"
    )
    assert str(separability([[0, 0], [1, 1]], [0, 1], fit_bias=False)) == (
        "Not separable: no line through the origin puts row 0 (counted from 0), which is all "
        "zeros, on either side, so no number of epochs will get every record right without a tie."
    )


@pytest.mark.parametrize("fit_bias", [True, False])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_a_wide_table_that_the_rule_separates_needs_no_solver(form, fit_bias, rng, monkeypatch):
    monkeypatch.delattr("scipy.optimize.linprog")
    X, y = rng.random((80, 300)) < 0.1, rng.integers(0, 2, 80)
    answer = separability(form(X), y, fit_bias=fit_bias, time_limit=30)  # too short to compile
    assert_separated(answer, X, y)
    assert fit_bias or answer.neuron.bias == 0


def test_a_wrong_word_from_the_rule_is_not_passed_on(rng, monkeypatch):
    monkeypatch.setattr(Perceptron, "converged_", True)
    assert separability(*noisy(rng, 300, 12)).separable is False


def test_the_time_may_run_out_in_any_phase(rng, monkeypatch):
    """Each look at this clock takes a second, so each limit ends the search at another place."""
    X, y = np.eye(4)[rng.integers(0, 4, (60, 3))].reshape(60, 12), rng.integers(0, 2, 60)
    for limit in itertools.count(1):
        ticks = itertools.count()
        monkeypatch.setattr("time.monotonic", ticks.__next__)
        answer = separability(X, y, time_limit=limit)
        if answer.separable is not None:
            break
        assert next(ticks) <= limit + 3
        assert str(answer).startswith(f"Undecided: the time limit of {limit} s ran out")
    assert limit > 5
    assert answer == separability(X, y, time_limit=math.inf)


def test_the_solver_is_given_the_time_that_is_left(monkeypatch):
    def give_up(costs, options, **problem):
        assert 0 < options["time_limit"] <= 1000
        return OptimizeResult(status=1)

    monkeypatch.setattr("scipy.optimize.linprog", give_up)
    with pytest.raises(ValueError, match="Undecided.*Give a longer time_limit"):
        bool(separability(*AND, time_limit=1000))


def test_xor():
    answer = separability(*XOR)
    assert (answer.separable, answer.conflict, answer.neuron) == (False, (0, 1, 2, 3), None)
    assert str(answer).startswith("Not separable: no line puts rows 0, 1, 2 and 3")


def test_and():
    """The line is 0.707/2 from the nearest points, R² = 3, and γ² = 0.25 / 4.25."""
    answer = separability(pd.DataFrame(AND[0], columns=["a", "b"]), AND[1])
    assert (answer.margin, answer.mistake_bound) == (pytest.approx(2**0.5 / 4), 51)
    assert str(answer).startswith("Separable: the line a + b - 1.5 = 0 puts every record")


def test_the_students_bound_is_that_of_the_widest_margin():
    """The longest record is (7, 3, 7, 1), so R² = 108."""
    answer = separability(*STUDENTS)
    gamma = math.sqrt(108 / exact_ratio(signed_points(*STUDENTS)))
    assert (answer.radius, answer.gamma) == pytest.approx((math.sqrt(108), gamma), rel=1e-12)
    assert answer.mistake_bound == 55
    assert f"R = 10.3923 and the widest margin is γ = {gamma:.6g}," in str(answer)
    assert str(answer).endswith("at most 55 updates.")


def test_the_bound_for_two_kinds_of_iris():
    X, y = (part[:100] for part in datasets.load_iris(return_X_y=True))
    assert separability(X, y).mistake_bound == 151


@given(seeds, st.integers(1, 2), st.integers(1, 5), st.booleans(), st.booleans())
def test_the_bound_is_the_exact_ratio_rounded_up(seed, n_features, n_rows, fit_bias, is_sparse):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-3, 4, (n_rows, n_features)) / 2, rng.integers(0, 2, n_rows)
    answer = separability(scipy.sparse.csr_array(X) if is_sparse else X, y, fit_bias=fit_bias)
    if answer:
        ratio = exact_ratio(signed_points(X, y, fit_bias))
        assert answer.mistake_bound == math.ceil(ratio)
        assert (answer.radius / answer.gamma) ** 2 == pytest.approx(ratio, rel=1e-10)
        assert "γ =" in str(answer)
    else:
        assert (answer.radius, answer.gamma, answer.mistake_bound) == (None, None, None)


@given(seeds, st.integers(0, 14), st.integers(-200, 200))
def test_rounding_never_makes_the_bound_too_small(seed, offset, scale):
    rng = np.random.default_rng(seed)
    X, y = (rng.normal(size=(3, 2)) + 10.0**offset) * 2.0**scale, [0, 1, 1]
    answer = separability(X, y)
    if answer.separable:
        assert answer.mistake_bound >= math.floor(exact_ratio(signed_points(X, y, number=Fraction)))


def test_the_widest_margin_of_more_rows_than_are_solved_for_at_once(rng):
    """The line that is widest in scaled columns is far from the widest here."""
    X = rng.normal(size=(1500, 3)) * [1, 10, 0.1] + 3
    z = (X - 3) @ [1, 0.1, 10]
    X, y = X[abs(z) > 0.5], z[abs(z) > 0.5] > 0
    points = signed_points(X, y, number=float)
    beyond_one = {"type": "ineq", "fun": lambda v: points @ v - 1, "jac": lambda v: points}
    shortest = minimize(lambda v: v @ v, np.zeros(4), jac=lambda v: 2 * v, constraints=beyond_one)
    assert separability(X, y).gamma == pytest.approx(shortest.fun**-0.5, rel=1e-5)


def no_convergence(system, wanted, maxiter):
    raise RuntimeError("Maximum number of iterations reached.")


def wrong_shares(system, wanted, maxiter):
    return np.eye(system.shape[1])[0], 0.0


@pytest.mark.parametrize(
    ("target", "value"),
    [
        ("perceptron._separability.novikoff._MOST_WORK", 10),
        ("perceptron._separability.novikoff._SECONDS_PER_WORK", 60),
        ("scipy.optimize.nnls", no_convergence),
        ("scipy.optimize.nnls", wrong_shares),
    ],
)
def test_without_the_widest_margin_the_bound_is_that_of_the_line(target, value, monkeypatch):
    monkeypatch.setattr(target, value)
    answer = separability(*STUDENTS)
    v = np.array([*map(oracle.exact, [*answer.neuron.weights, answer.neuron.bias])])
    gamma_squared = min(signed_points(*STUDENTS) @ v) ** 2 / (v @ v)
    assert answer.gamma == pytest.approx(math.sqrt(gamma_squared))
    assert answer.mistake_bound == math.ceil(108 / gamma_squared)
    assert "γ ≥" in str(answer)


@pytest.mark.parametrize("name", ["version-1-models.pickle", "version-2-values.pickle"])
def test_an_earlier_releases_answer_opens(name):
    values = pickle.loads((FIXTURES / name).read_bytes())
    (answer,) = [value for value in values.values() if isinstance(value, Separability)]
    assert (answer.separable, answer.radius, answer.gamma) == (True, None, None)
    assert f"at most {answer.mistake_bound} updates" in str(answer)
    assert pickle.loads(pickle.dumps(answer)) == answer


@pytest.mark.parametrize("points", [(0, 1e-9), (1e9, 1e9 + 1), (-1e300, 1e300), (1e-300, 2e-300)])
def test_any_scale(points):
    X = [[point] for point in points]
    assert_separated(separability(X, [0, 1]), X, [0, 1])


def test_a_narrow_gap_among_wide_ones():
    X, y = [[-1], [0], [1e-12], [1]], [0, 0, 1, 1]
    assert_separated(separability(X, y), X, y)


def test_real_data():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    assert_separated(separability(X, y), X, y)
    X, y = datasets.load_wine(return_X_y=True)
    for wine in range(3):
        assert_separated(separability(X, y == wine), X, y == wine)
    X, y = (part[50:] for part in datasets.load_iris(return_X_y=True))
    rows = list(separability(X, y).conflict)
    assert len(rows) <= 6
    assert not has_a_line(X[rows], y[rows] == 2)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.slow
def test_columns_that_are_sums_of_others(form, rng):
    derived = datasets.make_classification(200, 6, n_redundant=3, flip_y=0.3, random_state=0)
    one_hot = np.hstack([np.eye(10)[rng.integers(0, 10, 600)] for _ in range(14)])
    for X, y in (derived, (one_hot, rng.integers(0, 2, 600))):
        rows = list(separability(form(X), y).conflict)
        assert len(rows) <= X.shape[1] + 2
        signed = np.column_stack([X[rows], np.ones(len(rows))]) * (2 * y[rows, None] - 1)
        system = np.vstack([signed.T, np.ones(len(rows))])
        assert nnls(system, np.eye(len(system))[-1], maxiter=10**4)[1] < 1e-9


@given(seeds, st.integers(4, 7))
@pytest.mark.slow
def test_rounding_noise_in_a_derived_column_never_gives_a_wrong_verdict(seed, n_rows):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n_rows, 1)) / [1, 2.54], rng.integers(0, 2, n_rows)
    assert separability(X, y).separable in (None, has_a_line(X, y, Fraction))


@pytest.mark.parametrize(
    "x", [[51.5071, 51.5072, 51.5073, 51.5078], [20240101, 20240102, 20240105]]
)
def test_the_printed_equation_separates_too(x):
    y = [0, 0, 1, 1][: len(x)]
    bias = re.search(r"threshold x1 - ([\d.]+) = 0", str(separability(np.c_[x], y)))[1]
    assert x[1] < float(bias) < x[2]


def test_more_rows_than_are_solved_for_at_once(rng):
    X, y = noisy(rng, 1500, 15)
    assert_separated(separability(X, X.sum(axis=1) > 0), X, X.sum(axis=1) > 0)
    assert "the 17 rows in `.conflict`" in str(separability(X, y))


def test_where_rounding_leaves_it_open():
    answer = separability([[1], [1 + 2**-52]], [0, 1])
    assert (answer.separable, answer.neuron, answer.conflict) == (None, None, None)
    with pytest.raises(ValueError, match="Undecided.*rounding"):
        bool(answer)


@pytest.mark.parametrize(("data", "room"), [(AND, 0.0), (XOR, 1.0)])
def test_a_wrong_word_from_the_solver_is_not_passed_on(data, room, monkeypatch):
    def claim(costs, **problem):
        tight = OptimizeResult(marginals=np.array([-1.0, -1, -1, -1 if data is AND else 0]))
        return OptimizeResult(status=0, x=np.array([1, 0, 0, room]), fun=-room, ineqlin=tight)

    monkeypatch.setattr("scipy.optimize.linprog", claim)
    assert separability(*data).separable is None


def test_refusals():
    with pytest.raises(ValueError, match="Only binary"):
        separability([[1], [2], [3]], [0, 1, 2])
    with pytest.raises(ValueError, match="row 1, column 0"):
        separability([[1], [np.nan]], [0, 1])
    with pytest.raises(ValueError, match="fit_bias must be True or False"):
        separability(*AND, fit_bias="no")
    for limit in (0, -1, math.nan, "60", None):
        with pytest.raises(ValueError, match="time_limit must be a finite number above 0"):
            separability(*AND, time_limit=limit)
