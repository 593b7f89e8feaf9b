"""The labels of a per-arm policy, and the blocks that they stand for."""

cimport cython
cimport numpy as cnp
from cpython cimport array
from cpython.dict cimport PyDict_GetItemWithError
from cpython.list cimport PyList_GET_ITEM
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.ref cimport PyObject
from libc.stdint cimport int64_t

from banditcore._core cimport c_api as c
from banditcore._core.arrays cimport extent, is_plain, ndim, new_array
from banditcore._core.c_api cimport check_memory

import array

import numpy as np

from banditcore._checks import check_size
from banditcore._inputs import faults, labels

cnp.import_array()


@cython.final
cdef class Arms:
    """A removed arm leaves a gap among the blocks until a call needs the arms' positions.

    Each arm keeps the serial number that it was added under, so closing gaps seldom rewrites the
    dict. Serials ascend with the blocks.
    """

    def __cinit__(self, first_labels):
        self.labels, self.serial_of, self.block_by_serial = [], {}, array.array("i")
        self.numbered = True
        for label in first_labels:
            self.append_label(label)

    cdef append_label(self, label):
        self.numbered = self.numbered and label == len(self.labels)
        self.cached_tuple = None
        self.block_by_serial.append(len(self.labels))
        self.labels.append(label)
        self.n_objects += not fits_int64(label)
        self.serial_of[label] = len(self.block_by_serial) - 1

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
        cdef Py_ssize_t n_blocks = self.core.policy.models.n_blocks
        while len(self.labels) > n_blocks:
            label = self.labels.pop()
            self.serial_of.pop(label, None)
            self.n_objects -= not fits_int64(label)
            self.cached_tuple = None
        while self.block_by_serial and self.block_by_serial[-1] >= n_blocks:
            self.block_by_serial.pop()

    cdef remove(self, list labels):
        """Distinct arms: all of them or none."""
        if self.core.policy.n_gaps > <size_t>len(self.serial_of):  # so that churn cannot fill the memory
            self.close_gaps()
        self.cached_tuple = None
        for label in labels:
            block = self.find(label)
            self.block_by_serial.data.as_ints[<Py_ssize_t>self.serial_of.pop(label)] = c.BC_SKIP
            self.labels[block] = None
            self.n_objects -= not fits_int64(label)
            c.bc_engine_remove_arm(self.core, block)

    cdef close_gaps(self):
        if not self.core.policy.n_gaps:
            return
        if len(self.block_by_serial) > 2 * len(self.serial_of):
            self.renumber()
        cdef cnp.ndarray gaps = new_array(-1, self.core.policy.n_gaps, cnp.NPY_INT32)
        cdef c.bc_index* gap = <c.bc_index*>cnp.PyArray_DATA(gaps)
        cdef int* block_at = self.block_by_serial.data.as_ints
        cdef Py_ssize_t block, serial = 0, count = 0
        self.numbered = True
        for block in range(len(self.labels)):
            label = self.labels[block]
            if label is None:
                gap[block - count] = block
                continue
            while block_at[serial] == c.BC_SKIP:
                serial += 1
            self.labels[count], block_at[serial] = label, count
            self.numbered = self.numbered and label == count
            serial, count = serial + 1, count + 1
        c.bc_engine_close_gaps(self.core, gap)
        del self.labels[count:]

    cdef renumber(self):
        """Frees the serials of removed arms."""
        blocks = array.array("i", [block for block in self.block_by_serial if block != c.BC_SKIP])
        self.serial_of = {self.labels[block]: serial for serial, block in enumerate(blocks)}
        self.block_by_serial = blocks

    cdef Py_ssize_t find(self, label) except -2:
        """The block of a plain str or int, or c.BC_SKIP. Runs no Python code."""
        cdef PyObject* serial = PyDict_GetItemWithError(self.serial_of, label)
        if serial == NULL:
            return c.BC_SKIP
        return self.block_by_serial.data.as_ints[<Py_ssize_t><object>serial]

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
        for i in range(len(given)):
            (<c.bc_index*>cnp.PyArray_DATA(blocks))[i] = self.block_of(given[i], "available")
        return blocks

    cdef cnp.ndarray blocks_of_numbers(self, column):
        """None unless it is an int64 vector of arms."""
        if not (is_plain(column, cnp.NPY_INT64) and ndim(column) == 1):
            return None
        cdef const int64_t* given = <const int64_t*>cnp.PyArray_DATA(<cnp.ndarray>column)
        cdef cnp.ndarray blocks = new_array(-1, extent(column, 0), cnp.NPY_INT32)
        cdef c.bc_index* block = <c.bc_index*>cnp.PyArray_DATA(blocks)
        cdef int64_t count = len(self.labels)
        for row in range(extent(column, 0)):
            if not self.numbered:
                block[row] = self.find(given[row])
            elif 0 <= given[row] < count and PyList_GET_ITEM(self.labels, given[row]) != <PyObject*>None:
                block[row] = <c.bc_index>given[row]
            else:
                return None
            if block[row] == c.BC_SKIP:
                return None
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
        cdef int dtype = cnp.NPY_OBJECT if self.n_objects else cnp.NPY_INT64
        cdef cnp.ndarray found = cnp.PyArray_EMPTY(ndim(blocks), cnp.PyArray_DIMS(blocks), dtype, False)
        cdef object[::1] objects
        if self.n_objects:
            objects = found.reshape(-1)
            for i in range(count):
                objects[i] = self.labels[block[i]]
        else:
            for i in range(count):
                (<int64_t*>cnp.PyArray_DATA(found))[i] = self.labels[block[i]]
        return found


cdef inline bint fits_int64(label) noexcept:
    cdef int overflow = 0
    if type(label) is not int:
        return False
    PyLong_AsLongLongAndOverflow(label, &overflow)
    return not overflow


cdef object NUMPY_INT = np.int64


cdef read_label(label, str name):
    return int(label) if type(label) is NUMPY_INT else labels.as_existing_label(label, name)
