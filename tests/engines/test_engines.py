"""Every engine makes the updates of the readable rule, which `trace=True` runs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from cases import ACTIVATIONS, STUDENTS, TIE_RULES, for_epochs, noisy, parameters, seeds
from extras import HAS_NUMBA, needs_numba
from hypothesis import given
from hypothesis import strategies as st

import perceptron
from perceptron import MultiClass, Perceptron

slow = pytest.mark.slow

KINDS = {
    "tenths": lambda rng, shape: rng.integers(-2, 3, shape) / 10,
    "thirds": lambda rng, shape: rng.integers(-2, 3, shape) / 3,  # near-ties that are on no grid
    "general": lambda rng, shape: rng.normal(size=shape),
    "float32": lambda rng, shape: (rng.integers(-2, 3, shape) / 10).astype(np.float32),
    "mostly zero": lambda rng, shape: rng.normal(size=shape) * (rng.random(shape) < 0.15),
}
options = st.fixed_dictionaries(
    {
        "activation": st.sampled_from(["step", *ACTIVATIONS]),
        "learning_rate": st.sampled_from([1, 0.1, 1 / 7]),
        "at_zero": st.sampled_from(TIE_RULES),
        "fit_bias": st.booleans(),
        "margin": st.sampled_from([0, 0, 0.1]),
        "keep": st.sampled_from(["last", "best", "average"]),
        "shuffle": st.booleans(),
        "class_weight": st.sampled_from([None, None, {0: 2.5}]),
    }
)
problems = st.tuples(seeds, st.sampled_from(list(KINDS)), st.booleans(), options)


def outcome(model):
    return np.array(parameters(model)).tobytes(), model.mistakes_, model.converged_


def compare_with_the_rule(engine, problem, shapes):
    seed, kind, is_sparse, params = problem
    rng = np.random.default_rng(seed)
    X = KINDS[kind](rng, shapes[rng.integers(len(shapes))])
    y = (X[:, 0] > 0) ^ (rng.random(len(X)) < rng.choice([0, 0.02, 0.5]))
    if params["activation"] in ("sigmoid", "linear"):
        params = params | {"margin": 0, "learning_rate": 0.001}
    wanted = for_epochs(2, trace=True, **params).fit(X, y)
    form = scipy.sparse.csr_array(X) if is_sparse else X
    model = for_epochs(2, engine=engine, **params).fit(form, y)
    if params["activation"] == "sigmoid":  # exp may round differently
        assert parameters(model) == pytest.approx(parameters(wanted), abs=1e-13)
    else:
        assert outcome(model) == outcome(wanted)


@given(problems)
def test_engines_end_on_the_bits_of_the_rule(engine, problem):
    compare_with_the_rule(engine, problem, [(5, 2), (60, 3), (200, 5), (30, 17), (10, 300)])


def run_python(code, **environment):
    command = [sys.executable, "-W", "error", "-c", code]
    return subprocess.check_output(command, text=True, env=os.environ | environment)


@slow
@needs_numba
def test_the_kernel_stays_inside_its_arrays(tmp_path):
    code = """
import numpy as np, scipy.sparse
from perceptron import *
rng = np.random.default_rng(0)
for shape in [(2, 2), (12, 3), (5, 140)]:
    X, y = rng.integers(-1, 2, shape) / 3, rng.integers(0, 7, shape[0])
    for form in (X, scipy.sparse.csr_array(X)):
        neuron = Perceptron(keep="average", shuffle=True, stop_early=False, engine="numba")
        OneVsRest(neuron).fit(form, y, rng.random(len(y)), classes=range(7))
softmax = Perceptron(activation="sigmoid", open_vocabulary=True, engine="numba")
model = MultiClass(softmax, open_classes=True).partial_fit([{"a": 1}, {"b": 1}], [0, 1])
for i in range(40):
    model.learn_one({f"w{j}": 1.0 + j for j in rng.integers(0, 30, i % 9)}, i % 5)
