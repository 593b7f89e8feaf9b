#include "model/bounds.h"

#include "model/covariance.h"
#include "model/factor.h"

#define POWER_STEPS 16

/* Covers the rounding of the proof, of the widths and of later updates. */
#define SLACK (1 + 1e-6)

/* The same for a copy of inv(V), on its diagonal, so that it outweighs any cancellation. */
#define DIAGONAL_SLACK (1 + 1e-9)

/* The block's rows when each was last computed, and the widths that it has needed since. */
struct bc_bound_age {
    int64_t rows_at_norm, rows_at_sketch;
    size_t widths_since_norm, widths_since_sketch;
};

static void set_to_prior(bc_bounds *bounds, const bc_shape *shape, size_t first, size_t last) {
    for (size_t block = first; block < last; block++) {
        bounds->norm[block] = bc_prior_norm(shape);
        bounds->sketch[block] = NULL;
        bounds->age[block] = (bc_bound_age){0};
    }
}

static void drop_covariance(bc_bounds *bounds) {
    bc_free(bounds->covariance.values);
    bounds->covariance.values = NULL;
}

/* The arrays share one allocation, which starts at bounds->norm. */
bc_status bc_bounds_grow(bc_bounds *bounds, const bc_shape *shape, size_t old, size_t capacity) {
    bc_bounds grown = *bounds;
    grown.norm = bc_allocate(capacity * (sizeof(double) + sizeof(bc_bound_age) + sizeof(void *)));
    if (!grown.norm) return BC_NO_MEMORY;
    grown.age = (bc_bound_age *)(grown.norm + capacity);
    grown.sketch = (void **)(grown.age + capacity);
    if (old) {
        memcpy(grown.norm, bounds->norm, old * sizeof *grown.norm);
        memcpy(grown.age, bounds->age, old * sizeof *grown.age);
        memcpy(grown.sketch, bounds->sketch, old * sizeof *grown.sketch);
    }
    set_to_prior(&grown, shape, old, capacity);
    bc_free(bounds->norm);
    *bounds = grown;
    return BC_OK;
}

void bc_bounds_free(bc_bounds *bounds, size_t capacity) {
    for (size_t block = 0; block < capacity; block++) bc_free(bounds->sketch[block]);
    bc_free(bounds->norm);
    drop_covariance(bounds);
}

void bc_bounds_close_gaps(bc_bounds *bounds, const bc_shape *shape, bc_gaps gaps) {
    bc_close_gaps(bounds->norm, sizeof *bounds->norm, gaps);
    bc_close_gaps(bounds->sketch, sizeof *bounds->sketch, gaps);
    bc_close_gaps(bounds->age, sizeof *bounds->age, gaps);
    set_to_prior(bounds, shape, gaps.end - gaps.count, gaps.end);
}

void bc_bounds_widen(bc_bounds *bounds, const bc_shape *shape, size_t block, double ratio) {
    if (ratio <= 1) return;
    bounds->norm[block] = fmin(bounds->norm[block] * ratio, bc_prior_norm(shape));
    bounds->age[block].rows_at_norm = 0;
    bc_free(bounds->sketch[block]);
    bounds->sketch[block] = NULL;
    if (block == 0) drop_covariance(bounds);
}

/* A little under the largest eigenvalue of U @ U.T. Destroys x and y. */
static double estimate_top(const bc_kernels *kernels, bc_matrix u, double *x, double *y) {
    double length = 0;
    for (size_t j = 0; j < u.stride; j++)
        x[j] = j < u.n ? (double)(j * j * 40503 % 257) - 128.5 : 0;
    for (int step = 0; step < POWER_STEPS; step++) {
        bc_times_covariance(kernels, u, x, y);
        length = sqrt(kernels->dot(u.n, y, y));
        for (size_t j = 0; j < u.n; j++) x[j] = y[j] * (1 / length);
    }
    return length;
}

/* bound - covariance has a Cholesky factor only if bound exceeds every eigenvalue. */
static bool is_upper_bound(const bc_kernels *kernels, bc_matrix covariance, double bound,
                           bc_matrix scratch) {
    for (size_t i = 0; i < scratch.n * scratch.stride; i++)
        scratch.values[i] = -covariance.values[i];
    for (size_t j = 0; j < scratch.n; j++) bc_column(scratch, j)[j] += bound;
    return kernels->cholesky(scratch);
}

/* Lowers *norm if it can. Guessing and then proving takes a tenth of the time of an eigenvalue
 * routine. */
