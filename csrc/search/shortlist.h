/* Narrowing a round that offers a whole, large catalogue to the arms that score best. */
#ifndef BC_SHORTLIST_H
#define BC_SHORTLIST_H

#include "search/view.h"

/* Lists in buffers.available, ascending, the k arms with the best scores in a catalogue's guide,
 * and all that tie with them. Returns how many, or 0 if the guide has no screen to go by.
 * Leaves round->views[0] open on them, with exact widths. */
size_t bc_shortlist(bc_round *round, bc_ridge *guide, bc_bonus bonus, size_t k);

#endif
