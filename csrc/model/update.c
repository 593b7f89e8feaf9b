/* One row against one block. */
#include "model/widths.h"

static double intercept_square(const bc_ridge *model, size_t block, bc_work *work) {
    if (!bc_has_intercept(&model->shape)) return 0;
    work->intercept_part = model->shape.kernels->dot(
        model->shape.dim, bc_ridge_intercept_column(model, block), work->row.values);
    return work->intercept_part * work->intercept_part;
}

static double factor_square(const bc_ridge *model, size_t block, bc_work *work) {
    const bc_shape *shape = &model->shape;
    return shape->kernels->project(&work->row, model->factor[block], shape->n_features,
                                   work->projection);
}

double bc_ridge_project(const bc_ridge *model, size_t block, bc_work *work) {
    if (!bc_ridge_is_trained(model, block)) return bc_prior_square(&model->shape, work);
    if (!model->factor[block])
        return bc_low_rank_solve(model, block, work->row.values, work->projection);
    return factor_square(model, block, work) + intercept_square(model, block, work);
}

static double sketched_square(const bc_ridge *model, size_t block, bc_work *work) {
    if (model->shape.n_features < bc_tuning.lone_sketch_features ||
        !bc_ridge_has_sketch(model, block))
        return INFINITY;
    double *width = work->projection;
    bc_ridge_block_widths(model, &(bc_index){(bc_index)block}, 1, work, 0, BC_BY_SKETCH, width,
                          work->scratch);
    return *width * *width;
}

double bc_ridge_project_if_wide(bc_ridge *model, size_t block, bc_work *work, double threshold) {
    if (!bc_ridge_has_factor(model, block)) {
        double square = bc_ridge_project(model, block, work);
        return square > threshold * threshold ? square : 0;
    }
    double intercept = intercept_square(model, block, work);
    double limit = threshold * threshold - intercept, norm = bc_ridge_norm_bound(model, block);
    if (norm * norm * work->square <= limit) return 0;
    double square = sketched_square(model, block, work);
    if (square > limit) square = factor_square(model, block, work);
    if (square > limit) return square + intercept;
    bc_ridge_note_widths(model, block, 1, false, work);
    return 0;
}

double bc_ridge_predict(const bc_ridge *model, size_t block, const bc_work *work) {
    const bc_shape *shape = &model->shape;
    return shape->kernels->dot(shape->dim, bc_ridge_coef(model, block), work->row.values);
}

/* One more step of the kernel's recurrence, for the last column. `before` is what it returned. */
static void absorb_into_intercept(bc_ridge *model, size_t block, bc_work *work, double weight,
                                  double before) {
    const bc_shape *shape = &model->shape;
    if (shape->stride - shape->n_features == shape->kernels->lanes) /* the kernel stopped short */
        memset(work->gain + shape->n_features, 0, shape->kernels->lanes * sizeof(double));
    double along = work->intercept_part, after = before + weight * along * along;
    double ratio = before / after, shrink = bc_shrink(weight * along * along / before);
    double mixing[] = {shrink, -shrink * along, weight * along / after, ratio};
    shape->kernels->mix(shape->dim, mixing, bc_ridge_intercept_column(model, block), work->gain);
}

static void absorb_into_low_rank(bc_ridge *model, size_t block, bc_work *work, double weight) {
    double square = bc_low_rank_solve(model, block, work->row.values, work->gain);
    for (size_t j = 0; j < model->shape.dim; j++) work->gain[j] *= weight / (1 + weight * square);
    bc_low_rank_append(model, block, work->row.values, weight);
    bc_low_rank_refresh(model, block);
}

void bc_ridge_absorb(bc_ridge *model, size_t block, bc_work *work, double residual, double weight) {
    assert(bc_ridge_is_open(model, block));
    const bc_shape *shape = &model->shape;
    if (model->factor[block]) {
        double total = shape->kernels->absorb(model->factor[block], shape->n_features,
                                              work->projection, weight, work->gain);
        if (bc_has_intercept(shape)) absorb_into_intercept(model, block, work, weight, total);
    } else {
        absorb_into_low_rank(model, block, work, weight);
    }
    shape->kernels->add_scaled(shape->dim, residual, work->gain, bc_ridge_coef(model, block));
}

double bc_ridge_learn(bc_ridge *model, size_t block, bc_work *work, double target, double weight) {
    double square = bc_ridge_project(model, block, work);
    bc_ridge_absorb(model, block, work, target - bc_ridge_predict(model, block, work), weight);
    return square;
}

/* The change is amount * inv(V) @ (V - precision) times the intercept's axis. */
void bc_ridge_lift(bc_ridge *model, size_t block, double amount, double intercept_precision) {
    assert(bc_ridge_is_open(model, block) && bc_has_intercept(&model->shape));
    if (!model->factor[block]) {
        bc_low_rank_lift(model, block, amount);
        return;
    }
    size_t n = model->shape.n_features;
    const double *column = bc_ridge_intercept_column(model, block);
    double *coef = bc_ridge_coef(model, block), held = intercept_precision * column[n];
    model->shape.kernels->add_scaled(n + 1, -amount * held, column, coef);
    coef[n] += amount;
}

void bc_ridge_widen(bc_ridge *model, size_t block, double scale) {
    assert(bc_ridge_is_open(model, block));
    bc_bounds_widen(&model->bounds, &model->shape, block, scale);
    for (size_t i = 0; i < bc_ridge_factor_size(model); i++) model->factor[block][i] *= scale;
    if (!bc_has_intercept(&model->shape)) return;
    for (size_t j = 0; j < model->shape.dim; j++)
        bc_ridge_intercept_column(model, block)[j] *= scale;
}
