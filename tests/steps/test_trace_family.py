"""Every rule, mode and wrapper is traced, and the arithmetic that it prints is right."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse
from cases import STUDENTS, for_epochs
from students import is_right
from traces import FAMILY, evaluated

from perceptron import MultiClass, OneVsRest, Perceptron

CORNERS = [[0, 0], [4, 0], [0, 4]], [0, 1, 2]


def trained(params, many, way="fit", trace=True):
    rng = np.random.default_rng(1)
    X, y = rng.integers(-9, 10, (8, 2)) / 2, np.arange(8) % (2 + many)
    model = for_epochs(3, trace=trace, **params)
    model = MultiClass(model) if many else model
    X = scipy.sparse.csr_array(X) if way == "sparse" else X
    weights = rng.integers(0, 4, 8) / 2 if way == "weighted" else None
    if way == "stream" and params.get("mode") != "random_mistake":
        return model.partial_fit(X[:5], y[:5]).partial_fit(X[5:7], y[5:7]).learn_one(X[7], y[7])
    return model.fit(X, y, sample_weight=weights)


@pytest.mark.parametrize("way", ["fit", "weighted", "sparse", "stream"])
@pytest.mark.parametrize(("params", "many"), FAMILY, ids=str)
def test_the_printed_arithmetic_is_the_run(params, many, way):
    model, plain = (trained(params, many, way, trace) for trace in (True, False))
    assert model.coef_.tolist() == plain.coef_.tolist()
    assert model.intercept_.tolist() == plain.intercept_.tolist()
    assert model.losses_ == pytest.approx(plain.losses_, rel=1e-14)  # engines add z in any order
    trace = model.trace_
    assert sum(epoch.updates for epoch in trace.by_epoch()) == model.n_updates_
    is_signed = not many and params.get("activation") not in ("sigmoid", "linear")
    tags = ["[0]", "[1]", "[2]"] if many else [""]
    for view in [trace, trace.signed()] if is_signed else [trace]:
        known = {name + tag: 0 for tag in tags for name in ("w1", "w2", "b")}
        for step in view:
            results = evaluated(step)
            assert [results["z" + tag] for tag in tags] == pytest.approx(np.ravel(step.z), abs=1e-3)
            wanted = np.column_stack([np.atleast_2d(step.weights), np.ravel(step.bias)]).ravel()
            if "restates" in step.explain():
                known = dict(zip(known, wanted, strict=True))
            known = {name: results.get(name, value) for name, value in known.items()}
            assert list(known.values()) == pytest.approx(wanted, abs=1e-3)
    if "returns the mean" in trace[-1].explain():
        late = [step.weights for step in trace[len(trace) // 2 :]]
        assert np.mean(late, axis=0) == pytest.approx(model.coef_.ravel())
    elif params.get("keep") != "average":
        assert np.ravel(trace[-1].weights) == pytest.approx(model.coef_.ravel())
    again = pickle.loads(pickle.dumps(model)).trace_
    assert (again, again.explain()) == (trace, trace.explain())


def test_hebb_updates_on_right_records_too():
    trace = Perceptron(1, rule="hebb", trace=True).fit([[1], [2]], [1, 1], classes=[0, 1]).trace_
    assert [(step.error, step.weights) for step in trace.updates()] == [(1, (1,)), (0, (3,))]
    assert ["on right records too" in step.explain() for step in trace] == [False, True]


@pytest.mark.parametrize(
    ("params", "lines"),
    [
        ({"rule": "passive_aggressive"}, ["q = 1^2 + 2^2 + 1 = 6", "1*min(1, 1/6) = 0.166667"]),
        ({"rule": "gradient", "activation": "sigmoid"}, ["1*0.5*0.5*(1 - 0.5) = 0.125"]),
        ({"l2": 0.5}, ["no update, but the weights shrink", "w2 = (1 - 1*0.5)*2 = 1"]),
        ({"rate_decay": 1, "margin": 9}, ["rate = 1/2^1 = 0.5", "w2 = 2 + 0.5*1*2 = 3"]),
    ],
)
def test_each_rule_has_its_own_words(params, lines):
    text = for_epochs(2, learning_rate=1, trace=True, **params).fit([[1, 2]], [1]).trace_.explain()
    assert [line for line in lines if line + "\n" not in text] == []


def test_the_rate_is_a_column_only_if_it_varies():
    def records(**params):
        return for_epochs(1, trace=True, **params).fit(*STUDENTS).trace_.to_records()

    assert [each["rate"] for each in records(learning_rate=6, rate_decay=1)] == [6, 3, 2]
    assert "rate" in records(activation="sigmoid")[0]
    assert "rate" not in records()[0]


def test_a_batch():
    trace = Perceptron(mode="batch", trace=True).fit(*STUDENTS).trace_
    assert [(each.updates, each.weights, each.bias) for each in trace.by_epoch()[:2]] == [
        (1, (1.1, 0.6, 1.4), 0.2),
        (1, (0.9, 0.1, 0.6), 0.1),
    ]
    assert [step.z for step in trace[:6]] == [0, 0, 0, 19.5, 16.6, 16.2]


def test_a_random_mistake_is_followed_by_predictions_for_all():
    model = Perceptron(mode="random_mistake", trace=True).fit(*STUDENTS)
    assert {len(each.predictions) for each in model.trace_.by_epoch()} == {3}
    assert model.trace_.by_epoch()[-1].predictions == (1, 0, 1)
    neurons = OneVsRest(model).fit(*CORNERS).estimators_
    assert neurons[1].trace_.by_epoch()[-1].predictions == (0, 1, 0)
    empty = model.set_params(initial_weights=[5, -2, -1]).fit(*STUDENTS).trace_
    assert (len(empty), len(empty.by_epoch()), empty.to_latex().count(r"\\")) == (0, 0, 1)


def test_many_classes():
    trace = MultiClass(Perceptron(1, trace=True)).fit(*CORNERS).trace_
    shown = ["z[0]", "z[1]", "z[2]", "winner", "changed"]
    assert [[record[title] for title in shown] for record in trace.to_records()[:3]] == [
        [0, 0, 0, 0, "none"],
        [0, 0, 0, 0, "1, 0"],
        [-1, 1, 0, 1, "2, 1"],
    ]
    assert (trace[-1].weights, trace[-1].bias) == (((-4, 0), (4, -4), (0, 4)), (0, 0, 0))
    assert trace.by_epoch()[-1].predictions == (0, 1, 2)
    assert trace[2].z == (-1, 1, 0)


def test_a_table_has_every_name_that_a_stream_met():
    model = Perceptron(1, open_vocabulary=True, trace=True).learn_one({"m": 1}, 1, classes=[0, 1])
    model = copy.copy(model.learn_one({"a": 2}, 0)).learn_one({"k": 3}, 1)
    shown = ["a", "k", "m", "w[a]", "w[k]", "w[m]"]
    assert [[record[title] for title in shown] for record in model.trace_.to_records()] == [
        [0, 0, 1, 0, 0, 1],
        [2, 0, 0, -2, 0, 1],
        [0, 3, 0, -2, 3, 1],
    ]
    assert model.trace_.by_epoch()[0].predictions == (1, 0, 1)
    assert is_right(model.trace_.check({"w[k]": [0, 0, 3]}))
    model = Perceptron(1, open_vocabulary=True, trace=True).learn_one({7: 1}, 1, classes=[0, 1])
    assert [record["w[7]"] for record in model.learn_one({3: 2}, 0).trace_.to_records()] == [1, 1]
