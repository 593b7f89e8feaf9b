from libc.stdint cimport int16_t, int64_t, uint64_t


cpdef enum:
    MAX_FIELDS = 4096  # in one record, and in one layout
    MAX_VALUES = 16384  # in one record

# A field's kind.
cpdef enum:
    NUMBER
    BOOLEAN
    CATEGORY
    TAGS
    VECTOR
    DATE
    TIME
    DURATION
    BARE  # not a field of the user's: it marks a record without names, and holds its length

# An entry's element, if it is not a number.
cpdef enum:
    LEVEL = -1
    NOTHING = -2

# A number, or a level: one value of a categorical field.
cdef struct Entry:
    int64_t field  # the hash of its name
    int64_t level  # the hash of the field and the value
    double number
    int16_t element  # which of the field's numbers this is
    int16_t length  # how many numbers the field has
    int16_t kind
    int16_t first  # of its field's entries in this row


cdef inline uint64_t mix(uint64_t bits) noexcept:
    """The finaliser of SplitMix64."""
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline int64_t combine(int64_t key, int64_t part) noexcept:
    return <int64_t>mix(mix(<uint64_t>key) + <uint64_t>part)


cdef class Name:
    cdef readonly object name
    cdef readonly int64_t key
    cdef bint ignored, categorical


cdef class Table:
    cdef Entry* entries
    cdef Py_ssize_t* starts  # row i has the entries from starts[i] to starts[i + 1]
    cdef Py_ssize_t entry_room, row_room
    cdef Py_ssize_t n_fields  # in the row that is being read
    cdef readonly Py_ssize_t n_rows, n_entries
    cdef readonly dict names
    cdef frozenset ignored, categorical
    cdef str source
    cdef Py_ssize_t first_row

    cpdef clear(self, str source, Py_ssize_t first_row)
    cpdef str place(self, Py_ssize_t row)
    cpdef add_record(self, record)
    cpdef Name name(self, name)
    cpdef row(self, Py_ssize_t row)
    cdef Entry* new_entry(self, Name field, int kind, int element, Py_ssize_t length) except NULL
    cdef int end_row(self) except -1
    cdef int add_number(self, Name field, int kind, double number, Py_ssize_t element=*,
                        Py_ssize_t length=*) except -1
    cdef int add_level(self, Name field, int kind, int64_t value, Py_ssize_t length=*) except -1
    cdef int add_value(self, Name field, value) except -1
    cdef int add_other(self, Name field, value) except -1
    cdef int add_vector(self, Name field, vector) except -1
    cdef int add_length(self, Py_ssize_t length) except -1
