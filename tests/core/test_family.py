"""The other rules and modes, decay, the penalty and MultiClass, against the naive oracle."""

import pickle

import numpy as np
import oracle
import pytest
import scipy.sparse
import sklearn
from cases import AND, CORNERS, LINE, STUDENTS, XOR, for_epochs, noisy, parameters, seeds, tie_heavy
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import SGDClassifier

from perceptron import MultiClass, OneVsRest, Perceptron, load

POCKET = Perceptron(mode="random_mistake", keep="best")
modes = st.sampled_from(["online", "batch"])
keeps = st.sampled_from(["last", "average"])


def rows_of(model):
    return np.c_[model.coef_, model.intercept_]


def kept(history, keep):
    return np.array(
        history[-1] if keep == "last" else np.sum(history, axis=0) / len(history), float
    )


def in_some_form(X, seed):
    return scipy.sparse.csr_array(np.array(X, float)) if seed % 2 else X


@given(tie_heavy(), seeds, modes, keeps, st.sampled_from(["delta", "hebb"]))
def test_hebb_and_batches_are_exact(engine, case, seed, mode, keep, rule):
    X, y, params = case
    params |= {"mode": mode, "rule": rule, "margin": params["margin"] * (rule != "hebb")}
    weights = np.random.default_rng(seed).choice([0.5, 1, 3], len(y)).tolist()
    history, losses = oracle.train_family(X, y, weights, max_epochs=4, **params)
    model = for_epochs(4, keep=keep, engine=engine, **params)
    model.fit(in_some_form(X, seed), y, weights, classes=[0, 1])
    assert rows_of(model).tolist() == kept(history, keep).tolist()
    assert model.losses_ == pytest.approx(losses, abs=1e-12)


@given(tie_heavy(), seeds, modes, keeps, st.integers(2, 7))
def test_multi_class_is_exact(engine, case, seed, mode, keep, n_classes):
    X, _, params = case
    rng = np.random.default_rng(seed)
    y, weights = rng.integers(0, n_classes, len(X)).tolist(), rng.choice([0.5, 1], len(X)).tolist()
    params |= {"mode": mode, "activation": "step"}
    params["at_zero"] = params["at_zero"].replace("positive", "negative")
    history, losses = oracle.train_family(X, y, weights, n_classes, max_epochs=3, **params)
    model = MultiClass(for_epochs(3, keep=keep, engine=engine, **params))
    model.fit(in_some_form(X, seed), y, weights, classes=range(n_classes))
    assert rows_of(model).tolist() == kept(history, keep).tolist()
    assert model.losses_ == pytest.approx(losses, abs=1e-12)
    rows = history[-1] if keep == "last" else np.sum(history, axis=0)
    scores = [[oracle.net_input(x, row[:-1], row[-1]) for row in rows] for x in X]
    winners = [z.index(max(z)) for z in scores]
    assert (
        model.predict(in_some_form(X, seed)).tolist() == list(map(model.predict_one, X)) == winners
    )


FLOAT_RULES = [
    {},
    {"activation": "sign", "margin": 0.5},
    {"rule": "hebb"},
    {"rule": "passive_aggressive"},
    {"rule": "passive_aggressive", "margin": 0.3, "fit_bias": False},
    {"activation": "sigmoid"},
    {"activation": "sigmoid", "rule": "gradient"},
    {"activation": "linear", "learning_rate": 0.02},
    {"n_classes": 3},
    {"n_classes": 4, "rule": "passive_aggressive"},
]


@pytest.mark.parametrize("params", FLOAT_RULES, ids=str)
@given(seeds, modes, keeps, st.sampled_from([0, 0.5, 1]), st.sampled_from([0, 0.1, 2]))
@pytest.mark.slow
def test_every_rule_with_decay_and_a_penalty(engine, params, seed, mode, keep, rate_decay, l2):
    rng, params = np.random.default_rng(seed), {"learning_rate": 0.4} | params
    n_classes = params.pop("n_classes", None)
    X, y = (
        rng.normal(size=(10, 3)) * (rng.random((10, 3)) < 0.8),
        rng.permutation(10) % (n_classes or 2),
    )
    params |= {"mode": mode, "rate_decay": rate_decay, "l2": l2, "initial_weights": [0.1, 0, -0.2]}
    weights = rng.random(10).tolist()
    history, losses = oracle.train_family(
        X, y, weights, n_classes, max_epochs=3, number=float, **params
    )
    neuron = for_epochs(2, keep=keep, engine=engine, **params)
    model = (MultiClass(neuron) if n_classes else neuron).fit(in_some_form(X, seed), y, weights)
    model = pickle.loads(pickle.dumps(model)).partial_fit(in_some_form(X, seed), y, None, weights)
    assert rows_of(model) == pytest.approx(kept(history, keep), abs=1e-9)
    assert model.losses_ == pytest.approx(losses, abs=1e-9)


