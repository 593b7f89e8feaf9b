#include "rules/guide.h"

/* Rows before the scale is trusted to tell an outlier. */
#define UNCLIPPED_ROWS 5

bool bc_guide_open(const bc_policy *policy, bc_round *round) {
    const bc_guarded_state *state = policy->state;
    return bc_view_open_sum(round->views, policy->models, round->offered, round->n_offered,
                            (bc_target_sum){.constant = state->offset, .second = -state->offset});
}

bc_bonus bc_guide_bonus(const bc_policy *policy) {
    const bc_guarded_settings *given = policy->settings;
    const bc_guarded_state *state = policy->state;
    double linear = given->alpha, t = policy->stats->updates;
    if (isnan(linear))
        linear = state->variance > 0
                     ? sqrt(2 * state->variance * log(t) / fmax(1, state->directions))
                     : 1;
    return (bc_bonus){.linear = linear, .quadratic = state->spread > 0 ? 2 * state->spread : 1};
}

double bc_guide_coef_square(const bc_guarded_state *state) {
    double offset = state->offset;
    return fmax(0, state->theta_theta - 2 * offset * state->theta_theta1 +
                       offset * offset * state->theta1_theta1);
}

static void count_coefs(bc_policy *policy, size_t block, double sign) {
    bc_guarded_state *state = policy->state;
    const bc_shape *shape = &policy->models->shape;
    const double *theta = bc_ridge_coef(policy->models, block, 0);
    const double *theta1 = bc_ridge_coef(policy->models, block, 1);
    state->theta_theta += sign * shape->kernels->dot(shape->dim, theta, theta);
    state->theta_theta1 += sign * shape->kernels->dot(shape->dim, theta, theta1);
    state->theta1_theta1 += sign * shape->kernels->dot(shape->dim, theta1, theta1);
}

void bc_guide_count_block(bc_policy *policy, size_t block, double sign) {
    bc_guarded_state *state = policy->state;
    if (!bc_ridge_is_trained(policy->models, block)) return;
    count_coefs(policy, block, sign);
    state->log_det += sign * bc_ridge_log_det(policy->models, block);
}

static double clip(double value, double limit) {
    return value > limit ? limit : value < -limit ? -limit : value;
}

/* Notes row t > 1, whose residual is `unit` times as uncertain as the noise. Returns the residual
 * to learn, which is less for an outlier. The averages weigh row t by t, so early errors fade. */
static double note_row(bc_guarded_state *state, double t, double reward, double residual,
                       double unit, double square) {
    double surprise = residual / unit, step = reward - state->mean;
    double limit = 2 * sqrt(t) * bc_guide_scale(state), rate = 2 / t;
    if (t > UNCLIPPED_ROWS && limit > 0) {
        step = clip(step, limit);
        surprise = clip(surprise, limit);
        residual = clip(residual, limit * unit);
    }
    state->variance += rate * (surprise * surprise - state->variance);
    state->spread += rate * (fabs(step) - state->spread);
    state->directions += rate * (t * square / (1 + square) - state->directions);
    state->mean += step / t;
    return residual;
}

void bc_guide_learn(bc_policy *policy, bc_work *work, size_t block, double reward) {
    bc_ridge *model = policy->models;
    bc_guarded_state *state = policy->state;
    double t = policy->stats->updates + 1;
    double square = bc_ridge_project(model, block, work), inflation = 1 + square;
    double unfitted = 1 - bc_ridge_predict(model, block, 1, work); /* the offset's share */
    double residual = reward - bc_ridge_predict(model, block, 0, work) - state->offset * unfitted;

    if (state->offset_precision > 0) {
        double unit = sqrt(inflation + unfitted * unfitted / state->offset_precision);
        residual = note_row(state, t, reward, residual, unit, square);
    }
    state->lowest = fmin(state->lowest, reward);
    state->highest = fmax(state->highest, reward);
    state->log_det += log(inflation);

    double residuals[] = {residual + state->offset * unfitted, unfitted};
    count_coefs(policy, block, -1);
    bc_ridge_absorb(model, block, work, residuals, 1);
    count_coefs(policy, block, 1);
    bc_ridge_count_rows(model, block, 1);

    state->offset_precision += unfitted * unfitted / inflation;
    state->offset += residual * unfitted / inflation / state->offset_precision;
}
