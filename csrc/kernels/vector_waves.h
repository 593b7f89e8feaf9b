/* The vector kernel for random Fourier features. */
#include "kernels/kernels.h"
#include "kernels/simd.h"

#define WAVE_DEPTH 8 /* vectors of phases that stay in registers */

static void waves(const bc_rows *weights, const double *amounts, const double *phases,
                  double *out) {
    for (size_t first = 0; first < BC_WAVES; first += WAVE_DEPTH * LANES) {
        vec turns[WAVE_DEPTH];
        UNROLLED(v, WAVE_DEPTH) turns[v] = load_all(phases + first + v * LANES);
        for (size_t i = 0; i < weights->count; i++) {
            const double *row = bc_row(weights, i) + first;
            UNROLLED(v, WAVE_DEPTH) turns[v] += amounts[i] * load_all(row + v * LANES);
        }
        UNROLLED(v, WAVE_DEPTH) {
            vec part = turns[v] - (turns[v] + 0x1.8p52 - 0x1.8p52); /* less the nearest integer */
            *(unaligned_vec *)(out + first + v * LANES) = BC_SINE(part);
        }
    }
}
