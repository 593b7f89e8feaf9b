/* Vector kernels for sketches: factors cut down to 16-bit integers, which take a quarter of the
 * memory traffic and as little as a quarter of the arithmetic.
 *
 * A word holds a column's entries in two consecutive rows, and a vector of words spans two panels.
 * A band is those vectors from the top down to the diagonal. Bands go in pairs, called strips. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "kernels/kernels.h"
#include "kernels/simd.h"

/* Rows, and columns of the factor, are scaled to at most this length, so a product fits 32 bits. */
#define UNIT 32000.0

#define WORDS_PER_TILE (LANES / 2)

/* Rows that fill the registers, at two sums each. */
#define SKETCH_ROWS (LANES == 4 ? 5 : 12)
#define EACH_ROW(i, count) _Pragma("GCC unroll 12") for (size_t i = 0; i < (count); i++)

/* A strip is known by its height in tiles. The shortest takes any columns left over. */
#define EACH_STRIP(height, dim) \
    for (size_t height = (vectors_in(dim) - 1) % 4 + 1; height <= vectors_in(dim); height += 4)

typedef int32_t ints __attribute__((vector_size(8 * LANES)));
typedef float floats __attribute__((vector_size(8 * LANES)));
typedef int32_t few_ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t few_words __attribute__((vector_size(4 * LANES), may_alias));
typedef float few_floats __attribute__((vector_size(4 * LANES), may_alias));
typedef int16_t few_shorts __attribute__((vector_size(2 * LANES), may_alias));
typedef uint32_t word __attribute__((may_alias));

typedef struct {
    double step;  /* what 1 in a product stands for, for a row of length 1 */
    double error; /* how far the width of such a row can be above the sketch's */
    words strips[];
} sketch;

INLINE size_t first_band_height(size_t height) { return height - bc_min(height, 2); }

static size_t sketch_bytes(size_t dim) {
    size_t tiles = 0;
    EACH_STRIP(height, dim) tiles += first_band_height(height) + height;
    return sizeof(sketch) + tiles * WORDS_PER_TILE * sizeof(words);
}

/* Fills one half of each of a tile's vectors. Returns the squares of what was cut off. */
INLINE vec cut_tile(const double *factor, size_t v, size_t panel, double scale, few_words *out) {
    const vec *tile = (const vec *)(factor + bc_factor_offset(LANES, v * LANES, panel * LANES));
    vec rows[LANES], errors = {0};
    few_words cut[LANES];
    UNROLLED(c, LANES) rows[c] = scale * tile[c];
    transpose(rows);
    UNROLLED(k, LANES) {
        few_ints whole = __builtin_convertvector(rows[k], few_ints);
        vec error = rows[k] - __builtin_convertvector(whole, vec);
        errors += error * error;
        cut[k] = (few_words)whole;
    }
    UNROLLED(k, WORDS_PER_TILE) out[2 * k] = (cut[2 * k] & 0xFFFF) | cut[2 * k + 1] << 16;
    return errors;
}

static void make_sketch(const double *factor, size_t dim, double norm_bound, void *memory) {
    sketch *made = memset(memory, 0, sketch_bytes(dim));
    few_words *out = (few_words *)made->strips;
    vec errors = {0};
    for (size_t height = 2 - vectors_in(dim) % 2; height <= vectors_in(dim); height += 2)
        for (size_t v = 0; v < height; v++, out += LANES)
            for (size_t back = 1; back <= bc_min(2, height - v); back++)
                errors += cut_tile(factor, v, height - back, UNIT / norm_bound, out + back - 1);
    /* What is cut off the factor and off a row, and the rounding of a sum of squares in floats. */
    double of_factor = sqrt(sum_of(errors)) / UNIT, of_row = sqrt((double)dim) / UNIT;
    made->error =
        norm_bound * (of_factor + of_row * (1 + of_factor) + (double)(dim + 4) * FLT_EPSILON);
    made->step = norm_bound / UNIT / UNIT;
}

/* totals[i] = sqrt(sum of parts[i]) for i < count. Both have room for whole vectors of rows. */
INLINE void root_sums(vec *parts, size_t count, vec *totals) {
    if (count == 1) {
        *totals = splat(sqrt(sum_of(*parts)));
        return;
    }
    UNROLLED(i, LANES) parts[count + i] = splat(0);
    UNROLLED(v, vectors_in(count)) totals[v] = square_root(sum_each(parts + v * LANES));
}

/* packed[v * count + i] = vector v of row i, in units. Sets norms to no less than the rows'
 * lengths. */
