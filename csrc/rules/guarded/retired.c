/* What removed arms taught about the effects and the common mean, in memory that does not grow.
 *
 * It is their likelihood's gradient at the current fit, and its curvature. An arm with terms z and
 * information S has the curvature kron(outer(z, z), S), and the sum of those is taken to be one
 * Kronecker product. The gradient is exact at removal, so removal alone does not move the fit. */
#include "rules/guarded/parts.h"

/* The arms' weights, which are the directions that their rows determined. */
static double total_weight(const bc_policy *policy) {
    const bc_guarded_state *state = policy->state;
    size_t last = policy->catalogue->n_features;
    return state->retired_terms[last * bc_pad(last + 1) + last];
}

void bc_retired_add_arm(bc_policy *policy, size_t block, bc_work *work) {
    bc_guarded_state *state = policy->state;
    const bc_kernels *kernels = policy->shape.kernels;
    size_t dim = policy->shape.dim, n_terms = bc_n_terms(policy->catalogue);
    const double *terms = bc_terms(policy->catalogue, block);
    const double *coef = bc_ridge_coef(policy->models, block);
    bc_prior own = bc_prior_of_block(policy, block);
    bc_matrix covariance = bc_ridge_covariance(policy->models, block, work);

    /* The block may not have the current prior yet, and its gradient is at its own. */
    double *pull = bc_scratch_row(work, 0), *lag = bc_scratch_row(work, 1), weight = 0;
    memcpy(pull, own.mean, bc_pad(dim) * sizeof *pull);
    memcpy(lag, state->prior_mean, bc_pad(dim) * sizeof *lag);
    bc_add_effects(policy, own.effects, terms, 1, pull);
    bc_add_effects(policy, state->effects, terms, 1, lag);
    kernels->add_scaled(dim, -1, pull, lag);
    for (size_t j = 0; j < dim; j++) {
        pull[j] = own.precision[j] * (coef[j] - pull[j]);
        for (size_t i = 0; i < dim; i++) {
            double entry = bc_column(covariance, bc_min(i, j))[bc_max(i, j)];
            double information = own.precision[j] * ((i == j) - entry * own.precision[i]);
            state->retired_information[j * bc_pad(dim) + i] += information;
            pull[j] -= information * lag[i];
        }
        weight += fmax(0, 1 - own.precision[j] * bc_column(covariance, j)[j]);
    }
    for (size_t k = 0; k < n_terms; k++) {
        if (terms[k] == 0) continue;
        kernels->add_scaled(dim, terms[k], pull, state->retired_gradient + k * bc_pad(dim));
        kernels->add_scaled(n_terms, weight * terms[k], terms,
                            state->retired_terms + k * bc_pad(n_terms));
    }
}

void bc_retired_add_product(const bc_policy *policy, const double *step, double scale,
                            double *sum) {
    const bc_guarded_state *state = policy->state;
    size_t dim = policy->shape.dim, n_terms = bc_n_terms(policy->catalogue);
    double weight = total_weight(policy);
    for (size_t k = 0; k < n_terms && weight > BC_LEAST_CHANGE; k++) {
        const double *products = state->retired_terms + k * bc_pad(n_terms);
        for (size_t j = 0; j < dim && products[k] > 0; j++) {
            double along = policy->shape.kernels->dot(
                dim, state->retired_information + j * bc_pad(dim), step + k * bc_pad(dim));
            along *= scale / weight;
            for (size_t l = 0; l < n_terms; l++) sum[l * bc_pad(dim) + j] += products[l] * along;
        }
    }
}

void bc_retired_add_diagonal(const bc_policy *policy, double *sum) {
    const bc_guarded_state *state = policy->state;
    size_t dim = policy->shape.dim, n_terms = bc_n_terms(policy->catalogue);
    double weight = total_weight(policy);
    for (size_t k = 0; k < n_terms && weight > BC_LEAST_CHANGE; k++)
        for (size_t j = 0; j < dim; j++)
            sum[k * bc_pad(dim) + j] += state->retired_terms[k * bc_pad(n_terms) + k] / weight *
                                        fmax(0, state->retired_information[j * bc_pad(dim) + j]);
}

/* As the sums of rows, whose features become scale * x + shift. */
static void map_rows(const bc_shape *shape, bc_column_map map, size_t n_rows, double *rows) {
    for (double *row = rows; n_rows--; row += bc_pad(shape->dim))
        for (size_t j = 0; j < shape->n_features; j++)
            row[j] = map.scale[j] * row[j] + map.shift[j] * row[shape->n_features];
}

void bc_retired_map(bc_policy *policy, bc_column_map map) {
    bc_guarded_state *state = policy->state;
    const bc_shape *shape = &policy->shape;
    size_t n = shape->n_features, stride = bc_pad(shape->dim);
    double *information = state->retired_information;
    map_rows(shape, map, bc_n_terms(policy->catalogue), state->retired_gradient);
    map_rows(shape, map, shape->dim, information);
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < shape->dim; i++)
            information[j * stride + i] = map.scale[j] * information[j * stride + i] +
                                          map.shift[j] * information[n * stride + i];
}

/* Adds a multiple of the other's sums, which may be the policy's own. */
static void add_sums(bc_policy *policy, const bc_guarded_state *from, double scale) {
    bc_guarded_state *state = policy->state;
    size_t dim = policy->shape.dim, n_terms = bc_n_terms(policy->catalogue);
    for (size_t i = 0; i < n_terms * bc_pad(dim); i++)
        state->retired_gradient[i] += scale * from->retired_gradient[i];
    for (size_t i = 0; i < dim * bc_pad(dim); i++)
        state->retired_information[i] += scale * from->retired_information[i];
    for (size_t i = 0; i < n_terms * bc_pad(n_terms); i++)
        state->retired_terms[i] += scale * from->retired_terms[i];
}

void bc_retired_fade(bc_policy *policy, double factor) {
    if (policy->catalogue) add_sums(policy, policy->state, factor - 1);
}

void bc_retired_detach(bc_policy *policy, double lift) {
    size_t last = policy->catalogue->n_features * bc_pad(policy->shape.dim);
    double *fit = bc_effects_with_mean(policy);
    fit[last + policy->shape.n_features] += lift;
    bc_retired_add_product(policy, fit, 1, ((bc_guarded_state *)policy->state)->retired_gradient);
}

void bc_retired_pool(bc_policy *policy, bc_policy *other) {
    bc_guarded_state *from = other->state;
    bc_retired_add_product(other, bc_effects_with_mean(policy), -1, from->retired_gradient);
    add_sums(policy, from, 1);
}
