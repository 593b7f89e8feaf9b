/* A rule: what makes one policy differ from another. CONTRIBUTING.md says how to add one. */
#ifndef BC_RULE_H
#define BC_RULE_H

#include "model/workers.h"
#include "rules/stages.h"
#include "rules/stats.h"

/* All that a rule works on. */
typedef struct {
    const void *settings; /* the rule's declared struct. None, from Python, is NaN */
    void *state;          /* the rule's declared struct */
    bc_stats *stats;      /* these do not yet count a row that is being learnt */

    bc_shape shape;   /* every model's, but for a moving prior */
    bc_ridge *models; /* the model that learns every row, if there is one, then the stages' */
    size_t n_models;
    bc_stages stages;
    size_t n_gaps; /* untrained blocks of removed arms. A round with any has a list of arms */

    const uint8_t *groups; /* of each feature, or NULL. Its owner may change it between two rows */
    bool timeless;         /* the row being learnt is from a log, whose order means nothing */

    bc_catalogue *catalogue; /* the arms' features, or NULL. Its owner keeps a row for each block */
} bc_policy;

/* Features of one group are alike in kind, such as the levels of categories. */
#define BC_MAX_GROUPS 16

static inline size_t bc_feature_group(const bc_policy *policy, size_t feature) {
    return policy->groups ? policy->groups[feature] : 0;
}

static inline size_t bc_policy_n_blocks(const bc_policy *policy) {
    return policy->models->n_blocks - policy->n_gaps;
}

/* A per-block field of the rule's state. The block is trained in models[0] or, to change it, open.
 */
static inline double *bc_block_state(const bc_policy *policy, bc_block_field field, size_t block) {
    return bc_ridge_extra(policy->models, block) + field.offset;
}

/* Learns the current row of `work` in an open block, and counts it. Returns its squared width
 * before.
 */
static inline double bc_store_row(bc_ridge *model, size_t block, bc_work *work, double reward,
                                  double weight) {
    bc_ridge_count_rows(model, block, 1);
    return bc_ridge_learn(model, block, work, reward, weight);
}

/* Only `name` and `choose` must be given. */
typedef struct {
    const char *name; /* that of its Python class */
    bc_fields (*settings)(void);
    bc_fields (*state)(void);

    bool only_stages; /* no model learns every row. It takes no weights, and cannot forget or merge
                       */
    bool has_intercept; /* in every model, even if the user asks for none */
    bool uses_widths;   /* of most arms, so that a batch should tighten their bounds first */
    bool follows_time;  /* it reads something into the order of the rows */

    /* A moving prior for models[0], in the rule's state. */
    bc_prior (*prior)(const bc_policy *policy);

    /* Whether the models take rows in standard units, and which. `learn` gets them as they came. */
    bool (*scaling)(const bc_policy *policy, bc_scaling *scaling);

    /* Sets up the state of the features from `first` on, which are new. With 0, the policy is new
     * too. */
    void (*add_features)(bc_policy *policy, size_t first);

    /* Rewrites every row with the map, which sets this feature to 0 and keeps the others. It is in
     * a transaction. By default, each block is remapped under the prior that it has. */
    bc_status (*erase_feature)(bc_policy *policy, size_t feature, bc_column_map map,
                               bc_worker *worker);

    /* Deciding. It changes nothing, and may run on several threads at once. */

    /* For a round that offers a whole catalogue. Lists in buffers.available, ascending, arms that
     * would give the same slates of k with the same chances. Returns how many, or 0 for all. */
    size_t (*shortlist)(const bc_policy *policy, bc_round *round, size_t k);

    /* Opens round->views[0] on models[0] and the arms on offer, and returns what bc_view_open does.
     * By default, it is just that. The next two start from this view, which has no widths yet. */
    bool (*open)(const bc_policy *policy, bc_round *round);

    /* States the distribution over the arms, in the words of search/choice.h. Without stages, it
     * leaves buffers.score as score(choice.outcome->k) would. */
    void (*choose)(const bc_policy *policy, bc_round *round, bc_choice choice);

    /* As bc_view_scores, for what arms are ranked by. */
    double (*score)(const bc_policy *policy, bc_round *round, size_t k);

    /* What widths are worth now. */
    bc_bonus (*bonus)(const bc_policy *policy);

    /* What the rule takes off rewards. It is put back on the means and scores that users see. */
    double (*level)(const bc_policy *policy);

    /* Learning. */

    /* Learns the current row of `work`. There may be no transaction, so it opens every block that
     * it needs before it changes anything. By default, models[0] adds the row, and many go in bulk.
     */
    bc_status (*learn)(bc_policy *policy, bc_work *work, size_t block, double reward,
                       double weight);

    /* Adds (sign 1) or takes out (-1) a block's part of any sums over all blocks, around the
     * removal or replacement of an arm. */
    void (*count_block)(bc_policy *policy, size_t block, double sign);

    /* The next two are for a trained block, in a policy with a catalogue, and cannot fail. */

    /* Keeps what an arm taught about its features, before it is removed. */
    void (*retire)(bc_policy *policy, size_t block, bc_work *work);

    /* Makes the rows of an arm with the features `from` those of an arm with the features `to`. */
    void (*rebase)(bc_policy *policy, size_t block, const double *from, const double *to,
                   bc_work *work);

    /* The next three are in a transaction, whose failure undoes them. The first comes before the
     * engine forgets, with no `other`, or merges. `other` is then a copy, which it may change. */
    bc_status (*before_reweigh)(bc_policy *policy, bc_policy *other);

    /* The models and stats are up to date, and it is for these two to see to the rule's own state.
     */
    bc_status (*after_forget)(bc_policy *policy, double factor);

    /* The other's block i went into blocks[i], or nowhere for BC_SKIP. A block that had no rows
     * took the other's per-block state too. */
    bc_status (*after_merge)(bc_policy *policy, const bc_policy *other, const bc_index *blocks);
} bc_rule;

/* NULL if there is no such rule. */
const bc_rule *bc_find_rule(const char *name);

#endif
