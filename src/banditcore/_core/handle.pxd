from banditcore._core.arms cimport Arms
from banditcore._core.c_api cimport bc_catalogue, bc_engine
from banditcore._core.lock cimport Lock
from banditcore._core.reader cimport Reader
from banditcore._core.records cimport Records
from banditcore._core.stream cimport Stream


cdef extern from *:
    const bint FREE_THREADED "CYTHON_COMPILING_IN_CPYTHON_FREETHREADING"


cdef class Handle:
    cdef bc_engine core
    cdef Py_ssize_t d  # the columns of the model, or -1 until __init__
    cdef Arms labelled  # None when shared
    cdef bc_catalogue catalogue
    cdef readonly object _arm_encoder  # None unless arms have features
    cdef Reader reader
    cdef Records records  # the reader, if it reads raw records
    cdef Stream stream
    cdef Lock lock
    cdef bint uncommitted  # the C state may show part of a transaction
    cdef object __weakref__

    cdef int start_catalogue(self, encoder, const double[:, ::1] features) except -1
    cdef Arms own_arms(self)
    cdef int close_gaps(self) except -1
    cdef int begin(self) except -1
    cdef int finish(self, bint keep_changes) except -1
    cdef int finish_reading(self, bint keep_changes) except -1


cdef inline int check_built(Handle handle) except -1:
    if handle.d < 0:
        raise RuntimeError("the policy's __init__ has not run")
    return 0


cdef inline int begin_short_call(Handle handle) except -1:
    """For a call that runs no Python code. A GIL makes it atomic, so the lock need only be free."""
    if FREE_THREADED:
        handle.lock.acquire()
    elif handle.lock.holder:
        handle.lock.acquire()
        handle.lock.release()
    return 0


cdef inline int end_short_call(Handle handle) except -1:
    return handle.lock.release() if FREE_THREADED else 0
