/* Vectors of LANES doubles, and the few operations that GCC and Clang do not spell as operators.
 * Each has a portable form, so any lane count builds for any CPU. */
#ifndef BC_SIMD_H
#define BC_SIMD_H

#include "base/base.h"

#if LANES == 8 && defined(__AVX512BW__)
#define USE_AVX512
#include <immintrin.h>
#elif LANES == 4 && defined(__AVX2__)
#define USE_AVX2
#include <immintrin.h>
#elif LANES == 2 && defined(__ARM_NEON)
#define USE_NEON
#include <arm_neon.h>
#endif

#define INLINE static inline __attribute__((always_inline))

/* A loop with a constant count, unrolled so that the arrays it indexes live in registers. */
#define UNROLLED(i, count) _Pragma("GCC unroll 8") for (size_t i = 0; i < (count); i++)

typedef double vec __attribute__((vector_size(8 * LANES), may_alias));
typedef double unaligned_vec __attribute__((vector_size(8 * LANES), may_alias, aligned(8)));
typedef uint32_t words __attribute__((vector_size(8 * LANES), may_alias));
typedef int64_t vec_mask __attribute__((vector_size(8 * LANES)));

#if LANES == 2
#define EACH_LANE(f, n) f(0, n), f(1, n)
#elif LANES == 4
#define EACH_LANE(f, n) f(0, n), f(1, n), f(2, n), f(3, n)
#else
#define EACH_LANE(f, n) f(0, n), f(1, n), f(2, n), f(3, n), f(4, n), f(5, n), f(6, n), f(7, n)
#endif

/* Lane i of the result is lane source(i, n) of a followed by b. */
#ifdef __clang__
#define SHUFFLE(a, b, source, n) __builtin_shufflevector(a, b, EACH_LANE(source, (n) % LANES))
#else
#define SHUFFLE(a, b, source, n) __builtin_shuffle(a, b, (vec_mask){EACH_LANE(source, (n) % LANES)})
#endif
#define SHUFFLE_BY(a, b, source, step)        \
    ((step) == 1   ? SHUFFLE(a, b, source, 1) \
     : (step) == 2 ? SHUFFLE(a, b, source, 2) \
                   : SHUFFLE(a, b, source, 4))

#define SAME(i, n) (n)
#define ITSELF(i, n) (i)
#define LOW_HALVES(i, n) ((i) & (n) ? (i) - (n) + LANES : (i))
#define HIGH_HALVES(i, n) ((i) & (n) ? (i) + LANES : (i) + (n))
#define SHIFTED_UP(i, n) ((i) < (n) ? LANES : (i) - (n))
#define PARTNER(i, n) ((i) ^ (n))

/* A register block is ROW_VECTORS x LANES sums, plus ROW_VECTORS operands and one broadcast. */
#define ROW_VECTORS (LANES == 2 ? 4 : 3)

#define LEVELS (LANES == 8 ? 3 : LANES / 2)

INLINE size_t vectors_in(size_t count) { return bc_ceil_div(count, LANES); }
INLINE vec splat(double value) { return (vec){EACH_LANE(SAME, value)}; }
INLINE vec lane_numbers(void) { return (vec){EACH_LANE(ITSELF, 0)}; }
INLINE vec_mask first_lanes(size_t count) {
    return (vec_mask)(lane_numbers() < splat((double)(ptrdiff_t)count));
}

INLINE vec choose(vec_mask mask, vec yes, vec no) {
    return (vec)((mask & (vec_mask)yes) | (~mask & (vec_mask)no));
}

INLINE vec load_all(const double *values) {
    vec loaded = *(const unaligned_vec *)values;
#ifdef USE_AVX512
    /* GCC would load it again for each use, and users' rows mostly straddle cache lines. */
    __asm__("" : "+v"(loaded));
#endif
    return loaded;
}

/* The first `count` < LANES values, then zeros. Reads nothing past them. */
INLINE vec load_some(const double *values, size_t count) {
#if defined(USE_AVX512)
    return _mm512_maskz_loadu_pd((__mmask8)((1u << count) - 1), values);
#elif defined(USE_AVX2)
    return _mm256_maskload_pd(values, (__m256i)first_lanes(count));
#else
    vec loaded = {0};
    UNROLLED(i, LANES)
        if (i < count) loaded[i] = values[i];
    return loaded;
#endif
}

