/* The vector back ends: this file is compiled once for each, with its own BACKEND and LANES. */
#include <math.h>

#include "kernels/vector_dense.h"
#include "kernels/vector_factor.h"
#include "kernels/vector_rows.h"
#include "kernels/vector_sketch.h"
#include "kernels/vector_waves.h"

static double dot(size_t dim, const double *a_values, const double *b_values) {
    const vec *a = (const vec *)a_values, *b = (const vec *)b_values;
    vec sums[4] = {{0}, {0}, {0}, {0}}; /* so that one need not wait for another */
    size_t v = 0;
    for (; v + 4 <= vectors_in(dim); v += 4)
        UNROLLED(i, 4) sums[i] += a[v + i] * b[v + i];
    vec rest = {0};
    for (; v < vectors_in(dim); v++) rest += a[v] * b[v];
    return sum_of((sums[0] + sums[1]) + (sums[2] + sums[3]) + rest);
}

INLINE vec standard_part(vec part, bc_scaling scaling, size_t k, bool all_scaled) {
    vec scale = *(const vec *)(scaling.scale + k), step = part - *(const vec *)(scaling.centre + k);
    vec limit = splat(-BC_MAX_STANDARD), unseen = splat(scaling.unseen);
    vec value = larger(-larger(step * -scale, limit), limit);
    if (all_scaled) return value;
    vec_mask unknown = (vec_mask)(scale == 0);
    value = choose(unknown & (vec_mask)(step > BC_LEAST_CHANGE), unseen, value);
    return choose(unknown & (vec_mask)(step < -BC_LEAST_CHANGE), -unseen, value);
}

INLINE void standardise_rows(const double *x, size_t count, size_t length, bc_scaling scaling,
                             bool all_scaled, double *z) {
    for (size_t i = 0; i < count; i++, x += length, z += length) {
        vec squares = {0};
        size_t k = 0;
        for (; k + LANES <= length; k += LANES) {
            bc_prefetch(x + k, PREFETCH_AHEAD);
            vec part = load_all(x + k);
            squares += part * part;
            *(unaligned_vec *)(z + k) = standard_part(part, scaling, k, all_scaled);
        }
        if (k < length) {
            vec part = load_some(x + k, length - k);
            squares += part * part;
            store_some(z + k, length - k, standard_part(part, scaling, k, all_scaled));
        }
        if (!bc_valid_square(sum_of(squares))) *z = NAN;
    }
}

static void standardise(const double *x, size_t count, size_t length, const bc_scaling *scaling,
                        double *z) {
    bool all_scaled = count > LANES; /* fewer rows would not repay the check */
    for (size_t j = 0; j < length && all_scaled; j++) all_scaled = scaling->scale[j] != 0;
    if (all_scaled)
        standardise_rows(x, count, length, *scaling, true, z);
    else
        standardise_rows(x, count, length, *scaling, false, z);
}

static void add_scaled(size_t dim, double scale, const double *x, double *y) {
    for (size_t v = 0; v < vectors_in(dim); v++) ((vec *)y)[v] += scale * ((const vec *)x)[v];
}

static void mix(size_t dim, const double m[4], double *x_values, double *y_values) {
    vec *x = (vec *)x_values, *y = (vec *)y_values;
    for (size_t v = 0; v < vectors_in(dim); v++) {
        vec old = x[v];
        x[v] = m[0] * old + m[1] * y[v];
        y[v] = m[2] * old + m[3] * y[v];
    }
}

static void hypot_each(size_t count, double *a_values, const double *b_values) {
    vec *a = (vec *)a_values;
    const vec *b = (const vec *)b_values;
    for (size_t v = 0; v < vectors_in(count); v++) a[v] = square_root(a[v] * a[v] + b[v] * b[v]);
}

static void roots(const double *squares, size_t count, double scale, double shift, double *out) {
    for (size_t v = 0; v < vectors_in(count); v++)
        ((vec *)out)[v] = square_root(scale * ((const vec *)squares)[v] + shift);
}

static double scores(const double *mean, const double *width, size_t count, double linear,
                     double quadratic, double *out) {
    vec best = splat(-INFINITY);
    for (size_t i = 0; i < count; i += LANES) {
        vec spread = *(const vec *)(width + i);
        vec score = *(const vec *)(mean + i) + (linear + quadratic * spread) * spread;
        *(vec *)(out + i) = score;
        if (count - i < LANES) score = choose(first_lanes(count - i), score, best);
        best = larger(best, score);
    }
    return largest_of(best);
}

static size_t at_least(const double *values, size_t count, double threshold, bc_index *positions) {
    size_t found = 0;
    /* Gathering 64 comparisons in a word leaves the branch predictor one guess instead of many. */
    for (size_t first = 0; first < count; first += 64) {
        size_t span = bc_min(64, count - first);
        uint64_t bits = 0;
        for (size_t i = 0; i < span; i += LANES)
            bits |= (uint64_t)at_least_bits(*(const vec *)(values + first + i), splat(threshold))
                    << i;
        uint64_t all = UINT64_MAX >> (64 - span);
        if ((bits & all) == all) {
            for (size_t i = 0; i < span; i++) positions[found++] = (bc_index)(first + i);
            continue;
        }
        for (bits &= all; bits; bits &= bits - 1)
            positions[found++] = (bc_index)first + __builtin_ctzll(bits);
    }
    return found;
}

#define QUOTE(name) #name
#define TEXT(name) QUOTE(name)
#define JOIN(prefix, name) prefix##name
#define TABLE(name) JOIN(bc_kernels_, name)

const bc_kernels TABLE(BACKEND) = {
    .name = TEXT(BACKEND),
    .lanes = LANES,
    .row_grain = LANES,
    .scratch_rows = scratch_rows,
    .load = load,
    .standardise = standardise,
    .dot = dot,
    .row_dots = row_dots,
    .row_widths = row_widths,
    .block_widths = block_widths,
    .project = project,
    .absorb = absorb,
    .mix = mix,
    .add_scaled = add_scaled,
    .transform = transform,
    .multiply = multiply,
    .add_gram = add_gram,
    .cholesky = cholesky,
    .invert = invert,
    .sketch_bytes = sketch_bytes,
    .make_sketch = make_sketch,
    .row_bounds = row_bounds,
    .block_bounds = block_bounds,
    .sparse_bounds = sparse_bounds,
    .roots = roots,
    .hypot = hypot_each,
    .scores = scores,
    .at_least = at_least,
    .waves = waves,
};
