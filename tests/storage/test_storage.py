import json
import os
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from cases import LINE, STUDENTS, for_epochs, noisy, parameters, peak_bytes
from paths import FIXTURES

from perceptron import NotFittedError, OneVsRest, Perceptron, load

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def reloaded(model, path):
    model.save(path)
    return load(path)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"keep": "average", "initial_weights": (0.1, 0.2, 0.3), "learning_rate": np.float32(0.5)},
        {"keep": "best", "shuffle": True, "random_state": None, "initial_weights": [1, 2, 3]},
        {"activation": "sigmoid", "keep": "average", "class_weight": "balanced"},
        {"activation": "sign", "at_zero": "positive", "margin": 0.5, "class_weight": {1: 2.5}},
        {"activation": "linear", "initial_weights": np.array([0.5, 0, 1]), "fit_bias": False},
        {"standardize": True},
    ],
)
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("places", [1, 17])
def test_a_loaded_model_goes_on_as_if_never_saved(params, n_classes, places, path, rng):
    X, y = noisy(rng, 60, 3)[0].round(places), np.arange(60) % n_classes
    X = pd.DataFrame(X, columns=["a", "größe", "<c>"])
    neuron = for_epochs(2, **params)
    model = (neuron if n_classes == 2 else OneVsRest(neuron)).fit(X[:30], y[:30])
    copy = reloaded(model, path)
    assert type(copy) is type(model)
    inner = copy if n_classes == 2 else copy.estimator
    np.testing.assert_equal(inner.get_params(), neuron.get_params())
    assert copy.feature_names_in_.tolist() == list(X)
    assert copy.decision_function(X).tobytes() == model.decision_function(X).tobytes()
    for each in (model, copy):
        each.partial_fit(X[30:], y[30:])
    assert copy.decision_function(X).tobytes() == model.decision_function(X).tobytes()
    assert (copy.n_iter_, copy.converged_) == (model.n_iter_, model.converged_)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.uint8([3, 200]),
        np.float32([0.1, 1]),
        np.array([0.0, 1.0]),
        np.array(["1", "ü"]),
        np.array(["no", "yes"], object),
        np.array([b"no", b"\xff"]),
        np.array([b"no", b"yes"], object),
        *([np.array(["no", "ü"], "T")] if hasattr(np.dtypes, "StringDType") else []),
        np.array([1, 2**70]),
        np.array(["2020-01-01", "2021-01-01"], "M8[D]"),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_keep_their_type(labels, path):
    predicted = reloaded(Perceptron().fit(LINE[0], labels.repeat(2)), path).predict([[1], [4]])
    assert (predicted.dtype, repr(predicted.tolist())) == (labels.dtype, repr(labels.tolist()))


def pickled(model, path):
    return pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize("stored", [reloaded, pickled])
def test_an_average_that_began_late_keeps_its_start(stored, path):
    """The weight and bias go (1, 1), (1, 1), and then, with the average on, (-1, 0), (2, 1)."""
    model = Perceptron(1).partial_fit([[1], [1]], [1, 1], classes=[0, 1])
    model.set_params(keep="average").partial_fit([[2], [3]], [0, 1])
    model = stored(model, path)
    assert parameters(model) == [1 / 2, 1 / 2]
    assert parameters(model.partial_fit([[1], [1]], [1, 1])) == [5 / 4, 3 / 4]  # (2, 1) twice more


@pytest.mark.parametrize("stored", [reloaded, pickled])
def test_a_stream_goes_on_counting_its_rows(stored, path):
    model = stored(Perceptron().partial_fit(*STUDENTS), path)
    model.set_params(trace=True).partial_fit(*STUDENTS)
    assert [step.row for step in model.trace_] == [3, 4, 5]


def test_the_file_holds_no_training_records(path):
    model = Perceptron(trace=True).fit([[1], [-1], [987654]], [1, 0, 1])
    assert not hasattr(reloaded(model, path), "trace_")
    assert "987654" not in path.read_text()


def test_a_failed_write_keeps_the_old_file(path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    Perceptron().fit(*STUDENTS).save(path)
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space left.*model.json"):
        Perceptron().fit(*LINE).save(path)
    assert list(path.parent.iterdir()) == [path]
    assert parameters(load(path)) == [0.5, -0.2, -0.1, 0]


@posix
def test_saving_keeps_links_and_permissions(path):
    path.touch(0o600)
    link = path.with_name("link.json")
    link.symlink_to(path)
    Perceptron(1).fit(*LINE).save(str(link))
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o600)
    assert parameters(load(path)) == [2, -5]


@posix
def test_a_read_only_file_and_a_pipe_are_not_replaced(path):
    model = Perceptron(1).fit(*LINE)
    path.touch(0o444)
    with pytest.raises(PermissionError, match="read-only.*model.json"):
        model.save(path)
    assert path.read_text() == ""
    pipe = path.with_name("pipe")
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        model.save(pipe)
        assert json.load(reader)["neurons"][0]["weights"] == [2]
    assert pipe.is_fifo()


def test_a_missing_parameter_gives_the_old_behaviour(path):
    document = json.loads((FIXTURES / "version-1-sigmoid.json").read_text())
    path.write_text(json.dumps(document | {"params": {"activation": "sigmoid"}}))
    assert repr(load(path)) == (
        "Perceptron(learning_rate=0.1, activation='sigmoid', keep='last', shuffle=False, "
        "standardize=False)"
    )


