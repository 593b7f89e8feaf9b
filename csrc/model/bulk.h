/* Learning many rows at once. It goes through the normal equations
 * where they are accurate, and through rank-one updates otherwise. On failure the model is partly
 * changed, so callers keep a journal. */
#ifndef BC_BULK_H
#define BC_BULK_H

#include "model/ridge.h"

/* A block number for rows that are to be left out. */
#define BC_SKIP (-1)

typedef struct {
    const double *x;        /* count rows of n_features */
    const double *rewards;  /* count */
    const double *weights;  /* count, or NULL for ones */
    const bc_index *blocks; /* count, or NULL for zeros */
    size_t count;
} bc_table;

static inline double bc_table_weight(const bc_table *table, size_t row) {
    return table->weights ? table->weights[row] : 1;
}

/* A row of no weight is left out too. */
static inline bc_index bc_table_block(const bc_table *table, size_t row) {
    if (bc_table_weight(table, row) == 0) return BC_SKIP;
    return table->blocks ? table->blocks[row] : 0;
}

/* Whether a table is long enough to gain from bc_ridge_learn_table. */
bool bc_worth_bulk(const bc_ridge *model, size_t count);

/* The caller has checked the rewards, the weights and the rows that are left out. */
bc_status bc_ridge_learn_table(bc_ridge *model, const bc_table *table);

#endif
