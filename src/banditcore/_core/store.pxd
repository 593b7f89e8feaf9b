cimport numpy as cnp

from banditcore._core.handle cimport Handle


cdef class Store(Handle):
    cdef cnp.ndarray blocks(self)
