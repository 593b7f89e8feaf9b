"""The arms that rounds may play: all, those that masks leave, or those that are listed."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t

from banditcore._core cimport c_api as c
from banditcore._core.arms cimport Arms
from banditcore._core.arrays cimport bytes_of, extent, is_mask, is_plain, ndim
from banditcore._core.c_api cimport bc_offer

from functools import partial

import numpy as np

from banditcore._inputs import masks

cnp.import_array()

cdef object Candidates = masks.Candidates


@cython.final
@cython.no_gc
cdef class Offers:
    """Lists cost nothing for the other arms, and hold while there are gaps among the blocks."""

    cdef int read(self, available, n_rounds, X) except -1:
        """`n_rounds` is None for a single round."""
        if is_mask(available, self.n_arms):
            self.mask = available
            return 0
        if self.arms is not None:  # the commonest lists skip the general reader
            if type(available) is set or (n_rounds is None and is_plain_list(available, str)):
                return self.list_each([available])
            if type(available) is Candidates and is_ready(available.labels):
                return self.list_each([available.labels])
        offers = masks.read_offers(available, n_rounds, X)
        lists = masks.as_lists(offers, n_rounds, self.n_arms if self.arms is None else None, X)
        if lists is not None:
            return self.list_each(lists)
        labels = None
        if self.arms is not None:
            self.arms.close_gaps()
            labels = self.arms.as_tuple()
        self.mask = masks.as_mask(offers, n_rounds, self.n_arms, labels,
                                  partial(block_of_label, self.arms), X)
        return 0

    cdef int list_each(self, list offers) except -1:
        lists = [ascending(self.numbers_of(offer)) for offer in offers]
        if len(lists) == 1:
            self.listed = lists[0]
            self.longest = extent(self.listed, 0)
            return 0
        lengths = [0, *map(len, lists)]
        self.listed, self.starts = np.concatenate(lists), np.cumsum(lengths, dtype=np.int64)
        self.longest = max(lengths)
        return 0

    cdef cnp.ndarray numbers_of(self, offer):
        if self.arms is None:
            return offer.astype(np.int32)
        return self.arms.blocks_of_candidates(offer)

    cdef bc_offer from_round(self, Py_ssize_t first) noexcept:
        cdef bc_offer offer = bc_offer(self.n_arms, NULL, NULL, self.longest)
        if self.mask is not None:
            offer.mask = bytes_of(self.mask) + first * self.mask_stride()
        if self.listed is not None:
            offer.listed = <const c.bc_index*>cnp.PyArray_DATA(<cnp.ndarray>self.listed)
        return offer

    cdef size_t mask_stride(self) noexcept:
        return self.n_arms if self.mask is not None and ndim(self.mask) == 2 else 0

    cdef const int64_t* starts_from(self, Py_ssize_t first) noexcept:
        if self.starts is None:
            return NULL
        return <const int64_t*>cnp.PyArray_DATA(<cnp.ndarray>self.starts) + first

    # The last two are for a single round.

    cdef Py_ssize_t count(self) except -1:
        if self.mask is not None:
            return np.count_nonzero(self.mask)
        return self.n_arms if self.listed is None else self.longest

    cdef by_arm(self, values, available):
        """From values for the arms on offer, those for each of `Candidates`, or else for each arm."""
        if self.mask is None and self.listed is None:
            return values
        if type(available) is Candidates and self.listed is not None:
            labels = available.labels
            if self.arms is None or not is_ready(labels):
                labels = masks.labels_of(available, self.arms is None)
            given = self.numbers_of(labels)
            return values.take(self.listed.searchsorted(given), axis=-1)
        places = self.listed if self.mask is None else self.mask
        table = np.zeros((*values.shape[:-1], self.n_arms))
        table[..., places] = values
        return table


cdef inline bint is_ready(labels) noexcept:
    if is_plain_list(labels, str) or is_plain_list(labels, int):
        return True
    return is_plain(labels, cnp.NPY_INT64) and ndim(labels) == 1


cdef bint is_plain_list(labels, type kind) noexcept:
    if type(labels) is not list:
        return False
    for label in <list>labels:
        if type(label) is not kind:
            return False
    return True


cdef cnp.ndarray ascending(cnp.ndarray numbers):
    """Sorts in place, and drops repeats."""
    cdef c.bc_index* number = <c.bc_index*>cnp.PyArray_DATA(numbers)
    cdef Py_ssize_t i, count = 0
    cnp.PyArray_Sort(numbers, 0, cnp.NPY_QUICKSORT)
    for i in range(extent(numbers, 0)):
        if count == 0 or number[i] != number[count - 1]:
            number[count] = number[i]
            count += 1
    return numbers if count == extent(numbers, 0) else numbers[:count]


def block_of_label(Arms arms not None, label):
    return arms.block_of(label, "available")
