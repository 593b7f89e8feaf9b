"""The rounds that a policy is asked about: their features and offers."""

cimport cython
cimport numpy as cnp

from banditcore._core cimport c_api as c
from banditcore._core.arrays cimport doubles, extent, ndim, new_array
from banditcore._core.c_api cimport check_memory
from banditcore._core.costs cimport CHUNK
from banditcore._core.handle cimport Handle
from banditcore._core.offers cimport Offers
from banditcore._core.reader cimport Reader
from banditcore._core.rows cimport open_rows
from banditcore._core.sparse cimport SparseRounds

from banditcore import _checks
from banditcore._inputs import batches, faults

cnp.import_array()

cdef Py_ssize_t MAX_ARMS = _checks.MAX_ARMS


cdef Rounds open_rounds(Handle handle, X, available, Span span):
    """The caller holds the lock. Unless the arms on offer are listed, it closes the gaps."""
    cdef Rounds rounds = Rounds.__new__(Rounds)
    rounds.per_arm = handle.labelled is not None
    # Other readers make their own features of X.
    may_be_sparse = not (rounds.per_arm or cnp.PyArray_Check(X)) and type(handle.reader) is Reader
    stacked = batches.large_sparse_rounds(X) if may_be_sparse else None
    if stacked is None:
        open_dense(rounds, handle, X, span)
    else:
        open_sparse(rounds, handle, stacked, span)

    if rounds.per_arm:
        rounds.n_arms = handle.labelled.count()
    if rounds.count and not 0 < rounds.n_arms <= MAX_ARMS:
        raise faults.wrong_arm_count(rounds.n_arms, rounds.per_arm, MAX_ARMS)
    rounds.available, rounds.offers = available, Offers.__new__(Offers)
    rounds.offers.arms, rounds.offers.n_arms = handle.labelled, rounds.n_arms
    if available is not None and rounds.count:
        rounds.offers.read(available, None if rounds.single else rounds.count, X)
    if rounds.offers.listed is None:
        handle.close_gaps()
    return rounds


cdef inline int open_dense(Rounds rounds, Handle handle, X, Span span) except -1:
    cdef int batch_ndim = 2 if rounds.per_arm else 3
    if handle.records is not None:
        X = handle.records.read_rounds(X, span != MANY_ROUNDS, span != ONE_ROUND)
    rows = rounds.rows = open_rows(handle.reader, X, 0 if span == ONE_ROUND else batch_ndim)
    if span != ONE_ROUND and rows.is_batch(batch_ndim, handle.d):
        rounds.count = rows.count
        rounds.n_arms = extent(rows.array, 1) if ndim(rows.array) == 3 else 0
    elif span != MANY_ROUNDS and is_one_round(handle, rows.array):
        rounds.single, rounds.count, rounds.n_arms = True, 1, rows.count
    else:
        raise faults.wrong_shape("X", wanted_shapes(handle, span), rows.shape())
    return 0


cdef int open_sparse(Rounds rounds, Handle handle, stacked, Span span) except -1:
    matrix, shape = stacked
    rounds.single = len(shape) == 2
    if shape[-1] != handle.d or span == (MANY_ROUNDS if rounds.single else ONE_ROUND):
        raise faults.wrong_shape("X", wanted_shapes(handle, span), shape)
    rounds.count, rounds.n_arms = 1 if rounds.single else shape[0], shape[-2]
    rounds.sparse = SparseRounds(matrix, rounds.n_arms)
    return 0


@cython.final
@cython.no_gc
cdef class Rounds:
    """The checked input of a question."""

    cdef const double* read(self, Py_ssize_t first, Py_ssize_t count) except NULL:
        if self.sparse is not None:
            return self.sparse.move_to(first)
        return doubles(self.rows.array) if self.single else self.rows.read(first, count)

    cdef const c.bc_sparse* sparse_round(self) noexcept:
        """NULL if the rounds are dense. Otherwise it is always the round that was last read."""
        return NULL if self.sparse is None else &self.sparse.round

    cdef Py_ssize_t most_at_once(self) noexcept:
        """The rounds that one `read` may ask for."""
        if self.sparse is not None:
            return 1
        if self.rows.source is None:
            return self.count
        return 1 + CHUNK // cnp.PyArray_SIZE(self.rows.array)

    cdef contents(self):
        """Bytes that tell a single round from others."""
        if self.sparse is not None:
            return self.sparse.contents()
        return self.rows.array + 0.0  # in which -0.0 is 0.0

    cdef Py_ssize_t size(self) noexcept:
        """The most arms that a round has to look at."""
        return self.n_arms if self.offers.listed is None else self.offers.longest

    cdef by_arm(self, values):
        return self.offers.by_arm(values, self.available)

    cdef cnp.ndarray new_answers(self, Py_ssize_t length, int dtype):
        return new_array(-1 if self.single else self.count, length, dtype)

    cdef int check(self, c.bc_status status, Py_ssize_t index) except -1:
        if status == c.BC_OK:
            return 0
        check_memory(status)
        where = "" if self.single else f", {'row' if self.per_arm else 'round'} {index},"
        if status == c.BC_NO_ARM_AVAILABLE:
            raise ValueError(f"available{where} leaves no arm to choose")
        if self.sparse is not None:
            row, x = self.sparse.longest_row(index)
            name = f"X{where}".removesuffix(",")
            raise faults.bad_features(f"{name}, row {row},", x, c.BC_MAX_MAGNITUDE)
        x = self.rows.array if self.single else self.rows.item(index)
        if self.per_arm:
            x = x.reshape(-1)
        raise faults.bad_features(f"X{where}", x, c.BC_MAX_MAGNITUDE)


cdef str wanted_shapes(Handle handle, Span span):
    if handle.labelled is None:
        one, many = f"(arms, {handle.d})", f"(rounds, arms, {handle.d})"
    else:
        one, many = f"({handle.d},)", f"(rows, {handle.d})"
    return {ONE_ROUND: one, MANY_ROUNDS: many, ONE_OR_MANY: f"{one} or {many}"}[span]
