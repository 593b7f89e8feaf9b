"""Choices for the whole process: the back end and the number of threads."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from loky import cpu_count

from banditcore import _checks
from banditcore._core import runtime

# Beyond this, decisions wait for memory rather than for cores.
_MAX_DEFAULT_THREADS = 8


def available_backends() -> tuple[str, ...]:
    """Return the back ends that this build can run on this CPU, fastest first."""
    return runtime.usable_backends()


_DEFAULT_BACKEND = _checks.one_of(
    os.environ.get("BANDITCORE_BACKEND") or available_backends()[0],
    "on this machine, BANDITCORE_BACKEND",
    available_backends(),
)
_backend = ContextVar("backend", default=_DEFAULT_BACKEND)


def backend() -> str:
    """Return the back end that new policies use: "avx512", "avx2", "neon" or "blas".

    It is the fastest that the CPU can run, unless the variable `BANDITCORE_BACKEND` or
    `use_backend` names another.
    """
    return _backend.get()


@contextmanager
def use_backend(name: str) -> Iterator[None]:
    """Give this back end, for life, to the policies built or loaded inside a `with` block."""
    token = _backend.set(_checks.one_of(name, "on this machine, backend", available_backends()))
    try:
        yield
    finally:
        _backend.reset(token)


def get_num_threads() -> int:
    """Return the most threads that one large call will use: 1 in a build by MSVC."""
    return runtime.thread_limit()


def set_num_threads(n: int) -> None:
    """Cap the threads that one large call will use. Results do not depend on it.

    The default is the variable `BANDITCORE_NUM_THREADS`, or else the usable cores, up to 8 and up
    to `OMP_NUM_THREADS`. A container's CPU quota limits the usable cores. The threads of SciPy's
    BLAS have their own cap, which threadpoolctl sets, and their number can change the last bits.
    """
    runtime.set_thread_limit(min(_checks.whole(n, "the number of threads"), runtime.MAX_THREADS))


def _default_threads() -> int:
    if given := os.environ.get("BANDITCORE_NUM_THREADS"):
        if not given.strip().isdecimal() or int(given) < 1:
            raise ValueError(f"BANDITCORE_NUM_THREADS must be a positive integer, not {given!r}")
        return int(given)
    limits = [cpu_count(), _MAX_DEFAULT_THREADS]
    # A list has a number for each level of nesting. OpenMP is left to complain of a bad value.
    outermost = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if outermost.isdecimal() and int(outermost) > 0:
        limits.append(int(outermost))
    return int(min(limits))


set_num_threads(_default_threads())
