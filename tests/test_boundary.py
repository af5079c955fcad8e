import math

import pandas as pd
import pytest
from cases import AWKWARD_NAMES

from perceptron import DecisionBoundary


@pytest.mark.parametrize(
    ("weights", "bias", "text", "latex"),
    [
        ([0.4, -0.1], 0.3, "0.4*x1 - 0.1*x2 + 0.3 = 0", r"0.4\,x_{1} - 0.1\,x_{2} + 0.3 = 0"),
        ([2, 0], 0, "2*x1 = 0", r"2\,x_{1} = 0"),
        ([-0.0, -1, 1], -1, "-x2 + x3 - 1 = 0", "-x_{2} + x_{3} - 1 = 0"),
        ([0.1 + 0.2], 1 / 3, "0.3*x1 + 0.333333 = 0", r"0.3\,x_{1} + 0.333333 = 0"),
        ([1e-5], 1234567.5, "0.00001*x1 + 1234567.5 = 0", r"0.00001\,x_{1} + 1234567.5 = 0"),
        ([2e-30], 0, "2e-30*x1 = 0", r"2 \times 10^{-30}\,x_{1} = 0"),
    ],
)
def test_equation(weights, bias, text, latex):
    boundary = DecisionBoundary(weights, bias)
    assert (str(boundary), boundary.latex()) == (text, latex)


def test_names_stay_text():
    boundary = DecisionBoundary([1, 1, 1, 2], 0, AWKWARD_NAMES)
    assert str(boundary) == "<b> + a_b & 5% + $x$ + 2*a|b = 0"
    assert boundary.latex() == (
        r"\textrm{\textless{}b\textgreater{}} + \textrm{a\_b \& 5\%} + \textrm{\$x\$} "
        r"+ 2\,\textrm{a\textbar{}b} = 0"
    )


def test_slope_and_intercept_are_exact():
    line = DecisionBoundary([0.3, -0.1], 0.7)  # in floats, 0.3 / 0.1 is 2.9999999999999996
    assert (line.slope, line.intercept) == (3, 7)


def test_it_is_an_immutable_value():
    line = DecisionBoundary([1, 2], 3, ["a", "b"])
    assert {line, DecisionBoundary([1.0, 2.0], 3.0, ("a", "b"))} == {line}
    assert repr(line) == "DecisionBoundary([1.0, 2.0], bias=3.0, feature_names=('a', 'b'))"
    with pytest.raises(AttributeError):
        line.bias = 0


def test_a_slope_too_steep_for_a_float():
    line = DecisionBoundary([1e300, 1e-300], -1e300)
    assert (line.slope, line.intercept) == (-math.inf, math.inf)


@pytest.mark.parametrize(
    ("weights", "bias", "ends"),
    [
        ([2, 0], -1, ((0.5, -1), (0.5, 2))),
        ([0, 2], -1, ((-1, 0.5), (3, 0.5))),
        ([1, 1], -1, ((-1, 2), (2, -1))),
        ([1, 1], -4, ((2, 2), (3, 1))),
        ([1, -2], 0, ((-1, -0.5), (3, 1.5))),
        ([1, 0], -3, ((3, -1), (3, 2))),
        ([0.1, 0.1], -0.5, ((3, 2), (3, 2))),
        ([1, 1], -6, None),
        ([0, 0], 0, None),
    ],
)
def test_segment(weights, bias, ends):
    line = DecisionBoundary(weights, bias)
    assert line.segment((-1, 3), (-1, 2)) == line.segment((3, -1), (2, -1)) == ends


def test_a_vertical_line_has_no_slope():
    line = DecisionBoundary([2, 0], 0)
    assert (line.exists, line.slope, line.intercept) == (True, None, None)


def test_zero_weights_have_no_boundary():
    none = DecisionBoundary([0, 0], 1)
    assert (none.exists, none.slope, none.intercept) == (False, None, None)
    assert str(none) == "no boundary: every weight is zero"
    assert none.latex() == r"\textrm{no boundary: every weight is zero}"
    with pytest.raises(ValueError, match="no boundary"):
        none.signed_distance([1, 1])


def test_signed_distance():
    plane = DecisionBoundary([2, -1, 2], -3, ["a", "b", "c"])
    assert plane.signed_distance([3, 0, 3]) == 3
    assert type(plane.signed_distance([3, 0, 3])) is float
    assert plane.signed_distance([[0, 0, 0], [1, 1, 1]]).tolist() == [-1, 0]
    assert plane.signed_distance(pd.DataFrame({"b": [6], "c": [0], "a": [0]})).tolist() == [-3]
    assert DecisionBoundary([3e200, 4e200], 0).signed_distance([3, 4]) == pytest.approx(5)


def test_a_distance_too_long_for_a_float():
    assert DecisionBoundary([1e-300], 1e300).signed_distance([0]) == math.inf


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: DecisionBoundary([1, 2, 3], 0).slope, "slope needs a line.*has 3"),
        (lambda: DecisionBoundary([1], 0).intercept, "intercept needs a line.*has 1"),
        (lambda: DecisionBoundary([1], 0).segment((0, 1), (0, 1)), "segment needs a line"),
        (lambda: DecisionBoundary([1, 2], 0).segment((0, 1, 2), (0, 1)), "xlim must be two"),
        (lambda: DecisionBoundary([1, 2], 0).segment((0, 1), (0, math.inf)), "ylim has infinity"),
        (lambda: DecisionBoundary([1, 2], 0, ["a"]), "2 weights but 1 feature_names"),
        (lambda: DecisionBoundary([1, 2], 0, ["a", "a"]), "repeated"),
        (lambda: DecisionBoundary([1, 2], 0, "ab"), "feature_names must be a list"),
        (lambda: DecisionBoundary([1], 0).signed_distance([1, 2]), "DecisionBoundary is expecting"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()
