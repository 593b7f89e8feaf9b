/* Means and widths of a round's arms, in either layout. Every rule reads its models through here.
 */
#ifndef BC_VIEW_H
#define BC_VIEW_H

#include "choice/round.h"

/* view.c */

/* Sets the means, and checks shared rows on the way. False if one is not valid.
 *
 * A model whose second target is the constant 1 can take an offset: its means are then that offset
 * plus its fit to the first target less the offset. */
bool bc_view_open(bc_view *view, bc_ridge *model, double offset, const bc_index *arms,
                  size_t count);

/* Sets the means of a shared view from other coefficients, which are padded. */
void bc_view_set_means(bc_view *view, const double *coef);

/* Both in one pass, for the arms on offer. */
bool bc_view_open_on(bc_view *view, bc_ridge *model, const double *coef);

/* For a trained model with an intercept. */
void bc_view_set_edges(bc_view *view);

/* Keeps only these ascending positions, and lists their arms in round->survivors. If `twin` is not
 * NULL, it is a view of the same arms, and is thinned alike. */
void bc_view_keep(bc_view *view, bc_view *twin, const bc_index *positions, size_t count);

/* widths.c */

/* One of these follows bc_view_open, if widths are wanted. The first makes them all exact. The
 * second gives upper bounds wherever that is likely to save time. */
void bc_view_exact_widths(bc_view *view);
void bc_view_bound_widths(bc_view *view);

/* Lowers the bounds at these positions, none of them exact, if that is cheap. Returns whether. */
bool bc_view_tighten(bc_view *view, const bc_index *positions, size_t count);

/* Makes the widths at these positions exact. */
void bc_view_settle(bc_view *view, const bc_index *positions, size_t count);

/* One squared width, which needs no others. */
double bc_view_square_alone(const bc_view *view, bc_index position);

/* The same for one shared row, in a way that depends on nothing but that row. */
void bc_view_settle_alone(bc_view *view, bc_index position);

/* prune.c: exact answers from as few exact widths as will do. All overwrite round->pending. */

/* Fills round->score and returns the best. The `depth` best scores and all that tie with them are
 * exact, except that at depth 1 a clear winner's need not be. The others may be too high, but stay
 * out of that group. */
double bc_view_scores(bc_view *view, bc_bonus bonus, size_t depth);

/* Narrows some ascending positions, in place, to those that tie for their best score. */
bc_ties bc_view_best_among(bc_view *view, bc_bonus bonus, bc_index *positions, size_t count);

/* Whether any width exceeds the threshold. */
bool bc_view_any_wider(bc_view *view, double threshold);

/* The positions whose width exceeds the threshold, ascending. Returns how many. */
size_t bc_view_wider(bc_view *view, double threshold, bc_index *positions);

/* The positions whose score is within `margin` of the best, ascending. Returns how many. */
size_t bc_view_near_best(bc_view *view, bc_bonus bonus, double margin, bc_index *positions);

/* The positions whose score in round->score is at least `floor`, ascending. Never none: a model
 * that was loaded from a forged file can score NaN, and callers index by the result. */
static inline size_t bc_view_reaching(const bc_view *view, double floor, bc_index *positions) {
    *positions = 0;
    const bc_kernels *kernels = view->model->shape.kernels;
    return bc_max(1, kernels->at_least(view->round->score, view->count, floor, positions));
}

/* The positions that tie with the best score, in round->ties. */
static inline bc_ties bc_view_ties(const bc_view *view, double best) {
    bc_index *ties = view->round->ties;
    return (bc_ties){ties, bc_view_reaching(view, bc_tie_floor(best), ties)};
}

/* Scores by the means alone, and returns the best. */
static inline double bc_view_score_means(const bc_view *view) {
    const bc_kernels *kernels = view->model->shape.kernels;
    return kernels->scores(view->mean, view->mean, view->count, 0, 0, view->round->score);
}

/* Widths as they are best taken for bc_view_scores at this depth. */
static inline void bc_view_widths_for(bc_view *view, size_t depth) {
    if (2 * depth > view->count)
        bc_view_exact_widths(view);
    else
        bc_view_bound_widths(view);
}

/* The arm of one of the ties. */
static inline bc_index bc_view_draw(const bc_view *view, bc_ties ties) {
    return view->arms[bc_break_tie(&view->round->random, ties)];
}

/* Adds to chance[arm] the share of `mass` that bc_view_draw would give it. */
static inline void bc_view_share(const bc_view *view, bc_ties ties, double mass, double *chance) {
    ties = bc_drawable(&view->round->random, ties);
    for (size_t i = 0; i < ties.count; i++)
        chance[view->arms[ties.positions[i]]] += mass / (double)ties.count;
}

static inline double bc_view_width(bc_view *view, bc_index position) {
    if (!view->all_exact && !view->exact[position]) bc_view_settle(view, &position, 1);
    return view->width[position];
}

#endif
