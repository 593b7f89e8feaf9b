#include "policy/policy.h"

#include <string.h>

#define EACH_MODEL(model, policy) \
    for (bc_ridge *model = (policy)->models; model < (policy)->models + (policy)->n_models; model++)

bc_status bc_policy_init(bc_policy *policy, const bc_rule *rule, bc_shape shape, size_t n_blocks,
                         const double *thresholds, size_t n_stages) {
    size_t n_leading = rule->n_targets > 0;
    policy->rule = rule;
    policy->widest = shape;
    if (rule->stage_intercept)
        policy->widest = bc_make_shape(shape.kernels, shape.per_arm, shape.n_features, true,
                                       shape.ridge, shape.intercept_ridge);

    policy->n_tally = BC_TALLY_COMMON + rule->n_statistics + n_stages * rule->n_stage_statistics;
    policy->tally = calloc(2 * policy->n_tally + n_stages, sizeof *policy->tally);
    policy->models = calloc(n_leading + n_stages, sizeof *policy->models);
    if (!policy->tally || !policy->models) return BC_NO_MEMORY;
    policy->saved_tally = policy->tally + policy->n_tally;
    policy->n_models = n_leading + n_stages;
    policy->ladder =
        (bc_ladder){policy->models + n_leading, policy->saved_tally + policy->n_tally, n_stages};

    if (n_leading)
        policy->models[0] =
            (bc_ridge){.shape = shape, .n_targets = rule->n_targets, .n_blocks = n_blocks};
    for (size_t stage = 0; stage < n_stages; stage++) {
        policy->ladder.stages[stage] =
            (bc_ridge){.shape = policy->widest, .n_targets = 1, .n_blocks = n_blocks};
        policy->ladder.thresholds[stage] = thresholds[stage];
    }
    return BC_OK;
}

static void free_team(bc_policy *policy) {
    for (size_t i = 0; i < policy->team_capacity; i++) bc_round_free(&policy->team[i]);
    free(policy->team);
}

void bc_policy_free(bc_policy *policy) {
    for (size_t i = 0; i < policy->n_models; i++) bc_ridge_clear(&policy->models[i]);
    free_team(policy);
    free(policy->models);
    free(policy->tally);
}

void bc_policy_reset(bc_policy *policy) {
    EACH_MODEL(model, policy) bc_ridge_clear(model);
    memset(policy->tally, 0, policy->n_tally * sizeof *policy->tally);
}

bc_status bc_policy_add_arm(bc_policy *policy) {
    EACH_MODEL(model, policy) {
        if (bc_ridge_reserve(model, model->n_blocks + 1) != BC_OK) return BC_NO_MEMORY;
    }
    EACH_MODEL(model, policy) model->n_blocks++;
    return BC_OK;
}

static void count_block(bc_policy *policy, size_t block, double sign) {
    if (policy->rule->count_block) policy->rule->count_block(policy, block, sign);
}

void bc_policy_remove_arm(bc_policy *policy, size_t arm) {
    count_block(policy, arm, -1);
    EACH_MODEL(model, policy) bc_ridge_drop(model, arm);
    policy->n_gaps++;
}

void bc_policy_close_gaps(bc_policy *policy, const bc_index *gaps) {
    EACH_MODEL(model, policy) bc_ridge_close_gaps(model, gaps, policy->n_gaps);
    policy->n_gaps = 0;
}

bc_status bc_policy_copy_arm(bc_policy *policy, size_t source, size_t target) {
    if (source == target) return BC_OK;
    bc_status status = BC_OK;
    bc_policy_begin(policy);
    count_block(policy, target, -1);
    EACH_MODEL(model, policy) {
        if (status == BC_OK && bc_ridge_is_trained(model, source))
            status = bc_ridge_open(model, target);
    }
    bc_policy_finish(policy, status == BC_OK);
    if (status != BC_OK) return status;

    EACH_MODEL(model, policy) {
        if (bc_ridge_is_trained(model, source))
            bc_ridge_copy(model, target, model, source);
        else
            bc_ridge_drop(model, target);
    }
    count_block(policy, target, 1);
    return BC_OK;
}

void bc_policy_begin(bc_policy *policy) {
    memcpy(policy->saved_tally, policy->tally, policy->n_tally * sizeof *policy->tally);
    EACH_MODEL(model, policy) bc_ridge_begin(model);
}

void bc_policy_finish(bc_policy *policy, bool keep_changes) {
    if (!keep_changes)
        memcpy(policy->tally, policy->saved_tally, policy->n_tally * sizeof *policy->tally);
    EACH_MODEL(model, policy) bc_ridge_finish(model, keep_changes);
}

void bc_policy_swap_journal(bc_policy *policy) {
    for (size_t i = 0; i < policy->n_tally; i++)
        BC_SWAP(double, policy->tally[i], policy->saved_tally[i]);
    EACH_MODEL(model, policy) bc_ridge_swap_journal(model);
}

bc_status bc_policy_gather_team(bc_policy *policy, size_t size, size_t n_arms, size_t helper_arms) {
    if (size > policy->team_capacity) {
        bc_round *team = calloc(size, sizeof *team);
        if (!team) return BC_NO_MEMORY;
        free_team(policy);
        policy->team = team;
        policy->team_capacity = size;
    }
    size_t n_views = policy->ladder.n_stages ? BC_N_VIEWS : 1;
    for (size_t i = 0; i < size; i++) {
        bc_round *round = &policy->team[i];
        if (bc_round_reserve(round, &policy->widest, i ? helper_arms : n_arms, n_views) != BC_OK)
            return BC_NO_MEMORY;
        round->team = round;
        round->team_size = i ? 1 : size;
    }
    return BC_OK;
}
