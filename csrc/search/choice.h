/* The words in which a rule states its distribution over arms, once.
 *
 * The same code serves two questions. To select, each random step is drawn, and one branch runs. To
 * list probabilities, every branch runs, with its share of the chance. */
#ifndef BC_CHOICE_H
#define BC_CHOICE_H

#include "search/view.h"

/* Hears of each step of a staged decision. The view's widths are exact. */
typedef struct {
    void (*note)(void *listener, size_t stage, const bc_view *view, const char *step);
    void *listener;
} bc_trace;

typedef struct bc_slots bc_slots;

/* What is asked of a rule, and its answer. */
typedef struct {
    bc_round *round;
    size_t k;              /* places to be ranked; 1 for a plain choice */
    const bc_trace *trace; /* or NULL */

    double *chances; /* by position in round->offered, to be added to; NULL to select */
    bc_index arm;    /* selected */

    /* A rule that draws its scores estimates chances from n_draws of them, and for k > 1 it fills
     * in all the slots' itself. */
    size_t n_draws;
    const bc_slots *slots;
    bool filled_slots;
} bc_outcome;

/* One branch of a decision. */
typedef struct {
    bc_outcome *outcome;
    double mass; /* its chance. When selecting, that is 1 if it was drawn and 0 if not */
} bc_choice;

/* A branch that is not live has no effect, so work for it can be skipped. */
static inline bool bc_is_live(bc_choice choice) { return choice.mass > 0; }

typedef struct {
    bc_choice heads, tails;
} bc_coin;

static inline bc_coin bc_toss(bc_choice choice, double chance_of_heads) {
    bc_outcome *outcome = choice.outcome;
    assert(bc_is_live(choice));
    if (outcome->chances)
        return (bc_coin){{outcome, choice.mass * chance_of_heads},
                         {outcome, choice.mass * (1 - chance_of_heads)}};
    bc_choice dead = {outcome, 0};
    return bc_draw_heads(&outcome->round->random, chance_of_heads) ? (bc_coin){choice, dead}
                                                                   : (bc_coin){dead, choice};
}

/* Cases first to last - 1 are to be run, with `each`. */
typedef struct {
    size_t first, last;
    bc_choice each;
} bc_cases;

/* One of `count` cases, uniformly. */
static inline bc_cases bc_pick(bc_choice choice, size_t count) {
    assert(bc_is_live(choice) && count > 0);
    if (choice.outcome->chances)
        return (bc_cases){0, count, {choice.outcome, choice.mass / (double)count}};
    size_t drawn = count > 1 ? bc_draw_below(&choice.outcome->round->random, count) : 0;
    return (bc_cases){drawn, drawn + 1, choice};
}

/* One of the ties, uniformly or else the first, as the user has asked. */
static inline bc_cases bc_pick_tie(bc_choice choice, bc_ties ties) {
    return bc_pick(choice, bc_drawable(&choice.outcome->round->random, ties).count);
}

/* Every branch ends in one of the next three. */

static inline void bc_play(bc_choice choice, bc_index arm) {
    if (choice.outcome->chances)
        choice.outcome->chances[bc_position_of(choice.outcome->round, arm)] += choice.mass;
    else if (bc_is_live(choice))
        choice.outcome->arm = arm;
}

static inline void bc_play_tie(bc_choice choice, const bc_view *view, bc_ties ties) {
    if (ties.count == 1) bc_play(choice, view->arms[*ties.positions]); /* as nearly always */
    if (ties.count == 1 || !bc_is_live(choice)) return;
    bc_cases cases = bc_pick_tie(choice, ties);
    for (size_t i = cases.first; i < cases.last; i++)
        bc_play(cases.each, view->arms[ties.positions[i]]);
}

static inline void bc_play_uniform(bc_choice choice, const bc_round *round) {
    if (!bc_is_live(choice)) return;
    bc_cases cases = bc_pick(choice, round->n_offered);
    for (size_t i = cases.first; i < cases.last; i++) bc_play(cases.each, round->offered[i]);
}

#endif
