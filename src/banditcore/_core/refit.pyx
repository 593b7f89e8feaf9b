"""Forgetting and merging, which refit whole blocks. The caller holds each policy's lock."""

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals

from banditcore._core cimport c_api as c
from banditcore._core.c_api cimport check_memory
from banditcore._core.costs cimport slice_length
from banditcore._core.handle cimport Handle

import numpy as np

from banditcore._inputs import faults

cnp.import_array()


cdef forget(Handle handle, double factor):
    cdef bint done = False
    handle.begin()
    try:
        refit_blocks(&handle.policy, factor, NULL, NULL)
        handle.policy.tally[<int>c.BC_TALLY_WEIGHT] *= factor
        for i in range(<int>c.BC_TALLY_REWARD_WEIGHT, <int>c.BC_TALLY_COMMON):
            handle.policy.tally[i] *= factor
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
        refit_blocks(&handle.policy, 1, other.policy.models, block_of)
        share = merged_share(&other.policy, block_of)
        tally, added = handle.policy.tally, other.policy.tally
        tally[<int>c.BC_TALLY_UPDATES] += round(share * added[<int>c.BC_TALLY_UPDATES])
        for i in range(<int>c.BC_TALLY_WEIGHT, <int>c.BC_TALLY_COMMON):
            tally[i] += share * added[i]
        done = True
    finally:
        handle.finish(done)


cdef cnp.ndarray blocks_for(Handle handle, Handle other, str unknown):
    """The block here of each of the other's arms, or BC_SKIP."""
    if handle.labelled is None:
        return np.zeros(1, np.int32)
    for label in other.labelled.labels:
        if handle.labelled.find(label) != c.BC_SKIP:
            continue
        if unknown == "raise":
            raise faults.unknown_arm("other", label)
        if unknown == "add":
            handle.labelled.add(label)
    return handle.labelled.blocks_of(other.labelled.labels, 0, True)


cdef double merged_share(const c.bc_policy* other, const c.bc_index* block_of) noexcept:
    """The share of the other's updates that were not for skipped arms."""
    cdef double skipped = 0, updates = other.tally[<int>c.BC_TALLY_UPDATES]
    for block in range(other.models.n_blocks):
        if block_of[block] == c.BC_SKIP:
            skipped += c.bc_ridge_rows(other.models, block)
    return max(0.0, 1 - skipped / updates) if skipped else 1


cdef refit_blocks(c.bc_policy* policy, double factor, const c.bc_ridge* source,
                  const c.bc_index* block_of):
    """Merges each block of the source into its block here or, with no source, forgets."""
    cdef size_t length = slice_length(c.bc_round_cost(policy, 16 * policy.widest.dim))
    cdef size_t first = 0, count, total = source.n_blocks if source else policy.models.n_blocks
    cdef c.bc_status status
    while first < total:
        count = min(total - first, length)
        with nogil:
            if source:
                status = c.bc_ridge_merge(policy.models, block_of + first, source, first, count)
            else:
                status = c.bc_ridge_forget(policy.models, first, count, factor)
        check_memory(status)
        if status == c.BC_LOST_PRECISION:
            raise ValueError(
                "the rows learnt are too large beside the ridge for a double to keep both: "
                "rescale the features, or raise the ridge"
            )
        PyErr_CheckSignals()
        first += count
