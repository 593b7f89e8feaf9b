/* The best few of many scores. */
#ifndef BC_RANKING_H
#define BC_RANKING_H

#include "search/view.h"

/* The positions of the k largest scores, in no order but the smallest first. */
void bc_largest(const double *score, size_t count, size_t k, bc_index *positions);

/* The k positions that are best in buffers.score, which it destroys: best
 * first, with ties broken. */
const bc_index *bc_rank(const bc_view *view, size_t k);

/* Lists in buffers.order, best first, the positions that could be among those k. Returns how many.
 */
size_t bc_sort_contenders(const bc_view *view, size_t k);

/* In that list of `count`, the place after the last that ties with the one at `start`. */
size_t bc_end_of_ties(const bc_view *view, size_t start, size_t count);

#endif
