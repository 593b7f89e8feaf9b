/* The shortcuts. Each skips only widths whose upper bound proves that they cannot matter. */
#include "choice/ranking.h"

/* The most that rounding may move a score, relative to it, within the accuracy that we promise. */
#define UNEVEN_ROUNDING 1e-6

static const bc_kernels *kernels_of(const bc_view *view) { return view->model->shape.kernels; }

/* Never below the true score, and equal to it once the width is exact. */
static double score_at(const bc_view *view, bc_bonus bonus, size_t i) {
    double width = view->width[i];
    if (!bonus.each) return view->mean[i] + (bonus.linear + bonus.quadratic * width) * width;
    bool exact = view->all_exact || view->exact[i];
    double linear = exact || bonus.each[i] > 0 ? bonus.each[i] : 0;
    return view->mean[i] + (linear + bonus.quadratic * width) * width;
}

static double fill_scores(const bc_view *view, bc_bonus bonus) {
    double *score = view->round->score, best = -INFINITY;
    if (!bonus.each)
        return kernels_of(view)->scores(view->mean, view->width, view->count, bonus.linear,
                                        bonus.quadratic, score);
    for (size_t i = 0; i < view->count; i++) {
        score[i] = score_at(view, bonus, i);
        best = score[i] > best ? score[i] : best;
    }
    return best;
}

/* Moves the positions that are not exact, and whose value reaches the floor, to the front. */
static size_t keep_unsettled(const bc_view *view, bc_index *positions, size_t count,
                             const double *values, double floor) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        bc_index position = positions[kept] = positions[i];
        kept += !view->exact[position] & (values[position] >= floor);
    }
    return kept;
}

/* Lists in round->pending the positions that are not exact and whose value reaches the floor. */
static size_t find_unsettled(const bc_view *view, const double *values, double floor) {
    bc_index *pending = view->round->pending;
    size_t count = kernels_of(view)->at_least(values, view->count, floor, pending);
    return keep_unsettled(view, pending, count, values, floor);
}

/* Searches that may stop early take widths in batches: this many, then four times as many, ... */
static size_t first_batch(const bc_view *view) {
    return view->model->shape.per_arm ? 2 : 3 * kernels_of(view)->row_grain;
}

/* Returns the best of the scores that it made exact. */
static double settle_scores(bc_view *view, bc_bonus bonus, const bc_index *positions,
                            size_t count) {
    double *score = view->round->score, best = -INFINITY;
    bc_view_settle(view, positions, count);
    for (size_t i = 0; i < count; i++) {
        double exact = score[positions[i]] = score_at(view, bonus, (size_t)positions[i]);
        best = exact > best ? exact : best;
    }
    return best;
}

/* Twice the tolerance, which leaves room for a bound that rounding put just under its width. */
static double contender_floor(double score) { return bc_tie_floor(bc_tie_floor(score)); }

/* Makes exact each of these scores that can reach the floor, and returns the best of those. */
static double settle_reaching(bc_view *view, bc_bonus bonus, bc_index *positions, size_t count,
                              double floor) {
    double *score = view->round->score;
    if (bc_view_tighten(view, positions, count)) {
        for (size_t i = 0; i < count; i++)
            score[positions[i]] = score_at(view, bonus, (size_t)positions[i]);
        count = keep_unsettled(view, positions, count, score, floor);
    }
    return settle_scores(view, bonus, positions, count);
}

/* With `exact` false, a winner by a margin keeps its bound. */
static double settle_best(bc_view *view, bc_bonus bonus, double top_bound, bool exact) {
    const double *score = view->round->score;
    bc_index *pending = view->round->pending;
    bc_view_reaching(view, top_bound, pending);
    bc_index top = *pending;
    double best = view->mean[top]; /* what it scores at the least */
    if (bonus.each && bonus.each[top] < 0) best += bonus.each[top] * view->width[top];

    size_t left = bc_view_reaching(view, contender_floor(best), pending);
    if (left == 1 && !exact) return top_bound;
    /* A few shared widths cost no more than one. */
    if (left > (view->model->shape.per_arm ? 1 : kernels_of(view)->row_grain)) {
        best = view->exact[top] ? top_bound : settle_scores(view, bonus, &top, 1);
        left = find_unsettled(view, score, contender_floor(best));
    } else {
        left = keep_unsettled(view, pending, left, score, -INFINITY);
    }
    for (size_t batch = first_batch(view); left; batch *= 4) {
        size_t taken = bc_min(batch, left);
        best = fmax(best, settle_reaching(view, bonus, pending, taken, contender_floor(best)));
        pending += taken;
        left = keep_unsettled(view, pending, left - taken, score, contender_floor(best));
    }
    return fill_scores(view, bonus); /* a width that was exact all along may be the best */
}

