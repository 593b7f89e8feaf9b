/* The ridge model: a list of blocks, each a regression of its own.
 *
 * A block holds a factor U of inv(V), where V = precision + sum(w * outer(x, x)), and the
 * coefficients inv(V) @ (precision * mean + sum(w * target * x)), for the prior in its shape.
 * Memory is taken only when it is needed: an untrained block has no factor, and a blank model has
 * no tables at all.
 *
 * With an intercept, U's last column is kept apart, and "factor" is the rest:
 * width**2 = norm(x @ factor)**2 + ([x, 1] @ intercept column)**2. The second part is cheap to take
 * exactly, so widths can be bounded as tightly as without an intercept, however small its ridge.
 *
 * In a compact model, a block with few rows has a low rank in place of U (see low_rank.h), and
 * only blocks with a factor have rows in the table. */
#ifndef BC_RIDGE_H
#define BC_RIDGE_H

#include "model/bounds.h"

/* The most that a low rank can be, and what stands for a factor. */
#define BC_MAX_RANK 32
#define BC_FULL_RANK (BC_MAX_RANK + 1)

typedef struct bc_low_rank bc_low_rank;

typedef struct {
    int64_t rows;
    double *extra;         /* the start of its own memory, or NULL if it is untrained */
    bc_low_rank *low_rank; /* or NULL */
    bool parity;           /* of the prior that a low rank was fitted under */
    bool in_journal;
} bc_block;

typedef struct bc_saved_block bc_saved_block;
typedef struct bc_screen bc_screen;

/* Outside model/, the members after `n_blocks` are reached only through the functions below. */
typedef struct bc_ridge {
    bc_shape shape;
    size_t n_extra;              /* doubles that each trained block keeps for the model's owner */
    bool compact;                /* for very many blocks, with an intercept */
    const struct bc_ridge *twin; /* a model that often has the same rows, or NULL */
    size_t n_blocks;

    size_t capacity;
    void *tables;    /* the memory of the next three */
    double **factor; /* NULL for a block without one */
    double *coef;    /* for each block, a padded row, then one for the intercept column */
    bc_block *block;
    bc_bounds bounds;
    bc_screen *screen; /* or NULL */

    bool journaling;
    bc_saved_block *journal;
    size_t saved_n_blocks;
} bc_ridge;

static inline bool bc_ridge_is_blank(const bc_ridge *model) { return model->capacity == 0; }

static inline bool bc_ridge_is_trained(const bc_ridge *model, size_t block) {
    assert(block < model->n_blocks);
    return !bc_ridge_is_blank(model) && (model->factor[block] || model->block[block].low_rank);
}

static inline bool bc_ridge_has_factor(const bc_ridge *model, size_t block) {
    return !bc_ridge_is_blank(model) && model->factor[block];
}

static inline bool bc_ridge_has_low_rank(const bc_ridge *model, size_t block) {
    return model->compact && !bc_ridge_is_blank(model) && model->block[block].low_rank;
}

/* Whether a block of low rank still has the prior before the current one. */
static inline bool bc_ridge_lags(const bc_ridge *model, size_t block) {
    return model->block[block].parity != bc_prior_parity(&model->shape);
}

static inline void bc_ridge_set_lag(bc_ridge *model, size_t block, bool lags) {
    model->block[block].parity = lags != bc_prior_parity(&model->shape);
}

/* Whether a block may be changed: see bc_ridge_open. */
static inline bool bc_ridge_is_open(const bc_ridge *model, size_t block) {
    return bc_ridge_is_trained(model, block) &&
           (!model->journaling || model->block[block].in_journal);
}

static inline int64_t bc_ridge_rows(const bc_ridge *model, size_t block) {
    return bc_ridge_is_blank(model) ? 0 : model->block[block].rows;
}

static inline void bc_ridge_count_rows(bc_ridge *model, size_t block, int64_t more) {
    assert(bc_ridge_is_open(model, block));
    model->block[block].rows += more;
}

/* A block's padded rows in the table: its coefficients, then any intercept column. */
enum { BC_COEFS, BC_INTERCEPT_COLUMN };

static inline size_t bc_ridge_coef_rows(const bc_ridge *model) {
    return 1 + bc_has_intercept(&model->shape);
}

static inline size_t bc_ridge_coef_size(const bc_ridge *model) {
    return bc_ridge_coef_rows(model) * model->shape.stride;
}

/* Under a moving prior, or in a compact model, those of a block without a factor mean nothing. */
static inline double *bc_ridge_row(const bc_ridge *model, size_t block, size_t row) {
    assert(block < model->capacity && row < bc_ridge_coef_rows(model));
    return model->coef + block * bc_ridge_coef_size(model) + row * model->shape.stride;
}

static inline double *bc_ridge_coef(const bc_ridge *model, size_t block) {
    if (bc_ridge_has_low_rank(model, block))
        return model->block[block].extra + bc_pad(model->n_extra);
    return bc_ridge_row(model, block, BC_COEFS);
}

/* Only a block of low rank needs it. */
static inline void bc_ridge_prefetch_coef(const bc_ridge *model, size_t block) {
    if (!bc_ridge_has_low_rank(model, block)) return;
    for (size_t j = 0; j < model->shape.stride; j += BC_MAX_LANES)
        bc_prefetch(bc_ridge_coef(model, block), j * sizeof(double));
}

static inline double *bc_ridge_intercept_column(const bc_ridge *model, size_t block) {
    return bc_ridge_row(model, block, BC_INTERCEPT_COLUMN);
}

static inline size_t bc_ridge_factor_size(const bc_ridge *model) {
    return model->shape.factor_size;
}

