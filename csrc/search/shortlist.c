#include "search/shortlist.h"

#include "model/screen.h"
#include "search/ranking.h"

/* Covers the rounding of widths and scores, and the tolerance of ties. */
#define SLACK 1e-6

/* Opens the view on the listed arms, and returns their k-th best score. */
static double kth_score(bc_round *round, bc_ridge *guide, bc_bonus bonus, size_t count, size_t k) {
    bc_buffers *buffers = &round->buffers;
    bc_view_open(round->views, guide, buffers->available, count);
    bc_view_bound_widths(round->views);
    bc_view_scores(round->views, bonus, k);
    bc_largest(buffers->score, count, k, buffers->order);
    return buffers->score[*buffers->order];
}

/* Lists the arms whose mean may reach the floor. */
static size_t list_reaching(bc_round *round, const bc_ridge *guide, const bc_screen_query *query,
                            const double *tops, double floor) {
    size_t count = 0;
    for (size_t tile = 0; tile < bc_screen_tiles(guide); tile++) {
        if (tops[tile] < floor) continue;
        count += bc_screen_list(guide, query, tile, floor, round->buffers.available + count);
    }
    return count;
}

/* The arms that look best give a score to beat. No arm is wider than its prior, so only those with
 * a high enough mean can do so. */
size_t bc_shortlist(bc_round *round, bc_ridge *guide, bc_bonus bonus, size_t k) {
    bc_buffers *buffers = &round->buffers;
    if (guide->n_blocks < bc_tuning.screened_arms || k >= bc_screen_tiles(guide) ||
        bc_ridge_is_blank(guide) ||
        !(round->concurrent ? bc_screen_is_current(guide) : bc_screen_renew(guide)))
        return 0;
    bc_screen_query query;
    double *tops = buffers->noise;
    bc_screen_ask(guide, &round->work, &query);
    bc_screen_scan(guide, &query, tops);
    bc_largest(tops, bc_screen_tiles(guide), k, buffers->order);
    size_t count = list_reaching(round, guide, &query, tops, tops[*buffers->order]);
    if (count < k) return 0;

    double to_beat = kth_score(round, guide, bonus, count, k);
    double widest = (1 + SLACK) * sqrt(fmax(bc_prior_square(&guide->shape, &round->work),
                                            bc_old_prior_square(&guide->shape, &round->work)));
    double most_added = bc_score_of(bonus, to_beat, widest) - to_beat;
    double room = SLACK * (fabs(to_beat) + most_added), floor = to_beat - most_added - 2 * room;
    if (!(bc_score_of(bonus, floor, widest) < to_beat - room)) floor = -INFINITY;
    count = list_reaching(round, guide, &query, tops, floor);
    if (count < k) return 0;

    count = bc_view_reaching(round->views, bc_tie_floor(kth_score(round, guide, bonus, count, k)),
                             buffers->kept);
    bc_view_keep(round->views, NULL, buffers->kept, count);
    memmove(buffers->available, round->views->arms, count * sizeof(bc_index));
    bc_count(&bc_counts.shortlists, 1);
    return count;
}
