#include "search/sparse.h"

#include <string.h>

static double square_of(const bc_sparse *sparse, size_t row) {
    double square = 0;
    for (int64_t k = sparse->starts[row]; k < sparse->starts[row + 1]; k++)
        square += sparse->values[k] * sparse->values[k];
    return square;
}

bool bc_sparse_check(const bc_sparse *sparse, size_t row) {
    return bc_valid_square(square_of(sparse, row));
}

bool bc_sparse_dots(const bc_sparse *sparse, const bc_index *picks, size_t count,
                    const double *vector, double *dots, double *squares) {
    bool valid = true;
    for (size_t i = 0; i < count; i++) {
        double dot = 0;
        for (int64_t k = sparse->starts[picks[i]]; k < sparse->starts[picks[i] + 1]; k++)
            dot += sparse->values[k] * vector[sparse->columns[k]];
        dots[i] = dot;
        if (!squares) continue;
        squares[i] = square_of(sparse, (size_t)picks[i]);
        valid &= bc_valid_square(squares[i]);
    }
    return valid;
}

void bc_sparse_expand(const bc_sparse *sparse, const bc_index *picks, size_t count, size_t length) {
    assert(count <= sparse->capacity);
    double *row = memset(sparse->dense, 0, count * length * sizeof *row);
    for (size_t i = 0; i < count; i++, row += length)
        for (int64_t k = sparse->starts[picks[i]]; k < sparse->starts[picks[i] + 1]; k++)
            row[sparse->columns[k]] = sparse->values[k];
}
