/* Passes of a kernel over a list of arms, which the round's threads share if the list is long. No
 * result depends on how it is cut. Outputs are padded. */
#ifndef BC_PASSES_H
#define BC_PASSES_H

#include "model/widths.h"
#include "search/view.h"

/* As the kernel row_dots. Returns whether the squares, if any, are valid. */
bool bc_take_dots(const bc_view *view, const bc_rows *rows, const double *vector, double *dots,
                  double *squares);

typedef void bc_width_kernel(const bc_view *view, const bc_index *arms, size_t count,
                             bc_accuracy accuracy, double *widths, double *scratch);

typedef struct {
    bc_width_kernel *kernel;
    size_t slowness; /* of a multiply-add, where 1 is the speed of a matrix product */
    size_t grain;    /* the list is cut at multiples of this */
} bc_width_method;

/* Multiply-adds, or their worth, for one width. */
static inline size_t bc_width_work(const bc_view *view, bc_width_method method) {
    return view->model->shape.stride * view->model->shape.stride * method.slowness / 2 + 64;
}

void bc_share_widths(const bc_view *view, bc_width_method method, const bc_index *arms,
                     size_t count, bc_accuracy accuracy, double *widths);

static inline void bc_take_widths(const bc_view *view, bc_width_method method, const bc_index *arms,
                                  size_t count, bc_accuracy accuracy, double *widths) {
    if (view->round->n_workers > 1 &&
        count * bc_width_work(view, method) >= 4 * bc_tuning.widths_per_task)
        bc_share_widths(view, method, arms, count, accuracy, widths);
    else
        method.kernel(view, arms, count, accuracy, widths, view->round->work.scratch);
}

#endif
