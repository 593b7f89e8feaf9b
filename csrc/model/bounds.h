/* Cheap upper bounds on a block's widths. Only this file and bounds.c touch them.
 *
 * A block's norm bound is at least its factor's spectral norm, so it is tight only if V is round.
 * Its sketch, if it has one, is a rough copy of the factor, which bounds a width within a few per
 * cent whatever the spectrum. Rows only narrow a block, so both stay true as it learns, just loose.
 * A model of one block whose rows are sparse also keeps a copy of inv(V), in which such a row's
 * width takes a few entries. None of them is saved, and none changes an answer. */
#ifndef BC_BOUNDS_H
#define BC_BOUNDS_H

#include "base/tuning.h"
#include "model/work.h"

typedef struct bc_bound_age bc_bound_age;

typedef struct {
    double *norm;
    void **sketch;
    bc_bound_age *age; /* one of each of these for every block */

    bc_matrix covariance; /* of block 0, if it has values */
    int64_t rows_at_covariance;
    size_t widths_since_covariance;
} bc_bounds;

/* Makes room for `capacity` blocks where there was room for `old`, or changes nothing. */
bc_status bc_bounds_grow(bc_bounds *bounds, const bc_shape *shape, size_t old, size_t capacity);
void bc_bounds_free(bc_bounds *bounds, size_t capacity);

/* As bc_close_gaps, for gaps that are untrained. */
void bc_bounds_close_gaps(bc_bounds *bounds, const bc_shape *shape, bc_gaps gaps);

/* To be told whenever a block's widths may have grown, by at most this ratio. It may be INFINITY.
 */
void bc_bounds_widen(bc_bounds *bounds, const bc_shape *shape, size_t block, double ratio);

/* Widths that had to be computed for a trained block. */
typedef struct {
    size_t block;
    const double *factor;
    int64_t rows; /* in the block */
    size_t count;
    bool together; /* as one matrix product, which makes each cheaper */
} bc_widths_taken;

/* Renews the block's bounds once such widths would have paid for it. Leaves only the current row of
 * `work` as it was. Returns whether it renewed the norm bound or took memory, which are slow. */
bool bc_bounds_renew(bc_bounds *bounds, const bc_shape *shape, bc_widths_taken taken,
                     bc_work *work);

/* The same for the copy of inv(V), given one of the rows whose widths were taken. */
void bc_bounds_renew_covariance(bc_bounds *bounds, const bc_shape *shape, bc_widths_taken taken,
                                const double *row, bc_work *work);

/* As the kernel sparse_bounds, if there is such a copy. */
static inline void bc_bound_sparse_rows(const bc_bounds *bounds, const bc_shape *shape,
                                        const bc_rows *rows, double *widths) {
    if (bounds->covariance.values) shape->kernels->sparse_bounds(rows, bounds->covariance, widths);
}

static inline double bc_norm_bound(const bc_bounds *bounds, size_t block) {
    return bounds->norm[block];
}

static inline bool bc_can_sketch(const bc_shape *shape) {
    return shape->n_features >= bc_tuning.sketch_features && shape->kernels->make_sketch;
}

static inline bool bc_has_sketch(const bc_bounds *bounds, size_t block) {
    return bounds->sketch[block];
}

/* As the kernel row_bounds, for a block that has a sketch. */
static inline void bc_sketch_rows(const bc_bounds *bounds, const bc_shape *shape, size_t block,
                                  const bc_rows *rows, double *widths, double *scratch) {
    assert(bc_has_sketch(bounds, block));
    shape->kernels->row_bounds(rows, bounds->sketch[block], widths, scratch);
}

/* As the kernel block_bounds. */
static inline void bc_sketch_blocks(const bc_bounds *bounds, const bc_shape *shape,
                                    const bc_context *x, const bc_index *blocks, size_t count,
                                    double *widths, double *scratch) {
    shape->kernels->block_bounds(x, shape->n_features, bounds->sketch, blocks, count, widths,
                                 scratch);
}

#endif
