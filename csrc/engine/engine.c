/* Building, resetting and freeing an engine. */
#include "engine/internal.h"

static bc_status init_state(bc_engine *engine, bc_sizes sizes) {
    if (bc_state_init(&engine->settings, engine->rule->settings, sizes) != BC_OK ||
        bc_state_init(&engine->state, engine->rule->state, sizes) != BC_OK)
        return BC_NO_MEMORY;
    sizes.block_start = engine->state.block_size;
    if (bc_state_init(&engine->stats, bc_stats_fields, sizes) != BC_OK) return BC_NO_MEMORY;
    engine->policy.settings = engine->settings.values;
    engine->policy.stats = engine->stats.values;
    engine->policy.state = engine->state.values;
    return BC_OK;
}

bc_status bc_engine_init(bc_engine *engine, const bc_rule *rule, const bc_layout *layout,
                         bc_shape shape, size_t n_blocks, const double *thresholds,
                         size_t n_stages) {
    size_t n_leading = !rule->only_stages;
    assert(n_leading + n_stages > 0);
    bc_policy *policy = &engine->policy;
    engine->rule = rule;
    engine->layout = layout;
    policy->shape = shape;
    if (rule->has_intercept)
        policy->shape = bc_make_shape(shape.kernels, shape.n_features, true, shape.ridge,
                                      shape.intercept_ridge);
    bc_sizes sizes = {n_stages, policy->shape.dim, bc_n_terms(policy->catalogue), 0};
    if (init_state(engine, sizes) != BC_OK) return BC_NO_MEMORY;

    policy->models = calloc(n_leading + n_stages, sizeof *policy->models);
    policy->stages.thresholds = bc_allocate(n_stages * sizeof *thresholds);
    if (!policy->models || !policy->stages.thresholds) return BC_NO_MEMORY;
    policy->n_models = n_leading + n_stages;
    policy->stages.models = policy->models + n_leading;
    policy->stages.count = n_stages;

    EACH_MODEL(model, engine)
        *model = (bc_ridge){
            .shape = policy->shape, .compact = policy->catalogue != NULL, .n_blocks = n_blocks};
    if (policy->catalogue) policy->stages.models->twin = policy->models;
    for (size_t stage = 0; stage < n_stages; stage++)
        policy->stages.thresholds[stage] = thresholds[stage];
    if (rule->prior) policy->models[0].shape.prior = rule->prior(policy);
    policy->models[0].n_extra = engine->stats.block_size;
    return BC_OK;
}

void bc_engine_free(bc_engine *engine) {
    for (size_t i = 0; i < engine->policy.n_models; i++) bc_ridge_clear(&engine->policy.models[i]);
    free(engine->policy.models);
    bc_free(engine->policy.stages.thresholds);
    bc_state_free(&engine->settings);
    bc_state_free(&engine->stats);
    bc_state_free(&engine->state);
    bc_engine_free_workers(engine);
}

void bc_engine_reset(bc_engine *engine) {
    EACH_MODEL(model, engine) bc_ridge_clear(model);
    bc_state_reset(&engine->stats);
    bc_state_reset(&engine->state);
    bc_engine_add_features(engine, 0);
}
