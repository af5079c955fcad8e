"""`trace.check`: a right table passes, a wrong cell is found, and nothing is guessed."""

import io
import re
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import CORNERS, STUDENTS, for_epochs, tie_heavy
from fuzzing import anything, only_our_refusals
from hypothesis import assume, given
from hypothesis import strategies as st
from students import is_right, score_unless_doubted

from perceptron import MultiClass, Perceptron

TRACE = Perceptron(trace=True).fit(*STUDENTS).trace_
MANY = MultiClass(Perceptron(1, trace=True)).fit(*CORNERS).trace_
GIVEN = re.compile(r"epoch|row|x\d|label|target|y|rate")


@st.composite
def traces(draw):
    X, y, params = draw(tie_heavy(most_rows=4))
    smooth = {"activation": "sigmoid", "margin": 0}
    others = [{}, {}, {"rule": "passive_aggressive"}, {"rate_decay": 0.5, "l2": 0.1}, smooth]
    params |= draw(st.sampled_from([*others, {"mode": "batch"}, {"standardize": True}]))
    kind = draw(st.sampled_from(["plain", "signed", "many"]))
    if kind == "many":
        model = MultiClass(for_epochs(2, trace=True, **params | {"activation": "step"}))
        model.set_params(estimator__at_zero=params["at_zero"].replace("positive", "negative"))
        trace = model.fit(
            X, ["abc"[v + i % 2] for i, v in enumerate(y)], classes=list("abc")
        ).trace_
    else:
        trace = for_epochs(2, trace=True, **params).fit(X, y, classes=[0, 1]).trace_
        trace = trace.signed() if kind == "signed" and params["activation"] != "sigmoid" else trace
    return trace[draw(st.integers(0, len(trace) - 1)) :]


def printed(trace):
    """Give the printed table, start row and all, as pandas reads it from a CSV file."""
    table = trace.to_markdown().split("\n\n")[-1]
    lines = [line.strip("|") for line in table.replace("\\", "").splitlines()]
    return pd.read_csv(io.StringIO("\n".join(lines[:1] + lines[2:])), sep="|")


@pytest.mark.slow
@given(traces(), st.randoms(use_true_random=True))
def test_a_right_table_always_passes(trace, random):
    assert trace.check(printed(trace)).ok
    assert trace.worksheet().check(pd.DataFrame(trace.to_records())).ok
    records = trace.to_records()[: random.randint(1, len(trace))]
    titles = random.sample(list(records[0]), random.randint(1, len(records[0])))
    spell = random.choice([str, str.upper, " {} ".format, lambda t: t.replace("bias", "b")])
    write = random.choice([lambda v: v, lambda v: str(v).replace("-", "\u2212")])
    rows = [{t: write(each[t]) for t in titles if random.random() < 0.8} for each in records]
    assume(any(not GIVEN.fullmatch(title) for row in rows for title in row))
    if all(rows):
        rows.insert(random.randint(0, len(rows)), {})
    rows = [{spell(title): cell for title, cell in row.items()} for row in rows]
    assert not trace.check(rows).slips
    assert not trace.check(pd.DataFrame(rows)).slips


@pytest.mark.slow
@given(traces(), st.randoms(use_true_random=True), st.sampled_from([0.002, -0.01, 1, -10]))
def test_one_wrong_cell_is_always_found(trace, random, change):
    records = trace.to_records()
    step, title = random.randrange(len(trace)), random.choice(list(records[0]))
    right = records[step][title]
    assume((title, change) != ("row", 1))  # a lone row may be numbered from 1
    wrong = records[step][title] = "d" if isinstance(right, str) else right + change
    if random.random() < 0.5:
        records.insert(random.randint(0, len(records)), {})
    mark = trace.check(records)
    assert (mark.ok, bool(mark), mark.step, mark.column) == (False, False, step, title)
    assert (mark.expected, mark.got) == (right, wrong)
    assert mark.slips == ((step, title, right, wrong),)
    assert f"\n{trace[step].explain()}\n" in str(mark)


TEXTS = st.sampled_from(["start", "-", "0", "1/0", "1e999", "", "yes", "(1", "0.7", "east"])
TITLES = st.sampled_from(["epoch", "row", "z", "w1", "b", "winner", "changed", "update", "", 0])
CELLS = TEXTS | st.floats() | anything
TABLES = [
    anything.filter(lambda value: not isinstance(value, str)),  # which is a path
    st.dictionaries(TITLES, st.lists(CELLS, max_size=4) | CELLS, max_size=3),
    st.lists(st.dictionaries(TITLES, CELLS, max_size=3), max_size=4),
    st.dictionaries(st.sampled_from(["z", "w1", "b"]), st.lists(st.floats(), min_size=1)),
]


