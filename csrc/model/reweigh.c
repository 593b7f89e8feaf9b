/* Changing what a block's rows count for: forgetting, merging, and a new prior. */
#include "model/reweigh.h"

#include "model/low_rank.h"

/* One task for each block from `first`. */
typedef struct {
    bc_ridge *model;
    size_t first;
    bc_workers workers;

    double factor; /* when forgetting */

    const bc_ridge *other; /* when merging */
    const bc_index *blocks;
} reweigh_job;

/* Loads a row that is given in all dim columns, the intercept's too. */
static void load_whole_row(const bc_shape *shape, const double *row, bc_work *work) {
    shape->kernels->load(row, shape->dim, shape->dim, &work->row);
}

/* A prior is worth one row along each axis, with its mean as the target. Adds a share of those. */
static void learn_prior(bc_ridge *model, size_t block, const bc_shape *prior, double share,
                        bc_worker *worker) {
    double *axis = memset(worker->gram.rows, 0, model->shape.dim * sizeof *axis);
    for (size_t j = 0; j < model->shape.dim; j++) {
        double weight = share * bc_prior_precision(prior, j);
        axis[j] = 1;
        load_whole_row(&model->shape, axis, &worker->work);
        axis[j] = 0;
        /* Rows past the precision of a double can round a second prior away. Leave the first. */
        if (share < 0)
            weight = fmin(0, fmax(weight, bc_prior_precision(&model->shape, j) -
                                              1 / bc_ridge_project(model, block, &worker->work)));
        bc_ridge_learn(model, block, &worker->work, bc_prior_mean(prior, j), weight);
    }
}

/* Inverting a factor whose rows span more than the precision of a double gives nonsense. */
static void check_block(bc_ridge *model, size_t block, bc_worker *worker) {
    if (!bc_gram_keeps_ridge(&worker->gram, model, block, &worker->work))
        worker->status = BC_LOST_PRECISION;
}

/* A prior that is weaker by at most `loss` on any axis lowers no eigenvalue of V by more. */
static void loosen_bounds(bc_ridge *model, size_t block, const bc_shape *old, double factor) {
    double loss = 0, norm = bc_norm_bound(&model->bounds, block);
    for (size_t j = 0; j < model->shape.n_features; j++)
        loss =
            fmax(loss, factor * bc_prior_precision(old, j) - bc_prior_precision(&model->shape, j));
    double left = 1 - loss * norm * norm;
    bc_bounds_widen(&model->bounds, &model->shape, block, left > 0.5 ? 1 / sqrt(left) : INFINITY);
}

/* V becomes factor * (V - the old prior) + the prior. */
void bc_ridge_refit(bc_ridge *model, size_t block, const bc_shape *old, double factor,
                    bc_worker *worker) {
    if (!model->factor[block]) {
        bc_low_rank_refit(model, block, old, factor, NULL, &worker->work);
        return;
    }
    bool same = old == &model->shape;
    double growth = 1 / sqrt(factor), share = same ? 1 - factor : 1;
    bc_gram_clear(&worker->gram);
    bc_gram_add_block(&worker->gram, model, block, factor, &worker->work);
    if (!same) bc_gram_add_prior(&worker->gram, old, -factor);
    bc_gram_add_prior(&worker->gram, &model->shape, share);
    if (!bc_gram_solve(&worker->gram, model, block, growth, &worker->work)) {
        bc_ridge_widen(model, block, growth);
        learn_prior(model, block, &model->shape, share, worker);
        if (!same) learn_prior(model, block, old, -factor, worker);
    }
    if (!same) loosen_bounds(model, block, old, factor);
    check_block(model, block, worker);
}

