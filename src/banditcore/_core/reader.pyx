"""From what a user passes as features to the float64 rows that C reads."""

cimport numpy as cnp

from banditcore._core.arrays cimport is_simple, made_ready

from banditcore._inputs import batches, columns

cnp.import_array()


cdef class Reader:
    """Reads vectors of numbers, and learns the names of their columns.

    All features pass through `read`, but for float64 arrays that C can read as they are. It is
    called under the policy's lock, and what it learns is pending until `finish`.
    """

    def __init__(self, given_names, names):
        self.given_names = given_names
        self.names = self.pending_names = names

    cdef cnp.ndarray read(self, X, str name, Py_ssize_t first_row):
        """Errors call the data `name`, and count its rows from `first_row`."""
        if not is_simple(X):
            batches.refuse_large_sparse(X, name)
            X, self.pending_names = columns.read_features(X, self.pending_names, name, first_row)
        return made_ready(X)

    cdef merge(self, Reader other):
        self.pending_names = columns.common_names(self.names, other.names)

    cdef int finish(self, bint keep_changes) except -1:
        if keep_changes:
            self.names = self.pending_names
        else:
            self.pending_names = self.names
        return 0

    cdef reset(self):
        self.names = self.pending_names = self.given_names
