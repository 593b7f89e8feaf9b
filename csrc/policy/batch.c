/* Many rounds in one call.
 *
 * The first few are answered one by one, which shows what the rest will be like. Per-arm rounds
 * then get their means a tile at a time, and their widths too if many were needed. If no random
 * draw was needed, threads answer the rest out of order, and leave any round that does need one to
 * be answered in its turn. So answers and draws do not depend on the number of threads. */
#include <string.h>

#include "base/parallel.h"
#include "choice/ranking.h"
#include "choice/tile.h"
#include "policy/policy.h"

#define SAMPLE_ROUNDS 8

/* Rounds that threads share at a time. */
#define GROUP_ROUNDS (100 * BC_ROW_BLOCK)

/* A width in a tile is about this many times cheaper than one alone. */
#define TILE_GAIN 5

/* Arms that are enough to hide the overhead of a round. */
#define JOINED_ARMS 256

typedef struct {
    bc_policy *policy;
    const bc_batch *batch;
    size_t round_size; /* numbers in x */
    bc_tiling tiling;  /* its model is NULL if there are no tiles */
    size_t bad_round;

    size_t first, last, step; /* the group, and the rounds in each of its tasks */
    bool *answered;
} batch_job;

static void rank(bc_policy *policy, bc_round *round, size_t depth, int64_t *arms) {
    size_t found = bc_min(depth, round->n_offered), position = 0;
    arms[0] = policy->rule->select(policy, round, found);
    for (size_t i = found; i < depth; i++) arms[i] = -1;
    if (found == 1) return;
    if (policy->ladder.n_stages) { /* the way down has thinned the view */
        bc_policy_open_view(policy, round);
        policy->rule->score(policy, round, found);
    }
    while (round->offered[position] != arms[0]) position++;
    round->score[position] = -INFINITY;
    const bc_index *rest = bc_rank(round->views, found - 1);
    for (size_t i = 1; i < found; i++) arms[i] = round->offered[rest[i - 1]];
}

static void report(const bc_policy *policy, const double *values, size_t count, double *out) {
    double origin = policy->tally[BC_TALLY_ORIGIN];
    for (size_t i = 0; i < count; i++) out[i] = origin + values[i];
}

static bc_status answer(const batch_job *job, bc_round *round, size_t index) {
    bc_policy *policy = job->policy;
    const bc_batch *batch = job->batch;
    const uint8_t *mask = batch->masks ? batch->masks + index * batch->mask_stride : NULL;
    size_t n_arms = batch->n_arms, at = index * n_arms;
    bc_status status =
        bc_policy_open_round(policy, round, batch->x + index * job->round_size, n_arms, mask);
    if (status != BC_OK) return status;

    switch (batch->question) {
    case BC_SELECT: batch->arms[index] = policy->rule->select(policy, round, 1); break;
    case BC_RANK: rank(policy, round, batch->depth, batch->arms + index * batch->depth); break;
    case BC_ESTIMATES:
        bc_view_exact_widths(round->views);
        memcpy(batch->widths + at, round->views->width, n_arms * sizeof(double));
        /* fall through */
    case BC_MEANS: report(policy, round->views->mean, n_arms, batch->values + at); break;
    case BC_SCORES:
        policy->rule->score(policy, round, n_arms);
        report(policy, round->score, n_arms, batch->values + at);
        break;
    case BC_CHANCES: policy->rule->chances(policy, round, batch->depth, batch->values + at); break;
    }
    return BC_OK;
}

/* To be called for each round from `first` in turn. */
static void point_at_tile(const batch_job *job, size_t worker, size_t first, size_t index,
                          size_t last) {
    if (job->tiling.model)
        bc_tiling_point(&job->tiling, worker, &job->policy->team[worker],
                        job->batch->x + first * job->round_size, index - first, last - first);
}

/* Drawing before the rows are checked saves a pass over them. */
static bool can_draw_first(const bc_policy *policy, const bc_batch *batch) {
    bc_question asked = batch->question;
    return policy->rule->draw && !policy->widest.per_arm && batch->n_rounds > 1 &&
           (asked == BC_SELECT || asked == BC_RANK || asked == BC_SCORES);
}

static bc_status answer_in_order(batch_job *job, size_t first, size_t last) {
    bc_round *round = job->policy->team;
    bc_status status = BC_OK;
    round->draws_first = can_draw_first(job->policy, job->batch);
    for (size_t index = first; index < last && status == BC_OK; index++) {
        point_at_tile(job, 0, first, index, last);
        status = answer(job, round, job->bad_round = index);
    }
    round->tiled.model = NULL;
    round->draws_first = false;
    return status;
}

static void answer_out_of_order(void *data, size_t task, size_t worker) {
    const batch_job *job = data;
    bc_round *round = &job->policy->team[worker];
    size_t first = job->first + task * job->step, last = bc_min(first + job->step, job->last);
    round->concurrent = true;
    for (size_t index = first; index < last; index++) {
        round->random = (bc_random){.first_wins = job->policy->random.first_wins};
        point_at_tile(job, worker, first, index, last);
        job->answered[index - job->first] =
            answer(job, round, index) == BC_OK && !round->random.wanted;
    }
    round->tiled.model = NULL;
    round->concurrent = false;
}

