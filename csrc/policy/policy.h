/* A policy: a rule, the models that it reads, and their scratch. Not safe for two callers at once.
 */
#ifndef BC_POLICY_H
#define BC_POLICY_H

#include "choice/ladder.h"
#include "model/bulk.h"
#include "policy/rewards.h"

typedef struct bc_policy bc_policy;

/* Each rule reads the settings that it has. NaN stands for "derive it". */
typedef struct {
    double alpha, epsilon, gamma, gamma_scale;
    double noise, theta_norm, delta, horizon, stage_ratio, patience;
} bc_settings;

/* What makes one policy differ from another. When a round reaches a rule, its input has been
 * checked and round->views[0] is open on models[0], with means but no widths. */
typedef struct {
    const char *name;
    size_t n_targets; /* of the model that learns every row; 0 if there is none */
    size_t n_statistics, n_stage_statistics; /* kept in policy->tally */
    bool stage_intercept;                    /* stages have one even if the policy does not */
    bool uses_widths;
    double alpha_units; /* the default alpha, in the rewards' unit */

    /* Optional, for a rule that scores shared rows by drawn coefficients: draws them. */
    const double *(*draw)(bc_policy *policy, bc_round *round);

    /* As bc_view_scores. NULL if arms have no one score. */
    double (*score)(bc_policy *policy, bc_round *round, size_t depth);

    /* Returns the arm. Without stages, leaves round->score as score(depth) would. */
    bc_index (*select)(bc_policy *policy, bc_round *round, size_t depth);

    /* Adds each arm's chance of being selected to chance[arm]. A rule that can only sample adds the
     * number of wins in `draws` tries. */
    void (*chances)(bc_policy *policy, bc_round *round, size_t draws, double *chance);

    /* Reports the way down the ladder. NULL without stages. */
    void (*explain)(bc_policy *policy, bc_round *round, const bc_trace *trace);

    /* Learns the current row of `work`, or changes nothing. NULL if models[0] simply adds it. */
    bc_status (*learn)(bc_policy *policy, bc_work *work, size_t block, double reward);

    /* Optional: adds (sign 1) or takes out (-1) a block's part of any sums over all blocks. */
    void (*count_block)(bc_policy *policy, size_t block, double sign);
} bc_rule;

/* NULL if there is no such rule. */
const bc_rule *bc_find_rule(const char *name);

/* The entries of the tally that every policy has. The rule's statistics follow, then each stage's.
 * Saved policies hold the tally as it is, so its order is part of the file format. */
enum {
    BC_TALLY_UPDATES,
    BC_TALLY_WEIGHT,
    BC_TALLY_ORIGIN, /* taken off rewards, and put back on the means and scores that users see */
    BC_TALLY_OFFSET, /* for bc_view_open */
    BC_TALLY_REWARD_WEIGHT,
    BC_TALLY_REWARD_SUM,
    BC_TALLY_REWARD_SQUARES,
    BC_TALLY_COMMON,
};

struct bc_policy {
    const bc_rule *rule;
    bc_settings settings;
    bc_shape widest; /* of the models' shapes */

    bc_ridge *models; /* the model that learns every row, if any, then the stages */
    size_t n_models;
    bc_ladder ladder;
    size_t n_gaps; /* blocks of removed arms, which still take a place in the models */

    double *tally, *saved_tally;
    size_t n_tally;

    bc_random random;
    bc_round *team; /* one round for each thread that has been wanted so far */
    size_t team_capacity;
};

static inline size_t bc_policy_n_blocks(const bc_policy *policy) {
    return policy->models->n_blocks - policy->n_gaps;
}

static inline const bc_rewards *bc_policy_rewards(const bc_policy *policy) {
    return (const bc_rewards *)(policy->tally + BC_TALLY_REWARD_WEIGHT);
}

static inline bc_bonus bc_policy_bonus(const bc_policy *policy) {
    return bc_reward_bonus(bc_policy_rewards(policy), policy->settings.alpha,
                           policy->rule->alpha_units);
}

/* policy.c: life and arms */

