/* The portable back end: BLAS on packed triangles, and plain loops for what BLAS lacks. */
#include <math.h>
#include <string.h>

#include "kernels/kernels.h"

static size_t scratch_rows(size_t length) { return length + BC_ROW_BLOCK; }

static double load(const double *x, size_t length, size_t dim, const bc_context *context) {
    memcpy(context->values, x, length * sizeof *x);
    if (dim > length) context->values[length] = 1;
    return bc_dot(length, x, x);
}

static void standardise(const double *x, size_t count, size_t length, const bc_scaling *scaling,
                        double *z) {
    for (size_t i = 0; i < count; i++, x += length, z += length) {
        bool valid = bc_valid_square(bc_dot(length, x, x));
        for (size_t j = 0; j < length; j++) {
            double step = x[j] - scaling->centre[j], value = step * scaling->scale[j];
            if (scaling->scale[j] == 0 && fabs(step) > BC_LEAST_CHANGE)
                value = copysign(scaling->unseen, step);
            z[j] = fabs(value) > BC_MAX_STANDARD ? copysign(BC_MAX_STANDARD, value) : value;
        }
        if (!valid) *z = NAN;
    }
}

static double row_dots(const bc_rows *rows, const double *vector, double *dots, double *squares) {
    double total = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const double *row = bc_row(rows, i);
        dots[i] = bc_dot(rows->length, row, vector);
        if (squares) total += squares[i] = bc_dot(rows->length, row, row);
    }
    return total;
}

static void row_widths(const bc_rows *rows, double *const *factors, size_t n_factors,
                       double *widths, size_t stride, double *scratch) {
    size_t dim = rows->length;
    bc_matrix triangle = {scratch, dim, dim};
    double *block = scratch + dim * dim;
    for (size_t f = 0; f < n_factors; f++) {
        if (!factors[f]) continue;
        bc_unpack_triangle(factors[f], triangle);
        for (size_t first = 0; first < rows->count; first += BC_ROW_BLOCK) {
            size_t count = bc_min(BC_ROW_BLOCK, rows->count - first);
            for (size_t i = 0; i < count; i++)
                memcpy(block + i * dim, bc_row(rows, first + i), dim * sizeof *block);
            bc_rows_times_triangle(block, count, triangle);
            for (size_t i = 0; i < count; i++)
                widths[f * stride + first + i] =
                    sqrt(bc_dot(dim, block + i * dim, block + i * dim));
        }
    }
}

static double project(const bc_context *x, const double *factor, size_t dim, double *projection) {
    memcpy(projection, x->values, dim * sizeof *projection);
    bc_packed_times(BC_TRANSPOSED, dim, factor, projection);
    return bc_dot(dim, projection, projection);
}

static void block_widths(const bc_context *x, double *const *factors, const bc_index *picks,
                         size_t count, size_t dim, double prior_square, double *widths,
                         double *scratch) {
    for (size_t i = 0; i < count; i++) {
        const double *factor = factors[picks[i]];
        widths[i] = sqrt(factor ? project(x, factor, dim, scratch) : prior_square);
    }
}

static double absorb(double *restrict factor, size_t dim, const double *projection, double weight,
                     double *restrict gain) {
    double before = 1, *column = factor;
    for (size_t j = 0; j < dim; column += ++j) {
        double along = projection[j], rate = weight * along / before;
        double shrink = bc_shrink(rate * along), pull = rate * shrink;
        gain[j] = 0;
        for (size_t i = 0; i <= j; i++) {
            double old = column[i];
            column[i] = old * shrink - gain[i] * pull;
            gain[i] += old * along;
        }
        before += weight * along * along;
    }
    for (size_t i = 0; i < dim; i++) gain[i] *= weight / before;
    return before;
}

static void mix(size_t dim, const double m[4], double *restrict x, double *restrict y) {
    for (size_t i = 0; i < dim; i++) {
        double old = x[i];
        x[i] = m[0] * old + m[1] * y[i];
        y[i] = m[2] * old + m[3] * y[i];
    }
}

static void hypot_each(size_t count, double *restrict a, const double *b) {
    for (size_t i = 0; i < count; i++) a[i] = sqrt(a[i] * a[i] + b[i] * b[i]);
}

static void transform(const double *factor, size_t dim, double *z) {
    bc_packed_times(BC_PLAIN, dim, factor, z);
}

static void roots(const double *squares, size_t count, double scale, double shift, double *out) {
    for (size_t i = 0; i < count; i++) out[i] = sqrt(scale * squares[i] + shift);
}

static double scores(const double *mean, const double *width, size_t count, double linear,
                     double quadratic, double *out) {
    double best = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        out[i] = mean[i] + (linear + quadratic * width[i]) * width[i];
        if (out[i] > best) best = out[i];
    }
    return best;
}

static size_t at_least(const double *values, size_t count, double threshold, bc_index *positions) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (values[i] >= threshold) positions[found++] = (bc_index)i;
    return found;
}

static void waves(const bc_rows *weights, const double *amounts, const double *phases,
                  double *restrict out) {
    memcpy(out, phases, BC_WAVES * sizeof *out);
    for (size_t i = 0; i < weights->count; i++)
        for (size_t k = 0; k < BC_WAVES; k++) out[k] += amounts[i] * bc_row(weights, i)[k];
    for (size_t k = 0; k < BC_WAVES; k++) {
        double part = out[k] - rint(out[k]);
        out[k] = BC_SINE(part);
    }
}

const bc_kernels bc_kernels_blas = {
    .name = "blas",
    .lanes = 1,
    .row_grain = 16,
    .rounds_unevenly = true,
    .scratch_rows = scratch_rows,
    .load = load,
    .standardise = standardise,
    .dot = bc_dot,
    .row_dots = row_dots,
    .row_widths = row_widths,
    .block_widths = block_widths,
    .project = project,
    .absorb = absorb,
    .mix = mix,
    .add_scaled = bc_add_scaled,
    .transform = transform,
    .multiply = bc_multiply,
    .add_gram = bc_add_gram,
    .cholesky = bc_cholesky,
    .invert = bc_invert_triangle,
    .roots = roots,
    .hypot = hypot_each,
    .scores = scores,
    .at_least = at_least,
    .waves = waves,
};
