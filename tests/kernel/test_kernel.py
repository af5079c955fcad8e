"""The kernel perceptron, against the dual rule written out naively."""

import json
import math
import pickle
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from cases import XOR, is_interrupted, noisy, peak_bytes, seeds, tie_heavy, warning_of
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import pairwise_kernels

from perceptron import KernelPerceptron, MultiClass, NotFittedError, OneVsRest, Perceptron, load

KERNELS, KEEPS = ["linear", "poly", "rbf"], ["last", "average", "vote"]
SIGNS = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [0, 1, 1, 0]
quietly = pytest.mark.filterwarnings("ignore::perceptron.ConvergenceWarning")


def for_epochs(max_epochs, *kernel, **params):
    return KernelPerceptron(*kernel, max_epochs=max_epochs, stop_early=False, **params)


def three_classes(rng, n_rows=150):
    X = rng.normal(size=(n_rows, 4)) * (rng.random((n_rows, 4)) < 0.7)
    return X, np.array(["a", "b", "c"])[(X[:, :3] ** 2).argmax(axis=1)]


def naive(K, labels, weights, epochs, keep, fit_bias):
    """Give a, b, each epoch's mistakes and loss, and z at each column of K."""
    a, b, visits, mistakes, losses = np.zeros(len(labels), K.dtype), 0, [], [], []
    for _ in range(epochs):
        mistakes.append(0)
        losses.append(0)
        for i in np.flatnonzero(weights):
            y, z = 2 * int(labels[i]) - 1, a @ K[:, i] + b
            if y * z <= 0:
                a[i] += weights[i] * y
                b += weights[i] * y * fit_bias
                mistakes[-1] += 1
                losses[-1] += float(weights[i] * -y * z / sum(weights))
            visits.append((a.copy(), b))
    if keep == "average":
        a, b = (sum(part) * Fraction(1, len(visits)) for part in zip(*visits, strict=True))
    z = sum(np.sign(a @ K + b) for a, b in visits) if keep == "vote" else a @ K + b
    return a.astype(float), float(b), mistakes, losses, z.astype(float)


def assert_follows(model, queries, expected):
    a, b, mistakes, losses, z = expected
    assert (model.mistakes_, model.n_updates_) == (mistakes, sum(mistakes))
    assert model.support_.tolist() == np.flatnonzero(a).tolist()
    assert model.dual_coef_[0] == pytest.approx(a[a != 0])
    assert [*model.intercept_, *model.losses_] == pytest.approx([b, *losses], rel=1e-12, abs=1e-9)
    assert model.decision_function(queries) == pytest.approx(z, rel=1e-12, abs=1e-9)
    assert np.array_equal(np.sign(model.decision_function(queries)), np.sign(z))
    assert model.predict(queries).tolist() == (z > 0).tolist()


def test_xor_in_four_updates():
    model = KernelPerceptron("poly", gamma=1).fit(*SIGNS)
    assert (model.mistakes_, model.stop_reason_, model.n_epochs_) == ([4, 0], "converged", 2)
    assert model.dual_coef_.tolist() == [[-1, 1, 1, -1]]
    assert model.decision_function(SIGNS[0]).tolist() == [-8, 8, 8, -8]  # K is 9 or 1
    assert model.predict_one([0, 5]) == 0  # z is 0
    assert model.predict(np.empty((0, 2))).shape == (0,)


def ring(rng):
    angles, is_ring = rng.uniform(0, 7, 400), np.arange(400) % 2
    radii = rng.random(400) + 2 * is_ring
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]), is_ring


@pytest.mark.parametrize("offset", [0, 1e9, -1e13, (1e9, 0), (2020, -50)])
def test_the_default_separates_a_ring_from_its_centre(offset, rng):
    X, is_ring = ring(rng)
    model = KernelPerceptron().fit(X[:300] + offset, is_ring[:300])
    assert model.converged_
    assert model.score(X + offset, is_ring) == 1


