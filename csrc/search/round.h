/* One round's arms, as one thread sees them. */
#ifndef BC_ROUND_H
#define BC_ROUND_H

#include "base/random.h"
#include "model/ridge.h"
#include "search/buffers.h"
#include "search/sparse.h"

typedef struct bc_round bc_round;
typedef struct bc_layout bc_layout;

/* What one model says about a list of arms. Arrays go by position in that list.
 *
 * Means are exact. Widths cost dim times as much, so they start as upper bounds and are made exact
 * only where the answer depends on them. */
typedef struct {
    bc_round *round;
    bc_ridge *model;
    const bc_index *arms;
    size_t count;
    double *mean, *width;   /* padded */
    double *intercept_part; /* of the width, with an intercept; padded */
    bool *exact, all_exact;
    double prior_square; /* of an untrained block's width, less its intercept part */
    size_t n_off_table;  /* blocks whose rows of the model's table mean nothing */
} bc_view;

/* What a batch has already computed of this round, for one model. Any may be NULL. */
typedef struct {
    const bc_ridge *model;
    const double *widths; /* arm a's, less its intercept part, is at a * BC_ROW_BLOCK */
    const double *fits;   /* for each of bc_ridge_coef_rows, all arms', padded to BC_MAX_LANES */
} bc_precomputed;

/* The arms that a round may play: all n_arms, those that a mask leaves, or those that are listed.
 * A listed round costs nothing for the others, whose rows are not checked. */
typedef struct {
    size_t n_arms;
    const uint8_t *mask;    /* or NULL. It has a byte for each arm */
    const bc_index *listed; /* or NULL. They are ascending */
    size_t n_listed;
} bc_offer;

/* The room that a round needs. */
static inline size_t bc_offer_size(bc_offer offer) {
    return offer.listed ? offer.n_listed : offer.n_arms;
}

struct bc_round {
    const bc_layout *layout;
    const double *x;
    const bc_sparse *sparse; /* or NULL. If not, it has the rows, and x is sparse->dense */

    /* Set before the round starts. x then becomes `standard`, which has room for so many numbers.
     */
    bool standardises;
    bc_scaling scaling;
    double *standard;
    size_t standard_capacity;

    size_t n_arms;
    const bc_index *offered; /* the arms that may be played, ascending */
    size_t n_offered;
    bool shortlisted; /* all n_arms may be played, and `offered` has only those that matter */

    bc_view views[BC_MAX_VIEWS];
    bc_random random;
    bc_work work;
    bc_buffers buffers;

    /* Threads that one large pass may use, with a round each for scratch. The first is this one. */
    bc_round *workers;
    size_t n_workers;

    /* Set by a batch. */
    bc_precomputed precomputed;
    bool draws_early; /* only drawn scores are wanted, and a failure puts the random state back */
    bool concurrent;  /* other threads are using the models, whose bounds must be left alone */

    size_t widths_taken; /* tells a batch how much the bounds save */
};

/* Makes room for n_arms. `round` starts as zeros, and always gets the same other arguments. */
bc_status bc_round_reserve(bc_round *round, size_t n_arms, const bc_layout *layout,
                           const bc_shape *shape, size_t n_views);
void bc_round_free(bc_round *round);

/* Rows that the first view has to read anyway are left for it to check. */
bc_status bc_round_start(bc_round *round, const double *x, bc_offer offer);

/* Narrows an offer of every arm to so many that are listed in buffers.available, and these others,
 * of which there may be none. Or undoes that. */
void bc_round_narrow(bc_round *round, size_t count, const int64_t *others, size_t n_others);
void bc_round_widen(bc_round *round);

/* Where an arm is in round->offered. */
size_t bc_position_of(const bc_round *round, bc_index arm);

#endif
