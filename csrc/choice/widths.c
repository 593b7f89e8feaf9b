/* A view's widths: first bounds, tighter bounds, and exact values. */
#include <string.h>

#include "choice/passes.h"
#include "choice/view.h"

static void set_prior_widths(bc_view *view) {
    const bc_shape *shape = &view->model->shape;
    if (!shape->per_arm) {
        shape->kernels->roots(view->round->square, view->count, 1 / shape->ridge,
                              bc_prior_square(shape, 0), view->width);
        return;
    }
    double prior = sqrt(bc_prior_square(shape, view->round->work.square));
    for (size_t i = 0; i < view->count; i++) view->width[i] = prior;
}

static void copy_tiled_widths(bc_view *view) {
    const bc_round *round = view->round;
    double prior = sqrt(round->work.square / view->model->shape.ridge);
    for (size_t i = 0; i < view->count; i++) {
        size_t arm = (size_t)view->arms[i];
        view->width[i] = view->model->factor[arm] ? round->tiled.widths[arm * BC_ROW_BLOCK] : prior;
    }
}

static void set_bounds(bc_view *view) {
    const bc_ridge *model = view->model;
    memset(view->exact, false, view->count * sizeof *view->exact);
    if (!model->shape.per_arm) {
        model->shape.kernels->roots(view->round->square, view->count,
                                    model->ceiling[0] * model->ceiling[0], 0, view->width);
        return;
    }
    double length = sqrt(view->round->work.square);
    if (view->count == model->n_blocks) /* every arm, so the compiler can vectorise */
        for (size_t i = 0; i < view->count; i++) view->width[i] = length * model->ceiling[i];
    else
        for (size_t i = 0; i < view->count; i++)
            view->width[i] = length * model->ceiling[view->arms[i]];
}

static void set_widths(bc_view *view, bool exact) {
    const bc_ridge *model = view->model;
    bool tiled = model == view->round->tiled.model && view->round->tiled.widths;
    view->all_exact = exact || tiled;
    if (bc_ridge_is_blank(model) || (!model->shape.per_arm && !model->factor[0])) {
        view->all_exact = true;
        set_prior_widths(view);
        return;
    }
    if (tiled)
        copy_tiled_widths(view);
    else if (exact)
        bc_take_widths(view, view->arms, view->count, true, view->width);
    else
        set_bounds(view);
    if (!bc_has_intercept(&model->shape)) return;
    bc_view_set_edges(view);
    model->shape.kernels->hypot(view->count, view->width, view->edge);
}

void bc_view_exact_widths(bc_view *view) { set_widths(view, true); }

/* Below these sizes all the widths take less time than finding out which to skip. */
static bool worth_bounding(const bc_shape *shape, size_t count) {
    size_t padded = bc_round_up(shape->n_features, BC_MAX_LANES);
    if (shape->per_arm) return count * padded * padded >= 2048;
    return count > shape->kernels->row_grain && padded > 8 && count * padded * padded >= 16384;
}

void bc_view_bound_widths(bc_view *view) {
    set_widths(view, !worth_bounding(&view->model->shape, view->count));
}

static void charge(bc_view *view, const bc_index *arms, size_t count) {
    bc_ridge *model = view->model;
    if (!model->shape.per_arm) {
        bc_ridge_charge(model, 0, count, &view->round->work);
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (model->factor[arms[i]]) bc_ridge_charge(model, (size_t)arms[i], 1, &view->round->work);
}

static void improve(bc_view *view, const bc_index *positions, size_t count, bool exact) {
    bc_round *round = view->round;
    for (size_t i = 0; i < count; i++) round->pending_arms[i] = view->arms[positions[i]];
    bc_take_widths(view, round->pending_arms, count, exact, round->spare);
    bool has_edge = bc_has_intercept(&view->model->shape);
    for (size_t i = 0; i < count; i++) {
        bc_index at = positions[i];
        double width = round->spare[i];
        if (has_edge) width = sqrt(width * width + view->edge[at] * view->edge[at]);
        view->width[at] = exact || width < view->width[at] ? width : view->width[at];
        view->exact[at] = exact;
    }
    if (!round->concurrent) charge(view, round->pending_arms, count);
}

void bc_view_settle(bc_view *view, const bc_index *positions, size_t count) {
    if (count && !view->all_exact) improve(view, positions, count, true);
}

bool bc_view_tighten(bc_view *view, const bc_index *positions, size_t count) {
    const bc_shape *shape = &view->model->shape;
    if (!count || !bc_can_sketch(shape)) return false;
    if (!shape->per_arm && (!*view->model->sketch || count <= shape->kernels->row_grain))
        return false;
    improve(view, positions, count, false);
    return true;
}

double bc_view_square_alone(const bc_view *view, bc_index position) {
    bc_work *work = &view->round->work;
    if (view->model->shape.per_arm)
        return bc_ridge_project(view->model, (size_t)view->arms[position], work);
    bc_rows rows = bc_shared_rows(view, view->arms, view->count);
    bc_work_load(work, bc_row(&rows, (size_t)position));
    return bc_ridge_project(view->model, 0, work);
}

void bc_view_settle_alone(bc_view *view, bc_index position) {
    view->width[position] = sqrt(bc_view_square_alone(view, position));
    view->exact[position] = true;
}