INLINE void cut_rows(const double *const *row, size_t count, size_t length, few_shorts *packed,
                     vec *norms) {
    vec squares[SKETCH_ROWS + LANES], scales[SKETCH_ROWS];
    EACH_ROW(i, count) squares[i] = splat(1e-300); /* for those that underflow */
    for (size_t k = 0; k < length; k += LANES)
        EACH_ROW(i, count) {
            vec x = load_part(row[i], k, length);
            squares[i] += x * x;
        }
    root_sums(squares, count, norms);
    UNROLLED(v, vectors_in(count)) scales[v] = UNIT / norms[v];
    for (size_t k = 0; k < length; k += LANES)
        EACH_ROW(i, count) {
            vec x = load_part(row[i], k, length) * scales[i / LANES][i % LANES];
            *packed++ = __builtin_convertvector(__builtin_convertvector(x, few_ints), few_shorts);
        }
}

/* Word k of each packed row's vector v, times the same of the first n_bands bands. */
INLINE void add_products(const word *packed, size_t count, const words *const *band, size_t n_bands,
                         size_t v, size_t k, words sum[2][SKETCH_ROWS]) {
    words entries[2];
    UNROLLED(b, n_bands) entries[b] = band[b][v * WORDS_PER_TILE + k];
    EACH_ROW(i, count) {
        words x = (words){0} + packed[(v * count + i) * WORDS_PER_TILE + k];
        UNROLLED(b, n_bands) sum[b][i] += multiply_pairs(entries[b], x);
    }
}

/* Adds the squares of `count` packed rows times one strip. Returns the next strip. A sparse row
 * comes alone, with the list of its `filled` vectors, and otherwise that is NULL. */
INLINE const words *add_strip_squares(const word *packed, size_t count, const bc_index *filled,
                                      const words *strip, size_t height, floats *squares) {
    size_t both = first_band_height(height), v = filled ? (size_t)*filled : 0;
    const words *band[] = {strip + both * WORDS_PER_TILE, strip};
    words sum[2][SKETCH_ROWS];
    EACH_ROW(i, count) sum[0][i] = sum[1][i] = (words){0};
    UNROLLED(ended, 2) { /* both bands, then the taller alone */
        for (; v < (ended ? height : both); v = filled ? (size_t)*++filled : v + 1) {
            if (count == 1) {
                UNROLLED(k, WORDS_PER_TILE) add_products(packed, 1, band, 2 - ended, v, k, sum);
                continue;
            }
#pragma GCC unroll 1 /* or the sums spill */
            for (size_t k = 0; k < WORDS_PER_TILE; k++)
                add_products(packed, count, band, 2 - ended, v, k, sum);
        }
    }
    EACH_ROW(i, count)
        UNROLLED(b, 2) {
            floats product = __builtin_convertvector((ints)sum[b][i], floats);
            squares[i] += product * product;
        }
    return band[0] + height * WORDS_PER_TILE;
}

/* The bounds of `count` packed rows, in whole vectors. */
INLINE void bound_packed(const void *packed, size_t count, const bc_index *filled, size_t dim,
                         const vec *norms, const sketch *rough, vec *bounds) {
    const words *strip = rough->strips;
    floats squares[SKETCH_ROWS];
    vec parts[SKETCH_ROWS + LANES];
    EACH_ROW(i, count) squares[i] = (floats){0};
    EACH_STRIP(height, dim)
        strip = add_strip_squares(packed, count, filled, strip, height, squares);
    EACH_ROW(i, count) {
        const few_floats *halves = (const few_floats *)&squares[i];
        parts[i] = __builtin_convertvector(halves[0] + halves[1], vec);
    }
    root_sums(parts, count, bounds);
    UNROLLED(v, vectors_in(count)) bounds[v] = norms[v] * (bounds[v] * rough->step + rough->error);
}

static void row_bounds(const bc_rows *rows, const void *rough, double *bounds, double *scratch) {
    for (size_t first = 0; first < rows->count; first += SKETCH_ROWS) {
        size_t wanted = bc_min(SKETCH_ROWS, rows->count - first);
        const double *row[SKETCH_ROWS];
        vec norms[SKETCH_ROWS], found[SKETCH_ROWS];
        EACH_ROW(i, SKETCH_ROWS) row[i] = bc_row(rows, first + bc_min(i, wanted - 1));
        cut_rows(row, SKETCH_ROWS, rows->length, (few_shorts *)scratch, norms);
        bound_packed(scratch, SKETCH_ROWS, NULL, rows->length, norms, rough, found);
        memcpy(bounds + first, found, wanted * sizeof *bounds);
    }
}

static void block_bounds(const bc_context *x, size_t dim, void *const *sketches,
                         const bc_index *picks, size_t count, double *bounds, double *scratch) {
    vec norm;
    const double *row = x->values;
    cut_rows(&row, 1, dim, (few_shorts *)scratch, &norm);
    size_t n_filled = 0;
    while (x->filled[n_filled] != INT32_MAX) n_filled++;
    for (size_t i = 0; i < count; i++) {
        const sketch *rough = sketches[picks[i]];
        vec found = splat(INFINITY);
        if (rough && 2 * n_filled <= vectors_in(dim))
            bound_packed(scratch, 1, x->filled, dim, &norm, rough, &found);
        else if (rough)
            bound_packed(scratch, 1, NULL, dim, &norm, rough, &found);
        bounds[i] = found[0];
    }
}
