/* Fits the effects of arms' features, together with the common mean.
 *
 * With L the precision, a block with terms z adds kron(outer(z, z), L - L @ inv(V) @ L) to the
 * normal equations. They are too large to form, so conjugate gradients take a step from the last
 * fit. Each iteration costs a block O(dim**2), where applying the new prior costs it O(dim**3).
 *
 * The gradient takes in every block. The matrix takes in a sample, if there are very many: that
 * slows the approach to the answer a little, and does not move it. */
#include "rules/guarded/parts.h"

/* A solve stops at this share of its first residual's square, or after so many iterations. */
#define TOLERANCE 1e-4
#define MAX_ITERATIONS 24

#define SAMPLE_SIZE 4096

/* Each vector has a padded row for each term. */
enum { RIDGE, DAMPING, DIAGONAL, RESIDUAL, DIRECTION, PRODUCT, SOLUTION, PROBE, N_VECTORS };

/* A block that stands for so many. */
typedef struct {
    size_t block;
    double weight;
} pick;

typedef struct {
    bc_policy *policy;
    bc_work *work;
    size_t stride, length;
    double *vector[N_VECTORS];
    size_t n_trained, n_picks;
    double squares[BC_PADDED_TERMS]; /* of each term, summed over the trained blocks */
    pick *picks;
} equations;

#define EACH_TRAINED(block, policy)                                     \
    for (size_t block = 0; block < (policy)->models->n_blocks; block++) \
        if (bc_ridge_is_trained((policy)->models, block))

static double *cleared(const equations *system, int which) {
    return memset(system->vector[which], 0, system->length * sizeof(double));
}

static void sum_squares(equations *system) {
    const bc_catalogue *catalogue = system->policy->catalogue;
    size_t n_terms = bc_n_terms(catalogue);
    EACH_TRAINED(block, system->policy) {
        const double *terms = bc_terms(catalogue, block);
        for (size_t k = 0; k < n_terms; k++) system->squares[k] += terms[k] * terms[k];
        system->n_trained++;
    }
}

/* A block's chance goes with its share of each term, so that rare features are not missed. */
static void pick_sample(equations *system) {
    const bc_catalogue *catalogue = system->policy->catalogue;
    size_t n_terms = bc_n_terms(catalogue);
    double worth[BC_PADDED_TERMS], due = 0;
    for (size_t k = 0; k < n_terms; k++)
        worth[k] = SAMPLE_SIZE / (double)n_terms / (system->squares[k] + BC_LEAST_CHANGE);
    EACH_TRAINED(block, system->policy) {
        const double *terms = bc_terms(catalogue, block);
        double chance = system->n_trained <= SAMPLE_SIZE;
        for (size_t k = 0; k < n_terms; k++) chance += worth[k] * terms[k] * terms[k];
        if (chance < 1 && (due += chance) < 1) continue;
        due -= chance < 1;
        if (system->n_picks < SAMPLE_SIZE)
            system->picks[system->n_picks++] = (pick){block, 1 / fmin(1, chance)};
    }
}

/* sum += outer(the block's terms, row) */
static void add_outer(const equations *system, size_t block, const double *row, double *sum) {
    const bc_policy *policy = system->policy;
    const double *terms = bc_terms(policy->catalogue, block);
    for (size_t k = 0; k < bc_n_terms(policy->catalogue); k++)
        if (terms[k] != 0)
            policy->shape.kernels->add_scaled(policy->shape.dim, terms[k], row,
                                              sum + k * system->stride);
}

/* The block's terms times the vector, in a scratch row. */
static double *block_row(const equations *system, size_t block, const double *vector) {
    double *row = memcpy(bc_scratch_row(system->work, 0), vector + system->length - system->stride,
                         system->stride * sizeof *row);
    bc_add_effects(system->policy, vector, bc_terms(system->policy->catalogue, block), 1, row);
    return row;
}

/* sum += the rows' part of the matrix, times the vector */
static void add_product(const equations *system, const double *vector, double *sum) {
    const bc_policy *policy = system->policy;
    const double *precision = ((bc_guarded_state *)policy->state)->precision;
    double *moved = bc_scratch_row(system->work, 1);
    for (size_t i = 0; i < system->n_picks; i++) {
        size_t block = system->picks[i].block;
        double *row = block_row(system, block, vector), weight = system->picks[i].weight;
        for (size_t j = 0; j < policy->shape.dim; j++) row[j] *= precision[j];
        bc_ridge_times_covariance(policy->models, block, row, moved, system->work);
        for (size_t j = 0; j < policy->shape.dim; j++)
            row[j] = weight * (row[j] - precision[j] * moved[j]);
        add_outer(system, block, row, sum);
    }
    for (size_t i = 0; i < system->length; i++) sum[i] += system->vector[DAMPING][i] * vector[i];
    bc_retired_add_product(policy, vector, 1, sum);
}

