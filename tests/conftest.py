import importlib.util
import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

os.environ["MPLBACKEND"] = "Agg"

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

HAS_NUMBA = importlib.util.find_spec("numba") is not None
NUMBA = pytest.param("numba", marks=pytest.mark.skipif(not HAS_NUMBA, reason="needs Numba"))


@pytest.fixture(params=["numpy", NUMBA], scope="session")
def engine(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)
