/* The order in which a batch's rounds are answered, and on which threads.
 *
 * The first few are answered one by one, which shows what the rest will be like. Where the layout
 * allows, the rest have their means precomputed, and their widths too if many were needed. If few
 * random draws were needed, threads answer them out of order, and guess tails for a round's first
 * coin. That coin is tossed in its turn, and on heads, or if the round needs another draw, it is
 * answered again. So answers and draws do not depend on the number of threads. */
#include "engine/internal.h"
#include "search/precompute.h"

/* Rounds that threads share at a time. */
#define GROUP_ROUNDS (100 * BC_ROW_BLOCK)

#define UNANSWERED (-1)

typedef struct {
    bc_engine *engine;
    const bc_batch *batch;
    size_t round_size; /* numbers in x */
    bc_precomputer precomputer;
    bc_scaling scaling;
    size_t bad_round;

    size_t first, last, step; /* the group, and the rounds in each of its tasks */
    double *risk; /* for each round, the chance that its guess is wrong, or UNANSWERED */
} batch_job;

static bc_status answer(const batch_job *job, bc_round *round, size_t index) {
    return bc_engine_answer_round(job->engine, round, job->batch, index,
                                  job->batch->x + index * job->round_size);
}

/* To be called for each round from `first` in turn. */
static void precompute(const batch_job *job, size_t thread, size_t first, size_t index,
                       size_t last) {
    if (job->precomputer.model)
        bc_precompute(&job->precomputer, thread, &job->engine->workers[thread],
                      job->batch->x + first * job->round_size, index - first, last - first);
}

static bool chooses(const bc_batch *batch) { return batch->question == BC_SLATES; }

static bc_status answer_in_order(batch_job *job, size_t first, size_t last) {
    const bc_batch *batch = job->batch;
    bc_round *round = job->engine->workers;
    bc_status status = BC_OK;
    bool scores_first = chooses(batch) ? job->engine->explore == 0 : batch->question == BC_SCORES;
    round->draws_early = batch->n_rounds > 1 && scores_first;
    for (size_t index = first; index < last && status == BC_OK; index++) {
        precompute(job, 0, first, index, last);
        status = answer(job, round, job->bad_round = index);
    }
    round->precomputed.model = NULL;
    round->draws_early = false;
    return status;
}

static void answer_out_of_order(void *data, size_t task, size_t thread) {
    const batch_job *job = data;
    bc_round *round = &job->engine->workers[thread];
    size_t first = job->first + task * job->step, last = bc_min(first + job->step, job->last);
    round->concurrent = true;
    for (size_t index = first; index < last; index++) {
        round->random =
            (bc_random){.first_wins = job->engine->random.first_wins, .next_coin = BC_TAILS};
        precompute(job, thread, first, index, last);
        bool answered = answer(job, round, index) == BC_OK &&
                        round->random.draws == (round->random.next_coin == BC_FAIR);
        job->risk[index - job->first] = answered ? round->random.chance : UNANSWERED;
    }
    round->precomputed.model = NULL;
    round->concurrent = false;
}

static bc_status answer_with_threads(batch_job *job, size_t first, size_t last) {
    bc_engine *engine = job->engine;
    double risk[GROUP_ROUNDS];
    double cost = bc_round_cost(engine, bc_offer_size(job->batch->offer));
    size_t per_task = 1 + (size_t)((double)bc_tuning.threaded_decision / 4 / cost);
    job->step = job->precomputer.model ? bc_round_up(per_task, BC_ROW_BLOCK) : per_task;
    job->first = first;
    job->last = last;
    job->risk = risk;
    bc_count(&bc_counts.threaded_rounds, last - first);
    bc_parallel(answer_out_of_order, job, bc_ceil_div(last - first, job->step),
                engine->workers->n_workers);

    bc_random *random = &engine->workers->random;
    *random = engine->random;
    for (size_t index = first; index < last; index++) {
        double chance = risk[index - first];
        bc_count(&bc_counts.guessed_coins, chance > 0);
        if (chance == 0 || (chance > 0 && !bc_draw_heads(random, chance))) continue;
        if (chance > 0) random->next_coin = BC_HEADS;
        bc_status status = answer(job, engine->workers, job->bad_round = index);
        if (status != BC_OK) return status;
    }
    return BC_OK;
}

