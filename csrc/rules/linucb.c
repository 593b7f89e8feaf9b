/* LinUCB: the arm with the largest mean + alpha * width. */
#include "rules/rule.h"

/* The default alpha, in the rewards' unit. At 1, a few misses can rule out the best arm for good.
 */
#define UNITS 2

#define SETTINGS(SETTING) SETTING(alpha)
BC_DECLARE_SETTINGS(settings, SETTINGS)

static bc_bonus bonus(const bc_policy *policy) {
    const settings *given = policy->settings;
    return bc_reward_bonus(policy->stats, given->alpha, UNITS);
}

static double score(const bc_policy *policy, bc_round *round, size_t k) {
    bc_view_widths_for(round->views, k);
    return bc_view_scores(round->views, bonus(policy), k);
}

static void choose(const bc_policy *policy, bc_round *round, bc_choice choice) {
    double best = score(policy, round, choice.outcome->k);
    bc_play_tie(choice, round->views, bc_view_ties(round->views, best));
}

const bc_rule bc_linucb = {
    .name = "LinUCB",
    .settings = settings_fields,
    .uses_widths = true,
    .choose = choose,
    .score = score,
    .bonus = bonus,
};
