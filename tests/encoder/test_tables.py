"""Frames by column, their refusals, and the limits of a record."""

import datetime
import functools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import by_name, peak_bytes, self_tuning
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_selection import SelectFromModel

from perceptron import OneVsRest, Perceptron, load

methods = pytest.mark.parametrize("method", ["fit", "partial_fit"])
EVENTS = [
    {"day": datetime.datetime(2020, 1, 2, 3), "tags": ["a", "b"], "user": {"age": 30, "os": "x"}},
    {"day": None, "tags": [], "user": {"age": None, "os": "y"}},
    {"day": datetime.datetime(2021, 5, 6, 7), "tags": None, "user": {"age": 0, "os": "x"}},
]


@methods
@pytest.mark.parametrize(
    "make",
    [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist, pd.json_normalize],
    ids=["pandas", "polars", "arrow", "flattened"],
)
def test_dates_lists_and_inner_records_in_a_frame(method, make):
    model, wanted = (getattr(self_tuning(), method)(X, [0, 1, 1]) for X in (make(EVENTS), EVENTS))
    assert by_name(model) == by_name(wanted)
    assert model.predict_proba(make(EVENTS)).tolist() == wanted.predict_proba(EVENTS).tolist()


def word_counts(rng, n_rows, n_columns):
    counts = rng.integers(1, 4, (n_rows, n_columns)) * (rng.random((n_rows, n_columns)) < 0.1)
    return pd.DataFrame(counts, columns=[f"w{j}" for j in range(n_columns)])


@pytest.mark.parametrize(
    "params", [{}, {"standardize": False}, {"mode": "batch", "standardize": True}]
)
@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("first", ["fit", "partial_fit"])
def test_a_frame_that_is_mostly_zero_equals_its_dicts(params, is_sparse, first, rng):
    frame = word_counts(rng, 60, 12).astype(float)
    frame["w0"] = rng.integers(0, 9, 60)  # seldom zero
    frame.loc[[0, 40], "w1"] = np.nan
    frame.loc[30:, "w2"] = 2  # whose zeros stop being the rule
    rows, y, weights = frame.to_dict("records"), rng.integers(0, 2, 60), rng.choice([0, 1, 2], 60)
    if is_sparse:
        frame = frame.astype(dict.fromkeys(frame.columns[1:], pd.SparseDtype(float, 0)))
    models = []
    for X in (frame.assign(kind="a"), [row | {"kind": "a"} for row in rows]):
        model = self_tuning(max_epochs=2, stop_early=False, **params)
        getattr(model, first)(X[:20], y[:20], sample_weight=weights[:20])
        models.append(model.partial_fit(X[20:], y[20:], sample_weight=weights[20:]))
    assert by_name(models[0]) == pytest.approx(by_name(models[1]), rel=1e-12)
    z = models[0].decision_function(frame.assign(kind=None))
    assert z.tolist() == models[0].decision_function(rows).tolist()


def test_the_zeros_of_a_wide_frame_take_no_memory(rng):
    frame = pd.DataFrame(np.eye(1000, 300, k=-700) * 2).rename(columns=str)
    model = self_tuning(max_epochs=1, stop_early=False, engine="numpy")
    y = np.arange(1000) % 2
    for call in (model.fit, model.partial_fit, model.score):
        assert peak_bytes(call, frame, y) < 1.5 * frame.size * 8  # three cells would take 36 bytes


def test_a_long_frame_is_predicted_in_blocks_as_its_rows_are(rng):
    frame = pd.DataFrame({"n": rng.integers(0, 5, 50_000), "t": rng.choice(["a", "b c"], 50_000)})
    model = self_tuning().fit(frame[:40], frame.n[:40] > 2)
    z = model.decision_function(frame)
    assert z[-20:].tolist() == model.decision_function(frame[-20:].to_dict("records")).tolist()
    assert model.predict(frame[:0]).shape == (0,)


@methods
def test_a_frame_that_lacks_a_column_is_refused_in_prediction(method, tmp_path):
    frame = pd.DataFrame({"sex": ["f", "m"], "age": [30, 40], "empty": [None, None]})
    getattr(self_tuning(), method)(frame, [1, 0]).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json").learn_one({"new": 1}, 1)
    with pytest.raises(ValueError, match=r"lacks the columns \['age'\].*X\['age'\] = None"):
        model.predict(frame.rename(columns={"age": "Age"}))
    z = model.decision_function([{"sex": "f"}, {"sex": "m"}])
    assert model.decision_function(frame[["sex"]].assign(age=None)).tolist() == z.tolist()


