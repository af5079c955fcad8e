"""What each release stored opens, predicts and resumes. The fixtures stay as they are."""

import pickle
import pickletools
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from cases import CORNERS, LINE, STUDENTS, orders, parameters, passengers
from paths import FIXTURES
from stream_oracle import TunedStream
from students import is_right

from perceptron import Neuron, OneVsRest, Perceptron, load

FILES = {"students": "perceptron", "corners": "one-vs-rest"}


def unpickled(name):
    return pickle.loads((FIXTURES / "version-1-models.pickle").read_bytes())[name]


@pytest.fixture(params=["file", "pickle", "file saved again", "pickle pickled again"])
def old(request, tmp_path):
    def open_model(name):
        if request.param.startswith("pickle"):
            model = unpickled(name)
            return pickle.loads(pickle.dumps(model)) if "again" in request.param else model
        model = load(FIXTURES / f"version-1-{FILES.get(name, name)}.json")
        model.save(tmp_path / "model.json")
        return load(tmp_path / "model.json") if "again" in request.param else model

    return open_model


def test_the_student_table(old):
    model = old("students")
    assert str(model.boundary_) == "0.5*study - 0.2*play - 0.1*sleep = 0"
    assert model.predict(STUDENTS[0]).tolist() == ["pass", "fail", "pass"]
    assert (model.mistakes_, model.n_updates_, model.stop_reason_) == ([2, 0], 2, "converged")
    assert parameters(model.learn_one([7, 3, 7], "fail")) == [-0.2, -0.5, -0.8, -0.1]


def test_an_average_of_three_classes(old):
    """One epoch at rate 1. East's weights were (0, 0), (4, 0), (4, -4), and its bias 0, 1, 0."""
    model = old("corners")
    assert (model.classes_.tolist(), model.estimator.keep) == (sorted(CORNERS[1]), "average")
    assert parameters(model.estimators_[0]) == [8 / 3, -4 / 3, 1 / 3]
    assert parameters(model.learn_one([4, 0], "east").estimators_[0]) == [3, -2, 0.25]


def test_a_sigmoid_stream_goes_on_at_its_old_rate(old):
    model = old("sigmoid")
    assert parameters(model) == [0.1, 0.05]
    assert parameters(model.learn_one([-0.5], 1)) == pytest.approx([0.075, 0.1])  # z = 0
    assert model.mistakes_ == [2]


def test_balanced_weights_are_remembered(old):
    assert parameters(old("balanced").learn_one([-1], 1)) == [6, 4]


def test_a_standardized_model(old):
    assert old("standardized").decision_function([[2], [8]]).tolist() == [2, -1]
    with pytest.raises(ValueError, match="no statistics.*Go on with standardize=False"):
        old("standardized").learn_one([2], 1)
    # z = -0.5*x + 3, and at rate 1 a mistake on 8 adds (8, 1).
    model = old("standardized").set_params(standardize=False).partial_fit([[8]], [1])
    assert parameters(model) == [7.5, 4]


def test_a_pickled_trace_goes_on():
    trace = unpickled("students").learn_one([7, 3, 7], "fail").trace_
    assert [step.z for step in trace] == [0, 8.6, 0.7, 2.2, -0.8, 0.7, 2.2]
    assert "w[study] = 0.7 + 0.1*(-1)*2 = 0.5" in trace[1].explain()
    assert unpickled("epochs").to_records()[1]["predictions"] == ("pass", "fail", "pass")
    assert "w1 = 0 + 1*1*(2 - 4)/2^2 = -0.5" in unpickled("standardized_trace").explain()
    assert str(unpickled("epochs")).split()[-3:] == ["pass,", "fail,", "pass"]
    assert "y*z = (-1)*8.6 = -8.6" in trace.signed().explain()
    assert is_right(unpickled("standardized_trace").updates().check({"w1": [-0.5]}))


