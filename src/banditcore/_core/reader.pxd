cimport numpy as cnp


cdef class Reader:
    cdef object given_names  # the constructor's, or None
    cdef object names  # as of the last call that finished
    cdef object pending_names  # with what the running call has seen
    cdef tuple indexed_names  # those that `positions` is for
    cdef dict positions

    cdef read_dicts(self, X)
    cdef bint read_dict(self, dict record, double* row) noexcept
    cdef cnp.ndarray read(self, X, str name, Py_ssize_t first_row)
    cdef merge(self, Reader other)
    cdef int finish(self, bint keep_changes) except -1
    cdef reset(self)
