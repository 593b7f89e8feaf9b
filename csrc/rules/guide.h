/* GuardedLinUCB's guide: a ridge model with a free offset, which sizes its own exploration from the
 * rewards. It is models[0], whose second target is the constant 1. See docs/algorithms.md. */
#ifndef BC_GUIDE_H
#define BC_GUIDE_H

#include "rules/guarded.h"

/* The size of a typical error. */
static inline double bc_guide_scale(const bc_guarded_state *state) {
    return fmax(sqrt(state->variance), state->spread);
}

/* As the members of a bc_rule. */
bool bc_guide_open(const bc_policy *policy, bc_round *round);
bc_bonus bc_guide_bonus(const bc_policy *policy);
void bc_guide_count_block(bc_policy *policy, size_t block, double sign);

/* The squared length of the coefficients, over all blocks. */
double bc_guide_coef_square(const bc_guarded_state *state);

/* Learns the current row of `work` in an open block. */
void bc_guide_learn(bc_policy *policy, bc_work *work, size_t block, double reward);

#endif
