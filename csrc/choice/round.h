/* One round's arms, and one thread's memory for deciding among them. */
#ifndef BC_ROUND_H
#define BC_ROUND_H

#include "choice/ties.h"
#include "model/ridge.h"

typedef struct bc_round bc_round;

/* What one model says about a list of arms. Arrays go by position in that list.
 *
 * Means are exact. Widths cost dim times as much, so they start as upper bounds and are made exact
 * only where the answer depends on them. */
typedef struct {
    bc_round *round;
    bc_ridge *model;
    const bc_index *arms;
    size_t count;
    double *mean, *width; /* padded */
    double *edge;         /* with an intercept, its part of the width; padded */
    bool *exact, all_exact;
} bc_view;

/* score = mean + (linear + quadratic * width) * width, with both at least 0. If `each` is not NULL,
 * each[i], of either sign, takes the place of `linear` at position i. */
typedef struct {
    double linear, quadratic;
    const double *each;
} bc_bonus;

/* What a tile has already computed of this round, for one model. Any may be NULL. */
typedef struct {
    const bc_ridge *model;
    const double *widths; /* arm a's, less its edge, is at a * BC_ROW_BLOCK */
    const double
        *fits; /* for each row of a block's coef, all arms' products, padded to BC_MAX_LANES */
} bc_tiled;

/* A policy's own model, and two consecutive stages. */
#define BC_N_VIEWS 3

struct bc_round {
    bc_work work;
    bc_random random;

    const double *x; /* n_arms rows when shared, else one */
    size_t n_arms;
    const bc_index *offered; /* the arms that may be played, ascending */
    size_t n_offered;

    bc_tiled tiled;
    bool draws_first; /* set while rounds are opened on drawn coefficients */

    /* Threads that a single large step may use, with a round each for scratch. This is team[0]. */
    bc_round *team;
    size_t team_size;

    /* Set while other threads decide other rounds with the same model, which is then read-only. */
    bool concurrent;
    size_t widths_taken;

    /* Room for `capacity` arms in each. */
    size_t capacity;
    void *memory;
    bc_view views[BC_N_VIEWS];
    double *square; /* shared: each row's squared length, by position in the latest view */
    double *score, *noise, *spare;
    bc_index *everyone; /* 0, 1, 2, ... */
    bc_index *available, *survivors, *ties, *rivals, *pending, *pending_arms;
};

/* Makes room for n_arms. `round` starts as zeros, and always has the same number of views. */
bc_status bc_round_reserve(bc_round *round, const bc_shape *shape, size_t n_arms, size_t n_views);
void bc_round_free(bc_round *round);

/* `mask` is NULL or has a byte for each arm. Shared rows that are on offer are not checked here,
 * but by the first view, which has to read them anyway. */
bc_status bc_round_start(bc_round *round, const double *x, size_t n_arms, const uint8_t *mask);

/* A draw from N(coef, alpha**2 * inv(V)) of a block, padded, in the round's scratch. Coefficients
 * cannot carry a quadratic bonus, so alpha is bonus.linear + bonus.quadratic * the widest axis. */
const double *bc_round_draw_coef(bc_round *round, const bc_ridge *model, size_t block,
                                 bc_bonus bonus);

#endif
