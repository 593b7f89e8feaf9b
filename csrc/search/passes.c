#include "search/passes.h"

#include "base/parallel.h"

/* A list, cut into tasks of `step` arms. */
typedef struct {
    const bc_view *view;
    size_t count, step;
} arm_pass;

static size_t arms_in_task(const arm_pass *pass, size_t task) {
    return bc_min(pass->step, pass->count - task * pass->step);
}

static arm_pass cut(const bc_view *view, size_t count, size_t arms_per_task, size_t grain) {
    bc_count(&bc_counts.threaded_passes, 1);
    return (arm_pass){view, count, bc_round_up(bc_max(arms_per_task, 1), grain)};
}

static void share(bc_task *task, void *job, const arm_pass *pass) {
    bc_parallel(task, job, bc_ceil_div(pass->count, pass->step), pass->view->round->n_workers);
}

typedef struct {
    arm_pass pass;
    const bc_rows *rows;
    const double *vector;
    double *dots, *squares;
} dots_job;

static void dots_task(void *data, size_t task, size_t thread) {
    (void)thread;
    const dots_job *job = data;
    size_t first = task * job->pass.step;
    bc_rows part = *job->rows;
    part.picks += first;
    part.count = arms_in_task(&job->pass, task);
    bc_view_kernels(job->pass.view)
        ->row_dots(&part, job->vector, job->dots + first,
                   job->squares ? job->squares + first : NULL);
}

static bool all_valid(const double *squares, size_t count) {
    bool valid = true;
    for (size_t i = 0; i < count; i++) valid &= bc_valid_square(squares[i]);
    return valid;
}

bool bc_take_dots(const bc_view *view, const bc_rows *rows, const double *vector, double *dots,
                  double *squares) {
    if (view->round->n_workers > 1 && rows->count * rows->length >= 4 * bc_tuning.dots_per_task) {
        dots_job job = {
            cut(view, rows->count, bc_tuning.dots_per_task / rows->length, BC_MAX_LANES), rows,
            vector, dots, squares};
        share(dots_task, &job, &job.pass);
    } else if (bc_valid_square(bc_view_kernels(view)->row_dots(rows, vector, dots, squares))) {
        return true;
    }
    return !squares || all_valid(squares, rows->count);
}

typedef struct {
    arm_pass pass;
    bc_width_kernel *kernel;
    const bc_index *arms;
    bc_accuracy accuracy;
    double *widths;
} widths_job;

static void widths_task(void *data, size_t task, size_t thread) {
    const widths_job *job = data;
    const bc_view *view = job->pass.view;
    size_t first = task * job->pass.step;
    job->kernel(view, job->arms + first, arms_in_task(&job->pass, task), job->accuracy,
                job->widths + first, view->round->workers[thread].work.scratch);
}

void bc_share_widths(const bc_view *view, bc_width_method method, const bc_index *arms,
                     size_t count, bc_accuracy accuracy, double *widths) {
    size_t arms_per_task = bc_tuning.widths_per_task / bc_width_work(view, method);
    widths_job job = {cut(view, count, arms_per_task, method.grain), method.kernel, arms, accuracy,
                      widths};
    share(widths_task, &job, &job.pass);
}
