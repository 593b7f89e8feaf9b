/* LinUCB: the arm with the largest mean + alpha * width. */
#include "policy/policy.h"

static double score(bc_policy *policy, bc_round *round, size_t depth) {
    bc_bonus bonus = bc_policy_bonus(policy);
    bc_view_widths_for(round->views, depth);
    return bc_view_scores(round->views, bonus, depth);
}

static bc_index select_arm(bc_policy *policy, bc_round *round, size_t depth) {
    return bc_view_draw(round->views, bc_view_ties(round->views, score(policy, round, depth)));
}

static void chances(bc_policy *policy, bc_round *round, size_t draws, double *chance) {
    (void)draws;
    bc_view_share(round->views, bc_view_ties(round->views, score(policy, round, 1)), 1, chance);
}

const bc_rule bc_linucb = {
    .name = "LinUCB",
    .n_targets = 1,
    .uses_widths = true,
    .alpha_units = 2, /* at 1, a few misses can rule out the best arm for good */
    .score = score,
    .select = select_arm,
    .chances = chances,
};
