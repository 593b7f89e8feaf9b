/* The per-arm layout: each arm is a block, and all use the one row in round->work. */
#include "search/layout.h"
#include "search/passes.h"

static size_t rows_in_round(size_t n_arms) {
    (void)n_arms;
    return 1;
}

static bool start(bc_round *round, const uint8_t *mask) {
    (void)mask;
    return bc_work_load(&round->work, round->x);
}

static inline void copy_precomputed(const bc_view *view, const double *fits, double *fitted) {
    if (view->count == view->model->n_blocks) /* GCC would inline memcpy here, slowly */
        memmove(fitted, fits, bc_round_up(view->count, BC_MAX_LANES) * sizeof *fits);
    else
        for (size_t i = 0; i < view->count; i++) fitted[i] = fits[view->arms[i]];
    bc_count(&bc_counts.precomputed_means, view->count);
}

/* The context times one of each arm's rows of coefficients. */
static inline void fit(const bc_view *view, size_t row, double *fitted) {
    const bc_ridge *model = view->model;
    const bc_precomputed *precomputed = &view->round->precomputed;
    if (model == precomputed->model && precomputed->fits) {
        size_t stride = bc_round_up(model->n_blocks, BC_MAX_LANES);
        copy_precomputed(view, precomputed->fits + row * stride, fitted);
        return;
    }
    bc_rows coefs = {bc_ridge_row(model, 0, row), bc_ridge_coef_size(model), model->shape.stride,
                     view->arms, view->count};
    bc_take_dots(view, &coefs, view->round->work.row.values, fitted, NULL);
}

/* A moving prior is not written into each untrained block, and a compact model has rows in its
 * table only for blocks with a factor. Views put in the others, and this counts them. */
static size_t count_off_table(const bc_view *view) {
    if (!bc_has_moving_prior(&view->model->shape) && !view->model->compact) return 0;
    size_t count = 0;
    for (size_t i = 0; i < view->count; i++)
        count += !bc_ridge_has_factor(view->model, (size_t)view->arms[i]);
    return count;
}

static void set_untrained(const bc_view *view, double value, double *values) {
    for (size_t i = 0; i < view->count; i++)
        if (!bc_ridge_is_trained(view->model, (size_t)view->arms[i])) values[i] = value;
}

static bool has_low_ranks(const bc_view *view) {
    return view->n_off_table && view->model->compact && !bc_ridge_is_blank(view->model);
}

static void set_low_rank_means(const bc_view *view) {
    const bc_ridge *model = view->model;
    for (size_t i = 0; i < view->count; i++) {
        bc_ridge_prefetch_coef(model, (size_t)view->arms[bc_min(i + 8, view->count - 1)]);
        if (bc_ridge_has_low_rank(model, (size_t)view->arms[i]))
            view->mean[i] = bc_ridge_predict(model, (size_t)view->arms[i], &view->round->work);
    }
}

/* A block of low rank is no wider than the prior that it has. */
static void set_low_rank_bounds(const bc_view *view) {
    const bc_ridge *model = view->model;
    double bounds[] = {sqrt(bc_prior_square(&model->shape, &view->round->work)),
                       sqrt(bc_old_prior_square(&model->shape, &view->round->work))};
    for (size_t i = 0; i < view->count; i++)
        if (bc_ridge_has_low_rank(model, (size_t)view->arms[i]))
            view->width[i] = bounds[bc_ridge_lags(model, (size_t)view->arms[i])];
}

static void set_prior_means(const bc_view *view) {
    const bc_shape *shape = &view->model->shape;
    const bc_catalogue *catalogue = shape->prior.catalogue;
    const double *x = view->round->work.row.values;
    if (!catalogue) {
        const double *mean = shape->prior.mean;
        set_untrained(view, mean ? shape->kernels->dot(shape->dim, mean, x) : 0, view->mean);
        return;
    }
    _Alignas(BC_ALIGNMENT) double weights[BC_PADDED_TERMS];
    bc_prior_term_weights(shape, x, weights);
    for (size_t i = 0; i < view->count; i++)
        if (!bc_ridge_is_trained(view->model, (size_t)view->arms[i]))
            view->mean[i] = shape->kernels->dot(bc_n_terms(catalogue), weights,
                                                bc_terms(catalogue, (size_t)view->arms[i]));
}

