import math
from decimal import Decimal

import numpy as np
import pytest
from cases import STUDENTS
from hypothesis import given
from hypothesis import strategies as st

from perceptron import Neuron, Perceptron, load, sigmoid, sign, step


def test_values_around_zero():
    z = [-0.1, 0, 0.1]
    assert step(z).tolist() == [0, 0, 1]
    assert sign(z).tolist() == [-1, -1, 1]
    assert sigmoid(z).round(3).tolist() == [0.475, 0.5, 0.525]


@pytest.mark.parametrize(("at_zero", "high"), [("negative", 0), ("positive", 1), ("mistake", 0)])
@pytest.mark.parametrize("zero", [0, -0.0])
def test_tie_rules(at_zero, high, zero):
    assert (step(zero, at_zero), sign(zero, at_zero)) == (high, 2 * high - 1)


def test_the_smallest_floats_are_not_ties():
    assert (step(5e-324), step(-5e-324, "positive")) == (1, 0)


@pytest.mark.parametrize(("function", "kind"), [(step, int), (sign, int), (sigmoid, float)])
def test_shapes_are_kept(function, kind):
    assert type(function(2)) is kind
    for shape in [(0,), (3,), (2, 1, 4)]:
        assert function(np.ones(shape)).shape == shape


def test_sigmoid_never_overflows():
    with np.errstate(all="raise"):
        assert sigmoid([-math.inf, -1e308, -999, 999, math.inf]).tolist() == [0, 0, 0, 1, 1]


def test_sigmoid_of_unsigned_integers():
    assert sigmoid(np.uint8([1])) == pytest.approx([0.7310585786300049])


@given(st.floats(-700, 700))
def test_sigmoid_keeps_its_relative_accuracy(z):
    assert math.isclose(sigmoid(z), 1 / (1 + Decimal(-z).exp()), rel_tol=1e-15)


def test_refusals():
    with pytest.raises(ValueError, match="NaN"):
        step([1, math.nan])
    with pytest.raises(ValueError, match="'negative', 'positive', 'mistake'; got 'up'"):
        sign(0, "up")
    with pytest.raises(ValueError, match="text"):
        sigmoid("1")


@pytest.mark.parametrize("function", [step, sign, sigmoid])
def test_a_function_stands_for_its_name(function, tmp_path):
    model = Perceptron(activation=function).fit(*STUDENTS)
    wanted = Perceptron(activation=function.__name__).fit(*STUDENTS)
    assert model.neuron_ == wanted.neuron_
    assert hasattr(model, "predict_proba") == (function is sigmoid)
    assert Neuron([1], activation=function) == Neuron([1], activation=function.__name__)
    model.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").get_params() == wanted.get_params()
