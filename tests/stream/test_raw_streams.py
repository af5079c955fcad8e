"""Streams of records as they come: with measurements, flags, zeros, categories and gaps."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from cases import FEVERS, is_interrupted, peak_bytes, seeds, self_tuning
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import linear_model, metrics, preprocessing
from stream_oracle import TunedStream

from perceptron import MultiClass, OneVsRest, Perceptron, load


def events(rng, count, n_classes=2):
    """Give records and labels. Each key is absent from some records, and two cells are wild."""
    records, y = [], rng.integers(0, n_classes, count).tolist()
    for row, label in enumerate(y):
        x = {
            "year": rng.normal(2000 + 5 * label, 2),
            "price": rng.lognormal(label) / 1000,
            "clicks": int(rng.choice([0, 0, 1, 1, 1, 1, 3])),  # a flag until its first 3
            "fee": 2.5,
            "member": bool(rng.integers(2)),
            "city": str(rng.choice(["Oslo", "Lima", "Pune"])),
            f"rare{row // 5}": rng.normal(),
        }
        records.append({key: cell if rng.random() < 0.8 else None for key, cell in x.items()})
    for row, key in zip(rng.integers(0, count, 2), ["year", "clicks"], strict=True):
        records[row][key] = 99999
    return records, y


def as_numbers(x):
    present = {key: cell for key, cell in x.items() if cell is not None}
    return dict((f"city={v.lower()}", 1) if k == "city" else (k, v) for k, v in present.items())


def lines(model):
    return np.c_[model.coef_, model.intercept_]


@pytest.mark.parametrize("activation", ["sigmoid", "linear", "softmax"])
@settings(max_examples=settings.default.max_examples // 10)
@given(seeds, st.sampled_from([0, 0.01]), st.booleans())
def test_a_raw_stream_follows_the_formula(engine, activation, seed, l2, fit_bias):
    rng, is_softmax = np.random.default_rng(seed), activation == "softmax"
    classes = [0, 1, 2] if is_softmax else [0, 1]
    records, y = events(rng, 50, len(classes))
    weights = rng.choice([0, 0.5, 1, 1, 3], 50).tolist()
    oracle = TunedStream(activation, "named", 3 if is_softmax else 1, l2, fit_bias)
    oracle.learn(map(as_numbers, records), y, weights)

    model = self_tuning(l2=l2, fit_bias=fit_bias, engine=engine)
    model = MultiClass(model) if is_softmax else model.set_params(activation=activation)
    names = model.partial_fit(records, y, classes, weights).feature_names_in_
    assert lines(model) == pytest.approx(np.array(oracle.lines(names)), rel=1e-7, abs=1e-9)
    indicators = {f"has({key})" for key in oracle.standardizer.keys_of("measurement")}
    assert {name for name in names if name.startswith("has(")} == indicators


@pytest.mark.parametrize(
    "make",
    [
        self_tuning,
        lambda **more: self_tuning(activation="linear", keep="average", l2=0.01, **more),
        lambda **more: self_tuning(activation="step", standardize=True, keep="average", **more),
        lambda **more: OneVsRest(self_tuning(**more)),
        lambda **more: MultiClass(self_tuning(l2=0.01, **more)),
        lambda **more: MultiClass(self_tuning(**more), open_classes=True),
    ],
    ids=["sigmoid", "linear", "step", "rest", "softmax", "open classes"],
)
@settings(max_examples=settings.default.max_examples // 25)
@given(seeds)
def test_a_raw_stream_is_the_same_however_it_is_cut_or_saved(tmp_path_factory, engine, make, seed):
    rng, path = np.random.default_rng(seed), tmp_path_factory.getbasetemp() / "raw.json"
    whole, cut = make(engine="numpy"), make(engine=engine)
    classes = [0, 1] if isinstance(whole, Perceptron) else [0, 1, 2]
    records, y = events(rng, 60, len(classes))
    weights = rng.choice([0, 0.5, 1, 1, 1, 3], 60).tolist()
    classes = None if getattr(whole, "open_classes", False) else classes
    whole.partial_fit(records, y, classes, weights)

    start = 0
    while start < 60:
        rows = slice(start, start + rng.choice([1, 1, 1, 2, 7]))
        if rows.stop == start + 1:
            cut.learn_one(records[start], y[start], classes=classes, sample_weight=weights[start])
        else:
            form = pd.DataFrame if rng.random() < 0.5 else list
            cut.partial_fit(form(records[rows]), y[rows], classes, weights[rows])
        start = rows.stop
        if start > 10 and rng.random() < 0.2:
            cut.save(path)
            cut = load(path)
        elif rng.random() < 0.2:
            cut = pickle.loads(pickle.dumps(cut))
    assert cut.feature_names_in_.tolist() == whole.feature_names_in_.tolist()
    assert lines(cut).tolist() == lines(whole).tolist()
    assert list(map(cut.predict_one, records)) == whole.predict(records).tolist()


def test_a_streams_measurement_counts_by_its_value_from_the_eighth_on():
    model = self_tuning()
    for count, (degrees, label) in enumerate(zip(*FEVERS, strict=True), 1):
        value, presence = model.learn_one({"degrees": degrees}, label).weights_
        assert (value != 0, presence != 0) == (count >= 8, True)
        if count == 9:
            break
    fitted = self_tuning().fit([{"degrees": 36.4}, {"degrees": 37.9}], [0, 1])
    assert fitted.learn_one({"degrees": 37.6}, 1).predict_proba_one({"degrees": 36.4})[0] > 0.7


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("gaps", [[], [0], range(0, 1000, 21)], ids=["none", "first", "every 21st"])
def test_an_absent_measurement_does_not_cost_the_feature(method, gaps):
    records, y = [{"temp": degrees} for degrees in FEVERS[0]], FEVERS[1]
    for row in gaps:
        records[row] = {}
    model = getattr(self_tuning(), method)(records, y)
    assert model.predict_proba_one({"temp": 36.4})[1] < 0.05
    assert model.predict_proba_one({"temp": 37.9})[1] > 0.95
    lowest, highest = (0.02, 0.5) if gaps == [0] else (0.1, 0.9)  # that one gap had no fever
    assert lowest < model.predict_proba_one({})[1] < highest


def test_the_model_learns_what_absence_means(rng):
    """Only subscribers have a price. They stay if it is low, and the others mostly leave."""
    prices = rng.normal(50, 10, 1000) * (rng.random(1000) < 0.3)
    y = np.where(prices > 0, prices < 50, rng.random(1000) < 0.1)
    model = self_tuning().partial_fit([{"price": price or None} for price in prices], y)
    stays = model.predict_proba([{"price": 35}, {"price": 65}, {}])[:, 1]
    assert stays == pytest.approx([1, 0, 0.1], abs=0.06)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_raw_table_does_as_well_as_one_that_was_prepared_by_hand(n_classes, rng):
    frame = pd.DataFrame({"year": rng.normal(2005, 8, 900), "city": rng.choice(list("abc"), 900)})
    z = (frame.year - 2005) / 4 + 2 * (frame.city == "a") + rng.logistic(size=900)
    y = np.digitize(z, [0, 2][: n_classes - 1])
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    prepared = pd.get_dummies(frame.assign(gap=frame.year.isna())).fillna(frame.year.mean())
    prepared = preprocessing.scale(prepared)
    peer = linear_model.LogisticRegression().fit(prepared[:500], y[:500])
    model = (self_tuning() if n_classes == 2 else MultiClass(self_tuning())).fit(
        frame[:500], y[:500]
    )
    ours = metrics.log_loss(y[500:], model.predict_proba(frame[500:]))
    assert ours < metrics.log_loss(y[500:], peer.predict_proba(prepared[500:])) + 0.025


def with_room(n_words, **params):
    """Give a model in a stream, with spare columns, a measurement, and a key that was only 0."""
    model = self_tuning(engine="numpy", **params)
    model.learn_one({f"w{i}": 1 for i in range(n_words)} | {"age": 30, "zero": 0}, 1)
    return model.learn_one({"age": 40}, 0)


NEW = {"age": 50, "height": 170, "city": "Oslo"}


@pytest.mark.parametrize(
    ("x", "label", "message"),
    [
        (NEW, 2, "label 2"),
        (NEW | {"zero": 5}, 2, "label 2"),
        (NEW | {"sum": "1,234"}, 1, "decimal mark"),
        (NEW | {"has(height)": 1}, 1, "has the name of a feature"),
        (NEW | {"zero": 5, "age": 1e300}, 1, "its square overflows"),
    ],
)
def test_a_refused_record_leaves_no_measurement_behind(x, label, message):
    model, wanted = with_room(10), with_room(10)
    with pytest.raises(ValueError, match=message):
        model.learn_one(x, label)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(pd.DataFrame([NEW, x]).astype({"city": "category"}), [1, label])
    assert pickle.dumps(model) == pickle.dumps(wanted)
    for each in (model, wanted):  # the spare columns are clean too
        each.learn_one({"a": 1, "b": 1, "c": 1, "d": 1, "zero": 1, "city": 1}, 0)
    assert pickle.dumps(model) == pickle.dumps(wanted)


@pytest.mark.parametrize("n_words", [10, 600], ids=["narrow", "wide"])
@pytest.mark.parametrize(
    ("learn", "stride"),
    [
        (lambda model: model.learn_one(NEW, 1), 1),
        (lambda model: model.partial_fit([NEW, {"zero": 5}], [1, 0]), 7),
    ],
    ids=["learn_one", "partial_fit"],
)
def test_ctrl_c_leaves_no_measurement_behind(n_words, learn, stride):
    model, wanted = (with_room(n_words, keep="average") for _ in range(2))
    before = pickle.dumps(model)
    for moment in itertools.count(1, stride):
        if not is_interrupted(lambda: learn(model), moment):
            break
        assert pickle.dumps(model) == before
        for each in (model, wanted)[: 2 * (moment % 50 == 1)]:  # a word takes a spare column
            before = pickle.dumps(each.learn_one({f"spare{moment}": 1}, 0))
    assert moment > 20
    assert pickle.dumps(model) == pickle.dumps(learn(wanted))


@pytest.mark.parametrize(
    "make",
    [self_tuning, lambda **more: MultiClass(self_tuning(keep="average", l2=1e-4, **more))],
    ids=["sigmoid", "softmax"],
)
def test_a_raw_record_costs_nothing_of_the_models_width(make):
    """One number for each of the 30,000 features would take 240,000 bytes."""
    wide = {f"m{i}": 5 for i in range(10_000)} | {f"c{i}": "yes" for i in range(10_000)}
    model = make(engine="numpy").partial_fit([wide, {"m1": 6}], [0, 1])

    def calls(new_key):
        x = {"m1": 7, "m2": None, "c1": "no", new_key: 170}
        model.predict_proba_one(x)
        model.learn_one(x, 1).predict_one(x)
        model.partial_fit([x, {"m3": 2, new_key * 2: 3}], [0, 1]).decision_function([x])
        model.partial_fit(pd.DataFrame({"m4": [2, 3]}), [0, 1]).predict(pd.DataFrame([x]))

    # What a model allocates shows every time. What it or the interpreter grows once does not.
    assert min(peak_bytes(calls, key) for key in "abc") < 2**17
