/* The guide's prior, by empirical Bayes. An arm's coefficients are N(mean, variance / precision),
 * where the mean is what all arms have in common, and has a prior of the same form around 0. */
#include "rules/guarded/parts.h"

/* A group's tau starts here: its share of the rewards' variance, where the noise has 1. */
#define FIRST_OWN_TAU 0.5
#define FIRST_COMMON_TAU 0.25

/* One fit moves a tau by at most this ratio, and keeps it within these limits. */
#define MAX_STEP 8
#define MIN_TAU 1e-4
#define MAX_TAU 1e6
#define MAX_INTERCEPT_TAU 1e16

/* A policy plays arms where they look alike and good, so its rows understate how they differ. */
#define OWN_ALLOWANCE 1.2
#define INTERCEPT_ALLOWANCE 2

/* Where most rows are fitted closely and a few not at all, the noise looks smaller than it is for
 * those few. So a tau above this is divided by the errors' kurtosis, relative to a bell curve's. */
#define SAFE_TAU 1.5

/* A column's relevance starts at 1, with the weight of this many arms. */
#define RELEVANCE_WEIGHT 3

/* A slope that was fitted while its column hardly varied says little about a far wider range. */
#define MAX_STRETCH 16

/* Without `fit_intercept`, an arm is held to the common intercept by this precision. */
#define PINNED 1e11

_Static_assert(BC_MAX_GROUPS <= BC_ARRAY_LENGTH, "each group has a tau");

bc_prior bc_prior_of_guide(const bc_policy *policy) {
    const bc_guarded_state *state = policy->state;
    return (bc_prior){state->precision,    state->prior_mean, state->least_precision,
                      policy->catalogue,   state->effects,    state->old_precision,
                      &state->prior_parity};
}

bc_prior bc_old_prior(const bc_policy *policy) {
    const bc_guarded_state *state = policy->state;
    return (bc_prior){state->old_precision, state->old_prior_mean, state->least_precision,
                      policy->catalogue, .effects = state->old_effects};
}

static void set_least_precision(bc_policy *policy) {
    bc_guarded_state *state = policy->state;
    size_t n = policy->shape.n_features;
    double least = BC_MAX_PRODUCT;
    for (size_t j = 0; j < n; j++)
        least = fmin(least, fmin(state->precision[j], state->old_precision[j]));
    state->least_precision[0] = least;
    state->least_precision[1] = fmin(state->precision[n], state->old_precision[n]);
}

/* Each group's tau is split among its columns, by their variance and relevance. */
static void set_feature_precision(bc_policy *policy, size_t first) {
    bc_guarded_state *state = policy->state;
    double total[BC_MAX_GROUPS] = {0};
    for (size_t j = 0; j < policy->shape.n_features; j++)
        total[bc_feature_group(policy, j)] += state->relevance[j] * bc_column_variance(policy, j);
    for (size_t j = first; j < policy->shape.n_features; j++) {
        size_t group = bc_feature_group(policy, j);
        double misfit = bc_column_size(state, j) * state->scale[j];
        if (misfit == 0) misfit = 1; /* it has never varied */
        /* Before a group has varied, take it to be a bell curve in every column. */
        double variance =
            total[group] > 0 ? fmax(total[group], 0.25) : (double)policy->shape.n_features / 2;
        state->precision[j] = state->row_weight * variance * misfit * misfit /
                              (state->relevance[j] * state->own_tau[group]);
    }
}

void bc_prior_set_precision(bc_policy *policy) {
    bc_guarded_state *state = policy->state;
    if (!bc_learns_prior(policy)) return;
    state->prior_parity = state->prior_parity == 0;
    set_feature_precision(policy, 0);
    state->precision[policy->shape.n_features] = state->row_weight / state->intercept_tau;
    set_least_precision(policy);
}

void bc_prior_retire_old(bc_policy *policy) {
    bc_guarded_state *state = policy->state;
    memcpy(state->old_precision, state->precision, policy->shape.dim * sizeof(double));
    memcpy(state->old_prior_mean, state->prior_mean, policy->shape.dim * sizeof(double));
    memcpy(state->old_effects, state->effects,
           bc_n_terms(policy->catalogue) * bc_pad(policy->shape.dim) * sizeof(double));
    set_least_precision(policy);
}

void bc_prior_start(bc_policy *policy, size_t first) {
    const bc_guarded_settings *given = policy->settings;
    bc_guarded_state *state = policy->state;
    size_t n = policy->shape.n_features;
    bool learnt = bc_learns_prior(policy);
    if (policy->stats->updates == 0) {
        first = 0;
        for (size_t group = 0; group < BC_MAX_GROUPS; group++) {
            state->own_tau[group] = FIRST_OWN_TAU;
            state->common_tau[group] = FIRST_COMMON_TAU;
        }
        state->old_precision[n] = state->precision[n] = learnt ? state->row_weight
                                                        : given->fit_intercept != 0
                                                            ? policy->shape.intercept_ridge
                                                            : PINNED;
    }
    if (learnt) set_feature_precision(policy, first);
    for (size_t j = first; j < n; j++)
        state->old_precision[j] = state->precision[j] = learnt ? state->precision[j] : given->ridge;
    set_least_precision(policy);
}

