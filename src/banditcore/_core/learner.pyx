"""The calls that teach a policy. Each is all or nothing."""

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals

from banditcore._core cimport c_api as c
from banditcore._core.arms cimport plain_label
from banditcore._core.arrays cimport (
    doubles, extent, is_one_row, is_ready, is_simple, made_ready, ndim,
)
from banditcore._core.c_api cimport bc_table, check_memory
from banditcore._core.costs cimport CHUNK, LONG_CALL, slice_length
from banditcore._core.handle cimport begin_short_call, check_built, end_short_call
from banditcore._core.records cimport Records, width_of
from banditcore._core.refit cimport forget, merge
from banditcore._core.rows cimport Rows, open_rows
from banditcore._core.store cimport Store

import numpy as np

from banditcore._inputs import batches, faults, indexes, numbers
from banditcore._inputs.records import Batch

cnp.import_array()

# Rows that are grouped by arm at a time.
cdef Py_ssize_t MAX_TABLE = 2**16

cdef str RAISE = "raise"


cdef class Learner(Store):
    def update(self, x, reward, arm=None, *, weight=None, unknown=RAISE):
        """Learn the reward of the row x. With a model for each arm, name the arm too."""
        cdef double value = number(reward, "reward")
        cdef double mass = 1 if weight is None else number(weight, "weight")
        cdef bint skip = skips_unknown(unknown), done = False
        check_built(self)
        check_request(self, arm, "arm", mass != 1)
        if arm is not None:
            arm = plain_label(arm, "arm")
        if self.records is None and c.bc_round_cost(&self.core, 8) < LONG_CALL:
            begin_short_call(self)
            try:
                row = x if is_ready(x) else self.reader.read_dicts(x)
                if is_ready(row):
                    learn_row(self, row, value, arm, mass, skip)
                    return
            finally:
                end_short_call(self)
        self.lock.acquire()  # one row needs no journal
        try:
            if self.records is None:
                learn_row(self, self.reader.read(x, "x", 0), value, arm, mass, skip)
            else:
                learn_record(self, x, value, arm, mass, skip)
            done = True
        finally:
            self.finish_reading(done)
            self.lock.release()

    def _update_many(self, X, rewards, arms, weights, unknown):
        cdef bint skip = skips_unknown(unknown), done = False
        check_built(self)
        check_request(self, arms, "arms", weights is not None)
        if not (has_no_index(rewards) and has_no_index(arms) and has_no_index(weights)):
            rewards, arms, weights = indexes.align_rows(
                X, rewards=rewards, arms=arms, weights=weights
            )
        self.lock.acquire()
        try:
            rows = open_rows(self.reader, X, 2) if self.records is None else open_records(X)
            # Gaps would sway the choice of a bulk update, and so its rounding.
            if <size_t>rows.count >= c.bc_policy_n_blocks(&self.core.policy):
                self.close_gaps()
            self.begin()
            learn_rows(self, rows, rewards, arms, weights, skip)
            done = True
        finally:
            self.finish(done)
            self.lock.release()

    def _forget(self, double factor):
        with self._lock:
            forget(self, factor)

    def _merge(self, Learner other not None, str unknown):
        first_lock, second_lock = sorted([self._lock, other._lock], key=id)
        with first_lock, second_lock:
            merge(self, other, unknown)


cdef inline double number(object value, str name) except? -1:
    if isinstance(value, float) or isinstance(value, int) and -2**53 < value < 2**53:
        return value
    return numbers.as_number(value, name)


cdef bint skips_unknown(unknown) except -1:
    if unknown is RAISE:
        return False
    if not isinstance(unknown, str) or unknown not in ("raise", "skip"):
        raise ValueError(f"unknown must be 'raise' or 'skip', not {unknown!r}")
    return unknown == "skip"


cdef cnp.ndarray outcomes(column, str name, Py_ssize_t first, Py_ssize_t count, Py_ssize_t total):
    part = column if count == total and is_simple(column) else column[first:first + count]
    array = made_ready(part if is_simple(part) else numbers.as_floats(part, name, first))
    if ndim(array) > 2 or cnp.PyArray_SIZE(array) != count:
        raise faults.wrong_shape(name, f"({total},)", (total, *np.shape(array)[1:]))
    return array


cdef inline bint has_no_index(column) noexcept:
    return column is None or cnp.PyArray_CheckExact(column) or type(column) is list


cdef column_of(values, str name, Py_ssize_t count):
    if cnp.PyArray_CheckExact(values) and ndim(values) == 1 and extent(values, 0) == count:
        return values
    return batches.as_column(values, name, count)


cdef int check_request(Learner learner, arms, str name, bint weighted) except -1:
    if learner.labelled is None:
        if arms is not None:
            raise TypeError(f"{name} was given, but this policy has one shared model")
    elif arms is None:
        raise TypeError(f"{name} is missing: this policy has a model for each arm")
    if weighted and learner.core.rule.only_stages:
        raise TypeError(f"{type(learner).__name__} takes no weights: its stages count rows")
    return 0


