"""What the whole process shares: BLAS, the back ends, the thread limit and the tuning table."""

from scipy.linalg cimport cython_blas, cython_lapack

from banditcore._core cimport c_api as c

c.bc_lapack.ddot = cython_blas.ddot
c.bc_lapack.daxpy = cython_blas.daxpy
c.bc_lapack.dgemv = cython_blas.dgemv
c.bc_lapack.dtpmv = cython_blas.dtpmv
c.bc_lapack.dgemm = cython_blas.dgemm
c.bc_lapack.dtrmm = cython_blas.dtrmm
c.bc_lapack.dsyrk = cython_blas.dsyrk
c.bc_lapack.dtpttr = cython_lapack.dtpttr
c.bc_lapack.dpotrf = cython_lapack.dpotrf
c.bc_lapack.dtrtri = cython_lapack.dtrtri

MAX_MAGNITUDE = c.BC_MAX_MAGNITUDE
MAX_THREADS = c.BC_MAX_THREADS


def usable_backends():
    names = []
    while c.bc_usable_kernels(len(names)):
        names.append(c.bc_usable_kernels(len(names)).name.decode())
    return tuple(names)


def thread_limit():
    return c.bc_thread_limit()


def set_thread_limit(size_t limit):
    c.bc_set_thread_limit(limit)


cdef dict exchange(const c.bc_named_size* entry, dict changes):
    before = {}
    while entry.name:
        name = entry.name.decode()
        before[name] = entry.value[0]
        entry.value[0] = changes.get(name, entry.value[0])
        entry += 1
    return before


def tune(**changes):
    """For tests: changes thresholds of csrc/base/tuning.h, and returns all as they were."""
    if unknown := changes.keys() - exchange(c.bc_tuning_by_name, {}).keys():
        raise KeyError(unknown)
    return exchange(c.bc_tuning_by_name, changes)


def counts():
    """How often each shortcut has run while `counting` was on."""
    return exchange(c.bc_counts_by_name, {})
