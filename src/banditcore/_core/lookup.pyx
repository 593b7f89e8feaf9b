"""A hash table from labels to blocks.

In a large dict, each label waits for memory four times in a row. Here the labels of a round wait
together, and an integer only once.
"""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport int64_t, uint64_t

from banditcore._core.c_api cimport BC_SKIP, bc_index


@cython.final
cdef class Lookup:
    """Linear probing, at most half full. Labels are plain strs and ints, so no Python code runs."""

    def __cinit__(self, list labels):
        self.labels = labels
        self.fit(0)

    def __dealloc__(self):
        PyMem_Free(self.entries)

    cdef int fit(self, Py_ssize_t count) except -1:
        """Makes room for so many labels, or frees most of what they do not need."""
        cdef size_t i, at, size = 8, old_size = self.last + 1 if self.entries else 0
        while size < 2 * <size_t>count:
            size *= 2
        if size <= old_size <= 4 * size:
            return 0
        cdef Entry* entries = <Entry*>PyMem_Malloc(size * sizeof(Entry))
        if entries == NULL:
            raise MemoryError("not enough memory; the policy is unchanged")
        for i in range(size):
            entries[i].block = BC_SKIP
        for i in range(old_size):
            if self.entries[i].block != BC_SKIP:
                at = mixed(self.entries[i].key)
                while entries[at & (size - 1)].block != BC_SKIP:
                    at += 1
                entries[at & (size - 1)] = self.entries[i]
        PyMem_Free(self.entries)
        self.entries, self.last = entries, size - 1
        return 0

    cdef inline Entry* probe(self, Entry wanted, label) except NULL:
        """The label's entry, or the free one that it would take."""
        cdef size_t at = mixed(wanted.key)
        while True:
            entry = &self.entries[at & self.last]
            if entry.block == BC_SKIP or (
                entry.key == wanted.key
                and entry.is_hash == wanted.is_hash
                and (not entry.is_hash or self.labels[entry.block] == label)
            ):
                return entry
            at += 1

    cdef int add(self, bc_index block) except -1:
        """For a new label, which is in `labels` already."""
        if 2 * <size_t>self.count > self.last:
            self.fit(self.count + 1)
        entry = entry_for(self.labels[block])
        entry.block = block
        self.probe(entry, self.labels[block])[0] = entry
        self.count, self.n_hashed = self.count + 1, self.n_hashed + entry.is_hash
        return 0

    cdef int remove(self, label) except -1:
        """If it is there. Later entries move back, so that no probe stops short of them."""
        cdef size_t hole = self.probe(entry_for(label), label) - self.entries
        cdef size_t at = (hole + 1) & self.last
        if self.entries[hole].block == BC_SKIP:
            return 0
        self.count, self.n_hashed = self.count - 1, self.n_hashed - self.entries[hole].is_hash
        while self.entries[at].block != BC_SKIP:
            if (at - mixed(self.entries[at].key)) & self.last >= (at - hole) & self.last:
                self.entries[hole] = self.entries[at]
                hole = at
            at = (at + 1) & self.last
        self.entries[hole].block = BC_SKIP
        return 0

    cdef void close_gaps(self, const bc_index* gaps, size_t n_gaps) noexcept:
        """Each block moves down by the number of ascending `gaps` below it."""
        cdef size_t i, below, left
        for i in range(self.last + 1):
            block, below, left = self.entries[i].block, 0, n_gaps
            while left > 1:
                below += (left // 2) * (gaps[below + left // 2] < block)
                left -= left // 2
            self.entries[i].block -= <bc_index>below + (gaps[below] < block)

    cdef bc_index find(self, label) except -2:
        """BC_SKIP if there is no such label."""
        return self.probe(entry_for(label), label).block

    # The last two return whether they found every label. A first pass, in which nothing depends on
    # what is read, brings the entries into the cache.

    cdef bint find_numbers(self, const int64_t* labels, size_t count, bc_index* blocks) except -1:
        cdef size_t i
        for i in range(count):
            blocks[i] = self.entries[mixed(labels[i]) & self.last].block
        for i in range(count):
            blocks[i] = self.probe(Entry(labels[i], BC_SKIP, False), None).block
            if blocks[i] == BC_SKIP:
                return False
        return True

    cdef bint find_all(self, list labels, bc_index* blocks) except -1:
        cdef Py_ssize_t i
        for i in range(len(labels)):
            if type(labels[i]) is not str and type(labels[i]) is not int:
                return False
            blocks[i] = self.entries[mixed(entry_for(labels[i]).key) & self.last].block
        for i in range(len(labels)):  # and a second brings in the labels that they stand for
            if self.n_hashed and blocks[i] != BC_SKIP:
                blocks[i] = type(self.labels[blocks[i]]) is str
        for i in range(len(labels)):
            blocks[i] = self.find(labels[i])
            if blocks[i] == BC_SKIP:
                return False
        return True


cdef inline Entry entry_for(label) noexcept:
    cdef int overflow = type(label) is not int
    cdef int64_t key = 0 if overflow else PyLong_AsLongLongAndOverflow(label, &overflow)
    return Entry(hash(label) if overflow else key, BC_SKIP, overflow != 0)


cdef inline size_t mixed(int64_t key) noexcept:
    """So that no stride of labels crowds the table."""
    cdef uint64_t bits = <uint64_t>key
    for _ in range(2):
        bits = (bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15ULL
    return <size_t>(bits >> 32)
