/* Learning a table of rows. */
#include "model/bulk.h"
#include "model/workers.h"

/* The rows of a model with one block are summed in up to this many parts, however many threads
 * there are, so that the sum is the same for any number. */
#define MAX_PARTS 8

typedef struct {
    bc_ridge *model;
    const bc_table *table;
    size_t *starts; /* block b has the rows order[starts[b]:starts[b + 1]] */
    bc_index *order;
    bc_workers workers;
} table_job;

/* Rows from which the normal equations repay their O(dim**3). A trained block must first be turned
 * back into equations. */
static size_t rows_to_repay_gram(const bc_shape *shape, bool trained) {
    return bc_tuning.gram_rows + (trained ? shape->dim / 2 : shape->dim / 4);
}

bool bc_worth_bulk(const bc_ridge *model, size_t count) {
    return count >= rows_to_repay_gram(&model->shape, true) && count >= model->n_blocks;
}

/* An arm's rows are scattered over the table, and the hardware is slow to fetch even short rows
 * that are not. */
static void prefetch_row(const bc_table *table, size_t row, size_t length) {
    for (size_t bytes = 0; bytes < length * sizeof(double) + BC_ALIGNMENT; bytes += BC_ALIGNMENT)
        bc_prefetch(table->x + row * length, bytes);
}

/* Adds order[first:last] to the worker's equations or else, one by one, to the block. */
static void take_rows(const table_job *job, size_t block, size_t first, size_t last, bool to_gram,
                      bc_worker *worker) {
    const bc_table *table = job->table;
    size_t length = job->model->shape.n_features, ahead = 8 + 256 / length;
    for (size_t at = first; at < last && worker->status == BC_OK; at++) {
        size_t row = (size_t)job->order[at];
        if (at + ahead < last) prefetch_row(table, (size_t)job->order[at + ahead], length);
        const double *x = table->x + row * length;
        double reward = table->rewards[row], weight = bc_table_weight(table, row);
        if (to_gram ? !bc_gram_add_row(&worker->gram, x, reward, weight, &worker->work)
                    : !bc_work_load(&worker->work, x))
            worker->status = BC_BAD_FEATURES;
        else if (!to_gram)
            bc_ridge_learn(job->model, block, &worker->work, reward, weight);
    }
}

/* If `summed`, the worker's equations hold the block's new rows. */
static void finish_block(const table_job *job, size_t block, bool summed, bc_worker *worker) {
    bc_ridge *model = job->model;
    if (summed) bc_gram_add_block(&worker->gram, model, block, 1, &worker->work);
    if (!summed || !bc_gram_solve(&worker->gram, model, block, 1, &worker->work))
        take_rows(job, block, job->starts[block], job->starts[block + 1], false, worker);
    bc_ridge_count_rows(model, block, (int64_t)(job->starts[block + 1] - job->starts[block]));
}

static void learn_block(void *data, size_t block, size_t thread) {
    const table_job *job = data;
    bc_worker *worker = &job->workers.each[thread];
    size_t first = job->starts[block], last = job->starts[block + 1];
    if (first == last) return;
    bool summed = last - first >=
                  rows_to_repay_gram(&job->model->shape, bc_ridge_rows(job->model, block) > 0);
    if (summed) {
        bc_gram_clear(&worker->gram);
        take_rows(job, block, first, last, true, worker);
    }
    finish_block(job, block, summed, worker);
}

static void sum_part(void *data, size_t part, size_t thread) {
    (void)thread;
    const table_job *job = data;
    size_t count = job->starts[1], n_parts = job->workers.count;
    bc_worker *worker = &job->workers.each[part];
    bc_gram_clear(&worker->gram);
    take_rows(job, 0, count * part / n_parts, count * (part + 1) / n_parts, true, worker);
}

static bc_status learn_in_parts(table_job *job, size_t n_parts) {
    bc_status status = bc_workers_init(&job->workers, &job->model->shape, n_parts);
    if (status == BC_OK) {
        bc_worker *each = job->workers.each;
        bc_count(&bc_counts.summed_parts, n_parts);
        bc_parallel(sum_part, job, n_parts, bc_thread_limit());
        for (size_t part = 1; part < n_parts; part++)
            bc_gram_add_gram(&each->gram, &each[part].gram);
        finish_block(job, 0, true, each);
    }
    return bc_workers_free(&job->workers, status);
}

/* A stable counting sort. `starts` begins as n_blocks + 2 zeros. */
static void group_by_block(const table_job *job) {
    const bc_table table = *job->table;
    size_t *starts = job->starts, count = 0;
    if (!table.blocks) { /* counting through memory would be several times slower */
        for (size_t row = 0; row < table.count; row++)
            if (bc_table_block(&table, row) != BC_SKIP) job->order[count++] = (bc_index)row;
        starts[1] = count;
        return;
    }
    for (size_t row = 0; row < table.count; row++) {
        bc_index block = bc_table_block(&table, row);
        if (block != BC_SKIP) starts[block + 2]++;
    }
    for (size_t block = 0; block < job->model->n_blocks; block++)
        starts[block + 2] += starts[block + 1];
    for (size_t row = 0; row < table.count; row++) {
        bc_index block = bc_table_block(&table, row);
        if (block != BC_SKIP) job->order[starts[block + 1]++] = (bc_index)row;
    }
}

static bc_status learn_groups(table_job *job) {
    bc_ridge *model = job->model;
    group_by_block(job);
    for (size_t block = 0; block < model->n_blocks; block++)
        if (job->starts[block + 1] > job->starts[block] &&
            bc_ridge_open_rows(model, block, BC_FULL_RANK) != BC_OK)
            return BC_NO_MEMORY;
    size_t count = job->starts[model->n_blocks],
           n_parts = bc_min(MAX_PARTS, count / bc_tuning.rows_per_part);
    if (model->n_blocks == 1 && n_parts > 1 && bc_worth_threads(&model->shape, count))
        return learn_in_parts(job, n_parts);
    return bc_workers_run(&job->workers, &model->shape, count, learn_block, job, model->n_blocks);
}

bc_status bc_ridge_learn_table(bc_ridge *model, const bc_table *table) {
    table_job job = {.model = model,
                     .table = table,
                     .starts = calloc(model->n_blocks + 2, sizeof *job.starts),
                     .order = malloc(table->count * sizeof *job.order)};
    bc_status status = job.starts && job.order ? learn_groups(&job) : BC_NO_MEMORY;
    free(job.starts);
    free(job.order);
    return status;
}
