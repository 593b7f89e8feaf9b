/* What GuardedLinUCB's files offer each other. Each uses only those above it here.
 *
 * The guide is models[0]. It and the stages learn rows in standard units, and rewards less the
 * level. A function that returns a status fails only in a transaction, which then undoes it. */
#ifndef BC_GUARDED_PARTS_H
#define BC_GUARDED_PARTS_H

#include "model/covariance.h"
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

/* The intercept's group comes after those of the features. */
static inline size_t bc_column_group(const bc_policy *policy, size_t column) {
    return column < policy->shape.n_features ? bc_feature_group(policy, column) : BC_MAX_GROUPS;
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

/* The one before it. */
bc_prior bc_old_prior(const bc_policy *policy);

/* Of the common mean's own prior. */
double bc_common_precision(const bc_policy *policy, size_t column);

/* What MacKay's update needs: coefficients' squares over their prior variance, and how many of them
 * the rows determine. Under the right tau the two are equal. */
typedef struct {
    double squares, count;
} bc_evidence;

/* That update, for the tau of coefficients that arms share. */
double bc_next_common_tau(const bc_policy *policy, double tau, bc_evidence found);

/* Sets the prior of new features or, before any row, all of it. */
void bc_prior_start(bc_policy *policy, size_t first_feature);

/* Adds a trained block to the sums, or clears them. */
void bc_prior_survey(bc_policy *policy, size_t block, bc_work *work);
void bc_prior_clear_survey(bc_policy *policy);

/* Fits the mean and the taus to the sums. */
void bc_prior_fit(bc_policy *policy, bc_work *work);

/* Sets the precision that the taus give in the current units. */
void bc_prior_set_precision(bc_policy *policy);

/* Rewrites the mean and any effects for new units. */
void bc_prior_map_mean(bc_policy *policy, bc_column_map map);

/* Makes the old prior the current one, once no block has it. */
void bc_prior_retire_old(bc_policy *policy);

/* The next three files are for a policy with a catalogue, and work together with prior.c. */

/* effects.c: what an arm's features do to its prior */

/* The prior that a trained block has. */
bc_prior bc_prior_of_block(const bc_policy *policy, size_t block);

/* sum += scale * features @ effects */
void bc_add_effects(const bc_policy *policy, const double *effects, const double *features,
                    double scale, double *sum);

/* Puts the effects of these features into an open block's prior (sign 1), or takes them out (-1).
 * Of `work`, it uses only the row and the scratch. */
void bc_effects_shift(bc_policy *policy, size_t block, bc_prior prior, const double *features,
                      double sign, bc_work *work);

/* The same for each block of a settled policy and its own features, if arms have any. */
bc_status bc_effects_shift_all(bc_policy *policy, double sign);

/* As a rule's member. */
void bc_effects_rebase(bc_policy *policy, size_t block, const double *from, const double *to,
                       bc_work *work);

/* The effects, with a copy of the common mean as the constant's row. */
double *bc_effects_with_mean(bc_policy *policy);

/* retired.c: what removed arms taught. Vectors have a padded row for each term. */

/* As a rule's member. */
void bc_retired_add_arm(bc_policy *policy, size_t block, bc_work *work);

/* Adds their curvature times a multiple of the step, or its diagonal. */
void bc_retired_add_product(const bc_policy *policy, const double *step, double scale, double *sum);
void bc_retired_add_diagonal(const bc_policy *policy, double *sum);

/* Rewrites it for new units, or scales its weight if there is any. */
void bc_retired_map(bc_policy *policy, bc_column_map map);
void bc_retired_fade(bc_policy *policy, double factor);

/* To merge it: the other lifts its rewards and moves its gradient to a fit of 0, and is pooled once
 * the two have the same units. */
void bc_retired_detach(bc_policy *policy, double lift);
void bc_retired_pool(bc_policy *policy, bc_policy *other);

/* fit_effects.c */

/* Fits the effects, their taus and the common mean to blocks that all have the current prior. Adds
 * to determined[g] how many effects on the columns of group g the rows determine. */
void bc_effects_fit(bc_policy *policy, bc_work *work, double *determined);

/* guard.c: the stages */

/* As a rule's members. `bonus` is the guide's. */
void bc_guard_choose(const bc_policy *policy, bc_round *round, bc_choice choice, bc_bonus bonus);
void bc_guard_count_block(bc_policy *policy, size_t block, double sign);

/* Whether one arm of a per-arm view is wide in the first stage, so that the guide may play it. */
bool bc_guard_is_unsure(const bc_policy *policy, const bc_view *guide, bc_index position);

/* Credit follows log_det[0]. When an arm or a column takes some away, the same share of what has
 * been spent goes too, or churn would leave every stage in debt for good. */
void bc_guard_write_off(bc_policy *policy, double log_det_before);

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

/* As a rule's member. */
bc_status bc_refit_erase_feature(bc_policy *policy, size_t feature, bc_column_map map,
                                 bc_worker *worker);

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
