"""Lists of dicts, the open vocabulary, and calls that cost only their records."""

import copy
import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from cases import by_name, for_epochs, is_interrupted, parameters, peak_bytes, seeds
from hypothesis import given, settings
from sklearn.feature_extraction import DictVectorizer

from perceptron import MultiClass, OneVsRest, Perceptron, load

OPTIONS = [
    {},
    {"keep": "average", "margin": 1},
    {"rule": "passive_aggressive"},
    {"l2": 0.9, "learning_rate": 1, "keep": "average"},
    {"class_weight": {0: 0.3}, "rate_decay": 0.5},
    {"standardize": True},
]
MODELS = [
    *((lambda neuron: neuron, params) for params in [*OPTIONS, {"activation": "sigmoid"}]),
    *((OneVsRest, params) for params in [*OPTIONS[:2], {"activation": "linear"}]),
    *((MultiClass, params) for params in [*OPTIONS, {"activation": "sigmoid"}]),
]


def messages(rng, count=25):
    words = [f"w{i}" for i in range(30)]
    sizes = rng.integers(0, 6, count)
    return [{str(w): rng.integers(1, 30) / 10 for w in rng.permutation(words)[:n]} for n in sizes]


def as_flags(records):
    """After an empty first record, a matrix centres no column."""
    return [{}, *(dict.fromkeys(record, 1) for record in records[1:])]


