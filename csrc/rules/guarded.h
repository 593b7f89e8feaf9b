/* GuardedLinUCB's settings and state, which its guide and its guard share. */
#ifndef BC_GUARDED_H
#define BC_GUARDED_H

#include "rules/rule.h"

#define BC_GUARDED_SETTINGS(SETTING) \
    SETTING(alpha)                   \
    SETTING(noise)                   \
    SETTING(theta_norm)              \
    SETTING(delta)                   \
    SETTING(patience)
BC_DECLARE_SETTINGS(bc_guarded_settings, BC_GUARDED_SETTINGS)

#define BC_WITHIN(limit) .low = -(limit), .high = (limit)

/* clang-format off */
#define BC_GUARDED_STATE(FIELD) \
    /* The first reward. All others here have it taken off, so that equal ones give exact zeros. */ \
    FIELD(BC_SCALAR, origin, BC_WITHIN(BC_MAX_MAGNITUDE)) \
    FIELD(BC_SCALAR, lowest, BC_WITHIN(BC_MAX_PRODUCT)) \
    FIELD(BC_SCALAR, highest, BC_WITHIN(BC_MAX_PRODUCT)) \
    FIELD(BC_SCALAR, mean, BC_WITHIN(BC_MAX_PRODUCT)) \
    /* The guide's, as in docs/algorithms.md */ \
    FIELD(BC_SCALAR, offset, BC_WITHIN(1e150)) \
    FIELD(BC_SCALAR, offset_precision, .high = BC_MAX_PRODUCT) \
    FIELD(BC_SCALAR, variance, .high = BC_MAX_PRODUCT) \
    FIELD(BC_SCALAR, spread, .high = BC_MAX_PRODUCT) \
    FIELD(BC_SCALAR, directions, .high = BC_MAX_PRODUCT) \
    /* Sums over its blocks: log det(V / ridge), and products of theta and theta1 */ \
    FIELD(BC_SCALAR, log_det, BC_WITHIN(BC_MAX_PRODUCT)) \
    FIELD(BC_SCALAR, theta_theta, BC_WITHIN(BC_MAX_PRODUCT)) \
    FIELD(BC_SCALAR, theta_theta1, BC_WITHIN(BC_MAX_PRODUCT)) \
    FIELD(BC_SCALAR, theta1_theta1, BC_WITHIN(BC_MAX_PRODUCT)) \
    /* Rows that were narrow at a stage, and so taught it nothing */ \
    FIELD(BC_PER_STAGE, spent, .high = BC_MAX_PRODUCT) \
    FIELD(BC_PER_STAGE, stage_log_det, .high = BC_MAX_PRODUCT)
/* clang-format on */
BC_DECLARE_STATE(bc_guarded_state, BC_GUARDED_STATE)

#endif
