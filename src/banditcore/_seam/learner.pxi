# The calls that teach a policy. Each is all or nothing.

from cpython.exc cimport PyErr_CheckSignals

# Rows that are grouped by arm at a time.
cdef Py_ssize_t MAX_TABLE = 2**16

cdef str RAISE = "raise"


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


cdef column_of(values, str name, Py_ssize_t count):
    if cnp.PyArray_CheckExact(values) and ndim(values) == 1 and extent(values, 0) == count:
        return values
    return batches.as_column(values, name, count)


cdef class Learner(Store):
    cdef int check_request(self, arms, str name, bint weighted) except -1:
        if self.labelled is None:
            if arms is not None:
                raise TypeError(f"{name} was given, but this policy has one shared model")
        elif arms is None:
            raise TypeError(f"{name} is missing: this policy has a model for each arm")
        if weighted and self.policy.ladder.n_stages:
            raise TypeError(f"{type(self).__name__} takes no weights: its stages count rows")
        return 0

    def update(self, x, reward, arm=None, *, weight=None, unknown=RAISE):
        """Learn the reward of the row x. With a model for each arm, name the arm too."""
        cdef double value = number(reward, "reward")
        cdef double mass = 1 if weight is None else number(weight, "weight")
        cdef bint skip = skips_unknown(unknown)
        self.check_built()
        self.check_request(arm, "arm", mass != 1)
        if arm is not None:
            arm = plain_label(arm, "arm")
        if is_ready(x) and bc_round_cost(&self.policy, 8) < LONG_CALL:
            self.lock.wait()
            self.learn_row(x, value, arm, mass, skip)
            return
        self.lock.acquire()  # one row needs no journal
        names = self._names
        try:
            self.learn_row(self.features(x, "x"), value, arm, mass, skip)
        except BaseException:
            self._names = names
            raise
        finally:
            self.lock.release()

    cdef int learn_row(self, x, double reward, arm, double weight, bint skip) except -1:
        if not is_one_row(x, self.d):
            raise faults.wrong_shape("x", f"({self.d},)", x.shape)
        cdef bc_index block = 0 if arm is None else self.labelled.find(arm)
        if block == BC_SKIP and not skip:
            raise faults.unknown_arm("arm", arm)
        cdef const double* row = doubles(x)
        cdef bc_status status
        if bc_round_cost(&self.policy, 8) < LONG_CALL:
            status = bc_policy_update(&self.policy, row, block, reward, weight)
        else:
            with nogil:
                status = bc_policy_update(&self.policy, row, block, reward, weight)
        if status == BC_OK:
            return 0
        check_memory(status)
        if status == BC_BAD_FEATURES:
            raise faults.bad_features("x", x.reshape(-1), BC_MAX_MAGNITUDE)
        if status == BC_BAD_REWARD:
            raise faults.bad_number("reward", reward, BC_MAX_MAGNITUDE)
        raise faults.bad_number("weight", weight, BC_MAX_MAGNITUDE)

    def _update_many(self, X, rewards, arms, weights, unknown):
        cdef bint skip = skips_unknown(unknown), done = False
        self.check_built()
        self.check_request(arms, "arms", weights is not None)
        self.begin()
        try:
            self.learn_rows(X, rewards, arms, weights, skip)
            done = True
        finally:
            self.finish(done)

    cdef Py_ssize_t table_length(self, bint converted) noexcept:
        cdef Py_ssize_t length = min(MAX_TABLE, slice_length(bc_round_cost(&self.policy, 1)))
        if converted:
            length = min(length, CHUNK // self.d)
        # A bulk update pays O(d**3) for each table.
        return length if self.policy.ladder.n_stages else max(length, 8 * self.d)

    cdef learn_rows(self, X, rewards, arms, weights, bint skip):
        cdef Rows rows = Rows.open(self, X, 2)
        cdef Py_ssize_t total = rows.count, first = 0, count
        if not rows.is_batch(2, self.d):
            raise faults.wrong_shape("X", f"(rows, {self.d})", rows.shape())
        rewards = column_of(rewards, "rewards", total)
        if weights is not None:
            weights = column_of(weights, "weights", total)
        if arms is not None:
            arms = column_of(arms, "arms", total)

        cdef bc_table table = bc_table(NULL, NULL, NULL, NULL, 0)
        cdef bc_status status
        cdef size_t bad = 0
        while first < total:
            table.count = count = min(total - first, self.table_length(rows.source is not None))
            table.x = rows.read(first, count)
            some_rewards = outcomes(rewards, "rewards", first, count, total)
            table.rewards = doubles(some_rewards)
            if weights is not None:
                some_weights = outcomes(weights, "weights", first, count, total)
                table.weights = doubles(some_weights)
            if arms is not None:
                blocks = self.labelled.blocks_of(arms[first:first + count], first, skip)
                table.blocks = <bc_index*>cnp.PyArray_DATA(blocks)

            if bc_round_cost(&self.policy, 4 * count) < LONG_CALL:
                status = bc_policy_update_many(&self.policy, &table, &bad)
            else:
                with nogil:
                    status = bc_policy_update_many(&self.policy, &table, &bad)
            if status != BC_OK:
                check_memory(status)
                raise table_fault(status, &table, rows, first, bad)
            PyErr_CheckSignals()
            first += count

    cdef refit_blocks(self, size_t total, double factor, Learner other, const bc_index* blocks):
        """Merges the other's blocks into these or, with no other, forgets by the factor."""
        cdef size_t length = slice_length(bc_round_cost(&self.policy, 16 * self.policy.widest.dim))
        cdef size_t first = 0, count
        cdef bc_ridge* model = self.policy.models
        cdef const bc_ridge* source = NULL if other is None else other.policy.models
        cdef bc_status status
        bc_policy_begin(&self.policy)
        try:
            while first < total:
                count = min(total - first, length)
                with nogil:
                    if source:
                        status = bc_ridge_merge(model, blocks + first, source, first, count)
                    else:
                        status = bc_ridge_forget(model, first, count, factor)
                check_memory(status)
                if status == BC_LOST_PRECISION:
                    raise ValueError(
                        "the rows learnt are too large beside the ridge for a double to keep both: "
                        "rescale the features, or raise the ridge"
                    )
                PyErr_CheckSignals()
                first += count
        finally:
            bc_policy_finish(&self.policy, first == total)

    def _forget(self, double factor):
        with self._lock:
            self.refit_blocks(self.policy.models.n_blocks, factor, None, NULL)
            self.policy.tally[<int>BC_TALLY_WEIGHT] *= factor
            for i in range(<int>BC_TALLY_REWARD_WEIGHT, <int>BC_TALLY_COMMON):
                self.policy.tally[i] *= factor

    def _merge(self, Learner other not None):
        """The caller has checked that the two differ only in their rows, arms and names."""
        cdef size_t n_own
        first_lock, second_lock = sorted([self._lock, other._lock], key=id)
        with first_lock, second_lock:
            names = columns.common_names(self._names, other._names)
            n_own = self.policy.models.n_blocks
            try:
                blocks = self.blocks_for(other)
                self.refit_blocks(len(blocks), 1, other, <bc_index*>cnp.PyArray_DATA(blocks))
            except BaseException:
                while self.policy.models.n_blocks > n_own:
                    self.remove_block(self.policy.models.n_blocks - 1)
                raise
            self._names = names
            for i in range(<int>BC_TALLY_COMMON):
                self.policy.tally[i] += other.policy.tally[i]

    cdef blocks_for(self, Learner other):
        """The block here of each of the other's arms, which is added if it is new."""
        if self.labelled is None:
            return np.zeros(1, np.int32)
        for label in other.labelled.labels:
            if self.labelled.find(label) == BC_SKIP:
                self.add_block(label)
        return self.labelled.blocks_of(other.labelled.labels, 0, False)


cdef table_fault(bc_status status, const bc_table* table, Rows rows, Py_ssize_t first, size_t bad):
    row = first + <Py_ssize_t>bad
    if status == BC_BAD_FEATURES:
        return faults.bad_features(f"X, row {row},", rows.item(row), BC_MAX_MAGNITUDE)
    if status == BC_BAD_REWARD:
        return faults.bad_number(f"rewards, row {row},", table.rewards[bad], BC_MAX_MAGNITUDE)
    return faults.bad_number(f"weights, row {row},", table.weights[bad], BC_MAX_MAGNITUDE)