@pytest.mark.parametrize(("wrap", "params"), MODELS)
@settings(max_examples=settings.default.max_examples // 5)
@given(seeds)
@pytest.mark.slow
def test_the_model_is_that_of_dict_vectorizers_matrix(wrap, params, seed):
    rng = np.random.default_rng(seed)
    classes = [0, 1, 2] if isinstance(wrap, type) else [0, 1]
    records, unseen = [*messages(rng), {"w0": 1}], [m | {"new": 1} for m in messages(rng, 5)]
    if "standardize" in params or "activation" in params:  # a measurement would bring has(word)
        records = as_flags(records)
    y, weights = rng.choice(classes, 26).tolist(), rng.choice([0.5, 1, 3], 26).tolist()
    vectorizer = DictVectorizer().fit(records)
    X, neuron = vectorizer.transform(records), for_epochs(2, engine="numpy", **params)
    wanted = wrap(neuron).partial_fit(X, y, classes, weights)

    model, start = wrap(for_epochs(2, open_vocabulary=True, **params)), 0
    while start < 26:
        stop = start + rng.choice([1, 1, 1, 4])
        if stop == start + 1:
            model.learn_one(records[start], y[start], classes=classes, sample_weight=weights[start])
        else:
            model.partial_fit(records[start:stop], y[start:stop], classes, weights[start:stop])
        model, start = pickle.loads(pickle.dumps(model)) if rng.random() < 0.1 else model, stop
    order = [vectorizer.vocabulary_[name] for name in model.feature_names_in_]
    assert sorted(order) == list(range(X.shape[1]))
    assert model.coef_.tolist() == wanted.coef_[:, order].tolist()
    z = wanted.decision_function(vectorizer.transform(unseen))
    assert model.decision_function(unseen) == pytest.approx(z, abs=1e-12)
    assert model.decision_function(records).tolist() == wanted.decision_function(X).tolist()
    labels = wanted.predict(vectorizer.transform(unseen)).tolist()
    assert model.predict(unseen).tolist() == list(map(model.predict_one, unseen)) == labels
    for each, table in ((model, records), (wanted, X)):
        each.fit(table, y, classes=classes)
    assert model.coef_.tolist() == wanted.coef_.tolist()


def test_words_come_and_go(tmp_path):
    model = Perceptron(1, open_vocabulary=True).learn_one({}, 0).learn_one({"ok": 1, "go": 2}, 1)
    model.learn_one({"at": 1, "go": 1}, 0).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json").learn_one({("pair", 1): 1}, 1)
    assert str(model.boundary_) == "go + ok - at + ('pair', 1) + 1 = 0"
    assert (model.predict_one({"at": 2, "never": 9}), model.n_features_in_) == (0, 4)
    assert model.predict([{}, {"never": 1}]).tolist() == [1, 1]


@pytest.mark.parametrize("cut", [1, 2, 3])
def test_a_name_keeps_its_column_and_new_ones_go_by_their_first_record(cut):
    records = [{"z": 1, "m": 1}, {"y": 1, "z": 1, "b": 1}, {"a": 1}]
    model = Perceptron(1, open_vocabulary=True)
    for start in range(0, 3, cut):
        some = records[start : start + cut]
        model = pickle.loads(pickle.dumps(model.partial_fit(some, [1] * len(some), [0, 1])))
    assert list(by_name(model)) == ["m", "z", "b", "y", "a"]


def test_an_array_goes_by_the_rank_of_numbered_keys_in_whatever_order_they_came():
    model = Perceptron(1, open_vocabulary=True, fit_bias=False, at_zero="mistake")
    model.learn_one({7: 1}, 1).learn_one({2: 10}, 1)
    assert by_name(model) == {"7": 1, "2": 10}
    for X in ([[3, 4]], scipy.sparse.csr_array([[3, 4]]), [{2: 3, 7: 4}]):
        assert model.decision_function(X).tolist() == [34]
    assert by_name(model.learn_one([3, 4], 0)) == {"7": -3, "2": 7}


def test_strict_lists_of_dicts():
    records = [{"b": 1, "a": 2}, {"a": 1, "b": 3}, {"a": 4, "b": 1}]
    model = Perceptron(1).fit(records, [1, 0, 1])
    assert str(model.boundary_) == "4*a - 3*b + 1 = 0"
    assert model.predict(records).tolist() == [1, 0, 1]
    with pytest.raises(ValueError, match=r"Row 1: .*missing \['b'\].*open_vocabulary=True"):
        model.partial_fit([{"a": 1, "b": 1}, {"a": 1}], [0, 0])
    with pytest.raises(ValueError, match=r"unexpected \['ok'\].*open_vocabulary=True"):
        Perceptron().learn_one({"go": 1}, 0).learn_one({"ok": 1}, 1)
    assert parameters(model.set_params(open_vocabulary=True).learn_one({"c": 2}, 0)) == [
        4,
        -3,
        -2,
        0,
    ]


@pytest.mark.parametrize(
    ("record", "label", "message"),
    [
        ({"new": "1,5"}, 0, "text '1,5', in which a comma .* at .*column 'new'.*decimal comma"),
        ({"new": np.inf}, 0, "infinity.*column 'new'"),
        ({"new": "the", "gap": None}, 2, "label 2"),
        ({"new": "the", "new=the": 1}, 0, "repeated"),
        ({"new": np.timedelta64(1, "h")}, 0, "date or time"),
        ({"new": [1.5]}, 0, "a list with the item 1.5 at .*column 'new'"),
        ({"new": 2**53 + 1}, 0, "cannot hold"),
        ({"new": 1, 1: 1, "1": 1}, 0, "repeated"),
        ({"new": 1}, 2, "label 2"),
        ({"new": 1e15}, 0, "diverged"),
    ],
)
def test_a_refused_record_adds_no_names(record, label, message):
    model = Perceptron(1e300, open_vocabulary=True).learn_one({"go": 1}, 1).learn_one({"on": 1}, 1)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.learn_one(record, label)
    with pytest.raises(ValueError, match=message):
        model.partial_fit([{"fine": 0}, record], [1, label])
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("trace", [False, True])
def test_ctrl_c_adds_no_names(label, trace):
    model = Perceptron(1, open_vocabulary=True, keep="average", trace=trace).learn_one({"a": 1}, 1)
    before = pickle.dumps(model.learn_one({"b": 1, "c": 1, "d": 1}, 1))
    for moment in itertools.count(1):
        if not is_interrupted(lambda: model.learn_one({"a": 1, "e": 1}, label), moment):
            break
        assert pickle.dumps(model) == before
    assert (moment > 5, model.n_features_in_) == (True, 5)


def test_small_integers_and_a_series_of_dicts():
    records = pd.Series([{"a": np.uint8(200), "b": np.uint8(200)}, {"b": 1}], index=[5, 6])
    model = for_epochs(1, learning_rate=1, open_vocabulary=True).fit(records, [1, 0])
    assert (parameters(model), model.predict_one(records[5])) == ([200, 199, 0], 1)


def test_starting_weights_are_not_matched_to_sorted_keys_in_silence():
    with pytest.raises(ValueError, match=r"sorted, to \('a', 'b'\)"):
        Perceptron(initial_weights=[5, 0]).fit([{"b": 1, "a": 0}], [1])
    assert parameters(Perceptron(initial_weights=[0, 5]).fit([{"a": 0, "b": 1}], [1])) == [0, 5, 0]


def test_a_model_that_centres_makes_few_sparse_rows_dense_at_once():
    model = Perceptron(activation="sigmoid").partial_fit(np.zeros((1, 1000)), [0])
    X = scipy.sparse.eye(100, 1000, format="csr")
    assert peak_bytes(model.partial_fit, X, np.arange(100) % 2) < 100 * 1000 * 8


def test_a_copy_has_its_own_vocabulary():
    model = OneVsRest(Perceptron(open_vocabulary=True)).learn_one({"go": 1}, 1)
    others = copy.copy(model), model.estimators_[0]
    model.learn_one({"ok": 1}, 0)
    assert [each.n_features_in_ for each in (model, *others)] == [2, 1, 1]


def test_probabilities_of_one_record_and_their_logarithms():
    model = Perceptron(2, activation="sigmoid", open_vocabulary=True)
    model.learn_one({"go": 1}, "yes", classes=["no", "yes"])  # w = b = 1
    assert model.predict_proba_one({"go": 1}) == pytest.approx({"no": 0.1192029, "yes": 0.8807971})
    assert model.predict_log_proba([{"go": 999}]).tolist() == [[-1000, 0]]
    many = OneVsRest(Perceptron(activation="sigmoid")).fit(np.eye(3), list("abc"))
    assert np.exp(many.predict_log_proba([[1, 0, 0]])).sum() == pytest.approx(1)
    for name in ("predict_proba_one", "predict_log_proba"):
        assert not hasattr(Perceptron(), name)
        assert not hasattr(MultiClass(), name)


def test_a_stream_notices_new_parameters():
    weights = {0: 1}
    model = Perceptron(1, class_weight=weights).learn_one([1], 1).learn_one([1], 1)
    weights[0] = 0.1
    assert parameters(model.learn_one([1], 0, sample_weight=3)) == [0.7, 0.7]
    model.learning_rate = 2
    assert parameters(model.learn_one([1], 0)) == [0.5, 0.5]


@pytest.mark.parametrize(
    ("wrap", "params"),
    [each for each in MODELS if "l2" not in each[1]]
    + [
        (MultiClass, {"l2": 0.01, "keep": "average"}),
        (OneVsRest, {"open_vocabulary": True, "mode": "batch"}),
    ],
)
@pytest.mark.slow
def test_no_call_on_a_few_records_allocates_the_models_width(wrap, params):
    X = scipy.sparse.csr_array(([1.0, 2, 3], [7, 99, 7], [0, 2, 3]), shape=(2, 2**20))
    classes = [0, 1, 2] if isinstance(wrap, type) else [0, 1]
    models = [wrap(Perceptron(engine="numpy", **params)) for _ in range(2)]
    row = X[[0]]

    def calls(model):
        model.partial_fit(X, [1, 0], classes).predict(X)
        model.learn_one(row, 0, classes=classes).predict_one(row)
        model.learn_one(row, 1, sample_weight=2).decision_function(X)

    # What a model allocates shows in both. What the interpreter grows once shows in one.
    peaks = [peak_bytes(calls, model.partial_fit(X, [0, 1], classes)) for model in models]
    assert min(peaks) < 2**17


def test_a_file_is_in_proportion_to_what_was_learnt(tmp_path, rng):
    columns, path = rng.permutation(2**20)[:2000], tmp_path / "model.json"
    X = scipy.sparse.csr_array((np.ones(2000), columns, np.arange(2001)), (2000, 2**20))
    model = MultiClass(for_epochs(1, keep="average")).fit(X, np.arange(2000) % 3)
    model.save(path)
    assert path.stat().st_size < 40 * np.count_nonzero(model.coef_)
    assert np.array_equal(load(path).coef_, model.coef_)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"n_features": 10**12}))
    with pytest.raises(ValueError, match="3,000,000,000,000 weights.*limit is 268,435,456"):
        load(path)


