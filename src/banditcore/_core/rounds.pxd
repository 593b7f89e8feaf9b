cimport cython
cimport numpy as cnp

from banditcore._core.arrays cimport extent, is_one_row, ndim
from banditcore._core.c_api cimport bc_sparse, bc_status
from banditcore._core.handle cimport Handle
from banditcore._core.offers cimport Offers
from banditcore._core.rows cimport Rows
from banditcore._core.sparse cimport SparseRounds


cdef enum Span:
    ONE_ROUND
    MANY_ROUNDS
    ONE_OR_MANY


@cython.final
@cython.no_gc
cdef class Rounds:
    cdef Rows rows  # one of these two is None
    cdef SparseRounds sparse
    cdef bint per_arm, single
    cdef Py_ssize_t count, n_arms
    cdef object available  # as it was given
    cdef Offers offers

    cdef const double* read(self, Py_ssize_t first, Py_ssize_t count) except NULL
    cdef const bc_sparse* sparse_round(self) noexcept
    cdef Py_ssize_t most_at_once(self) noexcept
    cdef contents(self)
    cdef Py_ssize_t size(self) noexcept
    cdef by_arm(self, values)
    cdef cnp.ndarray new_answers(self, Py_ssize_t length, int dtype)
    cdef int check(self, bc_status status, Py_ssize_t index) except -1


cdef Rounds open_rounds(Handle handle, X, available, Span span)


cdef inline bint is_one_round(Handle handle, X) noexcept:
    if handle.labelled is None:
        return ndim(X) == 2 and extent(X, 1) == handle.d
    return is_one_row(X, handle.d)
