/* SquareCB (Foster and Rakhlin, 2020): of K arms, one whose mean is `gap` below the best is played
 * with chance 1 / (K + gamma * gap). The best arms share what is left. */
#include "rules/rule.h"

/* The theory asks for gamma to grow as sqrt(K * t). This many times that, for rewards of unit 1. */
#define GAMMA_SCALE 5

/* An arm's sqrt(K * t) is at most this times K / width**2. */
#define MAX_GROWTH 2

#define SETTINGS(SETTING) \
    SETTING(gamma)        \
    SETTING(gamma_scale)
BC_DECLARE_SETTINGS(settings, SETTINGS)

static double score(const bc_policy *policy, bc_round *round, size_t k) {
    (void)policy, (void)k;
    return bc_view_score_means(round->views);
}

/* gamma * gap, for an arm whose mean is `gap` below the best. By default, gamma is held down for an
 * arm that the rows say little about, however many there are. */
static double scaled_gap(const bc_policy *policy, const bc_view *view, size_t position,
                         double gap) {
    const settings *given = policy->settings;
    if (!isnan(given->gamma)) return given->gamma * gap;
    double n_arms = (double)view->count, growth = sqrt(n_arms * policy->stats->weight);
    if (!isnan(given->gamma_scale)) return given->gamma_scale * growth * gap;

    bc_bonus bonus = bc_reward_bonus(policy->stats, NAN, 1);
    double square = bc_view_square_alone(view, (bc_index)position);
    gap -= bonus.quadratic * square;
    if (growth * square > MAX_GROWTH * n_arms) growth = MAX_GROWTH * n_arms / square;
    return gap > 0 && growth > 0 ? GAMMA_SCALE * growth * gap / bonus.linear : 0;
}

/* No such chance exceeds 1 / K, so a uniform arm that is kept with K times its chance has just that
 * chance. A selection then looks at one arm, not at all of them. */
static void choose(const bc_policy *policy, bc_round *round, bc_choice choice) {
    const bc_view *view = round->views;
    double best = bc_view_score_means(view), n_arms = (double)view->count;
    bc_cases arms = bc_pick(choice, view->count);
    bc_choice left = {choice.outcome, 0};
    for (size_t i = arms.first; i < arms.last; i++) {
        double mean = view->mean[i];
        bool is_best = mean >= bc_tie_floor(best);
        bc_coin keep = bc_toss(
            arms.each, is_best ? 0 : n_arms / (n_arms + scaled_gap(policy, view, i, best - mean)));
        bc_play(keep.heads, view->arms[i]);
        left.mass += keep.tails.mass;
    }
    if (bc_is_live(left)) bc_play_tie(left, view, bc_view_ties(view, best));
}

const bc_rule bc_squarecb = {
    .name = "SquareCB",
    .settings = settings_fields,
    .choose = choose,
    .score = score,
};
