"""What an open vocabulary makes of text, gaps and frames, and what the other models say to them."""

import datetime
import enum
import io
import pickle
import re
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from cases import by_name, for_epochs, parameters, self_tuning

from perceptron import KernelPerceptron, MultiClass, OneVsRest, Perceptron, load

GAPS = [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT, "", " \t"]
AMOUNTS = {
    "29.85": 29.85,
    "38.2%": 38.2,
    "$1,234.00": 1234,
    "$1,234": 1234,
    "-$5": -5,
    "1,234,567": 1234567,
    "-4 €": -4,
    "\N{MINUS SIGN}.5": -0.5,
    "1.5e-3": 0.0015,
    "1e-05": 0.00001,
    "($45.00)": -45,
    "(45.50)": -45.5,
    "$-5": -5,
    "$ (1,200.00)": -1200,
    "(500)": -500,
    "1 451.50": 1451.5,
    "1'451": 1451,
    "R$ 25,00": 25,
    "1e-5": 0.00001,
    "1,860.50-": -1860.5,
    "₹1,00,000.00": 100_000,
    "₹1,234": 1234,
    "₩5000": 5000,
    "12,5 €": 12.5,
    "63,7%": 63.7,
    "1.234,56 €": 1234.56,
    "1\N{NARROW NO-BREAK SPACE}234,56\N{NO-BREAK SPACE}€": 1234.56,
    "1.234.567 €": 1234567,
    "0.125 €": 0.125,
    "$2.280": 2.28,
    "2.280": 2.28,
    "\uff11\uff12\uff0e\uff15": 12.5,  # in full width
    "TRUE": 1,
    " false": 0,
    "000": 0,
}
AMBIGUOUS = ["1,234", "12,5", "1.234,56", "€1,234", "2.280 €", "50.000 ₫", "12,500%"]
MONDAY = {"k": 214.5, "k.month=8": 1, "k.weekday=1": 1, "k.hour=12": 1}
MONDAYS = [
    "1970-08-03 12:00",
    "1970-08-03T12:00:00+09:00",
    datetime.datetime(1970, 8, 3, 12),
    pd.Timestamp("1970-08-03 12:00", tz="UTC"),
    np.datetime64("1970-08-03T12", "ns"),
    "1970-08-03T12:00:00.250Z",
    "1970-08-03 12:00:00 UTC",
    "1970-08-03 12:00:00 +0000 UTC",
    "1970/08/03 12:00",
    "1970.8.3 12:00 PM",
    "1970年8月3日 12:00",
    "3-Aug-1970 12:00",
    "03AUG1970:12:00:00",
    "03/Aug/1970:12:00:00 +0200",
    "3 August 1970 at 12:00",
    "August 3rd, 1970, 12:00 p.m. EDT",
    "Mon, 03 Aug 1970 12:00:00 GMT",
    "Mon Aug  3 12:00:00 CEST 1970",
    "1970-Aug-03 12:00",
    "19700803T120000Z",
    "Aug  3 1970 12:00:00:000PM",
    "Mon Aug 03 1970 12:00:00 GMT+0100 (Central European Standard Time)",
]
PEOPLE = {
    "sex": ["male", "female", None, "female", " ", "male"],
    "age": [22.0, None, 26.5, 35.0, 0.0, 54.0],
    "children": [1, 0, 3, None, 2, 0],
    "alone": [False, True, None, True, False, True],
    "cabin": [None] * 6,
}
ROWS = [dict(zip(PEOPLE, row, strict=True)) for row in zip(*PEOPLE.values(), strict=True)]
LABELS = [0, 1, 1, 1, 0, 0]
NAMES = [
    *("age", "age=0", "alone", "alone=0", "children", "children=0"),
    *("has(age)", "has(children)", "sex=female", "sex=male"),
]
TABLE = [  # the same records, written out under those names
    [22, 0, 0, 1, 1, 0, 1, 1, 0, 1],
    [0, 0, 1, 0, 0, 1, 0, 1, 1, 0],
    [26.5, 0, 0, 0, 3, 0, 1, 1, 0, 0],
    [35, 0, 1, 0, 0, 0, 1, 0, 1, 0],
    [0, 1, 0, 1, 2, 0, 1, 1, 0, 0],
    [54, 0, 1, 0, 0, 1, 1, 1, 0, 1],
]
Plan = enum.Enum("Plan", {"PRO": "Gold"}, type=str)
Person = namedtuple("Person", PEOPLE)
FORMS = {
    "pandas": lambda: pd.DataFrame(PEOPLE),
    "pandas' nullable types": lambda: pd.DataFrame(PEOPLE).convert_dtypes(),
    "pandas on Arrow": lambda: pa.table(PEOPLE).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas' categories": lambda: pd.DataFrame(PEOPLE).astype({"sex": "category"}),
    "a CSV file": lambda: pd.read_csv(io.StringIO(pd.DataFrame(PEOPLE).to_csv(index=False))),
    "columns in reverse": lambda: pd.DataFrame(PEOPLE).iloc[:, ::-1],
    "polars": lambda: pl.DataFrame(PEOPLE),
    "arrow": lambda: pa.table(PEOPLE),
    "series": lambda: [pd.Series(row) for row in ROWS],
    "named tuples": lambda: [Person(**row) for row in ROWS],
}


