#include "search/slates.h"

#include "search/ranking.h"

/* The first arm is ranked too, so that the ties do not depend on which it is. */
void bc_fill_by_score(const bc_view *view, size_t k, int64_t *slate) {
    const bc_index *order = bc_rank(view, k);
    for (size_t slot = 1; slot < k; order++)
        if (view->arms[*order] != slate[0]) slate[slot++] = view->arms[*order];
}

void bc_fill_uniformly(bc_round *round, size_t k, int64_t *slate) {
    bc_index *arms = memcpy(round->buffers.order, round->offered, round->n_offered * sizeof *arms);
    arms[bc_position_of(round, (bc_index)slate[0])] = arms[0];
    for (size_t slot = 1; slot < k; slot++) {
        size_t drawn = slot + bc_draw_below(&round->random, round->n_offered - slot);
        slate[slot] = arms[drawn];
        arms[drawn] = arms[slot];
    }
}

static void add_at(const bc_slots *slots, const bc_round *round, size_t slot, size_t position,
                   double mass) {
    slots->values[slots->slate ? slot : slot * round->n_offered + position] += mass;
}

void bc_add_chance(const bc_slots *slots, const bc_round *round, size_t slot, bc_index arm,
                   double mass) {
    if (!slots->slate || slots->slate[slot] == arm)
        add_at(slots, round, slot, bc_position_of(round, arm), mass);
}

void bc_add_uniform_chances(const bc_slots *slots, const bc_round *round, double mass) {
    size_t n_arms = round->shortlisted ? round->n_arms : round->n_offered;
    size_t count = slots->k * (slots->slate ? 1 : round->n_offered);
    for (size_t i = 0; i < count; i++) slots->values[i] += mass / (double)n_arms;
}

void bc_add_first_chances(const bc_slots *slots, const bc_round *round, const double *first) {
    if (slots->slate)
        slots->values[0] += first[bc_position_of(round, (bc_index)slots->slate[0])];
    else
        for (size_t i = 0; i < round->n_offered; i++) slots->values[i] += first[i];
}

/* Tied arms, which take the places from `start` to `end` - 1 of a ranking in any order, and the
 * chances that the first arm is ranked above them, is one of them, or is ranked below. */
typedef struct {
    size_t start, end;
    double above, among, below;
} tie_group;

/* A first arm from above leaves the group where it is, one from below moves it down a slot, and one
 * from among them leaves the others all of its slots but the first. */
static double chance_in_slot(tie_group group, size_t slot, double of_being_first) {
    double size = (double)(group.end - group.start), chance = 0;
    if (slot < group.end) chance += group.above / size;
    if (slot > group.start) chance += group.below / size;
    if (group.start < slot && slot < group.end)
        chance += (group.among - of_being_first) / (size - 1);
    return chance;
}

static void add_group(const bc_slots *slots, const bc_round *round, tie_group group,
                      const double *first) {
    const double *score = round->buffers.score;
    const bc_index *order = round->buffers.order;
    for (size_t slot = bc_max(group.start, 1); slot <= group.end && slot < slots->k; slot++) {
        if (slots->slate) {
            size_t at = bc_position_of(round, (bc_index)slots->slate[slot]);
            if (score[order[group.end - 1]] <= score[at] && score[at] <= score[order[group.start]])
                add_at(slots, round, slot, at, chance_in_slot(group, slot, first[at]));
            continue;
        }
        for (size_t i = group.start; i < group.end; i++) {
            size_t at = (size_t)order[i];
            add_at(slots, round, slot, at, chance_in_slot(group, slot, first[at]));
        }
    }
}

/* Where ties go to the first arm there is only one ranking, so its places can serve as scores. */
static void part_ties(const bc_view *view, size_t k) {
    const bc_index *order = bc_rank(view, k);
    double *score = memset(view->round->buffers.score, 0, view->count * sizeof *score);
    for (size_t place = 0; place < k; place++) score[order[place]] = (double)(k - place);
}

void bc_add_later_chances(const bc_slots *slots, const bc_view *view, const double *first) {
    const bc_round *round = view->round;
    const double *score = round->buffers.score;
    const bc_index *order = round->buffers.order;
    if (round->random.first_wins) part_ties(view, slots->k);
    size_t count = bc_sort_contenders(view, slots->k);

    /* Summed from the bottom, since 1 less the rest would lose a small chance. */
    double *below = round->buffers.spare, sum = 0;
    for (size_t i = 0; i < view->count; i++)
        if (score[i] < score[order[count - 1]]) sum += first[i];
    for (size_t i = count; i-- > 0; sum += first[order[i]]) below[i] = sum;

    for (tie_group group = {0}; group.end < bc_min(slots->k, count);) {
        group = (tie_group){group.end, bc_end_of_ties(view, group.end, count),
                            .above = group.above + group.among};
        for (size_t i = group.start; i < group.end; i++) group.among += first[order[i]];
        group.below = below[group.end - 1];
        add_group(slots, round, group, first);
    }
}