@pytest.mark.parametrize("keep", KEEPS)
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_rbf_keeps_its_digits_far_from_the_origin(keep, form, rng, tmp_path):
    X, y = rng.normal([1e9, 0, -1e12, 0], size=(300, 4)), rng.integers(0, 2, 200)
    X[::7, 0], X[::3, 1] = 0, 0  # some timestamps are missing
    K = np.exp(-0.5 * ((X[:200, np.newaxis] - X) ** 2).sum(axis=2))
    model = for_epochs(2, gamma=0.5, keep=keep, fit_bias=False)
    model.fit(form(X[:200]), y).save(tmp_path / "model.json")
    assert_follows(model, form(X), naive(K, y, [1] * 200, 2, keep, False))
    again, z = load(tmp_path / "model.json"), model.decision_function(scipy.sparse.csr_array(X))
    assert [again.decision_function([x])[0] for x in X] == z.tolist()


@given(
    tie_heavy(12),
    st.sampled_from([(1, "1", "0"), (2, "1", "1"), (2, "0.5", "0"), (3, "10", "-0.1")]),
    st.sampled_from(KEEPS),
    st.sampled_from([["1"], ["0", "0.1", "0.3", "2"]]),
    st.sampled_from([np.array, scipy.sparse.csr_array]),
)
def test_short_decimals_follow_the_rule_in_fractions(case, kernel, keep, choices, form):
    (X, y, params), (degree, gamma, coef0) = case, kernel
    queries = [*X, *(row[::-1] for row in X)]
    exact = np.array([[Fraction(str(value)) for value in row] for row in queries])
    K = (Fraction(gamma) * exact[: len(X)] @ exact.T + Fraction(coef0)) ** degree
    weights = [Fraction(choices[(i + 1) % len(choices)]) for i in range(len(X))]
    model = for_epochs(4, "poly", degree=degree, gamma=float(gamma), coef0=float(coef0), keep=keep)
    model.set_params(fit_bias=params["fit_bias"])
    model.fit(form(X), y, list(map(float, weights)), classes=[0, 1])
    assert_follows(model, form(queries), naive(K, y, weights, 4, keep, params["fit_bias"]))


@pytest.mark.slow
@pytest.mark.parametrize("keep", KEEPS)
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_many_blocks_follow_the_rule_with_scikit_learns_kernels(kernel, keep, form, rng):
    X, y = rng.normal(size=(1000, 3)), rng.integers(0, 2, 900)
    options = {"gamma": 1 / (3 * X[:900].var()), "degree": 3, "coef0": 1}
    K = pairwise_kernels(X[:900], X, kernel, filter_params=True, **options)
    model = for_epochs(2, kernel, degree=3, keep=keep).fit(form(X[:900]), y)
    assert_follows(model, X, naive(K, y, [1] * 900, 2, keep, True))


@quietly
@given(tie_heavy(), st.booleans(), st.sampled_from(KEEPS[:2]), st.booleans(), seeds)
def test_a_linear_kernel_is_the_perceptron(case, shuffle, keep, stop_early, seed):
    X, y, params = case
    shared = {"shuffle": shuffle, "random_state": seed, "keep": keep, "stop_early": stop_early}
    shared |= {"fit_bias": params["fit_bias"], "max_epochs": 25}
    model = KernelPerceptron("linear", **shared).fit(X, y, classes=[0, 1])
    peer = Perceptron(1, at_zero="mistake", **shared).fit(X, y, classes=[0, 1])
    assert (model.mistakes_, model.stop_reason_) == (peer.mistakes_, peer.stop_reason_)
    assert model.dual_coef_ @ np.array(X)[model.support_] == pytest.approx(peer.coef_)
    assert model.decision_function(X).tolist() == peer.decision_function(X).tolist()


@quietly
@given(seeds, st.sampled_from(KERNELS), st.sampled_from(KEEPS), st.booleans())
def test_converged_means_that_every_record_is_right(seed, kernel, keep, fit_bias):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-3, 4, (6, 2)) / 3, rng.integers(0, 2, 6)  # thirds tie, but not in floats
    assume(y.any() and not y.all())
    model = KernelPerceptron(kernel, keep=keep, fit_bias=fit_bias, max_epochs=12).fit(X, y)
    assert model.converged_ == ((2 * y - 1) * model.decision_function(X) > 0).all()


@pytest.mark.parametrize("keep", KEEPS)
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_row_is_answered_alike_alone_and_in_any_form(kernel, keep, rng):
    X, y = three_classes(rng)
    X[::2] = X[::2].round(1)
    model = OneVsRest(for_epochs(2, kernel, gamma=0.5, keep=keep)).fit(X[::2], y[::2])
    z, sparse = model.decision_function(X), scipy.sparse.csr_array(X)
    assert np.array_equal(z, np.vstack([model.decision_function([x]) for x in X]))
    assert np.array_equal(z, model.decision_function(sparse))
    assert model.predict(X).tolist() == model.classes_[z.argmax(axis=1)].tolist()
    assert [model.predict_one(sparse[[i]]) for i in range(20)] == model.predict(X[:20]).tolist()


