from libc.stdint cimport int64_t

from banditcore._core.c_api cimport BC_WAVES, bc_index, bc_kernels
from banditcore._core.table cimport Entry, Table
from banditcore._core.votes cimport BALLOT, Vote


cpdef enum:
    NONE = -1  # for a column, or a place in an array
    WAVES = BC_WAVES
    MAX_RAMPS = 5
    SAMPLE = 32  # the values from which a later scale is fitted
    MISSES = 2  # that earn a field a column for being missing
    VOTES = BALLOT  # the levels of a field that can be counted while they have no column

cdef struct Field:
    int64_t key, kind, length
    int64_t slot  # of its first number
    int64_t ballot  # its row of votes, if it has levels
    int64_t missing  # the column that is 1 when the field is missing
    int64_t needs_missing  # whether nothing else would show that it is missing
    int64_t takes_levels  # if not, a new level can only have the column of an idle one
    int64_t n_levels
    int64_t count  # of the learnt rows that had it
    int64_t since  # the rows learnt before it came

# One number of a field. It collects the values that none of its scales covers.
cdef struct Slot:
    int64_t field
    int64_t need  # that many such values earn it a scale
    int64_t varies  # whether a scale covers more than one value
    int64_t n_pending, credit
    double pending[SAMPLE]

# The columns of a number. A slot's later scales act only on what its earlier ones do not cover.
cdef struct Scale:
    int64_t slot
    int64_t flag, linear, ramps  # columns
    int64_t n_ramps
    int64_t late  # whether it feeds the late waves
    double low, high  # what it covers
    double center, unit  # z = (value - center) * unit
    double gain, wave  # its weights in the linear column and in the waves
    double knots[MAX_RAMPS]
    double slopes[MAX_RAMPS]
    double means[MAX_RAMPS]

cdef struct Level:
    int64_t key, field, column, late, count
    int64_t last  # the rows learnt when it was last among them
    double wave

cdef struct Header:
    int64_t rows  # learnt
    int64_t grows  # whether columns may be added
    int64_t next_plan  # the count of rows at which a new layout is due, or 0 after the warm-up
    int64_t n_planned  # fields
    int64_t waves, n_waves, late_waves, n_late_waves, hashed, n_hashed  # first columns, and counts
    double level_gain, ramp_gain, wave_gain


cdef class Index:
    cdef int64_t[:, ::1] cells
    cdef size_t mask

    cdef Py_ssize_t find(self, int64_t key) noexcept


cdef class Layout:
    cdef readonly dict arrays
    cdef readonly tuple names
    cdef readonly Py_ssize_t width
    cdef Header* header
    cdef Field[::1] fields
    cdef Slot[::1] slots
    cdef Scale[::1] scales
    cdef Level[::1] levels
    cdef Vote[:, ::1] votes
    cdef Index field_index, level_index
    cdef double[:, ::1] weights  # a row for each scale, then for each level

    # The current row
    cdef Entry* entries
    cdef Py_ssize_t n_entries
    cdef double[::1] numbers
    cdef unsigned char[::1] has_field, has_level
    cdef Py_ssize_t[::1] strangers
    cdef Py_ssize_t n_strangers
    cdef bc_index[::1] inputs  # of the waves: the early from the front, and the late from the back
    cdef double[::1] amounts
    cdef Py_ssize_t n_early, n_late

    cdef bind(self)
    cdef int load(self, Table table, Py_ssize_t row, bint strict) except -1
    cdef int check_bare(self, Table table, Py_ssize_t row) except -1
    cdef void write(self, const bc_kernels* kernels, double* out, Py_ssize_t width) noexcept
    cdef void note_input(self, Py_ssize_t input, double amount, bint late) noexcept
    cdef void write_waves(self, const bc_kernels* kernels, double* out) noexcept
    cdef int write_rows(self, const bc_kernels* kernels, Table table, bint strict,
                        double[:, ::1] vectors) except -1
    cdef void write_hashed(self, double* out) noexcept
    cdef Vote* ballot_of(self, const Entry* entry, int64_t* key, int64_t* need) noexcept
    cpdef Py_ssize_t idle_level(self, Py_ssize_t field) noexcept
    cdef bint wins(self, const Entry* entry) noexcept
    cdef bint is_due(self) noexcept
    cdef void count(self) noexcept
