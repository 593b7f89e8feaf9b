#include "base/state.h"

static void *member(const bc_state *state, const bc_field *field) {
    return (char *)state->values + field->offset;
}

size_t bc_state_length(const bc_state *state, const bc_field *field) {
    size_t n_columns = state->sizes.n_columns, n_terms = state->sizes.n_terms;
    switch (field->extent) {
    case BC_ARRAY: return BC_ARRAY_LENGTH;
    case BC_PER_STAGE: return state->sizes.n_stages;
    case BC_PER_COLUMN:
    case BC_PER_BLOCK_COLUMN: return n_columns;
    case BC_PER_COLUMN_PAIR: return n_columns * (n_columns + 1) / 2;
    case BC_TERMS_BY_COLUMNS: return n_terms * bc_pad(n_columns);
    case BC_TERMS_BY_TERMS: return n_terms * bc_pad(n_terms);
    case BC_COLUMNS_BY_COLUMNS: return n_terms ? n_columns * bc_pad(n_columns) : 0;
    case BC_GROUPS_BY_GROUPS: return n_terms ? BC_GROUP_PAIRS : 0;
    default: return 1;
    }
}

double *bc_state_values(const bc_state *state, const bc_field *field, double *block_values) {
    if (field->extent <= BC_ARRAY) return member(state, field);
    if (!bc_is_per_block(field)) return *(double **)member(state, field);
    return block_values + ((bc_block_field *)member(state, field))->offset;
}

/* Gives each field of this extent its place, from `next`, and returns the place after the last.
 * Until the state has memory, it only counts. */
static size_t place(const bc_state *state, bc_extent extent, size_t next) {
    for (size_t i = 0; i < state->fields.count; i++) {
        const bc_field *field = &state->fields.list[i];
        if (field->extent != extent) continue;
        if (state->values && bc_is_per_block(field))
            *(bc_block_field *)member(state, field) = (bc_block_field){next};
        else if (state->values)
            *(double **)member(state, field) = (double *)state->values + next;
        next += extent == BC_PER_BLOCK ? 1 : bc_pad(bc_state_length(state, field));
    }
    return next;
}

static void lay_out(bc_state *state) {
    size_t first = bc_round_up(state->fields.struct_size, BC_ALIGNMENT) / sizeof(double);
    size_t next = place(state, BC_PER_STAGE, place(state, BC_PER_COLUMN, first));
    for (bc_extent extent = BC_PER_COLUMN_PAIR; extent < BC_PER_BLOCK; extent++)
        next = place(state, extent, next);
    state->n_bytes = next * sizeof(double);
    state->block_size =
        place(state, BC_PER_BLOCK, place(state, BC_PER_BLOCK_COLUMN, state->sizes.block_start));
}

bc_status bc_state_init(bc_state *state, bc_fields (*describe)(void), bc_sizes sizes) {
    *state = (bc_state){.fields = describe ? describe() : (bc_fields){0}, .sizes = sizes};
    lay_out(state);
    state->values = bc_allocate(2 * state->n_bytes);
    if (!state->values) return BC_NO_MEMORY;
    state->saved = (char *)state->values + state->n_bytes;
    bc_state_reset(state);
    return BC_OK;
}

void bc_state_free(bc_state *state) { bc_free(state->values); }

void bc_state_reset(bc_state *state) {
    memset(state->values, 0, state->n_bytes);
    lay_out(state);
    for (size_t i = 0; i < state->fields.count; i++) {
        const bc_field *field = &state->fields.list[i];
        assert(!bc_is_per_block(field) || field->start == 0);
        for (size_t j = 0; j < bc_state_length(state, field) && field->start != 0; j++)
            bc_state_values(state, field, NULL)[j] = field->start;
    }
}

void bc_state_begin(bc_state *state) { memcpy(state->saved, state->values, state->n_bytes); }

void bc_state_swap(bc_state *state) {
    char *values = state->values, *saved = state->saved;
    for (size_t i = 0; i < state->n_bytes; i++) BC_SWAP(char, values[i], saved[i]);
}
