/* A block's own memory: its extra doubles, and then a factor or what a low rank needs. */
#include "model/low_rank.h"
#include "model/storage.h"

/* A row this many times as sure as the prior would cost a low rank too many digits. */
#define MAX_SURPRISE 1e6

static size_t block_bytes(const bc_ridge *model, size_t room) {
    size_t own =
        room == BC_FULL_RANK ? bc_ridge_factor_size(model) : bc_low_rank_size(&model->shape, room);
    return (bc_pad(model->n_extra) + own) * sizeof(double);
}

static size_t row_bytes(const bc_ridge *model, size_t rank) {
    return rank * model->shape.stride * sizeof(double);
}

/* Low ranks come and go in a few sizes, and glibc's aligned_alloc cannot reuse a hole that only
 * just fits. So they are aligned by hand, and the byte before one says by how much. */
static void *allocate_small(size_t bytes) {
    unsigned char *memory = malloc(bytes + BC_ALIGNMENT);
    if (!memory) return NULL;
    size_t shift = BC_ALIGNMENT - (uintptr_t)memory % BC_ALIGNMENT;
    memory[shift - 1] = (unsigned char)shift;
    return memory + shift;
}

static void free_small(void *memory) {
    if (memory) free((unsigned char *)memory - ((unsigned char *)memory)[-1]);
}

static double *allocate_own(const bc_ridge *model, size_t room) {
    return (room == BC_FULL_RANK ? bc_allocate : allocate_small)(block_bytes(model, room));
}

static void release(bc_low_rank *low_rank) {
    if (low_rank && --low_rank->owners == 0) free_small(low_rank);
}

void bc_block_free(bc_block *block) {
    (block->low_rank ? free_small : bc_free)(block->extra);
    release(block->low_rank);
}

void bc_block_swap(bc_ridge *model, size_t block, bc_block *other) {
    bc_block *own = &model->block[block];
    BC_SWAP(bc_block, *own, *other);
    model->factor[block] =
        own->extra && !own->low_rank ? own->extra + bc_pad(model->n_extra) : NULL;
}

bc_status bc_block_clone(const bc_ridge *model, size_t block, bc_block *clone) {
    *clone = model->block[block];
    if (!clone->extra) return BC_OK;
    size_t rank = bc_ridge_rank(model, block);
    clone->extra = allocate_own(model, rank);
    if (!clone->extra) return BC_NO_MEMORY;
    memcpy(clone->extra, model->block[block].extra, block_bytes(model, rank));
    if (clone->low_rank) clone->low_rank->owners++;
    return BC_OK;
}

size_t bc_ridge_rank(const bc_ridge *model, size_t block) {
    if (!bc_ridge_is_trained(model, block)) return 0;
    return model->factor[block] ? BC_FULL_RANK : model->block[block].low_rank->rank;
}

/* Gives the block new memory, in which only its extra doubles are set, and hands over the old. */
static bc_status replace(bc_ridge *model, size_t block, size_t room, bc_block *old) {
    bc_block made = model->block[block];
    made.low_rank = NULL;
    if (room != BC_FULL_RANK) {
        made.low_rank = allocate_small(sizeof(bc_low_rank) + row_bytes(model, room));
        if (!made.low_rank) return BC_NO_MEMORY;
        *made.low_rank = (bc_low_rank){.owners = 1, .room = room};
    }
    if (!(made.extra = allocate_own(model, room))) {
        bc_block_free(&made);
        return BC_NO_MEMORY;
    }
    memset(made.extra, 0, bc_pad(model->n_extra) * sizeof(double));
    if (bc_ridge_is_trained(model, block))
        memcpy(made.extra, bc_ridge_extra(model, block), model->n_extra * sizeof(double));
    bc_block_swap(model, block, &made);
    *old = made;
    return BC_OK;
}

static bc_status note_change(bc_ridge *model, size_t block) {
    assert(block < model->n_blocks);
    if (bc_ridge_is_blank(model) && bc_ridge_allocate_tables(model) != BC_OK) return BC_NO_MEMORY;
    bc_screen_touch(model, block);
    if (!model->journaling || model->block[block].in_journal) return BC_OK;
    return bc_journal_save(model, block);
}

