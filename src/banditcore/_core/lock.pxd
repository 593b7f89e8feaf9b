cimport cython


@cython.final
cdef class Lock:
    cdef long holder  # a thread, or 0
    cdef object gate
    cdef object turnstile  # held while waiting, so that a busy thread cannot jump the queue
    cdef object __weakref__

    cdef renew(self)
    cdef bint is_held_here(self) noexcept
    cdef int acquire(self) except -1
    cdef int release(self) except -1
