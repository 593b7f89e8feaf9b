/* Learning rows, one by one or in bulk. */
#include "engine/internal.h"

static bc_status check_outcome(double reward, double weight) {
    if (!bc_valid_reward(reward)) return BC_BAD_REWARD;
    return bc_valid_weight(weight) ? BC_OK : BC_BAD_WEIGHT;
}

static bc_status learn_plainly(bc_ridge *model, bc_work *work, size_t block, double reward,
                               double weight) {
    if (bc_ridge_open(model, block) != BC_OK) return BC_NO_MEMORY;
    bc_store_row(model, block, work, reward, weight);
    return BC_OK;
}

/* In a block that is open, unless it is untrained: a rule with only stages may have put the row in
 * another, and the arm's sums then start with a later row. */
static void add_to_arm(bc_policy *policy, size_t block, double reward, double weight) {
    if (!bc_ridge_is_trained(policy->models, block)) return;
    double *sums = bc_arm_sums(policy->stats, policy->models, block);
    sums[0] += weight;
    sums[1] += weight * reward;
    sums[2] += weight * reward * reward;
}

bc_status bc_engine_update(bc_engine *engine, const double *x, bc_index block, double reward,
                           double weight) {
    bc_policy *policy = &engine->policy;
    bc_work *work = bc_engine_work(engine);
    if (!work) return BC_NO_MEMORY;
    if (!bc_work_load(work, x)) return BC_BAD_FEATURES;
    bc_status status = check_outcome(reward, weight);
    if (status != BC_OK || block == BC_SKIP || weight == 0) return status;

    assert(weight == 1 || !engine->rule->counts_rows);
    if (!engine->rule->n_targets && bc_ridge_is_trained(policy->models, (size_t)block) &&
        bc_ridge_open(policy->models, (size_t)block) != BC_OK)
        return BC_NO_MEMORY;
    if (engine->rule->learn)
        status = engine->rule->learn(policy, work, (size_t)block, reward, weight);
    else
        status = learn_plainly(policy->models, work, (size_t)block, reward, weight);
    if (status != BC_OK) return status;
    bc_stats_add_row(policy->stats, reward, weight);
    add_to_arm(policy, (size_t)block, reward, weight);
    return BC_OK;
}

static bc_status update_each(bc_engine *engine, const bc_table *table, bool only_check,
                             size_t *bad_row) {
    for (size_t row = 0; row < table->count; row++) {
        bc_status status =
            bc_engine_update(engine, table->x + row * engine->policy.shape.n_features,
                             only_check ? BC_SKIP : bc_table_block(table, row), table->rewards[row],
                             bc_table_weight(table, row));
        *bad_row = row;
        if (status != BC_OK) return status;
    }
    return BC_OK;
}

/* Counts the rows, and checks all that the bulk update will not read. */
static bool count_table(bc_policy *policy, const bc_table *table, bc_work *work) {
    bc_stats stats = {0};
    for (size_t row = 0; row < table->count; row++) {
        double weight = bc_table_weight(table, row);
        if (check_outcome(table->rewards[row], weight) != BC_OK) return false;
        if (bc_table_block(table, row) != BC_SKIP)
            bc_stats_add_row(&stats, table->rewards[row], weight);
        else if (!bc_work_load(work, table->x + row * policy->shape.n_features))
            return false;
    }
    bc_stats_add(policy->stats, &stats, 1);
    return true;
}

bc_status bc_engine_update_many(bc_engine *engine, const bc_table *table, size_t *bad_row) {
    bc_policy *policy = &engine->policy;
    assert(policy->models->journaling);
    if (engine->rule->learn || !bc_worth_bulk(policy->models, table->count))
        return update_each(engine, table, false, bad_row);
    bc_work *work = bc_engine_work(engine);
    if (!work) return BC_NO_MEMORY;
    bc_status status = count_table(policy, table, work)
                           ? bc_ridge_learn_table(policy->models, table)
                           : BC_BAD_FEATURES;
    for (size_t row = 0; status == BC_OK && row < table->count; row++) {
        bc_index block = bc_table_block(table, row);
        if (block != BC_SKIP)
            add_to_arm(policy, (size_t)block, table->rewards[row], bc_table_weight(table, row));
    }
    /* The bulk update goes by arm, so it does not know which bad row came first. */
    return status == BC_BAD_FEATURES ? update_each(engine, table, true, bad_row) : status;
}

bc_status bc_engine_end_update_many(bc_engine *engine) {
    assert(engine->policy.models->journaling);
    if (!engine->rule->after_bulk_update) return BC_OK;
    bc_work *work = bc_engine_work(engine);
    return work ? engine->rule->after_bulk_update(&engine->policy, work) : BC_NO_MEMORY;
}
