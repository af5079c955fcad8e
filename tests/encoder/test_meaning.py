"""What a model learns from raw cells, in properties that no copy of the rules could fake."""

import warnings

import numpy as np
import pandas as pd
import pytest
from cases import by_name, for_epochs, self_tuning

from perceptron import Perceptron, load

methods = pytest.mark.parametrize("method", ["fit", "partial_fit"])


def chances(model, key, cells):
    return model.predict_proba([{key: cell} for cell in cells])[:, 1]


def trained(method, key, cells, y):
    return getattr(self_tuning(), method)([{key: cell} for cell in cells], y)


def test_the_order_of_the_rows_does_not_matter(rng):
    """A batch adds up its records, so only the reading could depend on their order."""
    frame = pd.DataFrame(
        {
            "tenure": [1, 1, 0, *rng.integers(0, 70, 37)],
            "paid": rng.choice(np.array([1, 0, None]), 40),
            "total": [" ", *(f"{each:.2f}" for each in rng.uniform(20, 900, 39))],
        }
    )
    y = rng.integers(0, 2, 40)
    params = {
        "activation": "sigmoid",
        "mode": "batch",
        "standardize": True,
        "open_vocabulary": True,
    }
    wanted = by_name(for_epochs(3, **params).fit(frame, y))
    for order in (np.arange(40)[::-1], rng.permutation(40)):
        model = for_epochs(3, **params).fit(frame.iloc[order], y[order])
        assert by_name(model) == pytest.approx(wanted)


def test_a_first_value_of_1_does_not_cost_the_column(rng):
    years = [1, *rng.integers(1, 70, 199).tolist()]
    for method in ("fit", "partial_fit"):
        model = trained(method, "tenure", years, [year > 35 for year in years])
        assert chances(model, "tenure", [5, 65]) == pytest.approx([0, 1], abs=0.06)


@methods
@pytest.mark.parametrize(
    "spell",
    ["{:.1f}".format, "{:.1f}%".format, "${:,.2f}".format, "{:.1f} €".format, lambda x: x * 1e6],
    ids=["plain", "percent", "dollars", "euros", "another unit"],
)
def test_the_same_numbers_as_text_or_in_another_unit_give_the_same_chances(method, spell, rng):
    values = (rng.integers(20, 20_000, 60) / 10).tolist()
    y = [value > 1000 for value in values]
    wanted = chances(trained(method, "k", values, y), "k", [12.3, 1500.5])
    model = trained(method, "k", map(spell, values), y)
    assert chances(model, "k", map(spell, [12.3, 1500.5])) == pytest.approx(wanted)


def test_dates_as_text_lie_on_a_line():
    days = pd.date_range("2020-01-01", periods=100, freq="15D")
    model = trained("fit", "day", days.strftime("%Y-%m-%d"), np.arange(100) >= 50)
    assert chances(model, "day", ["2019-06-02", "2024-08-02"]) == pytest.approx([0, 1], abs=0.05)


@methods
@pytest.mark.parametrize("cells", [[1, 0, None], [True, False, None], [5.5, 0, None]], ids=repr)
def test_a_gap_is_not_a_zero(method, cells):
    model = trained(method, "paid", cells * 300, [1, 0, 1] * 300)
    assert chances(model, "paid", cells) == pytest.approx([1, 0, 1], abs=0.06)


def test_a_zero_that_training_never_had_lies_on_the_line():
    balances = np.linspace(2, 1000, 100)
    model = trained("fit", "balance", balances.tolist(), balances < 200)
    near, zero = chances(model, "balance", [0.01, 0])
    assert zero == pytest.approx(near, abs=1e-4)
    assert model.predict_proba_one({"balance": 0})[1] == pytest.approx(zero)
    assert zero > 0.95


def test_a_gap_that_training_never_had_counts_as_the_mean():
    model = trained("fit", "age", [20, 30, 40, 70] * 5, [0, 0, 1, 1] * 5)
    gap, mean = chances(model, "age", [None, 40])
    assert gap == pytest.approx(mean)


def test_a_flags_first_other_value_hands_its_weight_to_has():
    model = trained("partial_fit", "n", [1, None] * 5, [1, 0] * 5)
    before = by_name(model)["n"]
    model.learn_one({"n": 3}, 1, sample_weight=1e-12)
    assert by_name(model) == pytest.approx({"n": 0, "has(n)": before})


def test_words_carry_over_to_text_that_is_new():
    texts = [f"{word} service {n}" for n in range(20) for word in ("great", "awful")]
    model = trained("fit", "note", texts, [0, 1] * 20)
    asked = ["great service", "awful service", "Great!", "awful"]
    assert chances(model, "note", asked) == pytest.approx([0, 1, 0, 1], abs=0.1)


def test_an_id_that_looks_like_a_number_gets_an_answer():
    model = self_tuning().learn_one({"device": "a1f3b2c4"}, 1)
    for device in ("40123456", "287130e0", "1,5"):
        assert model.predict_proba_one({"device": device}) == model.predict_proba_one({})


def test_in_prediction_a_whole_number_finds_the_category_of_its_digits():
    model = trained("fit", "zip", ["10", "20", "30"] * 9, [0, 1, 0] * 9)
    wanted = chances(model, "zip", ["10", "20", "30"])
    assert wanted == pytest.approx([0, 1, 0], abs=0.1)
    assert chances(model, "zip", [10, 20.0, np.int16(30)]).tolist() == wanted.tolist()
    assert model.predict_proba(pd.DataFrame({"zip": [20, None]}))[0, 1] == wanted[1]
    assert model.predict_proba_one({"zip": 20})[1] == pytest.approx(wanted[1])


def test_a_look_up_does_not_count_a_feature_twice():
    x = {"n": 5, "n=5": 1}
    model = Perceptron(1, open_vocabulary=True, fit_bias=False).learn_one(x, 1)
    assert model.decision_function([x]).tolist() == [26]


def test_a_date_in_either_order_warns_once_for_its_key(tmp_path):
    model = self_tuning()
    with pytest.warns(UserWarning, match="'day' has dates such as '8/11/2014'") as caught:
        model.learn_one({"n": 1}, 0).learn_one({"m": 1}, 0).learn_one({"day": "8/11/2014"}, 1)
    assert [warning.filename for warning in caught] == [__file__]
    model.learn_one({"day": "9/11/2014"}, 0).save(tmp_path / "model.json")
    load(tmp_path / "model.json").partial_fit([{"day": "1/1/13"}], [0])
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="'end'"):
        model.learn_one({"end": "31.12.2020"}, 0)
    assert "end=31.12.2020" not in by_name(model)


def test_a_users_own_key_that_ends_in_a_date_gets_no_warning():
    model = self_tuning().partial_fit([{"word=8/11/2014": 1, "a": 1, "b": 1}], [1])
    model.learn_one({"c": 1}, 0).learn_one({"next=9/11/2014": 1}, 0)
    assert model.n_features_in_ == 5
