/* All or nothing, over the declared state and every model. */
#include "engine/internal.h"

static void swap_states(bc_engine *engine) {
    bc_state_swap(&engine->stats);
    bc_state_swap(&engine->state);
}

void bc_engine_begin(bc_engine *engine) {
    bc_state_begin(&engine->stats);
    bc_state_begin(&engine->state);
    EACH_MODEL(model, engine) bc_ridge_begin(model);
}

void bc_engine_finish(bc_engine *engine, bool keep_changes) {
    if (!keep_changes) swap_states(engine);
    EACH_MODEL(model, engine) bc_ridge_finish(model, keep_changes);
    bc_engine *before = engine->before;
    if (!before) return;
    engine->before = NULL;
    if (!keep_changes) BC_SWAP(bc_engine, *engine, *before);
    bc_engine_free(before);
    free(before);
}

void bc_engine_swap_journal(bc_engine *engine) {
    bc_engine *before = engine->before;
    if (before) {
        BC_SWAP(bc_engine, *engine, *before);
        BC_SWAP(bc_engine *, engine->before, before->before);
        return;
    }
    swap_states(engine);
    EACH_MODEL(model, engine) bc_ridge_swap_journal(model);
}
