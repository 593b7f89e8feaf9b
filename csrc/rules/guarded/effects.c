/* What an arm's features do to its prior: they add `features @ effects` to the common mean.
 *
 * A block's coefficients are linear in its prior mean. So whatever refits a block takes that
 * addition out first and puts it back after, and needs to know nothing else about it. */
#include "rules/guarded/parts.h"

void bc_add_effects(const bc_policy *policy, const double *effects, const double *features,
                    double scale, double *sum) {
    const bc_shape *shape = &policy->shape;
    for (size_t k = 0; k < policy->catalogue->n_features; k++)
        if (features[k] != 0)
            shape->kernels->add_scaled(shape->dim, scale * features[k],
                                       effects + k * bc_pad(shape->dim), sum);
}

bc_prior bc_prior_of_block(const bc_policy *policy, size_t block) {
    return bc_has_old_prior(policy, block) ? bc_old_prior(policy) : bc_prior_of_guide(policy);
}

void bc_effects_shift(bc_policy *policy, size_t block, bc_prior prior, const double *features,
                      double sign, bc_work *work) {
    size_t dim = policy->shape.dim;
    double *pull = bc_scratch_row(work, 0), *step = bc_scratch_row(work, 1);
    memset(pull, 0, bc_pad(dim) * sizeof *pull);
    bc_add_effects(policy, prior.effects, features, sign, pull);
    for (size_t j = 0; j < dim; j++) pull[j] *= prior.precision[j];
    bc_ridge_times_covariance(policy->models, block, pull, step, work);
    policy->shape.kernels->add_scaled(dim, 1, step, bc_ridge_coef(policy->models, block));
}

bc_status bc_effects_shift_all(bc_policy *policy, double sign) {
    if (!policy->catalogue) return BC_OK;
    bc_work work;
    if (bc_work_init(&work, &policy->shape) != BC_OK) return BC_NO_MEMORY;
    bc_status status = BC_OK;
    for (size_t block = 0; block < policy->models->n_blocks && status == BC_OK; block++)
        if (bc_ridge_is_trained(policy->models, block) &&
            (status = bc_ridge_open(policy->models, block)) == BC_OK)
            bc_effects_shift(policy, block, bc_prior_of_guide(policy),
                             bc_terms(policy->catalogue, block), sign, &work);
    bc_work_free(&work);
    return status;
}

void bc_effects_rebase(bc_policy *policy, size_t block, const double *from, const double *to,
                       bc_work *work) {
    bc_prior prior = bc_prior_of_block(policy, block);
    bc_guard_count_coefs(policy, block, -1);
    bc_effects_shift(policy, block, prior, from, -1, work);
    bc_effects_shift(policy, block, prior, to, 1, work);
    bc_guard_count_coefs(policy, block, 1);
}

double *bc_effects_with_mean(bc_policy *policy) {
    bc_guarded_state *state = policy->state;
    memcpy(state->effects + policy->catalogue->n_features * bc_pad(policy->shape.dim),
           state->prior_mean, policy->shape.dim * sizeof(double));
    return state->effects;
}
