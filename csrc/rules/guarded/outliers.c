/* Freak rewards. One that is far outside the range of all the others is learnt as the end of that
 * range. The rest of it is withheld until a second reward comes near, which shows that it was real.
 * So at most one reward on each side is ever learnt as less than it was. */
#include "rules/guarded/parts.h"

/* Far outside means by this many times the range. */
#define REACH 2

/* While there is no range to speak of, it means this many times the gap between two other values.
 */
#define EARLY_REACH 30

static double sign_of(size_t side) { return side == BC_HIGH ? 1 : -1; }

static double reach_of(const bc_guarded_state *state, size_t side) {
    return state->accepted[side] + REACH * bc_reward_range(state);
}

static double *withheld_of(const bc_policy *policy, size_t side, size_t block) {
    const bc_guarded_state *state = policy->state;
    return bc_block_state(policy, side == BC_HIGH ? state->withheld_high : state->withheld_low,
                          block);
}

static bool is_withholding(const bc_policy *policy, size_t side, size_t block) {
    return bc_ridge_is_trained(policy->models, block) && *withheld_of(policy, side, block) != 0;
}

/* Gives back what was withheld, once it is within reach. Its row is gone, so all of the arm's rows
 * share it. */
static bc_status release(bc_policy *policy, size_t side) {
    bc_guarded_state *state = policy->state;
    if (state->extreme[side] <= state->accepted[side]) state->extreme[side] = state->accepted[side];
    bool all_vouched = state->extreme[side] <= reach_of(state, side);
    if (state->times_seen[side] == 0 || !all_vouched) return BC_OK;
    state->accepted[side] = state->extreme[side];
    state->times_seen[side] = 0;
    size_t n = policy->shape.n_features;
    for (size_t block = 0; block < policy->models->n_blocks; block++) {
        if (!is_withholding(policy, side, block)) continue;
        if (bc_ridge_open(policy->models, block) != BC_OK) return BC_NO_MEMORY;
        double weight = *bc_block_state(policy, state->block_weight, block);
        double amount = sign_of(side) * *withheld_of(policy, side, block) / weight;
        const double *precision =
            bc_has_old_prior(policy, block) ? state->old_precision : state->precision;
        bc_guard_count_coefs(policy, block, -1);
        if (weight > 0) bc_ridge_lift(policy->models, block, amount, precision[n]);
        bc_guard_count_coefs(policy, block, 1);
        *withheld_of(policy, side, block) = 0;
    }
    return BC_OK;
}

bc_status bc_outliers_release(bc_policy *policy) {
    if (((bc_guarded_state *)policy->state)->varied == 0) return BC_OK;
    return release(policy, BC_LOW) == BC_OK ? release(policy, BC_HIGH) : BC_NO_MEMORY;
}

static bc_status scale_withheld(bc_policy *policy, size_t side, double ratio) {
    for (size_t block = 0; block < policy->models->n_blocks; block++) {
        if (!is_withholding(policy, side, block)) continue;
        if (bc_ridge_open(policy->models, block) != BC_OK) return BC_NO_MEMORY;
        *withheld_of(policy, side, block) *= ratio;
    }
    return BC_OK;
}

static void scale_row(const bc_policy *policy, double ratio, double *row) {
    for (size_t j = 0; j < policy->shape.dim; j++) row[j] *= ratio;
}

/* Makes it as if every reward so far had been this many times as far from `origin`. */
static bc_status rescale_rewards(bc_policy *policy, double origin, double ratio) {
    bc_guarded_state *state = policy->state;
    for (size_t i = 0; i < policy->n_models; i++) {
        bc_ridge *model = &policy->models[i];
        for (size_t block = 0; block < model->n_blocks && !bc_ridge_is_blank(model); block++) {
            if (!bc_ridge_is_trained(model, block)) continue;
            if (bc_ridge_open(model, block) != BC_OK) return BC_NO_MEMORY;
            scale_row(policy, ratio, bc_ridge_coef(model, block));
            if (i > 0) continue;
            scale_row(policy, ratio, bc_block_state(policy, state->fast_errors, block));
            scale_row(policy, ratio, bc_block_state(policy, state->slow_errors, block));
        }
    }
    scale_row(policy, ratio, state->prior_mean);
    scale_row(policy, ratio, state->old_prior_mean);
    for (size_t k = 0; k < bc_n_terms(policy->catalogue); k++) {
        size_t row = k * bc_pad(policy->shape.dim);
        scale_row(policy, ratio, state->effects + row);
        scale_row(policy, ratio, state->old_effects + row);
        scale_row(policy, ratio, state->retired_gradient + row);
    }
    scale_row(policy, ratio, state->departures);
    scale_row(policy, ratio * ratio, state->squared_departures);
    state->variance *= ratio * ratio;
    state->spread *= ratio;
    state->mean = origin + ratio * (state->mean - origin);
    bc_level_map(state, origin, ratio, 0);
    bc_drift_clear_evidence(state);
    bc_guard_recount(policy);
    return BC_OK;
}

