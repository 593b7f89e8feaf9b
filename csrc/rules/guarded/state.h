/* GuardedLinUCB's settings and state. docs/algorithms.md states the rule. */
#ifndef BC_GUARDED_STATE_H
#define BC_GUARDED_STATE_H

#include "rules/rule.h"

#define BC_GUARDED_SETTINGS(SETTING) \
    SETTING(alpha)                   \
    SETTING(ridge)                   \
    SETTING(fit_intercept)           \
    SETTING(half_life)               \
    SETTING(noise)                   \
    SETTING(theta_norm)              \
    SETTING(delta)                   \
    SETTING(patience)
BC_DECLARE_SETTINGS(bc_guarded_settings, BC_GUARDED_SETTINGS)

#define BC_ANY_SIGN .low = -BC_MAX_PRODUCT, .high = BC_MAX_PRODUCT
#define BC_FEATURE .low = -2 * BC_MAX_MAGNITUDE, .high = 2 * BC_MAX_MAGNITUDE
#define BC_NOT_NEGATIVE .high = BC_MAX_PRODUCT
#define BC_POSITIVE .low = 1 / BC_MAX_PRODUCT, .high = BC_MAX_PRODUCT, .start = 1

/* Far past what rows within the limits give, and yet their squares and products are in range. */
#define BC_REWARD .low = -1e100, .high = 1e100
#define BC_WEIGHT .low = 1e-60, .high = 1e60, .start = 1
#define BC_RATIO .low = 1e-20, .high = 1e20, .start = 1
#define BC_PRECISION .low = 1 / BC_MAX_PRODUCT, .high = 1e150, .start = 1

