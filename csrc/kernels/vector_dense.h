/* Vector kernels on square matrices, all built on one register block. At the sizes that bandits
 * have, they are several times faster than LAPACK, and they start no threads of their own. */
#include <math.h>
#include <string.h>

#include "kernels/kernels.h"
#include "kernels/simd.h"

/* `count` padded vectors, each with LANES weights. */
typedef struct {
    const double *vectors, *weights;
    size_t vector_step, weight_step, weight_stride, count;
} terms;

INLINE void add_block(terms t, size_t first, size_t n_vectors, double sign, double *out,
                      size_t stride) {
    vec sum[LANES][ROW_VECTORS];
    UNROLLED(c, LANES)
        UNROLLED(g, n_vectors) sum[c][g] = splat(0);
    for (size_t k = 0; k < t.count; k++, t.vectors += t.vector_step, t.weights += t.weight_step) {
        const vec *x = (const vec *)(t.vectors + first);
        UNROLLED(c, LANES)
            UNROLLED(g, n_vectors) sum[c][g] += x[g] * t.weights[c * t.weight_stride];
    }
    UNROLLED(c, LANES)
        UNROLLED(g, n_vectors) ((vec *)(out + c * stride + first))[g] += sign * sum[c][g];
}

/* To entries first to last - 1 of each of LANES columns, adds its own weighted sum of the vectors.
 */
INLINE void add_terms(terms t, size_t first, size_t last, double sign, double *out, size_t stride) {
    for (; first < last; first += ROW_VECTORS * LANES) {
        size_t n_vectors = bc_min(ROW_VECTORS, vectors_in(last - first));
        UNROLLED(g, ROW_VECTORS) {
            if (n_vectors == g + 1) add_block(t, first, g + 1, sign, out, stride);
        }
    }
}

static void multiply(const double *rows, size_t count, size_t length, const double *matrix,
                     size_t width, double *out) {
    memset(out, 0, count * width * sizeof *out);
    for (size_t first = 0; first < count; first += LANES) {
        terms products = {matrix, rows + first * length, width, 1, length, length};
        add_terms(products, 0, width, 1, out + first * width, width);
    }
}

static void add_gram(const double *rows, size_t stride, const double *targets, size_t count,
                     bc_matrix gram, double *moment) {
    if (gram.n >= BC_LAPACK_ORDER) {
        bc_add_gram(rows, stride, targets, count, gram, moment);
        return;
    }
    for (size_t left = 0; left < gram.n; left += LANES) {
        terms products = {rows, rows + left, stride, stride, 1, count};
        add_terms(products, left, gram.n, 1, bc_column(gram, left), gram.stride);
        if (!targets) continue;
        vec sums[2] = {{0}, {0}}; /* two, so that one need not wait for the other */
        for (size_t i = 0; i < count; i++) {
            vec sum = sums[0] + *(const vec *)(rows + i * stride + left) * targets[i];
            sums[0] = sums[1];
            sums[1] = sum;
        }
        *(vec *)(moment + left) += sums[0] + sums[1];
    }
}

/* Divides entries first to last - 1 of column j by the pivot, and takes multiples of them from the
 * later columns of its panel. The multiple for column i is multiples[(i - j) * step]. */
INLINE void eliminate(bc_matrix a, size_t j, size_t first, size_t last, double pivot,
                      const double *multiples, size_t step) {
    vec *column = (vec *)bc_column(a, j);
    for (size_t v = first / LANES; v < vectors_in(last); v++) column[v] *= 1 / pivot;
    for (size_t i = j + 1; i < a.n && i % LANES; i++) {
        vec *later = (vec *)bc_column(a, i);
        double multiple = multiples[(i - j) * step];
        for (size_t v = first / LANES; v < vectors_in(last); v++) later[v] -= multiple * column[v];
    }
}

static bool cholesky(bc_matrix a) {
    if (a.n >= BC_LAPACK_ORDER) return bc_cholesky(a);
    for (size_t left = 0; left < a.n; left += LANES) {
        terms earlier = {a.values, a.values + left, a.stride, a.stride, 1, left};
        add_terms(earlier, left, a.n, -1, bc_column(a, left), a.stride);
        for (size_t j = left; j < bc_min(left + LANES, a.n); j++) {
            double *diagonal = bc_column(a, j) + j;
            if (!(*diagonal > 0)) return false;
            eliminate(a, j, left, a.n, sqrt(*diagonal), diagonal, 1);
        }
    }
    return true;
}

static void invert(bc_matrix triangle, bc_orientation orientation, bc_matrix inverse) {
    size_t n = triangle.n;
    if (n >= BC_LAPACK_ORDER) {
        bc_invert_triangle(triangle, orientation, inverse);
        return;
    }
    size_t down = orientation == BC_PLAIN ? 1 : triangle.stride;
    size_t across = orientation == BC_PLAIN ? triangle.stride : 1;
    memset(inverse.values, 0, bc_round_up(n, LANES) * inverse.stride * sizeof(double));
    for (size_t left = 0; left < n; left += LANES) {
        for (size_t top = 0; top < left;
             top += ROW_VECTORS * LANES) { /* earlier columns end above it */
            terms earlier = {bc_column(inverse, top),
                             triangle.values + top * down + left * across,
                             inverse.stride,
                             down,
                             across,
                             left - top};
            add_terms(earlier, top, bc_min(top + ROW_VECTORS * LANES, left), -1,
                      bc_column(inverse, left), inverse.stride);
        }
        for (size_t j = left; j < bc_min(left + LANES, n); j++) {
            const double *diagonal = triangle.values + j * (down + across);
            bc_column(inverse, j)[j] = 1;
            eliminate(inverse, j, 0, j + 1, *diagonal, diagonal, across);
        }
    }
}
