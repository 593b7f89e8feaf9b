/* Standard units for the features, so that neither their scale nor their origin matters. */
#include "rules/guarded/parts.h"

/* A value counts as at most this many sizes from the mean, so that a freak one resizes little. */
#define MAX_DEVIATION 16

/* Units are renewed when a size is off by this ratio, or the centre by this share of the variance.
 */
#define MAX_MISFIT 4
#define MAX_OFF_CENTRE 0.1

/* A column's first change is always two sizes long. */
#define FIRST_CHANGE 2

bool bc_columns_scaling(const bc_policy *policy, bc_scaling *scaling) {
    const bc_guarded_state *state = policy->state;
    *scaling = (bc_scaling){state->centre, state->scale, state->column_rows > 0 ? FIRST_CHANGE : 0};
    return bc_learns_prior(policy);
}

/* Near the standard deviation for a bell curve, but a half for any column of 0s and 1s, so that a
 * rare category does not look like a huge number. */
double bc_column_size(const bc_guarded_state *state, size_t column) {
    double sum = state->deviations[column];
    return sum > 0 ? state->squared_deviations[column] / sum : 0;
}

double bc_column_variance(const bc_policy *policy, size_t column) {
    const bc_guarded_state *state = policy->state;
    double size = bc_column_size(state, column);
    return size > 0 ? state->deviations[column] / size / state->column_rows : 0;
}

/* Welford's sums, without a branch so that the compiler can vectorise them. */
static void count_row(size_t n, const double *restrict x, double share, double *restrict mean,
                      double *restrict sums, double *restrict squares) {
    for (size_t j = 0; j < n; j++) {
        double step = x[j] - mean[j], length = fabs(step);
        double limit = MAX_DEVIATION * squares[j] / (sums[j] + 1 / BC_MAX_PRODUCT);
        length = length < limit ? length : limit;
        mean[j] += share * copysign(length, step);
        sums[j] += (1 - share) * length;
        squares[j] += (1 - share) * length * length;
    }
}

/* Every row so far has been 0 in standard units, whatever the scale, so it can be set now. */
static void start_column(bc_guarded_state *state, size_t j, double step, double share) {
    state->column_mean[j] += share * step;
    state->deviations[j] = FIRST_CHANGE * (1 - share) * fabs(step);
    state->squared_deviations[j] = (1 - share) * step * step;
    state->scale[j] = FIRST_CHANGE / fabs(step);
}

const double *bc_columns_standardise(const bc_policy *policy, bc_work *work) {
    bc_scaling scaling;
    if (!bc_columns_scaling(policy, &scaling)) return NULL;
    size_t n = policy->shape.n_features;
    double *raw = memcpy(work->coef, work->row.values, n * sizeof *raw);
    policy->shape.kernels->standardise(raw, 1, n, &scaling, work->projection);
    bc_work_load(work, work->projection);
    return raw;
}

void bc_columns_count(bc_policy *policy, const double *x) {
    bc_guarded_state *state = policy->state;
    size_t n = policy->shape.n_features;
    if (state->column_rows++ == 0) {
        memcpy(state->centre, x, n * sizeof *x);
        memcpy(state->column_mean, x, n * sizeof *x);
    }
    double share = 1 / state->column_rows;
    count_row(n, x, share, state->column_mean, state->deviations, state->squared_deviations);
    for (size_t j = 0; j < n; j++)
        if (state->scale[j] == 0 && fabs(x[j] - state->centre[j]) > BC_LEAST_CHANGE)
            start_column(state, j, x[j] - state->centre[j], share);
}

bool bc_columns_have_moved(const bc_policy *policy) {
    const bc_guarded_state *state = policy->state;
    double off_centre = 0, variance = 0;
    for (size_t j = 0; j < policy->shape.n_features; j++) {
        double size = bc_column_size(state, j), misfit = size * state->scale[j];
        if (size == 0) continue;
        /* Columns of 0s and 1s land exactly on simple ratios, where rounding must not decide. */
        if (fabs(log(misfit)) > log(MAX_MISFIT) + 1e-3) return true;
        double shift = (state->column_mean[j] - state->centre[j]) / size;
        off_centre += shift * shift;
        variance += bc_column_variance(policy, j);
    }
    return off_centre > (MAX_OFF_CENTRE + 1e-5) * variance;
}

void bc_columns_restandardise(bc_policy *policy, double *scale, double *shift) {
    bc_guarded_state *state = policy->state;
    for (size_t j = 0; j < policy->shape.n_features; j++) {
        double size = bc_column_size(state, j), next = size > 0 ? 1 / size : 0;
        scale[j] = state->scale[j] > 0 && next > 0 ? next / state->scale[j] : 1;
        shift[j] = (state->centre[j] - state->column_mean[j]) * next;
        state->centre[j] = state->column_mean[j];
        state->scale[j] = next;
    }
}

void bc_columns_pool(bc_policy *policy, bc_policy *other) {
    bc_guarded_state *own = policy->state, *their = other->state;
    if (their->column_rows == 0) return;
    double rows = own->column_rows, share = their->column_rows / (rows + their->column_rows);
    own->column_rows = their->column_rows = rows + their->column_rows;
    for (size_t j = 0; j < policy->shape.n_features; j++) {
        double step = their->column_mean[j] - own->column_mean[j];
        double mean = rows > 0 ? own->column_mean[j] + share * step : their->column_mean[j];
        if (fabs(step) <= BC_LEAST_CHANGE) step = 0;
        double squares =
            own->squared_deviations[j] + their->squared_deviations[j] + rows * share * step * step;
        /* Deviations from different means do not add up exactly. Each term is near a lower bound.
         */
        double sums = hypot(own->deviations[j] + their->deviations[j], 2 * rows * share * step);
        own->column_mean[j] = their->column_mean[j] = mean;
        own->deviations[j] = their->deviations[j] = sums;
        own->squared_deviations[j] = their->squared_deviations[j] = squares;
    }
}
