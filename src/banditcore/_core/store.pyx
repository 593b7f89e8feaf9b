"""A policy's state, in forms that depend on no back end."""

cimport numpy as cnp
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from banditcore._core cimport c_api as c
from banditcore._core.arrays cimport doubles, new_array
from banditcore._core.c_api cimport bc_matrix, check_memory
from banditcore._core.handle cimport Handle
from banditcore._core.reader cimport Reader

import numpy as np

cnp.import_array()

TALLY_UPDATES = c.BC_TALLY_UPDATES
TALLY_WEIGHT = c.BC_TALLY_WEIGHT
TALLY_ORIGIN = c.BC_TALLY_ORIGIN
TALLY_OFFSET = c.BC_TALLY_OFFSET


cdef class Store(Handle):
    """The caller reads under `_committed`, and writes under `_lock`.

    Arms go by position here. Reading closes no gaps, since it may interrupt a transaction.
    """

    cdef cnp.ndarray blocks(self):
        return np.zeros(1, np.int64) if self.labelled is None else self.labelled.blocks()

    def _backend(self):
        return self.policy.widest.kernels.name.decode()

    def _labels(self):
        return None if self.labelled is None else self.labelled.as_tuple()

    def _names(self):
        """The column names that were given, and those that hold now."""
        return self.reader.given_names, self.reader.names

    def _set_names(self, given_names, names):
        self.reader = Reader(given_names, names)

    def _random_state(self):
        """PCG64's state, and whether it comes from a seed."""
        return self.stream.committed_state(), self.stream.seeded

    def _set_random_state(self, state, bint seeded):
        self.stream.set_state(state, seeded)

    def _configure(self, settings):
        self.policy.settings = settings

    def _alpha(self):
        return c.bc_policy_bonus(&self.policy).linear

    def _tally(self):
        tally = new_array(-1, self.policy.n_tally, cnp.NPY_DOUBLE)
        memcpy(doubles(tally), self.policy.tally, self.policy.n_tally * sizeof(double))
        return tally

    def _set_tally(self, const double[:] tally):
        for i in range(self.policy.n_tally):
            self.policy.tally[i] = tally[i]

    def _model_shapes(self):
        """(targets, coefficients) of each model."""
        return [
            (model.n_targets, model.shape.dim)
            for model in self.policy.models[:self.policy.n_models]
        ]

    def _rows(self, size_t index):
        """The rows of each arm in one model."""
        cdef c.bc_ridge* model = &self.policy.models[index]
        cdef const int64_t[:] blocks = self.blocks()
        rows = new_array(-1, len(blocks), cnp.NPY_INT64)
        for i in range(len(blocks)):
            (<int64_t*>cnp.PyArray_DATA(rows))[i] = c.bc_ridge_rows(model, blocks[i])
        return rows

    def _read_coefs(self, size_t index, positions):
        cdef const int64_t[:] blocks = self.blocks()[positions]
        cdef c.bc_ridge* model = &self.policy.models[index]
        coefs = np.zeros((len(blocks), model.n_targets, model.shape.dim))
        for i in range(len(blocks)):
            if not c.bc_ridge_is_trained(model, blocks[i]):
                continue
            for target in range(model.n_targets):
                memcpy(doubles(coefs) + (i * model.n_targets + target) * model.shape.dim,
                       c.bc_ridge_coef(model, blocks[i], target), model.shape.dim * sizeof(double))
        return coefs

    def _read_factors(self, size_t index, positions):
        """The upper triangles of trained blocks, packed by columns."""
        cdef const int64_t[:] blocks = self.blocks()[positions]
        cdef c.bc_ridge* model = &self.policy.models[index]
        cdef size_t dim = model.shape.dim, size = dim * (dim + 1) // 2
        factors = new_array(len(blocks), size, cnp.NPY_DOUBLE)
        for i in range(len(blocks)):
            packed = bc_matrix(doubles(factors) + i * size, dim, 0)
            c.bc_ridge_read_factor(model, blocks[i], packed)
        return factors

    def _write_blocks(self, size_t index, const int64_t[:] blocks, const int64_t[:] rows,
                      const double[:, :, ::1] coefs, const double[:, ::1] factors):
        """For a new policy. The caller has checked the shapes and the blocks."""
        cdef c.bc_ridge* model = &self.policy.models[index]
        cdef size_t dim = model.shape.dim
        for i in range(len(blocks)):
            check_memory(c.bc_ridge_open(model, blocks[i]))
            c.bc_ridge_write_factor(model, blocks[i], bc_matrix(<double*>&factors[i, 0], dim, 0))
            for target in range(model.n_targets):
                memcpy(c.bc_ridge_coef(model, blocks[i], target), &coefs[i, target, 0],
                       dim * sizeof(double))
            model.block[blocks[i]].rows = rows[i]
