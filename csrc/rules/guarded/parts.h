/* What GuardedLinUCB's files offer each other. Each uses only those above it here.
 *
 * The guide is models[0]. It and the stages learn rows in standard units, and rewards less the
 * level. A function that returns a status fails only in a transaction, which then undoes it. */
#ifndef BC_GUARDED_PARTS_H
#define BC_GUARDED_PARTS_H

#include "model/reweigh.h"
#include "rules/guarded/state.h"

/* A row of the guide's, before it was learnt. */
typedef struct {
    size_t block;
    double error;    /* the reward less its prediction */
    double variance; /* of that error, in units of the noise's */
    double weight;
} bc_residual;

static inline double bc_reward_range(const bc_guarded_state *state) {
    return state->accepted[BC_HIGH] + state->accepted[BC_LOW];
}

/* Whether a trained block is still waiting for the current prior. */
static inline bool bc_has_old_prior(const bc_policy *policy, size_t block) {
    const bc_guarded_state *state = policy->state;
    return state->task == BC_APPLY &&
           *bc_block_state(policy, state->last_pass, block) != state->pass;
}

/* columns.c: standard units */

/* As a rule's member. */
bool bc_columns_scaling(const bc_policy *policy, bc_scaling *scaling);

/* Puts the current row of `work` in standard units. Returns the row as it was, in work->coef, or
 * NULL if the policy takes rows as they are. */
const double *bc_columns_standardise(const bc_policy *policy, bc_work *work);
void bc_columns_count(bc_policy *policy, const double *x);

/* A column's size, and its variance over the square of that. Both are 0 if it has never varied. */
double bc_column_size(const bc_guarded_state *state, size_t column);
double bc_column_variance(const bc_policy *policy, size_t column);

/* Whether the standard units no longer suit the rows. */
bool bc_columns_have_moved(const bc_policy *policy);

/* Takes the units that suit them now, and fills in the map from the old ones. */
void bc_columns_restandardise(bc_policy *policy, double *scale, double *shift);

/* Gives both policies the sums of all their rows. */
void bc_columns_pool(bc_policy *policy, bc_policy *other);

/* prior.c: the guide's prior */

/* As a rule's member. */
bc_prior bc_prior_of_guide(const bc_policy *policy);

/* Sets the prior of new features or, before any row, all of it. */
void bc_prior_start(bc_policy *policy, size_t first_feature);

/* Adds a trained block to the sums, or clears them. */
void bc_prior_survey(bc_policy *policy, size_t block, bc_work *work);
void bc_prior_clear_survey(bc_policy *policy);

/* Fits the mean and the taus to the sums. */
void bc_prior_fit(bc_policy *policy, bc_work *work);

/* Sets the precision that the taus give in the current units. */
void bc_prior_set_precision(bc_policy *policy);

/* Rewrites the mean for new units. */
void bc_prior_map_mean(bc_policy *policy, bc_column_map map);

/* Makes the old prior the current one, once no block has it. */
void bc_prior_retire_old(bc_policy *policy);

/* guard.c: the stages */

/* As a rule's members. `bonus` is the guide's. */
void bc_guard_choose(const bc_policy *policy, bc_round *round, bc_choice choice, bc_bonus bonus);
void bc_guard_count_block(bc_policy *policy, size_t block, double sign);

/* Counts all the blocks afresh. */
void bc_guard_recount(bc_policy *policy);

/* The part of that which changes with the guide's coefficients alone. */
void bc_guard_count_coefs(bc_policy *policy, size_t block, double sign);

/* Learns the current row in its place. Its block there, if any, is open. */
void bc_guard_learn(bc_policy *policy, bc_work *work, bc_place place, size_t block, double target,
                    double weight);

/* refit.c: passes over the blocks, which fit the prior and forget */

/* Does one row's share of whatever is due. */
bc_status bc_refit_step(bc_policy *policy);

/* Brings every block under the current prior, and leaves no pass running. */
bc_status bc_refit_settle(bc_policy *policy);

/* Fits the prior and applies it, at once. */
bc_status bc_refit_now(bc_policy *policy);

/* Moves every block of a settled policy to the units that suit its sums. The guide gets the
 * precision and mean of `like` if that is not NULL. */
bc_status bc_refit_restandardise(bc_policy *policy, const bc_policy *like);

/* Scales what the rule itself keeps of past rows: of all of them, and of one open block's. */
void bc_fade_counts(bc_policy *policy, double factor);
void bc_fade_block_counts(bc_policy *policy, size_t block, double factor);

/* level.c: a level that moves for all arms at once */

/* Takes in a row whose error was against the current level, and returns its error against the best
 * one now. */
double bc_level_track(bc_policy *policy, const bc_work *work, bc_residual residual);

/* Every candidate v becomes origin + ratio * (v - origin) + shift. */
void bc_level_map(bc_guarded_state *state, double origin, double ratio, double shift);

/* drift.c: when to forget */

/* Whether the order of the rows, up to this reward, can be taken for the passing of time. */
bool bc_drift_sees_time(bc_policy *policy, double reward);

/* Tests a row that the guide has just absorbed. */
void bc_drift_test(bc_policy *policy, const bc_work *work, bc_residual residual);

void bc_drift_clear_evidence(bc_guarded_state *state);

/* outliers.c: freak rewards */

/* Replaces the reward of an open block with the one to learn. */
bc_status bc_outliers_admit(bc_policy *policy, size_t block, double *reward, double weight);

/* Takes in the range of the other's rewards. */
bc_status bc_outliers_pool(bc_policy *policy, bc_policy *other);

/* Gives back whatever the range now vouches for. */
bc_status bc_outliers_release(bc_policy *policy);

/* guide.c */

/* As a rule's members. */
bc_bonus bc_guide_bonus(const bc_policy *policy);
bc_status bc_guide_learn(bc_policy *policy, bc_work *work, size_t block, double reward,
                         double weight);

/* merge.c, as a rule's members */

bc_status bc_guarded_before_reweigh(bc_policy *policy, bc_policy *other);
bc_status bc_guarded_after_forget(bc_policy *policy, double factor);
bc_status bc_guarded_after_merge(bc_policy *policy, const bc_policy *other, const bc_index *blocks);

#endif
