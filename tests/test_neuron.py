import copy
import pickle
from fractions import Fraction

import numpy as np
import oracle
import pandas as pd
import pytest
import scipy.sparse
from cases import seeds
from hypothesis import given
from hypothesis import strategies as st

from perceptron import DecisionBoundary, Neuron, Perceptron


def test_one_record_or_many():
    neuron = Neuron([0.4, -0.1], 0.3)
    assert (neuron.net_input([2, 1]), neuron([2, 1]), neuron.predict([0, 5])) == (1.0, 1, 0)
    assert neuron.net_input([[2, 1], [0, 5]]).tolist() == [1.0, -0.2]
    assert neuron.predict([]).shape == (0,)
    assert neuron.boundary == DecisionBoundary([0.4, -0.1], 0.3)


@pytest.mark.parametrize(
    ("activation", "outputs", "classes"),
    [
        ("step", [0, 1], [0, 1]),
        ("sign", [-1, 1], [-1, 1]),
        ("sigmoid", [0.268941, 0.880797], [0, 1]),
        ("linear", [-1, 2], [-1, 1]),
    ],
)
def test_activations(activation, outputs, classes):
    neuron = Neuron([1], activation=activation)
    assert neuron([[-1], [2]]) == pytest.approx(outputs, abs=1e-6)
    assert neuron.predict([[-1], [2]]).tolist() == classes


def test_the_class_comes_from_z_and_not_from_a_rounded_sigmoid():
    neuron = Neuron([1], activation="sigmoid")
    assert (neuron([1e-30]), neuron.predict([1e-30])) == (0.5, 1)


@pytest.mark.parametrize(("at_zero", "wanted"), [("negative", 0), ("positive", 1), ("mistake", 0)])
def test_a_decimal_tie_is_a_tie(at_zero, wanted):
    neuron = Neuron([0.1, 0.2], -0.3, at_zero=at_zero)
    assert (neuron.net_input([1, 1]), neuron([1, 1])) == (0, wanted)


@pytest.mark.parametrize(
    ("weights", "x", "z"),
    [
        ([1, 1, -1], [1e20, 1e-20, 1e20], 1e-20),
        ([1, -1], [1 + 2**-52, 1], 2**-52),
        ([1e-200], [1e-200], 5e-324),
        ([1e-200], [-1e-200], -5e-324),
        ([1e200, -1e200, 1], [1e200, 1e200, 3], 3),
    ],
)
def test_a_real_z_is_never_lost(weights, x, z):
    assert Neuron(weights).net_input(x) == z
    assert Neuron(weights).predict(x) == Neuron(weights, at_zero="positive").predict(x) == (z > 0)


@given(seeds, st.integers(0, 4), st.integers(0, 4), st.sampled_from([3, 999]))
def test_z_is_the_float_nearest_its_decimal(seed, x_places, w_places, most):
    rng = np.random.default_rng(seed)
    X = rng.integers(-most, most + 1, (12, 4)) / 10**x_places
    *weights, bias = rng.integers(-most, most + 1, 5) / 10**w_places
    wanted = [oracle.net_input(x, weights, bias) for x in X]
    for form in (X, scipy.sparse.csr_array(X)):
        assert Neuron(weights, bias).net_input(form).tolist() == list(map(float, wanted))
        assert Neuron(weights, bias).predict(form).tolist() == [z > 0 for z in wanted]


@given(seeds, st.integers(2, 70))
def test_a_row_on_the_boundary_does_not_depend_on_its_company(seed, n_features):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(9, n_features)), rng.normal(size=n_features)
    X -= np.outer(X @ weights, weights) / (weights @ weights)
    neuron = Neuron(weights)
    assert neuron.net_input(X).tolist() == [neuron.net_input(x) for x in X]
    assert neuron.predict(X).tolist() == [oracle.net_input(x, weights, 0, Fraction) > 0 for x in X]


def test_it_is_an_immutable_value():
    weights = np.array([1.0, -0.0])
    neuron = Neuron(weights, 2, "sign", "positive")
    weights[0] = 9
    same = Neuron([1, 0], 2.0, "sign", "positive")
    others = [Neuron([1, 1], 2, "sign", "positive"), Neuron([1, 0], 2, "sign"), same.boundary]
    assert len({neuron, same, *others}) == 4
    assert neuron == same not in others
    for each in (neuron, pickle.loads(pickle.dumps(neuron)), copy.deepcopy(neuron)):
        assert each == same
        with pytest.raises(AttributeError):
            each.bias = 1
        with pytest.raises(ValueError, match="read-only"):
            each.weights[0] = 5


def test_names_are_matched():
    neuron = Neuron([1, -2], 0.5, feature_names=["a", "b"])
    assert neuron.net_input(pd.DataFrame({"b": [1, 0], "a": [0, 1]})).tolist() == [-1.5, 1.5]
    assert (neuron({"b": 1, "a": 0}), neuron([1, 0])) == (0, 1)
    assert neuron.boundary == DecisionBoundary([1, -2], 0.5, ["a", "b"])
    assert pickle.loads(pickle.dumps(neuron)) == neuron != Neuron([1, -2], 0.5)
    with pytest.raises(ValueError, match=r"missing \['b'\]; unexpected \['c'\]"):
        neuron.predict(pd.DataFrame({"a": [1], "c": [1]}))


def test_a_pickle_without_names_opens():
    stored = b"cperceptron._neuron\nNeuron\n((F1.0\nlF2.0\nVsign\nVpositive\ntR."
    assert pickle.loads(stored) == Neuron([1], 2, "sign", "positive", None)


def test_repr():
    assert repr(Neuron([1, 2], 0.5, "sign")) == "Neuron([1.0, 2.0], bias=0.5, activation='sign')"
    assert len(repr(Neuron(np.ones(1000)))) < 100


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Neuron([]), "flat list"),
        (lambda: Neuron([[1, 2]]), r"shape \(1, 2\)"),
        (lambda: Neuron([1, np.nan]), "position 1"),
        (lambda: Neuron([1, 2], feature_names=["a"]), "2 weights but 1 feature_names"),
        (lambda: Neuron([1], np.inf), "bias must be a finite number"),
        (lambda: Neuron([1], activation="relu"), "'step', 'sign', 'sigmoid', 'linear'"),
        (lambda: Neuron([1, 2])([1, 2, 3]), r"shape \(1, 3\) and the weights have shape \(2,\)"),
        (lambda: Neuron([1, 2])([1, np.nan]), "column 1"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_copy_of_an_averaged_neuron_settles_ties_as_the_model_does():
    X, y = [[-1, 2], [-1, 1], [0, 1]], [0, 1, 0]
    neuron = Perceptron(1, keep="average").fit(X, y).neuron_
    copies = [pickle.loads(pickle.dumps(neuron)), copy.copy(neuron), copy.deepcopy(neuron)]
    assert [each.predict(X).tolist() for each in [neuron, *copies]] == [y] * 4
