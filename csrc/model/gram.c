#include "model/gram.h"

#include <math.h>

#include "model/covariance.h"

#define MAX_WAITING 128

/* The solution's relative error is about the rounding unit times the largest V[j, j] * inv(V)[j,
 * j], whatever the columns' scales. This keeps it near 1e-10. */
#define MAX_INFLATION 1e6

bc_status bc_gram_init(bc_gram *gram, const bc_shape *shape) {
    size_t stride = bc_scratch_stride(shape);
    double *memory =
        bc_allocate(((stride + 2 + MAX_WAITING) * stride + MAX_WAITING) * sizeof *memory);
    if (!memory) return BC_NO_MEMORY;
    *gram = (bc_gram){
        .shape = shape,
        .matrix = {memory, shape->dim, stride},
        .moment = memory + stride * stride,
        .diagonal = memory + (stride + 1) * stride,
        .rows = memory + (stride + 2) * stride,
        .targets = memory + (stride + 2 + MAX_WAITING) * stride,
    };
    return BC_OK;
}

void bc_gram_free(bc_gram *gram) { bc_free(gram->matrix.values); }

/* The waiting rows are zero before column `first`, which starts a vector. */
static void add_waiting(bc_gram *gram, size_t first) {
    if (!gram->n_waiting) return;
    bc_matrix whole = gram->matrix;
    bc_matrix corner = {bc_column(whole, first) + first, whole.n - first, whole.stride};
    gram->shape->kernels->add_gram(gram->rows + first, whole.stride, gram->targets, gram->n_waiting,
                                   corner, gram->moment + first);
    gram->n_waiting = 0;
}

static double *next_row(const bc_gram *gram) {
    return gram->rows + gram->n_waiting * gram->matrix.stride;
}

static void accept_next_row(bc_gram *gram, double target, double weight) {
    if (weight != 1) {
        double *row = next_row(gram), root = sqrt(weight);
        for (size_t j = 0; j < gram->shape->dim; j++) row[j] *= root;
        target *= root;
    }
    gram->targets[gram->n_waiting++] = target;
}

bool bc_gram_add_row(bc_gram *gram, const double *x, double target, double weight, bc_work *work) {
    const bc_shape *shape = gram->shape;
    bc_context row = {next_row(gram), work->row.filled};
    if (!bc_valid_square(shape->kernels->load(x, shape->n_features, shape->dim, &row)))
        return false;
    accept_next_row(gram, target, weight);
    if (gram->n_waiting == MAX_WAITING) add_waiting(gram, 0);
    return true;
}

bc_matrix bc_equivalent_rows(const bc_ridge *model, size_t block, bc_work *work) {
    const bc_kernels *kernels = model->shape.kernels;
    bc_matrix u = bc_scratch_matrix(work, 0, model->shape.dim),
              rows = bc_scratch_matrix(work, 1, u.n);
    bc_ridge_read_factor(model, block, u);
    kernels->invert(u, BC_PLAIN, rows);
    memset(work->coef, 0, rows.stride * sizeof(double));
    for (size_t j = 0; j < rows.n; j++)
        kernels->add_scaled(j + 1, bc_ridge_coef(model, block)[j], bc_column(rows, j), work->coef);
    return rows;
}

void bc_copy_triangle_row(bc_matrix triangle, size_t i, size_t stride, double *row) {
    memset(row, 0, stride * sizeof *row);
    for (size_t j = i; j < triangle.n; j++) row[j] = triangle.values[j * triangle.stride + i];
}

void bc_gram_add_block(bc_gram *gram, const bc_ridge *model, size_t block, double weight,
                       bc_work *work) {
    if (bc_ridge_rows(model, block) == 0) {
        bc_gram_add_prior(gram, &model->shape, weight);
        return;
    }
    bc_matrix rows = bc_equivalent_rows(model, block, work);
    size_t group = bc_triangle_group(rows.n);
    add_waiting(gram, 0);
    for (size_t first = 0; first < rows.n; first += group) {
        for (size_t i = first; i < bc_min(first + group, rows.n); i++) {
            bc_copy_triangle_row(rows, i, gram->shape->stride, next_row(gram));
            accept_next_row(gram, work->coef[i], weight);
        }
        add_waiting(gram, first);
    }
}

