import numpy as np
import pytest
import scipy.sparse
from cases import CORNERS, LINE, for_epochs, parameters

from perceptron import ConvergenceWarning, OneVsRest, Perceptron, load


def test_three_classes_by_hand():
    neuron = Perceptron(1)
    model = OneVsRest(neuron).fit(*CORNERS)
    assert model.classes_.tolist() == ["east", "home", "north"]
    assert list(map(parameters, model.estimators_)) == [[4, -4, 0], [-4, -4, 1], [0, 4, 0]]
    assert model.decision_function([[1, 2]]).tolist() == [[-4, -11, 8]]
    assert model.predict(CORNERS[0]).tolist() == CORNERS[1]
    assert (model.predict_one([5, 1]), model.converged_) == ("east", True)
    assert not hasattr(neuron, "coef_")


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"shuffle": True, "standardize": True, "keep": "average"},
        {"class_weight": "balanced", "keep": "best"},
        {"activation": "sigmoid"},
    ],
)
def test_each_neuron_is_that_class_against_the_rest(params, engine, rng):
    X, y = rng.normal(size=(90, 4)), np.arange(90) % 18
    neuron = for_epochs(2, engine=engine, **params)
    model = OneVsRest(neuron).fit(X, y)
    for label, each in enumerate(model.estimators_):
        assert each.neuron_ == neuron.fit(X, y == label).neuron_
    assert np.array_equal(model.predict(X), (X @ model.coef_.T + model.intercept_).argmax(axis=1))


def test_class_weights_go_by_each_records_own_label():
    model = OneVsRest(for_epochs(2, class_weight={"east": 3}))
    wanted = OneVsRest(for_epochs(2)).fit(*CORNERS, [1, 3, 1])
    assert np.array_equal(model.fit(*CORNERS).coef_, wanted.coef_)
    assert model.estimators_[0].learn_one([4, 0], 1).classes_.tolist() == [0, 1]


def test_a_fold_may_lack_a_weighted_class_but_a_slip_is_refused():
    model = OneVsRest(Perceptron(1, class_weight={0: 1, 1: 2, 2: 10})).fit([[1], [-1]], [1, 0])
    assert model.coef_.tolist() == [[2]]
    with pytest.raises(ValueError, match="class_weight names the label 2"):
        OneVsRest(Perceptron(class_weight={0: 1, 2: 10})).fit([[1], [-1]], [1, 0])


def test_two_classes_need_one_neuron():
    model = OneVsRest(Perceptron(1)).fit(LINE[0], list("aabb"))
    assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[2]], [-5])
    assert model.decision_function(LINE[0]).tolist() == [-3, -1, 1, 3]
    assert model.estimators_[0].predict_one([4]) == "b"


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_a_decimal_tie_goes_to_the_first_class(form):
    model = OneVsRest().fit(*CORNERS)  # east scores 0.4*x1 - 0.4*x2, and north 0.4*x2
    ties = form([[2 * k / 10, k / 10] for k in range(1, 60)])
    assert set(model.predict(ties)) == {"east"}


def test_probabilities_when_every_score_is_very_negative():
    neuron = for_epochs(1, activation="sigmoid", initial_bias=-2000, learning_rate=1)
    model = OneVsRest(neuron).fit([[0]] * 4, list("abcc"))  # biases -1999, -1999, -1998
    wanted = np.array([[1, 1, np.e]]) / (2 + np.e)
    assert model.predict_proba([[0]]) == pytest.approx(wanted)
    assert not hasattr(OneVsRest(), "predict_proba")


def test_one_warning_names_the_classes_that_failed():
    with pytest.warns(ConvergenceWarning, match=r"classes \['b'\] did not converge") as caught:
        model = OneVsRest().fit([[1], [2], [3]], list("abc"))
    assert (len(caught), model.converged_) == (1, False)
    assert "separability(X, y == 'b')" in str(caught[0].message)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize("params", [{"keep": "average"}, {"mode": "batch", "l2": 0.01}])
def test_threads_give_the_same_bits(form, params, engine, rng, tmp_path):
    X, y = form(rng.normal(size=(300, 400))), rng.integers(0, 7, 300)
    neuron = for_epochs(2, shuffle=True, engine=engine, **params)
    wanted = OneVsRest(neuron).fit(X, y).partial_fit(X, y)
    for n_jobs in (3, -1):
        OneVsRest(neuron, n_jobs).fit(X, y).partial_fit(X, y).save(tmp_path / "model")
        model = load(tmp_path / "model")
        assert (model.coef_.tobytes(), model.n_jobs) == (wanted.coef_.tobytes(), n_jobs)


def test_refusals():
    with pytest.raises(ValueError, match="n_jobs must be None or a whole number other than 0"):
        OneVsRest(n_jobs=0).fit(*CORNERS)
    with pytest.raises(ValueError, match="must be a perceptron.Perceptron"):
        OneVsRest(Perceptron).fit(*CORNERS)
    with pytest.raises(ValueError, match="look continuous"):
        OneVsRest().fit(CORNERS[0], [0.2, 0.7, 1.4])
    with pytest.raises(ValueError, match="same kind of label"):
        OneVsRest().fit(*CORNERS).score(CORNERS[0], [0, 1, 2])


def test_a_class_that_training_missed_counts_as_wrong():
    assert OneVsRest().fit(*CORNERS).score([[0, 0], [-4, 0]], ["home", "west"]) == 0.5
