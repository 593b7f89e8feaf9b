/* What every policy counts of the rows that it learns, and the exploration that follows from it. */
#ifndef BC_STATS_H
#define BC_STATS_H

#include "base/state.h"
#include "search/view.h"

/* The rewards' sums are weighted. They have a weight of their own, because a policy that was saved
 * in format 1 has learnt rows that are not in them. */
#define BC_STATS(FIELD)                                                          \
    FIELD(BC_SCALAR, updates, .high = BC_MAX_PRODUCT)                            \
    FIELD(BC_SCALAR, weight, .high = BC_MAX_PRODUCT)                             \
    FIELD(BC_SCALAR, reward_weight, .high = BC_MAX_PRODUCT)                      \
    FIELD(BC_SCALAR, reward_sum, .low = -BC_MAX_PRODUCT, .high = BC_MAX_PRODUCT) \
    FIELD(BC_SCALAR, reward_squares, .high = BC_MAX_PRODUCT)                     \
    FIELD(BC_PER_BLOCK, arm_weight, .high = BC_MAX_PRODUCT)                      \
    FIELD(BC_PER_BLOCK, arm_sum, .low = -BC_MAX_PRODUCT, .high = BC_MAX_PRODUCT) \
    FIELD(BC_PER_BLOCK, arm_squares, .high = BC_MAX_PRODUCT)
BC_DECLARE_STATE(bc_stats, BC_STATS)

static inline void bc_stats_add_row(bc_stats *stats, double reward, double weight) {
    stats->updates += 1;
    stats->weight += weight;
    stats->reward_weight += weight;
    stats->reward_sum += weight * reward;
    stats->reward_squares += weight * reward * reward;
}

/* The last three fields, which lie side by side: one block's own part of the rewards' sums. */
#define BC_ARM_SUMS 3

static inline double *bc_arm_sums(const bc_stats *stats, const bc_ridge *model, size_t block) {
    return bc_ridge_extra(model, block) + stats->arm_weight.offset;
}

/* Adds this share of the other's rows. */
static inline void bc_stats_add(bc_stats *stats, const bc_stats *other, double share) {
    stats->updates += round(share * other->updates);
    stats->weight += share * other->weight;
    stats->reward_weight += share * other->reward_weight;
    stats->reward_sum += share * other->reward_sum;
    stats->reward_squares += share * other->reward_squares;
}

static inline void bc_stats_forget(bc_stats *stats, double factor) {
    stats->weight *= factor;
    stats->reward_weight *= factor;
    stats->reward_sum *= factor;
    stats->reward_squares *= factor;
}

/* The bonus for a given alpha or, if that is NaN, for so many of the rewards' units.
 *
 * The unit is their standard deviation, with one more reward of 0 counted so that equal rewards
 * have one too. The ridge pulls a mean towards 0 by about level * width**2. If rewards are far
 * above 0, that would rule out every arm with few rows, so the bonus gives it back, with room to
 * spare. */
static inline bc_bonus bc_reward_bonus(const bc_stats *stats, double alpha, double units) {
    if (!isnan(alpha)) return (bc_bonus){.linear = alpha};
    double weight = stats->reward_weight, sum = stats->reward_sum;
    if (!(stats->reward_squares > 0 && weight > 0))
        return (bc_bonus){.linear = 1}; /* every mean is 0, so any will do */
    double excess = stats->reward_squares - sum * (sum / (weight + 1));
    double unit = excess > 0 ? sqrt(excess / weight) : 0, level = sum / weight - unit;
    return (bc_bonus){.linear = units * unit, .quadratic = level > 0 ? 1.5 * level : 0};
}

#endif
