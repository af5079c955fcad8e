import inspect
import pickle

import numpy as np
import pytest
import sklearn
from cases import LINE, STUDENTS, for_epochs, noisy, parameters
from extras import HAS_NUMBA
from sklearn import datasets, exceptions, linear_model
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.metadata_routing import UNCHANGED

from perceptron import KernelPerceptron, MultiClass, NotFittedError, OneVsRest, Perceptron

BETTER = {"standardize": True, "shuffle": True, "keep": "average"}
SAME_RULE = {"learning_rate": 1, "at_zero": "mistake"}
MORE_MODELS = [
    Perceptron(max_epochs=20, activation="sigmoid"),
    OneVsRest(Perceptron(max_epochs=20)),
    MultiClass(Perceptron(**BETTER), open_classes=True),
    OneVsRest(Perceptron(activation="linear")),
    Perceptron(activation="linear"),
    Perceptron(**BETTER),
    OneVsRest(Perceptron(**BETTER)),
    MultiClass(Perceptron(**BETTER)),
    Perceptron(max_epochs=20, open_vocabulary=True),
    OneVsRest(Perceptron(activation="sigmoid")),
    KernelPerceptron(max_epochs=20),
    OneVsRest(KernelPerceptron(keep="vote", max_epochs=5)),
]


