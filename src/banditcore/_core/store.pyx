"""A policy's state, in forms that depend on no back end."""

cimport numpy as cnp
from libc.math cimport NAN
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from banditcore._core cimport c_api as c
from banditcore._core.arrays cimport doubles, new_array
from banditcore._core.c_api cimport check_memory
from banditcore._core.handle cimport Handle
from banditcore._core.reader cimport Reader

import numpy as np

cnp.import_array()


cdef class Store(Handle):
    """The caller reads under `_committed`, and writes under `_lock`.

    Arms go by position here. Reading closes no gaps, since it may interrupt a transaction.
    """

    cdef cnp.ndarray blocks(self):
        return np.zeros(1, np.int64) if self.labelled is None else self.labelled.blocks()

    cdef c.bc_ridge* model_at(self, index) noexcept:
        return NULL if index is None else &self.core.policy.models[<size_t>index]

    cdef c.bc_item item(self, str name, model) except *:
        cdef c.bc_item item
        cdef size_t index = 0
        cdef bytes wanted = name.encode()
        while c.bc_engine_item(&self.core, self.model_at(model), index, &item):
            if <bytes>item.name == wanted:
                return item
            index += 1
        raise KeyError(name)

    def _backend(self):
        return self.core.policy.shape.kernels.name.decode()

    def _labels(self):
        return None if self.labelled is None else self.labelled.as_tuple()

    def _names(self):
        """The column names that were given, and those that hold now."""
        return self.reader.given_names, self.reader.names

    def _set_names(self, given_names, names):
        self.reader = Reader(given_names, names)

    def _encoder(self):
        """None with n_features. Only a copy may outlast the lock."""
        return None if self.records is None else self.records.committed()

    def _set_encoder(self, encoder):
        """For a new policy."""
        cdef bint done = False
        self.begin()
        try:
            self.records.use(encoder)
            self.records.fit_model(False)
            done = True
        finally:
            self.finish(done)

    def _arm_features(self):
        """A row for each arm, in a policy with a catalogue."""
        cdef const int64_t[:] blocks = self.blocks()
        cdef size_t width = self.catalogue.n_features
        features = new_array(len(blocks), width, cnp.NPY_DOUBLE)
        for i in range(len(blocks)):
            memcpy(doubles(features) + i * width, c.bc_terms(&self.catalogue, blocks[i]),
                   width * sizeof(double))
        return features

    def _random_state(self):
        """PCG64's state, and whether it comes from a seed."""
        return self.stream.committed_state(), self.stream.seeded

    def _set_random_state(self, state, bint seeded):
        self.stream.set_state(state, seeded)

    def _configure(self, parameters):
        """Gives the rule those that it declares as settings."""
        self.core.explore = parameters["explore"]
        cdef size_t index = 0
        while c.bc_engine_setting(&self.core, index):
            value = parameters[c.bc_engine_setting(&self.core, index).decode()]
            c.bc_engine_configure(&self.core, index, NAN if value is None else value)
            index += 1

    def _alpha(self):
        return c.bc_engine_alpha(&self.core)

    def _stage_thresholds(self):
        cdef c.bc_stages* stages = &self.core.policy.stages
        return [threshold for threshold in stages.thresholds[:stages.count]]

    def _n_models(self):
        return self.core.policy.n_models

    def _rows(self, size_t model):
        """The rows of each arm in one model."""
        cdef const int64_t[:] blocks = self.blocks()
        cdef const c.bc_ridge* ridge = self.model_at(model)
        rows = new_array(-1, len(blocks), cnp.NPY_INT64)
        for i in range(len(blocks)):
            (<int64_t*>cnp.PyArray_DATA(rows))[i] = c.bc_ridge_rows(ridge, blocks[i])
        return rows

    def _lengths(self, model=None):
        """The length of each named item of the policy's state, or of one block of a model."""
        cdef c.bc_item item
        cdef size_t index = 0
        lengths = {}
        while c.bc_engine_item(&self.core, self.model_at(model), index, &item):
            lengths[item.name.decode()] = item.length
            index += 1
        return lengths

    def _read(self, str name):
        item = self.item(name, None)
        values = new_array(-1, item.length, cnp.NPY_DOUBLE)
        c.bc_item_read(&item, 0, doubles(values))
        return values

    def _read_blocks(self, str name, size_t model, positions=slice(None)):
        """A row for each of these arms, which is zeros if the arm is untrained."""
        item = self.item(name, model)
        cdef const int64_t[:] blocks = self.blocks()[positions]
        values = np.zeros((len(blocks), item.length))
        for i in range(len(blocks)):
            if c.bc_ridge_is_trained(item.model, blocks[i]):
                c.bc_item_read(&item, blocks[i], doubles(values) + i * item.length)
        return values

    def _read_low_ranks(self, size_t model, positions):
        """For these trained arms: each one's rank, or 0 if it has a factor; whether it has the old
        prior; and the rows of all their low ranks."""
        cdef const c.bc_ridge* ridge = self.model_at(model)
        cdef const int64_t[:] blocks = self.blocks()[positions]
        cdef int64_t[::1] ranks = np.zeros(len(blocks), np.int64), lags = ranks.copy()
        cdef size_t first = 0, dim = ridge.shape.dim
        for i in range(len(blocks)):
            if c.bc_ridge_has_low_rank(ridge, blocks[i]):
                ranks[i] = c.bc_ridge_rank(ridge, blocks[i])
                lags[i] = c.bc_ridge_lags(ridge, blocks[i])
        values = new_array(np.sum(ranks), dim, cnp.NPY_DOUBLE)
        for i in range(len(blocks)):
            if ranks[i]:
                c.bc_read_low_rank(ridge, blocks[i], doubles(values) + first * dim)
                first += ranks[i]
        return np.asarray(ranks), np.asarray(lags), values

    # These three are for a new policy, and say whether it can hold the values. The caller has checked
    # the shapes and the blocks.

    def _write(self, str name, const double[::1] values):
        item = self.item(name, None)
        return c.bc_item_write(&item, 0, &values[0]) == c.BC_OK

    def _write_blocks(self, str name, size_t model, const int64_t[:] blocks,
                      const double[:, ::1] values):
        item = self.item(name, model)
        for i in range(len(blocks)):
            status = c.bc_item_write(&item, blocks[i], &values[i, 0])
            check_memory(status)
            if status != c.BC_OK:
                return False
        return True

    def _write_low_ranks(self, size_t model, const int64_t[:] blocks, const int64_t[:] ranks,
                         const int64_t[:] lags, const double[:, ::1] values):
        cdef size_t first = 0
        for i in range(len(blocks)):
            if ranks[i]:
                status = c.bc_write_low_rank(self.model_at(model), blocks[i], ranks[i], lags[i],
                                             &values[first, 0])
                check_memory(status)
                if status != c.BC_OK:
                    return False
                first += ranks[i]
        return True