void bc_gram_add_prior(bc_gram *gram, const bc_shape *shape, double weight) {
    for (size_t j = 0; j < gram->matrix.n; j++) {
        double precision = weight * bc_prior_precision(shape, j);
        bc_column(gram->matrix, j)[j] += precision;
        gram->moment[j] += precision * bc_prior_mean(shape, j);
    }
}

void bc_gram_map(bc_gram *gram, bc_column_map map) {
    add_waiting(gram, 0);
    size_t n = gram->shape->n_features;
    if (!bc_has_intercept(gram->shape)) {
        for (size_t j = 0; j < n; j++) {
            for (size_t i = j; i < n; i++)
                bc_column(gram->matrix, j)[i] *= map.scale[i] * map.scale[j];
            gram->moment[j] *= map.scale[j];
        }
        return;
    }
    double weight = bc_column(gram->matrix, n)[n];
    for (size_t j = 0; j < n; j++) { /* later columns still have their old sums, in row n */
        double *column = bc_column(gram->matrix, j);
        double sum = map.scale[j] * column[n] + map.shift[j] * weight;
        for (size_t i = j; i < n; i++)
            column[i] =
                map.shift[i] * sum + map.scale[i] * (map.scale[j] * column[i] +
                                                     map.shift[j] * bc_column(gram->matrix, i)[n]);
        column[n] = sum;
        gram->moment[j] = map.scale[j] * gram->moment[j] + map.shift[j] * gram->moment[n];
    }
}

static size_t size_with_moment(const bc_gram *gram) {
    return (gram->matrix.stride + 1) * gram->matrix.stride;
}

void bc_gram_clear(bc_gram *gram) {
    memset(gram->matrix.values, 0, size_with_moment(gram) * sizeof(double));
    gram->n_waiting = 0;
}

void bc_gram_add_gram(bc_gram *gram, bc_gram *other) {
    add_waiting(other, 0);
    gram->shape->kernels->add_scaled(size_with_moment(gram), 1, other->matrix.values,
                                     gram->matrix.values);
}

/* Whether no diagonal[j] * inv(V)[j, j] exceeds the limit. Destroys `sums`, which is as long. */
static bool variances_within(bc_matrix factor, const double *diagonal, double limit,
                             double *restrict sums) {
    bc_variances(factor, sums);
    for (size_t j = 0; j < factor.n; j++)
        if (!(diagonal[j] * sums[j] <= limit)) return false;
    return true;
}

static bool solve(bc_gram *gram, bc_ridge *model, size_t block, double growth, double max_inflation,
                  bc_work *work) {
    const bc_kernels *kernels = gram->shape->kernels;
    bc_matrix matrix = gram->matrix, u = bc_scratch_matrix(work, 0, matrix.n);
    add_waiting(gram, 0);
    for (size_t j = 0; j < matrix.n; j++) gram->diagonal[j] = bc_column(matrix, j)[j];
    if (!kernels->cholesky(matrix)) return false;
    kernels->invert(matrix, BC_TRANSPOSED, u);
    if (!variances_within(u, gram->diagonal, max_inflation, work->coef)) return false;

    bc_times_covariance(kernels, u, gram->moment, work->coef);
    memcpy(bc_ridge_coef(model, block), work->coef, u.n * sizeof(double));
    bc_ridge_write_factor(model, block, u, growth);
    bc_count(&bc_counts.gram_solves, 1);
    return true;
}

bool bc_gram_solve(bc_gram *gram, bc_ridge *model, size_t block, double growth, bc_work *work) {
    return solve(gram, model, block, growth, MAX_INFLATION, work);
}

bool bc_gram_solve_roughly(bc_gram *gram, bc_ridge *model, size_t block, double jitter,
                           bc_work *work) {
    for (size_t j = 0; j < gram->matrix.n; j++) bc_column(gram->matrix, j)[j] *= 1 + jitter;
    return solve(gram, model, block, INFINITY, INFINITY, work);
}

bool bc_gram_keeps_ridge(bc_gram *gram, const bc_ridge *model, size_t block, bc_work *work) {
    bc_matrix u = bc_scratch_matrix(work, 0, gram->matrix.n);
    bc_ridge_read_factor(model, block, u);
    for (size_t j = 0; j < u.n; j++) {
        gram->diagonal[j] = bc_prior_precision(&model->shape, j);
        if (!(bc_column(u, j)[j] > 0 && isfinite(bc_ridge_coef(model, block)[j]))) return false;
    }
    return variances_within(u, gram->diagonal, 1 + 1e-4, work->coef);
}
