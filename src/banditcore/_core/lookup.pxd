cimport cython
from libc.stdint cimport int64_t

from banditcore._core.c_api cimport bc_index


cdef struct Entry:
    int64_t key  # the label if an int64 holds it, and otherwise its hash
    bc_index block  # or BC_SKIP in a free entry
    bint is_hash


@cython.final
cdef class Lookup:
    cdef list labels  # by block; its owner's
    cdef Entry* entries
    cdef size_t last  # of the entries, whose number is a power of two
    cdef Py_ssize_t count, n_hashed

    cdef int fit(self, Py_ssize_t count) except -1
    cdef Entry* probe(self, Entry wanted, label) except NULL
    cdef int add(self, bc_index block) except -1
    cdef int remove(self, label) except -1
    cdef void close_gaps(self, const bc_index* gaps, size_t n_gaps) noexcept
    cdef bc_index find(self, label) except -2
    cdef bint find_numbers(self, const int64_t* labels, size_t count, bc_index* blocks) except -1
    cdef bint find_all(self, list labels, bc_index* blocks) except -1
