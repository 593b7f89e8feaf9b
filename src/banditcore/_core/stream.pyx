"""A policy's random numbers."""

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer
from numpy.random cimport bitgen_t

import hashlib
import os
import weakref

from numpy.random import PCG64


@cython.final
cdef class Stream:
    """Unless it was seeded, it takes fresh entropy in a forked child, so that workers differ."""

    def __cinit__(self, bit_generator, bint seeded):
        self.bit_generator, self.seeded = bit_generator, seeded
        every_stream.add(self)

    cdef bitgen_t* generator(self) except NULL:
        """Valid for the life of the stream."""
        return <bitgen_t*>PyCapsule_GetPointer(self.bit_generator.capsule, "BitGenerator")

    cdef set_state(self, state, bint seeded):
        self.bit_generator.state = state
        self.seeded = seeded

    cdef committed_state(self):
        return self.bit_generator.state if self.marked is None else self.marked

    cdef mark(self):
        """Draws from here to `finish` can be taken back."""
        self.marked = self.bit_generator.state

    cdef int finish(self, bint keep_changes) except -1:
        if not keep_changes and self.marked is not None:
            self.bit_generator.state = self.marked
        self.marked = None
        return 0

    cdef Stream branch(self, key):
        """A stream that is independent of this one, and of its branches at any other state or for
        any other bytes as `key`. PCG64.jumped would give overlapping ones at nearby states."""
        state = self.bit_generator.state["state"]
        digest = hashlib.blake2b(b"%x %x " % (state["state"], state["inc"]), digest_size=16)
        digest.update(key)
        return Stream(PCG64(int.from_bytes(digest.digest())), True)


cdef object every_stream = weakref.WeakSet()


def _after_fork_in_child():
    cdef Stream stream
    for stream in every_stream:
        if not stream.seeded:
            stream.set_state(PCG64().state, False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork_in_child)
