"""A wild value in a stream is never changed, but it counts for less."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse
from cases import FEVERS, for_epochs, parameters, self_tuning
from stream_oracle import BIAS, Standardizer, share_kept

from perceptron import MultiClass, OneVsRest, Perceptron

FORMS = {
    "dense": lambda values: np.c_[values],
    "sparse": lambda values: scipy.sparse.csr_array(np.c_[values]),
    "named": lambda values: [{"temp": value} for value in values],
}
forms = pytest.mark.parametrize("form", FORMS)


def chance_of_fever(model, form):
    return model.predict_proba(FORMS[form]([36.4, 37.9]))[:, 1]


@forms
@pytest.mark.parametrize("row", [0, 3, 8, 15, 19, 23, 500])
def test_a_glitch_is_outlived_wherever_it_comes(form, row):
    degrees, y = list(FEVERS[0]), FEVERS[1]
    degrees[row] = 9999
    model = self_tuning(open_vocabulary=form == "named").partial_fit(FORMS[form](degrees), y)
    assert chance_of_fever(model, form) == pytest.approx([0, 1], abs=0.02)


@pytest.mark.parametrize("activation", ["sigmoid", "linear"])
@pytest.mark.parametrize("glitch", [-1e9, 3.4e38, 1e99, 1e200, np.finfo(float).max])
@pytest.mark.parametrize("form", ["dense", "named"])
def test_a_glitch_of_any_size_is_taken(activation, glitch, form, engine):
    degrees, y = FEVERS[0][:60], FEVERS[1][:60]
    degrees[50] = glitch
    records = FORMS[form](degrees)
    params = {"activation": activation, "open_vocabulary": form == "named", "engine": engine}
    whole, by_one = Perceptron(**params).partial_fit(records, y), Perceptron(**params)
    for x, label in zip(records, y, strict=True):
        by_one.learn_one(x, label)
    assert parameters(by_one) == parameters(whole)
    assert whole.predict(FORMS[form]([36.4, 37.9])).tolist() == [0, 1]


@forms
def test_a_spike_is_learnt_at_the_size_at_which_it_is_predicted(form):
    values, y = [*np.linspace(50, 54, 398), 1000, 9000], [0] * 399 + [1]
    model = self_tuning(open_vocabulary=form == "named")
    for _ in range(10):
        model.partial_fit(FORMS[form](values), y)
    assert model.predict(FORMS[form]([52, 200, 1000])).tolist() == [0, 0, 0]


@forms
@pytest.mark.parametrize("n_stuck", [20, 200])
def test_a_sensor_that_starts_stuck_is_outlived(form, n_stuck):
    degrees, y = [9999] * n_stuck + FEVERS[0], FEVERS[1][:n_stuck] + FEVERS[1]
    model = self_tuning(open_vocabulary=form == "named").partial_fit(FORMS[form](degrees), y)
    assert chance_of_fever(model, form) == pytest.approx([0, 1], abs=0.03)


def test_a_column_of_yes_and_no_outlives_a_glitch():
    """Its values are all repeats, so the glitch must not count as one of three."""
    flags, y = [0, 1] * 1000, [0, 1] * 1000
    flags[101] = 9999
    model = Perceptron(activation="sigmoid").partial_fit(np.c_[flags], y)
    assert model.predict_proba([[0], [1]])[:, 1] == pytest.approx([0, 1], abs=0.01)


def scale_after(values):
    """Give a column's scale, by the weight of 1/scale that one step of a first record leaves."""
    model = Perceptron(1, standardize=True, fit_bias=False)
    model.partial_fit(np.c_[values], [1] * len(values), [0, 1])
    assert model.n_updates_ == 1
    return 1 / model.weights_[0]


@pytest.mark.parametrize(
    ("values", "counted"),
    [
        ([4, 6] * 3 + [5, 1000], [4, 6] * 3 + [5, 1000]),
        ([4, 6] * 4 + [1000], [4, 6] * 4 + [15]),
        ([4, 6] * 4 + [14.5], [4, 6] * 4 + [14.5]),
        ([5] * 16 + [1000], [5, 55]),
        ([4, 6] * 8 + [1, 9] * 3 + [1], [4, 6] * 8),
        ([4, 6] * 8 + [1, 9] * 4, [1, 9] * 4),
        ([4, 6] * 8 + [*range(1000, 1007), 2], [15] * 7 + [2]),
        ([4, 6, 6, 6, 4, 4, 9], [4, 6, 4, 9]),
        ([1, 1, 1, 3], [1, 1, 1, 3]),
    ],
    ids=[
        "the eighth is whole",
        "the ninth is limited",
        "within the limit",
        "a constant's size stands in",
        "the old figures stay",
        "the fresh ones take over",
        "the old ones set the limit",
        "a repeat counts once",
        "but each 1 counts",
    ],
)
def test_what_a_columns_statistics_count(values, counted):
    assert scale_after(values) == pytest.approx(np.std(counted))


