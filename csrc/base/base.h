/* Types, limits and memory that every layer shares. */
#ifndef BC_BASE_H
#define BC_BASE_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* An arm, or a position in a list of arms. */
typedef int32_t bc_index;

typedef enum {
    BC_OK,
    BC_NO_MEMORY,
    BC_BAD_FEATURES,
    BC_BAD_REWARD,
    BC_BAD_WEIGHT,
    BC_NO_ARM_AVAILABLE,
    BC_LOST_PRECISION,
    BC_BAD_STATE,
    BC_INTERRUPTED,
} bc_status;

/* The largest row length, reward, weight, ridge and 1 / ridge. No product that the model forms has
 * more than five such factors, so input that passes this one check cannot overflow it. */
#define BC_MAX_MAGNITUDE 1e50

/* What such a product, or a sum of them, can reach. */
#define BC_MAX_PRODUCT 1e250

#define BC_ALIGNMENT 64

/* clang-cl has GCC's extensions, but does not say so. */
#if defined(__GNUC__) || defined(__clang__)
#define BC_HAVE_BUILTINS
#endif

#define BC_SWAP(type, a, b) \
    do {                    \
        type swapped = (a); \
        (a) = (b);          \
        (b) = swapped;      \
    } while (0)

static inline size_t bc_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t bc_max(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t bc_ceil_div(size_t n, size_t step) { return (n + step - 1) / step; }
static inline size_t bc_round_up(size_t n, size_t step) { return bc_ceil_div(n, step) * step; }

/* Copies `length` doubles, and steps over `gap` of the destination's after the first `before`. */
static inline void bc_copy_with_gap(double *to, const double *from, size_t length, size_t before,
                                    size_t gap) {
    memcpy(to, from, before * sizeof *to);
    memcpy(to + before + gap, from + before, (length - before) * sizeof *to);
}

/* These are false for NaN. */
static inline bool bc_valid_square(double square) {
    return square <= BC_MAX_MAGNITUDE * BC_MAX_MAGNITUDE;
}
static inline bool bc_valid_reward(double reward) { return bc_valid_square(reward * reward); }
static inline bool bc_valid_weight(double weight) {
    return weight >= 0 && weight <= BC_MAX_MAGNITUDE;
}

/* A row of doubles with its padding, for every back end. */
static inline size_t bc_pad(size_t length) {
    return bc_round_up(length, BC_ALIGNMENT / sizeof(double));
}

/* Ascending positions in an array of `end` items. */
typedef struct {
    const bc_index *positions;
    size_t count, end;
} bc_gaps;

/* Moves the other items down, in their order. The last gaps.count places keep stale copies. */
static inline void bc_close_gaps(void *items, size_t item_size, bc_gaps gaps) {
    for (size_t i = 0; i < gaps.count; i++) {
        size_t first = (size_t)gaps.positions[i] + 1;
        size_t last = i + 1 < gaps.count ? (size_t)gaps.positions[i + 1] : gaps.end;
        assert(first <= last);
        memmove((char *)items + (first - i - 1) * item_size, (char *)items + first * item_size,
                (last - first) * item_size);
    }
}

/* The address need not be valid. */
static inline void bc_prefetch(const void *base, size_t bytes) {
#ifdef BC_HAVE_BUILTINS
    __builtin_prefetch((const void *)((uintptr_t)base + bytes));
#endif
}

/* Uninitialised memory that starts on a cache line, or NULL. */
static inline void *bc_allocate(size_t bytes) {
    bytes = bc_round_up(bc_max(bytes, 1), BC_ALIGNMENT);
#ifdef _WIN32
    return _aligned_malloc(bytes, BC_ALIGNMENT);
#else
    void *memory; /* macOS lacks aligned_alloc before 10.15 */
    return posix_memalign(&memory, BC_ALIGNMENT, bytes) == 0 ? memory : NULL;
#endif
}

static inline void bc_free(void *memory) {
#ifdef _WIN32
    _aligned_free(memory);
#else
    free(memory);
#endif
}

#endif
