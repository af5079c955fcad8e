"""The edges of exactness, as docs/exactness.md states them."""

import numpy as np
import pytest

from perceptron import Neuron
from perceptron._decimals import places_of, places_of_number, places_of_product, snap, snap_number


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("value", "places"),
    [
        (0.0, 0),
        (2.5, 1),
        (999_999_999_999.0, 0),
        (1e12, None),
        (0.123456789012, 12),
        (0.1234567890123, None),
        (1e-22, 22),
        (1e-23, None),
        (0.1 + 0.2, None),
    ],
)
def test_a_short_decimal_has_twelve_digits_and_22_places_at_most(value, places, sign):
    assert places_of_number(sign * value) == places_of([np.array([sign * value])]) == places


def test_a_group_shares_its_places():
    assert places_of([np.array([-1e8]), np.empty(0), np.array([0.5, 0.001])]) == 3
    assert places_of([np.array([-1e9]), np.array([0.5, 0.001])]) is None


def test_the_places_of_factors_add_up():
    assert [places_of_product(20, last) for last in (0, 2, 3, None)] == [20, 22, None, None]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("value", "snapped"),
    [(0.1 + 0.2, 0.3), (9_999_999_999_999.31, 9_999_999_999_999.3), (1e13 + 0.25, 1e13 + 0.25)],
)
def test_weights_are_snapped_up_to_fourteen_digits(value, snapped, sign):
    assert snap_number(sign * value, 10.0) == sign * snapped
    assert snap(np.array([sign * value]), 10.0).tolist() == [sign * snapped]


def test_a_general_float_that_meets_a_zero_does_not_spoil_a_tie():
    assert Neuron([0.1, 0.2, 0, 1 / 3], -0.3).net_input([1, 1, 1 / 3, 0]) == 0
