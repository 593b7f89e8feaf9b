"""How many threads a process gets, and that they are gone when it forks."""

import builtins
import importlib
import io
import os
import warnings
from unittest import mock

import numpy as np
import psutil
import pytest
from builders import trained
from processes import linux_only, run_alone

import banditcore

pytestmark = pytest.mark.skipif(
    banditcore.available_backends() == ("blas",), reason="a portable build has no threads"
)


def check_defaults():
    def default(quota="max", **variables):
        """On a machine with 32 cores."""
        files, real_open = {"/sys/fs/cgroup/cpu.max": f"{quota} 100000\n"}, builtins.open
        with (
            mock.patch.dict(os.environ, variables, clear=True),
            mock.patch("os.cpu_count", lambda: 32),
            mock.patch("os.sched_getaffinity", lambda _: set(range(32))),
            mock.patch("os.path.exists", lambda path: path in files),
            mock.patch(
                "builtins.open",
                lambda path, *rest, **options: (
                    io.StringIO(files[path]) if path in files else real_open(path, *rest, **options)
                ),
            ),
        ):
            return importlib.reload(banditcore._runtime).get_num_threads()

    assert [default(quota) for quota in ("max", 250_000, 50_000)] == [8, 3, 1]
    values = ("1", "4,2", "64", "", "0", "many")
    assert [default(OMP_NUM_THREADS=value) for value in values] == [1, 4, 8, 8, 8, 8]
    assert default(200_000, OMP_NUM_THREADS="4") == 2
    assert default(200_000, OMP_NUM_THREADS="1", BANDITCORE_NUM_THREADS="12") == 12


@linux_only
def test_the_default_respects_a_quota_and_omp_num_threads():
    run_alone(check_defaults)


def fork_after_large_calls():
    banditcore.set_num_threads(4)
    policy, X, process = trained("LinUCB", 64), np.ones((20_000, 64)), psutil.Process()
    for _ in range(3):
        policy.estimate(X)
        assert process.num_threads() == 4
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            if not (pid := os.fork()):
                os._exit(0)
        os.waitpid(pid, 0)
        assert (process.num_threads(), caught) == (1, [])


@linux_only
def test_idle_threads_leave_before_a_fork_and_come_back():
    run_alone(fork_after_large_calls)
