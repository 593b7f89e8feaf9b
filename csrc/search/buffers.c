#include "search/buffers.h"

#include "kernels/kernels.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

bc_status bc_buffers_reserve(bc_buffers *buffers, size_t n_arms, size_t n_views) {
    assert(n_views <= BC_MAX_VIEWS);
    if (n_arms <= buffers->capacity) return BC_OK;
    double **reals[] = {&buffers->square, &buffers->score, &buffers->noise, &buffers->chance,
                        &buffers->spare};
    bc_index **lists[] = {&buffers->everyone,     &buffers->available, &buffers->survivors,
                          &buffers->pending_arms, &buffers->pending,   &buffers->ties,
                          &buffers->kept,         &buffers->order,     &buffers->candidates};
    size_t capacity = bc_round_up(bc_max(n_arms, buffers->capacity * 3 / 2), BC_MAX_LANES);
    size_t n_reals = COUNT(reals) + 3 * n_views;
    size_t bytes = n_reals * sizeof(double) + COUNT(lists) * sizeof(bc_index) + n_views;

    /* Zeros, because kernels compute on the padding too. Pages that are never touched cost none. */
    char *memory = calloc(capacity * bytes + BC_ALIGNMENT, 1);
    if (!memory) return BC_NO_MEMORY;
    bc_buffers_free(buffers);
    buffers->capacity = capacity;
    buffers->memory = memory;

    double *real = (double *)(memory + BC_ALIGNMENT - (uintptr_t)memory % BC_ALIGNMENT);
    bc_index *list = (bc_index *)(real + n_reals * capacity);
    for (size_t i = 0; i < COUNT(reals); i++, real += capacity) *reals[i] = real;
    for (size_t i = 0; i < COUNT(lists); i++, list += capacity) *lists[i] = list;
    for (size_t i = 0; i < n_views; i++, real += 3 * capacity) {
        buffers->views[i].mean = real;
        buffers->views[i].width = real + capacity;
        buffers->views[i].intercept_part = real + 2 * capacity;
        buffers->views[i].exact = (bool *)list + i * capacity;
    }
    for (size_t arm = 0; arm < capacity; arm++) buffers->everyone[arm] = (bc_index)arm;
    return BC_OK;
}

void bc_buffers_free(bc_buffers *buffers) { free(buffers->memory); }
