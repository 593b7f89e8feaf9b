/* Scratch for the threads of one bulk change. */
#ifndef BC_WORKERS_H
#define BC_WORKERS_H

#include "base/parallel.h"
#include "model/gram.h"

typedef struct {
    bc_work work;
    bc_gram gram;
    bc_status status;
} bc_worker;

typedef struct {
    bc_worker *each;
    size_t count;
} bc_workers;

/* Whether a change of this many rows is worth sharing among our threads. */
bool bc_worth_threads(const bc_shape *shape, size_t n_rows);

/* They are to be freed even if this fails. */
bc_status bc_workers_init(bc_workers *workers, const bc_shape *shape, size_t size);

/* Returns `status` or, if that is BC_OK, any worker's failure. */
bc_status bc_workers_free(bc_workers *workers, bc_status status);

/* Both, around tasks that each use workers->each[thread]. */
bc_status bc_workers_run(bc_workers *workers, const bc_shape *shape, size_t n_rows, bc_task *task,
                         void *job, size_t n_tasks);

#endif
