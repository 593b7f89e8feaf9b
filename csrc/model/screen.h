/* A copy of a catalogue's guide in 8-bit integers, which bounds every arm's mean from an eighth of
 * the memory. An arm is a vector there: its coefficients or, if it is untrained, its terms.
 *
 * It is made when it is first needed, and a tile of it again after any of its blocks has changed.
 * It is not saved, and changes no answer. */
#ifndef BC_SCREEN_H
#define BC_SCREEN_H

#include "model/ridge.h"

/* The arms in a tile. */
#define BC_SCREEN_TILE 32

static inline size_t bc_screen_tiles(const bc_ridge *model) {
    return bc_ceil_div(model->n_blocks, BC_SCREEN_TILE);
}

/* Of a model that is not blank. No other thread may be using it. False if memory is short. */
bool bc_screen_renew(bc_ridge *model);
bool bc_screen_is_current(const bc_ridge *model);

/* To be told whenever a block's coefficients or terms may change, and when the tables move. */
void bc_screen_touch(bc_ridge *model, size_t block);
void bc_screen_free(bc_ridge *model);

/* What the arms' vectors are multiplied by, rounded: step * values is within `error` of it. */
typedef struct {
    const int8_t *values;
    double step, norm, error;
} bc_screen_factor;

enum { BC_UNTRAINED, BC_TRAINED, BC_N_KINDS };

typedef struct {
    bc_screen_factor of[BC_N_KINDS];
    int8_t for_terms[BC_PADDED_TERMS];
} bc_screen_query;

/* For the current row of `work`, in whose `kept` the query has a part. */
void bc_screen_ask(const bc_ridge *model, bc_work *work, bc_screen_query *query);

/* At least the largest mean in each tile. */
void bc_screen_scan(const bc_ridge *model, const bc_screen_query *query, double *tops);

/* Lists the tile's arms whose mean may reach the floor, ascending. Returns how many. */
size_t bc_screen_list(const bc_ridge *model, const bc_screen_query *query, size_t tile,
                      double floor, bc_index *arms);

#endif
