/* Undo for calls that change many rows. It costs one copy of each block that they touch. */
#include "model/storage.h"

struct bc_saved_block {
    bc_saved_block *next;
    size_t index;
    bc_block block;
    size_t n_values;
    double values[]; /* its rows of the table, if it has a factor */
};

void bc_ridge_begin(bc_ridge *model) {
    assert(!model->journaling);
    model->journaling = true;
    model->saved_n_blocks = model->n_blocks;
}

bc_status bc_journal_save(bc_ridge *model, size_t block) {
    size_t n_values = model->factor[block] ? bc_ridge_coef_size(model) : 0;
    bc_saved_block *saved = malloc(sizeof *saved + n_values * sizeof(double));
    if (!saved) return BC_NO_MEMORY;
    *saved = (bc_saved_block){model->journal, block, .n_values = n_values};
    if (bc_block_clone(model, block, &saved->block) != BC_OK) {
        free(saved);
        return BC_NO_MEMORY;
    }
    memcpy(saved->values, bc_ridge_row(model, block, 0), n_values * sizeof(double));
    model->journal = saved;
    model->block[block].in_journal = true;
    return BC_OK;
}

static void swap(bc_ridge *model, bc_saved_block *saved) {
    double *values = bc_ridge_row(model, saved->index, 0);
    for (size_t i = 0; i < saved->n_values; i++) BC_SWAP(double, values[i], saved->values[i]);
    bc_block_swap(model, saved->index, &saved->block);
}

static void restore(bc_ridge *model, bc_saved_block *saved) {
    swap(model, saved);
    bc_screen_touch(model, saved->index);
    if (!bc_ridge_is_trained(model, saved->index)) bc_ridge_drop(model, saved->index);
    bc_bounds_widen(&model->bounds, &model->shape, saved->index, INFINITY);
}

void bc_ridge_finish(bc_ridge *model, bool keep_changes) {
    assert(model->journaling);
    while (model->journal) {
        bc_saved_block *saved = model->journal;
        model->journal = saved->next;
        model->block[saved->index].in_journal = false;
        if (keep_changes)
            bc_ridge_share_rows(model, saved->index);
        else
            restore(model, saved);
        bc_block_free(&saved->block);
        free(saved);
    }
    if (!keep_changes) model->n_blocks = model->saved_n_blocks;
    model->journaling = false;
}

void bc_ridge_swap_journal(bc_ridge *model) {
    BC_SWAP(size_t, model->n_blocks, model->saved_n_blocks);
    for (bc_saved_block *saved = model->journal; saved; saved = saved->next) swap(model, saved);
}
