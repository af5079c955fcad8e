"""What an open vocabulary makes of text, gaps and frames, and what the other models say to them."""

import datetime
import io
import pickle
import re
from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from cases import by_name, for_epochs, parameters, self_tuning

from perceptron import KernelPerceptron, MultiClass, OneVsRest, Perceptron, load

GAPS = [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT, "", " \t"]
PEOPLE = {
    "sex": ["male", "female", None, "female", " ", "male"],
    "age": [22.0, None, 26.5, 35.0, 0.0, 54.0],
    "children": [1, 0, 3, None, 2, 0],
    "alone": [False, True, None, True, False, True],
    "cabin": [None] * 6,
}
ROWS = [dict(zip(PEOPLE, row, strict=True)) for row in zip(*PEOPLE.values(), strict=True)]
LABELS = [0, 1, 1, 1, 0, 0]
NAMES = ["age", "alone", "children", "has(age)", "sex=female", "sex=male"]
TABLE = [  # the same records, written out under those names
    [22, 0, 1, 1, 0, 1],
    [0, 1, 0, 0, 1, 0],
    [26.5, 0, 3, 1, 0, 0],
    [35, 1, 0, 1, 1, 0],
    [0, 0, 2, 0, 0, 0],
    [54, 1, 0, 1, 0, 1],
]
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
        (" New York\n", {"k=New York": 1}),
        ("größe=3", {"k=größe=3": 1}),
        ("1st", {"k=1st": 1}),
        ("1.2.3", {"k=1.2.3": 1}),
        ("Infinity", {"k=Infinity": 1}),
        ("x" * 80, {f"k={'x' * 80}": 1}),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_the_feature_that_a_cell_gives(cell, features, learn):
    """At rate 1 with no bias, each of these two mistakes adds its record to the weights."""
    model = for_epochs(1, learning_rate=1, fit_bias=False, open_vocabulary=True)
    learn(model, [{"first": 1}, {"k": cell}], [1, 1])
    assert by_name(model) == {"first": 1} | features
    z = sum(value**2 for value in features.values())
    assert model.decision_function([{"k": cell}]).tolist() == [z]
    assert model.predict_one({"k": cell}) == (z > 0)


@pytest.mark.parametrize("nothing", [0, False, -0.0, None, np.nan, pd.NA, ""], ids=repr)
def test_zero_and_a_gap_are_the_same_as_an_absent_key(nothing, learn):
    ages = [None, 30, 41, None, 25, 60, 33, 19, 47, None, 52, 28, 36]
    y = [age is None or age > 40 for age in ages]
    absent = [{"age": age} if age else {} for age in ages]
    wanted = learn(self_tuning(), absent, y)
    model = learn(self_tuning(), [{"age": age or nothing} for age in ages], y)
    assert parameters(model) == pytest.approx(parameters(wanted))
    assert model.predict_proba_one({"age": nothing}) == pytest.approx(wanted.predict_proba_one({}))


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        *((text, "Convert it to float; or mark it") for text in ["3", " -2.5 ", "1e3", "007"]),
        *((text, "reads as a number") for text in ["3,5", "1,200.50", ".5"]),
        ("x" * 81, "over 80 characters.*Count its words"),
    ],
    ids=lambda value: value[:10],
)
def test_text_that_is_no_category_is_refused_with_the_remedy(text, remedy):
    model = self_tuning().fit(ROWS, LABELS)
    for key in ("sex", "age"):
        for call in (model.predict_one, lambda x: model.learn_one(x, 1)):
            with pytest.raises(ValueError, match=f"at column '{key}'.*{remedy}"):
                call({key: text})
        with pytest.raises(ValueError, match=f"at row 1, column '{key}'.*{remedy}"):
            model.fit(pd.DataFrame({key: [None, text]}), [0, 1])


def test_the_remedies_for_a_number_as_text_work():
    frame = pd.DataFrame({"zip": ["007", "10", "007"]})
    assert names(self_tuning().fit(frame.astype(float), [0, 1, 0])) == ["has(zip)", "zip"]
    assert names(self_tuning().fit(frame.astype("category"), [0, 1, 0])) == ["zip=007", "zip=10"]
    assert names(self_tuning().learn_one({"zip=007": 1}, 0)) == ["zip=007"]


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
    assert names(model) == ["flag", "has(size)", "size"]
    assert (by_name(model), model.bias_) == (by_name(wanted), wanted.bias_)


