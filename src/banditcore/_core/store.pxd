cimport numpy as cnp

from banditcore._core.c_api cimport bc_item, bc_ridge
from banditcore._core.handle cimport Handle


cdef class Store(Handle):
    cdef cnp.ndarray blocks(self)
    cdef bc_ridge* model_at(self, index) noexcept
    cdef bc_item item(self, str name, model) except *
