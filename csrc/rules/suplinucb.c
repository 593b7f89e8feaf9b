/* SupLinUCB (Takemura et al., 2021). docs/algorithms.md numbers the steps. */
#include "rules/rule.h"

#define SETTINGS(SETTING) \
    SETTING(alpha)        \
    SETTING(horizon)      \
    SETTING(noise)        \
    SETTING(theta_norm)   \
    SETTING(delta)
BC_DECLARE_SETTINGS(settings, SETTINGS)

static double alpha_now(const bc_policy *policy, const bc_round *round) {
    const settings *given = policy->settings;
    if (!isnan(given->alpha)) return given->alpha;
    double events = 2 * (double)round->n_offered * (double)policy->stages.count * given->horizon;
    return given->noise * sqrt(2 * log(events / given->delta)) +
           sqrt(bc_largest_ridge(&policy->shape)) * given->theta_norm;
}

static bc_ties best_by(bc_view *view, double alpha) {
    return bc_view_ties(view, bc_view_scores(view, (bc_bonus){.linear = alpha}, 1));
}

static bc_ties widest(bc_view *view) {
    for (size_t i = 0; i < view->count; i++) view->mean[i] = 0;
    return best_by(view, 1);
}

/* Positions in descent->previous. The choice may use earlier stages' rewards but not this one's,
 * which must stay independent of it. */
static bc_ties best_wide_before(const bc_descent *descent, double alpha) {
    bc_view *current = descent->current, *previous = descent->previous;
    double threshold = bc_descent_threshold(descent);
    bc_ties best = best_by(previous, alpha);
    if (best.count == 1 && bc_view_width(current, *best.positions) > threshold) return best;

    bc_index *wide = current->round->buffers.kept;
    bc_view_keep(previous, NULL, wide, bc_view_wider(current, threshold, wide));
    return best_by(previous, alpha);
}

static void explore(const bc_descent *descent, double alpha, bc_choice choice) {
    bc_descent_note(descent, "explore");
    if (descent->previous)
        bc_play_tie(choice, descent->previous, best_wide_before(descent, alpha));
    else
        bc_play_tie(choice, descent->current, widest(descent->current));
}

static void choose(const bc_policy *policy, bc_round *round, bc_choice choice) {
    const bc_stages *stages = &policy->stages;
    double floor = bc_wide_to_choose(stages->thresholds[stages->count - 1]);
    double alpha = alpha_now(policy, round);
    bc_descent descent = bc_descent_start(stages, round->views, NULL, choice.outcome->trace);
    for (;; bc_descent_next(&descent)) {
        bc_view *view = descent.current;
        if (bc_view_any_wider(view, bc_descent_threshold(&descent))) {
            explore(&descent, alpha, choice);
            return;
        }
        if (bc_descent_is_last(&descent) || !bc_view_any_wider(view, floor)) {
            bc_descent_note(&descent, "exploit");
            bc_play_tie(choice, view, best_by(view, alpha));
            return;
        }
        bc_descent_eliminate(&descent, alpha);
    }
}

static bc_status learn(bc_policy *policy, bc_work *work, size_t block, double reward,
                       double weight) {
    const bc_stages *stages = &policy->stages;
    bc_place place = bc_find_place(stages, block, work);
    if (place.stage == stages->count) return BC_OK;
    if (bc_ridge_open(&stages->models[place.stage], block) != BC_OK) return BC_NO_MEMORY;
    bc_store_in_place(stages, place, block, work, reward, weight);
    return BC_OK;
}

const bc_rule bc_suplinucb = {
    .name = "SupLinUCB",
    .settings = settings_fields,
    .uses_widths = true,
    .only_stages = true,
    .choose = choose,
    .learn = learn,
};
