/* What the engine's files share. */
#ifndef BC_INTERNAL_H
#define BC_INTERNAL_H

#include "base/parallel.h"
#include "engine/engine.h"
#include "search/slates.h"

#define EACH_MODEL(model, engine)                   \
    for (bc_ridge *model = (engine)->policy.models; \
         model < (engine)->policy.models + (engine)->policy.n_models; model++)

static inline void bc_engine_add_features(bc_engine *engine, size_t first) {
    if (engine->rule->add_features) engine->rule->add_features(&engine->policy, first);
}

/* workers.c: scratch for each thread */

/* For `count` threads: the first for n_arms, and the others for helper_arms. */
bc_status bc_engine_reserve_workers(bc_engine *engine, size_t count, size_t n_arms,
                                    size_t helper_arms);
void bc_engine_free_workers(bc_engine *engine);

/* The calling thread's, or NULL if there is no memory for it. */
static inline bc_work *bc_engine_work(bc_engine *engine) {
    bool ready = engine->workers && engine->workers->work.shape;
    return ready || bc_engine_reserve_workers(engine, 1, 0, 0) == BC_OK ? &engine->workers->work
                                                                        : NULL;
}

/* For work of this many multiply-adds. */
static inline size_t bc_threads_to_decide(double cost) {
    return cost >= (double)bc_tuning.threaded_decision ? bc_thread_limit() : 1;
}

/* answer.c: one round, on one thread */

/* Starts a round and opens its first view, which checks all of its input. Unless slots.k is 0, only
 * a slate of that length will be asked for, or the chances of slots.slate. */
bc_status bc_engine_open_round(const bc_engine *engine, bc_round *round, const double *x,
                               bc_offer offer, bc_slots slots);

/* Selects an arm in an open round. Returns whether it explored, so that the rule had no say. */
bool bc_engine_choose(const bc_engine *engine, bc_round *round, bc_outcome *outcome);

/* The numbers in x for each round. */
static inline size_t bc_round_size(const bc_engine *engine, size_t n_arms) {
    return engine->layout->rows_in_round(n_arms) * engine->policy.shape.n_features;
}

/* Answers the batch's round at `index`, whose features are at x. */
bc_status bc_engine_answer_round(const bc_engine *engine, bc_round *round, const bc_batch *batch,
                                 size_t index, const double *x);

#endif
