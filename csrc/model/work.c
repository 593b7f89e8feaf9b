#include "model/work.h"

bc_status bc_work_init(bc_work *work, const bc_shape *shape) {
    size_t stride = bc_scratch_stride(shape), n_rows = 6;
    size_t n_scratch = bc_max(2 * stride, shape->kernels->scratch_rows(shape->n_features));
    double *memory = bc_allocate((n_rows + n_scratch) * stride * sizeof *memory);
    if (!memory) return BC_NO_MEMORY;
    memset(memory, 0, n_rows * stride * sizeof *memory);
    *work = (bc_work){
        .shape = shape,
        .row = {.values = memory, .filled = (bc_index *)(memory + stride)},
        .projection = memory + 2 * stride,
        .gain = memory + 3 * stride,
        .coef = memory + 4 * stride,
        .kept = memory + 5 * stride,
        .scratch = memory + n_rows * stride,
    };
    return BC_OK;
}

void bc_work_free(bc_work *work) { bc_free(work->row.values); }
