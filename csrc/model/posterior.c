/* Draws from a block's posterior, and measures of its size. */
#include "model/covariance.h"
#include "model/low_rank.h"

void bc_ridge_perturb(const bc_ridge *model, size_t block, double scale, double *z) {
    const bc_shape *shape = &model->shape;
    size_t n = shape->n_features;
    if (!bc_ridge_is_trained(model, block)) {
        for (size_t j = 0; j < shape->dim; j++) z[j] *= scale / sqrt(bc_prior_precision(shape, j));
        return;
    }
    double along_intercept = 0;
    if (bc_has_intercept(shape)) along_intercept = z[n], z[n] = 0;
    shape->kernels->transform(model->factor[block], n, z);
    if (along_intercept != 0)
        shape->kernels->add_scaled(shape->dim, along_intercept,
                                   bc_ridge_intercept_column(model, block), z);
    const double *coef = bc_ridge_coef(model, block);
    for (size_t j = 0; j < shape->dim; j++) z[j] = coef[j] + scale * z[j];
}

bc_matrix bc_ridge_covariance(const bc_ridge *model, size_t block, bc_work *work) {
    bc_matrix u = bc_scratch_matrix(work, 0, model->shape.dim);
    bc_matrix covariance = bc_scratch_matrix(work, 1, u.n);
    if (model->factor[block]) {
        bc_ridge_read_factor(model, block, u);
        bc_form_covariance(model->shape.kernels, u, covariance);
    } else {
        bc_low_rank_covariance(model, block, covariance, u);
    }
    return covariance;
}

void bc_ridge_times_covariance(const bc_ridge *model, size_t block, const double *vector,
                               double *product, bc_work *work) {
    const bc_shape *shape = &model->shape;
    const double *column = bc_ridge_intercept_column(model, block);
    memset(product, 0, bc_pad(shape->dim) * sizeof *product);
    if (!model->factor[block]) {
        bc_low_rank_solve(model, block, vector, product);
        return;
    }
    bc_work_load(work, vector);
    shape->kernels->project(&work->row, model->factor[block], shape->n_features, product);
    shape->kernels->transform(model->factor[block], shape->n_features, product);
    shape->kernels->add_scaled(shape->dim, shape->kernels->dot(shape->dim, column, vector), column,
                               product);
}

static double diagonal(const bc_ridge *model, size_t block, size_t j) {
    if (j == model->shape.n_features) return bc_ridge_intercept_column(model, block)[j];
    return model->factor[block][bc_factor_offset(model->shape.kernels->lanes, j, j)];
}

double bc_ridge_widest_axis(const bc_ridge *model, size_t block) {
    if (!bc_ridge_is_trained(model, block)) return 1;
    double square = 0;
    for (size_t j = 0; j < model->shape.dim; j++) {
        double entry = diagonal(model, block, j);
        square = fmax(square, entry * entry * bc_prior_precision(&model->shape, j));
    }
    return sqrt(square);
}

double bc_ridge_log_det(const bc_ridge *model, size_t block) {
    if (!bc_ridge_is_trained(model, block)) return 0;
    if (!model->factor[block]) return bc_low_rank_log_det(model, block);
    double sum = 0;
    for (size_t j = 0; j < model->shape.dim; j++)
        sum -= 2 * log(diagonal(model, block, j) * sqrt(bc_prior_precision(&model->shape, j)));
    return sum;
}
