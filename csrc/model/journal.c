/* Undo for calls that change many rows. It costs one copy of each block that they touch. */
#include "model/ridge.h"

struct bc_saved_block {
    bc_saved_block *next;
    size_t index;
    double *factor; /* in `values`, or NULL if the block was untrained */
    bc_block block;
    double values[]; /* the coefficients, then any factor and extra doubles */
};

void bc_ridge_begin(bc_ridge *model) {
    assert(!model->journaling);
    model->journaling = true;
    model->saved_n_blocks = model->n_blocks;
}

static bc_status save(bc_ridge *model, size_t block) {
    bool trained = bc_ridge_is_trained(model, block);
    size_t n_factor = bc_ridge_trained_size(model), n_coef = bc_ridge_coef_size(model);
    bc_saved_block *saved = malloc(sizeof *saved + (n_coef + trained * n_factor) * sizeof(double));
    if (!saved) return BC_NO_MEMORY;
    *saved = (bc_saved_block){model->journal, block, trained ? saved->values + n_coef : NULL,
                              model->block[block]};
    memcpy(saved->values, bc_ridge_coef(model, block), n_coef * sizeof(double));
    if (trained) memcpy(saved->factor, model->factor[block], n_factor * sizeof(double));
    model->journal = saved;
    model->block[block].in_journal = true;
    return BC_OK;
}

bc_status bc_ridge_open(bc_ridge *model, size_t block) {
    assert(block < model->n_blocks);
    if (bc_ridge_is_blank(model) && bc_ridge_allocate_tables(model) != BC_OK) return BC_NO_MEMORY;
    if (model->journaling && !model->block[block].in_journal && save(model, block) != BC_OK)
        return BC_NO_MEMORY;
    return model->factor[block] ? BC_OK : bc_ridge_allocate_block(model, block);
}

static void restore(bc_ridge *model, const bc_saved_block *saved) {
    size_t block = saved->index;
    if (!saved->factor) {
        bc_ridge_drop(model, block);
        return;
    }
    memcpy(model->factor[block], saved->factor, bc_ridge_trained_size(model) * sizeof(double));
    memcpy(bc_ridge_coef(model, block), saved->values, bc_ridge_coef_size(model) * sizeof(double));
    model->block[block] = saved->block;
    bc_bounds_widen(&model->bounds, &model->shape, block, INFINITY);
}

void bc_ridge_finish(bc_ridge *model, bool keep_changes) {
    assert(model->journaling);
    while (model->journal) {
        bc_saved_block *saved = model->journal;
        model->journal = saved->next;
        model->block[saved->index].in_journal = false;
        if (!keep_changes) restore(model, saved);
        free(saved);
    }
    if (!keep_changes) model->n_blocks = model->saved_n_blocks;
    model->journaling = false;
}

void bc_ridge_swap_journal(bc_ridge *model) {
    BC_SWAP(size_t, model->n_blocks, model->saved_n_blocks);
    for (bc_saved_block *saved = model->journal; saved; saved = saved->next) {
        double *coef = bc_ridge_coef(model, saved->index);
        for (size_t i = 0; i < bc_ridge_coef_size(model); i++)
            BC_SWAP(double, coef[i], saved->values[i]);
        BC_SWAP(double *, model->factor[saved->index], saved->factor);
        BC_SWAP(bc_block, model->block[saved->index], saved->block);
    }
}
