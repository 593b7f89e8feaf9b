/* Refits a block from its normal equations, where they are accurate enough.
 *
 * This is several times faster than rank-one updates, but it squares the condition number. So the
 * result is checked, and the block is left alone if too many digits would be lost. */
#ifndef BC_GRAM_H
#define BC_GRAM_H

#include "model/ridge.h"

typedef struct {
    const bc_shape *shape;
    bc_matrix matrix;
    double *moment, *diagonal;
    double *rows, *targets; /* waiting to be added */
    size_t n_waiting;
} bc_gram;

/* Scratch for one thread. */
bc_status bc_gram_init(bc_gram *gram, const bc_shape *shape);
void bc_gram_free(bc_gram *gram);

void bc_gram_clear(bc_gram *gram);
void bc_gram_add_gram(bc_gram *gram, bc_gram *other);

/* False if the row is not valid. */
bool bc_gram_add_row(bc_gram *gram, const double *x, double target, double weight, bc_work *work);

/* Adds `weight` times the equations of an open block, ridge and all. */
void bc_gram_add_block(bc_gram *gram, const bc_ridge *model, size_t block, double weight,
                       bc_work *work);

/* Adds `weight` times the prior of this shape. */
void bc_gram_add_prior(bc_gram *gram, const bc_shape *shape, double weight);

/* Each feature x becomes scale * x + shift. Without an intercept, every shift is 0. */
typedef struct {
    const double *scale, *shift;
} bc_column_map;

void bc_gram_map(bc_gram *gram, bc_column_map map);

/* Replaces the block with the solution and returns true, if that is accurate. `growth` is as for
 * bc_ridge_write_factor. */
bool bc_gram_solve(bc_gram *gram, bc_ridge *model, size_t block, double growth, bc_work *work);

/* The same at any accuracy, after raising the diagonal by this share. False if even so there is no
 * solution. */
bool bc_gram_solve_roughly(bc_gram *gram, bc_ridge *model, size_t block, double jitter,
                           bc_work *work);

/* Whether a block is still finite, and no wider along any axis than its ridge allows. */
bool bc_gram_keeps_ridge(bc_gram *gram, const bc_ridge *model, size_t block, bc_work *work);

/* A block is equivalent to dim rows: R = inv(U), with targets R @ coef. Puts R in work->scratch and
 * the targets in work->coef. */
bc_matrix bc_equivalent_rows(const bc_ridge *model, size_t block, bc_work *work);

/* row = R[i], padded to `stride` */
void bc_copy_triangle_row(bc_matrix triangle, size_t i, size_t stride, double *row);

#endif
