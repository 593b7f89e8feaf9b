# cython: boundscheck=False, wraparound=False, initializedcheck=False
"""The columns that records become, and the counts that tell when more are needed.

A row is loaded, then written as a vector and, once it has been learnt, counted. Only counting
changes a layout. Columns are added by making a new one: see the package of features.
"""

cimport cython
from libc.math cimport NAN, copysign, fabs, isnan, log1p, rint
from libc.stdint cimport uint64_t
from libc.string cimport memset

from banditcore._core.c_api cimport bc_rows, bc_usable_kernels
from banditcore._core.table cimport BARE, BOOLEAN, LEVEL, MAX_FIELDS, NUMBER, combine, mix
from banditcore._core.votes cimport cast_vote, votes_of

import numpy as np
from scipy.special import ndtri

from banditcore._inputs.values import KINDS


cdef enum:
    RARE = 16  # a number may be outside its scales once in this many rows, and get no new one
    PATIENCE = 1024  # the fewest rows for which a level may be absent and keep its column

cdef double TAIL = 3, MAX_Z = 12

cdef Field field_prototype
cdef Slot slot_prototype
cdef Scale scale_prototype
cdef Level level_prototype
cdef Vote vote_prototype
cdef Header header_prototype
DTYPES = {
    "header": np.asarray(<Header[:1]>&header_prototype).dtype,
    "fields": np.asarray(<Field[:1]>&field_prototype).dtype,
    "slots": np.asarray(<Slot[:1]>&slot_prototype).dtype,
    "scales": np.asarray(<Scale[:1]>&scale_prototype).dtype,
    "levels": np.asarray(<Level[:1]>&level_prototype).dtype,
    "votes": np.asarray(<Vote[:1]>&vote_prototype).dtype,
    "columns": np.dtype([("group", np.int64), ("field", np.int64)]),
}

# Each wave's phase where every input is 0, in turns: spread evenly by the golden ratio.
cdef double[WAVES] offsets = [(k + 0.5) * 0.6180339887498949 % 1 for k in range(WAVES)]


cpdef int64_t votes_for_level(int64_t n_levels) noexcept:
    """The sightings that earn a level a column: more for each that its field already has."""
    return 2 + n_levels // 8


cpdef int64_t votes_for_field(int64_t n_fields) noexcept:
    return 1 + n_fields // 32


@cython.final
cdef class Index:
    """Where each key is in an array."""

    def __cinit__(self, const int64_t[:] keys):
        cdef size_t cell
        self.mask = (4 << int(len(keys)).bit_length()) - 1
        self.cells = np.full((self.mask + 1, 2), NONE, np.int64)
        for position in range(len(keys)):
            cell = <size_t>keys[position] & self.mask
            while self.cells[cell, 1] != NONE:
                cell = (cell + 1) & self.mask
            self.cells[cell, 0], self.cells[cell, 1] = keys[position], position

    cdef Py_ssize_t find(self, int64_t key) noexcept:
        cdef size_t cell = <size_t>key & self.mask
        while self.cells[cell, 1] != NONE and self.cells[cell, 0] != key:
            cell = (cell + 1) & self.mask
        return self.cells[cell, 1]


cdef inline double clip(double value, double low, double high) noexcept:
    value = value if value > low else low
    return value if value < high else high


cdef inline double compressed(double z) noexcept:
    if fabs(z) <= TAIL:
        return z
    return copysign(min(TAIL + log1p(fabs(z) - TAIL), MAX_Z), z)


cdef wave_weights(const int64_t[:] keys, strengths):
    """In turns. They come from the inputs' hashes, so no data is kept, and all shards agree."""
    uniform = np.full((len(keys), WAVES), 0.5)
    cdef double[:, ::1] view = uniform
    cdef Py_ssize_t i, k
    for i in np.flatnonzero(strengths):
        for k in range(WAVES):
            view[i, k] = ((<uint64_t>combine(keys[i], k) >> 12) + 0.5) / 2.0**52
    return ndtri(uniform) * (strengths / (2 * np.pi))[:, None]


