/* The engine: runs a rule on its models. It is not safe for two callers at once. */
#ifndef BC_ENGINE_H
#define BC_ENGINE_H

#include "model/parts.h"
#include "model/reweigh.h"
#include "rules/rule.h"
#include "search/layout.h"

typedef struct bc_engine {
    const bc_rule *rule;
    const bc_layout *layout;
    bc_policy policy;
    bc_state settings, stats, state; /* the owners of the policy's members of those names */

    double explore; /* the share of choices that go to a uniform arm, whatever the rule */
    bc_random random;
    bc_round *workers; /* one round for each thread that has been wanted so far */
    size_t n_workers;

    struct bc_engine *before; /* as the transaction found it, if it has been resized since */
} bc_engine;

/* Roughly the multiply-adds of a round in which nothing can be skipped. */
static inline double bc_round_cost(const bc_engine *engine, size_t n_arms) {
    size_t stride = engine->policy.shape.stride;
    return (double)n_arms * (double)(stride * stride / 2 + 128);
}

static inline double bc_engine_level(const bc_engine *engine) {
    return engine->rule->level ? engine->rule->level(&engine->policy) : 0;
}

/* NaN if the rule has no bonus. */
static inline double bc_engine_alpha(const bc_engine *engine) {
    return engine->rule->bonus ? engine->rule->bonus(&engine->policy).linear : NAN;
}

/* engine.c: its life */

/* `engine` starts as zeros, but for any catalogue, and is to be freed even if this fails. Its
 * settings start as zeros. */
bc_status bc_engine_init(bc_engine *engine, const bc_rule *rule, const bc_layout *layout,
                         bc_shape shape, size_t n_blocks, const double *thresholds,
                         size_t n_stages);
void bc_engine_free(bc_engine *engine);
void bc_engine_reset(bc_engine *engine);

/* transaction.c */

/* Between these two, added arms and all that is learnt can be taken back. */
void bc_engine_begin(bc_engine *engine);
void bc_engine_finish(bc_engine *engine, bool keep_changes);

/* Shows the state as it was at bc_engine_begin, for bc_item_read, until a second call. */
void bc_engine_swap_journal(bc_engine *engine);

/* resize.c */

/* In a transaction. With `keep_rows`, the models gain features, as if those had been zero in every
 * row so far, and per-column state gains its starting values. Otherwise everything starts afresh.
 */
bc_status bc_engine_resize(bc_engine *engine, size_t n_features, bool keep_rows);

/* In a transaction. Makes it as if the feature had been zero in every row so far. */
bc_status bc_engine_erase_feature(bc_engine *engine, size_t feature);

/* arms.c */

bc_status bc_engine_add_arm(bc_engine *engine);
bc_status bc_engine_copy_arm(bc_engine *engine, size_t source, size_t target);

/* With a catalogue, this must succeed before arms are changed or removed, which cannot then fail.
 */
bc_status bc_engine_prepare_arms(bc_engine *engine);

/* Gives an arm other features. Its rows stay. Not during a transaction. */
void bc_engine_change_arm(bc_engine *engine, size_t arm, const double *features);

/* Frees the arm's blocks in O(1), and leaves a gap in their place. Other arms can learn, and be
 * added, copied and removed, while there are gaps. So can rounds with lists of arms be played. */
void bc_engine_remove_arm(bc_engine *engine, size_t arm);

/* `gaps` lists all of them, in ascending order. Not during a transaction. */
void bc_engine_close_gaps(bc_engine *engine, const bc_index *gaps);

/* items.c: settings and state, by name */

/* The name of a setting, or NULL past the last. */
const char *bc_engine_setting(const bc_engine *engine, size_t index);
void bc_engine_configure(bc_engine *engine, size_t index, double value);

/* A named array of doubles: one for the policy, or one for each trained block of a model. */
typedef struct {
    const char *name;
    size_t length;
    const bc_state *state; /* with its field, or else NULL */
    const bc_field *field;
    const bc_part *part;
    bc_ridge *model; /* NULL if there is one array for the policy */
} bc_item;

