/* Opening a view, and narrowing it. */
#include "search/layout.h"

bool bc_view_open(bc_view *view, bc_ridge *model, const bc_index *arms, size_t count) {
    assert(count > 0);
    view->model = model;
    view->arms = arms;
    view->count = count;
    return view->round->layout->set_means(view);
}

static void narrow(bc_view *view, const bc_index *positions, size_t count) {
    for (size_t i = 0; i < count; i++) {
        view->mean[i] = view->mean[positions[i]];
        view->width[i] = view->width[positions[i]];
        view->intercept_part[i] = view->intercept_part[positions[i]];
        view->exact[i] = view->exact[positions[i]];
    }
    view->arms = view->round->buffers.survivors;
    view->count = count;
}

void bc_view_keep(bc_view *view, bc_view *follower, const bc_index *positions, size_t count) {
    assert(count <= view->count && (!follower || follower->count == view->count));
    if (count == view->count) return;
    for (size_t i = 0; i < count; i++) view->round->buffers.survivors[i] = view->arms[positions[i]];
    narrow(view, positions, count);
    if (follower) narrow(follower, positions, count);
}
