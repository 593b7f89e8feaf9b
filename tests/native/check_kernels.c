/* Checks each vector back end that the CPU can run against plain loops, and fails if there is none.
 * It needs no Python, so it can run under an emulator or Wine. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "kernels/kernels.h"

#define MAX_DIM 40
#define MAX_ROWS 56
#define PADDED(name, size) static _Alignas(BC_ALIGNMENT) double name[size]

static const bc_kernels *k;
static size_t length, dim, count;
static int passed, failed;

static double x[MAX_ROWS * MAX_DIM], targets[MAX_ROWS];
static bc_index picks[MAX_ROWS], filled[MAX_DIM + 1];
PADDED(factor, MAX_DIM *MAX_DIM);
PADDED(loaded, MAX_ROWS *MAX_DIM);
PADDED(scratch, (MAX_DIM + BC_ROW_BLOCK) * MAX_DIM);
PADDED(vector, MAX_DIM);
PADDED(first, MAX_ROWS);
PADDED(second, MAX_ROWS);
PADDED(third, MAX_ROWS);

static double uniform(void) { return rand() / (RAND_MAX + 1.0); }

static void expect(const char *kernel, double got, double wanted) {
    if (fabs(got - wanted) <= 1e-10 * (1 + fabs(wanted)))
        passed++;
    else if (failed++ < 20)
        printf("%s, dim %zu, %zu rows: %.17g, not %.17g\n", kernel, dim, count, got, wanted);
}

static double feature(size_t row, size_t j) { return j < length ? x[row * length + j] : 1; }

static double entry(size_t i, size_t j) {
    return i <= j ? factor[bc_factor_offset(k->lanes, i, j)] : 0;
}

static double product(size_t row, size_t j) {
    double sum = 0;
    for (size_t i = 0; i < dim; i++) sum += feature(row, i) * entry(i, j);
    return sum;
}

static double width(size_t row) {
    double square = 0;
    for (size_t j = 0; j < dim; j++) square += product(row, j) * product(row, j);
    return sqrt(square);
}

static bc_context context(size_t row) {
    bc_context loaded_row = {loaded + row * MAX_DIM, filled};
    k->load(x + row * length, length, dim, &loaded_row);
    return loaded_row;
}

/* After absorbing every row, U @ U.T must be the inverse of the identity plus their Gram matrix. */
static void check_learning(void) {
    PADDED(gram, MAX_DIM * MAX_DIM);
    memset(gram, 0, sizeof gram);
    memset(factor, 0, sizeof factor);
    memset(vector, 0, sizeof vector);
    memset(third, 0, sizeof third);
    for (size_t j = 0; j < dim; j++) factor[bc_factor_offset(k->lanes, j, j)] = 1;
    for (size_t row = 0; row < count; row++) {
        bc_context loaded_row = context(row);
        double wanted = width(row),
               residual = targets[row] - k->dot(dim, vector, loaded_row.values);
        expect("project", sqrt(k->project(&loaded_row, factor, dim, first)), wanted);
        k->absorb(factor, dim, first, 1, second);
        k->add_scaled(dim, residual, second, vector);
    }

    k->add_gram(loaded, MAX_DIM, targets, count, (bc_matrix){gram, dim, MAX_DIM}, third);
    for (size_t i = 0; i < dim; i++) {
        double fitted = 0;
        memset(first, 0, sizeof first);
        for (size_t j = 0; j < dim; j++) {
            double v = (i == j) + gram[bc_min(i, j) * MAX_DIM + bc_max(i, j)];
            fitted += v * vector[j];
            for (size_t column = 0; column < dim; column++) first[column] += v * entry(j, column);
        }
        k->transform(factor, dim, first);
        for (size_t j = 0; j < dim; j++) expect("absorb, add_gram, transform", first[j], i == j);
        expect("gain, moment", fitted, third[i]);
    }

    PADDED(inverse, MAX_DIM * MAX_DIM);
    bc_matrix v = {gram, dim, MAX_DIM}, u = {inverse, dim, MAX_DIM};
    for (size_t j = 0; j < dim; j++) bc_column(v, j)[j] += 1;
    expect("cholesky", k->cholesky(v), true);
    k->invert(v, BC_TRANSPOSED, u);
    for (size_t i = 0; i < dim * dim; i++)
        expect("cholesky, invert", bc_column(u, i / dim)[i % dim], entry(i % dim, i / dim));
}