static bool set_means(bc_view *view) {
    const bc_shape *shape = &view->model->shape;
    const bc_work *work = &view->round->work;
    view->n_off_table = count_off_table(view);
    if (bc_ridge_is_blank(view->model) || view->n_off_table == view->count)
        memset(view->mean, 0, view->count * sizeof *view->mean);
    else
        fit(view, BC_COEFS, view->mean);
    if (view->n_off_table) set_prior_means(view);
    if (has_low_ranks(view)) set_low_rank_means(view);
    if (view->n_off_table || !bc_has_moving_prior(shape))
        view->prior_square = bc_prior_factor_square(shape, work);
    return true;
}

static bool set_prior_widths(bc_view *view) {
    if (!bc_ridge_is_blank(view->model)) return false;
    double prior = sqrt(view->prior_square + bc_prior_intercept_square(&view->model->shape));
    for (size_t i = 0; i < view->count; i++) view->width[i] = prior;
    return true;
}

static void set_intercept_parts(bc_view *view) {
    if (view->n_off_table < view->count) fit(view, BC_INTERCEPT_COLUMN, view->intercept_part);
    if (!view->n_off_table) return;
    double prior = sqrt(bc_prior_intercept_square(&view->model->shape));
    for (size_t i = 0; i < view->count; i++) {
        size_t arm = (size_t)view->arms[i];
        if (!bc_ridge_has_factor(view->model, arm))
            view->intercept_part[i] = bc_ridge_has_low_rank(view->model, arm) ? 0 : prior;
    }
}

static void set_bounds(bc_view *view) {
    const bc_ridge *model = view->model;
    double length = sqrt(view->round->work.square);
    if (view->count == model->n_blocks) /* every arm, so the compiler can vectorise */
        for (size_t i = 0; i < view->count; i++)
            view->width[i] = length * bc_ridge_norm_bound(model, i);
    else
        for (size_t i = 0; i < view->count; i++)
            view->width[i] = length * bc_ridge_norm_bound(model, (size_t)view->arms[i]);
    if (view->n_off_table) set_untrained(view, sqrt(view->prior_square), view->width);
    if (has_low_ranks(view)) set_low_rank_bounds(view);
}

static void width_kernel(const bc_view *view, const bc_index *arms, size_t count,
                         bc_accuracy accuracy, double *widths, double *scratch) {
    bc_ridge_block_widths(view->model, arms, count, &view->round->work, view->prior_square,
                          accuracy, widths, scratch);
}

static void take_widths(const bc_view *view, const bc_index *arms, size_t count,
                        bc_accuracy accuracy, double *widths) {
    /* An exact width waits for memory. */
    bc_width_method method = {width_kernel, accuracy == BC_EXACT ? 4 : 1, BC_MAX_LANES};
    bc_take_widths(view, method, arms, count, accuracy, widths);
}

/* Arms fall due together. All but one can wait, or a decision would take O(dim**3) for each. */
static void note_widths(const bc_view *view, const bc_index *arms, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (bc_ridge_note_widths(view->model, (size_t)arms[i], 1, false, &view->round->work))
            return;
}

static bool worth_bounding(const bc_view *view) {
    size_t padded = bc_round_up(view->model->shape.n_features, BC_MAX_LANES);
    return view->count * padded * padded >= bc_tuning.bounding_work_per_arm;
}

/* An arm that has no sketch yet costs nothing. */
static bool worth_sketching(const bc_view *view, size_t count) {
    (void)view, (void)count;
    return true;
}

static size_t grain(const bc_kernels *kernels) {
    (void)kernels;
    return 1;
}

static double square_alone(const bc_view *view, bc_index position) {
    return bc_ridge_project(view->model, (size_t)view->arms[position], &view->round->work);
}

/* An arm's own draw matters only through its score, whose deviation is bonus.linear * width. */
static bc_bonus draw(bc_view *view, bc_bonus bonus) {
    double *noise = view->round->buffers.noise;
    bc_draw_normals(&view->round->random, view->count, noise);
    for (size_t i = 0; i < view->count; i++) noise[i] *= bonus.linear;
    return (bc_bonus){.quadratic = bonus.quadratic, .each = noise};
}

static bc_bonus spread_of_draws(const bc_view *view, bc_bonus bonus) {
    (void)view;
    return bonus;
}

const bc_layout bc_per_arm = {
    .rows_in_round = rows_in_round,
    .precomputes = true,
    .start = start,
    .set_means = set_means,
    .set_prior_widths = set_prior_widths,
    .set_intercept_parts = set_intercept_parts,
    .set_bounds = set_bounds,
    .take_widths = take_widths,
    .note_widths = note_widths,
    .worth_bounding = worth_bounding,
    .worth_sketching = worth_sketching,
    .grain = grain,
    .square_alone = square_alone,
    .draw = draw,
    .spread_of_draws = spread_of_draws,
};
