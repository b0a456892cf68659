#include "table/choose/candidates.h"

#include <stdlib.h>

typedef struct entrant {
    skua_prospect prospect;
    skua_candidate *candidate;
} entrant;

skua_prospect skua_candidate_prospect(const skua_candidate *candidate, skua_direction direction, skua_type type) {
    skua_unit_column column = skua_stats_of_unit(&candidate->chunk->ordered, type, candidate->file);
    return skua_prospect_of(direction, &column, skua_candidate_rows(candidate));
}

static int compare_entrants(const void *left, const void *right, void *direction) {
    const entrant *a = *(const entrant *const *)left, *b = *(const entrant *const *)right;
    if (a->candidate->group != b->candidate->group)
        return (uintptr_t)a->candidate->group < (uintptr_t)b->candidate->group ? -1 : 1;
    int order = skua_prospect_compare(*(const skua_direction *)direction, &a->prospect, &b->prospect);
    return order ? order : a < b ? -1 : 1;
}

/* `goal` is NULL for a top-N. */
static skua_status lower_ranks(skua_ctx *cx, const skua_summary_goal *goal, skua_direction direction, skua_type type,
                               skua_candidates candidates) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    entrant *entrants, **sorted;
    SKUA_TRY(skua_arena_alloc(cx, &scratch, candidates.count, sizeof *entrants, &entrants));
    SKUA_TRY(skua_arena_alloc(cx, &scratch, candidates.count, sizeof(entrant *), (void *)&sorted));
    for (uint32_t index = 0; index < candidates.count; index++) {
        skua_candidate *candidate = &candidates.items[index];
        entrants[index] = (entrant){goal ? skua_summary_prospect(goal, &candidate->chunk->view, candidate->file)
                                         : skua_candidate_prospect(candidate, direction, type),
                                    candidate};
        sorted[index] = &entrants[index];
    }
    qsort_r((void *)sorted, candidates.count, sizeof(entrant *), compare_entrants, &direction);
    for (uint32_t index = 0, rank = 0; index < candidates.count; index++, rank++) {
        skua_candidate *candidate = sorted[index]->candidate;
        if (index > 0 && goal && (!candidate->group || candidate->group != sorted[index - 1]->candidate->group))
            rank = 0;
        candidate->rank = SKUA_MIN(candidate->rank, rank);
    }
    return SKUA_OK;
}

/* Ranks are below the count, and equal ones keep their order. */
static skua_status sort_by_rank(skua_ctx *cx, skua_candidates candidates) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_candidate *copies;
    SKUA_TRY(skua_arena_alloc(cx, &scratch, candidates.count, sizeof *copies, &copies));
    uint32_t *starts = SKUA_NEW_ARRAY(&scratch, uint32_t, candidates.count + 1);
    for (uint32_t index = 0; index < candidates.count; index++) {
        copies[index] = candidates.items[index];
        starts[copies[index].rank + 1]++;
    }
    for (uint32_t rank = 1; rank < candidates.count; rank++)
        starts[rank] += starts[rank - 1];
    for (uint32_t index = 0; index < candidates.count; index++)
        candidates.items[starts[copies[index].rank]++] = copies[index];
    return SKUA_OK;
}

static void forget_ranks(skua_candidates candidates) {
    SKUA_EACH(candidate, candidates)
        candidate->rank = UINT32_MAX;
}

skua_status skua_rank_for_top(skua_ctx *cx, skua_direction direction, skua_type type, skua_candidates candidates) {
    forget_ranks(candidates);
    SKUA_TRY(lower_ranks(cx, NULL, direction, type, candidates));
    return sort_by_rank(cx, candidates);
}

skua_status skua_rank_for_extremes(skua_ctx *cx, skua_summary_goals goals, skua_candidates candidates) {
    forget_ranks(candidates);
    SKUA_EACH(goal, goals)
        SKUA_TRY(lower_ranks(cx, goal, goal->direction, goal->type, candidates));
    return sort_by_rank(cx, candidates);
}
