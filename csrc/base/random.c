#include "base/random.h"

/* From NumPy's npyrandom library. Its header for them would bring in all of Python.h. */
uint64_t random_interval(bitgen_t *generator, uint64_t max);
double random_standard_normal(bitgen_t *generator);

size_t bc_draw_below(bc_random *random, size_t count) {
    if (count == 1) return 0;
    random->draws++;
    return random->generator ? (size_t)random_interval(random->generator, count - 1) : 0;
}

double bc_draw_uniform(bc_random *random) {
    random->draws++;
    return random->generator ? random->generator->next_double(random->generator->state) : 0;
}

void bc_draw_normals(bc_random *random, size_t count, double *normals) {
    random->draws++;
    for (size_t i = 0; i < count; i++)
        normals[i] = random->generator ? random_standard_normal(random->generator) : 0;
}
