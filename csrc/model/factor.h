/* Moving a factor between the kernels' layout and a plain matrix. */
#ifndef BC_FACTOR_H
#define BC_FACTOR_H

#include "model/shape.h"

/* Column j of a matrix or, if its stride is 0, of an upper triangle in LAPACK's packed form. */
static inline double *bc_triangle_column(bc_matrix matrix, size_t j) {
    return matrix.values + (matrix.stride ? j * matrix.stride : j * (j + 1) / 2);
}

/* Both move the leading n_features columns. Unpacking fills the rest of a matrix with zeros. */
void bc_unpack_factor(const bc_shape *shape, const double *factor, bc_matrix to);
void bc_pack_factor(const bc_shape *shape, bc_matrix from, double *factor);

#endif
