/* Scores that are drawn from the posterior. bonus.linear scales the draws, and bonus.quadratic
 * favours wide arms, in whichever way the layout can. */
#ifndef BC_SAMPLING_H
#define BC_SAMPLING_H

#include "search/choice.h"

/* As bc_view_open on the arms on offer, for a view that is to be drawn from. */
bool bc_view_open_to_draw(bc_view *view, bc_ridge *model, bc_bonus bonus);

/* As bc_view_scores, for one draw. It takes the widths that it needs. */
double bc_view_draw_scores(bc_view *view, bc_bonus bonus, size_t k);

/* Plays the winner of one draw. Chances are estimated from outcome->n_draws of them. */
void bc_play_drawn(bc_choice choice, bc_view *view, bc_bonus bonus);

#endif