static double settle_top(bc_view *view, bc_bonus bonus, size_t depth) {
    const double *score = view->round->score;
    bc_index *pending = view->round->pending;
    bc_largest(score, view->count, depth, pending);
    settle_scores(view, bonus, pending, depth);
    double floor = INFINITY;
    for (size_t i = 0; i < depth; i++) floor = fmin(floor, contender_floor(score[pending[i]]));
    settle_reaching(view, bonus, pending, find_unsettled(view, score, floor), floor);
    return fill_scores(view, bonus);
}

/* On ill-conditioned data, a matrix product that rounds rows unevenly can part equal rows by more
 * than a tie. So the leaders' widths are taken again, one by one. */
static double even_out_leaders(bc_view *view, bc_bonus bonus, double best) {
    bc_round *round = view->round;
    size_t count = bc_view_reaching(view, best - UNEVEN_ROUNDING * fabs(best), round->pending);
    if (count == 1) return best;
    for (size_t i = 0; i < count; i++) bc_view_settle_alone(view, round->pending[i]);
    return fill_scores(view, bonus);
}

double bc_view_scores(bc_view *view, bc_bonus bonus, size_t depth) {
    double best = fill_scores(view, bonus);
    if (!view->all_exact)
        best = depth == 1 ? settle_best(view, bonus, best, false)
                          : settle_top(view, bonus, bc_min(depth, view->count));
    if (kernels_of(view)->rounds_unevenly && !view->model->shape.per_arm)
        best = even_out_leaders(view, bonus, best);
    return best;
}

bc_ties bc_view_best_among(bc_view *view, bc_bonus bonus, bc_index *positions, size_t count) {
    double floor = bc_tie_floor(settle_scores(view, bonus, positions, count));
    size_t n_ties = 0;
    for (size_t i = 0; i < count; i++)
        if (view->round->score[positions[i]] >= floor) positions[n_ties++] = positions[i];
    return (bc_ties){positions, bc_max(n_ties, 1)};
}

static bool any_above(const double *values, const bc_index *positions, size_t count,
                      double threshold) {
    for (size_t i = 0; i < count; i++)
        if (values[positions[i]] > threshold) return true;
    return false;
}

/* Makes exact each of these widths that can reach the threshold. Returns whether any exceeds it. */
static bool settle_wider(bc_view *view, bc_index *positions, size_t count, double threshold) {
    if (bc_view_tighten(view, positions, count))
        count = keep_unsettled(view, positions, count, view->width, threshold);
    bc_view_settle(view, positions, count);
    return any_above(view->width, positions, count, threshold);
}

bool bc_view_any_wider(bc_view *view, double threshold) {
    const bc_kernels *kernels = kernels_of(view);
    const double *width = view->width;
    if (kernels->scores(width, width, view->count, 0, 0, view->round->spare) <= threshold)
        return false;
    if (view->all_exact) return true;
    if (width[0] > threshold && bc_view_width(view, 0) > threshold) return true; /* often all are */

    bc_index *pending = view->round->pending;
    size_t left = kernels->at_least(width, view->count, threshold, pending);
    for (size_t i = 0; i < left; i++)
        if (view->exact[pending[i]] && view->width[pending[i]] > threshold) return true;

    left = keep_unsettled(view, pending, left, view->width, threshold);
    for (size_t batch = first_batch(view); left; batch *= 4) {
        size_t taken = bc_min(batch, left);
        if (settle_wider(view, pending, taken, threshold)) return true;
        pending += taken;
        left -= taken;
    }
    return false;
}

size_t bc_view_wider(bc_view *view, double threshold, bc_index *positions) {
    if (!view->all_exact)
        settle_wider(view, view->round->pending, find_unsettled(view, view->width, threshold),
                     threshold);
    return kernels_of(view)->at_least(view->width, view->count, nextafter(threshold, INFINITY),
                                      positions);
}

size_t bc_view_near_best(bc_view *view, bc_bonus bonus, double margin, bc_index *positions) {
    const bc_kernels *kernels = kernels_of(view);
    const double *score = view->round->score;
    double best = fill_scores(view, bonus);
    if (!view->all_exact) {
        /* A mean that clears the cut needs no width. Often they all clear even the highest cut. */
        if (kernels->at_least(view->mean, view->count, best - margin, positions) == view->count)
            return view->count;
        best = settle_best(view, bonus, best, true);
        bc_index *pending = view->round->pending;
        size_t count = find_unsettled(view, score, bc_tie_floor(best) - margin), doubtful = 0;
        for (size_t i = 0; i < count; i++) {
            bc_index position = pending[doubtful] = pending[i];
            doubtful += view->mean[position] < best - margin;
        }
        settle_scores(view, bonus, pending, doubtful); /* most stay, which no bound can show */
    }
    return bc_view_reaching(view, bc_tie_floor(best) - margin, positions);
}
