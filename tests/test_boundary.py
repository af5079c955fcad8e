import math
import re

import pandas as pd
import pytest
from cases import AWKWARD_NAMES
from hypothesis import given
from hypothesis import strategies as st

from perceptron import DecisionBoundary, Perceptron


@pytest.mark.parametrize(
    ("weights", "bias", "text", "latex"),
    [
        ([0.4, -0.1], 0.3, "0.4*x1 - 0.1*x2 + 0.3 = 0", r"0.4\,x_{1} - 0.1\,x_{2} + 0.3 = 0"),
        ([2, 0], 0, "2*x1 = 0", r"2\,x_{1} = 0"),
        ([-0.0, -1, 1], -1, "-x2 + x3 - 1 = 0", "-x_{2} + x_{3} - 1 = 0"),
        (
            [0.1 + 0.2],
            1 / 3,
            "0.30000000000000004*x1 + 0.3333333333333333 = 0",
            r"0.30000000000000004\,x_{1} + 0.3333333333333333 = 0",
        ),
        ([1e-5], 1234567.5, "0.00001*x1 + 1234567.5 = 0", r"0.00001\,x_{1} + 1234567.5 = 0"),
        ([2e-30], 0, "2e-30*x1 = 0", r"2 \times 10^{-30}\,x_{1} = 0"),
    ],
)
def test_equation(weights, bias, text, latex):
    boundary = DecisionBoundary(weights, bias)
    assert (str(boundary), boundary.latex()) == (text, latex)


@given(st.floats(min_value=5e-324, allow_infinity=False))
def test_no_digit_is_lost(bias):
    boundary = DecisionBoundary([1], bias)
    assert float(str(boundary).split()[2]) == bias
    assert float(re.sub(r" \\times 10\^{(.*)}", r"e\1", boundary.latex()[8:-4])) == bias


def test_what_is_printed_classifies_as_the_model_does():
    times, y = [1.7e9 + 60 * i for i in range(40)], [i >= 20 for i in range(40)]
    model = Perceptron(standardize=True).fit([[time] for time in times], y)
    z = str(model.boundary_).removesuffix(" = 0")
    assert [eval(z, {"x1": time}) > 0 for time in times] == y


@pytest.mark.parametrize(
    ("weights", "bias", "spec", "text"),
    [
        ([0.4, -0.1], 0.3, ".3g", "0.4*x1 - 0.1*x2 + 0.3 = 0"),
        ([0.4, -1.0001], 0, ".3g", "0.4*x1 - x2 ≈ 0"),
        ([2], -1 / 3, ".3g", "2*x1 - 0.333 ≈ 0"),
        ([0.5], 2, ".2f", "0.50*x1 + 2.00 = 0"),
        ([0.001], 0, ".1f", "0.0*x1 ≈ 0"),
        ([1 / 3], 0, "", "0.3333333333333333*x1 = 0"),
        ([0], 1, ".3g", "no boundary: every weight is zero"),
    ],
)
def test_a_short_equation_says_if_it_was_rounded(weights, bias, spec, text):
    assert format(DecisionBoundary(weights, bias), spec) == text


def test_a_notebook_shows_the_equation():
    plain, awkward = DecisionBoundary([2], -1, ["age"]), DecisionBoundary([1], 0, ["<b>$a_b$"])
    assert (plain._repr_latex_(), plain._repr_html_()) == (r"$2\,\textrm{age} - 1 = 0$", None)
    assert awkward._repr_html_().endswith('mathjax_ignore">&lt;b&gt;$a_b$ = 0</code>')
    assert DecisionBoundary([1] * 784, 0)._repr_latex_() is None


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
        (lambda: f"{DecisionBoundary([1], 0):>30}", "such as '.3g'.*str"),
        (lambda: DecisionBoundary([1], 0).signed_distance([1, 2]), "DecisionBoundary is expecting"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()
