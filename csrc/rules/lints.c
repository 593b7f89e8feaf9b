/* LinTS: the best arm for coefficients drawn from N(theta, alpha**2 * inv(V)). */
#include "rules/rule.h"
#include "search/sampling.h"

#define SETTINGS(SETTING) SETTING(alpha)
BC_DECLARE_SETTINGS(settings, SETTINGS)

static bc_bonus bonus(const bc_policy *policy) {
    const settings *given = policy->settings;
    return bc_reward_bonus(policy->stats, given->alpha, 1);
}

static bool open_view(const bc_policy *policy, bc_round *round) {
    return bc_view_open_to_draw(round->views, policy->models, bonus(policy));
}

static double score(const bc_policy *policy, bc_round *round, size_t k) {
    return bc_view_draw_scores(round->views, bonus(policy), k);
}

static void choose(const bc_policy *policy, bc_round *round, bc_choice choice) {
    bc_play_drawn(choice, round->views, bonus(policy));
}

const bc_rule bc_lints = {
    .name = "LinTS",
    .settings = settings_fields,
    .uses_widths = true,
    .open = open_view,
    .choose = choose,
    .score = score,
    .bonus = bonus,
};
