"""A course's notation, the worksheet's instructions, and credit for work carried through."""

import csv
import io
import math
import pickle
import re
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from cases import CORNERS, STUDENTS, for_epochs, seeds, tie_heavy
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from paths import FIXTURES
from students import is_right
from traces import FAMILY, cells_of

from perceptron import DecisionBoundary, MultiClass, Neuron, Perceptron

TRACE = Perceptron(trace=True).fit(*STUDENTS).trace_
ALL_THREE = ("before", "change", "after")


def traced(X, y, epochs, **params):
    return for_epochs(epochs, trace=True, **params).fit(X, y, classes=[0, 1]).trace_


def by_hand(X, y, epochs, rate, activation=lambda z: int(z > 0), write=lambda n, title, v: v):
    """The textbook's loop. The student goes on from what `write` makes of each cell."""
    weights, rows = [0] * (len(X[0]) + 1), []
    titles = [*(f"w{i + 1}" for i in range(len(X[0]))), "bias"]
    for n, (record, target) in enumerate(list(zip(X, y, strict=True)) * epochs):
        x = [*record, 1]
        z = write(n, "z", sum(w * v for w, v in zip(weights, x, strict=True)))
        output = write(n, "output", activation(z))
        error = write(n, "error", target - output)
        triples = zip(titles, weights, x, strict=True)
        weights = [write(n, title, w + rate * error * v) for title, w, v in triples]
        row = dict(zip(titles, weights, strict=True))
        rows.append({"z": z, "output": output, "error": error} | row)
    return rows


def sigmoid(z):
    return 1 / (1 + math.exp(-z))


def without(rows, *titles):
    return [{title: cell for title, cell in row.items() if title not in titles} for row in rows]


def test_styled():
    names = {"epoch": None, "target": "d", "w1": "a", "Δbias": "db", "bias before": None}
    trace = traced([[2], [3]], [1, 0], 1).styled(names, first_row=1, weights=ALL_THREE)
    assert str(trace).splitlines() == [
        "  row  x1  d  a before    z  output  error    Δa    db     a  bias",
        "start                                                      0     0",
        "    1   2  1         0    0       0      1   0.2   0.1   0.2   0.1",
        "    2   3  0       0.2  0.7       1     -1  -0.3  -0.1  -0.1     0",
    ]
    assert list(trace.to_records()[1].values()) == [2, 3, 0, 0.2, 0.7, 1, -1, -0.3, -0.1, -0.1, 0]
    assert trace[1].explain().startswith("Row 2: x = (3), d = 0\n")
    assert "\n  a = 0.2 + 0.1*(-1)*3 = -0.1\n" in trace[1:].explain()
    assert list(trace.by_epoch().to_records()[0]) == [
        "epoch",
        "updates",
        "a",
        "bias",
        "predictions",
    ]
    assert str(pickle.loads(pickle.dumps(trace))) == str(trace)
    assert trace.worksheet().check({"d": [1, 0], "delta a": [0.2, 0.3]}).slips == (
        (1, "Δa", -0.3, 0.3),
    )


@pytest.mark.parametrize(("weights", "w1"), [("before", [0, 0.7]), ("change", [0.7, -0.2])])
def test_one_view_of_the_weights_keeps_their_titles(weights, w1):
    assert [row["w1"] for row in TRACE.styled(weights=weights)[:2].to_records()] == w1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"names": {"w9": "a"}}, "'w9'.*'w3', 'bias'"),
        ({"names": {"z": 3}}, "a title or None"),
        ({"names": {"z": "error"}}, "a title of its own"),
        ({"names": ["z"]}, "must be a dict"),
        ({"first_row": 0.5}, "whole number"),
        ({"weights": "during"}, "'before', 'change', 'after'"),
        ({"weights": ()}, "one or more"),
    ],
)
def test_styled_refuses(arguments, message):
    with pytest.raises(ValueError, match=message):
        TRACE.styled(**arguments)


def test_every_export_of_a_worksheet_opens_with_its_rules():
    sheet = TRACE.styled({"target": "d", "error": "e"}).worksheet()
    lines = [
        "Learning rate: 0.1.",
        "z = w*x + bias; output = 1 if z > 0, and 0 if z < 0.",
        "e = d - output.",
        "Update: w = w + rate*e*x, and bias = bias + rate*e.",
        "A tie, z = 0, counts as negative.",
        "A line shows the weights after its step.",
    ]
    assert sheet.to_text().splitlines()[:6] == str(sheet).splitlines()[:6] == lines
    assert list(csv.reader(io.StringIO(sheet.to_csv())))[:6] == [
        [line, *[""] * 12] for line in lines
    ]
    markdown = MarkdownIt().enable("table").render(sheet.to_markdown())
    for export in (markdown, sheet.to_html(), sheet._repr_html_()):
        top = export[: export.index("epoch")]
        assert [line for line in lines if ">" not in line and line not in top] == []
    assert r"$e = d - \textrm{output}$." in sheet.to_latex()
    assert len(cells_of(markdown)) == 8
    assert sheet[1:2].explain().splitlines() == [*lines, "Epoch 1, row 1: x = (2, 5, 8), d = 0"]