CALM = [[4], [6]] * 15
RULES = [
    {},
    {"activation": "sign", "margin": 1},
    {"rule": "hebb"},
    {"rule": "passive_aggressive"},
    {"activation": "sigmoid"},
    {"activation": "sigmoid", "rule": "gradient"},
    {"activation": "linear"},
]


@pytest.mark.parametrize("mode", ["online", "batch"])
@pytest.mark.parametrize("params", RULES, ids=range(len(RULES)))
def test_a_wild_record_counts_for_less_under_every_rule(params, mode, engine):
    """The same rule, on records that the oracle has scaled and weighed, gives the same line."""
    params = params | {"learning_rate": 0.01, "mode": mode}
    model = Perceptron(standardize=True, engine=engine, **params)
    plain, standardizer, shares = Perceptron(**params), Standardizer("dense"), []
    for X, y in [(CALM, [0, 1] * 15), ([[4], [500], [6], [-200]], [0, 0, 1, 1])]:
        model.partial_fit(X, y)
        records, scaled = [{"x": value} for (value,) in X], []
        for x in records:
            standardizer.observe(x, 1)
            scaled.append(standardizer.inputs(x))
        if mode == "batch":  # which is scaled by the statistics of all its records
            scaled = list(map(standardizer.inputs, records))
        shares = list(map(share_kept, scaled))
        plain.partial_fit([[x.get("x", 0)] for x in scaled], y, sample_weight=shares)
    assert [share < 0.1 for share in shares] == [False, True, False, True]
    line = standardizer.in_users_units({"x": plain.weights_[0], BIAS: plain.bias_})
    assert parameters(model) == pytest.approx([line["x"], line[BIAS]])


@pytest.mark.parametrize("wrap", [MultiClass, OneVsRest])
@pytest.mark.parametrize("params", [{}, {"activation": "sigmoid"}, {"mode": "batch"}])
def test_a_wild_record_hardly_moves_many_classes(wrap, params):
    """At its full weight, its step would be some 0.1 * 1e6."""
    model = wrap(Perceptron(0.1, standardize=True, **params))
    model.partial_fit([[4], [6], [8]] * 30, [0, 1, 2] * 30)
    tame = copy.deepcopy(model).learn_one([1e12], 0)
    model.learn_one([1e6], 0)
    assert model.coef_ == pytest.approx(tame.coef_, abs=1e-4)
    assert model.coef_.tolist() != tame.coef_.tolist()


def test_only_a_stream_that_standardises_damps_a_wild_record():
    X, y = [*CALM * 10, [500]], [0, 1] * 150 + [0]
    streamed = Perceptron(1, standardize=True, trace=True).partial_fit(X, y).trace_[-1]
    assert (streamed.rate < 0.001, list(streamed.x)) == (True, [500])
    fitted = for_epochs(1, learning_rate=1, standardize=True, trace=True).fit(X, y)
    unscaled = Perceptron(1, trace=True).partial_fit(X, y)
    assert fitted.trace_[-1].rate == unscaled.trace_[-1].rate == 1


def test_a_mean_that_stays_in_makes_no_record_wild():
    """Without a bias, 37 ± 1 is scaled to about 37. Hebb then adds all of that: 1 * 38 / 1."""
    model = Perceptron(1, rule="hebb", fit_bias=False, standardize=True, stop_early=False)
    model.fit([[36], [38]] * 5000, [0, 1] * 5000)
    before = model.weights_[0]
    assert model.learn_one([38], 1).weights_[0] - before == pytest.approx(38, rel=1e-3)


def test_an_early_value_beyond_all_squares_is_named_as_the_cause():
    model = Perceptron(activation="sigmoid").partial_fit([[36], [38], [37]], [0, 1, 0])
    before = model.neuron_
    with pytest.raises(ValueError, match="its square overflows"):
        model.learn_one([1e200], 1)
    assert model.neuron_ == before


def test_so_it_is_in_a_dict_whose_key_is_too_new_to_have_a_weight():
    model = Perceptron(activation="sigmoid", open_vocabulary=True)
    for x, label in [({"a": 36}, 0), ({"a": 38}, 1), ({"a": 37}, 0)]:
        model.learn_one(x, label)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="its square overflows"):
        model.learn_one({"a": 2e154}, 1)
    assert pickle.dumps(model) == before


def test_single_records_at_the_ends_of_float64_leave_a_model_that_opens_again():
    model = Perceptron(activation="sigmoid")
    for x, label in [([1, 0], 0), ([2, 0], 1), ([1, 1e-320], 0)]:
        model.learn_one(x, label)
    model.learn_one(np.array([1.3e154, 0]), 1)
    with pytest.raises(ValueError, match="its square overflows"):
        model.learn_one(np.array([-1.3e154, 0]), 0)
    assert np.isfinite(pickle.loads(pickle.dumps(model)).coef_).all()