/* Mapped rows have no cheap rank-one form, so rounding is covered by a little more ridge. */
void bc_ridge_remap(bc_ridge *model, size_t block, const bc_shape *old, bc_column_map map,
                    bc_worker *worker) {
    if (!model->factor[block]) {
        bc_low_rank_refit(model, block, old, 1, &map, &worker->work);
        return;
    }
    for (double jitter = 1e-14; jitter < 1; jitter *= 1e3) {
        bc_gram_clear(&worker->gram);
        bc_gram_add_block(&worker->gram, model, block, 1, &worker->work);
        bc_gram_add_prior(&worker->gram, old, -1);
        bc_gram_map(&worker->gram, map);
        bc_gram_add_prior(&worker->gram, &model->shape, 1);
        if (bc_gram_solve_roughly(&worker->gram, model, block, jitter, &worker->work) &&
            bc_gram_keeps_ridge(&worker->gram, model, block, &worker->work))
            return;
    }
    worker->status = BC_LOST_PRECISION;
}

static void forget_block(void *data, size_t task, size_t thread) {
    const reweigh_job *job = data;
    bc_ridge *model = job->model;
    if (bc_ridge_is_trained(model, job->first + task))
        bc_ridge_refit(model, job->first + task, &model->shape, job->factor,
                       &job->workers.each[thread]);
}

bc_status bc_ridge_forget(bc_ridge *model, size_t first, size_t count, double factor) {
    assert(0 <= factor && factor <= 1);
    for (size_t block = first; block < first + count; block++)
        if (bc_ridge_is_trained(model, block) && bc_ridge_open_rows(model, block, 0) != BC_OK)
            return BC_NO_MEMORY;
    reweigh_job job = {.model = model, .first = first, .factor = factor};
    return bc_workers_run(&job.workers, &model->shape, count * model->shape.dim, forget_block, &job,
                          count);
}

/* V becomes V + other's V - ridge. The sum is at least twice the ridge, so taking the ridge out
 * last at most halves it in any direction, and that loses no accuracy. */
static void merge_block(void *data, size_t task, size_t thread) {
    const reweigh_job *job = data;
    bc_ridge *model = job->model;
    bc_worker *worker = &job->workers.each[thread];
    size_t block = (size_t)job->blocks[task], from = job->first + task;
    if (job->blocks[task] == BC_SKIP || !bc_ridge_is_trained(job->other, from)) return;
    if (bc_ridge_rows(model, block) == 0) {
        bc_ridge_copy(model, block, job->other, from);
        return;
    }
    bc_ridge_count_rows(model, block, bc_ridge_rows(job->other, from));
    if (!model->factor[block]) {
        bc_low_rank_merge(model, block, job->other, from, &worker->work);
        return;
    }

    bc_gram_clear(&worker->gram);
    bc_gram_add_block(&worker->gram, model, block, 1, &worker->work);
    bc_gram_add_block(&worker->gram, job->other, from, 1, &worker->work);
    bc_gram_add_prior(&worker->gram, &model->shape, -1);
    if (!bc_gram_solve(&worker->gram, model, block, 1, &worker->work)) {
        bc_matrix rows = bc_equivalent_rows(job->other, from, &worker->work);
        for (size_t i = 0; i < rows.n; i++) {
            bc_copy_triangle_row(rows, i, rows.n, worker->gram.rows);
            load_whole_row(&model->shape, worker->gram.rows, &worker->work);
            bc_ridge_learn(model, block, &worker->work, worker->work.coef[i], 1);
        }
        learn_prior(model, block, &model->shape, -1, worker);
    }
    check_block(model, block, worker);
}

bc_status bc_ridge_merge(bc_ridge *model, const bc_index *blocks, const bc_ridge *other,
                         size_t first, size_t count) {
    assert(model != other && model->shape.kernels == other->shape.kernels);
    assert(model->shape.dim == other->shape.dim);
    for (size_t i = 0; i < count; i++) {
        if (blocks[i] == BC_SKIP || !bc_ridge_is_trained(other, first + i)) continue;
        size_t block = (size_t)blocks[i], rank = bc_ridge_rank(other, first + i);
        if ((bc_ridge_rows(model, block) ? bc_ridge_open_rows(model, block, rank)
                                         : bc_ridge_open_afresh(model, block, rank)) != BC_OK)
            return BC_NO_MEMORY;
    }
    reweigh_job job = {.model = model, .first = first, .other = other, .blocks = blocks};
    return bc_workers_run(&job.workers, &model->shape, count * model->shape.dim, merge_block, &job,
                          count);
}
