#include <math.h>
#include <string.h>

#include "model/ridge.h"

double bc_prior_ceiling(const bc_shape *shape) { return 1 / sqrt(shape->ridge); }

static void free_block(bc_ridge *model, size_t block) {
    bc_free(model->factor[block]);
    bc_ridge_drop_sketch(model, block);
}

static void set_untrained(bc_ridge *model, size_t block) {
    model->factor[block] = model->sketch[block] = NULL;
    model->ceiling[block] = bc_prior_ceiling(&model->shape);
    model->block[block] = (bc_block){0};
    memset(bc_ridge_coef(model, block, 0), 0, bc_ridge_coef_size(model) * sizeof(double));
    const bc_shape *shape = &model->shape;
    if (bc_has_intercept(shape))
        bc_ridge_edge(model, block)[shape->n_features] = 1 / sqrt(shape->intercept_ridge);
}

static void move_blocks(bc_ridge *to, size_t at, const bc_ridge *from, size_t first, size_t count) {
    memmove(to->factor + at, from->factor + first, count * sizeof *to->factor);
    memmove(to->ceiling + at, from->ceiling + first, count * sizeof *to->ceiling);
    memmove(to->sketch + at, from->sketch + first, count * sizeof *to->sketch);
    memmove(to->block + at, from->block + first, count * sizeof *to->block);
    memmove(bc_ridge_coef(to, at, 0), bc_ridge_coef(from, first, 0),
            count * bc_ridge_coef_size(to) * sizeof(double));
}

/* The tables share one allocation, which starts at model->coef. */
static bc_status grow(bc_ridge *model, size_t capacity) {
    bc_ridge grown = *model;
    size_t coef_size = bc_ridge_coef_size(model);
    size_t bytes = (coef_size + 1) * sizeof(double) + sizeof(bc_block) + 2 * sizeof(void *);
    grown.coef = bc_allocate(capacity * bytes);
    if (!grown.coef) return BC_NO_MEMORY;
    grown.capacity = capacity;
    grown.ceiling = grown.coef + capacity * coef_size;
    grown.block = (bc_block *)(grown.ceiling + capacity);
    grown.factor = (double **)(grown.block + capacity);
    grown.sketch = (void **)(grown.factor + capacity);
    if (!bc_ridge_is_blank(model)) move_blocks(&grown, 0, model, 0, model->capacity);
    for (size_t block = model->capacity; block < capacity; block++) set_untrained(&grown, block);
    bc_free(model->coef);
    *model = grown;
    return BC_OK;
}

void bc_ridge_clear(bc_ridge *model) {
    for (size_t block = 0; block < model->capacity; block++) free_block(model, block);
    bc_free(model->coef);
    *model = (bc_ridge){
        .shape = model->shape, .n_targets = model->n_targets, .n_blocks = model->n_blocks};
}

bc_status bc_ridge_reserve(bc_ridge *model, size_t n_blocks) {
    if (bc_ridge_is_blank(model) || n_blocks <= model->capacity) return BC_OK;
    return grow(model, n_blocks + n_blocks / 2);
}

void bc_ridge_close_gaps(bc_ridge *model, const bc_index *gaps, size_t count) {
    size_t end = model->n_blocks;
    model->n_blocks -= count;
    if (bc_ridge_is_blank(model)) return;
    for (size_t i = 0; i < count; i++) {
        size_t first = (size_t)gaps[i] + 1, last = i + 1 < count ? (size_t)gaps[i + 1] : end;
        move_blocks(model, first - i - 1, model, first, last - first);
    }
    for (size_t block = model->n_blocks; block < end; block++) set_untrained(model, block);
}

static double *new_prior_factor(const bc_ridge *model) {
    const bc_shape *shape = &model->shape;
    size_t bytes = bc_ridge_factor_size(model) * sizeof(double);
    double *factor = bc_allocate(bytes);
    if (!factor) return NULL;
    memset(factor, 0, bytes);
    for (size_t j = 0; j < shape->n_features; j++)
        factor[bc_factor_offset(shape->kernels->lanes, j, j)] = bc_prior_ceiling(shape);
    return factor;
}

bc_status bc_ridge_open(bc_ridge *model, size_t block) {
    if (bc_ridge_is_blank(model) && grow(model, model->n_blocks) != BC_OK) return BC_NO_MEMORY;
    if (model->journaling && bc_ridge_save(model, block) != BC_OK) return BC_NO_MEMORY;
    if (!model->factor[block]) model->factor[block] = new_prior_factor(model);
    return model->factor[block] ? BC_OK : BC_NO_MEMORY;
}

void bc_ridge_drop(bc_ridge *model, size_t block) {
    if (bc_ridge_is_blank(model)) return;
    free_block(model, block);
    set_untrained(model, block);
}

void bc_ridge_copy(bc_ridge *model, size_t block, const bc_ridge *from, size_t from_block) {
    memcpy(model->factor[block], from->factor[from_block],
           bc_ridge_factor_size(model) * sizeof(double));
    memcpy(bc_ridge_coef(model, block, 0), bc_ridge_coef(from, from_block, 0),
           bc_ridge_coef_size(model) * sizeof(double));
    bc_ridge_drop_sketch(model, block);
    model->ceiling[block] = from->ceiling[from_block];
    model->block[block].rows = from->block[from_block].rows;
    model->block[block].rows_at_ceiling = from->block[from_block].rows_at_ceiling;
}

static inline void move(double *own, double *outside, size_t count, bool inwards) {
    double *to = inwards ? own : outside, *from = inwards ? outside : own;
    if (count == BC_MAX_LANES) /* a constant size is copied inline */
        memcpy(to, from, BC_MAX_LANES * sizeof *to);
    else
        memcpy(to, from, count * sizeof *to);
}

static inline void move_factor(const bc_ridge *model, size_t block, bc_matrix matrix,
                               bool inwards) {
    size_t lanes = model->shape.kernels->lanes;
    for (size_t j = 0; j < matrix.n; j++) {
        double *column = matrix.values + (matrix.stride ? j * matrix.stride : j * (j + 1) / 2);
        if (j == model->shape.n_features) {
            move(bc_ridge_edge(model, block), column, j + 1, inwards);
            return;
        }
        double *part = model->factor[block] + bc_factor_offset(lanes, 0, j);
        for (size_t top = 0; top <= j; top += lanes, part += lanes * lanes)
            move(part, column + top, bc_min(lanes, j + 1 - top), inwards);
    }
}

void bc_ridge_read_factor(const bc_ridge *model, size_t block, bc_matrix to) {
    memset(to.values, 0, bc_round_up(to.n, BC_MAX_LANES) * to.stride * sizeof(double));
    move_factor(model, block, to, false);
}

void bc_ridge_write_factor(bc_ridge *model, size_t block, bc_matrix from) {
    move_factor(model, block, from, true);
    model->ceiling[block] = bc_prior_ceiling(&model->shape);
    model->block[block].rows_at_ceiling = 0;
}
