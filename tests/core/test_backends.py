"""Choosing a back end and a number of threads, and what importing the package loads."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from processes import linux_only

import banditcore


def python(code, **variables):
    command = [sys.executable, "-c", f"import banditcore, sys; {code}"]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_blas_is_always_available():
    assert "blas" in banditcore.available_backends()
    assert banditcore.backend() in banditcore.available_backends()


@linux_only
@pytest.mark.skipif(banditcore.available_backends() == ("blas",), reason="may be a portable build")
def test_the_back_ends_are_those_that_linux_says_the_cpu_can_run():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {
        "avx512": {"avx512f", "avx512bw", "avx512vl"},
        "avx2": {"avx2", "fma"},
        "neon": {"asimd"},
        "blas": set(),
    }
    assert banditcore.available_backends() == tuple(name for name in needs if needs[name] <= flags)


@pytest.mark.parametrize("name", banditcore.available_backends())
def test_a_policy_keeps_the_back_end_it_was_built_on(name):
    default = banditcore.backend()
    with banditcore.use_backend(name):
        assert banditcore.backend() == name
        policy = banditcore.LinUCB(2)
    assert (policy.backend, banditcore.backend()) == (name, default)


def test_an_unusable_back_end_is_an_error():
    for name in {"avx2", "avx512", "neon", "fastest"} - set(banditcore.available_backends()):
        with pytest.raises(ValueError, match=name), banditcore.use_backend(name):
            pass


@pytest.mark.parametrize("count", [0, -1, 1.5, "2"])
def test_an_unusable_number_of_threads_is_an_error(count):
    with pytest.raises((ValueError, TypeError)):
        banditcore.set_num_threads(count)


def test_the_environment_sets_the_back_end_and_the_threads(set_threads):
    code = "print(banditcore.LinUCB(1).backend, banditcore.get_num_threads())"
    result = python(code, BANDITCORE_BACKEND="blas", BANDITCORE_NUM_THREADS="3")
    set_threads(3)  # which stays 1 in a build without threads
    assert result.stdout.split() == ["blas", str(banditcore.get_num_threads())]
    if banditcore.available_backends() != ("blas",):
        assert result.stdout.split() == ["blas", "3"]


@pytest.mark.parametrize("variable", ["BANDITCORE_BACKEND", "BANDITCORE_NUM_THREADS"])
def test_an_unusable_variable_is_an_error_that_names_it(variable):
    result = python("banditcore.LinUCB(1)", **{variable: "fastest"})
    assert variable in result.stderr.splitlines()[-1]


def test_importing_loads_no_plotting_frame_or_peer_library():
    loaded = set(python("print(*sys.modules)").stdout.split())
    assert "banditcore" in loaded
    assert not loaded & {"matplotlib", "pandas", "polars", "sklearn", "mabwiser", "dask"}
