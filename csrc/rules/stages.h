/* Stages: ridge models with falling thresholds on the width. They are numbered from 0 here, and
 * from 1 in the docs. */
#ifndef BC_STAGES_H
#define BC_STAGES_H

#include "search/choice.h"

typedef struct {
    bc_ridge *models;
    double *thresholds;
    size_t count;
} bc_stages;

/* Choosing and learning compute a width in different ways, and fixed arms land exactly on
 * thresholds. If rounding made an arm wide for one and narrow for the other, a stage would play it
 * for ever and never store it. So choosing asks for more margin than learning. */
static inline double bc_wide_to_learn(double threshold) { return threshold * (1 + 0.5e-9); }
static inline double bc_wide_to_choose(double threshold) { return threshold * (1 + 1e-9); }

/* Where a row belongs: the first stage at which it is wide, or stages->count if there is none. */
typedef struct {
    size_t stage;
    double square, intercept_part; /* of its projection there, which waits in work->kept */
} bc_place;

/* For the current row of `work`. */
bc_place bc_find_place(const bc_stages *stages, size_t block, bc_work *work);

/* Learns and counts that row, in a block that is now open. Returns its squared width before. */
double bc_store_in_place(const bc_stages *stages, bc_place place, size_t block, bc_work *work,
                         double target, double weight);

/* One decision's way down the stages. Its views list the same survivors. */
typedef struct {
    const bc_stages *stages;
    const bc_trace *trace; /* or NULL */
    size_t stage;
    bc_view *current;
    bc_view *previous; /* NULL at the first stage */
    bc_view *follower; /* a view of some other model, or NULL */
} bc_descent;

/* views[0] is open on the first stage, and views[1] is free. */
bc_descent bc_descent_start(const bc_stages *stages, bc_view *views, bc_view *follower,
                            const bc_trace *trace);

static inline double bc_descent_threshold(const bc_descent *descent) {
    return bc_wide_to_choose(descent->stages->thresholds[descent->stage]);
}

static inline bool bc_descent_is_last(const bc_descent *descent) {
    return descent->stage + 1 == descent->stages->count;
}

/* Keeps the arms whose mean + alpha * width is within 2 * alpha * the threshold of the best. */
void bc_descent_eliminate(bc_descent *descent, double alpha);

void bc_descent_next(bc_descent *descent);

/* Tells the trace, if there is one, what is done at this stage. */
void bc_descent_note(const bc_descent *descent, const char *step);

#endif
