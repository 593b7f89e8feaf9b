"""The labels of a per-arm policy, and the blocks that they stand for."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t

from banditcore._core cimport c_api as c
from banditcore._core.arrays cimport extent, is_plain, ndim, new_array
from banditcore._core.c_api cimport check_memory
from banditcore._core.lookup cimport Lookup

import numpy as np

from banditcore._checks import check_size
from banditcore._inputs import faults, labels

cnp.import_array()


@cython.final
cdef class Arms:
    """A removed arm leaves a gap among the blocks until a call needs the arms' positions."""

    def __cinit__(self, first_labels):
        self.labels, self.numbered = [], True
        self.lookup = Lookup(self.labels)
        for label in first_labels:
            self.append_label(label)

    cdef Py_ssize_t count(self) noexcept:
        return self.lookup.count

    cdef append_label(self, label):
        self.numbered = self.numbered and label == len(self.labels)
        self.cached_tuple = None
        self.labels.append(label)
        self.lookup.add(len(self.labels) - 1)

    cdef add(self, label, const double* features):
        """`features` are read only if the policy has a catalogue."""
        check_size(self.count() + 1, self.core.policy.models.shape.dim,
                   self.core.policy.catalogue != NULL)
        if self.core.policy.catalogue:
            check_memory(c.bc_catalogue_reserve(self.core.policy.catalogue, len(self.labels) + 1))
            c.bc_catalogue_write(self.core.policy.catalogue, len(self.labels), features)
        try:
            self.append_label(label)
            check_memory(c.bc_engine_add_arm(self.core))
        except MemoryError:
            self.drop_extra_labels()
            raise

    cdef drop_extra_labels(self):
        """Those whose blocks were never added, or were taken back."""
        while <size_t>len(self.labels) > self.core.policy.models.n_blocks:
            self.lookup.remove(self.labels[-1])
            self.labels.pop()
            self.cached_tuple = None

    cdef remove(self, list labels):
        """Distinct arms: all of them or none."""
        check_memory(c.bc_engine_prepare_arms(self.core))
        if self.core.policy.n_gaps > <size_t>self.count():  # so that churn cannot fill the memory
            self.close_gaps()
        self.cached_tuple = None
        for label in labels:
            block = self.find(label)
            self.lookup.remove(label)
            self.labels[block] = None
            c.bc_engine_remove_arm(self.core, block)

    cdef close_gaps(self):
        if not self.core.policy.n_gaps:
            return
        self.lookup.fit(self.count())
        cdef cnp.ndarray gaps = new_array(-1, self.core.policy.n_gaps, cnp.NPY_INT32)
        cdef c.bc_index* gap = <c.bc_index*>cnp.PyArray_DATA(gaps)
        cdef Py_ssize_t block, count = 0
        self.numbered = True
        for block in range(len(self.labels)):
            label = self.labels[block]
            if label is None:
                gap[block - count] = block
                continue
            self.labels[count] = label
            self.numbered = self.numbered and label == count
            count += 1
        self.lookup.close_gaps(gap, self.core.policy.n_gaps)
        c.bc_engine_close_gaps(self.core, gap)
        del self.labels[count:]

    cdef Py_ssize_t find(self, label) except -2:
        """The block of a plain str or int, or c.BC_SKIP. Runs no Python code."""
        return self.lookup.find(label)

    cdef Py_ssize_t block_of(self, label, str name) except -1:
        label = plain_label(label, name)
        cdef Py_ssize_t block = self.find(label)
        if block == c.BC_SKIP:
            raise faults.unknown_arm(name, label)
        return block

    cdef cnp.ndarray blocks_of(self, column, Py_ssize_t first_row, bint skip_unknown):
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

    cdef cnp.ndarray blocks_of_candidates(self, candidates):
        """For an int64 vector, or any other collection of labels."""
        blocks = self.blocks_of_numbers(candidates)
        if blocks is not None:
            return blocks
        cdef list given = list(candidates)
        blocks = new_array(-1, len(given), cnp.NPY_INT32)
        cdef c.bc_index* block = <c.bc_index*>cnp.PyArray_DATA(blocks)
        if not self.lookup.find_all(given, block):
            for i in range(len(given)):
                block[i] = self.block_of(given[i], "available")
        return blocks

    cdef cnp.ndarray blocks_of_numbers(self, column):
        """None unless it is an int64 vector of arms."""
        if not (is_plain(column, cnp.NPY_INT64) and ndim(column) == 1):
            return None
        cdef const int64_t* given = <const int64_t*>cnp.PyArray_DATA(<cnp.ndarray>column)
        cdef cnp.ndarray blocks = new_array(-1, extent(column, 0), cnp.NPY_INT32)
        cdef c.bc_index* block = <c.bc_index*>cnp.PyArray_DATA(blocks)
        cdef int64_t count = len(self.labels)
        if self.core.policy.n_gaps or not self.numbered:
            return blocks if self.lookup.find_numbers(given, extent(column, 0), block) else None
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
        """For int64 blocks. The labels are int64 too, if every arm's can be."""
        if self.numbered:
            return blocks
        cdef const int64_t* block = <const int64_t*>cnp.PyArray_DATA(blocks)
        cdef Py_ssize_t i, count = cnp.PyArray_SIZE(blocks)
        cdef int dtype = cnp.NPY_OBJECT if self.lookup.n_hashed else cnp.NPY_INT64
        cdef cnp.ndarray found = cnp.PyArray_EMPTY(ndim(blocks), cnp.PyArray_DIMS(blocks), dtype, False)
        cdef object[::1] objects
        if self.lookup.n_hashed:
            objects = found.reshape(-1)
            for i in range(count):
                objects[i] = self.labels[block[i]]
        else:
            for i in range(count):
                (<int64_t*>cnp.PyArray_DATA(found))[i] = self.labels[block[i]]
        return found


cdef object NUMPY_INT = np.int64


cdef read_label(label, str name):
    return int(label) if type(label) is NUMPY_INT else labels.as_existing_label(label, name)