def test_a_keys_name_does_not_depend_on_the_other_records():
    plain, numpy = {("a", "b"): 1}, {(np.str_("a"), np.str_("b")): 1}
    model = Perceptron(1, open_vocabulary=True, fit_bias=False).learn_one(plain, 1)
    for records in ([numpy], [plain, numpy], [numpy, plain]):
        assert model.predict(records).tolist() == [1] * len(records)
    assert model.predict_one(numpy) == 1


@pytest.mark.parametrize(
    ("keys", "in_stream", "in_fit"),
    [
        (["a", 2, 2.0], "-a + x[2] - x[2.0] = 0", "x[2] - x[2.0] - a = 0"),
        (["a", True, 1], "-a + True - x[1] = 0", "-x[1] + True - a = 0"),
        ([5, np.int8(2), 9.0], "-x[5] + x[2] - x[9] = 0", "x[2] - x[5] - x[9] = 0"),
    ],
)
def test_keys_have_the_same_names_however_a_stream_is_cut(keys, in_stream, in_fit):
    """With no bias each key is new, so z = 0 and its weight becomes its label."""
    params = {"open_vocabulary": True, "fit_bias": False, "at_zero": "mistake"}
    records, y = [{key: 1} for key in keys], [-1, 1, -1]
    by_one = Perceptron(1, **params)
    for x, label in zip(records, y, strict=True):
        by_one.learn_one(x, label)
    models = [by_one, Perceptron(1, **params).partial_fit(records, y)]
    models.append(Perceptron(1, **params).fit(records, y))
    assert [str(model.boundary_) for model in models] == [in_stream, in_stream, in_fit]