bc_status bc_ridge_open_afresh(bc_ridge *model, size_t block, size_t rank) {
    assert(rank == BC_FULL_RANK || (model->compact && rank <= BC_MAX_RANK));
    bc_block old;
    if (note_change(model, block) != BC_OK || replace(model, block, rank, &old) != BC_OK)
        return BC_NO_MEMORY;
    bc_block_free(&old);
    bc_ridge_set_to_prior(model, block);
    return BC_OK;
}

bc_status bc_ridge_open(bc_ridge *model, size_t block) {
    if (bc_ridge_is_trained(model, block)) return note_change(model, block);
    return bc_ridge_open_afresh(model, block, model->compact ? 0 : BC_FULL_RANK);
}

/* For a block with room for them. Its own memory is left to the caller. */
static void copy_rows(bc_ridge *model, size_t block, const bc_low_rank *from) {
    bc_low_rank *to = model->block[block].low_rank;
    assert(to->owners == 1 && from->rank <= to->room);
    memcpy(to->rows, from->rows, row_bytes(model, to->rank = from->rank));
}

/* Moves an open block of low rank to more room, or to a factor. */
static bc_status enlarge(bc_ridge *model, size_t block, size_t room) {
    const bc_shape *shape = &model->shape;
    const double *own = bc_ridge_coef(model, block);
    bool is_full = room == BC_FULL_RANK;
    bc_matrix u = {NULL, shape->dim, 0};
    if (is_full) {
        if (!(u.values = bc_allocate(u.n * (u.n + 1) / 2 * sizeof(double)))) return BC_NO_MEMORY;
        bc_low_rank_read_factor(model, block, u);
    }
    bc_block old;
    bc_status status = replace(model, block, room, &old);
    if (status == BC_OK) {
        size_t size = is_full ? shape->stride : bc_low_rank_size(shape, old.low_rank->rank);
        memcpy(bc_ridge_coef(model, block), own, size * sizeof *own);
        if (is_full) {
            memset(model->factor[block], 0, bc_ridge_factor_size(model) * sizeof(double));
            bc_ridge_write_factor(model, block, u, INFINITY);
        } else {
            copy_rows(model, block, old.low_rank);
        }
        bc_block_free(&old);
    }
    bc_free(u.values);
    return status;
}

bc_status bc_ridge_open_rows(bc_ridge *model, size_t block, size_t more) {
    if (!model->compact || (bc_ridge_is_trained(model, block) && model->factor[block]))
        return bc_ridge_open(model, block);
    size_t room = bc_ridge_rank(model, block) + more;
    size_t most = bc_min(bc_min(BC_MAX_RANK, bc_tuning.low_rank_rows), model->shape.n_features / 3);
    if (more && room > most) room = BC_FULL_RANK;
    bc_count(&bc_counts.low_rank_changes, room != BC_FULL_RANK);
    if (!bc_ridge_is_trained(model, block)) return bc_ridge_open_afresh(model, block, room);
    return note_change(model, block) == BC_OK ? enlarge(model, block, room) : BC_NO_MEMORY;
}

bc_status bc_ridge_open_for_row(bc_ridge *model, size_t block, const bc_work *work, double weight) {
    if (!model->compact) return bc_ridge_open(model, block);
    bool is_sure = bc_ridge_rank(model, block) != BC_FULL_RANK &&
                   weight * bc_prior_factor_square(&model->shape, work) > MAX_SURPRISE;
    return bc_ridge_open_rows(model, block, is_sure ? BC_FULL_RANK : 1);
}

void bc_ridge_share_rows(bc_ridge *model, size_t block) {
    if (!model->twin || bc_ridge_is_blank(model) || bc_ridge_is_blank(model->twin)) return;
    bc_low_rank *own = model->block[block].low_rank, *other = model->twin->block[block].low_rank;
    if (!own || !other || own == other || own->rank == 0 || own->rank != other->rank ||
        memcmp(own->rows, other->rows, row_bytes(model, own->rank)) != 0)
        return;
    release(own);
    other->owners++;
    model->block[block].low_rank = other;
}