@given(
    st.sampled_from([TRACE, TRACE.signed(), MANY, TRACE[:0]]),
    st.sampled_from(TABLES).flatmap(lambda table: table),
    st.sampled_from([st.just(3), st.integers(-1, 16), anything]).flatmap(lambda places: places),
)
def marked_or_refused(scores, trace, table, places):
    with only_our_refusals():
        scores.append(score_unless_doubted(trace.check(table, places)))


def test_anything_is_marked_or_refused():
    marked_or_refused(scores := [])
    assert scores
    assert all(0 <= score <= 1 for score in scores)


@pytest.mark.parametrize(
    "text",
    [
        "z,w2,b\n0,0.3,0.1\n8.6,-0.2,0\n",
        "\ufeffZ , W 2,Bias,\r\n0, .3 ,1/10,\r\n,,,\r\n+8.60,\u2212 1/5,0.0,\r\n,,,\r\n",
        "z,w_2,b\n,0,0\n0,0.3,0.1\n8.6,(-0.2),0\n",
        "z,w\u2082,b\n-,0,0\n0,0.3,0.1\n8.6,\u20130.2,0\n",
        "epoch,z,w2\nStart,,0\n1,0,0.3\n1,8.6,-2e-1\n",
        "epoch,z,w2\n0,,0\n1,0,0.3\n1,8.6,-0.2\n",
        "w2,z\n0,\n0.3,0\n-0.2,8.6\n",
    ],
)
def test_tables_as_students_type_them(text):
    assert is_right(TRACE[:2].check(pd.read_csv(io.StringIO(text))))
    mark = TRACE.check(pd.read_csv(io.StringIO(text.replace("8.6", "8.7"))))
    assert (mark.step, mark.column, mark.expected, mark.got) == (1, "z", 8.6, 8.7)


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_every_kind_of_table(form):
    mark = TRACE.check(form({"z": [0.0, None, 0.7], "w1": np.float32([0.7, 0.5, 0.5])}))
    assert (mark.slips, mark.score) == ((), 5 / 42)
    assert TRACE.check(form({"z": [0.0, None, 0.8]})).step == 2


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"z": [0], "w4": [1]}, "Cannot place the column 'w4'.*'w3', 'bias'.*styled"),
        (pd.read_csv(io.StringIO("z;w1\n0;0.7")), "nothing to mark under .'z;w1'"),
        (pd.read_csv(io.StringIO(",z\n0,0")), "column 'Unnamed: 0'.*index column"),
        ({"b": [0.1], "Bias": [0.1]}, "'b' and 'Bias' are both 'bias'"),
        ({"z": 0}, "'z' must be a list"),
        ([[0, 1]], "must name its columns"),
        ([], "nothing to mark"),
        ({"z": ["", None]}, "nothing to mark"),
        (TRACE.worksheet().to_records(), "nothing to mark, as none of its answers is filled in"),
        (printed(TRACE.worksheet()), "nothing to mark"),
    ],
)
def test_refusals(table, message):
    with pytest.raises(ValueError, match=message):
        TRACE.check(table)


def test_rounding():
    trace = for_epochs(1, learning_rate=1, rule="passive_aggressive", trace=True)
    trace = trace.fit([[1, 2]], [1]).trace_
    sixths = ["1/6", Fraction(1, 6), Decimal("0.167"), 0.1667, 0.166, 0.17]
    assert [is_right(trace.check({"w1": [each]})) for each in sixths] == [True] * 4 + [False] * 2
    assert is_right(trace.check({"w1": [0.17]}, places=2))
    assert not is_right(trace.check({"z": [0.0001]}))
    small = Perceptron(0.0001, trace=True).fit(*STUDENTS).trace_
    assert [is_right(small[:1].check({"w1": [w]})) for w in (0.0001 * 7, 0.001, 0.00071)] == [
        True,
        False,
        False,
    ]
    with pytest.raises(ValueError, match="places must be a whole number"):
        trace.check({"z": [0]}, places=0.001)