def test_version_4_traces():
    """The wild record's weight is 25/m, for m = (((9999 - 37.6257)/1.75187)^2 + 1)/2."""
    values = pickle.loads((FIXTURES / "version-4-traces.pickle").read_bytes())
    assert values["worksheet"].to_records()[1]["z"] is None
    assert values["epochs"][0].weights == (0.5, -0.2, -0.1)
    assert (values["mark"].expected, values["mark"].slips[0].got) == (0.5, 0.9)
    for step in (values["wild_step"], values["wild_model"].trace_[-1]):
        assert "weight = 1*25/16166100 = 0.00000154645" in step.explain()
    step = values["raw_model"].trace_[-1]
    assert "w[age] = 0.0148718 + 0.531486*0.256443*(33 - 33.3333)/9.70681^2" in step.explain()


@pytest.mark.parametrize("module", ["_trace.trace", "_training.state"])
@pytest.mark.slow
def test_an_old_module_is_found_before_the_package_is_imported(module):
    subprocess.run([sys.executable, "-c", f"__import__('perceptron.{module}')"], check=True)


def test_other_pickled_values():
    assert unpickled("neuron") == Neuron([0.5, -0.2, -0.1])
    assert str(unpickled("boundary")) == "0.5*study - 0.2*play - 0.1*sleep = 0"
    assert unpickled("answer").neuron.predict([[0], [1]]).tolist() == [0, 1]
    assert unpickled("untrained").estimator.learning_rate == 0.1


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
def test_a_pickled_pipeline():
    pipeline = pickle.loads((FIXTURES / "version-1-pipeline.pickle").read_bytes())
    assert pipeline[-1].predict([[0.25], [0.5], [0.75], [1]]).tolist() == LINE[1]
    assert pipeline[-1].learn_one([1], 1).converged_


def test_a_new_pickle_names_no_private_class():
    model = OneVsRest(Perceptron(standardize=True, trace=True)).fit(*CORNERS)
    words = [word for _, word, _ in pickletools.genops(pickle.dumps(model))]
    modules = {word for word in words if isinstance(word, str) and word.startswith("perceptron")}
    assert modules == {"perceptron.estimator", "perceptron.wrappers"}


def opener(version, form):
    """Give a function from a fixture's name to its model."""
    if form == "file":
        return lambda name: load(FIXTURES / f"version-{version}-{name}.json")
    return pickle.loads((FIXTURES / f"version-{version}-models.pickle").read_bytes()).get


@pytest.fixture(params=["file", "pickle"])
def version_2(request):
    return opener(2, request.param)


def test_version_2_words(version_2):
    """29 names came with zeros. Then the weights were (go, ok) = (1, 0) and (1, -1)."""
    model = version_2("words")
    assert str(model.boundary_) == "go - 0.5*ok + 0.5 = 0"
    assert (model.n_features_in_, model.learn_one({"up": 3}, 1).weights_[-1]) == (31, 1)


def test_version_2_penalised_classes(version_2):
    """The rows were (-4, 0), (4, 0), (0, 0), then were halved, and east lost (0, 4) to north."""
    model = version_2("multi-class")
    assert model.coef_.tolist() == [[-2, 0], [2, -4], [0, 4]]
    assert model.learn_one([4, 0], 1).coef_.tolist() == [[-1, 0], [1, -2], [0, 2]]


def test_version_2_statistics(version_2):
    """As in test_a_stream_takes_up_the_statistics_of_fit."""
    slope = -2 / (32 / 3) ** 0.5
    model = version_2("standardized").learn_one([10], 0)
    assert parameters(model) == pytest.approx([slope, -6 * slope])


def test_version_2_kernel(version_2):
    """Each corner made one update, which leaves z = -8*x1*x2."""
    assert version_2("kernel").decision_function([[1, 1], [2, -1]]).tolist() == [-8, 16]


def test_version_2_peaks_predict_as_they_did_and_go_on_without_a_jump():
    """One update by (1, 0.5), in units of the largest values 8 and 4, and then 98 right records."""
    model = load(FIXTURES / "version-2-peaks.json")
    assert parameters(model) == [1 / 8, 0.5 / 4, 1]
    assert parameters(model.learn_one({"a": 2, "b": 1}, 1)) == pytest.approx(
        [1 / 8, 0.5 / 4, 1], rel=0.02
    )


@pytest.fixture(params=["file", "pickle"])
def version_3(request):
    return opener(3, request.param)


