/* Passes over the blocks. One kind surveys them for the prior, and the other applies a new prior
 * and forgets. A block costs O(dim**3), so a pass is spread over the rows that follow. */
#include "rules/guarded/parts.h"

/* The prior is fitted each time the rows have grown by this share of those remembered. */
#define GROWTH 0.3

/* A short memory counts as this long there, so that drift does not bring a fit every few rows. */
#define SHORT_MEMORY 400

/* Forgetting waits until it would take off this much. */
#define WORTH_FORGETTING 0.85

/* A row pays for at least this many multiply-adds, and for enough that a pass ends within this
 * share of the rows remembered. */
#define WORK_PER_ROW 1e5
#define PASS_LENGTH 0.1

void bc_fade_counts(bc_policy *policy, double factor) {
    bc_guarded_state *state = policy->state;
    state->memory *= factor;
    bc_retired_fade(policy, factor);
    for (size_t stage = 0; stage < policy->stages.count; stage++) state->spent[stage] *= factor;
}

void bc_fade_block_counts(bc_policy *policy, size_t block, double factor) {
    const bc_guarded_state *state = policy->state;
    *bc_block_state(policy, state->block_weight, block) *= factor;
    *bc_block_state(policy, state->withheld_low, block) *= factor;
    *bc_block_state(policy, state->withheld_high, block) *= factor;
}

/* Refits one arm or, with a map, remaps it: in the guide, and in the stages if they change too. */
static bc_status refit_arm(bc_policy *policy, size_t block, double factor, const bc_column_map *map,
                           bc_worker *worker) {
    const double *features = policy->catalogue ? bc_terms(policy->catalogue, block) : NULL;
    bc_shape old = policy->models->shape;
    old.prior = bc_old_prior(policy);
    bc_guard_count_block(policy, block, -1);
    bool changes_rows = map || factor < 1;
    for (size_t i = 0; i < (changes_rows ? policy->n_models : 1); i++) {
        bc_ridge *model = &policy->models[i];
        if (!bc_ridge_is_trained(model, block)) continue;
        if ((changes_rows ? bc_ridge_open_rows(model, block, 0) : bc_ridge_open(model, block)) !=
            BC_OK)
            return BC_NO_MEMORY;
        worker->status = BC_OK;
        if (features && i == 0)
            bc_effects_shift(policy, block, old.prior, features, -1, &worker->work);
        if (map)
            bc_ridge_remap(model, block, i ? &model->shape : &old, *map, worker);
        else
            bc_ridge_refit(model, block, i ? &model->shape : &old, factor, worker);
        /* Its rows span more than a double can hold, so it had no digit right. */
        if (worker->status != BC_OK) bc_ridge_set_to_prior(model, block);
        if (features && i == 0)
            bc_effects_shift(policy, block, model->shape.prior, features, 1, &worker->work);
        bc_ridge_share_rows(model, block);
    }
    worker->status = BC_OK;
    bc_guard_count_block(policy, block, 1);
    bc_fade_block_counts(policy, block, factor);
    return BC_OK;
}

static void copy_prior(bc_policy *policy, const bc_policy *like) {
    bc_guarded_state *state = policy->state;
    const bc_guarded_state *from = like->state;
    memcpy(state->precision, from->precision, policy->shape.dim * sizeof(double));
    memcpy(state->prior_mean, from->prior_mean, policy->shape.dim * sizeof(double));
}

/* All blocks share their units, so this cannot be spread. It is rare after the first rows. */
static bc_status restandardise(bc_policy *policy, const bc_policy *like, bc_worker *worker) {
    bc_guarded_state *state = policy->state;
    size_t n = policy->shape.n_features;
    bool learnt = bc_learns_prior(policy);
    double *scale = worker->work.projection, *shift = worker->work.gain;
    bc_column_map map = {scale, shift};
    if (learnt) {
        bc_columns_restandardise(policy, scale, shift);
        bc_prior_map_mean(policy, map);
    }
    bc_prior_set_precision(policy);
    if (like) copy_prior(policy, like);
    for (size_t block = 0; block < policy->models->n_blocks; block++) {
        if (!bc_ridge_is_trained(policy->models, block)) continue;
        if (refit_arm(policy, block, 1, learnt ? &map : NULL, worker) != BC_OK) return BC_NO_MEMORY;
        memset(bc_block_state(policy, state->fast_errors, block), 0, n * sizeof(double));
        memset(bc_block_state(policy, state->slow_errors, block), 0, n * sizeof(double));
    }
    bc_prior_retire_old(policy);
    return BC_OK;
}

static void start_pass(bc_policy *policy, int task) {
    bc_guarded_state *state = policy->state;
    state->task = task;
    state->pass++;
    state->blocks_left = (double)policy->models->n_blocks;
    if (task == BC_SURVEY) {
        state->rows_since_fit = 0;
        bc_prior_clear_survey(policy);
        return;
    }
    state->factor = state->next_factor;
    state->next_factor = 1;
    bc_fade_counts(policy, state->factor);
}

