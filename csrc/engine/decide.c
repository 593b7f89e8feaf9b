/* Calls about a single round, which skip the planning of a batch. */
#include "engine/internal.h"
#include "search/coefs.h"

static inline bc_status decide(bc_engine *engine, const double *x, const bc_sparse *sparse,
                               bc_offer offer, bc_random random, bc_outcome *outcome) {
    size_t n_arms = bc_offer_size(offer);
    size_t n_threads = bc_threads_to_decide(bc_round_cost(engine, n_arms));
    bool ready = n_threads == 1 && engine->workers && n_arms <= engine->workers->buffers.capacity;
    if (!ready && bc_engine_reserve_workers(engine, n_threads, n_arms, 0) != BC_OK)
        return BC_NO_MEMORY;
    bc_round *round = engine->workers;
    round->n_workers = n_threads;
    round->random = random;
    round->sparse = sparse;
    bc_status status =
        bc_engine_open_round(engine, round, x, offer, (bc_slots){.k = !outcome->trace});
    if (status == BC_OK) bc_engine_choose(engine, round, outcome);
    return status;
}

bc_status bc_engine_select(bc_engine *engine, const double *x, size_t n_arms, const uint8_t *mask,
                           bc_index *arm) {
    bc_outcome outcome = {.k = 1};
    bc_status status =
        decide(engine, x, NULL, (bc_offer){n_arms, .mask = mask}, engine->random, &outcome);
    *arm = outcome.arm;
    return status;
}

bool bc_engine_drew(const bc_engine *engine) {
    return engine->workers->random.draws != engine->random.draws;
}

bc_status bc_engine_explain(bc_engine *engine, const double *x, const bc_sparse *sparse,
                            bc_offer offer, const bc_trace *trace) {
    bc_outcome outcome = {.k = 1, .trace = trace};
    return decide(engine, x, sparse, offer, (bc_random){.generator = NULL}, &outcome);
}

bc_status bc_engine_draw_coef(bc_engine *engine, double *coef) {
    assert(engine->rule->bonus && engine->policy.n_gaps == 0);
    if (!bc_engine_work(engine)) return BC_NO_MEMORY;
    const bc_ridge *model = engine->policy.models;
    bc_bonus bonus = engine->rule->bonus(&engine->policy);
    engine->workers->random = engine->random;
    for (size_t block = 0; block < model->n_blocks; block++, coef += model->shape.dim)
        memcpy(coef,
               bc_draw_coef(engine->workers, model, block, bc_coef_scale(model, block, bonus)),
               model->shape.dim * sizeof *coef);
    return BC_OK;
}
