/* The size of the rewards, which exploration follows unless the user gives it a size. */
#ifndef BC_REWARDS_H
#define BC_REWARDS_H

#include "choice/view.h"

/* Weighted sums over the rows learnt. */
typedef struct {
    double weight, sum, squares;
} bc_rewards;

static inline double bc_reward_mean(const bc_rewards *rewards) {
    return rewards->weight > 0 ? rewards->sum / rewards->weight : 0;
}

/* Their standard deviation, with one more reward of 0 counted so that equal rewards have a unit
 * too. */
static inline double bc_reward_unit(const bc_rewards *rewards) {
    double excess = rewards->squares - rewards->sum * (rewards->sum / (rewards->weight + 1));
    return excess > 0 && rewards->weight > 0 ? sqrt(excess / rewards->weight) : 1;
}

/* The bonus for a given alpha or, if that is NaN, for so many units of these rewards. The ridge
 * pulls a mean towards 0 by about level * width**2. If rewards are far above 0, that would make
 * every arm with few rows look poor for good, so the bonus gives it back, with room to spare. */
static inline bc_bonus bc_reward_bonus(const bc_rewards *rewards, double alpha, double units) {
    if (!isnan(alpha)) return (bc_bonus){.linear = alpha};
    if (!(rewards->squares > 0)) return (bc_bonus){.linear = 1}; /* every mean is 0: any will do */
    double unit = bc_reward_unit(rewards), level = bc_reward_mean(rewards) - unit;
    return (bc_bonus){.linear = units * unit, .quadratic = level > 0 ? 1.5 * level : 0};
}

#endif