@pytest.mark.parametrize(
    ("params", "line"),
    [
        ({"at_zero": "mistake"}, "A tie, z = 0, counts as a mistake."),
        ({"fit_bias": False}, "Update: w = w + rate*error*x, and the bias stays."),
        ({"rule": "hebb"}, "Update, right or wrong: w = w + rate*y*x, and bias = bias + rate*y."),
        ({"rate_decay": 0.5}, "Learning rate: 0.1/t^0.5, where t counts up from 1."),
        ({"l2": 0.2}, "Each step first scales w by 1 - rate*0.2."),
        ({"mode": "batch"}, "z comes from the weights that the batch began with."),
        ({"activation": "sigmoid"}, "z = w*x + bias; output = 1/(1 + exp(-z))."),
        ({"rule": "passive_aggressive"}, "shortfall = max(0, 1 - y*z)."),
    ],
)
def test_the_instructions_follow_the_options(params, line):
    assert line in str(traced(*STUDENTS, 1, **params).worksheet()).splitlines()


def test_a_hebb_trace_is_signed():
    trace = traced([[1], [2]], [1, 1], 1, rule="hebb", learning_rate=1)
    row = {"epoch": 1, "row": 1, "x1": 2, "y": 1, "z": 3, "y·z": 3, "update": "yes"}
    assert trace.to_records()[1] == row | {"w1": 3, "bias": 2}
    assert "error" not in trace.explain()


def test_no_name_or_label_becomes_a_formula(tmp_path):
    frame = pd.DataFrame([[-1.5, 2], [3, 1]], ["@Ann", " =1+1"], ["=A1", "größe"])
    trace = Perceptron(1, trace=True).fit(frame, ["+", "-"]).trace_[:2]
    assert trace.to_csv(tmp_path / "key.csv") is None
    assert (tmp_path / "key.csv").read_bytes().startswith(b"\xef\xbb\xbfepoch,row,'=A1,gr\xc3\xb6")
    assert [line[:5] for line in csv.reader(io.StringIO(trace.to_csv()))][2:] == [
        ["1", "'@Ann", "-1.5", "2", "'+"],
        ["1", "' =1+1", "3", "1", "'-"],
    ]
    assert trace.check(tmp_path / "key.csv").ok


@given(tie_heavy(most_rows=4), seeds)
@pytest.mark.slow
def test_one_slip_carried_forward_costs_a_tenth(case, seed):
    (X, y, _), rng = case, np.random.default_rng(seed)
    exact = [[Fraction(str(value)) for value in record] for record in X]
    right = by_hand(exact, y, 3, Fraction("0.1"))
    step, title = int(rng.integers(len(right))), str(rng.choice(list(right[0])))

    def write(n, column, value):
        return (
            value if (n, column) != (step, title) else 1 - value if title == "output" else value + 1
        )

    mark = traced(X, y, 3).check(by_hand(exact, y, 3, Fraction("0.1"), write=write))
    expected = right[step][title]
    assert mark.slips == ((step, title, float(expected), float(write(step, title, expected))),)
    rows_above = step / len(right)  # which a late slip does not take away
    assert (mark.ok, mark.score) == (False, max(0.9, rows_above))


def test_a_second_slip_is_judged_by_the_students_own_numbers():
    """With w1 = 0.8, the second z is 0.8*2 + 0.3*5 + 0.7*8 + 0.1."""
    mark = TRACE[:2].check({"z": [0, 9], "w1": [0.8, 0.6]})
    assert mark.slips == ((0, "w1", 0.7, 0.8), (1, "z", 8.8, 9))
    assert "\nEpoch 1, row 1: by your own numbers, z should be 8.8, not 9.\n" in str(mark)


def test_a_wrong_rule_costs_more_than_a_slip():
    mark = TRACE.check(by_hand(*STUDENTS, 2, rate=1))
    # Four weights at each of two updates, but the bias comes back to 0, which is right.
    assert (len(mark.slips), mark.score) == (7, 0.6)


def test_a_miscopied_input_is_one_slip():
    rows = by_hand([[7, 3, 7], [2, 6, 8]], [1, 0], 1, Fraction("0.1"))
    mark = TRACE[:2].check([rows[0] | {"x2": 3}, rows[1] | {"x2": 6}])
    assert (mark.slips, mark.score) == (((1, "x2", 5, 6),), 0.9)


FOLLOWED = [
    case
    for case in FAMILY
    if not {"random_mistake", True} & {case[0].get("mode"), case[0].get("standardize")}
]