/* An item of the policy, for a NULL model, or of a model's blocks. False past the last. */
bool bc_engine_item(const bc_engine *engine, bc_ridge *model, size_t index, bc_item *item);

/* A per-block item is read from a trained block. Writing trains it, and is only for a new policy,
 * which is to be thrown away after BC_BAD_STATE. */
void bc_item_read(const bc_item *item, size_t block, double *values);
bc_status bc_item_write(const bc_item *item, size_t block, const double *values);

/* learn.c */

/* Learns one row, or changes nothing. A row for BC_SKIP, or of no weight, is only checked. */
bc_status bc_engine_update(bc_engine *engine, const double *x, bc_index block, double reward,
                           double weight);

/* For a rule that follows time, only a call's first rows can show it passing. They are best given
 * as one table. */
#define BC_TIMED_ROWS 1024

/* In a transaction: the rows of one call, from `first` on. On bad input, *bad_row is the table's
 * first row at fault. */
bc_status bc_engine_update_many(bc_engine *engine, const bc_table *table, size_t first,
                                size_t *bad_row);

/* reweigh.c: both in a transaction */

/* Called about every tenth of a second. Any answer but 0 stops the work, with BC_INTERRUPTED. */
typedef int (*bc_poll)(void);

bc_status bc_engine_forget(bc_engine *engine, double factor, bc_poll poll);

/* Adds the other's block i to blocks[i], or to none for BC_SKIP. The two differ only in their rows
 * and arms, and the other has no gaps. If the rule has `before_reweigh`, the other is spoilt. */
bc_status bc_engine_merge(bc_engine *engine, bc_engine *other, const bc_index *blocks,
                          bc_poll poll);

/* decide.c: one round */

bc_status bc_engine_select(bc_engine *engine, const double *x, size_t n_arms, const uint8_t *mask,
                           bc_index *arm);

/* Whether the bc_engine_select just made wanted a random draw. If not, its arm was certain. */
bool bc_engine_drew(const bc_engine *engine);

/* Follows the first of any ties, and draws nothing. `sparse` is as in bc_batch. */
bc_status bc_engine_explain(bc_engine *engine, const double *x, const bc_sparse *sparse,
                            bc_offer offer, const bc_trace *trace);

/* Draws each block's coefficients from the posterior of models[0]. coef: n_blocks rows of dim. */
bc_status bc_engine_draw_coef(bc_engine *engine, double *coef);

/* batch.c: any question about many rounds */

typedef enum {
    BC_SLATES,    /* arms: k a round, ending in -1s if fewer are available */
    BC_MEANS,     /* values: one for each arm on offer, as many in every round, like the next two */
    BC_ESTIMATES, /* values and widths */
    BC_SCORES,    /* values */

    /* For one round of at least k arms. Adds n_draws times the chances of k slots, or their wins in
     * so many draws, to values: see bc_slots, whose slate is `arms`. */
    BC_CHANCES,
} bc_question;

/* How a slate came about. */
typedef enum {
    BC_CERTAIN,  /* the rule could have given no other */
    BC_DRAWN,    /* by the rule */
    BC_EXPLORED, /* uniformly */
} bc_luck;

typedef struct {
    bc_question question;
    size_t n_rounds;
    size_t k, n_draws; /* 1 where the question has no use for them */
    const double *x;
    const bc_sparse *sparse; /* or NULL. If not, it is the one round, and x is sparse->dense */

    /* The offer of every round, unless each has a mask or a list of its own. Round i's list is from
     * offer.listed[starts[i]] up to that of the next, and offer.n_listed is the longest. */
    bc_offer offer;
    size_t mask_stride;    /* or 0 */
    const int64_t *starts; /* or NULL */

    int64_t *arms;
    bc_luck *luck; /* or NULL */
    double *values, *widths;
} bc_batch;

/* Answers as if round by round. On bad input, *bad_round is the first at fault and, if there are
 * several rounds, the caller must put the random state back. */
bc_status bc_engine_answer(bc_engine *engine, const bc_batch *batch, size_t *bad_round);

#endif
