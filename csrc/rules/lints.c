/* LinTS: the best arm for coefficients drawn from N(theta, alpha**2 * inv(V)). */
#include <string.h>

#include "policy/policy.h"

/* A normal draw lies this many deviations from its mean about once in a billion. */
#define OUT_OF_REACH 6

static const double *draw_coef(bc_policy *policy, bc_round *round) {
    return bc_round_draw_coef(round, policy->models, 0, bc_policy_bonus(policy));
}

static double score_shared(bc_policy *policy, bc_view *view) {
    if (!view->round->draws_first) bc_view_set_means(view, draw_coef(policy, view->round));
    return bc_view_score_means(view);
}

/* An arm's own draw matters only through its score, which is N(mean, (alpha * width)**2). */
static double score_per_arm(bc_view *view, bc_bonus bonus, size_t depth) {
    double *noise = view->round->noise;
    bc_draw_normals(&view->round->random, view->count, noise);
    for (size_t i = 0; i < view->count; i++) noise[i] *= bonus.linear;
    return bc_view_scores(view, (bc_bonus){.quadratic = bonus.quadratic, .each = noise}, depth);
}

static double draw_scores(bc_policy *policy, bc_view *view, size_t depth) {
    return policy->widest.per_arm ? score_per_arm(view, bc_policy_bonus(policy), depth)
                                  : score_shared(policy, view);
}

static double score(bc_policy *policy, bc_round *round, size_t depth) {
    if (policy->widest.per_arm) bc_view_widths_for(round->views, depth);
    return draw_scores(policy, round->views, depth);
}

static bc_index select_arm(bc_policy *policy, bc_round *round, size_t depth) {
    return bc_view_draw(round->views, bc_view_ties(round->views, score(policy, round, depth)));
}

static void drop_hopeless(bc_view *view, bc_bonus bonus) {
    if (!view->model->shape.per_arm && bonus.quadratic > 0)
        bonus = (bc_bonus){.linear = bonus.linear +
                                     bonus.quadratic * bc_ridge_widest_axis(view->model, 0)};
    double sure = -INFINITY, reach = OUT_OF_REACH * bonus.linear;
    bc_view_exact_widths(view);
    for (size_t i = 0; i < view->count; i++)
        sure = fmax(sure, view->mean[i] - reach * view->width[i]);
    bc_view_scores(view, (bc_bonus){.linear = reach, .quadratic = bonus.quadratic}, 1);
    bc_ties hopeful = bc_view_ties(view, sure);
    bc_view_keep(view, NULL, hopeful.positions, hopeful.count);
}

static void transpose_rows(const bc_view *view, size_t stride, double *columns) {
    size_t length = view->model->shape.n_features;
    memset(columns, 0, length * stride * sizeof *columns);
    for (size_t i = 0; i < view->count; i++)
        for (size_t j = 0; j < length; j++)
            columns[j * stride + i] = view->round->x[(size_t)view->arms[i] * length + j];
}

/* Scores shared draws a block at a time, by one matrix product. The intercept lifts all arms alike,
 * so it is left out. Returns how many draws it made. */
static size_t count_wins_in_blocks(bc_policy *policy, bc_view *view, size_t draws, double *chance) {
    const bc_kernels *kernels = view->model->shape.kernels;
    size_t length = view->model->shape.n_features, stride = bc_round_up(view->count, BC_MAX_LANES);
    double *columns =
        bc_allocate((length + BC_ROW_BLOCK) * (stride + BC_ROW_BLOCK) * sizeof(double));
    if (!columns) return 0;
    double *means = columns + length * stride, *coefs = means + BC_ROW_BLOCK * stride;
    transpose_rows(view, stride, columns);

    size_t done = 0;
    for (; done + BC_ROW_BLOCK <= draws; done += BC_ROW_BLOCK) {
        for (size_t i = 0; i < BC_ROW_BLOCK; i++)
            memcpy(coefs + i * length, draw_coef(policy, view->round), length * sizeof *coefs);
        kernels->multiply(coefs, BC_ROW_BLOCK, length, columns, stride, means);
        for (const double *mean = means; mean < coefs; mean += stride) {
            double best = kernels->scores(mean, mean, view->count, 0, 0, view->round->score);
            bc_view_share(view, bc_view_ties(view, best), 1, chance);
        }
    }
    bc_free(columns);
    return done;
}

static void chances(bc_policy *policy, bc_round *round, size_t draws, double *chance) {
    bc_view *view = round->views;
    drop_hopeless(view, bc_policy_bonus(policy));
    if (view->count == 1) {
        chance[*view->arms] += (double)draws;
        return;
    }
    if (!policy->widest.per_arm) draws -= count_wins_in_blocks(policy, view, draws, chance);
    for (size_t draw = 0; draw < draws; draw++)
        bc_view_share(view, bc_view_ties(view, draw_scores(policy, view, 1)), 1, chance);
}

const bc_rule bc_lints = {
    .name = "LinTS",
    .n_targets = 1,
    .uses_widths = true,
    .alpha_units = 1,
    .draw = draw_coef,
    .score = score,
    .select = select_arm,
    .chances = chances,
};