static bc_status answer_with_threads(batch_job *job, size_t first, size_t last) {
    bc_policy *policy = job->policy;
    bool answered[GROUP_ROUNDS];
    size_t per_task = 1 + (size_t)(BC_TEAM_COST / 4 / bc_round_cost(policy, job->batch->n_arms));
    job->step = job->tiling.model ? bc_round_up(per_task, BC_ROW_BLOCK) : per_task;
    job->first = first;
    job->last = last;
    job->answered = answered;
    bc_parallel(answer_out_of_order, job, bc_ceil_div(last - first, job->step),
                policy->team->team_size);

    policy->team->random = policy->random;
    for (size_t index = first; index < last; index++) {
        if (answered[index - first]) continue;
        bc_status status = answer(job, policy->team, job->bad_round = index);
        if (status != BC_OK) return status;
    }
    return BC_OK;
}

/* Tiles and threads leave ceilings alone, so they are charged for beforehand. */
static void charge_ahead(bc_policy *policy, size_t n_rounds, size_t n_arms) {
    size_t widths = (policy->widest.per_arm ? n_rounds : n_rounds * n_arms) / TILE_GAIN;
    for (bc_ridge *model = policy->models; model < policy->models + policy->n_models; model++)
        for (size_t block = 0; block < model->n_blocks && !bc_ridge_is_blank(model); block++)
            if (model->factor[block]) bc_ridge_charge(model, block, widths, &policy->team->work);
}

static bc_status answer_all(batch_job *job) {
    bc_policy *policy = job->policy;
    const bc_batch *batch = job->batch;
    size_t n_rounds = batch->n_rounds, sample = bc_min(n_rounds, SAMPLE_ROUNDS);
    bool large = (double)n_rounds * bc_round_cost(policy, batch->n_arms) >= BC_TEAM_COST;
    size_t size = large ? bc_thread_limit() : 1;
    bc_status status =
        bc_policy_gather_team(policy, size, batch->n_arms, n_rounds > sample ? batch->n_arms : 0);
    if (status != BC_OK) return status;

    bc_round *own = policy->team;
    bool chooses = batch->question == BC_SELECT || batch->question == BC_RANK;
    if (n_rounds > sample && chooses && policy->rule->uses_widths)
        charge_ahead(policy, n_rounds, batch->n_arms);
    own->random = policy->random;
    own->widths_taken = 0;
    status = answer_in_order(job, 0, sample);
    if (status != BC_OK || n_rounds == sample) return status;

    if (n_rounds >= 2 * sample && bc_can_tile(policy->models)) {
        bool widths = own->widths_taken * TILE_GAIN > sample * batch->n_arms;
        if (bc_tiling_init(&job->tiling, policy->models, widths, size) != BC_OK)
            return BC_NO_MEMORY;
    }
    bool needs_order = own->random.wanted || batch->question == BC_CHANCES;
    if (size == 1 || needs_order) return answer_in_order(job, sample, n_rounds);

    for (size_t first = sample; first < n_rounds && status == BC_OK; first += GROUP_ROUNDS)
        status = answer_with_threads(job, first, bc_min(first + GROUP_ROUNDS, n_rounds));
    return status;
}

static bc_status answer_batch(bc_policy *policy, const bc_batch *batch, size_t *bad_round) {
    size_t rows = policy->widest.per_arm ? 1 : batch->n_arms;
    batch_job job = {
        .policy = policy, .batch = batch, .round_size = rows * policy->widest.n_features};
    bc_status status = answer_all(&job);
    bc_tiling_free(&job.tiling);
    *bad_round = job.bad_round;
    return status;
}

/* A shared row's estimate does not depend on its round, so small rounds can be joined into larger
 * ones. Returns how many rounds it answered, which stops short of any that is at fault. */
static size_t estimate_joined(bc_policy *policy, bc_batch joined) {
    size_t size = JOINED_ARMS / joined.n_arms, bad_round = 0;
    if (size < 2 || joined.n_rounds < size) return 0;
    joined.n_rounds /= size;
    joined.n_arms *= size;
    return size *
           (answer_batch(policy, &joined, &bad_round) == BC_OK ? joined.n_rounds : bad_round);
}

bc_status bc_policy_answer(bc_policy *policy, const bc_batch *batch, size_t *bad_round) {
    if (policy->widest.per_arm || (batch->question != BC_MEANS && batch->question != BC_ESTIMATES))
        return answer_batch(policy, batch, bad_round);

    size_t done = estimate_joined(policy, *batch), rows = done * batch->n_arms;
    bc_batch rest = *batch;
    rest.n_rounds -= done;
    rest.x += rows * policy->widest.n_features;
    rest.values += rows;
    if (rest.widths) rest.widths += rows;
    bc_status status = answer_batch(policy, &rest, bad_round);
    *bad_round += done;
    return status;
}