/* Two values give no scale to judge either by, so both are learnt whole. When a third shows that
 * one was a freak, all that has been learnt is in proportion to it, and can be shrunk with it. */
static bc_status judge_first_values(bc_policy *policy, double third) {
    bc_guarded_state *state = policy->state;
    bool freak = false;
    for (size_t side = BC_LOW; side <= BC_HIGH; side++) {
        double other = sign_of(!side) * state->accepted[!side], gap = fabs(third - other);
        double range = bc_reward_range(state);
        freak = !freak && state->times_seen[side] == 1 && range > EARLY_REACH * gap;
        if (scale_withheld(policy, side, freak ? range - gap : 0) != BC_OK) return BC_NO_MEMORY;
        state->times_seen[side] = freak;
        if (!freak) continue;
        if (rescale_rewards(policy, other, gap / range) != BC_OK) return BC_NO_MEMORY;
        state->accepted[side] = gap - state->accepted[!side];
    }
    state->varied = 1;
    return BC_OK;
}

static bool is_third_value(const bc_guarded_state *state, double reward) {
    return bc_reward_range(state) > 0 && reward != state->accepted[BC_HIGH] &&
           -reward != state->accepted[BC_LOW];
}

/* Until the third, what a block withholds is just the weight of the row that first had a value. */
static bc_status count_first_values(bc_policy *policy, size_t block, double reward, double weight) {
    bc_guarded_state *state = policy->state;
    for (size_t side = BC_LOW; side <= BC_HIGH; side++) {
        double value = sign_of(side) * reward;
        if (policy->stats->updates == 0 || value > state->accepted[side]) {
            if (scale_withheld(policy, side, 0) != BC_OK) return BC_NO_MEMORY;
            *withheld_of(policy, side, block) = weight;
            state->accepted[side] = state->extreme[side] = value;
            state->times_seen[side] = 0;
        }
        state->times_seen[side] += value == state->accepted[side];
    }
    return BC_OK;
}

bc_status bc_outliers_admit(bc_policy *policy, size_t block, double *reward, double weight) {
    bc_guarded_state *state = policy->state;
    if (state->varied == 0 && !is_third_value(state, *reward))
        return count_first_values(policy, block, *reward, weight);
    if (state->varied == 0 && judge_first_values(policy, *reward) != BC_OK) return BC_NO_MEMORY;

    size_t side = *reward > state->accepted[BC_HIGH] ? BC_HIGH : BC_LOW;
    double value = sign_of(side) * *reward, *accepted = &state->accepted[side];
    if (value <= *accepted) return BC_OK;
    *accepted =
        fmax(*accepted, fmin(value, state->extreme[side])); /* two rewards vouch for this much */
    if (release(policy, side) != BC_OK) return BC_NO_MEMORY;
    if (value <= reach_of(state, side)) {
        *accepted = fmax(*accepted, value);
        return bc_outliers_release(policy);
    }
    state->extreme[side] = value;
    state->times_seen[side] = 1;
    *withheld_of(policy, side, block) += weight * (value - *accepted);
    *reward = sign_of(side) * *accepted;
    return BC_OK;
}

bc_status bc_outliers_pool(bc_policy *policy, bc_policy *other) {
    bc_guarded_state *state = policy->state;
    const bc_guarded_state *from = other->state;
    for (size_t side = BC_LOW; side <= BC_HIGH; side++) {
        if (policy->stats->updates == 0)
            state->accepted[side] = state->extreme[side] = from->accepted[side];
        if (state->varied == 0 && scale_withheld(policy, side, 0) != BC_OK) return BC_NO_MEMORY;
        if (from->varied == 0 && scale_withheld(other, side, 0) != BC_OK) return BC_NO_MEMORY;
        double vouched = fmin(state->extreme[side], from->extreme[side]);
        state->accepted[side] = fmax(vouched, fmax(state->accepted[side], from->accepted[side]));
        state->extreme[side] = fmax(state->extreme[side], from->extreme[side]);
        state->times_seen[side] += from->times_seen[side];
    }
    state->varied = fmax(state->varied, from->varied);
    return BC_OK;
}
