/* The table of numerical routines that a back end provides. Callers check; kernels cannot fail.
 *
 * A "padded" array starts on a vector boundary and has room for a whole number of vectors. Padded
 * features and coefficients are zero past their end.
 *
 * A "factor" is the upper triangle U with inv(V) == U @ U.T, cut into tiles of lanes x lanes. Tiles
 * follow each other down each panel of columns, and are column-major inside, so every kernel reads
 * a factor from front to back. With one lane this is LAPACK's packed form. */
#ifndef BC_KERNELS_H
#define BC_KERNELS_H

#include <math.h>

#include "base/base.h"
#include "kernels/lapack.h"

#define BC_MAX_LANES 8

/* A whole number of register blocks on every back end. */
#define BC_ROW_BLOCK 48

/* From this order, matrices outgrow the cache, and every back end leaves them to LAPACK. */
#define BC_LAPACK_ORDER 400

/* The random Fourier features that are made at a time. */
#define BC_WAVES 64

/* Within 0.0005 of sin(2 pi t), for t from -0.5 to 0.5. Saved policies depend on it. */
#define BC_SINE(t) \
    ((t) * (1 - 4 * (t) * (t)) * (6.279 + (t) * (t) * ((t) * (t) * 14.0413 - 15.9882)))

/* Rows picked from a matrix: row i is the `length` numbers at first + picks[i] * stride. */
typedef struct {
    const double *first;
    size_t stride, length;
    const bc_index *picks;
    size_t count;
} bc_rows;

static inline const double *bc_row(const bc_rows *rows, size_t i) {
    return rows->first + (size_t)rows->picks[i] * rows->stride;
}

/* The most non-zeros with which a row counts as sparse. */
#define BC_MAX_SPARSE 32
static inline size_t bc_sparse_limit(size_t length) { return bc_min(length / 6, BC_MAX_SPARSE); }

/* One row of features, ready for many products. */
typedef struct {
    double *values;   /* padded */
    bc_index *filled; /* the vectors that are not all zero, ascending, then INT32_MAX */
} bc_context;

/* What puts rows in standard units. */
typedef struct {
    const double *centre, *scale; /* padded */
    double unseen;
} bc_scaling;

#define BC_MAX_STANDARD 1e9

/* A smaller step counts as none, since its square could underflow. */
#define BC_LEAST_CHANGE 1e-100

