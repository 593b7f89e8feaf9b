/* Adding, removing and copying the arms of a policy that has a block for each. */
#include "engine/internal.h"
#include "model/screen.h"

bc_status bc_engine_add_arm(bc_engine *engine) {
    EACH_MODEL(model, engine) {
        if (bc_ridge_reserve(model, model->n_blocks + 1) != BC_OK) return BC_NO_MEMORY;
    }
    EACH_MODEL(model, engine) bc_screen_touch(model, model->n_blocks++);
    return BC_OK;
}

static void count_block(bc_engine *engine, size_t block, double sign) {
    if (engine->rule->count_block) engine->rule->count_block(&engine->policy, block, sign);
}

bc_status bc_engine_prepare_arms(bc_engine *engine) {
    return !engine->policy.catalogue || bc_engine_work(engine) ? BC_OK : BC_NO_MEMORY;
}

static bool has_lessons_by_features(const bc_policy *policy, size_t arm) {
    return policy->catalogue && bc_ridge_is_trained(policy->models, arm);
}

void bc_engine_change_arm(bc_engine *engine, size_t arm, const double *features) {
    bc_policy *policy = &engine->policy;
    if (has_lessons_by_features(policy, arm))
        engine->rule->rebase(policy, arm, bc_terms(policy->catalogue, arm), features,
                             bc_engine_work(engine));
    bc_catalogue_write(policy->catalogue, arm, features);
    bc_screen_touch(policy->models, arm);
}

void bc_engine_remove_arm(bc_engine *engine, size_t arm) {
    if (has_lessons_by_features(&engine->policy, arm))
        engine->rule->retire(&engine->policy, arm, bc_engine_work(engine));
    count_block(engine, arm, -1);
    EACH_MODEL(model, engine) bc_ridge_drop(model, arm);
    engine->policy.n_gaps++;
}

void bc_engine_close_gaps(bc_engine *engine, const bc_index *gaps) {
    bc_policy *policy = &engine->policy;
    if (policy->catalogue)
        bc_catalogue_close_gaps(policy->catalogue,
                                (bc_gaps){gaps, policy->n_gaps, policy->models->n_blocks});
    EACH_MODEL(model, engine) bc_ridge_close_gaps(model, gaps, policy->n_gaps);
    policy->n_gaps = 0;
}

bc_status bc_engine_copy_arm(bc_engine *engine, size_t source, size_t target) {
    if (source == target) return BC_OK;
    bc_status status = bc_engine_prepare_arms(engine);
    bc_engine_begin(engine); /* only for the allocations, after which nothing can fail */
    count_block(engine, target, -1);
    EACH_MODEL(model, engine) {
        if (status == BC_OK && bc_ridge_is_trained(model, source))
            status = bc_ridge_open_afresh(model, target, bc_ridge_rank(model, source));
    }
    bc_engine_finish(engine, status == BC_OK);
    if (status != BC_OK) return status;

    EACH_MODEL(model, engine) {
        if (bc_ridge_is_trained(model, source))
            bc_ridge_copy(model, target, model, source);
        else
            bc_ridge_drop(model, target);
    }
    count_block(engine, target, 1);
    bc_policy *policy = &engine->policy;
    if (has_lessons_by_features(policy, target))
        engine->rule->rebase(policy, target, bc_terms(policy->catalogue, source),
                             bc_terms(policy->catalogue, target), bc_engine_work(engine));
    return BC_OK;
}