def test_version_3_statistics(version_3):
    """The measurement "size" was 2 and 6, and "rare" was 3 once. Both weights are -1, and stay."""
    slope = -1 / (32 / 3) ** 0.5
    model = version_3("measurements").learn_one({"size": 10, "rare": 4}, 0)
    assert parameters(model) == pytest.approx([-1 / 12.5**0.5, slope, -6 * slope])


def test_version_3_open_classes(version_3):
    """One softmax step at rate 2, from p = 1/2, gave the rows (-3, -1) and (3, 1)."""
    model = version_3("softmax")
    assert model.predict_proba([[0]])[0, 1] == pytest.approx(1 / (1 + np.exp(-2)))
    assert model.learn_one([0], "c").classes_.tolist() == ["a", "b", "c"]


# Each of these streams had 2,000 temperatures, and its |w| is over 8. Its own release gave the
# figures: z for 36.4 and 37.9, and 1,000 times the change in z from 37.9 of class 0, at the weight
# 0.001. So light a record adds next to nothing to G, and shows the rate as it stood.
LONG_STREAMS = {
    "version-2-fevers": ([-10.18339308462373, 10.169056973093177], [0.53463, -2.83352]),
    "version-3-fevers": ([-10.183393084623617, 10.169056973093177], [0.53463, -2.83352]),
    "version-3-grades": (
        [
            [8.942681704402958, 2.771483677594297, -11.71416538199719],
            [-5.125001342250755, 1.6745825789512452, 3.450418763299467],
        ],
        [[-0.0562, 0.00703, 0.04917], [0.28097, -0.03802, -0.24295]],
    ),
}


@pytest.mark.parametrize("name", LONG_STREAMS)
@pytest.mark.parametrize("is_saved_again", [False, True])
def test_a_long_stream_predicts_as_it_did_and_goes_on_at_its_rate(name, is_saved_again, tmp_path):
    model = load(FIXTURES / f"{name}.json")
    if is_saved_again:
        model.save(tmp_path / "model.json")
        model = load(tmp_path / "model.json")
    X = [{"temp": 36.4}, {"temp": 37.9}] if name == "version-3-fevers" else [[36.4], [37.9]]
    z, change = map(np.array, LONG_STREAMS[name])
    assert model.decision_function(X) == pytest.approx(z, rel=1e-13)  # BLAS differs by machine
    odds = np.exp(np.c_[np.zeros(2), z] if z.ndim == 1 else z)
    chances = [list(model.predict_proba_one(x).values()) for x in X]
    assert chances == pytest.approx(odds / odds.sum(axis=1, keepdims=True), rel=1e-11)
    model.learn_one(X[1], 0, sample_weight=0.001)
    assert 1000 * (model.decision_function(X) - z) == pytest.approx(change, abs=1e-4)


def test_only_the_new_keys_of_an_old_model_follow_the_new_rule():
    model = load(FIXTURES / "version-3-fevers.json")
    absent = model.decision_function([{"temp": 0}, {}, {"temp": None}])
    assert absent == pytest.approx([model.bias_] * 3)
    model.learn_one({"temp": 37.6, "pulse": 80, "ward": "east", "coughs": True}, 1)
    names = ["temp", "coughs", "has(pulse)", "pulse", "ward=east"]
    assert model.feature_names_in_.tolist() == names
    z = model.decision_function([{"temp": 36.4}, {"temp": 37.9}])
    assert z == pytest.approx(LONG_STREAMS["version-3-fevers"][0], abs=0.02)


@pytest.mark.parametrize(("version", "name"), [(2, "peaks"), (3, "measurements")])
def test_no_key_of_an_old_model_becomes_a_measurement(version, name):
    model = load(FIXTURES / f"version-{version}-{name}.json")
    names = model.feature_names_in_.tolist()
    model.learn_one(dict.fromkeys(names, 5), 1).partial_fit([dict.fromkeys(names, 7)], [0])
    assert model.feature_names_in_.tolist() == names