@pytest.mark.parametrize("keep", ["last", "average"])
@pytest.mark.parametrize("params", [{"margin": 1}, {"activation": "sigmoid"}])
def test_a_penalised_stream_of_wide_records(keep, params, rng):
    """The scale runs out several times, which touches weights that the record does not meet."""
    X, y = rng.normal(size=(150, 40)) * (rng.random((150, 40)) < 0.1), rng.integers(0, 2, 150)
    params = params | {"learning_rate": 0.9, "l2": 1}
    history, _ = oracle.train_family(X, y, [1] * 150, max_epochs=1, number=float, **params)
    model, X = Perceptron(keep=keep, **params), scipy.sparse.csr_array(X)
    for row in range(0, 150, 3):
        model.partial_fit(X[[row, row + 1]], y[row : row + 2], [0, 1]).learn_one(
            X[[row + 2]], y[row + 2]
        )
    assert rows_of(model) == pytest.approx(kept(history, keep), abs=1e-9)
    before = rows_of(model)
    model.set_params(l2=0).partial_fit(X[[0]], [0], sample_weight=[0])
    assert rows_of(model) == pytest.approx(before, abs=1e-9)


@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("decay", [0, 0.5])
def test_pegasos_is_scikit_learns_hinge(average, decay, engine, rng):
    X, y = noisy(rng)
    peer = SGDClassifier("hinge", alpha=0.05, eta0=0.2, power_t=decay, learning_rate="invscaling")
    peer.set_params(average=average, max_iter=5, tol=None, shuffle=False).fit(X, y)
    model = for_epochs(5, learning_rate=0.2, l2=0.05, rate_decay=decay, margin=1, at_zero="mistake")
    model.set_params(keep="average" if average else "last", engine=engine).fit(X, y)
    assert parameters(model) == pytest.approx([*peer.coef_[0], *peer.intercept_], abs=1e-9)


def test_passive_aggressive_is_scikit_learns(engine, rng):
    X, y = noisy(rng)
    common = {"fit_intercept": False, "max_iter": 5, "tol": None, "shuffle": False}
    if tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 8):
        peer = SGDClassifier(penalty=None, learning_rate="pa1", eta0=0.3, **common).fit(X, y)
    else:
        peer = sklearn.linear_model.PassiveAggressiveClassifier(C=0.3, **common).fit(X, y)
    model = for_epochs(5, learning_rate=0.3, rule="passive_aggressive", fit_bias=False)
    assert model.set_params(engine=engine).fit(X, y).weights_ == pytest.approx(peer.coef_[0])


def test_the_student_table_in_batches(engine):
    ends = [parameters(for_epochs(n, mode="batch", engine=engine).fit(*STUDENTS)) for n in (1, 2)]
    assert ends == [[1.1, 0.6, 1.4, 0.2], [0.9, 0.1, 0.6, 0.1]]
    model = Perceptron(mode="batch", engine=engine).fit(*STUDENTS)
    assert (parameters(model), model.converged_) == ([0.7, -0.4, -0.2, 0], True)
    assert (model.mistakes_, model.n_updates_) == ([2, 1, 1, 0], 3)


def test_one_passive_aggressive_step():
    model = Perceptron(1, rule="passive_aggressive").fit([[1, 2]], [1])
    assert (parameters(model), model.converged_) == (pytest.approx([1 / 6, 1 / 3, 1 / 6]), True)


def test_multi_class_by_hand(engine, tmp_path):
    MultiClass(Perceptron(1, engine=engine)).fit(CORNERS[0], [0, 1, 2]).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert rows_of(model).tolist() == [[-4, 0, 0], [4, -4, 0], [0, 4, 0]]
    assert (model.stop_reason_, model.mistakes_[-1], type(model)) == ("converged", 0, MultiClass)
    assert rows_of(model.learn_one([1, 0], 2)).tolist() == [[-4, 0, 0], [3, -4, -1], [1, 4, 1]]


def test_two_classes_compete_with_a_row_each():
    model = MultiClass(Perceptron(1)).fit(*LINE)
    assert rows_of(model).tolist() == [[-2, 5], [2, -5]]
    assert model.decision_function(LINE[0]).tolist() == [-6, -2, 2, 6]


@pytest.mark.parametrize("wrapper", [OneVsRest, MultiClass])
def test_a_start_for_each_class(wrapper, tmp_path):
    start = {"initial_weights": np.array([[-1, -1], [1, 0], [0, 1]]), "initial_bias": [1, -1, -2]}
    wrapper(Perceptron(**start)).fit(CORNERS[0], [0, 1, 2]).save(tmp_path / "model")
    model = load(tmp_path / "model").fit(CORNERS[0], [0, 1, 2])
    assert rows_of(model).tolist() == [[-1, -1, 1], [1, 0, -1], [0, 1, -2]]
    with pytest.raises(ValueError, match=r"initial_bias has shape \(2,\), but the model has 3"):
        wrapper(Perceptron(initial_bias=[1, 2])).fit(*CORNERS)


def test_balanced_classes_compete_with_equal_weights():
    X, y = [*CORNERS[0], [5, 0]], [0, 1, 2, 1]
    model = MultiClass(for_epochs(3, class_weight="balanced")).fit(X, y)
    wanted = MultiClass(for_epochs(3)).fit(X, y, [4 / 3, 2 / 3, 4 / 3, 2 / 3])
    assert rows_of(model) == pytest.approx(rows_of(wanted))


