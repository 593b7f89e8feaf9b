"""The labels of a per-arm policy, and the blocks that they stand for."""

cimport cython
cimport numpy as cnp
from cpython.dict cimport PyDict_GetItemWithError
from cpython.ref cimport PyObject
from libc.stdint cimport int64_t

from banditcore._core cimport c_api as c
from banditcore._core.arrays cimport extent, is_plain, ndim, new_array
from banditcore._core.c_api cimport check_memory

from bisect import bisect_left

import numpy as np

from banditcore._checks import check_size
from banditcore._inputs import faults, labels

cnp.import_array()


@cython.final
cdef class Arms:
    """A removed arm leaves a gap among the blocks until a call needs the arms' positions.

    Each arm keeps the serial number that it was added under, so closing gaps rewrites no dict.
    Serials ascend, and until gaps are first closed they are the blocks themselves.
    """

    def __cinit__(self, first_labels):
        self.labels, self.serials, self.serial_of = [], [], {}
        self.numbered = True
        for label in first_labels:
            self.append_label(label)

    cdef append_label(self, label):
        self.numbered = self.numbered and label == len(self.labels)
        self.cached_tuple = self.cached_array = None
        self.labels.append(label)
        self.n_added += 1
        self.serials.append(self.n_added - 1)
        self.serial_of[label] = self.n_added - 1

    cdef add(self, label):
        check_size(len(self.serial_of) + 1, self.core.policy.models.shape.dim)
        try:
            self.append_label(label)
            check_memory(c.bc_engine_add_arm(self.core))
        except MemoryError:
            self.drop_extra_labels()
            raise

    cdef drop_extra_labels(self):
        """Those whose blocks were never added, or were taken back."""
        while <size_t>len(self.labels) > self.core.policy.models.n_blocks:
            self.serial_of.pop(self.labels.pop(), None)
            self.n_added -= 1
            self.cached_tuple = self.cached_array = None
        del self.serials[len(self.labels):]

    cdef remove(self, Py_ssize_t block):
        if self.core.policy.n_gaps > <size_t>len(self.serial_of):  # so that churn cannot fill the memory
            label = self.labels[block]
            self.close_gaps()
            block = self.find(label)
        del self.serial_of[self.labels[block]]
        self.labels[block] = self.cached_tuple = self.cached_array = None
        self.numbered = False
        c.bc_engine_remove_arm(self.core, block)

    cdef close_gaps(self):
        cdef cnp.ndarray gaps = new_array(-1, self.core.policy.n_gaps, cnp.NPY_INT32)
        cdef c.bc_index* gap = <c.bc_index*>cnp.PyArray_DATA(gaps)
        cdef Py_ssize_t block, count = 0
        cdef bint numbered = True
        for block in range(len(self.labels)):
            label = self.labels[block]
            if label is None:
                gap[block - count] = block
                continue
            self.labels[count], self.serials[count] = label, self.serials[block]
            numbered = numbered and label == count
            count += 1
        c.bc_engine_close_gaps(self.core, gap)
        del self.labels[count:], self.serials[count:]
        self.numbered = numbered

    cdef Py_ssize_t find(self, label) except -2:
        """The block of a plain str or int, or c.BC_SKIP. Runs no Python code."""
        cdef PyObject* serial = PyDict_GetItemWithError(self.serial_of, label)
        if serial == NULL:
            return c.BC_SKIP
        if self.n_added == len(self.labels):
            return <object>serial
        return bisect_left(self.serials, <object>serial)

    cdef Py_ssize_t block_of(self, label, str name) except -1:
        label = plain_label(label, name)
        cdef Py_ssize_t block = self.find(label)
        if block == c.BC_SKIP:
            raise faults.unknown_arm(name, label)
        return block

    cdef cnp.ndarray blocks_of(self, column, Py_ssize_t first_row, bint skip_unknown):
        if self.numbered and is_plain(column, cnp.NPY_INT64) and ndim(column) == 1:
            blocks = self.blocks_of_numbers(column)
            if blocks is not None:
                return blocks
        cdef list given = labels.as_list(column)
        blocks = new_array(-1, len(given), cnp.NPY_INT32)
        cdef c.bc_index* block = <c.bc_index*>cnp.PyArray_DATA(blocks)
        for row in range(len(given)):
            label = given[row]
            if not is_plain_label(label):
                label = read_label(label, f"arms, row {first_row + row},")
            block[row] = self.find(label)
            if block[row] == c.BC_SKIP and not skip_unknown:
                raise faults.unknown_arm(f"arms, row {first_row + row},", label)
        return blocks

    cdef cnp.ndarray blocks_of_numbers(self, cnp.ndarray column):
        """None if any is unknown."""
        cdef const int64_t* given = <const int64_t*>cnp.PyArray_DATA(column)
        cdef cnp.ndarray blocks = new_array(-1, extent(column, 0), cnp.NPY_INT32)
        cdef c.bc_index* block = <c.bc_index*>cnp.PyArray_DATA(blocks)
        cdef int64_t count = len(self.labels)
        for row in range(extent(column, 0)):
            if not 0 <= given[row] < count:
                return None
            block[row] = <c.bc_index>given[row]
        return blocks

    cdef cnp.ndarray blocks(self):
        """The block of each arm, in order."""
        if not self.core.policy.n_gaps:
            return np.arange(self.core.policy.models.n_blocks, dtype=np.int64)
        is_arm = [label is not None for label in self.labels[:self.core.policy.models.n_blocks]]
        return np.flatnonzero(is_arm).astype(np.int64)

    cdef tuple as_tuple(self):
        if self.cached_tuple is None:
            self.cached_tuple = tuple([label for label in self.labels if label is not None])
        return self.cached_tuple[:c.bc_policy_n_blocks(&self.core.policy)]  # less any uncommitted

    cdef labels_of(self, cnp.ndarray blocks):
        if self.numbered:
            return blocks
        if self.cached_array is None:
            self.cached_array = labels.as_array(self.labels)
        return self.cached_array[blocks]


cdef object NUMPY_INT = np.int64


cdef read_label(label, str name):
    return int(label) if type(label) is NUMPY_INT else labels.as_existing_label(label, name)
