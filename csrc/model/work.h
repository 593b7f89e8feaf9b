/* One thread's scratch memory for working on a block. */
#ifndef BC_WORK_H
#define BC_WORK_H

#include "model/shape.h"

/* It serves every model whose shape is `shape`. */
typedef struct {
    const bc_shape *shape;
    bc_context row;
    double square;         /* of the row's features */
    double intercept_part; /* the row times the intercept column that it was last projected on */
    double *projection, *gain, *coef, *kept; /* one padded row each */
    double *scratch;                         /* for the kernels, or for two matrices */
} bc_work;

bc_status bc_work_init(bc_work *work, const bc_shape *shape);
void bc_work_free(bc_work *work);

/* The stride of scratch matrices: at a power of two, their columns would fight over cache sets. */
static inline size_t bc_scratch_stride(const bc_shape *shape) {
    return (bc_ceil_div(shape->dim, BC_MAX_LANES) | 1) * BC_MAX_LANES;
}

static inline bc_matrix bc_scratch_matrix(const bc_work *work, size_t which, size_t n) {
    assert(which < 2 && n <= work->shape->dim);
    size_t stride = bc_scratch_stride(work->shape);
    return (bc_matrix){work->scratch + which * stride * stride, n, stride};
}

/* Two padded rows, which are within the first matrix. */
static inline double *bc_scratch_row(const bc_work *work, size_t which) {
    assert(which < 2);
    return work->scratch + which * bc_scratch_stride(work->shape);
}

/* Makes x, of n_features numbers, the current row. False if it is not valid. */
static inline bool bc_work_load(bc_work *work, const double *x) {
    const bc_shape *shape = work->shape;
    work->square = shape->kernels->load(x, shape->n_features, shape->dim, &work->row);
    return bc_valid_square(work->square);
}

/* The current row's squared width before any training: the factor's part of it, and all of it. */
static inline double bc_prior_factor_square(const bc_shape *shape, const bc_work *work) {
    if (!bc_has_moving_prior(shape)) return work->square / shape->ridge;
    double square = 0;
    for (size_t j = 0; j < shape->n_features; j++)
        square += work->row.values[j] * work->row.values[j] / shape->prior.precision[j];
    return square;
}

static inline double bc_prior_square(const bc_shape *shape, const bc_work *work) {
    return bc_prior_factor_square(shape, work) + bc_prior_intercept_square(shape);
}

/* The same under the prior before, which some blocks may still have. */
static inline double bc_old_prior_square(const bc_shape *shape, const bc_work *work) {
    bc_shape old = *shape;
    old.prior.precision = old.prior.old_precision;
    return bc_prior_square(&old, work);
}

#endif
