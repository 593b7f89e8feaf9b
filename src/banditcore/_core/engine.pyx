"""The calls that ask a policy about rounds. One that fails leaves the policy as it was."""

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t
from libc.string cimport memset

from banditcore._core cimport c_api as c
from banditcore._core.arrays cimport bytes_of, doubles, extent, is_mask, is_ready, new_array
from banditcore._core.c_api cimport bc_trace, check_memory
from banditcore._core.costs cimport LONG_CALL, slice_length
from banditcore._core.handle cimport begin_short_call, check_built, end_short_call
from banditcore._core.learner cimport Learner
from banditcore._core.rounds cimport (
    MANY_ROUNDS, ONE_OR_MANY, ONE_ROUND, Rounds, Span, is_one_round, open_rounds,
)
from banditcore._core.stream cimport Stream

import numpy as np

from banditcore._inputs import masks
from banditcore._inputs.labels import pad_with_none

cnp.import_array()

ctypedef object (*Asker)(Engine engine, Rounds rounds, argument)

cdef object Candidates = masks.Candidates


cdef class Engine(Learner):
    cdef bint was_certain  # the last decision, so the next one probably is

    def select(self, X, available=None):
        """Return the index of a row of X or, with a model for each arm, a label for context X."""
        cdef c.bc_index arm = -1
        check_built(self)
        if self.records is not None:
            if self.labelled is not None and (available is None or cnp.PyArray_Check(available)):
                self.lock.acquire()
                try:
                    arm = select_at_once(self, self.records.read_record(X, "X"), available)
                    if arm >= 0:
                        return self.label(arm)
                finally:
                    self.lock.release()
        else:
            begin_short_call(self)
            try:
                rows = X if is_ready(X) else self.reader.read_dicts(X)
                if is_ready(rows) and is_one_round(self, rows):
                    arm = select_at_once(self, rows, available)
                    if arm >= 0:
                        return self.label(arm)
            finally:
                end_short_call(self)
        return self.ask(choose, X, available, ONE_ROUND)  # which also explains a failure

    def _select_many(self, X, available):
        return self.ask(choose_each, X, available, MANY_ROUNDS)

    def _rank(self, X, Py_ssize_t k, available):
        return self.ask(rank, X, available, ONE_ROUND, k)

    def _rank_many(self, X, Py_ssize_t k, available):
        return self.ask(rank, X, available, MANY_ROUNDS, k)

    def _means(self, X, candidates):
        return self.ask(values, X, as_candidates(candidates), ONE_OR_MANY, c.BC_MEANS)

    def _scores(self, X, candidates):
        return self.ask(values, X, as_candidates(candidates), ONE_OR_MANY, c.BC_SCORES)

    def _estimate(self, X, candidates):
        return self.ask(estimate, X, as_candidates(candidates), ONE_OR_MANY)

    def _probabilities(self, X, available, Py_ssize_t k, Py_ssize_t draws):
        return self.ask(chances, X, available, ONE_ROUND, (k, draws))

    def _decide(self, X, available, k, Py_ssize_t draws):
        if self.was_certain and k is None and self.records is None and is_ready(X):
            begin_short_call(self)
            try:
                arm = select_if_certain(self, X, available) if is_one_round(self, X) else -1
                if arm >= 0:
                    return self.label(arm), 1.0
            finally:
                end_short_call(self)
        return self.ask(decide, X, available, ONE_ROUND, (k, draws))

    def _explain(self, X, available):
        return self.ask(explain, X, available, ONE_ROUND)

    def _draw_coefs(self):
        with self._lock:
            self.close_gaps()
            model = self.core.policy.models
            coefs = new_array(model.n_blocks, model.shape.dim, cnp.NPY_DOUBLE)
            check_memory(c.bc_engine_draw_coef(&self.core, doubles(coefs)))
        return coefs

    cdef inline label(self, Py_ssize_t arm):
        return arm if self.labelled is None else self.labelled.labels[arm]

    cdef inline labels_of(self, cnp.ndarray arms):
        return arms if self.labelled is None else self.labelled.labels_of(arms)

    cdef ask(self, Asker asker, X, available, Span span, argument=None):
        cdef bint done = False
        check_built(self)
        self.lock.acquire()
        try:
            if asker == chances and type(available) is not Candidates:  # a value for each arm
                self.close_gaps()
            rounds = open_rounds(self, X, available, span)
            if rounds.count > 1:  # one round can only fail before it draws
                self.stream.mark()
            answer = asker(self, rounds, argument)
            done = True
            return answer
        finally:
            self.finish(done)
            self.lock.release()

    cdef int answer(self, Rounds rounds, c.bc_batch whole) except -1:
        """Fills the outputs of `whole`, a slice of the rounds at a time."""
        cdef double cost = c.bc_round_cost(&self.core, max(rounds.size(), 1)) * whole.n_draws
        cdef Py_ssize_t first = 0, count, length = min(slice_length(cost), rounds.most_at_once())
        cdef c.bc_batch part = whole
        cdef c.bc_status status
        cdef size_t bad = 0
        part.mask_stride = rounds.offers.mask_stride()
        part.sparse = rounds.sparse_round()
        while first < rounds.count:
            part.n_rounds = count = min(length, rounds.count - first)
            part.x = rounds.read(first, count)
            part.offer, part.starts = rounds.offers.from_round(first), rounds.offers.starts_from(first)
            if whole.arms:
                part.arms = whole.arms + first * whole.k
            if whole.values:
                part.values = whole.values + first * rounds.n_arms
            if whole.widths:
                part.widths = whole.widths + first * rounds.n_arms
            if cost * count < LONG_CALL:
                status = c.bc_engine_answer(&self.core, &part, &bad)
            else:
                with nogil:
                    status = c.bc_engine_answer(&self.core, &part, &bad)
            rounds.check(status, first + bad)
            if rounds.count > 1:
                PyErr_CheckSignals()
            first += count
        return 0


