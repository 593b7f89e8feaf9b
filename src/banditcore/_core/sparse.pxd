cimport cython
cimport numpy as cnp

from banditcore._core.c_api cimport bc_sparse


@cython.final
@cython.no_gc
cdef class SparseRounds:
    cdef bc_sparse round
    cdef object matrix
    cdef Py_ssize_t n_arms
    cdef cnp.ndarray starts, columns, values, dense  # which `round` points into

    cdef const double* move_to(self, Py_ssize_t index) noexcept
    cdef contents(self)
    cdef longest_row(self, Py_ssize_t index)
