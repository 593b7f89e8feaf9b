/* Each question about one round, from the rule's scores and its one statement of its choice. */
#include "engine/internal.h"

static bool open_view(const bc_engine *engine, bc_round *round) {
    if (engine->rule->open) return engine->rule->open(&engine->policy, round);
    return bc_view_open(round->views, engine->policy.models, round->offered, round->n_offered);
}

bc_status bc_engine_open_round(const bc_engine *engine, bc_round *round, const double *x,
                               bc_offer offer, bc_slots slots) {
    assert(offer.listed || engine->policy.n_gaps == 0);
    round->standardises =
        engine->rule->scaling && engine->rule->scaling(&engine->policy, &round->scaling);
    bc_status status = bc_round_start(round, x, offer);
    if (status != BC_OK) return status;
    if (engine->policy.catalogue && slots.k && round->offered == round->buffers.everyone) {
        size_t count = engine->rule->shortlist(&engine->policy, round, slots.k);
        if (count) bc_round_narrow(round, count, slots.slate, slots.slate ? slots.k : 0);
    }
    return open_view(engine, round) ? BC_OK : BC_BAD_FEATURES;
}

bool bc_engine_choose(const bc_engine *engine, bc_round *round, bc_outcome *outcome) {
    assert(outcome->k > 0 && !outcome->chances);
    outcome->round = round;
    outcome->arm = BC_SKIP;
    bc_choice choice = {outcome, 1};
    bool explores =
        engine->explore > 0 && !outcome->trace && bc_draw_heads(&round->random, engine->explore);
    if (explores) {
        bc_round_widen(round);
        bc_play_uniform(choice, round);
    } else {
        engine->rule->choose(&engine->policy, round, choice);
    }
    assert(outcome->arm != BC_SKIP);
    return explores;
}

/* After the rule has chosen. Only the way down the stages leaves no scores, and a narrowed view. */
static void restore_scores(const bc_engine *engine, bc_round *round, size_t k) {
    if (!engine->policy.stages.count) return;
    open_view(engine, round);
    engine->rule->score(&engine->policy, round, k);
}

/* The arm that is selected, then the others by their scores or, if that explored, uniformly. */
static inline bc_luck draw_slate(const bc_engine *engine, bc_round *round, size_t k,
                                 int64_t *slate) {
    size_t found = bc_min(k, round->n_offered), draws = round->random.draws + (engine->explore > 0);
    bc_outcome outcome = {.k = found};
    bool explored = bc_engine_choose(engine, round, &outcome);
    slate[0] = outcome.arm;
    for (size_t slot = found; slot < k; slot++) slate[slot] = -1;
    if (found > 1 && explored) {
        bc_fill_uniformly(round, found, slate);
    } else if (found > 1) {
        restore_scores(engine, round, found);
        bc_fill_by_score(round->views, found, slate);
    }
    return explored ? BC_EXPLORED : round->random.draws > draws ? BC_DRAWN : BC_CERTAIN;
}

/* Adds n_draws times the chances with which draw_slate fills the slots. */
static void add_chances(const bc_engine *engine, bc_round *round, const bc_slots *slots,
                        size_t n_draws) {
    assert(slots->k <= round->n_offered);
    bc_add_uniform_chances(slots, round, engine->explore * (double)n_draws);
    double *first = memset(round->buffers.chance, 0, round->n_offered * sizeof *first);
    bc_outcome outcome = {
        .round = round, .k = slots->k, .chances = first, .slots = slots, .n_draws = n_draws};
    bc_choice choice = {&outcome, (1 - engine->explore) * (double)n_draws};
    if (!bc_is_live(choice)) return;
    engine->rule->choose(&engine->policy, round, choice);
    if (outcome.filled_slots) return;
    bc_add_first_chances(slots, round, first);
    if (slots->k == 1) return;
    restore_scores(engine, round, slots->k);
    bc_add_later_chances(slots, round->views, first);
}

static void report(const bc_engine *engine, const double *values, size_t count, double *out) {
    double level = bc_engine_level(engine);
    for (size_t i = 0; i < count; i++) out[i] = level + values[i];
}

static bc_offer offer_in_round(const bc_batch *batch, size_t index) {
    bc_offer offer = batch->offer;
    if (offer.mask) offer.mask += index * batch->mask_stride;
    if (batch->starts) {
        offer.listed += batch->starts[index];
        offer.n_listed = (size_t)(batch->starts[index + 1] - batch->starts[index]);
    }
    return offer;
}

bc_status bc_engine_answer_round(const bc_engine *engine, bc_round *round, const bc_batch *batch,
                                 size_t index, const double *x) {
    assert(!batch->sparse || batch->n_rounds == 1);
    round->sparse = batch->sparse;
    const int64_t *slate = batch->question == BC_CHANCES ? batch->arms : NULL;
    bc_slots slots = {slate || batch->question == BC_SLATES ? batch->k : 0, .slate = slate};
    bc_status status = bc_engine_open_round(engine, round, x, offer_in_round(batch, index), slots);
    if (status != BC_OK) return status;

    size_t count = round->n_offered, at = index * count;
    switch (batch->question) {
    case BC_SLATES: {
        bc_luck luck = draw_slate(engine, round, batch->k, batch->arms + index * batch->k);
        if (batch->luck) batch->luck[index] = luck;
        break;
    }
    case BC_ESTIMATES:
        bc_view_exact_widths(round->views);
        memcpy(batch->widths + at, round->views->width, count * sizeof(double));
        /* fall through */
    case BC_MEANS: report(engine, round->views->mean, count, batch->values + at); break;
    case BC_SCORES:
        engine->rule->score(&engine->policy, round, count);
        report(engine, round->buffers.score, count, batch->values + at);
        break;
    case BC_CHANCES:
        assert(batch->n_rounds == 1);
        add_chances(engine, round, &(bc_slots){batch->k, batch->arms, batch->values},
                    batch->n_draws);
        break;
    }
    return BC_OK;
}