@pytest.mark.filterwarnings("ignore::perceptron.ConvergenceWarning")
@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit from")
@pytest.mark.filterwarnings("ignore:Can't check dok sparse matrix")
@pytest.mark.parametrize(
    "model",
    [
        Perceptron(max_epochs=20),
        MultiClass(Perceptron(activation="sigmoid")),
        *(pytest.param(model, marks=pytest.mark.slow) for model in MORE_MODELS),
    ],
    ids=repr,
)
@pytest.mark.slow
def test_check_estimator(model):
    results = check_estimator(model, on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert {k: v for k, v in failed.items() if "sample_weight_equivalence" not in k} == {}
    assert len(results) > 50


@pytest.mark.filterwarnings("ignore::perceptron.ConvergenceWarning")
@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit from")
@pytest.mark.filterwarnings("ignore:Can't check dok sparse matrix")
@pytest.mark.parametrize(
    "params",
    [
        {"rule": "hebb"},
        {"rule": "passive_aggressive"},
        {"rule": "gradient", "activation": "sigmoid"},
        {"mode": "batch"},
        {"mode": "random_mistake", "keep": "best"},
        {"l2": 0.01, "margin": 1},
    ],
    ids=str,
)
@pytest.mark.slow
def test_check_estimator_on_the_other_rules(params):
    """One check weighs a class by 1,000, which makes these rules' steps overshoot."""
    results = check_estimator(Perceptron(max_epochs=20, **params), on_fail=None, on_skip=None)
    failed = {r["check_name"] for r in results if r["status"] == "failed"}
    assert {name for name in failed if "equivalence" not in name} <= {
        "check_class_weight_classifiers"
    }


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_dask_ml_may_assign_the_fitted_attributes_but_not_change_them(method):
    if not HAS_NUMBA:
        pytest.skip("Dask-ML needs Numba")
    from dask_ml.wrappers import ParallelPostFit

    wrapper = getattr(ParallelPostFit(Perceptron()), method)(*STUDENTS)
    assert wrapper.coef_.tolist() == [[0.5, -0.2, -0.1]]
    with pytest.raises(AttributeError, match="read-only"):
        wrapper.estimator.coef_ = np.zeros((1, 3))


def test_digits_give_scikit_learns_weights(engine):
    X, y = datasets.load_digits(return_X_y=True)
    neuron = for_epochs(5, engine=engine, **SAME_RULE)
    peer = linear_model.Perceptron(max_iter=5, shuffle=False, tol=None).fit(X, y)
    for digit in range(10):
        assert parameters(neuron.fit(X, y == digit)) == [*peer.coef_[digit], peer.intercept_[digit]]
    model = OneVsRest(neuron).fit(X, y)
    assert np.array_equal(model.coef_, peer.coef_)
    assert np.array_equal(model.predict(X), peer.predict(X))


def test_the_average_agrees_with_sgd_classifier(engine, rng):
    X, y = noisy(rng)
    peer = linear_model.SGDClassifier(
        "perceptron", penalty=None, learning_rate="constant", eta0=1, average=True
    )
    peer.set_params(max_iter=5, tol=None, shuffle=False).fit(X, y)
    model = for_epochs(5, keep="average", engine=engine, **SAME_RULE).fit(X, y)
    assert parameters(model) == pytest.approx([*peer.coef_[0], *peer.intercept_], abs=1e-10)


@pytest.mark.slow
def test_grid_search_over_a_pipeline_in_two_processes():
    pipeline = make_pipeline(StandardScaler(), OneVsRest(Perceptron(keep="average")))
    grid = {"onevsrest__estimator__shuffle": [False, True]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2, error_score="raise")
    assert search.fit(*datasets.load_wine(return_X_y=True)).best_score_ > 0.9


def test_calibration(rng):
    X, y = noisy(rng)
    model = CalibratedClassifierCV(Perceptron(keep="average"), cv=3).fit(X, y)
    assert model.predict_proba(X)[y == 1, 1].mean() > 0.7


def test_sample_weights_are_routed():
    with sklearn.config_context(enable_metadata_routing=True):
        model = for_epochs(1, learning_rate=1).set_fit_request(sample_weight=True)
        model.set_partial_fit_request(classes=True).set_score_request(sample_weight=False)
        pipeline = clone(make_pipeline(model)).fit(*LINE, sample_weight=[1, 1, 5, 1])
    assert parameters(pipeline[0]) == [15, 5]
    with pytest.raises(TypeError, match="fit takes sample_weight"):
        model.set_fit_request(groups=True)


@pytest.mark.parametrize(
    "requests", [[], [UNCHANGED], [None], [False], [True], [True, UNCHANGED]], ids=str
)
def test_routing_is_that_of_scikit_learns_perceptron(requests, rng):
    (X, y), weights = noisy(rng), rng.integers(1, 4, 200)

    def outcome(model):
        for alias in requests:
            model.set_fit_request(sample_weight=alias).set_score_request(sample_weight=alias)
        try:
            return cross_validate(model, X, y, params={"sample_weight": weights})["test_score"]
        except (exceptions.UnsetMetadataPassedError, TypeError) as error:
            return type(error)

    with sklearn.config_context(enable_metadata_routing=True):
        wanted = outcome(linear_model.Perceptron(max_iter=2, shuffle=False, tol=None))
        assert outcome(for_epochs(2, **SAME_RULE)) == pytest.approx(wanted)


def test_the_default_inner_estimator_takes_parameters():
    model = OneVsRest()
    with pytest.raises(ValueError, match="Invalid parameter 'estimator__eta0'"):
        model.set_params(estimator__eta0=1)
    assert model.estimator is None
    assert repr(model.set_params(estimator__shuffle=True).estimator) == "Perceptron(shuffle=True)"
    model.set_params(estimator=None, estimator__margin=1)
    assert repr(model.estimator) == "Perceptron(margin=1)"


def test_clone_pickle_and_repr():
    model = Perceptron(1, initial_weights=[0], trace=True).fit(*LINE)
    copy = pickle.loads(pickle.dumps(model))
    assert (parameters(copy), copy.trace_) == ([2, -5], model.trace_)
    assert is_classifier(model)
    assert not hasattr(clone(model), "coef_")
    assert repr(OneVsRest(clone(model))) == (
        "OneVsRest(estimator=Perceptron(learning_rate=1, initial_weights=[0], trace=True))"
    )


def test_a_refused_set_params_changes_nothing():
    model = Perceptron()
    with pytest.raises(ValueError, match="Invalid parameter 'eta0'.*learning_rate"):
        model.set_params(shuffle=True, eta0=1)
    assert model.shuffle == "auto"


def test_not_fitted_is_both_libraries_error_and_pickles():
    with pytest.raises(exceptions.NotFittedError) as caught:
        Perceptron().predict([[1]])
    copy = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(copy, NotFittedError)
    assert isinstance(copy, exceptions.NotFittedError)


def test_a_conditional_method_is_a_function_of_its_class():
    class Counting(Perceptron):
        def partial_fit(self, X, y):
            self.calls = 1
            return Perceptron.partial_fit(self, X, y)

    assert parameters(Counting().partial_fit(*STUDENTS)) == [0.5, -0.2, -0.1, 0]
    assert list(inspect.signature(Perceptron.predict_proba).parameters) == ["self", "X"]
    assert "Learn from one record" in OneVsRest.learn_one.__doc__