print("inside")
"""
    assert run_python(code, NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(tmp_path)) == "inside\n"


@pytest.mark.parametrize("form", [np.float64, np.float32, scipy.sparse.csr_array])
@pytest.mark.slow
def test_a_table_too_long_for_one_call_of_an_engine(engine, form, rng):
    X = rng.integers(-9, 10, (70_000, 2))
    y, weights = (X[:, 0] > 0) ^ (rng.random(70_000) < 0.001), rng.integers(0, 3, 70_000)
    w, total = np.zeros(3, int), np.zeros(3, int)
    for x, high, weight in zip(np.c_[X, np.ones(70_000, int)], y, weights, strict=True):
        w += weight * (int(high) - int(x @ w > 0)) * x
        total += w * (weight > 0)
    model = for_epochs(1, learning_rate=1, keep="average", engine=engine).fit(form(X), y, weights)
    assert parameters(model) == (total / np.count_nonzero(weights)).tolist()


@slow
@needs_numba
def test_one_rule_or_layout_is_not_taken_for_another():
    for _ in range(20):
        for x in ([2.0], [2.0, 1.0]):
            model = MultiClass(for_epochs(1, learning_rate=1, engine="numba"))
            model.fit(scipy.sparse.csr_array([x]), [1], classes=[0, 1])
            assert model.coef_.tolist() == [[-value for value in x], x]
        for rule, weight in (("delta", 1), ("hebb", 2)):
            model = for_epochs(2, learning_rate=1, rule=rule, engine="numba").fit([[1]], [1])
            assert model.weights_[0] == weight


def test_wide_records_match_scikit_learn(engine, rng):
    from sklearn.linear_model import Perceptron as Peer

    X, y = noisy(rng, 12, 70_000)
    peer = Peer(max_iter=2, tol=None, shuffle=False).fit(X, y)
    model = for_epochs(2, learning_rate=1, at_zero="mistake", engine=engine).fit(X, y)
    assert np.array_equal(model.coef_, peer.coef_)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("params", [{}, {"activation": "sigmoid"}, {"standardize": True}])
@pytest.mark.parametrize("weight", [None, 0])
def test_every_engine_finds_a_bad_cell(engine, params, bad, weight, rng):
    X, y = noisy(rng, 300)
    X[299, 3] = bad
    weights = None if weight is None else [1] * 299 + [weight]
    with pytest.raises(ValueError, match="row 299, column 3"):
        Perceptron(engine=engine, **params).fit(X, y, weights)


@slow
@needs_numba
def test_auto_turns_to_numba_only_once_it_pays():
    code = """
import sys, numpy as np
from perceptron import Perceptron
rng = np.random.default_rng(0)
X, y = rng.normal(size=(50_000, 2)), rng.integers(0, 2, 50_000)
Perceptron(max_epochs=100, stop_early=False).fit(X[:20], y[:20])
print("numba" in sys.modules)
Perceptron(max_epochs=100, stop_early=False).fit(X, y)
print("numba" in sys.modules)
"""
    assert run_python(code) == "False\nTrue\n"


@slow
def test_every_engine_follows_an_edit_to_the_step(tmp_path):
    """The edit comes while the first run is going, before it has filled Numba's cache."""
    source = Path(perceptron.__file__).parent
    shutil.copytree(source, tmp_path / "perceptron", ignore=shutil.ignore_patterns("__pycache__"))
    code = f"""
import pathlib
from perceptron import Perceptron, rule
path = pathlib.Path(rule.__file__)
text = path.read_text("utf-8")
path.write_text(text.replace("return rate * error\\n", "return 2 * rate * error\\n"), "utf-8")
X, y = {STUDENTS}
models = [Perceptron(trace=True).fit(X, y), Perceptron().learn_one(X[0], 1).learn_one(X[1], 0)]
for engine in {["numpy", "numba"][: 1 + HAS_NUMBA]}:
    for n in (1, 100):
        models.append(Perceptron(engine=engine).fit(X * n, y * n))
        models.append(Perceptron(engine=engine).partial_fit(X * n, y * n))
print({{str(model.boundary_) for model in models}})
"""
    assert run_python(code, PYTHONPATH=str(tmp_path)) == "{'0.5*x1 - 0.2*x2 - 0.1*x3 = 0'}\n"
    assert run_python(code, PYTHONPATH=str(tmp_path)) == "{'x1 - 0.4*x2 - 0.2*x3 = 0'}\n"


@needs_numba
@pytest.mark.slow
def test_compiled_code_runs_in_a_new_process():
    code = f"import perceptron as p; print(p.Perceptron(engine='numba').fit(*{STUDENTS}).weights_)"
    assert run_python(code) == "[ 0.5 -0.2 -0.1]\n"