/* Precomputed rounds and threads leave the bounds alone, so their widths are noted beforehand. */
static void note_widths_ahead(bc_engine *engine, const bc_batch *batch) {
    const bc_layout *layout = engine->layout;
    size_t count = batch->n_rounds * layout->rows_in_round(bc_offer_size(batch->offer)) /
                   bc_tuning.precomputed_gain;
    bool together = layout->grain(engine->policy.shape.kernels) > 1;
    EACH_MODEL(model, engine) {
        for (size_t block = 0; block < model->n_blocks && !bc_ridge_is_blank(model); block++)
            bc_ridge_note_widths(model, block, count, together, &engine->workers->work);
    }
}

static bc_status answer_all(batch_job *job) {
    bc_engine *engine = job->engine;
    const bc_batch *batch = job->batch;
    size_t n_rounds = batch->n_rounds, sample = bc_min(n_rounds, bc_tuning.sample_rounds);
    size_t n_arms = bc_offer_size(batch->offer);
    size_t n_threads = bc_threads_to_decide((double)n_rounds * bc_round_cost(engine, n_arms));
    bc_status status =
        bc_engine_reserve_workers(engine, n_threads, n_arms, n_rounds > sample ? n_arms : 0);
    if (status != BC_OK) return status;

    bc_round *own = engine->workers;
    /* Both ways of working ahead pass over every block. */
    bool ahead = n_arms * bc_tuning.precomputed_gain >= engine->policy.models->n_blocks;
    if (ahead && n_rounds > sample && chooses(batch) && engine->rule->uses_widths)
        note_widths_ahead(engine, batch);
    own->random = engine->random;
    own->widths_taken = 0;
    status = answer_in_order(job, 0, sample);
    if (status != BC_OK || n_rounds == sample) return status;

    if (ahead && n_rounds >= 2 * sample && engine->layout->precomputes) {
        bool widths = own->widths_taken * bc_tuning.precomputed_gain > sample * batch->offer.n_arms;
        job->scaling = own->scaling;
        status = bc_precomputer_init(&job->precomputer, engine->policy.models,
                                     own->standardises ? &job->scaling : NULL, widths, n_threads);
        if (status != BC_OK) return status;
    }
    size_t repeats = own->random.draws - bc_min(own->random.coins, sample);
    if (n_threads == 1 || 2 * repeats > sample) return answer_in_order(job, sample, n_rounds);

    for (size_t first = sample; first < n_rounds && status == BC_OK; first += GROUP_ROUNDS)
        status = answer_with_threads(job, first, bc_min(first + GROUP_ROUNDS, n_rounds));
    return status;
}

static bc_status answer_batch(bc_engine *engine, const bc_batch *batch, size_t *bad_round) {
    batch_job job = {
        .engine = engine, .batch = batch, .round_size = bc_round_size(engine, batch->offer.n_arms)};
    bc_status status = answer_all(&job);
    bc_precomputer_free(&job.precomputer);
    *bad_round = job.bad_round;
    return status;
}

/* Joins small rounds into larger ones. Returns how many rounds it answered, which stops short of
 * any that is at fault. */
static size_t estimate_joined(bc_engine *engine, bc_batch joined) {
    size_t size = bc_tuning.joined_arms / joined.offer.n_arms, bad_round = 0;
    if (size < 2 || joined.n_rounds < size) return 0;
    joined.n_rounds /= size;
    joined.offer.n_arms *= size;
    bc_count(&bc_counts.joined_rounds, size * joined.n_rounds);
    return size *
           (answer_batch(engine, &joined, &bad_round) == BC_OK ? joined.n_rounds : bad_round);
}

bc_status bc_engine_answer(bc_engine *engine, const bc_batch *batch, size_t *bad_round) {
    bool estimates = batch->question == BC_MEANS || batch->question == BC_ESTIMATES;
    if (!estimates || !engine->layout->joins_rounds || batch->offer.listed)
        return answer_batch(engine, batch, bad_round);

    size_t done = estimate_joined(engine, *batch);
    bc_batch rest = *batch;
    rest.n_rounds -= done;
    rest.x += done * bc_round_size(engine, batch->offer.n_arms);
    rest.values += done * batch->offer.n_arms;
    if (rest.widths) rest.widths += done * batch->offer.n_arms;
    bc_status status = answer_batch(engine, &rest, bad_round);
    *bad_round += done;
    return status;
}