@pytest.mark.parametrize("model", [self_tuning(), Perceptron()], ids=["open", "closed"])
def test_a_refusal_names_every_unusable_column(model):
    frame = pd.DataFrame({"a": ["1,5", "2"], "good": [1, 2], "b": ["3", "2,5"]})
    frame["wait"] = pd.to_timedelta([1, 2], "h")
    with pytest.raises(ValueError, match="'a'.*'b'.*'wait'") as caught:
        model.fit(frame, [0, 1])
    assert "good" not in str(caught.value)


def test_intervals_are_the_same_categories_with_a_gap_among_them():
    def binned(ages):
        return pd.DataFrame({"age": pd.cut(ages, [0, 17, 60, 100])})

    model = self_tuning().fit(binned([5, 30, 80] * 3), [1, 0, 1] * 3)
    assert list(by_name(model)) == ["age=(0, 17]", "age=(17, 60]", "age=(60, 100]"]
    z = model.decision_function(binned([5, 30])).tolist()
    with_gap = binned([5, 30, np.nan])
    for X in (with_gap, with_gap.to_dict("records")):
        assert model.decision_function(X).tolist() == [*z, model.bias_]


def test_a_field_that_a_named_tuple_renamed_is_refused():
    frame = pd.DataFrame({"age": [30, 40], "home port": ["a", "b"]})
    model = self_tuning().fit(frame, [0, 1])
    with pytest.raises(ValueError, match="field '_1'.*to_dict"):
        model.predict(list(frame.itertuples(index=False)))


def test_a_selector_picks_the_column_with_the_signal():
    frame = pd.DataFrame({"z": [5, -5, 4, -4], "m": [0.1, np.nan, 0.1, 0.1], "a": [0.1] * 4})
    selector = SelectFromModel(Perceptron(open_vocabulary=True), max_features=1)
    assert selector.fit(frame, [1, 0, 1, 0]).get_support().tolist() == [True, False, False]


def test_refusals_that_name_another_tool():
    with pytest.raises(ValueError, match="scikit-learn's OneVsRestClassifier"):
        OneVsRest().fit([[1], [2]], [[0, 1], [1, 1]])
    with pytest.raises(ValueError, match="An array has no names") as caught:
        BaggingClassifier(self_tuning()).fit(pd.DataFrame({"a": [1, np.nan] * 9}), [0, 1] * 9)
    assert "Perceptron(" not in str(caught.value)
    with pytest.raises(ValueError, match="learns only from named keys"):
        self_tuning().learn_one({"a": 1}, 1).partial_fit([[2]], [0])


def test_a_name_that_the_model_has_already_is_named_as_the_cause():
    model = self_tuning().learn_one({"has(price)": 1, "a": 1}, 1).learn_one({"a": 1}, 0)
    with pytest.raises(ValueError, match=r"'price' needs .*'has\(price\)'.* that name already"):
        model.learn_one({"price": 9.5}, 0)


def nested(levels, width=1):
    return functools.reduce(lambda inner, _: dict.fromkeys("ab"[:width], inner), range(levels), 1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nested(33), "over 32 levels"),
        (lambda: nested(30, width=2), "over 100,000"),
        (lambda: {"a": list(range(100_001))}, "over 100,000"),
        (lambda: dict.fromkeys(map(str, range(100_001)), 1), "over 100,000"),
        (lambda: {"a": "x " * 500_001}, "over 1,000,000 characters"),
        (lambda: {"k" * 1001: "two words"}, "key of over 1,000"),
    ],
    ids=["deep", "doubling", "items", "keys", "text", "key"],
)
def test_a_record_past_a_limit_is_refused(make, message):
    model, x = self_tuning().learn_one(nested(32), 1), make()
    before = pickle.dumps(model)
    for call in (model.predict_one, lambda x: model.learn_one(x, 0), lambda x: model.fit([x], [1])):
        with pytest.raises(ValueError, match=f"{message}.*past the limit"):
            call(x)
    assert pickle.dumps(model) == before


def test_arrow_categories_in_several_chunks_and_from_polars():
    parts = [
        pl.DataFrame({"k": cells}, {"k": pl.Categorical}) for cells in (["a", None], ["b", "a"])
    ]
    table = pa.concat_tables([pa.table(part) for part in parts])
    rows, y = [{"k": cell} for cell in ("a", None, "b", "a")], [1, 0, 0, 1]
    assert by_name(self_tuning().fit(table, y)) == by_name(self_tuning().fit(rows, y))


def test_one_instant_in_two_time_zones_has_two_hours():
    moments = map(datetime.datetime.fromisoformat, ["2020-01-01T12:00Z", "2020-01-01T13:00+01:00"])
    model = self_tuning().fit(pd.DataFrame({"k": pd.Series(moments, dtype=object)}), [0, 1])
    assert {"k.hour=12", "k.hour=13"} <= by_name(model).keys()


def test_fit_names_a_value_whose_square_overflows():
    with pytest.raises(ValueError, match="its square overflows"):
        self_tuning().fit([{"k": 1e200}, {"k": 3}], [0, 1])
