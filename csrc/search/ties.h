/* What counts as a tie. */
#ifndef BC_TIES_H
#define BC_TIES_H

#include <math.h>

#include "base/random.h"

/* Equal rows can get scores that differ in their last bits. */
#define BC_TIE_TOLERANCE 1e-12

/* The lowest score that ties with `best`. */
static inline double bc_tie_floor(double best) { return best - BC_TIE_TOLERANCE * fabs(best); }

/* Positions in a view that are equally good, ascending. */
typedef struct {
    const bc_index *positions;
    size_t count;
} bc_ties;

/* Drops the ties that can never be drawn. */
static inline bc_ties bc_drawable(const bc_random *random, bc_ties ties) {
    assert(ties.count > 0);
    if (random->first_wins) ties.count = 1;
    return ties;
}

#endif
