"""What 0.2.0 stored with NumPy scalars in its keys, or with very many columns."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from paths import FIXTURES

from perceptron import load

# One update at rate 1 gave these the weights 1, 2, 4 and so on, and left a bias of 1.
KEYS = [
    ("w", np.int64(3)),
    ("w", 5),
    (np.str_("it's"), np.str_("a)")),
    ("f", np.float32(0.1)),
    (np.True_, np.bytes_(b"(")),
    (("n", np.int8(-1)), None),
    ("np.int64(3)", 1),
    "(Pair(a=np.int64(1), b=2), 2)",  # the key was (Pair(np.int64(1), 2), np.uint8(2))
    ("t", np.timedelta64(3, "D")),
    "(np.int8(999),)",
]


class FromNumPy2(pickle.Unpickler):
    """Only NumPy 2 spelt keys so. NumPy 1.26.0 has its arrays' module under another name."""

    def find_class(self, module, name):
        if np.__version__.startswith("1."):
            module = module.replace("numpy._core", "numpy.core")
        return super().find_class(module, name)


def unpickled(name):
    with (FIXTURES / "version-2-tuple-keys.pickle").open("rb") as file:
        return FromNumPy2(file).load()[name]


@pytest.fixture(params=["file", "pickle", "saved again"])
def model(request, tmp_path):
    if request.param == "pickle":
        return unpickled("tuple-keys")
    model = load(FIXTURES / "version-2-tuple-keys.json")
    if request.param == "file":
        return model
    model.save(tmp_path / "model.json")
    return load(tmp_path / "model.json")


def test_each_key_finds_its_weight(model):
    z = model.decision_function([{key: 1} for key in KEYS])
    assert z.tolist() == [2**i + 1 for i in range(len(KEYS))]


def test_the_weights_keep_their_places(model):
    """0.2.0 sorted the names as it spelt them, and an array goes by that order."""
    assert model.coef_.tolist() == [[8, 64, 256, 2, 1, 32, 128, 16, 512, 4]]
    assert model.feature_names_in_[3:5].tolist() == ["('w', 5)", "('w', 3)"]


def test_learning_goes_on_under_the_same_names(model):
    model.learn_one({("w", np.int64(3)): 4, "new": 1}, 0)
    weights = dict(zip(model.feature_names_in_, model.weights_))
    assert (len(weights), weights["('w', 3)"], weights["('w', 5)"]) == (11, -3, 2)


def test_names_that_would_become_one_both_keep_their_weights():
    model = unpickled("both")
    assert dict(zip(model.feature_names_in_, model.weights_)) == {
        "('v', 1)": 2,
        "('v', np.int64(1))": -8,
        "('w', 3)": -4,
        "('w', np.int64(3))": 1,
    }


def test_a_closed_model_and_a_frames_labels_keep_their_names():
    labels = ["('w', np.int64(3))", "('a', np.int64(1))"]  # as NumPy 2 prints the tuples
    frame = pd.DataFrame([[10, 100]], columns=labels)
    for name in ("closed", "frame"):
        assert unpickled(name).decision_function(frame).tolist() == [211]


def test_a_model_that_0_3_0_saved_again_predicts_as_it_did_there():
    """There, a mistake on ("w", np.int64(3)) gave a new name the weight -7, and the bias 0."""
    model = load(FIXTURES / "version-3-tuple-keys.json")
    records = [{KEYS[0]: 1}, {KEYS[3]: 1}, {"('w', np.int64(3))": 1}]
    assert model.decision_function(records).tolist() == [-7, 0, 1]


@pytest.mark.slow
def test_a_sigmoid_of_many_hashed_columns_opens_and_is_saved_again(tmp_path):
    X = scipy.sparse.csr_matrix(([1, 1], [7, 2**25 - 1], [0, 1, 2]), shape=(2, 2**25))
    z = [-0.5743375505141066, 0.6086842118525017]  # as 0.2.0 gave them
    model = load(FIXTURES / "version-2-hashed.json")
    assert model.decision_function(X).tolist() == z
    model.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").decision_function(X).tolist() == z


@pytest.mark.parametrize("is_saved_again", [False, True])
def test_narrow_floats_and_text_that_spells_a_tuple_find_their_weights(is_saved_again, tmp_path):
    """One update at rate 1 gave these the weights 1, 2, 4 and so on, and left a bias of 1."""
    keys = [np.float32(0.1), np.float32(2.5), np.float16(0.3), "('w', np.int64(3))", "a"]
    model = load(FIXTURES / "version-2-float-keys.json")
    if is_saved_again:
        model.save(tmp_path / "model.json")
        model = load(tmp_path / "model.json")
    assert model.decision_function([{key: 1} for key in keys]).tolist() == [2, 3, 5, 9, 17]
    assert model.decision_function(pd.DataFrame({keys[3]: [1]})).tolist() == [9]
    assert [model.predict_one({key: -2}) for key in keys] == [0] * 5
    assert model.learn_one(dict.fromkeys(keys, 1), 0).n_features_in_ == 5


@pytest.mark.slow
def test_a_sigmoid_of_the_most_columns_opens_and_goes_on(tmp_path):
    """The weight of column 7 was stored in units of its peak, which is made 4 here."""
    document = json.loads((FIXTURES / "version-2-hashed.json").read_text())
    document["n_features"] = 2**28
    document["scaler"]["stats_0"][0] = 4.0
    (tmp_path / "model.json").write_text(json.dumps(document))
    model = load(tmp_path / "model.json")
    X = scipy.sparse.csr_matrix(([4], [7], [0, 1]), shape=(1, 2**28))
    assert model.decision_function(X).tolist() == [-0.5743375505141066]  # as 0.2.0 gave it
    assert model.set_params(engine="numpy").partial_fit(X, [1]).decision_function(X) > -0.57