def names(model):
    return sorted(model.feature_names_in_.tolist())


@pytest.fixture(params=["fit", "partial_fit", "learn_one"])
def learn(request):
    """Give a function that trains a model on some records, in one of the three ways."""

    def train(model, records, y):
        if request.param != "learn_one":
            return getattr(model, request.param)(records, y, classes=[0, 1])
        for x, label in zip(records, y, strict=True):
            model.learn_one(x, label, classes=[0, 1])
        return model

    return train


@pytest.mark.parametrize(
    ("cell", "features"),
    [
        (2.5, {"k": 2.5}),
        (np.int8(-3), {"k": -3}),
        (True, {"k": 1}),
        (np.True_, {"k": 1}),
        (False, {"k": 0}),
        (0, {"k": 0}),
        *((gap, {}) for gap in GAPS),
        ("male", {"k=male": 1}),
        (np.str_("male"), {"k=male": 1}),
        (" New York\n", {"k=new york": 1, "k:new": 1, "k:york": 1}),
        ("to be or NOT to be", {"k:to": 1, "k:be": 1, "k:or": 1, "k:not": 1}),
        ("Straße, \ufb01n", {"k=strasse, fin": 1, "k:strasse": 1, "k:fin": 1}),
        ("x" * 81, {f"k:{'x' * 81}": 1}),
        (Decimal("2.50"), {"k": 2.5}),
        (Decimal("NaN"), {}),
        *((text, {"k": value}) for text, value in AMOUNTS.items()),
        ("33027", {"k": 33027, "k=33027": 1}),
        ("02134", {"k=2134": 1}),
        ("0", {"k": 0}),
        ("1" * 16, {f"k={'1' * 16}": 1}),
        ("287130e0", {"k=287130e0": 1}),
        ("2021-13-01", {"k=2021-13-01": 1, "k:2021": 1, "k:13": 1, "k:01": 1}),
        *((moment, MONDAY) for moment in MONDAYS),
        (datetime.date(1970, 1, 2), {"k": 1, "k.month=1": 1, "k.weekday=5": 1, "k.hour=0": 1}),
        ({"a": 2, "b": {"c": "x", "d": None}}, {"k.a": 2, "k.b.c=x": 1}),
        (["a", " b c ", 7, "a", None], {"k=a": 1, "k=b c": 1, "k=7": 1}),
        *((kind(["a"]), {"k=a": 1}) for kind in (tuple, set, np.array)),
        ([], {}),
        ("größe=3", {"k=grösse=3": 1, "k:grösse": 1, "k:3": 1}),
        ("1st", {"k=1st": 1}),
        ("1.2.3", {"k=1.2.3": 1, "k:1": 1, "k:2": 1, "k:3": 1}),
        ("Infinity", {"k=infinity": 1}),
        ("x" * 80, {f"k={'x' * 80}": 1}),
        *(
            (time, {"k": 14.5, "k.hour=14": 1})
            for time in ("14:30", "2:30 PM", "14:30:00+01:00", datetime.time(14, 30))
        ),
        ("12:15 am", {"k": 0.25, "k.hour=0": 1}),
        ("25:10", {"k=25:10": 1, "k:25": 1, "k:10": 1}),
        ("12.5 kg", {"k[kg]": 12.5, "k=12.5 kg": 1, "k:12": 1, "k:5": 1, "k:kg": 1}),
        ("19M", {"k[m]": 19, "k=19m": 1}),
        ("10,000+", {"k[+]": 10_000, "k=10,000+": 1, "k:10": 1, "k:000": 1}),
        ("(1)", {"k=(1)": 1}),
        ("Red|Blue", {"k=red|blue": 1, "k:red": 1, "k:blue": 1}),
        ("दिल दाल", {"k=दिल दाल": 1, "k:दिल": 1, "k:दाल": 1}),
        ("a b to İstanbul", {"k:a": 1, "k:b": 1, "k:to": 1, "k:i\u0307stanbul": 1}),
        (
            "a b c ok👍🏽🇳🇴❤\ufe0f",
            {f"k:{word}": 1 for word in ("a", "b", "c", "ok", "👍", "🇳🇴", "❤")},
        ),
        ("好吃、ok", {"k=好吃、ok": 1, "k:好": 1, "k:吃": 1, "k:好吃": 1, "k:ok": 1}),
        ("ﾊﾟﾝ", {"k=パン": 1, "k:パ": 1, "k:ン": 1, "k:パン": 1}),
        ("ดี", {"k=ดี": 1, "k:ด": 1, "k:ี": 1, "k:ดี": 1}),
        ("شكرًا لك", {"k=شكرًا لك": 1, "k:شكرًا": 1, "k:لك": 1}),
        (Plan.PRO, {"k=gold": 1}),
        ([Plan.PRO, "007"], {"k=gold": 1, "k=7": 1}),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_the_feature_that_a_cell_gives(cell, features, learn):
    """At rate 1 with no bias, each of these two mistakes adds its record to the weights."""
    model = for_epochs(1, learning_rate=1, fit_bias=False, open_vocabulary=True)
    learn(model, [{"first": 1}, {"k": cell}], [1, 1])
    assert by_name(model) == {"first": 1} | features
    z = float(sum(Decimal(str(value)) ** 2 for value in features.values()))
    assert model.decision_function([{"k": cell}]).tolist() == [z]
    assert model.predict_one({"k": cell}) == (z > 0)


@pytest.mark.parametrize("nothing", [None, np.nan, pd.NA, ""], ids=repr)
def test_a_gap_is_the_same_as_an_absent_key(nothing, learn):
    ages = [None, 30, 41, None, 25, 60, 33, 19, 47, None, 52, 28, 36]
    y = [age is None or age > 40 for age in ages]
    absent = [{"age": age} if age else {} for age in ages]
    wanted = learn(self_tuning(), absent, y)
    model = learn(self_tuning(), [{"age": age or nothing} for age in ages], y)
    assert parameters(model) == pytest.approx(parameters(wanted))
    assert model.predict_proba_one({"age": nothing}) == pytest.approx(wanted.predict_proba_one({}))


@pytest.mark.parametrize(
    ("cell", "remedy"),
    [
        *((text, "decimal comma.*decimal point") for text in AMBIGUOUS),
        (np.inf, "None for a gap"),
        (2**53 + 1, "Subtract an offset"),
        (datetime.timedelta(1), "Make it a number"),
        (b"x", "Make it a number"),
        ([0.5], "text and whole numbers"),
        ([{"a": 1}], "text and whole numbers"),
    ],
    ids=lambda value: repr(value)[:12],
)
def test_an_unreadable_cell_is_refused_in_learning_and_under_a_known_number(cell, remedy):
    model = self_tuning().fit(ROWS, LABELS)
    for call in (model.predict_one, lambda x: model.learn_one(x, 1)):
        with pytest.raises(ValueError, match=f"at column 'age'.*{remedy}"):
            call({"age": cell})
    assert model.predict_proba_one({"sex": cell}) == model.predict_proba_one({})
    with pytest.raises(ValueError, match=f"at row 1, column 'new'.*{remedy}"):
        model.fit(pd.DataFrame({"new": pd.Series([None, cell], dtype=object)}), [0, 1])


@pytest.mark.parametrize("params", [{}, {"activation": "step", "stop_early": False}])
def test_prediction_ignores_any_cell_of_a_key_that_it_has_never_met(params):
    model = self_tuning(**params).fit(ROWS, LABELS)
    before, x = pickle.dumps(model), {"age": 30, "sex": "male"}
    cells = [*GAPS, 5, "text", "3", "x" * 81, np.inf, 10**400, [1], {}, datetime.date(2020, 1, 1)]
    records = [x | {"never seen": cell} for cell in cells]
    (z,) = model.decision_function([x])
    assert model.decision_function(records).tolist() == [z] * len(cells)
    assert list(map(model.predict_one, records)) == [z > 0] * len(cells)
    frame = pd.DataFrame([x | {"id": "17", "day": pd.Timestamp("2020-01-01"), "ratio": np.inf}])
    assert model.decision_function(frame).tolist() == [z]
    assert pickle.dumps(model) == before


def test_a_category_that_was_never_met_adds_nothing():
    model = self_tuning().fit(ROWS, LABELS)
    assert model.predict_proba_one({"sex": "other"}) == model.predict_proba_one({})


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_frame_is_read_as_its_rows_dicts(form, method):
    X = FORMS[form]()
    wanted = getattr(self_tuning(), method)(ROWS, LABELS)
    model = getattr(self_tuning(), method)(X, LABELS)
    assert (names(model), by_name(model), model.bias_) == (NAMES, by_name(wanted), wanted.bias_)
    assert wanted.decision_function(X).tolist() == wanted.decision_function(ROWS).tolist()


@pytest.mark.parametrize("form", FORMS)
def test_one_row_is_read_as_its_dict(form):
    X, model, wanted = FORMS[form](), self_tuning(), self_tuning()
    for i, label in enumerate(LABELS):
        x = X[i] if isinstance(X, list) else X[i : i + 1]
        model.learn_one(x, label)
        wanted.learn_one(ROWS[i], label)
        assert model.predict_proba_one(x) == pytest.approx(wanted.predict_proba_one(ROWS[i]))
    assert parameters(model) == parameters(wanted)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_frame_of_plain_numbers_is_read_as_its_rows_dicts(frame, method):
    columns = {"size": [0, 5, 7, 2] * 4, "flag": [1, 0, 2, 1] * 4}
    rows, y = pd.DataFrame(columns).to_dict("records"), [0, 1, 1, 0] * 4
    model = getattr(self_tuning(), method)(frame(columns), y)
    wanted = getattr(self_tuning(), method)(rows, y)
    assert names(model) == ["flag", "flag=0", "has(flag)", "has(size)", "size", "size=0"]
    assert (by_name(model), model.bias_) == (by_name(wanted), wanted.bias_)


def test_fit_lists_a_frames_features_by_its_columns_and_those_of_dicts_by_name():
    frame, y = pd.DataFrame({"z": [5, None, 7], "a": ["y", "x", "y"]}), [1, 0, 1]
    assert list(by_name(self_tuning().fit(frame, y))) == ["has(z)", "z", "a=x", "a=y"]
    rows = frame.to_dict("records")
    assert list(by_name(self_tuning().fit(rows, y))) == ["a=x", "a=y", "has(z)", "z"]


@pytest.mark.parametrize(
    "wrap", [lambda neuron: neuron, OneVsRest, MultiClass], ids=["one", "rest", "softmax"]
)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("params", [{}, {"keep": "average", "l2": 0.01}, {"fit_bias": False}])
def test_has_is_an_ordinary_feature(wrap, method, params):
    y = [0, 1, 2, 1, 0, 2] if isinstance(wrap, type) else LABELS
    model = getattr(wrap(self_tuning(**params)), method)(ROWS * 4, y * 4)
    assert (names(model), model.n_features_in_, model.coef_.all()) == (NAMES, 10, True)
    table = pd.DataFrame(TABLE, columns=NAMES)[model.feature_names_in_].to_numpy()
    z = np.squeeze(table @ model.coef_.T + model.intercept_)
    for X in (ROWS, table, scipy.sparse.csr_array(table)):
        assert model.decision_function(X) == pytest.approx(z)
    one_by_one = [list(model.predict_proba_one(x).values()) for x in ROWS]
    assert one_by_one == pytest.approx(model.predict_proba(table))
    assert model.intercept_.any() == params.get("fit_bias", True)


def test_has_shows_in_the_equation_and_the_trace(learn):
    model = learn(self_tuning(trace=True, keep="last"), ROWS * 3, LABELS * 3)
    assert "*has(age)" in str(model.boundary_)
    last = model.trace_.to_records()[-1]
    assert {name: last[f"w[{name}]"] for name in NAMES} == pytest.approx(by_name(model))


def test_fit_scales_a_measurement_by_its_own_values():
    """The ages have the mean 30 and the deviation 10. A flag is not scaled."""
    records = [{"age": 40, "n": 1}, {"age": 20, "n": 1}, {}, {"age": None}, {}]
    model = for_epochs(1, learning_rate=1, standardize=True, open_vocabulary=True, trace=True)
    first = model.fit(records, [1] * 5, classes=[0, 1]).trace_[0]  # adds (1, 1, 1), as scaled
    assert names(model) == ["age", "has(age)", "n"]
    assert [*first.weights, first.bias] == pytest.approx([1 / 10, 1 - 30 / 10, 1, 1])


@pytest.mark.parametrize(
    ("values", "is_measurement"),
    [([1, 5, 9], True), ([0, True, 1], False), ([2, 1, 1], True), ([0, None, -1, 1], True)],
)
def test_any_value_but_0_and_1_makes_a_measurement(values, is_measurement, learn):
    records = [{"k": value, "other": 1} for value in values * 3]
    model = learn(self_tuning(stop_early=False), records, np.arange(len(records)) % 2)
    assert ("has(k)" in names(model)) == is_measurement
    assert "has(k)" in names(model.learn_one({"k": 7}, 1))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(("values", "wanted"), [([5, 1, 1], ["k"]), ([0, 5, 3], ["has(k)", "k"])])
def test_a_record_of_weight_zero_does_not_decide_a_keys_kind(method, values, wanted):
    records, y, weights = [{"k": value} for value in values], [0, 0, 1], [0, 1, 1]
    model = self_tuning(stop_early=False)
    assert names(getattr(model, method)(records, y, sample_weight=weights)) == wanted
    model = self_tuning()
    for x, label, weight in zip(records, y, weights, strict=True):
        model.learn_one(x, label, sample_weight=weight)
    assert names(model) == wanted


def test_only_a_model_that_standardises_has_measurements(learn):
    model = learn(for_epochs(1, open_vocabulary=True), ROWS, LABELS)
    assert names(model) == ["age", "alone", "children", "sex=female", "sex=male"]


@pytest.mark.parametrize(
    "records",
    [[{"age": 30, "has(age)": 1}], [{"age": 30}, {"has(age)": 1}], [{"has(age)": 1}, {"age": 30}]],
)
def test_a_users_own_key_cannot_take_the_name_of_an_indicator(records, learn):
    with pytest.raises(
        ValueError, match=r"'has\(age\)'.*(name of a feature|name already).*[Rr]ename"
    ):
        learn(self_tuning(), [{"a": 1, "b": 1, "c": 1}, *records], [0] + [1] * len(records))


def test_prediction_refuses_an_indicator_too_but_the_name_is_free_beside_a_count():
    with pytest.raises(ValueError, match=r"'has\(age\)' has the name of a feature"):
        self_tuning().fit(ROWS, LABELS).predict_one({"has(age)": 1})
    assert names(self_tuning().learn_one({"dog": 1, "has(dog)": 1}, 1)) == ["dog", "has(dog)"]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"deck": pd.Categorical([1, 3, None, 3])}),
        pd.DataFrame({"deck": [1, 3, None, 3]}).astype("category"),  # the gap makes them floats
        pl.DataFrame({"deck": ["1", "3", None, "3"]}, {"deck": pl.Categorical}),
        pl.DataFrame({"deck": ["1", "3", None, "3"]}, {"deck": pl.Enum(["1", "2", "3"])}),
        pa.table({"deck": pa.array([1, 3, None, 3]).dictionary_encode()}),
    ],
    ids=range(5),
)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_key_that_a_frame_marked_as_a_category_stays_one(frame, method, tmp_path):
    first = getattr(self_tuning(), method)(frame, [0, 1, 0, 1])
    assert names(first) == ["deck=1", "deck=3"]
    z = by_name(first)["deck=3"] + first.bias_
    first.save(tmp_path / "model.json")
    for model in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(first)), first):
        records = [{"deck": cell} for cell in (3, 3.0, "3", np.int8(3), np.float32(3))]
        assert model.decision_function(records) == pytest.approx([z] * 5)
        assert model.decision_function(pd.DataFrame({"deck": [3]})) == pytest.approx([z])
        assert model.predict_proba_one({"deck": 3})[1] == pytest.approx(1 / (1 + np.exp(-z)))
        assert names(model.learn_one({"deck": 2}, 0)) == ["deck=1", "deck=2", "deck=3"]
    assert names(first.fit([{"deck": 1}, {"deck": 3}], [0, 1])) == ["deck", "has(deck)"]


