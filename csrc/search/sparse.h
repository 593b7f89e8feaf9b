/* A shared round in compressed sparse rows, for one that is too large to be made dense whole. */
#ifndef BC_SPARSE_H
#define BC_SPARSE_H

#include "kernels/kernels.h"

/* Row i has values[k] in columns[k], for k from starts[i] up to starts[i + 1]. No column is twice
 * in a row. `dense` has room for `capacity` dense rows, a multiple of BC_ROW_BLOCK. */
typedef struct {
    const int64_t *starts;
    const bc_index *columns;
    const double *values;
    double *dense;
    size_t capacity;
} bc_sparse;

/* As the kernel row_dots. Returns whether the squares, if any, are valid. */
bool bc_sparse_dots(const bc_sparse *sparse, const bc_index *picks, size_t count,
                    const double *vector, double *dots, double *squares);

/* Whether the row is valid. */
bool bc_sparse_check(const bc_sparse *sparse, size_t row);

/* Writes up to `capacity` rows, each of `length` numbers, to the start of sparse->dense. */
void bc_sparse_expand(const bc_sparse *sparse, const bc_index *picks, size_t count, size_t length);

#endif
