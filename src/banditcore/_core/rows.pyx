"""Features for a batch. A long one that needs converting is converted a chunk at a time."""

cimport cython
cimport numpy as cnp

from banditcore._core.arrays cimport doubles, extent, is_ready, is_simple, ndim
from banditcore._core.costs cimport CHUNK
from banditcore._core.reader cimport Reader
from banditcore._core.records cimport Encoded

from banditcore._inputs import batches, faults

cnp.import_array()


cdef Rows open_rows(Reader reader, X, int batch_ndim):
    """With a batch_ndim of 0, X is one round."""
    cdef Rows rows = Rows.__new__(Rows)
    rows.reader = reader
    small = is_ready(X) or is_simple(X) and cnp.PyArray_SIZE(X) <= CHUNK
    if type(X) is Encoded:
        rows.source, rows.count = X, len(X)
    elif batch_ndim and not small:
        rows.source, rows.count = batches.long_batch(X, batch_ndim)
    if rows.source is None:
        rows.array = reader.read(X, "X", 0)
        rows.count = extent(rows.array, 0) if ndim(rows.array) else 0
    else:
        rows.array = reader.read(rows.source[:1], "X", 0)
    return rows


@cython.final
@cython.no_gc
cdef class Rows:
    cdef bint is_batch(self, int batch_ndim, Py_ssize_t length) noexcept:
        if ndim(self.array) == batch_ndim:
            return extent(self.array, batch_ndim - 1) == length
        return ndim(self.array) == 1 and self.count == 0  # as from []

    cdef shape(self):
        shape = (<object>self.array).shape
        return shape if self.source is None else (self.count, *shape[1:])

    cdef const double* read(self, Py_ssize_t first, Py_ssize_t count) except NULL:
        """Valid until the next read."""
        if self.source is None:
            return doubles(self.array) + first * (cnp.PyArray_SIZE(self.array) // self.count)
        expected = (count, *self.shape()[1:])
        self.array = None  # so that two chunks are never held at once
        self.array = self.reader.read(self.source[first:first + count], "X", first)
        self.first = first
        if (<object>self.array).shape != expected:
            raise faults.wrong_shape(f"X from row {first}", expected, (<object>self.array).shape)
        return doubles(self.array)

    cdef item(self, Py_ssize_t row):
        return self.array[row - self.first]
