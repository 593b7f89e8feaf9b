/* Products with inv(V) = U @ U.T, for U spread out as a matrix whose columns are padded. */
#ifndef BC_COVARIANCE_H
#define BC_COVARIANCE_H

#include <string.h>

#include "kernels/kernels.h"

/* product = U @ U.T @ x, both padded */
static inline void bc_times_covariance(const bc_kernels *kernels, bc_matrix u, const double *x,
                                       double *product) {
    memset(product, 0, u.stride * sizeof *product);
    for (size_t j = 0; j < u.n; j++) {
        const double *column = bc_column(u, j);
        kernels->add_scaled(j + 1, kernels->dot(j + 1, column, x), column, product);
    }
}

/* A triangle's rows or columns are added to a Gram matrix in groups of this many, each to only the
 * part that it reaches. */
static inline size_t bc_triangle_group(size_t n) { return n < 256 ? 32 : 128; }

/* The lower triangle of covariance = U @ U.T */
static inline void bc_form_covariance(const bc_kernels *kernels, bc_matrix u,
                                      bc_matrix covariance) {
    memset(covariance.values, 0, u.stride * u.stride * sizeof(double));
    for (size_t first = 0; first < u.n; first = covariance.n) {
        covariance.n = bc_min(first + bc_triangle_group(u.n), u.n);
        kernels->add_gram(bc_column(u, first), u.stride, NULL, covariance.n - first, covariance,
                          NULL);
    }
}

/* variances = the diagonal of U @ U.T */
static inline void bc_variances(bc_matrix u, double *restrict variances) {
    for (size_t j = 0; j < u.n; j++) {
        const double *column = bc_column(u, j);
        variances[j] = 0;
        for (size_t i = 0; i <= j; i++) variances[i] += column[i] * column[i];
    }
}

#endif
