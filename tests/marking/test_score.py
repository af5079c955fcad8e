"""`Mark.score`: work earns marks, and a table that only looks like work does not."""

import re
from collections import defaultdict
from dataclasses import replace
from statistics import mean

import pytest
from students import RULES, WRONG_RULES, Exercise, exercise, sheets, work

# Two epochs of three rows, each with z, output, error, w1, w2 and bias: 36 answers. By hand, the
# first two rows update, to (1, 0.5; 0.5) and (0.5, -1; 0), and the others do not.
TASK = Exercise("step", [[2, 1], [1, 3], [4, 1]], [1, 0, 1], epochs=2, rate=0.5, asked="all")
TRACE = TASK.trace()
RIGHT = work(TASK)
ZEROS = [dict.fromkeys(row, 0) for row in RIGHT]


@pytest.mark.parametrize(
    ("rows", "score", "words"),
    [
        (RIGHT, 1, "36 of 36 answers."),
        (RIGHT[:3], 0.5, "18 of 36 answers."),
        (work(TASK, slips=[(0, "w2")]), 0.9, "36 of 36 answers, less 10% for 1 slip."),
        (
            work(TASK, slips=[(0, "w2"), (1, "z"), (2, "bias")]),
            0.7,
            "36 of 36 answers, less 30% for 3 slips.",
        ),
        (work(TASK, "no rate"), 0.6, "36 of 36 answers, less 40% for the rate left out."),
        (
            work(TASK, "no rate", slips=[(2, "z")]),
            0.5,
            "36 of 36 answers, less 40% for the rate left out and 10% for 1 other slip.",
        ),
        (
            RIGHT[:3] + ZEROS[3:],
            0.5,
            "18 of 36 answers, in the first 3 rows. The later rows add nothing.",
        ),
        (ZEROS, 0, "too few of the answers show the weights changing as they should."),
    ],
)
def test_the_last_line_says_how_the_score_came_about(rows, score, words):
    mark = TRACE.check(rows)
    assert mark.score == score
    assert str(mark).splitlines()[-1] == f"Score {score:.2f}: {words}"


@pytest.mark.parametrize("weights", ["before", "change", ("before", "change", "after")])
@pytest.mark.parametrize("threshold", [False, True])
def test_the_style_of_the_weights_does_not_change_the_score(weights, threshold):
    """To leave out the rate is to work the table of a rate of 1."""
    trace, without_rate = (
        task.trace().styled(weights=weights, threshold=threshold)
        for task in (TASK, replace(TASK, rate=1))
    )
    right = trace.to_records()
    zeros = [row | dict.fromkeys(list(row)[5:], 0) for row in right]  # after the given cells
    tables = [right, without_rate.to_records(), right[:3] + zeros[3:], zeros]
    assert [trace.check(table).score for table in tables] == [1, 0.6, 0.5, 0]


def test_a_slip_in_the_only_update_is_made_good_by_the_later_z():
    task = Exercise("step", [[2], [-1]], [1, 0], epochs=2, rate=1, asked="all")
    assert len(task.trace().updates()) == 1
    assert task.trace().check(work(task, slips=[(0, "w1")])).score == 0.9


@pytest.mark.parametrize("wrong_rule", ["sign", "first weights"])
@pytest.mark.slow
def test_a_first_row_of_unchanged_weights_is_not_mistaken_for_the_start(wrong_rule):
    tasks = [exercise(seed, asked="weights") for seed in range(12)]
    for task in [task for task in tasks if task.y[0] == 0]:
        assert task.trace().check(work(task, wrong_rule)).score >= 0.6


def test_a_run_without_an_update_needs_no_change_of_a_weight():
    assert TRACE[2:].check(RIGHT[2:]).score == 1
    assert TRACE[2:].check(RIGHT[2:4]).score == 0.5


def test_an_update_of_the_bias_alone_shows_nothing():
    """Every table with these labels has the same first bias."""
    row = RIGHT[0] | {"w1": 7, "w2": 8}
    assert "it would score 0.00" in TRACE.check([row]).doubt


WANTED = {
    "right": (1, 1),
    "one slip": (0.85, 0.95),
    "three slips": (0.65, 0.8),
    "wrong rule": (0.5, 0.7),
    "half": (0.45, 0.55),
    "half, zeros": (0.45, 0.55),
    "zeros": (0, 0.1),
    "neighbour": (0, 0.1),
    "neighbour, with x": (0, 0.1),
}


@pytest.mark.slow
def test_simulated_students_get_what_they_deserve():
    shapes = [{"rule": rule} for rule in RULES]
    shapes += [{"asked": "weights"}, {"n_features": 1}, {"n_features": 4}]
    scores = defaultdict(list)
    for seed, shape in enumerate(shapes):
        task = exercise(seed, **shape)
        trace = task.trace()
        one_wrong_rule = WRONG_RULES[seed % len(WRONG_RULES)]
        for name, rows in sheets(task, seed).items():
            if name in WANTED or name == one_wrong_rule:
                mark = trace.check(rows)
                if mark.doubt:  # which gives the score that it would have had
                    has_right_weights = name == one_wrong_rule and "weight right" in mark.doubt
                    assert name.startswith("neighbour") or has_right_weights, (shape, name)
                    score = float(re.search(r"would score (\d\.\d\d)", mark.doubt)[1])
                else:
                    score = mark.score
                scores[name if name in WANTED else "wrong rule"].append(score)

    means = {name: mean(each) for name, each in scores.items()}
    missed = {
        name: means[name] for name, (low, high) in WANTED.items() if not low <= means[name] <= high
    }
    assert missed == {}


@pytest.mark.parametrize(
    ("rule", "wrong_rule", "words"),
    [
        ("hebb", "sign", "the update's sign reversed"),
        ("step", "sign", "the error's sign reversed"),
        ("batch", "no x", "x left out of the update"),
        ("adaline", "no bias in z", "the bias left out of z"),
        ("sigmoid", "bias stays", "the bias not updated"),
        ("signed", "first weights", "z always from the first weights"),
    ],
)
def test_a_wrong_rule_is_named_and_costs_no_more_than_four_slips(rule, wrong_rule, words):
    task = exercise(1, rule)
    mark = task.trace().check(work(task, wrong_rule))
    assert mark.score == 0.6
    assert str(mark).endswith(f"less 40% for {words}.")
