/* Below, R is without its last column, which is o, and D is the features' prior variance.
 * C @ C.T = I + R @ D @ R.T, and u = inv(C) @ o. The intercept is eliminated last, with the pivot
 * precision + u @ u, so that a very weak prior on it costs no digits. */
#include "model/low_rank.h"

/* A difference that is a smaller share of its terms has lost too many digits. */
#define LEAST_SHARE 0.02

typedef struct {
    const bc_shape *shape;
    const double *precision; /* the block's own, or NULL under a fixed ridge */
    size_t rank;
    double *rows;
    double *c; /* row by row, with its diagonal inverted. Row `rank` is u, then the pivot */
} terms;

static terms terms_of(const bc_ridge *model, size_t block) {
    bc_low_rank *low_rank = model->block[block].low_rank;
    const bc_prior *prior = &model->shape.prior;
    return (terms){
        &model->shape, bc_ridge_lags(model, block) ? prior->old_precision : prior->precision,
        low_rank->rank, low_rank->rows, bc_ridge_coef(model, block) + model->shape.stride};
}

static void prefetch(const bc_ridge *model, size_t block) {
    if (!bc_ridge_has_low_rank(model, block)) return;
    bc_prefetch(bc_ridge_coef(model, block), model->shape.stride * sizeof(double));
    for (size_t bytes = 0; bytes < 16 * BC_ALIGNMENT; bytes += BC_ALIGNMENT)
        bc_prefetch(model->block[block].low_rank, bytes);
}

static double *row_of(const terms *t, size_t k) { return t->rows + k * t->shape->stride; }
static double *c_row(double *c, size_t k) { return c + k * (k + 1) / 2; }

static double precision_of(const terms *t, size_t j) {
    return t->precision ? t->precision[j] : bc_prior_precision(t->shape, j);
}

/* y = D @ x for `count` columns from `first`, with 0 from the intercept on. y may be x + first. */
static void scale_part(const terms *t, const double *x, size_t first, size_t count, double *y) {
    size_t n = bc_min(count, t->shape->n_features - first);
    const double *precision = t->precision, variance = 1 / t->shape->ridge;
    if (precision)
        for (size_t j = 0; j < n; j++) y[j] = x[first + j] / precision[first + j];
    else
        for (size_t j = 0; j < n; j++) y[j] = x[first + j] * variance;
    for (size_t j = n; j < count; j++) y[j] = 0;
}

static void times_variance(const terms *t, const double *x, double *y) {
    scale_part(t, x, 0, t->shape->stride, y);
}

static double short_dot(size_t count, const double *a, const double *b) {
    double sum = 0;
    for (size_t k = 0; k < count; k++) sum += a[k] * b[k];
    return sum;
}

/* z = inv(C) @ z */
static void forward(double *c, size_t rank, double *z) {
    for (size_t k = 0; k < rank; k++) z[k] = (z[k] - short_dot(k, c_row(c, k), z)) * c_row(c, k)[k];
}

/* z = inv(C.T) @ z */
static void backward(double *c, size_t rank, double *z) {
    for (size_t k = rank; k-- > 0;) {
        z[k] *= c_row(c, k)[k];
        for (size_t i = 0; i < k; i++) z[i] -= c_row(c, k)[i] * z[k];
    }
}

void bc_low_rank_append(bc_ridge *model, size_t block, const double *row, double weight) {
    bc_low_rank *low_rank = model->block[block].low_rank;
    assert(low_rank->owners == 1 && low_rank->rank < low_rank->room);
    terms t = terms_of(model, block);
    double *last = row_of(&t, low_rank->rank++), root = sqrt(weight);
    for (size_t j = 0; j < t.shape->stride; j++) last[j] = root * row[j];
    for (size_t k = 0; k < t.rank; k++) {
        double *above = row_of(&t, k);
        size_t j = 0;
        while (j < t.shape->dim && above[j] == 0 && last[j] == 0) j++;
        if (j == t.shape->dim) continue;
        double length = hypot(above[j], last[j]), cosine = above[j] / length,
               sine = last[j] / length;
        t.shape->kernels->mix(t.shape->dim, (double[]){cosine, sine, -sine, cosine}, above, last);
        last[j] = 0;
    }
}

