cimport cython
cimport numpy as cnp

from banditcore._core cimport c_api as c
from banditcore._core.arms cimport Arms
from banditcore._core.layout cimport Layout
from banditcore._core.reader cimport Reader
from banditcore._core.table cimport Table


@cython.final
cdef class Records(Reader):
    cdef c.bc_engine* core
    cdef Arms arms
    cdef object encoder
    cdef object before  # the encoder that a running transaction replaced, or None
    cdef Layout layout  # the encoder's
    cdef object kept  # the same
    cdef cnp.ndarray groups, groups_before  # of the columns, for the C core to borrow
    cdef Table table
    cdef cnp.ndarray row

    cdef int use(self, encoder) except -1
    cdef committed(self)
    cdef int begin(self) except -1
    cdef int fit_model(self, bint keep_rows) except -1

    cdef cnp.ndarray read_record(self, x, str name)
    cdef read_rounds(self, X, bint one, bint many)

    cdef int count(self, Py_ssize_t row, c.bc_index block, double reward, double weight) except -1
    cdef int keep(self, Py_ssize_t row, c.bc_index block, double reward, double weight) except -1
    cdef cnp.ndarray advance(self, Py_ssize_t row, const c.bc_table* outcomes)
    cdef int replay(self, list lessons) except -1


cdef inline Py_ssize_t width_of(const c.bc_engine* core) noexcept:
    return core.policy.shape.n_features


cdef Records new_records(encoder, c.bc_engine* core, Arms arms)


@cython.final
cdef class Encoded:
    cdef Records reader
    cdef object rounds
