"""The owner of a policy's C state and of its parts, and the transactions that span them."""

cimport cython
cimport numpy as cnp

from banditcore._core cimport c_api as c
from banditcore._core.arms cimport Arms
from banditcore._core.arrays cimport doubles
from banditcore._core.c_api cimport check_memory
from banditcore._core.lock cimport Lock
from banditcore._core.reader cimport Reader
from banditcore._core.records cimport new_records, width_of
from banditcore._core.stream cimport Stream

import numpy as np

from banditcore._core.arms import check_size
from banditcore._core.runtime import usable_backends
from banditcore._inputs import labels

cnp.import_array()


cdef class Handle:
    def __cinit__(self):
        self.d = -1
        self.lock = Lock()

    def __init__(self, str rule, str backend, Py_ssize_t n_features, arms, names, bint intercept,
                 double ridge, double intercept_ridge, thresholds, bit_generator, bint seeded,
                 bint first_wins, encoder, catalogue):
        if self.core.rule:
            raise RuntimeError("a policy is built once; call reset() to start it afresh")
        cdef const c.bc_rule* found = c.bc_find_rule(rule.encode())
        if found == NULL:
            raise ValueError(f"the C core has no rule named {rule!r}")
        cdef c.bc_shape shape = c.bc_make_shape(
            c.bc_usable_kernels(usable_backends().index(backend)), n_features, intercept,
            ridge, intercept_ridge,
        )
        if arms is not None:
            self.labelled = Arms(arms)
            self.labelled.core = &self.core
        if catalogue is not None:
            self.start_catalogue(catalogue.encoder, catalogue.features)
        steps = np.array(thresholds, dtype=np.float64)
        layout = &c.bc_shared if arms is None else &c.bc_per_arm
        check_memory(c.bc_engine_init(&self.core, found, layout, shape,
                                      1 if arms is None else len(arms), doubles(steps), len(steps)))
        if encoder is None:
            self.reader = Reader(names, names)
        else:
            self.reader = self.records = new_records(encoder, &self.core, self.labelled)
        self.stream = Stream(bit_generator, seeded)
        self.core.random.generator = self.stream.generator()
        self.core.random.first_wins = first_wins
        self.d = n_features

    def __dealloc__(self):
        c.bc_engine_free(&self.core)
        c.bc_catalogue_free(&self.catalogue)

    cdef int start_catalogue(self, encoder, const double[:, ::1] features) except -1:
        cdef const unsigned char[:] groups = encoder.groups
        assert len(groups) == features.shape[1] <= c.BC_MAX_ARM_FEATURES
        self.catalogue.n_features = len(groups)
        for k in range(len(groups)):
            self.catalogue.groups[k] = groups[k]
        check_memory(c.bc_catalogue_reserve(&self.catalogue, len(features)))
        for block in range(len(features)):
            c.bc_catalogue_write(&self.catalogue, block, &features[block, 0])
        self.core.policy.catalogue, self._arm_encoder = &self.catalogue, encoder
        return 0

    @property
    def _lock(self):
        """For `with`, around a change."""
        check_built(self)
        return self.lock

    @property
    def _committed(self):
        """For `with`, around a look at the state."""
        check_built(self)
        return Committed(self)

    @property
    def _per_arm(self):
        return self.labelled is not None

    # The caller of each cdef method holds the lock.

    cdef Arms own_arms(self):
        if self.labelled is None:
            raise TypeError("this policy has one shared model, and no arms: build it with arms=")
        return self.labelled

    cdef int close_gaps(self) except -1:
        """Makes each arm's block its position. Not during a transaction."""
        if self.core.policy.n_gaps:
            self.labelled.close_gaps()
        return 0

    cdef int begin(self) except -1:
        """Whatever is learnt or added from here to `finish` can be taken back."""
        c.bc_engine_begin(&self.core)
        self.uncommitted = True
        return 0

    cdef int finish(self, bint keep_changes) except -1:
        """Also ends a call that failed before `begin`."""
        if self.uncommitted:
            c.bc_engine_finish(&self.core, keep_changes)
        self.uncommitted = False
        self.d = width_of(&self.core)
        if not keep_changes and self.labelled is not None:
            self.labelled.drop_extra_labels()
        self.stream.finish(keep_changes)
        return self.finish_reading(keep_changes)

    cdef int finish_reading(self, bint keep_changes) except -1:
        """Until there is a row, columns have no order to protect, and a typo must not stick."""
        if self.records is not None:
            return self.records.finish(keep_changes)
        return self.reader.finish(keep_changes and self.core.policy.stats.updates > 0)

    def _add_arms(self, list given, str name, const double[:, ::1] features=None):
        """With a catalogue, `features` has a row for each."""
        cdef bint done = False
        assert (features is None) == (self._arm_encoder is None)
        given = [labels.as_label(label, name) for label in given]
        with self._lock:
            arms = self.own_arms()
            if self.records is not None:
                check_size(arms.count() + len(given), self.records.encoder.max_features + 1,
                           features is not None)
            self.begin()
            try:
                for i, label in enumerate(given):
                    if arms.find(label) != c.BC_SKIP:
                        raise ValueError(f"label {label!r} is already an arm")
                    arms.add(label, NULL if features is None else &features[i, 0])
                done = True
            finally:
                self.finish(done)

    def _change_arms(self, list given, str name, const double[:, ::1] features not None):
        with self._lock:
            arms = self.own_arms()
            blocks = [arms.block_of(label, name) for label in given]
            check_memory(c.bc_engine_prepare_arms(&self.core))
            for i in range(len(blocks)):
                c.bc_engine_change_arm(&self.core, blocks[i], &features[i, 0])

    def _remove_arms(self, list given, str name):
        with self._lock:
            arms = self.own_arms()
            gone = {arms.labels[arms.block_of(label, name)]: None for label in given}
            kept = None if self.records is None else self.records.kept
            lessons = None if kept is None else kept.without_arms(gone)
            arms.remove(list(gone))
            if kept is not None:
                kept.lessons = lessons

    def _copy_arm(self, source, target):
        with self._lock:
            arms = self.own_arms()
            source, target = arms.block_of(source, "source"), arms.block_of(target, "target")
            kept = None if self.records is None else self.records.kept
            if kept is not None:
                lessons = kept.with_arm_copied(arms.labels[source], arms.labels[target])
            check_memory(c.bc_engine_copy_arm(&self.core, source, target))
            if kept is not None:
                kept.lessons = lessons

    def _widen(self, Py_ssize_t n_features):
        cdef bint done = False
        with self._lock:
            self.close_gaps()
            check_size(self.core.policy.models.n_blocks,
                       self.core.policy.models.shape.dim + n_features - self.d,
                       self._arm_encoder is not None)
            self.begin()
            try:
                check_memory(c.bc_engine_resize(&self.core, n_features, True))
                done = True
            finally:
                self.finish(done)

    def _reset(self):
        cdef bint done = False
        with self._lock:
            if self.records is None:
                c.bc_engine_reset(&self.core)
                self.reader.reset()
                return
            self.begin()
            try:
                self.records.reset()
                done = True
            finally:
                self.finish(done)


@cython.final
cdef class Committed:
    """Holds the lock, and shows the policy as the last finished call left it.

    If this thread has the lock already, a signal handler has interrupted a call, and that call's
    changes are hidden meanwhile. Only the methods of Store may be used.
    """

    cdef Handle handle
    cdef bint locked, swapped

    def __cinit__(self, Handle handle not None):
        self.handle = handle

    def __enter__(self):
        self.locked = not self.handle.lock.is_held_here()
        if self.locked:
            self.handle.lock.acquire()
        self.swapped = self.handle.uncommitted
        if self.swapped:
            self.swap()

    def __exit__(self, *error):
        if self.swapped:
            self.swap()
        if self.locked:
            self.handle.lock.release()

    cdef void swap(self) noexcept:
        c.bc_engine_swap_journal(&self.handle.core)
        self.handle.uncommitted = not self.handle.uncommitted
