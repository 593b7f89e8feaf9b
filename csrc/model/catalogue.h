/* The features of arms. Each block has a padded row of terms: its arm's features, then a 1. */
#ifndef BC_CATALOGUE_H
#define BC_CATALOGUE_H

#include "kernels/kernels.h"

#define BC_MAX_ARM_FEATURES 256
#define BC_PADDED_TERMS (BC_MAX_ARM_FEATURES + BC_MAX_LANES)

typedef struct {
    size_t n_features;
    uint8_t groups[BC_MAX_ARM_FEATURES]; /* as those of a policy's features */
    double *terms;
    size_t capacity;
} bc_catalogue;

static inline size_t bc_n_terms(const bc_catalogue *catalogue) {
    return catalogue ? catalogue->n_features + 1 : 0;
}

static inline double *bc_terms(const bc_catalogue *catalogue, size_t block) {
    assert(block < catalogue->capacity);
    return catalogue->terms + block * bc_pad(bc_n_terms(catalogue));
}

/* Makes room for so many blocks. `catalogue` starts with no terms and no capacity. */
bc_status bc_catalogue_reserve(bc_catalogue *catalogue, size_t n_blocks);
void bc_catalogue_free(bc_catalogue *catalogue);

void bc_catalogue_write(bc_catalogue *catalogue, size_t block, const double *features);
void bc_catalogue_close_gaps(bc_catalogue *catalogue, bc_gaps gaps);

#endif
