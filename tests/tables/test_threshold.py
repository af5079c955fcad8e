"""A course that writes z = w·x - θ."""

import pickle

import numpy as np
import pytest
from cases import for_epochs
from traces import FAMILY, evaluated

from perceptron import MultiClass, Perceptron

PLAIN = Perceptron(0.5, trace=True).fit([[2, 1], [1, 3], [4, 1]], [1, 0, 1]).trace_[:3]
TRACE = PLAIN.styled(threshold=True)


def test_the_table():
    assert str(TRACE).splitlines() == [
        "epoch  row  x1  x2  target  z  output  error   w1   w2     θ",
        "start                                           0    0     0",
        "    1    0   2   1       1  0       0      1    1  0.5  -0.5",
        "    1    1   1   3       0  3       1     -1  0.5   -1     0",
        "    1    2   4   1       1  1       1      0  0.5   -1     0",
    ]
    assert str(TRACE.to_records()[1]["θ"]) == "0.0"  # and not -0.0
    assert TRACE[0].bias == 0.5
    assert str(pickle.loads(pickle.dumps(TRACE))) == str(TRACE)
    assert str(TRACE.styled()) == str(PLAIN)


def test_every_view_of_the_weights():
    trace = PLAIN.styled(weights=("before", "change", "after"), threshold=True)
    row = trace.to_records()[1]
    assert (row["θ before"], row["Δθ"], row["θ"]) == (-0.5, 0.5, 0)
    assert trace[1:].to_csv().splitlines()[1].endswith(",1,0.5,-0.5")
    epochs = Perceptron(1, trace=True).fit([[1], [-2]], [1, 0]).trace_.styled(threshold=True)
    assert epochs.by_epoch().to_records()[0]["θ"] == -1


def test_the_arithmetic():
    lines = TRACE[1].explain().splitlines()
    assert lines[1] == "  z = 1*1 + 0.5*3 - (-0.5) = 3"
    assert lines[-1] == "  θ = -0.5 - 0.5*(-1) = 0"


def test_the_instructions():
    lines = str(TRACE.worksheet()).splitlines()
    assert lines[1] == "z = w*x - θ; output = 1 if z > 0, and 0 if z < 0."
    assert lines[3] == "Update: w = w + rate*error*x, and θ = θ - rate*error."


@pytest.mark.parametrize("name", ["θ", "bias"])
def test_it_can_be_renamed(name):
    trace = PLAIN.styled({name: "T"}, threshold=True)
    assert trace.to_records()[0]["T"] == -0.5
    assert "θ" not in f"{trace.worksheet()}{trace.explain()}"


@pytest.mark.parametrize("title", ["θ", "Θ", "theta", "Threshold"])
def test_a_right_table(title):
    work = {"z": [0, 3, 1], "output": [0, 1, 1], "error": [1, -1, 0], title: [-0.5, 0, "-"]}
    mark = TRACE.check(work | {"w1": [1, 0.5, 0.5], "w2": [0.5, -1, -1]})
    assert (mark.ok, mark.score) == (True, 1)


def test_a_slip_in_the_threshold_is_carried_forward():
    """With θ = -2, z is 1 + 1.5 + 2. Then θ = -2 + 0.5, and z is 2 - 1 + 1.5."""
    mark = TRACE.check({"z": [0, 4.5, 2.5], "θ": [-2, -1.5, -1.5]})
    assert mark.slips == ((0, "θ", -0.5, -2),)
    changes = PLAIN.styled(weights="change", threshold=True)
    assert changes.check({"z": [0, 4.5, 2.5], "θ": [-2, 0.5, 0]}).slips == mark.slips


@pytest.mark.parametrize(
    ("in_z", "in_update", "cause"),
    [(-1, 1, "sign reversed"), (1, -1, "added to z"), (1, 1, "sign reversed")],
)
def test_a_wrong_sign_throughout_is_one_wrong_rule(in_z, in_update, cause):
    X, y = [2, 3, 5, 1], [1, 0, 1, 0]
    trace = for_epochs(4, learning_rate=1, trace=True).fit([[x] for x in X], y).trace_
    w, theta, rows = 0, 0, []
    for x, target in list(zip(X, y, strict=True)) * 4:
        z = w * x + in_z * theta
        error = target - (z > 0)
        w += error * x
        theta += in_update * error
        rows.append({"z": z, "output": int(z > 0), "error": error, "w1": w, "θ": theta})
    mark = trace.styled(threshold=True).check(rows)
    assert mark.score == pytest.approx(0.6)
    assert f"{cause}." in str(mark).splitlines()[-1]


def test_a_column_of_biases_is_not_taken_for_thresholds():
    with pytest.raises(ValueError, match="Cannot place the column 'bias'.*'θ'"):
        TRACE.check({"bias": [0.5, 0, 0]})


def test_it_is_true_or_false():
    with pytest.raises(ValueError, match="threshold must be True or False"):
        PLAIN.styled(threshold=0.5)


@pytest.mark.parametrize(("params", "many"), FAMILY, ids=str)
def test_every_rule_adds_up(params, many):
    X, y = np.random.default_rng(2).integers(-9, 10, (6, 2)) / 2, np.arange(6) % (2 + many)
    model = for_epochs(2, trace=True, initial_bias=0.5, **params)
    plain = (MultiClass(model) if many else model).fit(X, y).trace_
    trace = plain.styled(threshold=True)
    for step, row, plain_row in zip(trace, trace.to_records(), plain.to_records(), strict=True):
        thresholds = {name: value for name, value in row.items() if name.startswith("θ")}
        assert list(thresholds.values()) == (-np.atleast_1d(step.bias)).tolist()
        assert row["w1[0]" if many else "w1"] == plain_row["w1[0]" if many else "w1"]
        for name, value in evaluated(step).items():
            if name in thresholds:
                assert value == pytest.approx(thresholds[name], abs=2e-4)
    assert "bias" not in f"{trace.worksheet()}{trace.explain()}"
    assert trace.check(trace.to_records()).score == 1