static bc_status end_pass(bc_policy *policy, bc_worker *worker) {
    bc_guarded_state *state = policy->state;
    bool surveyed = state->task == BC_SURVEY;
    state->task = BC_IDLE;
    bc_prior_retire_old(policy);
    if (!surveyed) return BC_OK;
    bc_prior_fit(policy, &worker->work);
    if (bc_columns_have_moved(policy)) return restandardise(policy, NULL, worker);
    bc_prior_set_precision(policy);
    start_pass(policy, BC_APPLY);
    return BC_OK;
}

/* A pass goes downwards, because closing the gaps of removed arms moves blocks only that way. */
static bool find_next_block(bc_policy *policy, size_t *block) {
    bc_guarded_state *state = policy->state;
    size_t left = (size_t)fmin(state->blocks_left, (double)policy->models->n_blocks);
    while (left && !(bc_ridge_is_trained(policy->models, left - 1) &&
                     *bc_block_state(policy, state->last_pass, left - 1) != state->pass))
        left--;
    state->blocks_left = (double)left;
    *block = left - 1;
    return left > 0;
}

/* Goes on for so many blocks, or until no pass is running. */
static bc_status run(bc_policy *policy, double n_blocks, bc_worker *worker) {
    bc_guarded_state *state = policy->state;
    for (size_t block; state->task != BC_IDLE;) {
        if (!find_next_block(policy, &block)) {
            if (end_pass(policy, worker) != BC_OK) return BC_NO_MEMORY;
            continue;
        }
        if (n_blocks-- <= 0) break;
        if (bc_ridge_open(policy->models, block) != BC_OK) return BC_NO_MEMORY;
        *bc_block_state(policy, state->last_pass, block) = state->pass;
        if (state->task == BC_SURVEY)
            bc_prior_survey(policy, block, &worker->work);
        else if (refit_arm(policy, block, state->factor, NULL, worker) != BC_OK)
            return BC_NO_MEMORY;
    }
    return BC_OK;
}

static bc_status run_with_scratch(bc_policy *policy, double n_blocks) {
    bc_workers one;
    bc_status status = bc_workers_init(&one, &policy->shape, 1);
    return bc_workers_free(&one, status == BC_OK ? run(policy, n_blocks, one.each) : status);
}

bc_status bc_refit_step(bc_policy *policy) {
    bc_guarded_state *state = policy->state;
    double rows = fmax(state->memory, fmin(policy->stats->updates, SHORT_MEMORY));
    state->rows_since_fit++;
    if (state->task == BC_IDLE && state->rows_since_fit * (1 + GROWTH) >= GROWTH * rows)
        start_pass(policy, BC_SURVEY);
    if (state->task == BC_IDLE && state->next_factor < WORTH_FORGETTING)
        start_pass(policy, BC_APPLY);
    if (state->task == BC_IDLE) return BC_OK;

    double dim = (double)policy->shape.dim;
    double blocks_per_row = fmin(1, (double)bc_policy_n_blocks(policy) / state->memory);
    bc_status status = run_with_scratch(
        policy, fmax(WORK_PER_ROW / (dim * dim * dim + 2000), blocks_per_row / PASS_LENGTH));
    /* Outside a transaction the row has been learnt, and the pass can wait for the next. */
    return policy->models->journaling ? status : BC_OK;
}

bc_status bc_refit_settle(bc_policy *policy) {
    bc_guarded_state *state = policy->state;
    if (state->task != BC_IDLE && run_with_scratch(policy, INFINITY) != BC_OK) return BC_NO_MEMORY;
    if (state->next_factor == 1) return BC_OK;
    start_pass(policy, BC_APPLY);
    return run_with_scratch(policy, INFINITY);
}

bc_status bc_refit_now(bc_policy *policy) {
    assert(((bc_guarded_state *)policy->state)->task == BC_IDLE);
    start_pass(policy, BC_SURVEY);
    return run_with_scratch(policy, INFINITY);
}

bc_status bc_refit_restandardise(bc_policy *policy, const bc_policy *like) {
    bc_workers one;
    bc_status status = bc_workers_init(&one, &policy->shape, 1);
    return bc_workers_free(&one, status == BC_OK ? restandardise(policy, like, one.each) : status);
}

/* The column becomes one that has never varied. */
bc_status bc_refit_erase_feature(bc_policy *policy, size_t j, bc_column_map map,
                                 bc_worker *worker) {
    bc_guarded_state *state = policy->state;
    if (bc_refit_settle(policy) != BC_OK) return BC_NO_MEMORY;
    state->centre[j] = state->scale[j] = state->column_mean[j] = 0;
    state->deviations[j] = state->squared_deviations[j] = 0;
    state->relevance[j] = 1;
    double log_det = state->log_det[0];
    bc_prior_map_mean(policy, map);
    bc_prior_set_precision(policy);
    for (size_t block = 0; block < policy->models->n_blocks; block++) {
        if (!bc_ridge_is_trained(policy->models, block)) continue;
        if (refit_arm(policy, block, 1, &map, worker) != BC_OK) return BC_NO_MEMORY;
        bc_block_state(policy, state->fast_errors, block)[j] = 0;
        bc_block_state(policy, state->slow_errors, block)[j] = 0;
    }
    bc_guard_write_off(policy, log_det);
    bc_prior_retire_old(policy);
    return BC_OK;
}
