cimport cython
cimport numpy as cnp

from banditcore._core.c_api cimport bc_engine
from banditcore._core.lookup cimport Lookup


@cython.final
cdef class Arms:
    cdef bc_engine* core  # whose owner owns this too
    cdef list labels  # by block, with None at each gap
    cdef Lookup lookup
    cdef bint numbered  # each label is its block
    cdef object cached_tuple

    cdef Py_ssize_t count(self) noexcept
    cdef append_label(self, label)
    cdef add(self, label, const double* features)
    cdef remove(self, list labels)
    cdef close_gaps(self)
    cdef drop_extra_labels(self)

    cdef Py_ssize_t find(self, label) except -2
    cdef Py_ssize_t block_of(self, label, str name) except -1
    cdef cnp.ndarray blocks_of(self, column, Py_ssize_t first_row, bint skip_unknown)
    cdef cnp.ndarray blocks_of_candidates(self, candidates)
    cdef cnp.ndarray blocks_of_numbers(self, column)
    cdef cnp.ndarray blocks(self)
    cdef tuple as_tuple(self)
    cdef labels_of(self, cnp.ndarray blocks)


cdef read_label(label, str name)


cdef inline bint is_plain_label(label) noexcept:
    return type(label) is int or type(label) is str


cdef inline plain_label(label, str name):
    return label if is_plain_label(label) else read_label(label, name)
