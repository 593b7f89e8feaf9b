# How the binding cuts up a long call.

cdef enum:
    LONG_CALL = 1 << 22  # multiply-adds from which other threads may run: tens of microseconds
    CHUNK = 1 << 19  # numbers that are converted at a time


cdef inline Py_ssize_t slice_length(double cost_each) noexcept:
    """Steps between two looks for signals: about a tenth of a second."""
    return <Py_ssize_t>max(1.0, 2.0**31 / cost_each)
