/* The arrays that one thread needs for a round, with an entry for each arm. Each has one use. */
#ifndef BC_BUFFERS_H
#define BC_BUFFERS_H

#include "base/base.h"

/* A policy's own model, and two consecutive stages. */
#define BC_MAX_VIEWS 3

typedef struct {
    size_t capacity;
    void *memory;

    /* Padded numbers, by position in a view. */
    double *square; /* a row's squared length, in the latest view of shared rows */
    double *score;
    double *noise;  /* drawn for each arm */
    double *chance; /* of being chosen */
    double *spare;  /* any function may overwrite it */
    struct {
        double *mean, *width, *intercept_part;
        bool *exact;
    } views[BC_MAX_VIEWS];

    /* Lists of arms. */
    bc_index *everyone;  /* 0, 1, 2, ... */
    bc_index *available; /* those that a mask leaves */
    bc_index *survivors; /* those of a view that has been narrowed */
    bc_index *pending_arms;

    /* Lists of positions. */
    bc_index *pending;    /* whose widths a search may still need */
    bc_index *ties;       /* for the best score */
    bc_index *kept;       /* which a view is about to be narrowed to */
    bc_index *order;      /* of a ranking */
    bc_index *candidates; /* the rule's own */
} bc_buffers;

/* Makes room for n_arms. `buffers` starts as zeros, and always has the same number of views. */
bc_status bc_buffers_reserve(bc_buffers *buffers, size_t n_arms, size_t n_views);
void bc_buffers_free(bc_buffers *buffers);

#endif
