"""`as_river`, among river's own tools."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from river import (
    checks,
    datasets,
    ensemble,
    evaluate,
    feature_extraction,
    imblearn,
    metrics,
    multioutput,
)

from perceptron import KernelPerceptron, MultiClass, OneVsRest, Perceptron, as_river

TOPICS = {
    "billing": ["refund", "invoice", "charge", "card"],
    "repairs": ["printer", "broken", "screen", "cable"],
    "sales": ["quote", "discount", "order", "offer"],
}


def sigmoid():
    return Perceptron(activation="sigmoid", open_vocabulary=True)


def softmax():
    return MultiClass(sigmoid(), open_classes=True)


def messages():
    """Each has two words of its topic, and one that may never come again."""
    rng = np.random.default_rng(0)
    for topic in rng.choice(list(TOPICS), 200).tolist():
        yield " ".join([*rng.choice(TOPICS[topic], 2), f"ref{rng.integers(500)}"]), topic


def word_counts():
    bag = feature_extraction.BagOfWords()
    return [(bag.transform_one(text), topic) for text, topic in messages()]


def measurements():
    """Each topic has its own range of one column, among columns of very different sizes."""
    rng = np.random.default_rng(0)
    centres = {"billing": (900, 0.01), "repairs": (500, 0.05), "sales": (500, 0.01)}
    return [
        (dict(zip("ab", rng.normal(centres[topic], (50, 0.005)).tolist())), topic)
        for topic in rng.choice(list(TOPICS), 200).tolist()
    ]


def is_billing(records):
    return [(x, topic == "billing") for x, topic in records]


def score(records, classifier, metric=metrics.Accuracy, **options):
    return evaluate.progressive_val_score(records, classifier, metric(), **options).get()


on_both = pytest.mark.parametrize("source", [word_counts, measurements])


@on_both
@pytest.mark.parametrize("delay", [None, 10])
def test_progressive_scores_are_those_of_a_plain_loop(source, delay):
    records = is_billing(source())
    model = sigmoid()
    chances = []  # that the model gave to the true label
    lag = delay or 1
    for n, (x, y) in enumerate(records):
        if n >= lag:
            chances.append(model.learn_one(*records[n - lag]).predict_proba_one(x)[y])

    accuracy = score(records, as_river(sigmoid()), delay=delay)
    loss = score(records, as_river(sigmoid()), metrics.LogLoss, delay=delay)
    assert accuracy == pytest.approx(np.mean(np.array(chances) > 0.5))
    assert loss == pytest.approx(-np.log([0.5] * lag + chances).mean())
    assert accuracy > 0.9


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2)])
def test_a_pipeline_from_text_learns_in_the_users_model(ngram_range):
    model = sigmoid()
    pipeline = feature_extraction.BagOfWords(ngram_range=ngram_range) | as_river(model)
    assert pipeline.predict_one("refund") is None
    assert score([("", False), *is_billing(messages())], pipeline) > 0.9
    assert model.predict_one({"refund": 1, "card": 1}) is True


@on_both
@pytest.mark.parametrize("activation", ["sigmoid", "step"])
def test_bagging(source, activation):
    model = Perceptron(activation=activation, open_vocabulary=True, standardize=True)
    bag = ensemble.BaggingClassifier(as_river(model), n_models=3, seed=0)
    assert score(is_billing(source()), bag) > 0.9
    assert len({member.model.coef_.tobytes() for member in bag}) == 3


@on_both
def test_record_weights(source):
    model, wanted = sigmoid(), sigmoid()
    classifier = as_river(model)
    for n, (x, y) in enumerate(is_billing(source())[:30]):
        classifier.learn_one(x, y, w=n % 4)
        wanted.learn_one(x, y, sample_weight=n % 4)
    assert model.coef_.tolist() == wanted.coef_.tolist()


def test_a_weight_scales_the_update():
    model = Perceptron(1, open_vocabulary=True)
    as_river(model).learn_one({"free": 2}, True, w=3)
    assert (model.weights_.tolist(), model.bias_) == ([6], 3)


@on_both
def test_softmax_with_open_classes(source):
    classifier = as_river(softmax())
    assert score(source(), classifier) > 0.9
    assert classifier.predict_proba_one(source()[0][0]).keys() == TOPICS.keys()
    assert score(source(), classifier.clone(), metrics.CrossEntropy) < np.log(3) / 2


def test_named_classes_and_the_vote_of_a_model_without_probabilities():
    classifier = as_river(OneVsRest(Perceptron(open_vocabulary=True)), classes=iter(TOPICS))
    assert classifier.predict_proba_one({"quote": 1}) == {}
    classifier.learn_one({"quote": 1}, "sales")
    assert classifier.predict_proba_one({"quote": 1}) == {"billing": 0, "repairs": 0, "sales": 1}


def test_dates_vote_under_their_own_labels():
    days = np.array(["2020-01-01", "2020-01-02"], "datetime64[ns]")
    classifier = as_river(Perceptron(), classes=days)
    classifier.learn_one({"a": 1}, days[1])
    assert classifier.predict_proba_one({"a": 1}) == {days[0]: 0, days[1]: 1}


def test_a_clone_starts_afresh_and_a_pickle_goes_on():
    classifier = as_river(sigmoid(), classes=["ham", "spam"])
    classifier.learn_one({"free": 1}, "spam")
    clone, restored = classifier.clone(), pickle.loads(pickle.dumps(classifier))
    assert clone.predict_one({"free": 1}) is None
    assert restored.predict_one({"free": 1}) == "spam"
    clone.learn_one({"free": 1}, "ham")
    assert (clone.predict_one({"free": 1}), classifier.predict_one({"free": 1})) == ("ham", "spam")


@pytest.mark.parametrize(
    "model", [KernelPerceptron(), OneVsRest(KernelPerceptron()), Perceptron], ids=repr
)
def test_what_cannot_learn_from_a_stream_is_refused(model):
    with pytest.raises(ValueError, match="as_river needs a model with learn_one"):
        as_river(model)


def test_river_is_imported_only_by_the_call():
    code = "import sys; from perceptron import as_river; print('river' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.slow
@pytest.mark.parametrize("make", [sigmoid, softmax, lambda: Perceptron(open_vocabulary=True)])
def test_rivers_checks(make):
    checks.check_estimator(as_river(make()))


def test_the_rest_of_the_check_that_does_not_apply():
    classifier = as_river(sigmoid())
    for x, y in datasets.Phishing().take(20):
        classifier.learn_one(x, y)
        assert classifier.predict_proba_one(x).keys() == {False, True}


def test_a_wrappers_clone_is_untrained():
    sampler = imblearn.RandomOverSampler(as_river(sigmoid()), {False: 0.5, True: 0.5}, seed=0)
    for x, y in is_billing(measurements()[:20]):
        sampler.learn_one(x, y)
    assert sampler.predict_one(x) is not None
    assert sampler.clone().predict_one(x) is None


def test_two_classes_are_equally_likely_before_any_learning():
    assert as_river(sigmoid()).predict_proba_one({}) == {False: 0.5, True: 0.5}
    assert as_river(Perceptron(), ["a", "b"]).predict_proba_one({}) == {"a": 0.5, "b": 0.5}
    assert as_river(softmax()).predict_proba_one({}) == {}
    chain = multioutput.ClassifierChain(as_river(sigmoid()))
    hard = imblearn.HardSamplingClassifier(as_river(sigmoid()), size=5, p=0.2, seed=0)
    for x, y in is_billing(measurements()):
        chain.learn_one(x, {"billing": y, "other": not y})
        hard.learn_one(x, y)
    assert chain.predict_one({"a": 900, "b": 0.01}) == {"billing": True, "other": False}
    assert hard.predict_one({"a": 900, "b": 0.01})