@pytest.mark.parametrize(
    ("trace", "row", "cause"),
    [
        (TRACE, {"output": 1, "error": 0, "w1": 0, "b": 0}, "the other tie rule"),
        (TRACE.signed(), {"update": "No", "w1": 0}, "the other tie rule"),
        (TRACE, {"error": -1, "w1": -0.7, "b": -0.1}, "the error's sign reversed"),
        (TRACE[1:], {"w1": 0.9, "w2": 0.8}, "the error's sign reversed"),
        (TRACE[1:], {"w1": -1.3, "b": -0.9}, "the rate left out"),
        (TRACE, {"w1": 0.7, "b": 0}, "the bias not updated"),
        (MANY, {"winner": "north"}, "the other tie rule"),
        (MANY, {"changed": "east and home", "w1[east]": 0, "b[east]": 0}, "the bias not updated"),
        (TRACE, {"b": 0}, None),  # either the tie or the bias
        (TRACE, {"w1": 7, "w2": 0.3}, None),
        (TRACE, {"w1": 0.8}, None),
    ],
)
def test_a_misreading_is_named_only_if_it_alone_fits(trace, row, cause):
    mark = trace.check([row])
    assert (mark.ok, mark.step) == (False, 0)
    assert re.findall(r"just what you get with (.*)\.", str(mark)) == ([cause] if cause else [])


def test_a_whole_run_under_the_other_tie_rule_is_recognised():
    X, y = [[1, 2], [2, 1]], [0, 1]
    ours, theirs = (Perceptron(at_zero=z, trace=True).fit(X, y) for z in ("negative", "positive"))
    for one, other in ((ours, theirs), (theirs, ours)):
        assert "the other tie rule" in str(one.trace_.check(other.trace_.to_records()))


def test_an_empty_row_is_a_step_left_out_unless_a_gap_fits_better():
    assert TRACE.check({"z": [0, None, 0.9]}).slips == ((2, "z", 0.7, 0.9),)
    assert is_right(TRACE[:2].check({"z": [0, None, 8.6]}))


def test_a_gap_does_not_push_a_slip_past_the_end():
    assert TRACE[:2].check([{"z": 0}, {}, {"z": 9}]).step == 1


def test_names_and_labels():
    frame = pd.DataFrame([[1, 2], [3, 1]], ["Ann", "start"], ["a", "A"])
    trace = Perceptron(1, trace=True).fit(frame, ["yes", "no"]).trace_
    assert is_right(trace[:2].check({"row": ["ann", 1], "label": ["YES", "no"], "w[A]": [2, 1]}))
    assert is_right(trace[1:2].check({"row": ["start"], "w[a]": [-2]}))
    assert trace.check({"row": ["Bo"], "z": [0]}).expected == "Ann"
    with pytest.raises(ValueError, match=r"Cannot place the column 'W\[a\]'"):
        trace.check({"W[a]": [1]})


# Worked by hand: w is (1, 0.5), then (0.5, -1) twice, and the bias is 0.5, 0 and 0.
SHORT = Perceptron(0.5, trace=True).fit([[2, 1], [1, 3], [4, 1]], [1, 0, 1]).trace_[:3]
W = [[1, 0.5], [0.5, -1], [0.5, -1]]


@pytest.mark.parametrize(
    "lists",
    [
        W,
        np.array(W),
        [np.float32(w) for w in W],
        [list(np.array(w)) for w in W],
        [tuple(map(Fraction, w)) for w in W],
        ["[1, 1/2]", "(0,5; -1)", "-"],
        ["[1.  0.5]", "0.5, -1", "(0.5, -1.0)"],
    ],
)
def test_a_column_of_lists_holds_the_weights(lists):
    table = {"w": lists, "bias": [0.5, 0, 0]}
    assert is_right(SHORT.check(table))
    assert is_right(SHORT.check(pd.DataFrame(table | {"w": list(lists)})))


def test_wrong_lists_are_wrong_weights():
    mark = SHORT.check({"w": [[99, 99]] * 3, "bias": [0.5, 0, 0]})
    assert mark.slips[:2] == ((0, "w1", 1, 99), (0, "w2", 0.5, 99))
    assert SHORT.check(pl.DataFrame({"weights": [[1.0, 0.7]]})).slips == ((0, "w2", 0.5, 0.7),)


def test_lists_are_never_taken_for_notes():
    with pytest.raises(ValueError, match="Cannot place the column 'coef'"):
        SHORT.check({"coef": W, "bias": [0.5, 0, 0]})
    with pytest.raises(ValueError, match="'w' and 'w2' are both 'w2'"):
        SHORT.check({"w": W, "w2": [0.5, -1, -1]})


