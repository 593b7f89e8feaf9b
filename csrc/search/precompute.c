#include "search/precompute.h"

#include "base/parallel.h"
#include "model/widths.h"

static size_t results_size(const bc_precomputer *precomputer) {
    size_t row = precomputer->scaling ? precomputer->model->shape.n_features : 0;
    return BC_ROW_BLOCK * (precomputer->n_widths + precomputer->n_fits + row);
}

bc_status bc_precomputer_init(bc_precomputer *precomputer, const bc_ridge *model,
                              const bc_scaling *scaling, bool widths, size_t n_threads) {
    if (bc_ridge_is_blank(model) || model->n_blocks > bc_tuning.precomputed_width_arms)
        return BC_OK;
    size_t n_arms = model->n_blocks, padded = bc_round_up(n_arms, BC_MAX_LANES);
    size_t n_rows = n_arms <= bc_tuning.precomputed_mean_arms ? bc_ridge_coef_rows(model) : 0;
    *precomputer = (bc_precomputer){.model = model,
                                    .scaling = scaling,
                                    .n_widths = widths && !model->compact ? n_arms : 0,
                                    .n_fits = n_rows * padded};
    size_t n_coefs = model->shape.dim * precomputer->n_fits;
    precomputer->coefs =
        bc_allocate((n_coefs + n_threads * results_size(precomputer)) * sizeof(double));
    if (!precomputer->coefs) return BC_NO_MEMORY;
    precomputer->results = precomputer->coefs + n_coefs;

    memset(precomputer->coefs, 0, n_coefs * sizeof(double));
    for (size_t row = 0; row < n_rows; row++) {
        for (size_t arm = 0; arm < n_arms; arm++) {
            const double *coef = bc_ridge_row(model, arm, row);
            for (size_t j = 0; j < model->shape.dim; j++)
                precomputer->coefs[j * precomputer->n_fits + row * padded + arm] = coef[j];
        }
    }
    return BC_OK;
}

void bc_precomputer_free(bc_precomputer *precomputer) { bc_free(precomputer->coefs); }

typedef struct {
    const bc_ridge *model;
    const bc_round *workers;
    bc_rows rows;
    size_t step;
    double *widths;
} widths_job;

static void take_widths(void *data, size_t task, size_t thread) {
    const widths_job *job = data;
    const bc_ridge *model = job->model;
    size_t first = task * job->step, count = bc_min(job->step, model->n_blocks - first);
    bc_ridge_width_table(model, first, count, &job->rows, job->widths + first * BC_ROW_BLOCK,
                         BC_ROW_BLOCK, job->workers[thread].work.scratch);
}

static void fill_widths(const bc_ridge *model, const bc_round *round, const double *x, size_t count,
                        double *widths) {
    size_t length = model->shape.n_features;
    bc_index everyone[BC_ROW_BLOCK];
    for (size_t i = 0; i < count; i++) everyone[i] = (bc_index)i;
    widths_job job = {model,
                      round->workers,
                      {x, length, length, everyone, count},
                      16 + bc_tuning.widths_per_task / (BC_ROW_BLOCK * length * length),
                      widths};
    bc_parallel(take_widths, &job, bc_ceil_div(model->n_blocks, job.step), round->n_workers);
}

static void fill_fits(const bc_precomputer *precomputer, const double *x, size_t count,
                      double *fits) {
    const bc_shape *shape = &precomputer->model->shape;
    size_t n_fits = precomputer->n_fits;
    const double *intercepts = precomputer->coefs + shape->n_features * n_fits;
    shape->kernels->multiply(x, count, shape->n_features, precomputer->coefs, n_fits, fits);
    for (size_t i = 0; i < count && bc_has_intercept(shape); i++)
        shape->kernels->add_scaled(n_fits, 1, intercepts, fits + i * n_fits);
}

void bc_precompute(const bc_precomputer *precomputer, size_t thread, bc_round *round,
                   const double *x, size_t index, size_t count) {
    size_t offset = index % BC_ROW_BLOCK, size = bc_min(BC_ROW_BLOCK, count - (index - offset));
    size_t n_fitted = precomputer->n_fits ? size - size % BC_MAX_LANES : 0;
    double *widths = precomputer->results + thread * results_size(precomputer);
    double *fits = widths + BC_ROW_BLOCK * precomputer->n_widths;
    if (offset == 0) {
        const bc_shape *shape = &precomputer->model->shape;
        x += index * shape->n_features;
        if (precomputer->scaling) {
            double *z = fits + BC_ROW_BLOCK * precomputer->n_fits;
            shape->kernels->standardise(x, size, shape->n_features, precomputer->scaling, z);
            x = z;
        }
        if (precomputer->n_widths) fill_widths(precomputer->model, round, x, size, widths);
        if (n_fitted) fill_fits(precomputer, x, n_fitted, fits);
    }
    round->precomputed = (bc_precomputed){
        .model = precomputer->model,
        .widths = precomputer->n_widths ? widths + offset : NULL,
        .fits = offset < n_fitted ? fits + offset * precomputer->n_fits : NULL,
    };
}
