#include "search/sampling.h"

#include "search/layout.h"
#include "search/ranking.h"
#include "search/slates.h"

/* A normal draw lies this many deviations from its mean about once in a billion. */
#define OUT_OF_REACH 6

static bool is_drawn_on_opening(const bc_round *round) {
    return round->draws_early && round->layout->set_drawn_means;
}

bool bc_view_open_to_draw(bc_view *view, bc_ridge *model, bc_bonus bonus) {
    const bc_round *round = view->round;
    if (!is_drawn_on_opening(round))
        return bc_view_open(view, model, round->offered, round->n_offered);
    view->model = model;
    view->arms = round->offered;
    view->count = round->n_offered;
    return round->layout->set_drawn_means(view, bonus);
}

static double scores_of_draw(bc_view *view, bc_bonus drawn, size_t k) {
    return drawn.each ? bc_view_scores(view, drawn, k) : bc_view_score_means(view);
}

double bc_view_draw_scores(bc_view *view, bc_bonus bonus, size_t k) {
    if (is_drawn_on_opening(view->round)) return bc_view_score_means(view);
    bc_bonus drawn = view->round->layout->draw(view, bonus);
    if (drawn.each) bc_view_widths_for(view, k);
    return scores_of_draw(view, drawn, k);
}

/* Keeps the arms that could be among the best k, and leaves their widths exact. */
static void drop_hopeless(bc_view *view, bc_bonus bonus, size_t k) {
    bc_bonus reach = view->round->layout->spread_of_draws(view, bonus);
    bc_index *hopeful = view->round->buffers.kept;
    double *least = view->round->buffers.score;
    reach.linear *= OUT_OF_REACH;
    bc_view_exact_widths(view);
    for (size_t i = 0; i < view->count; i++)
        least[i] = view->mean[i] - reach.linear * view->width[i];
    bc_largest(least, view->count, k, hopeful);
    double sure = least[*hopeful];
    bc_view_scores(view, reach, k);
    size_t count = bc_view_reaching(view, bc_tie_floor(sure), hopeful);
    if (count >= k) bc_view_keep(view, NULL, hopeful, count); /* there are fewer only with NaNs */
}

static void estimate_slots(bc_choice choice, bc_view *view, bc_bonus bonus) {
    bc_outcome *outcome = choice.outcome;
    double mass = choice.mass / (double)outcome->n_draws;
    drop_hopeless(view, bonus, outcome->k);
    for (size_t i = 0; i < outcome->n_draws; i++) {
        scores_of_draw(view, view->round->layout->draw(view, bonus), outcome->k);
        const bc_index *order = bc_rank(view, outcome->k);
        for (size_t slot = 0; slot < outcome->k; slot++)
            bc_add_chance(outcome->slots, view->round, slot, view->arms[order[slot]], mass);
    }
    outcome->filled_slots = true;
}

static void estimate_chances(bc_choice choice, bc_view *view, bc_bonus bonus) {
    const bc_layout *layout = view->round->layout;
    size_t n_draws = choice.outcome->n_draws;
    bc_choice each = {choice.outcome, choice.mass / (double)n_draws};
    drop_hopeless(view, bonus, 1);
    if (view->count == 1) {
        bc_play(choice, *view->arms);
        return;
    }
    if (layout->play_draws) n_draws -= layout->play_draws(view, bonus, n_draws, each);
    for (size_t i = 0; i < n_draws; i++) {
        double best = scores_of_draw(view, layout->draw(view, bonus), 1);
        bc_play_tie(each, view, bc_view_ties(view, best));
    }
}

void bc_play_drawn(bc_choice choice, bc_view *view, bc_bonus bonus) {
    if (choice.outcome->chances) {
        (choice.outcome->k == 1 ? estimate_chances : estimate_slots)(choice, view, bonus);
        return;
    }
    double best = bc_view_draw_scores(view, bonus, choice.outcome->k);
    bc_play_tie(choice, view, bc_view_ties(view, best));
}
