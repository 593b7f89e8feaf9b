"""Large sparse rounds of the shared layout, which C reads as they are."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t

from banditcore._core cimport c_api as c
from banditcore._core.arrays cimport doubles, new_array
from banditcore._core.costs cimport CHUNK

import numpy as np

cnp.import_array()


@cython.final
@cython.no_gc
cdef class SparseRounds:
    def __init__(self, matrix, Py_ssize_t n_arms):
        """`matrix` has the rows of each round in turn, from batches.large_sparse_rounds."""
        cdef Py_ssize_t length = matrix.shape[1]
        cdef Py_ssize_t capacity = c.BC_ROW_BLOCK * (1 + CHUNK // (c.BC_ROW_BLOCK * length))
        self.matrix, self.n_arms, self.values = matrix, n_arms, matrix.data
        self.starts = np.ascontiguousarray(matrix.indptr, np.int64)
        self.columns = np.ascontiguousarray(matrix.indices, np.int32)
        self.dense = new_array(capacity, length, cnp.NPY_DOUBLE)
        self.round.columns = <const c.bc_index*>cnp.PyArray_DATA(self.columns)
        self.round.values, self.round.dense = doubles(self.values), doubles(self.dense)
        self.round.capacity = capacity

    cdef const double* move_to(self, Py_ssize_t index) noexcept:
        """Makes `round` the one at this index, and returns what C takes as its x."""
        self.round.starts = <const int64_t*>cnp.PyArray_DATA(self.starts) + index * self.n_arms
        return self.round.dense

    cdef contents(self):
        return b"".join([self.starts, self.columns, self.values])

    cdef longest_row(self, Py_ssize_t index):
        """Its number in the round, and its features. NaN counts as longest."""
        rows = self.matrix[index * self.n_arms:(index + 1) * self.n_arms]
        with np.errstate(all="ignore"):
            row = int(np.argmax(rows.power(2).sum(axis=1)))
        return row, rows[[row]].toarray()[0]
