/* GuardedLinUCB: the guide chooses, and the stages only veto. docs/algorithms.md numbers the steps.
 */
#include "rules/guide.h"

/* Once a stage's credit is spent, the chance that a round goes to an arm that it needs. */
#define FORCE_CHANCE (1.0 / 16)

static double level(const bc_policy *policy) {
    const bc_guarded_state *state = policy->state;
    return state->origin;
}

static double score(const bc_policy *policy, bc_round *round, size_t k) {
    bc_view_widths_for(round->views, k);
    return bc_view_scores(round->views, bc_guide_bonus(policy), k);
}

/* Times a width, a bound on a stage's error (Abbasi-Yadkori et al., 2011). */
static double beta(const bc_policy *policy, size_t stage) {
    const bc_guarded_settings *given = policy->settings;
    const bc_guarded_state *state = policy->state;
    double range = state->highest - state->lowest, s = (double)stage + 1;
    double noise = !isnan(given->noise) ? given->noise : range > 0 ? range / 2 : 1;
    double coef_square = isnan(given->theta_norm) ? bc_guide_coef_square(state)
                                                  : given->theta_norm * given->theta_norm;
    double norm_square =
        coef_square + (double)bc_policy_n_blocks(policy) * state->offset * state->offset;
    return noise * sqrt(state->stage_log_det[stage] + 2 * log(s * (s + 1) / given->delta)) +
           sqrt(bc_largest_prior_precision(&policy->shape) * norm_square);
}

/* Goes down while every survivor is narrow. Returns whether it stopped at a wide one. */
static bool descend(const bc_policy *policy, bc_descent *descent) {
    for (;; bc_descent_next(descent)) {
        if (descent->current->count == 1) return false;
        if (bc_view_any_wider(descent->current, bc_descent_threshold(descent))) return true;
        bc_descent_eliminate(descent, beta(policy, descent->stage));
        if (bc_descent_is_last(descent)) return false;
    }
}

/* Lists the wide arms that the stage before puts clearly above the guide's. Returns how many. */
static size_t find_challengers(const bc_policy *policy, const bc_descent *descent, bc_index guided,
                               bc_index *rivals) {
    const bc_guarded_state *state = policy->state;
    bc_view *before = descent->previous;
    if (!before) return 0;
    double margin = fmax(bc_guide_scale(state), fabs(state->offset) / 2);
    double to_beat = before->mean[guided] + margin * bc_view_width(before, guided);

    size_t n_rivals = policy->shape.kernels->at_least(before->mean, before->count, to_beat, rivals);
    bc_view_make_exact(before, rivals, n_rivals);
    bc_view_make_exact(descent->current, rivals, n_rivals);
    size_t count = 0;
    for (size_t i = 0; i < n_rivals; i++) {
        bc_index rival = rivals[i];
        if (before->mean[rival] - margin * before->width[rival] > to_beat &&
            descent->current->width[rival] > bc_descent_threshold(descent))
            rivals[count++] = rival;
    }
    return count;
}

static bool has_credit(const bc_policy *policy, size_t stage) {
    const bc_guarded_settings *given = policy->settings;
    const bc_guarded_state *state = policy->state;
    double threshold = policy->stages.thresholds[stage];
    return state->spent[stage] <= given->patience * 2 * (double)(stage + 1) /
                                      (threshold * threshold) * (1 + state->log_det);
}

/* Some survivors are wide, but not the guide's, which is at `guided`. Returns the step's name. */
static const char *guard(const bc_policy *policy, const bc_descent *descent, bc_bonus bonus,
                         bc_index guided, bc_choice choice) {
    bc_view *guide = descent->follower;
    bc_index *rivals = guide->round->buffers.candidates;
    size_t count = find_challengers(policy, descent, guided, rivals);
    if (count) {
        bc_play_tie(choice, guide, bc_view_best_among(guide, bonus, rivals, count));
        return "challenge";
    }
    if (has_credit(policy, descent->stage)) {
        bc_play(choice, guide->arms[guided]);
        return "spend";
    }
    bc_coin force = bc_toss(choice, FORCE_CHANCE);
    bc_play(force.tails, guide->arms[guided]);
    if (bc_is_live(force.heads)) {
        count = bc_view_wider(descent->current, bc_descent_threshold(descent), rivals);
        bc_play_tie(force.heads, guide, bc_view_best_among(guide, bonus, rivals, count));
    }
    return "force";
}

/* Elimination does not depend on the guide, so the guide need only score the last survivors. */
static void choose(const bc_policy *policy, bc_round *round, bc_choice choice) {
    bc_view *guide = &round->views[0], *first = &round->views[1];
    bc_view_bound_widths(guide);
    bc_view_open(first, policy->stages.models, round->offered, round->n_offered);
    bc_descent descent = bc_descent_start(&policy->stages, first, guide, choice.outcome->trace);
    bool found_wide = descend(policy, &descent);

    bc_bonus bonus = bc_guide_bonus(policy);
    bc_ties best = bc_view_ties(guide, bc_view_scores(guide, bonus, 1));
    bc_cases ties = bc_pick_tie(choice, best);
    for (size_t i = ties.first; i < ties.last; i++) {
        bc_index guided = best.positions[i];
        const char *step = "guide";
        if (!found_wide || bc_view_width(descent.current, guided) > bc_descent_threshold(&descent))
            bc_play(ties.each, guide->arms[guided]);
        else
            step = guard(policy, &descent, bonus, guided, ties.each);
        bc_descent_note(&descent, step);
    }
}

static bc_status learn(bc_policy *policy, bc_work *work, size_t block, double reward,
                       double weight) {
    bc_guarded_state *state = policy->state;
    size_t stage = bc_first_wide_stage(&policy->stages, block, work);
    bc_ridge *store = stage < policy->stages.count ? &policy->stages.models[stage] : NULL;
    if (bc_ridge_open(policy->models, block) != BC_OK) return BC_NO_MEMORY;
    if (store && bc_ridge_open(store, block) != BC_OK) return BC_NO_MEMORY;

    if (policy->stats->updates == 0) state->origin = reward;
    reward -= state->origin;
    bc_guide_learn(policy, work, block, reward);
    for (size_t passed = 0; passed < stage; passed++) state->spent[passed]++;
    if (store)
        state->stage_log_det[stage] += log(1 + bc_store_row(store, block, work, reward, weight));
    return BC_OK;
}

static void count_block(bc_policy *policy, size_t block, double sign) {
    bc_guarded_state *state = policy->state;
    bc_guide_count_block(policy, block, sign);
    for (size_t stage = 0; stage < policy->stages.count; stage++) {
        double own = bc_ridge_log_det(&policy->stages.models[stage], block);
        state->stage_log_det[stage] = fmax(0, state->stage_log_det[stage] + sign * own);
    }
}

const bc_rule bc_guardedlinucb = {
    .name = "GuardedLinUCB",
    .settings = bc_guarded_settings_fields,
    .state = bc_guarded_state_fields,
    .n_targets = 2,
    .stage_intercept = true,
    .uses_widths = true,
    .counts_rows = true,
    .open = bc_guide_open,
    .choose = choose,
    .score = score,
    .bonus = bc_guide_bonus,
    .level = level,
    .learn = learn,
    .count_block = count_block,
};
