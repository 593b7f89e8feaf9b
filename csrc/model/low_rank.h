/* Blocks of low rank.
 *
 * With few rows, V is the prior's diagonal plus R.T @ R, for a short, wide R. Such a block keeps R
 * in place of a factor, and works through Woodbury's identity in O(rank * dim). R is kept in
 * echelon form, so that it holds what a factor would, and not the rows as they came. It does not
 * depend on the prior, so blocks that have learnt the same rows share it. */
#ifndef BC_LOW_RANK_H
#define BC_LOW_RANK_H

#include "model/factor.h"
#include "model/gram.h"

struct bc_low_rank {
    size_t owners, rank, room;
    _Alignas(BC_ALIGNMENT) double rows[]; /* padded, with the intercept's column */
};

/* The doubles that such a block keeps to itself: its coefficients, and a small Cholesky factor.
 * There are few sizes, so that what one block frees, another can use. */
static inline size_t bc_low_rank_size(const bc_shape *shape, size_t room) {
    room |= 3;
    return shape->stride + (room + 1) * (room + 2) / 2;
}

/* These change an open block whose R has no other owner. It can be used again after a refresh. */
void bc_low_rank_append(bc_ridge *model, size_t block, const double *row, double weight);
void bc_low_rank_refresh(bc_ridge *model, size_t block);

/* product = inv(V) @ x, both padded and distinct. Returns x @ product. */
double bc_low_rank_solve(const bc_ridge *model, size_t block, const double *x, double *product);

/* Sets the whole width of a padded row in each of these blocks that has a low rank. `scratch` is
 * three padded rows. */
void bc_low_rank_widths(const bc_ridge *model, const bc_index *blocks, size_t count,
                        const double *x, double *widths, double *scratch);

/* As their namesakes in ridge.h and reweigh.h. */
void bc_low_rank_lift(bc_ridge *model, size_t block, double amount);
void bc_low_rank_read_factor(const bc_ridge *model, size_t block, bc_matrix to);
void bc_low_rank_covariance(const bc_ridge *model, size_t block, bc_matrix covariance,
                            bc_matrix scratch);
double bc_low_rank_log_det(const bc_ridge *model, size_t block);
void bc_low_rank_merge(bc_ridge *model, size_t block, const bc_ridge *other, size_t from,
                       bc_work *work);

/* A refit and, unless `map` is NULL, a remap. With neither a map nor forgetting, R may be shared.
 */
void bc_low_rank_refit(bc_ridge *model, size_t block, const bc_shape *old, double factor,
                       const bc_column_map *map, bc_work *work);

#endif