/* clang-format off */
#define BC_GUARDED_STATE(FIELD) \
    /* guide.c: moving averages over the rows that are remembered */ \
    FIELD(BC_SCALAR, memory, BC_NOT_NEGATIVE) \
    FIELD(BC_SCALAR, row_weight, BC_WEIGHT) \
    FIELD(BC_SCALAR, variance, BC_NOT_NEGATIVE) \
    FIELD(BC_SCALAR, kurtosis, BC_NOT_NEGATIVE) \
    FIELD(BC_SCALAR, directions, BC_NOT_NEGATIVE) \
    FIELD(BC_SCALAR, mean, BC_REWARD) \
    FIELD(BC_SCALAR, spread, BC_NOT_NEGATIVE) \
    FIELD(BC_PER_BLOCK, block_weight, BC_NOT_NEGATIVE) \
    /* columns.c: the standard units, and the sums that will give the next ones */ \
    FIELD(BC_PER_COLUMN, centre, BC_FEATURE) \
    FIELD(BC_PER_COLUMN, scale, BC_NOT_NEGATIVE) \
    FIELD(BC_SCALAR, column_rows, BC_NOT_NEGATIVE) \
    FIELD(BC_PER_COLUMN, column_mean, BC_FEATURE) \
    FIELD(BC_PER_COLUMN, deviations, .high = BC_MAX_MAGNITUDE * BC_MAX_MAGNITUDE) \
    FIELD(BC_PER_COLUMN, squared_deviations, BC_NOT_NEGATIVE) \
    /* prior.c: tau for each group of columns, and for the intercept */ \
    FIELD(BC_ARRAY, own_tau, BC_RATIO) \
    FIELD(BC_ARRAY, common_tau, BC_RATIO) \
    FIELD(BC_SCALAR, intercept_tau, BC_RATIO) \
    FIELD(BC_PER_COLUMN, relevance, BC_RATIO) \
    /* The prior, and the one before it, which blocks have until a pass reaches them */ \
    FIELD(BC_PER_COLUMN, precision, BC_PRECISION) \
    FIELD(BC_PER_COLUMN, prior_mean, BC_REWARD) \
    FIELD(BC_PER_COLUMN, old_precision, BC_PRECISION) \
    FIELD(BC_PER_COLUMN, old_prior_mean, BC_REWARD) \
    FIELD(BC_ARRAY, least_precision, BC_POSITIVE) \
    FIELD(BC_SCALAR, prior_parity, .high = 1) /* see bc_prior */ \
    /* Sums over the blocks that a pass has surveyed, with d = coef - prior_mean */ \
    FIELD(BC_SCALAR, n_surveyed, BC_NOT_NEGATIVE) \
    FIELD(BC_PER_COLUMN, departures, BC_ANY_SIGN) \
    FIELD(BC_PER_COLUMN, squared_departures, BC_NOT_NEGATIVE) \
    FIELD(BC_PER_COLUMN_PAIR, information, BC_ANY_SIGN) \
    /* effects.c: a row for each of an arm's features. The constant's is only scratch */ \
    FIELD(BC_TERMS_BY_COLUMNS, effects, BC_REWARD) \
    FIELD(BC_TERMS_BY_COLUMNS, old_effects, BC_REWARD) \
    FIELD(BC_GROUPS_BY_GROUPS, effect_tau, .low = 1 / BC_MAX_PRODUCT, .high = BC_MAX_PRODUCT, \
          .start = 0.1) \
    /* retired.c */ \
    FIELD(BC_TERMS_BY_COLUMNS, retired_gradient, BC_ANY_SIGN) \
    FIELD(BC_COLUMNS_BY_COLUMNS, retired_information, BC_ANY_SIGN) \
    FIELD(BC_TERMS_BY_TERMS, retired_terms, BC_ANY_SIGN) \
    /* refit.c */ \
    FIELD(BC_SCALAR, task, .high = BC_APPLY) \
    FIELD(BC_SCALAR, pass, BC_NOT_NEGATIVE) \
    FIELD(BC_PER_BLOCK, last_pass, BC_NOT_NEGATIVE) \
    FIELD(BC_SCALAR, blocks_left, BC_NOT_NEGATIVE) /* the pass has seen all those above */ \
    FIELD(BC_SCALAR, rows_since_fit, BC_NOT_NEGATIVE) \
    FIELD(BC_SCALAR, factor, .high = 1, .start = 1) /* by which this pass forgets */ \
    FIELD(BC_SCALAR, next_factor, .high = 1, .start = 1) \
    /* level.c: what is taken off rewards, and the candidates for it */ \
    FIELD(BC_SCALAR, level, BC_REWARD) \
    FIELD(BC_ARRAY, levels, BC_REWARD) \
    FIELD(BC_ARRAY, level_losses, BC_ANY_SIGN) \
    FIELD(BC_PER_BLOCK, last_row, BC_NOT_NEGATIVE) \
    FIELD(BC_SCALAR, last_square, BC_NOT_NEGATIVE) \
    /* drift.c */ \
    FIELD(BC_PER_BLOCK_COLUMN, fast_errors, BC_ANY_SIGN) \
    FIELD(BC_PER_BLOCK_COLUMN, slow_errors, BC_ANY_SIGN) \
    FIELD(BC_ARRAY, evidence, BC_ANY_SIGN) \
    FIELD(BC_ARRAY, evidence_squares, BC_NOT_NEGATIVE) \
    FIELD(BC_ARRAY, expected_squares, BC_NOT_NEGATIVE) \
    FIELD(BC_SCALAR, last_reward, BC_REWARD) \
    FIELD(BC_ARRAY, run_length, BC_NOT_NEGATIVE) /* rewards that have not turned back, by side */ \
    FIELD(BC_ARRAY, run_steps, BC_NOT_NEGATIVE)  /* those of them that moved */ \
    /* outliers.c: arrays go by side, and the low side's rewards are negated */ \
    FIELD(BC_ARRAY, accepted, BC_REWARD) \
    FIELD(BC_ARRAY, extreme, BC_REWARD) \
    FIELD(BC_ARRAY, times_seen, BC_NOT_NEGATIVE) /* of an extreme that is still in doubt */ \
    FIELD(BC_SCALAR, varied, .high = 1) /* there have been three values */ \
    FIELD(BC_PER_BLOCK, withheld_low, BC_NOT_NEGATIVE) \
    FIELD(BC_PER_BLOCK, withheld_high, BC_NOT_NEGATIVE) \
    /* guard.c: sums over all blocks, and the rows that were narrow at each stage */ \
    FIELD(BC_SCALAR, coef_square, BC_ANY_SIGN) \
    FIELD(BC_PER_STAGE, log_det, BC_NOT_NEGATIVE) \
    FIELD(BC_PER_STAGE, spent, BC_NOT_NEGATIVE)
/* clang-format on */

/* What the current pass over the blocks is for. */
enum { BC_IDLE, BC_SURVEY, BC_APPLY };

enum { BC_LOW, BC_HIGH };

BC_DECLARE_STATE(bc_guarded_state, BC_GUARDED_STATE)

static inline bool bc_learns_prior(const bc_policy *policy) {
    const bc_guarded_settings *given = policy->settings;
    return isnan(given->ridge);
}

#endif
