#include "policy/policy.h"

static bc_status check_outcome(double reward, double weight) {
    if (!bc_valid_reward(reward)) return BC_BAD_REWARD;
    return bc_valid_weight(weight) ? BC_OK : BC_BAD_WEIGHT;
}

static bc_status learn_plainly(bc_ridge *model, bc_work *work, size_t block, double reward,
                               double weight) {
    if (bc_ridge_open(model, block) != BC_OK) return BC_NO_MEMORY;
    bc_ridge_learn(model, block, work, reward, weight);
    model->block[block].rows++;
    return BC_OK;
}

static void count_row(double *tally, double reward, double weight) {
    tally[BC_TALLY_UPDATES] += 1;
    tally[BC_TALLY_WEIGHT] += weight;
    tally[BC_TALLY_REWARD_WEIGHT] += weight;
    tally[BC_TALLY_REWARD_SUM] += weight * reward;
    tally[BC_TALLY_REWARD_SQUARES] += weight * reward * reward;
}

static bc_work *own_work(bc_policy *policy) {
    bool ready = policy->team && policy->team->work.shape;
    return ready || bc_policy_gather_team(policy, 1, 0, 0) == BC_OK ? &policy->team->work : NULL;
}

bc_status bc_policy_update(bc_policy *policy, const double *x, bc_index block, double reward,
                           double weight) {
    bc_work *work = own_work(policy);
    if (!work) return BC_NO_MEMORY;
    if (!bc_work_load(work, x)) return BC_BAD_FEATURES;
    bc_status status = check_outcome(reward, weight);
    if (status != BC_OK || block == BC_SKIP || weight == 0) return status;

    if (policy->rule->learn)
        status = policy->rule->learn(policy, work, (size_t)block, reward);
    else
        status = learn_plainly(policy->models, work, (size_t)block, reward, weight);
    if (status == BC_OK) count_row(policy->tally, reward, weight);
    return status;
}

static bc_status update_each(bc_policy *policy, const bc_table *table, bool only_check,
                             size_t *bad_row) {
    for (size_t row = 0; row < table->count; row++) {
        bc_status status = bc_policy_update(policy, table->x + row * policy->widest.n_features,
                                            only_check ? BC_SKIP : bc_table_block(table, row),
                                            table->rewards[row], bc_table_weight(table, row));
        *bad_row = row;
        if (status != BC_OK) return status;
    }
    return BC_OK;
}

/* Counts the rows, and checks all that the bulk update will not read. */
static bool count_table(bc_policy *policy, const bc_table *table, bc_work *work) {
    double counts[BC_TALLY_COMMON] = {0};
    for (size_t row = 0; row < table->count; row++) {
        double weight = bc_table_weight(table, row);
        if (check_outcome(table->rewards[row], weight) != BC_OK) return false;
        if (bc_table_block(table, row) != BC_SKIP)
            count_row(counts, table->rewards[row], weight);
        else if (!bc_work_load(work, table->x + row * policy->widest.n_features))
            return false;
    }
    for (size_t i = 0; i < BC_TALLY_COMMON; i++) policy->tally[i] += counts[i];
    return true;
}

bc_status bc_policy_update_many(bc_policy *policy, const bc_table *table, size_t *bad_row) {
    if (policy->rule->learn || !bc_worth_bulk(policy->models, table->count))
        return update_each(policy, table, false, bad_row);
    bc_work *work = own_work(policy);
    if (!work) return BC_NO_MEMORY;
    bc_status status = count_table(policy, table, work)
                           ? bc_ridge_learn_table(policy->models, table)
                           : BC_BAD_FEATURES;
    /* The bulk update goes by arm, so it does not know which bad row came first. */
    return status == BC_BAD_FEATURES ? update_each(policy, table, true, bad_row) : status;
}
