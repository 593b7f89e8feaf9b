#include "model/workers.h"

bool bc_worth_threads(const bc_shape *shape, size_t n_rows) {
    /* LAPACK has threads of its own, which ours would only get in the way of. */
    if (shape->kernels->cholesky == bc_cholesky || shape->dim >= BC_LAPACK_ORDER) return false;
    return (double)n_rows * (double)(shape->dim * shape->dim + 256) >=
           (double)bc_tuning.threaded_change;
}

bc_status bc_workers_init(bc_workers *workers, const bc_shape *shape, size_t size) {
    workers->each = calloc(size, sizeof *workers->each);
    workers->count = workers->each ? size : 0;
    for (size_t i = 0; i < workers->count; i++)
        if (bc_work_init(&workers->each[i].work, shape) != BC_OK ||
            bc_gram_init(&workers->each[i].gram, shape) != BC_OK)
            return BC_NO_MEMORY;
    return workers->each ? BC_OK : BC_NO_MEMORY;
}

bc_status bc_workers_free(bc_workers *workers, bc_status status) {
    for (size_t i = 0; i < workers->count; i++) {
        if (status == BC_OK) status = workers->each[i].status;
        bc_work_free(&workers->each[i].work);
        bc_gram_free(&workers->each[i].gram);
    }
    free(workers->each);
    return status;
}

bc_status bc_workers_run(bc_workers *workers, const bc_shape *shape, size_t n_rows, bc_task *task,
                         void *job, size_t n_tasks) {
    size_t size = bc_worth_threads(shape, n_rows) ? bc_min(bc_thread_limit(), n_tasks) : 1;
    bc_status status = bc_workers_init(workers, shape, size);
    bc_count(&bc_counts.threaded_changes, size > 1);
    if (status == BC_OK) bc_parallel(task, job, n_tasks, size);
    return bc_workers_free(workers, status);
}
