/* Changing what a block's rows count for. Each change goes through the normal equations where they
 * are accurate, and through rank-one updates otherwise. On failure the model is partly changed. */
#ifndef BC_REWEIGH_H
#define BC_REWEIGH_H

#include "model/bulk.h"
#include "model/workers.h"

/* Multiplies the weight of every row in `count` blocks from `first` by factor, in [0, 1]. */
bc_status bc_ridge_forget(bc_ridge *model, size_t first, size_t count, double factor);

/* Adds the rows of other's block first + i to block blocks[i], for i < count. The blocks are
 * distinct or BC_SKIP, and the shapes and priors are equal. */
bc_status bc_ridge_merge(bc_ridge *model, const bc_index *blocks, const bc_ridge *other,
                         size_t first, size_t count);

/* The next two put an open block, which was fitted under the prior of `old`, under the model's own.
 * To change its rows, it is opened by bc_ridge_open_rows. They fail by setting worker->status to
 * BC_LOST_PRECISION. */

/* Also multiplies the weight of its rows by the factor. */
void bc_ridge_refit(bc_ridge *model, size_t block, const bc_shape *old, double factor,
                    bc_worker *worker);

/* Also rewrites the features of its rows. */
void bc_ridge_remap(bc_ridge *model, size_t block, const bc_shape *old, bc_column_map map,
                    bc_worker *worker);

#endif
