/* GuardedLinUCB: the guide chooses, and the stages only veto. docs/algorithms.md numbers the steps.
 */
#include "rules/guide.h"

/* Once a stage's credit is spent, the chance that a round goes to an arm that it needs. */
#define FORCE_CHANCE (1.0 / 16)

/* In policy->tally, after the guide's. */
typedef struct {
    double spent; /* rows that were narrow here, and so taught the stage nothing */
    double log_det;
} stage_tally;

static stage_tally *tally_of(const bc_policy *policy, size_t stage) {
    return (stage_tally *)(bc_guide_of(policy) + 1) + stage;
}

static double score(bc_policy *policy, bc_round *round, size_t depth) {
    bc_view_widths_for(round->views, depth);
    return bc_view_scores(round->views, bc_guide_bonus(policy), depth);
}

/* Times a width, a bound on a stage's error (Abbasi-Yadkori et al., 2011). */
static double beta(const bc_policy *policy, size_t stage) {
    const bc_settings *given = &policy->settings;
    const bc_guide *guide = bc_guide_of(policy);
    double range = guide->highest - guide->lowest, offset = policy->tally[BC_TALLY_OFFSET];
    double noise = !isnan(given->noise) ? given->noise : range > 0 ? range / 2 : 1;
    double coef_square = isnan(given->theta_norm) ? bc_guide_coef_square(policy)
                                                  : given->theta_norm * given->theta_norm;
    double norm_square = coef_square + (double)bc_policy_n_blocks(policy) * offset * offset;
    double s = (double)stage + 1,
           ridge = fmax(policy->widest.ridge, policy->widest.intercept_ridge);
    return noise * sqrt(tally_of(policy, stage)->log_det + 2 * log(s * (s + 1) / given->delta)) +
           sqrt(ridge * norm_square);
}

/* Goes down while every survivor is narrow. Returns whether it stopped at a wide one. */
static bool descend(const bc_policy *policy, bc_descent *descent) {
    for (;; bc_descent_next(descent)) {
        if (descent->current->count == 1) return false;
        if (bc_view_any_wider(descent->current, bc_descent_threshold(descent))) return true;
        double bound = beta(policy, descent->stage);
        bc_descent_eliminate(descent, bound, 2 * bound * policy->ladder.thresholds[descent->stage]);
        if (descent->stage + 1 == policy->ladder.n_stages) return false;
    }
}

/* Wide arms that the stage before puts clearly above the guide's, in round->rivals. */
static size_t find_challengers(const bc_policy *policy, const bc_descent *descent,
                               bc_index guided) {
    bc_view *before = descent->previous;
    if (!before) return 0;
    double offset = policy->tally[BC_TALLY_OFFSET];
    double margin = fmax(bc_guide_scale(bc_guide_of(policy)), fabs(offset) / 2);
    double to_beat = before->mean[guided] + margin * bc_view_width(before, guided);

    bc_index *rivals = before->round->rivals;
    size_t n_rivals =
        policy->widest.kernels->at_least(before->mean, before->count, to_beat, rivals);
    bc_view_settle(before, rivals, n_rivals);
    bc_view_settle(descent->current, rivals, n_rivals);
    size_t count = 0;
    for (size_t i = 0; i < n_rivals; i++) {
        bc_index rival = rivals[i];
        if (before->mean[rival] - margin * before->width[rival] > to_beat &&
            descent->current->width[rival] > bc_descent_threshold(descent))
            rivals[count++] = rival;
    }
    return count;
}

static bool is_due(const bc_policy *policy, size_t stage) {
    double spent = tally_of(policy, stage)->spent, threshold = policy->ladder.thresholds[stage];
    double credit = policy->settings.patience * 2 * (double)(stage + 1) / (threshold * threshold) *
                    (1 + bc_guide_of(policy)->log_det);
    return spent > credit;
}

typedef struct {
    const char *step;
    double chance; /* that the round is drawn among `ties`; otherwise the guide has its way */
    bc_ties ties;
} verdict;

typedef struct {
    bc_descent descent;
    bool found_wide;
    bc_bonus bonus;
    bc_ties guided; /* the guide's best survivors */
} hearing;