/* dots = rows @ D @ x, and then, unless it is NULL, scaled = D @ x. It goes a part at a time, since
 * not every caller has scratch memory. */
static void dots_in_variance(const terms *t, const double *rows, size_t n_rows, const double *x,
                             double *dots, double *scaled) {
    _Alignas(BC_ALIGNMENT) double part[8 * BC_MAX_LANES];
    size_t stride = t->shape->stride;
    for (size_t k = 0; k < n_rows; k++) dots[k] = 0;
    for (size_t first = 0, count; first < stride; first += count) {
        count = bc_min(sizeof part / sizeof *part, stride - first);
        scale_part(t, x, first, count, part);
        for (size_t k = 0; k < n_rows; k++)
            dots[k] += t->shape->kernels->dot(count, rows + k * stride + first, part);
        if (scaled) memmove(scaled + first, part, count * sizeof *part);
    }
}

void bc_low_rank_refresh(bc_ridge *model, size_t block) {
    terms t = terms_of(model, block);
    size_t n = t.shape->n_features;
    double *u = c_row(t.c, t.rank);
    for (size_t k = 0; k < t.rank; k++) {
        double *row = c_row(t.c, k);
        dots_in_variance(&t, t.rows, k + 1, row_of(&t, k), row, NULL);
        forward(t.c, k, row);
        row[k] = 1 / sqrt(1 + fmax(0, row[k] - short_dot(k, row, row)));
        u[k] = row_of(&t, k)[n];
    }
    forward(t.c, t.rank, u);
    u[t.rank] = precision_of(&t, n) + short_dot(t.rank, u, u);
}

/* The square is a sum of squares, where Woodbury's own form would be a difference. */
double bc_low_rank_solve(const bc_ridge *model, size_t block, const double *x, double *product) {
    terms t = terms_of(model, block);
    const bc_kernels *kernels = t.shape->kernels;
    size_t n = t.shape->n_features, dim = t.shape->dim;
    double z[BC_MAX_RANK], *u = c_row(t.c, t.rank);
    dots_in_variance(&t, t.rows, t.rank, x, z, NULL);
    forward(t.c, t.rank, z);
    double intercept = (x[n] - short_dot(t.rank, u, z)) / u[t.rank];
    for (size_t k = 0; k < t.rank; k++) z[k] += intercept * u[k];
    backward(t.c, t.rank, z);

    memcpy(product, x, t.shape->stride * sizeof *x);
    for (size_t k = 0; k < t.rank; k++) kernels->add_scaled(dim, -z[k], row_of(&t, k), product);
    double square;
    dots_in_variance(&t, product, 1, product, &square, product);
    product[n] = intercept;
    return square + short_dot(t.rank, z, z) + precision_of(&t, n) * intercept * intercept;
}

/* Here the difference serves, unless it cancels. `scaled` is D @ x, and `prior` is x @ scaled. */
static double quick_square(const terms *t, const double *scaled, double prior) {
    double z[BC_MAX_RANK], *u = c_row(t->c, t->rank);
    for (size_t k = 0; k < t->rank; k++)
        z[k] = t->shape->kernels->dot(t->shape->dim, row_of(t, k), scaled);
    forward(t->c, t->rank, z);
    double left = 1 - short_dot(t->rank, u, z);
    return prior - short_dot(t->rank, z, z) + left * left / u[t->rank];
}

