"""Raw records, for a policy without n_features: keeps its encoder and its model in step."""

cimport cython
cimport numpy as cnp

from banditcore._core cimport c_api as c
from banditcore._core.arms cimport Arms
from banditcore._core.arrays cimport bytes_of, doubles, extent, new_array
from banditcore._core.c_api cimport check_memory
from banditcore._core.reader cimport Reader

import numpy as np

from banditcore._inputs import records

cnp.import_array()


cdef Records new_records(encoder, c.bc_engine* core, Arms arms):
    cdef Records reader = Records(None, None)
    reader.core, reader.arms, reader.table = core, arms, encoder.new_table()
    reader.use(encoder)
    return reader


@cython.final
cdef class Records(Reader):
    """Everything here is called under the policy's lock.

    Most learnt rows only add to the layout's counts, which cannot fail. Any other change is made in
    a transaction, to a copy of the encoder.
    """

    cdef int use(self, encoder) except -1:
        self.encoder, self.layout, self.kept = encoder, encoder.layout, encoder.kept
        self.groups = encoder.groups
        self.core.policy.groups = bytes_of(self.groups)
        return 0

    cdef committed(self):
        return self.encoder if self.before is None else self.before

    cdef int begin(self) except -1:
        """Within the policy's own transaction."""
        twin = self.encoder.copy()
        self.before, self.groups_before = self.encoder, self.groups
        return self.use(twin)

    cdef int finish(self, bint keep_changes) except -1:
        if self.before is not None:
            before, self.before = self.before, None
            if not keep_changes:
                self.encoder, self.layout, self.kept = before, before.layout, before.kept
                self.groups = self.groups_before
            self.core.policy.groups = bytes_of(self.groups)
        return 0

    cdef int fit_model(self, bint keep_rows) except -1:
        """Gives the model the encoder's columns. In a transaction."""
        self.use(self.encoder)
        if self.encoder.n_columns != width_of(self.core) or not keep_rows:
            check_memory(c.bc_engine_resize(self.core, self.encoder.n_columns, keep_rows))
        return 0

    cdef cnp.ndarray read_record(self, x, str name):
        """Its vector, which lasts until the next. The layout has it loaded."""
        if self.row is None or extent(self.row, 0) != width_of(self.core):
            self.row = new_array(-1, width_of(self.core), cnp.NPY_DOUBLE)
        self.table.clear(name, -1)
        self.table.add_record(x)
        self.layout.load(self.table, 0, True)
        self.layout.write(self.core.policy.shape.kernels, doubles(self.row), extent(self.row, 0))
        return self.row

    cdef read_rounds(self, X, bint one, bint many):
        """An array for one round, and Encoded for many. The call takes either, or both."""
        if self.arms is not None:
            if one and not (many and records.is_batch(X)):
                return self.read_record(X, "X")
            rounds = Encoded(self, records.Batch(X, "X"))
        elif one and not (many and records.is_batch_of_rounds(X)):
            return self.vectors(records.as_round(X, "X"), 0, -1)
        else:
            rounds = Encoded(self, records.as_rounds(X))
        return rounds if len(rounds) else rounds[:]

    def vectors(self, batch, Py_ssize_t first, Py_ssize_t stop):
        """Of these rows of a batch, up to its end if `stop` is -1."""
        cdef Py_ssize_t row = first, count = 0
        stop = len(batch) if stop < 0 else stop
        vectors = new_array(stop - first, width_of(self.core), cnp.NPY_DOUBLE)
        while row < stop:
            count = batch.read_some(self.table, row, stop)
            self.layout.write_rows(self.core.policy.shape.kernels, self.table, True,
                                   vectors[row - first:row - first + count])
            row += count
        return vectors

    cdef int count(self, Py_ssize_t row, c.bc_index block, double reward, double weight) except -1:
        """Notes a learnt row, which the layout has just written. It runs no Python code."""
        self.keep(row, block, reward, weight)
        self.layout.count()
        return 0

    cdef int keep(self, Py_ssize_t row, c.bc_index block, double reward, double weight) except -1:
        if self.kept is None:
            return 0
        label = None if self.arms is None else self.arms.labels[block]
        cdef list rows = self.kept.rows, lessons = self.kept.lessons
        rows.append(self.table.row(row))
        lessons.append((len(rows) - 1, label, reward, weight))
        return 0

    cdef cnp.ndarray advance(self, Py_ssize_t row, const c.bc_table* outcomes):
        """The vectors of the table's rows from `row` on, which the caller must then learn.

        It counts them, and may change the layout and the model for the first. It stops before the
        next that would do so.
        """
        cdef Py_ssize_t i = 0, count = min(<Py_ssize_t>outcomes.count, self.table.n_rows - row)
        cdef const c.bc_kernels* kernels = self.core.policy.shape.kernels
        cdef c.bc_index block
        cdef double weight
        cdef bint counted = False
        vectors = new_array(count, width_of(self.core), cnp.NPY_DOUBLE)
        while i < count:
            block = outcomes.blocks[i] if outcomes.blocks else 0
            weight = outcomes.weights[i] if outcomes.weights else 1
            self.layout.load(self.table, row + i, not counted)
            width = extent(vectors, 1)
            self.layout.write(kernels, doubles(vectors) + i * width, width)
            if block == c.BC_SKIP or not weight > 0 or counted:
                pass
            elif not self.layout.is_due():
                self.count(row + i, block, outcomes.rewards[i], weight)
            elif i:
                break
            else:
                self.keep(row, block, outcomes.rewards[0], weight)
                change = self.encoder.learn_row(self.table, row)
                if change.replanned:
                    self.replay(self.kept.lessons[:-1])
                    self.encoder.release()
                for column in change.vacated:
                    check_memory(c.bc_engine_erase_feature(self.core, column))
                self.fit_model(True)
                vectors = new_array(count, width_of(self.core), cnp.NPY_DOUBLE)
                counted = True
                continue
            i, counted = i + 1, False
        return vectors[:i]

    cdef int replay(self, list lessons) except -1:
        """Starts the model again with the new layout, and teaches it the kept rows."""
        cdef double updates = self.core.policy.stats.updates
        cdef size_t bad = 0
        self.fit_model(False)
        cdef Table kept = Table.of_rows(self.kept.rows)
        vectors = new_array(kept.n_rows, width_of(self.core), cnp.NPY_DOUBLE)
        self.layout.write_rows(self.core.policy.shape.kernels, kept, False, vectors)
        cdef c.bc_table table = c.bc_table(NULL, NULL, NULL, NULL, 0)
        for first in range(0, len(lessons), 1024):
            rows, labels, rewards, weights = zip(*lessons[first:first + 1024])
            x, y, w = vectors[list(rows)], np.array(rewards), np.array(weights)
            table.x, table.rewards, table.count = doubles(x), doubles(y), len(rows)
            table.weights = NULL if np.all(w == 1) else doubles(w)
            if self.arms is not None:
                blocks = self.arms.blocks_of(list(labels), 0, False)
                table.blocks = <c.bc_index*>cnp.PyArray_DATA(blocks)
            check_memory(c.bc_engine_update_many(self.core, &table, 0, &bad))
        self.core.policy.stats.updates = updates
        return 0

    cdef merge(self, Reader other):
        self.begin()
        self.encoder.merge((<Records?>other).encoder)
        self.use(self.encoder)

    cdef reset(self):
        """In a transaction. It resets the model too."""
        self.begin()
        self.encoder.reset()
        self.fit_model(False)


@cython.final
cdef class Encoded:
    """Many rounds as an array, which is made a slice at a time."""

    def __init__(self, Records reader, rounds):
        self.reader, self.rounds = reader, rounds

    def __len__(self):
        return len(self.rounds)

    def __getitem__(self, slice rounds):
        first, stop, _ = rounds.indices(len(self.rounds))
        if self.reader.arms is not None:
            return self.reader.vectors(self.rounds, first, stop)
        parts = [
            self.reader.vectors(records.as_round(self.rounds[i], f"X, round {i}"), 0, -1)
            for i in range(first, stop)
        ]
        if len(set(map(len, parts))) > 1:
            raise ValueError("X has no regular shape: its rounds offer different numbers of arms")
        return np.stack(parts) if parts else np.empty((0, 0, width_of(self.reader.core)))