def test_a_frame_of_plain_numbers_keeps_its_order_unless_it_could_bring_a_measurement():
    flags, y = pd.DataFrame({"z": [1, 0, 1], "a": [0, 1, 0]}), [1, 0, 1]
    assert list(by_name(self_tuning().fit(flags, y).partial_fit(flags, y))) == ["z", "a"]
    assert list(by_name(Perceptron(open_vocabulary=True).fit(flags * 5, y))) == ["z", "a"]
    assert list(by_name(self_tuning().fit(flags * [5, 1], y))) == ["a", "has(z)", "z"]


@pytest.mark.parametrize(
    "wrap", [lambda neuron: neuron, OneVsRest, MultiClass], ids=["one", "rest", "softmax"]
)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("params", [{}, {"keep": "average", "l2": 0.01}, {"fit_bias": False}])
def test_has_is_an_ordinary_feature(wrap, method, params):
    y = [0, 1, 2, 1, 0, 2] if isinstance(wrap, type) else LABELS
    model = getattr(wrap(self_tuning(**params)), method)(ROWS * 4, y * 4)
    assert (names(model), model.n_features_in_, model.coef_.all()) == (NAMES, 6, True)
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
    """The ages have the mean 30 and the deviation 10. The counts' root mean square is 5."""
    records = [{"age": 40, "n": 1}, {"age": 20, "n": 7}, {}, {"age": None}, {}]
    model = for_epochs(1, learning_rate=1, standardize=True, open_vocabulary=True, trace=True)
    first = model.fit(records, [1] * 5, classes=[0, 1]).trace_[0]  # adds (1, 1, 1/5), as scaled
    assert names(model) == ["age", "has(age)", "n"]
    assert [*first.weights, first.bias] == pytest.approx([1 / 10, 1 - 30 / 10, 1 / 25, 1])


@pytest.mark.parametrize(
    ("values", "is_measurement"),
    [([1, 5, 9], False), ([0, True, 5], False), ([2, 1, 1], True), ([0, None, -1, 1], True)],
)
def test_the_first_non_zero_value_decides_a_keys_kind(values, is_measurement, learn):
    records = [{"k": value, "other": 1} for value in values * 3]
    model = learn(self_tuning(stop_early=False), records, np.arange(len(records)) % 2)
    assert ("has(k)" in names(model)) == is_measurement
    assert ("has(k)" in names(model.learn_one({"k": 7}, 1))) == is_measurement


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(("values", "wanted"), [([5, 1, 3], ["k"]), ([1, 5, 3], ["has(k)", "k"])])
def test_a_record_of_weight_zero_does_not_decide_a_keys_kind(method, values, wanted):
    records, y, weights = [{"k": value} for value in values], [0, 0, 1], [0, 1, 1]
    assert names(getattr(self_tuning(), method)(records, y, sample_weight=weights)) == wanted
    model = self_tuning()
    for x, label, weight in zip(records, y, weights, strict=True):
        model.learn_one(x, label, sample_weight=weight)
    assert names(model) == wanted


def test_only_a_model_that_standardises_has_measurements(learn):
    model = learn(for_epochs(1, open_vocabulary=True), ROWS, LABELS)
    assert names(model) == [name for name in NAMES if name != "has(age)"]


@pytest.mark.parametrize(
    "records",
    [[{"age": 30, "has(age)": 1}], [{"age": 30}, {"has(age)": 1}], [{"has(age)": 1}, {"age": 30}]],
)
def test_a_users_own_key_cannot_take_the_name_of_an_indicator(records, learn):
    with pytest.raises(ValueError, match=r"'has\(age\)' has the name of a feature.*rename it"):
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
    assert names(first.fit([{"deck": 1}, {"deck": 3}], [0, 1])) == ["deck"]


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
    counts = self_tuning().learn_one({"go": 1}, 1).set_params(open_vocabulary=False)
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
    with pytest.raises(ValueError, match=r"has\(age\).*data frame.*2 features.*expecting 4"):
        model.predict(np.ones((1, 2)))


def test_a_frame_with_no_known_column_is_refused_in_prediction():
    frame = pd.DataFrame({"sex": ["f", "m"], "age": [30, None]})
    model = Perceptron(open_vocabulary=True).fit(frame, [1, 0])
    with pytest.raises(ValueError, match=r"none of the columns \['Sex', 'Age'\].*'age'"):
        model.predict(frame.rename(columns=str.title))
    assert model.predict(pd.DataFrame({"sex": ["x"]})).shape == (1,)
