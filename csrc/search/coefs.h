/* Drawing a block's coefficients. */
#ifndef BC_COEFS_H
#define BC_COEFS_H

#include "search/view.h"

/* Coefficients cannot carry a quadratic bonus, so it widens their draws instead. */
static inline double bc_coef_scale(const bc_ridge *model, size_t block, bc_bonus bonus) {
    if (bonus.quadratic == 0) return bonus.linear;
    return bonus.linear + bonus.quadratic * bc_ridge_widest_axis(model, block);
}

/* A draw from N(coef, scale**2 * inv(V)), padded, in the round's scratch. */
static inline const double *bc_draw_coef(bc_round *round, const bc_ridge *model, size_t block,
                                         double scale) {
    double *coef = memset(round->work.coef, 0, model->shape.stride * sizeof *coef);
    bc_draw_normals(&round->random, model->shape.dim, coef);
    bc_ridge_perturb(model, block, scale, coef);
    return coef;
}

#endif
