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
}

void bc_engine_swap_journal(bc_engine *engine) {
    swap_states(engine);
    EACH_MODEL(model, engine) bc_ridge_swap_journal(model);
}
