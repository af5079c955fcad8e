"""`prune`."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from cases import STUDENTS, by_name, is_interrupted, orders, self_tuning

from perceptron import MultiClass, NotFittedError, OneVsRest, Perceptron, load

MODELS = {
    "sigmoid": self_tuning,
    "averaged step": lambda: Perceptron(open_vocabulary=True, keep="average"),
    "averaged with l2": lambda: self_tuning(keep="average", l2=0.01),
    "softmax": lambda: MultiClass(self_tuning()),
    "rest": lambda: OneVsRest(self_tuning()),
}


def with_ids(n_classes):
    records, _ = orders()
    y = [i % 4 % n_classes for i in range(24)]
    return [x | {"id": f"u{i}"} for i, x in enumerate(records)], y


@pytest.mark.parametrize("name", MODELS)
def test_the_kept_features_keep_their_weights_and_go_on_learning(name, tmp_path):
    model = MODELS[name]()
    records, y = with_ids(2 if isinstance(model, Perceptron) else 3)
    before = by_name(model.partial_fit(records, y))
    assert model.prune(12) is model
    after = by_name(model)
    assert len(after) == 12
    assert list(after.items()) == [(key, before[key]) for key in before if key in after]

    model.save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text()
    assert not [key for key in before.keys() - after.keys() if f'"{key}"' in text and "=" in key]
    again = load(tmp_path / "model.json").partial_fit(records, y)
    for x, label in zip(records, y, strict=True):
        model.learn_one(x, label)
    assert by_name(model) == by_name(again)
    assert by_name(model).keys() == before.keys()


def test_a_common_word_goes_before_a_rare_id_with_a_larger_weight():
    """Each has one update: the id's at the weight 2, and the word's at 1."""
    model = Perceptron(1, open_vocabulary=True, standardize=True, fit_bias=False)
    model.learn_one({"id": 1}, 1, sample_weight=2)
    model.partial_fit([{"word": 1}] * 9, [1] * 9)
    assert by_name(model) == {"id": 2, "word": 1}
    assert by_name(model.prune(1)) == {"word": 1}  # as 1 * sqrt(9) > 2 * sqrt(2)


@pytest.mark.parametrize("n_features", range(1, 10))
def test_a_key_stays_or_goes_with_its_derived_features(n_features):
    model = self_tuning().partial_fit(*orders())
    names = set(model.prune(n_features).feature_names_in_)
    assert len(names) <= n_features
    for group in [{"debt", "has(debt)", "debt=0"}, {"paid", "paid=0"}, {"items", "has(items)"}]:
        assert names & group in (set(), group)
    assert np.isfinite(pickle.loads(pickle.dumps(model)).decision_function(orders()[0])).all()


def test_a_frame_needs_no_column_that_was_forgotten():
    frame = pd.DataFrame({"user.id": ["u", "v", "w", "x"], "user.via": ["a", "b"] * 2})
    model = self_tuning().fit(frame, [0, 1] * 2).prune(2)
    assert model.predict(frame[["user.via"]]).tolist() == [0, 1] * 2


def test_numbered_keys():
    model = Perceptron(1, open_vocabulary=True).learn_one({7: 1, 20: 3, 500: 2}, 1).prune(2)
    assert model.decision_function([{7: 1, 20: 1, 500: 1}]).tolist() == [6]


def test_it_takes_effect_whole_or_not_at_all():
    model = self_tuning().partial_fit(*with_ids(2))
    before = pickle.dumps(model)
    for moment in itertools.count(1):
        if not is_interrupted(lambda: model.prune(5), moment):
            break
        assert pickle.dumps(model) == before
    assert (moment > 5, model.n_features_in_) == (True, 5)


def test_refusals():
    with pytest.raises(NotFittedError):
        self_tuning().prune(1)
    for is_open in (False, True):
        with pytest.raises(ValueError, match="frames or dicts with open_vocabulary=True"):
            Perceptron(open_vocabulary=is_open).fit(*STUDENTS).prune(1)
    for n_features in (0, 1.5, True, "3"):
        with pytest.raises(ValueError, match="n_features must be a whole number"):
            self_tuning().learn_one({"a": 1}, 1).prune(n_features)


def test_the_bias_takes_over_the_level_of_common_categories(rng):
    """Six columns that tell nothing share the low odds of a rare class with the bias."""
    frame = pd.DataFrame(rng.choice(["a", "b"], (600, 6))).add_prefix("c")
    frame["age"] = rng.normal(size=600)
    y = 2 * frame.age + rng.logistic(size=600) > 4
    model = self_tuning().fit(frame, y).prune(2)
    assert list(by_name(model)) == ["age", "has(age)"]
    assert model.predict_proba(frame)[:, 1].sum() == pytest.approx(y.sum(), rel=0.15)
