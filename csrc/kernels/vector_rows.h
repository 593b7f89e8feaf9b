/* Vector kernels over many rows. A row's result does not depend on the rows beside it. */
#include "kernels/kernels.h"
#include "kernels/simd.h"

/* In bytes. The hardware does not see that rows read side by side are one stream. */
#define PREFETCH_AHEAD 8192

/* Past the last row, the last row again. */
INLINE void find_rows(const bc_rows *rows, size_t first, const double *row[LANES]) {
    UNROLLED(i, LANES) row[i] = bc_row(rows, bc_min(first + i, rows->count - 1));
}

INLINE double dots_of_rows(const bc_rows *rows, const vec *vector, vec *dots, vec *squares) {
    size_t whole = rows->length / LANES, rest = rows->length % LANES;
    vec total = {0};
    for (size_t first = 0; first < rows->count; first += LANES) {
        const double *row[LANES];
        vec dot[LANES], square[LANES];
        find_rows(rows, first, row);
        UNROLLED(i, LANES) dot[i] = square[i] = splat(0);
        for (size_t v = 0; v < whole; v++)
            UNROLLED(i, LANES) {
                if (i * sizeof(vec) % 64 == 0)
                    bc_prefetch(row[0], PREFETCH_AHEAD + (v * LANES + i) * sizeof(vec));
                vec x = load_all(row[i] + v * LANES);
                dot[i] += x * vector[v];
                square[i] += x * x;
            }
        if (rest)
            UNROLLED(i, LANES) {
                vec x = load_some(row[i] + whole * LANES, rest);
                dot[i] += x * vector[whole];
                square[i] += x * x;
            }
        *dots++ = sum_each(dot);
        if (squares) total += *squares++ = sum_each(square);
    }
    return sum_of(total);
}

static double row_dots(const bc_rows *rows, const double *vector, double *dots, double *squares) {
    if (!squares) return dots_of_rows(rows, (const vec *)vector, (vec *)dots, NULL);
    return dots_of_rows(rows, (const vec *)vector, (vec *)dots, (vec *)squares);
}

/* packed[k * ROW_VECTORS] = feature k of LANES rows, so that each lane follows one row and the
 * widths need no sums across lanes. */
INLINE void pack_rows(const bc_rows *rows, size_t first, vec *packed) {
    const double *row[LANES];
    find_rows(rows, first, row);
    for (size_t k = 0; k < rows->length; k += LANES) {
        vec tile[LANES];
        UNROLLED(i, LANES) tile[i] = load_part(row[i], k, rows->length);
        transpose(tile);
        UNROLLED(i, LANES) packed[(k + i) * ROW_VECTORS] = tile[i];
    }
}

/* Adds the squares of the packed rows times the first `columns` columns of one panel. */
INLINE void add_panel_squares(const vec *packed, size_t n_vectors, const double *factor,
                              size_t panel, size_t columns, vec squares[ROW_VECTORS]) {
    const double *tile = factor + bc_factor_offset(LANES, 0, panel * LANES);
    vec sum[LANES][ROW_VECTORS];
    UNROLLED(c, columns)
        UNROLLED(g, n_vectors) sum[c][g] = splat(0);
    for (size_t above = 0; above < panel; above++, tile += LANES * LANES) {
        _Pragma("GCC unroll 1") for (size_t k = 0; k < LANES; k++, packed += ROW_VECTORS) {
            UNROLLED(c, columns)
                UNROLLED(g, n_vectors) sum[c][g] += packed[g] * tile[c * LANES + k];
        }
    }
    UNROLLED(k, columns)
        UNROLLED(c, columns)
            UNROLLED(g, n_vectors) {
                if (k <= c) sum[c][g] += packed[k * ROW_VECTORS + g] * tile[c * LANES + k];
            }
    UNROLLED(c, columns)
        UNROLLED(g, n_vectors) squares[g] += sum[c][g] * sum[c][g];
}

INLINE void packed_widths(const vec *packed, size_t n_vectors, const double *factor, size_t dim,
                          vec *widths) {
    size_t panels = vectors_in(dim);
    vec squares[ROW_VECTORS];
    UNROLLED(g, n_vectors) squares[g] = splat(0);
    for (size_t panel = 0; panel < panels; panel++) {
        if (dim - panel * LANES <= LANES / 2)
            add_panel_squares(packed, n_vectors, factor, panel, LANES / 2, squares);
        else
            add_panel_squares(packed, n_vectors, factor, panel, LANES, squares);
    }
    UNROLLED(g, n_vectors) widths[g] = square_root(squares[g]);
}

static size_t scratch_rows(size_t length) {
    (void)length;
    return ROW_VECTORS * LANES;
}

static void row_widths(const bc_rows *rows, double *const *factors, size_t n_factors,
                       double *widths, size_t stride, double *scratch) {
    vec *packed = (vec *)scratch;
    for (size_t first = 0; first < rows->count; first += ROW_VECTORS * LANES) {
        size_t n_vectors = bc_min(ROW_VECTORS, vectors_in(rows->count - first));
        for (size_t g = 0; g < n_vectors; g++) pack_rows(rows, first + g * LANES, packed + g);
        for (size_t f = 0; f < n_factors; f++) {
            if (!factors[f]) continue;
            vec *out = (vec *)(widths + f * stride + first);
            UNROLLED(g, ROW_VECTORS) {
                if (n_vectors == g + 1) packed_widths(packed, g + 1, factors[f], rows->length, out);
            }
        }
    }
}

/* Returns how many it found. It stops once that is above the limit, by 64 at the most. */
INLINE size_t find_non_zeros(const double *row, size_t length, size_t limit, size_t *columns) {
    size_t found = 0;
    for (size_t first = 0; first < length && found <= limit; first += 64) {
        size_t end = bc_min(first + 64, length), k = end - end % LANES;
        uint64_t bits = k < end ? non_zero_bits(load_some(row + k, end - k)) : 0;
#pragma GCC unroll 4
        for (; k > first; k -= LANES)
            bits = bits << LANES | non_zero_bits(load_all(row + k - LANES));
        for (; bits; bits &= bits - 1) columns[found++] = first + (size_t)__builtin_ctzll(bits);
    }
    return found;
}

static void sparse_bounds(const bc_rows *rows, bc_matrix covariance, double *bounds) {
    size_t limit = bc_sparse_limit(rows->length), columns[BC_MAX_SPARSE + 64];
    for (size_t i = 0; i < rows->count; i++) {
        const double *row = bc_row(rows, i);
        size_t count = find_non_zeros(row, rows->length, limit, columns);
        if (count > limit) continue;
        double square = 0;
        for (size_t a = 0; a < count; a++) {
            const double *column = bc_column(covariance, columns[a]);
            double x = row[columns[a]], below = 0;
            for (size_t b = a + 1; b < count; b++) below += column[columns[b]] * row[columns[b]];
            square += x * (column[columns[a]] * x + 2 * below);
        }
        double bound = sqrt(square);
        bounds[i] = bound < bounds[i] ? bound : bounds[i];
    }
}
