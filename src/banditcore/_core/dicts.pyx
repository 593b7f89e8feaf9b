"""A dict of numbers as a row. In Python, that takes longer than the round that it is for."""

cimport numpy as cnp
from cpython.dict cimport PyDict_Next
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.ref cimport PyObject
from libc.math cimport fabs

from banditcore._core cimport c_api as c
from banditcore._core.arrays cimport doubles

cnp.import_array()


def read_plain_dict(values, dict column_of not None, cnp.npy_intp width):
    """Return a row of zeros with each value in its key's column, or None if that needs more care.

    It does for anything but a dict of floats and ints within the limits, whose keys have columns.
    """
    if type(values) is not dict:
        return None
    row = cnp.PyArray_ZEROS(1, &width, cnp.NPY_DOUBLE, False)
    cdef PyObject* key
    cdef PyObject* value
    cdef PyObject* next_key
    cdef PyObject* column
    cdef Py_ssize_t at = 0, next_at = 0, index
    cdef double number
    while PyDict_Next(values, &at, &key, &value):
        if PyFloat_Check(<object>value):
            number = PyFloat_AS_DOUBLE(<object>value)
        elif type(<object>value) in (int, bool) and abs(<object>value) <= c.BC_MAX_MAGNITUDE:
            number = <object>value
        else:
            return None
        # Keys mostly come in the same order each time, and then need no search.
        if PyDict_Next(column_of, &next_at, &next_key, &column) and next_key == key:
            index = <object>column
        else:
            index = column_of.get(<object>key, -1)
        if not (0 <= index < width and fabs(number) <= c.BC_MAX_MAGNITUDE):
            return None
        doubles(row)[index] = number
    return row