@quietly
@pytest.mark.parametrize("keep", KEEPS)
def test_one_vs_rest_has_the_neurons_that_would_be_trained_apart(keep, rng):
    X, y = three_classes(rng)
    neuron = KernelPerceptron(keep=keep, shuffle=True, max_epochs=30)
    model = OneVsRest(neuron, n_jobs=2).fit(X, y)
    z = model.decision_function(X)
    assert np.array_equal(z, OneVsRest(neuron).fit(X, y).decision_function(X))
    assert model.dual_coef_.shape == (3, len(model.support_))
    for label, each, column in zip("abc", model.estimators_, z.T, strict=True):
        neuron.fit(X, y == label)
        for name in ("mistakes_", "stop_reason_", "support_", "dual_coef_", "intercept_"):
            assert np.array_equal(getattr(each, name), getattr(neuron, name))
        assert each.decision_function(X) == pytest.approx(column)


def test_frames_are_matched_by_name_with_no_scipy(rng, monkeypatch):
    X, y = three_classes(rng)
    expected = for_epochs(2).fit(X, y == "a").decision_function(X)
    frame = pd.DataFrame(X, columns=list("pqrs")).astype(pd.SparseDtype(float, 0))
    monkeypatch.delitem(sys.modules, "scipy.sparse")
    model = for_epochs(2).fit(frame, y == "a")
    assert model.decision_function(frame[list("srqp")]) == pytest.approx(expected)
    assert model.predict_one(dict(zip("srqp", X[0, ::-1], strict=True))) == (expected[0] > 0)


def test_memory_grows_with_neither_the_square_of_the_records_nor_the_width(rng, tmp_path):
    X, y = noisy(rng, 6000)
    model = for_epochs(1)
    assert peak_bytes(lambda: model.fit(X, y).predict(X)) < 6000**2  # an eighth of that matrix
    wide = scipy.sparse.csr_array(
        (rng.random(30000), np.arange(30000) * 2**24, np.arange(301) * 100), (300, 2**40)
    )
    model.set_params(gamma=1)
    assert peak_bytes(lambda: model.fit(wide, y[:300]).predict(wide)) < 10**8
    model.save(tmp_path / "wide.json")
    assert np.array_equal(load(tmp_path / "wide.json").predict(wide), model.predict(wide))


def test_warnings_say_what_to_try(capsys):
    model = KernelPerceptron("linear", progress=True)
    message = warning_of(model, *XOR)
    assert model.stop_reason_ == "cycle"
    assert "epoch" in capsys.readouterr().err
    assert "more epochs cannot help" in message
    assert 'kernel="rbf"' in message
    twins = [[1], [1], [2]], [0, 1, 2]
    assert "classes [0, 1] did not" in warning_of(
        OneVsRest(KernelPerceptron(max_epochs=30)), *twins
    )
    for keep in KEEPS:
        model = KernelPerceptron(keep=keep, max_epochs=5)
        assert "no better than one constant answer" in warning_of(model, [[1]] * 4, [0, 1, 0, 1])