cdef int learn_row(Learner learner, x, double reward, arm, double weight, bint skip) except -1:
    if learner.records is None and not is_one_row(x, learner.d):
        raise faults.wrong_shape("x", f"({learner.d},)", x.shape)
    cdef c.bc_index block = 0 if arm is None else learner.labelled.find(arm)
    if block == c.BC_SKIP and not skip:
        raise faults.unknown_arm("arm", arm)
    cdef const double* row = doubles(x)
    cdef c.bc_status status
    if c.bc_round_cost(&learner.core, 8) < LONG_CALL:
        status = c.bc_engine_update(&learner.core, row, block, reward, weight)
    else:
        with nogil:
            status = c.bc_engine_update(&learner.core, row, block, reward, weight)
    if status == c.BC_OK:
        return 0
    check_memory(status)
    if status == c.BC_BAD_FEATURES:
        raise faults.bad_features("x", x.reshape(-1), c.BC_MAX_MAGNITUDE)
    if status == c.BC_BAD_REWARD:
        raise faults.bad_number("reward", reward, c.BC_MAX_MAGNITUDE)
    raise faults.bad_number("weight", weight, c.BC_MAX_MAGNITUDE)


cdef int learn_record(Learner learner, x, double reward, arm, double weight, bint skip) except -1:
    cdef Records records = learner.records
    vector = records.read_record(x, "x")
    cdef c.bc_index block = 0 if arm is None else learner.labelled.find(arm)
    cdef bint learnt = block != c.BC_SKIP and weight > 0, done = False
    if not (learnt and records.layout.is_due()):
        learn_row(learner, vector, reward, arm, weight, skip)
        if learnt:
            records.count(0, block, reward, weight)
        return 0
    cdef c.bc_table outcome = bc_table(NULL, &reward, &weight, &block, 1)
    learner.begin()
    try:
        records.begin()
        learn_row(learner, records.advance(0, &outcome), reward, arm, weight, skip)
        done = True
    finally:
        learner.finish(done)
    return 0


cdef Rows open_records(X):
    cdef Rows rows = Rows.__new__(Rows)
    rows.source = Batch(X, "X")
    rows.count = len(rows.source)
    return rows


cdef Py_ssize_t table_length(Learner learner, bint converted) noexcept:
    cdef Py_ssize_t length = min(MAX_TABLE, slice_length(c.bc_round_cost(&learner.core, 1)))
    if converted:
        length = min(length, CHUNK // width_of(&learner.core))
    if learner.core.rule.follows_time:
        return max(length, <Py_ssize_t>c.BC_TIMED_ROWS)
    # A bulk update pays O(d**3) for each table.
    return length if learner.core.policy.stages.count else max(length, 8 * width_of(&learner.core))


cdef learn_rows(Learner learner, Rows rows, rewards, arms, weights, bint skip):
    cdef Py_ssize_t total = rows.count, first = 0, count
    cdef Records records = learner.records
    cdef Py_ssize_t read_from = 0, read_to = 0
    if records is not None:
        records.begin()
    elif not rows.is_batch(2, learner.d):
        raise faults.wrong_shape("X", f"(rows, {learner.d})", rows.shape())
    rewards = column_of(rewards, "rewards", total)
    if weights is not None:
        weights = column_of(weights, "weights", total)
    if arms is not None:
        arms = column_of(arms, "arms", total)

    cdef c.bc_table table = bc_table(NULL, NULL, NULL, NULL, 0)
    cdef c.bc_status status
    cdef size_t bad = 0
    while first < total:
        table.count = count = min(total - first, table_length(learner, rows.source is not None))
        if records is None:
            table.x = rows.read(first, count)
        else:
            if first == read_to:
                read_from = first
                read_to += rows.source.read_some(records.table, first, first + count)
            table.count = count = min(count, read_to - first)
        some_rewards = outcomes(rewards, "rewards", first, count, total)
        table.rewards = doubles(some_rewards)
        if weights is not None:
            some_weights = outcomes(weights, "weights", first, count, total)
            table.weights = doubles(some_weights)
        if arms is not None:
            blocks = learner.labelled.blocks_of(arms[first:first + count], first, skip)
            table.blocks = <c.bc_index*>cnp.PyArray_DATA(blocks)
        if records is not None:
            vectors = records.advance(first - read_from, &table)
            table.x = doubles(vectors)
            table.count = count = extent(vectors, 0)

        if c.bc_round_cost(&learner.core, 4 * count) < LONG_CALL:
            status = c.bc_engine_update_many(&learner.core, &table, first, &bad)
        else:
            with nogil:
                status = c.bc_engine_update_many(&learner.core, &table, first, &bad)
        if status != c.BC_OK:
            check_memory(status)
            raise table_fault(status, &table, rows, first, bad)
        PyErr_CheckSignals()
        first += count


cdef table_fault(c.bc_status status, const c.bc_table* table, Rows rows, Py_ssize_t first,
                 size_t bad):
    row = first + <Py_ssize_t>bad
    if status == c.BC_BAD_FEATURES:
        return faults.bad_features(f"X, row {row},", rows.item(row), c.BC_MAX_MAGNITUDE)
    if status == c.BC_BAD_REWARD:
        return faults.bad_number(f"rewards, row {row},", table.rewards[bad], c.BC_MAX_MAGNITUDE)
    return faults.bad_number(f"weights, row {row},", table.weights[bad], c.BC_MAX_MAGNITUDE)