LONG_FIT = """
import numpy as np
from perceptron import Perceptron
rng = np.random.default_rng(0)
X, y = rng.normal(size=(2000, 2)), rng.integers(0, 2, 2000)
def fit(engine="auto"):
    return Perceptron(max_epochs=300, stop_early=False, engine=engine).fit(X, y).neuron_
"""


@slow
@needs_numba
def test_a_damaged_cache_gives_the_same_model(tmp_path):
    code = LONG_FIT + "print(fit('numba'))"
    wanted = run_python(code, NUMBA_CACHE_DIR=str(tmp_path))
    files = list(tmp_path.rglob("*.nb[ic]"))
    for path in files:
        path.write_bytes(path.read_bytes()[:40])
    assert files
    assert run_python(code, NUMBA_CACHE_DIR=str(tmp_path)) == wanted


@slow
@needs_numba
@pytest.mark.parametrize(
    "trouble", ["_thread.interrupt_main()", "raise KeyboardInterrupt", "raise OSError"]
)
def test_trouble_while_numba_loads_does_not_spoil_later_fits(trouble):
    code = f"""{LONG_FIT}
import _thread, contextlib, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
class Trouble:
    def find_spec(self, name, path, target=None):
        if name == "numba.core.errors":
            sys.meta_path.remove(self)
            print("trouble")
            {trouble}
sys.meta_path.insert(0, Trouble())
with contextlib.suppress(KeyboardInterrupt):
    fit()
print(fit() == fit("numpy"))
"""
    assert run_python(code) == "trouble\nTrue\n"


@slow
@needs_numba
def test_each_kernel_has_a_cache_index_of_its_own(tmp_path):
    """Numba writes an index without a lock, so two processes must never share one for two kinds."""
    code = f"""
import numpy as np
from perceptron import Perceptron
X, y = {STUDENTS}
for dtype in (np.float64, np.uint8):
    for rule in ("delta", "gradient"):
        neuron = Perceptron(1, activation="sigmoid", rule=rule, engine="numba", stop_early=False)
        print(neuron.set_params(max_epochs=1).fit(np.array(X[:1], dtype), y[:1]).bias_)
"""
    assert run_python(code, NUMBA_CACHE_DIR=str(tmp_path)).split() == ["0.5", "0.125"] * 2
    assert len(list(tmp_path.rglob("*.nbi"))) == len(list(tmp_path.rglob("*.nbc"))) == 2


@slow
@needs_numba
def test_a_frozen_app_has_one_cache_wherever_it_is_launched_from(tmp_path):
    """As under PyInstaller, the function's file has a relative path, and does not exist."""
    code = """
import os, sys
import numba
from numba.core import event
from perceptron._engines.numba_cache import compiled
sys.frozen = True
os.chdir(os.environ["FOLDER"])
exec(compile("def double(x): return 2 * x", "app/double.py", "exec"))
with event.install_recorder("numba:compile") as recorder:
    print(compiled(double, (numba.intp,), (), ())(21), bool(recorder.buffer))
"""
    runs = []
    for name in ("first", "second"):
        folder = tmp_path / name
        folder.mkdir()
        homes = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
        runs.append(run_python(code, FOLDER=str(folder), **homes))
    assert runs == ["42 True\n", "42 False\n"]


@slow
@needs_numba
def test_a_script_compiles_only_in_its_first_run(tmp_path):
    """The first run reads the source and the later ones its bytecode, as after an installation."""
    source = Path(perceptron.__file__).parent
    shutil.copytree(source, tmp_path / "perceptron", ignore=shutil.ignore_patterns("__pycache__"))
    code = f"""
from numba.core import event
from perceptron import MultiClass, Perceptron
X, y = {STUDENTS}
with event.install_recorder("numba:compile") as recorder:
    Perceptron(engine="numba").fit(X, y)
    model = MultiClass(Perceptron(activation="sigmoid", engine="numba"))
    for x, label in zip(X, y):
        model.learn_one(x, label, classes=[0, 1]).predict_one(x)
print("compiled" if recorder.buffer else "cached")
"""
    environment = {
        "PYTHONPATH": str(tmp_path),
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": "",
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
    }
    runs = [run_python(code, **environment) for _ in range(3)]
    assert list((tmp_path / "perceptron").rglob("numba_kernel.*.pyc"))
    assert runs == ["compiled\n", "cached\n", "cached\n"]


