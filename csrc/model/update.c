#include <math.h>
#include <string.h>

#include "model/ridge.h"

static double edge_square(const bc_ridge *model, size_t block, bc_work *work) {
    if (!bc_has_intercept(&model->shape)) return 0;
    work->edge = bc_ridge_predict(model, block, model->n_targets, work);
    return work->edge * work->edge;
}

static double factor_square(const bc_ridge *model, size_t block, bc_work *work) {
    const bc_shape *shape = &model->shape;
    return shape->kernels->project(&work->row, model->factor[block], shape->n_features,
                                   work->projection);
}

double bc_ridge_project(const bc_ridge *model, size_t block, bc_work *work) {
    if (!bc_ridge_is_trained(model, block)) return bc_prior_square(&model->shape, work->square);
    return factor_square(model, block, work) + edge_square(model, block, work);
}

bool bc_ridge_is_wide(const bc_ridge *model, size_t block, bc_work *work, double threshold) {
    double limit = threshold * threshold;
    if (!bc_ridge_is_trained(model, block)) return bc_ridge_project(model, block, work) > limit;
    limit -= edge_square(model, block, work);
    double ceiling = model->ceiling[block];
    return ceiling * ceiling * work->square > limit && factor_square(model, block, work) > limit;
}

double bc_ridge_predict(const bc_ridge *model, size_t block, size_t target, const bc_work *work) {
    const bc_shape *shape = &model->shape;
    return shape->kernels->dot(shape->dim, bc_ridge_coef(model, block, target), work->row.values);
}

/* One more step of the kernel's recurrence, for the last column. `before` is what it returned. */
static void absorb_into_edge(bc_ridge *model, size_t block, bc_work *work, double weight,
                             double before) {
    const bc_shape *shape = &model->shape;
    if (shape->stride - shape->n_features == shape->kernels->lanes) /* the kernel stopped short */
        memset(work->gain + shape->n_features, 0, shape->kernels->lanes * sizeof(double));
    double along = work->edge, after = before + weight * along * along;
    double ratio = before / after, shrink = bc_shrink(weight * along * along / before);
    double mixing[] = {shrink, -shrink * along, weight * along / after, ratio};
    shape->kernels->mix(shape->dim, mixing, bc_ridge_edge(model, block), work->gain);
}

void bc_ridge_absorb(bc_ridge *model, size_t block, bc_work *work, const double *residuals,
                     double weight) {
    const bc_shape *shape = &model->shape;
    double total = shape->kernels->absorb(model->factor[block], shape->n_features, work->projection,
                                          weight, work->gain);
    if (bc_has_intercept(shape)) absorb_into_edge(model, block, work, weight, total);
    for (size_t target = 0; target < model->n_targets; target++)
        shape->kernels->add_scaled(shape->dim, residuals[target], work->gain,
                                   bc_ridge_coef(model, block, target));
}

double bc_ridge_learn(bc_ridge *model, size_t block, bc_work *work, double target, double weight) {
    double square = bc_ridge_project(model, block, work);
    double residuals[BC_MAX_TARGETS] = {target - bc_ridge_predict(model, block, 0, work)};
    bc_ridge_absorb(model, block, work, residuals, weight);
    return square;
}

void bc_ridge_widen(bc_ridge *model, size_t block, double scale) {
    for (size_t i = 0; i < bc_ridge_factor_size(model); i++) model->factor[block][i] *= scale;
    if (!bc_has_intercept(&model->shape)) return;
    for (size_t j = 0; j < model->shape.dim; j++) bc_ridge_edge(model, block)[j] *= scale;
}

void bc_ridge_perturb(const bc_ridge *model, size_t block, double scale, double *z) {
    const bc_shape *shape = &model->shape;
    size_t n = shape->n_features;
    if (!bc_ridge_is_trained(model, block)) {
        for (size_t j = 0; j < shape->dim; j++) z[j] *= scale / sqrt(bc_ridge_of(shape, j));
        return;
    }
    double along_edge = 0;
    if (bc_has_intercept(shape)) along_edge = z[n], z[n] = 0;
    shape->kernels->transform(model->factor[block], n, z);
    if (along_edge != 0)
        shape->kernels->add_scaled(shape->dim, along_edge, bc_ridge_edge(model, block), z);
    const double *coef = bc_ridge_coef(model, block, 0);
    for (size_t j = 0; j < shape->dim; j++) z[j] = coef[j] + scale * z[j];
}

static double diagonal(const bc_ridge *model, size_t block, size_t j) {
    if (j == model->shape.n_features) return bc_ridge_edge(model, block)[j];
    return model->factor[block][bc_factor_offset(model->shape.kernels->lanes, j, j)];
}

double bc_ridge_widest_axis(const bc_ridge *model, size_t block) {
    if (!bc_ridge_is_trained(model, block)) return 1;
    double square = 0;
    for (size_t j = 0; j < model->shape.dim; j++) {
        double entry = diagonal(model, block, j);
        square = fmax(square, entry * entry * bc_ridge_of(&model->shape, j));
    }
    return sqrt(square);
}

double bc_ridge_log_det(const bc_ridge *model, size_t block) {
    if (!bc_ridge_is_trained(model, block)) return 0;
    double sum = 0;
    for (size_t j = 0; j < model->shape.dim; j++)
        sum -= 2 * log(diagonal(model, block, j) * sqrt(bc_ridge_of(&model->shape, j)));
    return sum;
}
