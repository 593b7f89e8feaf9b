#include "model/factor.h"

static inline void copy(double *to, const double *from, size_t count) {
    if (count == BC_MAX_LANES) /* a constant size is copied inline */
        memcpy(to, from, BC_MAX_LANES * sizeof *to);
    else
        memcpy(to, from, count * sizeof *to);
}

void bc_unpack_factor(const bc_shape *shape, const double *factor, bc_matrix to) {
    size_t lanes = shape->kernels->lanes;
    memset(to.values, 0, bc_round_up(to.n, BC_MAX_LANES) * to.stride * sizeof(double));
    for (size_t j = 0; j < shape->n_features; j++) {
        const double *part = factor + bc_factor_offset(lanes, 0, j);
        double *column = bc_triangle_column(to, j);
        for (size_t top = 0; top <= j; top += lanes, part += lanes * lanes)
            copy(column + top, part, bc_min(lanes, j + 1 - top));
    }
}

void bc_pack_factor(const bc_shape *shape, bc_matrix from, double *factor) {
    size_t lanes = shape->kernels->lanes;
    for (size_t j = 0; j < shape->n_features; j++) {
        double *part = factor + bc_factor_offset(lanes, 0, j);
        const double *column = bc_triangle_column(from, j);
        for (size_t top = 0; top <= j; top += lanes, part += lanes * lanes)
            copy(part, column + top, bc_min(lanes, j + 1 - top));
    }
}
