"""The library in a host that forks, has threads, outlives its main thread or is killed."""

import copy
import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from cases import STUDENTS
from extras import needs_numba

from perceptron import Perceptron, load

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def run(code, **environment):
    command = [sys.executable, "-W", "ignore", "-c", code]
    env = os.environ | environment
    return subprocess.run(command, capture_output=True, text=True, timeout=300, env=env)


@pytest.mark.slow
@needs_numba
@needs_fork
@pytest.mark.parametrize(
    "module", ["numba", "perceptron._engines.numba"], ids=["loads", "compiles"]
)
def test_a_fork_waits_while_another_thread_gets_numba_ready(module, tmp_path):
    code = f"""
import os, signal, sys, threading, time
from perceptron import Perceptron
def fit():
    return Perceptron(engine="numba").fit(*{STUDENTS}).weights_.tolist()
thread = threading.Thread(target=fit)
thread.start()
while {module!r} not in sys.modules:
    time.sleep(0.001)
time.sleep(0.02 if {module!r} == "numba" else 2)
if not (child := os.fork()):
    signal.alarm(120)
    os._exit(fit() != [0.5, -0.2, -0.1])
print(os.waitpid(child, 0)[1])
"""
    assert run(code, NUMBA_CACHE_DIR=str(tmp_path)).stdout == "0\n"


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["numpy", pytest.param("numba", marks=needs_numba)])
def test_a_thread_that_outlives_the_script_can_train(engine):
    code = f"""
import threading
import numpy as np
from perceptron import OneVsRest, Perceptron
def serve():
    threading.main_thread().join()
    X, y = np.tile(np.eye(3, 300), (600, 1)), np.arange(1800) % 3
    print(OneVsRest(Perceptron(engine={engine!r}), n_jobs=2).fit(X, y).score(X, y))
threading.Thread(target=serve).start()
"""
    result = run(code)
    assert result.stdout == "1.0\n", result.stderr


@pytest.mark.slow
@needs_numba
def test_only_a_first_run_says_that_numba_compiles(tmp_path):
    code = f"""
from perceptron import Perceptron
Perceptron(engine="numba").fit(*{STUDENTS})
Perceptron(engine="numba", activation="sigmoid").fit(*{STUDENTS})
"""
    first, second = (run(code, NUMBA_CACHE_DIR=str(tmp_path)).stderr for _ in range(2))
    assert ["compiles once" in line for line in first.splitlines()] == [True]
    assert second == ""


def test_marking_workbooks_in_threads_leaves_the_filters_of_warnings(tmp_path):
    trace = Perceptron(trace=True).fit(*STUDENTS).trace_
    trace.to_excel(tmp_path / "answer.xlsx")
    before = list(warnings.filters)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(trace.check, [tmp_path / "answer.xlsx"] * 12))
    finally:
        sys.setswitchinterval(interval)
    assert warnings.filters == before


@pytest.mark.slow
@needs_fork
def test_a_save_clears_the_drafts_that_were_killed_on_its_path(tmp_path):
    for name in ("model.json", "model.json", "other.json"):
        code = f"""
import os, signal
from perceptron import Perceptron
os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL)
Perceptron().fit(*{STUDENTS}).save({str(tmp_path / name)!r})
"""
        assert run(code).returncode == -signal.SIGKILL
    assert len(list(tmp_path.iterdir())) == 2
    Perceptron().fit(*STUDENTS).save(tmp_path / "model.json")
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".json", ".tmp"]


def test_a_save_leaves_the_draft_of_another_that_is_under_way(tmp_path, monkeypatch):
    first, second = (Perceptron(rate).fit(*STUDENTS) for rate in (1, 2))
    fsync = os.fsync

    def save_the_second_meanwhile(file):
        monkeypatch.setattr(os, "fsync", fsync)
        thread = threading.Thread(target=second.save, args=[tmp_path / "model.json"])
        thread.start()
        thread.join()

    monkeypatch.setattr(os, "fsync", save_the_second_meanwhile)
    first.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").learning_rate == 1
    assert len(list(tmp_path.iterdir())) == 1


def test_a_copy_takes_arrays_as_shap_prepares_it():
    frame = pd.DataFrame(STUDENTS[0], columns=["study", "play", "sleep"])
    model = Perceptron(activation="sigmoid").fit(frame, STUDENTS[1])
    call = copy.deepcopy(model.predict_proba)
    call.__self__.feature_names_in_ = None
    assert call(frame.to_numpy()).tolist() == model.predict_proba(frame).tolist()
    with pytest.raises(AttributeError, match="read-only"):
        model.feature_names_in_ = ["a", "b", "c"]
