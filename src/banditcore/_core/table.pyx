# cython: boundscheck=False, wraparound=False
"""Records of every form, read into one: rows of numbers and of hashed names and categories."""

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.math cimport fabs, isnan
from libc.string cimport memcpy

from banditcore._core.c_api cimport BC_MAX_MAGNITUDE

import numpy as np

from banditcore._inputs import faults, records, values

cnp.import_array()

cdef Entry prototype
ENTRY = np.asarray(<Entry[:1]>&prototype).dtype

cdef object NUMPY_INT = np.int64, NUMPY_FLOAT = np.float32
cdef object BARE_NAME = "(length)"


cdef int64_t hash_text(str text) noexcept:
    """FNV-1a over the code points. Saved policies depend on it."""
    cdef uint64_t bits = 0xCBF29CE484222325ULL
    cdef Py_UCS4 point
    for point in text:
        bits = (bits ^ <uint64_t>point) * 0x100000001B3ULL
    return <int64_t>mix(bits)


cdef void* resized(void* memory, size_t size) except NULL:
    memory = PyMem_Realloc(memory, size)
    if memory == NULL:
        raise MemoryError("not enough memory; the policy is unchanged")
    return memory


@cython.final
cdef class Name:
    """A field's name, with its hash and what the user has said of it."""