def test_lists_for_several_classes():
    """The first record ties, so class a wins and loses x, which class b gains."""
    trace = MultiClass(Perceptron(1, trace=True)).fit([[1, 2], [3, 0], [0, -1]], list("bac")).trace_
    row = {"z": [0, 0, 0], "w": [[-1, -2], [1, 2], [0, 0]], "bias": [-1, 1, 0]}
    assert is_right(trace[:1].check([row]))
    assert trace[:1].check([row | {"bias": [-1, 1, 5]}]).slips == ((0, "bias[c]", 0, 5),)


def test_a_batch_goes_on_where_the_true_run_has_not_moved():
    trace = for_epochs(2, learning_rate=1, mode="batch", trace=True).fit([[1], [2]], [1, 0]).trace_
    table = {"z": [0, 0, 0, -1], "output": [0, 0, 0, 0], "error": [1, 0, 1, 0]}
    mark = trace.check(table | {"w1": [-1, -1, 0, 0], "bias": [1, 1, 2, 2]})
    assert mark.slips == ((0, "w1", 1, -1),)


def test_a_table_of_updates_may_skip_the_first_step_of_a_batch():
    """The true z of the second update is 2*1 + 1. With the slip it is 3*1 + 1."""
    model = for_epochs(2, learning_rate=1, mode="batch", trace=True)
    updates = model.fit([[-1], [2], [1]], [0, 1, 0]).trace_.updates()
    assert [(step.epoch, step.row) for step in updates] == [(1, 1), (2, 2)]
    mark = updates.check({"z": [0, 4], "w1": [3, 2], "bias": [1, 0]})
    assert mark.slips == ((0, "w1", 2, 3),)


@pytest.mark.parametrize(
    "cell", ["?", "#REF!", "4,5", "(4.5)", "1/0", pytest.param(10**5000, id="huge")]
)
def test_an_unreadable_cell_is_a_slip(cell):
    mark = SHORT.check({"z": [0, cell, 1]})
    assert [slip[:3] for slip in mark.slips] == [(1, "z", 3)]
    assert "That is not a number" in str(mark)


DATES = ["2-Jan", "01. Feb", "Jan-02", "01.02.2027", "1/2/27", "2027-01-02 00:00:00", "Mai 25"]


@pytest.mark.parametrize("cell", [*DATES, datetime(2027, 1, 2), date(2027, 1, 2)])
def test_a_date_is_a_slip_that_says_why(cell, tmp_path):
    rows = SHORT.to_records()
    rows[0]["w2"] = cell
    pd.DataFrame(rows).to_csv(tmp_path / "answer.csv", index=False)
    for table in (rows, tmp_path / "answer.csv"):
        mark = SHORT.check(table)
        assert (mark.slips, mark.score) == (((0, "w2", 0.5, str(cell)),), 0.9)
        assert "That is a date, which a spreadsheet can make of 1/2" in str(mark)


def test_an_unreadable_start_row_is_passed_over():
    assert SHORT.check([{"epoch": "start", "w1": "?"}, *SHORT.to_records()]).ok


def test_a_list_of_another_length_is_one_slip():
    mark = SHORT.check({"w": [[1, 0.5, 0.5], *W[1:]]})
    assert mark.slips == ((0, "w1", 1, "[1, 0.5, 0.5]"),)
    assert "one number for each weight and none for the bias" in str(mark)


def test_a_file_may_have_nothing_but_lists(tmp_path):
    pd.DataFrame({"w": W}).to_csv(tmp_path / "answer.csv", index=False)
    assert is_right(SHORT.check(tmp_path / "answer.csv"))


NUMBERINGS = {
    "as printed": lambda n, row: row,
    "from 1": lambda n, row: row | {"row": row["row"] + 1},
    "straight on": lambda n, row: row | {"epoch": None, "row": n + 1},
    "no epoch": lambda n, row: row | {"epoch": None},
    "by x alone": lambda n, row: row | {"epoch": None, "row": None},
}


def three_epochs(numbering):
    """The rows of `TRACE`, which has two epochs of three, and those of one more."""
    rows = for_epochs(3, trace=True).fit(*STUDENTS).trace_.to_records()
    return [NUMBERINGS[numbering](n, row) for n, row in enumerate(rows)]


