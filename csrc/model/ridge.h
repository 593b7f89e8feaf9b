/* The ridge model: one block when shared, one for each arm otherwise.
 *
 * A block holds a factor U of inv(V), where V = ridge + sum(w * outer(x, x)), and the coefficients
 * inv(V) @ sum(w * target * x) for each of its targets. Memory is taken only when it is needed:
 * an untrained block has no factor, and a blank model has no tables at all.
 *
 * With an intercept, U's last column is kept apart as the block's "edge", and "factor" is the rest:
 * width**2 = norm(x @ factor)**2 + ([x, 1] @ edge)**2. The edge is cheap to take exactly, so widths
 * can be bounded as tightly as without an intercept, however small its ridge. */
#ifndef BC_RIDGE_H
#define BC_RIDGE_H

#include "model/shape.h"

#define BC_MAX_TARGETS 2

typedef struct {
    int64_t rows;
    int64_t rows_at_ceiling, rows_at_sketch; /* when each was last computed */
    size_t widths_since_ceiling, widths_since_sketch;
    bool in_journal;
} bc_block;

typedef struct bc_saved_block bc_saved_block;

typedef struct {
    bc_shape shape;
    size_t n_targets, n_blocks, capacity;
    double **factor;
    double *coef;    /* for each block, a padded row for each target, then the edge */
    double *ceiling; /* at least the factor's spectral norm */
    void **sketch;   /* or NULL */
    bc_block *block;

    bool journaling;
    bc_saved_block *journal;
    size_t saved_n_blocks;
} bc_ridge;

static inline bool bc_ridge_is_blank(const bc_ridge *model) { return model->capacity == 0; }

static inline bool bc_ridge_is_trained(const bc_ridge *model, size_t block) {
    return !bc_ridge_is_blank(model) && model->factor[block];
}

static inline int64_t bc_ridge_rows(const bc_ridge *model, size_t block) {
    return bc_ridge_is_blank(model) ? 0 : model->block[block].rows;
}

static inline size_t bc_ridge_coef_size(const bc_ridge *model) {
    return (model->n_targets + bc_has_intercept(&model->shape)) * model->shape.stride;
}

static inline size_t bc_ridge_factor_size(const bc_ridge *model) {
    return bc_factor_size(model->shape.kernels->lanes, model->shape.n_features);
}

static inline double *bc_ridge_coef(const bc_ridge *model, size_t block, size_t target) {
    return model->coef + block * bc_ridge_coef_size(model) + target * model->shape.stride;
}

static inline double *bc_ridge_edge(const bc_ridge *model, size_t block) {
    return bc_ridge_coef(model, block, model->n_targets);
}

/* storage.c: blocks, their memory and their portable form */

/* Frees every block, which leaves the model blank. */
void bc_ridge_clear(bc_ridge *model);

/* Makes room, so that n_blocks can be raised this far. */
bc_status bc_ridge_reserve(bc_ridge *model, size_t n_blocks);

/* Takes out untrained blocks, listed in ascending order. The others move down, in their order. */
void bc_ridge_close_gaps(bc_ridge *model, const bc_index *gaps, size_t count);

/* Must succeed before a block is changed. Nothing that follows can fail. */
bc_status bc_ridge_open(bc_ridge *model, size_t block);

/* Makes a block, opened or not, untrained. */
void bc_ridge_drop(bc_ridge *model, size_t block);

/* Sets an opened block to a trained block of a model with the same shape. */
void bc_ridge_copy(bc_ridge *model, size_t block, const bc_ridge *from, size_t from_block);

/* Moves U, or just its leading n_features columns, between a block and a matrix of that order or,
 * if the matrix's stride is 0, LAPACK's packed form. Reading fills a matrix up with zeros. Writing
 * forgets the ceiling. */
void bc_ridge_read_factor(const bc_ridge *model, size_t block, bc_matrix to);
void bc_ridge_write_factor(bc_ridge *model, size_t block, bc_matrix from);

/* The ceiling of an untrained block, which holds for every block. */
double bc_prior_ceiling(const bc_shape *shape);

/* journal.c: all or nothing */

/* From here to bc_ridge_finish, a block is saved when it is first opened. */
void bc_ridge_begin(bc_ridge *model);
void bc_ridge_finish(bc_ridge *model, bool keep_changes);
bc_status bc_ridge_save(bc_ridge *model, size_t block);

/* Shows the model as it was at bc_ridge_begin, until a second call. In between, only its rows,
 * coefficients and factors may be read, and not by a kernel. */
void bc_ridge_swap_journal(bc_ridge *model);

/* update.c: one row, the current one of `work` */

/* The row's squared width. For a trained block, prepares bc_ridge_absorb. */
double bc_ridge_project(const bc_ridge *model, size_t block, bc_work *work);

/* Whether the row's width exceeds the threshold. */
bool bc_ridge_is_wide(const bc_ridge *model, size_t block, bc_work *work, double threshold);

/* The row's fitted value in an opened block. */
double bc_ridge_predict(const bc_ridge *model, size_t block, size_t target, const bc_work *work);

/* Adds the row that was just projected, with one residual for each target. Does not count it. */
void bc_ridge_absorb(bc_ridge *model, size_t block, bc_work *work, const double *residuals,
                     double weight);

/* All three for an opened block with one target. The weight may be negative while V stays well
 * above zero. Returns the squared width that the row had. */
double bc_ridge_learn(bc_ridge *model, size_t block, bc_work *work, double target, double weight);

/* U *= scale */
void bc_ridge_widen(bc_ridge *model, size_t block, double scale);

/* z = coef + scale * U @ z, padded. Standard normal z becomes a draw from the posterior. */
void bc_ridge_perturb(const bc_ridge *model, size_t block, double scale, double *z);

/* The largest U[j, j] as a share of its untrained value: near 1 while some feature has said nothing
 * that the ones before it had not, and about 1 / sqrt(rows) once all have. */
double bc_ridge_widest_axis(const bc_ridge *model, size_t block);

/* log(det(V) / det(ridge)) */
double bc_ridge_log_det(const bc_ridge *model, size_t block);

/* ceiling.c */

/* Notes that `count` widths of a trained block had to be computed, and renews its ceiling and
 * sketch once that work would have paid for it. Leaves only the current row of `work` as it was. */
void bc_ridge_charge(bc_ridge *model, size_t block, size_t count, bc_work *work);

/* sketch.c */

bool bc_can_sketch(const bc_shape *shape);
void bc_ridge_renew_sketch(bc_ridge *model, size_t block);

/* To be called whenever a block may have got wider. */
void bc_ridge_drop_sketch(bc_ridge *model, size_t block);

#endif
