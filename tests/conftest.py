import gc
import os
import sys

import numpy as np
import pytest
from extras import needs_numba
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from perceptron import _engines
from perceptron import _settings as checks

os.environ["MPLBACKEND"] = "Agg"
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"  # for xdist's workers

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.differing_executors],
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=5000)
settings.load_profile("quick")

NUMBA = pytest.param("numba", marks=[needs_numba, pytest.mark.slow])  # each kernel takes seconds


def pytest_addoption(parser):
    parser.addoption(
        "--engine",
        choices=["numpy", "numba"],
        default="numpy",
        help='what engine="auto" stands for, so that no test depends on those before it',
    )


def pytest_collection_finish():
    # At its first run, Hypothesis asks `gc` who holds its generator. A frozen holder is not seen.
    given(st.none())(lambda nothing: None)()
    gc.freeze()  # so that no later collection walks through all the imported libraries


@pytest.fixture(autouse=True, scope="session")
def _auto_is_one_engine(request):
    forced, one_of = request.config.getoption("engine"), checks.one_of

    def read(name, value, allowed):
        value = one_of(name, value, allowed)
        return forced if (name, value) == ("engine", "auto") else value

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checks, "one_of", read)
        yield


@pytest.fixture(params=["numpy", NUMBA], scope="session")
def engine(request):
    return request.param


@pytest.fixture
def numba_not_loaded(monkeypatch):
    """Forget Numba's engine, which an earlier test may have loaded."""
    for name in list(sys.modules):
        if name.startswith("perceptron._engines.numba"):
            monkeypatch.delitem(sys.modules, name)
            monkeypatch.delattr(_engines, name.rpartition(".")[2], raising=False)
    _engines.load_numba.cache_clear()


@pytest.fixture
def rng():
    return np.random.default_rng(0)
