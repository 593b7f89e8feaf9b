/* A model's tables, which have a place for every block. */
#include "model/storage.h"

void bc_ridge_reset_table_rows(bc_ridge *model, size_t block) {
    const bc_shape *shape = &model->shape;
    double *coef = bc_ridge_row(model, block, BC_COEFS);
    memset(coef, 0, bc_ridge_coef_size(model) * sizeof *coef);
    if (bc_has_moving_prior(shape)) memcpy(coef, shape->prior.mean, shape->dim * sizeof *coef);
    if (bc_has_intercept(shape))
        bc_ridge_intercept_column(model, block)[shape->n_features] =
            1 / sqrt(bc_prior_precision(shape, shape->n_features));
}

static void set_untrained(bc_ridge *model, size_t block) {
    model->factor[block] = NULL;
    model->block[block] = (bc_block){0};
    if (!model->compact) bc_ridge_reset_table_rows(model, block);
}

static void move_table_rows(const bc_ridge *model, size_t block, double *to) {
    if (model->factor[block] || !model->compact)
        memmove(to, bc_ridge_row(model, block, 0), bc_ridge_coef_size(model) * sizeof *to);
}

/* The tables share one allocation, of zeros, whose pages cost nothing until they are written. */
static bc_status grow(bc_ridge *model, size_t capacity) {
    size_t coef_size = bc_ridge_coef_size(model), old = model->capacity;
    size_t bytes = coef_size * sizeof(double) + sizeof(bc_block) + sizeof(double *);
    char *tables = calloc(capacity * bytes + BC_ALIGNMENT, 1);
    if (!tables || bc_bounds_grow(&model->bounds, &model->shape, old, capacity) != BC_OK) {
        free(tables);
        return BC_NO_MEMORY;
    }
    double *coef = (double *)(tables + BC_ALIGNMENT - (uintptr_t)tables % BC_ALIGNMENT);
    bc_block *blocks = (bc_block *)(coef + capacity * coef_size);
    double **factors = (double **)(blocks + capacity);
    for (size_t block = 0; block < old; block++) {
        move_table_rows(model, block, coef + block * coef_size);
        blocks[block] = model->block[block];
        factors[block] = model->factor[block];
    }
    bc_screen_free(model);
    free(model->tables);
    model->tables = tables;
    model->coef = coef;
    model->block = blocks;
    model->factor = factors;
    model->capacity = capacity;
    for (size_t block = old; block < capacity; block++) set_untrained(model, block);
    return BC_OK;
}

bc_status bc_ridge_allocate_tables(bc_ridge *model) {
    assert(bc_ridge_is_blank(model));
    return grow(model, model->n_blocks);
}

bc_status bc_ridge_reserve(bc_ridge *model, size_t n_blocks) {
    if (bc_ridge_is_blank(model) || n_blocks <= model->capacity) return BC_OK;
    return grow(model, n_blocks + n_blocks / 2);
}

void bc_ridge_clear(bc_ridge *model) {
    for (size_t block = 0; block < model->capacity; block++) bc_block_free(&model->block[block]);
    bc_bounds_free(&model->bounds, model->capacity);
    bc_screen_free(model);
    free(model->tables);
    *model = (bc_ridge){.shape = model->shape,
                        .n_extra = model->n_extra,
                        .compact = model->compact,
                        .twin = model->twin,
                        .n_blocks = model->n_blocks};
}

void bc_ridge_drop(bc_ridge *model, size_t block) {
    if (bc_ridge_is_blank(model)) return;
    bc_block_free(&model->block[block]);
    set_untrained(model, block);
    bc_screen_touch(model, block);
    bc_bounds_widen(&model->bounds, &model->shape, block, INFINITY);
}

void bc_ridge_close_gaps(bc_ridge *model, const bc_index *gaps, size_t count) {
    assert(!model->journaling);
    for (size_t i = 0; i < count; i++) assert(!bc_ridge_is_trained(model, (size_t)gaps[i]));
    bc_gaps holes = {gaps, count, model->n_blocks};
    model->n_blocks -= count;
    if (bc_ridge_is_blank(model)) return;
    for (size_t block = 0, below = 0; block < holes.end; block++) {
        if (below < count && block == (size_t)gaps[below])
            below++;
        else if (below)
            move_table_rows(model, block, bc_ridge_row(model, block - below, 0));
    }
    bc_screen_free(model);
    bc_close_gaps(model->block, sizeof *model->block, holes);
    bc_close_gaps(model->factor, sizeof *model->factor, holes);
    bc_bounds_close_gaps(&model->bounds, &model->shape, holes);
    for (size_t block = model->n_blocks; block < holes.end; block++) set_untrained(model, block);
}