@slow
@needs_numba
@pytest.mark.parametrize("params", [{}, {"activation": "sigmoid", "keep": "average", "l2": 0.1}])
def test_single_records_end_on_the_same_bits_in_both_engines(params, rng):
    X, y = (
        rng.integers(-2, 3, (200, 12)) / 3 * (rng.random((200, 12)) < 0.4),
        rng.integers(0, 3, 200),
    )
    records = [{f"x{j}": value for j, value in enumerate(x) if value} for x in X.tolist()]
    ends = []
    for engine in ("numpy", "numba"):
        model = MultiClass(Perceptron(open_vocabulary=True, engine=engine, **params))
        for x, label in zip(records, y.tolist(), strict=True):
            model.learn_one(x, label, classes=[0, 1, 2])
        ends.append([model.coef_.tolist(), model.intercept_.tolist(), model.mistakes_])
    assert ends[0] == ends[1]


def test_auto_does_not_load_numba_for_a_short_stream():
    code = """
import sys
from perceptron import Perceptron
model = Perceptron(activation="sigmoid")
for i in range(300):
    model.learn_one([i % 7, i % 3], i % 2)
print("numba" in sys.modules)
"""
    assert run_python(code) == "False\n"


@pytest.mark.slow
def test_a_long_fit_without_numba_names_the_extra_once():
    code = """
import logging, sys, numpy as np
sys.modules["numba"] = None
logging.basicConfig(stream=sys.stdout, format="%(name)s: %(message)s")
from perceptron import Perceptron
X, y = np.arange(1000.0)[:, None], np.arange(1000) % 2
for epochs in (5, 150):
    Perceptron(activation="sigmoid", max_epochs=epochs, stop_early=False).fit(X, y)
    print(epochs)
"""
    first, advice, second = run_python(code).splitlines()
    assert (first, second) == ("5", "150")
    assert advice.startswith("perceptron: ")
    assert "single-neuron[fast]" in advice


@needs_numba
@pytest.mark.parametrize(
    "change",
    [
        "del numba.extending.intrinsic",
        "numba.core.registry.cpu_target = None; numba.njit = None",
    ],
    ids=["on import", "on compiling"],
)
@pytest.mark.slow
def test_auto_goes_on_with_numpy_and_one_message_if_numbas_internals_change(change):
    code = f"""
import logging, sys, numba.extending, numba.core.registry, numpy as np
{change}
logging.basicConfig(stream=sys.stdout, format="%(message)r")
from perceptron import Perceptron
X, y = np.arange(1000.0)[:, None], np.arange(1000) % 2
params = dict(activation="sigmoid", max_epochs=150, stop_early=False)
models = [Perceptron(engine=name, **params).fit(X, y) for name in ("auto", "auto", "numpy")]
print(len({{(*model.weights_, model.bias_) for model in models}}))
"""
    message, n_results = run_python(code).splitlines()
    assert n_results == "1"
    assert "goes on with NumPy" in message
    assert "Numba cannot be loaded" in message or "Numba failed" in message


@needs_numba
@pytest.mark.slow
@pytest.mark.parametrize("breaks", [False, True])
def test_auto_turns_to_numba_for_single_records_and_keeps_the_weights(breaks):
    code = f"""
import logging, sys, numpy as np
logging.basicConfig(stream=sys.stdout, format="%(message)r")
if {breaks}:
    sys.modules["numba.core.registry"] = None
from perceptron import Perceptron
X = np.random.default_rng(0).normal(size=(9000, 30))
models = [Perceptron(activation="sigmoid", engine=name) for name in ("auto", "numpy")]
for n, x in enumerate(X):
    assert n > 5000 or "numba" not in sys.modules
    for model in models:
        model.learn_one(x, int(x[0] > 0))
assert models[0].neuron_ == models[1].neuron_
print("perceptron._engines.numba" in sys.modules)
"""
    *messages, is_loaded = run_python(code).splitlines()
    assert is_loaded == str(not breaks)
    messages = [each for each in messages if "compiles once" not in each]  # as in a first run
    assert ["goes on with NumPy" in message for message in messages] == [True] * breaks
