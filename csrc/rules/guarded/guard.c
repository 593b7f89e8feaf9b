/* The guard: stages like SupLinUCB's, which veto the guide and make it explore where they must.
 * docs/algorithms.md numbers the steps. */
#include "rules/guarded/parts.h"

/* Once a stage's credit is spent, the chance that a round goes to an arm that it needs. */
#define FORCE_CHANCE (1.0 / 16)

/* A challenger must lead by this many standard errors of each arm. */
#define CHALLENGE_MARGIN 2

/* Keeps a shortcut clear of any case that rounding could decide. */
#define ROOM 0.999

/* Where the guide puts an average arm, which the stages' ridge puts at 0. */
static double offset(const bc_policy *policy) {
    const bc_guarded_state *state = policy->state;
    return state->prior_mean[policy->shape.n_features];
}

/* Times a width, a bound on a stage's error (Abbasi-Yadkori et al., 2011). */
static double beta(const bc_policy *policy, size_t stage) {
    const bc_guarded_settings *given = policy->settings;
    const bc_guarded_state *state = policy->state;
    double range = bc_reward_range(state), s = (double)stage + 1;
    double noise = !isnan(given->noise) ? given->noise : range > 0 ? range / 2 : 1;
    double norm_square = fmax(0, state->coef_square);
    if (!isnan(given->theta_norm))
        norm_square = given->theta_norm * given->theta_norm +
                      (double)bc_policy_n_blocks(policy) * offset(policy) * offset(policy);
    return noise * sqrt(state->log_det[stage] + 2 * log(s * (s + 1) / given->delta)) +
           sqrt(bc_largest_ridge(&policy->shape) * norm_square);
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

/* Times a width, how far a challenge takes a mean to be in doubt. */
static double challenge_margin(const bc_policy *policy) {
    const bc_guarded_state *state = policy->state;
    return CHALLENGE_MARGIN * fmax(fmax(sqrt(state->variance / state->row_weight), state->spread),
                                   fabs(offset(policy)) / 2);
}

/* Lists the wide arms that the stage before, or the first itself, puts clearly above the guide's.
 * Returns how many. */
static size_t find_challengers(const bc_policy *policy, const bc_descent *descent, bc_index guided,
                               bc_index *rivals) {
    bc_view *before = descent->previous ? descent->previous : descent->current;
    double margin = challenge_margin(policy);
    double to_beat = before->mean[guided] + margin * bc_view_width(before, guided);

    size_t n_rivals = policy->shape.kernels->at_least(before->mean, before->count, to_beat, rivals);
    bc_view_make_exact(before, rivals, n_rivals);
    if (descent->previous) bc_view_make_exact(descent->current, rivals, n_rivals);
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
                                      (threshold * threshold) * (1 + state->log_det[0]);
}

void bc_guard_write_off(bc_policy *policy, double log_det_before) {
    bc_guarded_state *state = policy->state;
    double kept = fmin(1, (1 + state->log_det[0]) / (1 + log_det_before));
    for (size_t stage = 0; stage < policy->stages.count; stage++) state->spent[stage] *= kept;
}

/* No stage has spent more than the one before it. */
static bool may_force(const bc_policy *policy) {
    const bc_guarded_state *state = policy->state;
    for (size_t stage = 0; stage < policy->stages.count && state->spent[stage] > 0; stage++)
        if (!has_credit(policy, stage)) return true;
    return false;
}

/* Whether some arm's mean, less the margin times its width, exceeds `to_beat`. */
static bool any_clearly_above(const bc_view *view, double to_beat, double margin) {
    bc_index *rivals = view->round->buffers.candidates;
    size_t count = bc_view_kernels(view)->at_least(view->mean, view->count, to_beat, rivals);
    for (size_t i = 0; i < count; i++)
        if (view->mean[rivals[i]] - margin * sqrt(bc_view_square_alone(view, rivals[i])) > to_beat)
            return true;
    return false;
}

/* Whether the arm that the guide is least sure of is wide, where that is cheap beside the means. */
static bool likeliest_is_wide(const bc_view *guide, const bc_view *view, double threshold) {
    if (view->count <= view->model->shape.dim) return false;
    const bc_kernels *kernels = bc_view_kernels(view);
    const bc_buffers *buffers = &view->round->buffers;
    double widest = kernels->scores(guide->width, guide->width, guide->count, 0, 0, buffers->spare);
    return kernels->at_least(guide->width, guide->count, widest, buffers->candidates) &&
           ROOM * sqrt(bc_view_square_alone(view, *buffers->candidates)) > threshold;
}

bool bc_guard_is_unsure(const bc_policy *policy, const bc_view *guide, bc_index position) {
    size_t arm = (size_t)guide->arms[position];
    return ROOM * sqrt(bc_ridge_project(policy->stages.models, arm, &guide->round->work)) >
           *policy->stages.thresholds;
}

/* Whether means and a few widths show that no stage eliminates or challenges the arm at `guided`.
 * Only narrow arms are eliminated, so it would have to trail by beta times the threshold. The
 * descent ends, at the latest, where some survivor is wide. */
static bool plainly_stands(const bc_policy *policy, const bc_view *guide, bc_view *view,
                           bc_index guided) {
    if (policy->catalogue && bc_guard_is_unsure(policy, guide, guided))
        return true; /* as is usual */
    for (size_t stage = 0; stage < policy->stages.count; stage++) {
        bc_ridge *model = &policy->stages.models[stage];
        if (bc_ridge_is_blank(model)) continue;
        bc_view_open(view, model, guide->arms, guide->count);
        double threshold = policy->stages.thresholds[stage];
        double mean = view->mean[guided], gap = bc_view_score_means(view) - mean;
        if (gap != 0) {
            double width = sqrt(bc_view_square_alone(view, guided));
            if (ROOM * width > threshold) return true;
            double margin = ROOM * challenge_margin(policy);
            if (gap > ROOM * beta(policy, stage) * threshold ||
                any_clearly_above(view, mean + margin * width, margin))
                return false;
        }
        if (stage == 0 && likeliest_is_wide(guide, view, threshold)) return true;
    }
    return true;
}

/* Some survivors are wide, but not the guide's, which is at `guided`. Returns the step's name. */
static const char *guard(const bc_policy *policy, const bc_descent *descent, bc_bonus bonus,
                         bc_index guided, bc_choice choice, bc_coin force) {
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
    force.heads.mass *= choice.mass;
    force.tails.mass *= choice.mass;
    bc_play(force.tails, guide->arms[guided]);
    if (bc_is_live(force.heads)) {
        count = bc_view_wider(descent->current, bc_descent_threshold(descent), rivals);
        bc_play_tie(force.heads, guide, bc_view_best_among(guide, bonus, rivals, count));
    }
    return "force";
}

/* The coin comes first, because on tails the stages seldom need their widths. */
void bc_guard_choose(const bc_policy *policy, bc_round *round, bc_choice choice, bc_bonus bonus) {
    bc_view *guide = &round->views[0], *first = &round->views[1];
    bc_choice always = {choice.outcome, 1}, never = {choice.outcome, 0};
    bc_coin force = may_force(policy) ? bc_toss(always, FORCE_CHANCE) : (bc_coin){never, always};
    bc_view_bound_widths(guide);
    if (!bc_is_live(force.heads) && !choice.outcome->trace) {
        bc_ties best = bc_view_ties(guide, bc_view_scores(guide, bonus, 1));
        bc_index guided = *best.positions;
        if (best.count == 1 && plainly_stands(policy, guide, first, guided)) {
            bc_play(choice, guide->arms[guided]);
            return;
        }
    }

    bc_view_open(first, policy->stages.models, round->offered, round->n_offered);
    bc_descent descent = bc_descent_start(&policy->stages, first, guide, choice.outcome->trace);
    bool found_wide = descend(policy, &descent);

    bc_ties best = bc_view_ties(guide, bc_view_scores(guide, bonus, 1));
    bc_cases ties = bc_pick_tie(choice, best);
    for (size_t i = ties.first; i < ties.last; i++) {
        bc_index guided = best.positions[i];
        const char *step = "guide";
        if (!found_wide || bc_view_width(descent.current, guided) > bc_descent_threshold(&descent))
            bc_play(ties.each, guide->arms[guided]);
        else
            step = guard(policy, &descent, bonus, guided, ties.each, force);
        bc_descent_note(&descent, step);
    }
}

/* A row counts once at the most, or a heavy one would make a stage sure of what one reward said. */
void bc_guard_learn(bc_policy *policy, bc_work *work, bc_place place, size_t block, double target,
                    double weight) {
    size_t stage = place.stage;
    bc_guarded_state *state = policy->state;
    weight = weight < 1 ? weight : 1;
    for (size_t passed = 0; passed < stage; passed++) state->spent[passed] += weight;
    if (stage == policy->stages.count) return;
    double square = bc_store_in_place(&policy->stages, place, block, work, target, weight);
    state->log_det[stage] += log(1 + weight * square);
}

void bc_guard_count_coefs(bc_policy *policy, size_t block, double sign) {
    bc_guarded_state *state = policy->state;
    const double *coef = bc_ridge_coef(policy->models, block);
    state->coef_square += sign * policy->shape.kernels->dot(policy->shape.dim, coef, coef);
}

void bc_guard_count_block(bc_policy *policy, size_t block, double sign) {
    bc_guarded_state *state = policy->state;
    if (!bc_ridge_is_trained(policy->models, block)) return;
    bc_guard_count_coefs(policy, block, sign);
    for (size_t stage = 0; stage < policy->stages.count; stage++) {
        double own = bc_ridge_log_det(&policy->stages.models[stage], block);
        state->log_det[stage] = fmax(0, state->log_det[stage] + sign * own);
    }
}

void bc_guard_recount(bc_policy *policy) {
    bc_guarded_state *state = policy->state;
    state->coef_square = 0;
    memset(state->log_det, 0, policy->stages.count * sizeof(double));
    for (size_t block = 0; block < policy->models->n_blocks; block++)
        bc_guard_count_block(policy, block, 1);
}
