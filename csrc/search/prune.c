/* Searches of a view. A width is skipped only if its upper bound proves that it cannot matter. */
#include "search/layout.h"
#include "search/ranking.h"

/* The most that rounding may move a score, relative to it, within the accuracy that we promise. */
#define UNEVEN_ROUNDING 1e-6

static size_t grain_of(const bc_view *view) {
    return view->round->layout->grain(bc_view_kernels(view));
}

static double score_with_knee(bc_bonus bonus, double mean, double width) {
    return (mean > bonus.least_mean ? mean : bonus.least_mean) +
           bonus.linear * width * (width / (width + bonus.knee));
}

double bc_score_of(bc_bonus bonus, double mean, double width) {
    if (bonus.knee > 0) return score_with_knee(bonus, mean, width);
    return mean + (bonus.linear + bonus.quadratic * width) * width;
}

/* Never below the true score, and equal to it once the width is exact. */
static double score_at(const bc_view *view, bc_bonus bonus, size_t i) {
    double width = view->width[i];
    if (!bonus.each) return bc_score_of(bonus, view->mean[i], width);
    bool exact = view->all_exact || view->exact[i];
    double linear = exact || bonus.each[i] > 0 ? bonus.each[i] : 0;
    return view->mean[i] + (linear + bonus.quadratic * width) * width;
}

static double fill_scores(const bc_view *view, bc_bonus bonus) {
    double *score = view->round->buffers.score, best = -INFINITY;
    const double *mean = view->mean, *width = view->width;
    if (bonus.knee > 0) {
        for (size_t i = 0; i < view->count; i++)
            score[i] = score_with_knee(bonus, mean[i], width[i]);
        return bc_view_kernels(view)->scores(score, width, view->count, 0, 0, score);
    }
    if (!bonus.each)
        return bc_view_kernels(view)->scores(mean, width, view->count, bonus.linear,
                                             bonus.quadratic, score);
    for (size_t i = 0; i < view->count; i++) {
        score[i] = score_at(view, bonus, i);
        best = score[i] > best ? score[i] : best;
    }
    return best;
}

/* Moves the positions that are not exact, and whose value reaches the floor, to the front. */
static size_t keep_inexact(const bc_view *view, bc_index *positions, size_t count,
                           const double *values, double floor) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        bc_index position = positions[kept] = positions[i];
        kept += !view->exact[position] & (values[position] >= floor);
    }
    return kept;
}

/* Lists in buffers.pending the positions that are not exact and whose value reaches the floor. */
static size_t find_inexact(const bc_view *view, const double *values, double floor) {
    bc_index *pending = view->round->buffers.pending;
    size_t count = bc_view_kernels(view)->at_least(values, view->count, floor, pending);
    return keep_inexact(view, pending, count, values, floor);
}

/* Searches that may stop early take widths in batches: this many, then four times as many, ... */
static size_t first_batch(const bc_view *view) {
    size_t grain = grain_of(view);
    return grain == 1 ? 2 : 3 * grain;
}

/* Takes in new widths, and returns the best of their scores. */
static double rescore(const bc_view *view, bc_bonus bonus, const bc_index *positions,
                      size_t count) {
    double *score = view->round->buffers.score, best = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double fresh = score[positions[i]] = score_at(view, bonus, (size_t)positions[i]);
        best = fresh > best ? fresh : best;
    }
    return best;
}

static double make_scores_exact(bc_view *view, bc_bonus bonus, const bc_index *positions,
                                size_t count) {
    bc_view_make_exact(view, positions, count);
    return rescore(view, bonus, positions, count);
}

/* Twice the tolerance, which leaves room for a bound that rounding put just under its width. */
static double contender_floor(double score) { return bc_tie_floor(bc_tie_floor(score)); }

/* Returns the best of these scores once their widths are tightened, or infinity if they were not.
 */
static double tighten_scores(bc_view *view, bc_bonus bonus, const bc_index *positions,
                             size_t count) {
    return bc_view_tighten(view, positions, count) ? rescore(view, bonus, positions, count)
                                                   : INFINITY;
}