cdef void collect(Slot* slot, double number) noexcept:
    """Keeps an even sample of the slot's `need` values."""
    if slot.n_pending < slot.need:
        slot.pending[slot.n_pending * min(slot.need, <int64_t>SAMPLE) // slot.need] = number
        slot.n_pending += 1
        slot.credit += RARE


cdef inline bint same_kind(const Field* field, const Entry* entry) noexcept:
    return field.length == entry.length and (
        field.kind == entry.kind or field.kind <= BOOLEAN and entry.kind <= BOOLEAN
    )


cdef changed_kind(name, const Field* field, const Entry* entry, str place):
    if field.kind == entry.kind == BARE:
        return ValueError(f"{place} has {entry.length} values, where others had {field.length}")
    where = f"{place}, field {name!r:.60},"
    advice = "; if its values are labels, name it in categorical="
    if field.kind == entry.kind:
        return ValueError(
            f"{where} is a vector of length {entry.length}, but it had length {field.length}"
            + advice
        )
    return TypeError(
        f"{where} has changed kind from {KINDS[field.kind]} to {KINDS[entry.kind]}"
        + (advice if {KINDS[field.kind], KINDS[entry.kind]} == {"number", "category"} else "")
    )


@cython.final
cdef class Layout:
    def __init__(self, dict arrays not None, names):
        """It takes over the arrays, whose types are in DTYPES, and trusts them."""
        self.arrays, self.names = arrays, tuple(names)
        self.bind()
        fields, slots, scales, levels = (arrays[n] for n in ("fields", "slots", "scales", "levels"))
        self.field_index, self.level_index = Index(fields["key"]), Index(levels["key"])
        keys = np.zeros(len(scales), np.int64)
        cdef int64_t[::1] view = keys
        cdef Field* field
        for i in range(len(keys)):
            field = &self.fields[self.slots[self.scales[i].slot].field]
            view[i] = combine(field.key, field.slot - self.scales[i].slot)
        self.weights = wave_weights(
            np.concatenate([keys, levels["key"]]), np.concatenate([scales["wave"], levels["wave"]])
        )

    cdef bind(self):
        cdef Header[::1] header = self.arrays["header"]
        self.header, self.width = &header[0], len(self.arrays["columns"])
        self.fields, self.slots = self.arrays["fields"], self.arrays["slots"]
        self.scales, self.levels = self.arrays["scales"], self.arrays["levels"]
        self.votes = self.arrays["votes"]
        self.numbers = np.empty(len(self.slots))
        self.has_field = np.empty(len(self.fields) + 1, np.uint8)
        self.has_level = np.empty(len(self.levels) + 1, np.uint8)
        self.strangers = np.empty(16, np.intp)
        self.inputs = np.empty(len(self.scales) + len(self.levels), np.int32)
        self.amounts = np.empty(len(self.inputs))

    def copy(self):
        """One that counts apart from this one."""
        cdef Layout twin = Layout.__new__(Layout)
        twin.arrays = {name: array.copy() for name, array in self.arrays.items()}
        twin.names, twin.weights = self.names, self.weights
        twin.field_index, twin.level_index = self.field_index, self.level_index
        twin.bind()
        return twin

    @property
    def rows(self):
        return self.header.rows

    cdef int load(self, Table table, Py_ssize_t row, bint strict) except -1:
        """Sorts a row's entries into the layout's order, so that their own cannot affect a sum.

        Entries of unknown fields and levels are "strangers". Unless `strict`, those of the wrong
        kind are left out.
        """
        cdef Entry* entry
        cdef Py_ssize_t i, field, level
        self.entries = table.entries + table.starts[row]
        self.n_entries = table.starts[row + 1] - table.starts[row]
        self.n_strangers = 0
        if self.n_entries > len(self.strangers):
            self.strangers = np.empty(2 * self.n_entries, np.intp)
        memset(&self.has_field[0], 0, len(self.fields))
        memset(&self.has_level[0], 0, len(self.levels))
        for i in range(len(self.numbers)):
            self.numbers[i] = NAN

        for i in range(self.n_entries):
            entry = self.entries + i
            field = self.field_index.find(entry.field)
            if field != NONE:
                if not same_kind(&self.fields[field], entry):
                    if not strict:
                        continue
                    raise changed_kind(
                        self.names[field], &self.fields[field], entry, table.place(row)
                    )
                self.has_field[field] = 1 + (entry.kind == NUMBER)
                if entry.element >= 0:
                    self.numbers[self.fields[field].slot + entry.element] = entry.number
                if entry.element != LEVEL:
                    continue
                level = self.level_index.find(entry.level)
                if level != NONE:
                    self.has_level[level] = True
                    continue
            self.strangers[self.n_strangers] = i
            self.n_strangers += 1
        if strict and self.n_strangers and self.entries[0].kind == BARE:
            self.check_bare(table, row)
        return 0

    cdef int check_bare(self, Table table, Py_ssize_t row) except -1:
        if len(self.fields) and not any([self.has_field[i] for i in range(len(self.fields))]):
            raise ValueError(
                f"{table.place(row)} has no names, but the policy has learnt from records with "
                f"fields such as {self.names[0]!r:.60}"
            )
        return 0

    cdef void write(self, const bc_kernels* kernels, double* out, Py_ssize_t width) noexcept:
        """Writes the loaded row, then zeros. Leaves in `numbers` those that no scale covers."""
        cdef Py_ssize_t i, k, n_scales = len(self.scales)
        cdef const Scale* scale
        cdef const Level* level
        cdef double number, z, ramp, rank
        cdef double level_gain = self.header.level_gain, ramp_gain = self.header.ramp_gain
        memset(out, 0, width * sizeof(double))
        self.n_early = self.n_late = 0

        for i in range(len(self.fields)):
            if not self.has_field[i] and self.fields[i].missing != NONE:
                out[self.fields[i].missing] = level_gain
        for i in range(n_scales):
            scale = &self.scales[i]
            number = self.numbers[scale.slot]
            if isnan(number):
                continue
            if scale.low <= number <= scale.high:
                self.numbers[scale.slot] = NAN
            if scale.flag != NONE:
                out[scale.flag] = level_gain
            z = (number - scale.center) * scale.unit
            if scale.linear != NONE:
                out[scale.linear] += scale.gain * compressed(z)
            rank = 0
            for k in range(scale.n_ramps):
                ramp = clip((number - scale.knots[k]) * scale.slopes[k], 0, 1) - scale.means[k]
                rank += ramp
                if scale.ramps != NONE:
                    out[scale.ramps + k] = ramp_gain * ramp
            if scale.wave:
                z = clip(z, -TAIL, TAIL)
                if scale.n_ramps:  # half z-score, and half rank with the same variance
                    z = 0.5 * z + 3**0.5 * rank / scale.n_ramps
                self.note_input(i, z, scale.late)
        for i in range(len(self.levels)):
            if self.has_level[i]:
                level = &self.levels[i]
                if level.column != NONE:
                    out[level.column] = level_gain
                if level.wave:
                    self.note_input(n_scales + i, 1, level.late)
        self.write_waves(kernels, out)
        if self.header.n_hashed:
            self.write_hashed(out + self.header.hashed)

    cdef void note_input(self, Py_ssize_t input, double amount, bint late) noexcept:
        cdef Py_ssize_t place = len(self.inputs) - 1 - self.n_late if late else self.n_early
        self.inputs[place], self.amounts[place] = input, amount
        self.n_early += not late
        self.n_late += late

    cdef void write_waves(self, const bc_kernels* kernels, double* out) noexcept:
        cdef double[WAVES] early, every
        cdef Py_ssize_t k, first_late = len(self.inputs) - self.n_late
        cdef double gain = self.header.wave_gain
        if not (self.header.n_waves or self.n_late):
            return
        cdef bc_rows weights = bc_rows(&self.weights[0, 0], WAVES, WAVES, &self.inputs[0], 0)
        weights.count = self.n_early
        kernels.waves(&weights, &self.amounts[0], offsets, early)
        for k in range(self.header.n_waves):
            out[self.header.waves + k] = gain * early[k]
        if not self.n_late:  # the late waves are then zero, as in the rows before they came
            return
        for k in range(self.n_late):
            self.inputs[self.n_early + k] = self.inputs[first_late + k]
            self.amounts[self.n_early + k] = self.amounts[first_late + k]
        weights.count += self.n_late
        kernels.waves(&weights, &self.amounts[0], offsets, every)
        for k in range(self.header.n_late_waves):
            out[self.header.late_waves + k] = gain * (every[k] - early[k])

    cdef void write_hashed(self, double* out) noexcept:
        """What has no column, in a layout that cannot grow. Every sum here is exact."""
        cdef const Entry* entry
        cdef Py_ssize_t i, field
        cdef uint64_t key
        cdef double amount
        for i in range(self.n_entries):
            entry = self.entries + i
            field = self.field_index.find(entry.field)
            planned = NONE < field < self.header.n_planned
            if entry.element == LEVEL:
                if planned and not self.fields[field].takes_levels:
                    continue
                if self.level_index.find(entry.level) != NONE:
                    continue
                key, amount = entry.level, 1
            elif entry.element >= 0:
                if planned and self.slots[self.fields[field].slot + entry.element].varies:
                    continue
                if planned and isnan(self.numbers[self.fields[field].slot + entry.element]):
                    continue
                key = combine(entry.field, entry.element)
                amount = rint(copysign(log1p(fabs(entry.number)), entry.number) * 2**30) / 2**30
            else:
                continue
            amount *= 0.5
            for _ in range(2):  # two keys seldom share both columns
                key = mix(key)
                out[(key >> 1) % <uint64_t>self.header.n_hashed] += amount if key & 1 else -amount

    cdef Vote* ballot_of(self, const Entry* entry, int64_t* key, int64_t* need) noexcept:
        """Where a stranger's votes are counted, if anywhere, and how many it needs."""
        cdef Py_ssize_t index = self.field_index.find(entry.field)
        if index == NONE:
            if not entry.first or len(self.fields) >= MAX_FIELDS:
                return NULL
            key[0] = entry.field
            need[0] = votes_for_field(len(self.fields) - self.header.n_planned)
            return &self.votes[0, 0]
        cdef Field* field = &self.fields[index]
        if not self.header.grows:
            return NULL
        key[0], need[0] = entry.level, votes_for_level(field.n_levels)
        return &self.votes[field.ballot, 0]

    cpdef Py_ssize_t idle_level(self, Py_ssize_t field) noexcept:
        """The field's level that has been absent longest, if it should give up its column.

        That costs a model about as much as `width` rows do, so the wait grows with the width.
        """
        cdef Py_ssize_t i, found = NONE
        cdef int64_t wait = PATIENCE + self.width * min(self.fields[field].n_levels, self.width)
        cdef int64_t last = self.header.rows - wait
        for i in range(len(self.levels)):
            if self.levels[i].field == field and self.levels[i].column != NONE:
                if self.levels[i].last < last:
                    found, last = i, self.levels[i].last
        return found

    cdef bint wins(self, const Entry* entry) noexcept:
        """Whether one more vote earns a stranger its place."""
        cdef int64_t key = 0, need = 0
        cdef Vote* ballot = self.ballot_of(entry, &key, &need)
        if ballot == NULL or votes_of(ballot, key) + 1 < need:
            return False
        cdef Py_ssize_t field = self.field_index.find(entry.field)
        return field == NONE or self.fields[field].takes_levels or self.idle_level(field) != NONE

    cdef bint is_due(self) noexcept:
        """Whether counting the written row calls for a new layout."""
        cdef Py_ssize_t i
        cdef const Field* field
        cdef const Entry* entry
        if self.header.rows + 1 == self.header.next_plan:
            return True
        for i in range(self.n_strangers):
            entry = self.entries + self.strangers[i]
            if self.wins(entry):
                return True
            if self.header.next_plan and self.field_index.find(entry.field) == NONE:
                return True  # the warm-up has to note its name
        if not self.header.grows:
            return False
        for i in range(len(self.numbers)):
            if not isnan(self.numbers[i]) and self.slots[i].n_pending + 1 >= self.slots[i].need:
                return True
        for i in range(len(self.fields)):
            field = &self.fields[i]
            if not self.has_field[i] and field.needs_missing:
                if self.header.rows + 1 - field.since - field.count >= MISSES:
                    return True
        return False

    cdef void count(self) noexcept:
        """Counts the written row."""
        cdef Py_ssize_t i
        cdef int64_t key = 0, need = 0
        cdef Vote* ballot
        cdef Slot* slot
        self.header.rows += 1
        for i in range(len(self.fields)):
            self.fields[i].count += self.has_field[i] > 0
            if self.has_field[i] == 2:  # a Boolean field becomes a numeric one
                self.fields[i].kind = NUMBER
        for i in range(len(self.levels)):
            if self.has_level[i]:
                self.levels[i].count += 1
                self.levels[i].last = self.header.rows
        for i in range(self.n_strangers):
            ballot = self.ballot_of(self.entries + self.strangers[i], &key, &need)
            if ballot != NULL and votes_of(ballot, key) < need:  # more would only outlast the key
                cast_vote(ballot, key, self.header.rows)
        for i in range(len(self.numbers) if self.header.grows else 0):
            slot = &self.slots[i]
            if not isnan(self.numbers[i]):
                collect(slot, self.numbers[i])
            if slot.credit and slot.varies:
                slot.credit -= 1
                if not slot.credit:
                    slot.n_pending = 0

    cdef int write_rows(self, const bc_kernels* kernels, Table table, bint strict,
                        double[:, ::1] vectors) except -1:
        for row in range(table.n_rows):
            self.load(table, row, strict)
            self.write(kernels, &vectors[row, 0], vectors.shape[1])
        return 0

    def encode(self, Table table not None):
        """Every row's vector."""
        vectors = np.empty((table.n_rows, self.width + 1))
        self.write_rows(bc_usable_kernels(0), table, True, vectors)
        return vectors[:, :self.width]

    def check_kinds(self, const Entry[:] entries, str source):
        cdef Py_ssize_t i, field
        for i in range(len(entries)):
            field = self.field_index.find(entries[i].field)
            if field != NONE and not same_kind(&self.fields[field], &entries[i]):
                raise changed_kind(self.names[field], &self.fields[field], &entries[i], source)

    def count_rows(self, Table table not None, Py_ssize_t first, Py_ssize_t stop):
        cdef double[::1] vector = np.empty(self.width + 1)
        for row in range(first, stop):
            self.load(table, row, False)
            self.write(bc_usable_kernels(0), &vector[0], self.width)
            self.count()

    def winners(self, Table table not None, Py_ssize_t row):
        """The entries of the row whose field or level it would earn a place."""
        self.load(table, row, True)
        strangers = [self.strangers[i] for i in range(self.n_strangers)]
        return table.row(row)[[i for i in strangers if self.wins(self.entries + <Py_ssize_t>i)]]

    def gather(self, Table table not None):
        """Every row's numbers, by slot. Those that are missing are NaN."""
        numbers = np.empty((table.n_rows, len(self.numbers)))
        cdef double[:, ::1] view = numbers
        for row in range(table.n_rows):
            self.load(table, row, False)
            view[row, :] = self.numbers
        return numbers