def test_a_key_that_was_learnt_as_a_number_is_predicted_as_one_from_a_category():
    frame = pd.DataFrame({"deck": [2, 3, 4]})
    model = self_tuning().fit(frame, [0, 1, 1])
    z = model.decision_function(frame)
    assert model.decision_function(frame.astype("category")) == pytest.approx(z)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_whole_number_keys_become_names_if_the_first_call_has_text_or_gaps(method):
    text = pd.DataFrame([[2, "a"], [3, "b"]])
    assert names(getattr(self_tuning(), method)(text, [0, 1])) == ["0", "1=a", "1=b", "has(0)"]
    gaps = [{7: 2}, {7: None}]
    model = getattr(self_tuning(), method)(gaps, [0, 1])
    assert (names(model), model.predict_one({7: 2})) == (["7", "has(7)"], 0)
    unscaled = for_epochs(1, learning_rate=1, open_vocabulary=True)  # where a gap is just a 0
    assert str(getattr(unscaled, method)(gaps, [1, 0]).boundary_) == "2*x[7] = 0"


@pytest.mark.parametrize("cell", ["a", None, np.nan])
def test_whole_number_keys_take_no_text_or_gap_later(cell):
    model = self_tuning().fit([{7: 2}, {7: 3}], [0, 1])
    for call in (model.predict_one, lambda x: model.learn_one(x, 1)):
        with pytest.raises(ValueError, match=r"column 7.*whole numbers.*rename\(columns=str\)"):
            call({7: cell})


