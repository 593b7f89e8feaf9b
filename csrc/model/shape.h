/* What the blocks of a model have in common: their sizes and their prior. */
#ifndef BC_SHAPE_H
#define BC_SHAPE_H

#include "kernels/kernels.h"

typedef struct {
    const bc_kernels *kernels;
    size_t n_features;
    size_t dim;    /* n_features, and one more for an intercept */
    size_t stride; /* dim, padded */
    double ridge, intercept_ridge;
} bc_shape;

static inline bc_shape bc_make_shape(const bc_kernels *kernels, size_t n_features, bool intercept,
                                     double ridge, double intercept_ridge) {
    size_t dim = n_features + intercept;
    return (bc_shape){
        .kernels = kernels,
        .n_features = n_features,
        .dim = dim,
        .stride = bc_round_up(dim, kernels->lanes),
        .ridge = ridge,
        .intercept_ridge = intercept ? intercept_ridge : ridge,
    };
}

static inline bool bc_has_intercept(const bc_shape *shape) {
    return shape->dim > shape->n_features;
}

/* The diagonal of V before any training. */
static inline double bc_prior_precision(const bc_shape *shape, size_t column) {
    return column < shape->n_features ? shape->ridge : shape->intercept_ridge;
}

static inline double bc_largest_prior_precision(const bc_shape *shape) {
    return fmax(shape->ridge, shape->intercept_ridge);
}

/* The spectral norm of an untrained factor, which no trained one exceeds. */
static inline double bc_prior_norm(const bc_shape *shape) { return 1 / sqrt(shape->ridge); }

/* Before any training, the squared width of a row whose features have this squared length: the
 * factor's part of it, and all of it. */
static inline double bc_prior_factor_square(const bc_shape *shape, double square) {
    return square / shape->ridge;
}

static inline double bc_prior_square(const bc_shape *shape, double square) {
    return bc_prior_factor_square(shape, square) +
           (bc_has_intercept(shape) ? 1 / shape->intercept_ridge : 0);
}

#endif