@pytest.mark.parametrize("numbering", NUMBERINGS)
@pytest.mark.parametrize(("n", "place"), [(0, "1, row 0"), (1, "1, row 1"), (5, "2, row 2")])
def test_a_row_left_out_is_missing(numbering, n, place):
    rows = three_epochs(numbering)[:6]
    del rows[n]
    mark = TRACE.check(rows)
    assert (mark.ok, mark.slips, mark.score) == (False, (), 5 / 6)
    assert f"Epoch {place} is missing." in str(mark)


@pytest.mark.parametrize("numbering", NUMBERINGS)
def test_an_extra_epoch_is_passed_over(numbering):
    mark = TRACE.check(three_epochs(numbering))
    assert (mark.ok, mark.score) == (True, 1)
    assert "Not marked: 3 extra rows." in str(mark)


@pytest.mark.parametrize("n", [1, 5])
def test_an_extra_row_does_not_stand_in_for_a_missing_one(n):
    rows = three_epochs("as printed")
    del rows[n]
    mark = TRACE.check(rows)
    assert (mark.ok, mark.slips, mark.score) == (False, (), 5 / 6)


def test_extra_rows_need_no_numbers():
    assert is_right(SHORT.check({"z": [0, 3, 1, 0, -2.5]}))
    assert SHORT.check({"z": [0, 3, 2, 0, -2.5]}).slips == ((2, "z", 1, 2),)


def test_numbered_rows_may_come_in_any_order():
    assert TRACE.check(TRACE.to_records()[::-1]).ok
    assert TRACE[3:].check(TRACE.to_records()).ok


def test_rows_are_matched_by_their_names():
    frame = pd.DataFrame([[2, 1], [1, 3], [4, 1]], ["Ann", "Bo", "Cy"], ["a", "b"])
    trace = Perceptron(0.5, trace=True).fit(frame, [1, 0, 1]).trace_[:3]
    mark = trace.check({"row": ["ann", "Cy"], "z": [0, 1]})
    assert mark.slips == ()
    assert "Epoch 1, row Bo is missing." in str(mark)


def under_a_start_row(start, *rows):
    titles = ["z", "output", "error", "w1", "w2", "bias"]
    first = {"epoch": "start", **dict(zip(titles[3:], start, strict=True))}
    return [first, *(dict(zip(titles, row, strict=True)) for row in rows)]


def test_a_mistyped_start_costs_a_slip_only_if_the_work_goes_by_it():
    right = [[0, 0, 1, 1, 0.5, 0.5], [3, 1, -1, 0.5, -1, 0], [1, 1, 0, 0.5, -1, 0]]
    mark = SHORT.check(under_a_start_row([0, -1, 0], *right))
    assert (is_right(mark), mark.slips, mark.score) == (False, ((0, "w2", 0, -1),), 1)
    assert str(mark).startswith("Start row: w2 should be 0, not -1.\n")

    carried = [[-1, 0, 1, 1, -0.5, 0.5], [0, 0, 0, 1, -0.5, 0.5], [4, 1, 0, 1, -0.5, 0.5]]
    mark = SHORT.check(under_a_start_row([0, -1, 0], *carried))
    assert (mark.slips, mark.score) == (((0, "w2", 0, -1),), 0.9)


@pytest.mark.parametrize("weights", ["after", "before", "change", ("before", "change", "after")])
@pytest.mark.parametrize("threshold", [False, True])
def test_a_mistyped_start_is_counted_once_in_every_style(weights, threshold, tmp_path):
    model = Perceptron(0.5, initial_bias=-1, trace=True)
    theirs = model.fit([[2, 1], [1, 3], [4, 1]], [1, 0, 1]).trace_[:3]
    theirs.styled(weights=weights, threshold=threshold).to_csv(tmp_path / "answer.csv")
    mark = SHORT.styled(weights=weights, threshold=threshold).check(tmp_path / "answer.csv")
    assert mark.slips[0] == ((0, "θ", 0, 1) if threshold else (0, "bias", 0, -1))
    assert mark.score == 0.9


def test_a_neighbours_sheet_is_marked():
    model = Perceptron(0.5, initial_weights=[-1, 2], trace=True)
    theirs = model.fit([[3, -1], [-2, 2], [1, 4]], [1, 0, 0]).trace_[:3]
    mark = SHORT.check(printed(theirs))
    assert mark.slips[:2] == ((0, "w1", 0, -1), (0, "w2", 0, 2))
    assert "it would score 0.00" in mark.doubt
