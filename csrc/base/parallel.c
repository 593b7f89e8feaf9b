#include "base/parallel.h"

static void run_alone(bc_task *run, void *job, size_t n_tasks) {
    for (size_t task = 0; task < n_tasks; task++) run(job, task, 0);
}

#ifndef BC_HAVE_THREADS

void bc_parallel(bc_task *run, void *job, size_t n_tasks, size_t n_workers) {
    (void)n_workers;
    run_alone(run, job, n_tasks);
}

size_t bc_thread_limit(void) { return 1; }
void bc_set_thread_limit(size_t limit) { (void)limit; }

#else

#include <stdatomic.h>

#include "base/threads.h"

/* Waking a thread takes longer than many jobs, so a helper polls this often before it sleeps:
 * a fraction of a millisecond, which bridges the gap between the calls of a busy loop. */
#define POLLS_BEFORE_SLEEP 500

#define NEW_POOL {.mutex = BC_MUTEX_INIT, .wake = BC_CONDITION_INIT}

static atomic_size_t thread_limit = 1;

static struct pool {
    atomic_bool taken; /* by a caller, who alone writes the next six fields */
    bc_task *run;
    void *job;
    size_t n_tasks, n_workers, n_helpers;
    bc_thread helpers[BC_MAX_THREADS];

    atomic_bool open; /* helpers may join the job */
    atomic_bool stopping;
    atomic_size_t generation, next_task, n_joined, n_asleep;
    bc_mutex mutex;
    bc_condition wake;
} pool = NEW_POOL;

size_t bc_thread_limit(void) { return atomic_load_explicit(&thread_limit, memory_order_relaxed); }
void bc_set_thread_limit(size_t limit) { thread_limit = limit; }

static void take_tasks(size_t worker) {
    for (size_t task; (task = pool.next_task++) < pool.n_tasks;) pool.run(pool.job, task, worker);
}

static void wait_for_job_after(size_t generation) {
    for (int poll = 0; poll < POLLS_BEFORE_SLEEP; poll++) {
        if (pool.generation != generation) return;
        bc_yield();
    }
    bc_lock(&pool.mutex);
    pool.n_asleep++;
    while (pool.generation == generation) bc_wait(&pool.wake, &pool.mutex);
    pool.n_asleep--;
    bc_unlock(&pool.mutex);
}

static BC_THREAD_RESULT help(void *worker) {
    for (;;) {
        size_t generation = pool.generation;
        if (pool.stopping) return 0;
        pool.n_joined++; /* before looking, so that the caller cannot close the job and leave */
        if (pool.open && (size_t)worker < pool.n_workers) take_tasks((size_t)worker);
        pool.n_joined--;
        wait_for_job_after(generation);
    }
}

static void wake_helpers(void) {
    pool.generation++;
    if (!pool.n_asleep) return;
    bc_lock(&pool.mutex);
    bc_wake_all(&pool.wake);
    bc_unlock(&pool.mutex);
}

/* Python warns of a fork in a process with threads, so idle helpers leave before one. The next job
 * starts new ones. */
static void stop_idle_helpers(void) {
    if (atomic_exchange(&pool.taken, true)) return;
    pool.stopping = true;
    wake_helpers();
    while (pool.n_helpers) bc_join(pool.helpers[--pool.n_helpers]);
    pool.stopping = false;
    pool.taken = false;
}

/* A forked child has none of the helpers, so it starts over. */
static void reset_pool(void) { pool = (struct pool)NEW_POOL; }

/* Helpers that cannot be started are not missed: the caller takes their tasks. */
static void start_helpers(size_t n_helpers) {
    static bool watches_forks;
    if (!watches_forks) bc_at_fork(stop_idle_helpers, reset_pool);
    watches_forks = true;
    while (pool.n_helpers < n_helpers &&
           bc_start_thread(&pool.helpers[pool.n_helpers], help, (void *)(pool.n_helpers + 1)))
        pool.n_helpers++;
}

void bc_parallel(bc_task *run, void *job, size_t n_tasks, size_t n_workers) {
    n_workers = bc_min(n_workers, n_tasks);
    if (n_workers < 2 || atomic_exchange(&pool.taken, true)) {
        run_alone(run, job, n_tasks);
        return;
    }
    if (pool.n_helpers < n_workers - 1) start_helpers(n_workers - 1);
    pool.run = run;
    pool.job = job;
    pool.n_tasks = n_tasks;
    pool.n_workers = n_workers;
    pool.next_task = 0;
    pool.open = true;
    wake_helpers();
    take_tasks(0);
    pool.open = false;
    while (pool.n_joined) bc_yield();
    pool.taken = false;
}

#endif
