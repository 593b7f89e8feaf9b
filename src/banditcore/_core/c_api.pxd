# What the binding uses of csrc/. The headers document it.

from libc.stdint cimport int32_t, int64_t, uint8_t
from numpy.random cimport bitgen_t


cdef extern from "base/parallel.h" nogil:
    enum: BC_MAX_THREADS
    size_t bc_thread_limit()
    void bc_set_thread_limit(size_t limit)


cdef extern from "policy/policy.h" nogil:
    ctypedef int32_t bc_index
    const double BC_MAX_MAGNITUDE
    enum: BC_SKIP
    enum: BC_TALLY_UPDATES
    enum: BC_TALLY_WEIGHT
    enum: BC_TALLY_ORIGIN
    enum: BC_TALLY_OFFSET
    enum: BC_TALLY_REWARD_WEIGHT
    enum: BC_TALLY_COMMON

    ctypedef enum bc_status:
        BC_OK
        BC_NO_MEMORY
        BC_BAD_FEATURES
        BC_BAD_REWARD
        BC_BAD_WEIGHT
        BC_NO_ARM_AVAILABLE
        BC_LOST_PRECISION

    # With SciPy's own signatures, so that the C compiler checks ours against them.
    ctypedef struct bc_lapack_table:
        double (*ddot)(int*, double*, int*, double*, int*) noexcept
        void (*daxpy)(int*, double*, double*, int*, double*, int*) noexcept
        void (*dgemv)(char*, int*, int*, double*, double*, int*, double*, int*, double*, double*,
                      int*) noexcept
        void (*dtpmv)(char*, char*, char*, int*, double*, double*, int*) noexcept
        void (*dgemm)(char*, char*, int*, int*, int*, double*, double*, int*, double*, int*,
                      double*, double*, int*) noexcept
        void (*dtrmm)(char*, char*, char*, char*, int*, int*, double*, double*, int*, double*,
                      int*) noexcept
        void (*dsyrk)(char*, char*, int*, int*, double*, double*, int*, double*, double*,
                      int*) noexcept
        void (*dtpttr)(char*, int*, double*, double*, int*, int*) noexcept
        void (*dpotrf)(char*, int*, double*, int*, int*) noexcept
        void (*dtrtri)(char*, char*, int*, double*, int*, int*) noexcept
    bc_lapack_table bc_lapack

    ctypedef struct bc_matrix:
        double* values
        size_t n, stride

    ctypedef struct bc_kernels:
        const char* name
    const bc_kernels* bc_usable_kernels(size_t rank)

    ctypedef struct bc_shape:
        const bc_kernels* kernels
        bint per_arm
        size_t dim
    bc_shape bc_make_shape(const bc_kernels* kernels, bint per_arm, size_t n_features,
                           bint intercept, double ridge, double intercept_ridge)

    ctypedef struct bc_block:
        int64_t rows

    ctypedef struct bc_ridge:
        bc_shape shape
        size_t n_targets, n_blocks
        bc_block* block
    bint bc_ridge_is_trained(const bc_ridge* model, size_t block)
    int64_t bc_ridge_rows(const bc_ridge* model, size_t block)
    double* bc_ridge_coef(const bc_ridge* model, size_t block, size_t target)
    bc_status bc_ridge_open(bc_ridge* model, size_t block)
    void bc_ridge_read_factor(const bc_ridge* model, size_t block, bc_matrix to)
    void bc_ridge_write_factor(bc_ridge* model, size_t block, bc_matrix source)
    bc_status bc_ridge_forget(bc_ridge* model, size_t first, size_t count, double factor)
    bc_status bc_ridge_merge(bc_ridge* model, const bc_index* blocks, const bc_ridge* other,
                             size_t first, size_t count)

    ctypedef struct bc_table:
        const double* x
        const double* rewards
        const double* weights
        const bc_index* blocks
        size_t count

    ctypedef struct bc_random:
        bitgen_t* generator
        bint first_wins

    ctypedef struct bc_view:
        const bc_index* arms
        size_t count
        double* mean
        double* width

    ctypedef struct bc_trace:
        void (*note)(void* listener, size_t stage, const bc_view* view, const char* step) noexcept
        void* listener

    ctypedef struct bc_ladder:
        double* thresholds
        size_t n_stages

    ctypedef struct bc_settings:
        double alpha, epsilon, gamma, gamma_scale
        double noise, theta_norm, delta, horizon, stage_ratio, patience

    ctypedef struct bc_rule:
        bint uses_widths
    const bc_rule* bc_find_rule(const char* name)

    ctypedef struct bc_policy:
        const bc_rule* rule
        bc_settings settings
        bc_shape widest
        bc_ridge* models
        size_t n_models, n_gaps
        bc_ladder ladder
        double* tally
        size_t n_tally
        bc_random random

    ctypedef enum bc_question:
        BC_SELECT
        BC_RANK
        BC_MEANS
        BC_ESTIMATES
        BC_SCORES
        BC_CHANCES

    ctypedef struct bc_batch:
        bc_question question
        size_t n_rounds, n_arms, depth
        const double* x
        const uint8_t* masks
        size_t mask_stride
        int64_t* arms
        double* values
        double* widths

    size_t bc_policy_n_blocks(const bc_policy* policy)
    bc_status bc_policy_init(bc_policy* policy, const bc_rule* rule, bc_shape shape,
                             size_t n_blocks, const double* thresholds, size_t n_stages)
    ctypedef struct bc_bonus:
        double linear
    bc_bonus bc_policy_bonus(const bc_policy* policy)
    void bc_policy_free(bc_policy* policy)
    void bc_policy_reset(bc_policy* policy)
    bc_status bc_policy_add_arm(bc_policy* policy)
    void bc_policy_remove_arm(bc_policy* policy, size_t arm)
    void bc_policy_close_gaps(bc_policy* policy, const bc_index* gaps)
    bc_status bc_policy_copy_arm(bc_policy* policy, size_t source, size_t target)
    void bc_policy_begin(bc_policy* policy)
    void bc_policy_finish(bc_policy* policy, bint keep_changes)
    void bc_policy_swap_journal(bc_policy* policy)
    bc_status bc_policy_update(bc_policy* policy, const double* x, bc_index block, double reward,
                               double weight)
    bc_status bc_policy_update_many(bc_policy* policy, const bc_table* table, size_t* bad_row)
    double bc_round_cost(const bc_policy* policy, size_t n_arms)
    bc_status bc_policy_select(bc_policy* policy, const double* x, size_t n_arms,
                               const uint8_t* mask, bc_index* arm)
    bc_status bc_policy_explain(bc_policy* policy, const double* x, size_t n_arms,
                                const uint8_t* mask, const bc_trace* trace)
    bc_status bc_policy_draw_coef(bc_policy* policy, double* coef)
    bc_status bc_policy_answer(bc_policy* policy, const bc_batch* batch, size_t* bad_round)


cdef inline int check_memory(bc_status status) except -1:
    if status == BC_NO_MEMORY:
        raise MemoryError("not enough memory; the policy is unchanged")
    return 0
