"""Every engine makes the updates of the readable rule, which `trace=True` runs."""

import inspect
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
from cases import ACTIVATIONS, STUDENTS, TIE_RULES, for_epochs, noisy, parameters, seeds
from conftest import HAS_NUMBA
from hypothesis import given
from hypothesis import strategies as st

from perceptron import OneVsRest, Perceptron
from perceptron._training import engines, lesson

needs_numba = pytest.mark.skipif(not HAS_NUMBA, reason="needs Numba")

KINDS = {
    "tenths": lambda rng, shape: rng.integers(-2, 3, shape) / 10,
    "thirds": lambda rng, shape: rng.integers(-2, 3, shape) / 3,  # near-ties that are on no grid
    "general": lambda rng, shape: rng.normal(size=shape),
    "float32": lambda rng, shape: (rng.integers(-2, 3, shape) / 10).astype(np.float32),
    "mostly zero": lambda rng, shape: rng.normal(size=shape) * (rng.random(shape) < 0.15),
}
options = st.fixed_dictionaries(
    {
        "activation": st.sampled_from(["step", *ACTIVATIONS]),
        "learning_rate": st.sampled_from([1, 0.1, 1 / 7]),
        "at_zero": st.sampled_from(TIE_RULES),
        "fit_bias": st.booleans(),
        "margin": st.sampled_from([0, 0, 0.1]),
        "keep": st.sampled_from(["last", "best", "average"]),
        "shuffle": st.booleans(),
        "class_weight": st.sampled_from([None, None, {0: 2.5}]),
    }
)
problems = st.tuples(seeds, st.sampled_from(list(KINDS)), st.booleans(), options)


def outcome(model):
    return np.array(parameters(model)).tobytes(), model.mistakes_, model.converged_


def compare_with_the_rule(engine, problem, shapes):
    seed, kind, is_sparse, params = problem
    rng = np.random.default_rng(seed)
    X = KINDS[kind](rng, shapes[rng.integers(len(shapes))])
    y = (X[:, 0] > 0) ^ (rng.random(len(X)) < rng.choice([0, 0.02, 0.5]))
    if params["activation"] in ("sigmoid", "linear"):
        params = params | {"margin": 0, "learning_rate": 0.001}
    wanted = for_epochs(2, trace=True, **params).fit(X, y)
    form = scipy.sparse.csr_array(X) if is_sparse else X
    model = for_epochs(2, engine=engine, **params).fit(form, y)
    if params["activation"] == "sigmoid":  # exp may round differently
        assert parameters(model) == pytest.approx(parameters(wanted), abs=1e-13)
    else:
        assert outcome(model) == outcome(wanted)


@given(problems)
def test_engines_end_on_the_bits_of_the_rule(engine, problem):
    compare_with_the_rule(engine, problem, [(5, 2), (60, 3), (200, 5), (30, 17), (10, 300)])


@needs_numba
@given(problems)
def test_the_kernel_stays_inside_its_arrays(problem):
    """Compiled code has no bounds checks, so run the same functions as plain Python."""
    from perceptron._training import numba_engine

    with pytest.MonkeyPatch.context() as patch:
        for name, function in inspect.getmembers(numba_engine, lambda f: hasattr(f, "py_func")):
            patch.setattr(numba_engine, name, function.py_func)
        patch.setattr(numba_engine, "_prefetch", lambda array, index: None)
        compare_with_the_rule("numba", problem, [(1, 1), (12, 3), (3, 140)])


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("form", [np.float64, np.float32, scipy.sparse.csr_array])
def test_the_cut_into_batches_changes_nothing(engine, form, shuffle, rng, monkeypatch):
    X, y = noisy(rng, 400, 300)
    X, weights = form(X), rng.integers(0, 3, 400)
    model = for_epochs(2, keep="average", shuffle=shuffle, engine=engine)
    whole = outcome(model.fit(X, y, weights))
    monkeypatch.setattr(lesson, "BATCH_ROWS", 37)
    assert outcome(model.fit(X, y, weights)) == whole


def test_wide_records_match_scikit_learn(engine, rng):
    from sklearn.linear_model import Perceptron as Peer

    X, y = noisy(rng, 12, 70_000)
    peer = Peer(max_iter=2, tol=None, shuffle=False).fit(X, y)
    model = for_epochs(2, learning_rate=1, at_zero="mistake", engine=engine).fit(X, y)
    assert np.array_equal(model.coef_, peer.coef_)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("params", [{}, {"activation": "sigmoid"}, {"standardize": True}])
@pytest.mark.parametrize("weight", [None, 0])
def test_every_engine_finds_a_bad_cell(engine, params, bad, weight, rng):
    X, y = noisy(rng, 300)
    X[299, 3] = bad
    weights = None if weight is None else [1] * 299 + [weight]
    with pytest.raises(ValueError, match="row 299, column 3"):
        Perceptron(engine=engine, **params).fit(X, y, weights)


@needs_numba
def test_auto_turns_to_numba_once_it_pays_and_the_result_stays(rng, monkeypatch):
    from perceptron._training import numba_engine

    compiled_rows, clock = [], iter(np.arange(0, 100, 0.2))

    def spy(rule, state, batch):
        compiled_rows.append(len(batch.rows))
        numba_engine.run(rule, state, batch)

    monkeypatch.setattr(engines, "_automatic", engines._Automatic())
    monkeypatch.setattr(engines, "_numba_if_usable", lambda: spy)
    monkeypatch.setattr(engines, "perf_counter", lambda: next(clock))
    X, y = noisy(rng)
    for_epochs(100).fit(X[:20], y[:20])
    for_epochs(1).fit(X, y)
    assert not compiled_rows
    model = OneVsRest(for_epochs(10)).fit(X, y)
    assert compiled_rows.count(len(X)) == 9
    assert np.array_equal(model.coef_, for_epochs(10, engine="numpy").fit(X, y).coef_)


@needs_numba
def test_numba_works_with_no_folder_for_its_cache(monkeypatch):
    from numba.core import caching

    from perceptron._training import numba_engine

    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    assert numba_engine._compiled()(lambda x: x + 1)(1) == 2


@needs_numba
def test_compiled_code_runs_in_a_new_process():
    code = f"import perceptron as p; print(p.Perceptron(engine='numba').fit(*{STUDENTS}).weights_)"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed == "[ 0.5 -0.2 -0.1]\n"
