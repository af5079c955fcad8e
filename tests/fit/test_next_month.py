"""A model is trained on the past, and asked about records that it could not have met."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from cases import by_name, for_epochs, noisy, parameters, self_tuning, warning_of
from sklearn.metrics import log_loss

from perceptron import MultiClass, OneVsRest, Perceptron, load

methods = pytest.mark.parametrize("method", ["fit", "partial_fit"])


def sigmoid(**params):
    return Perceptron(activation="sigmoid", **params)


def every(n, n_rows):
    """Give labels of which each nth is True, so that nothing else can tell them."""
    return np.arange(n_rows) % n == n // 2


# The bias carries the classes' shares.


def test_fit_starts_the_bias_at_the_prior():
    """The weights are 3 and 1, so the counts are 3.5 and 1.5."""
    trace = (
        for_epochs(1, activation="sigmoid", trace=True)
        .fit([[1], [2], [3]], [0, 0, 1], [1, 2, 1])
        .trace_
    )
    assert trace[0].z == pytest.approx(math.log(1.5 / 3.5))
    for text in (str(trace), trace.explain(), str(trace.by_epoch())):
        assert text.count("the bias starts at ln(1.5/3.5), which is -0.847298") == 1


@pytest.mark.parametrize(
    "params",
    [{"learning_rate": 0.1}, {"initial_bias": 1}, {"initial_weights": [0]}, {"fit_bias": False}],
)
def test_a_start_or_a_rate_of_the_users_own_is_kept(params):
    model = for_epochs(1, activation="sigmoid", trace=True, **params)
    for method in (model.fit, type(model)(**model.get_params()).partial_fit):
        trace = method([[1], [2], [3]], [0, 0, 1]).trace_
        assert trace[0].z == params.get("initial_bias", 0)
        assert "ln(" not in trace.explain()


def test_a_stream_goes_on_from_the_counts_of_fit(tmp_path):
    model = for_epochs(1, activation="sigmoid", standardize=False).fit([[1], [2], [3]], [0, 0, 1])
    model.save(tmp_path / "model.json")
    model = load(tmp_path / "model.json").set_params(trace=True)
    before = model.bias_
    (step,) = model.learn_one([1], 1).trace_
    assert "prior = ln(2.5/2.5) - ln(1.5/2.5) = 0.510826" in step.explain()
    assert model.bias_ == pytest.approx(before + step.rate * step.error + math.log(2.5 / 1.5))
    assert "also add (0.510826) to the bias" in str(model.trace_.worksheet())


@methods
def test_a_new_level_or_a_gap_leaves_a_rare_class_its_share(method, engine):
    frame = pd.DataFrame({"when": "2026-01-31", "shop": "A", "age": 18 + np.arange(1500) % 61})
    frame.loc[7, "age"] = 0
    model = self_tuning(engine=engine, stop_early=False)
    getattr(model, method)(frame, every(25, 1500))
    usual = {"when": "2026-01-31", "shop": "A", "age": 48}
    changes = [{}, {"when": "2026-02-01"}, {"shop": "B"}, {"age": None}]
    chances = model.predict_proba([{}, *(usual | change for change in changes)])[:, 1]
    assert chances == pytest.approx([0.04] * 5, rel=1 / 3)


@methods
@pytest.mark.parametrize(
    "wrap", [OneVsRest, MultiClass, lambda neuron: MultiClass(neuron, open_classes=True)]
)
def test_so_it_does_among_many_classes(method, wrap):
    y = np.where(every(25, 1000), 0, 1 + every(4, 1000))
    model = getattr(wrap(self_tuning(stop_early=False)), method)([{"shop": "A"}] * 1000, y)
    for chances in model.predict_proba([{"shop": "A"}, {"shop": "B"}]):
        assert chances == pytest.approx(np.bincount(y) / 1000, rel=1 / 3)


def test_a_new_class_joins_at_its_prior():
    """After three records of one class, the counts are 3.5 and 0.5."""
    model = MultiClass(self_tuning(), open_classes=True).partial_fit([{}] * 3, ["a"] * 3)
    model.learn_one({}, "a", classes=["b"], sample_weight=0)
    assert model.predict_proba_one({}) == pytest.approx({"a": 3.5 / 4, "b": 0.5 / 4})


# The number of passes.


def test_a_noisy_table_gets_few_passes_and_a_clean_one_many(rng):
    X = rng.normal(size=(150, 60))
    assert sigmoid().fit(X, X[:, 0] + 2 * rng.normal(size=150) > 0).n_epochs_ <= 4
    assert sigmoid().fit(X[:60, :1], X[:60, 0] > 0).n_epochs_ >= 16


@pytest.mark.parametrize("seed", [lambda: 3, lambda: np.random.default_rng(3)], ids=["int", "rng"])
def test_only_the_chosen_run_shows(seed, rng):
    X, y = noisy(rng, 60, 2)
    chosen = sigmoid(trace=True, random_state=seed()).fit(X, y)
    given = sigmoid(trace=True, random_state=seed(), max_epochs=chosen.n_epochs_).fit(X, y)
    assert chosen.n_epochs_ in (2, 4, 8, 16, 32, 64)
    assert chosen.trace_.to_records() == given.trace_.to_records()
    assert (chosen.losses_, chosen.mistakes_) == (given.losses_, given.mistakes_)


@pytest.mark.parametrize(
    ("n_rows", "weight", "searches"),
    [
        (49, 1, False),
        (50, 1, True),
        (50, 0.5, True),
        (50, 2, False),
        (20_000, 1, True),
        (20_001, 1, False),
    ],
)
def test_which_tables_are_searched(n_rows, weight, searches):
    assert sigmoid()._settings().searches_passes(n_rows, weight * n_rows) == searches


def test_classes_too_small_to_spare_a_record_keep_twenty_passes():
    model = MultiClass(sigmoid()).fit(np.eye(20).repeat(3, axis=0), np.arange(60) // 3)
    assert model.n_epochs_ == 20


def test_the_progress_bar_covers_the_search(capsys, rng):
    model = sigmoid(progress=True).fit(*noisy(rng, 60, 2))
    n_done, total = capsys.readouterr().err.split("\r")[-1].split("| ")[1].split()[0].split("/")
    assert n_done == total
    assert int(total) - model.n_epochs_ in (model.n_epochs_, 2 * model.n_epochs_)


def test_held_out_records_tell_a_rare_signal_from_noise(rng):
    X = rng.normal(size=(2000, 85))
    y = 0.7 * X[:, 0] + rng.logistic(size=2000) > 3
    model = sigmoid(l2=0.03).fit(X, y)  # with no warning
    assert not model.predict(X).any()
    message = warning_of(model, X[:, 1:], y)
    assert "held-out log loss" in message
    assert "a larger l2" in message


# Dates.


@methods
def test_the_noise_of_a_week_is_no_trend(method, engine, rng):
    seconds = pd.to_timedelta(np.sort(rng.integers(0, 7 * 86400, 600)), "s")
    frame = pd.DataFrame({"at": pd.Timestamp("2026-01-05") + seconds, "x": rng.normal(size=600)})
    y = 2 * frame.x + rng.logistic(size=600) > 0
    model = getattr(self_tuning(engine=engine), method)(frame, y)
    later = frame.assign(at=frame["at"] + pd.Timedelta(weeks=52))
    now = log_loss(y, model.predict_proba(frame))
    assert log_loss(y, model.predict_proba(later)) == pytest.approx(now, abs=0.01)


def test_a_date_is_scaled_by_a_year_and_a_number_is_not():
    """Both are 1 from their mean, so the first update is 1/365² for one, and 1 for the other."""
    records = [{"day": "2026-01-03", "n": 7}, {"day": "2026-01-01", "n": 5}]
    model = for_epochs(1, learning_rate=1, standardize=True, open_vocabulary=True, trace=True)
    first = model.fit(records, [1, 0]).trace_[0]
    weights = dict(zip(model.feature_names_in_, first.weights, strict=True))
    assert (weights["day"], weights["n"]) == pytest.approx((1 / 365**2, 1))


def test_a_stream_of_dates_is_the_same_however_it_is_cut_or_saved(engine, rng):
    days = pd.date_range("2026-01-01", periods=30).strftime("%Y-%m-%d")
    records = [{"n": 2, "user": {"since": day}} for day in [None, None, *days]]
    y = rng.integers(0, 2, 32)
    wanted = by_name(self_tuning(engine=engine).partial_fit(pd.DataFrame(records), y))
    model = self_tuning(engine=engine)
    for row, (x, label) in enumerate(zip(records, y, strict=True)):
        model.learn_one(x, label)
        if row == 4:
            model = pickle.loads(pickle.dumps(model))
    assert by_name(model) == wanted


@methods
def test_a_unix_time_under_a_key_of_dates_is_refused(method):
    model = self_tuning(stop_early=False)
    getattr(model, method)([{"at": "2026-01-05"}, {"at": "2026-03-09"}, {"at": 0}], [0, 1, 0])
    event = {"at": 1767571200000}
    calls = [
        lambda: model.predict_proba_one(event),
        lambda: model.predict(pd.DataFrame([event])),
        lambda: model.learn_one(event, 1),
        lambda: self_tuning().partial_fit([{"at": "2026-01-05"}, event], [0, 1]),
    ]
    for call in calls:
        with pytest.raises(ValueError, match="1767571200000.* dates, at .*column 'at'"):
            call()
    mended = {"at": pd.to_datetime(event["at"], unit="ms")}
    assert model.predict_proba_one(mended) == model.predict_proba_one({"at": "2026-01-05"})


# Chunks and records of later months.


def test_a_chunk_that_is_sorted_by_label_does_no_harm(rng):
    X = rng.normal(size=(1500, 2))
    y = X[:, 0] + rng.logistic(size=1500) > 2
    model = sigmoid(max_epochs=2).fit(X[:500], y[:500])
    order = 500 + np.argsort(y[500:])
    model.partial_fit(X[order], y[order])
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.04)


@pytest.mark.parametrize(
    ("labels", "params", "is_shuffled"),
    [
        ([1] * 50 + [0] * 50, {}, True),
        ([1] * 50 + [0] * 49, {}, False),
        ([1] * 50 + [0] * 50 + [1], {}, False),
        ([1] * 100, {}, False),
        ([1] * 50 + [0] * 50, {"shuffle": False}, False),
        ([1] * 50 + [0] * 50, {"learning_rate": 0.1}, False),
        ([1] * 50 + [0] * 50, {"learning_rate": 0.1, "shuffle": True}, True),
    ],
)
def test_which_chunks_are_shuffled(labels, params, is_shuffled):
    model = sigmoid(trace=True, **params).partial_fit(np.ones((len(labels), 1)), labels)
    rows = [step.row for step in model.trace_]
    assert sorted(rows) == list(range(len(labels)))
    assert (rows != sorted(rows)) == is_shuffled


def test_a_shuffled_chunk_is_a_stream_in_that_order(rng):
    frame = pd.DataFrame(rng.integers(0, 4, (100, 3)) * (rng.random((100, 3)) < 0.4)).add_prefix(
        "w"
    )
    y = np.arange(100) >= 70
    rows = [step.row for step in self_tuning(trace=True).partial_fit(frame, y).trace_]
    wanted = self_tuning().partial_fit(frame.iloc[rows], y[rows])
    assert parameters(self_tuning().partial_fit(frame, y)) == parameters(wanted)


def test_a_dict_with_no_known_key_is_refused_by_a_model_of_a_frame():
    model = self_tuning().fit(pd.DataFrame({"age": [20, 60], "city": ["a", "b"]}), [0, 1])
    wrapped = {"data": {"age": 30, "city": "a"}}
    for call in (model.predict_one, model.explain_one, lambda x: model.predict([{"age": 3}, x])):
        with pytest.raises(ValueError, match=r"none of the keys \['data'\].*\['age', 'city'\]"):
            call(wrapped)
    assert model.predict_proba_one({"city": "new"}) == model.predict_proba_one({})


def test_a_model_of_a_frame_with_no_header_knows_the_numbers_of_its_columns():
    frame = pd.DataFrame([[20, "a"], [60, "b"]])
    model = self_tuning().fit(frame, [0, 1])
    assert model.predict([{0: 20}, {0: 60}]).tolist() == [0, 1]


@pytest.mark.parametrize("share", [0.03, 0.2, 0.5])
@pytest.mark.parametrize("code", ["-999", "9999-12-31"])
def test_a_code_for_a_gap_is_named(code, share, rng):
    ages = rng.integers(20, 60, 400)
    y = (ages - 40) / 8 + rng.logistic(size=400) > 0
    cells = ages.tolist() if code == "-999" else [f"{1950 + age}-06-15" for age in ages]
    is_gap = rng.random(400) < share
    frame = pd.DataFrame({"k": cells}).mask(is_gap[:, np.newaxis], -999 if code == "-999" else code)
    message = warning_of(self_tuning(), frame, y)
    assert f"X has {code} at row {is_gap.argmax()}, column 'k'" in message
    assert f"in {is_gap.sum() - 1} other rows" in message
    assert (
        self_tuning().fit(frame.mask(is_gap[:, np.newaxis]), y).score(frame[~is_gap], y[~is_gap])
        > 0.7
    )


def test_so_is_one_of_several_codes(rng):
    ages = rng.integers(20, 60, 400)
    cells = np.where(rng.random(400) < 0.1, rng.choice([997, 998, 999], 400), ages)
    assert "X has 999 at row" in warning_of(sigmoid(), cells[:, np.newaxis], ages > 40)


def test_a_flag_is_as_important_as_its_weight_times_its_deviation():
    """One batch from zero adds up the high class's inputs: 1 for each flag, and for n."""
    records = [{"rare": 1, "common": 1, "n": 9}, {"common": 1, "n": 7}, {"n": 9}, {"n": 7}]
    model = for_epochs(1, learning_rate=1, mode="batch", standardize=True, open_vocabulary=True)
    model.fit(records, [1, 0, 0, 0])
    importances = dict(zip(model.feature_names_in_, model.importances_, strict=True))
    assert importances == pytest.approx(
        {"rare": math.sqrt(3) / 4, "common": 0.5, "n": 1, "has(n)": 0}
    )