/* Makes exact each of these scores that can reach the floor, and returns the best of those. */
static double make_contenders_exact(bc_view *view, bc_bonus bonus, bc_index *positions,
                                    size_t count, double floor) {
    if (tighten_scores(view, bonus, positions, count) < INFINITY)
        count = keep_inexact(view, positions, count, view->round->buffers.score, floor);
    return make_scores_exact(view, bonus, positions, count);
}

/* Tightens scores from the top until a tightened one leads. That one is nearly always the winner,
 * where the highest norm bound may be any arm's. Returns whether it changed a score. */
static bool tighten_leaders(bc_view *view, bc_bonus bonus, bc_index top) {
    const double *score = view->round->buffers.score;
    bc_index *pending = view->round->buffers.pending;
    if (view->model->shape.n_features < bc_tuning.lone_sketch_features || view->exact[top])
        return false;
    double bound = score[top], lead = tighten_scores(view, bonus, &top, 1);
    if (!(lead < bound)) return false;
    bc_count(&bc_counts.sketched_leaders, 1);
    size_t left = find_inexact(view, score, nextafter(lead, INFINITY));
    for (size_t batch = first_batch(view); left; batch *= 4) {
        size_t taken = bc_min(batch, left);
        lead = fmax(lead, tighten_scores(view, bonus, pending, taken));
        pending += taken;
        left = keep_inexact(view, pending, left - taken, score, lead);
    }
    return true;
}

/* The highest score, what its arm scores at the least, and how many in buffers.pending reach that.
 */
typedef struct {
    bc_index top;
    double least;
    size_t n_contenders;
} race;

static inline race find_contenders(const bc_view *view, bc_bonus bonus, double top_bound) {
    bc_index *pending = view->round->buffers.pending;
    bc_view_reaching(view, top_bound, pending);
    bc_index top = *pending;
    double least = view->mean[top];
    if (bonus.each && bonus.each[top] < 0) least += bonus.each[top] * view->width[top];
    return (race){top, least, bc_view_reaching(view, contender_floor(least), pending)};
}

/* With `exact` false, a winner by a margin keeps its bound. */
static double make_best_exact(bc_view *view, bc_bonus bonus, double top_bound, bool exact) {
    const double *score = view->round->buffers.score;
    bc_index *pending = view->round->buffers.pending;
    race found = find_contenders(view, bonus, top_bound);
    if (found.n_contenders > 1 && tighten_leaders(view, bonus, found.top))
        found = find_contenders(view, bonus, top_bound = fill_scores(view, bonus));

    bc_index top = found.top;
    double best = found.least;
    size_t left = found.n_contenders;
    if (left == 1 && !exact) return top_bound;
    if (left > grain_of(view)) {
        best = view->exact[top] ? top_bound : make_scores_exact(view, bonus, &top, 1);
        left = find_inexact(view, score, contender_floor(best));
    } else {
        left = keep_inexact(view, pending, left, score, -INFINITY);
    }
    for (size_t batch = first_batch(view); left; batch *= 4) {
        size_t taken = bc_min(batch, left);
        best =
            fmax(best, make_contenders_exact(view, bonus, pending, taken, contender_floor(best)));
        pending += taken;
        left = keep_inexact(view, pending, left - taken, score, contender_floor(best));
    }
    return fill_scores(view, bonus); /* a width that was exact all along may be the best */
}

static double make_top_exact(bc_view *view, bc_bonus bonus, size_t k) {
    const double *score = view->round->buffers.score;
    bc_index *pending = view->round->buffers.pending;
    bc_largest(score, view->count, k, pending);
    make_scores_exact(view, bonus, pending, k);
    double floor = INFINITY;
    for (size_t i = 0; i < k; i++) floor = fmin(floor, contender_floor(score[pending[i]]));
    make_contenders_exact(view, bonus, pending, find_inexact(view, score, floor), floor);
    return fill_scores(view, bonus);
}

/* On ill-conditioned data, a matrix product that rounds rows unevenly can part equal rows by more
 * than a tie. So the leaders' widths are taken again, one by one. */
