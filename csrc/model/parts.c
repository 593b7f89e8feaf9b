#include "model/parts.h"

#include "model/factor.h"

static size_t rows_length(const bc_ridge *model) {
    (void)model;
    return 1;
}

static void read_rows(const bc_ridge *model, size_t block, double *values) {
    *values = (double)bc_ridge_rows(model, block);
}

static bool write_rows(bc_ridge *model, size_t block, const double *values) {
    model->block[block].rows = (int64_t)*values;
    return *values == floor(*values);
}

static size_t coefs_length(const bc_ridge *model) { return model->shape.dim; }

static void read_coefs(const bc_ridge *model, size_t block, double *values) {
    memcpy(values, bc_ridge_coef(model, block), model->shape.dim * sizeof *values);
}

static bool write_coefs(bc_ridge *model, size_t block, const double *values) {
    memcpy(bc_ridge_coef(model, block), values, model->shape.dim * sizeof *values);
    return true;
}

static size_t factor_length(const bc_ridge *model) {
    return model->shape.dim * (model->shape.dim + 1) / 2;
}

static void read_factor(const bc_ridge *model, size_t block, double *values) {
    bc_ridge_read_factor(model, block, (bc_matrix){values, model->shape.dim, 0});
}

/* U's diagonal is positive, and that of inv(V) starts at the prior's and only falls. Rows are
 * summed a few at a time, so that each cache line is read once. */
static bool could_be_factor(const bc_shape *shape, bc_matrix u) {
    for (size_t first = 0; first < u.n; first += BC_MAX_LANES) {
        size_t last = bc_min(first + BC_MAX_LANES, u.n);
        double variance[BC_MAX_LANES] = {0};
        for (size_t j = first; j < u.n; j++) {
            const double *column = bc_triangle_column(u, j);
            for (size_t i = first; i < bc_min(last, j + 1); i++)
                variance[i - first] += column[i] * column[i];
        }
        for (size_t i = first; i < last; i++)
            if (bc_triangle_column(u, i)[i] <= 0 ||
                variance[i - first] * bc_least_precision(shape, i) > 1.001)
                return false;
    }
    return true;
}

static bool write_factor(bc_ridge *model, size_t block, const double *values) {
    bc_matrix u = {(double *)values, model->shape.dim, 0};
    bc_ridge_write_factor(model, block, u, INFINITY);
    return could_be_factor(&model->shape, u);
}

#define MAX_COEF (BC_MAX_MAGNITUDE * BC_MAX_MAGNITUDE * BC_MAX_MAGNITUDE)

const bc_part bc_parts[] = {
    {"rows", 1, 0x1p60, rows_length, read_rows, write_rows},
    {"coefs", -MAX_COEF, MAX_COEF, coefs_length, read_coefs, write_coefs},
    {"factors", -BC_MAX_MAGNITUDE, BC_MAX_MAGNITUDE, factor_length, read_factor, write_factor},
};
const size_t bc_n_parts = sizeof bc_parts / sizeof *bc_parts;
