/* GuardedLinUCB: a guide that tunes itself chooses, and stages guard it. Its parts are in guarded/.
 */
#include "rules/guarded/parts.h"
#include "search/shortlist.h"

static double level(const bc_policy *policy) {
    const bc_guarded_state *state = policy->state;
    return state->level;
}

static double score(const bc_policy *policy, bc_round *round, size_t k) {
    bc_view_widths_for(round->views, k);
    return bc_view_scores(round->views, bc_guide_bonus(policy), k);
}

static void choose(const bc_policy *policy, bc_round *round, bc_choice choice) {
    bc_guard_choose(policy, round, choice, bc_guide_bonus(policy));
}

/* The stages have no say where the guide's best arms are wide in the first. An arm that is offered
 * alone is not shown to them, so there are at least two. */
static size_t shortlist(const bc_policy *policy, bc_round *round, size_t k) {
    bc_bonus bonus = bc_guide_bonus(policy);
    size_t count = bc_shortlist(round, policy->models, bonus, bc_max(k, 2));
    if (!count) return 0;
    bc_ties best = bc_view_ties(round->views, bc_view_scores(round->views, bonus, 1));
    for (size_t i = 0; i < best.count; i++)
        if (!bc_guard_is_unsure(policy, round->views, best.positions[i])) return 0;
    return count;
}

static void count_block(bc_policy *policy, size_t block, double sign) {
    bc_guarded_state *state = policy->state;
    double log_det = state->log_det[0];
    bc_guard_count_block(policy, block, sign);
    bc_guard_write_off(policy, log_det);
    /* A copy may put a block that a pass has not seen above those that it has. */
    if (sign > 0) state->blocks_left = (double)policy->models->n_blocks;
}

static void add_features(bc_policy *policy, size_t first) {
    bc_guarded_state *state = policy->state;
    bc_prior_start(policy, first);
    bc_prior_clear_survey(policy);
    if (state->task != BC_SURVEY) return;
    state->pass++;
    state->blocks_left = (double)policy->models->n_blocks;
}

const bc_rule bc_guardedlinucb = {
    .name = "GuardedLinUCB",
    .settings = bc_guarded_settings_fields,
    .state = bc_guarded_state_fields,
    .has_intercept = true,
    .uses_widths = true,
    .follows_time = true,
    .prior = bc_prior_of_guide,
    .scaling = bc_columns_scaling,
    .shortlist = shortlist,
    .choose = choose,
    .score = score,
    .bonus = bc_guide_bonus,
    .level = level,
    .learn = bc_guide_learn,
    .count_block = count_block,
    .retire = bc_retired_add_arm,
    .rebase = bc_effects_rebase,
    .add_features = add_features,
    .erase_feature = bc_refit_erase_feature,
    .before_reweigh = bc_guarded_before_reweigh,
    .after_forget = bc_guarded_after_forget,
    .after_merge = bc_guarded_after_merge,
};