static double even_out_leaders(bc_view *view, bc_bonus bonus, double best) {
    bc_round *round = view->round;
    size_t count =
        bc_view_reaching(view, best - UNEVEN_ROUNDING * fabs(best), round->buffers.pending);
    if (count == 1) return best;
    for (size_t i = 0; i < count; i++) {
        bc_index position = round->buffers.pending[i];
        view->width[position] = sqrt(bc_view_square_alone(view, position));
        view->exact[position] = true;
    }
    return fill_scores(view, bonus);
}

double bc_view_scores(bc_view *view, bc_bonus bonus, size_t k) {
    double best = fill_scores(view, bonus);
    if (!view->all_exact)
        best = k == 1 ? make_best_exact(view, bonus, best, false)
                      : make_top_exact(view, bonus, bc_min(k, view->count));
    if (bc_view_kernels(view)->rounds_unevenly && grain_of(view) > 1)
        best = even_out_leaders(view, bonus, best);
    return best;
}

bc_ties bc_view_best_among(bc_view *view, bc_bonus bonus, bc_index *positions, size_t count) {
    double floor = bc_tie_floor(make_scores_exact(view, bonus, positions, count));
    size_t n_ties = 0;
    for (size_t i = 0; i < count; i++)
        if (view->round->buffers.score[positions[i]] >= floor) positions[n_ties++] = positions[i];
    return (bc_ties){positions, bc_max(n_ties, 1)};
}

static bool any_above(const double *values, const bc_index *positions, size_t count,
                      double threshold) {
    for (size_t i = 0; i < count; i++)
        if (values[positions[i]] > threshold) return true;
    return false;
}

/* Makes exact each of these widths that can reach the threshold. Returns whether any exceeds it. */
static bool make_wider_exact(bc_view *view, bc_index *positions, size_t count, double threshold) {
    if (bc_view_tighten(view, positions, count))
        count = keep_inexact(view, positions, count, view->width, threshold);
    bc_view_make_exact(view, positions, count);
    return any_above(view->width, positions, count, threshold);
}

bool bc_view_any_wider(bc_view *view, double threshold) {
    const bc_kernels *kernels = bc_view_kernels(view);
    const double *width = view->width;
    if (kernels->scores(width, width, view->count, 0, 0, view->round->buffers.spare) <= threshold)
        return false;
    if (view->all_exact) return true;
    if (width[0] > threshold && bc_view_width(view, 0) > threshold) return true; /* often all are */

    bc_index *pending = view->round->buffers.pending;
    size_t left = kernels->at_least(width, view->count, threshold, pending);
    for (size_t i = 0; i < left; i++)
        if (view->exact[pending[i]] && view->width[pending[i]] > threshold) return true;

    left = keep_inexact(view, pending, left, view->width, threshold);
    for (size_t batch = first_batch(view); left; batch *= 4) {
        size_t taken = bc_min(batch, left);
        if (make_wider_exact(view, pending, taken, threshold)) return true;
        pending += taken;
        left -= taken;
    }
    return false;
}

size_t bc_view_wider(bc_view *view, double threshold, bc_index *positions) {
    if (!view->all_exact)
        make_wider_exact(view, view->round->buffers.pending,
                         find_inexact(view, view->width, threshold), threshold);
    return bc_view_kernels(view)->at_least(view->width, view->count, nextafter(threshold, INFINITY),
                                           positions);
}

size_t bc_view_near_best(bc_view *view, bc_bonus bonus, double margin, bc_index *positions) {
    const bc_kernels *kernels = bc_view_kernels(view);
    const double *score = view->round->buffers.score;
    double best = fill_scores(view, bonus);
    if (!view->all_exact) {
        /* A mean that clears the cut needs no width. Often they all clear even the highest cut. */
        if (kernels->at_least(view->mean, view->count, best - margin, positions) == view->count)
            return view->count;
        best = make_best_exact(view, bonus, best, true);
        bc_index *pending = view->round->buffers.pending;
        size_t count = find_inexact(view, score, bc_tie_floor(best) - margin), doubtful = 0;
        for (size_t i = 0; i < count; i++) {
            bc_index position = pending[doubtful] = pending[i];
            doubtful += view->mean[position] < best - margin;
        }
        make_scores_exact(view, bonus, pending, doubtful); /* most stay, which no bound can show */
    }
    return bc_view_reaching(view, bc_tie_floor(best) - margin, positions);
}
