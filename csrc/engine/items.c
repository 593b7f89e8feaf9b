/* The declared settings and state, and the models' parts, by name. */
#include "engine/internal.h"

const char *bc_engine_setting(const bc_engine *engine, size_t index) {
    const bc_fields *fields = &engine->settings.fields;
    return index < fields->count ? fields->list[index].name : NULL;
}

void bc_engine_configure(bc_engine *engine, size_t index, double value) {
    assert(index < engine->settings.fields.count);
    *bc_state_values(&engine->settings, &engine->settings.fields.list[index], NULL) = value;
    bool is_last = index + 1 == engine->settings.fields.count;
    if (is_last && engine->policy.stats->updates == 0) bc_engine_add_features(engine, 0);
}

/* Counts *index down over the state's fields that are per block, with a model, or that are not. */
static bool find_field(const bc_state *state, bc_ridge *model, size_t *index, bc_item *item) {
    for (size_t i = 0; i < state->fields.count; i++) {
        const bc_field *field = &state->fields.list[i];
        if (bc_is_per_block(field) != (model != NULL) || bc_state_length(state, field) == 0)
            continue;
        if ((*index)-- > 0) continue;
        *item = (bc_item){field->name, bc_state_length(state, field), state, field, NULL, model};
        return true;
    }
    return false;
}

bool bc_engine_item(const bc_engine *engine, bc_ridge *model, size_t index, bc_item *item) {
    if (!model)
        return find_field(&engine->stats, NULL, &index, item) ||
               find_field(&engine->state, NULL, &index, item);
    if (index < bc_n_parts) {
        const bc_part *part = &bc_parts[index];
        *item = (bc_item){part->name, part->length(model), NULL, NULL, part, model};
        return true;
    }
    index -= bc_n_parts;
    return model == engine->policy.models && (find_field(&engine->stats, model, &index, item) ||
                                              find_field(&engine->state, model, &index, item));
}

static double *field_values(const bc_item *item, size_t block) {
    return bc_state_values(item->state, item->field,
                           item->model ? bc_ridge_extra(item->model, block) : NULL);
}

void bc_item_read(const bc_item *item, size_t block, double *values) {
    if (item->part)
        item->part->read(item->model, block, values);
    else
        memcpy(values, field_values(item, block), item->length * sizeof *values);
}

bc_status bc_item_write(const bc_item *item, size_t block, const double *values) {
    double low = item->part ? item->part->low : item->field->low;
    double high = item->part ? item->part->high : item->field->high;
    for (size_t i = 0; i < item->length; i++)
        if (!(low <= values[i] && values[i] <= high)) return BC_BAD_STATE;
    if (item->model && !bc_ridge_is_trained(item->model, block) &&
        bc_ridge_open_afresh(item->model, block, BC_FULL_RANK) != BC_OK)
        return BC_NO_MEMORY;
    if (item->part) return item->part->write(item->model, block, values) ? BC_OK : BC_BAD_STATE;
    memcpy(field_values(item, block), values, item->length * sizeof *values);
    return BC_OK;
}
