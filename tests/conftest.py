"""Fixtures and options for the whole suite."""

import os

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import banditcore

settings.register_profile(
    "quick",
    max_examples=20,
    stateful_step_count=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=300, stateful_step_count=80
)


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the randomised tests for far longer")


def pytest_configure(config):
    settings.load_profile("long" if config.getoption("--long") else "quick")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the processes that tests start


@pytest.fixture(autouse=True, scope="session")
def _one_blas_thread():
    """NumPy's pool, for the references, and SciPy's would spend the run waiting for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def effort(request):
    """The factor by which a randomised test multiplies its number of trials."""
    return 50 if request.config.getoption("--long") else 1


@pytest.fixture(params=banditcore.available_backends())
def backend(request):
    """Runs the test once on each back end that this CPU has."""
    with banditcore.use_backend(request.param):
        yield request.param
