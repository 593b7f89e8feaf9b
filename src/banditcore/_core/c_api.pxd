# What the binding uses of csrc/. The headers document it.

from libc.stdint cimport int32_t, int64_t, uint8_t
from numpy.random cimport bitgen_t


cdef extern from "base/parallel.h" nogil:
    enum: BC_MAX_THREADS
    size_t bc_thread_limit()
    void bc_set_thread_limit(size_t limit)


cdef extern from "base/tuning.h" nogil:
    ctypedef struct bc_named_size:
        const char* name
        size_t* value
    const bc_named_size bc_tuning_by_name[]
    const bc_named_size bc_counts_by_name[]


cdef extern from "engine/engine.h" nogil:
    ctypedef int32_t bc_index
    const double BC_MAX_MAGNITUDE
    enum: BC_SKIP
    enum: BC_ROW_BLOCK

    ctypedef enum bc_status:
        BC_OK
        BC_NO_MEMORY
        BC_BAD_FEATURES
        BC_BAD_REWARD
        BC_BAD_WEIGHT
        BC_NO_ARM_AVAILABLE
        BC_LOST_PRECISION
        BC_BAD_STATE
        BC_INTERRUPTED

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

    enum: BC_WAVES
    ctypedef struct bc_rows:
        const double* first
        size_t stride, length
        const bc_index* picks
        size_t count
    ctypedef struct bc_kernels:
        const char* name
        void (*waves)(const bc_rows* weights, const double* amounts, const double* phases,
                      double* out) noexcept
    const bc_kernels* bc_usable_kernels(size_t rank)

    enum: BC_MAX_ARM_FEATURES
    ctypedef struct bc_catalogue:
        size_t n_features
        uint8_t* groups
    double* bc_terms(const bc_catalogue* catalogue, size_t block)
    bc_status bc_catalogue_reserve(bc_catalogue* catalogue, size_t n_blocks)
    void bc_catalogue_free(bc_catalogue* catalogue)
    void bc_catalogue_write(bc_catalogue* catalogue, size_t block, const double* features)

    ctypedef struct bc_shape:
        const bc_kernels* kernels
        size_t n_features, dim
    bc_shape bc_make_shape(const bc_kernels* kernels, size_t n_features, bint intercept,
                           double ridge, double intercept_ridge)

    ctypedef struct bc_ridge:
        bc_shape shape
        size_t n_blocks
    bint bc_ridge_is_trained(const bc_ridge* model, size_t block)
    int64_t bc_ridge_rows(const bc_ridge* model, size_t block)
    bint bc_ridge_has_low_rank(const bc_ridge* model, size_t block)
    bint bc_ridge_lags(const bc_ridge* model, size_t block)
    size_t bc_ridge_rank(const bc_ridge* model, size_t block)
    void bc_read_low_rank(const bc_ridge* model, size_t block, double* values)
    bc_status bc_write_low_rank(bc_ridge* model, size_t block, size_t rank, bint lags,
                                const double* values)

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

    ctypedef struct bc_layout:
        pass
    const bc_layout bc_shared, bc_per_arm

    ctypedef struct bc_rule:
        bint only_stages, follows_time
    const bc_rule* bc_find_rule(const char* name)

    ctypedef struct bc_stats:
        double updates

    ctypedef struct bc_stages:
        double* thresholds
        size_t count

    ctypedef struct bc_policy:
        bc_stats* stats
        bc_shape shape
        bc_ridge* models
        size_t n_models, n_gaps
        bc_stages stages
        const uint8_t* groups
        bc_catalogue* catalogue
    size_t bc_policy_n_blocks(const bc_policy* policy)

    ctypedef struct bc_engine:
        const bc_rule* rule
        bc_policy policy
        double explore
        bc_random random

    ctypedef struct bc_item:
        const char* name
        size_t length
        bc_ridge* model

    ctypedef enum bc_question:
        BC_SLATES
        BC_MEANS
        BC_ESTIMATES
        BC_SCORES
        BC_CHANCES

    ctypedef enum bc_luck:
        BC_CERTAIN
        BC_DRAWN
        BC_EXPLORED

    ctypedef struct bc_offer:
        size_t n_arms
        const uint8_t* mask
        const bc_index* listed
        size_t n_listed

    ctypedef struct bc_sparse:
        const int64_t* starts
        const bc_index* columns
        const double* values
        double* dense
        size_t capacity

    ctypedef struct bc_batch:
        bc_question question
        size_t n_rounds, k, n_draws
        const double* x
        const bc_sparse* sparse
        bc_offer offer
        size_t mask_stride
        const int64_t* starts
        int64_t* arms
        bc_luck* luck
        double* values
        double* widths

    ctypedef int (*bc_poll)() except -1

    double bc_round_cost(const bc_engine* engine, size_t n_arms)
    double bc_engine_level(const bc_engine* engine)
    double bc_engine_alpha(const bc_engine* engine)
    bc_status bc_engine_init(bc_engine* engine, const bc_rule* rule, const bc_layout* layout,
                             bc_shape shape, size_t n_blocks, const double* thresholds,
                             size_t n_stages)
    void bc_engine_free(bc_engine* engine)
    void bc_engine_reset(bc_engine* engine)
    void bc_engine_begin(bc_engine* engine)
    void bc_engine_finish(bc_engine* engine, bint keep_changes)
    void bc_engine_swap_journal(bc_engine* engine)
    bc_status bc_engine_resize(bc_engine* engine, size_t n_features, bint keep_rows)
    bc_status bc_engine_erase_feature(bc_engine* engine, size_t feature)
    bc_status bc_engine_add_arm(bc_engine* engine)
    bc_status bc_engine_copy_arm(bc_engine* engine, size_t source, size_t target)
    bc_status bc_engine_prepare_arms(bc_engine* engine)
    void bc_engine_change_arm(bc_engine* engine, size_t arm, const double* features)
    void bc_engine_remove_arm(bc_engine* engine, size_t arm)
    void bc_engine_close_gaps(bc_engine* engine, const bc_index* gaps)
    const char* bc_engine_setting(const bc_engine* engine, size_t index)
    void bc_engine_configure(bc_engine* engine, size_t index, double value)
    bint bc_engine_item(const bc_engine* engine, bc_ridge* model, size_t index, bc_item* item)
    void bc_item_read(const bc_item* item, size_t block, double* values)
    bc_status bc_item_write(const bc_item* item, size_t block, const double* values)
    bc_status bc_engine_update(bc_engine* engine, const double* x, bc_index block, double reward,
                               double weight)
    bc_status bc_engine_update_many(bc_engine* engine, const bc_table* table, size_t first,
                                    size_t* bad_row)
    enum: BC_TIMED_ROWS
    bc_status bc_engine_forget(bc_engine* engine, double factor, bc_poll poll)
    bc_status bc_engine_merge(bc_engine* engine, bc_engine* other, const bc_index* blocks,
                              bc_poll poll)
    bc_status bc_engine_select(bc_engine* engine, const double* x, size_t n_arms,
                               const uint8_t* mask, bc_index* arm)
    bint bc_engine_drew(const bc_engine* engine)
    bc_status bc_engine_explain(bc_engine* engine, const double* x, const bc_sparse* sparse,
                                bc_offer offer, const bc_trace* trace)
    bc_status bc_engine_draw_coef(bc_engine* engine, double* coef)
    bc_status bc_engine_answer(bc_engine* engine, const bc_batch* batch, size_t* bad_round)


cdef inline int check_memory(bc_status status) except -1:
    if status == BC_NO_MEMORY:
        raise MemoryError("not enough memory; the policy is unchanged")
    return 0
