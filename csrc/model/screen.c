#include "model/screen.h"

/* No rounded vector is longer, so that a product of two fits in 16 bits. */
#define LONGEST 181

/* Cover the rounding and the underflow of the doubles themselves. */
#define SLACK 1e-9
#define TINY 1e-150

/* The arms of one kind in a tile. */
typedef struct {
    uint32_t members;         /* a bit for each */
    double step, norm, error; /* the last two are the largest */
} group;

typedef struct {
    group of[BC_N_KINDS];
} tile_header;

struct bc_screen {
    size_t length; /* of the longer kind of vector */
    bool is_current;
    bool *fresh;    /* for each tile */
    int8_t *values; /* by tile, then by column, then by arm */
    tile_header tiles[];
};

static size_t length_of(const bc_ridge *model, int kind) {
    return kind == BC_TRAINED ? model->shape.dim : bc_n_terms(model->shape.prior.catalogue);
}

static const double *vector_of(const bc_ridge *model, int kind, size_t block) {
    return kind == BC_TRAINED ? bc_ridge_coef(model, block)
                              : bc_terms(model->shape.prior.catalogue, block);
}

static int8_t *values_of(const bc_screen *screen, size_t tile) {
    return screen->values + tile * screen->length * BC_SCREEN_TILE;
}

static double norm_of(const bc_ridge *model, const double *vector, size_t length) {
    return sqrt(model->shape.kernels->dot(length, vector, vector)) + TINY;
}

/* Rounding lengthens a vector by at most half a step in each column. */
static double step_for(double norm, size_t length) {
    return norm / (LONGEST - sqrt((double)length) / 2);
}

/* To the nearest whole number from -127 to 127. Adds the error's square to the sum. */
static int8_t rounded(double steps, double *squares) {
    int whole = (int)((steps > -127 ? steps < 127 ? steps : 127 : -127) + 128.5) - 128;
    *squares += (steps - whole) * (steps - whole);
    return (int8_t)whole;
}

static double largest_of(const double *vector, size_t length, double largest) {
    for (size_t j = 0; j < length; j++)
        largest = fabs(vector[j]) > largest ? fabs(vector[j]) : largest;
    return largest;
}

static group round_group(const bc_ridge *model, size_t tile, int kind) {
    size_t first = tile * BC_SCREEN_TILE, length = length_of(model, kind);
    size_t count = bc_min(BC_SCREEN_TILE, model->n_blocks - first);
    group made = {0};
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        if (bc_ridge_is_trained(model, first + i) != (kind == BC_TRAINED)) continue;
        made.members |= (uint32_t)1 << i;
        made.norm = fmax(made.norm, norm_of(model, vector_of(model, kind, first + i), length));
        largest = largest_of(vector_of(model, kind, first + i), length, largest);
    }
    made.step = fmax(step_for(made.norm, length), largest / 127);
    for (size_t i = 0; i < count; i++) {
        if (!(made.members >> i & 1)) continue;
        const double *vector = vector_of(model, kind, first + i);
        int8_t *values = values_of(model->screen, tile) + i;
        double squares = 0, per_step = 1 / made.step;
        for (size_t j = 0; j < length; j++)
            values[j * BC_SCREEN_TILE] = rounded(vector[j] * per_step, &squares);
        made.error = fmax(made.error, made.step * sqrt(squares));
    }
    return made;
}

static bc_screen *allocate(const bc_ridge *model) {
    size_t n_tiles = bc_ceil_div(model->capacity, BC_SCREEN_TILE);
    size_t length = bc_max(length_of(model, BC_TRAINED), length_of(model, BC_UNTRAINED));
    size_t tile_bytes = sizeof(tile_header) + length * BC_SCREEN_TILE + sizeof(bool);
    bc_screen *screen = calloc(sizeof *screen + n_tiles * tile_bytes, 1);
    if (!screen) return NULL;
    screen->length = length;
    screen->values = (int8_t *)(screen->tiles + n_tiles);
    screen->fresh = (bool *)values_of(screen, n_tiles);
    return screen;
}

bool bc_screen_is_current(const bc_ridge *model) {
    return model->screen && model->screen->is_current;
}

bool bc_screen_renew(bc_ridge *model) {
    if (bc_screen_is_current(model)) return true;
    if (!model->screen && !(model->screen = allocate(model))) return false;
    bc_screen *screen = model->screen;
    for (size_t tile = 0; tile < bc_screen_tiles(model); tile++) {
        if (screen->fresh[tile]) continue;
        for (int kind = 0; kind < BC_N_KINDS; kind++)
            screen->tiles[tile].of[kind] = round_group(model, tile, kind);
        screen->fresh[tile] = true;
    }
    return screen->is_current = true;
}

