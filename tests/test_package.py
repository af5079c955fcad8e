"""What is imported, and in which direction, by the package and by its tests."""

import ast
import graphlib
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest
from cases import STUDENTS
from paths import TESTS

import perceptron
from perceptron import Perceptron, plot, separability
from perceptron._scaling.statistics import Links

PACKAGE = Path(perceptron.__file__).parent

# Each folder or module may import only those before it. docs/contributing.md says what they are.
LEVELS = [
    "_types",
    "rule",
    "_errors",
    "_text",
    "_threads",
    "_inputs",
    "_exact",
    "_activations",
    "_boundary",
    "_neuron",
    "_core",
    "_scaling",
    "_encoder",
    "_steps",
    "_engines",
    "_settings",
    "_model",
    "_fit",
    "_diagnosis",
    "_stream",
    "_kernel",
    "_storage",
    "_tables",
    "_marking",
    "_trace",
    "_base",
    "estimator",
    "kernel",
    "wrappers",
    "_load",
    "_river",
    "_separability",
    "plot",
    "__init__",
]


def run_python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True)


def imports_in(source, package):
    """Give the full name of all that the source imports, at any depth and inside functions too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def levels_imported(source, package):
    """Give the folders and top-level modules of ours that the source imports."""
    levels = set()
    for name in imports_in(source, package):
        library, *parts = name.split(".")
        if library == "perceptron":
            levels.add(parts[0] if parts and parts[0] in LEVELS else "__init__")
    return levels


@pytest.mark.parametrize(
    ("source", "levels"),
    [
        ("from .loop import run", {"_fit"}),
        ("from .._core.visit import visit", {"_core"}),
        ("from .. import rule, _engines", {"rule", "_engines"}),
        ("from .. import Perceptron", {"__init__"}),
        ("import numpy, perceptron", {"__init__"}),
        ("import perceptron._base.classifier", {"_base"}),
        ("def late():\n    from perceptron import plot", {"plot"}),
    ],
)
def test_every_form_of_import_counts(source, levels):
    assert levels_imported(source, "perceptron._fit") == levels


def test_imports_run_one_way():
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        package = ".".join(["perceptron", *parts[:-1]])
        allowed = LEVELS[: LEVELS.index(parts[0]) + 1]
        imported = levels_imported(path.read_text(encoding="utf-8"), package)
        assert imported - set(allowed) == set(), path


def import_graph(root):
    """Give each module of a package, with those of its modules that it imports."""
    paths = {}
    for path in root.rglob("*.py"):
        parts = path.relative_to(root.parent).with_suffix("").parts
        paths[".".join(parts).removesuffix(".__init__")] = path
    graph = {}
    for module, path in paths.items():
        package = ".".join(path.relative_to(root.parent).parts[:-1])
        names = imports_in(path.read_text(encoding="utf-8"), package)
        imported = {name if name in paths else name.rpartition(".")[0] for name in names}
        graph[module] = imported & paths.keys()
    return graph


def test_only_scaling_reads_a_scalers_arrays():
    holders = {"statistics", "counts", "buffers", "centred", "is_centred"}
    holders |= {"statistics_table", "links_table", "counts_table"}
    for path in PACKAGE.rglob("*.py"):
        if path.parent.name == "_scaling":
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Attribute):
                is_link = (
                    getattr(node.value, "attr", None) == "links" and node.attr in Links._fields
                )
                assert node.attr not in holders, (path, node.lineno)
                assert not is_link, (path, node.lineno)


def test_no_files_import_each_other():
    graphlib.TopologicalSorter(import_graph(PACKAGE)).prepare()


def test_a_cycle_is_found_inside_a_function_too(tmp_path):
    (tmp_path / "a.py").write_text("from .b import late")
    (tmp_path / "b.py").write_text("def late():\n    from . import a")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(import_graph(tmp_path)).prepare()


def test_the_folders_of_tests_mirror_those_of_the_source():
    source = {path.parent.name.lstrip("_") for path in PACKAGE.glob("*/*.py")}
    assert {path.parent.name for path in TESTS.glob("*/test_*.py")} == source


def test_no_test_file_is_imported():
    """What tests share belongs in tests/support."""
    test_files = {"conftest", *(path.stem for path in TESTS.rglob("test_*.py"))}
    for path in TESTS.rglob("*.py"):
        for name in imports_in(path.read_text(encoding="utf-8"), "tests"):
            assert test_files.isdisjoint(name.split(".")), (path, name)


def test_the_student_table_needs_only_numpy():
    code = f"""
import sys, numpy
before = set(sys.modules)
from perceptron import *
for _ in range(100):
    Perceptron(trace=True).fit(*{STUDENTS}).trace_.explain()
loaded = {{name.partition(".")[0] for name in sys.modules.keys() - before}}
# Python has private modules that its own list leaves out.
print({{name for name in loaded - sys.stdlib_module_names - {{"numpy"}} if name[0] != "_"}})
"""
    assert run_python(code) == "{'perceptron'}\n"


@pytest.mark.slow
def test_auto_goes_on_without_numba():
    code = f"""
import sys, threading
sys.modules["numba"] = None
threading.Thread.start = None  # as in a browser, which has no threads either
from perceptron import Perceptron
Perceptron(activation="sigmoid", max_epochs=900, stop_early=False).fit([[1], [2]] * 40, [0, 1] * 40)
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
@pytest.mark.usefixtures("numba_not_loaded")
def test_a_missing_extra_is_named(module, extra, use, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"single-neuron\[{extra}\]"):
        use()


def test_the_import_reads_no_source_file():
    """A frozen app has none. Only Python's own loading of a module may open one."""
    code = """
import sys
opened = []
def note(event, arguments):
    if event == "open" and "perceptron" in str(arguments[0]):
        frame = sys._getframe(1)
        while frame.f_code.co_name != "get_code" and "importlib" in frame.f_code.co_filename:
            frame = frame.f_back
        if frame.f_code.co_name != "get_code":
            opened.append(arguments[0])
sys.addaudithook(note)
import perceptron
print(opened)
"""
    assert run_python(code) == "[]\n"


def test_the_public_names():
    names = """
        ConvergenceWarning DecisionBoundary DivergenceError Epoch KernelPerceptron Mark
        MultiClass Neuron NotFittedError OneVsRest Perceptron Separability Slip Step Trace
        as_river load plot separability sigmoid sign step
    """
    assert sorted(perceptron.__all__) == names.split()
    public = {name for name in vars(perceptron) if not name.startswith("_")}
    assert public - set(perceptron.__all__) == {"estimator", "kernel", "rule", "wrappers"}
