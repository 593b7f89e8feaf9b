/* A level that moves for all arms at once, as with a season. Left to the models, it would reach
 * only the arms that were played, and so change the differences between arms.
 *
 * Candidate 0 stands still, and each other one is a moving average of the errors, four times as
 * slow as the one before. The level follows the best of them while that is clearly better than
 * standing still. */
#include "rules/guarded/parts.h"

#define N_CANDIDATES 6
#define FASTEST_GAIN 0.5

/* Losses fade over this many rows, and a candidate must win by this many times the noise's
 * variance. */
#define LOSS_MEMORY 500
#define CLEAR_LEAD 12

/* An arm that had one of this many latest rows mostly has itself to agree with. */
#define RECENT_ROWS 2

void bc_level_map(bc_guarded_state *state, double origin, double ratio, double shift) {
    state->level = origin + ratio * (state->level - origin) + shift;
    for (size_t k = 0; k < N_CANDIDATES; k++) {
        state->levels[k] = origin + ratio * (state->levels[k] - origin) + shift;
        state->level_losses[k] *= ratio * ratio;
    }
}

/* Only a change of arm shows whether a move was common, or that of the one arm being played. */
static bool is_another_arm(bc_policy *policy, const bc_work *work, size_t block) {
    bc_guarded_state *state = policy->state;
    double *last_row = bc_block_state(policy, state->last_row, block);
    bool another = bc_policy_n_blocks(policy) == 1
                       ? fabs(work->square - state->last_square) > 1e-9 * work->square
                       : *last_row + RECENT_ROWS <= policy->stats->updates;
    *last_row = policy->stats->updates + 1;
    state->last_square = work->square;
    return another;
}

double bc_level_track(bc_policy *policy, const bc_work *work, bc_residual residual) {
    bc_guarded_state *state = policy->state;
    double *levels = state->levels, *losses = state->level_losses, errors[N_CANDIDATES];
    bool counts = is_another_arm(policy, work, residual.block) && state->variance > 0;
    double precision = 1 / residual.variance;
    size_t best = 0;
    for (size_t k = 0; k < N_CANDIDATES; k++) {
        errors[k] = residual.error + (state->level - levels[k]);
        if (counts)
            losses[k] += (errors[k] * errors[k] - errors[0] * errors[0]) * precision -
                         losses[k] * (1.0 / LOSS_MEMORY);
        if (losses[k] < losses[best]) best = k;
    }
    if (losses[best] >= -CLEAR_LEAD * state->variance) best = 0;

    /* An error says little about the level if the model was unsure of the row. */
    double gain = FASTEST_GAIN * precision / residual.weight;
    for (size_t k = 1; k < N_CANDIDATES; k++, gain /= 4) levels[k] += gain * errors[k];
    levels[0] += (levels[best] - levels[0]) * (1.0 / LOSS_MEMORY);
    state->level = levels[best];
    return errors[best];
}