def test_text_keys_after_whole_numbers_are_refused_in_any_cut():
    with pytest.raises(ValueError, match="key 'a', but the first record's keys are whole"):
        Perceptron(open_vocabulary=True).partial_fit([{}, {1: 1}, {"a": 1}], [0, 1, 0])
    with pytest.raises(ValueError, match="key 'a', but the first record's keys are whole"):
        Perceptron(open_vocabulary=True).learn_one({}, 0).learn_one({1: 1}, 1).learn_one(
            {"a": 1}, 0
        )


def test_whole_numbers_as_keys_show_in_the_equation():
    model = Perceptron(1, open_vocabulary=True).fit([{500: 1}, {7: 1}], [1, 0])
    assert str(model.boundary_) == "-x[7] + x[500] = 0"
    assert model.neuron_({500: 2, 7: 1}) == 1
    assert str(model.fit([{1: 1}, {0: 1}], [1, 0]).boundary_) == "-x[0] + x[1] = 0"
    assert str(Perceptron(1).fit([{1: 0, 0: 1}, {1: 1, 0: 0}], [1, 0]).boundary_) == "x1 - x2 = 0"


def test_a_model_that_has_met_no_name_has_no_weights(tmp_path):
    model = Perceptron(open_vocabulary=True).learn_one({}, 1, classes=[0, 1])
    model.save(tmp_path / "model.json")
    for each in (model, load(tmp_path / "model.json")):
        assert (each.weights_.tolist(), each.bias_, each.boundary_.exists) == ([], 0.1, False)
        assert each.predict_one({"new": 1}) == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.learn_one(["printer", "broken"], True),
        lambda model: model.learn_one("the printer is broken", True),
        lambda model: model.fit(["the printer is broken", "lunch at noon"], [1, 0]),
        lambda model: model.partial_fit([["printer", "broken"], ["lunch"]], [1, 0]),
        lambda model: model.fit(pd.Series(["printer broken", "lunch"]), [1, 0]),
        lambda model: model.learn_one({"a": 1}, 1).predict_one({"printer", "broken"}),
        lambda model: model.learn_one({"a": 1}, 1).predict(["the printer is broken"]),
    ],
)
def test_text_is_sent_to_word_counts(call):
    with pytest.raises(ValueError, match="dict of word counts"):
        call(Perceptron(open_vocabulary=True))
