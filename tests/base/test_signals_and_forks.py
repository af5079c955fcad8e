"""A call from a signal handler in the middle of another, and a fork while a thread learns."""

import itertools
import os
import pickle
import subprocess
import sys

import pytest
from cases import self_tuning
from tracing import call_traced

from perceptron import load

HANDLERS = {
    "save": lambda model, path: model.save(path),
    "predict_proba_one": lambda model, path: model.predict_proba_one({"a": 9, "c": 1}),
    "learn_one": lambda model, path: model.learn_one({"a": 9, "c": 1}, 0),
    "coef_": lambda model, path: model.coef_,
}


def call_with_handler(call, handler, at):
    """Run the handler as the call enters its `at`-th function under the lock, as a signal may."""
    entries = itertools.count()

    def trace(frame, event, argument):
        is_ours = frame.f_globals.get("__name__", "").startswith("perceptron")
        if is_ours and frame.f_code.co_name != "call" and next(entries) == at:
            handler()

    call_traced(call, trace)


@pytest.mark.parametrize("name", HANDLERS)
def test_a_handler_is_refused_and_the_model_stays_whole(name, tmp_path):
    model, wanted = (self_tuning(engine="numpy").learn_one({"a": 2, "b": 1}, 1) for _ in range(2))
    refusals = []

    def handler():
        with pytest.raises(RuntimeError, match="Exit from the handler.*finally") as caught:
            HANDLERS[name](model, tmp_path / "model.json")
        refusals.append(caught)

    for at in range(20):
        x = {"a": 3 + at, f"new{at}": 1}
        call_with_handler(lambda x=x: model.learn_one(x, 0), handler, at)
        wanted.learn_one(x, 0)
    assert len(refusals) == 20
    assert pickle.dumps(model) == pickle.dumps(wanted)
    assert not (tmp_path / "model.json").exists()


def test_a_handler_that_exits_leaves_a_model_to_save(tmp_path):
    model = self_tuning(engine="numpy").learn_one({"a": 2}, 1).learn_one({"a": 3}, 0)
    before = model.coef_.tolist()
    with pytest.raises(SystemExit):
        call_with_handler(lambda: model.learn_one({"a": 5}, 1), sys.exit, at=15)
    model.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").coef_.tolist() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_that_is_forked_while_a_thread_learns_has_a_whole_model():
    """Each record adds 1 to the weight, the bias and the count, which only a torn model parts."""
    code = """
import os, signal, threading
from perceptron import Perceptron
model = Perceptron(1, rule="hebb", engine="numpy", open_vocabulary=True).learn_one({"a": 1}, 1)

def learn():
    while True:
        model.learn_one({"a": 1}, 1)

threading.Thread(target=learn, daemon=True).start()
for _ in range(10):
    if not (child := os.fork()):
        signal.alarm(20)
        model.learn_one({"a": 1}, 1)
        os._exit(not model.weights_[0] == model.bias_ == model.n_updates_)
    assert os.waitpid(child, 0)[1] == 0
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", code], check=True, timeout=120)
