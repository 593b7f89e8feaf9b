/* Means and widths of a round's arms, in either layout. Every rule reads its models through here.
 */
#ifndef BC_VIEW_H
#define BC_VIEW_H

#include "search/round.h"
#include "search/ties.h"

/* score = mean + (linear + quadratic * width) * width, with both at least 0. If `each` is not NULL,
 * each[i], of either sign, takes the place of `linear` at position i. If `knee` is above 0, the
 * score is max(mean, least_mean) + linear * width**2 / (width + knee) instead. */
typedef struct {
    double linear, quadratic, knee, least_mean;
    const double *each;
} bc_bonus;

static inline const bc_kernels *bc_view_kernels(const bc_view *view) {
    return view->model->shape.kernels;
}

/* view.c: the arms and their means */

/* Sets the means, and checks the rows that it reads. False if one is not valid. */
bool bc_view_open(bc_view *view, bc_ridge *model, const bc_index *arms, size_t count);

/* Keeps only these ascending positions. If `follower` is not NULL, it is a view of the same arms,
 * and is narrowed alike. Any other view that had been narrowed loses its list of arms. */
void bc_view_keep(bc_view *view, bc_view *follower, const bc_index *positions, size_t count);

/* widths.c: bounds and exact widths */

/* One of these follows bc_view_open, if widths are wanted. The first makes them all exact. The
 * second gives upper bounds wherever that is likely to save time. */
void bc_view_exact_widths(bc_view *view);
void bc_view_bound_widths(bc_view *view);

/* Whichever suits bc_view_scores for the top k. */
static inline void bc_view_widths_for(bc_view *view, size_t k) {
    if (2 * k > view->count)
        bc_view_exact_widths(view);
    else
        bc_view_bound_widths(view);
}

/* Lowers the bounds at these positions, none of them exact, if that is cheap. Returns whether. */
bool bc_view_tighten(bc_view *view, const bc_index *positions, size_t count);

void bc_view_make_exact(bc_view *view, const bc_index *positions, size_t count);

static inline double bc_view_width(bc_view *view, bc_index position) {
    if (!view->all_exact && !view->exact[position]) bc_view_make_exact(view, &position, 1);
    return view->width[position];
}

/* One squared width. It needs no others, and its rounding does not depend on the arm's position. */
double bc_view_square_alone(const bc_view *view, bc_index position);

/* prune.c: exact answers from as few exact widths as will do */

/* For a bonus without `each`. It falls with neither the mean nor the width. */
double bc_score_of(bc_bonus bonus, double mean, double width);

/* Fills buffers.score and returns the best. The k best scores and all that tie with them are exact,
 * except that for k = 1 a clear winner's need not be. The others may be too high, but stay out of
 * that group. */
double bc_view_scores(bc_view *view, bc_bonus bonus, size_t k);

/* Narrows some ascending positions, in place, to those that tie for their best score. */
bc_ties bc_view_best_among(bc_view *view, bc_bonus bonus, bc_index *positions, size_t count);

/* Whether any width exceeds the threshold. */
bool bc_view_any_wider(bc_view *view, double threshold);

/* The positions whose width exceeds the threshold, ascending. Returns how many. */
size_t bc_view_wider(bc_view *view, double threshold, bc_index *positions);

/* The positions whose score is within `margin` of the best, ascending. Returns how many. */
size_t bc_view_near_best(bc_view *view, bc_bonus bonus, double margin, bc_index *positions);

/* Scores, for which no width is needed */

/* Fills buffers.score with the means, and returns the best. */
static inline double bc_view_score_means(const bc_view *view) {
    return bc_view_kernels(view)->scores(view->mean, view->mean, view->count, 0, 0,
                                         view->round->buffers.score);
}

/* The positions whose score in buffers.score is at least `floor`, ascending. Never none: a model
 * that was loaded from a forged file can score NaN, and callers index by the result. */
static inline size_t bc_view_reaching(const bc_view *view, double floor, bc_index *positions) {
    *positions = 0;
    const double *score = view->round->buffers.score;
    return bc_max(1, bc_view_kernels(view)->at_least(score, view->count, floor, positions));
}

/* The positions that tie with the best score, until the next call. */
static inline bc_ties bc_view_ties(const bc_view *view, double best) {
    bc_index *ties = view->round->buffers.ties;
    return (bc_ties){ties, bc_view_reaching(view, bc_tie_floor(best), ties)};
}

#endif