/* Elimination does not depend on the guide, so the guide need only score the last survivors. */
static hearing hear(const bc_policy *policy, bc_round *round, const bc_trace *trace) {
    hearing heard = {.descent = bc_descent_start(&policy->ladder, round, trace)};
    heard.found_wide = descend(policy, &heard.descent);
    heard.bonus = bc_guide_bonus(policy);
    heard.guided = bc_view_ties(round->views, bc_view_scores(round->views, heard.bonus, 1));
    return heard;
}

/* What happens if the guide plays the position at `guided`. */
static verdict judge(const bc_policy *policy, const hearing *heard, const bc_index *guided) {
    const bc_descent *descent = &heard->descent;
    double threshold = bc_descent_threshold(descent);
    bc_index *rivals = descent->guide->round->rivals;
    if (!heard->found_wide || bc_view_width(descent->current, *guided) > threshold)
        return (verdict){"guide", 1, {guided, 1}};

    size_t count = find_challengers(policy, descent, *guided);
    if (count)
        return (verdict){"challenge", 1,
                         bc_view_best_among(descent->guide, heard->bonus, rivals, count)};
    if (!is_due(policy, descent->stage)) return (verdict){"spend", 1, {guided, 1}};
    count = bc_view_wider(descent->current, threshold, rivals);
    return (verdict){"force", FORCE_CHANCE,
                     bc_view_best_among(descent->guide, heard->bonus, rivals, count)};
}

static bc_index select_arm(bc_policy *policy, bc_round *round, size_t depth) {
    (void)depth;
    hearing heard = hear(policy, round, NULL);
    bc_index guided = bc_break_tie(&round->random, heard.guided);
    verdict result = judge(policy, &heard, &guided);
    if (result.chance < 1 && !(bc_draw_uniform(&round->random) < result.chance))
        return round->views->arms[guided];
    return bc_view_draw(round->views, result.ties);
}

static void chances(bc_policy *policy, bc_round *round, size_t draws, double *chance) {
    (void)draws;
    hearing heard = hear(policy, round, NULL);
    bc_ties guided = bc_drawable(&round->random, heard.guided);
    for (size_t i = 0; i < guided.count; i++) {
        verdict result = judge(policy, &heard, &guided.positions[i]);
        bc_view_share(round->views, result.ties, result.chance / (double)guided.count, chance);
        chance[round->views->arms[guided.positions[i]]] +=
            (1 - result.chance) / (double)guided.count;
    }
}

static void explain(bc_policy *policy, bc_round *round, const bc_trace *trace) {
    hearing heard = hear(policy, round, trace);
    bc_descent_note(&heard.descent, judge(policy, &heard, heard.guided.positions).step);
}

static bc_status learn(bc_policy *policy, bc_work *work, size_t block, double reward) {
    bc_ladder *ladder = &policy->ladder;
    size_t stage = bc_ladder_find_stage(ladder, block, work);
    bool stored = stage < ladder->n_stages;
    if (bc_ridge_open(policy->models, block) != BC_OK) return BC_NO_MEMORY;
    if (stored && bc_ridge_open(&ladder->stages[stage], block) != BC_OK) return BC_NO_MEMORY;

    /* From the first reward, so that equal rewards give exact zeros. */
    if (policy->tally[BC_TALLY_UPDATES] == 0) policy->tally[BC_TALLY_ORIGIN] = reward;
    reward -= policy->tally[BC_TALLY_ORIGIN];
    bc_guide_learn(policy, work, block, reward);
    for (size_t passed = 0; passed < stage; passed++) tally_of(policy, passed)->spent++;
    if (stored)
        tally_of(policy, stage)->log_det +=
            log(1 + bc_ladder_store(ladder, stage, block, work, reward));
    return BC_OK;
}

static void count_block(bc_policy *policy, size_t block, double sign) {
    bc_guide_count_block(policy, block, sign);
    for (size_t stage = 0; stage < policy->ladder.n_stages; stage++) {
        double *log_det = &tally_of(policy, stage)->log_det;
        *log_det =
            fmax(0, *log_det + sign * bc_ridge_log_det(&policy->ladder.stages[stage], block));
    }
}

const bc_rule bc_guardedlinucb = {
    .name = "GuardedLinUCB",
    .n_targets = 2,
    .n_statistics = sizeof(bc_guide) / sizeof(double),
    .n_stage_statistics = sizeof(stage_tally) / sizeof(double),
    .stage_intercept = true,
    .uses_widths = true,
    .score = score,
    .select = select_arm,
    .chances = chances,
    .explain = explain,
    .learn = learn,
    .count_block = count_block,
};