static void tighten(const bc_shape *shape, const double *factor, double *norm, bc_work *work) {
    static const double margins[] = {1.03, 1.08, 1.2, 1.5, 3};
    const bc_kernels *kernels = shape->kernels;
    bc_matrix u = bc_scratch_matrix(work, 0, shape->n_features);
    bc_matrix covariance = bc_scratch_matrix(work, 1, u.n);
    bc_unpack_factor(shape, factor, u);
    double estimate = estimate_top(kernels, u, work->projection, work->gain);
    bc_form_covariance(kernels, u, covariance);

    for (size_t i = 0; i < sizeof margins / sizeof *margins; i++) {
        double bound = margins[i] * estimate, guess = SLACK * sqrt(bound);
        if (!(0 < guess && guess < *norm)) return;
        if (!is_upper_bound(kernels, covariance, bound, u)) continue;
        *norm = guess;
        bc_count(&bc_counts.norm_bounds, 1);
    }
}

static bool norm_is_due(const bc_shape *shape, const bc_bound_age *age, bc_widths_taken taken) {
    size_t price = (taken.together ? 4 : 1) * (bc_tuning.norm_bound_price + shape->n_features / 4);
    /* Until the rows span the features, some direction is as wide as the ridge leaves it. */
    if (age->widths_since_norm < price || taken.rows < (int64_t)shape->n_features) return false;
    /* A block that takes many widths can afford to chase a small gain. */
    int64_t share = age->widths_since_norm < 16 * price ? 8 : 64;
    return taken.rows > age->rows_at_norm + age->rows_at_norm / share;
}

static bool sketch_is_due(bool has_one, const bc_bound_age *age, int64_t rows) {
    if (!has_one) return age->widths_since_sketch >= bc_tuning.first_sketch_price;
    return age->widths_since_sketch >= bc_tuning.next_sketch_price &&
           rows > age->rows_at_sketch + age->rows_at_sketch / 64;
}

bool bc_bounds_renew(bc_bounds *bounds, const bc_shape *shape, bc_widths_taken taken,
                     bc_work *work) {
    bc_bound_age *age = &bounds->age[taken.block];
    double *norm = &bounds->norm[taken.block];
    void **sketch = &bounds->sketch[taken.block];
    age->widths_since_norm += taken.count;
    age->widths_since_sketch += taken.count;
    bool slow = norm_is_due(shape, age, taken);
    if (slow) {
        tighten(shape, taken.factor, norm, work);
        age->rows_at_norm = taken.rows;
        age->widths_since_norm = 0;
    }
    if (!bc_can_sketch(shape) || !sketch_is_due(*sketch, age, taken.rows)) return slow;
    slow |= !*sketch;
    if (!*sketch) *sketch = bc_allocate(shape->kernels->sketch_bytes(shape->n_features));
    if (!*sketch) return slow; /* it only saves time */
    shape->kernels->make_sketch(taken.factor, shape->n_features, *norm, *sketch);
    age->rows_at_sketch = taken.rows;
    age->widths_since_sketch = 0;
    bc_count(&bc_counts.sketches, 1);
    return slow;
}

static bool is_sparse(const double *row, size_t length) {
    size_t count = 0;
    for (size_t j = 0; j < length; j++) count += row[j] != 0;
    return count <= bc_sparse_limit(length);
}

void bc_bounds_renew_covariance(bc_bounds *bounds, const bc_shape *shape, bc_widths_taken taken,
                                const double *row, bc_work *work) {
    assert(taken.block == 0);
    size_t n = shape->n_features;
    bc_matrix *copy = &bounds->covariance;
    if (!shape->kernels->sparse_bounds || n > bc_tuning.covariance_features) return;
    /* It costs about as much as 4 * n sketched widths. */
    if ((bounds->widths_since_covariance += taken.count) < 4 * n) return;
    bounds->widths_since_covariance = 0;
    if (!is_sparse(row, n)) {
        drop_covariance(bounds);
        return;
    }
    if (copy->values && taken.rows == bounds->rows_at_covariance) return;

    bc_matrix u = bc_scratch_matrix(work, 0, n);
    if (!copy->values)
        *copy = (bc_matrix){bc_allocate(u.stride * u.stride * sizeof(double)), n, u.stride};
    if (!copy->values) return; /* it only saves time */
    bc_unpack_factor(shape, taken.factor, u);
    bc_form_covariance(shape->kernels, u, *copy);
    for (size_t j = 0; j < n; j++) bc_column(*copy, j)[j] *= DIAGONAL_SLACK;
    bounds->rows_at_covariance = taken.rows;
    bc_count(&bc_counts.covariances, 1);
}
