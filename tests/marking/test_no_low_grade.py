"""No answer gets a grade that is hard to defend, unless the teacher is asked."""

import math
from dataclasses import replace

import pytest
from students import RULES, exercise, sheets, work

from perceptron import Perceptron

TASK = exercise(3)
TRACE = TASK.trace()
WEIGHTS = ("w1", "w2", "bias")


def figures(value):
    return float(f"{value:.3g}")


@pytest.mark.parametrize(("rate", "used"), [(0.1, 0.01), (0.5, 0.1), (0.1, 0.25)])
@pytest.mark.parametrize("rule", ["step", "signed", "sigmoid", "multiclass"])
def test_faultless_work_at_another_rate_has_one_wrong_rule(rule, rate, used):
    task = replace(exercise(1, rule), rate=rate)
    mark = task.trace().check(work(replace(task, rate=used)))
    assert str(mark).endswith(f"less 40% for a rate of {used}.")
    assert mark.score == 0.6


@pytest.mark.parametrize("weights", ["before", "change"])
def test_so_it_has_in_any_view_of_the_weights_and_beside_a_slip(weights):
    trace, slow = (replace(TASK, rate=rate).trace().styled(weights=weights) for rate in (0.5, 0.05))
    rows = slow.to_records()
    assert trace.check(rows).score == 0.6
    rows[2]["z"] *= 2
    assert trace.check(rows).score == 0.5


@pytest.mark.parametrize("nothing", [None, "-"])
def test_rows_with_no_update_may_stop_at_the_output(nothing):
    blanks = dict.fromkeys(["error", *WEIGHTS], nothing)
    assert TRACE.check([row if row["error"] else row | blanks for row in work(TASK)]).ok


def test_outputs_alone_earn_no_errors_and_weights():
    blanks = dict.fromkeys(["error", *WEIGHTS])
    assert TRACE.check([row | blanks for row in work(TASK)]).score == pytest.approx(2 / 6)


@pytest.mark.parametrize("bias", [{"bias": None}, {}], ids=["blank", "left out"])
def test_a_fixed_bias_need_not_be_written(bias):
    trace = Perceptron(0.5, fit_bias=False, trace=True).fit([[2, 1], [1, 3]], [1, 0]).trace_
    rows = [{key: row[key] for key in row if key != "bias"} | bias for row in trace.to_records()]
    assert trace.check(rows).ok
    assert trace.check(rows[: len(rows) // 2]).score == 0.5


@pytest.mark.parametrize(
    ("habit", "score"),
    [
        (lambda row, before: {"error": -row["error"]}, "0.60"),
        (lambda row, before: {"z": round(row["z"] - before, 9)}, "0."),
        (lambda row, before: {"z": None, "output": None, "error": None}, "0.50"),
    ],
    ids=["output - target", "z without its bias", "weights alone"],
)
def test_right_weights_with_a_low_score_go_to_the_teacher(habit, score):
    right = work(TASK)
    biases = [0, *(row["bias"] for row in right)]
    mark = TRACE.check([row | habit(row, before) for row, before in zip(right, biases)])
    assert math.isnan(mark.score)
    assert f"every weight right, yet it would score {score}" in mark.doubt


def sigmoid_rows(task, keep, slope):
    weights, rows = [0, 0, 0], []
    for x, target in [*zip(task.X, task.y, strict=True)] * task.epochs:
        z = keep(sum(w * v for w, v in zip(weights, [*x, 1], strict=True)))
        output = keep(1 / (1 + math.exp(-z)))
        error = keep(target - output)
        step = task.rate * error * slope(output)
        weights = [keep(w + step * v) for w, v in zip(weights, [*x, 1], strict=True)]
        rows.append({"z": z, "output": output, "error": error, **dict(zip(WEIGHTS, weights))})
    return rows


@pytest.mark.parametrize("seed", range(4))
def test_a_sigmoid_to_three_figures_or_with_its_derivative(seed):
    task = exercise(seed, "sigmoid")
    mark = task.trace().check(sigmoid_rows(task, figures, slope=lambda output: 1))
    assert mark.doubt or mark.score >= 0.9
    for each in (task, replace(task, rate=0.02)):
        rows = sigmoid_rows(each, lambda value: round(value, 3), lambda out: out * (1 - out))
        assert "derivative" in each.trace().check(rows).doubt


@pytest.mark.parametrize("filler", ["-", 0])
@pytest.mark.parametrize("n_rows", [2, 4])
def test_dashes_or_zeros_in_the_rows_not_reached_count_as_blanks(filler, n_rows):
    """The first two rows make no update."""
    model = Perceptron(
        0.5, initial_weights=[1, 1], initial_bias=0.5, max_epochs=2, stop_early=False, trace=True
    )
    trace = model.fit([[2, 1], [-3, 1], [1, 3], [-1, -2]], [1, 0, 0, 1]).trace_
    rows = trace.to_records()
    rest = [
        row | dict.fromkeys(["z", "output", "error", *WEIGHTS], filler) for row in rows[n_rows:]
    ]
    assert trace.check(rows[:n_rows] + rest).score == n_rows / 8


def test_a_neighbours_answers_go_to_the_teacher_and_zeros_do_not():
    answers = sheets(TASK, 3)
    assert "another table's: it would score 0.0" in TRACE.check(answers["neighbour"]).doubt
    assert TRACE.check(answers["zeros"]).score == 0


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
def test_no_work_gets_under_half_in_silence(rule):
    task = exercise(5, rule)
    for name, rows in sheets(task, 5).items():
        mark = task.trace().check(rows)
        share = {"zeros": 0, "half": 0.5, "half, zeros": 0.5}.get(name, 1)
        assert mark.doubt or mark.score >= share / 2, name


@pytest.mark.parametrize("title", ["", "2*3"])
def test_scratch_work_beside_the_table_is_passed_over(title, tmp_path):
    header, *lines = TRACE.to_csv().splitlines()
    scratch = [f'{line},,{n},"1,250"' for n, line in enumerate(lines)]
    (tmp_path / "answer.csv").write_text("\n".join([f"{header},,{title},", *scratch]))
    assert TRACE.check(tmp_path / "answer.csv").ok


@pytest.mark.parametrize("seed", [1, 2, 6])
def test_a_reversed_threshold_has_one_cause(seed):
    task = exercise(seed)
    rows = work(task)
    for row in rows:
        row["θ"] = row.pop("bias")
    feedback = str(task.trace().styled(threshold=True).check(rows))
    assert feedback.count("the threshold's sign reversed") == 2
    assert "error's sign" not in feedback
