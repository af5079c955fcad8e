"""Whatever comes in, a result comes out, or the documented `ValueError`.

Each test also has inputs that must be accepted, so that refusing everything does not pass.
"""

import contextlib
import json
import pickle
import warnings
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from cases import ACTIVATIONS, STUDENTS, by_name, parameters, passengers, self_tuning
from fuzzing import anything, cells, json_values, numbers, only_our_refusals
from hypothesis import example, given, settings
from hypothesis import strategies as st
from paths import FIXTURES

from perceptron import (
    DecisionBoundary,
    MultiClass,
    Neuron,
    OneVsRest,
    Perceptron,
    load,
    separability,
)

pytestmark = [
    pytest.mark.filterwarnings("ignore::perceptron.ConvergenceWarning"),
    pytest.mark.filterwarnings("ignore:The labels .* differ only"),
    pytest.mark.filterwarnings("ignore:A column-vector y"),
    # NumPy says this of `masked` inside a list. The NaN is then refused.
    pytest.mark.filterwarnings("ignore:.*converting a masked element to nan"),
]
more = settings(max_examples=2 * settings.default.max_examples)
fewer = settings(max_examples=settings.default.max_examples // 2)


def test_a_message_of_numpys_is_not_taken_for_ours():
    with pytest.raises(ValueError, match=r"inhomogeneous part\.$"), only_our_refusals():
        np.array([[1], [2, 3]])


def test_valid_input_may_not_be_refused():
    with only_our_refusals():
        Perceptron().fit("text", [1])
    with pytest.raises(ValueError, match="X is the text"), only_our_refusals(is_valid=True):
        Perceptron().fit("text", [1])


def cases_of(names, valid):
    """Give (name, value, is_valid): any value for one of the names, or one that must be taken."""
    good = [st.tuples(st.just(name), values, st.just(True)) for name, values in valid.items()]
    wild = st.tuples(st.sampled_from(names), anything, st.just(False))
    return st.integers(0, 3).flatmap(lambda draw: wild if draw else st.one_of(good))


def three(elements):
    return st.lists(elements, min_size=3, max_size=3)


ordinary = st.integers(-9, 9) | st.integers(-999, 999).map(lambda n: n / 100)
VALID_ARGUMENTS = {
    "X": three(three(ordinary)) | three(three(ordinary)).map(np.array),
    "y": st.permutations([0, 1, 1]),
    "sample_weight": three(st.floats(0.1, 10)),
    "classes": st.sampled_from([[0, 1], (1, 0), {0, 1}]),
}
VALID_PARAMETERS = {
    "learning_rate": st.floats(0.001, 10),
    "activation": st.sampled_from(["step", "sign", "sigmoid"]),
    "initial_weights": three(ordinary),
    "margin": st.floats(0, 10),
    "shuffle": st.booleans(),
}


@more
@given(cases_of(list(VALID_ARGUMENTS), VALID_ARGUMENTS))
def test_any_argument(case):
    name, value, is_valid = case
    arguments = dict(zip("Xy", STUDENTS, strict=True)) | {name: value}
    model = Perceptron(max_epochs=3).fit(*STUDENTS)
    for train in (model.partial_fit, model.fit):
        before = parameters(model)
        with only_our_refusals(is_valid):
            train(**arguments)
            before = parameters(model)
        assert parameters(model) == before
        assert np.isfinite(before).all()


@more
@given(anything, three(ordinary))
@example(np.array(0, np.float16), [2, 0, 0])
def test_any_value_anywhere_else(value, record):
    model = Perceptron().fit(*STUDENTS)
    for call, valid in (
        (model.predict, [record]),
        (model.predict_one, record),
        (model.neuron_, record),
        (model.boundary_.signed_distance, record),
        (Neuron, record),
        (lambda names: DecisionBoundary([1, 2, 3], 0, names), ["a", "b", "c"]),
        (lambda y: model.score(STUDENTS[0], y), [0, 0, 1]),
        (lambda y: model.learn_one([1, 2, 3], y), 0),
        (lambda x: model.learn_one(x, 1), record),
        (lambda y: OneVsRest(Perceptron(max_epochs=2)).fit(STUDENTS[0], y), ["a", "b", "c"]),
    ):
        call(valid)
        with only_our_refusals():
            call(value)
    assert np.isfinite(parameters(model)).all()


@more
@given(cases_of(list(Perceptron().get_params()), VALID_PARAMETERS))
def test_any_parameter(case):
    name, value, is_valid = case
    model = Perceptron(max_epochs=3).set_params(**{name: value})
    assert repr(model).startswith("Perceptron(")
    with only_our_refusals(is_valid):
        assert np.isfinite(parameters(model.fit(*STUDENTS))).all()


@more
@given(
    three(st.lists(numbers, min_size=2, max_size=2)),
    st.sampled_from(ACTIVATIONS),
    st.sampled_from(["last", "best", "average"]),
    st.booleans(),
    st.sampled_from([1, 4]),
)
def test_any_finite_numbers(engine, X, activation, keep, standardize, repeats):
    X, y = X * repeats, [0, 1, 1] * repeats
    model = Perceptron(max_epochs=3, activation=activation, keep=keep, standardize=standardize)
    # Only overflow, or the linear rule's divergence, is a reason to refuse.
    sizes = np.abs(X)
    is_moderate = ((sizes == 0) | ((sizes > 1e-50) & (sizes < 1e50))).all()
    with only_our_refusals(is_moderate and activation != "linear"):
        z = model.set_params(engine=engine).fit(X, y).decision_function(X)
        assert not np.isnan(z).any()
        assert model.predict(X).tolist() == (z > 0).tolist() == list(map(model.predict_one, X))


@given(three(st.lists(numbers, min_size=2, max_size=2)))
@example([[0, 0], [1, 0], [0, 1]])
def test_separability_of_any_finite_numbers(X):
    answer = separability(X, [0, 1, 1])
    if np.isin(X, range(-2, 3)).all():
        assert answer.separable is not None
    assert not answer.separable or answer.neuron.predict(X).tolist() == [0, 1, 1]


keys = st.text(max_size=2) | st.integers(-1, 2) | st.sampled_from([None, 1.5, (1, "a"), b"a", True])
dicts = st.dictionaries(keys, numbers | numbers | anything, max_size=3)


@more
@given(
    st.lists(dicts | dicts | anything, min_size=3, max_size=3),
    st.booleans(),
    st.sampled_from(ACTIVATIONS),
)
def test_any_dicts(records, open_vocabulary, activation):
    model = Perceptron(max_epochs=2, open_vocabulary=open_vocabulary, activation=activation)
    with only_our_refusals():
        model.fit(records, [0, 1, 1])
    model = Perceptron(open_vocabulary=open_vocabulary, activation=activation)
    model.learn_one({"a": 1}, 1)
    for call in (
        *(lambda x=x: (model.predict_one(x), model.learn_one(x, 1)) for x in records),
        *(
            lambda x=x: model.learn_one({"a": 2}, 1, sample_weight=x, classes=x)
            for x in records[:1]
        ),
        lambda: model.partial_fit(records, [1, 1, 1]),
        lambda: model.decision_function(records),
    ):
        before = pickle.dumps(model)
        with only_our_refusals():
            call()
            before = pickle.dumps(model)
        assert pickle.dumps(model) == before
    assert np.isfinite(parameters(pickle.loads(before))).all()


@given(three(st.dictionaries(st.text(max_size=2), st.integers(-9, 9), min_size=1, max_size=3)))
def test_any_dicts_of_words_are_learnt(records):
    model, weights, bias = Perceptron(1, open_vocabulary=True), Counter(), 0
    for x, target in zip(records, [1, 0, 1], strict=True):
        model.learn_one(x, target)
        error = target - (sum(weights[word] * x[word] for word in x) + bias > 0)
        weights.update({word: error * x[word] for word in x})
        bias += error
    assert (by_name(model) if weights else {}, model.bias_) == (dict(weights), bias)


TEXTS = ["male", " male", "é", "a=b", "New York", "a b c d", "007", "0", "$1.50"]
TEXTS += ["Male", "TRUE", "12", "12.5 kg", "($4.00)", "14:35", "好吃😀", "दिल दाल"]
gaps = st.sampled_from([None, np.nan, pd.NA, "", " "])
plain_cells = ordinary | st.booleans() | gaps | st.sampled_from(TEXTS)
dates = st.sampled_from(["2020-02-29", "26-Mar-2017"])  # a number is refused under their key
plain_records = st.fixed_dictionaries(
    {"age": st.integers(2, 90)},
    optional={"sex": plain_cells, "fare": plain_cells, "born": dates | gaps},
)
# Some keys are the names that the model gives to its own features.
raw_keys = st.sampled_from(
    ["age", "sex", "fare", "has(age)", "has(fare)", "sex=male", "fare=0", "", 0]
)
ODD_CELLS = ["1,5", "x" * 81, [1, "a"], [0], [0.5], {"a": 0, "b": {"": "x"}}, np.datetime64("2020")]
# Text that is nearly a figure, or that Unicode changes.
near_figures = st.text("0123456789 ,.:/-+()$€%etmz\uff11\u0663\u0301\u00b2好", max_size=12)
raw_cells = st.one_of(
    plain_cells, dates, near_figures, st.times(), numbers, cells, st.sampled_from(ODD_CELLS)
)
raw_records = st.dictionaries(raw_keys, raw_cells, max_size=3)
# Each gives the records, and whether they must be accepted.
raw_tables = st.one_of(
    st.tuples(three(plain_records), st.just(True)),
    st.tuples(three(plain_records | raw_records), st.just(False)),
    st.tuples(three(raw_records), st.just(False)),
)
open_models = st.sampled_from(
    [
        lambda: self_tuning(max_epochs=2),
        lambda: self_tuning(max_epochs=2, standardize=False),
        lambda: self_tuning(max_epochs=2, activation="step"),
        lambda: MultiClass(self_tuning(max_epochs=2, keep="average", l2=0.01)),
    ]
)


def answer_of(call, *arguments, is_valid=False):
    """Give what a model's method returns. Give None if it refuses, which must change nothing."""
    before = pickle.dumps(call.__self__)
    with only_our_refusals(is_valid):
        return call(*arguments)
    assert pickle.dumps(call.__self__) == before
    return None


def learnt_by(model):
    """Give the weights of a copy, which can be made only if all that the model holds is sound."""
    copy = pickle.loads(pickle.dumps(model))
    if not hasattr(copy, "coef_"):
        return None
    assert np.isfinite(copy.coef_).all()
    assert np.isfinite(copy.intercept_).all()
    names = list(getattr(copy, "feature_names_in_", ()))
    order = np.argsort(names) if names else slice(None)
    return sorted(names), copy.coef_[:, order].tolist(), copy.intercept_.tolist()


def check_predictions(model, x, is_valid=False):
    """The calls for one record answer as those for a table do, or all refuse."""
    label = answer_of(model.predict_one, x, is_valid=is_valid)
    labels = answer_of(model.predict, [x])
    shares = answer_of(model.explain_one, x)
    if label is None:
        assert labels is None
        assert shares is None
        return
    assert labels.tolist() == [label]
    sizes = [abs(share) for share in shares.values()]
    assert sizes == sorted(sizes, reverse=True)
    if hasattr(model, "predict_proba"):
        probabilities = list(model.predict_proba_one(x).values())
        assert probabilities == pytest.approx(model.predict_proba([x])[0].tolist(), abs=1e-9)


@fewer
@given(open_models, raw_tables, st.sampled_from([0, 20]))
@example(self_tuning, ([{}, {}, {"age": 0, "has(age)": 0}], False), 0)
def test_any_raw_records_one_by_one_and_as_tables(new_model, table, n_earlier):
    records, is_valid = table
    by_record, by_table = new_model(), new_model()
    earlier, _ = passengers()
    for model in (by_record, by_table):
        model.partial_fit(earlier[: n_earlier + 1], np.arange(n_earlier + 1) % 2, classes=[0, 1])
        model.learn_one(earlier[-1], 1)  # from here on, `learn_one` has its fast path
    for x, label in zip(records, [0, 1, 0], strict=True):
        check_predictions(by_record, x, is_valid)
        learnt_one = answer_of(by_record.learn_one, x, label, is_valid=is_valid)
        learnt_table = answer_of(by_table.partial_fit, [x], [label])
        assert (learnt_one is None) == (learnt_table is None)
        assert learnt_by(by_record) == learnt_by(by_table)


@fewer
@given(open_models, raw_tables, st.sampled_from(["fit", "partial_fit"]))
def test_any_raw_frame_is_read_as_its_rows(new_model, table, method):
    records, is_valid = table
    keys = sorted({"age"}.union(*records), key=str)
    rows = [{key: record.get(key) for key in keys} for record in records]
    frame = pd.DataFrame(rows, dtype=object)
    by_frame, by_rows = new_model(), new_model()
    answer_of(getattr(by_frame, method), frame, [0, 1, 1], is_valid=is_valid)
    answer_of(getattr(by_rows, method), rows, [0, 1, 1], is_valid=is_valid)
    assert learnt_by(by_frame) == learnt_by(by_rows)
    if learnt_by(by_frame):
        assert by_frame.predict(frame).tolist() == by_rows.predict(rows).tolist()
        check_predictions(by_frame, rows[0], is_valid=True)


@fewer
@given(open_models, raw_tables, st.sampled_from([object, "category", "string", "Float64"]))
@example(self_tuning, ([{}, {}, {"age": Decimal("sNaN")}], False), object)
@example(self_tuning, ([{}, {}, {"fare": None}], False), object)
@example(self_tuning, ([{}, {"fare": 5}, {"has(fare)": None}], False), "Float64")
def test_any_raw_frame_with_any_kind_of_column(new_model, table, dtype):
    records, _ = table
    frame = pd.DataFrame(records, dtype=object)
    for key in frame:
        # pandas refuses some cells in a column of this kind, which then stays as it is.
        with contextlib.suppress(TypeError, ValueError, ArithmeticError):
            frame[key] = frame[key].astype(dtype)
    model = new_model().fit(passengers()[0][:4], [0, 1, 0, 1])
    for learn in (model.partial_fit, model.fit):
        answer_of(model.predict, frame)
        if "age" not in frame:  # `predict` refuses a frame with no column that the model knows
            frame["age"] = None
        if answer_of(learn, frame, [0, 1, 1]):
            assert learnt_by(model)
            labels = model.predict(frame).tolist()
            assert labels == [model.predict_one(frame.iloc[[row]]) for row in range(3)]


@more
@given(near_figures | st.text(max_size=20))
def test_any_text_is_read_or_refused_as_ambiguous(text):
    model = Perceptron(1, open_vocabulary=True).learn_one({"first": 1}, 0)
    with warnings.catch_warnings(action="ignore"):  # of unsure dates
        refusal = None
        try:
            model.learn_one({"k": text}, 1)
        except ValueError as error:
            refusal = str(error)
    assert refusal is None or "may be the decimal mark" in refusal
    assert learnt_by(model)
    check_predictions(model, {"k": text}, is_valid=True)


def places_in(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places_in(node[key])


@more
@given(st.sampled_from(sorted(FIXTURES.glob("*.json"))), st.data())
def test_any_damage_to_a_saved_model(tmp_path_factory, fixture, data):
    document = json.loads(fixture.read_text())
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text(json.dumps(document))
    load(path)  # it opens until it is damaged
    places = list(places_in(document))
    node, key = places[data.draw(st.integers(0, len(places) - 1))]
    if data.draw(st.integers(0, 5)):
        node[key] = data.draw(json_values)
    else:
        del node[key]
    path.write_text(json.dumps(document))
    try:
        model = load(path)
    except ValueError as error:
        assert "damaged.json" in str(error)  # noqa: PT017
        return
    if model.n_features_in_ > 100:  # zeros take no room, so a file may well be this wide
        return
    X = np.ones((1, model.n_features_in_))
    model.save(path)
    assert load(path).predict(X) == model.predict(X)
    with only_our_refusals():
        getattr(model, "partial_fit", model.score)(X, model.classes_[:1])


DAMAGE = [None, -1, 0, 0.5, 7, 1e308, "x", [], [0, 0], [5], True]


def check_every_place(name, value, path, use):
    """Put a value in each place of a file in turn, and `use` each model that still opens."""
    text = (FIXTURES / f"{name}.json").read_text()
    n_places = len(list(places_in(json.loads(text))))
    n_opened = 0
    for place in range(n_places):
        document = json.loads(text)
        node, key = list(places_in(document))[place]
        node[key] = value
        path.write_text(json.dumps(document))
        with only_our_refusals():
            model = load(path)
            n_opened += 1
            use(model)
    assert 0 < n_opened < n_places


@pytest.mark.parametrize("value", DAMAGE)
@pytest.mark.parametrize("name", ["measurements", "softmax"])
@pytest.mark.slow
def test_every_place_in_a_version_3_file(name, value, tmp_path):
    x = {"size": 3, "new": 1} if name == "measurements" else [3]

    def use(model):
        for _ in range(2):
            assert model.learn_one(x, model.classes_[0]).predict_one(x) in model.classes_
        assert np.isfinite(pickle.loads(pickle.dumps(model)).coef_).all()

    check_every_place(f"version-3-{name}", value, tmp_path / "damaged.json", use)


# 1 and 2 are kinds of column, 8 is the last column, and 9 is just past it.
@pytest.mark.parametrize("value", [*DAMAGE, 1, 2, 8, 9, 5e-324, -1e308])
@pytest.mark.parametrize("name", ["passengers", "softmax"])
@pytest.mark.slow
def test_every_place_in_a_version_4_file(engine, name, value, tmp_path):
    """Compiled code trusts the scaler's partners and room, so the record fills every column."""
    x = {"age": 30, "bags": 2, "deck=1": 1, "deck=2": 1, "fare": 8, "sex": "male", "sex=female": 1}

    def use(model):
        neuron = getattr(model, "estimator", model)
        neuron.set_params(engine=engine, learning_rate="auto")  # 1e308 is a valid rate, not damage
        label = model.classes_[0]
        assert model.predict([x])[0] in model.classes_
        assert np.isfinite(model.coef_).all()
        for record in (x, x, x | {"new": 5}):
            assert model.learn_one(record, label).predict_one(record) in model.classes_
        model.explain_one(x)
        model.partial_fit([x, {"newer": 3}], [label, label])
        assert learnt_by(model)

    check_every_place(f"version-4-{name}", value, tmp_path / "damaged.json", use)


@pytest.mark.parametrize("value", [*DAMAGE, 1, 2, 3, 4, 8])
@pytest.mark.slow
def test_every_place_in_a_version_5_file(engine, value, tmp_path):
    """1 to 4 are kinds of column, 7 is the last column, and 8 is just past it."""
    x = {"debt": 0, "paid": 0, "items": 3, "via=web": 0, "via=app": 2}

    def use(model):
        model.set_params(engine=engine, learning_rate="auto")  # 1e308 is a valid rate, not damage
        label = model.classes_[0]
        assert model.predict([x])[0] in model.classes_
        for record in (x, x, x | {"new": 0}):
            assert model.learn_one(record, label).predict_one(record) in model.classes_
        model.explain_one(x)
        assert learnt_by(model.partial_fit([x, {"debt": 3}], [label, label]))

    check_every_place("version-5-orders", value, tmp_path / "damaged.json", use)


@pytest.mark.parametrize("value", [*DAMAGE, 4, "day"])
@pytest.mark.slow
def test_every_place_in_a_version_6_file(value, tmp_path):
    """4 is the number of an older release's rules for text, and "day" is a key of dates."""
    x = {"code": 7, "day": "2026-05-01", "note": 12, "size": "3 kg"}

    def use(model):
        model.set_params(learning_rate="auto")  # 1e308 is a valid rate, not damage
        label = model.classes_[0]
        assert model.predict([x])[0] in model.classes_
        for record in (x, x, x | {"new": "0012"}):
            assert model.learn_one(record, label).predict_one(record) in model.classes_
        assert learnt_by(model.partial_fit([x, {"size": 3}], [label, label]))

    check_every_place("version-6-parcels", value, tmp_path / "damaged.json", use)
