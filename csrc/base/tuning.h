/* Every threshold at which the core changes its method, and counts of the methods that ran.
 *
 * None changes an answer by more than rounding. Tests move them, between calls, to force each
 * shortcut or to switch it off. The kernels' register blocks are fixed in kernels/. */
#ifndef BC_TUNING_H
#define BC_TUNING_H

#include "base/base.h"

/* clang-format off */
#define BC_TUNING(ENTRY) \
    /* arms * features**2 from which widths start as bounds */ \
    ENTRY(bounding_work_per_arm, 2048) \
    ENTRY(bounding_work_shared, 16384) \
    /* Widths that take as long as a norm bound, apart from its dependence on the features */ \
    ENTRY(norm_bound_price, 100) \
    /* Below this many features, an exact width is nearly as cheap as a sketch's */ \
    ENTRY(sketch_features, 32) \
    /* From this many, it pays to sketch even one width: a leader's, or that of a row to learn */ \
    ENTRY(lone_sketch_features, 64) \
    /* Widths before a block's first sketch, which adds a quarter to its memory, and between two */ \
    ENTRY(first_sketch_price, 64) \
    ENTRY(next_sketch_price, 16) \
    /* Up to this many features, sparse rows are bounded by a copy of inv(V), of 8 MB at most */ \
    ENTRY(covariance_features, 1024) \
    /* Up to this k, a vector pass for each place beats the mispredicted branches of a heap */ \
    ENTRY(ranking_passes, 8) \
    /* Arms from which a round of a whole catalogue starts with a shortlist */ \
    ENTRY(screened_arms, 1024) \
    /* Rounds of a batch that are answered one by one, to see what the rest will be like */ \
    ENTRY(sample_rounds, 8) \
    /* Keeps a thread's precomputed widths under 50 MB, and its means in the cache */ \
    ENTRY(precomputed_width_arms, 131072) \
    ENTRY(precomputed_mean_arms, 2048) \
    /* A precomputed width is about this many times cheaper than one alone */ \
    ENTRY(precomputed_gain, 5) \
    /* Arms that are enough to hide the overhead of a round */ \
    ENTRY(joined_arms, 256) \
    /* Rows from which the normal equations pay, apart from their dependence on the features */ \
    ENTRY(gram_rows, 24) \
    /* The most rows that a catalogue's block keeps as a low rank, if its features allow */ \
    ENTRY(low_rank_rows, 32) \
    /* Rows in each part of a sum that threads share */ \
    ENTRY(rows_per_part, 4096) \
    /* Multiply-adds from which threads share a decision, or a change to the model */ \
    ENTRY(threaded_decision, 524288) \
    ENTRY(threaded_change, 4000000) \
    /* Multiply-adds that are worth a task of their own: a few microseconds */ \
    ENTRY(dots_per_task, 32768) \
    ENTRY(widths_per_task, 262144) \
    /* Whether bc_counts is kept */ \
    ENTRY(counting, 0)

#define BC_COUNTS(ENTRY) \
    ENTRY(bounded_widths) ENTRY(sketched_widths) ENTRY(exact_widths) \
    ENTRY(norm_bounds) ENTRY(sketches) ENTRY(sketched_leaders) \
    ENTRY(heap_rankings) ENTRY(shortlists) \
    ENTRY(precomputed_means) ENTRY(precomputed_widths) ENTRY(joined_rounds) \
    ENTRY(gram_solves) ENTRY(summed_parts) ENTRY(low_rank_changes) \
    ENTRY(threaded_passes) ENTRY(threaded_rounds) ENTRY(threaded_changes) \
    ENTRY(guessed_coins) ENTRY(covariances)
/* clang-format on */

#define BC_THRESHOLD_MEMBER(name, value) size_t name;
#define BC_COUNT_MEMBER(name) size_t name;

extern struct bc_tuning {
    BC_TUNING(BC_THRESHOLD_MEMBER)
} bc_tuning;

extern struct bc_counts {
    BC_COUNTS(BC_COUNT_MEMBER)
} bc_counts;

/* Adds to a member of bc_counts, from any thread. */
static inline void bc_count(size_t *count, size_t more) {
    if (!bc_tuning.counting) return;
#ifdef BC_HAVE_BUILTINS
    __atomic_fetch_add(count, more, __ATOMIC_RELAXED);
#else
    *count += more;
#endif
}

typedef struct {
    const char *name;
    size_t *value;
} bc_named_size;

/* The members of each by name, up to a NULL one. */
extern const bc_named_size bc_tuning_by_name[], bc_counts_by_name[];

#endif
