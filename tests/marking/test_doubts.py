"""Answers that need a teacher's look, and worksheets that can be solved alone."""

import math

import pytest
from students import exercise, sheets, work

from perceptron import MultiClass, Perceptron

X, Y = [[2, 1], [1, 3], [-1, 2], [3, -1]], [1, 0, 0, 1]
TRACE = Perceptron(0.5, initial_weights=[-1, 1], initial_bias=0.5, trace=True).fit(X, Y).trace_
NO_WEIGHTS = dict.fromkeys(["w1", "w2", "bias"])


def doubt_of(mark):
    assert (math.isnan(mark.score), mark.ok) == (True, False)
    assert str(mark).endswith("No score yet: your teacher will look at this answer.")
    assert "styled(" not in str(mark)
    assert "places=" not in str(mark)
    return mark.doubt


def test_a_slip_in_a_hidden_weight():
    task = exercise(3, asked="z")
    assert "does not show every weight" in doubt_of(
        task.trace().check(work(task, slips=[(0, "w1")]))
    )
    assert task.trace().check(work(task)).score == 1
    assert task.trace().check(work(task)[:6]).score == 0.5


def test_targets_copied_as_outputs():
    trace = TRACE.styled(NO_WEIGHTS | {"z": None})
    copied = [{"output": step.target, "error": 0} for step in trace]
    assert "ask for the weights" in doubt_of(trace.check(copied))


def test_a_slip_that_no_hidden_weight_explains_is_scored():
    task = exercise(3)
    rows = work(task, slips=[(4, "w1")])
    for row in rows:
        del row["bias"]
    assert task.trace().styled({"bias": None}).check(rows).score == 0.9


@pytest.mark.parametrize("n_slips", [0, 1])
@pytest.mark.parametrize("shown", ["before", "change"])
def test_another_view_of_the_weights(shown, n_slips):
    rows = TRACE.styled(weights=shown).to_records()
    rows[-1]["z"] += n_slips
    assert f"styled(weights={shown!r})" in doubt_of(TRACE.check(rows))


def test_outputs_of_minus_one_and_one():
    rows = [row | {"output": 2 * row["output"] - 1} for row in TRACE.to_records()]
    assert "outputs of -1 and 1" in doubt_of(TRACE.check(rows))


def test_outputs_of_true_and_false():
    assert TRACE.check([row | {"output": row["z"] > 0} for row in TRACE.to_records()]).ok


def test_a_sigmoid_rounded_to_two_places():
    trace = exercise(1, "sigmoid").trace()
    rows = [{key: round(cell, 2) for key, cell in row.items()} for row in trace.to_records()]
    assert "places=2" in doubt_of(trace.check(rows))
    assert trace.check(rows, places=2).ok


@pytest.mark.parametrize("text", ["-12+0.5 = -11.5", "same", "2027-03-02 00:00:00"])
def test_three_cells_that_are_no_numbers(text):
    rows = TRACE.to_records()
    for row in rows[:2]:
        row["z"] = text
    assert "every weight right, yet it would score 0.80" in doubt_of(TRACE.check(rows))
    rows[2]["z"] = text
    assert f"3 cells that are not plain numbers, such as {text!r}" in doubt_of(TRACE.check(rows))


@pytest.mark.parametrize("style", [{}, {"epoch": None, "row": None}], ids=["numbered", "bare"])
def test_a_second_attempt_below_the_first(style, tmp_path):
    trace, path = TRACE.styled(style), tmp_path / "answer.csv"
    path.write_text(trace.to_csv() + "\nSecond try\n" + trace.to_csv())
    assert "two filled attempts" in doubt_of(trace.check(path))
    path.write_text(trace.to_csv() + "\n" + trace.worksheet().to_csv())
    assert trace.check(path).doubt is None


def test_one_more_epoch_is_no_second_attempt():
    rows = TRACE.to_records()
    assert TRACE.check(rows + [row | {"epoch": 9} for row in rows[-4:]]).ok


def test_a_column_with_one_number_is_a_note():
    rows = TRACE.to_records()
    rows[0]["Student no."] = 4711
    assert TRACE.check(rows).ok


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["step", "adaline", "sigmoid", "multiclass"])
def test_plain_work_raises_no_doubt_where_only_the_weights_are_asked_for(rule):
    task = exercise(12, rule, asked="weights")
    answers = sheets(task, 12)
    for name in ("zeros", "half, zeros", "bias stays"):
        assert task.trace().check(answers[name]).doubt is None, name


@pytest.mark.parametrize(
    "weights", ["after", "before", "change", ("before", "after"), ("before", "change", "after")]
)
@pytest.mark.parametrize("dropped", [{}, {"bias": None}, NO_WEIGHTS], ids=["none", "bias", "all"])
@pytest.mark.parametrize("threshold", [False, True])
def test_a_worksheet_gives_the_start_and_the_meaning_of_its_weights(weights, dropped, threshold):
    text = TRACE.styled(dropped, weights=weights, threshold=threshold).worksheet().to_text()
    start = ["-1", "1", "-0.5" if threshold else "0.5"]
    if dropped:
        assert f"({', '.join(start)})." in text
    else:
        assert ["start", *start] in map(str.split, text.splitlines())
    if dropped != NO_WEIGHTS:
        (meaning,) = (line for line in text.splitlines() if line.startswith("A line shows"))
        kinds = [weights] if isinstance(weights, str) else weights
        assert [kind for kind in ("before", "change", "after") if kind in meaning] == list(kinds)


def test_a_worksheet_gives_the_records_that_its_columns_lack():
    text = str(TRACE[:2].styled({"x2": None, "target": None}).worksheet())
    assert "The lines have x = (2, 1), (1, 3)." in text
    assert "The lines have target = (1, 0)." in text
    trace = MultiClass(Perceptron(trace=True)).fit(X[:3], list("abc")).trace_[:2]
    assert "true classes are a, b." in str(trace.styled({"label": None}).worksheet())


def test_only_a_spreadsheet_tells_how_to_type_a_fraction():
    assert "=1/2" in TRACE.worksheet().to_csv()
    assert "=1/2" not in TRACE.worksheet().to_text() + TRACE.to_csv()
