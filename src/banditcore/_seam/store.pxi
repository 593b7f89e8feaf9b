# A policy's memory: its C state, its arms, its column names, and their portable form.

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.string cimport memcpy

# Numbers in the factors of one model: 16 GiB.
MAX_MODEL_SIZE = 2**31


cdef bitgen_t* generator_of(bit_generator) except NULL:
    return <bitgen_t*>PyCapsule_GetPointer(bit_generator.capsule, "BitGenerator")


def check_size(n_arms, dim):
    if n_arms > MAX_ARMS:
        raise ValueError(f"arms: {n_arms:,} is past the limit of {MAX_ARMS:,} arms")
    if n_arms * dim * (dim + 1) // 2 > MAX_MODEL_SIZE:
        raise ValueError(
            f"arms and n_features: {n_arms:,} models of {dim:,} coefficients are past the limit "
            f"of {MAX_MODEL_SIZE:,} stored numbers"
        )


cdef class Store:
    cdef bc_policy policy
    cdef Py_ssize_t d  # n_features, or -1 until __init__
    cdef Arms labelled  # None when shared
    cdef Lock lock
    cdef readonly object _bit_generator
    cdef public object _names
    cdef object names_before
    cdef object __weakref__

    def __cinit__(self):
        self.d = -1
        self.lock = Lock()

    def __init__(self, str rule, str backend, Py_ssize_t n_features, arms, bint intercept,
                 double ridge, double intercept_ridge, thresholds, bit_generator, bint first_wins):
        if self.policy.rule:
            raise RuntimeError("a policy is built once; call reset() to start it afresh")
        cdef bc_shape shape = bc_make_shape(
            bc_usable_kernels(usable_backends().index(backend)), arms is not None, n_features,
            intercept, ridge, intercept_ridge,
        )
        if arms is not None:
            self.labelled = Arms()
            for label in arms:
                self.labelled.add(label)
        steps = np.array(thresholds, dtype=np.float64)
        check_memory(bc_policy_init(&self.policy, bc_find_rule(rule.encode()), shape,
                                    1 if arms is None else len(arms), doubles(steps), len(steps)))
        self._bit_generator = bit_generator
        self.policy.random = bc_random(generator_of(bit_generator), first_wins)
        self.d = n_features

    def __dealloc__(self):
        bc_policy_free(&self.policy)

    cdef int check_built(self) except -1:
        if self.d < 0:
            raise RuntimeError("the policy's __init__ has not run")
        return 0

    cdef int begin(self) except -1:
        """Takes the lock. What happens to the models and the names until `finish` can be undone."""
        self.check_built()
        self.lock.acquire()
        self.names_before = self._names
        bc_policy_begin(&self.policy)
        return 0

    cdef int finish(self, bint keep_changes) except -1:
        bc_policy_finish(&self.policy, keep_changes)
        if not keep_changes:
            self._names = self.names_before
        return self.lock.release()

    @property
    def _lock(self):
        self.check_built()
        return self.lock

    @property
    def _per_arm(self):
        return self.labelled is not None

    cdef cnp.ndarray features(self, X, str name, Py_ssize_t first_row=0):
        """The caller holds the lock, and puts the names back if its call fails."""
        if not is_simple(X):
            X, self._names = columns.read_features(X, self._names, name, first_row)
        return made_ready(X)

    cdef Arms own_arms(self):
        if self.labelled is None:
            raise TypeError("this policy has one shared model, and no arms: build it with arms=")
        return self.labelled

    cdef add_block(self, label):
        check_size(self.policy.models.n_blocks + 1, self.policy.models.shape.dim)
        check_memory(bc_policy_add_arm(&self.policy))
        try:
            self.labelled.add(label)
        except MemoryError:
            self.free_block(self.policy.models.n_blocks - 1)
            raise

    cdef remove_block(self, Py_ssize_t block):
        self.labelled.remove(block)
        self.free_block(block)

    cdef free_block(self, bc_index block):
        bc_policy_remove_arm(&self.policy, block)
        bc_policy_close_gaps(&self.policy, &block)

    def _add_arm(self, label):
        label = labels.as_label(label, "label")
        with self._lock:
            if self.own_arms().find(label) != BC_SKIP:
                raise ValueError(f"label {label!r} is already an arm")
            self.add_block(label)

    def _remove_arm(self, label):
        with self._lock:
            self.remove_block(self.own_arms().block_of(label, "label"))

    def _copy_arm(self, source, target):
        with self._lock:
            arms = self.own_arms()
            check_memory(bc_policy_copy_arm(&self.policy, arms.block_of(source, "source"),
                                            arms.block_of(target, "target")))

    def _reset(self):
        with self._lock:
            bc_policy_reset(&self.policy)

    # The caller of each method below holds the lock.

    def _backend(self):
        return self.policy.widest.kernels.name.decode()

    def _labels(self):
        return None if self.labelled is None else self.labelled.as_tuple()

    def _configure(self, settings):
        self.policy.settings = settings

    def _alpha(self):
        return bc_policy_bonus(&self.policy).linear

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
        """The rows in each block of one model."""
        cdef bc_ridge* model = &self.policy.models[index]
        rows = new_array(-1, model.n_blocks, cnp.NPY_INT64)
        for block in range(model.n_blocks):
            (<int64_t*>cnp.PyArray_DATA(rows))[block] = bc_ridge_rows(model, block)
        return rows

    def _read_coefs(self, size_t index, const int64_t[:] blocks):
        cdef bc_ridge* model = &self.policy.models[index]
        coefs = np.zeros((len(blocks), model.n_targets, model.shape.dim))
        for i in range(len(blocks)):
            for target in range(model.n_targets if bc_ridge_is_trained(model, blocks[i]) else 0):
                memcpy(doubles(coefs) + (i * model.n_targets + target) * model.shape.dim,
                       bc_ridge_coef(model, blocks[i], target), model.shape.dim * sizeof(double))
        return coefs

    def _read_factors(self, size_t index, const int64_t[:] blocks):
        """The upper triangles of trained blocks, packed by columns."""
        cdef bc_ridge* model = &self.policy.models[index]
        cdef size_t dim = model.shape.dim, size = dim * (dim + 1) // 2
        factors = new_array(len(blocks), size, cnp.NPY_DOUBLE)
        for i in range(len(blocks)):
            bc_ridge_read_factor(model, blocks[i], bc_matrix(doubles(factors) + i * size, dim, 0))
        return factors

    def _write_blocks(self, size_t index, const int64_t[:] blocks, const int64_t[:] rows,
                      const double[:, :, ::1] coefs, const double[:, ::1] factors):
        """The caller has checked the shapes and the blocks."""
        cdef bc_ridge* model = &self.policy.models[index]
        cdef size_t dim = model.shape.dim
        for i in range(len(blocks)):
            check_memory(bc_ridge_open(model, blocks[i]))
            bc_ridge_write_factor(model, blocks[i], bc_matrix(<double*>&factors[i, 0], dim, 0))
            for target in range(model.n_targets):
                memcpy(bc_ridge_coef(model, blocks[i], target), &coefs[i, target, 0],
                       dim * sizeof(double))
            model.block[blocks[i]].rows = rows[i]