@pytest.mark.parametrize(
    "params",
    [
        *({"kernel": "sigmoid"}, {"degree": 0}, {"degree": 2.5}, {"degree": 10**9}),
        *({"gamma": 0}, {"gamma": "big"}, {"coef0": math.nan}, {"keep": "best"}),
        *({"max_epochs": 0}, {"shuffle": 1}, {"fit_bias": None}, {"random_state": -1}),
    ],
    ids=str,
)
def test_a_bad_parameter_is_refused_by_name(params):
    for model in (KernelPerceptron(**params), OneVsRest(KernelPerceptron(**params))):
        with pytest.raises(ValueError, match=f"^{next(iter(params))} must"):
            model.fit(*SIGNS)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_refused_or_interrupted_fit_changes_nothing(kernel):
    model = for_epochs(1, kernel).fit(*SIGNS)
    before = pickle.dumps(model)
    for X, weights, cause in [
        ([[1e200], [-1e200]], None, "range of float64"),
        ([[1], [math.nan]], None, "row 1"),
        ([[1], [2]], [0, 0], "weight of zero"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.fit(X, [0, 1], weights)
    with pytest.raises(ValueError, match="range of float64"):
        model.predict([[1e308, 1e308]])
    for at in range(1, 200, 7):
        assert is_interrupted(lambda: model.fit(*XOR), at)
    assert pickle.dumps(model) == before


def test_only_what_works_is_offered():
    with pytest.raises(ValueError, match="MultiClass cannot take a KernelPerceptron"):
        MultiClass(KernelPerceptron()).fit(*SIGNS)
    with pytest.raises(NotFittedError, match="Call fit first"):
        KernelPerceptron().predict([[1]])
    absent = ["partial_fit", "learn_one", "coef_", "trace_", "predict_proba", "weights_"]
    for model in (KernelPerceptron(), OneVsRest(KernelPerceptron())):
        assert not any(hasattr(model, name) for name in absent)
        assert not any(hasattr(model.fit(*SIGNS), name) for name in absent)
    model.set_params(estimator=Perceptron())
    assert not hasattr(model, "partial_fit")
    with pytest.raises(ValueError, match="Call fit again"):
        model.save("never written")
    assert not hasattr(model.fit([[0], [1]], [0, 1]).learn_one([2], 1), "dual_coef_")


@pytest.mark.parametrize("keep", KEEPS)
@pytest.mark.parametrize("wraps", [False, True])
def test_files_and_pickles_give_the_same_model(keep, wraps, rng, tmp_path):
    X, y = three_classes(rng)
    X, model = pd.DataFrame(X, columns=list("pqrs")), for_epochs(2, keep=keep)
    model = OneVsRest(model, 2).fit(X, y) if wraps else model.fit(X, y == "a")
    model.save(tmp_path / "model.json")
    assert b"perceptron._" not in pickle.dumps(model)
    for again in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert repr(again) == repr(model)
        assert np.array_equal(again.decision_function(X[list("srqp")]), model.decision_function(X))
        for name in ("support_", "dual_coef_", "intercept_", "converged_", "n_iter_"):
            assert np.array_equal(getattr(again, name), getattr(model, name))


def test_a_damaged_file_is_refused_or_still_works(tmp_path):
    path = tmp_path / "model.json"
    for_epochs(2, "poly", keep="vote").fit(*SIGNS).save(path)
    document = json.loads(path.read_text())
    kernel, refused = document["kernel"], set()
    junk = [None, -1, 2**60, 0.5, "x", "Perceptron", True, [], {}, [2**40] * 4, [1] * 8, [[0]]]
    for part in (document, document["params"], kernel, kernel["votes"][0], *document["neurons"]):
        for key, value in list(part.items()):
            for part[key] in junk:
                path.write_text(json.dumps(document))
                try:
                    model = load(path)
                except ValueError:
                    refused.add((key, repr(part[key])))
                else:
                    assert model.predict(SIGNS[0]).shape == (4,)
            part[key] = value
    assert {(key, "'x'") for key in [*kernel, *document["params"], "kind"]} <= refused
    assert {("indices", repr([1] * 8)), ("at", repr([2**40] * 4)), ("steps", "[]")} <= refused


def test_auto_ends_a_large_noisy_run_by_its_work(rng):
    """About half of the visits make an update, and 2e7 kernel values are 6,667 updates."""
    X, y = rng.normal(size=(3000, 2)), rng.integers(0, 2, 3000)
    model = KernelPerceptron(stop_early=False).fit(X, y)
    assert model.n_updates_ - model.mistakes_[-1] < 2e7 / 3000 <= model.n_updates_
    assert KernelPerceptron(stop_early=False).fit(X[:30], y[:30]).n_epochs_ == 1000


@pytest.mark.slow
def test_an_average_that_is_cut_short_is_as_long_for_every_class(rng):
    X, y = rng.normal(size=(3000, 2)), rng.integers(0, 2, 3000)
    X[:100], y[:100] = X[:100] + 30, 2  # so this class is done at once
    model = OneVsRest(KernelPerceptron(keep="average", stop_early=False)).fit(X, y)
    wanted = KernelPerceptron(keep="average", stop_early=False, max_epochs=model.n_iter_)
    assert model.n_iter_ < 20
    assert model.dual_coef_.tolist() == OneVsRest(wanted).fit(X, y).dual_coef_.tolist()