cdef inline c.bc_index select_at_once(Engine engine, X, available) noexcept:
    """-1 if the round is long, or is not a plain one."""
    cdef bint shared = engine.labelled is None
    cdef Py_ssize_t n_arms = extent(X, 0) if shared else len(engine.labelled.labels)
    cdef c.bc_index arm = -1
    if (
        0 < c.bc_round_cost(&engine.core, n_arms) < LONG_CALL
        and not engine.core.policy.n_gaps
        and (available is None or is_mask(available, n_arms))
        and c.bc_engine_select(&engine.core, doubles(X), n_arms,
                               NULL if available is None else bytes_of(available), &arm) == c.BC_OK
    ):
        return arm
    return -1


cdef inline c.bc_index select_if_certain(Engine engine, X, available) noexcept:
    """As `select_at_once`, but it draws nothing, and is also -1 if the rule wanted to."""
    generator, engine.core.random.generator = engine.core.random.generator, NULL
    cdef c.bc_index arm = select_at_once(engine, X, available)
    engine.core.random.generator = generator
    return -1 if arm < 0 or c.bc_engine_drew(&engine.core) else arm


cdef inline as_candidates(labels):
    return labels if labels is None or type(labels) is Candidates else Candidates(labels)


cdef c.bc_batch batch_for(c.bc_question question, arms=None, values=None,
                          widths=None) noexcept:
    cdef c.bc_batch batch
    memset(&batch, 0, sizeof(batch))
    batch.question, batch.k, batch.n_draws = question, 1, 1
    if arms is not None:
        batch.arms = <int64_t*>cnp.PyArray_DATA(<cnp.ndarray>arms)
    if values is not None:
        batch.values = doubles(values)
    if widths is not None:
        batch.widths = doubles(widths)
    return batch


cdef choose(Engine engine, Rounds rounds, _):
    cdef int64_t arm = 0
    batch = batch_for(c.BC_SLATES)
    batch.arms = &arm
    engine.answer(rounds, batch)
    return engine.label(arm)


cdef choose_each(Engine engine, Rounds rounds, _):
    arms = rounds.new_answers(-1, cnp.NPY_INT64)
    engine.answer(rounds, batch_for(c.BC_SLATES, arms))
    return engine.labels_of(arms)


cdef cnp.ndarray draw_slates(Engine engine, Rounds rounds, Py_ssize_t k, c.bc_luck* luck=NULL):
    k = min(k, rounds.offers.count() if rounds.single else rounds.size())
    arms = rounds.new_answers(k, cnp.NPY_INT64)
    batch = batch_for(c.BC_SLATES, arms)
    batch.k, batch.luck = k, luck
    engine.answer(rounds, batch)
    return arms


cdef rank(Engine engine, Rounds rounds, k):
    arms = draw_slates(engine, rounds, k)
    if rounds.single or (rounds.offers.mask is None and rounds.offers.starts is None):
        return engine.labels_of(arms)
    filled = arms >= 0
    return pad_with_none(engine.labels_of(np.where(filled, arms, arms[:, :1])), filled)


cdef new_values(Rounds rounds):
    if rounds.offers.listed is not None and not rounds.single:
        raise ValueError("candidates are for one round, but X is a batch")
    return rounds.new_answers(rounds.size(), cnp.NPY_DOUBLE)


cdef values(Engine engine, Rounds rounds, question):
    answers = new_values(rounds)
    engine.answer(rounds, batch_for(question, None, answers))
    return rounds.by_arm(answers)


