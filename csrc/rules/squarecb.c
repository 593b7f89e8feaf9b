/* SquareCB (Foster and Rakhlin, 2020): of K arms, one whose mean is `gap` below the best is played
 * with chance 1 / (K + gamma * gap). The best arms share what is left. */
#include "policy/policy.h"

/* The theory asks for gamma to grow as sqrt(K * t). This many times that, for rewards of unit 1. */
#define GAMMA_SCALE 5

/* An arm's sqrt(K * t) is at most this times K / width**2. */
#define MAX_GROWTH 2

static double score(bc_policy *policy, bc_round *round, size_t depth) {
    (void)policy, (void)depth;
    return bc_view_score_means(round->views);
}

/* gamma * gap, for an arm whose mean is `gap` below the best. By default, gamma is held down for an
 * arm that the rows say little about, however many there are. */
static double scaled_gap(const bc_policy *policy, bc_view *view, bc_index position, double gap) {
    const bc_settings *given = &policy->settings;
    if (!isnan(given->gamma)) return given->gamma * gap;
    double n_arms = (double)view->count, growth = sqrt(n_arms * policy->tally[BC_TALLY_WEIGHT]);
    if (!isnan(given->gamma_scale)) return given->gamma_scale * growth * gap;

    bc_bonus bonus = bc_reward_bonus(bc_policy_rewards(policy), NAN, 1);
    double square = bc_view_square_alone(view, position);
    gap = fmax(0, gap - bonus.quadratic * square);
    if (growth * square > MAX_GROWTH * n_arms) growth = MAX_GROWTH * n_arms / square;
    return GAMMA_SCALE * growth * gap / bonus.linear;
}

/* 0 for a best arm. */
static double chance_of(const bc_policy *policy, bc_round *round, size_t position, double best) {
    double mean = round->score[position];
    if (mean >= bc_tie_floor(best)) return 0;
    return 1 / ((double)round->n_offered +
                scaled_gap(policy, round->views, (bc_index)position, best - mean));
}

/* No such chance exceeds 1 / K, so one uniform arm and one coin replace a pass over all of them. */
static bc_index select_arm(bc_policy *policy, bc_round *round, size_t depth) {
    double best = score(policy, round, depth);
    size_t position = bc_draw_below(&round->random, round->n_offered);
    double chance = chance_of(policy, round, position, best);
    if (bc_draw_uniform(&round->random) < chance * (double)round->n_offered)
        return round->offered[position];
    return bc_view_draw(round->views, bc_view_ties(round->views, best));
}

static void chances(bc_policy *policy, bc_round *round, size_t draws, double *chance) {
    (void)draws;
    double best = score(policy, round, 1), left = 1;
    for (size_t i = 0; i < round->n_offered; i++) {
        double own = chance_of(policy, round, i, best);
        chance[round->offered[i]] += own;
        left -= own;
    }
    bc_view_share(round->views, bc_view_ties(round->views, best), left, chance);
}

const bc_rule bc_squarecb = {
    .name = "SquareCB",
    .n_targets = 1,
    .score = score,
    .select = select_arm,
    .chances = chances,
};
