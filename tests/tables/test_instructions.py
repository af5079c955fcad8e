"""A worksheet says all that is marked."""

import pandas as pd
import pytest
from cases import CORNERS, STUDENTS, for_epochs

from perceptron import MultiClass, Perceptron


def traced(epochs=1, **params):
    return for_epochs(epochs, trace=True, **params).fit(*STUDENTS).trace_


def lines_of(trace):
    return trace.worksheet().to_text().splitlines()


@pytest.mark.parametrize(
    ("trace", "line"),
    [
        (
            traced(at_zero="mistake"),
            "There, output = 0 if target = 1, and output = 1 if target = 0.",
        ),
        (
            traced(at_zero="mistake", activation="sign").styled({"output": "o", "target": "d"}),
            "There, o = -1 if d = 1, and o = 1 if d = -1.",
        ),
        (traced().signed(), "Under update, write yes if the rule makes an update, and no if not."),
        (traced().signed(), "So it is a mistake if y = 1."),
        (traced(at_zero="positive").signed(), "So it is a mistake if y = -1."),
        (traced(margin=1), "Write it as it is, but then work out the error from the wrong output."),
        (
            MultiClass(Perceptron(trace=True)).fit(*CORNERS).trace_,
            "Under changed, write the true class and its best rival, or none with no update.",
        ),
        (
            traced(activation="sigmoid"),
            "Write short decimals in full, and other numbers to three decimal places or more.",
        ),
        (
            traced(class_weight={1: 3}),
            "The column rate has the learning rate times the line's weight.",
        ),
        (
            traced(2, mode="batch", rate_decay=1),
            "Learning rate: 0.1/t^1, where the lines have t = (1, 1, 1, 2, 2, 2).",
        ),
        (
            traced(mode="batch")[1:],
            "The first line's batch began with the weights and bias (0, 0, 0, 0).",
        ),
        (traced()[::2], "Line 2 starts from the weights and bias (0.5, -0.2, -0.1, 0)."),
        (
            traced().signed().styled({"y·z": "m", "w1": "a", "z": "net", "x1": "u"}),
            "In the table, m is y·z; a is w1.",
        ),
        (
            traced(rate_decay=1).styled({"rate": "η"}),
            "Learning rate η: 0.1/t^1, where t counts up from 1.",
        ),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_it_says(trace, line):
    assert line in lines_of(trace)


def test_labels_are_explained_if_the_target_is_dropped():
    trace = Perceptron(trace=True).fit(pd.DataFrame(STUDENTS[0]), ["$5", "$1", "$5"]).trace_
    assert "target is 1 for $5, and 0 for $1." in lines_of(trace.styled({"target": None}))


def test_nothing_is_said_of_columns_that_are_not_there():
    assert not any("Under" in line for line in lines_of(traced().signed().styled({"update": None})))