void bc_low_rank_widths(const bc_ridge *model, const bc_index *blocks, size_t count,
                        const double *x, double *widths, double *scratch) {
    size_t stride = bc_pad(model->shape.dim);
    double priors[] = {NAN, NAN}; /* under the current prior and the old one, once needed */
    for (size_t i = 0; i < count; i++) {
        size_t block = (size_t)blocks[i];
        prefetch(model, (size_t)blocks[bc_min(i + 4, count - 1)]);
        if (!bc_ridge_has_low_rank(model, block)) continue;
        terms t = terms_of(model, block);
        bool lags = bc_ridge_lags(model, block);
        double *scaled = scratch + lags * stride;
        if (isnan(priors[lags])) dots_in_variance(&t, x, 1, x, &priors[lags], scaled);
        double square = quick_square(&t, scaled, priors[lags]);
        if (!(square > LEAST_SHARE * priors[lags]))
            square = bc_low_rank_solve(model, block, x, scratch + 2 * stride);
        widths[i] = sqrt(square);
    }
}

void bc_low_rank_lift(bc_ridge *model, size_t block, double amount) {
    terms t = terms_of(model, block);
    size_t n = t.shape->n_features;
    double z[BC_MAX_RANK], *u = c_row(t.c, t.rank), *coef = bc_ridge_coef(model, block);
    double held = amount * precision_of(&t, n) / u[t.rank];
    backward(t.c, t.rank, memcpy(z, u, t.rank * sizeof *u));
    for (size_t k = 0; k < t.rank; k++)
        for (size_t j = 0; j < n; j++)
            coef[j] += held * z[k] * row_of(&t, k)[j] / precision_of(&t, j);
    coef[n] += amount - held;
}

/* C @ C.T += outer(z, z), by rotations. Destroys z. */
static void add_to_cholesky(double *c, size_t rank, double *z) {
    for (size_t k = 0; k < rank; k++) {
        double ratio = z[k] * c_row(c, k)[k], cosine = 1 / sqrt(1 + ratio * ratio),
               sine = ratio * cosine;
        c_row(c, k)[k] *= cosine;
        for (size_t i = k + 1; i < rank; i++) {
            double entry = c_row(c, i)[k];
            c_row(c, i)[k] = cosine * entry + sine * z[i];
            z[i] = cosine * z[i] - sine * entry;
        }
    }
}

/* Column j of U is the regression of column j on those before it, which have a C of their own. */
void bc_low_rank_read_factor(const bc_ridge *model, size_t block, bc_matrix to) {
    terms t = terms_of(model, block);
    double c[BC_MAX_RANK * (BC_MAX_RANK + 1) / 2] = {0}, z[BC_MAX_RANK];
    for (size_t k = 0; k < t.rank; k++) c_row(c, k)[k] = 1;
    memset(to.values, 0, bc_round_up(to.n, BC_MAX_LANES) * to.stride * sizeof(double));
    for (size_t j = 0; j < to.n; j++) {
        double *column = memset(bc_triangle_column(to, j), 0, j * sizeof *column);
        for (size_t k = 0; k < t.rank; k++) z[k] = row_of(&t, k)[j];
        forward(c, t.rank, z);
        column[j] = 1 / sqrt(precision_of(&t, j) + short_dot(t.rank, z, z));
        backward(c, t.rank, z);
        for (size_t k = 0; k < t.rank; k++) {
            for (size_t i = 0; i < j; i++) column[i] -= z[k] * row_of(&t, k)[i];
            z[k] = row_of(&t, k)[j] / sqrt(precision_of(&t, j));
        }
        for (size_t i = 0; i < j; i++) column[i] *= column[j] / precision_of(&t, i);
        add_to_cholesky(c, t.rank, z);
    }
}

