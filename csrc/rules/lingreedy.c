/* LinGreedy: any arm with chance epsilon, and otherwise the one with the best mean. */
#include "rules/rule.h"

#define SETTINGS(SETTING) SETTING(epsilon)
BC_DECLARE_SETTINGS(settings, SETTINGS)

static double score(const bc_policy *policy, bc_round *round, size_t k) {
    (void)policy, (void)k;
    return bc_view_score_means(round->views);
}

static void choose(const bc_policy *policy, bc_round *round, bc_choice choice) {
    const settings *given = policy->settings;
    double best = score(policy, round, choice.outcome->k);
    if (given->epsilon > 0) {
        bc_coin explore = bc_toss(choice, given->epsilon);
        bc_play_uniform(explore.heads, round);
        choice = explore.tails;
    }
    if (bc_is_live(choice)) bc_play_tie(choice, round->views, bc_view_ties(round->views, best));
}

const bc_rule bc_lingreedy = {
    .name = "LinGreedy",
    .settings = settings_fields,
    .choose = choose,
    .score = score,
};