void bc_screen_touch(bc_ridge *model, size_t block) {
    if (model->screen)
        model->screen->is_current = model->screen->fresh[block / BC_SCREEN_TILE] = false;
}

void bc_screen_free(bc_ridge *model) {
    free(model->screen);
    model->screen = NULL;
}

static bc_screen_factor round_factor(const bc_ridge *model, int kind, const double *vector,
                                     int8_t *values) {
    size_t length = length_of(model, kind);
    double norm = norm_of(model, vector, length), squares = 0;
    double step = fmax(step_for(norm, length), largest_of(vector, length, 0) / 127);
    for (size_t j = 0; j < length; j++) values[j] = rounded(vector[j] / step, &squares);
    return (bc_screen_factor){values, step, norm, step * sqrt(squares) + SLACK * norm};
}

void bc_screen_ask(const bc_ridge *model, bc_work *work, bc_screen_query *query) {
    _Alignas(BC_ALIGNMENT) double weights[BC_PADDED_TERMS];
    bc_prior_term_weights(&model->shape, work->row.values, weights);
    query->of[BC_UNTRAINED] = round_factor(model, BC_UNTRAINED, weights, query->for_terms);
    query->of[BC_TRAINED] = round_factor(model, BC_TRAINED, work->row.values, (int8_t *)work->kept);
}

/* The product for each arm of a kind, and the lowest number for the others. A mean is at most
 * *unit times that, plus what this returns. */
static inline double multiply(const bc_ridge *model, const bc_screen_query *query, size_t tile,
                              int kind, int16_t *restrict products, double *unit) {
    const group *arms = &model->screen->tiles[tile].of[kind];
    const bc_screen_factor *factor = &query->of[kind];
    const int8_t *column = values_of(model->screen, tile);
    size_t length = length_of(model, kind);
    int16_t sums[BC_SCREEN_TILE] = {0};
    for (size_t j = 0; j < length; j++, column += BC_SCREEN_TILE) {
        bc_prefetch(column, 2048);
        int16_t by = factor->values[j];
        for (size_t i = 0; i < BC_SCREEN_TILE; i++) sums[i] = (int16_t)(sums[i] + by * column[i]);
    }
    memcpy(products, sums, sizeof sums);
    for (size_t i = 0; i < BC_SCREEN_TILE && arms->members != UINT32_MAX; i++)
        products[i] = arms->members >> i & 1 ? products[i] : INT16_MIN;
    *unit = arms->step * factor->step;
    return arms->error * factor->norm + (arms->norm + arms->error) * factor->error;
}

void bc_screen_scan(const bc_ridge *model, const bc_screen_query *query, double *tops) {
    for (size_t tile = 0; tile < bc_screen_tiles(model); tile++) {
        tops[tile] = -INFINITY;
        for (int kind = 0; kind < BC_N_KINDS; kind++) {
            if (!model->screen->tiles[tile].of[kind].members) continue;
            int16_t products[BC_SCREEN_TILE], best = INT16_MIN;
            double unit, error = multiply(model, query, tile, kind, products, &unit);
            for (size_t i = 0; i < BC_SCREEN_TILE; i++)
                best = products[i] > best ? products[i] : best;
            if (unit * best + error > tops[tile]) tops[tile] = unit * best + error;
        }
    }
}

size_t bc_screen_list(const bc_ridge *model, const bc_screen_query *query, size_t tile,
                      double floor, bc_index *arms) {
    uint32_t reaching = 0;
    for (int kind = 0; kind < BC_N_KINDS; kind++) {
        uint32_t members = model->screen->tiles[tile].of[kind].members;
        if (!members) continue;
        int16_t products[BC_SCREEN_TILE];
        double unit, error = multiply(model, query, tile, kind, products, &unit);
        for (size_t i = 0; i < BC_SCREEN_TILE; i++)
            reaching |= members & (uint32_t)(unit * products[i] + error >= floor) << i;
    }
    size_t count = 0;
    for (size_t arm = tile * BC_SCREEN_TILE; reaching && arm < model->n_blocks;
         arm++, reaching >>= 1)
        if (reaching & 1) arms[count++] = (bc_index)arm;
    return count;
}