/* `policy` starts as zeros, and is to be freed even if this fails. */
bc_status bc_policy_init(bc_policy *policy, const bc_rule *rule, bc_shape shape, size_t n_blocks,
                         const double *thresholds, size_t n_stages);
void bc_policy_free(bc_policy *policy);
void bc_policy_reset(bc_policy *policy);

bc_status bc_policy_add_arm(bc_policy *policy);
bc_status bc_policy_copy_arm(bc_policy *policy, size_t source, size_t target);

/* Frees the arm's blocks in O(1), and leaves a gap in their place. Other arms can learn, and be
 * added, copied and removed, while there are gaps. They must be closed before a round is opened. */
void bc_policy_remove_arm(bc_policy *policy, size_t arm);

/* `gaps` lists all of them, in ascending order. Not during a transaction. */
void bc_policy_close_gaps(bc_policy *policy, const bc_index *gaps);

/* Between these two, added arms and changes to the models and the tally can be taken back. */
void bc_policy_begin(bc_policy *policy);
void bc_policy_finish(bc_policy *policy, bool keep_changes);

/* Shows the state as it was at bc_policy_begin, for saving it, until a second call. */
void bc_policy_swap_journal(bc_policy *policy);

/* Gives `size` threads scratch: the first for n_arms, and the others for helper_arms. */
bc_status bc_policy_gather_team(bc_policy *policy, size_t size, size_t n_arms, size_t helper_arms);

/* learn.c */

/* Learns one row, or changes nothing. A row for BC_SKIP, or of no weight, is only checked. */
bc_status bc_policy_update(bc_policy *policy, const double *x, bc_index block, double reward,
                           double weight);

/* On bad input, *bad_row is the first row at fault. The caller has begun a journal. */
bc_status bc_policy_update_many(bc_policy *policy, const bc_table *table, size_t *bad_row);

/* decide.c: one round */

/* Roughly the multiply-adds of a round in which nothing can be skipped. */
static inline double bc_round_cost(const bc_policy *policy, size_t n_arms) {
    return (double)n_arms * (double)(policy->widest.stride * policy->widest.stride / 2 + 128);
}

/* The cost from which a call is shared among threads. */
#define BC_TEAM_COST 524288.0

bc_status bc_policy_select(bc_policy *policy, const double *x, size_t n_arms, const uint8_t *mask,
                           bc_index *arm);

bc_status bc_policy_explain(bc_policy *policy, const double *x, size_t n_arms, const uint8_t *mask,
                            const bc_trace *trace);

/* Draws each block's coefficients from the posterior of models[0]. coef: n_blocks rows of dim. */
bc_status bc_policy_draw_coef(bc_policy *policy, double *coef);

/* Opens round->views[0] on the arms on offer. */
bc_status bc_policy_open_view(bc_policy *policy, bc_round *round);

/* Starts a round and opens that view, which checks all of its input. */
bc_status bc_policy_open_round(bc_policy *policy, bc_round *round, const double *x, size_t n_arms,
                               const uint8_t *mask);

/* batch.c: any question about many rounds */

typedef enum {
    BC_SELECT,    /* arms: one a round */
    BC_RANK,      /* arms: `depth` a round, ending in -1s if fewer are available */
    BC_MEANS,     /* values: one for each arm. Like the next two, takes no masks */
    BC_ESTIMATES, /* values and widths */
    BC_SCORES,    /* values */
    BC_CHANCES,   /* adds to values; `depth` is the number of draws */
} bc_question;

typedef struct {
    bc_question question;
    size_t n_rounds, n_arms, depth;
    const double *x;
    const uint8_t *masks; /* or NULL */
    size_t mask_stride;   /* 0 if all rounds have the same */
    int64_t *arms;
    double *values, *widths;
} bc_batch;

/* Answers as if round by round. On bad input, *bad_round is the first at fault and, if there are
 * several rounds, the caller must put the random state back. */
bc_status bc_policy_answer(bc_policy *policy, const bc_batch *batch, size_t *bad_round);

#endif
