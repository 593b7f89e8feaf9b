/* Vector kernels between one row and a factor. A tile is LANES vectors, one for each column. */
#include "kernels/kernels.h"
#include "kernels/simd.h"

static double load(const double *x, size_t length, size_t dim, const bc_context *context) {
    vec *values = (vec *)context->values, squares = {0};
    bc_index *filled = context->filled;
    for (size_t k = 0; k < dim; k += LANES) {
        bool whole = k + LANES <= length;
        vec part = whole ? load_all(x + k) : load_some(x + k, length - k);
        squares += part * part;
        if (!whole) part = choose(first_lanes(dim - k) & ~first_lanes(length - k), splat(1), part);
        *values++ = part;
        if (non_zero_bits(part)) *filled++ = (bc_index)(k / LANES);
    }
    *filled = INT32_MAX;
    return sum_of(squares);
}

/* Up to this many panels, loops are unrolled, since they would cost more than their arithmetic. */
#define FEW_PANELS 4

/* One panel of x @ U. With no list of `filled` vectors, `panel` is a constant. */
INLINE vec panel_product(const bc_context *x, const bc_index *filled, const double *factor,
                         size_t panel) {
    const vec *values = (const vec *)x->values;
    const vec *tiles = (const vec *)(factor + bc_factor_offset(LANES, 0, panel * LANES));
    vec sum[LANES];
    UNROLLED(c, LANES) sum[c] = splat(0);
    if (filled)
        for (const bc_index *v = filled; (size_t)*v <= panel; v++)
            UNROLLED(c, LANES) sum[c] += tiles[(size_t)*v * LANES + c] * values[*v];
    else
        UNROLLED(v, panel + 1)
            UNROLLED(c, LANES) sum[c] += tiles[v * LANES + c] * values[v];
    return sum_each(sum);
}

/* Returns the squares of x @ U, still to be summed. In a large U, tiles that meet only zeros are
 * never read. */
INLINE vec projected_squares(const bc_context *x, const double *factor, size_t dim,
                             vec *projection) {
    vec squares = {0};
    UNROLLED(panel, FEW_PANELS) {
        if (panel == vectors_in(dim)) return squares;
        vec part = panel_product(x, NULL, factor, panel);
        if (projection) projection[panel] = part;
        squares += part * part;
    }
    for (size_t panel = FEW_PANELS; panel < vectors_in(dim); panel++) {
        vec part = panel_product(x, x->filled, factor, panel);
        if (projection) projection[panel] = part;
        squares += part * part;
    }
    return squares;
}

static double project(const bc_context *x, const double *factor, size_t dim, double *projection) {
    return sum_of(projected_squares(x, factor, dim, (vec *)projection));
}

static void block_widths(const bc_context *x, double *const *factors, const bc_index *picks,
                         size_t count, size_t dim, double prior_square, double *widths,
                         double *scratch) {
    (void)scratch;
    for (size_t first = 0; first < count; first += LANES) {
        vec squares[LANES];
        UNROLLED(i, LANES) squares[i] = (vec){prior_square};
        for (size_t i = 0; i < bc_min(LANES, count - first); i++) {
            const double *factor = factors[picks[first + i]];
            if (factor) squares[i] = projected_squares(x, factor, dim, NULL);
        }
        *(vec *)(widths + first) = square_root(sum_each(squares));
    }
}

/* Panels whose divisions and roots are taken side by side, before any tile waits for them. */
#define PANELS_AHEAD 16

static double absorb(double *factor, size_t dim, const double *projection, double weight,
                     double *gain_values) {
    vec *tile = (vec *)factor, *gain = (vec *)gain_values;
    size_t panels = vectors_in(dim);
    double total = 1;
    for (size_t first = 0; first < panels; first += PANELS_AHEAD) {
        size_t count = bc_min(PANELS_AHEAD, panels - first);
        vec shrinks[PANELS_AHEAD], pulls[PANELS_AHEAD];
        for (size_t i = 0; i < count; i++) {
            vec along = ((const vec *)projection)[first + i], added = weight * along * along;
            vec earlier = sums_before(added), before = total + earlier, after = before + added;
            vec shrink = square_root(before / after), rate = weight * along / before,
                growth = rate * along;
            vec_mask tiny = (vec_mask)(growth * growth < BC_TINY_GROWTH * BC_TINY_GROWTH);
            shrinks[i] = choose(tiny, BC_SHRINK_SERIES(growth), shrink);
            pulls[i] = rate * shrinks[i];
            total = after[LANES - 1];
        }
        for (size_t i = 0; i < count; i++) {
            size_t panel = first + i;
            vec shrink[LANES], pull[LANES], along[LANES];
            UNROLLED(c, LANES) {
                shrink[c] = splat(shrinks[i][c]);
                pull[c] = splat(pulls[i][c]);
                along[c] = splat(projection[panel * LANES + c]);
            }
            gain[panel] = splat(0);
            for (size_t v = 0; v <= panel; v++, tile += LANES) {
                vec sum = gain[v];
                UNROLLED(c, LANES) {
                    vec old = tile[c];
                    tile[c] = old * shrink[c] - sum * pull[c];
                    sum += old * along[c];
                }
                gain[v] = sum;
            }
        }
    }
    for (size_t v = 0; v < panels; v++) gain[v] *= weight / total;
    return total;
}

static void transform(const double *factor, size_t dim, double *z_values) {
    const vec *tile = (const vec *)factor;
    vec *z = (vec *)z_values;
    for (size_t panel = 0; panel < vectors_in(dim); panel++) {
        vec part = z[panel];
        z[panel] = splat(0);
        for (size_t v = 0; v <= panel; v++, tile += LANES) {
            vec sum = z[v];
            UNROLLED(c, LANES) sum += tile[c] * part[c];
            z[v] = sum;
        }
    }
}