static void map_coefs(const bc_policy *policy, bc_column_map map, double *mean) {
    for (size_t j = 0; j < policy->shape.n_features; j++) {
        mean[j] = map.scale[j] == 0 ? 0 : mean[j] / fmax(map.scale[j], 1.0 / MAX_STRETCH);
        mean[policy->shape.n_features] -= mean[j] * map.shift[j];
    }
}

void bc_prior_map_mean(bc_policy *policy, bc_column_map map) {
    bc_guarded_state *state = policy->state;
    map_coefs(policy, map, state->prior_mean);
    if (!policy->catalogue) return;
    for (size_t k = 0; k < policy->catalogue->n_features; k++)
        map_coefs(policy, map, state->effects + k * bc_pad(policy->shape.dim));
    bc_retired_map(policy, map);
}

/* Column j of the packed triangle, down to its diagonal. */
static double *information_of(const bc_guarded_state *state, size_t j) {
    return state->information + j * (j + 1) / 2;
}

void bc_prior_clear_survey(bc_policy *policy) {
    bc_guarded_state *state = policy->state;
    size_t dim = policy->shape.dim;
    state->n_surveyed = 0;
    memset(state->departures, 0, dim * sizeof(double));
    memset(state->squared_departures, 0, dim * sizeof(double));
    memset(state->information, 0, dim * (dim + 1) / 2 * sizeof(double));
}

/* With L the precision, a block knows L - L @ inv(V) @ L about the common mean. */
void bc_prior_survey(bc_policy *policy, size_t block, bc_work *work) {
    bc_guarded_state *state = policy->state;
    const double *coef = bc_ridge_coef(policy->models, block), *precision = state->precision;
    bc_matrix covariance = bc_ridge_covariance(policy->models, block, work);
    double *mean = memcpy(work->gain, state->prior_mean, policy->shape.stride * sizeof *mean);
    if (policy->catalogue)
        bc_add_effects(policy, state->effects, bc_terms(policy->catalogue, block), 1, mean);
    for (size_t j = 0; j < covariance.n; j++) {
        double departure = coef[j] - mean[j], *information = information_of(state, j);
        state->departures[j] += departure;
        state->squared_departures[j] += departure * departure;
        for (size_t i = 0; i < j; i++)
            information[i] -= precision[i] * bc_column(covariance, i)[j] * precision[j];
        information[j] += precision[j] * (1 - precision[j] * bc_column(covariance, j)[j]);
    }
    state->n_surveyed++;
}

double bc_common_precision(const bc_policy *policy, size_t j) {
    const bc_guarded_state *state = policy->state;
    if (j == policy->shape.n_features) return 1e-12 * state->precision[j]; /* above rounding */
    size_t group = bc_feature_group(policy, j);
    return state->precision[j] * state->own_tau[group] / state->common_tau[group];
}

/* Fits the mean from column `first` on. Leaves in `fitted` how far the rows, rather than its own
 * prior, determine each entry, from 0 to 1. With a catalogue that is all, because the
 * mean is fitted with the effects. */
static void fit_mean(bc_policy *policy, size_t first, bc_work *work, double *fitted) {
    bc_guarded_state *state = policy->state;
    const bc_kernels *kernels = policy->shape.kernels;
    size_t dim = policy->shape.dim;
    bc_matrix matrix = bc_scratch_matrix(work, 0, dim - first);
    bc_matrix factor = bc_scratch_matrix(work, 1, matrix.n);
    double *pull = work->projection, *step = work->gain;
    memset(matrix.values, 0, matrix.stride * matrix.stride * sizeof(double));
    memset(pull, 0, matrix.stride * sizeof *pull);
    memset(fitted, 0, dim * sizeof *fitted);
    for (size_t j = first; j < dim; j++) {
        double precision = bc_common_precision(policy, j);
        for (size_t i = first; i <= j; i++)
            bc_column(matrix, i - first)[j - first] = information_of(state, j)[i];
        bc_column(matrix, j - first)[j - first] += precision;
        pull[j - first] = state->precision[j] * state->departures[j];
        if (j < dim - 1) pull[j - first] -= precision * state->prior_mean[j];
    }
    if (!kernels->cholesky(matrix)) return;
    kernels->invert(matrix, BC_TRANSPOSED, factor);
    bc_times_covariance(kernels, factor, pull, step);
    bc_variances(factor, fitted + first);
    for (size_t j = first; j < dim; j++) {
        if (!policy->catalogue) state->prior_mean[j] += step[j - first];
        fitted[j] = fmax(0, 1 - bc_common_precision(policy, j) * fitted[j]);
    }
}

