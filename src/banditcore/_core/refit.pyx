"""Forgetting and merging, which refit whole blocks. The caller holds each policy's lock."""

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals

from banditcore._core cimport c_api as c
from banditcore._core.c_api cimport check_memory
from banditcore._core.handle cimport Handle

import numpy as np

from banditcore._inputs import faults

cnp.import_array()


cdef forget(Handle handle, double factor):
    cdef bint done = False
    handle.begin()
    try:
        if handle.records is not None and handle.records.kept is not None:
            handle.records.begin()
            handle.records.kept.forget(factor)
        with nogil:
            status = c.bc_engine_forget(&handle.core, factor, check_signals)
        check(status)
        done = True
    finally:
        handle.finish(done)


cdef merge(Handle handle, Handle other, str unknown):
    """The two differ only in their rows, arms and names."""
    cdef bint done = False
    other.close_gaps()
    handle.begin()
    try:
        handle.reader.merge(other.reader)
        blocks = blocks_for(handle, other, unknown)
        block_of = <const c.bc_index*>cnp.PyArray_DATA(blocks)
        with nogil:
            status = c.bc_engine_merge(&handle.core, &other.core, block_of, check_signals)
        check(status)
        done = True
    finally:
        handle.finish(done)


cdef cnp.ndarray blocks_for(Handle handle, Handle other, str unknown):
    """The block here of each of the other's arms, or BC_SKIP."""
    if handle.labelled is None:
        return np.zeros(1, np.int32)
    cdef const c.bc_catalogue* catalogue = other.core.policy.catalogue
    for block, label in enumerate(other.labelled.labels):
        if handle.labelled.find(label) != c.BC_SKIP:
            continue
        if unknown == "raise":
            raise faults.unknown_arm("other", label)
        if unknown == "add":
            handle.labelled.add(label, c.bc_terms(catalogue, block) if catalogue else NULL)
    return handle.labelled.blocks_of(other.labelled.labels, 0, True)


cdef int check_signals() except -1 with gil:
    return PyErr_CheckSignals()


cdef int check(c.bc_status status) except -1:
    if status == c.BC_INTERRUPTED:
        return -1  # with the exception that check_signals left
    if status == c.BC_LOST_PRECISION:
        raise ValueError(
            "the rows learnt are too large beside the ridge for a double to keep both: "
            "rescale the features, or raise the ridge"
        )
    return check_memory(status)
