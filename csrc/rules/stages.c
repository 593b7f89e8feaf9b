#include "rules/stages.h"

bc_place bc_find_place(const bc_stages *stages, size_t block, bc_work *work) {
    for (size_t stage = 0; stage < stages->count; stage++) {
        double square = bc_ridge_project_if_wide(&stages->models[stage], block, work,
                                                 bc_wide_to_learn(stages->thresholds[stage]));
        if (square == 0) continue;
        BC_SWAP(double *, work->projection, work->kept);
        return (bc_place){stage, square, work->intercept_part};
    }
    return (bc_place){.stage = stages->count};
}

double bc_store_in_place(const bc_stages *stages, bc_place place, size_t block, bc_work *work,
                         double target, double weight) {
    bc_ridge *model = &stages->models[place.stage];
    bool lost_projection = bc_ridge_rows(model, block) == 0 || model->compact;
    bc_ridge_count_rows(model, block, 1);
    if (lost_projection) return bc_ridge_learn(model, block, work, target, weight);
    BC_SWAP(double *, work->projection, work->kept);
    work->intercept_part = place.intercept_part;
    bc_ridge_absorb(model, block, work, target - bc_ridge_predict(model, block, work), weight);
    return place.square;
}

bc_descent bc_descent_start(const bc_stages *stages, bc_view *views, bc_view *follower,
                            const bc_trace *trace) {
    assert(views->model == stages->models);
    bc_view_bound_widths(views);
    return (bc_descent){.stages = stages, .trace = trace, .current = views, .follower = follower};
}

void bc_descent_eliminate(bc_descent *descent, double alpha) {
    bc_descent_note(descent, "eliminate");
    bc_view *current = descent->current;
    bc_index *kept = current->round->buffers.kept;
    double margin = 2 * alpha * descent->stages->thresholds[descent->stage];
    size_t count = bc_view_near_best(current, (bc_bonus){.linear = alpha}, margin, kept);
    bc_view_keep(current, descent->follower, kept, count);
}

void bc_descent_next(bc_descent *descent) {
    assert(!bc_descent_is_last(descent));
    bc_view *previous = descent->current;
    bc_view *current = descent->previous ? descent->previous : previous + 1;
    descent->previous = previous;
    descent->current = current;
    bc_view_open(current, &descent->stages->models[++descent->stage], previous->arms,
                 previous->count);
    bc_view_bound_widths(current);
}

void bc_descent_note(const bc_descent *descent, const char *step) {
    if (!descent->trace) return;
    bc_view *view = descent->current;
    if (!view->all_exact) bc_view_exact_widths(view);
    descent->trace->note(descent->trace->listener, descent->stage, view, step);
}