typedef struct {
    const char *name;
    size_t lanes;
    size_t row_grain;     /* the fewest rows that row_widths is efficient for */
    bool rounds_unevenly; /* row_widths may round a row by its place in the batch */
    size_t (*scratch_rows)(size_t length); /* padded rows that a kernel may need */

    /* context = x, with a 1 appended if dim > length. Returns x @ x. */
    double (*load)(const double *x, size_t length, size_t dim, const bc_context *context);

    /* z = (x - centre) * scale, kept within BC_MAX_STANDARD. Where the scale is 0, a step from the
     * centre becomes one of length `unseen`. x has `count` rows, not padded, and z may be x. A row
     * that is not valid stays so. */
    void (*standardise)(const double *x, size_t count, size_t length, const bc_scaling *scaling,
                        double *z);

    /* a @ b, both padded */
    double (*dot)(size_t dim, const double *a, const double *b);

    /* dots = rows @ vector and, unless it is NULL, squares = vecdot(rows, rows), whose sum is
     * returned. All three are padded. */
    double (*row_dots)(const bc_rows *rows, const double *vector, double *dots, double *squares);

    /* widths[f * stride:] = norm(rows @ factors[f], axis=1), skipping NULL factors.
     * widths: padded. scratch: see scratch_rows. */
    void (*row_widths)(const bc_rows *rows, double *const *factors, size_t n_factors,
                       double *widths, size_t stride, double *scratch);

    /* widths[i] = norm(x @ factors[picks[i]]), or sqrt(prior_square) for a NULL factor.
     * widths: padded. scratch: one padded row. */
    void (*block_widths)(const bc_context *x, double *const *factors, const bc_index *picks,
                         size_t count, size_t dim, double prior_square, double *widths,
                         double *scratch);

    /* projection = x @ U, padded. Returns its squared norm. */
    double (*project)(const bc_context *x, const double *factor, size_t dim, double *projection);

    /* Makes the factor that of V + weight * outer(x, x), given projection = x @ U (Carlson's form
     * of the Sherman-Morrison update). Sets gain = weight * inv(new V) @ x, padded, and returns
     * 1 + weight * projection @ projection. */
    double (*absorb)(double *factor, size_t dim, const double *projection, double weight,
                     double *gain);

    /* x, y = m[0] * x + m[1] * y, m[2] * x + m[3] * y, both padded */
    void (*mix)(size_t dim, const double m[4], double *x, double *y);

    /* y += scale * x, both padded */
    void (*add_scaled)(size_t dim, double scale, const double *x, double *y);

    /* z = U @ z, padded */
    void (*transform)(const double *factor, size_t dim, double *z);

    /* As bc_multiply, with `count` and `width` multiples of BC_MAX_LANES, and matrix and out
     * padded. */
    void (*multiply)(const double *rows, size_t count, size_t length, const double *matrix,
                     size_t width, double *out);

    /* As bc_add_gram, bc_cholesky and bc_invert_triangle, for matrices that are padded both ways.
     * The first two may also write above the diagonal. */
    void (*add_gram)(const double *rows, size_t stride, const double *targets, size_t count,
                     bc_matrix gram, double *moment);
    bool (*cholesky)(bc_matrix a);
    void (*invert)(bc_matrix triangle, bc_orientation orientation, bc_matrix inverse);

    /* Optional. A sketch is a rough copy of a factor whose spectral norm is at most `norm_bound`.
     * From it, row_bounds and block_bounds give a little more than row_widths and block_widths
     * would, or infinity for a NULL sketch in a list. */
    size_t (*sketch_bytes)(size_t dim);
    void (*make_sketch)(const double *factor, size_t dim, double norm_bound, void *sketch);
    void (*row_bounds)(const bc_rows *rows, const void *sketch, double *bounds, double *scratch);
    void (*block_bounds)(const bc_context *x, size_t dim, void *const *sketches,
                         const bc_index *picks, size_t count, double *bounds, double *scratch);

    /* Optional. For each row with at most bc_sparse_limit non-zeros, lowers its bound to
     * sqrt(row @ covariance @ row). It reads the lower triangle. */
    void (*sparse_bounds)(const bc_rows *rows, bc_matrix covariance, double *bounds);

    /* roots = sqrt(scale * squares + shift), both padded */
    void (*roots)(const double *squares, size_t count, double scale, double shift, double *roots);

    /* a = sqrt(a**2 + b**2), both padded */
    void (*hypot)(size_t count, double *a, const double *b);

    /* scores = mean + linear * width + quadratic * width**2, all padded. Returns the largest. */
    double (*scores)(const double *mean, const double *width, size_t count, double linear,
                     double quadratic, double *scores);

    /* positions = flatnonzero(values >= threshold), for padded values. Returns how many. */
    size_t (*at_least)(const double *values, size_t count, double threshold, bc_index *positions);

    /* out = sin(2 pi (phases + amounts @ weights)), by BC_SINE. All have BC_WAVES columns, and none
     * need be padded. */
    void (*waves)(const bc_rows *weights, const double *amounts, const double *phases, double *out);
} bc_kernels;

/* An update shrinks a column by 1 / sqrt(1 + growth). Near 1, a square root lands just under a
 * midpoint half the time and always rounds down there, which adds up over millions of rows. The
 * series does not. */
#define BC_TINY_GROWTH 1e-6
#define BC_SHRINK_SERIES(growth) (1 - (growth) * (0.5 - 0.375 * (growth)))

static inline double bc_shrink(double growth) {
    return fabs(growth) < BC_TINY_GROWTH ? BC_SHRINK_SERIES(growth) : 1 / sqrt(1 + growth);
}

/* Where U[row, column] is kept, for row <= column. */
static inline size_t bc_factor_offset(size_t lanes, size_t row, size_t column) {
    size_t panel = column / lanes, tile = panel * (panel + 1) / 2 + row / lanes;
    return (tile * lanes + column % lanes) * lanes + row % lanes;
}

static inline size_t bc_factor_size(size_t lanes, size_t dim) {
    return bc_factor_offset(lanes, 0, bc_round_up(dim, lanes));
}

/* The back ends that this build and CPU can run, fastest first. NULL past the last. */
const bc_kernels *bc_usable_kernels(size_t rank);

#endif