/* inv(V) = D - W.T @ W + outer(g, g), where W = inv(C) @ R @ D, and g is U's last column. */
void bc_low_rank_covariance(const bc_ridge *model, size_t block, bc_matrix covariance,
                            bc_matrix scratch) {
    terms t = terms_of(model, block);
    const bc_kernels *kernels = t.shape->kernels;
    size_t n = t.shape->n_features;
    for (size_t k = 0; k <= t.rank; k++) {
        double *w = memset(bc_column(scratch, k), 0, scratch.stride * sizeof *w);
        const double *row = c_row(t.c, k);
        if (k < t.rank) times_variance(&t, row_of(&t, k), w);
        w[n] = k == t.rank;
        for (size_t i = 0; i < k; i++)
            kernels->add_scaled(n + 1, -row[i], bc_column(scratch, i), w);
        double scale = k < t.rank ? row[k] : 1 / sqrt(row[k]);
        for (size_t j = 0; j <= n; j++) w[j] *= scale;
    }
    memset(covariance.values, 0, covariance.stride * covariance.stride * sizeof(double));
    if (t.rank) kernels->add_gram(scratch.values, scratch.stride, NULL, t.rank, covariance, NULL);
    const double *g = bc_column(scratch, t.rank);
    for (size_t j = 0; j <= n; j++) {
        double *column = bc_column(covariance, j);
        for (size_t i = j; i <= n; i++) column[i] = g[i] * g[j] - column[i];
        if (j < n) column[j] += 1 / precision_of(&t, j);
    }
}

double bc_low_rank_log_det(const bc_ridge *model, size_t block) {
    terms t = terms_of(model, block);
    double sum = log(c_row(t.c, t.rank)[t.rank] / precision_of(&t, t.shape->n_features));
    for (size_t k = 0; k < t.rank; k++) sum -= 2 * log(c_row(t.c, k)[k]);
    return sum;
}

/* moment += sum(weight * target * x), for a block that was fitted under the prior of `shape` */
static void add_moment(const bc_ridge *model, size_t block, const bc_shape *shape, double *moment) {
    terms t = terms_of(model, block);
    const double *coef = bc_ridge_coef(model, block);
    for (size_t j = 0; j < shape->dim; j++)
        moment[j] += bc_prior_precision(shape, j) * (coef[j] - bc_prior_mean(shape, j));
    for (size_t k = 0; k < t.rank; k++)
        shape->kernels->add_scaled(shape->dim, shape->kernels->dot(shape->dim, row_of(&t, k), coef),
                                   row_of(&t, k), moment);
}

/* Under the model's own prior. Destroys the moment. */
static void fit(bc_ridge *model, size_t block, double *moment) {
    const bc_shape *shape = &model->shape;
    bc_ridge_set_lag(model, block, false);
    bc_low_rank_refresh(model, block);
    for (size_t j = 0; j < shape->dim; j++)
        moment[j] += bc_prior_precision(shape, j) * bc_prior_mean(shape, j);
    bc_low_rank_solve(model, block, moment, bc_ridge_coef(model, block));
}

static void rewrite(const bc_shape *shape, const bc_column_map *map, double scale, double *row) {
    double constant = bc_has_intercept(shape) ? row[shape->n_features] : 0;
    for (size_t j = 0; map && j < shape->n_features; j++)
        row[j] = map->scale[j] * row[j] + map->shift[j] * constant;
    for (size_t j = 0; j < shape->dim; j++) row[j] *= scale;
}

void bc_low_rank_refit(bc_ridge *model, size_t block, const bc_shape *old, double factor,
                       const bc_column_map *map, bc_work *work) {
    terms t = terms_of(model, block);
    double *moment = memset(work->coef, 0, t.shape->stride * sizeof *moment);
    add_moment(model, block, old, moment);
    if (map || factor < 1) {
        assert(model->block[block].low_rank->owners == 1);
        rewrite(t.shape, map, factor, moment);
        for (size_t k = 0; k < t.rank; k++) rewrite(t.shape, map, sqrt(factor), row_of(&t, k));
    }
    fit(model, block, moment);
}

void bc_low_rank_merge(bc_ridge *model, size_t block, const bc_ridge *other, size_t from,
                       bc_work *work) {
    terms added = terms_of(other, from);
    double *moment = memset(work->coef, 0, model->shape.stride * sizeof *moment);
    add_moment(model, block, &model->shape, moment);
    add_moment(other, from, &model->shape, moment);
    for (size_t k = 0; k < added.rank; k++) bc_low_rank_append(model, block, row_of(&added, k), 1);
    fit(model, block, moment);
}
