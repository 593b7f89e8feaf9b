/* What the blocks of a model have in common: their sizes and their prior. */
#ifndef BC_SHAPE_H
#define BC_SHAPE_H

#include "model/catalogue.h"

/* A Gaussian prior on each coefficient. Its arrays are padded, and belong to the model's owner. */
typedef struct {
    const double *precision, *mean;
    const double *least; /* for the features, then the intercept: no block's precision is lower */

    /* With a catalogue, an arm's features times these rows are added to its mean. The model's owner
     * sees to that in trained blocks. */
    const bc_catalogue *catalogue;
    const double *effects;

    /* For blocks of low rank, which hold no precision of their own: the one before this, and a
     * number that goes from 0 to 1 or back with each new one. */
    const double *old_precision, *parity;
} bc_prior;

typedef struct {
    const bc_kernels *kernels;
    size_t n_features;
    size_t dim;         /* n_features, and one more for an intercept */
    size_t stride;      /* dim, padded */
    size_t factor_size; /* in doubles. It takes divisions, and every update needs it */
    double ridge, intercept_ridge;

    /* If it has arrays, it stands in for the ridge, and may move. Its owner then brings each
     * trained block up to date, by bc_ridge_refit. */
    bc_prior prior;
} bc_shape;

static inline bc_shape bc_make_shape(const bc_kernels *kernels, size_t n_features, bool intercept,
                                     double ridge, double intercept_ridge) {
    size_t dim = n_features + intercept;
    return (bc_shape){
        .kernels = kernels,
        .n_features = n_features,
        .dim = dim,
        .stride = bc_round_up(dim, kernels->lanes),
        .factor_size = bc_factor_size(kernels->lanes, n_features),
        .ridge = ridge,
        .intercept_ridge = intercept ? intercept_ridge : ridge,
    };
}

static inline bool bc_has_intercept(const bc_shape *shape) {
    return shape->dim > shape->n_features;
}

static inline bool bc_has_moving_prior(const bc_shape *shape) { return shape->prior.precision; }

static inline bool bc_prior_parity(const bc_shape *shape) {
    return shape->prior.parity && *shape->prior.parity != 0;
}

/* The diagonal of V before any training. */
static inline double bc_prior_precision(const bc_shape *shape, size_t column) {
    if (bc_has_moving_prior(shape)) return shape->prior.precision[column];
    return column < shape->n_features ? shape->ridge : shape->intercept_ridge;
}

static inline double bc_prior_mean(const bc_shape *shape, size_t column) {
    return bc_has_moving_prior(shape) ? shape->prior.mean[column] : 0;
}

/* Under a prior with a catalogue, an untrained block's mean for x is its terms @ weights. Both x
 * and the weights are padded. */
static inline void bc_prior_term_weights(const bc_shape *shape, const double *x, double *weights) {
    size_t n = shape->prior.catalogue->n_features;
    memset(weights, 0, bc_pad(n + 1) * sizeof *weights);
    for (size_t k = 0; k < n; k++)
        weights[k] =
            shape->kernels->dot(shape->dim, shape->prior.effects + k * bc_pad(shape->dim), x);
    weights[n] = shape->kernels->dot(shape->dim, shape->prior.mean, x);
}

/* At most the column's prior precision in any block, up to date or not. */
static inline double bc_least_precision(const bc_shape *shape, size_t column) {
    return bc_has_moving_prior(shape) ? shape->prior.least[column == shape->n_features]
                                      : bc_prior_precision(shape, column);
}

static inline double bc_largest_ridge(const bc_shape *shape) {
    return fmax(shape->ridge, shape->intercept_ridge);
}

/* No factor's spectral norm exceeds it. */
static inline double bc_prior_norm(const bc_shape *shape) {
    return 1 / sqrt(bc_least_precision(shape, 0));
}

/* The intercept's part of a squared width, before any training. */
static inline double bc_prior_intercept_square(const bc_shape *shape) {
    return bc_has_intercept(shape) ? 1 / bc_prior_precision(shape, shape->n_features) : 0;
}

#endif
