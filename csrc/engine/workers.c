/* Scratch for each thread that an engine uses. */
#include "engine/internal.h"

void bc_engine_free_workers(bc_engine *engine) {
    for (size_t i = 0; i < engine->n_workers; i++) bc_round_free(&engine->workers[i]);
    free(engine->workers);
    engine->workers = NULL;
    engine->n_workers = 0;
}

bc_status bc_engine_reserve_workers(bc_engine *engine, size_t count, size_t n_arms,
                                    size_t helper_arms) {
    if (count > engine->n_workers) {
        bc_engine_free_workers(engine);
        engine->workers = calloc(count, sizeof *engine->workers);
        if (!engine->workers) return BC_NO_MEMORY;
        engine->n_workers = count;
    }
    size_t n_views = engine->policy.stages.count ? BC_MAX_VIEWS : 1;
    for (size_t i = 0; i < count; i++) {
        bc_round *round = &engine->workers[i];
        if (bc_round_reserve(round, i ? helper_arms : n_arms, engine->layout, &engine->policy.shape,
                             n_views) != BC_OK)
            return BC_NO_MEMORY;
        round->workers = round;
        round->n_workers = i ? 1 : count;
    }
    return BC_OK;
}