/* A trained block's extra doubles, which start on a vector boundary. They begin as zeros, and are
 * copied, dropped and rolled back with the block. */
static inline double *bc_ridge_extra(const bc_ridge *model, size_t block) {
    assert(bc_ridge_is_trained(model, block));
    return model->block[block].extra;
}

/* storage.c: the tables */

/* Frees every block, which leaves the model blank. */
void bc_ridge_clear(bc_ridge *model);

/* Makes room, so that n_blocks can be raised this far. */
bc_status bc_ridge_reserve(bc_ridge *model, size_t n_blocks);

/* Takes out untrained blocks, listed in ascending order. The others move down, in their order. */
void bc_ridge_close_gaps(bc_ridge *model, const bc_index *gaps, size_t count);

/* Makes a block untrained. */
void bc_ridge_drop(bc_ridge *model, size_t block);

/* blocks.c: a block's own memory */

/* 0 for an untrained block, and BC_FULL_RANK for one with a factor. */
size_t bc_ridge_rank(const bc_ridge *model, size_t block);

/* Must succeed before a block is changed. Nothing that follows can fail. */
bc_status bc_ridge_open(bc_ridge *model, size_t block);

/* The same, where a compact model's rows are to be reweighed, or the rank is to grow by so much,
 * or the current row of `work` is to be added. These move the block, and undo a projection. */
bc_status bc_ridge_open_rows(bc_ridge *model, size_t block, size_t more);
bc_status bc_ridge_open_for_row(bc_ridge *model, size_t block, const bc_work *work, double weight);

/* The same, followed by bc_ridge_set_to_prior, with room for exactly this rank. */
bc_status bc_ridge_open_afresh(bc_ridge *model, size_t block, size_t rank);

/* Frees the block's low rank if the twin's is equal and not empty. The end of a journal does so
 * too. */
void bc_ridge_share_rows(bc_ridge *model, size_t block);

/* Takes the weight out of an open block's rows. They are still counted. */
void bc_ridge_set_to_prior(bc_ridge *model, size_t block);

/* Sets a block to a trained block of a model with the same shape. It is opened afresh, with the
 * rank of that. */
void bc_ridge_copy(bc_ridge *model, size_t block, const bc_ridge *from, size_t from_block);

/* The same for a model with fewer features, as if the others had been zero in all of the block's
 * rows. Its extra doubles are left to the caller. */
void bc_ridge_extend(bc_ridge *model, const bc_ridge *from, size_t block);

/* Moves all of U between a trained block and a matrix of order dim: see bc_triangle_column. The
 * writer needs a block with a factor, and says by what ratio, at most, any width has grown: 1 after
 * adding rows, or INFINITY. */
void bc_ridge_read_factor(const bc_ridge *model, size_t block, bc_matrix to);
void bc_ridge_write_factor(bc_ridge *model, size_t block, bc_matrix from, double growth);

/* journal.c: all or nothing */

/* From here to bc_ridge_finish, a block is copied when it is first opened. */
void bc_ridge_begin(bc_ridge *model);
void bc_ridge_finish(bc_ridge *model, bool keep_changes);

/* Shows the model as it was at bc_ridge_begin, until a second call. In between, only its rows,
 * coefficients, factors and extra doubles may be read, and not by a kernel. */
void bc_ridge_swap_journal(bc_ridge *model);

/* update.c: one row, the current one of `work` */

/* The row's squared width. For a trained block, prepares bc_ridge_absorb. */
double bc_ridge_project(const bc_ridge *model, size_t block, bc_work *work);

/* As bc_ridge_project if the row's width exceeds the threshold. If not it is 0, which the block's
 * bounds may show sooner, and it may renew those. */
double bc_ridge_project_if_wide(bc_ridge *model, size_t block, bc_work *work, double threshold);

/* The row's fitted value, in a trained block. */
double bc_ridge_predict(const bc_ridge *model, size_t block, const bc_work *work);

/* Adds the row that was just projected, and leaves weight * inv(V) @ x in work->gain. Does not
 * count it. */
void bc_ridge_absorb(bc_ridge *model, size_t block, bc_work *work, double residual, double weight);

/* All three for an open block. The weight may be negative, so long as the change
 * that it is part of widens nothing. Returns the squared width that the row had. */
double bc_ridge_learn(bc_ridge *model, size_t block, bc_work *work, double target, double weight);

/* Adds an amount to the target of every row of an open block, whose intercept has this prior
 * precision. */
void bc_ridge_lift(bc_ridge *model, size_t block, double amount, double intercept_precision);

/* U *= scale, in a block with a factor */
void bc_ridge_widen(bc_ridge *model, size_t block, double scale);

/* posterior.c: a block's distribution */

/* The first two are not for compact models. */

/* z = coef + scale * U @ z, padded. Standard normal z becomes a draw from the posterior. */
void bc_ridge_perturb(const bc_ridge *model, size_t block, double scale, double *z);

/* The largest U[j, j] as a share of its untrained value: near 1 while some feature has said nothing
 * that the ones before it had not, and about 1 / sqrt(rows) once all have. */
double bc_ridge_widest_axis(const bc_ridge *model, size_t block);

/* The lower triangle of inv(V) for a trained block, in work's second scratch matrix. */
bc_matrix bc_ridge_covariance(const bc_ridge *model, size_t block, bc_work *work);

/* product = inv(V) @ vector, both padded, for a trained block with an intercept. It replaces the
 * current row of `work`. */
void bc_ridge_times_covariance(const bc_ridge *model, size_t block, const double *vector,
                               double *product, bc_work *work);

/* log(det(V) / det(ridge)) */
double bc_ridge_log_det(const bc_ridge *model, size_t block);

#endif
