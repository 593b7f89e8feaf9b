#include "base/random.h"

/* From NumPy's npyrandom library. Its header for them would bring in all of Python.h. */
uint64_t random_interval(bitgen_t *generator, uint64_t max);
double random_standard_normal(bitgen_t *generator);

size_t bc_draw_below(bc_random *random, size_t count) {
    if (count == 1) return 0;
    random->draws++;
    return random->generator ? (size_t)random_interval(random->generator, count - 1) : 0;
}

bool bc_draw_heads(bc_random *random, double chance) {
    bitgen_t *generator = random->generator;
    random->draws++;
    random->coins++;
    if (random->next_coin == BC_FAIR)
        return (generator ? generator->next_double(generator->state) : 0) < chance;
    bool heads = random->next_coin == BC_HEADS;
    random->next_coin = BC_FAIR;
    random->chance = chance;
    return heads;
}

void bc_draw_normals(bc_random *random, size_t count, double *normals) {
    random->draws++;
    for (size_t i = 0; i < count; i++)
        normals[i] = random->generator ? random_standard_normal(random->generator) : 0;
}
