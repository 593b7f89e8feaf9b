/* A view's widths: first bounds, tighter bounds, and exact values. */
#include "search/layout.h"

static void take_widths(const bc_view *view, const bc_index *arms, size_t count,
                        bc_accuracy accuracy, double *widths) {
    view->round->widths_taken += accuracy == BC_EXACT ? count : count / 3;
    bc_count(accuracy == BC_EXACT ? &bc_counts.exact_widths : &bc_counts.sketched_widths, count);
    view->round->layout->take_widths(view, arms, count, accuracy, widths);
}

static void copy_precomputed(bc_view *view, const double *widths) {
    double prior = sqrt(view->prior_square);
    for (size_t i = 0; i < view->count; i++) {
        size_t arm = (size_t)view->arms[i];
        view->width[i] = bc_ridge_is_trained(view->model, arm) ? widths[arm * BC_ROW_BLOCK] : prior;
    }
    bc_count(&bc_counts.precomputed_widths, view->count);
}

static void set_widths(bc_view *view, bool may_bound) {
    const bc_layout *layout = view->round->layout;
    const bc_precomputed *precomputed = &view->round->precomputed;
    view->all_exact = true;
    if (layout->set_prior_widths(view)) return;

    if (view->model == precomputed->model && precomputed->widths) {
        copy_precomputed(view, precomputed->widths);
    } else if (may_bound && layout->worth_bounding(view)) {
        view->all_exact = false;
        memset(view->exact, false, view->count * sizeof *view->exact);
        layout->set_bounds(view);
        bc_count(&bc_counts.bounded_widths, view->count);
    } else {
        take_widths(view, view->arms, view->count, BC_EXACT, view->width);
    }
    if (!bc_has_intercept(&view->model->shape)) return;
    layout->set_intercept_parts(view);
    bc_view_kernels(view)->hypot(view->count, view->width, view->intercept_part);
}

void bc_view_exact_widths(bc_view *view) { set_widths(view, false); }
void bc_view_bound_widths(bc_view *view) { set_widths(view, true); }

static void improve(bc_view *view, const bc_index *positions, size_t count, bc_accuracy accuracy) {
    bc_round *round = view->round;
    bc_index *arms = round->buffers.pending_arms;
    double *widths = round->buffers.spare;
    for (size_t i = 0; i < count; i++) arms[i] = view->arms[positions[i]];
    take_widths(view, arms, count, accuracy, widths);
    bool exact = accuracy == BC_EXACT, has_intercept = bc_has_intercept(&view->model->shape);
    for (size_t i = 0; i < count; i++) {
        bc_index at = positions[i];
        double width = widths[i], part = view->intercept_part[at];
        assert(exact || !view->exact[at]);
        if (has_intercept) width = sqrt(width * width + part * part);
        view->width[at] = exact || width < view->width[at] ? width : view->width[at];
        view->exact[at] = exact;
    }
    if (!round->concurrent) round->layout->note_widths(view, arms, count);
}

void bc_view_make_exact(bc_view *view, const bc_index *positions, size_t count) {
    if (count && !view->all_exact) improve(view, positions, count, BC_EXACT);
}

bool bc_view_tighten(bc_view *view, const bc_index *positions, size_t count) {
    if (!count || !bc_can_sketch(&view->model->shape) ||
        !view->round->layout->worth_sketching(view, count))
        return false;
    improve(view, positions, count, BC_BY_SKETCH);
    return true;
}

double bc_view_square_alone(const bc_view *view, bc_index position) {
    return view->round->layout->square_alone(view, position);
}
