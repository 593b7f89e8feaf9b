/* The guide: a ridge model of every row, which sizes its own exploration from its errors. */
#include "rules/guarded/parts.h"

/* The bonus of a very wide arm is UCB1's, with this in place of its 2. */
#define LOG_FACTOR 1.8

/* Widths up to about this many times a played row's get far less: play explores those by itself. */
#define KNEE 1.3

/* A short memory counts as this long in the logarithm, and this long in the averages. */
#define SHORT_HORIZON 100
#define SHORT_MEMORY 50

/* The prior follows the weights, and must stay within the range of a double. */
#define LEAST_WEIGHT (1 / BC_MAX_MAGNITUDE)

bc_bonus bc_guide_bonus(const bc_policy *policy) {
    const bc_guarded_settings *given = policy->settings;
    const bc_guarded_state *state = policy->state;
    if (!isnan(given->alpha)) return (bc_bonus){.linear = given->alpha};
    /* While every reward has been the same, so is every mean, and any unit will do. */
    if (!(state->variance > 0)) return (bc_bonus){.linear = 1};

    double rows = fmax(state->memory, 1);
    if (!bc_learns_prior(
            policy)) /* a given ridge may be too sure of itself, which the square undoes */
        return (bc_bonus){.linear =
                              sqrt(2 * state->variance * log(rows) / fmax(1, state->directions)),
                          .quadratic = 2 * state->spread};
    double ceiling = sqrt(LOG_FACTOR * log(SHORT_HORIZON + rows));
    double played_width = sqrt(state->directions / (rows * state->row_weight));
    /* A line can run below every reward. Taken at its word, it would rule the arm out for good. */
    return (bc_bonus){.linear = ceiling * sqrt(state->variance),
                      .knee = KNEE * ceiling * played_width,
                      .least_mean = -state->accepted[BC_LOW] - state->level};
}

/* The averages weigh row t by t, so that early errors fade. */
static void count_error(bc_policy *policy, bc_residual residual, double reward) {
    bc_guarded_state *state = policy->state;
    double rows = policy->stats->updates + 1;
    if (rows > SHORT_MEMORY) rows = state->memory > SHORT_MEMORY ? state->memory : SHORT_MEMORY;
    double rate = 2 / rows, precision = 1 / residual.variance, step = reward - state->mean;
    double square = residual.error * residual.error * precision;
    state->variance += rate * (square - state->variance);
    if (state->variance > 0) square /= state->variance;
    state->kurtosis += rate * (square * square - state->kurtosis);
    state->directions +=
        rate * (state->memory * (1 - precision / residual.weight) - state->directions);
    state->spread += rate * (fabs(step) - state->spread);
    state->mean += step / rows;
}

static void start(bc_policy *policy, size_t block, double reward, double weight) {
    bc_guarded_state *state = policy->state;
    state->mean = state->last_reward = reward;
    state->row_weight = weight;
    bc_level_map(state, 0, 0, reward);
    bc_prior_start(policy, 0);
    bc_ridge_set_to_prior(policy->models, block);
}

/* Learns the current row in an open block. Returns the reward less the level. */
static double learn_row(bc_policy *policy, bc_work *work, size_t block, double reward,
                        double weight) {
    const bc_guarded_settings *given = policy->settings;
    bc_guarded_state *state = policy->state;
    bc_ridge *model = policy->models;
    double fitted = bc_ridge_predict(model, block, work);
    bc_residual residual = {block, reward - state->level - fitted,
                            1 / weight + bc_ridge_project(model, block, work), weight};
    bool in_time = bc_drift_sees_time(policy, reward);
    if (in_time) residual.error = bc_level_track(policy, work, residual);

    state->memory++;
    state->row_weight = (1 - 1 / state->memory) * state->row_weight + weight / state->memory;
    *bc_block_state(policy, state->block_weight, block) += weight;
    if (policy->stats->updates > 0) count_error(policy, residual, reward);
    bc_guard_count_coefs(policy, block, -1);
    bc_ridge_absorb(model, block, work, residual.error, weight);
    bc_guard_count_coefs(policy, block, 1);
    bc_ridge_count_rows(model, block, 1);

    if (!isnan(given->half_life))
        state->next_factor *= exp2(-1 / given->half_life);
    else if (in_time)
        bc_drift_test(policy, work, residual);
    return fitted + residual.error;
}

bc_status bc_guide_learn(bc_policy *policy, bc_work *work, size_t block, double reward,
                         double weight) {
    bc_guarded_state *state = policy->state;
    if (weight < LEAST_WEIGHT) weight = LEAST_WEIGHT;
    const double *raw = bc_columns_standardise(policy, work);
    bc_place place = bc_find_place(&policy->stages, block, work);
    bc_ridge *store =
        place.stage < policy->stages.count ? &policy->stages.models[place.stage] : NULL;
    bool is_new = !bc_ridge_is_trained(policy->models, block);
    if (bc_ridge_open_for_row(policy->models, block, work, weight) != BC_OK) return BC_NO_MEMORY;
    if (store && bc_ridge_open_for_row(store, block, work, fmin(weight, 1)) != BC_OK) {
        if (is_new && !policy->models->journaling) bc_ridge_drop(policy->models, block);
        return BC_NO_MEMORY;
    }

    if (policy->stats->updates == 0) start(policy, block, reward, weight);
    if (is_new) {
        *bc_block_state(policy, state->last_pass, block) = state->pass;
        if (policy->catalogue)
            bc_add_effects(policy, state->effects, bc_terms(policy->catalogue, block), 1,
                           bc_ridge_coef(policy->models, block));
        bc_guard_count_coefs(policy, block, 1);
    }
    if (raw) bc_columns_count(policy, raw);
    if (bc_outliers_admit(policy, block, &reward, weight) != BC_OK) return BC_NO_MEMORY;
    double target = learn_row(policy, work, block, reward, weight);
    bc_guard_learn(policy, work, place, block, target, weight);
    if (store) bc_ridge_share_rows(store, block);
    return bc_refit_step(policy);
}
