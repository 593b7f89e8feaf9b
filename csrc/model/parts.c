#include "model/parts.h"

#include "model/low_rank.h"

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

void bc_read_low_rank(const bc_ridge *model, size_t block, double *values) {
    const bc_low_rank *low_rank = model->block[block].low_rank;
    size_t dim = model->shape.dim;
    for (size_t k = 0; k < low_rank->rank; k++)
        memcpy(values + k * dim, low_rank->rows + k * model->shape.stride, dim * sizeof *values);
}

bc_status bc_write_low_rank(bc_ridge *model, size_t block, size_t rank, bool lags,
                            const double *values) {
    const bc_shape *shape = &model->shape;
    if (!model->compact || rank > bc_min(BC_MAX_RANK, shape->n_features) ||
        (lags && !bc_has_moving_prior(shape)))
        return BC_BAD_STATE;
    for (size_t i = 0; i < rank * shape->dim; i++)
        if (!(fabs(values[i]) <= BC_MAX_MAGNITUDE)) return BC_BAD_STATE;
    if (bc_ridge_open_afresh(model, block, rank) != BC_OK) return BC_NO_MEMORY;
    bc_low_rank *low_rank = model->block[block].low_rank;
    low_rank->rank = rank;
    memset(low_rank->rows, 0, rank * shape->stride * sizeof *values);
    for (size_t k = 0; k < rank; k++)
        memcpy(low_rank->rows + k * shape->stride, values + k * shape->dim,
               shape->dim * sizeof *values);
    bc_ridge_set_lag(model, block, lags);
    bc_low_rank_refresh(model, block);
    bc_ridge_share_rows(model, block);
    return isfinite(bc_ridge_log_det(model, block)) ? BC_OK : BC_BAD_STATE;
}

#define MAX_COEF (BC_MAX_MAGNITUDE * BC_MAX_MAGNITUDE * BC_MAX_MAGNITUDE)

const bc_part bc_parts[] = {
    {"rows", 1, 0x1p60, rows_length, read_rows, write_rows},
    {"coefs", -MAX_COEF, MAX_COEF, coefs_length, read_coefs, write_coefs},
    {"factors", -BC_MAX_MAGNITUDE, BC_MAX_MAGNITUDE, factor_length, read_factor, write_factor},
};
const size_t bc_n_parts = sizeof bc_parts / sizeof *bc_parts;
