cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t

from banditcore._core.arms cimport Arms
from banditcore._core.c_api cimport bc_offer


@cython.final
@cython.no_gc
cdef class Offers:
    cdef Arms arms  # None when shared
    cdef Py_ssize_t n_arms, longest
    cdef object mask  # None, or Booleans of shape (n_arms,) or (rounds, n_arms)
    cdef object listed  # None, or each round's blocks or rows in turn, ascending
    cdef object starts  # of each round's in `listed`, or None if one list is for all

    cdef int read(self, available, n_rounds, X) except -1
    cdef int list_each(self, list offers) except -1
    cdef cnp.ndarray numbers_of(self, offer)
    cdef bc_offer from_round(self, Py_ssize_t first) noexcept
    cdef size_t mask_stride(self) noexcept
    cdef const int64_t* starts_from(self, Py_ssize_t first) noexcept
    cdef Py_ssize_t count(self) except -1
    cdef by_arm(self, values, available)