def test_the_vocabulary_cannot_be_closed_once_it_has_measurements():
    model = self_tuning().learn_one({"age": 30}, 1).set_params(open_vocabulary=False)
    with pytest.raises(ValueError, match=r"has\(age\).*needs open_vocabulary=True"):
        model.learn_one({"age": 40}, 0)
    counts = Perceptron(open_vocabulary=True).learn_one({"go": 1}, 1)
    counts.set_params(open_vocabulary=False)
    assert names(counts.learn_one({"go": 2}, 0)) == ["go"]


RAW_TABLES = [
    [{"c": "a"}, {"c": "b"}],
    [{"c": 2}, {"c": None}],
    [{"c": 2}, {"c": np.nan}],
    [{"c": 2}, {"c": ""}],
    [{"c": 2}, {}],
    *(frame({"c": ["a", "b"]}) for frame in (pd.DataFrame, pl.DataFrame, pa.table)),
    *(frame({"c": [2, None]}) for frame in (pd.DataFrame, pl.DataFrame, pa.table)),
    pd.DataFrame({"c": pd.Categorical([1, 2])}),
    pd.DataFrame({"c": pd.array([True, None])}),
    pd.DataFrame({"c": pd.arrays.SparseArray([2, np.nan])}),
    pl.DataFrame({"c": [2.0, np.nan]}),
    [namedtuple("Row", "c")(cell) for cell in "ab"],
]


