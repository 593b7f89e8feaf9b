#include <string.h>

#include "base/parallel.h"
#include "policy/policy.h"

bc_status bc_policy_open_view(bc_policy *policy, bc_round *round) {
    double offset = policy->tally[BC_TALLY_OFFSET];
    bool valid =
        round->draws_first
            ? bc_view_open_on(round->views, policy->models, policy->rule->draw(policy, round))
            : bc_view_open(round->views, policy->models, offset, round->offered, round->n_offered);
    return valid ? BC_OK : BC_BAD_FEATURES;
}

bc_status bc_policy_open_round(bc_policy *policy, bc_round *round, const double *x, size_t n_arms,
                               const uint8_t *mask) {
    bc_status status = bc_round_start(round, x, n_arms, mask);
    return status == BC_OK ? bc_policy_open_view(policy, round) : status;
}

static bc_status open_own_round(bc_policy *policy, const double *x, size_t n_arms,
                                const uint8_t *mask) {
    size_t size = bc_round_cost(policy, n_arms) >= BC_TEAM_COST ? bc_thread_limit() : 1;
    bool ready = size == 1 && policy->team && n_arms <= policy->team->capacity;
    if (!ready && bc_policy_gather_team(policy, size, n_arms, 0) != BC_OK) return BC_NO_MEMORY;
    policy->team->team_size = size;
    policy->team->random = policy->random;
    return bc_policy_open_round(policy, policy->team, x, n_arms, mask);
}

bc_status bc_policy_select(bc_policy *policy, const double *x, size_t n_arms, const uint8_t *mask,
                           bc_index *arm) {
    bc_status status = open_own_round(policy, x, n_arms, mask);
    if (status == BC_OK) *arm = policy->rule->select(policy, policy->team, 1);
    return status;
}

bc_status bc_policy_explain(bc_policy *policy, const double *x, size_t n_arms, const uint8_t *mask,
                            const bc_trace *trace) {
    bc_status status = open_own_round(policy, x, n_arms, mask);
    if (status == BC_OK) policy->rule->explain(policy, policy->team, trace);
    return status;
}

bc_status bc_policy_draw_coef(bc_policy *policy, double *coef) {
    if (bc_policy_gather_team(policy, 1, 0, 0) != BC_OK) return BC_NO_MEMORY;
    const bc_ridge *model = policy->models;
    policy->team->random = policy->random;
    for (size_t block = 0; block < model->n_blocks; block++, coef += model->shape.dim)
        memcpy(coef, bc_round_draw_coef(policy->team, model, block, bc_policy_bonus(policy)),
               model->shape.dim * sizeof *coef);
    return BC_OK;
}