void bc_ridge_set_to_prior(bc_ridge *model, size_t block) {
    const bc_shape *shape = &model->shape;
    double *factor = model->factor[block];
    bc_bounds_widen(&model->bounds, shape, block, INFINITY);
    if (!factor) {
        copy_rows(model, block, &(bc_low_rank){0});
        double *coef = memset(bc_ridge_coef(model, block), 0, shape->stride * sizeof *coef);
        for (size_t j = 0; j < shape->dim; j++) coef[j] = bc_prior_mean(shape, j);
        bc_ridge_set_lag(model, block, false);
        bc_low_rank_refresh(model, block);
        return;
    }
    memset(factor, 0, bc_ridge_factor_size(model) * sizeof *factor);
    for (size_t j = 0; j < shape->n_features; j++)
        factor[bc_factor_offset(shape->kernels->lanes, j, j)] =
            1 / sqrt(bc_prior_precision(shape, j));
    bc_ridge_reset_table_rows(model, block);
}

void bc_ridge_copy(bc_ridge *model, size_t block, const bc_ridge *from, size_t from_block) {
    assert(bc_ridge_is_open(model, block) && bc_ridge_is_trained(from, from_block));
    assert(model->n_extra == from->n_extra && !model->factor[block] == !from->factor[from_block]);
    const bc_block *source = &from->block[from_block];
    memcpy(bc_ridge_extra(model, block), source->extra,
           block_bytes(model, bc_ridge_rank(from, from_block)));
    if (source->low_rank)
        copy_rows(model, block, source->low_rank);
    else
        memcpy(bc_ridge_row(model, block, 0), bc_ridge_row(from, from_block, 0),
               bc_ridge_coef_size(model) * sizeof(double));
    model->block[block].rows = source->rows;
    bc_ridge_set_lag(model, block, bc_ridge_lags(from, from_block));
    bc_bounds_widen(&model->bounds, &model->shape, block, INFINITY);
}

void bc_ridge_extend(bc_ridge *model, const bc_ridge *from, size_t block) {
    size_t n = from->shape.n_features, lanes = model->shape.kernels->lanes;
    size_t n_added = model->shape.n_features - n, stride = model->shape.stride;
    assert(bc_ridge_is_open(model, block) && bc_ridge_is_trained(from, block));
    model->block[block].rows = from->block[block].rows;
    bc_copy_with_gap(bc_ridge_coef(model, block), bc_ridge_coef(from, block), from->shape.dim, n,
                     n_added);
    const bc_low_rank *narrow = from->block[block].low_rank;
    if (narrow) {
        bc_low_rank *wide = model->block[block].low_rank;
        memset(wide->rows, 0, row_bytes(model, wide->rank = narrow->rank));
        for (size_t k = 0; k < wide->rank; k++)
            bc_copy_with_gap(wide->rows + k * stride, narrow->rows + k * from->shape.stride, n + 1,
                             n, n_added);
        bc_ridge_set_lag(model, block, bc_ridge_lags(from, block));
        bc_low_rank_refresh(model, block);
        bc_ridge_share_rows(model, block);
        return;
    }
    for (size_t j = 0; j < n; j++)
        for (size_t top = 0; top <= j; top += lanes) {
            size_t at = bc_factor_offset(lanes, top, j);
            memcpy(model->factor[block] + at, from->factor[block] + at,
                   bc_min(lanes, j + 1 - top) * sizeof(double));
        }
    if (bc_has_intercept(&model->shape))
        bc_copy_with_gap(bc_ridge_intercept_column(model, block),
                         bc_ridge_intercept_column(from, block), n + 1, n, n_added);
}

void bc_ridge_read_factor(const bc_ridge *model, size_t block, bc_matrix to) {
    const bc_shape *shape = &model->shape;
    assert(bc_ridge_is_trained(model, block) && to.n == shape->dim);
    if (!model->factor[block]) {
        bc_low_rank_read_factor(model, block, to);
        return;
    }
    bc_unpack_factor(shape, model->factor[block], to);
    if (bc_has_intercept(shape))
        memcpy(bc_triangle_column(to, shape->n_features), bc_ridge_intercept_column(model, block),
               shape->dim * sizeof(double));
}

void bc_ridge_write_factor(bc_ridge *model, size_t block, bc_matrix from, double growth) {
    const bc_shape *shape = &model->shape;
    assert(bc_ridge_is_open(model, block) && model->factor[block] && from.n == shape->dim);
    bc_pack_factor(shape, from, model->factor[block]);
    if (bc_has_intercept(shape))
        memcpy(bc_ridge_intercept_column(model, block), bc_triangle_column(from, shape->n_features),
               shape->dim * sizeof(double));
    bc_bounds_widen(&model->bounds, shape, block, growth);
}