static void check_scoring(void) {
    bc_rows rows = {x, length, length, picks, count};
    k->row_dots(&rows, vector, first, second);
    k->roots(second, count, 4, 1, third);
    for (size_t i = 0; i < count; i++) {
        double dot = 0, square = 0;
        for (size_t j = 0; j < length; j++) {
            dot += feature((size_t)picks[i], j) * vector[j];
            square += pow(feature((size_t)picks[i], j), 2);
        }
        expect("row_dots", first[i], dot);
        expect("roots", third[i], sqrt(4 * square + 1));
    }

    double *factors[] = {factor, NULL}, best = -INFINITY;
    k->row_widths(&rows, factors, 1, second, 0, scratch);
    double top = k->scores(first, second, count, 2, 3, third);
    bc_index positions[MAX_ROWS];
    size_t found = k->at_least(third, count, third[0], positions), n_high = 0;
    for (size_t i = 0; i < count; i++) {
        double w = width((size_t)picks[i]);
        expect("row_widths", second[i], w);
        best = fmax(best, first[i] + 2 * w + 3 * w * w);
        if (third[i] >= third[0]) expect("at_least", positions[n_high++], (double)i);
    }
    expect("scores", top, best);
    expect("at_least", (double)found, (double)n_high);

    double mean = first[count - 1], spread = second[count - 1];
    k->mix(count, (double[]){1, 2, 3, 4}, first, second);
    k->hypot(count, first, second);
    expect("mix, hypot", first[count - 1], hypot(mean + 2 * spread, 3 * mean + 4 * spread));

    PADDED(sketch, MAX_DIM * MAX_DIM);
    double bounds[MAX_ROWS];
    expect("sketch_bytes", k->sketch_bytes(dim) <= sizeof sketch, true);
    k->make_sketch(factor, dim, 1.5, sketch);
    k->row_bounds(&rows, sketch, bounds, scratch);
    bc_context first_row = context(0);
    k->block_bounds(&first_row, dim, (void *[]){sketch}, picks + count - 1, 1, bounds + count - 1,
                    scratch);
    for (size_t i = 0; i < count; i++) {
        double excess = bounds[i] - width((size_t)picks[i]);
        expect("row_bounds, block_bounds", 0 <= excess && excess < 0.01, true);
    }

    size_t whole = count - count % BC_MAX_LANES;
    k->multiply(x, whole, length, factor, MAX_DIM, loaded);
    for (size_t i = 0; i < whole * MAX_DIM; i++) {
        double sum = 0;
        for (size_t j = 0; j < length; j++)
            sum += feature(i / MAX_DIM, j) * factor[j * MAX_DIM + i % MAX_DIM];
        expect("multiply", loaded[i], sum);
    }

    bc_context row = context(0);
    for (size_t i = 0; i < count; i++) positions[i] = i % 3 == 1;
    k->block_widths(&row, factors, positions, count, dim, 9, first, scratch);
    for (size_t i = 0; i < count; i++)
        expect("block_widths", first[i], positions[i] ? 3 : width(0));
}

static void check_sparse_bounds(void) {
    double row[MAX_DIM] = {1}, bound = 9;
    row[length - 1] = 2;
    for (size_t i = 0; i < length * MAX_DIM; i++) scratch[i] = i % MAX_DIM >= i / MAX_DIM;
    k->sparse_bounds(&(bc_rows){row, length, length, &(bc_index){0}, 1},
                     (bc_matrix){scratch, length, MAX_DIM}, &bound);
    expect("sparse_bounds", bound, bc_sparse_limit(length) < 2 ? 9 : 3);
}

static void check_waves(void) {
    double out[BC_WAVES], amounts[] = {3, -7.5};
    bc_index rows[] = {2, 0};
    for (size_t i = 0; i < 4 * BC_WAVES; i++) x[i] = uniform();
    k->waves(&(bc_rows){x, BC_WAVES, BC_WAVES, rows, 2}, amounts, x + 3 * BC_WAVES, out);
    for (size_t i = 0; i < BC_WAVES; i++) {
        double turns = x[3 * BC_WAVES + i] + 3 * x[2 * BC_WAVES + i] - 7.5 * x[i];
        expect("waves", fabs(out[i] - sin(2 * acos(-1) * turns)) < 0.0005, true);
    }
}

static void check_back_end(void) {
    check_waves();
    for (length = 1; length < MAX_DIM; length += 1 + length / 12) {
        check_sparse_bounds();
        for (dim = length; dim <= length + 1; dim++) {
            for (count = 1; count <= MAX_ROWS; count += 1 + count / 3) {
                for (size_t i = 0; i < count * length; i++) x[i] = uniform() < 0.4 ? 0 : uniform();
                for (size_t i = 0; i < count; i++) {
                    targets[i] = uniform();
                    picks[i] = (bc_index)(count - 1 - i);
                }
                check_learning();
                if (dim == length) check_scoring();
            }
        }
    }
}

int main(void) {
    /* The last is blas, whose routines come from SciPy. */
    for (size_t rank = 0; bc_usable_kernels(rank + 1); rank++) {
        k = bc_usable_kernels(rank);
        printf("checking %s, with %zu lanes\n", k->name, k->lanes);
        check_back_end();
    }
    printf("kernels: %d passed, %d failed\n", passed, failed);
    return failed > 0 || passed == 0;
}