/* Values k to k + LANES - 1, with zeros from `length` on. */
INLINE vec load_part(const double *values, size_t k, size_t length) {
    return k + LANES <= length ? load_all(values + k) : load_some(values + k, length - k);
}

INLINE void store_some(double *values, size_t count, vec v) {
#if defined(USE_AVX512)
    _mm512_mask_storeu_pd(values, (__mmask8)((1u << count) - 1), v);
#else
    UNROLLED(i, LANES)
        if (i < count) values[i] = v[i];
#endif
}

INLINE vec square_root(vec v) {
#if defined(USE_AVX512)
    return _mm512_sqrt_pd(v);
#elif defined(USE_AVX2)
    return _mm256_sqrt_pd(v);
#else
    UNROLLED(i, LANES) v[i] = __builtin_sqrt(v[i]);
    return v;
#endif
}

INLINE vec larger(vec a, vec b) {
#if defined(USE_AVX512)
    return _mm512_max_pd(a, b);
#elif defined(USE_AVX2)
    return _mm256_max_pd(a, b);
#else
    return choose((vec_mask)(a > b), a, b);
#endif
}

/* Bit i is set if a[i] >= b[i]. */
INLINE unsigned at_least_bits(vec a, vec b) {
#if defined(USE_AVX512)
    return _mm512_cmp_pd_mask(a, b, _CMP_GE_OQ);
#elif defined(USE_AVX2)
    return (unsigned)_mm256_movemask_pd((vec)(a >= b));
#else
    unsigned bits = 0;
    UNROLLED(i, LANES) bits |= (unsigned)(a[i] >= b[i]) << i;
    return bits;
#endif
}

/* Each word is two signed 16-bit numbers. Multiplies them half by half, and adds the two products.
 */
INLINE words multiply_pairs(words a, words b) {
#if defined(USE_AVX512)
    return (words)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif defined(USE_AVX2)
    return (words)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(USE_NEON)
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return (words)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#else
    words sums;
    for (size_t i = 0; i < 2 * LANES; i++)
        sums[i] = (uint32_t)((int16_t)a[i] * (int16_t)b[i]) +
                  (uint32_t)((int16_t)(a[i] >> 16) * (int16_t)(b[i] >> 16));
    return sums;
#endif
}

/* Bit i is set if v[i] != 0. */
INLINE unsigned non_zero_bits(vec v) {
#if defined(USE_AVX2)
    return (unsigned)_mm256_movemask_pd((vec)(v != 0));
#else
    return (at_least_bits(v, splat(0)) & at_least_bits(splat(0), v)) ^ ((1u << LANES) - 1);
#endif
}

INLINE double sum_of(vec v) {
    UNROLLED(level, LEVELS) v += SHUFFLE_BY(v, v, PARTNER, 1 << level);
    return v[0];
}

INLINE double largest_of(vec v) {
    UNROLLED(level, LEVELS) v = larger(v, SHUFFLE_BY(v, v, PARTNER, 1 << level));
    return v[0];
}

/* Lane i is the sum of the lanes before it. */
INLINE vec sums_before(vec v) {
    v = SHUFFLE(v, splat(0), SHIFTED_UP, 1);
    UNROLLED(level, LEVELS) v += SHUFFLE_BY(v, splat(0), SHIFTED_UP, 1 << level);
    return v;
}

INLINE void transpose(vec v[LANES]) {
    UNROLLED(level, LEVELS)
        UNROLLED(i, LANES) {
            size_t step = (size_t)1 << level;
            if (i & step) continue;
            vec a = v[i], b = v[i + step];
            v[i] = SHUFFLE_BY(a, b, LOW_HALVES, step);
            v[i + step] = SHUFFLE_BY(a, b, HIGH_HALVES, step);
        }
}

/* Lane i is the sum of v[i], added in the same order for every i. Destroys v. */
INLINE vec sum_each(vec v[LANES]) {
    UNROLLED(level, LEVELS)
        UNROLLED(i, LANES) {
            size_t step = (size_t)1 << level;
            if (i % (2 * step)) continue;
            vec a = v[i], b = v[i + step];
            v[i] = SHUFFLE_BY(a, b, LOW_HALVES, step) + SHUFFLE_BY(a, b, HIGH_HALVES, step);
        }
    return v[0];
}

#endif
