/* How a round's arms meet a model. With bc_shared, each arm is a row and all use one block. With
 * bc_per_arm, each arm is a block and all use one row. */
#ifndef BC_LAYOUT_H
#define BC_LAYOUT_H

#include "model/widths.h"
#include "search/choice.h"

struct bc_layout {
    /* The rows of features in a round of this many arms. */
    size_t (*rows_in_round)(size_t n_arms);

    /* Whether estimates depend only on an arm's own row, so that rounds can be joined. */
    bool joins_rounds;

    /* Whether precompute.h serves it. */
    bool precomputes;

    /* Takes in round->x. False if a row that set_means will not read is not valid. */
    bool (*start)(bc_round *round, const uint8_t *mask);

    /* As bc_view_open, for a view that has its model and arms. */
    bool (*set_means)(bc_view *view);

    /* Sets exact widths and returns true, if the model has nothing to say but its prior. */
    bool (*set_prior_widths)(bc_view *view);

    /* The next four are for other models. Their widths are less the intercept parts. */
    void (*set_intercept_parts)(bc_view *view);
    void (*set_bounds)(bc_view *view);
    void (*take_widths)(const bc_view *view, const bc_index *arms, size_t count,
                        bc_accuracy accuracy, double *widths);
    void (*note_widths)(const bc_view *view, const bc_index *arms, size_t count);

    /* Below some size, all the widths take less time than finding out which to skip. */
    bool (*worth_bounding)(const bc_view *view);
    bool (*worth_sketching)(const bc_view *view, size_t count);

    /* How many widths cost no more than one. If more than 1, they are one matrix product. */
    size_t (*grain)(const bc_kernels *kernels);

    /* As bc_view_square_alone. */
    double (*square_alone)(const bc_view *view, bc_index position);

    /* Draws scores from the posterior. They are the view's means, which it may replace, plus the
     * bonus that it returns. */
    bc_bonus (*draw)(bc_view *view, bc_bonus bonus);

    /* A bonus whose linear part, times a width, is the deviation of a drawn score, and whose
     * quadratic part lifts its mean. */
    bc_bonus (*spread_of_draws)(const bc_view *view, bc_bonus bonus);

    /* Optional: set_means and draw in one pass, for a round that draws early. */
    bool (*set_drawn_means)(bc_view *view, bc_bonus bonus);

    /* Optional: plays `each` on the winners of up to n_draws draws, faster than one by one. Returns
     * how many it made. */
    size_t (*play_draws)(bc_view *view, bc_bonus bonus, size_t n_draws, bc_choice each);
};

extern const bc_layout bc_shared, bc_per_arm;

#endif
