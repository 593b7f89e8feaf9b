/* A model's blocks and their memory. */
#include "model/factor.h"
#include "model/ridge.h"

static void set_coefs_to_prior(bc_ridge *model, size_t block) {
    const bc_shape *shape = &model->shape;
    double *coef = bc_ridge_coef(model, block);
    memset(coef, 0, bc_ridge_coef_size(model) * sizeof *coef);
    if (bc_has_moving_prior(shape)) memcpy(coef, shape->prior.mean, shape->dim * sizeof *coef);
    if (bc_has_intercept(shape))
        bc_ridge_intercept_column(model, block)[shape->n_features] =
            1 / sqrt(bc_prior_precision(shape, shape->n_features));
}

static void set_untrained(bc_ridge *model, size_t block) {
    model->factor[block] = NULL;
    model->block[block] = (bc_block){0};
    set_coefs_to_prior(model, block);
}

/* The tables share one allocation, which starts at model->coef. */
static bc_status grow(bc_ridge *model, size_t capacity) {
    size_t coef_size = bc_ridge_coef_size(model), old = model->capacity;
    double *coef =
        bc_allocate(capacity * (coef_size * sizeof(double) + sizeof(bc_block) + sizeof(double *)));
    if (!coef || bc_bounds_grow(&model->bounds, &model->shape, old, capacity) != BC_OK) {
        bc_free(coef);
        return BC_NO_MEMORY;
    }
    bc_block *blocks = (bc_block *)(coef + capacity * coef_size);
    double **factors = (double **)(blocks + capacity);
    if (old) {
        memcpy(coef, model->coef, old * coef_size * sizeof *coef);
        memcpy(blocks, model->block, old * sizeof *blocks);
        memcpy(factors, model->factor, old * sizeof *factors);
    }
    bc_free(model->coef);
    model->coef = coef;
    model->block = blocks;
    model->factor = factors;
    model->capacity = capacity;
    for (size_t block = old; block < capacity; block++) set_untrained(model, block);
    return BC_OK;
}

void bc_ridge_clear(bc_ridge *model) {
    for (size_t block = 0; block < model->capacity; block++) bc_free(model->factor[block]);
    bc_bounds_free(&model->bounds, model->capacity);
    bc_free(model->coef);
    *model =
        (bc_ridge){.shape = model->shape, .n_extra = model->n_extra, .n_blocks = model->n_blocks};
}

bc_status bc_ridge_reserve(bc_ridge *model, size_t n_blocks) {
    if (bc_ridge_is_blank(model) || n_blocks <= model->capacity) return BC_OK;
    return grow(model, n_blocks + n_blocks / 2);
}

void bc_ridge_close_gaps(bc_ridge *model, const bc_index *gaps, size_t count) {
    assert(!model->journaling);
    for (size_t i = 0; i < count; i++) assert(!bc_ridge_is_trained(model, (size_t)gaps[i]));
    bc_gaps holes = {gaps, count, model->n_blocks};
    model->n_blocks -= count;
    if (bc_ridge_is_blank(model)) return;
    bc_close_gaps(model->coef, bc_ridge_coef_size(model) * sizeof(double), holes);
    bc_close_gaps(model->block, sizeof *model->block, holes);
    bc_close_gaps(model->factor, sizeof *model->factor, holes);
    bc_bounds_close_gaps(&model->bounds, &model->shape, holes);
    for (size_t block = model->n_blocks; block < holes.end; block++) set_untrained(model, block);
}

bc_status bc_ridge_allocate_tables(bc_ridge *model) {
    assert(bc_ridge_is_blank(model));
    return grow(model, model->n_blocks);
}

void bc_ridge_set_to_prior(bc_ridge *model, size_t block) {
    const bc_shape *shape = &model->shape;
    double *factor = model->factor[block];
    memset(factor, 0, bc_ridge_factor_size(model) * sizeof *factor);
    for (size_t j = 0; j < shape->n_features; j++)
        factor[bc_factor_offset(shape->kernels->lanes, j, j)] =
            1 / sqrt(bc_prior_precision(shape, j));
    set_coefs_to_prior(model, block);
    bc_bounds_widen(&model->bounds, shape, block, INFINITY);
}

bc_status bc_ridge_allocate_block(bc_ridge *model, size_t block) {
    assert(!bc_ridge_is_trained(model, block));
    model->factor[block] = bc_allocate(bc_ridge_trained_size(model) * sizeof(double));
    if (!model->factor[block]) return BC_NO_MEMORY;
    memset(bc_ridge_extra(model, block), 0, model->n_extra * sizeof(double));
    bc_ridge_set_to_prior(model, block);
    return BC_OK;
}

void bc_ridge_drop(bc_ridge *model, size_t block) {
    if (bc_ridge_is_blank(model)) return;
    bc_free(model->factor[block]);
    set_untrained(model, block);
    bc_bounds_widen(&model->bounds, &model->shape, block, INFINITY);
}

void bc_ridge_copy(bc_ridge *model, size_t block, const bc_ridge *from, size_t from_block) {
    assert(bc_ridge_is_open(model, block) && bc_ridge_is_trained(from, from_block));
    assert(bc_ridge_trained_size(model) == bc_ridge_trained_size(from));
    memcpy(model->factor[block], from->factor[from_block],
           bc_ridge_trained_size(model) * sizeof(double));
    memcpy(bc_ridge_coef(model, block), bc_ridge_coef(from, from_block),
           bc_ridge_coef_size(model) * sizeof(double));
    model->block[block].rows = from->block[from_block].rows;
    bc_bounds_widen(&model->bounds, &model->shape, block, INFINITY);
}

void bc_ridge_extend(bc_ridge *model, const bc_ridge *from, size_t block) {
    size_t n = from->shape.n_features, lanes = model->shape.kernels->lanes;
    assert(bc_ridge_is_open(model, block) && bc_ridge_is_trained(from, block));
    for (size_t j = 0; j < n; j++)
        for (size_t top = 0; top <= j; top += lanes) {
            size_t at = bc_factor_offset(lanes, top, j);
            memcpy(model->factor[block] + at, from->factor[block] + at,
                   bc_min(lanes, j + 1 - top) * sizeof(double));
        }
    for (size_t row = 0; row < bc_ridge_coef_rows(model); row++)
        bc_copy_with_gap(bc_ridge_row(model, block, row), bc_ridge_row(from, block, row),
                         from->shape.dim, n, model->shape.n_features - n);
    model->block[block].rows = from->block[block].rows;
}

void bc_ridge_read_factor(const bc_ridge *model, size_t block, bc_matrix to) {
    const bc_shape *shape = &model->shape;
    assert(bc_ridge_is_trained(model, block) && to.n == shape->dim);
    bc_unpack_factor(shape, model->factor[block], to);
    if (bc_has_intercept(shape))
        memcpy(bc_triangle_column(to, shape->n_features), bc_ridge_intercept_column(model, block),
               shape->dim * sizeof(double));
}

void bc_ridge_write_factor(bc_ridge *model, size_t block, bc_matrix from, double growth) {
    const bc_shape *shape = &model->shape;
    assert(bc_ridge_is_open(model, block) && from.n == shape->dim);
    bc_pack_factor(shape, from, model->factor[block]);
    if (bc_has_intercept(shape))
        memcpy(bc_ridge_intercept_column(model, block), bc_triangle_column(from, shape->n_features),
               shape->dim * sizeof(double));
    bc_bounds_widen(&model->bounds, shape, block, growth);
}
