/* Each question about one round, from the rule's scores and its one statement of its choice. */
#include "engine/internal.h"
#include "search/ranking.h"

static bool open_view(const bc_engine *engine, bc_round *round) {
    if (engine->rule->open) return engine->rule->open(&engine->policy, round);
    return bc_view_open(round->views, engine->policy.models, round->offered, round->n_offered);
}

bc_status bc_engine_open_round(const bc_engine *engine, bc_round *round, const double *x,
                               size_t n_arms, const uint8_t *mask) {
    assert(engine->policy.n_gaps == 0);
    bc_status status = bc_round_start(round, x, n_arms, mask);
    return status != BC_OK ? status : open_view(engine, round) ? BC_OK : BC_BAD_FEATURES;
}

void bc_engine_choose(const bc_engine *engine, bc_round *round, bc_outcome *outcome) {
    assert(outcome->k > 0 && outcome->n_draws > 0);
    outcome->random = &round->random;
    outcome->arm = BC_SKIP;
    bc_choice choice = {outcome, (double)outcome->n_draws};
    if (engine->explore > 0 && !outcome->trace) {
        bc_coin explore = bc_toss(choice, engine->explore);
        bc_play_uniform(explore.heads, round);
        choice = explore.tails;
    }
    outcome->explored = !bc_is_live(choice);
    if (!outcome->explored) engine->rule->choose(&engine->policy, round, choice);
    assert(outcome->chances || outcome->arm != BC_SKIP);
}

static inline bc_outcome select_arm(const bc_engine *engine, bc_round *round, size_t k) {
    bc_outcome outcome = {.k = k, .n_draws = 1};
    bc_engine_choose(engine, round, &outcome);
    return outcome;
}

/* The arm that is selected, then the others by their scores. */
static void rank(const bc_engine *engine, bc_round *round, size_t k, int64_t *arms) {
    size_t found = bc_min(k, round->n_offered), position = 0;
    bc_outcome outcome = select_arm(engine, round, found);
    arms[0] = outcome.arm;
    for (size_t i = found; i < k; i++) arms[i] = -1;
    if (found == 1) return;
    bool narrowed = engine->policy.stages.count; /* by the way down */
    if (narrowed) open_view(engine, round);
    if (narrowed || outcome.explored) engine->rule->score(&engine->policy, round, found);
    while (round->offered[position] != arms[0]) position++;
    round->buffers.score[position] = -INFINITY;
    const bc_index *rest = bc_rank(round->views, found - 1);
    for (size_t i = 1; i < found; i++) arms[i] = round->offered[rest[i - 1]];
}

static void report(const bc_engine *engine, const double *values, size_t count, double *out) {
    double level = bc_engine_level(engine);
    for (size_t i = 0; i < count; i++) out[i] = level + values[i];
}

bc_status bc_engine_answer_round(const bc_engine *engine, bc_round *round, const bc_batch *batch,
                                 size_t index, const double *x) {
    const uint8_t *mask = batch->masks ? batch->masks + index * batch->mask_stride : NULL;
    size_t n_arms = batch->n_arms, at = index * n_arms;
    assert(!batch->sparse || batch->n_rounds == 1);
    round->sparse = batch->sparse;
    bc_status status = bc_engine_open_round(engine, round, x, n_arms, mask);
    if (status != BC_OK) return status;

    switch (batch->question) {
    case BC_SELECT: {
        bc_outcome outcome = select_arm(engine, round, 1);
        batch->arms[index] = outcome.arm;
        if (batch->explored) batch->explored[index] = outcome.explored;
        break;
    }
    case BC_RANK: rank(engine, round, batch->k, batch->arms + index * batch->k); break;
    case BC_ESTIMATES:
        bc_view_exact_widths(round->views);
        memcpy(batch->widths + at, round->views->width, n_arms * sizeof(double));
        /* fall through */
    case BC_MEANS:
        assert(!mask);
        report(engine, round->views->mean, n_arms, batch->values + at);
        break;
    case BC_SCORES:
        assert(!mask);
        engine->rule->score(&engine->policy, round, n_arms);
        report(engine, round->buffers.score, n_arms, batch->values + at);
        break;
    case BC_CHANCES: {
        bc_outcome outcome = {.k = 1, .n_draws = batch->n_draws, .chances = batch->values + at};
        bc_engine_choose(engine, round, &outcome);
        break;
    }
    }
    return BC_OK;
}