/* Where the tau of an effect is: there is one for each pair of groups. */
static size_t pair_of(const bc_policy *policy, size_t arm_feature, size_t column) {
    return bc_column_group(policy, column) * BC_MAX_GROUPS + policy->catalogue->groups[arm_feature];
}

/* A group of arms' features splits its tau as a group of columns does. */
static void set_ridge(const equations *system) {
    const bc_policy *policy = system->policy;
    const bc_guarded_state *state = policy->state;
    const bc_catalogue *catalogue = policy->catalogue;
    double *ridge = cleared(system, RIDGE), squares[BC_MAX_GROUPS] = {0};
    for (size_t k = 0; k < catalogue->n_features; k++)
        squares[catalogue->groups[k]] += system->squares[k];
    for (size_t j = 0; j < policy->shape.dim; j++) {
        size_t group = bc_column_group(policy, j);
        double own_tau = group < BC_MAX_GROUPS ? state->own_tau[group] : state->intercept_tau;
        for (size_t k = 0; k < catalogue->n_features; k++)
            ridge[k * system->stride + j] =
                state->precision[j] * own_tau *
                fmax(1, squares[catalogue->groups[k]] / (double)system->n_trained) /
                state->effect_tau[pair_of(policy, k, j)];
        ridge[catalogue->n_features * system->stride + j] = bc_common_precision(policy, j);
    }
}

/* The matrix's diagonal, which is the preconditioner. A sample understates some directions, along
 * which a step would overshoot. So what it stands in for is raised on the diagonal: by more, the
 * fewer directions its rows determine for each effect. */
static void set_diagonal(const equations *system) {
    const bc_policy *policy = system->policy;
    const double *precision = ((bc_guarded_state *)policy->state)->precision;
    size_t dim = policy->shape.dim, n_terms = bc_n_terms(policy->catalogue);
    double *diagonal =
        memcpy(system->vector[DIAGONAL], system->vector[RIDGE], system->length * sizeof *diagonal);
    double *row = memset(system->work->gain, 0, system->stride * sizeof *row);
    double *damping = cleared(system, DAMPING), directions = 0;
    for (size_t i = 0; i < system->n_picks; i++) {
        const double *terms = bc_terms(policy->catalogue, system->picks[i].block);
        double weight = system->picks[i].weight;
        bc_matrix covariance =
            bc_ridge_covariance(policy->models, system->picks[i].block, system->work);
        for (size_t j = 0; j < dim; j++) {
            double known = fmax(0, 1 - precision[j] * bc_column(covariance, j)[j]);
            row[j] = precision[j] * known;
            directions += known;
        }
        for (size_t k = 0; k < n_terms; k++) {
            double square = terms[k] * terms[k];
            if (square == 0) continue;
            policy->shape.kernels->add_scaled(dim, weight * square, row,
                                              diagonal + k * system->stride);
            policy->shape.kernels->add_scaled(dim, (weight - 1) * square, row,
                                              damping + k * system->stride);
        }
    }
    double share = fmin(1, (double)(n_terms * dim) / directions);
    for (size_t i = 0; i < system->length; i++) diagonal[i] += damping[i] *= share;
    bc_retired_add_diagonal(policy, diagonal);
    for (size_t i = 0; i < system->length; i++)
        if (diagonal[i] == 0) diagonal[i] = 1; /* padding */
}

/* The right side is in RESIDUAL. Every iteration lowers the error, so it may stop at any. */
static const double *solve(const equations *system) {
    const double *ridge = system->vector[RIDGE], *diagonal = system->vector[DIAGONAL];
    double *residual = system->vector[RESIDUAL], *product = system->vector[PRODUCT];
    double *solution = cleared(system, SOLUTION), *direction = cleared(system, DIRECTION);
    double first = 0, last = INFINITY;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        double square = 0, curvature = 0;
        for (size_t i = 0; i < system->length; i++)
            square += residual[i] * residual[i] / diagonal[i];
        if (iteration == 0) first = square;
        if (!(square > TOLERANCE * first)) break;
        for (size_t i = 0; i < system->length; i++) {
            direction[i] = residual[i] / diagonal[i] + square / last * direction[i];
            product[i] = ridge[i] * direction[i];
        }
        add_product(system, direction, product);
        for (size_t i = 0; i < system->length; i++) curvature += direction[i] * product[i];
        if (!(curvature > 0)) break;
        for (size_t i = 0; i < system->length; i++) {
            solution[i] += square / curvature * direction[i];
            residual[i] -= square / curvature * product[i];
        }
        last = square;
    }
    return solution;
}

