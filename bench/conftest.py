"""Every benchmark runs on one thread unless it says otherwise, and records what it ran on."""

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import banditcore


@pytest.fixture(autouse=True)
def one_thread():
    threads = banditcore.get_num_threads()
    banditcore.set_num_threads(1)
    with threadpool_limits(1):
        yield
    banditcore.set_num_threads(threads)


def pytest_benchmark_update_machine_info(machine_info):
    machine_info["version"] = banditcore.__version__
    machine_info["backend"] = banditcore.backend()
    machine_info["blas"] = sorted(
        {
            f"{pool['internal_api']} ({pool.get('architecture')} kernels)"
            for pool in threadpool_info()
            if pool["user_api"] == "blas"
        }
    )
