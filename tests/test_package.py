"""What is imported, and in which direction."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest
from cases import STUDENTS

import perceptron
from perceptron import Perceptron, plot, separability

# Each may import those that come before it. docs/contributing.md says what they are.
LAYERS = """
    _types _errors _text rule _inputs _exact _layer _vectors _old_rule _activations _value _boundary
    _neuron _trace _lesson _settings _scaling _model _start _stream _engines _judge _stopping
    _progress _probe _review _advice _one_record train _kernel dual _storage _sklearn _classifier
    estimator kernel wrappers _load _separability plot __init__
""".split()  # noqa: SIM905


def run_python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True)


def test_imports_run_one_way():
    root = Path(perceptron.__file__).parent
    for path in root.rglob("*.py"):
        parts = path.relative_to(root).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                imported = (node.module or node.names[0].name).partition(".")[0]
                assert LAYERS.index(imported) < LAYERS.index(parts[0]), (path.name, imported)


def test_the_student_table_needs_only_numpy():
    code = f"""
import sys, numpy
before = set(sys.modules)
from perceptron import *
for _ in range(100):
    Perceptron(trace=True).fit(*{STUDENTS}).trace_.explain()
loaded = {{name.partition(".")[0] for name in sys.modules.keys() - before}}
print(loaded - sys.stdlib_module_names - {{"numpy"}})
"""
    assert run_python(code) == "{'perceptron'}\n"


def test_auto_goes_on_without_numba():
    code = f"""
import sys
sys.modules["numba"] = None
from perceptron import Perceptron
model = Perceptron(max_epochs=10**6, keep="average")
print(model.fit({STUDENTS[0]} * 50, {STUDENTS[1]} * 50).weights_.round(3))
"""
    assert run_python(code) == "[ 0.5 -0.2 -0.1]\n"


@pytest.mark.parametrize(
    ("module", "extra", "use"),
    [
        ("matplotlib.pyplot", "plot", plot.activations),
        ("numba", "fast", lambda: Perceptron(engine="numba").fit(*STUDENTS)),
        ("scipy.optimize", "separability", lambda: separability(*STUDENTS)),
        ("tqdm", "progress", lambda: Perceptron(progress=True).fit(*STUDENTS)),
    ],
)
def test_a_missing_extra_is_named(module, extra, use, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"single-neuron\[{extra}\]"):
        use()


def test_the_public_names():
    assert all(hasattr(perceptron, name) for name in dir(perceptron))
    assert set(perceptron.__all__) < set(dir(perceptron))
    assert not hasattr(perceptron, "backpropagate")
