/* When to forget. If the model is right, a row's error cannot be told from earlier errors. If the
 * truth has moved, it goes the way that the errors of recent, similar rows went. */
#include "rules/guarded/parts.h"

/* Recent errors are summed over the block's last 2 rows, and over this share of all that it
 * remembers. */
#define FAST_ROWS 2
#define SLOW_SHARE 0.3

/* A row is passed over if the ridge accounts for more than this share of its error's variance. */
#define MAX_RIDGE_SHARE 0.01

/* Evidence fades over half of the rows remembered, or at the least over this many. */
#define LEAST_EVIDENCE_ROWS 50

/* The weight of every past row is halved when the evidence, in standard errors and squared, passes
 * LEAST_ALARM and also a sum of the other two. A long memory has had more chances of a false alarm,
 * and a model that spans many directions has more to lose by one. */
#define LEAST_ALARM 9
#define ALARM_PER_LOG_ROW 1.2
#define ALARM_PER_DIRECTION 0.15

/* Rewards that have gone one way for this many steps, or for most of the policy's life, are a
 * sorted log. */
#define SORTED_STEPS 10

bool bc_drift_sees_time(bc_policy *policy, double reward) {
    const bc_guarded_settings *given = policy->settings;
    bc_guarded_state *state = policy->state;
    bool sorted = false;
    for (size_t side = BC_LOW; side <= BC_HIGH; side++) {
        double step = side == BC_HIGH ? reward - state->last_reward : state->last_reward - reward;
        state->run_length[side] = step >= 0 ? state->run_length[side] + 1 : 0;
        state->run_steps[side] = step >= 0 ? state->run_steps[side] + (step > 0) : 0;
        sorted |= state->run_steps[side] >= SORTED_STEPS ||
                  2 * state->run_length[side] > policy->stats->updates;
    }
    state->last_reward = reward;
    return !sorted && !policy->timeless && given->half_life != INFINITY;
}

void bc_drift_clear_evidence(bc_guarded_state *state) {
    memset(state->evidence, 0, sizeof state->evidence);
    memset(state->evidence_squares, 0, sizeof state->evidence_squares);
    memset(state->expected_squares, 0, sizeof state->expected_squares);
}

/* A given ridge may be too strong for the noise. The errors that it causes foretell each other, and
 * forgetting would only add to them. */
static bool ridge_explains(const bc_policy *policy, const bc_work *work, bc_residual residual) {
    const bc_guarded_state *state = policy->state;
    if (bc_learns_prior(policy)) return false;
    const double *coef = bc_ridge_coef(policy->models, residual.block);
    const double *mean =
        bc_has_old_prior(policy, residual.block) ? state->old_prior_mean : state->prior_mean;
    double pull = 0;
    for (size_t j = 0; j < policy->shape.dim; j++)
        pull += work->gain[j] * state->precision[j] * (coef[j] - mean[j]);
    return pull * pull * residual.variance > MAX_RIDGE_SHARE * state->variance;
}

void bc_drift_test(bc_policy *policy, const bc_work *work, bc_residual residual) {
    bc_guarded_state *state = policy->state;
    const bc_shape *shape = &policy->shape;
    /* The error of a row that the model knew little about is mostly the prior's. */
    if (residual.variance * residual.weight > 2 || !(state->variance > 0)) return;
    if (ridge_explains(policy, work, residual)) return;

    double rows = *bc_block_state(policy, state->block_weight, residual.block) / state->row_weight;
    double spans[] = {FAST_ROWS, SLOW_SHARE * rows > FAST_ROWS ? SLOW_SHARE * rows : FAST_ROWS};
    bc_block_field fields[] = {state->fast_errors, state->slow_errors};
    double kept =
        1 - 1 / (state->memory > 2 * LEAST_EVIDENCE_ROWS ? state->memory / 2 : LEAST_EVIDENCE_ROWS);
    bool alarm = false;
    for (size_t i = 0; i < 2; i++) {
        double *errors = bc_block_state(policy, fields[i], residual.block);
        double foretold = shape->kernels->dot(shape->dim, work->gain, errors) / state->variance;
        double term = residual.error * foretold;
        double sum = state->evidence[i] = kept * state->evidence[i] + term;
        state->evidence_squares[i] = kept * kept * state->evidence_squares[i] + term * term;
        /* A run without a rare reward has small, alike errors, which their own squares would
         * flatter. */
        state->expected_squares[i] = kept * kept * state->expected_squares[i] +
                                     (foretold * residual.variance) * (foretold * state->variance);
        if (!(state->evidence_squares[i] + state->expected_squares[i] <= BC_MAX_PRODUCT))
            sum = state->evidence[i] = state->evidence_squares[i] = state->expected_squares[i] = 0;
        double squares = fmax(state->evidence_squares[i], state->expected_squares[i]);
        alarm |= sum > 0 && sum * sum > LEAST_ALARM * squares &&
                 sum * sum > (ALARM_PER_LOG_ROW * log(state->memory) +
                              ALARM_PER_DIRECTION * state->directions) *
                                 squares;

        double mixing[] = {1 - 1 / spans[i], residual.error / residual.variance, 0, 1};
        shape->kernels->mix(shape->dim, mixing, errors, work->row.values);
    }
    if (!alarm) return;
    state->next_factor /= 2;
    bc_drift_clear_evidence(state);
}
