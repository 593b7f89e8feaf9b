#include "choice/round.h"

#include <string.h>

#define N_INDEX_ARRAYS 7

static size_t n_real_arrays(size_t n_views) { return 4 + 3 * n_views; }

static size_t bytes_per_arm(size_t n_views) {
    return n_real_arrays(n_views) * sizeof(double) + N_INDEX_ARRAYS * sizeof(bc_index) +
           n_views * sizeof(bool);
}

static void share_out(bc_round *round, size_t n_views, double *reals) {
    size_t capacity = round->capacity;
    double **real_arrays[] = {&round->square, &round->score, &round->noise, &round->spare};
    bc_index **index_arrays[N_INDEX_ARRAYS] = {
        &round->everyone, &round->available, &round->survivors,   &round->ties,
        &round->rivals,   &round->pending,   &round->pending_arms};
    bc_index *indexes = (bc_index *)(reals + n_real_arrays(n_views) * capacity);
    bool *flags = (bool *)(indexes + N_INDEX_ARRAYS * capacity);

    for (size_t i = 0; i < 4; i++, reals += capacity) *real_arrays[i] = reals;
    for (size_t i = 0; i < N_INDEX_ARRAYS; i++) *index_arrays[i] = indexes + i * capacity;
    for (size_t i = 0; i < n_views; i++, reals += 3 * capacity, flags += capacity)
        round->views[i] = (bc_view){.round = round,
                                    .mean = reals,
                                    .width = reals + capacity,
                                    .edge = reals + 2 * capacity,
                                    .exact = flags};
    for (size_t arm = 0; arm < capacity; arm++) round->everyone[arm] = (bc_index)arm;
}

bc_status bc_round_reserve(bc_round *round, const bc_shape *shape, size_t n_arms, size_t n_views) {
    if (!round->work.shape && bc_work_init(&round->work, shape) != BC_OK) return BC_NO_MEMORY;
    if (n_arms <= round->capacity) return BC_OK;

    size_t capacity = bc_round_up(bc_max(n_arms, round->capacity * 3 / 2), BC_MAX_LANES);
    /* Zeros, because kernels compute on the padding too. Arrays that a rule never touches stay
     * free. */
    char *memory = calloc(capacity * bytes_per_arm(n_views) + BC_ALIGNMENT, 1);
    if (!memory) return BC_NO_MEMORY;
    free(round->memory);
    round->capacity = capacity;
    round->memory = memory;
    share_out(round, n_views, (double *)(memory + BC_ALIGNMENT - (uintptr_t)memory % BC_ALIGNMENT));
    return BC_OK;
}

void bc_round_free(bc_round *round) {
    bc_work_free(&round->work);
    free(round->memory);
}

static bc_status apply_mask(bc_round *round, const uint8_t *mask) {
    const bc_shape *shape = round->work.shape;
    size_t count = 0;
    for (size_t arm = 0; arm < round->n_arms; arm++) {
        round->available[count] = (bc_index)arm;
        count += mask[arm] != 0;
    }
    round->offered = round->available;
    round->n_offered = count;
    for (size_t arm = 0; arm < round->n_arms && !shape->per_arm; arm++)
        if (!mask[arm] && !bc_work_load(&round->work, round->x + arm * shape->n_features))
            return BC_BAD_FEATURES;
    return count ? BC_OK : BC_NO_ARM_AVAILABLE;
}

bc_status bc_round_start(bc_round *round, const double *x, size_t n_arms, const uint8_t *mask) {
    round->x = x;
    round->n_arms = round->n_offered = n_arms;
    round->offered = round->everyone;
    if (round->work.shape->per_arm && !bc_work_load(&round->work, x)) return BC_BAD_FEATURES;
    return mask ? apply_mask(round, mask) : BC_OK;
}

const double *bc_round_draw_coef(bc_round *round, const bc_ridge *model, size_t block,
                                 bc_bonus bonus) {
    double alpha = bonus.linear;
    if (bonus.quadratic > 0) alpha += bonus.quadratic * bc_ridge_widest_axis(model, block);
    double *coef = memset(round->work.coef, 0, model->shape.stride * sizeof *coef);
    bc_draw_normals(&round->random, model->shape.dim, coef);
    bc_ridge_perturb(model, block, alpha, coef);
    return coef;
}
