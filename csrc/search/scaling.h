/* Putting a round's rows in standard units, for a rule whose models were fitted in them. */
#ifndef BC_SCALING_H
#define BC_SCALING_H

#include "kernels/kernels.h"

/* For `count` contiguous rows; z may be x. A row that is not valid stays so. */
static inline void bc_standardise(const bc_kernels *kernels, const bc_scaling *scaling,
                                  const double *x, size_t count, size_t length, double *z) {
    for (size_t i = 0; i < count; i++, x += length, z += length)
        if (!bc_valid_square(kernels->standardise(x, length, scaling, z))) *z = NAN;
}

#endif
