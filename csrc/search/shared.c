/* The shared layout: each arm is a row of round->x or of round->sparse, and all use block 0. */
#include "search/coefs.h"
#include "search/layout.h"
#include "search/passes.h"

static size_t rows_in_round(size_t n_arms) { return n_arms; }

static bc_rows rows_of(const bc_view *view, const bc_index *arms, size_t count) {
    size_t length = view->model->shape.n_features;
    return (bc_rows){view->round->x, length, length, arms, count};
}

static bool start(bc_round *round, const uint8_t *mask) {
    size_t length = round->work.shape->n_features;
    for (size_t arm = 0; mask && arm < round->n_arms; arm++) {
        if (mask[arm]) continue;
        if (round->sparse ? !bc_sparse_check(round->sparse, arm)
                          : !bc_work_load(&round->work, round->x + arm * length))
            return false;
    }
    return true;
}

/* Makes some sparse rows dense, at the start of round->x. */
static void expand(const bc_round *round, const bc_index *arms, size_t count) {
    const bc_shape *shape = round->work.shape;
    double *dense = round->sparse->dense;
    bc_sparse_expand(round->sparse, arms, count, shape->n_features);
    if (round->standardises)
        shape->kernels->standardise(dense, count, shape->n_features, &round->scaling, dense);
}

/* In standard units a row is no longer sparse. */
static bool take_sparse_dots(const bc_view *view, const double *coef, double *dots,
                             double *squares) {
    const bc_round *round = view->round;
    const bc_sparse *sparse = round->sparse;
    if (!round->standardises)
        return bc_sparse_dots(sparse, view->arms, view->count, coef, dots, squares);
    bool valid = true;
    for (size_t first = 0; first < view->count; first += sparse->capacity) {
        bc_rows rows =
            rows_of(view, round->buffers.everyone, bc_min(sparse->capacity, view->count - first));
        expand(round, view->arms + first, rows.count);
        valid &= bc_take_dots(view, &rows, coef, dots + first, squares ? squares + first : NULL);
    }
    return valid;
}

/* fitted = rows @ coef, with its intercept. Returns whether any squares are valid. */
static inline bool fit(const bc_view *view, const double *coef, double *fitted, double *squares) {
    const bc_shape *shape = &view->model->shape;
    bc_rows rows = rows_of(view, view->arms, view->count);
    bool valid = view->round->sparse ? take_sparse_dots(view, coef, fitted, squares)
                                     : bc_take_dots(view, &rows, coef, fitted, squares);
    double intercept = bc_has_intercept(shape) ? coef[shape->n_features] : 0;
    if (intercept != 0)
        for (size_t i = 0; i < view->count; i++) fitted[i] += intercept;
    return valid;
}

static bool set_means(bc_view *view) {
    const bc_ridge *model = view->model;
    bc_round *round = view->round;
    const double *coef = bc_ridge_is_blank(model)
                             ? memset(round->work.coef, 0, model->shape.stride * sizeof *coef)
                             : bc_ridge_coef(model, 0);
    return fit(view, coef, view->mean, round->buffers.square);
}

/* With one block, a prior does not move until that is trained. */
static bool set_prior_widths(bc_view *view) {
    const bc_shape *shape = &view->model->shape;
    if (bc_ridge_is_trained(view->model, 0)) return false;
    shape->kernels->roots(view->round->buffers.square, view->count, 1 / shape->ridge,
                          bc_prior_intercept_square(shape), view->width);
    return true;
}

static void set_intercept_parts(bc_view *view) {
    fit(view, bc_ridge_intercept_column(view->model, 0), view->intercept_part, NULL);
}

static void set_bounds(bc_view *view) {
    double norm = bc_ridge_norm_bound(view->model, 0);
    bc_view_kernels(view)->roots(view->round->buffers.square, view->count, norm * norm, 0,
                                 view->width);
    bc_rows rows = rows_of(view, view->arms, view->count);
    if (!view->round->sparse)
        bc_bound_sparse_rows(&view->model->bounds, &view->model->shape, &rows, view->width);
}

static void width_kernel(const bc_view *view, const bc_index *arms, size_t count,
                         bc_accuracy accuracy, double *widths, double *scratch) {
    bc_rows rows = rows_of(view, arms, count);
    bc_ridge_row_widths(view->model, 0, &rows, accuracy, widths, scratch);
}