@pytest.mark.parametrize("form", ["file", "pickle"])
@pytest.mark.parametrize("name", ["passengers", "softmax"])
def test_version_4_raw_records(form, name):
    """`deck` was marked as a category. `age` had 20 values, of which the last 4 were not in use."""
    model = opener(4, form)(name)
    records, y = passengers()
    oracle = TunedStream("softmax", "named", 3, l2=0.001, has_prior=False)
    if name == "passengers":
        oracle, y = TunedStream("sigmoid", "named", has_prior=False), [min(label, 1) for label in y]
    oracle.standardizer.counts = ["bags"]
    numbers = [
        {key: x[key] for key in ("age", "bags", "fare") if x.get(key)}
        | {f"{key}={x[key]}": 1 for key in ("deck", "sex")}
        for x in records
    ]
    names = [
        "age",
        "bags",
        "deck=1",
        "deck=2",
        "fare",
        "has(age)",
        "has(fare)",
        "sex=female",
        "sex=male",
    ]

    def agrees():
        assert model.feature_names_in_.tolist() == [*names, "age=0", "fare=0"]
        wanted = np.array(oracle.lines(names))
        return np.c_[model.coef_[:, :-2], model.intercept_] == pytest.approx(wanted)

    oracle.learn(numbers[:22], y[:22])
    assert agrees()
    oracle.learn(numbers[22:], y[22:])
    model.partial_fit(records[22:], y[22:])
    assert agrees()


@pytest.mark.parametrize("is_saved_again", [False, True])
def test_version_4_zeros_and_odd_categories(is_saved_again, tmp_path):
    """Release 0.4.0 gave both lists: z as it was saved, and after one light record."""
    model = load(FIXTURES / "version-4-zeros.json")
    if is_saved_again:
        model.save(tmp_path / "model.json")
        model = load(tmp_path / "model.json")
    texts = ["38.2%", "2020-01-02", "call me back soon", "New York"]
    X = [{"debt": 0}, {"debt": 20, "n": 0}, *({"note": text} for text in texts)]
    z = [-0.04444605072605, 0.85732842120741, -0.03705686386188]
    z += [0.13067200791839, -0.06169174887832, -0.25414049526549]
    for form in (list, pd.DataFrame):
        assert model.decision_function(form(X)) == pytest.approx(z, abs=1e-13)
    chances = [model.predict_proba_one(x)[1] for x in X]
    assert chances == pytest.approx(1 / (1 + np.exp(-np.array(z))), abs=1e-13)
    model.learn_one({"debt": 0, "note": texts[0]}, 1, sample_weight=0.001)
    later = [-0.0464, 0.8821, -0.0396, 0.1252, -0.0637, -0.2536]
    assert model.decision_function(X) == pytest.approx(later, abs=0.002)


@pytest.mark.parametrize("form", ["file", "pickle"])
def test_version_5_flags_measurements_and_zeros(form):
    model = opener(5, form)("orders")
    records, y = orders()
    numbers = [
        {key: x[key] for key in ("debt", "paid", "items") if x[key] is not None}
        | {f"via={x['via']}": 1}
        for x in records
    ]
    with pytest.raises(ValueError, match="lacks the columns"):
        model.predict(pd.DataFrame({"debt": [1]}))
    model.partial_fit(records[16:], y[16:])
    wanted = (
        TunedStream("sigmoid", "named", has_prior=False)
        .learn(numbers, y)
        .lines(model.feature_names_in_)
    )
    assert model.n_features_in_ == 9
    assert parameters(model) == pytest.approx(wanted[0])


@pytest.mark.parametrize("form", ["file", "pickle"])
def test_version_6_types_of_keys(form):
    model = opener(6, form)("parcels")
    weights = dict(zip(model.feature_names_in_, model.weights_, strict=True))
    x = {"code": 7, "day": "1970-01-05", "note": "LATE", "size": "3 kg"}
    features = {"code=7": 1, "note=late": 1, "size[kg]": 3, "has(size[kg])": 1, "size:kg": 1}
    features |= {"day": 4, "has(day)": 1, "day.month=1": 1, "day.weekday=1": 1, "day.hour=0": 1}
    z = model.bias_ + sum(weights[name] * value for name, value in features.items())
    assert model.decision_function([x]) == pytest.approx([z])
    with pytest.raises(ValueError, match="has had dates"):
        model.learn_one({"day": 1767571200}, 1)
    assert "note=12" in model.learn_one({"note": 12}, 1).feature_names_in_