@pytest.mark.parametrize(("params", "many"), FOLLOWED, ids=str)
def test_every_rule_is_followed_as_training_runs_it(params, many):
    """The student miscopies one input, and works on rightly: their table is that of other data."""
    rng = np.random.default_rng(2)
    X, y = rng.integers(-9, 10, (6, 2)) / 2, np.arange(6) % (2 + many)
    model = for_epochs(2, trace=True, standardize=False, shuffle=False, **params)
    model = MultiClass(model) if many else model
    trace = model.fit(X, y).trace_
    X[1, 0] += 3
    theirs = model.fit(X, y).trace_.to_records()
    slips = [(slip.step, slip.column) for slip in trace.check(theirs).slips]
    assert slips == [(1, "x1"), (7, "x1")]


def test_a_standardised_run_is_followed():
    """The mean is 4 and the scale 2. An error of 2 gives w1 = 0.1*2*(2 - 4)/4, b = 0.2 + 0.1*4."""
    trace = traced([[2], [6]], [1, 0], 1, standardize=True)
    mark = trace.check({"z": [0, 0], "error": [2, 0], "w1": [-0.1, -0.1], "b": [0.6, 0.6]})
    assert mark.slips == ((0, "error", 1, 2),)


def test_a_wrong_winner_is_carried_into_the_weights():
    trace = MultiClass(Perceptron(1, trace=True)).fit(*CORNERS).trace_[:1]
    row = {"winner": "north", "changed": "home, north", "b[east]": 0, "b[home]": 1, "b[north]": -1}
    assert trace.check([row]).slips == ((0, "winner", "east", "north"),)


def test_a_wrong_update_is_carried_into_the_weights():
    mark = TRACE.signed()[2:3].check([{"y·z": 0.7, "update": "yes", "w1": 0.9, "b": 0.1}])
    assert mark.slips == ((0, "update", "no", "yes"),)


@given(seeds, st.sampled_from(["", "z output error", "z w1 w2 w3 bias", "output"]))
@example(847, "z w1 w2 w3 bias")  # a weight is rounded to 0
def test_a_sigmoid_carried_at_three_places_is_right(seed, left_out):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-9, 10, (4, 3)).tolist(), [0, 1, 1, 0]
    trace = traced(X, y, 3, activation="sigmoid", learning_rate=0.1)

    def write(n, title, value):
        return Decimal(value).quantize(Decimal("0.001"), ROUND_HALF_UP)

    rows = by_hand(X, y, 3, Decimal("0.1"), sigmoid, write)
    assert is_right(trace.check(without(rows, *left_out.split())))


def test_a_sigmoid_slip_is_carried_with_every_digit_and_written_short():
    trace = traced(*STUDENTS, 3, activation="sigmoid", learning_rate=0.1)
    rows = by_hand(
        *STUDENTS, 3, 0.1, sigmoid, lambda *cell: 0.4 if cell[:2] == (0, "w1") else cell[2]
    )
    rows = [{title: round(value, 3) for title, value in row.items()} for row in rows]
    assert [slip[:2] for slip in trace.check(rows).slips] == [(0, "w1")]


def test_an_unfinished_sheet_has_no_slip_but_is_not_ok():
    mark = TRACE.check({"z": [0]})
    assert (mark.ok, mark.slips, mark.score) == (False, (), 1 / 42)
    assert str(mark).splitlines()[0] == "Unfinished: no slip, but 41 answers left out."
    mark = TRACE.check({"z": [0, 8.6, 0.7, 2.2, -0.8, 0.7]})
    assert (mark.ok, mark.score) == (False, 6 / 42)


def test_dashes_and_blanks_under_a_weight():
    errors, trace = [1, -1, 0], TRACE[:3]
    assert is_right(trace.check({"error": errors, "w1": [0.7, 0.5, "-"], "b": [0.1, 0, None]}))
    assert trace.check({"error": errors, "w1": [0.7, "-", "-"]}).slips == ((1, "w1", 0.5, 0.7),)
    assert trace.check({"error": errors, "w1": [0.7, None, 0.5]}).score == 5 / 21
    assert not is_right(trace.check({"error": [1, -1, None], "w1": [0.7, 0.5, None]}))
    assert is_right(trace.styled(weights="change").check({"w1": [0.7, -0.2, "-"]}))


@pytest.mark.parametrize("numbers", [[0, 1, 2] * 2, [1, 2, 3] * 2, [1, 2, 3, 4, 5, 6]])
def test_rows_may_be_numbered_from_1(numbers):
    table = {"row": numbers, "error": [1, -1, 0, 0, 0, 0]}
    assert is_right(TRACE.check(table))
    assert is_right(TRACE.styled(first_row=1).check(table))
    assert TRACE.check(table | {"row": [*numbers[:5], 9]}).step == 5


