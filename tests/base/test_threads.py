"""One model among several threads, and Ctrl-C at any point of a call."""

import contextlib
import copy
import functools
import os
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cases import AND, STUDENTS, XOR

from perceptron import KernelPerceptron, MultiClass, OneVsRest, Perceptron, load
from perceptron._fit import loop


@pytest.fixture
def pool():
    """Threads that take turns as often as they can."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(4) as executor:
        yield executor
    sys.setswitchinterval(interval)


def ends_in_another_thread(call):
    """A call that waits for a lock never ends, so the time limit only keeps a failure short."""
    results = []
    thread = threading.Thread(target=lambda: results.append(call()), daemon=True)
    thread.start()
    thread.join(30)
    return bool(results)


def open_sigmoid(**params):
    return Perceptron(activation="sigmoid", open_vocabulary=True, **params)


def words(rng):
    chosen = rng.choice(300, rng.integers(1, 31), replace=False)
    return {f"w{j}": int(rng.integers(1, 4)) for j in chosen}


def measurements(rng):
    return dict(zip("abcde", rng.normal(50, 10, 5).tolist()))


@pytest.mark.parametrize(
    ("make", "draw", "n_classes"),
    [
        (lambda engine: Perceptron(open_vocabulary=True, engine=engine), words, 2),
        (lambda engine: Perceptron(activation="sigmoid", engine=engine), measurements, 2),
        (lambda engine: open_sigmoid(engine=engine), words, 2),
        (lambda engine: MultiClass(open_sigmoid(engine=engine), open_classes=True), words, 12),
    ],
    ids=["step", "sigmoid", "open sigmoid", "open softmax"],
)
def test_threads_give_the_model_of_their_calls_in_turn(
    make, draw, n_classes, engine, pool, rng, tmp_path
):
    reads = []

    class Record(dict):
        """Notes when the model reads it, which tells the order of the calls."""

        def __iter__(self):
            reads.append(id(self))
            return super().__iter__()

        def get(self, key):
            reads.append(id(self))
            return super().get(key)

    records = [(Record(draw(rng)), int(rng.integers(n_classes))) for _ in range(200)]
    questions = [dict(x) for x, _ in records]
    model = make(engine)

    def serve(n):
        model.predict_one(questions[n])
        model.learn_one(*records[n])
        if n % 10 == 0:
            model.explain_one(questions[n])
            model.predict(questions[:3])

    reads.clear()
    list(pool.map(serve, range(len(records))))

    by_id = {id(x): (x, y) for x, y in records}
    assert set(reads) == by_id.keys()
    serial = make(engine)
    for key in dict.fromkeys(reads):
        serial.learn_one(*by_id[key])
    model.save(tmp_path / "model.json")
    for each in (model, load(tmp_path / "model.json")):
        assert each.feature_names_in_.tolist() == serial.feature_names_in_.tolist()
        assert each.coef_.tolist() == serial.coef_.tolist()
        assert each.intercept_.tolist() == serial.intercept_.tolist()


def test_files_and_pickles_made_while_another_thread_learns_are_whole(pool, tmp_path):
    """Each record is a mistake with a word of its own, so n records leave n weights of 1."""
    model = Perceptron(1, open_vocabulary=True, fit_bias=False).learn_one({"w0": 1}, 1)
    path = tmp_path / "model.json"
    learning = pool.submit(lambda: [model.learn_one({f"w{n}": 1}, 1) for n in range(1, 600)])
    while not learning.done():
        model.save(path)
        for snapshot in (load(path), pickle.loads(pickle.dumps(model))):
            assert snapshot.weights_.tolist() == [1] * snapshot.n_updates_
    learning.result()
    model.save(path)
    assert set(load(path).feature_names_in_) == {f"w{n}" for n in range(600)}


def test_save_lets_others_learn_while_it_writes(monkeypatch, tmp_path):
    model = Perceptron(1, open_vocabulary=True).learn_one({"old": 1}, 1)
    replace = os.replace

    def replace_after_learning(*paths):
        assert ends_in_another_thread(lambda: model.learn_one({"new": 1}, 0))
        replace(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_after_learning)
        model.save(tmp_path / "first.json")
    model.save(tmp_path / "second.json")
    assert load(tmp_path / "first.json").feature_names_in_.tolist() == ["old"]
    assert load(tmp_path / "second.json").feature_names_in_.tolist() == ["old", "new"]


def test_the_old_model_answers_while_fit_trains(monkeypatch):
    model = Perceptron().fit(*AND)
    answers = []
    fit = loop.fit

    def fit_after_a_question(*arguments):
        assert ends_in_another_thread(lambda: answers.extend(model.predict(AND[0])))
        return fit(*arguments)

    monkeypatch.setattr(loop, "fit", fit_after_a_question)
    model.fit(AND[0], [1, 1, 1, 0])
    assert answers == [0, 0, 0, 1]
    assert model.predict(AND[0]).tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("make", "data"),
    [
        (Perceptron, STUDENTS),
        (lambda: OneVsRest(Perceptron()), STUDENTS),
        (lambda: MultiClass(Perceptron()), STUDENTS),
        (KernelPerceptron, XOR),
    ],
)
def test_the_lock_stays_with_its_model(make, data, tmp_path):
    X, y = data
    model = make().fit(X, y)
    model.save(tmp_path / "model.json")
    assert repr(model.get_params()) == repr(make().get_params())
    assert b"_lock" not in pickle.dumps(model)
    copies = [copy.copy(model), copy.deepcopy(model), pickle.loads(pickle.dumps(model))]
    with model._lock:
        for other in [make(), *copies]:
            assert ends_in_another_thread(lambda other=other: other.fit(X, y).predict(X))


def run_with_ctrl_c(call, at=None):
    """Press Ctrl-C at one of the points where Python takes it: as a call starts or has ended.

    Give the number of such points that were reached.
    """
    reached = 0

    def press(frame, event, argument):
        nonlocal reached
        is_ours = frame.f_globals.get("__name__", "").startswith("perceptron")
        is_generator = frame.f_code.co_flags & 0x20  # Python ignores an error while it closes one
        if is_ours and not is_generator and event in ("call", "return", "c_return"):
            reached += 1
            if reached == at:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) if at else contextlib.nullcontext():
        sys.setprofile(press)
        try:
            call()
        finally:
            sys.setprofile(None)
    return reached


def some_of(n_points):
    """Give points all along a call, and each of the last, where the model is swapped."""
    spread = range(1, n_points, 1 + n_points // 30)
    last = range(max(n_points - 30, 1), n_points + 1)
    return sorted({*spread, *last})


def all_of(n_points):
    return range(1, n_points + 1)


# These leave spare columns, so that a record of a known class is learnt in place.
PAST = [(dict.fromkeys("abcdefgh", 1) | {"age": 30}, "m"), ({"a": 1, "age": 41}, "t")]
NEWS = {"a": 1, "word": 1, "height": 1.8}
CALLS = {
    "the first call": ([], lambda model: model.learn_one(NEWS, "m")),
    "new keys": (PAST, lambda model: model.learn_one(NEWS, "m")),
    "new keys and a new class": (PAST, lambda model: model.learn_one(NEWS, "p")),
    "a chunk with two new classes and more keys than there is room for": (
        PAST,
        lambda model: model.partial_fit([NEWS, dict.fromkeys("uvwxyz", 1)], ["p", "e"]),
    ),
}


@pytest.mark.parametrize("choose", [some_of, pytest.param(all_of, marks=pytest.mark.slow)])
@pytest.mark.parametrize("case", CALLS)
@pytest.mark.slow
def test_ctrl_c_leaves_the_old_model_or_the_new_and_frees_the_lock(case, choose):
    past, call = CALLS[case]

    def trained():
        model = MultiClass(open_sigmoid(engine="numpy"), open_classes=True)
        for x, y in past:
            model.learn_one(x, y)
        return model

    def outcome(model):
        """The next new keys would inherit whatever was left in the spare columns."""
        now = model.predict_proba_one(NEWS)
        model.learn_one({"next": 1, "weight": 70, "age": 35}, "t")
        names = model.feature_names_in_.tolist()
        return now, names, model.coef_.tolist(), model.intercept_.tolist(), model.losses_

    old, new = outcome(trained()), outcome(call(trained()))
    assert old != new
    n_points = run_with_ctrl_c(functools.partial(call, trained()))
    assert n_points > 100
    for point in choose(n_points):
        model = trained()
        run_with_ctrl_c(functools.partial(call, model), at=point)
        assert ends_in_another_thread(functools.partial(model.predict_one, NEWS))
        assert outcome(model) in (old, new), point


@pytest.mark.parametrize(
    "call",
    [
        lambda model, path: model.predict_one([7, 3, 7]),
        lambda model, path: model.explain_one([7, 3, 7]),
        lambda model, path: model.coef_,
        lambda model, path: model.save(path),
    ],
    ids=["predict_one", "explain_one", "coef_", "save"],
)
def test_ctrl_c_in_a_call_that_only_reads_frees_the_locks(call, tmp_path):
    path = tmp_path / "model.json"
    model = Perceptron().fit(*STUDENTS)
    model.save(path)
    call(model, path)  # which fills the caches, so that all later calls are alike
    n_points = run_with_ctrl_c(lambda: call(model, path))
    assert n_points > 3
    for point in some_of(n_points):
        run_with_ctrl_c(lambda: call(model, path), at=point)
        assert ends_in_another_thread(lambda: model.save(path))
    assert np.array_equal(load(path).coef_, [[0.5, -0.2, -0.1]])
