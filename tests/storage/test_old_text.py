"""A stored model reads text by the rules of its release.

Each release saved its model itself, from odd text and from keys of the user's own such as `w:good`.
It also gave the z of each record that is asked, before and after it learnt some more.
"""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from paths import FIXTURES

from perceptron import load


@pytest.mark.filterwarnings("ignore:The key")
@pytest.mark.parametrize("version", [2, 3, 4, 5])
@pytest.mark.parametrize("is_saved_again", [False, True])
def test_it_predicts_and_learns_as_in_its_release(version, is_saved_again, tmp_path):
    model = load(FIXTURES / f"version-{version}-odd-text.json")
    if is_saved_again:
        pickle.loads(pickle.dumps(model)).save(tmp_path / "model.json")
        model = load(tmp_path / "model.json")
    answers = json.loads((FIXTURES / "answers" / f"version-{version}-odd-text.json").read_bytes())
    records, before, after = zip(*answers["asked"], strict=True)

    assert model.decision_function(records) == pytest.approx(before, abs=1e-12)
    frame = pd.DataFrame(records, dtype=object)
    assert model.decision_function(frame) == pytest.approx(before, abs=1e-12)
    chances = [model.predict_proba_one(x)[1] for x in records]
    assert chances == pytest.approx(1 / (1 + np.exp(-np.array(before))), abs=1e-12)

    for x, label in answers["learnt_later"]:
        model.learn_one(x, label)
    assert model.decision_function(records) == pytest.approx(after, abs=1e-12)


def test_fit_starts_afresh_with_todays_rules():
    model = load(FIXTURES / "version-5-odd-text.json").set_params(stop_early=False)
    assert model.fit([{"k": "Yes"}, {"k": "No"}], [1, 0]).feature_names_in_.tolist() == [
        "k=no",
        "k=yes",
    ]
