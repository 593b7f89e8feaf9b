#include "search/layout.h"

bc_status bc_round_reserve(bc_round *round, size_t n_arms, const bc_layout *layout,
                           const bc_shape *shape, size_t n_views) {
    round->layout = layout;
    if (!round->work.shape && bc_work_init(&round->work, shape) != BC_OK) return BC_NO_MEMORY;
    bc_buffers *buffers = &round->buffers;
    if (n_arms <= buffers->capacity) return BC_OK;
    if (bc_buffers_reserve(buffers, n_arms, n_views) != BC_OK) return BC_NO_MEMORY;
    for (size_t i = 0; i < n_views; i++)
        round->views[i] = (bc_view){.round = round,
                                    .mean = buffers->views[i].mean,
                                    .width = buffers->views[i].width,
                                    .intercept_part = buffers->views[i].intercept_part,
                                    .exact = buffers->views[i].exact};
    return BC_OK;
}

void bc_round_free(bc_round *round) {
    bc_free(round->standard);
    bc_work_free(&round->work);
    bc_buffers_free(&round->buffers);
}

static void apply_mask(bc_round *round, const uint8_t *mask) {
    bc_index *available = round->buffers.available;
    size_t count = 0;
    for (size_t arm = 0; arm < round->n_arms; arm++) {
        available[count] = (bc_index)arm;
        count += mask[arm] != 0;
    }
    round->offered = available;
    round->n_offered = count;
}

static bc_status standardise(bc_round *round) {
    const bc_shape *shape = round->work.shape;
    size_t count = round->layout->rows_in_round(round->n_arms), size = count * shape->n_features;
    if (size > round->standard_capacity) {
        bc_free(round->standard);
        round->standard = bc_allocate(size * sizeof(double));
        round->standard_capacity = round->standard ? size : 0;
        if (!round->standard) return BC_NO_MEMORY;
    }
    shape->kernels->standardise(round->x, count, shape->n_features, &round->scaling,
                                round->standard);
    round->x = round->standard;
    return BC_OK;
}

bc_status bc_round_start(bc_round *round, const double *x, bc_offer offer) {
    assert(bc_offer_size(offer) <= round->buffers.capacity && !(offer.mask && offer.listed));
    round->x = x;
    round->n_arms = offer.n_arms;
    round->shortlisted = false;
    round->n_offered = bc_offer_size(offer);
    round->offered = offer.listed ? offer.listed : round->buffers.everyone;
    if (round->standardises && !round->sparse && standardise(round) != BC_OK) return BC_NO_MEMORY;
    if (!round->layout->start(round, offer.mask)) return BC_BAD_FEATURES;
    if (offer.mask) apply_mask(round, offer.mask);
    return round->n_offered ? BC_OK : BC_NO_ARM_AVAILABLE;
}

void bc_round_narrow(bc_round *round, size_t count, const int64_t *others, size_t n_others) {
    bc_index *arms = round->buffers.available;
    for (size_t i = 0; i < n_others; i++) {
        size_t at = 0;
        while (at < count && arms[at] < others[i]) at++;
        if (at < count && arms[at] == others[i]) continue;
        memmove(arms + at + 1, arms + at, (count++ - at) * sizeof *arms);
        arms[at] = (bc_index)others[i];
    }
    round->offered = arms;
    round->n_offered = count;
    round->shortlisted = true;
}

void bc_round_widen(bc_round *round) {
    if (!round->shortlisted) return;
    round->offered = round->buffers.everyone;
    round->n_offered = round->n_arms;
    round->shortlisted = false;
}

size_t bc_position_of(const bc_round *round, bc_index arm) {
    if (round->offered == round->buffers.everyone) return (size_t)arm;
    size_t position = 0;
    for (size_t left = round->n_offered; left > 1; left -= left / 2)
        if (round->offered[position + left / 2] <= arm) position += left / 2;
    assert(round->offered[position] == arm);
    return position;
}
