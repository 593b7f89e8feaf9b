/* Forgetting and merging: each model on its own, then the stats, then the rule's state. */
#include "engine/internal.h"

/* Multiply-adds between two polls. */
#define SLICE 0x1p31

/* Merges `from` into these blocks or, if it is NULL, forgets by the factor. */
static bc_status reweigh(const bc_engine *engine, bc_ridge *model, double factor,
                         const bc_ridge *from, const bc_index *blocks, bc_poll poll) {
    assert(model->journaling && !engine->rule->only_stages);
    size_t total = (from ? from : model)->n_blocks;
    size_t step = 1 + (size_t)(SLICE / bc_round_cost(engine, 16 * model->shape.dim));
    if (bc_ridge_is_blank(from ? from : model)) return BC_OK;
    for (size_t first = 0; first < total; first += step) {
        size_t count = bc_min(step, total - first);
        bc_status status = from ? bc_ridge_merge(model, blocks + first, from, first, count)
                                : bc_ridge_forget(model, first, count, factor);
        if (status != BC_OK) return status;
        if (poll()) return BC_INTERRUPTED;
    }
    return BC_OK;
}

static bc_status prepare(bc_engine *engine, bc_policy *other) {
    return engine->rule->before_reweigh ? engine->rule->before_reweigh(&engine->policy, other)
                                        : BC_OK;
}

bc_status bc_engine_forget(bc_engine *engine, double factor, bc_poll poll) {
    if (prepare(engine, NULL) != BC_OK) return BC_NO_MEMORY;
    EACH_MODEL(model, engine) {
        bc_status status = reweigh(engine, model, factor, NULL, NULL, poll);
        if (status != BC_OK) return status;
    }
    bc_stats_forget(engine->policy.stats, factor);
    bc_ridge *first = engine->policy.models;
    for (size_t block = 0; block < first->n_blocks; block++)
        for (size_t i = 0; i < BC_ARM_SUMS && bc_ridge_is_trained(first, block); i++)
            bc_arm_sums(engine->policy.stats, first, block)[i] *= factor;
    return engine->rule->after_forget ? engine->rule->after_forget(&engine->policy, factor) : BC_OK;
}

/* The share of the other's updates that were not for skipped arms. */
static double merged_share(const bc_policy *other, const bc_index *blocks) {
    double skipped = 0, updates = other->stats->updates;
    for (size_t block = 0; block < other->models->n_blocks; block++)
        if (blocks[block] == BC_SKIP) skipped += (double)bc_ridge_rows(other->models, block);
    return skipped < updates ? 1 - skipped / updates : 0;
}

static void merge_arm_sums(bc_policy *policy, const bc_policy *other, const bc_index *blocks) {
    for (size_t from = 0; from < other->models->n_blocks; from++) {
        int64_t rows = bc_ridge_rows(other->models, from);
        if (blocks[from] == BC_SKIP || !rows) continue;
        if (bc_ridge_rows(policy->models, (size_t)blocks[from]) == rows) continue; /* a copy */
        double *sums = bc_arm_sums(policy->stats, policy->models, (size_t)blocks[from]);
        for (size_t i = 0; i < BC_ARM_SUMS; i++)
            sums[i] += bc_arm_sums(other->stats, other->models, from)[i];
    }
}

bc_status bc_engine_merge(bc_engine *engine, bc_engine *other, const bc_index *blocks,
                          bc_poll poll) {
    bc_policy *policy = &engine->policy;
    const bc_policy *from = &other->policy;
    assert(engine->rule == other->rule && policy->n_models == from->n_models && !from->n_gaps);
    if (prepare(engine, &other->policy) != BC_OK) return BC_NO_MEMORY;
    for (size_t i = 0; i < policy->n_models; i++) {
        bc_status status = reweigh(engine, &policy->models[i], 1, &from->models[i], blocks, poll);
        if (status != BC_OK) return status;
    }
    bc_stats_add(policy->stats, from->stats, merged_share(from, blocks));
    merge_arm_sums(policy, from, blocks);
    return engine->rule->after_merge ? engine->rule->after_merge(policy, from, blocks) : BC_OK;
}