@cython.final
cdef class Table:
    """Rows of entries. What it holds does not depend on what a policy has learnt."""

    def __cinit__(self, frozenset ignored=frozenset(), frozenset categorical=frozenset()):
        self.ignored, self.categorical, self.names = ignored, categorical, {}
        self.row_room = 1
        self.starts = <Py_ssize_t*>resized(NULL, 2 * sizeof(Py_ssize_t))
        self.starts[0] = 0
        self.clear("X", -1)

    def __dealloc__(self):
        PyMem_Free(self.entries)
        PyMem_Free(self.starts)

    cpdef clear(self, str source, Py_ssize_t first_row):
        """Errors will name `source`, and count rows from `first_row` unless that is -1."""
        self.n_rows = self.n_entries = 0
        self.source, self.first_row = source, first_row
        if len(self.names) > MAX_VALUES:
            self.names.clear()

    cpdef str place(self, Py_ssize_t row):
        return self.source if self.first_row < 0 else f"{self.source}, row {self.first_row + row}"

    cpdef Name name(self, name):
        cdef Name field = <Name>self.names.get(name)
        if field is None:
            field = Name.__new__(Name)
            field.name = records.as_name(name)
            text = str(field.name)
            field.key = hash_text(text)
            field.ignored, field.categorical = text in self.ignored, text in self.categorical
            self.names[name] = field
        return field

    def names_by_key(self):
        return {field.key: field.name for field in self.names.values()}

    cdef Entry* new_entry(self, Name field, int kind, int element, Py_ssize_t length) except NULL:
        cdef Py_ssize_t start = self.starts[self.n_rows]
        cdef Py_ssize_t size = self.n_entries - start
        cdef bint first = size == 0 or self.entries[self.n_entries - 1].field != field.key
        self.n_fields = first + (self.n_fields if size else 0)
        if size == MAX_VALUES or length > MAX_VALUES or self.n_fields > MAX_FIELDS:
            raise ValueError(
                f"{self.place(self.n_rows)} is past the limit of {MAX_FIELDS:,} fields and "
                f"{MAX_VALUES:,} values in one record"
            )
        if self.n_entries == self.entry_room:
            self.entries = <Entry*>resized(self.entries, (2 * self.n_entries + 64) * sizeof(Entry))
            self.entry_room = 2 * self.n_entries + 64
        cdef Entry* entry = &self.entries[self.n_entries]
        entry.level = entry.number = 0
        entry.field, entry.kind, entry.element, entry.length = field.key, kind, element, length
        entry.first = first
        self.n_entries += 1
        return entry

    cdef int end_row(self) except -1:
        if self.n_rows == self.row_room:
            size = (2 * self.n_rows + 1) * sizeof(Py_ssize_t)
            self.starts = <Py_ssize_t*>resized(self.starts, size)
            self.row_room *= 2
        self.n_rows += 1
        self.starts[self.n_rows] = self.n_entries
        return 0

    cdef int add_number(self, Name field, int kind, double number, Py_ssize_t element=0,
                        Py_ssize_t length=1) except -1:
        if fabs(number) <= BC_MAX_MAGNITUDE:
            self.new_entry(field, kind, element, length).number = number
        elif not isnan(number):
            raise faults.bad_number(
                f"{self.place(self.n_rows)}, field {field.name!r:.60},", number, BC_MAX_MAGNITUDE
            )
        return 0

    cdef int add_level(self, Name field, int kind, int64_t value, Py_ssize_t length=0) except -1:
        self.new_entry(field, kind, LEVEL, length).level = combine(field.key, value)
        return 0

    cdef int add_length(self, Py_ssize_t length) except -1:
        if length:
            self.new_entry(self.name(BARE_NAME), BARE, NOTHING, length)
        return 0

    cdef int add_value(self, Name field, value) except -1:
        if field.ignored or value is None:
            return 0
        if type(value) is str:
            return self.add_level(field, CATEGORY, hash_text(<str>value))
        if not field.categorical:
            if isinstance(value, float):
                return self.add_number(field, NUMBER, value)
            if type(value) is bool:
                return self.add_number(field, BOOLEAN, value is True)
            if type(value) is int and -2**63 < value < 2**63:
                return self.add_number(field, NUMBER, value)
            if type(value) is NUMPY_INT or type(value) is NUMPY_FLOAT:
                return self.add_number(field, NUMBER, value)
        return self.add_other(field, value)

    cdef int add_other(self, Name field, value) except -1:
        try:
            kind, content = values.read(value, field.categorical)
        except (TypeError, ValueError) as error:
            where = f"{self.place(self.n_rows)}, field {field.name!r:.60},"
            raise type(error)(f"{where} {error}") from None
        if kind == "record":
            for name, part in content:
                self.add_value(self.name(f"{field.name}.{name}"), part)
        elif kind == "vector":
            self.add_vector(field, content)
        elif kind == "category":
            self.add_level(field, CATEGORY, hash_text(content))
        elif kind == "tags":
            for tag in content:
                self.add_level(field, TAGS, hash_text(tag))
        elif kind == "date" or kind == "time":
            seconds, parts = content
            code = DATE if kind == "date" else TIME
            self.add_number(field, code, seconds)
            for part in parts:
                self.add_level(field, code, part, 1)
        elif kind is not None:
            self.add_number(field, values.KINDS.index(kind), content)
        return 0

    cdef int add_vector(self, Name field, vector) except -1:
        cdef const double[:] numbers = vector
        for element in range(len(numbers)):
            self.add_number(field, VECTOR, numbers[element], element, len(numbers))
        return 0

    cpdef add_record(self, record):
        if type(record) is dict:
            for name, value in (<dict>record).items():
                self.add_value(self.name(name), value)
        else:
            names, items = records.fields_of(record, self.place(self.n_rows))
            if names is None:
                self.add_length(len(items))
            for name, value in zip(range(len(items)) if names is None else names, items):
                self.add_value(self.name(name), value)
        self.end_row()

    def add_records(self, items):
        for record in items:
            self.add_record(record)

    def add_columns(self, names, list columns, Py_ssize_t n_rows):
        """Each column is a list. Without names, the rows are bare vectors."""
        cdef list fields = [self.name(name) for name in names or range(len(columns))]
        cdef Py_ssize_t row, j
        if not all([type(column) is list and len(column) == n_rows for column in columns]):
            raise ValueError(f"{self.source} has columns that differ in length")
        for row in range(n_rows):
            if names is None:
                self.add_length(len(columns))
            for j in range(len(columns)):
                self.add_value(<Name>fields[j], (<list>columns[j])[row])
            self.end_row()

    cpdef row(self, Py_ssize_t row):
        """A copy of one row's entries."""
        cdef Py_ssize_t count = self.starts[row + 1] - self.starts[row]
        cdef cnp.ndarray entries = np.empty(count, ENTRY)
        if count:
            memcpy(cnp.PyArray_DATA(entries), self.entries + self.starts[row], entries.nbytes)
        return entries

    @staticmethod
    def of_rows(rows):
        """From arrays of entries."""
        cdef Table table = Table()
        cdef cnp.ndarray row
        table.entry_room = sum(map(len, rows))
        table.entries = <Entry*>resized(NULL, table.entry_room * sizeof(Entry))
        for row in rows:
            row = np.ascontiguousarray(row, ENTRY)
            memcpy(table.entries + table.n_entries, cnp.PyArray_DATA(row), len(row) * sizeof(Entry))
            table.n_entries += len(row)
            table.end_row()
        return table