cdef estimate(Engine engine, Rounds rounds, _):
    mean, width = new_values(rounds), new_values(rounds)
    engine.answer(rounds, batch_for(c.BC_ESTIMATES, None, mean, width))
    return rounds.by_arm(mean), rounds.by_arm(width)


cdef slot_chances(Engine engine, Rounds rounds, table, slate, Py_ssize_t draws, Stream source):
    """Adds to a table with a row for each slot: of every arm on offer, or of the slate's own.

    They are exact if `draws` is 0, and otherwise estimated from so many draws from `source`.
    """
    batch = batch_for(c.BC_CHANCES, slate, table)
    batch.k = len(table)
    if draws == 0:
        engine.answer(rounds, batch)
        return table

    cdef Py_ssize_t length = slice_length(c.bc_round_cost(&engine.core, rounds.size() + 8))
    length = max(length, 64, engine.d)  # each slice starts by taking every width
    engine.core.random.generator = source.generator()
    try:
        for first in range(0, draws, length):
            batch.n_draws = min(length, draws - first)
            engine.answer(rounds, batch)
            PyErr_CheckSignals()
    finally:
        engine.core.random.generator = engine.stream.generator()
    return table / draws


cdef inline Stream own_draws(Engine engine, Rounds rounds, Py_ssize_t draws):
    """A stream for this round's estimates, which leaves the policy's alone."""
    return engine.stream.branch(rounds.contents()) if draws else None


cdef chances(Engine engine, Rounds rounds, request):
    k, draws = request
    count = rounds.offers.count()
    table = np.zeros((min(k, count), count))
    table = slot_chances(engine, rounds, table, None, draws, own_draws(engine, rounds, draws))
    return rounds.by_arm(table)


cdef decide(Engine engine, Rounds rounds, request):
    """The arm and its chance or, unless k is None, those of each of k slots."""
    k, draws = request
    cdef c.bc_luck luck = c.BC_DRAWN
    source = own_draws(engine, rounds, draws)
    if draws:  # an estimate can be interrupted
        engine.stream.mark()
    slate = draw_slates(engine, rounds, 1 if k is None else k, &luck)
    engine.was_certain = luck == c.BC_CERTAIN and engine.core.explore == 0
    cdef Py_ssize_t slot, count = rounds.offers.count()
    cdef double most = 1 - engine.core.explore + engine.core.explore / count
    chance = new_array(-1, len(slate), cnp.NPY_DOUBLE)
    for slot in range(len(slate)):
        doubles(chance)[slot] = most if luck == c.BC_CERTAIN else 0
    if luck != c.BC_CERTAIN:
        chance = slot_chances(engine, rounds, chance, slate, draws, source)
    if draws and luck == c.BC_DRAWN:  # the real draw counts too, so an estimate is never 0
        chance = (chance * draws + most) / (draws + 1)
        # Nor is it 1, which would tell a log that the other arms had no chance.
        if count > 1 and c.bc_engine_alpha(&engine.core) != 0:
            most = min(most, (draws + 0.5) / (draws + 1))
    for slot in range(len(slate)):  # a sum can round up
        doubles(chance)[slot] = min(most, doubles(chance)[slot])
    if k is None:
        return engine.label((<int64_t*>cnp.PyArray_DATA(slate))[0]), doubles(chance)[0]
    return engine.labels_of(slate), chance


cdef copy_of(const void* data, cnp.npy_intp length, int dtype):
    return cnp.PyArray_SimpleNewFromData(1, &length, dtype, <void*>data).copy()


cdef void note_step(void* steps, size_t stage, const c.bc_view* view,
                    const char* step) noexcept with gil:
    try:
        entry = (
            stage,
            copy_of(view.arms, view.count, cnp.NPY_INT32).astype(np.int64),
            copy_of(view.mean, view.count, cnp.NPY_DOUBLE),
            copy_of(view.width, view.count, cnp.NPY_DOUBLE),
            step.decode(),
        )
    except BaseException as error:  # it cannot pass through C
        entry = error
    (<list>steps).append(entry)


cdef explain(Engine engine, Rounds rounds, _):
    steps = []
    cdef c.bc_trace trace = bc_trace(note_step, <void*>steps)
    cdef const double* x = rounds.read(0, 1)
    cdef const c.bc_sparse* sparse = rounds.sparse_round()
    cdef c.bc_offer offer = rounds.offers.from_round(0)
    cdef c.bc_status status
    with nogil:
        status = c.bc_engine_explain(&engine.core, x, sparse, offer, &trace)
    rounds.check(status, 0)
    for entry in steps:
        if isinstance(entry, BaseException):
            raise entry
    thresholds = engine.core.policy.stages.thresholds
    level = c.bc_engine_level(&engine.core)
    return [
        (stage + 1, engine.labels_of(arms), level + mean, width, thresholds[stage], step)
        for stage, arms, mean, width, step in steps
    ]
