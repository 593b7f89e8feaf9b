"""A policy's lock, which is free for short calls and safe across fork."""

cimport cython
from cpython.pythread cimport PyThread_get_thread_ident

import os
import threading
import weakref


@cython.final
cdef class Lock:
    def __cinit__(self):
        self.renew()
        with registering:
            every_lock.add(self)

    cdef renew(self):
        self.gate = threading.Lock()
        self.turnstile = threading.RLock()  # a signal handler may interrupt the wait, and wait too

    cdef bint is_held_here(self) noexcept:
        return self.holder == PyThread_get_thread_ident()

    cdef int acquire(self) except -1:
        if self.is_held_here():
            raise RuntimeError(
                "the policy was called from inside one of its own calls, as by a signal handler, "
                "where it can only be saved, copied or inspected"
            )
        self.turnstile.acquire()
        try:
            self.gate.acquire()
        finally:
            self.turnstile.release()
        self.holder = PyThread_get_thread_ident()
        return 0

    cdef int release(self) except -1:
        self.holder = 0
        self.gate.release()
        return 0

    def __enter__(self):
        self.acquire()

    def __exit__(self, *error):
        self.release()


cdef object every_lock = weakref.WeakSet()
cdef object registering = threading.RLock()
cdef list held_for_fork = []


def _before_fork():
    """Let running calls finish, so that the child gets whole models."""
    cdef Lock lock
    registering.acquire()
    for lock in sorted(every_lock, key=id):  # the order in which a merge takes its two
        if not lock.is_held_here():
            lock.acquire()
            held_for_fork.append(lock)


def _after_fork():
    while held_for_fork:
        (<Lock>held_for_fork.pop()).release()
    registering.release()


def _after_fork_in_child():
    cdef Lock lock
    global registering
    for lock in held_for_fork:  # their waiters did not come along
        lock.holder = 0
        lock.renew()
    held_for_fork.clear()
    registering = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child
    )
