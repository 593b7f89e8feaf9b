/* Changing the features: their number, by building a second engine beside the first, or what one of
 * them stands for. */
#include "engine/internal.h"

/* Padded rows of n_features + 1 columns. In a square, the intercept's row moves too. */
static void copy_matrix(double *to, const double *from, size_t length, bool square,
                        size_t n_features, size_t n_added) {
    size_t dim = n_features + 1;
    for (size_t row = 0; row < length / bc_pad(dim); row++) {
        size_t place = square && row == n_features ? row + n_added : row;
        bc_copy_with_gap(to + place * bc_pad(dim + n_added), from + row * bc_pad(dim), dim,
                         n_features, n_added);
    }
}

static void copy_state(const bc_state *to, const bc_state *from, size_t n_features, size_t n_added,
                       double *to_block, double *from_block) {
    for (size_t i = 0; i < from->fields.count; i++) {
        const bc_field *field = &from->fields.list[i];
        if (bc_is_per_block(field) != (to_block != NULL)) continue;
        double *values = bc_state_values(to, field, to_block);
        const double *old = bc_state_values(from, field, from_block);
        size_t length = bc_state_length(from, field);
        if (field->extent == BC_PER_COLUMN || field->extent == BC_PER_BLOCK_COLUMN)
            bc_copy_with_gap(values, old, length, n_features, n_added);
        else if (field->extent == BC_TERMS_BY_COLUMNS || field->extent == BC_COLUMNS_BY_COLUMNS)
            copy_matrix(values, old, length, field->extent == BC_COLUMNS_BY_COLUMNS, n_features,
                        n_added);
        else
            memcpy(values, old, length * sizeof *old);
    }
}

static bc_status copy_rows(bc_engine *to, const bc_engine *from) {
    size_t n_features = from->policy.shape.n_features;
    size_t n_added = to->policy.shape.n_features - n_features;
    const bc_state *states[][2] = {{&to->stats, &from->stats}, {&to->state, &from->state}};
    for (size_t s = 0; s < 2; s++)
        copy_state(states[s][0], states[s][1], n_features, n_added, NULL, NULL);
    bc_engine_add_features(to, n_features);
    for (size_t i = 0; i < from->policy.n_models; i++) {
        bc_ridge *model = &to->policy.models[i];
        const bc_ridge *old = &from->policy.models[i];
        for (size_t block = 0; block < old->n_blocks && !bc_ridge_is_blank(old); block++) {
            if (!bc_ridge_is_trained(old, block)) continue;
            if (bc_ridge_open_afresh(model, block, bc_ridge_rank(old, block)) != BC_OK)
                return BC_NO_MEMORY;
            bc_ridge_extend(model, old, block);
            for (size_t s = 0; s < 2 && i == 0; s++)
                copy_state(states[s][0], states[s][1], n_features, n_added,
                           bc_ridge_extra(model, block), bc_ridge_extra(old, block));
        }
    }
    return BC_OK;
}

static bc_status build_like(bc_engine *engine, const bc_engine *old, size_t n_features) {
    const bc_policy *policy = &old->policy;
    const bc_shape *shape = &policy->models->shape;
    *engine = (bc_engine){
        .policy = {.n_gaps = policy->n_gaps,
                   .groups = policy->groups,
                   .catalogue = policy->catalogue},
        .explore = old->explore,
        .random = old->random,
    };
    bc_status status =
        bc_engine_init(engine, old->rule, old->layout,
                       bc_make_shape(shape->kernels, n_features, bc_has_intercept(shape),
                                     shape->ridge, shape->intercept_ridge),
                       policy->models->n_blocks, policy->stages.thresholds, policy->stages.count);
    if (status != BC_OK) return status;
    copy_state(&engine->settings, &old->settings, 0, 0, NULL, NULL);
    bc_engine_add_features(engine, 0);
    return BC_OK;
}

bc_status bc_engine_resize(bc_engine *engine, size_t n_features, bool keep_rows) {
    assert(engine->policy.models->journaling);
    assert(!keep_rows || n_features >= engine->policy.shape.n_features);
    bc_engine *old = malloc(sizeof *old);
    if (!old) return BC_NO_MEMORY;
    *old = *engine; /* its workers point into *engine, and are not used until it is back there */
    bc_status status = build_like(engine, old, n_features);
    if (status == BC_OK && keep_rows) status = copy_rows(engine, old);
    if (status != BC_OK) {
        BC_SWAP(bc_engine, *engine, *old);
    } else {
        bc_engine_begin(engine);
        engine->before = old->before;
        old->before = NULL;
        bc_engine_finish(old, false);
        if (!engine->before) BC_SWAP(bc_engine *, engine->before, old);
    }
    if (old) bc_engine_free(old);
    free(old);
    return status;
}

static bc_status remap_blocks(bc_policy *policy, bc_column_map map, bc_worker *worker) {
    for (bc_ridge *model = policy->models; model < policy->models + policy->n_models; model++)
        for (size_t block = 0; block < model->n_blocks && !bc_ridge_is_blank(model); block++) {
            if (!bc_ridge_is_trained(model, block)) continue;
            if (bc_ridge_open_rows(model, block, 0) != BC_OK) return BC_NO_MEMORY;
            bc_ridge_remap(model, block, &model->shape, map, worker);
            /* Its rows span more than a double can hold, so it had no digit right. */
            if (worker->status != BC_OK) bc_ridge_set_to_prior(model, block);
            worker->status = BC_OK;
        }
    return BC_OK;
}

bc_status bc_engine_erase_feature(bc_engine *engine, size_t feature) {
    bc_policy *policy = &engine->policy;
    assert(policy->models->journaling && feature < policy->shape.n_features);
    bc_workers one;
    bc_status status = bc_workers_init(&one, &policy->shape, 1);
    if (status != BC_OK) return bc_workers_free(&one, status);
    double *scale = one.each->work.projection, *shift = one.each->work.gain;
    for (size_t j = 0; j < policy->shape.n_features; j++) scale[j] = j != feature, shift[j] = 0;
    bc_column_map map = {scale, shift};
    status = engine->rule->erase_feature
                 ? engine->rule->erase_feature(policy, feature, map, one.each)
                 : remap_blocks(policy, map, one.each);
    return bc_workers_free(&one, status);
}
