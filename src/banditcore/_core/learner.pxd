from banditcore._core.store cimport Store


cdef class Learner(Store):
    pass
