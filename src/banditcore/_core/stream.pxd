cimport cython
from numpy.random cimport bitgen_t


@cython.final
cdef class Stream:
    cdef object bit_generator
    cdef bint seeded
    cdef object marked  # the state that a failed call goes back to, or None
    cdef object __weakref__

    cdef bitgen_t* generator(self) except NULL
    cdef set_state(self, state, bint seeded)
    cdef committed_state(self)
    cdef mark(self)
    cdef int finish(self, bint keep_changes) except -1
    cdef Stream branch(self, key)
