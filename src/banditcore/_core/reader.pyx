"""From what a user passes as features to the float64 rows that C reads."""

cimport cython
cimport numpy as cnp
from cpython.dict cimport PyDict_Next
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.ref cimport PyObject
from libc.math cimport fabs

from banditcore._core.arrays cimport doubles, extent, is_simple, made_ready, new_array
from banditcore._core.c_api cimport BC_MAX_MAGNITUDE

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
        if self.pending_names is not self.indexed_names and self.pending_names is not None:
            self.positions = {key: i for i, key in enumerate(self.pending_names)}
            self.indexed_names = self.pending_names
        X = self.read_dicts(X)
        if not is_simple(X):
            batches.refuse_large_sparse(X, name)
            X, self.pending_names = columns.read_features(X, self.pending_names, name, first_row)
        return made_ready(X)

    cdef read_dicts(self, X):
        """An array, for a dict of plain numbers under the known names or a list of such dicts.

        Anything else comes back as it is. It runs no Python code, so it suits a short call.
        """
        if self.indexed_names is None or self.pending_names is not self.indexed_names:
            return X
        cdef Py_ssize_t i, width = len(self.indexed_names)
        if type(X) is dict:
            rows = new_array(-1, width, cnp.NPY_DOUBLE)
            return rows if self.read_dict(<dict>X, doubles(rows)) else X
        if type(X) is not list or not X or type((<list>X)[0]) is not dict:
            return X
        rows = new_array(len(<list>X), width, cnp.NPY_DOUBLE)
        for i in range(extent(rows, 0)):
            row = (<list>X)[i]
            if not (type(row) is dict and self.read_dict(<dict>row, doubles(rows) + i * width)):
                return X
        return rows

    cdef bint read_dict(self, dict record, double* row) noexcept:
        if not len(record) == len(self.positions) == len(self.indexed_names):
            return False
        return fill_row(record, self.positions, row, len(record))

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


def read_plain_dict(values, dict column_of not None, cnp.npy_intp width):
    """Return a row of zeros with each value in its key's column, or None if that needs more care.

    It does for anything but a dict of floats and ints within the limits, whose keys have columns.
    """
    row = cnp.PyArray_ZEROS(1, &width, cnp.NPY_DOUBLE, False)
    if type(values) is not dict or not fill_row(<dict>values, column_of, doubles(row), width):
        return None
    for column in range(width):
        if not fabs(doubles(row)[column]) <= BC_MAX_MAGNITUDE:
            return None
    return row


cdef bint fill_row(dict record, dict column_of, double* row, Py_ssize_t width) noexcept:
    """False if a value is not a plain number, or a key has no column."""
    with cython.critical_section(record, column_of):  # without a GIL, either might change
        return copy_values(record, column_of, row, width)


cdef inline bint copy_values(dict record, dict column_of, double* row, Py_ssize_t width) noexcept:
    cdef Py_ssize_t cursor = 0, next_cursor = 0, column
    cdef PyObject* name = NULL
    cdef PyObject* value = NULL
    cdef PyObject* next_name = NULL
    cdef PyObject* next_column = NULL
    cdef int overflow = 0
    while PyDict_Next(record, &cursor, &name, &value):
        # Keys mostly come in the same order each time, and then need no search.
        if PyDict_Next(column_of, &next_cursor, &next_name, &next_column) and name == next_name:
            column = <object>next_column
        elif type(<object>name) is str or type(<object>name) is int:
            column = column_of.get(<object>name, -1)
        else:
            return False
        if not 0 <= column < width:
            return False
        if PyFloat_Check(<object>value):
            row[column] = PyFloat_AS_DOUBLE(<object>value)
        elif type(<object>value) is int or type(<object>value) is bool:
            row[column] = PyLong_AsLongLongAndOverflow(<object>value, &overflow)
            if overflow:
                return False
        else:
            return False
    return True
