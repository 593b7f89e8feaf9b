/* The rule's part in `forget` and `merge`, around the engine's work on the models. */
#include "rules/guarded/parts.h"

/* Two fits, because the first is made under a prior that the merged rows had no say in. */
#define FITS_AFTER_MERGE 2

/* The other's rewards were learnt less its own level. */
static void share_level(const bc_policy *policy, bc_policy *other) {
    const bc_guarded_state *from = other->state;
    size_t n = policy->shape.n_features;
    double lift = from->level - ((const bc_guarded_state *)policy->state)->level;
    for (bc_ridge *model = other->models; model < other->models + other->n_models; model++)
        for (size_t block = 0; block < model->n_blocks; block++)
            if (bc_ridge_is_trained(model, block))
                bc_ridge_lift(model, block, lift, bc_prior_precision(&model->shape, n));
    if (other->catalogue) bc_retired_detach(other, lift);
}

static void pool_averages(bc_policy *policy, const bc_guarded_state *from) {
    bc_guarded_state *state = policy->state;
    double share = from->memory > 0 ? from->memory / (state->memory + from->memory) : 0;
    if (policy->stats->updates == 0) {
        share = 1;
        bc_level_map(state, 0, 0, from->level);
    }
    state->memory += from->memory;
    state->row_weight = (1 - share) * state->row_weight + share * from->row_weight;
    state->variance += share * (from->variance - state->variance);
    state->kurtosis += share * (from->kurtosis - state->kurtosis);
    state->directions += share * (from->directions - state->directions);
    state->mean += share * (from->mean - state->mean);
    state->spread += share * (from->spread - state->spread);
    for (size_t stage = 0; stage < policy->stages.count; stage++)
        state->spent[stage] += from->spent[stage];
    if (share <= 0.5) return;
    memcpy(state->own_tau, from->own_tau, sizeof state->own_tau);
    memcpy(state->common_tau, from->common_tau, sizeof state->common_tau);
    memcpy(state->relevance, from->relevance, policy->shape.dim * sizeof(double));
    state->intercept_tau = from->intercept_tau;
    if (policy->catalogue)
        memcpy(state->effect_tau, from->effect_tau, BC_GROUP_PAIRS * sizeof(double));
}

/* Blocks can be added only under one prior, in one set of units and against one level. The
 * effects of arms' features stay out of them until the engine has done. */
bc_status bc_guarded_before_reweigh(bc_policy *policy, bc_policy *other) {
    if (other && other->stats->updates == 0) return BC_OK;
    if (bc_refit_settle(policy) != BC_OK) return BC_NO_MEMORY;
    if (!other) return bc_effects_shift_all(policy, -1);
    if (bc_refit_settle(other) != BC_OK) return BC_NO_MEMORY;
    pool_averages(policy, other->state);
    share_level(policy, other);
    bc_columns_pool(policy, other);
    if (bc_outliers_pool(policy, other) != BC_OK) return BC_NO_MEMORY;
    if (bc_refit_restandardise(policy, NULL) != BC_OK) return BC_NO_MEMORY;
    if (bc_refit_restandardise(other, policy) != BC_OK) return BC_NO_MEMORY;
    if (policy->catalogue) bc_retired_pool(policy, other);
    if (bc_effects_shift_all(other, -1) != BC_OK) return BC_NO_MEMORY;
    return bc_effects_shift_all(policy, -1);
}

bc_status bc_guarded_after_forget(bc_policy *policy, double factor) {
    if (bc_effects_shift_all(policy, 1) != BC_OK) return BC_NO_MEMORY;
    bc_fade_counts(policy, factor);
    for (size_t block = 0; block < policy->models->n_blocks; block++)
        if (bc_ridge_is_trained(policy->models, block)) bc_fade_block_counts(policy, block, factor);
    bc_guard_recount(policy);
    return BC_OK;
}

static void add_block_counts(bc_policy *policy, size_t block, const bc_policy *other, size_t from) {
    const bc_guarded_state *state = policy->state;
    bc_block_field sums[] = {state->block_weight, state->withheld_low, state->withheld_high};
    bool copied = bc_ridge_rows(policy->models, block) == bc_ridge_rows(other->models, from);
    for (size_t i = 0; i < sizeof sums / sizeof *sums && !copied; i++)
        *bc_block_state(policy, sums[i], block) += *bc_block_state(other, sums[i], from);
    *bc_block_state(policy, state->last_pass, block) = state->pass;
}

bc_status bc_guarded_after_merge(bc_policy *policy, const bc_policy *other,
                                 const bc_index *blocks) {
    if (other->stats->updates == 0) return BC_OK;
    for (size_t from = 0; from < other->models->n_blocks; from++)
        if (blocks[from] != BC_SKIP && bc_ridge_is_trained(other->models, from))
            add_block_counts(policy, (size_t)blocks[from], other, from);
    if (bc_effects_shift_all(policy, 1) != BC_OK) return BC_NO_MEMORY;
    bc_guard_recount(policy);
    bc_status status = bc_outliers_release(policy);
    for (int fit = 0; fit < FITS_AFTER_MERGE && status == BC_OK; fit++)
        status = bc_refit_now(policy);
    return status;
}
