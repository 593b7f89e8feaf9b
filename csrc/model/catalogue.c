#include "model/catalogue.h"

static size_t row_bytes(const bc_catalogue *catalogue) {
    return bc_pad(bc_n_terms(catalogue)) * sizeof(double);
}

bc_status bc_catalogue_reserve(bc_catalogue *catalogue, size_t n_blocks) {
    if (n_blocks <= catalogue->capacity) return BC_OK;
    size_t capacity = bc_max(n_blocks, catalogue->capacity + catalogue->capacity / 2);
    double *terms = bc_allocate(capacity * row_bytes(catalogue));
    if (!terms) return BC_NO_MEMORY;
    if (catalogue->terms)
        memcpy(terms, catalogue->terms, catalogue->capacity * row_bytes(catalogue));
    bc_free(catalogue->terms);
    catalogue->terms = terms;
    catalogue->capacity = capacity;
    return BC_OK;
}

void bc_catalogue_free(bc_catalogue *catalogue) { bc_free(catalogue->terms); }

void bc_catalogue_write(bc_catalogue *catalogue, size_t block, const double *features) {
    double *terms = memset(bc_terms(catalogue, block), 0, row_bytes(catalogue));
    memcpy(terms, features, catalogue->n_features * sizeof *terms);
    terms[catalogue->n_features] = 1;
}

void bc_catalogue_close_gaps(bc_catalogue *catalogue, bc_gaps gaps) {
    bc_close_gaps(catalogue->terms, row_bytes(catalogue), gaps);
}
