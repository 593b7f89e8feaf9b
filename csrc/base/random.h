/* Random draws, from a NumPy bit generator. */
#ifndef BC_RANDOM_H
#define BC_RANDOM_H

#include <numpy/random/bitgen.h>

#include "base/base.h"

typedef struct {
    /* If NULL, every draw is 0. Rounds that are decided out of order have none, and one that wanted
     * a draw is decided again in its turn. */
    bitgen_t *generator;
    size_t draws, coins; /* wanted so far, and those of them that were coins */
    bool first_wins;     /* a tie goes to the first arm, with no draw */

    enum { BC_FAIR, BC_HEADS, BC_TAILS } next_coin; /* it can be called beforehand */
    double chance;                                  /* of heads, for the last coin that was */
} bc_random;

/* Uniform on 0 to count - 1. Draws nothing if count is 1. */
size_t bc_draw_below(bc_random *random, size_t count);

bool bc_draw_heads(bc_random *random, double chance);
void bc_draw_normals(bc_random *random, size_t count, double *normals);

#endif