@pytest.mark.parametrize("X", RAW_TABLES, ids=range(len(RAW_TABLES)))
def test_a_refusal_of_text_or_a_gap_names_a_call_that_works(X):
    trained = Perceptron().fit([{"c": 1}, {"c": -1}], [1, 0])
    models = [Perceptron(), Perceptron(activation="sigmoid"), MultiClass(), OneVsRest()]
    calls = [KernelPerceptron().fit, trained.score, trained.partial_fit]
    for call in [*calls, *(model.fit for model in models)]:
        with pytest.raises(ValueError, match="open_vocabulary=True") as caught:
            call(X, [0, 1])
    (advice,) = re.findall(r"Perceptron\(.*?\)", str(caught.value))
    assert eval(advice).fit(X, [0, 1]).predict(X).tolist() == [0, 1]


@pytest.mark.parametrize("cell", ["a", "", None, np.nan, pd.NA], ids=repr)
def test_so_does_a_refusal_of_one_record_or_of_a_list(cell):
    model = Perceptron().fit([{"c": 1}, {"c": -1}], [1, 0])
    for x in ({"c": cell}, pd.Series({"c": cell}), [cell]):
        for call in (model.predict_one, lambda x: model.learn_one(x, 1)):
            with pytest.raises(ValueError, match="open_vocabulary=True"):
                call(x)
    with pytest.raises(ValueError, match="open_vocabulary=True"):
        Perceptron().fit([[1], [cell]], [0, 1])


def test_an_array_for_a_model_with_measurements_is_sent_back_to_names():
    model = Perceptron(activation="sigmoid", open_vocabulary=True).learn_one({"a": 5, "b": 7}, 1)
    with pytest.raises(ValueError, match=r"has\(age\).*2 features.*expecting 4.*data frame"):
        model.predict(np.ones((1, 2)))


def test_a_frame_with_no_known_column_is_refused_in_prediction():
    frame = pd.DataFrame({"sex": ["f", "m"], "age": [30, None]})
    model = Perceptron(open_vocabulary=True).fit(frame.to_dict("records"), [1, 0])
    with pytest.raises(ValueError, match=r"none of the columns \['Sex', 'Age'\].*'age'"):
        model.predict(frame.rename(columns=str.title))
    assert model.predict(pd.DataFrame({"sex": ["x"]})).shape == (1,)