def test_what_cannot_be_saved(path):
    with pytest.raises(NotFittedError):
        Perceptron().save(path)
    with pytest.raises(ValueError, match="random generator cannot be saved"):
        Perceptron(random_state=np.random.default_rng(0)).fit(*LINE).save(path)
    with pytest.raises(ValueError, match="type is Decimal"):
        Perceptron().fit([[1], [-1]], [Decimal(1), Decimal(2)]).save(path)
    with pytest.raises(ValueError, match="learning_rate"):
        Perceptron().fit(*LINE).set_params(learning_rate=-1).save(path)
    with pytest.raises(ValueError, match="initial_weights"):
        Perceptron().fit(*LINE).set_params(initial_weights=["1"]).save(path)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again(encoding, path):
    text = (FIXTURES / "version-1-perceptron.json").read_text()
    path.write_text(text, encoding=encoding, newline="\r\n")
    assert parameters(load(path)) == [0.5, -0.2, -0.1, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "truncated"),
        (b'{"format": "single-neuron model", "ver', "truncated"),
        (b"\x80\x04\x95", "not a saved model"),
        (b"[" * 100_000, "not a saved model"),
        (b"[1, 2]", "not a saved model"),
        (b'{"weights": [1]}', "not a saved model"),
        (b'{"format": "single-neuron model", "version": 7}', "version 7, which is newer.*Upgrade"),
        (b'{"format": "single-neuron model", "version": 1}', "'kind' is missing"),
    ],
    ids=range(8),
)
def test_files_that_are_not_models(content, message, path):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=f"model.json .*{message}"):
        load(path)


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        (None, {"n_features": 2}, "weights has 3 numbers, not 2"),
        (None, {"columns": ["a", "b"]}, "2 columns, not 3"),
        (None, {"neurons": []}, "neurons are missing"),
        (None, {"version": 0}, "no version 0"),
        ("classes", {"values": ["pass", "fail"]}, "not sorted"),
        ("classes", {"values": ["a", "b", "c"]}, "1 neurons do not fit 3 classes"),
        ("classes", {"dtype": "<U1"}, "do not fit"),
        ("classes", {"dtype": "<U999999"}, "too wide"),
        ("params", {"learning_rate": -1}, "learning_rate"),
        ("params", {"momentum": 1}, "unknown name"),
        ("neurons", {"weights": [0.5, float("nan"), 0]}, "NaN"),
        ("neurons", {"weights": [0.5, "1", 0]}, "list of numbers"),
        ("neurons", {"bias": 0.25}, "not multiples of 0.1"),
        ("neurons", {"updates": -1}, "updates must be a whole number"),
    ],
)
def test_inconsistent_files(part, change, message, path):
    document = json.loads((FIXTURES / "version-1-perceptron.json").read_text())
    (document[part][0] if part == "neurons" else document.get(part, document)).update(change)
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=f"damaged or inconsistent: .*{message}"):
        load(path)


@pytest.mark.parametrize(("n_classes", "width"), [(2, 2**28 + 1), (4, 2**26 + 1)])
def test_a_file_past_the_limit_is_too_large(n_classes, width, path):
    OneVsRest().partial_fit(scipy.sparse.eye(n_classes, 100), range(n_classes)).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"n_features": width}))

    def refused():
        with pytest.raises(ValueError, match="model.json is too large to load.*is 268,435,456"):
            load(path)

    assert peak_bytes(refused) < 2**20


@pytest.mark.parametrize(
    "params", [{}, {"keep": "average"}, {"standardize": True}, {"open_vocabulary": True}]
)
def test_the_limit_counts_only_the_weights(params, path, monkeypatch):
    def of_width(width):
        return OneVsRest(Perceptron(**params)).partial_fit(scipy.sparse.eye(3, width), [0, 1, 2])

    monkeypatch.setattr("perceptron._storage.file.MOST_WEIGHTS", 300)
    of_width(100).save(path)
    with pytest.raises(ValueError, match="too large to save: it has 303 weights.*Pickle it"):
        of_width(101).save(path)
    assert load(path).n_features_in_ == 100


@pytest.mark.parametrize("params", [{"keep": "average"}, {"activation": "sigmoid"}])
def test_saving_builds_no_second_wide_model(params, path):
    width = 2**18
    model = Perceptron(**params).partial_fit(scipy.sparse.eye(2, width, k=1000), [0, 1])
    assert peak_bytes(model.save, path) < 8 * width  # one row of weights


def test_a_wide_model_that_has_learnt_nothing(path):
    model = Perceptron().partial_fit(scipy.sparse.eye(1, 100), [0], classes=[0, 1])
    assert reloaded(model, path).coef_.tolist() == [[0] * 100]


@pytest.mark.parametrize(
    ("statistic", "column", "value"),
    [
        ("partner", 0, 9),
        ("partner", 0, -1),
        ("partner", 0, 5.5),
        ("partner", 0, 6),
        ("partner", 0, 0),
        ("kind", 0, 0),
        ("kind", 0, 3),
        ("kind", 1, 1),
        ("kind", 5, 1),
        ("scale", 5, 2),
        ("shift", 1, 2),
        ("variance", 0, -1),
    ],
)
def test_a_measurement_and_its_indicator_must_fit_together(statistic, column, value, path):
    """The columns 0 and 4 are measurements, 5 and 6 their indicators, and 1 is a count."""
    document = json.loads((FIXTURES / "version-4-passengers.json").read_text())
    document["scaler"][statistic][column] = value
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="damaged or inconsistent: the scaler is impossible"):
        load(path)