static void take_step(const equations *system) {
    bc_policy *policy = system->policy;
    bc_guarded_state *state = policy->state;
    size_t mean_at = system->length - system->stride, dim = policy->shape.dim;
    double *fit = bc_effects_with_mean(policy), *gradient = system->vector[RESIDUAL];
    for (size_t i = 0; i < system->length; i++)
        gradient[i] = state->retired_gradient[i] - system->vector[RIDGE][i] * fit[i];
    gradient[mean_at + dim - 1] = state->retired_gradient[mean_at + dim - 1]; /* it has no prior */
    EACH_TRAINED(block, policy) {
        const double *coef = bc_ridge_coef(policy->models, block);
        double *row = block_row(system, block, fit);
        for (size_t j = 0; j < dim; j++) row[j] = state->precision[j] * (coef[j] - row[j]);
        add_outer(system, block, row, gradient);
    }
    const double *step = solve(system);
    bc_retired_add_product(policy, step, -1, state->retired_gradient);
    for (size_t i = 0; i < system->length; i++) fit[i] += step[i];
    memcpy(state->prior_mean, fit + mean_at, dim * sizeof *fit);
}

/* 1 or -1, by a hash, so that fitting takes nothing from the policy's random stream. */
static double probe_sign(size_t arm_feature, size_t column) {
    uint64_t bits = (column * BC_MAX_ARM_FEATURES + arm_feature + 1) * 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93u;
    return (bits ^ bits >> 32) * 0xD6E8FEB86659FD93u >> 63 ? 1 : -1;
}

/* How many effects the rows determine is a trace, which Hutchinson's estimate gives: it is how much
 * of a draw from the prior a fit to these rows would find again. */
static void fit_taus(const equations *system, double *determined) {
    bc_policy *policy = system->policy;
    bc_guarded_state *state = policy->state;
    size_t n_features = policy->catalogue->n_features, dim = policy->shape.dim;
    const double *ridge = system->vector[RIDGE];
    double *probe = cleared(system, PROBE);
    for (size_t k = 0; k < n_features; k++)
        for (size_t j = 0, i = k * system->stride; j < dim; j++, i++)
            probe[i] = probe_sign(k, j) / sqrt(ridge[i]);
    add_product(system, probe, cleared(system, RESIDUAL));
    const double *found = solve(system);

    bc_evidence pairs[BC_GROUP_PAIRS] = {{0}};
    for (size_t k = 0; k < n_features; k++)
        for (size_t j = 0, i = k * system->stride; j < dim; j++, i++) {
            bc_evidence *pair = &pairs[pair_of(policy, k, j)];
            pair->squares += state->effects[i] * state->effects[i] * ridge[i] / state->variance;
            pair->count += probe[i] * ridge[i] * found[i];
        }
    for (size_t pair = 0; pair < BC_GROUP_PAIRS; pair++) {
        if (pairs[pair].squares == 0) continue;
        state->effect_tau[pair] = bc_next_common_tau(policy, state->effect_tau[pair], pairs[pair]);
        determined[pair / BC_MAX_GROUPS] += fmax(0, pairs[pair].count);
    }
}

void bc_effects_fit(bc_policy *policy, bc_work *work, double *determined) {
    size_t stride = bc_pad(policy->shape.dim), length = bc_n_terms(policy->catalogue) * stride;
    equations system = {policy, work, stride, .length = length};
    sum_squares(&system);
    size_t bytes =
        N_VECTORS * length * sizeof(double) + bc_min(system.n_trained, SAMPLE_SIZE) * sizeof(pick);
    double *memory = system.n_trained ? bc_allocate(bytes) : NULL;
    if (!memory) return; /* the last fit still holds, and the next starts from it */
    system.picks = (pick *)(memory + N_VECTORS * length);
    pick_sample(&system);
    for (size_t i = 0; i < N_VECTORS; i++) system.vector[i] = memory + i * length;
    set_ridge(&system);
    set_diagonal(&system);
    take_step(&system);
    if (((bc_guarded_state *)policy->state)->variance > 0) fit_taus(&system, determined);
    bc_free(memory);
}
