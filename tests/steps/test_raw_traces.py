"""Traces of records with gaps, text and wild values, and of a rate whose D grows."""

import itertools
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from cases import for_epochs
from traces import evaluated

from perceptron import MultiClass, Perceptron
from perceptron._marking.student_work import StudentWork

SIGMOID = {"activation": "sigmoid"}
OPEN_MODELS = [
    (SIGMOID, False),
    ({"activation": "linear", "l2": 0.1}, False),
    ({**SIGMOID, "fit_bias": False}, False),
    ({"standardize": True, "rule": "passive_aggressive", "l2": 0.2}, False),
    ({"standardize": True, "mode": "batch", "l2": 0.1, "rule": "hebb"}, False),
    ({"standardize": True, "rule": "passive_aggressive"}, True),
]


def people():
    """Eighteen records. `size` and a third colour come late, and one age is wild."""
    rng = np.random.default_rng(0)
    records = []
    for row in range(18):
        colours = ["red", "blue", None] if row < 9 else ["red", "green"]
        record = {"age": int(rng.integers(20, 60)), "colour": colours[row % len(colours)]}
        if row % 5 == 2:
            record["age"] = None
        if row > 3:
            record["size"] = int(rng.integers(-9, -1)) / 2
        records.append(record)
    records[15]["age"] = 5000
    for row, (record, debt) in enumerate(zip(records, itertools.cycle([1, 0, 1, 0, 0, 7, 9, 0]))):
        record |= {"debt": debt, "paid": [True, False, True, None][row % 4], "rank": 2 + row}
    return records


def traced(params, many, way):
    model = for_epochs(2, open_vocabulary=True, trace=True, **params)
    model = MultiClass(model) if many else model
    X, y = people(), np.arange(18) % (2 + many)
    if way == "fit":
        return model.fit(pd.DataFrame(X), y).trace_
    model.partial_fit(X[:3], y[:3]).partial_fit(pd.DataFrame(X[3:14]), y[3:14])
    for x, label in zip(X[14:], y[14:], strict=True):
        model.learn_one(x, label, sample_weight=2)
    return model.trace_


def assert_true_to_the_run(trace):
    """The printed sums, and the marker's own working, both give the table's numbers."""
    work = StudentWork(trace._layout, places=3)
    for step, record in zip(trace, trace.to_records(), strict=True):
        for name, value in evaluated(step).items():
            title = name.replace("b", "bias", 1) if name.startswith("b") else name
            if title in record and name != "rate":  # the table's rate includes the weight
                assert value == pytest.approx(record[title], rel=1e-3, abs=1e-3)
        work.visit(step, {})
        for column, title in trace._layout.answers.items():
            cell = record[title]
            true = cell if isinstance(cell, str) else pytest.approx(cell, rel=1e-7, abs=1e-9)
            assert work.due[column] == true, title


@pytest.mark.parametrize("way", ["fit", "stream"])
@pytest.mark.parametrize(("params", "many"), OPEN_MODELS, ids=str)
def test_the_arithmetic_and_the_marker_follow_raw_records(params, many, way, tmp_path):
    trace = traced(params, many, way)
    assert_true_to_the_run(trace)
    trace.to_csv(tmp_path / "key.csv")
    assert trace.check(tmp_path / "key.csv").ok
    assert pickle.loads(pickle.dumps(trace)).explain() == trace.explain()


def test_a_measurement_takes_its_mean_from_its_indicator():
    """The ages 2 and 6 have the mean 4 and the scale 2."""
    model = for_epochs(1, learning_rate=1, standardize=True, open_vocabulary=True, trace=True)
    trace = model.fit([{"age": 2}, {}, {"age": 6}], [1, 0, 0]).trace_
    assert trace[0].explain().splitlines()[-3:] == [
        "  w[age] = 0 + 1*1*(2 - 4)/2^2 = -0.5",
        "  w[has(age)] = 0 + 1*1*(1 - 4*(2 - 4)/2^2) = 3",
        "  b = 0 + 1*1 = 1",
    ]
    assert "w[age] = -0.5 + 1*(-1)*0 = -0.5" in trace[1].explain()
    assert "take it from the weight of has(key)" in str(trace.worksheet())


def test_a_zero_shows_its_strength():
    """Three values and a zero give the strength sqrt(2/4). The zero is over 2 deviations off."""
    model = for_epochs(1, learning_rate=1, standardize=True, open_vocabulary=True, trace=True)
    trace = model.fit([{"n": n} for n in (0, 9, 10, 11)], [1, 1, 0, 0]).trace_
    assert "the input of n=0 is its strength, 0.707107" in trace[0].explain()
    assert trace[0].x == (1, 0, 1)  # has(n), n and n=0
    at_zero = np.dot(trace[0].weights, trace[0].x) + trace[0].bias
    assert at_zero == pytest.approx(0.5 * (1 + 2**2 + 1) + 1)
    assert "The strength of n=0 is 0.707107." in str(trace.worksheet())


def test_a_stream_tells_of_early_and_wild_values():
    trace = traced(SIGMOID, many=False, way="stream")
    waits = [step.row for step in trace if "age counts as 0" in step.explain()]
    assert waits == [0, 1, 3, 4, 5, 6, 8]  # its first seven values
    assert [step.row for step in trace if "wild" in step.explain()] == [15]
    assert "weight = 2*25/" in trace[15].explain()

    sheet = str(trace.worksheet())
    sizes = [x.get("size") for x in people()]
    changes = [line for line in range(2, 19) if sizes[line - 1] != sizes[line - 2]]
    assert "under 8 values: age up to line 9" in sheet
    assert f"size up to line {changes[7] - 1}" in sheet
    assert "1/(sqrt(G)/D + weight*q/4), after adding (weight*error)^2*q to G" in sheet


def test_a_stream_s_worksheet_has_the_statistics_of_every_line():
    """After 2 alone, its size stands in for the scale. With 6, the mean is 4 and the scale 2."""
    model = Perceptron(1, standardize=True, trace=True).partial_fit([[2], [6]], [1, 0])
    lines = str(model.trace_.worksheet()).splitlines()
    assert "The lines have the means (2), (4)." in lines
    assert "The lines have the scales (2), (2)." in lines


@pytest.mark.parametrize("way", ["fit", "partial_fit"])
@pytest.mark.parametrize("options", [{}, {"fit_bias": False, "initial_bias": 9}, {"l2": 0.01}])
def test_the_distance_grows_with_the_weights(options, way):
    model = for_epochs(2, trace=True, initial_weights=[6, -8], **SIGMOID, **options)
    model.set_params(standardize=way == "fit")
    trace = getattr(model, way)([[1, 2], [3, 1], [0, 1], [5, 9]], [1, 0, 0, 1]).trace_
    assert "D = max(2, sqrt(" in trace[0].explain()
    assert "D = max(2, |w|/2)" in str(trace.worksheet())
    assert_true_to_the_run(trace)


def test_after_a_slip_the_distance_comes_from_the_student_s_own_weights():
    model = for_epochs(1, trace=True, standardize=False, fit_bias=False, **SIGMOID)
    trace = model.fit([[1], [0.1]], [1, 0]).trace_
    # The first line leaves G = 0.25. The student goes on from w = 10, so z = 1 and D = 5.
    error, q = -1 / (1 + math.exp(-1)), 0.01
    rate = 1 / (math.sqrt(0.25 + error**2 * q) / 5 + q / 4)
    mark = trace.check({"w1": [10, 10 + rate * error * 0.1]})
    assert [slip.step for slip in mark.slips] == [0]
