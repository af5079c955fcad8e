import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cases import STUDENTS, parameters

from perceptron import OneVsRest, Perceptron

HOURS = {"study": [7, 2, 4], "play": [3, 5, 3], "sleep": [7, 8, 7]}
PASSED = STUDENTS[1]


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])
def frame(request):
    return request.param


def test_names_flow_into_the_equation_and_the_trace(frame):
    model = Perceptron(trace=True).fit(frame(HOURS), PASSED)
    assert str(model.boundary_) == "0.5*study - 0.2*play - 0.1*sleep = 0"
    assert model.feature_names_in_.tolist() == list(HOURS)
    assert model.trace_.to_records()[0]["w[play]"] == 0.3
    assert not hasattr(model.fit(*STUDENTS), "feature_names_in_")


@pytest.mark.parametrize("kind", [int, float])
@pytest.mark.parametrize("trained_on", [pd.DataFrame, pl.DataFrame])
def test_columns_are_matched_by_name(frame, trained_on, kind):
    turned = frame({name: list(map(kind, HOURS[name])) for name in ("sleep", "study", "play")})
    for model in (Perceptron(), OneVsRest()):
        model.fit(trained_on(HOURS), PASSED)
        assert model.decision_function(turned).tolist() == [2.2, -0.8, 0.7]
        assert model.decision_function(STUDENTS[0]).tolist() == [2.2, -0.8, 0.7]
        model.partial_fit(turned[:1], [0])
        assert model.coef_.tolist() == [[-0.2, -0.5, -0.8]]


def test_named_records():
    model = Perceptron().learn_one({"study": 7, "play": 3}, 1)
    model.learn_one(pd.Series({"play": 5, "study": 2}), 0)
    assert str(model.boundary_) == "0.5*study - 0.2*play = 0"
    assert model.predict_one({"play": 9, "study": 1}) == 0
    with pytest.raises(ValueError, match="text 'x' at column 'play'"):
        model.predict_one({"study": 1, "play": "x"})


def test_equal_dicts_give_equal_answers():
    assert Perceptron().fit(*STUDENTS).predict_one({2: 8, 1: 5, 0: 2}) == 0
    assert parameters(Perceptron(1).learn_one({1: 5, 0: 2}, 1)) == [2, 5, 1]


def test_named_starting_weights_must_be_in_the_columns_order():
    start, table = pd.Series({"sleep": -1, "play": -2, "study": 5}), pd.DataFrame(HOURS)
    with pytest.raises(ValueError, match=r"weights\[X.columns\]"):
        Perceptron(initial_weights=start).fit(table, PASSED)
    model = Perceptron(initial_weights=start[table.columns]).fit(table, PASSED)
    assert parameters(model) == [5, -2, -1, 0]


def test_numbered_columns_are_matched_but_not_shown():
    table = pd.DataFrame(STUDENTS[0])
    model = Perceptron().fit(table, PASSED)
    assert str(model.boundary_) == "0.5*x1 - 0.2*x2 - 0.1*x3 = 0"
    assert model.decision_function(table[[2, 0, 1]]).tolist() == [2.2, -0.8, 0.7]


def test_bool_and_float_columns(frame):
    model = Perceptron().fit(frame({"a": [True, False], "b": [0.5, 1.5]}), [1, 0])
    assert parameters(model) == [0.1, -0.1, 0]


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(HOURS).convert_dtypes(),
        pd.DataFrame(HOURS, dtype=object),
        pd.DataFrame(HOURS, index=[9, 9, 1], dtype="float32"),
        pl.DataFrame(HOURS).cast(pl.Decimal(10, 2)),
        pl.DataFrame(HOURS).cast(pl.UInt8),
    ],
)
def test_other_number_types(table):
    assert parameters(Perceptron().fit(table, PASSED)) == [0.5, -0.2, -0.1, 0]


def test_no_rows(frame):
    assert Perceptron().fit(frame(HOURS), PASSED).predict(frame(HOURS)[:0]).shape == (0,)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([3, None, 3], "missing value.* at row 1, column 'play'"),
        ([3.0, np.nan, 3.0], "missing value.* at row 1, column 'play'"),
        ([3.0, np.inf, 3.0], "infinity at row 1, column 'play'"),
        (["3", "5,5", "3"], "text '5,5' at row 1, column 'play'"),
        ([3, 2**53 + 1, 3], "cannot hold, at row 1, column 'play'"),
        ([datetime.datetime(2020, 1, 1), None, None], "Column 'play' of X holds dates or times"),
        ([datetime.timedelta(1)] * 3, "Column 'play' of X holds dates or times"),
        ([[1, 2]] * 3, "column 'play'"),
    ],
)
def test_bad_columns(frame, column, message):
    with pytest.raises(ValueError, match=message):
        Perceptron().fit(frame(HOURS | {"play": column}), PASSED)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame(HOURS).astype({"play": "category"}), "'play' of X holds categories"),
        (pl.DataFrame({"a": ["1"] * 3}).cast(pl.Categorical), "'a' of X holds categories"),
        (pl.DataFrame({"a": [[1, 2]] * 3}, {"a": pl.Array(pl.Int8, 2)}), "'a' of X holds lists"),
        (pd.DataFrame({"a": [1, pd.NA, 2]}, dtype="Int64"), "row 1, column 'a'"),
        (pd.DataFrame(STUDENTS[0], columns=["a", "b", "a"]), r"repeated: \['a'\]"),
    ],
)
def test_bad_frames(table, message):
    with pytest.raises(ValueError, match=message):
        Perceptron().fit(table, PASSED)


def test_missing_and_extra_columns_are_named(frame):
    model = Perceptron().fit(frame(HOURS), PASSED)
    with pytest.raises(ValueError, match=r"missing \['sleep'\]; unexpected \['Sleep'\]"):
        model.predict(frame({"study": [1], "play": [1], "Sleep": [1]}))
    with pytest.raises(ValueError, match=r"training: unexpected \['result'\]"):
        model.predict(frame(HOURS | {"result": PASSED}))
