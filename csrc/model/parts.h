/* What is saved of a trained block, by name, in a form that depends on no back end. */
#ifndef BC_PARTS_H
#define BC_PARTS_H

#include "model/ridge.h"

typedef struct {
    const char *name;
    double low, high; /* a saved value outside these is refused */
    size_t (*length)(const bc_ridge *model);
    void (*read)(const bc_ridge *model, size_t block, double *values);

    /* Into an open block. False if no block can hold these values together. */
    bool (*write)(bc_ridge *model, size_t block, const double *values);
} bc_part;

extern const bc_part bc_parts[];
extern const size_t bc_n_parts;

/* A low rank takes the factor's place, as rank * dim values. It is written before the parts. */
void bc_read_low_rank(const bc_ridge *model, size_t block, double *values);
bc_status bc_write_low_rank(bc_ridge *model, size_t block, size_t rank, bool lags,
                            const double *values);

#endif