@pytest.mark.parametrize("z", [{}, {"z": [0, 8.6, 0.7]}])
def test_weights_before_each_step_are_told_so(z):
    table = z | {"w1": [0, 0.7, 0.5], "bias": [0, 0.1, 0]}
    mark = TRACE[:3].check(table)
    assert not is_right(mark)
    assert "gives the weights before each step" in mark.doubt
    assert is_right(TRACE[:3].styled(weights="before").check(table))


@pytest.mark.parametrize("left_out", [(), ("z",), ("z", "output", "error")])
@pytest.mark.parametrize("places", [6, 30])
def test_a_float_loop_is_told_of_rounding(left_out, places):
    rows, exact = (by_hand([[1], [3]], [0, 1], 6, rate) for rate in (0.1, Fraction("0.1")))
    written = [{title: round(value, places) for title, value in row.items()} for row in rows]
    mark = traced([[1], [3]], [0, 1], 6).check(without(written, *left_out))
    assert (exact[mark.step]["z"], 0 < rows[mark.step]["z"] < 1e-15) == (0, True)
    assert "rounding" in str(mark)
    assert "tie rule" not in str(mark)


def test_the_pickles_of_version_2_open_and_work():
    old = pickle.loads((FIXTURES / "version-2-values.pickle").read_bytes())
    assert is_right(old["trace"].styled({"z": "net"}).check({"net": [0, 8.6, 0.7, 2.2, -0.8, 0.7]}))
    assert "Update on a mistake: w = w + rate*y*x" in old["worksheet"].to_text()
    assert old["epochs"].to_csv().splitlines()[2] == '1,2,0.5,-0.2,-0.1,0,"pass, fail, pass"'
    assert "w[study] = 0.7 + 0.1*(-1)*2 = 0.5" in old["step"].explain()
    assert is_right(old["hebb"].check({"update": ["yes", "yes"], "w1": [1, 3]}))
    assert (is_right(old["right_mark"]), old["right_mark"].slips) == (True, ())
    assert old["wrong_mark"].slips == ((1, "z", 8.6, 8.7),)
    assert str(old["wrong_mark"]).startswith("Epoch 1, row Bo: z should be 8.6, not 8.7.")
    names = ["study", "play", "sleep"]
    assert old["neuron"] == Neuron([0.5, -0.2, -0.1], feature_names=names)
    assert old["boundary"] == DecisionBoundary([0.5, -0.2, -0.1], 0, feature_names=names)
    assert old["separability"].neuron.predict([[0], [1]]).tolist() == [0, 1]


def test_a_mark_is_pickled_whole():
    mark = TRACE[:2].check({"z": [0, 9], "w1": [0.8, 0.6]})
    assert pickle.loads(pickle.dumps(mark)) == mark


@pytest.mark.parametrize(
    ("names", "first", "fifth"),
    [
        ({"epoch": "t", "row": "pattern"}, "t 1, pattern 0", "t 2, pattern 1"),
        ({"epoch": None}, "Row 0", "Row 1 of pass 2"),
        ({"row": None}, "Epoch 1, record 1", "Epoch 2, record 2"),
        ({"epoch": None, "row": None}, "Record 1", "Record 2 of pass 2"),
    ],
)
def test_feedback_places_a_step_by_the_courses_columns(names, first, fifth):
    trace = TRACE.styled(names)
    assert str(trace.check({"z": [9]})).startswith(f"{first}: z should be 0, not 9.")
    assert trace[4].explain().startswith(f"{fifth}: x = (2, 5, 8)")


@pytest.mark.parametrize("params", [{}, {"at_zero": "mistake"}, {"margin": 1}, {"mode": "batch"}])
def test_the_arithmetic_has_no_title_that_was_replaced(params):
    trace = traced(*STUDENTS, 2, **params)
    plain = trace.styled({"z": "net", "output": "o"}).explain()
    signed = trace.signed().styled({"z": "net", "y": "d"}).explain()
    assert re.findall(r"\b(?:z|y|output)\b", f"{plain} {signed}") == []
    assert "d*net = 1*0 = 0" in signed
    assert "lead = 1*0 = 0" in trace.signed().styled({"y·z": "lead"}).explain()


def test_a_wrong_rule_is_named_with_the_courses_word_for_z():
    trace = traced([[2], [3]], [1, 0], 3, learning_rate=1).styled({"z": "net"})
    from_zero_weights = {
        "net": [0] * 6,
        "output": [0] * 6,
        "error": [1, 0] * 3,
        "w1": [2, 2, 4, 4, 6, 6],
        "bias": [1, 1, 2, 2, 3, 3],
    }
    assert "40% for net always from the first weights" in str(trace.check(from_zero_weights))
    assert "with the bias left out of net." in str(trace[1:].check({"net": [6]}))