static void take_widths(const bc_view *view, const bc_index *arms, size_t count,
                        bc_accuracy accuracy, double *widths) {
    bc_width_method method = {width_kernel, 1, BC_ROW_BLOCK / 2};
    const bc_sparse *sparse = view->round->sparse;
    if (!sparse) {
        bc_take_widths(view, method, arms, count, accuracy, widths);
        return;
    }
    for (size_t first = 0; first < count; first += sparse->capacity) {
        size_t part = bc_min(sparse->capacity, count - first);
        expand(view->round, arms + first, part);
        bc_take_widths(view, method, view->round->buffers.everyone, part, accuracy, widths + first);
    }
}

static void note_widths(const bc_view *view, const bc_index *arms, size_t count) {
    bc_work *work = &view->round->work;
    bc_rows rows = rows_of(view, arms, count);
    bc_ridge_note_widths(view->model, 0, count, true, work);
    if (!view->round->sparse) bc_ridge_note_row(view->model, count, bc_row(&rows, 0), work);
}

static size_t grain(const bc_kernels *kernels) { return kernels->row_grain; }

static bool worth_bounding(const bc_view *view) {
    size_t padded = bc_round_up(view->model->shape.n_features, BC_MAX_LANES);
    return padded > BC_MAX_LANES && view->count > grain(bc_view_kernels(view)) &&
           view->count * padded * padded >= bc_tuning.bounding_work_shared;
}

static bool worth_sketching(const bc_view *view, size_t count) {
    return bc_ridge_has_sketch(view->model, 0) && count > grain(bc_view_kernels(view));
}

static double square_alone(const bc_view *view, bc_index position) {
    bc_work *work = &view->round->work;
    bc_rows rows = rows_of(view, view->arms, view->count);
    const bc_sparse *sparse = view->round->sparse;
    if (sparse) expand(view->round, view->arms + position, 1);
    bc_work_load(work, sparse ? sparse->dense : bc_row(&rows, (size_t)position));
    return bc_ridge_project(view->model, 0, work);
}

/* One draw of the coefficients scores all the arms. */
static inline bool fit_a_draw(bc_view *view, bc_bonus bonus, double *squares) {
    double scale = bc_coef_scale(view->model, 0, bonus);
    return fit(view, bc_draw_coef(view->round, view->model, 0, scale), view->mean, squares);
}

static bool set_drawn_means(bc_view *view, bc_bonus bonus) {
    return fit_a_draw(view, bonus, view->round->buffers.square);
}

static bc_bonus draw(bc_view *view, bc_bonus bonus) {
    fit_a_draw(view, bonus, NULL);
    return (bc_bonus){0};
}

static bc_bonus spread_of_draws(const bc_view *view, bc_bonus bonus) {
    return (bc_bonus){.linear = bc_coef_scale(view->model, 0, bonus)};
}

static void transpose_rows(const bc_view *view, size_t stride, double *columns) {
    size_t length = view->model->shape.n_features;
    memset(columns, 0, length * stride * sizeof *columns);
    for (size_t i = 0; i < view->count; i++)
        for (size_t j = 0; j < length; j++)
            columns[j * stride + i] = view->round->x[(size_t)view->arms[i] * length + j];
}

/* Scores BC_ROW_BLOCK draws at a time, by one matrix product. The intercept lifts all arms alike,
 * so it is left out. */
static size_t play_draws(bc_view *view, bc_bonus bonus, size_t n_draws, bc_choice each) {
    if (view->round->sparse) return 0; /* the product needs every row dense */
    const bc_kernels *kernels = bc_view_kernels(view);
    size_t length = view->model->shape.n_features, stride = bc_round_up(view->count, BC_MAX_LANES);
    double *columns =
        bc_allocate((length + BC_ROW_BLOCK) * (stride + BC_ROW_BLOCK) * sizeof(double));
    if (!columns) return 0;
    double *means = columns + length * stride, *coefs = means + BC_ROW_BLOCK * stride;
    double scale = bc_coef_scale(view->model, 0, bonus);
    transpose_rows(view, stride, columns);

    size_t done = 0;
    for (; done + BC_ROW_BLOCK <= n_draws; done += BC_ROW_BLOCK) {
        for (size_t i = 0; i < BC_ROW_BLOCK; i++)
            memcpy(coefs + i * length, bc_draw_coef(view->round, view->model, 0, scale),
                   length * sizeof *coefs);
        kernels->multiply(coefs, BC_ROW_BLOCK, length, columns, stride, means);
        for (const double *mean = means; mean < coefs; mean += stride) {
            double best =
                kernels->scores(mean, mean, view->count, 0, 0, view->round->buffers.score);
            bc_play_tie(each, view, bc_view_ties(view, best));
        }
    }
    bc_free(columns);
    return done;
}

const bc_layout bc_shared = {
    .rows_in_round = rows_in_round,
    .joins_rounds = true,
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
    .set_drawn_means = set_drawn_means,
    .play_draws = play_draws,
};
