/* Checks the pool of threads. It needs no Python, so it can run under an emulator or Wine. */
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#include "base/parallel.h"
#include "base/threads.h"

#define MAX_TASKS 40
#define WORKERS 4
#define PATIENCE 60 /* seconds; only a failing run waits that long */

static atomic_int passed, failed;

static void expect(const char *what, bool holds) {
    if (holds)
        passed++;
    else if (failed++ < 20)
        printf("not so: %s\n", what);
}

typedef struct {
    size_t n_workers;
    bool nests;
    int runs[MAX_TASKS];
    atomic_bool busy[WORKERS];
} tally;

static void check_job(size_t n_tasks, size_t n_workers, bool nests);

static void count_run(void *job, size_t task, size_t worker) {
    tally *counts = job;
    expect("a worker is within the limit", worker < counts->n_workers);
    expect("a worker runs one task at a time", !atomic_exchange(&counts->busy[worker], true));
    if (counts->nests) check_job(3, 2, false);
    if (task % 8 == 0) bc_yield();
    counts->runs[task]++;
    counts->busy[worker] = false;
}

static void check_job(size_t n_tasks, size_t n_workers, bool nests) {
    tally counts = {.n_workers = n_workers, .nests = nests};
    bc_parallel(count_run, &counts, n_tasks, n_workers);
    for (size_t task = 0; task < MAX_TASKS; task++)
        expect("each task runs once", counts.runs[task] == (task < n_tasks));
}

static BC_THREAD_RESULT check_jobs(void *unused) {
    (void)unused;
    for (size_t i = 0; i < 300; i++) check_job(i % MAX_TASKS, 1 + i / 3 % WORKERS, i % 7 == 0);
    return 0;
}

static void meet(void *job, size_t task, size_t worker) {
    (void)task;
    (void)worker;
    atomic_int *arrived = job;
    ++*arrived;
    for (time_t start = time(NULL); *arrived < WORKERS && time(NULL) < start + PATIENCE;)
        bc_yield();
    expect("all the workers run at once", *arrived == WORKERS);
}

int main(void) {
    bc_set_thread_limit(WORKERS);
    expect("the build has threads", bc_thread_limit() == WORKERS);
    check_jobs(NULL);

    bc_thread rival;
    if (!bc_start_thread(&rival, check_jobs, NULL)) return 1;
    check_jobs(NULL);
    bc_join(rival);

    for (time_t start = time(NULL); time(NULL) < start + 2;) bc_yield(); /* the helpers sleep */
    atomic_int arrived = 0;
    bc_parallel(meet, &arrived, WORKERS, WORKERS);

    printf("pool: %d passed, %d failed\n", passed, failed);
    return failed > 0;
}