/* One more imagined coefficient, of a tau up to 2, keeps a tau from collapsing on little evidence.
 */
static double next_tau(double tau, bc_evidence found, double allowance, double limit) {
    double next = (allowance * tau * found.squares + fmin(2, 2 * tau)) / (fmax(0, found.count) + 1);
    if (next < tau) next *= next / tau; /* the update creeps when it nears 0 */
    next = fmin(fmax(next, tau / MAX_STEP), tau * MAX_STEP);
    return fmin(fmax(next, MIN_TAU), limit);
}

/* Until rows outnumber the directions that they span, a large tau and a large noise explain them
 * equally well. Prefer the noise. */
static double doubt(const bc_guarded_state *state) {
    return pow(fmax(0.05, 1 - state->directions / fmax(1, state->memory)), 1.5);
}

static double tau_limit(const bc_policy *policy) {
    return fmin(MAX_TAU, fmax(1, policy->stats->updates / 4));
}

double bc_next_common_tau(const bc_policy *policy, double tau, bc_evidence found) {
    return next_tau(tau, found, doubt(policy->state), tau_limit(policy) * tau_limit(policy));
}

static bc_evidence own_evidence(const bc_guarded_state *state, size_t j, double fitted_in_common) {
    return (bc_evidence){state->squared_departures[j] * state->precision[j] / state->variance,
                         information_of(state, j)[j] / state->precision[j] - fitted_in_common};
}

static void add(bc_evidence *sum, bc_evidence more) {
    sum->squares += more.squares;
    sum->count += more.count;
}

static void fit_taus(bc_policy *policy, const double *fitted) {
    bc_guarded_state *state = policy->state;
    size_t n = policy->shape.n_features;
    bc_evidence own[BC_MAX_GROUPS] = {{0}}, common[BC_MAX_GROUPS] = {{0}};
    for (size_t j = 0; j < n; j++) {
        size_t group = bc_feature_group(policy, j);
        double square = state->prior_mean[j] * state->prior_mean[j] / state->variance;
        add(&own[group], own_evidence(state, j, fitted[j]));
        add(&common[group], (bc_evidence){square * bc_common_precision(policy, j), fitted[j]});
    }
    for (size_t j = 0; j < n; j++) {
        bc_evidence found = own_evidence(state, j, fitted[j]),
                    all = own[bc_feature_group(policy, j)];
        double excess = found.squares * (fmax(0, all.count) + 1) / (all.squares + 1);
        state->relevance[j] = fmin(MAX_TAU, (state->relevance[j] * excess + RELEVANCE_WEIGHT) /
                                                (fmax(0, found.count) + RELEVANCE_WEIGHT));
    }

    for (size_t group = 0; group < BC_MAX_GROUPS; group++) {
        if (own[group].squares == 0) continue;
        double tau = next_tau(state->own_tau[group], own[group], OWN_ALLOWANCE * doubt(state),
                              tau_limit(policy));
        state->own_tau[group] = fmax(fmin(tau, SAFE_TAU), tau / fmax(1, state->kurtosis / 3));
        if (state->n_surveyed > 1)
            state->common_tau[group] =
                bc_next_common_tau(policy, state->common_tau[group], common[group]);
    }
    if (state->n_surveyed > 1)
        state->intercept_tau = next_tau(state->intercept_tau, own_evidence(state, n, fitted[n]),
                                        INTERCEPT_ALLOWANCE, MAX_INTERCEPT_TAU);
}

/* What the rows say about the effects, they do not also say about each arm's own departure. */
static void fit_effects(bc_policy *policy, bc_work *work) {
    const bc_guarded_state *state = policy->state;
    double determined[BC_MAX_GROUPS + 1] = {0}, total[BC_MAX_GROUPS + 1] = {0};
    bc_effects_fit(policy, work, determined);
    for (size_t j = 0; j < policy->shape.dim; j++)
        total[bc_column_group(policy, j)] += information_of(state, j)[j] / state->precision[j];
    for (size_t j = 0; j < policy->shape.dim; j++) {
        size_t group = bc_column_group(policy, j);
        if (total[group] > 0)
            information_of(state, j)[j] *= fmax(0, 1 - determined[group] / total[group]);
    }
}

/* A fixed ridge shrinks slopes to 0, and one block has nothing to share them with. Either way, only
 * the intercept is common. */
void bc_prior_fit(bc_policy *policy, bc_work *work) {
    const bc_guarded_state *state = policy->state;
    if (state->n_surveyed == 0) return;
    bool common_slopes = bc_learns_prior(policy) && state->n_surveyed > 1;
    fit_mean(policy, common_slopes ? 0 : policy->shape.n_features, work, work->coef);
    if (policy->catalogue) fit_effects(policy, work);
    if (bc_learns_prior(policy) && state->variance > 0) fit_taus(policy, work->coef);
}
