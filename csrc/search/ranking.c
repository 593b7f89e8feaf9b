#include "search/ranking.h"

/* Heaps of positions keep the worst on top: the lowest score or, with no scores, the last. */
static bool is_worse(const double *score, bc_index a, bc_index b) {
    return score ? score[a] < score[b] : a > b;
}

static void sift_down(const double *score, bc_index *heap, size_t size, size_t at) {
    bc_index moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        if (child + 1 < size && is_worse(score, heap[child + 1], heap[child])) child++;
        if (!is_worse(score, heap[child], moving)) break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static void make_heap(const double *score, bc_index *heap, size_t size) {
    for (size_t at = size / 2; at-- > 0;) sift_down(score, heap, size, at);
}

static void swap(bc_index *a, bc_index *b) {
    bc_index kept = *a;
    *a = *b;
    *b = kept;
}

static void sort_best_first(const double *score, bc_index *positions, size_t count) {
    size_t sorted = 1;
    while (sorted < count && !is_worse(score, positions[sorted - 1], positions[sorted])) sorted++;
    if (sorted >= count) return; /* as when everything ties */
    make_heap(score, positions, count);
    while (count-- > 1) {
        swap(&positions[0], &positions[count]);
        sift_down(score, positions, count, 0);
    }
}

void bc_largest(const double *score, size_t count, size_t k, bc_index *positions) {
    assert(0 < k && k <= count);
    for (size_t i = 0; i < k; i++) positions[i] = (bc_index)i;
    make_heap(score, positions, k);
    double smallest = score[positions[0]];
    for (size_t i = k; i < count; i++) {
        if (score[i] <= smallest) continue;
        positions[0] = (bc_index)i;
        sift_down(score, positions, k, 0);
        smallest = score[positions[0]];
    }
}

/* Draws the first `places` of ties that are in the order of the arms, so that last bits cannot
 * change what a draw means. */
static void shuffle(bc_random *random, bc_index *ties, size_t count, size_t places) {
    for (size_t i = 0; i < places && !random->first_wins; i++)
        swap(&ties[i], &ties[i + bc_draw_below(random, count - i)]);
}

static void rank_by_passes(const bc_view *view, size_t k, bc_index *order) {
    bc_round *round = view->round;
    const bc_kernels *kernels = view->model->shape.kernels;
    for (size_t placed = 0; placed < k;) {
        double best = kernels->scores(round->buffers.score, view->mean, view->count, 0, 0,
                                      round->buffers.spare);
        size_t count = bc_view_reaching(view, bc_tie_floor(best), round->buffers.pending);
        size_t places = bc_min(count, k - placed);
        shuffle(&round->random, round->buffers.pending, count, places);
        for (size_t i = 0; i < places; i++)
            round->buffers.score[order[placed++] = round->buffers.pending[i]] = -INFINITY;
    }
}

size_t bc_sort_contenders(const bc_view *view, size_t k) {
    const double *score = view->round->buffers.score;
    bc_index *order = view->round->buffers.order;
    bc_largest(score, view->count, k, order);
    size_t count = bc_view_reaching(view, bc_tie_floor(score[order[0]]), order);
    sort_best_first(score, order, count);
    return count;
}

size_t bc_end_of_ties(const bc_view *view, size_t start, size_t count) {
    const double *score = view->round->buffers.score;
    const bc_index *order = view->round->buffers.order;
    double floor = bc_tie_floor(score[order[start]]);
    size_t end = start + 1;
    while (end < count && score[order[end]] >= floor) end++;
    return end;
}

static void rank_by_heap(const bc_view *view, size_t k, bc_index *order) {
    bc_count(&bc_counts.heap_rankings, 1);
    size_t n_contenders = bc_sort_contenders(view, k);
    for (size_t start = 0, end; start < k; start = end) {
        end = bc_end_of_ties(view, start, n_contenders);
        sort_best_first(NULL, order + start, end - start);
        shuffle(&view->round->random, order + start, end - start, bc_min(end, k) - start);
    }
}

const bc_index *bc_rank(const bc_view *view, size_t k) {
    assert(k <= view->count);
    bc_index *order = view->round->buffers.order;
    (k <= bc_tuning.ranking_passes ? rank_by_passes : rank_by_heap)(view, k, order);
    return order;
}
