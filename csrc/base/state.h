/* Settings and state that are declared once, by name. One list gives both a struct, for the code
 * that owns it, and a description, from which the engine configures, resets, rolls back, saves and
 * checks it:
 *
 *     #define SETTINGS(SETTING) SETTING(alpha)
 *     BC_DECLARE_SETTINGS(settings, SETTINGS)
 *
 *     #define STATE(FIELD)                                        \
 *         FIELD(BC_SCALAR, level, .low = -1e50, .high = 1e50)     \
 *         FIELD(BC_PER_COLUMN, scale, .high = 1e50, .start = 1)
 *     BC_DECLARE_STATE(state, STATE)
 *
 * These define the structs `settings` and `state`, and the functions `settings_fields` and
 * `state_fields` that describe them. */
#ifndef BC_STATE_H
#define BC_STATE_H

#include "base/base.h"

#define BC_ARRAY_LENGTH 16
#define BC_GROUP_PAIRS ((BC_ARRAY_LENGTH + 1) * BC_ARRAY_LENGTH)

typedef enum {
    BC_SCALAR,          /* a double */
    BC_ARRAY,           /* BC_ARRAY_LENGTH doubles */
    BC_PER_STAGE,       /* a pointer to doubles */
    BC_PER_COLUMN,      /* the same, padded with zeros for the kernels */
    BC_PER_COLUMN_PAIR, /* the same, for a packed triangle */

    /* The next four are matrices of padded rows, and are empty unless arms have features. */
    BC_TERMS_BY_COLUMNS,
    BC_TERMS_BY_TERMS,
    BC_COLUMNS_BY_COLUMNS,
    BC_GROUPS_BY_GROUPS, /* BC_GROUP_PAIRS doubles */

    BC_PER_BLOCK,        /* a bc_block_field of one double */
    BC_PER_BLOCK_COLUMN, /* a bc_block_field of padded doubles */
} bc_extent;

/* Where a field is among the doubles that each trained block keeps. They start as zeros. */
typedef struct {
    size_t offset;
} bc_block_field;

typedef struct {
    const char *name;
    bc_extent extent;
    size_t offset;    /* of its member */
    double low, high; /* a saved value outside these is refused */
    double start;
} bc_field;

typedef struct {
    const bc_field *list;
    size_t count, struct_size;
} bc_fields;

#define BC_SCALAR_MEMBER(name) double name;
#define BC_ARRAY_MEMBER(name) double name[BC_ARRAY_LENGTH];
#define BC_PER_COLUMN_PAIR_MEMBER(name) double *name;
#define BC_PER_STAGE_MEMBER(name) double *name;
#define BC_PER_COLUMN_MEMBER(name) double *name;
#define BC_TERMS_BY_COLUMNS_MEMBER(name) double *name;
#define BC_TERMS_BY_TERMS_MEMBER(name) double *name;
#define BC_COLUMNS_BY_COLUMNS_MEMBER(name) double *name;
#define BC_GROUPS_BY_GROUPS_MEMBER(name) double *name;
#define BC_PER_BLOCK_MEMBER(name) bc_block_field name;
#define BC_PER_BLOCK_COLUMN_MEMBER(name) bc_block_field name;
#define BC_FIELD_MEMBER(extent, name, ...) extent##_MEMBER(name)

#define BC_DESCRIBE_FIELD(shape, member, ...) \
    {.name = #member, .extent = shape, .offset = offsetof(owner, member), __VA_ARGS__},
#define BC_DESCRIBE_SETTING(member) BC_DESCRIBE_FIELD(BC_SCALAR, member, .start = 0)

#define BC_DECLARE(type, LIST, MEMBER, DESCRIBE)                             \
    typedef struct {                                                         \
        LIST(MEMBER)                                                         \
    } type;                                                                  \
    static inline bc_fields type##_fields(void) {                            \
        typedef type owner;                                                  \
        static const bc_field list[] = {LIST(DESCRIBE)};                     \
        return (bc_fields){list, sizeof list / sizeof *list, sizeof(owner)}; \
    }

#define BC_DECLARE_SETTINGS(type, LIST) \
    BC_DECLARE(type, LIST, BC_SCALAR_MEMBER, BC_DESCRIBE_SETTING)
#define BC_DECLARE_STATE(type, LIST) BC_DECLARE(type, LIST, BC_FIELD_MEMBER, BC_DESCRIBE_FIELD)

/* All that the arrays' lengths depend on. */
typedef struct {
    size_t n_stages, n_columns;
    size_t n_terms;     /* of an arm: see model/catalogue.h. 0 if arms have no features */
    size_t block_start; /* the doubles of each block that belong to another state */
} bc_sizes;

typedef struct {
    bc_fields fields;
    bc_sizes sizes;
    void *values;      /* the declared struct, then the arrays that it points to */
    void *saved;       /* a copy of those, from bc_state_begin */
    size_t n_bytes;    /* in each */
    size_t block_size; /* the doubles that each block has to keep */
} bc_state;

/* `describe` is NULL if there are no fields. `state` is to be freed even if this fails. */
bc_status bc_state_init(bc_state *state, bc_fields (*describe)(void), bc_sizes sizes);
void bc_state_free(bc_state *state);
void bc_state_reset(bc_state *state);

/* Keeps a copy of the values. A swap exchanges the two, which is also how to roll back. */
void bc_state_begin(bc_state *state);
void bc_state_swap(bc_state *state);

static inline bool bc_is_per_block(const bc_field *field) { return field->extent >= BC_PER_BLOCK; }

/* A field's doubles, without padding; for a per-block field, those of one block. */
size_t bc_state_length(const bc_state *state, const bc_field *field);

/* Where they are. `block_values` are those that a block keeps, and matter only to its fields. */
double *bc_state_values(const bc_state *state, const bc_field *field, double *block_values);

#endif
