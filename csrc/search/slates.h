/* Slates: a first arm, then the others in the order of a ranking. */
#ifndef BC_SLATES_H
#define BC_SLATES_H

#include "search/choice.h"

/* Where the chances that slots hold arms are added up. With a slate, values[slot] is for the arm
 * that it has there. Without, each slot has a row of `values`, by position in round->offered. */
struct bc_slots {
    size_t k;
    const int64_t *slate;
    double *values;
};

/* Both fill a slate that has its first arm. This one ranks by buffers.score, which it destroys, in
 * a view of all the arms on offer. */
void bc_fill_by_score(const bc_view *view, size_t k, int64_t *slate);
void bc_fill_uniformly(bc_round *round, size_t k, int64_t *slate);

void bc_add_chance(const bc_slots *slots, const bc_round *round, size_t slot, bc_index arm,
                   double mass);

/* For a slate whose every slot is uniform. */
void bc_add_uniform_chances(const bc_slots *slots, const bc_round *round, double mass);

/* `first` has the chances of the first slot, by position. The later slots' are those that
 * bc_fill_by_score would give. */
void bc_add_first_chances(const bc_slots *slots, const bc_round *round, const double *first);
void bc_add_later_chances(const bc_slots *slots, const bc_view *view, const double *first);

#endif
