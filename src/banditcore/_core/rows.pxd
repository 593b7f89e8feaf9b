cimport cython
cimport numpy as cnp

from banditcore._core.reader cimport Reader


@cython.final
@cython.no_gc
cdef class Rows:
    cdef Reader reader
    cdef object source  # what chunks are sliced from, or None if `array` has every row
    cdef cnp.ndarray array
    cdef Py_ssize_t first  # the row at which `array` starts
    cdef Py_ssize_t count

    cdef bint is_batch(self, int batch_ndim, Py_ssize_t length) noexcept
    cdef shape(self)
    cdef const double* read(self, Py_ssize_t first, Py_ssize_t count) except NULL
    cdef item(self, Py_ssize_t row)


cdef Rows open_rows(Reader reader, X, int batch_ndim)
