/* Many per-arm rounds against one model. As matrix products over BC_ROW_BLOCK rounds at a time,
 * each arm's numbers are read once for all of them instead of once a round. */
#ifndef BC_PRECOMPUTE_H
#define BC_PRECOMPUTE_H

#include "search/round.h"

typedef struct {
    const bc_ridge *model;     /* NULL if nothing is precomputed */
    const bc_scaling *scaling; /* or NULL */
    size_t n_widths;           /* for each round: one for each arm, or none */
    size_t n_fits;             /* for each round: as in bc_precomputed, or none */
    double *coefs;             /* transposed: dim rows of n_fits */
    double *results;           /* for each thread, those of BC_ROW_BLOCK rounds, then their rows */
} bc_precomputer;

/* `precomputer` starts as zeros, and is to be freed even if this fails. */
bc_status bc_precomputer_init(bc_precomputer *precomputer, const bc_ridge *model,
                              const bc_scaling *scaling, bool widths, size_t n_threads);
void bc_precomputer_free(bc_precomputer *precomputer);

/* Sets round->precomputed for the context at `index` of `count` that lie one after another from x.
 * A thread calls it for each index in turn. */
void bc_precompute(const bc_precomputer *precomputer, size_t thread, bc_round *round,
                   const double *x, size_t index, size_t count);

#endif
