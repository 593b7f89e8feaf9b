/* Learning rows, one by one or in bulk. */
#include "engine/internal.h"

/* Rewards look sorted from this many rows, if they go one way or their correlation is this many
 * standard errors. */
#define SHORTEST_SORTED 8
#define SORTED_ERRORS 4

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
static void add_sums(bc_policy *policy, size_t block, double weight, double sum, double squares) {
    if (!bc_ridge_is_trained(policy->models, block)) return;
    double *sums = bc_arm_sums(policy->stats, policy->models, block);
    sums[0] += weight;
    sums[1] += sum;
    sums[2] += squares;
}

static void add_to_arm(bc_policy *policy, size_t block, double reward, double weight) {
    add_sums(policy, block, weight, weight * reward, weight * reward * reward);
}

bc_status bc_engine_update(bc_engine *engine, const double *x, bc_index block, double reward,
                           double weight) {
    bc_policy *policy = &engine->policy;
    bc_work *work = bc_engine_work(engine);
    if (!work) return BC_NO_MEMORY;
    if (!bc_work_load(work, x)) return BC_BAD_FEATURES;
    bc_status status = check_outcome(reward, weight);
    if (status != BC_OK || block == BC_SKIP || weight == 0) return status;

    assert(weight == 1 || !engine->rule->only_stages);
    if (engine->rule->only_stages && bc_ridge_is_trained(policy->models, (size_t)block) &&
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

static bc_status update_row(bc_engine *engine, const bc_table *table, size_t row, bc_index block) {
    return bc_engine_update(engine, table->x + row * engine->policy.shape.n_features, block,
                            table->rewards[row], bc_table_weight(table, row));
}

static bc_status update_each(bc_engine *engine, const bc_table *table, size_t first,
                             bool only_check, size_t *bad_row) {
    bc_status status = BC_OK;
    for (size_t row = first; row < table->count && status == BC_OK; row++)
        status = update_row(engine, table, *bad_row = row,
                            only_check ? BC_SKIP : bc_table_block(table, row));
    return status;
}

/* Whether each reward tells too much about the next for the order to be chance. */
static bool looks_sorted(const double *rewards, size_t count) {
    double mean = 0, squares = 0, products = 0;
    size_t rises = 0, falls = 0;
    if (count < SHORTEST_SORTED) return false;
    for (size_t i = 0; i < count; i++) mean += rewards[i] / (double)count;
    for (size_t i = 1; i < count; i++) {
        squares += (rewards[i] - mean) * (rewards[i] - mean);
        products += (rewards[i] - mean) * (rewards[i - 1] - mean);
        rises += rewards[i] > rewards[i - 1];
        falls += rewards[i] < rewards[i - 1];
    }
    if (rises == 0 || falls == 0) return rises + falls > 0;
    return products * sqrt((double)count) > SORTED_ERRORS * squares;
}

/* Not by the policy's stream, which learning leaves alone. The constants are Knuth's. */
static void shuffle(uint64_t seed, size_t count, size_t *order) {
    for (size_t i = 0; i < count; i++) {
        seed = seed * 6364136223846793005u + 1442695040888963407u;
        size_t place = (size_t)((seed >> 32) * (i + 1) >> 32);
        order[i] = i;
        BC_SWAP(size_t, order[i], order[place]);
    }
}

/* A batch's order may be that of its arms or its rewards, which would look like drift. So its first
 * rows are shuffled if need be, and only they are compared with the past. */
static bc_status update_timed_rows(bc_engine *engine, bc_table table, size_t *bad_row) {
    if (!looks_sorted(table.rewards, table.count))
        return update_each(engine, &table, 0, false, bad_row);
    bc_status status = update_each(engine, &table, 0, true, bad_row);
    size_t order[BC_TIMED_ROWS];
    shuffle((uint64_t)engine->policy.stats->updates, table.count, order);
    for (size_t i = 0; i < table.count && status == BC_OK; i++)
        status = update_row(engine, &table, order[i], bc_table_block(&table, order[i]));
    return status;
}

static bc_status update_in_time(bc_engine *engine, const bc_table *table, size_t first,
                                size_t *bad_row) {
    bc_table timed = *table;
    timed.count = bc_min(table->count, BC_TIMED_ROWS - bc_min(first, BC_TIMED_ROWS));
    bc_status status = update_timed_rows(engine, timed, bad_row);
    engine->policy.timeless = true;
    if (status == BC_OK) status = update_each(engine, table, timed.count, false, bad_row);
    engine->policy.timeless = false;
    return status;
}

/* Counts the rows, and checks all that the bulk update will not read. */
static bool count_table(const bc_table *table, bc_work *work, bc_stats *counted) {
    bc_stats stats = {0};
    for (size_t row = 0; row < table->count; row++) {
        double weight = bc_table_weight(table, row);
        if (check_outcome(table->rewards[row], weight) != BC_OK) return false;
        if (bc_table_block(table, row) != BC_SKIP)
            bc_stats_add_row(&stats, table->rewards[row], weight);
        else if (!bc_work_load(work, table->x + row * work->shape->n_features))
            return false;
    }
    *counted = stats;
    return true;
}

static void add_to_arms(bc_policy *policy, bc_table table, const bc_stats *counted) {
    if (!table.blocks) {
        add_sums(policy, 0, counted->reward_weight, counted->reward_sum, counted->reward_squares);
        return;
    }
    for (size_t row = 0; row < table.count; row++) {
        bc_index block = bc_table_block(&table, row);
        if (block != BC_SKIP)
            add_to_arm(policy, (size_t)block, table.rewards[row], bc_table_weight(&table, row));
    }
}

bc_status bc_engine_update_many(bc_engine *engine, const bc_table *table, size_t first,
                                size_t *bad_row) {
    bc_policy *policy = &engine->policy;
    assert(policy->models->journaling);
    if (engine->rule->follows_time) return update_in_time(engine, table, first, bad_row);
    if (engine->rule->learn || !bc_worth_bulk(policy->models, table->count))
        return update_each(engine, table, 0, false, bad_row);
    bc_work *work = bc_engine_work(engine);
    if (!work) return BC_NO_MEMORY;
    bc_stats counted;
    bc_status status = count_table(table, work, &counted)
                           ? bc_ridge_learn_table(policy->models, table)
                           : BC_BAD_FEATURES;
    if (status == BC_OK) {
        bc_stats_add(policy->stats, &counted, 1);
        add_to_arms(policy, *table, &counted);
    }
    /* The bulk update goes by arm, so it does not know which bad row came first. */
    return status == BC_BAD_FEATURES ? update_each(engine, table, 0, true, bad_row) : status;
}