@given(tie_heavy(most_rows=8), seeds)
def test_each_random_mistake_is_one_exact_update_on_a_wrong_record(engine, case, seed):
    X, y, params = case
    before = [*params.get("initial_weights", [0] * len(X[0])), params.get("initial_bias", 0)]
    for epochs in (1, 2, 3):
        model = for_epochs(
            epochs, mode="random_mistake", random_state=seed, engine=engine, **params
        )
        after = parameters(model.fit(X, y, classes=[0, 1]))
        start = params | {"initial_weights": before[:-1], "initial_bias": before[-1]}
        runs = [oracle.train([x], [t], max_epochs=1, **start) for x, t in zip(X, y, strict=True)]
        assert after in ([run.last for run in runs if run.mistakes[0]] or [before])
        before = after


def test_the_wrong_record_is_drawn_fairly():
    X, y = [[1], [-1], [2], [-2], [3]], [1, 0, 1, 0, 1]
    runs = (
        for_epochs(1, learning_rate=1, mode="random_mistake", random_state=s) for s in range(300)
    )
    counts = np.bincount([int(run.fit(X, y).weights_[0]) for run in runs])
    assert counts[0] == 0
    assert counts[1:].min() > 75


def test_the_pocket_keeps_the_best_line():
    model = Perceptron(mode="random_mistake", keep="best")
    assert model.fit(*XOR).score(*XOR) == 0.75  # in silence, as its budget is meant to end it
    lines = model.set_params(trace=True).fit(*XOR).trace_
    wrong = [
        sum((oracle.net_input(x, s.weights, s.bias) > 0) != y for x, y in zip(*XOR)) for s in lines
    ]
    assert (model.mistakes_, len(wrong), min(wrong), max(wrong) > 1) == (wrong, 1000, 1, True)
    assert OneVsRest(model).fit(*CORNERS).converged_
    assert MultiClass(model).fit(*CORNERS).converged_


@pytest.mark.filterwarnings("ignore::perceptron.ConvergenceWarning")
def test_shortcuts_are_taken_only_where_they_hold():
    assert Perceptron(mode="batch").fit(*XOR).stop_reason_ == "cycle"
    assert MultiClass().fit(*XOR).stop_reason_ == "cycle"
    assert Perceptron(rate_decay=1e-30).fit(*XOR).stop_reason_ == "max_epochs"
    penalised = for_epochs(60, l2=0.5, margin=0.1).fit(*STUDENTS).mistakes_
    assert sum(penalised[penalised.index(0) :]) > 0
    assert Perceptron(rule="hebb").fit(*AND).n_epochs_ == 1
    assert Perceptron(rule="hebb", max_epochs=3).fit(*STUDENTS).n_updates_ == 9
    assert Perceptron(rule="passive_aggressive").fit(*AND).converged_
    assert not Perceptron(rule="passive_aggressive").fit(*XOR).converged_
    assert not Perceptron(l2=0.01).fit(*XOR).converged_


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (Perceptron(rule="oja").fit, "rule must be one of 'delta'"),
        (Perceptron(rule="hebb", activation="linear").fit, "'hebb' needs activation 'step' or"),
        (Perceptron(rule="gradient").fit, "rule='gradient' needs activation 'sigmoid'"),
        (Perceptron(rule="passive_aggressive", activation="sigmoid").fit, "needs activation"),
        (Perceptron(rule="hebb", margin=1).fit, "margin=1.0 cannot go with rule='hebb'"),
        (Perceptron(rule="hebb", mode="random_mistake").fit, "'random_mistake' cannot go with"),
        (Perceptron(mode="random_mistake", activation="linear").fit, "'random_mistake' needs"),
        (lambda X, y: POCKET.partial_fit(X, y), "'random_mistake'.*from a stream"),
        (lambda X, y: POCKET.learn_one(X[0], y[0]), "'random_mistake'.*from a stream"),
        (Perceptron(1, l2=2).fit, "l2=2.0 is too large"),
        (Perceptron(rate_decay=200).fit, "rate_decay=200.0.*10 at the most"),
        (Perceptron(rate_decay=-1).fit, "rate_decay must be"),
        (MultiClass(Perceptron(activation="linear")).fit, "MultiClass.*activation='linear'"),
        (MultiClass(Perceptron(activation="sigmoid", rule="gradient")).fit, "rule='gradient'"),
        (MultiClass(Perceptron(activation="sigmoid", trace=True)).fit, "trace=True.*softmax"),
        (MultiClass(Perceptron(trace=True), True).fit, "trace=True.*open_classes"),
        (MultiClass(open_classes="yes").fit, "open_classes must be True or False"),
        (MultiClass(Perceptron(at_zero="positive")).fit, "MultiClass.*at_zero='positive'"),
        (MultiClass(Perceptron(rule="hebb")).fit, "MultiClass cannot go with rule='hebb'"),
    ],
)
def test_combinations_that_mean_nothing(call, message):
    with pytest.raises(ValueError, match=message):
        call(*STUDENTS)
