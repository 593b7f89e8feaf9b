# Arrays that C can read. This uses NumPy's C API: a memoryview costs more than a small round.
# A module that cimports these must call cnp.import_array().

cimport numpy as cnp
from libc.stdint cimport uint8_t


cdef inline bint is_plain(object array, int dtype) noexcept:
    return (
        cnp.PyArray_CheckExact(array)
        and cnp.PyArray_TYPE(array) == dtype
        and cnp.PyArray_ISCARRAY_RO(array)  # contiguous, aligned and in native byte order
    )


cdef inline bint is_ready(object array) noexcept:
    return is_plain(array, cnp.NPY_DOUBLE)


cdef inline bint is_simple(object array) noexcept:
    """Whether it is an array that NumPy casts to float64 with nothing to check."""
    return cnp.PyArray_CheckExact(array) and cnp.PyArray_TYPE(array) <= cnp.NPY_DOUBLE


cdef inline cnp.ndarray made_ready(object array):
    if is_ready(array):
        return <cnp.ndarray>array
    return cnp.PyArray_FROM_OTF(array, cnp.NPY_DOUBLE, cnp.NPY_ARRAY_IN_ARRAY)


cdef inline double* doubles(object array) noexcept:
    return <double*>cnp.PyArray_DATA(<cnp.ndarray>array)


cdef inline int ndim(object array) noexcept:
    return cnp.PyArray_NDIM(<cnp.ndarray>array)


cdef inline Py_ssize_t extent(object array, int axis) noexcept:
    return cnp.PyArray_DIM(<cnp.ndarray>array, axis)


cdef inline bint is_one_row(object array, Py_ssize_t length) noexcept:
    if ndim(array) == 1:
        return extent(array, 0) == length
    return ndim(array) == 2 and extent(array, 0) == 1 and extent(array, 1) == length


cdef inline bint is_mask(object array, Py_ssize_t length) noexcept:
    return is_plain(array, cnp.NPY_BOOL) and ndim(array) == 1 and extent(array, 0) == length


cdef inline const uint8_t* bytes_of(object mask) noexcept:
    return <const uint8_t*>cnp.PyArray_DATA(<cnp.ndarray>mask)


cdef inline cnp.ndarray new_array(Py_ssize_t rows, Py_ssize_t length, int dtype):
    """Uninitialised. An axis of -1 is left out."""
    cdef cnp.npy_intp[2] shape = [rows, length]
    return cnp.PyArray_EMPTY((rows >= 0) + (length >= 0), &shape[rows < 0], dtype, False)
