"""A stream's first request, and labels that are new to it."""

import numpy as np
import pytest
from tracing import call_traced

from perceptron import KernelPerceptron, MultiClass, NotFittedError, OneVsRest, Perceptron

SIGMOID = {"activation": "sigmoid", "open_vocabulary": True}


@pytest.mark.parametrize("wrap", [lambda neuron: neuron, OneVsRest, MultiClass])
def test_the_first_request_gets_no_answer_and_leaves_no_mark(wrap):
    model = wrap(Perceptron(**SIGMOID))
    assert model.predict_one({"asked": 1}) is None
    assert model.predict_proba_one({"asked": 1}) == {}
    for method in (model.predict, model.predict_proba, model.decision_function):
        with pytest.raises(NotFittedError):
            method([{"asked": 1}])
    model.learn_one({"taught": 1}, True)
    assert model.predict_one({"taught": 1}) is True
    assert model.feature_names_in_.tolist() == ["taught"]


def test_the_first_request_to_a_model_without_probabilities():
    for model in (Perceptron(), KernelPerceptron()):
        assert model.predict_one([1, 2]) is None
        assert not hasattr(model, "predict_proba_one")


def test_a_refused_first_record_is_no_learning():
    model = Perceptron(**SIGMOID)
    with pytest.raises(ValueError, match="infinity"):
        model.learn_one({"a": np.inf}, True)
    assert model.predict_one({"a": 1}) is None


def count_steps(call):
    """Count the lines that Python runs."""
    steps = 0

    def count(frame, event, argument):
        nonlocal steps
        steps += 1
        return count

    call_traced(call, count)
    return steps


@pytest.mark.parametrize("label_of", [int, "class {}".format], ids=["numbers", "text"])
@pytest.mark.parametrize("activation", ["step", "sigmoid"])
def test_what_a_new_label_adds_to_the_work_does_not_grow_with_the_classes(activation, label_of):
    def extra_steps(n_classes):
        neuron = Perceptron(activation=activation, open_vocabulary=True, engine="numpy")
        model = MultiClass(neuron, open_classes=True)
        model.learn_one({"a": 1}, label_of(0), classes=list(map(label_of, range(n_classes))))
        model.learn_one({"a": 1}, label_of(n_classes))
        known = count_steps(lambda: model.learn_one({"a": 1}, label_of(1)))
        new = count_steps(lambda: model.learn_one({"a": 1}, label_of(n_classes + 1)))
        assert len(model.classes_) == n_classes + 2
        return new - known

    assert extra_steps(1000) - extra_steps(100) < 100


@pytest.mark.parametrize(
    "labels",
    [
        [np.datetime64("2020-01-01"), np.datetime64("2020-01-01T05")],
        [np.datetime64("2020-01-01T05"), np.datetime64("2020-01-01")],
        [np.datetime64("2020-01"), np.datetime64("2020-01-01T00:00:00.000000001")],
        [np.timedelta64(1, "D"), np.timedelta64(25, "h")],
        [np.timedelta64(1, "s"), np.timedelta64(1, "ns")],
        ["a", "a longer one"],
        [1, 1.5],
    ],
    ids=str,
)
def test_a_finer_label_is_a_class_of_its_own(labels):
    model = MultiClass(Perceptron(1, open_vocabulary=True), open_classes=True)
    records = [{"first": 1}, {"second": 1}]
    for _ in range(3):
        for x, label in zip(records, labels):
            model.learn_one(x, label)
    assert list(model.classes_) == sorted(labels)
    assert list(map(model.predict_one, records)) == labels
    for x, label in zip(records, labels):
        assert model.score([x], [label]) == 1


@pytest.mark.parametrize("unit", ["h", "ns"])
def test_one_date_in_two_units_is_one_class(unit):
    day = np.datetime64("2020-01-01")
    model = MultiClass(Perceptron(), open_classes=True).learn_one([1], day)
    model.learn_one([1], np.datetime64(day, unit))
    assert list(model.classes_) == [day]
