/* Many widths at once from a model that is not blank, less their intercept parts: of many rows in
 * one trained block, or of one row in many blocks. Outputs are padded.
 *
 * A block of low rank has no intercept part, and no bounds. Only bc_ridge_block_widths takes it. */
#ifndef BC_WIDTHS_H
#define BC_WIDTHS_H

#include "model/low_rank.h"

typedef enum { BC_EXACT, BC_BY_SKETCH } bc_accuracy;

static inline void bc_ridge_row_widths(const bc_ridge *model, size_t block, const bc_rows *rows,
                                       bc_accuracy accuracy, double *widths, double *scratch) {
    if (accuracy == BC_EXACT)
        model->shape.kernels->row_widths(rows, model->factor + block, 1, widths, 0, scratch);
    else
        bc_sketch_rows(&model->bounds, &model->shape, block, rows, widths, scratch);
}

/* Of the current row of `work`. `prior_square` is what an untrained block gives. */
static inline void bc_ridge_block_widths(const bc_ridge *model, const bc_index *blocks,
                                         size_t count, const bc_work *work, double prior_square,
                                         bc_accuracy accuracy, double *widths, double *scratch) {
    const bc_shape *shape = &model->shape;
    if (accuracy == BC_EXACT)
        shape->kernels->block_widths(&work->row, model->factor, blocks, count, shape->n_features,
                                     prior_square, widths, scratch);
    else
        bc_sketch_blocks(&model->bounds, shape, &work->row, blocks, count, widths, scratch);
    if (model->compact && accuracy == BC_EXACT)
        bc_low_rank_widths(model, blocks, count, work->row.values, widths, scratch);
}

/* Both at once, exactly: block first + i fills widths[i * stride:], unless it is untrained. */
static inline void bc_ridge_width_table(const bc_ridge *model, size_t first, size_t count,
                                        const bc_rows *rows, double *widths, size_t stride,
                                        double *scratch) {
    model->shape.kernels->row_widths(rows, model->factor + first, count, widths, stride, scratch);
}

/* Times the length of a row's features, at least its width. */
static inline double bc_ridge_norm_bound(const bc_ridge *model, size_t block) {
    return bc_norm_bound(&model->bounds, block);
}

static inline bool bc_ridge_has_sketch(const bc_ridge *model, size_t block) {
    return bc_has_sketch(&model->bounds, block);
}

/* As bc_bounds_renew. No other thread may be using the model. */
static inline bool bc_ridge_note_widths(bc_ridge *model, size_t block, size_t count, bool together,
                                        bc_work *work) {
    if (!model->factor[block]) return false;
    bc_widths_taken taken = {block, model->factor[block], model->block[block].rows, count,
                             together};
    return bc_bounds_renew(&model->bounds, &model->shape, taken, work);
}

/* As bc_bounds_renew_covariance, for a model of one trained block, and on the same terms. */
static inline void bc_ridge_note_row(bc_ridge *model, size_t count, const double *row,
                                     bc_work *work) {
    bc_widths_taken taken = {0, model->factor[0], bc_ridge_rows(model, 0), count, true};
    bc_bounds_renew_covariance(&model->bounds, &model->shape, taken, row, work);
}

#endif
